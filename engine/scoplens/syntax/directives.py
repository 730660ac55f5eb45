"""The user's OpenMP directives, as a build with `-fopenmp` would see them.

Only the preprocessor knows which directives are compiled and what macros make of them, but its
output has no columns. So a copy of the file gets a numbered marker before each piece of text, and
the markers that come out say where each directive, and each end of its statement, came from.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from scoplens.results.places import Position, Span
from scoplens.syntax.clauses import Clause, Pragma, is_declarative, openmp_attributes, parse_pragma
from scoplens.syntax.governed import Expansion, first_statement
from scoplens.syntax.text import Range, Text, text_of
from scoplens.syntax.tokens import Token, TokenKind, encode, matching, tokenize, words
from scoplens.toolchain.compiling import preprocess, with_openmp
from scoplens.toolchain.flags import dialect
from scoplens.workspace import TranslationUnit, query

__all__ = [
    "ORPHANED",
    "Clause",
    "Directive",
    "differs_with_openmp",
    "may_have_directives",
    "pragmas_before",
    "pragmas_where",
    "read_directives",
    "with_openmp",
]

ORPHANED = "the parallel region that it belongs to is not in this function"
"""The doubt about a `for` that has no `parallel` around it."""

_SIGN = re.compile(rb"(?<![a-z])(?:ompx?|openmp)(?![a-z])|_Pragma|(?-i:PRAGMA|PARALLEL|SIMD)", re.I)
_MARKER = re.compile(rb"__scoplens_piece_(\d{1,9})_")
_OPENMP_LINE = re.compile(rb"^[ \t]*#[ \t]*pragma(?:[ \t]|\xc2\xa0)+ompx?\b(.*)", re.MULTILINE)
_PRAGMA_LINE = re.compile(rb"^[ \t]*#[ \t]*pragma\b(.*)", re.MULTILINE)
_NAMESPACE = re.compile(rb"ompx?_*(?:\s|__scoplens_piece_\d+_)*:")
_INCLUDES = ("include", "include_next", "import")
_NOWHERE = Span.at(Position(0, 0))


@dataclass(frozen=True, slots=True)
class Directive:
    span: Span
    """From the `#`; or the `_Pragma` or macro that makes it. At 0:0 if it is in a header."""
    words: tuple[str, ...]
    """Such as ("parallel", "for", "simd")."""
    argument: tuple[str, ...] = ()
    """The names in `critical(x)` or `threadprivate(a, b)`."""
    clauses: tuple[Clause, ...] = ()
    """With their macros expanded."""
    statement: Span | None = None
    """The statement that it governs, after any further pragmas; None if it stands alone."""
    well_formed: bool = True
    is_attribute: bool = False
    """Whether it is written as in `[[omp::directive(parallel for)]]`."""

    @property
    def is_declarative(self) -> bool:
        return is_declarative(self.words)

    @property
    def depth(self) -> int:
        """How many loops of a nest belong to it; all, if `collapse` has more than a number."""
        counts = [e.items[0] for e in self.clauses if e.name in ("collapse", "ordered") and e.items]
        return max((int(each) if each.isdecimal() else sys.maxsize for each in counts), default=1)


def may_have_directives(unit: TranslationUnit) -> bool:
    return _SIGN.search(unit.source.text) is not None


@query(keep=32)
def read_directives(unit: TranslationUnit) -> tuple[Directive, ...]:
    """The directives in the code that is compiled, in order."""
    if not may_have_directives(unit):
        return ()
    text = text_of(unit)
    pieces, marked = _with_markers(unit)
    output = preprocess(with_openmp(marked)) or preprocess(marked) or b""
    expanded = _Preprocessed(pieces, _MARKER.split(output))
    found = [*_pragmas(text, expanded)]
    if _NAMESPACE.search(output):
        found = sorted([*found, *_attributes(text, expanded)], key=lambda each: each.span.start)
    return tuple(_with_delimited_statements(found))


def pragmas_where(
    unit: TranslationUnit, is_wanted: Callable[[list[Token]], bool]
) -> Iterator[tuple[Span, list[Token]]]:
    """The file's own pragmas of any kind that are compiled, with the words after `#pragma`."""
    pieces, marked = _with_markers(unit)
    threaded = preprocess(with_openmp(marked)) if may_have_directives(unit) else None
    output = threaded or preprocess(marked) or b""
    if not any(is_wanted(words(line)) for line in set(_PRAGMA_LINE.findall(output))):
        return
    expanded = _Preprocessed(pieces, _MARKER.split(output))
    for expansion in map(expanded.expansion, range(0, len(expanded.parts), 2)):
        for written in map(words, _PRAGMA_LINE.findall(expansion.text)):
            if expansion.origin and is_wanted(written):
                yield text_of(unit).span(expansion.origin), written


def differs_with_openmp(unit: TranslationUnit) -> bool:
    """Whether it has directives, and the preprocessor makes other code of it with `-fopenmp`."""
    if not read_directives(unit) or dialect(unit.options.flags).openmp:
        return False
    _, marked = _with_markers(unit)
    output = preprocess(with_openmp(marked))
    return output is None or output != preprocess(marked)


def pragmas_before(text: Text, offset: int) -> tuple[Range, ...]:
    """Each `#pragma`, `_Pragma` and `[[ ]]` straight before the statement there, active or not."""
    index = text.index(offset)
    found = []
    while index and text.code[index - 1].text in (")", "]"):
        opening = matching(text.code, index - 1)
        if opening and text.code[opening - 1].text == "_Pragma":
            opening -= 1
        elif not opening or not text.code[opening].text == text.code[opening + 1].text == "[":
            break
        found.append(Range(text.code[opening].start, text.code[index - 1].end))
        index = opening
    found += [
        Range(token.start, token.end)
        for token in text.tokens_in(Range(text.code[index - 1].end if index else 0, offset))
        if token.kind is TokenKind.DIRECTIVE and text.directive_name(token) == "pragma"
    ]
    return tuple(sorted(found))


