"""Reports on functions, which are plain data and outlive their SCoPs, and a file's from those."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from scoplens.analysis.constructs import is_loop_directive
from scoplens.checking.functions import deep_recursion
from scoplens.checking.units import CompiledUnit, CompiledUnits, FunctionAnalysis, builds_of
from scoplens.remarks.collection import located, nest_remarks, with_transforms
from scoplens.remarks.loops import loop_report
from scoplens.remarks.openmp import directive_remarks, hushed
from scoplens.results.reports import FileReport, LoopReport, Remark, Repair, Severity, Verdict
from scoplens.syntax.generated import is_optimized, meets_optimized
from scoplens.syntax.text import Text
from scoplens.workspace import TranslationUnit


@dataclass(frozen=True, slots=True)
class FunctionReport:
    loops: tuple[LoopReport, ...]
    remarks: tuple[Remark, ...]
    audit: tuple[Remark, ...]
    """The remarks on OpenMP directives."""
    repairs: tuple[Repair, ...]


def function_report(
    build: CompiledUnit, function: FunctionAnalysis, seeks_transforms: bool
) -> FunctionReport:
    text, name = build.text, function.name
    loops: list[LoopReport] = []
    remarks: list[Remark] = []
    with deep_recursion():
        for nest in function.result.nests:
            loops += (loop_report(name, judgement) for judgement in nest)
            remarks += nest_remarks(text, nest)
        for span, reason in function.result.unmodelled:
            loops.append(LoopReport(name, span, None, Verdict.UNKNOWN, reason.message, reason.code))
            remarks.append(located(text, reason, span.start))
        loops.sort(key=lambda loop: loop.span.start)
        audit, repairs = directive_remarks(text, build.directives, loops, function.judgements)
        transforms = list(function.transforms.everywhere()) if seeks_transforms else []
    if seeks_transforms:
        found = function.transforms.promising()
        loops = [replace(e, terms=replace(e.terms, keeps_order=e.span not in found)) for e in loops]
    remarks = with_transforms(text, remarks, transforms, build.directives)
    shown = tuple(_hushed_in_fix(text, hushed(each, build.directives)) for each in remarks)
    marked = (replace(e, optimized=True) if is_optimized(text, e.span.start) else e for e in loops)
    audited = tuple(_hushed_in_fix(text, each) for each in audit)
    return FunctionReport(tuple(marked), shown, audited, tuple(repairs))


def file_report(
    unit: TranslationUnit, reports: Callable[[CompiledUnit, Sequence[str]], list[FunctionReport]]
) -> FileReport:
    """Verdicts come from the plain build, and the audit from the one with OpenMP."""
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
    return FileReport(
        str(unit.source.path),
        tuple(sorted(loops, key=lambda loop: loop.span.start)),
        tuple(unique[key] for key in sorted(unique)),
        tuple(sorted(repairs, key=lambda repair: repair.directive)),
    )


def _under_directives(build: CompiledUnit) -> Iterator[str]:
    statements = [e.statement for e in build.directives if e.statement and is_loop_directive(e)]
    for name, loops in build.loops.items():
        if any(loop.start in statement for loop in loops for statement in statements):
            yield name


def _hushed_in_fix(text: Text, remark: Remark) -> Remark:
    """Nothing but a warning is worth showing on a nest that `optimize` has dealt with."""
    if remark.severity is Severity.WARNING or not meets_optimized(text, remark.span):
        return remark
    return replace(remark, severity=Severity.HINT, quiet=True)
