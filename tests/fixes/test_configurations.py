"""A fix is kept to the builds that select the code for which it was proven."""

import json
import re

import pytest

from scoplens.api import analyze, fix
from scoplens.other_builds import fix_in_project
from scoplens.project.resolution import Given
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options, Source
from tests.engine import unit_of
from tests.fixes.checking import (
    assert_same_behaviour,
    change_for,
    fixed,
    refusal,
    source_of,
    with_main,
)

COUNT = "long flops;\n#ifdef PROFILE\n#define COUNT() flops++\n#else\n#define COUNT()\n#endif\n"


def kernel(top="", inside="", before="", after=""):
    return (
        f"{top}\nint f(int n, int *a) {{\n  int i, t = 0, k = n;\n{before}\n"
        f"  for (i = 0; i < n; i++) {{\n    t = i * k;\n    a[i] += t;\n{inside}\n  }}\n"
        f"{after}\n  return 0;\n}}\n"
    )


def condition(text, **request):
    """The line above the new directive, if that is an `#if`."""
    found = re.search(r"(#if.*)\n *#pragma omp", fixed("parallelize", text, **request))
    return found[1] if found else ""


def reverted(text):
    return fix(source_of(text), Options(), FixRequest(Action.REVERT)).text


def choice(name, first, second):
    return f"#ifdef X\n#define {name} {first}\n#else\n#define {name} {second}\n#endif\n"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"top": COUNT, "inside": "COUNT();"}, "#ifndef PROFILE"),
        ({"top": f"{COUNT}#define STEP() COUNT()", "inside": "STEP();"}, "#ifndef PROFILE"),
        (
            {"top": f"{COUNT}static void g(void) {{ COUNT(); }}", "inside": "g();"},
            "#ifndef PROFILE",
        ),
        ({"top": choice("AT(i)", "(i / 2)", "(i)"), "inside": "a[AT(i)]++;"}, "#ifndef X"),
        ({"top": choice("K", "a[0]", "k"), "inside": "a[i] += K;"}, "#ifndef X"),
        (
            {"top": choice("OWN", "static", ""), "inside": "OWN int u; u = i; a[i] = u;"},
            "#ifndef X",
        ),
        ({"inside": "#if LEVEL > 1\n a[0]++;\n#endif"}, "#if !(LEVEL > 1)"),
        ({"inside": "#if A\n a[0]++;\n#elif !B\n a[i]++;\n#endif"}, "#if !A && !B"),
        ({"inside": "#ifdef A\n#if A > 1\n a[0]++;\n#endif\n#endif"}, "#ifndef A"),
        (
            {"top": "static void g(int *a) {\n#ifdef X\n*a = 0;\n#endif\n}", "inside": "g(a);"},
            "#ifndef X",
        ),
        (
            {
                "top": "#ifdef X\nint g(void);\n#else\nint g(void) { return 1; }\n#endif",
                "inside": "a[i] += g();",
            },
            "#ifndef X",
        ),
        (
            {
                "top": "#ifdef X\nvolatile int v;\n#else\nconst int v = 1;\n#endif",
                "inside": "a[i] += v;",
            },
            "#ifndef X",
        ),
        (
            {"top": "#define X\n" + choice("AT(i)", "i", "i / 2"), "inside": "a[AT(i)]++;"},
            "#ifdef X",
        ),
        ({"after": "#ifdef X\n  return t;\n#endif"}, "#ifndef X"),
        ({"top": choice("SHOW(x)", "a[0] = x", ""), "after": "SHOW(i);"}, "#ifndef X"),
        ({"top": choice("SHOW()", "a[0] = t", ""), "after": "SHOW();"}, "#ifndef X"),
        (
            {
                "top": choice("TRUST(c)", "(n = c)", "__builtin_assume(c)"),
                "before": "TRUST(n > 0);",
            },
            "#ifndef X",
        ),
        ({"before": "#ifdef X\n  a = &k;\n#endif"}, "#ifndef X"),
        ({"before": "#ifndef X\n  if (n > 9) return 1;\n#endif"}, "#ifndef X"),
    ],
)
def test_the_directive_is_for_the_build_that_was_analysed(parts, expected):
    assert condition(kernel(**parts)) == expected


def test_the_condition_follows_the_flags():
    text = kernel(choice("AT(i)", "(i)", "(i / 2)"), "a[AT(i)]++;")
    assert condition(text, flags=["-DX"]) == "#ifdef X"


