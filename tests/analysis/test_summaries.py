"""Callees that are too large or recursive to follow, and are known by their summaries."""

from textwrap import dedent

from scoplens.results.reports import Code
from tests.analysis.checking import check, messages

BULK = """
#define X4(s) s s s s
#define BULK { unsigned h = 1; X4(X4(X4(h = h * h * h * h * h * h * h * h * h * h * h * h;))) }
"""
"""`BULK` does nothing, and makes its function too large to be followed."""


def check_large(text, *flags):
    report = check(BULK + dedent(text), *flags)
    assert any(each.terms.summarised for each in report.loops) or messages(report, Code.OPAQUE_CALL)
    return report


def test_ranges_are_affine_in_the_arguments():
    check_large("""
        static void row(int n, float *p) { BULK for (int j = 0; j < n; j++) p[j] *= 2; }
        static void block(int n, int m, float *p) {
          BULK for (int r = n - 1; r >= 0; r--) row(m, p + r * m);
        }
        static void copy(int n, float *to, const float *from) {
          BULK for (const float *end = from + n; from != end; ) *to++ = *from++;
        }
        static void corner(int n, float *p) {
          BULK for (int r = 0; r < n; r++) for (int c = 0; c <= r; c++) p[c] += 1;
        }
        void f(int n, int m, int ld, float *a, float *b) {
          for (int i = 0; i < n; i++) row(m, a + i * m);         // parallel
          for (int i = 0; i < n; i++) row(m, a + i * ld);        // conditional: m <= ld
          for (int i = 0; i < n; i++) row(m + 1, a + i * m);     // unknown
          for (int i = 0; i < n; i++) block(ld, m, a + i * ld * m);  // parallel
          for (int i = 0; i < n; i++) corner(m, a + i * m);      // parallel
          for (int i = 0; i < n; i++) corner(m + 1, a + i * m);  // unknown
          for (int i = 0; i < 9; i++)  // conditional: a[0..36) and b[0..4) are disjoint
            copy(4, a + 4 * i, b);
        }
    """)


def test_a_summary_proves_no_dependence_and_no_store():
    report = check_large("""
        static int count;
        static void tick(void) { BULK count = count * 3 + 1; }
        static void set(int *p) { BULK *p = 1; }
        static int get(const int *p) { BULK return p[0] + p[1]; }
        void f(int n, int *restrict a) {
          int t, u[2];
          #pragma omp parallel for  // -data-race
          for (int i = 0; i < n; i++) tick();                            // unknown
          for (int i = 0; i < n; i++) { set(&t); a[i] = t; }             // unknown
          for (int i = 0; i < n; i++) { int own; set(&own); a[i] = own; }  // parallel
          for (int i = 0; i < n; i++) { u[0] = u[1] = i; a[i] = get(u); }  // parallel
          for (int i = 0; i < n; i++) a[i] = get(a + i);                 // unknown
        }
    """)
    assert report.loops[3].private[0].name == "u"


def test_a_running_value_that_a_summarised_callee_stores_is_no_reduction():
    check_large("""
        static void put(int *p, int x) { BULK *p = x; }
        static int twice(int x) { BULK return 2 * x; }
        int f(int n, int *a) {
          int s = 0;
          for (int i = 0; i < n; i++) { s += i; put(a + i, s); }  // sequential
          for (int i = 0; i < n; i++) s += twice(i);              // parallel // +reduction
          for (int i = 0; i < n; i++) s += twice(s);              // sequential
          return s;
        }
    """)


