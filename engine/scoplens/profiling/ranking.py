"""Puts a profile's shares on a report, and picks the loops that are best to work on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from scoplens.results.places import Position, Span
from scoplens.results.profiles import HOT_SHARE, FileProfile, HotLoop, LoopShare, Profile
from scoplens.results.reports import Code, FileReport, LoopReport, Remark, Severity, Verdict

_PARALLEL = (Verdict.PARALLEL, Verdict.CONDITIONAL)
_FAULTS = (Code.INVALID_PROMISE, Code.INVALID_SUPPRESSION)
_HOPELESS, _OPEN, _NEEDS_PROMISE, _READY = range(4)
"""A loop's prospects."""


def with_profile(report: FileReport, placed: FileProfile) -> FileReport:
    """Each loop has its share, and the remarks on cold loops are quiet. A warning never is."""
    loops = tuple(with_share(each, placed) for each in report.loops)
    is_cold = {e.span.start: not e.is_outdated and (e.share or 0) < HOT_SHARE for e in loops}

    def hushed(remark: Remark) -> Remark:
        is_urgent = remark.severity in (Severity.WARNING, Severity.ERROR) or remark.is_fault
        if is_urgent or remark.code in _FAULTS:
            return remark
        place = remark.loop or remark.span.start
        is_quiet = is_cold.get(place, _is_in(place, placed.cold))
        return replace(remark, quiet=True) if is_quiet else remark

    return replace(report, loops=loops, remarks=tuple(map(hushed, report.remarks)))


def with_share(loop: LoopReport, placed: FileProfile) -> LoopReport:
    span = loop.span
    if (share := next((e.share for e in placed.loops if e.position == span.start), None)) is None:
        own = (part for line, part in placed.lines if span.start.line <= line <= span.end.line)
        share = min(1.0, sum(own, 0.0))
    return replace(loop, share=share, is_outdated=not _is_in(span.start, placed.current))


def _is_in(position: Position, spans: Iterable[Span]) -> bool:
    return any(position in each for each in spans)


def ranked(files: Sequence[tuple[FileReport, FileProfile]]) -> list[HotLoop]:
    """The hot loops of reports that have their shares: the hottest first, and drivers last.

    A loop is left out if it mostly runs inside a parallel one, or adds nothing to its parent's row.
    """
    rows: list[HotLoop] = []
    profiles = {id(placed.profile): placed.profile for _, placed in files}
    for profile in profiles.values():
        own = [each for each in files if each[1].profile is profile]
        numbered = []
        for report, placed in own:
            numbers = {each.position: each.number for each in placed.loops}
            # The loops that one macro makes share a place, and the outermost stands for them.
            firsts = {each.span.start: each for each in reversed(report.loops)}
            for start, loop in sorted(firsts.items()):
                if (loop.share or 0) >= HOT_SHARE:
                    numbered.append((numbers.get(start), report, loop))
        nesting = _LoopNesting(profile.loops, {n: e for n, _, e in numbered if n is not None})
        places = {n: (report.path, e.span.start) for n, report, e in numbered if n is not None}
        places = {n: e for n, e in places.items() if nesting.is_row(n) and not nesting.is_driver(n)}
        for number, report, loop in numbered:
            if number is not None and nesting.is_row(number):
                inside = next((places[n] for n in nesting.around(number) if n in places), None)
                rows.append(HotLoop(report.path, loop, nesting.is_driver(number), inside=inside))
            elif number is None and not _is_in_parallel(loop, report):
                rows.append(HotLoop(report.path, loop))
    return sorted(rows, key=lambda each: (each.is_driver, -each.share, each.inside is not None))


def hottest_nests(profile: Profile) -> list[LoopShare]:
    """Without verdicts: the outermost loops of the functions that do the work themselves."""
    nesting = _LoopNesting(profile.loops, {})
    hot = (each for each in profile.loops if each.share >= HOT_SHARE)
    return [e for e in hot if nesting.is_row(e.number) and not nesting.is_driver(e.number)]


