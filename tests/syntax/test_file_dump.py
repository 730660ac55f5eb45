"""A function reads the same from the dump of its whole file as from its own."""

from scoplens.results.inputs import Options, Source
from scoplens.syntax import tree
from scoplens.syntax.dump import FileDump, parse_declarations
from scoplens.syntax.text import text_of
from scoplens.toolchain.compiling import dump_ast
from tests.engine import unit_of

_HEADER = """
#define TWICE(x) ((x) + (x))
static int helper(int a) { return TWICE(a); }
int first(int);
extern int *table[2];
"""
_MAIN = b"""
#include "twice.h"
int first(int n) { return TWICE(n) + helper(n); }
#define DEFINE(name) int name(int n) { again: if (n--) goto again; return TWICE(first(n)); }
DEFINE(made)
int one, *table[2] = {&one};
int user(void) { int last(const char *); return last("\\"FunctionDecl\\",\\n  \\"loc\\""); }
int last(const char *first) { return *first; }
"""
_NAMES = ("helper", "first", "made", "user", "last")


def _unit(folder):
    (folder / "twice.h").write_text(_HEADER)
    return unit_of(Source(folder / "main.c", _MAIN), Options())


def test_every_declaration_of_a_function_or_a_global_is_found(tmp_path):
    unit = _unit(tmp_path)
    whole = FileDump(dump_ast(unit, None))
    for name in (*_NAMES, "table", "missing"):
        alone = parse_declarations(dump_ast(unit, name), name, text_of(unit))
        assert repr(whole.declarations(name, text_of(unit))) == repr(alone)
        assert bool(alone) == (name != "missing")


def test_many_functions_share_one_run_of_clang(tmp_path, monkeypatch):
    unit, filters = _unit(tmp_path), []
    monkeypatch.setattr(tree, "dump_ast", lambda u, name: filters.append(name) or dump_ast(u, name))
    assert all(tree.read_function(unit, name) for name in _NAMES)
    assert filters == [*_NAMES[:3], None]