def test_members_and_globals_that_give_a_range_are_parameters():
    check_large("""
        typedef struct { int w; float *data; } image;
        int width;
        static void by_pointer(const image *m, int y) {
          BULK for (int x = 0; x < m->w; x++) m->data[y * m->w + x] = 0;
        }
        static void by_value(image m, int y) {
          BULK for (int x = 0; x < m.w; x++) m.data[y * m.w + x] = 0;
        }
        static void by_global(float *p) { BULK for (int x = 0; x < width; x++) p[x] = 0; }
        static void widen(float *p) { BULK width++; by_global(p); }
        static void moved(int *n, int *p) { BULK int k = *n; p[0] = 0; p[*n - k] = 1; }
        void f(int n, image *m, image v, float *a, int *b, int *len) {
          for (int y = 0; y < n; y++) by_pointer(m, y);          // parallel
          for (int y = 0; y < n; y++) by_value(v, y);            // parallel
          for (int y = 0; y < n; y++) by_global(a + y * width);  // parallel
          for (int y = 0; y < n; y++) widen(a + y * width);      // sequential
          for (int y = 0; y < n; y++) moved(b + y, b + y);       // unknown
          for (int y = 0; y < n; y++) moved(len, b + y);         // conditional
        }
    """)


def test_a_pointer_that_a_summarised_callee_keeps_may_come_back():
    check_large("""
        static int *same(int *p) { BULK return p; }
        static int first(int *p) { BULK return *p; }
        static void either(int c, int *p, int *q) { BULK *(c ? p : q) = 0; }
        static void wild(int **rows, int n) { BULK for (int j = 0; j < n; j++) rows[j][0] = 0; }
        void f(int n, int *restrict a) {
          for (int i = 0; i < n; i++) a[i] = same(a)[0];  // unknown
        }
        void g(int n, int *restrict a, int *restrict b, int **c) {
          for (int i = 0; i < n; i++) a[i] = first(a + i) + *c[i];  // parallel
          for (int i = 0; i < n; i++) either(b[i], a + i, b + i);   // parallel
          for (int i = 0; i < n; i++) either(b[i], a + i, b);       // unknown
          for (int i = 0; i < n; i++) wild(c + i, 1);               // unknown // +opaque-call
        }
    """)


def test_recursion():
    check("""
        typedef struct node { struct node *left, *right; int key; } node;
        static int seen;
        static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
        static void clear(int *p, int n) { if (n > 0) { *p = 0; clear(p + 1, n - 1); } }
        static void halves(int *p, int n) {
          if (n == 1) *p = 0; else if (n > 1) { halves(p, n / 2); halves(p + n / 2, n - n / 2); }
        }
        static int size(const node *t) { return t ? t->key + size(t->left) + size(t->right) : 0; }
        static int odd(int n, int *out);
        static int even(int n, int *out) { return n > 0 ? odd(n - 1, out) : 1; }
        static int odd(int n, int *out) { *out = n; return n > 0 ? even(n - 1, out) : 0; }
        static void swap(int n, int *p, int *q) { if (n > 2) swap(n - 1, q, p); else *p = 0; }
        static int late(int n) { return n == 5 ? seen++ : n > 0 ? late(n - 1) : 0; }
        void f(int n, int m, int *a, node **trees, double *d, int *b) {
          for (int i = 0; i < n; i++) a[i] = gcd(a[i], m);       // parallel
          for (int i = 0; i < n; i++) clear(a + i * m, m);       // parallel
          for (int i = 0; i < n; i++) clear(a + i * 4, 5);       // unknown
          for (int i = 0; i < n; i++) halves(a + i * 4, 5);      // unknown
          for (int i = 0; i < n; i++) d[i] = size(trees[i]);     // parallel
          for (int i = 0; i < n; i++) a[i] = size(trees[i]);     // unknown
          for (int i = 0; i < n; i++) even(m, a + i);            // parallel
          for (int i = 0; i < n; i++) even(m, a);                // sequential
          for (int i = 0; i < n; i++) swap(4, a + i, b);         // unknown
          for (int i = 0; i < n; i++) d[i] = late(9);            // unknown
        }
    """)


