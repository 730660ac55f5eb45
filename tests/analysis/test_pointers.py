"""Aliasing and invariant loads."""

from tests.analysis.checking import check, messages


def test_what_cannot_overlap(each_clang):
    check(
        """
        void *malloc(unsigned long);
        float g[64], h[64];
        void f(int n, float *restrict r, float *p, float *q, int *ints) {
          float local[64], *fresh = malloc(256);
          for (int i = 0; i < n; i++) r[i] = p[i + 1];      // parallel // -may-alias
          for (int i = 0; i < n; i++) g[i] = h[i + 1];      // parallel
          for (int i = 0; i < n; i++) local[i] = p[i + 1];  // parallel
          for (int i = 0; i < n; i++) fresh[i] = g[i + 1];  // parallel
          for (int i = 0; i < n; i++) p[i] = ints[i + 1];   // parallel
          { float *restrict own = p;
            for (int i = 0; i < n; i++) own[i] = q[i + 1];  // parallel
          }
        }
        """,
        clang=each_clang,
    )


def test_what_may_overlap_is_tested():
    report = check("""
        void f(int n, float *y, float *x, char *c) {
          for (int i = 0; i < n; i++)  // conditional: y[0..n) and x[0..n) are disjoint or identical
            y[i] = x[i];
          for (int i = 0; i < n; i++)  // conditional: y[0..n) and x[0..n + 1) are disjoint
            y[i] = x[i] + x[i + 1];
          for (int i = 0; i < n; i++)  // conditional: c[0..n) and x[0..n) are disjoint
            c[i] = x[i];
        }
    """)
    assert messages(report, "may-alias")[0] == (
        "'y' may overlap 'x', so the loop over 'i' is parallel "
        "only if they are disjoint or identical."
    )


def test_pointers_may_not_be_identical_where_their_ranges_are_shifted():
    report = check("""
        void f(int n, float *y, float *x) {
          for (int i = 0; i < n; i++)  // conditional
            y[i] = x[i + 1];
        }
    """)
    assert messages(report, "may-alias")[0].endswith("only if they are disjoint.")


def test_a_pointer_that_got_away_may_come_back():
    check("""
        float *keep(float *);
        void f(int n, float *restrict r, float *p, int flag) {
          float local[64], *back = keep(local), *either = flag ? r + 1 : p;
          for (int i = 0; i < n; i++) local[i] = back[i];  // conditional
          for (int i = 0; i < n; i++) r[i] = either[i];    // conditional
        }
        void aligned(int n, int *restrict a) {
          union { long bits; int *p; } u;
          u.p = a;
          int *q = (int *)((u.bits + 19) & ~15L);
          for (int i = 0; i < n; i++) q[i] = a[i];         // conditional
        }
        void boxed(int n, int *restrict a) {
          union { int *p; double d; } u, v;
          u.p = a + 1;
          v.d = u.d;
          for (int i = 0; i < n; i++) v.p[i] = a[i];       // conditional
        }
    """)


def test_all_that_is_based_on_a_restrict_pointer_may_overlap():
    check("""
        static float *second(float *a, float *b) { return b; }
        void called(int n, float *restrict p, float *q) {
          float *old = p;
          p = second(p, q);
          for (int i = 0; i < n; i++) p[i] = old[i + 1];  // conditional
        }
        void chosen(int n, float *restrict p, float *q) {
          float *old = p, *none = 0;
          p = none ? p : q;
          for (int i = 0; i < n; i++) p[i] = old[i + 1];  // conditional
        }
        void aligned(int n, float *a) {
          float *restrict p = a, *old = p;
          p = (float *)(((unsigned long)p + 15) & ~15ul);
          for (int i = 0; i < n; i++) p[i] = old[i + 1];  // conditional
        }
        void distance(int n, float *restrict p, float *q, long *d) {
          *d = p - q;
          for (int i = 0; i < n; i++) p[i] = q[*d + i + 1];  // conditional
        }
        void stored(int n, float **restrict from, float **restrict to) {
          float *restrict p;
          for (int i = 0; i < n; i++) { p = *from; to[i] = p + 1; p[i] = to[i][i]; }  // unknown
        }
        void moved(int n, int skip, float *restrict p, float *q) {
          p = skip ? p + 1 : __builtin_assume_aligned(p, 16);
          for (int i = 0; i < n; i++) p[i] = q[i + 1];  // parallel
        }
    """)


