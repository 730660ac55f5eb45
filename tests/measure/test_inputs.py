"""Inputs are valid, or the reason is given. An overrun would crash at a guard page."""

import pytest

from scoplens.results.inputs import ScoplensError
from tests.analysis.test_summaries import BULK
from tests.measure.checking import measured
from tests.measure.programs import SCALE


def chosen(text, *flags, **request):
    result = measured(text, *flags, **request)
    assert result.identical
    assert not [note for note in result.notes if "never held" in note or "NaN" in note]
    return dict(result.parameters)


def test_leading_dimensions_follow_the_sizes_that_the_user_gives():
    values = chosen(
        """void add(int m, int n, const double *a, int lda, double *b, int ldb) {
          for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++)
              b[i * ldb + j] += a[j * lda + i];
        }""",
        values={"m": 70, "n": 300},
    )
    assert values == {"m": 70, "n": 300, "lda": 70, "ldb": 300}


def test_members_tables_of_rows_and_globals_are_inputs():
    values = chosen(
        """struct image { int width, height; float **rows; };
        extern float gain;
        static void brighten(const struct image *in, float *restrict sums) {
          for (int y = 0; y < in->height; y++)
            for (int x = 0; x < in->width; x++)
              sums[y] += gain * in->rows[y][x];
        }""",
        values={"in->width": 33, "gain": 0.5},
    )
    assert (values["in->width"], values["gain"]) == (33, 0.5)
    assert values["in->height"] > 100


def test_a_radius_stays_small_and_may_reach_below_a_pointer():
    values = chosen(
        """void blur(int n, int r, const float *in, float *out) {
          for (int i = 0; i < n; i++)
            for (int k = -r; k <= r; k++)
              out[i] += in[i + k];
        }"""
    )
    assert values["r"] < 20 < values["n"]


def test_sizes_grow_up_to_fixed_dimensions():
    values = chosen(
        """double a[50][50], d[50];
        void scale(int n) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              d[i] += a[i][j] / a[i][i];
        }"""
    )
    assert values == {"n": 50}


def test_assertions_and_early_returns_are_met():
    values = chosen(
        """#include <assert.h>
        void copy(int n, int m, int mode, float *a, const float *b) {
          assert(m == 2 * n);
          if (mode != 7) return;
          for (int i = 0; i < n; i++)
            a[i] = b[m - 1 - i];
        }"""
    )
    assert (values["m"], values["mode"]) == (2 * values["n"], 7)


def test_a_factorization_gets_a_matrix_on_which_it_stays_finite():
    chosen(
        """#include <math.h>
        void cholesky(int n, const double *a, double *l) {
          for (int i = 0; i < n * n; i++) l[i] = 0;
          for (int i = 0; i < n; i++)
            for (int j = 0; j <= i; j++) {
              double sum = a[i * n + j];
              for (int k = 0; k < j; k++) sum -= l[i * n + k] * l[j * n + k];
              l[i * n + j] = i == j ? sqrt(sum) : sum / l[j * n + j];
            }
        }""",
        values={"n": 40},
    )


def test_the_rest_of_the_file_need_not_link():
    text = f"{SCALE}void elsewhere(void);\nint main(void) {{ elsewhere(); return FLAG; }}\n"
    assert chosen(text, "-DFLAG=0")["a"] > 0


@pytest.mark.parametrize(
    ("parameters", "statement", "reason"),
    [
        ("int *at", "a[at[t]] = 0;", "the index of 'a.* on line 4 comes from data"),
        ("void (*call)(void)", "call();", "calls the function pointer"),
        ("struct node *p", "for (; p; p = p->next) a[0] += p->x;", "linked list"),
        ("float *end", "for (float *p = a; p < end; p++) *p = 0;", "one pointer to another"),
        ("int x", "void log_it(int); log_it(x);", "uses 'log_it', which this file does not define"),
        ("int x", "__builtin_trap();", "calls '.*trap'|crashed"),
    ],
)
def test_a_function_that_cannot_be_run_gets_the_reason(parameters, statement, reason):
    text = f"""struct node {{ float x; struct node *next; }};
        void f(int n, float *a, {parameters}) {{
          for (int i = 0; i < n; i++) a[i] *= 2;
          for (int t = 0; t < n; t++) {{ {statement} }}
        }}"""
    with pytest.raises(ScoplensError, match=reason):
        measured(text)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"m": 3}, "'m' is not a number that the function reads. Those are 'n', 'a'"),
        ({"n": 1.5}, "'n' takes an integer"),
        ({"n": 2**31}, "'n' takes an integer"),
        ({"n": 0}, "with n = 0, the loop on line 2 does not run"),
        ({"n": 2**31 - 1}, "its arrays take 8192 MiB"),
    ],
)
def test_unusable_values_get_the_reason(values, reason):
    with pytest.raises(ScoplensError, match=reason):
        measured(SCALE, values=values)


def test_inputs_are_sized_from_the_loops_of_a_summarised_callee():
    text = """static void row(int m, float *p);
        void rows(int n, int m, int ld, float *a) {
          for (int i = 0; i < n; i++) row(m, a + i * ld);
        }
        static void row(int m, float *p) { BULK for (int j = 0; j < m; j++) p[j] += 1; }"""
    assert chosen(BULK + text, values={"n": 50, "m": 300})["ld"] == 300
