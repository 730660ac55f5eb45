"""Scratch on the heap: a block for each iteration, or a block for each thread."""

import pytest

from scoplens.api import analyze
from scoplens.results.inputs import Options
from tests.fixes.checking import (
    assert_same_behaviour,
    change_for,
    fixed,
    refusal,
    source_of,
    with_main,
)
from tests.fixes.upkeep import change, edit, made, stale

DOUBTS = ("data-race", "unverified-directive")
MIRROR = """
    #include <stdlib.h>
    #define EXTRA 0
    int f(int n, int m, int *out, const int *in) {
      int i, j;
      int *t = malloc((size_t)(m + EXTRA) * sizeof *t);
      if (!t)
        return -1;
      for (i = 0; i < n; i++) {
        for (j = 0; j < m + EXTRA; j++)
          t[j] = in[i * m + j] + j;
        for (j = 0; j < m; j++)
          out[i * m + j] = t[m + EXTRA - 1 - j];
      }
      free(t);
      return 0;
    }
"""
CALLS = [
    "f(40, 30, ints, more)",
    "f(40, 30, ints + 30, ints)",
    "f(0, 9, 0, 0)",
    "f(9, 1, ints, ints)",
]


def test_each_thread_gets_a_buffer():
    text = fixed("parallelize", MIRROR, calls=CALLS, flags=("-std=c89",))
    assert "own_t[j] = in[i * m + j] + j;" in text
    assert "#pragma omp for schedule(static) private(j)" in text


def test_the_size_is_in_the_users_names():
    before, after = source_of(MIRROR).text, change_for("parallelize", MIRROR).text
    programs = (with_main(edit(each, "EXTRA 0", "EXTRA 50"), CALLS) for each in (before, after))
    assert_same_behaviour(*programs)


def test_the_original_runs_if_one_thread_gets_no_memory():
    failing = """
        static int calls;
        static void *failing(size_t size) {
          return __sync_add_and_fetch(&calls, 1) == 2 ? NULL : malloc(size);
        }
        #define malloc failing
        #define EXTRA"""
    result = edit(change_for("parallelize", MIRROR).text, "#define EXTRA", failing)
    assert_same_behaviour(with_main(source_of(MIRROR).text, CALLS), with_main(result, CALLS))


def test_two_buffers_with_a_reduction_and_a_macro_that_names_one():
    text = fixed(
        "parallelize",
        """
        #include <stdlib.h>
        #define T(j) t[j]
        struct shape { int m; } shape = {7};
        long f(int n, const struct shape *s, const int *a) {
          long sum = 0, (*pairs)[2] = calloc(3, sizeof *pairs);
          short *t = malloc(64 * sizeof(short));
          for (int i = 0; i < n; i++) {
            for (int j = 0; j < s->m; j++) T(j) = (short)a[i + j];
            for (int j = 0; j < 6; j++) pairs[j / 2][j % 2] = i + j;
            for (int j = 0; j < s->m; j++) sum += t[j] * pairs[2][1];
          }
          free(t), free(pairs);
          return sum;
        }
        """,
        calls=["f(900, &shape, ints)", "f(0, 0, 0)"],
        flags=("-w",),
    )
    assert "short *t = malloc(s->m * sizeof *t);" in text
    assert "reduction(+: sum)" in text


def test_a_scan_comes_before_the_buffers():
    code = """
        #include <stdlib.h>
        int f(int n, int m, int **rows) {
          int *t = malloc(m * sizeof *t);
          for (int i = 0; i < n; i++) {
            for (int j = 0; j < m; j++) t[j] = rows[i][j] + i;
            for (int j = 0; j < m; j++) rows[i][j] = 3 * t[m - 1 - j];
          }
          free(t);
          return 0;
        }
    """
    calls = [f"f(3, 900, (int *[]){{ints, ints + {step}, ints + 2 * {step}}})" for step in (900, 5)]
    assert "own_t" in fixed("parallelize", code, calls=calls)
    text = made("parallelize", code)
    assert change("revert", text).text == source_of(code).text
    assert not stale(edit(text, "return 0", "return 1", copy="last"))


def test_the_new_code_is_audited_and_kept_up():
    original, text = source_of(MIRROR).text, made("parallelize", MIRROR)
    remarks = analyze(source_of(text), Options()).remarks
    assert not [each for each in remarks if each.code in DOUBTS and not each.quiet]
    assert change("revert", text).text == original
    assert not stale(edit(text, "return -1", "return -2"))
    assert not stale(
        edit(edit(text, "return -1", "return -2"), " = 0;\n    if (", " = 0;\n    if (n > 9 && ")
    )

    assert stale(edit(text, "  free(t);", "  out[0] = t[0];\n  free(t);"))
    assert stale(edit(text, "#pragma omp barrier", ""))
    changed = edit(text, "+ j;", "- j;", copy="last")
    assert "the original loop has been edited" in stale(changed)[0]
    assert change("refresh", changed).text == made("parallelize", edit(original, "+ j;", "- j;"))


def test_it_builds_where_pragmas_are_errors():
    flags = ("-Wall", "-Werror", "-Wc++-compat")
    code = MIRROR.replace("= malloc", "= (int *)malloc")
    assert fixed("parallelize", code, flags=flags).count("#ifdef _OPENMP") == 4


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("free(t);", "\n#ifdef DEBUG\n  out[0] = t[0];\n#endif\n  free(t);", "depends on 'DEBUG'"),
        ("return 0;", "return i;", "only in a plain 'for' loop"),
        (
            "#include <stdlib.h>",
            "typedef __SIZE_TYPE__ size_t; void *malloc(size_t), free(void *);",
            "<stdlib.h>",
        ),
    ],
)
def test_refusals(old, new, reason):
    assert reason in refusal("parallelize", MIRROR.replace(old, new), line=8)


@pytest.mark.parametrize("is_own", [True, False])
def test_only_threads_take_a_loop_with_a_block(is_own):
    start, end = "int *t = malloc(8); if (!t) abort();", "free(t);"
    code = f"""
        #include <stdlib.h>
        int f(int n, int *a) {{
          {"" if is_own else start}
          for (int i = 0; i < n; i++) {{
            {start if is_own else ""}
            t[0] = a[i], t[1] = 2 * t[0], a[i] = t[1] + t[0];
            {end if is_own else ""}
          }}
          {"" if is_own else end}
          return 0;
        }}
    """
    assert "cannot each allocate" in refusal("simd", code, line=4)
    assert ("own_t" in fixed("optimize", code, line=4)) != is_own


def test_the_librarys_outputs_and_readers_get_clauses_and_guards():
    text = fixed(
        "parallelize",
        """
        #include <math.h>
        #include <string.h>
        int f(int n, int *out, const int *key) {
          int e;
          for (int i = 0; i < n; i++) {
            frexp(key[2 * i], &e);
            out[i] = e + (memcmp(key + 2 * i, key, 2 * sizeof *key) > 0);
          }
          return 0;
        }
        """,
        calls=["f(900, ints, more)", "f(900, ints + 1, ints)", "f(0, 0, 0)"],
    )
    assert "private(e)" in text