def test_a_restrict_pointer_may_write_where_a_clause_would_copy_back():
    report = check("""
        int table[8];
        void f(int n, int *restrict b, const unsigned char *restrict x) {
          for (int i = 0; i < n; i++) { table[0] = i; b[i] = table[0]; }  // conditional
          for (int i = 0; i < n; i++) { table[x[i] % n]++; b[i] = i; }    // conditional
          for (int i = 0; i < n; i++) {                                   // parallel
            for (int j = 0; j < 8; j++) table[j] = i;
            b[i] = table[3];
          }
        }
        void local(int n, int *a) {
          int *restrict b = a;
          for (int i = 0; i < n; i++) { table[0] = i; b[i] = table[0]; }  // conditional
        }
    """)
    assert report.loops[0].conditions[0].text == "table[0..8) and b[0..n) are disjoint"


def test_types_that_may_alias(each_clang):
    pairs = [
        ("int *a, unsigned *b", "a[i] = b[i + 1]"),
        ("int *a, enum e *b", "a[i] = b[i + 1]"),
        ("int *a, any_float *b", "a[i] = b[i + 1]"),
        ("int *a, struct any *b", "a[i] = b[i + 1].x[1]"),
        ("union u *a, union u *b", "a->words[i] = b->inner.reals[i + 1]"),
        ("float *a, _Complex float *b", "a[i] = __real__ b[i + 1]"),
        ("void **a, int ***b", "a[i] = b[i + 1]"),
    ]
    check(
        """
        enum e { ONE };
        typedef float __attribute__((may_alias)) any_float;
        struct __attribute__((may_alias)) any { float x[2]; };
        union u { int words[64]; struct { float reals[64]; } inner; };
        """
        + "".join(
            f"void f{n}(int n, {names}) {{ for (int i = 0; i < n; i++) {body}; }} // conditional\n"
            for n, (names, body) in enumerate(pairs)
        ),
        clang=each_clang,
    )


def test_types_prove_nothing_without_strict_aliasing():
    text = "void f(int n, int *y, short *x) {\n for (int i = 0; i < n; i++) y[i] = x[i]; // %s\n}"
    check(text % "parallel")
    check(text % "conditional", "-fno-strict-aliasing")


def test_accesses_that_never_run_together_need_no_test():
    check("""
        void f(int n, int flag, int *a, int *b) {
          for (int i = 0; i < n; i++) if (flag) a[i] = 0; else b[i + 1] = 0;  // parallel
        }
    """)


def test_an_extent_that_is_unknown_names_the_remedy():
    report = check("""
        void f(int n, float *y, float *x, int *at) {
          for (int i = 0; i < n; i++) y[i] = x[at[i]];  // unknown // +may-alias
        }
    """)
    assert "'restrict' on 'y' would settle it" in report.loops[0].summary


def test_the_promise_of_no_overlap_is_used_and_said():
    report = check(
        """
        void f(int n, float *y, float *x) {
          for (int i = 0; i < n; i++) y[i] = x[i + 1];  // parallel
          for (int i = 0; i < n; i++) y[i] = y[i + 1];  // sequential
        }
        """,
        assume_no_overlap=True,
    )
    assert "as promised" in report.loops[0].summary


