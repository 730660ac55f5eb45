"""Shapes, dependences and witnesses."""

import pytest

from tests.analysis.checking import check


def test_flattened_subscripts_in_any_spelling():
    check("""
        #include <stddef.h>
        void f(int B, int T, int C, float *a) {
          for (int b = 0; b < B; b++)        // parallel
            for (int t = 0; t < T; t++) {    // parallel
              float *row = a + b * T * C + t * C;
              for (int c = 0; c < C; c++)    // parallel
                row[c] += a[(b * T + t) * C + c] + a[(size_t)b * T * C + t * C + c];
            }
        }
        void halo(int n, int m, float *a) {
          for (int i = 1; i <= n; i++)       // parallel
            for (int j = 1; j <= m; j++)     // sequential
              a[i * (m + 2) + j] = a[i * (m + 2) + j - 1] + a[i * (m + 2) + j + 1];
        }
        void sizes(size_t n, size_t m, float *a) {
          for (size_t i = 0; i < n; i++)     // parallel
            for (size_t j = 0; j < m; j++) a[i * m + j] *= 2;
        }
    """)


def test_rows_that_may_run_into_each_other():
    check("""
        void f(int n, int m, int lda, int inc, float *a, float fixed[][8]) {
          for (int i = 0; i < n; i++)  // conditional: m <= lda // -reduction
            for (int j = 0; j < m; j++) a[i * lda + j] += 1;
          for (int i = 0; i < n; i++)  // conditional: m <= 8
            for (int j = 0; j < m; j++) fixed[i][j] = 0;
          for (int i = 0; i < n; i++) a[i * inc] = 0;  // conditional: inc > 0
          for (int i = 0; i < n; i++)  // sequential
            for (int j = 0; j <= m; j++) a[i * m + j] = i;
          for (int i = 0; i < n; i++)  // parallel
            for (int j = 0; j < m / 2; j++) a[i * m + j] = a[i * m + m - 1 - j];
        }
        void wraps(unsigned n, unsigned m, float *a) {
          for (unsigned i = 0; i < n; i++)  // conditional: n * m <= 2^32
            for (unsigned j = 0; j < m; j++) a[i * m + j] = 0;
        }
    """)


def test_a_size_that_acts_as_a_negative_stride_is_excluded():
    report = check("""
        void f(unsigned long n, unsigned long m, unsigned long lda, float *a) {
          for (unsigned long i = 0; i < n; i++)  // conditional
            for (unsigned long j = 0; j < m; j++) a[i * lda + j] = 0;
        }
    """)
    assert {each.text for each in report.loops[0].conditions} == {"lda < 2^60", "m <= lda"}


def test_a_stride_or_a_length_may_not_go_round_the_address_space():
    report = check("""
        #include <string.h>
        void f(size_t n, size_t s, char *restrict a, const char *restrict x) {
          for (size_t i = 0; i < n; i++) a[i * s] = 0;      // conditional: s < 2^62; s > 0
          for (size_t i = 0; i < n; i++) a[8 * i * s] = 0;  // conditional: s < 2^59; s > 0
          for (size_t i = 0; i < n; i++) memset(a + 8 * i, 0, 8 - s);  // conditional: s < 2^62
          for (size_t i = 0; i < n; i += 8) a[i * s] = 0;              // conditional
          for (size_t i = 0; i < n; i++) if (x[i]) a[i * s] = 0;       // conditional
          for (size_t i = 0; i < n; i++)                               // parallel
            for (size_t j = 0; j < s; j++) if (x[j]) a[i * s + j] = 0;
        }
    """)
    for skipping in report.loops[3:5]:
        assert "n * s < s + 2^62" in [each.text for each in skipping.conditions]


def test_rows_show_where_only_the_column_varies():
    check("""
        void lu(int n, double *a) {
          for (int k = 0; k < n; k++)          // sequential
            for (int i = k + 1; i < n; i++)    // parallel
              for (int j = k + 1; j < n; j++)  // parallel
                a[i * n + j] -= a[i * n + k] * a[k * n + j];
        }
    """)


