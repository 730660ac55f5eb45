import re
import shutil
import subprocess

import pytest

from scoplens.results.inputs import Options
from scoplens.results.reports import Code, Verdict
from tests import engine
from tests.fixes.checking import source_of
from tests.fixes.upkeep import change, edit, line_of, made, stale, titles

SCALE = b"""\
#define STEP(v) (2 * (v))
static float pick(const float *x, int i) { return x[i]; }

float scale(int n, float *y, const float *x, float k) {
  float t = 0;
  for (int i = 0; i < n; i++) {
    t = pick(x, i);
    y[i] = STEP(t) * k;
  }
  return 0;
}
"""
COLUMNS = b"""\
#define WIDTH 2000
typedef float real;

void scale(int m, real *restrict a, const real *restrict b) {
  const int rows = 1000;
  for (int j = 0; j < WIDTH; j++)
    for (int i = 0; i < rows; i++)
      a[i * WIDTH + j] = 2 * b[i * WIDTH + j];
}
"""
BOUND = b"""\
struct v { int len; };
void fill(struct v *v, float *y) {
  for (int i = 0; i < v->len; i++)
    y[i] = 1;
}
"""


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("pick(x, i);", "x[i] + x[i + 1];", "would now have to test 'BYTES_DISJOINT"),
        ("return x[i];", "return x[i] + x[i + 1];", "would now have to test 'BYTES_DISJOINT"),
        ("(2 * (v))", "(y[i + 1] * (v))", "the loop is sequential"),
        ("return 0;", "return t;", "lastprivate(t)|firstprivate(t)"),
        ("    t = pick(x, i);\n", "", "'private(t)' is no longer right"),
        ("float *y", "char *y", "would now have to test 'BYTES_DISJOINT"),
        (" private(t)", "", "would now need 'private(t)'"),
        ("schedule(static)", "schedule(dynamic)", "needs 'schedule(static)'"),
        ("(size_t)(a) == (size_t)(b) ||", "1 ||", "definition of 'BYTES_SAME_OR_DISJOINT'"),
    ],
)
def test_an_edit_that_breaks_a_directive_is_reported(old, new, reason):
    (message,) = stale(edit(made("parallelize", SCALE, min_work=None), old, new))
    assert any(each in message for each in reason.split("|")), message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("* k;", "* k + t * t * t - 1;"),
        ("return x[i];", "return -x[i];"),
        ("float *y, const", "float *restrict y, const"),
        ("schedule(static)", "schedule(static, 64) num_threads(2)"),
        ("  return 0;", "  y[0] = k;\n  return 0;"),
    ],
)
def test_a_harmless_edit_stays_quiet(old, new):
    assert stale(edit(made("parallelize", SCALE, min_work=None), old, new)) == []


@pytest.mark.parametrize("action", ["simd", "optimize"])
def test_an_edit_of_either_copy_is_reported_and_refreshed(action):
    original = COLUMNS if action == "optimize" else SCALE
    old, new = ("2 * b", "3 * b") if action == "optimize" else ("* k;", "/ k;")
    text = made(action, original)
    assert b"Edit only the original loop below" in text
    assert "the derived copy has been edited" in stale(edit(text, old, new, copy="first"))[0]
    assert stale(edit(text, old, new)) == []
    edited = edit(text, old, new, copy="last")
    assert "the original loop has been edited" in stale(edited)[0]
    assert change("refresh", edited).text == made(action, edit(original, old, new))
    assert not change("refresh", text).edits


def test_other_values_of_constants_are_no_change():
    text = made("optimize", COLUMNS, min_work=None)
    for old, new in [("WIDTH 2000", "WIDTH (3 * 4)"), ("= 1000", "= 2"), ("float", "double")]:
        text = edit(text, old, new, copy="first")
    assert stale(text) == []


@pytest.mark.parametrize(("old", "new"), [("FROM X", "FROM Y"), ("#if 1", "#if 0")])
def test_a_macro_that_names_another_array_is_reported(old, new):
    original = b"""\
#if 1
#define FROM X
#else
#define FROM Y
#endif
void shift(int n, int *restrict Y, const int *restrict X) {
  for (int i = 0; i < n; i++)
    Y[i] = FROM[i + 1];
}
"""
    assert "sequential" in stale(edit(made("parallelize", original), old, new))[0]


