import platform
import subprocess

import pytest

from scoplens.results.inputs import Options, Source
from scoplens.toolchain.compiling import emit_ir
from tests.engine import unit_of

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86 flags and headers")


@pytest.fixture
def errors_of(each_clang, tmp_path):
    def compile_text(text, *flags, name="a.c"):
        compiled = emit_ir(
            unit_of(Source(tmp_path / name, text.encode()), Options(each_clang, flags))
        )
        return [error.message for error in compiled.errors]

    return compile_text


@pytest.fixture(scope="module")
def gcc_headers():
    return subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()


@on_x86
def test_flags_that_only_gcc_knows_are_dropped_and_the_others_kept(errors_of):
    flags = ("-mpreferred-stack-boundary=4", "-mavx2", "-mtune=intel", "-std=gnu23")
    assert errors_of("int has_avx2 = __AVX2__;", *flags) == []


@on_x86
def test_gccs_own_folder_of_headers_comes_last(errors_of, gcc_headers):
    text = "#include <xmmintrin.h>\n#include <omp.h>\n#include <gcov.h>\n"
    text += "__m128 twice(__m128 x) { return _mm_add_ps(x, x); }"
    assert errors_of(text, "-isystem", gcc_headers) == []


def test_a_freestanding_build_keeps_the_compilers_headers(errors_of, gcc_headers):
    flags = ("-nostdinc", "-isystem", gcc_headers)
    assert errors_of("#include <stdatomic.h>\natomic_int n;", "-ffreestanding", *flags) == []
    assert errors_of("#include <stdio.h>", *flags) == ["'stdio.h' file not found"]


def test_a_precompiled_header_is_read_as_text(errors_of, tmp_path):
    header = tmp_path / "all.h"
    header.write_text("typedef int word;")
    (tmp_path / "all.h.pch").write_text("of another compiler")
    assert errors_of("word w;", "-include", str(header)) == []
    assert errors_of("word w;", "-Xclang", "-include", "-Xclang", str(header)) == []


def test_a_header_whose_includes_lead_back_to_it(errors_of, tmp_path):
    text = '#pragma once\nstruct s { int n; };\n#include "b.h"\nword w;\n'
    (tmp_path / "a.h").write_text(text)
    (tmp_path / "b.h").write_text('#pragma once\n#include "a.h"\ntypedef int word;\n')
    assert errors_of(text, name="a.h") == []
