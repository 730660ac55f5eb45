import pytest

from scoplens.fixes.editing.naming import FreshNames
from scoplens.results.inputs import Options
from scoplens.syntax.c_types import Type
from scoplens.syntax.loops import find_loop
from scoplens.syntax.nodes import NodeKind, StorageClass
from scoplens.syntax.outline import read_outline
from scoplens.syntax.text import Text
from scoplens.syntax.tree import read_function
from tests.engine import unit_of
from tests.syntax.sources import source_of

MACROS = """
#define N 4
#define SUM 1 + 2
#define ID(x) x
#define STEP(x) x++;
#define EACH(i) for (i = 0; i < 3; i++)
#define THEN_CLEAR(x) x++; x = 0
"""


def loop_in(body, clang=None):
    """The loop after the `@`, in a function with that body."""
    marked = f"{MACROS}int g; void f(int n, int i, int *a) {{ {body} }}"
    source = source_of(marked.replace("@", ""))
    return find_loop(
        unit_of(source, Options(clang)), "f", Text(source.text).position(marked.index("@"))
    )


def test_the_parts_of_a_loop(each_clang):
    loop = loop_in("@for (int j = 0; j < N; /* none */) a[j++] = ID(g) ; n++;", each_clang)
    text, layout = loop.function.text, loop.layout
    assert text[layout.statement] == "for (int j = 0; j < N; /* none */) a[j++] = ID(g) ;"
    assert [text[part] for part in (layout.init, layout.condition, layout.increment)] == [
        "int j = 0",
        "j < N",
        "",
    ]
    assert text[layout.body] == "a[j++] = ID(g) ;"
    assert loop.increment is None
    assert [each.name for each in loop.declared] == ["j"]
    assert [(each.name, each.storage) for each in loop.outer_variables] == [
        ("a", StorageClass.PARAMETER),
        ("g", StorageClass.GLOBAL),
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "do n--; while (n);",
        "while (n) { n--; }",
        "while (n--);",
        "while (n) if (i) n--; else { i++; }",
        "while (n) STEP(n)",
        "while (n) EACH(i) n--;",
        "while (n) {\n#if 1\nn--;\n#endif\n}",
    ],
)
def test_the_true_end_of_a_loop(statement):
    loop = loop_in(f"@{statement} g++;")
    assert loop.function.text[loop.layout.statement] == statement


@pytest.mark.parametrize(
    "body",
    [
        "@EACH(i) n++;",
        "ID(@while (n) n--;)",
        "@while (n) THEN_CLEAR(n);",
        "\n#if 1\n@while (n)\n#else\nwhile (i)\n#endif\nn--;",
    ],
)
def test_a_loop_that_is_not_written_out_has_no_layout(body):
    assert loop_in(body).layout is None


def test_what_a_loop_holds():
    loop = loop_in(
        """switch (n) { case 0: @while (n) {
             static int calls; case 1: inside: if (i) goto inside; if (g) goto out;
             switch (i) { case 2: break; default: continue; }
             for (;;) { if (i) continue; break; }
             if (calls) break; else return;
           } } out:;"""
    )
    assert [node.kind for node in loop.exits] == [NodeKind.GOTO, NodeKind.BREAK, NodeKind.RETURN]
    assert [node.name for node in loop.labels] == ["inside"]
    assert [each.name for each in loop.statics] == ["calls"]
    assert (len(loop.outer_cases), len(loop.continues), len(loop.inner)) == (1, 1, 1)
    assert loop.is_labelled and not loop.is_braceless_body


def test_a_braceless_body():
    loop = loop_in("while (n--)\n#pragma unroll\n@while (i--);")
    assert loop.is_braceless_body
    assert [outer.keyword for outer in loop.enclosing] == ["while"]


def test_names_are_bound_by_scope():
    loop = loop_in("{ int g; } long m; { float n = 1; @for (;;) { int v[i]; n++; } } int late;")
    visible = loop.function.visible(loop.node)
    assert set(visible) == {"n", "i", "a", "m"}
    assert visible["n"].type.is_floating
    assert loop.outer_variables == (visible["i"], visible["n"])


def test_text_that_a_macro_shares_with_its_neighbours_is_not_a_nodes_own():
    loop = loop_in("@while (n * SUM) g = ID(a[i]) + N;")
    text = loop.function.text
    (product,) = (node for node in loop.node.walk() if node.name == "*")
    (element,) = loop.node.find(NodeKind.SUBSCRIPT)
    assert product.written is None
    assert text[loop.condition.written] == "n * SUM"
    assert (text[element.written], element.in_argument) == ("a[i]", True)


def test_prototypes_and_calls(tmp_path):
    (tmp_path / "h.h").write_text("int f(int);\n")
    code = '#include "h.h"\nint f(int);\nint g(void) { int f(int); return 0; }\n'
    source = source_of(code + "int f(n) int n; { return g() + f(n); }", tmp_path)
    function = read_function(unit_of(source, Options()), "f")
    assert [node.range is not None for node in function.prototypes] == [False, True, True]
    assert [call.callee for call in function.body.find(NodeKind.CALL)] == ["g", "f"]
    assert read_function(unit_of(source, Options()), "missing") is None


@pytest.mark.parametrize(
    ("spelling", "declared"),
    [
        ("const size_t", "const size_t x"),
        ("const float *restrict", "const float *const x"),
        ("float (*)[4]", "float (*const x)[4]"),
        ("int *const *", "int *const *const x"),
    ],
)
def test_declaring_a_copy(spelling, declared):
    assert Type(spelling, spelling).declare("x", const=True) == declared


def test_kinds_of_type():
    def kinds(spelling):
        type_ = Type("alias", spelling)
        return [type_.is_pointer, type_.is_array, type_.is_integer, type_.leads_only_to_numbers]

    assert kinds("const unsigned long") == [False, False, True, True]
    assert kinds("float (*)[4]") == [True, False, False, True]
    assert kinds("float *[4]") == [False, True, False, False]
    assert kinds("struct (unnamed struct at a.c:1:2) *") == [True, False, False, False]
    assert kinds("int (*)(int)") == [True, False, False, False]


def test_the_outline():
    code = """#define CALL leaf(0, 0)
    typedef struct { int n, *p; union { int u, v; }; } box;
    int leaf(a, b) int a; int (*b)(); { return a; }
    __attribute__((cold)) static void (*pick(void))(int) { CALL; return 0; }
    int (*table[])() = {leaf}, plain;
    int (wrapped)(box *b) { return b->n; }"""
    outline = read_outline(unit_of(source_of(code), Options()))
    assert [each.name for each in outline.definitions] == ["leaf", "pick", "table", "wrapped"]
    assert [each.name for each in outline.users("leaf")] == ["pick", "table"]
    assert outline.members_of("box") == ("n", "p", "")
    assert outline.are_apart("n", "u") and not outline.are_apart("u", "v")


def test_fresh_names(tmp_path):
    (tmp_path / "h.h").write_text("#define size 1\n#define USE hidden\nextern int count;\n")
    code = """#include "h.h"
    struct s { int len; };
    void other(int rows) {}
    int f(struct s *p, int hidden) { return p->len; }"""
    source = source_of(code, tmp_path)
    names = FreshNames(unit_of(source, Options()), read_function(unit_of(source, Options()), "f"))
    wishes = ["len", "len", "rows", "size", "count", "hidden", "int"]
    expected = ["len", "len2", "rows", "size2", "count2", "hidden2", "int2"]
    assert [names.fresh(wish) for wish in wishes] == expected
