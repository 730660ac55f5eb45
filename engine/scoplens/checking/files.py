"""The report on one file, from new reports on the functions that have changed since its last."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from scoplens.analysis.constructs import is_loop_directive
from scoplens.checking.reporting import FunctionReport, function_report
from scoplens.checking.reuse import CacheKey, cache_keys
from scoplens.checking.units import CompiledUnit, CompiledUnits, builds_of
from scoplens.limits import FileLimitError
from scoplens.remarks.suppression import with_suppressions
from scoplens.results.inputs import Options
from scoplens.results.reports import FileReport
from scoplens.toolchain.diagnostics import limit_report
from scoplens.workspace import TranslationUnit, Workspace, query

Work = Callable[[Sequence[str]], list[FunctionReport]]
Sharer = Callable[[Work, Sequence[str]], list[FunctionReport]]
"""Does the work on those functions, perhaps some of them in other processes."""

_Kept = dict[bytes, tuple[CacheKey, FunctionReport]]


@query(keep=8)
def analyze(unit: TranslationUnit) -> FileReport:
    return analyze_again(unit, None)


def analyze_again(unit: TranslationUnit, only: frozenset[str] | None) -> FileReport:
    """Reuses the reports of the last call for this file and these functions; None is for all."""
    kept = _kept(unit.workspace, unit.source.path, unit.options, only)
    used: set[bytes] = set()

    def reports(build: CompiledUnit, names: Sequence[str]) -> list[FunctionReport]:
        names = [name for name in names if only is None or name in only]
        now = cache_keys(build)
        changed = [name for name in names if now[name].key not in kept]
        for name, report in zip(changed, _new(build, only is None, changed), strict=True):
            kept[now[name].key] = now[name], report
        used.update(now[name].key for name in names)
        found = ((*kept[now[name].key], now[name]) for name in names)
        return [before.carried(report, after) for before, report, after in found]

    report = _file_report(unit, reports)
    for key in kept.keys() - used if report.compiles else ():
        del kept[key]
    return report


def analyze_shared(unit: TranslationUnit, share: Sharer) -> FileReport:
    """For a batch, which keeps nothing, and in which a file past a limit gets a report too."""
    try:
        return _file_report(unit, lambda build, names: share(partial(_new, build, True), names))
    except FileLimitError as error:
        return limit_report(unit.source, error)


def analyze_functions(unit: TranslationUnit, functions: frozenset[str]) -> FileReport:
    """The verdicts and races of those functions alone."""
    return _file_report(
        unit,
        lambda build, names: _new(build, False, [n for n in names if n in functions]),
    )


@query(keep=64)
def _kept(_: Workspace, path: Path, options: Options, only: frozenset[str] | None) -> _Kept:
    """The reports on the functions of the file's last version."""
    return {}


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
