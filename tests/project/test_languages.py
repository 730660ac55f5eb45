import json
import os
from pathlib import Path

import pytest

from scoplens.toolchain.flags import dialect
from tests.cli.command import write
from tests.project.resolving import database, flags, resolved


def dialect_of(name):
    return dialect(resolved(name).options.flags)


def entries(*commands):
    listed = [{"directory": ".", "file": "a.c", "command": each} for each in commands]
    write("compile_commands.json", json.dumps(listed))


@pytest.mark.parametrize(
    ("compiler", "family", "version"),
    [
        ("ccache gcc-12", "gcc", 12),
        ("/opt/llvm/bin/clang", "clang", None),
        ("aarch64-linux-gnu-gcc-13.2.0", "gcc", 13),
        ("mpicc", "unknown", None),
    ],
)
def test_the_builds_compiler(compiler, family, version):
    database(".", {"a.c": f"{compiler} -Wshadow -Werror -c a.c"})
    language = dialect_of("a.c")
    assert (language.compiler.family, language.compiler.version) == (family, version)
    assert language.warnings.is_error("shadow")


def test_cc_is_known_by_where_its_link_leads():
    os.symlink("clang-17", "cc")
    database(".", {"a.c": [str(Path("cc").absolute()), "-c", "a.c"]})
    assert flags("a.c") == "--compiler=clang-17"


@pytest.mark.parametrize("second", ["g++ -DCXX -c a.c", "cc -x c++ -DCXX a.c", "cc -xc++ a.c"])
def test_a_second_entry_compiles_the_file_as_cxx(second):
    entries(second, "cc -DC -c a.c")
    assert flags("a.c") == "-DC --also-c++"


def test_a_cxx_file_includes_it():
    write("Makefile", "")
    write("app/main.cpp", '#include "outer.h"\n#include "../lib/a.c"\n')
    write("lib/outer.h", '#include "inner.h"\n')
    for name in ("lib/inner.h", "lib/own.h", "lib/a.c", "other/a.c"):
        write(name, "")
    write("lib/public.h", "#ifdef __cplusplus\n#endif\n")
    names = ("lib/inner.h", "lib/own.h", "lib/public.h", "lib/a.c", "other/a.c")
    shared = [name for name in names if dialect_of(name).is_also_cxx]
    assert shared == ["lib/inner.h", "lib/public.h", "lib/a.c"]
