import os
import platform

import pytest

from tests.cli.command import AXPY, scoplens, write
from tests.project.resolving import database


def test_without_a_file_it_tries_the_c_library():
    output = scoplens("doctor").stdout
    assert "(version " in output.splitlines()[0]
    assert f"{os.environ['XDG_CACHE_HOME']}/scoplens/" in output
    assert "C library's headers compiles." in output


def test_it_says_where_each_flag_comes_from(tmp_path):
    database("build", {"a.c": "gcc -DA -fPIC -mno-such-thing -o a.o -c a.c"})
    write(".scoplens.yaml", "version: 1\noverrides: [{paths: [a.c], flags: ['-DB=1 + 1']}]")
    output = scoplens("doctor", write("a.c", AXPY), "--", "-DC").stdout
    lines = [line[15:].replace(f"{tmp_path}/", "") for line in output.splitlines()]
    assert lines[-9:] == [
        "from build/compile_commands.json",
        "  used: --compiler=gcc -DA",
        "  dropped: -fPIC",
        "  unknown to this clang: -mno-such-thing",
        "from .scoplens.yaml (override for a.c)",
        "  used: '-DB=1 + 1'",
        "from the command line",
        "  used: -DC",
        "'a.c' compiles.",
    ]


@pytest.mark.parametrize(
    ("text", "flags", "advice"),
    [
        ('#include "api.h"', "", "has 'api.h' in 'include'. Add that folder with -I"),
        ("#include <absent/lib.h>", "", "has no 'absent/lib.h'. If the build generates it"),
        ("#include <stdio.h>", "--target=arm-none-eabi", "--sysroot=DIR"),
        pytest.param(
            "#include <immintrin.h>\nvoid f(void) { _mm256_set1_ps(1); }",
            "",
            "Add -mavx ",
            marks=pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86"),
        ),
    ],
)
def test_advice(text, flags, advice):
    write("compile_flags.txt", flags)
    write("include/api.h", "")
    assert advice in scoplens("doctor", write("a.c", text), status=2).stdout


def test_a_folder_stands_for_a_new_file_in_it():
    write("lib/compile_flags.txt", "-DLIB")
    assert "used: -DLIB" in scoplens("doctor", "lib").stdout


def test_files_that_the_build_does_not_compile_on_their_own_are_explained():
    database("build", {"a.c": "cc"})
    write("a.c", '#define T int\n#include "part.c"\n')
    write("part.c", "T x;")
    write("other.c", "#error for another target")
    assert "included at    a.c:2\n" in scoplens("doctor", "part.c").stdout
    assert "has no entry for it" in scoplens("doctor", "other.c", status=2).stdout
    told = scoplens("check", ".", status=2).stderr
    assert "leaves out 1 of the files" in told
    assert told.endswith("scoplens check -p build\n")
    assert "use -p 'build'" in scoplens("check", "build", status=2).stderr
