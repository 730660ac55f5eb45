"""Tells when a function's report still holds after an edit, and moves it to its new lines."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, TypeVar

from scoplens.checking.units import CompiledUnit
from scoplens.results.conditions import Comparison, Disjoint, Sum
from scoplens.results.places import Position, Span
from scoplens.results.reports import Related
from scoplens.results.terms import Counter, Overlap, Private
from scoplens.syntax.directives import Directive

_T = TypeVar("_T")
_PLACELESS = frozenset(
    (str, int, bool, type(None), Comparison, Disjoint, Sum, Counter, Overlap, Private)
)
"""Most of a report."""


@dataclass(frozen=True, slots=True)
class CacheKey:
    """All that a function's report is made from: its IR and text, and those of what it uses."""

    digest: bytes
    starts: tuple[int, ...]
    """The first line of each function among those, in order. The digest leaves only this out."""

    def carried(self, report: _T, to: CacheKey) -> _T:
        """The report for this key, moved to one with the same digest."""
        if self.starts == to.starts:
            return report

        def move(position: Position) -> Position:
            if (index := bisect_right(self.starts, position.line) - 1) < 0:
                return position
            return Position(position.line + to.starts[index] - self.starts[index], position.column)

        return _moved(report, move)


def cache_keys(build: CompiledUnit) -> dict[str, CacheKey]:
    """For each function that has loops."""
    listing = build.listing
    functions = set(listing.functions.values())
    texts = _texts(build, sorted(set(filter(None, map(listing.line, functions)))))
    shared = [(e.words, e.argument, e.is_attribute) for e in build.directives if e.is_declarative]
    found = {}
    for name in build.loops:
        parts = listing.reach([name])
        # A name can only be used below its declaration, so the order counts too.
        lines = sorted({part.line for part in parts.values()})
        order = [bisect_right(lines, part.line) for part in parts.values()]
        starts = sorted({part.line for each, part in parts.items() if each in functions} - {0})
        is_in_header = not listing.line(listing.functions[name])
        own = [build.text.data] if is_in_header else [texts[start] for start in starts]
        # One that stands above the function is no part of its text.
        promised = [
            (e.text, e.constants) for s in build.loops[name] for e in build.promises.within(s)
        ]
        key = blake2b(repr((listing.digest(name), order, own, shared, promised)).encode()).digest()
        found[name] = CacheKey(key, () if is_in_header else tuple(starts))
    return found


def _texts(build: CompiledUnit, starts: list[int]) -> dict[int, bytes]:
    """A digest of the text from each of these lines up to the next, and of the directives in it."""
    directives: dict[int, list[Directive]] = {start: [] for start in starts}
    for directive in build.directives:
        if index := bisect_right(starts, directive.span.start.line):
            directives[starts[index - 1]].append(_from_line(directive, starts[index - 1]))
    offsets = [*(build.text.offset(Position(start, 1)) for start in starts), len(build.text.data)]
    return {
        start: blake2b(build.text.data[first:end].rstrip() + repr(own).encode()).digest()
        for (start, own), first, end in zip(directives.items(), offsets, offsets[1:], strict=False)
    }


def _from_line(directive: Directive, line: int) -> Directive:
    return _moved(directive, lambda position: Position(position.line - line, position.column))


def _moved(value: _T, move: Callable[[Position], Position]) -> _T:
    def visit(each: Any) -> Any:
        kind = type(each)
        if kind is Position:
            return move(each)
        if kind is Span:
            return Span(move(each.start), move(each.end))
        if kind is Related and each.path:
            return each
        if kind is not tuple and "__dataclass_fields__" not in kind.__dict__:
            return each
        parts = each if kind is tuple else [getattr(each, e) for e in kind.__dataclass_fields__]
        parts = [part if type(part) in _PLACELESS else visit(part) for part in parts]
        return tuple(parts) if kind is tuple else kind(*parts)

    moved: _T = visit(value)
    return moved