def test_invariant_loads():
    report = check("""
        struct vec { int len; float *data; int *ints; };
        int count;
        void f(struct vec *v, int *a) {
          for (int i = 0; i < v->len; i++) v->data[i] *= 2;  // parallel // -unhoistable-load
          for (int i = 1; i < v->len; i++) v->data[i] = v->data[i - 1];  // sequential
          for (int i = 0; i < count; i++)  // conditional: a[0..count) and count are disjoint
            a[i] = 0;
          for (int i = 0; i < v->len; i++) v->ints[i] = 0;   // conditional // +unhoistable-load
          for (int i = 0; i < a[0]; i++) a[i + 1] = 0;       // parallel
          for (int i = 0; i < a[0]; i++) a[i] = 9;           // unknown // +unhoistable-load
        }
    """)
    assert messages(report, "unhoistable-load")[0] == (
        "'count' is read again on every iteration, because the store to 'a[i]' may change it."
    )


def test_a_guard_loads_only_what_the_loop_would():
    report = check("""
        struct vec { float *data; };
        void f(int n, struct vec *v, float *x) {
          for (int i = 0; i < n; i++) x[i] = v->data[i];           // conditional
          for (int i = 0; i < n; i++) if (x[i]) x[i] = v->data[i]; // unknown
        }
    """)
    first = report.loops[0].conditions[0]
    assert (first.kind, first.text) == ("evaluable", "n > 0")


def test_a_condition_only_uses_names_that_mean_the_right_thing_there():
    check("""
        int early, hidden;
        struct bits { unsigned n : 5; };
        static int get_early(void) { return early; }
        static int get_hidden(void) { return hidden; }
        static int get_late(void);
        void f(float *a, float *b, struct bits *p) {
          static int hidden;
          hidden++;
          for (int i = 0; i < get_early(); i++) a[i] = b[i];   // conditional
          for (int i = 0; i < get_hidden(); i++) a[i] = b[i];  // unknown
          for (int i = 0; i < get_late(); i++) a[i] = b[i];    // unknown
          for (int i = 0; i < p->n; i++) a[i] = b[i];          // unknown
        }
        int late;
        static int get_late(void) { return late; }
    """)


def test_a_difference_of_pointers_is_quoted_as_it_is_written():
    report = check("""
        void f(int n, int *a, int *b) {
          for (int *p = a; p < a + n; p++)    // unknown
            b[*p + (p - a)] = 0;
        }
    """)
    assert "'b[*p + (p - a)]'" in report.loops[0].summary


def test_a_pointers_distance_from_a_global_is_its_index():
    check("""
        unsigned table[400];
        void f(int n) {
          for (unsigned *p = table; p < table + n; p++)  // parallel
            *p = table[p - table] * 2;
        }
    """)


def test_a_local_is_out_of_reach_until_its_address_leaks():
    check("""
        #include <setjmp.h>
        void show(unsigned *);
        unsigned *kept;
        jmp_buf back;
        void after(int n, unsigned **p) {
          unsigned sum = 0;
          for (int i = 0; i < n; i++) sum += *p[i];  // parallel
          show(&sum);
          for (int i = 0; i < n; i++) sum += *p[i];  // unknown
        }
        void during(int n, unsigned **p) {
          unsigned sum = 0;
          for (int i = 0; i < n; i++) { sum += *p[i]; p[n] = &sum; }  // -parallel-loop
        }
        void around(int n, unsigned **p) {
          unsigned sum = 0;
          for (int t = 0; t < 3; t++) {
            unsigned own = 0;
            for (int i = 0; i < n; i++) sum += *p[i];  // unknown
            for (int i = 0; i < n; i++) own += *p[i];  // parallel
            show(&sum), show(&own);
          }
        }
        void jumps(int n, unsigned **p) {
        again:;
          unsigned sum = 0;
          for (int i = 0; i < n; i++) sum += *p[i];  // unknown
          show(&sum);
          if (kept) goto again;
        }
        void returns_twice(int n, unsigned **p) {
          setjmp(back);
          unsigned sum = 0;
          for (int i = 0; i < n; i++) sum += *p[i];  // unknown
          show(&sum);
        }
    """)


def test_a_later_leak_is_a_later_read():
    report = check("""
        void show(int *);
        void f(int n, int *a, int **p) {
          int last;
          for (int i = 0; i < n; i++) last = a[i] = i;  // parallel
          show(&last);
        }
    """)
    assert [(each.name, each.read_after) for each in report.loops[0].private] == [("last", True)]