def test_structures_mixed_sizes_and_ranges():
    check("""
        #include <string.h>
        struct body { float x, v; };
        void f(int n, int m, struct body *b, unsigned *word, float *a) {
          for (int i = 1; i < n; i++) b[i].v = b[i - 1].x;                       // parallel
          for (int i = 1; i < n; i++) b[i] = b[i - 1];                           // sequential
          for (int i = 0; i < n; i++) word[i] = ((char *)word)[4 * i + 3];       // parallel
          for (int i = 0; i < n; i++) word[i] = ((char *)word)[4 * i + 4];       // sequential
          for (int i = 0; i < n; i++) memset(a + i * m, 0, m * sizeof *a);       // parallel
          for (int i = 0; i < n; i++) memmove(a + 4 * i, a + 4 * i + 1, 12);     // parallel
          for (int i = 0; i < n; i++) memmove(a + 4 * i, a + 4 * i + 1, 16);     // sequential
        }
    """)


def test_a_condition_must_leave_the_loop_long():
    check("""
        void f(int n, int k, int *a) {
          for (int i = 0; i < n; i++) a[i] = a[i + k];  // conditional // +assumption
          for (int i = 0; i < n; i++) a[i + 2] = a[i];  // sequential
          for (int i = 0; i < 2; i++) a[i + 2] = a[i];  // parallel
        }
    """)


def test_subscripts_on_data():
    check("""
        void f(int n, int w, const int *at, float *restrict a, float **rows) {
          for (int i = 0; i < n; i++) a[i] = rows[at[i]][i];  // parallel
          for (int i = 0; i < n; i++) a[at[i]] = i;           // unknown // +non-affine-access
          for (int i = 0; i < n; i++) a[i * i] = i;           // unknown // +non-affine-access
          for (int i = 0; i < n; i++) rows[i][0] = 0;         // unknown // +non-affine-access
          for (int i = 0; i < n; i++) {                       // parallel
            int x = at[i];
            if (x >= 0 && x < w) a[i * w + x] = 1;
          }
        }
    """)


def test_a_witness_has_small_concrete_values():
    report = check("""
        void f(int n, int *a) {
          for (int i = 9; i > 0; i -= 2) a[i] = a[i + 4];  // sequential // +loop-carried-dependence
        }
    """)
    loop = report.loops[0]
    assert loop.summary == (
        "Iteration i = 5 reads 'a[9]', which iteration i = 9 wrote (flow dependence, distance 2)."
    )
    assert (loop.witness.kind, loop.witness.iterations) == ("flow", (0, 2))
    assert loop.terms.distance == 2
    (remark,) = [each for each in report.remarks if each.code == "loop-carried-dependence"]
    assert [each.span.start.column for each in remark.related] == [34, 41]


def test_a_dependence_under_a_test_on_data_is_not_proven():
    check("""
        void f(int n, int *a) {
          for (int i = 1; i < n; i++)       // unknown // -loop-carried-dependence
            if (a[i] < 0) a[i] = a[i - 1];  // +non-affine-condition
        }
    """)


def test_a_witness_does_not_guess_what_the_function_computes():
    check("""
        int n;
        void f(long *d) {
          long *to = d, *from = d;
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) *to++ += *from++;  // -loop-carried-dependence
        }
    """)


def test_a_witness_does_not_combine_tests_that_exclude_each_other():
    check("""
        void f(int n, float x, int bits, int *a) {
          for (int i = 0; i < n; i++) { if (x < 0) a[i] = 1; if (x > 0) a[i + 1] = 1; }  // unknown
          for (int i = 0; i < n; i++) {                                                  // unknown
            if (bits & 2) a[i] = 1;
            if (!(bits & 6)) a[i + 1] = 1;
          }
          for (int i = 0; i < n; i++) if (x < 0) a[i] = a[i + 1];  // sequential
        }
    """)


def test_the_distance_counts_updates_that_are_no_reduction():
    report = check("""
        void f(int m, int *a) {
          for (int j = 0; j < m; j++) { a[(j - 3) >> 1] += 2; a[j] = j; }  // sequential
        }
    """)
    assert report.loops[0].terms.distance == 1


def test_a_witness_passes_every_test_around_its_loop():
    report = check("""
        void f(int n, int m, int k, int *a) {
          for (int j = 0; j < m; j++)
            for (int r = j + 1; r < j; r++)
        #pragma omp parallel for                               // -data-race
              for (int i = 0; i < 4; i++) a[i + 1] = a[i];     // unknown
          if (m > 9)
            for (int j = m; j < k; j++)
              if (k < n)
                for (int i = 0; i < n; i++) a[i + 1] = a[i];   // sequential
        }
    """)
    assert dict(report.loops[-1].witness.values)["n"] >= 12


