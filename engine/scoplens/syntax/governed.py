"""Finds the statement that a directive governs, in preprocessed text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from scoplens.syntax.text import Range
from scoplens.syntax.tokens import CLOSERS, OPENERS, Token, TokenKind, tokenize


@dataclass(frozen=True, slots=True)
class Expansion:
    """Some preprocessed text, and the part of the file that it came from, if any."""

    origin: Range | None
    text: bytes


def first_statement(expansions: Iterator[Expansion]) -> Range | None:
    """Its extent in the file; None if it is incomplete."""
    return _GovernedStatement(expansions).read()


class _GovernedStatement:
    def __init__(self, expansions: Iterator[Expansion]) -> None:
        self._tokens: Iterator[tuple[Token, Range | None]] = (
            (token, expansion.origin)
            for expansion in expansions
            for token in tokenize(expansion.text)
            if token.kind not in (TokenKind.DIRECTIVE, TokenKind.COMMENT)
        )
        self._next = next(self._tokens, None)
        self._last: Range | None = None

    def read(self) -> Range | None:
        self._skip_attributes()
        first = self._next[1] if self._next else None
        complete = self._skip_statement()
        return Range(first.start, self._last.end) if complete and first and self._last else None

    def _peek(self) -> str:
        return self._next[0].text if self._next else ""

    def _take(self) -> str:
        text = self._peek()
        if self._next:
            self._last = self._next[1]
            self._next = next(self._tokens, None)
        return text

    def _skip_attributes(self) -> None:
        while self._peek() == "[":
            self._take()
            self._skip_past("]")

    def _skip_statement(self) -> bool:
        waiting: list[str] = []
        while True:
            self._skip_attributes()
            first = self._take()
            if first in ("if", "for", "while", "switch"):
                if self._take() != "(" or not self._skip_past(")"):
                    return False
                waiting += [first] if first == "if" else []
            elif first == "do":
                waiting.append(first)
            elif first == "case" or self._peek() == ":":
                if not self._skip_past(":"):
                    return False
            else:
                if not self._skip_simple(first):
                    return False
                while waiting:
                    if waiting.pop() == "do":
                        if not self._skip_past(";"):
                            return False
                    elif self._peek() == "else":
                        self._take()
                        break
                else:
                    return True

    def _skip_simple(self, first: str) -> bool:
        if first == "{":
            return self._skip_past("}")
        if first == "(" and not self._skip_past(")"):
            return False
        return first == ";" or (first not in CLOSERS and self._skip_past(";"))

    def _skip_past(self, wanted: str) -> bool:
        depth = 0
        while depth >= 0 and (text := self._take()):
            if depth == 0 and text == wanted:
                return True
            depth += (text in OPENERS) - (text in CLOSERS)
        return False
