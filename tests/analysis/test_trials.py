"""Witnesses from trial runs, and the dependences of a run that do not count."""

from scoplens.api import analyze
from scoplens.results.inputs import Options
from tests.analysis.checking import check, source_of


def test_a_variable_that_is_carried_under_a_test_on_data():
    report = check("""
        int keep(int n, const float *a, float *kept) {
          int count = 0;
          for (int i = 0; i < n; i++)                 // sequential
            if (a[i] > 0) kept[count++] = a[i];
          return count;
        }
        int sample(int n, const float *p, float coin) {
          float sum = 0;
          for (int i = 0; i < n; i++) {               // sequential
            sum += p[i];
            if (coin < sum) return i;                 // +irregular-control-flow
          }
          return -1;
        }
        const int *largest(int n, const int *a) {
          const int *at = 0;
          for (int i = 0, most = 0; i < n; i++)       // unknown
            if (a[i] > most) { most = a[i]; at = a + i; }
          return at;
        }
        int add_until_negative(int n, const int *a) {
          int sum = 0;
          for (int i = 0; i < n; i++) {               // unknown
            if (a[i] < 0) break;
            sum += a[i];
          }
          return sum;
        }
    """)
    witness = report.loops[0].witness
    assert witness.text == (
        "With n = 2 and some data, iteration i = 1 reads 'count', which iteration i = 0 wrote "
        "(flow dependence, distance 1)."
    )
    assert (witness.iterations, witness.values) == ((0, 1), (("n", 2),))
    assert report.loops[0].terms.distance is None


def test_hidden_state_under_a_test_on_data_and_in_a_callee():
    report = check("""
        #include <stdio.h>
        #include <stdlib.h>
        static void warn(FILE *log, int i) { fprintf(log, "%d", i); }
        void f(int n, const float *a, FILE *log) {
          for (int i = 0; i < n; i++) if (a[i] > 0) warn(log, i);        // sequential
        }
        void g(int n, const int *a, FILE **logs) {
          for (int i = 0; i < n; i++) if (a[i] > 0) warn(logs[a[i]], i); // unknown
        }
        void h(int n, float *a) {
          for (int i = 0; i < n; i++) if (a[i] > 0) a[i] = rand();       // sequential
          for (int i = 0; i < n; i++) if (a[i] > 0 && i == 1) puts("x"); // unknown
        }
    """)
    assert "both call 'fprintf' in 'warn', which changes" in report.loops[0].summary


def test_only_memory_that_is_shared_by_its_formula_counts():
    report = check("""
        typedef struct { int m, ld; float *work; } plan;
        static void fill(int m, float *w) {
          for (int x = 0; x < m; x++) for (int y = 0; y < m; y++) w[x * y] = x;
        }
        static void add(int m, float *w) {
          for (int x = 0; x < m; x++) for (int y = 0; y < m; y++) w[x * y] += x;
        }
        void shared(int n, plan p) {
          for (int i = 0; i < n; i++) fill(p.m, p.work);             // sequential
        }
        void by_stride(int n, plan p) {
          for (int i = 0; i < n; i++) fill(p.m, p.work + i * p.ld);  // unknown
        }
        void by_index(int n, const int *at, const int *map, float **rows, float *a) {
          for (int i = 0; i < n; i++) a[map[at[i]]] = i;             // unknown
          for (int i = 0; i < n; i++) rows[at[i]][0] = i;            // unknown
        }
        void could_be_private(int n, int m, float *a) {
          float w[64];
          for (int i = 0; i < n; i++) { fill(m, w); a[i] = w[0]; }   // unknown
        }
        void could_be_a_flag(int n, const int *a, int *found) {
          for (int i = 0; i < n; i++) if (a[i] > 0) *found = 1;      // unknown
        }
        void could_be_a_reduction(int n, int m, int k, float *a) {
          for (int i = 0; i < n; i++) { add(m, a); a[k * i * i + 9] = 0; }  // unknown
        }
    """)
    assert next(e for e in report.loops if e.function == "shared").witness.memory == "p.work[0]"


def test_a_run_shows_nothing_past_undefined_behaviour_or_the_unknown():
    check("""
        #include <limits.h>
        #include <stdlib.h>
        #define KEEP for (int i = 0; i < n; i++) if (a[i] > 0) a[count++] = 1;
        void shuffle(int *), note(void);
        void plain(int n, float *a, int count) { note(); KEEP }                     // sequential
        void divides(int n, float *a, int count) { a[0] = 1 / (n - n); KEEP }       // unknown
        void overflows(int n, float *a, int count) { a[0] = INT_MAX + n; KEEP }     // unknown
        void overruns(int n, float *a, int count) { int t[1]; t[n] = 0; KEEP }      // unknown
        void freed(int n, float *a, int count) { free(a); KEEP }                    // unknown
        void permutes(int n, float *a) {
          int *at = calloc(n, sizeof *at);
          shuffle(at);
          for (int i = 0; i < n; i++) a[at[i]] = i;                                 // unknown
        }
    """)


def test_a_run_has_the_arithmetic_of_c():
    check("""
        #include <string.h>
        #define KEEP(test) for (int i = 0; i < n; i++) if (a[i] > 0 && (test)) a[k++] = 1;
        typedef struct { float x, y; int z; } point;
        static point moved(point p) { p.z -= 7; return p; }
        static int pick(int n) { switch (n) { case 1: return 5; case 2: return 6; } return 7; }
        void f(int n, float *a, int k) { KEEP(-7 / n == -3 && -7 % n == -1) }        // sequential
        void g(int n, float *a, int k) { KEEP((unsigned)-n >> 31 == 1 && -n >> 9) }  // sequential
        void h(int n, float *a, int k) { KEEP((unsigned char)(n + 254) == 0) }       // sequential
        void j(int n, float *a, int k) { KEEP(1e9f + n > 1e9f) }                     // unknown
        void l(int n, float *a, int k) { KEEP(n == 2 && pick(n) == 6) }              // sequential
        void m(int n, float *a, int k, point *p) {
          point q;
          memcpy(&q, p, sizeof q);
          KEEP(moved(q).z == p->z - 7 && moved(q).y == p->y)                         // sequential
        }
    """)


def test_a_witness_names_only_what_the_function_has_not_changed():
    report = check("""
        void f(int n, int m, const float *a, float *last) {
          m = n;
          last += 3;
          for (int i = 0; i < m + n; i++) if (a[i] > 0) last[1] = a[i];  // sequential
        }
    """)
    witness = report.loops[0].witness
    assert (witness.memory, witness.values) == ("last[1]", (("n", 2),))


def test_a_run_is_not_tried_against_a_promise():
    text = """
        int keep(int n, const int *a, int *kept) {
          int count = 0;
          // scoplens: assume a[i] <= 0
          for (int i = 0; i < n; i++) if (a[i] > 0) kept[count++] = a[i];
          return count;
        }
    """
    assert analyze(source_of(text), Options()).loops[0].witness is None