def test_a_variable_that_threads_already_copy_may_become_a_temporary():
    text = made("parallelize", SCALE, min_work=None)
    assert b"firstprivate(k)" in text
    text = edit(text, "t = pick(x, i);", "k = t = pick(x, i);")
    assert stale(text) == []
    assert "private(k)" in stale(edit(text, "firstprivate(k)", ""))[0]


def test_a_lost_restrict_is_reported():
    assert "BYTES_" in stale(edit(made("optimize", COLUMNS), "restrict ", ""))[0]


def test_a_hoisted_value_that_the_loop_now_changes_is_reported():
    text = made("hoist parallelize", BOUND)
    assert stale(edit(text, "= 1;", "= 2;")) == []
    assert "'hoist' fix is stale" in stale(edit(text, "= 1;", "= v->len--;"))[0]


@pytest.mark.parametrize(
    "names",
    [b"typedef long slot;", b"#define slot long", b"typedef long wide;\n#define slot wide"],
)
def test_a_narrower_type_in_a_helper_is_reported(names):
    original = b"""%b
static void add(int *to, slot at, int x) { to[at] += x; }
void f(int n, int *a) {
  for (int i = 0; i < n; i++)
    add(a, i, i);
}
"""
    text = made("parallelize", original % names)
    assert stale(edit(text, "long", "int")) == []
    assert "would now have to test" in stale(edit(text, "long", "unsigned char"))[0]


def test_a_hoist_does_not_rest_on_a_stride_that_is_short_today():
    original = b"""\
#include <stddef.h>
struct v { int len; };
enum { STRIDE = 1 };
void f(size_t n, struct v *v, int *restrict a) {
  for (size_t i = 0; i < n; ++i)
    for (size_t j = 0; j < v->len; ++j)
      if (a[i * STRIDE + j] == 2)
        a[i * STRIDE + j] = 3;
}
"""
    assert b"if (n > 0) {" in made("hoist", original)


def test_a_helper_in_a_header_counts(tmp_path):
    head, helper, rest = SCALE.split(b"\n", 2)
    (tmp_path / "pick.h").write_bytes(helper)
    path = tmp_path / "scale.c"
    text = made("simd", b'#include "pick.h"\n%b\n%b' % (head, rest), path=path)
    (tmp_path / "pick.h").write_bytes(helper.replace(b"x[i]", b"x[i + 1]"))
    assert "would now have to test" in stale(text + b"\n", path=path)[0]


def test_formatting_and_comments_are_no_change():
    original = SCALE.replace(b"for (int i = 0; i < n; i++) {", b"for (int i = 0; n-- > 0; i++) {")
    text = made("simd", original) + made("optimize", COLUMNS).replace(b"scale", b"other")
    wrapped = re.sub(rb"/\*.*?\*/", lambda found: found[0].replace(b" o", b"\n * o"), text)
    spaced = wrapped.replace(b";\n", b"; // so\n").replace(b"  ", b"\t").replace(b"\n", b"\r\n")
    assert stale(spaced) == []
    assert change("revert", spaced).text.count(b"for (") == 3


@pytest.mark.skipif(not shutil.which("clang-format"), reason="needs clang-format")
@pytest.mark.parametrize("style", ["GNU", "{ColumnLimit: 40}"])
def test_clang_format_is_no_change(style):
    text = made("parallelize", BOUND.replace(b"i < v->len; i++", b"i != v->len; ++i"))
    text += made("optimize", COLUMNS)
    command = ["clang-format", f"--style={style}"]
    formatted = subprocess.run(command, input=text, capture_output=True, check=True).stdout
    assert stale(formatted) == []
    assert b"i != v->len" in change("revert", formatted).text


def test_a_refresh_that_fails_changes_nothing_and_names_the_way_out():
    text = edit(made("parallelize", SCALE), "pick(x, i);", "y[i - 1];")
    result = change("refresh", text)
    assert not result.edits
    assert "sequential" in result.notes[0]
    assert "'revert' gives your loop back" in result.notes[0]
    assert change("revert", text).text == edit(SCALE, "pick(x, i);", "y[i - 1];")


def test_a_refresh_makes_stacked_fixes_again():
    original = edit(BOUND, "float", "char")
    text = edit(made("hoist simd", original), "= 1;", "= 2;", copy="last")
    assert change("refresh", text).text == made("hoist simd", edit(original, "= 1;", "= 2;"))


def test_a_promise_and_leave_to_reassociate_are_kept_and_named():
    original = edit(edit(SCALE, "t = pick", "t += pick"), "STEP(t) * k", "x[i + 1]")
    text = edit(made("simd", original, reassociate=True, promise=True), "+ 1]", "+ 2]")
    assert stale(text) == []
    assert "(changes floating-point rounding; assumes that pointers" in titles(text, "+ 2]")[0]


