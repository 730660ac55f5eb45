"""Fixes that rest on a function in another file."""

import os
import subprocess

import pytest

from scoplens.results.inputs import Options
from tests.projects import Folder

MAP = """
    int f(int);
    void map(int n, int *restrict a) {
      for (int i = 0; i < n; i++)
        a[i] = f(a[i]);
    }
"""
PURE = "int f(int x) { return 2 * x; }\n"
ROWS = """
    #include <stdio.h>
    #include "row.h"
    void rows(int n, unsigned *grid) {
      for (int r = 0; r < n; r++)
        smear(grid + r * 8);
    }
    int main(void) {
      static unsigned grid[40000], hash;
      rows(4000, grid);
      for (int i = 0; i < 40000; i++) hash = hash * 31 + grid[i];
      printf("%x", hash);
    }
"""
SMEAR = "void smear(unsigned *row) { for (int c = 0; c < WIDTH; c++) row[c] = row[c] * 3 + c; }"


def output(folder, *flags):
    command = ["gcc", *flags, "main.c", "row.c", "-o", "program"]
    subprocess.run(command, cwd=folder.root, check=True)
    threads = os.environ | {"OMP_NUM_THREADS": "3"}
    return subprocess.check_output(folder.root / "program", env=threads)


def test_a_constant_from_a_shared_header_is_tested(tmp_path):
    header = "#ifndef WIDTH\n#define WIDTH 8\n#endif\nvoid smear(unsigned *);"
    files = {"main.c": ROWS, "row.h": header, "row.c": f'#include "row.h"\n{SMEAR}'}
    folder = Folder(tmp_path, files)
    builds = ((), ("-DWIDTH=20",))
    before = [output(folder, *flags) for flags in builds]
    assert "WIDTH" in folder.fix("parallelize")
    assert [output(folder, "-fopenmp", *flags) for flags in builds] == before


def test_a_constant_of_the_callees_own_cannot_be_tested(tmp_path):
    files = {
        "main.c": "#define WIDTH 8\n" + ROWS.replace("r * 8", "r * WIDTH"),
        "row.h": "void smear(unsigned *);",
        "row.c": f"#define WIDTH 8\n{SMEAR}",
    }
    folder = Folder(tmp_path, files)
    assert folder.verdicts()[0] == "parallel"
    change = folder.change("parallelize")
    assert "'row.c::WIDTH', which cannot be tested" in " ".join(change.notes + change.skipped)


@pytest.mark.parametrize(
    ("action", "callee", "reason"),
    [
        (
            "parallelize",
            "int calls;\nint f(int x) {\n#ifdef PROFILE\ncalls++;\n#endif\nreturn x; }",
            "depends on 'PROFILE'",
        ),
        (
            "simd",
            "#ifdef DEBUG\n#define NOTE(x) (last = x)\n#else\n#define NOTE(x)\n#endif\n"
            "int last;\nstatic int g(int x) { NOTE(x); return x; }\nint f(int x) { return g(x); }",
            "depends on 'DEBUG'",
        ),
        ("simd", "int f(int x) {\n#pragma omp barrier\nreturn x; }", "has an OpenMP directive"),
        (
            "parallelize",
            "int base;\n#pragma omp threadprivate(base)\nint f(int x) { return x + base; }",
            "each thread has its own",
        ),
        (
            "parallelize",
            "#define N 4\nint f(int x) { int t[N]; t[0] = x; return t[0]; }",
            "a thread's stack for 't'",
        ),
        ("simd", "int f(int x) { int t[2] = {x, 1}; return t[x & 1]; }", "its own copy of 't'"),
    ],
)
def test_what_is_unsafe_in_a_helper_is_unsafe_in_another_file(tmp_path, action, callee, reason):
    folder = Folder(tmp_path, {"main.c": MAP, "f.c": callee})
    assert folder.verdicts() == ["parallel"]
    change = folder.change(action)
    assert not change.edits
    assert reason in " ".join(change.notes)


def test_a_callee_that_is_never_reached_need_not_be_fit(tmp_path):
    caller = MAP.replace("a[i] = f(a[i]);", "if (n > 999) f(n); else a[i] = 0;")
    callee = "#include <stdlib.h>\nint f(int x) {\n#ifndef QUIET\nexit(x);\n#endif\n}"
    assert "omp parallel" in Folder(tmp_path, {"main.c": caller, "f.c": callee}).fix("parallelize")


def test_a_fix_is_stale_once_its_callee_breaks_it(tmp_path):
    folder = Folder(tmp_path, {"main.c": MAP, "f.c": PURE})
    folder.fix("parallelize")
    edits = [
        ({}, False),
        ({"f.c": "int f(int x) { return x + 1; }"}, False),
        ({"f.c": "int last;\nint f(int x) { return last = last * 3 + x; }"}, True),
        ({"f.c": PURE}, False),
        ({"g.c": PURE}, True),
    ]
    for edit, is_stale in edits:
        folder.write(edit)
        assert bool(folder.report().stale_fixes) == is_stale


def test_a_fix_that_was_made_without_the_project_stays_right(tmp_path):
    caller = """
        void f(int *, int *);
        void map(int n, int mode, int *a, int *b) {
          for (int i = 0; i < n; i++)
            if (mode == 3) f(a + i, b + i); else a[i] = 0;
        }
    """
    folder = Folder(tmp_path, {"main.c": caller, "f.c": "void f(int *a, int *b) { *a = *b; }"})
    fixed = folder.fix("parallelize", Options())
    assert not folder.report().warnings
    folder.write({"main.c": fixed.replace("a[i] = 0", "a[i] = 1")})
    assert not folder.report().warnings


def test_a_guard_names_a_callees_global_if_a_header_declares_it(tmp_path):
    files = {
        "main.c": '#include "f.h"\n' + MAP.replace("restrict ", ""),
        "f.h": "extern int scale;",
        "f.c": '#include "f.h"\nint scale;\nint f(int x) { return scale * x; }',
    }
    assert "&scale" in Folder(tmp_path, files).fix("parallelize")


def test_a_nest_is_reordered_around_a_callee_in_another_file(tmp_path):
    caller = """
        #include <stdio.h>
        unsigned mix(unsigned, unsigned);
        void columns(int n, int m, unsigned *restrict sum, const unsigned *restrict a) {
          for (int j = 0; j < m; j++)
            for (int i = 0; i < n; i++)
              sum[j] = mix(sum[j], a[i * m + j]);
        }
        int main(void) {
          static unsigned a[300 * 200], sum[200];
          for (int i = 0; i < 300 * 200; i++) a[i] = i;
          columns(300, 200, sum, a);
          for (int j = 0; j < 200; j++) printf("%x", sum[j]);
        }
    """
    callee = "unsigned mix(unsigned s, unsigned x) { return s * 31 + x; }"
    folder = Folder(tmp_path, {"main.c": caller, "row.c": callee})
    before = output(folder)
    assert "scoplens-fix 1: optimize" in folder.fix("optimize")
    assert output(folder, "-fopenmp") == before