def _is_in_parallel(loop: LoopReport, report: FileReport) -> bool:
    start = loop.span.start
    return any(e.span.start < start < e.span.end for e in report.loops if e.verdict in _PARALLEL)


class _LoopNesting:
    """How a profile's loops ran inside each other. A loop without a report counts as `unknown`."""

    def __init__(self, loops: Iterable[LoopShare], reports: Mapping[int, LoopReport]) -> None:
        self._loops: dict[int | None, LoopShare] = {
            each.number: each for each in loops if each.share >= HOT_SHARE
        }
        self._reports = reports
        self._inner: dict[int, list[tuple[LoopShare, float]]] = defaultdict(list)
        for loop in self._loops.values():
            for outer, share in loop.callers:
                self._inner[outer].append((loop, share))
        self._better: dict[tuple[int, int], float] = {}
        self._free: dict[int, float] = {}

    def is_driver(self, number: int) -> bool:
        """Whether most of its time lies in loops that promise more."""
        loop = self._loops[number]
        if (report := self._reports.get(number)) and report.verdict in _PARALLEL:
            return False
        return self._prospect(loop) <= _OPEN and self._part_in_better(loop, loop) >= 0.5

    def is_row(self, number: int) -> bool:
        loop = self._loops[number]
        if self._free_part(loop) * loop.share < HOT_SHARE:
            return False
        around = []
        while (outer := self._loops.get(loop.parent)) and outer.number < loop.number:
            around.append(loop := outer)
        # A promise gives threads to the outer loop, which is better than any to an inner one.
        prospect = min(self._prospect(self._loops[number]), _NEEDS_PROMISE)
        rivals = (e for e in around if self.is_driver(number) or not self.is_driver(e.number))
        return all(self._prospect(each) < prospect for each in rivals)

    def around(self, number: int) -> Iterator[int]:
        """The loops in which it spends most of its time, also through calls; the nearest first."""
        seen, loop = {number}, self._loops[number]
        while outer := next((e for e in loop.callers if 2 * e[1] > loop.share), None):
            if outer[0] in seen or outer[0] not in self._loops:
                return
            seen.add(outer[0])
            loop = self._loops[outer[0]]
            yield loop.number

    def _prospect(self, loop: LoopShare) -> int:
        if (report := self._reports.get(loop.number)) is None:
            return _OPEN
        if report.optimized:
            return _READY
        if report.verdict in _PARALLEL:
            return _HOPELESS if report.terms.is_small else _READY
        if report.suggested_promises:
            return _NEEDS_PROMISE
        return _HOPELESS if report.verdict is Verdict.SEQUENTIAL else _OPEN

    def _part_in_better(self, outer: LoopShare, loop: LoopShare) -> float:
        """The part of the time of `loop`, which runs in `outer`, that is in better loops."""
        key = outer.number, loop.number
        if key not in self._better:
            self._better[key] = 0.0  # Recursion may lead back here.
            parts = (
                share * (1 if self._is_better(inner, outer) else self._part_in_better(outer, inner))
                for inner, share in self._inner[loop.number]
            )
            self._better[key] = sum(parts) / loop.share
        return self._better[key]

    def _is_better(self, inner: LoopShare, outer: LoopShare) -> bool:
        if (inner.path, inner.function) != (outer.path, outer.function):
            return self._prospect(inner) >= self._prospect(outer)
        return self._prospect(outer) == _HOPELESS != self._prospect(inner)

    def _free_part(self, loop: LoopShare) -> float:
        """The part of its time that is outside parallel loops."""
        if loop.number not in self._free:
            self._free[loop.number] = 1.0
            covered = 0.0
            for number, share in loop.callers:
                report, outer = self._reports.get(number), self._loops.get(number)
                if report and report.verdict in _PARALLEL:
                    covered += share
                elif outer:
                    covered += share * (1 - self._free_part(outer))
            self._free[loop.number] = 1 - covered / loop.share
        return self._free[loop.number]
