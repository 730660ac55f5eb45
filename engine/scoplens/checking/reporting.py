"""The report on one function, which is plain data and outlives its models."""

from __future__ import annotations

from dataclasses import dataclass, replace

from scoplens.checking.functions import deep_recursion
from scoplens.checking.units import CompiledUnit, FunctionAnalysis
from scoplens.remarks.collection import located, nest_remarks
from scoplens.remarks.loops import loop_report
from scoplens.remarks.openmp import directive_remarks, hushed
from scoplens.remarks.transforms import with_transforms
from scoplens.results.reports import LoopReport, Remark, Repair, Severity, Verdict
from scoplens.syntax.generated import is_optimized, meets_optimized
from scoplens.syntax.text import Text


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
    remarks = with_transforms(text, remarks, transforms, build.directives)
    shown = tuple(_hushed_in_fix(text, hushed(each, build.directives)) for each in remarks)
    marked = (replace(e, optimized=True) if is_optimized(text, e.span.start) else e for e in loops)
    audited = tuple(_hushed_in_fix(text, each) for each in audit)
    return FunctionReport(tuple(marked), shown, audited, tuple(repairs))


def _hushed_in_fix(text: Text, remark: Remark) -> Remark:
    """Nothing but a warning is worth showing on a nest that `optimize` has dealt with."""
    if remark.severity is Severity.WARNING or not meets_optimized(text, remark.span):
        return remark
    return replace(remark, severity=Severity.HINT, quiet=True)