def test_a_witness_gives_a_counter_that_wraps_its_real_value():
    report = check("""
        short a[400];
        void f(unsigned from) {
          for (unsigned i = from; i != from + 4; i++)  // sequential
            switch ((i - from) & 3) {
            case 0: break;
            case 2: a[i - from + 1] = 1;
            default: a[i - from] = a[i - from];
            }
        }
    """)
    assert report.loops[0].witness.text == (
        "With from = 4294967293, iteration i = 0 reads 'a[3]', which iteration i = 4294967295 "
        "wrote (flow dependence, distance 1)."
    )


def test_no_witness_rests_on_a_false_value_of_a_remainder():
    """The least values, n = 2 and i = 1, only give a conflict if `(i + 1) % n` is 1."""
    check("""
        void f(int n, int m, int p, int ld, double *a, double *b) {
          for (int i = 0; i < n; ++i)
            for (double *j = b; j < b + m; j++)
              for (int r = 1; r < p - (j - b); r += 2)  // unknown
                a[((i + 1) % n * m + (j - b)) * ld + r] += a[i + n - 1];
        }
    """)


def test_rows_may_be_as_long_as_a_quotient():
    check("""
        void f(int rows, int width, int heads, float *out) {
          int size = width / heads;
          for (int r = 0; r < rows; r++)  // conditional
            for (int h = 0; h < heads; h++)
              for (int i = 0; i < size; i++)
                out[r * width + h * size + i] = 0;
        }
    """)


@pytest.mark.parametrize(
    ("between", "inside", "verdict"),
    [
        ("", "", "parallel"),
        ("*f = 0; other = 1;", "f[i] = 0;", "parallel"),
        ("n++;", "", "unknown"),
        ("*p = 9;", "", "unknown"),
        ("touch();", "", "unknown"),
        ("", "p[i] = 9;", "unknown"),
    ],
)
def test_the_size_of_a_variable_length_array_is_kept_until_it_may_change(between, inside, verdict):
    check(f"""
        int n, other;
        void touch(void), use(void *);
        void f(int *p, float *f) {{
          float w[n + 2][n + 2][n + 2];
          {between}
          for (int i = 1; i <= n; i++) {{
            for (int j = 1; j <= n; j++)  // {verdict}
              for (int k = 1; k <= n; k++)
                w[i][j][k] = i;
            {inside}
          }}
          use(w);
        }}
    """)


def test_fixed_parts_of_a_row_count_as_rows():
    check("""
        void f(int T, int C, int NH, float *d, const float *x) {
          int hs = C / NH;
          for (int t = 0; t < T; t++)
            for (int h = 0; h < NH; h++)  // conditional
              for (int i = 0; i < hs; i++) {
                d[t * 3 * C + h * hs + i] = x[0];
                for (int u = 0; u < T; u++) d[u * 3 * C + 2 * C + h * hs + i] = 1;
              }
          for (int t = 0; t < T; t++)     // sequential
            for (int h = 0; h < NH; h++)
              for (int i = 0; i < hs; i++)
                d[t * 3 * C + h * hs + i] = d[t * 3 * C + 3 * C + h * hs + i];
        }
    """)


def test_a_choice_between_rows_stays_inside_the_array():
    check("""
        void clamped(int h, int w, float *o, float *a) {
          for (int y = 0; y < h; y++)  // conditional: o[0..h * w) and a[0..h * w) are disjoint
            for (int x = 0, at = y * w; x < w; x++, at++)  // conditional
              o[at] = a[y == 0 ? at : at - w] + a[y == h - 1 ? at : at + w];
        }
        void periodic(int h, int w, float *o, float *a) {
          for (int y = 0; y < h; y++)  // conditional: o[0..h * w) and a[0..h * w) are disjoint
            for (int x = 0, at = y * w; x < w; x++, at++)  // conditional
              o[at] = a[y == 0 ? at + (h - 1) * w : at - w];
        }
        void in_place(int h, int w, float *a) {
          for (int x = 0; x < w; x++)  // parallel
            for (int y = 0, at = x; y < h; y++, at += w)  // sequential
              a[at] += a[y == 0 ? at : at - w];
          for (int y = 0; y < h; y++)  // sequential
            for (int x = 0, at = y * w; x < w; x++, at++)  // parallel
              a[at] += a[y == 0 ? at : at - w];
        }
    """)
