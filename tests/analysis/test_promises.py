"""`scoplens: assume` comments: what they settle, what they do not, and what a typo gets."""

import pytest

from scoplens.api import analyze
from scoplens.results.inputs import Options
from scoplens.results.reports import Code
from tests.analysis.checking import check, messages, source_of

BUCKETS = """
    #define SLOTS (8 * 8)
    enum {{ ROOM = 64, MORE }};
    void f(int n, int m, const int *count, const int *other, double *restrict v) {{
      /* scoplens: assume {} */
      for (int b = 0; b < n; b++)  // {}
        for (int k = 0; k < count[b]; k++)
          v[64 * b + k] = other[b];
    }}
"""


@pytest.mark.parametrize(
    "promise",
    [
        "count[b] <= 64",
        "0 <= count[b] < 65 -- see fill()",
        "SLOTS >= count[b]",
        "count[ b ] <= ROOM && n > 0",
        "2 * count[b] <= 0x80u",
        "count[b] <= m, m <= 64",
    ],
)
def test_a_bound(promise):
    loop = check(BUCKETS.format(promise, "parallel")).loops[0]
    assert loop.promises
    assert "That rests on your promise" in loop.summary


@pytest.mark.parametrize(
    "promise",
    ["count[b] <= 65", "count[b] <= MORE", "other[b] <= 64", "count[b] >= 64", "distinct(count)"],
)
def test_a_promise_that_says_too_little(promise):
    assert check(BUCKETS.format(promise, "conditional")).loops[0].scans


@pytest.mark.parametrize(
    ("comment", "said"),
    [
        ("assume distnct(count)", "Did you mean 'distinct'?"),
        ("assume distinct(cuont)", "The function has no 'cuont'. Did you mean 'count'?"),
        ("asume count[b] <= 64", "starts with 'scoplens: assume'"),
        ("distinct(count)", "starts with 'scoplens: assume'"),
        ("assume count[b] <= 64 or n == 0", "or a comparison"),
        ("assume count[b] <= 64 || n == 0", "or a comparison"),
        ("assume count[b] != 65", "or a comparison"),
        ("assume disjoint(v)", "two or more pointers"),
        ("assume no-error", "Did you mean 'no-errors'?"),
        ("assume", "or a comparison"),
    ],
)
def test_a_typo_gets_a_message_and_promises_nothing(comment, said):
    report = check(BUCKETS.replace("assume {}", "{}").format(comment, "conditional"))
    (message,) = messages(report, Code.INVALID_PROMISE)
    assert said in message


def test_a_promise_needs_a_loop():
    report = check("""
        void f(int n, int m, double **a) {
          /* scoplens: assume distinct(a) */
          a[0][0] = 1;
          for (int i = 0; i < n; i++)  // conditional
            for (int j = 0; j < m; j++)
              a[i][j] = 0;
        }
    """)
    assert "just before a loop or a function" in messages(report, Code.INVALID_PROMISE)[0]


def test_how_far_a_promise_reaches():
    check(
        """
        /* scoplens: assume distinct(a) */
        void whole(int n, double **a) {
          for (int i = 0; i < n; i++) a[i][0] = 0;  // parallel
          for (int i = 0; i < n; i++) a[i][1] = 0;  // parallel
        }
        /* scoplens: assume distinct(a) */
        void old_style(n, a) double **a; {
          for (int i = 0; i < n; i++) a[i][0] = 0;  // parallel
        }
        void one(int n, double **a, double **b) {
          for (int i = 0; i < n; i++) /* scoplens: assume distinct(a) */  // parallel
            a[i][0] = 0;
          for (int i = 0; i < n; i++) a[i][1] = 0;  // unknown
          /* scoplens: assume distinct(a) */
          for (int i = 0; i < n; i++) b[i][0] = 0;  // unknown
          for (int i = 0; i < n; i++)  // unknown
            /* scoplens: assume distinct(a) */
            for (int j = 0; j < 2; j++) a[i][j] = 0;
          /* scoplens: assume distinct(a) */
          for (int i = 0; i < n; i++) { double **a = b; a[i][0] = 0; }  // unknown
        }
    """,
        "-std=gnu99",
    )


def test_distinct_indices_need_room_for_their_slices():
    check("""
        /* scoplens: assume distinct(to) */
        void f(int n, int m, int w, double *restrict v, const int *to) {
          for (int i = 0; i < n; i++)  // parallel
            for (int j = 0; j < m; j++) v[to[i] * m + j] = 0;
          for (int i = 0; i < n; i++)  // conditional: w <= m
            for (int j = 0; j < w; j++) v[to[i] * m + j] = 0;
          for (int i = 0; i < n; i++) v[to[i]] = v[to[i] + 1];  // unknown
          for (int i = 0; i < n; i++) v[to[i] / 2] = i;  // unknown
          for (int i = 0; i < n; i++) v[to[i] + i] = i;  // unknown
          for (int i = 0; i < n; i++) v[to[i] + to[i + 1]] = i;  // unknown
        }
    """)


def test_distinct_indices_spare_a_reduction():
    report = check("""
        void f(int n, int *restrict v, const int *to) {
          for (int i = 0; i < n; i++) v[to[i]] += i;  // parallel
          /* scoplens: assume distinct(to) */
          for (int i = 0; i < n; i++) v[to[i]] += i;  // parallel
        }
    """)
    assert [len(each.reductions) for each in report.loops] == [1, 0]


