"""Edits fit their file."""

import pytest

from tests.fixes.checking import change_for, fixed, refusal

COPY = "for (int i = 0; i < n; i++) a[i] = b[i] + 1;"
HEAD = "void f(int n, int *a, const int *b) {\n"
CALLS = ["f(50, ints, more), 0", "f(50, ints + 1, ints), 0", "f(3, ints, more), 0"]


@pytest.mark.parametrize("action", ["parallelize", "simd"])
@pytest.mark.parametrize(
    "body",
    [
        f"  if (n > 5)\n    {COPY}\n  else\n    a[0] = 1;\n",
        f"  if (n > 5) {COPY} else {COPY}\n",
        f"  if (n > 5)\n    {COPY} // why\n  else\n    {COPY} /* and */\n  a[0]++;\n",
        f"  if (n > 1)\n    if (n > 5)\n      {COPY}\n    else\n      a[0] = 1;\n",
        f"  a[0] = 1; {COPY} {COPY} a[1] = 2;\n",
        f"  switch (n) {{\n  case 50:\n    {COPY}\n    break;\n  default: {COPY}\n  }}\n",
        f"  if (n < 5) goto skip;\n  a[60] = 0;\nskip:\n  {COPY}\n",
        f"  /* first */ {COPY}\n",
        f"  a[0] = 1; \\\n  {COPY}\n",
        f"#pragma scop\n  {COPY}\n#pragma endscop\n",
        f"  if (n > 5)\n#if 1\n    {COPY}\n#else\n    a[0] = 1;\n#endif\n",
        "  for (int i = 0; i < n; i++) {\n#ifdef TWICE\n    a[i] = 2 * b[i];\n#else\n"
        "    a[i] = b[i];\n#endif\n  }\n",
    ],
)
def test_any_place_will_do(action, body):
    result = fixed(action, f"{HEAD}{body}}}\n", calls=CALLS)
    assert result.count("#pragma omp") == body.count("for (")


def test_line_ends_tabs_and_other_bytes_are_kept():
    text = (
        b"\xef\xbb\xbf/* caf\xe9 */\r\n\r\nvoid f(int n, int *a, const int *b)\r\n{\r\n"
        b"\tfor (int i = 0; i < n; i++) { /* \xff */\r\n\t\ta[i] = b[i];\r\n\t}\r\n}"
    )
    result = change_for("simd", text).text
    assert result.startswith(b"\xef\xbb\xbf/* caf\xe9 */\r\n\r\n#include <stddef.h> /*")
    assert result.count(b"\n") == result.count(b"\r\n")
    assert b"\r\n\t\t#pragma omp simd\r\n\t\tfor (int i = 0; i < n; i++) { /* \xff */\r\n" in result
    assert result.endswith(b"\r\n\t}\r\n}")


def test_braces_go_where_the_function_has_them():
    text = f"{HEAD}  if (n > 5)\n  {{\n    {COPY}\n  }}\n}}\n"
    assert "\n    }\n    else\n    {\n" in fixed("simd", text)


def test_directives_stay_at_the_margin_where_the_file_has_them_there():
    loop = "  for (int i = 0; i < n; i++) a[i] = i;\n"
    text = f"void f(int n, int *a) {{\n#pragma omp simd\n{loop}{loop}}}\n"
    assert fixed("simd", text).count("\n#pragma omp simd\n") == 2


def test_helpers_are_defined_once_below_the_includes():
    text = f"#include <stdio.h>\n\n{HEAD}  {COPY}\n  {COPY}\n}}\n"
    first = fixed("simd", text, line=5)
    line = first.splitlines().index(f"  {COPY}") + 1
    both = fixed("parallelize", first, line=line, calls=CALLS)
    assert both.startswith("#include <stdio.h>\n\n/* Whether")
    assert both.count("#define BYTES_DISJOINT") == 1
    assert "stddef.h" not in both


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("#define EACH(i) for (int i = 0; i < n; i++)\n  EACH(i) a[i] = b[i];\n", "macro"),
        (f"#define TIMED(x) do {{ x }} while (0)\n  TIMED({COPY});\n", "macro"),
        (f"#pragma GCC unroll 4\n  {COPY}\n", "pragma"),
        (f"#ifdef OTHER\n#pragma omp parallel for\n#endif\n  {COPY}\n", "pragma"),
        ("  for (int i = 0; i < n; i++) { if (b[i]) goto next; a[i] = 1; next:; }\n", "label"),
        ("  for (int i = 0; i < n; i++) { static const int k = 2; a[i] = k * b[i]; }\n", "static"),
    ],
)
def test_what_cannot_be_edited_is_refused(body, reason):
    assert reason in refusal("simd", f"{HEAD}{body}}}\n")


def test_a_macro_in_the_body_is_not_expanded():
    text = f"#define BUMP(x) x += 1\n{HEAD}  for (int i = 0; i < n; i++) BUMP(a[i]) + b[i];\n}}\n"
    assert fixed("simd", text, calls=CALLS).count("BUMP(a[i])") == 2


@pytest.mark.parametrize("gap", ["", "\n"])
def test_the_code_below_the_helpers_keeps_the_gap_above_it(gap):
    result = fixed("parallelize", f"#include <stddef.h>\n{gap}{HEAD}  {COPY}\n}}\n")
    assert f")\n{gap}{HEAD}" in result
