"""Calls are followed into other files, where the linker's choice is not in doubt."""

import json

import pytest

from tests.cli.command import scoplens
from tests.projects import Folder

MAP = """
    int f(int);
    void map(int n, int *restrict a) {
      for (int i = 0; i < n; i++)
        a[i] = f(a[i]);
    }
"""
PURE = "int f(int x) { return 2 * x; }\n"
COUNTING = "int f(int x) {\n  static int calls;\n  return calls = calls * 3 + x;\n}\n"
MAIN = "int main(void) { return 0; }\n"


def test_statics_are_their_files_own(tmp_path):
    files = {
        "main.c": """
            int f(int), g(int);
            static int state;
            static int step(int x) { return x + state; }
            void both(int n, int *restrict a) {
              state = n;
              for (int i = 0; i < n; i++) a[i] = f(step(a[i]));
              for (int i = 0; i < n; i++) a[i] = g(step(a[i]));
            }
        """,
        "f.c": """
            static const int state[2] = {1, 2};
            static int step(int x) { return state[x & 1]; }
            int f(int x) { return step(x); }
        """,
        "g.c": """
            static int state;
            static int step(int x) { return state = state * 3 + x; }
            int g(int x) { return step(x); }
        """,
    }
    first, second = Folder(tmp_path, files).report().loops
    assert (first.verdict, second.verdict) == ("parallel", "sequential")
    assert second.witness.memory == "g.c::state"


def test_a_global_is_one_object_in_all_files(tmp_path):
    files = {
        "main.c": """
            extern int table[100];
            int get(int);
            static int put(int i) { return i; }
            void fill(void) {
              for (int i = 1; i < 100; i++) table[i] = get(i) + put(i);
              for (int i = 1; i < 100; i++) table[i] = get(i - 1);
            }
        """,
        "get.c": "int put(int);\nint get(int i) { return put(i); }",
        "table.c": "int table[100];\n\nint put(int i) { return table[i]; }",
    }
    report = Folder(tmp_path, files).report()
    assert [loop.verdict for loop in report.loops] == ["parallel", "sequential"]
    [remark] = (each for each in report.remarks if each.code == "loop-carried-dependence")
    places = [(each.path, each.span.start.line) for each in remark.related if each.path]
    assert places == [(str(tmp_path / "table.c"), 3)]


def test_types_that_cannot_alias_are_told_apart_across_files(tmp_path):
    files = {
        "main.c": """
            float at(const float *, int);
            void to_int(int n, int *a, float *b) { for (int i = 0; i < n; i++) a[i] = at(b, i); }
            void copy(int n, float *a, float *b) { for (int i = 0; i < n; i++) a[i] = at(b, i); }
        """,
        "at.c": "float at(const float *p, int i) { return p[i]; }",
    }
    assert Folder(tmp_path, files).verdicts() == ["parallel", "conditional"]


def test_no_condition_names_what_only_another_file_declares(tmp_path):
    files = {
        "main.c": MAP.replace("restrict", ""),
        "f.c": "int scale;\nint f(int x) { return scale * x; }",
    }
    assert Folder(tmp_path, files).verdicts() == ["unknown"]


def test_a_large_callee_in_another_file_is_summarised(tmp_path):
    body = "row[c] = row[c] * 3 + c;" * 150
    files = {
        "main.c": """
            void smear(int, int *), show(int, int *);
            void rows(int n, int m, int *a) {
              for (int r = 0; r < n; r++) smear(m, a + r * m);
              for (int r = 0; r < n; r++) show(m, a + r * m);
            }
        """,
        "row.c": f"""
            void log_it(int);
            void smear(int m, int *row) {{ for (int c = 0; c < m; c++) {{ {body} }} }}
            void show(int c, int *row) {{ {body}
              log_it(c); }}
        """,
    }
    folder = Folder(tmp_path, files)
    assert folder.verdicts() == ["parallel", "unknown"]
    [remark] = (each for each in folder.report().remarks if each.code == "opaque-call")
    assert [(each.path, each.span.start.line) for each in remark.related] == [
        (str(tmp_path / "row.c"), 4)
    ]
    assert folder.change("parallelize").edits


def test_a_cause_in_a_callee_has_its_file_and_line_after_an_edit(tmp_path):
    callee = "void log_it(int);\nint f(int x) {\n  log_it(x);\n  return x;\n}"
    folder = Folder(tmp_path, {"main.c": MAP, "f.c": callee})
    for edit, line in (({}, 3), ({"main.c": "//\n" * 9 + MAP}, 3), ({"f.c": f"//\n{callee}"}, 4)):
        folder.write(edit)
        [remark] = (each for each in folder.report().remarks if each.code == "opaque-call")
        assert "'log_it' in 'f'" in remark.message
        places = [(each.path, each.span.start.line) for each in remark.related]
        assert places == [(str(tmp_path / "f.c"), line)]


