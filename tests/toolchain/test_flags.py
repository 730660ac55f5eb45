import pytest

from scoplens.results.inputs import ScoplensError
from scoplens.toolchain.flags import STAND_IN_HEADERS, clang_flags, dialect


def rewritten(flags):
    *kept, last = clang_flags(flags.split())
    assert last == f"-idirafter{STAND_IN_HEADERS}"
    return " ".join(kept)


@pytest.mark.parametrize(
    "flags",
    [
        "-O3 -Os -g3 -c -S -pipe -Wall -Werror -pedantic-errors -fPIC -flto main.c -lm",
        "-o out.o -oout.o -MD -MMD -MP -MF deps.d -MT target -MJ entry.json -Wp,-MD,deps.d",
        "-save-temps -ftime-trace -fsave-optimization-record --coverage -fprofile-generate",
        "-fsanitize=address,undefined -ftrapv -finstrument-functions -ftrivial-auto-var-init=zero",
        "-fplugin=a.so -fpass-plugin=a.so -Xclang -load -Xclang a.so -B tools --config a @more",
        "-Xclang -DA -mllvm -DB -Xlinker -DC -x c++ -include-pch a.pch",
        "-fno-tree-vectorize -fopt-info-vec --param max-unroll-times=2",
        "-module-dependency-dir -DA -module-file-info --target=../../a -std=gnu++17",
        "-D@more -U @more -Wp,-D@more -mmlir -DA -multiply_defined --target=nvptx64-nvidia-cuda",
        "-fopenmp-simd -fopenmp -fno-openmp",
    ],
)
def test_dropped(flags):
    assert rewritten(flags) == ""


@pytest.mark.parametrize(
    "flags",
    [
        "-DN=4 -UN -I/include -isystem/system -std=gnu89 -pthread -nostdinc",
        "-m32 -march=native -mavx2 --target=arm-linux-gnueabihf",
        "-fno-strict-aliasing -funsigned-char -fshort-enums -ffast-math -fno-builtin-sqrt",
    ],
)
def test_kept(flags):
    assert rewritten(flags) == flags


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-D N=4 -I /include -target i686-linux-gnu", "-DN=4 -I/include --target=i686-linux-gnu"),
        ("-Wp,-DA,-UB", "-DA -UB"),
        ("-Ofast -ansi --std=c11", "-ffast-math -std=c89 -std=c11"),
        ("-fopenmp", "-D_OPENMP=202011"),
        ("-fopenmp=libgomp", "-D_OPENMP=202011"),
    ],
)
def test_respelled(flags, expected):
    assert rewritten(flags) == expected


def test_paths_are_anchored_in_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here.h").touch()
    assert rewritten("-Iinc -include here.h -include stdio.h") == (
        f"-I{tmp_path}/inc -include{tmp_path}/here.h -includestdio.h"
    )
    assert rewritten("-I@a -imacros @b") == f"-I{tmp_path}/@a -imacros{tmp_path}/@b"


def test_a_missing_value_is_reported():
    with pytest.raises(ScoplensError, match="'-I' needs a value"):
        clang_flags(["-I"])


def test_the_default_dialect():
    default = dialect([])
    assert default.has_c99
    assert not (default.openmp or default.reassociates or default.wraps or default.is_also_cxx)


@pytest.mark.parametrize(
    ("flags", "field", "expected"),
    [
        ("-fopenmp", "openmp", True),
        ("-fopenmp -fno-openmp", "openmp", False),
        ("-fopenmp-simd", "openmp", False),
        ("-ffast-math", "reassociates", True),
        ("-Ofast", "reassociates", True),
        ("-Ofast -O2", "reassociates", False),
        ("-fno-fast-math -Ofast", "reassociates", False),
        ("-fassociative-math", "reassociates", True),
        ("-ffast-math -fno-associative-math", "reassociates", False),
        ("-std=gnu89", "has_c99", False),
        ("-ansi", "has_c99", False),
        ("-std=iso9899:199409", "has_c99", False),
        ("-std=iso9899:1999", "has_c99", True),
        ("-std=c90 -std=c11", "has_c99", True),
        ("-fwrapv", "wraps", True),
        ("-fno-strict-overflow", "wraps", True),
        ("-fwrapv -fno-wrapv", "wraps", False),
        ("-o -fwrapv", "wraps", False),
    ],
)
def test_dialect(flags, field, expected):
    assert getattr(dialect(flags.split()), field) is expected
