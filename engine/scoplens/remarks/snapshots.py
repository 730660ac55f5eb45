"""Carries a report over to a later text, for the functions that are still the same."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from scoplens.results.places import Position, Span
from scoplens.results.reports import FileReport, LoopReport, Remark
from scoplens.syntax.extents import function_ranges
from scoplens.syntax.text import Text


@dataclass(frozen=True)
class Snapshot:
    """A report, with the text that it is about."""

    text: bytes
    report: FileReport

    def carried_to(self, text: bytes) -> FileReport:
        """To be shown, never to be acted on: a macro or a callee may have changed."""
        if text == self.text:
            return self.report
        moves = _Moves(self._tokenized, Text(text))
        loops, remarks = moves.loops(self.report.loops), moves.remarks(self.report.remarks)
        return FileReport(self.report.path, tuple(loops), tuple(remarks))

    @cached_property
    def _tokenized(self) -> Text:
        return Text(self.text)


class _Moves:
    def __init__(self, old: Text, new: Text) -> None:
        self._old, self._new = old, new
        self._shared: list[tuple[Span, int]] = []
        """Each untouched function, and by how many bytes it has moved."""
        for function in function_ranges(old):
            offset = new.data.find(old.data[function.start : function.end])
            if offset >= 0:
                self._shared.append((old.span(function), offset - function.start))

    def loops(self, loops: tuple[LoopReport, ...]) -> Iterator[LoopReport]:
        for loop in loops:
            if span := self._span(loop.span):
                yield replace(loop, span=span, parent=self._position(loop.parent))

    def remarks(self, remarks: tuple[Remark, ...]) -> Iterator[Remark]:
        for remark in remarks:
            if span := self._span(remark.span):
                related = tuple(
                    replace(note, span=place)
                    for note in remark.related
                    if (place := note.span if note.path else self._span(note.span))
                )
                yield replace(remark, span=span, related=related, loop=self._position(remark.loop))

    def _position(self, position: Position | None) -> Position | None:
        span = position and self._span(Span.at(position))
        return span.start if span else None

    def _span(self, span: Span) -> Span | None:
        index = bisect_right(self._shared, span.start, key=lambda each: each[0].start)
        if not index or span.start not in self._shared[index - 1][0]:
            return None
        shift, part = self._shared[index - 1][1], self._old.range(span)
        return Span(self._new.position(part.start + shift), self._new.position(part.end + shift))
