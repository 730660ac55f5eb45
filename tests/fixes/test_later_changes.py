"""A fix stays right when a constant, a local's value or a named type changes after it."""

import pytest

from scoplens.syntax.tokens import words
from tests.fixes.checking import (
    assert_same_behaviour,
    change_for,
    fixed,
    refusal,
    source_of,
    with_main,
    without_records,
)

COLUMNS = """
void f(int *a) {
  LOCAL
  for (int j = 0; j < SIZE; j++)
    for (int i = 0; i < SIZE; i++)
      a[i * SIZE + j] += i - j;
}
"""


def after_edit(action, text, old, new, calls, **request):
    """The fixed text, which must agree with the original once both have had the edit."""
    original, result = source_of(text).text, change_for(action, text, **request)
    assert result.edits, result.notes
    after = without_records(result.text.decode())
    assert original.count(old.encode()) == after.count(old) == 1
    edited = (each.replace(old.encode(), new.encode()) for each in (original, after.encode()))
    assert_same_behaviour(*(with_main(each, calls) for each in edited))
    return after


def uses(text, number):
    return [token.text for token in words(text.encode())].count(str(number))


@pytest.mark.parametrize(
    ("before", "local", "size"),
    [
        ("#define N 43", "", "N"),
        ("#define HALF 43\n#define N (2 * HALF / 2)", "", "N"),
        ("enum { N = 43 };", "", "N"),
        ("static const int n = 43;", "", "n"),
        ("", "int n = 43;", "n"),
        ("", "const int n = 43;", "n"),
        ("", "enum { N = 43 };", "N"),
        ("", "static const int n = 43;", "n"),
        ("struct size { int n; };", "struct size s = {0}; s.n = 43;", "s.n"),
        ("char t[43];", "", "(int)sizeof t"),
        ("long t[43];", "", "(int)(sizeof t / sizeof *t)"),
        ("#define COUNT(x) (int)(sizeof(x) / sizeof((x)[0]))\nlong t[43];", "", "COUNT(t)"),
    ],
)
def test_a_new_bound_has_the_name_of_its_constant(before, local, size):
    text = before + COLUMNS.replace("LOCAL", local).replace("SIZE", size)
    result = after_edit("optimize", text, "43", "61", ["(f(ints), 0)"])
    assert "moves 'j' innermost" in result
    assert uses(result, 43) == 1


def test_a_macro_that_computes_from_variables_keeps_its_name():
    text = """
    #define LAST (n - 2)
    void f(int n, int *a) {
      for (int j = 0; j < LAST; j++)
        for (int i = 0; i < n; i++)
          a[i * n + j] += i - j;
    }
    """
    assert "LAST <= n" in after_edit("optimize", text, "n - 2", "n - 1", ["(f(50, ints), 0)"])


@pytest.mark.parametrize("element", ["CELL", "struct cell"])
def test_a_count_of_bytes_tests_the_size_of_its_elements(element):
    text = f"""
    #define CELL short
    struct cell {{ CELL x; }};
    void f({element} *p, {element} *end, {element} value) {{
      do *p++ = value; while (p < end);
    }}
    """
    call = f"(f((void *)ints, ({element} *)ints + 99, ({element}){{7}}), 0)"
    after_edit("parallelize", text, "CELL short", "CELL int", [call])


def test_a_cast_to_a_named_type_tests_its_size():
    text = """
    typedef short cell;
    void f(int n, void *out, const void *in) {
      for (int i = 0; i < n; i++)
        ((cell *)out)[i] = ((const cell *)in)[i] + 1;
    }
    """
    calls = ["(f(999, ints + 600, ints), 0)"]
    assert "sizeof(cell) == 2" in after_edit("parallelize", text, "f short", "f int", calls)


def test_an_empty_loop_stays_empty_with_a_narrower_counter():
    text = """
    typedef int at;
    void f(int n, int *a) {
      for (at i = 0; i < n; i++)
        a[i] += 1;
    }
    """
    after_edit("parallelize", text, "int at", "unsigned char at", ["(f(-1, ints), 0)"])


def test_a_structure_that_is_seen_through_a_cast_keeps_its_size():
    text = """
    #define W 4
    typedef struct { int v[W]; } row;
    void f(int n, row *p) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < 4; j++)
          ((int *)&p[i])[j] = ((int *)&p[i])[j] * 3 + i;
    }
    """
    calls = ["(f(900, (row *)ints), 0)"]
    assert "sizeof(row) == 16" in after_edit("parallelize", text, "W 4", "W 2", calls)


@pytest.mark.parametrize(("total", "element"), [("T", "int"), ("long", "T")])
def test_a_reduction_in_integers_tests_that_they_still_are(total, element):
    text = f"""
    typedef int T;
    long f(int n, const {element} *a) {{
      {total} sum = 0;
      for (int i = 0; i < n; i++)
        sum += a[i] * (i % 3 ? 4001 : -3001) / 7;
      return (long)sum;
    }}
    """
    calls = ["f(4000, ints)" if element == "int" else "f(4000, floats)"]
    assert "(T)0.5 == 0" in after_edit("parallelize", text, "int T", "float T", calls)


