"""Places in a source file. Lines and columns start at 1; columns count bytes, as clang's do."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, order=True)
class Position:
    line: int
    column: int


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """The text from `start` up to, but without, `end`."""

    start: Position
    end: Position

    @staticmethod
    def at(position: Position) -> Span:
        return Span(position, position)

    def __contains__(self, position: Position) -> bool:
        return self.start <= position < self.end


@dataclass(frozen=True, slots=True)
class LinkedPlace:
    """In another file than the analysed one."""

    path: str
    line: int
    column: int