@pytest.mark.parametrize(
    ("files", "builds", "doubt"),
    [
        ({"f.c": PURE, "g.c": COUNTING}, None, "both f.c and g.c define it"),
        ({"f.c": PURE, "f.S": ".globl f\n"}, None, "both f.S and f.c define it"),
        ({"f.c": f"__attribute__((weak)) {PURE}"}, None, "it is weak"),
        ({"f.c": f"int f(int) __attribute__((weak));\n{PURE}"}, None, "the linker must choose"),
        ({"f.c": f"#ifndef A\n{PURE}#else\n{COUNTING}#endif"}, None, "more than one branch"),
        ({"f.c": f"#ifdef A\n{PURE}#endif"}, None, "as it is built, has no definition"),
        ({"f.c": PURE, "main.c": f"{MAP}#ifdef A\n{COUNTING}#endif"}, None, "another build"),
        ({"f.c": "long f(long x) { return x; }"}, None, "another prototype"),
        ({"f.c": f"{PURE}oops"}, None, "f.c does not compile"),
        ({"f.cpp": f'extern "C" {PURE}'}, None, "not in a C source file"),
        ({"tests/f.c": PURE}, None, "stand in for the real one"),
        ({"f.c": PURE + MAIN, "g.c": MAIN}, None, "only one of the project's programs"),
        ({"f.c": PURE + "void map(int n, int *a) {}\n", "g.c": '#include "f.c"'}, None, "include"),
        ({"f.c": PURE}, [("main.c", "")], "not in the compilation database"),
        ({"f.c": PURE}, [("main.c", ""), ("f.c", "-fshort-enums")], "the layout of types"),
        ({"f.c": PURE}, [("main.c", ""), ("f.c", "-m32")], "another target"),
        (
            {"f.c": "int f(int x) { return K * x; }"},
            [("main.c", ""), ("f.c", "-DK=1"), ("f.c", "-DK=2")],
            "the builds of f.c differ",
        ),
        (
            {
                "main.c": f"struct s {{ int a; }} s;\n{MAP}",
                "f.c": "struct s { long b; int a; };\nextern struct s s;\n"
                "int f(int x) { return s.a; }",
            },
            None,
            "'struct s' has another layout",
        ),
    ],
)
def test_a_definition_in_doubt_leaves_the_call_opaque(tmp_path, files, builds, doubt):
    [loop] = Folder(tmp_path, {"main.c": MAP, **files}, builds).report().loops
    assert (loop.verdict, loop.cause) == ("unknown", "opaque-call")
    assert doubt in loop.summary


def test_a_declaration_without_parameters_agrees_with_a_definition_that_has_none(tmp_path):
    caller = MAP.replace("f(int)", "f()").replace("f(a[i])", "f()")
    files = {"main.c": caller, "f.c": "int f() { return 1; }"}
    assert Folder(tmp_path, files).verdicts() == ["parallel"]


@pytest.mark.parametrize(("protection", "races"), [("", 1), ("#pragma omp critical\n", 0)])
def test_a_race_in_a_callee_is_proven_unless_its_file_has_openmp(tmp_path, protection, races):
    caller = MAP.replace("  for", "#pragma omp parallel for\n      for")
    callee = f"int last;\nint f(int x) {{\n{protection}last = last * 3 + x;\nreturn x; }}"
    report = Folder(tmp_path, {"main.c": caller, "f.c": callee}).report()
    assert len(report.races) == races
    assert all(race.related[-1].path == str(tmp_path / "f.c") for race in report.races)


def test_another_programs_definition_does_not_count(tmp_path):
    files = {"main.c": MAP + MAIN, "f.c": PURE, "tool.c": COUNTING + MAIN}
    builds = [("main.c", ""), ("f.c", "-DSHARED"), ("f.c", "-DSTATIC"), ("tool.c", "")]
    assert Folder(tmp_path, files, builds).verdicts() == ["parallel"]


def test_what_the_system_declares_is_not_taken_from_the_project(tmp_path):
    files = {
        "main.c": "#include <unistd.h>\n" + MAP.replace("f(a[i])", "dup(a[i])"),
        "dup.c": "int dup(int x) { return x; }",
    }
    assert Folder(tmp_path, files).verdicts() == ["unknown"]


def test_no_cache_outlives_a_change_of_the_callee(tmp_path):
    def verdict():
        result = scoplens("check", tmp_path / "main.c", "--format", "json")
        return json.loads(result.stdout)["files"][0]["loops"][0]["verdict"]

    folder = Folder(tmp_path, {"main.c": MAP, "Makefile": ""})
    edits = [
        ({}, "unknown"),
        (
            {"f.c": '#include "f.h"\nint f(int x) { return g(x); }', "f.h": "#define g -"},
            "parallel",
        ),
        ({}, "parallel"),
        ({"f.h": "static " + COUNTING.replace("f(", "g(")}, "sequential"),
        ({"other.c": PURE}, "unknown"),
    ]
    for edit, expected in edits:
        folder.write(edit)
        assert (verdict(), *folder.verdicts()) == (expected, expected)


def test_unusual_definitions_survive_the_linking(tmp_path):
    header = """
        #include <stdarg.h>
        struct cell { union { int i; float f; }; unsigned low : 3; long double _Complex z; };
        static inline int twice(int x) { return 2 * x; }
        inline int thrice(int x) { return 3 * x; }
        int f(struct cell, int);
    """
    caller = """
        #include "shared.h"
        static int pick(int x) { return x; }
        void map(int n, int *restrict a, struct cell c) {
          for (int i = 0; i < n; i++) a[i] = f(c, pick(twice(thrice(a[i]))));
        }
    """
    callee = r"""
        #include "../shared.h"
        int pick(int), jump(int) __asm__("odd name");
        static __attribute__((section("own"), used)) const char é[] = "@f !1 #0 %struct.cell\"";
        static int sum(int n, ...) { va_list l; va_start(l, n); return va_arg(l, int); }
        int jump(int x) { static void *to[] = {&&a, &&b}; goto *to[x]; a: return 1; b: return 2; }
        static int (*const table[])(int) = {jump, twice};
        int f(struct cell c, int x) {
          if (c.i == 77) return table[x](x) + sum(1, x);
          return é[x] + __func__[x] + (int[]){1, 2}[c.low] + twice(thrice(pick(x)));
        }
    """
    files = {"shared.h": header, "main.c": caller, 'a "ü" b/f.c': callee}
    folder = Folder(tmp_path, files | {"pick.c": "int pick(int x) { return -x; }"})
    [loop] = folder.report().loops
    assert (loop.verdict, loop.stated_conditions) == ("conditional", ["c.i != 77"])
