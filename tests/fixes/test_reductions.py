"""Reductions that no plain clause carries out: extremes with an index, structures, and rows."""

import pytest

from scoplens.results.inputs import Options
from scoplens.results.reports import Code, Verdict
from tests import engine
from tests.fixes.checking import UNMIXED, fixed, refusal, source_of
from tests.fixes.test_parallelize import parallelized, pragmas
from tests.fixes.upkeep import change, edit, made, stale


def report_on(text):
    return engine.analyze(source_of(text), Options())


def first_loop(text):
    return report_on(text).loops[0]


def assert_is_kept_up(source, **request):
    """It is audited as free of races, and comes back whole."""
    text = made("parallelize", source, **request)
    codes = {each.code for each in report_on(text).remarks}
    assert not codes & {Code.DATA_RACE, Code.UNVERIFIED_DIRECTIVE, Code.STALE_FIX}
    assert change("revert", text).text == source_of(source).text
    return text


EXTREMES = """
    #include <math.h>
    #include <string.h>
    static long result(float best, int at) {
      int bits;
      memcpy(&bits, &best, sizeof bits);
      return bits * 10000L + at;
    }
    static long first(int n, const float *a, float best, int at) {
      for (int i = 0; i < n; i++)
        if (a[i] > best) { best = a[i]; at = i; }
      return result(best, at);
    }
    static long last(int n, const float *a, float best, int at) {
      for (int i = 0; i < n; i++)
        if (best >= a[i]) { at = i; best = a[i]; }
      return result(best, at);
    }
    static long first_down(int n, const float *a, float best, int at) {
      for (int i = n - 1; i >= 0; i--)
        if (a[i] < best) { best = a[i]; at = i; }
      return result(best, at);
    }
    static long last_down(int n, const float *a, float best, int at) {
      for (int i = n - 1; i >= 0; i--)
        if (a[i] >= best) { best = a[i]; at = i; }
      return result(best, at);
    }
    long f(int n, const float *a, float best, int at) {
      return first(n, a, best, at) ^ 3 * last(n, a, best, at) ^ 5 * first_down(n, a, best, at) ^
             7 * last_down(n, a, best, at);
    }
    """


def test_ties_and_nans_go_as_in_the_serial_loop():
    rows = [
        "0.0f, -0.0f, 0, -0.0f, 0, -0.0f",
        "NAN, 1, NAN, 1, 1, NAN",
        "-0.0f, NAN, NAN, NAN, NAN, NAN",
    ]
    starts = [("0", 0), ("-0.0f", 5), ("1", 3), ("NAN", -1), ("-INFINITY", 9), ("INFINITY", 2)]
    calls = [f"f(6, (float[]){{{row}}}, {best}, {at})" for row in rows for best, at in starts]
    calls += ["f(4000, floats, 9, -1)", "f(0, 0, 1, 7)", "f(2, floats, 63, 4000)"]
    assert parallelized(EXTREMES, calls=calls).count("for schedule(static)") == 4


NEAREST = """
    long f(int n, int m, const int *a) {
      int i, j, least = 1000, row = -1, column = -1, most = 0, top = 0;
      long sum = 0;
      sum += n;
      for (i = 0; i < n; i++)
        for (j = 0; j < m; j++) {
          int d = a[i * m + j];
          sum += d;
          if (d % 2 && d < least) {
            least = d;
            row = i;
            column = j;
          }
          if (d >= most) most = d, top = i;
        }
      return sum + 1000000L * (least + 100L * (row + 100L * (column + 100L * top))) + most + i;
    }
    """


@pytest.mark.parametrize("flags", [(), ("-std=c89", UNMIXED)])
def test_what_is_set_beside_the_index_is_kept_with_it(flags):
    calls = ["f(60, 60, ints)", "f(0, 9, ints)", "f(9, 0, ints)"]
    found = parallelized(NEAREST, calls=calls, flags=flags)
    assert found[0] == "parallel firstprivate(least, row, column, most, top)"
    assert "reduction(+: sum)" in found[1]


