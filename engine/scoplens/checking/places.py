"""What there is to say about one place in a file."""

from __future__ import annotations

from contextlib import suppress

from scoplens.checking.callers import settled_by_callers
from scoplens.checking.functions import deep_recursion
from scoplens.checking.inclusions import analyze, weakest_way
from scoplens.checking.units import examine
from scoplens.limits import TooComplexError
from scoplens.remarks.descriptions import describe_scop
from scoplens.remarks.new_schedules import describe_transform
from scoplens.results.descriptions import Description, ScopDescription, TransformDescription
from scoplens.results.inputs import ScoplensError
from scoplens.results.places import Position, Span
from scoplens.results.reports import FileReport, LoopReport
from scoplens.schedule.regions import UnsuitableError
from scoplens.syntax.text import text_of
from scoplens.workspace import TranslationUnit, query


def describe(unit: TranslationUnit, position: Position) -> Description | None:
    """The innermost loop at `position`, or None if there is none.

    Column 0 stands for the first loop that starts on the line, or else the innermost around it.
    """
    report = analyze(unit)
    if not report.compiles:
        error = report.remarks[0]
        raise ScoplensError(
            f"'{unit.source.path}' does not compile: line {error.span.start.line}: {error.message}"
        )
    loop = _loop_at(report, position)
    if loop is None:
        return None
    is_settled = position.line == loop.span.start.line and bool(settled_by_callers(unit, [loop]))
    unit = weakest_way(unit, loop)
    scop = _scop(unit, loop.function, loop.span)
    accesses = [a for statement in (scop.statements if scop else ()) for a in statement.accesses]
    under = [each for each in accesses if position in each.span]
    access = max(under, key=lambda each: (each.span.start, each.writes), default=None)
    remarks = tuple(each for each in report.remarks if each.loop == loop.span.start)
    span = access.span if access else text_of(unit).token_span(loop.span.start)
    transform = _transform(unit, loop.function, loop.span)
    return Description(span, loop, remarks, scop, access, transform, is_settled)


def _loop_at(report: FileReport, position: Position) -> LoopReport | None:
    starting = [each for each in report.loops if each.span.start.line == position.line]
    if position.column == 0 and starting:
        return starting[0]
    around = [each for each in report.loops if position in each.span]
    return around[-1] if around else starting[0] if starting else None


@query(keep=16)
def _scop(unit: TranslationUnit, function: str, span: Span) -> ScopDescription | None:
    judgements = examine(unit, function).judgements
    outer = next((each for each in judgements if each.loop.span == span and each.scop), None)
    if outer is None:
        return None
    inside = outer.loop.nest()
    try:
        with deep_recursion():
            return describe_scop(text_of(unit), [j for j in judgements if j.loop in inside])
    except TooComplexError:
        return None


@query(keep=16)
def _transform(unit: TranslationUnit, function: str, span: Span) -> TransformDescription | None:
    with deep_recursion(), suppress(UnsuitableError):
        if transform := examine(unit, function).transforms.around(span):
            return describe_transform(text_of(unit), transform)
    return None