def test_rows_behind_an_index_and_a_member():
    text = """
        struct block {{ int level; double ***cell; }} *blocks;
        struct entry {{ long number; int n; }} *list;
        void f(int count, int var) {{
          /* scoplens: assume {} */
          for (int in = 0; in < count; in++) {{  // {}
            struct block *b = &blocks[list[in].n];
            for (int i = 0; i < 4; i++)
              b->cell[var][i][0] *= 2;
          }}
        }}
    """
    check(text.format("distinct(blocks), distinct(list)", "parallel"))
    report = check(text.format("distinct(blocks)", "parallel"))
    assert report.loops[0].reductions
    assert report.loops[0].suggested_promises == ("distinct(list)",)


def test_calls_and_exits():
    check("""
        #include <stdio.h>
        #include <stdlib.h>
        double look(int), other(int);
        void f(int n, double *restrict a, double *b) {
          /* scoplens: assume pure(look) */
          for (int i = 0; i < n; i++) a[i] = look(i);  // parallel
          /* scoplens: assume pure(look) */
          for (int i = 0; i < n; i++) a[i] = other(i);  // unknown
          /* scoplens: assume pure(look) */
          for (int i = 0; i < n; i++) b[i] = look(i);  // unknown
          /* scoplens: assume pure(look), disjoint(b, look) */
          for (int i = 0; i < n; i++) b[i] = look(i);  // parallel
          /* scoplens: assume no-errors */
          for (int i = 0; i < n; i++) {  // parallel
            if (a[i] < 0) { puts("negative"); exit(1); }
            a[i] *= 2;
          }
          /* scoplens: assume no-errors */
          for (int i = 0; i < n; i++)  // unknown
            if (a[i] < 0) puts("negative");
        }
    """)


def test_ascending_offsets():
    text = """
        #include <assert.h>
        void f(int n, const int *row, double *restrict v) {{
          /* scoplens: assume {} */
          for (int r = 0; r < n; r++) {{  // {}
            {}
            for (int p = row[r]; p {} row[r + 1]; p++) v[p] = r;
          }}
        }}
    """
    check(text.format("row[r] <= row[r + 1]", "parallel", "", "<"))
    check(text.format("no-errors", "parallel", "assert(row[r] <= row[r + 1]);", "<"))
    check(text.format("row[r] <= row[r + 1]", "unknown", "", "<="))


WRAPPED = """
    void f(int n, const int *count, double *restrict v) {{
      {}
      for (int b = 0; b < n; b++)
        for (int k = 0; k < count[b]; k++)
          v[64 * b + k] = b;
    }}
"""


@pytest.mark.parametrize(
    ("comment", "verdict"),
    [
        ("// scoplens: assume count[b] <=\n// 64", "parallel"),
        ("// scoplens: assume\n// disjoint(v,\n// count),\n// count[b] <= 64", "parallel"),
        ("// scoplens: assume count[b] <= 64\n// Fills the buckets.", "parallel"),
        ("// scoplens: assume count[b] <= 64 -- see\n// + fill()", "parallel"),
        ("// scoplens: assume count[b] <= 64\n// + 8", "conditional"),
        ("/// scoplens: assume count[b] <= 64", "parallel"),
        ("/**\n * scoplens: assume count[b] <= 64\n */", "parallel"),
        ("// // scoplens: assume count[b] <= 64", "conditional"),
        ("// /* scoplens: assume count[b] <= 64 */", "conditional"),
    ],
)
def test_a_comment_that_is_wrapped_or_commented_out(comment, verdict):
    report = analyze(source_of(WRAPPED.format(comment)), Options())
    assert report.loops[0].verdict == verdict
    assert not messages(report, Code.INVALID_PROMISE)


def test_a_promise_under_an_if_that_its_loop_is_not_under():
    comment = "#ifdef SMALL\n// scoplens: assume count[b] <= 64\n#endif"
    report = analyze(source_of(WRAPPED.format(comment)), Options())
    assert report.loops[0].scans
    (message,) = messages(report, Code.INVALID_PROMISE)
    assert "only together with its loop" in message


def test_a_promise_may_name_a_member_that_only_a_callee_uses():
    text = """
        struct atoms {{ int *at; double *mass, *force; }};
        static void push(struct atoms *a, int i) {{ a->force[i] += a->mass[a->at[i] / 3 * i]; }}
        void f(int n, struct atoms *a) {{
          /* scoplens: assume disjoint(a->force, a->{}) */
          for (int i = 0; i < n; i++) push(a, i);  // {}
        }}
    """
    assert check(text.format("mass", "parallel")).loops[0].promises
    typo = check(text.format("mas", "unknown"))
    assert any(each.message.startswith("The function has no 'mas'") for each in typo.remarks)


def test_no_promise_is_suggested_that_needs_an_assertion_to_fail():
    text = """
        #include <assert.h>
        struct cells {{ int n, total; int *count; int *id; }};
        void move(struct cells *c) {{
          {}
          for (int b = 0; b < c->n; b++) {{  // unknown
            int to = c->id[64 * b] / c->n;
            assert(to >= 0);
            assert(to < c->total);
            c->id[64 * to + c->count[to]] = b;
            c->count[to]++;
          }}
        }}
    """
    for comment in ("", "/* scoplens: assume no-errors */"):
        assert not check(text.format(comment)).loops[0].suggested_promises