@dataclass(slots=True)
class _TokenGroup:
    """A token with the parentheses that follow it, so that no marker splits a macro's call."""

    start: int
    end: int
    is_line: bool = False
    own: bool = True
    """False for an `#include`, whose expansion is another file's text."""


@dataclass(frozen=True, slots=True)
class _Preprocessed:
    pieces: list[_TokenGroup]
    parts: list[bytes]
    """What the preprocessor has written, with a marker's number between each two parts."""

    def expansion(self, index: int) -> Expansion:
        number = int(self.parts[index - 1]) if index else len(self.pieces)
        piece = self.pieces[number] if number < len(self.pieces) else None
        origin = Range(piece.start, piece.end) if piece and piece.own else None
        return Expansion(origin, self.parts[index])


@query(keep=1)
def _with_markers(unit: TranslationUnit) -> tuple[list[_TokenGroup], TranslationUnit]:
    text = text_of(unit)
    pieces = _pieces(text)
    return pieces, unit.with_text(_marked(text, pieces))


def _pieces(text: Text) -> list[_TokenGroup]:
    pieces: list[_TokenGroup] = []
    depths: list[int] = []
    depth = 0
    callable_before = False
    for token in text.tokens:
        kind, start, end, spelling = token
        if kind is TokenKind.DIRECTIVE:
            name = text.directive_name(token)
            if name == "pragma" or name in _INCLUDES:
                pieces.append(_TokenGroup(start, end, is_line=True, own=name == "pragma"))
            # Each branch of an #if may open the same parenthesis.
            elif name.startswith("if"):
                depths.append(depth)
            elif name.startswith("el") and depths:
                depth = depths[-1]
            elif name == "endif" and depths:
                depths.pop()
            callable_before = False
        elif kind is not TokenKind.COMMENT:
            inside = depth > 0 or (spelling == "(" and callable_before)
            if inside and not pieces[-1].is_line:
                pieces[-1].end = end
            else:
                pieces.append(_TokenGroup(start, end))
            if inside:
                depth += (spelling == "(") - (spelling == ")")
            callable_before = token.is_identifier or (inside and spelling == ")")
    return pieces


def _marked(text: Text, pieces: list[_TokenGroup]) -> bytes:
    parts = []
    done = 0
    for number, piece in enumerate(pieces):
        before, gap = text.data[done : piece.start], b"\n" if piece.is_line else b" "
        parts.append(b"%s __scoplens_piece_%d_%s" % (before, number, gap))
        done = piece.start
    # An included file is followed by the rest of its includer, which belongs to no piece.
    last = b"\n\n__scoplens_piece_%d_\n" % len(pieces)
    return b"".join([*parts, text.data[done:], last])


def _pragmas(text: Text, output: _Preprocessed) -> Iterator[Directive]:
    for index in [index for index, part in enumerate(output.parts) if b"omp" in part]:
        expansion = output.expansion(index)
        for line in _OPENMP_LINE.finditer(expansion.text):
            rest = Expansion(expansion.origin, expansion.text[line.end() :])
            later = map(output.expansion, range(index + 2, len(output.parts), 2))
            pragma = parse_pragma(words(line[1]))
            yield from _placed(text, pragma, expansion.origin, chain([rest], later))


def _attributes(text: Text, output: _Preprocessed) -> Iterator[Directive]:
    expansions = map(output.expansion, range(0, len(output.parts), 2))
    placed = [
        (token, each.origin)
        for each in expansions
        for token in tokenize(each.text)
        if token.kind is not TokenKind.DIRECTIVE
    ]
    for attribute in openmp_attributes([token for token, _ in placed]):
        first, last = placed[attribute.first][1], placed[attribute.last][1]
        origin = Range(first.start, last.end) if first and last else None
        later = (Expansion(at, encode(token.text)) for token, at in placed[attribute.last + 1 :])
        for directive in _placed(text, attribute.pragma, origin, later):
            yield replace(directive, is_attribute=True)


def _placed(
    text: Text, pragma: Pragma, origin: Range | None, later: Iterator[Expansion]
) -> Iterator[Directive]:
    """Nothing for a header's directive, unless it gives each thread its own variable."""
    directive = Directive(
        text.span(origin) if origin else _NOWHERE,
        pragma.words,
        pragma.argument,
        tuple(written.clause for written in pragma.clauses),
        well_formed=pragma.well_formed,
    )
    if origin is None:
        if pragma.words == ("threadprivate",):
            yield directive
    elif pragma.stands_alone:
        yield directive
    elif statement := first_statement(later):
        yield replace(directive, statement=text.span(statement))
    else:
        yield replace(directive, well_formed=False)


def _with_delimited_statements(directives: Iterable[Directive]) -> list[Directive]:
    """`begin metadirective` governs all that stands before its `end metadirective`."""
    found = list(directives)
    waiting = []
    for index, each in enumerate(found):
        if each.words == ("begin", "metadirective"):
            waiting.append(index)
        elif each.words == ("end", "metadirective") and waiting:
            begin = waiting.pop()
            if (statement := found[begin].statement) and statement.end < each.span.start:
                whole = Span(statement.start, each.span.start)
                found[begin] = replace(found[begin], statement=whole)
    return found
