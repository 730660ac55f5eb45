import re

import pytest

from scoplens.results.inputs import Options
from scoplens.results.places import Position, Span
from scoplens.syntax.text import Text
from scoplens.toolchain.compiling import dump_ast
from tests.engine import unit_of
from tests.syntax.sources import source_of


@pytest.mark.parametrize(
    "before",
    [b"\xef\xbb\xbf", b"\r\n\r\n\t", b"\r\r", b"\n\r", b"\f\n\f\t", b"/* \xe9 */", b"\\\n  "],
)
def test_positions_are_clangs(before):
    data = before + b"int wanted;"
    dump = dump_ast(unit_of(source_of(data), Options()), "wanted")
    line, column = re.search(r'"line": (\d+),\s*"col": (\d+)', dump).groups()
    position = Position(int(line), int(column))
    assert Text(data).position(data.index(b"wanted")) == position
    assert Text(data).offset(position) == data.index(b"wanted")


def test_a_position_outside_the_text_gives_the_nearest_offset():
    text = Text(b"ab\r\ncd")
    assert [text.offset(Position(*at)) for at in ((0, 0), (1, 9), (2, 0), (7, 1))] == [0, 2, 4, 6]


def test_lines():
    text = Text(b"\xef\xbb\xbf  a\r\n\t b c")
    assert (text.indentation(5), text.indentation(10)) == ("  ", "\t ")
    assert (text.newline(5), text.newline(10)) == ("\r\n", "\r\n")
    assert text.starts_line(5) and text.ends_line(6)
    assert not text.starts_line(12) and not text.ends_line(11)


def spanned(method, marked):
    text = Text(marked.replace("@", "").encode())
    return text[text.range(method(text, text.position(marked.index("@"))))]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("y = p->a[i + 1].@x + 1;", "p->a[i + 1].x"),
        ("y = p->@a[i][j];", "p->a[i][j]"),
        ("y = a[@b[i]];", "b[i]"),
        ("y = 2 * @*q;", "*q"),
        ("@*q++ = 1;", "*q++"),
        ("@*(p + i) = 1;", "*(p + i)"),
        ("@*(float *)p = 1;", "*(float *)p"),
        ("y = a @* b;", "*"),
        ("if (c) (*p).@x = 1;", "(*p).x"),
        ("if (c) @*p = 1;", "*p"),
        ("y = (float)@f(x, g(y));", "f(x, g(y))"),
        ("y = f(x)->@n;", "f(x)->n"),
        ("return @(*p)[i];", "(*p)[i]"),
        ("a[i] @+= 1;", "+="),
        ("y = @a[i", "a"),
    ],
)
def test_postfix_span(marked, expected):
    assert spanned(Text.postfix_span, marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("@for (i = 0; /* ) */ f(i);\n i++) x;", "for (i = 0; /* ) */ f(i);\n i++)"),
        ("@while (a) b;", "while (a)"),
        ("@do (a)++; while (b);", "do"),
        ("@EACH(i, n) x;", "EACH(i, n)"),
    ],
)
def test_header_span(marked, expected):
    assert spanned(Text.header_span, marked) == expected


def test_token_span():
    assert spanned(Text.token_span, "a + lo@ng_name;") == "long_name"
    assert spanned(Text.token_span, "#pragma @omp for") == "omp"
    assert Text(b"a  b").token_span(Position(1, 2)) == Span.at(Position(1, 2))
