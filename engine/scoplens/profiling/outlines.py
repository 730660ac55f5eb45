"""A file's functions and loops, from its tokens. That needs no flags, and works on any text."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from scoplens.results.places import Position, Span
from scoplens.syntax.extents import LOOP_WORDS, named_functions, statement_at
from scoplens.syntax.generated import is_openmp
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind, encode, joined, matching

_HEADER_LENGTH = 120


@dataclass(frozen=True, slots=True)
class WrittenLoop:
    span: Span
    first_line: int
    """Of its OpenMP directive, if it has one: compilers put the loop's control there."""
    header: str
    parent: int | None
    """An index into its function's loops."""


@dataclass(frozen=True, eq=False)
class WrittenFunction:
    text: Text
    range: Range
    name: str

    @cached_property
    def span(self) -> Span:
        return self.text.span(self.range)

    @cached_property
    def tokens(self) -> list[Token]:
        return [e for e in self.text.tokens_in(self.range) if e.kind is not TokenKind.COMMENT]

    @cached_property
    def digest(self) -> str:
        return digest_of(encode(" ".join(self._words())))

    @cached_property
    def loops(self) -> list[WrittenLoop]:
        """In source order."""
        text = self.text
        found: list[WrittenLoop] = []
        endings: set[int] = set()
        body = next((n for n, each in enumerate(self.tokens) if each.text == "{"), 0)
        for index, token in enumerate(self.tokens[body:], body):
            if token.start in endings or not _may_start_loop(text, token):
                continue
            if (statement := statement_at(text, token.start)) is None:
                continue
            header = text.code_in(text.range(text.header_span(text.position(token.start))))
            if token.text == "do":
                ending = text.code_in(Range(statement.branches[0].range.end, statement.range.end))
                endings.update(each.start for each in ending)
                if [each.text for each in ending[1:4]] == ["(", "0", ")"]:
                    continue
                header = (token, token._replace(start=token.end + 1, text="..."), *ending[:-1])
            elif statement.range.end <= header[-1].end:
                continue
            span = text.span(Range(token.start, min(statement.range.end, self.range.end)))
            around = (n for n in reversed(range(len(found))) if span.start in found[n].span)
            first = self._first_line(index)
            found.append(WrittenLoop(span, first, _spelled(header), next(around, None)))
        return found

    def position_of(self, token: int) -> Position:
        return self.text.position(self.tokens[token].start)

    def _first_line(self, index: int) -> int:
        first = index
        while index and self.tokens[index - 1].kind is TokenKind.DIRECTIVE:
            index -= 1
            first = index if is_openmp(self.tokens[index]) else first
        return self.position_of(first).line

    def _words(self) -> Iterator[str]:
        for token in self.tokens:
            is_directive = token.kind is TokenKind.DIRECTIVE
            yield from (
                e.text for e in (self.text.directive_words(token) if is_directive else [token])
            )


def functions_in(data: bytes) -> list[WrittenFunction]:
    text = Text(data)
    return [WrittenFunction(text, part, name) for name, part in named_functions(text)]


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _may_start_loop(text: Text, token: Token) -> bool:
    """A keyword, or a macro such as `FOREACH(x, list)` that a statement follows."""
    if token.text in LOOP_WORDS:
        return True
    if not token.is_identifier or token.text == "_Pragma":
        return False
    code, at = text.code, text.index(token.start)
    if at + 1 == len(code) or code[at + 1].text != "(":
        return False
    closing = matching(code, at + 1)
    following = code[closing + 1] if closing and closing + 1 < len(code) else None
    return following is not None and (following.text == "{" or following.kind is TokenKind.NAME)


def _spelled(header: Sequence[Token]) -> str:
    words = joined(header)
    return words if len(words) <= _HEADER_LENGTH else words[: _HEADER_LENGTH - 3] + "..."
