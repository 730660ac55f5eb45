import subprocess
from functools import partial

import pytest

from scoplens.results.inputs import Options
from scoplens.syntax.declarators import CannotQualify, qualify
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.macros import is_macro
from scoplens.syntax.text import Text
from scoplens.syntax.tree import read_declarations
from tests.engine import unit_of
from tests.syntax.sources import source_of

PRELUDE = """typedef float *vector;
typedef float row[4];
#define REAL float
#define POINTER float *
#define ARRAY(name) name[4]
#define DIMENSIONS [4][4]
"""


def qualified(code, indices=(0,), *, c99=True, clang=None):
    source, options = source_of(PRELUDE + code), Options(clang)
    (declaration,) = read_declarations(unit_of(source, options), "f")
    add = partial(qualify, in_brackets=c99, is_macro=partial(is_macro, unit_of(source, options)))
    word = "restrict" if c99 else "__restrict"
    edits = [edit for index in indices for edit in add(Text(source.text), declaration, index, word)]
    return apply_edits(source.text, dict.fromkeys(edits)).decode().removeprefix(PRELUDE)


def compiles(code, standard):
    command = ["gcc", f"-std={standard}", "-pedantic-errors", "-fsyntax-only", "-xc", "-"]
    return subprocess.run(command, input=PRELUDE + code, text=True).returncode == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("float *a", "float *restrict a"),
        ("float* a", "float* restrict a"),
        ("REAL *const a", "REAL *const restrict a"),
        ("float **a", "float **restrict a"),
        ("float *(a)", "float *restrict (a)"),
        ("float (*a)[4]", "float (*restrict a)[4]"),
        ("float a[]", "float a[restrict]"),
        ("float a[static 4][2]", "float a[restrict static 4][2]"),
        ("float *a[]", "float *a[restrict]"),
        ("vector a", "vector restrict a"),
        ("POINTER a", "POINTER restrict a"),
        ("row *a", "row *restrict a"),
        ("float *", "float *restrict"),
        ("vector", "vector restrict"),
        ("float (*)[4]", "float (*restrict)[4]"),
        ("float [][4]", "float [restrict][4]"),
    ],
)
def test_each_way_to_declare_a_pointer(before, after):
    assert qualified(f"void f({before}, int n);") == f"void f({after}, int n);"
    assert compiles(f"void f({before}); void f({after});", "c99")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("float a[]", "float *__restrict a"),
        ("float a[8][4]", "float (*__restrict a)[4]"),
        ("float [][4]", "float (*__restrict)[4]"),
    ],
)
def test_before_c99_an_array_becomes_a_pointer(before, after):
    assert qualified(f"void f({before});", c99=False) == f"void f({after});"
    assert compiles(f"void f({before}); void f({after});", "c89")


@pytest.mark.parametrize(
    ("before", "indices", "after"),
    [
        ("float *b, *a, *c;", [0], "float *b, *__restrict a, *c;"),
        ("vector a, b, c;", [1], "vector a; vector __restrict b; vector c;"),
        ("vector a,b,c;", [0, 1], "vector __restrict a; vector __restrict b; vector c;"),
    ],
)
def test_old_style_definitions(before, indices, after):
    result = qualified(f"void f(a, b, c) {before} {{}}", indices, c99=False)
    assert result == f"void f(a, b, c) {after} {{}}"
    assert compiles(result, "c89")


def test_every_clang_places_an_unnamed_parameter(each_clang):
    assert qualified("void f(float *);", clang=each_clang) == "void f(float *restrict);"


@pytest.mark.parametrize(
    ("parameter", "reason"),
    [
        ("REAL ARRAY(a)", "through a macro"),
        ("float a DIMENSIONS", "through a macro"),
        ("row a", "array type 'row'"),
        ("float *restrict a", "already"),
    ],
)
def test_declarations_that_take_no_qualifier(parameter, reason):
    with pytest.raises(CannotQualify, match=reason):
        qualified(f"void f({parameter});")