def test_a_fix_of_an_extreme_is_kept_up():
    text = assert_is_kept_up(NEAREST)
    assert not stale(edit(text, "d % 2", "d % 3"))
    assert stale(edit(text, "d < least", "d <= least"))
    assert stale(edit(text, "#pragma omp critical(most_found)", ""))
    assert stale(edit(text, "schedule(static)", "schedule(dynamic)"))


def searching(body, declarations="double best = 0; int at = 0;"):
    return f"""
        double f(int n, const double *a, const int *restrict k, int *restrict out) {{
          {declarations} double other = 0;
          for (int i = 0; i < n; i++) {{ {body} }}
          return best + at + other;
        }}
        """


@pytest.mark.parametrize(
    "body",
    [
        "if (!(a[i] <= best)) { best = a[i]; at = i; }",
        "if (a[i] > best) { best = a[i]; at = i; } out[i] = at;",
        "if (a[i] > best) { best = a[i]; at = n - i; }",
        "if (a[i] > best) { best = a[i]; at += i; }",
        "if (a[i] > best) { best = a[i]; if (i & 1) at = i; }",
        "if (a[i] > best) { other = best; best = a[i]; at = i; }",
        "if (a[i] > best) { best = a[i]; at = i; other = k[i]; }",
        "if (a[i] > best) { best = a[i]; at = i; other = n / i; }",
        "if (a[i] > best) { best = a[i]; at = i; out[i] = 1; }",
        "if (a[i] > best) { best = a[i]; at = i; } else at = -1;",
        "if (a[i] > best + 1) { best = a[i]; at = i; }",
        "if (a[i] > best) { best = (float)a[i]; at = i; }",
    ],
)
def test_what_only_looks_like_an_extreme_is_not_parallel(body):
    assert first_loop(searching(body)).verdict in (Verdict.SEQUENTIAL, Verdict.UNKNOWN)


@pytest.mark.parametrize(
    "declarations", ["float best = 0; int at = 0;", "double best = 0; char at = 0;"]
)
def test_an_extreme_and_its_index_must_be_stored_exactly(declarations):
    text = searching("if (a[i] > best) { best = a[i]; at = i; }", declarations)
    assert first_loop(text).verdict in (Verdict.SEQUENTIAL, Verdict.UNKNOWN)


def test_an_extreme_gets_no_clause():
    text = searching("if (a[i] > best) { best = a[i]; at = i; }")
    assert [(e.name, e.operator, e.reassociates) for e in first_loop(text).reductions] == [
        ("best", "max", False),
        ("at", "argmax", False),
    ]
    assert "no clause keeps 'at'" in refusal("simd", text)
    assert "may have no value" in refusal("parallelize", text.replace("int at = 0", "int at"))
    racy = text.replace("for (", "\n#pragma omp parallel for reduction(max: best)\nfor (")
    assert any("share 'at'" in each.message for each in report_on(racy).remarks)


CENTRE = """
    typedef struct { double x, y, z; } vec;
    struct total { vec sum; int count; int limit; };
    struct total centre(int n, const float *a) {
      struct total t = {{1, 2, 3}, 4, 5};
      for (int i = 0; i < n; i++) {
        t.sum.x += a[2 * i];
        t.sum.y = t.sum.y - a[2 * i + 1];
        t.count++;
      }
      return t;
    }
    long f(int n, const float *a) {
      struct total t = centre(n, a);
      return (long)(t.sum.x + 3 * t.sum.y + 5 * t.sum.z) + 7 * t.count + t.limit;
    }
    """


def test_a_structure_is_summed_by_its_members():
    found = parallelized(CENTRE, calls=["f(2000, floats)", "f(0, 0)"], reassociate=True, min_work=9)
    assert found[0].count("+=") == 3
    assert found[1].startswith("parallel for reduction(sum_by_parts: t) if(")
    assert "--reassociate" in refusal("parallelize", CENTRE)
    text = assert_is_kept_up(CENTRE, reassociate=True)
    assert not stale(edit(text, "a[2 * i];", "a[3 * i];"))
    assert stale(edit(text, "t.count++;", "t.count++; t.limit++;"))