@pytest.mark.parametrize(
    "parts",
    [
        {
            "top": "#ifndef MAX\n#define MAX(a, b) (a > b ? a : b)\n#endif",
            "inside": "a[i] = MAX(i, 3);",
        },
        {"top": choice("K", "(1 << 3)", "-4"), "inside": "a[i] += K;"},
        {"top": choice("EPS", "1e-3f", "1e-9"), "inside": "a[i] += EPS;"},
        {"top": choice("REAL", "float", "long double"), "inside": "a[i] += (REAL)i;"},
        {
            "top": "#ifdef X\ntypedef float real;\n#else\ntypedef double real;\n#endif",
            "inside": "a[i] += (real)i;",
        },
        {
            "top": "#include <math.h>\n" + choice("ROOT", "sqrtf", "sqrt"),
            "inside": "a[i] = ROOT(i);",
        },
        {
            "top": "#include <math.h>\n" + choice("ROOT(x)", "sqrtf(x)", "sqrt((x))"),
            "inside": "a[i] = ROOT(i);",
        },
        {"top": choice("LIT(x)", "x##f", "x"), "inside": "a[i] += LIT(2.0);"},
        {"top": choice("OWN", "__restrict", ""), "inside": "int *OWN p = a + i; *p += 1;"},
        {
            "top": choice("FAST", "static inline", "static") + "FAST int g(void) { return 1; }",
            "inside": "a[i] += g();",
        },
        {
            "top": choice("RARE(x)", "__builtin_expect(!!(x), 0)", "(x)"),
            "inside": "if (RARE(i)) a[i]++;",
        },
        {"top": choice("TRUST(c)", "((void)0)", "__builtin_assume(c)"), "before": "TRUST(n > 0);"},
        {
            "top": choice("TRUST(c)", "", "do { if (!(c)) __builtin_unreachable(); } while (0)"),
            "before": "TRUST(n > 0);",
        },
        {"top": "#include <assert.h>", "inside": "assert(i >= 0);"},
        {"top": COUNT, "before": "COUNT();", "after": "COUNT();"},
        {"top": "struct k {\n#ifdef X\nint x;\n#endif\nint y; };", "inside": "a[i] += k;"},
        {"inside": "#if 0\n a[0]++;\n#endif"},
        {"after": "#ifdef X\n  for (i = 0; i < n; i++) a[i]--;\n#endif"},
        {"before": '#ifdef X\n  puts(n ? "" : "none");\n#endif'},
        {"before": "#ifndef X\n  k++;", "after": "#endif"},
    ],
)
def test_other_choices_cost_nothing(parts):
    assert condition(kernel(**parts)) == ""


@pytest.mark.parametrize(
    "top",
    [
        "#define COUNT()",
        "#ifndef COUNT\n#define COUNT() ((void)0)\n#endif",
        "#ifdef COUNT\n#undef COUNT\n#define COUNT() a[0]++\n#else\n#define COUNT()\n#endif",
    ],
)
def test_a_macro_that_cannot_be_tested_is_named(top):
    assert "'COUNT'" in refusal("parallelize", kernel(top, "COUNT();"))


@pytest.mark.parametrize("action", ["parallelize", "simd"])
@pytest.mark.parametrize(
    "stand_in",
    ["#define omp_get_thread_num() 0", "static int omp_get_thread_num(void) { return 0; }"],
)
@pytest.mark.parametrize("place", ["inside", "before"])
def test_a_stand_in_for_openmp(action, stand_in, place):
    top = f"#ifdef _OPENMP\n#include <omp.h>\n#else\n{stand_in}\n#endif"
    use = {"inside": "a[i] += omp_get_thread_num();", "before": "k = omp_get_thread_num();"}
    assert "_OPENMP" in refusal(action, kernel(top, **{place: use[place]}))


@pytest.mark.parametrize(
    ("action", "newline"),
    [("parallelize", "\r\n"), ("simd", "\n"), ("optimize", "\n"), ("hoist", "\r\n")],
)
def test_the_other_build_runs_the_original(action, newline):
    text = """
        int f(const int *size, int m, int *a) {
          int last = 0;
          if (m)
            for (int j = 1; j < *size; j++)
              for (int i = 1; i < m; i++) {
                a[i * 16 + j] += i;
        #ifdef TRACE
                last = last * 3 % 1000 + j;
                if (j == 9) return last;
        #endif
              }
          return last;
        }
        """
    original = source_of(text).text.replace(b"\n", newline.encode())
    result = change_for(action, original).text
    assert b"#ifndef TRACE" in result
    assert result.count(b"\n") == result.count(newline.encode())
    calls = ["f(&(int){12}, 20, ints)", "f(&(int){0}, 20, ints)"]
    for flags in ([], ["-DTRACE"]):
        assert_same_behaviour(with_main(original, calls), with_main(result, calls), flags=flags)
        remarks = analyze(source_of(result), Options(flags=tuple(flags))).remarks
        assert all(each.code != "stale-fix" for each in remarks)
    assert reverted(result) == original


