"""The report on one file, from new reports on the functions that have changed since its last."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from scoplens.analysis.constructs import is_loop_directive
from scoplens.checking.kept import kept_reports
from scoplens.checking.reporting import FunctionReport, function_report
from scoplens.checking.reuse import cache_keys
from scoplens.checking.units import CompiledUnit, CompiledUnits, builds_of
from scoplens.remarks.suppression import with_suppressions
from scoplens.results.reports import FileReport
from scoplens.workspace import TranslationUnit, query

Work = Callable[[Sequence[str]], list[FunctionReport]]
Sharer = Callable[[Work, Sequence[str]], list[FunctionReport]]
"""Does the work on those functions, perhaps some of them in other processes."""


@query(keep=8)
def analyze(unit: TranslationUnit) -> FileReport:
    return analyze_again(unit)


def analyze_again(
    unit: TranslationUnit,
    only: frozenset[str] | None = None,
    share: Sharer = lambda work, names: work(names),
) -> FileReport:
    """Reuses the reports of the last call for this file and these functions; None is for all."""
    kept = kept_reports(unit, only)
    used: set[bytes] = set()

    def reports(build: CompiledUnit, names: Sequence[str]) -> list[FunctionReport]:
        names = [name for name in names if only is None or name in only]
        now = cache_keys(build)
        changed = [name for name in names if now[name] not in kept]
        new = share(partial(_new, build, only is None), changed)
        for name, report in zip(changed, new, strict=True):
            kept.add(now[name], report)
        used.update(now[name].digest for name in names)
        return [kept.report(now[name]) for name in names]

    report = _file_report(unit, reports)
    if report.compiles:
        kept.retain(used, unit.source)
    return report


def analyze_functions(unit: TranslationUnit, functions: frozenset[str]) -> FileReport:
    """The verdicts and races of those functions alone."""
    return _file_report(
        unit,
        lambda build, names: _new(build, False, [n for n in names if n in functions]),
    )


def _new(build: CompiledUnit, seeks_transforms: bool, names: Sequence[str]) -> list[FunctionReport]:
    return [function_report(build, each, seeks_transforms) for each in build.examine_all(names)]


def _file_report(
    unit: TranslationUnit,
    reports: Callable[[CompiledUnit, Sequence[str]], list[FunctionReport]],
) -> FileReport:
    builds = builds_of(unit)
    if not isinstance(builds, CompiledUnits):
        return FileReport(str(unit.source.path), (), builds)
    plain = audited = reports(builds.plain, list(builds.plain.loops))
    if builds.threaded is not builds.plain:
        audited = reports(builds.threaded, list(_under_directives(builds.threaded)))
    remarks = [*(r for e in plain for r in e.remarks), *(r for e in audited for r in e.audit)]
    unique = {(each.span.start, each.code, each.message): each for each in reversed(remarks)}
    loops = (loop for each in plain for loop in each.loops)
    repairs = (repair for each in audited for repair in each.repairs)
    report = FileReport(
        str(unit.source.path),
        tuple(sorted(loops, key=lambda loop: loop.span.start)),
        tuple(unique[key] for key in sorted(unique)),
        tuple(sorted(repairs, key=lambda repair: repair.directive)),
    )
    return with_suppressions(builds.plain.text, report)


def _under_directives(build: CompiledUnit) -> Iterable[str]:
    statements = [e.statement for e in build.directives if e.statement and is_loop_directive(e)]
    for name, loops in build.loops.items():
        if any(loop.start in statement for loop in loops for statement in statements):
            yield name