def test_a_macro_of_the_command_line_is_a_name_too():
    text = COLUMNS.replace("LOCAL", "")
    assert "43" not in fixed("optimize", text, flags=["-DSIZE=43"])


def test_a_header_and_its_helpers_have_constants(tmp_path):
    header = "#pragma once\nenum { W = 640 };\nstatic inline int at(int i) { return i * W; }\n"
    (tmp_path / "grid.h").write_text(header)
    text = """
    #include "grid.h"
    void f(int n, int m, int *a) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          a[at(i) + j] = 0;
    }
    """
    assert "m <= W" in fixed("parallelize", text, flags=[f"-I{tmp_path}"])


@pytest.mark.parametrize("action", ["parallelize", "simd"])
@pytest.mark.parametrize(
    ("setting", "body", "old", "new"),
    [
        ("#define GAP 900", "a[i + GAP] = a[i] + 1;", "GAP 900", "GAP 1"),
        ("int *b = a + 900;", "b[i] = a[i] + 1;", "a + 900", "a + 1"),
        ("int step = 2;", "a[step * i] += i;", "= 2", "= 0"),
        ("#define ALL 0", "a[i] += i; if (ALL) a[i + 1] = a[i];", "L 0", "L 1"),
        ("#define SHIFT 0", "a[i >> SHIFT] = a[i >> SHIFT] / 3 + i;", "T 0", "T 9"),
        ("#define FAR 30*30", "a[i + FAR] = a[i] + 1;", "30*30", "1*1"),
        ("#define E 0", "switch (i) { case E: *a = 7; break; default: a[i] = 1; }", "E 0", "E 500"),
        (
            "#define L 0\nstatic const struct { int l; } c = {L};",
            "a[i + c.l] = a[i] + 1;",
            "L 0",
            "L 1",
        ),
        (
            "#define K 0\n#define AT(p, n) p##_[n]\nint *a_ = a;",
            "AT(a, i + K) = AT(a, i) + 1;",
            "K 0",
            "K 1",
        ),
        ("typedef int at;", "at k = i; a[k] = a[k] * 3 + i;", "int at", "unsigned char at"),
    ],
)
def test_a_directive_tests_what_made_the_loop_parallel(action, setting, body, old, new):
    text = f"void f(int *a) {{\n{setting}\nfor (int i = 0; i < 800; i++) {{ {body} }}\n}}\n"
    result = after_edit(action, text, old, new, ["(f(ints), 0)"])
    assert "if" in result.split("for (")[0]


def test_the_start_of_a_while_loop_is_read_from_its_variable():
    text = """
    void f(int n, int *a) {
      int i = 0;
      while (i < n) {
        a[i] += i + 1;
        i++;
      }
    }
    """
    after_edit("parallelize", text, "int i = 0", "int i = 5", ["(f(99, ints), 0)"])


def test_constants_that_size_their_arrays_need_no_test():
    text = """
    #define N 500
    #define M 300
    float a[N][M], b[N][M];
    struct cells { float old[N], new[N]; };
    void f(struct cells *c) {
      for (int i = 1; i < N - 1; i++)
        for (int j = 0; j < M; j++)
          a[i][j] = b[i - 1][j] + b[i + 1][j];
      for (int i = 0; i < N; i++)
        c->new[i] = c->old[i];
    }
    """
    calls = ["b[8][9] = 2, f((struct cells *)floats), a[7][9] + a[9][9]"]
    assert fixed("parallelize", text, calls=calls).count("#pragma omp parallel for\n") == 2


@pytest.mark.parametrize(
    ("declaration", "parameter", "element", "size"),
    [
        ("", "float (*in)[WIDTH]", "in[i][5]", "n * sizeof *in"),
        ("struct p { float x[WIDTH], y; };", "struct p *in", "in[i].y", "n * sizeof *in"),
        ("float in[WIDTH];", "const int *restrict k", "in[k[i]]", "sizeof in"),
    ],
)
def test_an_extent_follows_the_declaration(declaration, parameter, element, size):
    text = f"""
    #define WIDTH 43
    {declaration}
    void f(int n, float *out, {parameter}) {{
      for (int i = 0; i < n; i++)
        out[i] = {element};
    }}
    """
    calls = ["f(40, floats, (void *)(floats + 99)), 0"] if "struct" in declaration else None
    assert f"in, {size})" in fixed("parallelize", text, calls=calls)


def test_a_row_that_may_be_too_short_is_tested_by_its_size():
    text = """
    #define WIDTH 43
    float a[99][WIDTH];
    void f(int n) {
      for (int i = 0; i < 99; i++)
        for (int j = 0; j < n; j++)
          a[i][j] = j;
    }
    """
    result = fixed("parallelize", text)
    assert "sizeof a[0] / sizeof a[0][0]" in result
    assert uses(result, 43) == 1


