"""Audits an `omp for` again, once the region that it belongs to is found in a caller."""

from __future__ import annotations

from dataclasses import replace

from scoplens.remarks.suppression import silenced
from scoplens.results.reports import Code, FileReport, Remark
from scoplens.syntax.directives import ORPHANED
from scoplens.syntax.text import text_of
from scoplens.workspace import TranslationUnit


def with_orphans_audited(unit: TranslationUnit, report: FileReport) -> FileReport:
    remarks = tuple(
        _audited(unit, report, each)
        if each.code is Code.UNVERIFIED_DIRECTIVE and ORPHANED in each.message
        else each
        for each in report.remarks
    )
    return report if remarks == report.remarks else replace(report, remarks=remarks)


def _audited(unit: TranslationUnit, report: FileReport, doubt: Remark) -> Remark:
    from scoplens.checking.functions import deep_recursion
    from scoplens.checking.units import CompiledUnits, builds_of
    from scoplens.points_to.teams import calling_region
    from scoplens.remarks.openmp import directive_remarks

    function = next((e.function for e in report.loops if e.span.start == doubt.loop), None)
    region = calling_region(unit, function) if function else None
    if not (function and region and isinstance(builds := builds_of(unit), CompiledUnits)):
        return doubt
    build, loops = builds.threaded, [each for each in report.loops if each.function == function]
    judgements = build.examine(function).judgements
    with deep_recursion():
        found, _ = directive_remarks(build.text, build.directives, loops, judgements, in_team=True)
    races = (e for e in found if e.code is Code.DATA_RACE and e.span == doubt.span)
    placed = (replace(each, related=(*each.related, region)) for each in races)
    return next(silenced(text_of(unit), report, placed), doubt)
