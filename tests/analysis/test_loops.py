"""Counters, bounds and control flow."""

from tests.analysis.checking import check, messages


def test_every_loop_keyword_and_direction(each_clang):
    check(
        """
        void f(int n, int *a, int *end) {
          int i;
          for (i = 0; i < n; i++) a[i] += 1;              // parallel // +parallel-loop // +scop
          for (i = n; i > 0; i -= 3) a[i] = a[i - 1];     // parallel
          while (i < n) { a[i] *= 2; i++; }               // parallel
          do a[i] = i; while (++i < n);                   // parallel
          for (int *p = a; p != end; p++) *p = 0;         // parallel
          for (i = 0; i != n; i++) a[i] = a[i + n];       // parallel
          while (n--) *a++ = n;                           // parallel
        }
        """,
        clang=each_clang,
    )


def test_counters_that_may_wrap_get_a_condition():
    check("""
        #include <stddef.h>
        void f(int *a, unsigned n, size_t size, int m, unsigned char from, unsigned char to) {
          for (unsigned i = 0; i < n; i++) a[i] = 0;          // parallel
          for (unsigned i = 0; i < n - 1; i++) a[i] = 0;      // parallel
          for (size_t i = size; i-- > 0;) a[i] = 0;           // parallel
          for (size_t i = size - 1; i < size; i--) a[i] = 0;  // parallel
          for (size_t i = size - 1; i != (size_t)-1; i--) a[i] = 0;  // parallel
          for (size_t i = 0; i < m; i++) a[i] = 0;            // parallel
          for (short i = 0; i < m; i++) a[i] = 0;             // conditional: m <= 32767
          for (unsigned char c = from; c != to; c++) a[c]++;  // conditional: from <= to
          for (int i = 0; i < m; i++) a[(unsigned char)(i * 64)] = i;  // sequential
        }
    """)


def test_a_counter_that_surely_wraps_is_still_decided():
    check("""
        void f(int n, int *a) {
          for (unsigned char c = 250; c != (n & 63); c++) a[0] = a[0] / 2 + c;  // sequential
        }
    """)


def test_fwrapv_takes_away_the_promise_of_no_overflow():
    text = "void f(int n, int k, int *a) {\n  for (int i = 0; i < n; i++) a[i + k] = 0;  // %s\n}"
    check(text % "parallel")
    check(text % "conditional", "-fwrapv")


def test_piecewise_bounds_and_conditions_are_exact():
    check("""
        #define MIN(a, b) ((a) < (b) ? (a) : (b))
        void f(int n, int m, int *a) {
          for (int i = 0; i < MIN(n, m); i++) a[i] = a[i + m];        // parallel
          for (int i = 0; i < n / 2; i++) a[i] = a[n - 1 - i];        // parallel
          for (int i = 0; i <= n / 2; i++) a[i] = a[n - 1 - i];       // sequential
          for (int i = 0; i < n; i++) if (i & 1) a[i] = a[i - 1];     // parallel
          for (int i = 0; i < n; i++) a[i >> 1] = i;                  // sequential
          for (int i = -1; i < 1; i++) a[i / 2] = i;                  // sequential
          for (int i = -1; i < 1; i++) a[i >> 1] = i;                 // parallel
          for (int i = 0; i < n; i++) switch (i % 4) {                // parallel
            case 0: a[i] = a[i + 1]; break;
            case 2: continue;
            case 3: a[i] = a[i - 1];
          }
        }
    """)


def test_a_step_that_is_a_parameter():
    check("""
        void f(int n, int step, int *a) {
          for (int i = 0; i < n; i += step)             // conditional: step > 0
            for (int j = i; j < i + step; j++) a[j] = 0;
          for (int i = 0; i < n; i += step) a[i] = a[i + step];  // sequential
        }
    """)


