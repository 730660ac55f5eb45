"""The reports on a file for each way in which it is compiled: alone, and where it is included."""

from __future__ import annotations

from scoplens.checking import files
from scoplens.checking.uniting import Reports, united
from scoplens.results.reports import FileReport, LoopReport
from scoplens.toolchain.ways import ways_of
from scoplens.workspace import TranslationUnit, query


def analyze(unit: TranslationUnit) -> FileReport:
    return united(reports_of(unit))


@query(keep=2)
def reports_of(unit: TranslationUnit) -> Reports:
    return {way: files.analyze(unit.with_options(way)) for way in ways_of(unit).options}


def weakest_way(unit: TranslationUnit, loop: LoopReport) -> TranslationUnit:
    """The way from which the united report has that loop."""
    return next(
        unit.with_options(way)
        for way, report in reports_of(unit).items()
        if any(
            (e.span, e.function, e.verdict) == (loop.span, loop.function, loop.verdict)
            for e in report.loops
        )
    )
