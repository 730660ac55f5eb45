import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoplens.results.inputs import Options
from scoplens.results.places import Position
from scoplens.syntax.clauses import parse_pragma
from scoplens.syntax.directives import Clause, pragmas_before, read_directives
from scoplens.syntax.text import Text
from scoplens.syntax.tokens import words
from tests.engine import unit_of
from tests.syntax.sources import source_of


def found(code, options=None):
    """Each directive's text, its words, and its statement's text."""
    text = Text(code.encode())
    return [
        (
            text[text.range(each.span)],
            " ".join(each.words),
            each.statement and text[text.range(each.statement)],
        )
        for each in read_directives(unit_of(source_of(code), options or Options()))
    ]


def only(line):
    (directive,) = read_directives(
        unit_of(source_of(f"#define TWO 2\n{line}\nfor (;;);"), Options())
    )
    return directive


def test_clauses(each_clang):
    code = """#define TWO 2
    # pragma omp parallel for simd private(a, b), /* why */ reduction(+ : s, h[0:n]) \\
        collapse(TWO) lastprivate(conditional: t) linear(p: 4) if(n ? 1 : 0) nowait
    for (;;);"""
    (directive,) = read_directives(unit_of(source_of(code), Options(each_clang)))
    assert directive.span.start == Position(2, 5)
    assert directive.words == ("parallel", "for", "simd")
    assert directive.well_formed
    assert directive.clauses == (
        Clause("private", None, ("a", "b")),
        Clause("reduction", "+", ("s", "h[0:n]")),
        Clause("collapse", None, ("2",)),
        Clause("lastprivate", "conditional", ("t",)),
        Clause("linear", None, ("p",), "4"),
        Clause("if", None, ("n ? 1 : 0",)),
        Clause("nowait"),
    )


def test_ordered_is_a_clause_of_a_loop_and_a_construct_by_itself():
    assert only("#pragma omp for ordered").clauses == (Clause("ordered"),)
    assert only("#pragma omp ordered").statement
    assert only("#pragma omp ordered depend(source)").statement is None


def test_arguments():
    assert only("#pragma omp critical(tally)").argument == ("tally",)
    assert only("#pragma omp threadprivate(a, b)").argument == ("a", "b")


@pytest.mark.parametrize(
    "rest", ["", "for private(", "for private()", "for private(a,)", "for reduction(s)", "for 3"]
)
def test_odd_directives_are_not_well_formed(rest):
    assert not only(f"#pragma omp {rest}").well_formed


@pytest.mark.parametrize(
    "statement",
    [
        "for (i = 0; i < n; i++) if (a) b; else if (c) d; else { e; }",
        "if (a) do x; while (b); else y;",
        "(*p)++;",
        "again: switch (a) case 1: b;",
        "x = (struct s){1, 2};",
        "for (;;) {\n#if 0\n{\n#endif\n}",
        "for (;;) STEP(a)",
        "EACH(i) BEGIN a; END",
    ],
)
def test_the_statement_ends_where_the_compiler_ends_it(statement):
    macros = "#define STEP(x) { x++; }\n#define EACH(i) for (;;)\n#define BEGIN {\n#define END }\n"
    code = f"{macros}#pragma omp single\n{statement} after;"
    assert found(code) == [("#pragma omp single", "single", statement)]


def test_only_compiled_directives_count_and_openmp_is_taken_to_be_on():
    code = """
    /* #pragma omp task */
    #if 0
    #pragma omp single
    #endif
    #ifdef _OPENMP
    #pragma omp parallel
    #endif
    #line 900
    #pragma omp for // rows
    #pragma GCC ivdep
    for (;;) a;
    #pragma omp barrier
    """
    assert found(code) == [
        ("#pragma omp parallel", "parallel", "for (;;) a;"),
        ("#pragma omp for", "for", "for (;;) a;"),
        ("#pragma omp barrier", "barrier", None),
    ]


def test_directives_from_macros(each_clang):
    code = """
    #define DO(x) _Pragma(#x)
    #define THREADS(i) DO(omp parallel for) for (i = 0; i < 9; i++)
    DO(omp simd) for (;;) a;  THREADS(j) b;  _Pragma("omp atomic") c++;
    """
    assert found(code, Options(each_clang)) == [
        ("DO(omp simd)", "simd", "for (;;) a;"),
        ("THREADS(j)", "parallel for", "THREADS(j) b;"),
        ('_Pragma("omp atomic")', "atomic", "c++;"),
    ]


def test_of_a_header_only_threadprivate_counts(tmp_path):
    (tmp_path / "h.h").write_text("#pragma omp threadprivate(g)\n#pragma omp declare simd\n")
    source = source_of('#include "h.h"\n#pragma omp barrier\n', tmp_path)
    private, barrier = read_directives(unit_of(source, Options()))
    assert (private.argument, private.span.start) == (("g",), Position(0, 0))
    assert barrier.words == ("barrier",)


def test_clang_is_not_run_without_a_sign_of_openmp():
    assert read_directives(unit_of(source_of("int compare;"), Options("no-such-clang"))) == ()


def test_pragmas_before_a_loop():
    text = Text(b'#pragma a\nx;\n#if 0\n#pragma b\n#endif\n_Pragma("c") /**/ for (;;) while (1);')
    before = pragmas_before(text, text.data.index(b"for"))
    assert [text[part] for part in before] == ["#pragma b", '_Pragma("c")']
    assert pragmas_before(text, text.data.index(b"while")) == ()


PIECES = ["parallel", "for", "critical", "reduction", "linear", "a", "+", *"(),:?[]\"'"]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_any_text_parses_and_the_parts_lie_where_they_are_said_to(pieces):
    line = " ".join(pieces)
    pragma = parse_pragma(words(line.encode()))
    for written in pragma.clauses:
        assert line[written.range.start :].startswith(written.clause.name)
        if pragma.well_formed:
            assert tuple(line[at.start : at.end] for at in written.items) == written.clause.items


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.sampled_from(["\n#pragma omp for\n", "if", "do", "else", "a", *"(){};:"])))
def test_a_statement_follows_its_directive_in_any_text(pieces):
    directives = read_directives(unit_of(source_of(" ".join(pieces)), Options()))
    assert len(directives) == pieces.count("\n#pragma omp for\n")
    for each in directives:
        assert each.statement.start >= each.span.end if each.statement else not each.well_formed
