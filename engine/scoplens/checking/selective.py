"""Judges only the loops that are asked about, and only if their functions have no kept report."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from scoplens.checking.cores import shared
from scoplens.checking.kept import Entries, kept_reports
from scoplens.checking.reporting import FunctionReport, file_report, function_report
from scoplens.checking.reuse import CacheKey, cache_keys
from scoplens.checking.units import CompiledUnit, CompiledUnits, LoopBatch, builds_of
from scoplens.results.places import Span
from scoplens.results.reports import FileReport, LoopReport, Verdict
from scoplens.syntax.text import Range
from scoplens.workspace import TranslationUnit, query

LoopChoice = Callable[[str, Span], bool]
"""Whether to judge that loop of that function. Those inside it are then judged too."""

_UNASKED = "The loop was not analysed."
_PIECES = 4
_FEWEST_LOOPS_TO_SPLIT = 40


@dataclass(slots=True)
class Judging:
    """One question on a file. Without `is_wanted`, it is that of `check`."""

    unit: TranslationUnit
    is_wanted: LoopChoice | None = None
    seeks_transforms: bool = True
    splits: bool = False
    """Whether a function that has most of the loops is judged in pieces, for several cores."""
    _used: Entries = field(default_factory=dict)

    def report(self) -> FileReport:
        unit = self.unit
        report = file_report(unit, self._reports)
        if self._used:
            kept = kept_reports(unit.workspace, unit.source.path)
            kept.retain(unit, self._used, for_fix=self.is_wanted is not None)
        return report

    def _reports(self, build: CompiledUnit, names: Sequence[str]) -> list[FunctionReport]:
        unit, pieces = self.unit, list(self._pieces(build, names))
        if not pieces:
            return []
        now, known = _keys(unit, build), kept_reports(unit.workspace, unit.source.path).known(unit)
        known.update(self._used)

        def key(piece: LoopBatch) -> Hashable:
            chosen = tuple(map(set(piece.loops).__contains__, build.loops[piece.function]))
            setting = unit.options.assume_no_overlap, *build.listing.target
            own = now[piece.function].digest, chosen, setting, build.apart(piece.function)
            return own, self.seeks_transforms or (own, True) in known

        def work(hand: Sequence[LoopBatch]) -> list[FunctionReport]:
            return [
                function_report(build, e, self.seeks_transforms) for e in build.examine_all(hand)
            ]

        keys = {each: key(each) for each in pieces}
        new = {each: len(each.loops) for each in pieces if keys[each] not in known}
        for piece, report in shared(unit, work, new).items():
            known[keys[piece]] = now[piece.function], report
        self._used.update((each, known[each]) for each in keys.values())
        found = ((*known[each], now[piece.function]) for piece, each in keys.items())
        return [before.carried(report, after) for before, report, after in found]

    def _pieces(self, build: CompiledUnit, names: Sequence[str]) -> Iterator[LoopBatch]:
        """They never depend on the number of cores, since a verdict must not."""
        is_wanted = self.is_wanted or (lambda _name, _span: True)
        chosen = {name: [e for e in build.loops[name] if is_wanted(name, e)] for name in names}
        half = sum(map(len, chosen.values())) // 2
        for name, loops in chosen.items():
            cuts = [0]
            if self.splits and len(loops) > max(half, _FEWEST_LOOPS_TO_SPLIT):
                for number in _gaps(build, loops):
                    if number * _PIECES >= len(cuts) * len(loops):
                        cuts.append(number)
            parts = (loops[first:end] for first, end in pairwise([*cuts, len(loops)]))
            yield from (LoopBatch(name, tuple(each)) for each in parts if each)


def verdicts_of(
    unit: TranslationUnit,
    is_wanted: LoopChoice,
    *,
    seeks_transforms: bool = False,
    splits: bool = False,
) -> FileReport:
    """The verdicts, remarks and races of those loops. All others are unknown."""
    report = Judging(unit, is_wanted, seeks_transforms, splits).report()
    if not isinstance(builds := builds_of(unit), CompiledUnits):
        return report
    loops, judged = list(report.loops), {(each.function, each.span) for each in report.loops}
    for name, spans in builds.plain.loops.items():
        around: list[Span] = []
        for span in spans:
            around = [each for each in around if span.start in each]
            if (name, span) not in judged:
                parent = around[-1].start if around else None
                loops.append(LoopReport(name, span, parent, Verdict.UNKNOWN, _UNASKED))
            around.append(span)
    return replace(report, loops=tuple(sorted(loops, key=lambda loop: loop.span.start)))


def loops_of(unit: TranslationUnit) -> FileReport:
    """Only where its loops are, or its errors."""
    return verdicts_of(unit, lambda _name, _span: False)


def _gaps(build: CompiledUnit, loops: Sequence[Span]) -> Iterator[int]:
    """The numbers of the outermost loops that follow other code, and so cannot be fused."""
    text, end = build.text, build.text.offset(loops[0].end)
    for number, loop in enumerate(map(text.range, loops)):
        # The first `;` may be that of the loop before.
        if (
            end < loop.start
            and sum(e.text == ";" for e in text.code_in(Range(end, loop.start))) > 1
        ):
            yield number
        end = max(end, loop.end)


@query(keep=2)
def _keys(_: TranslationUnit, build: CompiledUnit) -> dict[str, CacheKey]:
    return cache_keys(build)
