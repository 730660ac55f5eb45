"""Judges only the loops that a fix asks about, and each function once for all builds of its file.

A fix is made again for every other build and inclusion, in which most functions have the same IR.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial

from scoplens.checking.cores import shared
from scoplens.checking.reporting import FunctionReport, file_report, function_report
from scoplens.checking.reuse import cache_keys
from scoplens.checking.units import CompiledUnit, CompiledUnits, builds_of, examine
from scoplens.results.inputs import Source
from scoplens.results.places import Span
from scoplens.results.reports import FileReport, LoopReport, Verdict
from scoplens.schedule.transforms import Finder
from scoplens.workspace import TranslationUnit, Workspace, query

LoopChoice = Callable[[str, Span], bool]
"""Whether to judge that loop of that function. With a loop, it must take all those inside it."""

_MOST_MODELS = 100
_UNASKED = "The loop was not analysed."


def verdicts_of(
    unit: TranslationUnit, is_wanted: LoopChoice, *, keeps_models: bool = False
) -> FileReport:
    """The verdicts, remarks and races of those loops, without transforms. All others are unknown.

    `keeps_models` spares `finder_of` a second analysis.
    """
    report = file_report(unit, partial(_reports, unit, is_wanted, keeps_models))
    if not isinstance(builds := builds_of(unit), CompiledUnits):
        return report
    others = (
        LoopReport(name, span, None, Verdict.UNKNOWN, _UNASKED)
        for name, spans in builds.plain.loops.items()
        for span in spans
        if not is_wanted(name, span)
    )
    loops = sorted((*report.loops, *others), key=lambda loop: loop.span.start)
    return replace(report, loops=tuple(loops))


def loops_of(unit: TranslationUnit) -> FileReport:
    """Only where its loops are, or its errors."""
    return verdicts_of(unit, lambda _name, _span: False)


def finder_of(unit: TranslationUnit, function: str) -> Finder:
    """For a function that has a loop in the file's report."""
    builds = builds_of(unit)
    assert isinstance(builds, CompiledUnits)
    key = _keys(unit, builds.plain)[function], *builds.plain.loops[function]
    return _finders(unit.workspace, unit.source).get(key) or examine(unit, function).transforms


def _reports(
    unit: TranslationUnit,
    is_wanted: LoopChoice,
    keeps_models: bool,
    build: CompiledUnit,
    names: Sequence[str],
) -> list[FunctionReport]:
    chosen = ((name, [e for e in build.loops[name] if is_wanted(name, e)]) for name in names)
    part = CompiledUnit(build.text, build.listing, build.directives, unit.options.assume_no_overlap)
    part.loops = {name: spans for name, spans in chosen if spans}
    keys = {name: (_keys(unit, build)[name], *spans) for name, spans in part.loops.items()}
    known = _known(unit.workspace, unit.source)
    finders = _finders(unit.workspace, unit.source) if keeps_models else {}

    def work(hand: Sequence[str]) -> list[FunctionReport]:
        reports = []
        for each in part.examine_all(hand):
            reports.append(function_report(part, each, seeks_transforms=False))
            if keeps_models and len(finders) < _MOST_MODELS:
                finders[keys[each.name]] = each.transforms
        return reports

    new = {name: len(part.loops[name]) for name, key in keys.items() if key not in known}
    # A SCoP cannot leave the process that has built it.
    done = dict(zip(new, work(list(new)), strict=True)) if keeps_models else shared(unit, work, new)
    known.update((keys[name], report) for name, report in done.items())
    return [known[key] for key in keys.values()]


@query(keep=2)
def _keys(unit: TranslationUnit, build: CompiledUnit) -> dict[str, Hashable]:
    """They also tell apart the builds for two processors, and those with and without a promise."""
    common = (unit.options.assume_no_overlap, *build.listing.target)
    return {name: (key, common) for name, key in cache_keys(build).items()}


@query(keep=8)
def _known(_: Workspace, source: Source) -> dict[Hashable, FunctionReport]:
    return {}


@query(keep=1)
def _finders(_: Workspace, source: Source) -> dict[Hashable, Finder]:
    return {}