def test_what_no_range_describes_is_excluded_or_named():
    report = check_large("""
        #include <assert.h>
        #include <errno.h>
        #include <stdio.h>
        #include <stdlib.h>
        int verbose, pthread_create();
        static int loud(int x) { BULK if (verbose > 0) puts("x"); return x; }
        static int checked(int x, int n) {
          BULK for (int j = 0; j < x; j++) assert(j < n); return x;
        }
        static int scratch(int n) { BULK int *t = malloc(n); if (!t) abort(); free(t); return n; }
        static int prints(int x) { BULK puts("x"); return x; }
        static int outer(int x) { BULK return prints(x); }
        static int *fresh(int n) { BULK return malloc(n); }
        static int starts(int x) { BULK return pthread_create(x); }
        void f(int n, int m, int *restrict a, int **p) {
          for (int i = 0; i < n; i++) a[i] = loud(i);        // conditional: verbose <= 0
          for (int i = 0; i < n; i++) a[i] = checked(m, 64); // conditional: m <= 64
          for (int i = 0; i < n; i++) a[i] = checked(a[i], m);  // unknown
          for (int i = 0; i < n; i++) a[i] = scratch(m);     // parallel
          for (int i = 0; i < n; i++) a[i] = outer(i);       // sequential
          for (int i = 0; i < n; i++) p[i] = fresh(m);       // unknown
          for (int i = 0; i < n; i++) a[i] = starts(i);      // unknown
        }
        static int fails(int x) { BULK return x + errno; }
        void g(int n, int *a) { for (int i = 0; i < n; i++) a[i] = fails(i); }  // unknown
    """)
    causes = [each.partition("; ")[2] for each in messages(report, Code.OPAQUE_CALL)]
    assert [each.partition(".")[0] for each in causes[-4:]] == [
        "'prints' does input or output with 'puts'",
        "it allocates memory that it does not free",
        "it starts a thread",
        "it uses 'errno'",
    ]


def test_a_directive_in_a_summarised_callee_leaves_the_audit_open():
    report = check(BULK + dedent("""
        static void add(int *p) {
          BULK
          #pragma omp atomic
          *p += 1;
          *p += 1;
        }
        void f(int n, int *a) {
          #pragma omp parallel for
          for (int i = 0; i < n; i++) add(a);  // unknown
        }
    """))  # fmt: skip
    assert any("'atomic' directive is in a function" in each.message for each in report.remarks)


def test_a_pointer_is_tested_against_the_functions_that_the_file_points_to():
    check("""
        typedef struct { int n; int (*op)(int); } layer;
        static int total;
        static int square(int x) { return x * x; }
        static int negate(int x) { return -x; }
        static int running(int x) { return total += x; }
        static int unused(int x) { return x; }
        static long wider(long x) { return x; }
        static void next(int *p) { p[1] = *p; }
        static int apply(int (*g)(int), int x) { return g(x); }
        int later(int), (*table[])(int) = {square, negate, running, later};
        void *others[] = {wider, next};
        void f(int n, int *a, int (*g)(int), layer *l, int (**each)(int), void (*step)(int *)) {
          int (*own)(int) = negate;
          for (int i = 0; i < n; i++) a[i] = g(a[i]);   // conditional: g == square or g == negate
          for (int i = 0; i < n; i++) a[i] = own(a[i]);             // parallel
          for (int i = 0; i < n; i++) a[i] = apply(square, a[i]);   // parallel
          for (int i = 0; i < n; i++) a[i] = apply(running, a[i]);  // unknown
          for (int i = 0; i < n; i++) a[i] = each[i](a[i]);         // unknown // +opaque-call
          for (int i = 0; i < n; i++) a[i] = l->op(unused(i));      // conditional
          for (int i = 0; i < n; i++) { step(a + 2 * i); }          // conditional: step == next
          for (int i = 0; i < n; i++) { step(a + i); }              // unknown
        }
        void hides(int n, int *a, int (*g)(int), int square) {
          for (int i = 0; i < n; i++) a[i] = g(square);  // conditional: g == negate
        }
        int later(int x) { return x; }
    """)