@pytest.mark.parametrize(
    "loop",
    [
        "for (int i = 0; i != n; i++) { a[i]++; COUNT(); }",
        "a[9] = 1; for (int i = 0; i < n; i++) { a[i]++; COUNT(); } a[8] = 2;",
        "int i = 0;\n  while (i < n) {\n    a[i]++;\n    COUNT();\n    i++;\n  }",
        "if (n > 3)\n    for (int i = 1; i < n; i++) { a[i]++; COUNT(); }\n  else\n    a[0]++;",
        "if (n > 3)\n    while (n-- > 0) { *a++ += 1; COUNT(); }\n  else\n    a[0]++;",
    ],
)
def test_a_loop_of_any_form(loop):
    text = f"{COUNT}long f(int n, int *a) {{\n  {loop}\n  return flops;\n}}\n"
    result = change_for("parallelize", text).text
    assert b"#ifndef PROFILE" in result
    programs = (with_main(each, ["f(999, ints)", "f(2, ints)"]) for each in (text.encode(), result))
    assert_same_behaviour(*programs, flags=["-DPROFILE"])
    assert reverted(result) == text.encode()


@pytest.mark.parametrize("around", ["a[0] = 1;", "if (x > 0)"])
def test_a_guard_of_several_statements_needs_no_third_copy(around):
    text = f"""{COUNT}long f(int x, int y, int h, int *a, int *b) {{
  {around}
  for (int j = h; j < y - h; j++)
    for (int k = h; k < x - h; k++) {{ COUNT(); a[k + j * x] += b[k + j * x]; }}
  return flops;
}}
"""
    result = change_for("parallelize", text).text
    assert b"#ifndef PROFILE\n" in result
    assert b"int apart" in result
    assert result.count(b"The original loop") == 1
    calls = ["f(20, 20, 2, ints, more)", "f(20, 20, 2, ints + 1, ints)"]
    for flags in ([], ["-DPROFILE"]):
        assert_same_behaviour(*(with_main(e, calls) for e in (text.encode(), result)), flags=flags)
    assert reverted(result) == text.encode()


def test_a_repair_depends_only_on_its_variables():
    parts = {"top": COUNT, "inside": "COUNT();", "before": "#pragma omp parallel for"}
    assert "#ifndef" not in fixed("repair", kernel(**parts))
    result = fixed("repair", kernel(**parts, after="#ifdef X\n  return t;\n#endif"))
    lines = ["#ifndef X", "#pragma omp parallel for private(t)", "#else"]
    assert "\n".join([*lines, "#pragma omp parallel for", "#endif"]) in result


@pytest.fixture
def project(tmp_path):
    guarded = "#ifndef {0}\n#define {0}\n{1}\n#endif\n"
    (tmp_path / "count.h").write_text(guarded.format("COUNT_H", COUNT))
    chosen = '#ifdef SLOW\n#include "slow.h"\n#else\n#include "count.h"\n#endif'
    (tmp_path / "all.h").write_text(guarded.format("ALL_H", chosen))
    (file := tmp_path / "f.c").write_text(kernel('#include "all.h"', "COUNT();"))
    return Source(file, file.read_bytes())


def test_the_headers_of_the_project_count(project):
    change = fix(project, Options(), FixRequest(Action.PARALLELIZE, min_work=0))
    assert b"#if !defined(SLOW) && !defined(PROFILE)\n" in change.text


def test_a_build_that_the_fix_stays_out_of_has_no_objection(project):
    folder = project.path.parent
    commands = ["cc -c f.c", "cc -DPROFILE -c f.c"]
    entries = [{"directory": str(folder), "file": "f.c", "command": each} for each in commands]
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    request = FixRequest(Action.PARALLELIZE, min_work=0)
    assert fix_in_project(unit_of(project, Options()), Given("the test", Options()), request).edits


def test_an_if_in_a_summarised_helper_confines_the_fix():
    text = f"""
        int calls;
        static unsigned mix(unsigned x) {{
          {"x = x * 3 + 1;" * 700}
        #ifdef PROFILE
          calls++;
        #endif
          return x;
        }}
        void f(int n, unsigned *restrict a) {{
          for (int i = 0; i < n; i++)
            a[i] = mix(a[i]);
        }}
    """
    assert b"#ifndef PROFILE" in change_for("parallelize", text).text
