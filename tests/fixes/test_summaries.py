"""Fixes of loops whose callees are known only by their summaries."""

from textwrap import dedent

from scoplens.api import analyze
from scoplens.results.inputs import Options
from scoplens.results.reports import Code
from tests.analysis.test_summaries import BULK
from tests.fixes.checking import change_for, fixed, refusal, source_of

_ROWS = BULK + dedent("""
    #define WIDTH 8
    static void row(int m, int *p) { BULK for (int j = 0; j < m; j++) p[j] = p[j] / 2 + j; }
    static void fixed_row(int *p) { BULK for (int j = 0; j < WIDTH; j++) p[j] = p[j] / 2 + j; }
""")


def test_the_threshold_counts_the_work_of_the_callee():
    text = _ROWS + dedent("""
        int f(int n, int m, int ld, int *a) {
          for (int i = 0; i < n; i++)
            row(m, a + i * ld);
          fixed_row(a);
          return 0;
        }
    """)
    calls = ["f(60, 60, 64, ints)", "f(900, 900, 2, ints)"]
    result = fixed("parallelize", text, calls=calls, line=9, min_work=None)
    assert "m <= ld" in result
    assert "(double)m * n >=" in result


def test_a_constant_of_the_callee_stays_a_name():
    text = _ROWS + dedent("""
        int f(int n, int *a) {
          for (int i = 0; i < n; i++)
            fixed_row(a + i * 8);
          row(1, a);
          return 0;
        }
    """)
    assert "WIDTH <= 8" in fixed("parallelize", text, calls=["f(99, ints)"], line=9)


def test_a_large_array_of_the_callee_keeps_threads_away():
    text = BULK + dedent("""
        static int big(int x) { int t[100000]; BULK t[x & 7] = x; return t[x & 7]; }
        void f(int n, int *a) {
          for (int i = 0; i < n; i++) a[i] = big(i);
        }
    """)
    assert "'t' is too large for a thread's stack" in refusal("parallelize", text, line=6)


def test_recursion_gets_neither_threads_nor_lanes():
    text = """
        static int depth(int x) { return x > 0 ? 1 + depth(x - 1) : 0; }
        static int twice(int x) { return 2 * depth(x); }
        void f(int n, int *a) {
          for (int i = 0; i < n; i++) a[i] = twice(a[i]);
        }
    """
    for action in ("parallelize", "optimize"):
        assert "'depth' is recursive" in refusal(action, text, line=4)
    assert "would keep it from being vectorized" in refusal("simd", text, line=4)


_MAP = """
    static int total;
    static int square(int x) { return x * x; }
    static int running(int x) { return total += x; }
    int map(int n, int *a, int (*g)(int)) {
      for (int i = 0; i < n; i++)
        a[i] = g(a[i]);
      return total;
    }
    int both(int n, int *a) { return map(n, a, square) + map(n, a, running); }
"""


def test_threads_run_only_the_targets_that_the_guard_names():
    result = fixed("parallelize", _MAP, calls=["both(4000, ints)"])
    assert "g == (unsigned long long)square" in result
    assert "running" not in result.partition("#pragma")[2].partition("for (")[0]


def test_a_target_is_held_to_what_any_callee_is():
    text = _MAP.replace("return x * x;", "int t[100000]; t[x & 7] = x; return t[x & 7];")
    assert "'t' is too large for a thread's stack" in refusal("parallelize", text, line=5)
    text = _MAP.replace("{ return x * x; }", "{\n#ifdef COUNT\ntotal++;\n#endif\nreturn x; }")
    assert "#ifndef COUNT" in fixed("parallelize", text, calls=["both(4000, ints)"])


def test_an_edit_of_a_target_makes_the_fix_stale():
    text = change_for("parallelize", _MAP).text
    for old, new, is_stale in ((b"x * x", b"x + x", False), (b"x * x", b"total++", True)):
        codes = {
            each.code for each in analyze(source_of(text.replace(old, new)), Options()).remarks
        }
        assert (Code.STALE_FIX in codes) == is_stale
