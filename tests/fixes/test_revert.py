import pytest

from tests.fixes.checking import source_of
from tests.fixes.upkeep import change, edit, line_of, made, stale, titles

AXPY = "for (int i = 0; i < n; i++)\n    y[i] += 2 * x[i];"
COLUMNS = "for (int j = 0; j < n; j++)\n    for (int i = 0; i < n; i++)\n      y[i * n + j] *= 2;"
WHILE = "while (n-- > 0)\n    *y++ = 1;"
BYTES = "for (int i = 0; i < v->len; i++)\n    v->bytes[i] += 1;"
ROWS = """for (int i = 0; i < v->len; i++)
    for (int j = 0; j < v->sizes[i]; j++)
      y[i] += x[j];"""


def program(statements, head=""):
    return source_of(
        f"{head}struct v {{ int len, *sizes; char *bytes; }};\n\n"
        f"int f(int n, float *y, const float *x, struct v *v, int *h) {{\n  {statements}\n"
        "  return n;\n}\n"
    ).text


@pytest.mark.parametrize(
    ("actions", "statements"),
    [
        ("parallelize", AXPY),
        ("simd", f"{AXPY} // the end"),
        ("optimize", COLUMNS),
        ("parallelize", WHILE),
        ("simd", "int i = 0;\n  while (i != n) { /* a * b */\n    y[i] = 0;\n    i++;\n  }"),
        ("parallelize", "int i = 0;\n  do y[i] = 0; while (++i < n); // once at least"),
        ("parallelize", "for (int i = 0; ; i++) {\n    y[i] = 0;\n    if (i >= n) break;\n  }"),
        ("parallelize", "for (n = 1; n < h[0]; n++) y[n] = 0;"),
        ("parallelize", "for (int i = 0; i < n; i++) if (x[i] > 0) h[(int)x[i]]++;"),
        ("simd", "if (n > 2) for (int i = 0; i < n; i++) y[i] = x[i]; else n = 0;"),
        ("simd", f"if (n > 2) // long\n  {AXPY}\n  else\n    n = 0;"),
        ("hoist", ROWS),
        ("hoist simd", BYTES),
        ("hoist parallelize", "for (int i = 0; i < v->len; i++)\n    y[i] = 0;"),
        ("simd parallelize", COLUMNS),
        ("parallelize simd", f"for (int k = 0; k < 9; k++, y += n)\n  {AXPY}".replace("x[i]", "k")),
    ],
)
def test_a_fix_is_not_stale_and_gives_every_byte_back(actions, statements):
    original = program(statements)
    text = made(actions, original)
    assert stale(text) == []
    assert change("revert", text).text == original


@pytest.mark.parametrize(
    "head", ["", "/* Title. */\n\n", "#include <math.h>\n", "#include <stddef.h>\n\n"]
)
def test_helpers_go_with_their_last_user(head):
    original = program(f"{AXPY}\n  {AXPY}", head)
    text = made("simd", original)
    one = change("revert", text, line=line_of(text, "else")).text
    assert one.count(b"#pragma") == 1
    assert b"#define BYTES_SAME_OR_DISJOINT" in one
    assert change("revert", one).text == original


def test_line_ends_tabs_and_other_bytes_come_back():
    text = program(f"{WHILE} /* caf\xe9 */\n  {COLUMNS}").replace(b"\xc3\xa9", b"\xe9")
    original = b"\xef\xbb\xbf" + text.replace(b"  ", b"\t").replace(b"\n", b"\r\n").rstrip()
    assert change("revert", made("optimize simd", original)).text == original


def test_directives_that_a_build_would_warn_of_go_with_their_conditions():
    original = program("for (int i = 0; i < n; i++)\n    h[(int)x[i]]++;")
    text = made("parallelize", original, flags=["-Wall"])
    assert text.count(b"#ifdef _OPENMP") == 2
    assert change("revert", text).text == original


@pytest.mark.parametrize(
    ("action", "statements", "old", "new"),
    [
        ("simd", AXPY, "2 * x[i]", "3 * x[i]"),
        ("parallelize", WHILE, "= 1;", "= 2 /* more */;"),
        ("hoist", "for (int i = 0; i < v->len; i++)\n    y[i] = 0;", "= 0;\n  r", "= 5;\n  r"),
    ],
)
def test_edits_of_the_users_copy_are_kept(action, statements, old, new):
    original = program(statements)
    result = change("revert", edit(made(action, original), old, new, copy="last"))
    assert (result.text, result.notes) == (edit(original, old, new), ())


def test_a_statement_added_to_a_body_that_had_no_braces_stays_in_the_loop():
    text = edit(made("parallelize", program(WHILE)), "*y++ = 1;", "*y++ = 1; h[0] = 0;")
    assert b"while (n-- > 0) { *y++ = 1; h[0] = 0; }" in b" ".join(
        change("revert", text).text.split()
    )


def test_an_edit_of_the_derived_copy_is_not_lost_in_silence():
    text = edit(made("simd", program(AXPY)), "2 * x[i]", "3 * x[i]", copy="first")
    assert all("discards your edit" in each for each in titles(text, "else")[:2])
    for action in ("revert", "refresh"):
        assert "That edit is discarded." in change(action, text).notes[0]


def test_the_users_statement_among_those_of_a_fix_is_never_dropped():
    text = edit(made("parallelize", program(WHILE)), "#pragma", "h[0] = 7;\n#pragma")
    result = change("revert", text)
    assert not result.edits
    assert "delete the comment" in result.notes[0]
    assert len(stale(text)) == 1


def test_a_file_whose_derived_copy_no_longer_compiles_can_be_mended():
    original = program(AXPY)
    text = edit(edit(made("simd", original), "*x,", "*z,"), "x[i]", "z[i]", copy="last")
    wanted = edit(edit(original, "*x,", "*z,"), "x[i]", "z[i]")
    assert titles(text, "else")[0].startswith("Refresh the 'simd' fix")
    assert change("revert", text).text == wanted
    assert change("refresh", text).text == made("simd", wanted)


def test_a_local_of_the_fix_that_the_user_has_come_to_use_stops_it():
    text = made("hoist", program("for (int i = 0; i < v->len; i++)\n    y[i] = 0;"))
    result = change("revert", edit(text, "return n", "return len"))
    assert not result.edits
    assert "would not compile" in result.notes[0]


def test_the_users_own_directive_is_not_a_fix():
    text = program(f"#pragma omp parallel for\n  {AXPY}")
    assert change("revert", text).notes == ("There is no code that a fix has written.",)


def test_a_declared_reduction_goes_with_its_fix():
    loop = "float m = x[0];\n  for (int i = 0; i < n; i++)\n    m = x[i] > m ? x[i] : m;\n  *y = m;"
    original = program(loop, "#include <math.h>\n\n")
    text = made("parallelize", original, reassociate=True, flags=["-Wall"])
    assert b"declare reduction" in text
    assert change("revert", text).text == original


@pytest.mark.parametrize("action", ["parallelize", "simd"])
def test_a_fix_for_some_builds_is_quiet_in_the_others_and_goes_with_its_lines(action):
    head = "#ifdef PROFILE\n#define COUNT() h[0]++\n#else\n#define COUNT()\n#endif\n\n"
    original = program("for (int i = 0; i < n; i++) {\n    y[i] = x[i];\n    COUNT();\n  }", head)
    text = made(action, original)
    assert b"#ifndef PROFILE" in text
    assert stale(edit(text, "return n", "return 1"), flags=["-DPROFILE"]) == []
    assert stale(edit(text, "return n", "return 1")) == []
    assert change("revert", text).text == original
