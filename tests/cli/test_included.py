"""`.c` files that others include, and C++."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.cli.command import AXPY, scoplens, write
from tests.project.resolving import as_on_windows, database

TEMPLATE = """\
static void NAME(int n, T *a, T *restrict b) {
  for (int i = 1; i < n; i++)
    a[i] = a[i - LAG] + 1;
  for (int i = 0; i < n; i++)
    b[i] = twice(b[i]);
}
"""
INCLUDER = """\
#include "twice.h"
#define T int
#if 1 /* A comment that holds
#if 0 */
#define NAME same
#define LAG 0
#include "parts/shift.c" // first
#else
#include "parts/absent.c"
#endif
#undef NAME
#undef LAG
#define NAME lagged
#define LAG 1
#  include \\
  "parts/shift.c"
#include <stdio.h>
int main(void) {
  int a[4] = {0}, b[4] = {1, 2, 3, 4};
  same(4, a, b);
  lagged(4, a, b);
  printf("%d %d", a[3], b[3]);
}
"""
BOTH = [("parts/shift.c", 2, "sequential"), ("parts/shift.c", 4, "parallel")]


def project():
    write("twice.h", "static inline int twice(int x) { return 2 * x; }\n")
    write("parts/shift.c", TEMPLATE)
    write("main.c", INCLUDER)


def checked(*arguments, status=0):
    output = scoplens("check", "--format", "json", *arguments, status=status).stdout
    return json.loads(output)["files"]


def verdicts(*arguments):
    files = checked(*arguments)
    return [(e["path"], loop["line"], loop["verdict"]) for e in files for loop in e["loops"]]


@pytest.mark.parametrize("path", ["main.c", ".", "parts/shift.c"])
def test_each_loop_is_reported_once_with_its_weakest_verdict(path):
    project()
    assert verdicts(path) == BOTH


def test_with_a_database_and_files_saved_on_windows():
    project()
    write("main.c", INCLUDER.replace("#define T int", ""))
    write("unbuilt.c", '#include "parts/shift.c"\n')
    database("build", {"main.c": "cc -DT=int"})
    as_on_windows(Path("main.c"))
    as_on_windows(Path("parts/shift.c"))
    assert verdicts("-p", "build") == BOTH


def test_a_remark_names_the_inclusion_that_it_is_about():
    project()
    remarks = checked("parts/shift.c")[0]["remarks"]
    on_first = {each["code"]: each for each in remarks if each["line"] == 2}
    assert "parallel-loop" not in on_first
    place = on_first["loop-carried-dependence"]["related"][-1]
    assert (Path(place["path"]).name, place["line"]) == ("main.c", 16)
    assert "sequential" in scoplens("show", "parts/shift.c:2").stdout


def test_the_conditions_of_all_inclusions_add_up():
    write("copy.c", "void F(int n, T *a, T *b) { for (int i = 0; i < n; i++) a[i] = b[K * i]; }")
    parts = (
        f'#define F f{k}\n#define K {k}\n#include "copy.c"\n#undef F\n#undef K\n' for k in "23"
    )
    write("a.c", "#define T float\n" + "".join(parts))
    (loop,) = checked("copy.c")[0]["loops"]
    assert (loop["verdict"], len(loop["conditions"])) == ("conditional", 2)


def test_a_fix_is_made_only_if_it_suits_every_inclusion():
    project()
    fix = ("fix", "parts/shift.c", "--action", "parallelize", "--min-work", "0", "--line")
    assert "also included at" in scoplens(*fix, "2", status=1).stderr
    scoplens(*fix, "4")
    assert "#pragma omp parallel for" in Path("parts/shift.c").read_text()
    subprocess.run(["gcc", "-fopenmp", "main.c"], check=True)
    assert subprocess.check_output(["./a.out"]) == b"3 16"
    assert "includes it" in scoplens("measure", "parts/shift.c:4", status=2).stderr


def test_an_inclusion_has_no_say_in_a_function_that_it_leaves_out():
    loop = "(int n, int *a) {\n  for (int i = 0; i < n; i++)\n    a[i] = i;\n}\n"
    write("train.c", f"void both{loop}#if !TESTING\nvoid own{loop}#endif\n")
    write("test.c", '#define TESTING 1\n#include "train.c"\n')
    scoplens("fix", "train.c", "--action", "simd")
    assert Path("train.c").read_text().count("#pragma omp simd") == 2


def test_an_includer_that_cannot_be_read_stops_a_fix():
    write("a.c", AXPY)
    write("test_a.c", '#include <no_such_framework.h>\n#include "a.c"\n')
    assert verdicts("a.c") == [("a.c", 2, "conditional")]
    fix = ("fix", "a.c", "--action", "simd", "--diff")
    assert "test_a.c' includes the file but does not" in scoplens(*fix, status=1).stderr
    write(".scoplens.yaml", "version: 1\nexclude: [test_a.c]\n")
    assert "omp simd" in scoplens(*fix).stdout


def test_a_unity_build_through_a_header_and_a_macro():
    write("first.c", "static int half(int x) { return x / 2; }\n")
    write("second.c", "void f(int *a) { for (int i = 0; i < 9; i++) a[i] = half(a[i]); }\n")
    write("other_target.c", "#error not for this one\n")
    write("all.h", '#include "first.c"\n#define PART "second.c"\n#include PART\n')
    write("unity.c", '#include "all.h"\n#ifdef OTHER\n#include "other_target.c"\n#endif\n')
    assert verdicts("second.c") == verdicts("unity.c") == [("second.c", 1, "parallel")]


def test_a_file_that_includes_itself():
    write(
        "a.c", f"#ifdef NAME\n{TEMPLATE}#else\n{INCLUDER.replace('parts/shift.c', 'a.c')}#endif\n"
    )
    write("twice.h", "static inline int twice(int x) { return 2 * x; }\n")
    assert verdicts("a.c") == [("a.c", 3, "sequential"), ("a.c", 5, "parallel")]


def test_statements_that_are_included_in_a_function_get_verdicts_but_no_fix():
    write("body.c", "for (int i = 0; i < n; i++)\n  a[i] = 0;\n")
    write("a.c", 'void f(int n, int *a) {\n#include "body.c"\n}\n')
    assert verdicts("a.c") == [("body.c", 1, "parallel")]
    refused = scoplens("fix", "body.c", "--action", "simd", status=1)
    assert "inside a function" in refused.stderr


def test_a_race_in_one_inclusion_is_reported_and_the_includers_directives_are_its_own():
    project()
    write("parts/shift.c", TEMPLATE.replace("  for", "#pragma omp parallel for\n  for", 1))
    late = "void g(int *a) {\n#pragma omp parallel for\nfor (int i = 0; i < 9; i++) a[i] = 0;\n}\n"
    write("main.c", INCLUDER + late)
    audit = [
        (file["path"], each["line"], each["code"])
        for file in checked("main.c", status=1)
        for each in file["remarks"]
        if each["code"] in ("data-race", "unverified-directive")
    ]
    assert audit == [("parts/shift.c", 2, "data-race")]


@pytest.mark.parametrize(
    "command",
    [
        "check a.cpp",
        "check a.C",
        "check a.hpp",
        "check a.c -- -x c++",
        "show a.cpp:2",
        "fix a.cpp --action simd",
        "measure a.cpp:2",
        "doctor a.cpp",
    ],
)
def test_cxx_is_refused(command):
    for suffix in ("c", "cpp", "C", "hpp"):
        write(f"a.{suffix}", AXPY)
    result = scoplens(*command.split(), status=2)
    assert "compiled as C++" in result.stdout + result.stderr


def test_a_walk_passes_over_what_is_compiled_as_cxx():
    for name in ("a.c", "b.c", "c.c", "d.cpp"):
        write(name, AXPY)
    write("e.cpp", '#include "c.c"\n')
    database(".", {"a.c": "cc", "b.c": "g++ -c b.c", "d.cpp": "cc -x c d.cpp", "e.cpp": "c++"})
    assert verdicts(".") == [("a.c", 2, "conditional")]
    assert "compiled as C++" in checked("b.c", status=2)[0]["remarks"][0]["message"]
    assert verdicts("d.cpp") == [("d.cpp", 2, "conditional")]