def test_exits():
    report = check("""
        int f(int n, int m, int *a) {
          for (int i = 0; i < n; i++) { if (i >= m) break; a[i] = a[i + m]; }  // parallel
          for (int i = 0; i < n; i++) {  // sequential
            if (i == 5) { a[0] = 1; break; }
            a[i] = 2;
          }
          for (int i = 0; i < n; i++)    // unknown
            if (a[i]) return i;          // +irregular-control-flow
          for (int i = 0; i < n; i++) if (a[i]) for (;;) {}  // unknown
          while (*a) a++;                // unknown // +non-affine-bound
          for (;;) a[0] = 1;             // unknown // +non-affine-bound
        }
    """)
    assert "the value of 'a[i]'" in messages(report, "irregular-control-flow")[0]


def test_the_return_slot_is_not_a_private_variable():
    report = check("""
        int f(int n, int *a) {
          for (int i = 0; i < n; i++) { if (i > 3) return 0; a[i] = 1; }  // parallel
          return 1;
        }
    """)
    assert report.loops[0].private == ()


def test_a_loop_that_cannot_repeat_and_a_jump_into_one():
    check("""
        void once(int n, int *a) {
          for (int i = 0; i < n; i++) { a[i] = 0; break; }  // unknown
        }
        void tangled(int n, int *a) {
          int i = 0;
          if (n & 1) goto middle;
          for (; i < n; i++) { a[i] = 0; middle: a[i] += 1; }  // unknown
        }
        void plain(int n, int *a) {
          for (int i = 0; i < n; i++) a[i] = 0;  // parallel
        }
    """)


def test_error_blocks_are_proven_away_excluded_or_reported():
    check("""
        #include <assert.h>
        #include <stdio.h>
        void f(int n, int room, int verbose, int *a) {
          for (int i = 0; i < n; i++) { assert(i < n); a[i] = 0; }     // parallel
          for (int i = 0; i < n; i++) { assert(i < room); a[i] = 0; }  // conditional: n <= room
          for (int i = 0; i < n; i++) { assert(a[i]); a[i] = 0; }      // unknown // +opaque-call
          for (int i = 0; i < n; i++) if (verbose) puts(""); else a[i] = 0;  // conditional
          for (int i = 0; i < n; i++) if (i == 0) puts(""); else a[i] = 0;   // unknown
          for (int i = 0; i < n; i++) {                                // conditional: n <= room
            int at = i < room ? i : getchar();
            a[at] = i;
          }
        }
    """)


def test_what_holds_before_the_loop_is_used():
    check("""
        void f(int n, int gap, int *a) {
          if (gap >= n) for (int i = 0; i < n; i++) a[i] = a[i + gap];  // parallel
          __builtin_assume(gap <= -n);
          for (int i = 0; i < n; i++) a[i] = a[i + gap];                // parallel
        }
    """)


def test_an_inner_loop_on_data_is_boxed():
    check("""
        void f(int n, const int *start, const int *column, const float *x, float *restrict y) {
          for (int i = 0; i < n; i++)                      // parallel
            for (int j = start[i]; j < start[i + 1]; j++)  // parallel
              y[i] += x[column[j]];
        }
    """)


def test_the_loops_own_test_is_not_called_a_branch():
    check("""
        struct node { struct node *next; };
        struct node *last(struct node *at) {
          while (at->next)  // sequential // +non-affine-bound
            at = at->next;  // -non-affine-condition
          return at;
        }
    """)


def test_no_condition_names_memory_that_the_first_clause_may_write():
    check("""
        struct list { int n, *data; };
        void f(struct list *p, int m, int *a) {
          int i;
          for (i = 0, p->n = 4; i < p->n; i++) a[i] = 1;               // unknown
          for (i = 0, p->data = a + 1; i < m; i++) p->data[i] = a[i];  // unknown
          for (i = 0, p->n = 4; i < m; i++) a[i] = 1;                  // parallel
          for (i = 0; i < p->n; i++) a[i] = 1;                         // conditional
        }
    """)


def test_a_bound_that_a_helper_reads_from_the_global_that_the_loop_sets():
    report = check("""
        struct node { struct node *next; } *list;
        void release(struct node *);
        static struct node *pop(struct node *top) {
          if (!top) return 0;
          struct node *next = top->next;
          release(top);
          return next;
        }
        void f(void) {
          while (list) list = pop(list);  // unknown // +non-affine-bound
        }
    """)
    assert report.loops[0].cause == "unhoistable-load"