def test_a_comment_above_the_fix_suppresses_the_warning():
    text = edit(made("simd", SCALE), "* k;", "/ k;", copy="last")
    assert (
        stale(edit(text, "/* scoplens-fix", "// scoplens: ignore[stale-fix]\n/* scoplens-fix"))
        == []
    )


@pytest.mark.parametrize("rows", ["rows", "m"], ids=["constant", "variable"])
def test_optimized_code_is_quiet_and_audited_and_the_users_copy_keeps_its_verdicts(rows):
    text = made("optimize", edit(COLUMNS, "i < rows", f"i < {rows}"))
    report = engine.analyze(source_of(text), Options())
    own = [each for each in report.loops if not each.optimized]
    assert [each.verdict for each in own] == [Verdict.PARALLEL] * 2
    assert own[0].span.start.line == line_of(text, "/* The original loop. */") + 1
    assert all(each.quiet for each in report.remarks)
    racing = edit(text, "a[i * WIDTH + j] =", "a[0] +=", copy="first")
    assert engine.analyze(source_of(racing), Options()).races
    assert not any(change(action, text, min_work=0).edits for action in ("simd", "parallelize"))


def test_a_suppression_is_not_taken_for_the_mark_of_a_fix():
    text = """
        long total(int n, const int *y) {
          /* scoplens: ignore[may-alias] */
          long sum = 0;
          #pragma omp parallel for
          for (int i = 0; i < n; i++)
            sum += y[i];
          return sum;
        }
    """
    report = engine.analyze(source_of(text), Options())
    assert [each.code for each in report.warnings] == [Code.DATA_RACE]


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("hoist", "if (n)\n    for (int i = 0; i < v->len; i++) y[i] = 1;\n  else\n    LOOP"),
        ("simd", "int j = 0;\n  do {\n    y[j] = 1;\n  } while (++j < n);"),
    ],
)
def test_the_names_of_a_fixs_own_variables_do_not_make_it_stale(action, body):
    body = body.replace("LOOP", "for (int i = 0; i < v->len; i++) y[i] = 2;")
    text = f"struct v {{ int len; }};\nvoid f(int n, struct v *v, float *y) {{\n  {body}\n}}\n"
    assert not stale(edit(made(action, text.encode()), "*y) {", "*y) {\n  y[0] = 7;"))


def test_another_fixs_copy_for_some_builds_does_not_make_it_stale():
    text = made(
        "simd",
        """
        struct view { int len; float *data; } view;
        int events;
        static void add(float *to, float x) {
        #ifdef PROFILE
          events = events * 3 + 1;
        #endif
          *to += x;
        }
        int f(float *restrict out, float *restrict a, struct view *work, int *restrict b) {
          for (unsigned i = 0; i <= view.len; i++)
            if (i == view.len - 1) add(out, a[i]);
          for (int i = 0; i < work->len; i++) b[i] += 1;
          return 0;
        }
        """,
    )
    assert (text.count(b"scoplens-fix"), text.count(b"#ifndef PROFILE")) == (2, 1)
    assert not stale(edit(text, "return 0;", "return events;"))


@pytest.mark.parametrize("pointers", ["int *restrict a, int *restrict b", "int *a, int *b"])
@pytest.mark.parametrize("action", ["simd", "parallelize"])
def test_no_directive_is_left_on_an_unsigned_test_that_gcc_folds(action, pointers):
    loop = (
        f"#define N 5\nvoid f({pointers}) {{\n  for (unsigned j = 0; j < N; j++) a[j] = b[j];\n}}\n"
    )
    assert "gcc rejects" in change(action, loop.replace("5", "0"), min_work=0).notes[0]
    (message,) = stale(edit(made(action, loop), "N 5", "N 0"))
    assert "gcc rejects" in message
    assert not stale(edit(made(action, loop.replace("unsigned", "int")), "N 5", "N 0"))


def test_nested_hoists_outlast_an_edit_beside_them():
    original = b"""\
typedef int count;
void f(count n, count m, int k, double **u, double **v) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      u[i][j] += v[k][j];
  return;
}
"""
    text = made("hoist", original)
    assert text.count(b"The original loop. ") == 2
    assert not stale(edit(text, "return;", "n = 0;"))
    assert change("revert", text).text == original