def test_rows_of_one_length_are_told_apart():
    text = """
    void f(int n, int m, float a[][64][64]) {
      for (int k = 0; k < 99; k++)
        for (int j = 0; j < m; j++)
          for (int i = 0; i < n; i++)
            a[k][j][i] += 1;
    }
    """
    result = fixed("parallelize", text)
    assert "m <= (int)(sizeof a[0] / sizeof a[0][0])" in result
    assert "n <= (int)(sizeof a[0][0] / sizeof a[0][0][0])" in result


def test_a_step_that_the_schedule_needs_is_tested():
    text = """
    #define STEP 2
    void f(int n, int *a) {
      for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i += STEP)
          a[i * n + j] += i - j;
    }
    """
    assert "STEP == 2" in after_edit("optimize", text, "P 2", "P 3", ["(f(50, ints), 0)"])


def test_two_types_that_an_edit_may_make_one_are_tested_for_overlap():
    text = """
    typedef int wide;
    void f(int n, wide *out, const short *in) {
      for (int i = 0; i < n; i++)
        out[i] = in[i] + 1;
    }
    """
    calls = ["(f(999, (void *)((short *)shorts + 1), shorts), shorts[999])"]
    after_edit("simd", "short shorts[1000];\n" + text, "int wide", "short wide", calls)


def test_hoist_tests_that_a_loop_of_constant_length_runs():
    text = """
    #define N 8
    struct v { int *data; };
    void f(struct v *v) {
      for (int i = 0; i < N; i++)
        v->data[i] = i;
    }
    """
    assert "if (N > 0)" in after_edit("hoist", text, "N 8", "N 0", ["(f(0), 0)"])


def test_the_threshold_is_held_against_the_present_value():
    text = "#define N 10\n" + COLUMNS.replace("LOCAL", "").replace("SIZE", "N")
    assert "too little work" in refusal("parallelize", text, min_work=None)
    calls = ["({ static int a[900 * 900]; f(a); a[1] + 7 * a[899 * 900]; })"]
    large = fixed("parallelize", text.replace("N 10", "N 900"), min_work=None, calls=calls)
    assert "if((double)N * N >= " in large


def test_a_constant_that_is_out_of_sight_before_the_loop_is_not_frozen():
    text = """
    static int at(int i);
    void f(int n, int *a) {
      for (int i = 0; i < n; i++)
        a[at(i)] += i;
    }
    #define STRIDE 2
    static int at(int i) { return i * STRIDE; }
    """
    assert "rests on the value of 'STRIDE'" in refusal("parallelize", text)


@pytest.mark.parametrize(
    "line",
    [
        "switch (a[0]) { case N: a[1] = 0; }",
        "static int t[N] = {[N - 1] = N}; a[0] = t[N - 1];",
        "a[0] = JOIN(item, N);",
        '_Static_assert(N > 1, "");',
        "typedef struct { int x; } box; static const box b = {1}; box c = b; a[0] = c.x;",
        "{ int N_ = N, E = 3; E += N_; a[0] = E; }",
    ],
)
def test_a_constant_may_stand_wherever_c_allows_one(line):
    head = (
        "#define N 43\nenum { E };\nint item43;\n#define J(a, b) a##b\n#define JOIN(a, b) J(a, b)"
    )
    text = head + COLUMNS.replace("LOCAL", line).replace("SIZE", "N")
    assert "j < N" in fixed("optimize", text)


@pytest.mark.parametrize(
    "saved",
    [lambda t: t.replace(b"\n", b"\r\n"), lambda t: b"\xef\xbb\xbf" + t.replace(b"\n", b" ")],
)
def test_line_ends_and_a_byte_order_mark_change_nothing(saved):
    text = "enum { N = 43 };" + COLUMNS.replace("LOCAL", "").replace("SIZE", "N")
    assert "i < N" in fixed("optimize", saved(text.encode())).split("else")[0]


def test_constants_keep_their_names_where_only_one_build_has_a_brace():
    text = """
        #define GAP 64
        void f(int *a) {
        #ifdef OFFLOAD
          {
        #else
          a[0] = 1;
        #endif
          for (int i = 0; i < 64; i++)
            a[i + GAP] = a[i] + 1;
        #ifdef OFFLOAD
          }
        #endif
        }
    """
    after = after_edit("parallelize", text, "GAP 64", "GAP 1", ["(f(ints), 0)"])
    assert after.count("GAP") > 2


def test_a_signed_bound_of_an_unsigned_counter_may_not_grow():
    text = """
        typedef int length;
        int f(length n, int *a, int *b) {
          unsigned i;
          for (i = 1; i < n - 1; i += 2)
            for (int j = 0; j < 4; j++) a[4 * (long)i + j] = b[j];
          return i;
        }
    """
    calls = ["f(-1, 0, 0)", "f(40, ints, more)"]
    result = after_edit("parallelize", text, "typedef int", "typedef long", calls, line=4)
    assert "sizeof(length) == 4" in result
