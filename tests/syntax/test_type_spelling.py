"""Types are spelled as they were written, or else taken from an expression."""

import subprocess

import pytest

from scoplens.results.inputs import Options, Source
from scoplens.syntax.nodes import NodeKind
from scoplens.syntax.tree import read_function
from scoplens.syntax.type_spelling import TypeSpeller
from tests.engine import unit_of

HEADER = """\
#ifndef GRID_H
#define GRID_H
#include <stddef.h>
#define REAL float
#define INDEX unsigned long
#define POINTER REAL *
#define EXTERN extern
#define N 8
#define MATRIX(name, size) name[size][size]
enum { WIDTH = 4 };
typedef int index_t;
typedef REAL *vector;
typedef const REAL fixed_t;
typedef struct {
  int len;
  INDEX stride, size;
  REAL *data, (*rows)[N + 1];
  REAL *restrict own;
  struct { REAL inner; };
#ifdef WIDE
  long chosen;
#else
  int chosen;
#endif
} grid;
struct other { REAL len; };
EXTERN REAL table[N][WIDTH];
INDEX count(void);
#define T short
struct early { T value; };
#undef T
#define T double
#endif
"""
HEAD = """\
#include "grid.h"
void f(const grid *g, const REAL *a, vector v, POINTER p, REAL MATRIX(m, N), REAL b[][N],
       size_t z, index_t k, long int plain, fixed_t *c, struct early *e, void *raw) {
  static REAL one, t[WIDTH];
  int i = 0;
"""
CASES = {
    "i": ("int", False),
    "z": ("size_t", False),
    "plain": ("long", False),
    "i + plain": ("long", False),
    "k < i": ("int", False),
    "g->len": ("int", False),
    "k": ("index_t", True),
    "k + 1": ("__typeof__((k + 1))", True),
    "a": ("const REAL *", True),
    "a[i]": ("REAL", True),
    "*(a + i)": ("REAL", True),
    "&one": ("REAL *", True),
    "t": ("REAL[WIDTH]", True),
    "b": ("REAL (*)[N]", True),
    "m[i][i]": ("REAL", True),
    "m": ("__typeof__(m)", True),
    "v": ("vector", True),
    "v[i]": ("__typeof__(v[0])", True),
    "p": ("__typeof__(p)", True),
    "c[i]": ("__typeof__(+c[0])", True),
    "g->size": ("INDEX", True),
    "g->data": ("REAL *", True),
    "g->own": ("REAL *", True),
    "g->rows": ("REAL (*)[N + 1]", True),
    "g->inner": ("REAL", True),
    "g->chosen": ("__typeof__(+g->chosen)", True),
    "e->value": ("__typeof__(e->value)", True),
    "table[i]": ("REAL[WIDTH]", True),
    "count()": ("INDEX", True),
    "(INDEX)i": ("INDEX", True),
    "((REAL *)raw)[i]": ("REAL", True),
}


def spelled(folder, head, expressions):
    (folder / "grid.h").write_text(HEADER)
    text = head + "".join(f"  (void)({each});\n" for each in expressions) + "}\n"
    source, options = Source(folder / "case.c", text.encode()), Options()
    function = read_function(unit_of(source, options), "f")
    found = {}
    casts = [each for each in function.body.children if each.kind is NodeKind.CAST]
    for expression, cast in zip(expressions, casts, strict=True):
        speller = TypeSpeller(unit_of(source, options), function, cast)
        found[expression] = str(speller.spell(cast.children[0])), speller.is_named(cast.children[0])
    return found


def test_types_are_spelled_as_written(tmp_path):
    assert spelled(tmp_path, HEAD, list(CASES)) == CASES


def test_the_spellings_are_the_types(tmp_path):
    (tmp_path / "grid.h").write_text(HEADER)
    tests = "".join(
        f'_Static_assert(__builtin_types_compatible_p(__typeof__({each}), {type_}), "{each}");\n'
        for each, (type_, _) in CASES.items()
    )
    (tmp_path / "case.c").write_text(f"{HEAD}{tests}}}\n")
    subprocess.run(["gcc", "-fsyntax-only", "case.c"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    "hiding",
    ["typedef char index_t;", "int index_t = 0;", "enum { index_t };"],
)
def test_a_name_that_means_something_else_is_not_used(tmp_path, hiding):
    assert spelled(tmp_path, f"{HEAD}  {hiding}\n", ["k"]) == {"k": ("__typeof__(k)", True)}


def test_a_macro_that_the_function_redefines_is_not_used(tmp_path):
    head = f"{HEAD}#undef REAL\n#define REAL float\n"
    assert spelled(tmp_path, head, ["one"]) == {"one": ("__typeof__(one)", True)}


def test_a_declaration_that_an_if_chooses_is_named(tmp_path):
    head = f"{HEAD}#ifdef WIDE\n  double s;\n#else\n  float s;\n#endif\n"
    assert spelled(tmp_path, head, ["s"]) == {"s": ("__typeof__(s)", True)}
