"""Finds a profile's loops in the present text of a file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from scoplens.profiling.outlines import WrittenFunction, WrittenLoop, digest_of, functions_in
from scoplens.project.disk import real
from scoplens.results.changes import Change
from scoplens.results.inputs import Source
from scoplens.results.places import Position, Span
from scoplens.results.profiles import (
    HOT_SHARE,
    FileProfile,
    LoopShare,
    Profile,
    ProfiledFile,
    ProfiledFunction,
)
from scoplens.syntax.edits import moved_range
from scoplens.syntax.text import Text

_EVERYWHERE = Span(Position(0, 0), Position(2**31, 0))


def place(profile: Profile, source: Source) -> FileProfile:
    """Only text that the profile has seen as it is now can be cold."""
    path = real(source.path)
    if (file := _entry(profile, path)) is None:
        return FileProfile(profile)
    is_idle = not any(each.lines or each.loops for each in file.functions)
    if is_idle and file.digest == digest_of(source.text):
        return FileProfile(profile, True, current=(_EVERYWHERE,), cold=(_EVERYWHERE,))
    loops: list[LoopShare] = []
    lines: list[tuple[int, float]] = []
    current: list[Span] = []
    cold: list[Span] = []
    for function, then in _paired(functions_in(source.text), file.functions):
        is_current = then.digest == function.digest
        for loop, was in _matched(function.loops, then.loops, is_current):
            loops.append(
                replace(
                    was,
                    path=path,
                    position=loop.span.start,
                    header=loop.header,
                    is_outdated=not is_current,
                )
            )
            if is_current and was.share < HOT_SHARE:
                cold.append(loop.span)
        if is_current:
            current.append(function.span)
            tokens = range(len(function.tokens))
            lines += ((function.position_of(n).line, e) for n, e in then.lines if n in tokens)
            if sum(share for _, share in then.lines) < HOT_SHARE and _are_cold(then.loops):
                cold.append(function.span)
    return FileProfile(profile, True, tuple(loops), tuple(lines), tuple(current), tuple(cold))


def moved_spans(spans: Sequence[Span], before: bytes, change: Change) -> tuple[Span, ...]:
    """So that what was cold before a fix is so for the next one."""
    old, new = Text(before), Text(change.text)
    return tuple(
        each if each == _EVERYWHERE else new.span(moved_range(old.range(each), change.edits))
        for each in spans
    )


def _are_cold(loops: Sequence[LoopShare]) -> bool:
    return all(each.share < HOT_SHARE for each in loops)


def _entry(profile: Profile, path: Path) -> ProfiledFile | None:
    """A file in a copy of the project has the entry with the same path from the root."""
    found = next((each for each in profile.files if each.path == path), None)
    if found or path.is_relative_to(profile.root):
        return found
    depth = len(profile.root.parts)
    alike = (
        each
        for each in profile.files
        if each.path.is_relative_to(profile.root)
        and path.parts[depth - len(each.path.parts) :] == each.path.parts[depth:]
    )
    return max(alike, key=lambda each: len(each.path.parts), default=None)


def _paired(
    functions: Sequence[WrittenFunction], profiled: Sequence[ProfiledFunction]
) -> Iterator[tuple[WrittenFunction, ProfiledFunction]]:
    """By name. The branches of an `#if` may each define one, so the unchanged come first."""
    left: dict[str, list[ProfiledFunction]] = {}
    for each in profiled:
        left.setdefault(each.name, []).append(each)
    found: dict[WrittenFunction, ProfiledFunction] = {}
    for must_be_same in (True, False):
        for function in (each for each in functions if each not in found):
            named = left.get(function.name, [])
            if fitting := [e for e in named if not must_be_same or e.digest == function.digest]:
                found[function] = fitting[0]
                named.remove(fitting[0])
    return ((each, found[each]) for each in functions if each in found)


def _matched(
    loops: Sequence[WrittenLoop], shares: Sequence[LoopShare], is_current: bool
) -> Iterator[tuple[WrittenLoop, LoopShare]]:
    """In a changed function: by their headers, or by their places among the other loops."""
    if is_current:
        yield from zip(loops, shares, strict=False)
        return
    now, then = (["".join(e.header.split()) for e in each] for each in (loops, shares))
    for _, start, end, first, last in SequenceMatcher(None, now, then, False).get_opcodes():
        if end - start == last - first:
            yield from zip(loops[start:end], shares[first:last], strict=True)
