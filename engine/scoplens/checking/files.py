"""The report on one file, from new reports on the functions that have changed since its last."""

from __future__ import annotations

from collections.abc import Sequence

from scoplens.checking.cores import shared
from scoplens.checking.kept import kept_reports
from scoplens.checking.reporting import FunctionReport, file_report, function_report
from scoplens.checking.reuse import cache_keys
from scoplens.checking.units import CompiledUnit
from scoplens.remarks.suppression import with_suppressions
from scoplens.results.reports import FileReport
from scoplens.syntax.text import text_of
from scoplens.workspace import TranslationUnit, query


@query(keep=8)
def analyze(unit: TranslationUnit) -> FileReport:
    return analyze_again(unit, None)


def analyze_again(unit: TranslationUnit, only: frozenset[str] | None) -> FileReport:
    """Reuses the reports of the last call for this file and these functions; None is for all."""
    kept = kept_reports(unit, only)
    used: set[bytes] = set()

    def reports(build: CompiledUnit, names: Sequence[str]) -> list[FunctionReport]:
        def work(hand: Sequence[str]) -> list[FunctionReport]:
            return [function_report(build, e, only is None) for e in build.examine_all(hand)]

        names = [name for name in names if only is None or name in only]
        now = cache_keys(build)
        changed = {name: len(build.loops[name]) for name in names if now[name] not in kept}
        for name, report in shared(unit, work, changed).items():
            kept.add(now[name], report)
        used.update(now[name].digest for name in names)
        return [kept.report(now[name]) for name in names]

    report = file_report(unit, reports)
    if not report.compiles:
        return report
    kept.retain(used, unit.source)
    return with_suppressions(text_of(unit), report)