@pytest.mark.parametrize(
    ("declaration", "body"),
    [
        ("struct { int x, y; }", "s.x += a[i] * s.y;"),
        ("struct { int x, y; }", "s.x += a[i]; if (i == 5) { s.y += 1; out[0] = s.y; }"),
        ("union { int x, y; }", "s.x += a[i]; s.y += 1;"),
    ],
)
def test_a_structure_that_is_more_than_summed_is_not_copied(declaration, body):
    text = f"""
        typedef {declaration} pair;
        int f(int n, const int *a, int *restrict out) {{
          pair s = {{2}};
          s.y = 3;
          for (int i = 0; i < n; i++) {{ {body} }}
          return s.x + s.y;
        }}
        """
    assert "atomic" in parallelized(text, calls=["f(999, ints, more)"])


def test_complex_and_wide_sums_need_no_libatomic():
    text = """
        #include <complex.h>
        long f(int n, const float *a) {
          double complex z = 1;
          long double wide = 2;
          for (int i = 0; i < n; i++) {
            z += a[i] + a[i + 1] * I;
            wide += a[i];
          }
          return (long)(creal(z) + 3 * cimag(z) + 5 * wide);
        }
        """
    result = fixed("parallelize", text, calls=["f(999, floats)", "f(0, 0)"], reassociate=True)
    assert pragmas(result)[2].count("reduction(sum_by_parts") == 2


def rows(body, promise=""):
    return f"""
        void f(int n, int m, long **h, const int *a, const int *b, const long *x) {{
          {promise}
          for (int i = 0; i < n; i++) {{ {body} }}
        }}
        """


def test_a_histogram_through_rows_is_a_reduction():
    text = rows("h[a[i] & 1][b[i]]++; h[b[i] & 1][3] -= 2;")
    assert first_loop(text).verdict is Verdict.PARALLEL
    table = "(long *[]){(long *)floats, (long *)floats + 1}"
    found = parallelized(text, calls=[f"f(4000, 0, {table}, ints, more, 0), 0"])
    assert found == ["parallel for", "atomic", "atomic"]


def test_rows_of_sums_need_a_promise_where_their_terms_may_lie_in_them():
    body = "for (int j = 0; j < m; j++) h[a[i]][j] += x[i * m + j];"
    loop = first_loop(rows(body))
    assert (loop.verdict, loop.suggested_promises) == (Verdict.UNKNOWN, ("disjoint(h, x)",))
    loop = first_loop(rows(body, "// scoplens: assume disjoint(h, x)"))
    assert (loop.verdict, loop.reductions[0].name) == (Verdict.PARALLEL, "h")
    assert set(loop.suggested_promises) == {"distinct(h)", "distinct(a)"}
    assert not first_loop(
        rows(body, "// scoplens: assume disjoint(h, x), distinct(h), distinct(a)")
    ).reductions


@pytest.mark.parametrize(
    "body",
    [
        "h[a[i]][b[i]]++; h[b[i]][0] *= 2;",
        "h[a[i]][b[i]] += h[b[i]][0];",
        "h[a[i]][b[i]] += h[0][0];",
        "h[a[i]][b[i]] += x[i];",
        "h[a[i]][b[i]]++; h[a[i]][0] = 0;",
        "h[a[i]][b[i]]++; ((char *)h[a[i]])[1]++;",
        "h[a[i]][b[i]]++; h[b[i]] = h[0];",
        "if (h[a[i]][b[i]] < 9) h[a[i]][b[i]]++;",
    ],
)
def test_rows_that_are_more_than_updated_are_no_reduction(body):
    assert first_loop(rows(body)).verdict in (Verdict.SEQUENTIAL, Verdict.UNKNOWN)
