"""Finds the loop that a request means, and makes the fix that is to be timed."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.checking.files import analyze
from scoplens.fixes.driver import fix
from scoplens.results.changes import Action, Change, FixRequest
from scoplens.results.conditions import Condition
from scoplens.results.inputs import ScoplensError
from scoplens.results.measurements import MEASURED_ACTIONS, MeasureRequest, NothingToMeasure
from scoplens.results.places import Position
from scoplens.results.reports import FileReport, LoopReport
from scoplens.toolchain.flags import dialect
from scoplens.workspace import TranslationUnit

_DEFAULT_ACTIONS = (Action.OPTIMIZE, Action.PARALLELIZE, Action.SIMD)


@dataclass(frozen=True, slots=True)
class MeasuredFix:
    loop: LoopReport
    conditions: tuple[Condition, ...]
    """What the inputs should meet, so that the new code runs."""
    request: FixRequest
    change: Change
    may_differ: bool


def find_subject(unit: TranslationUnit, request: MeasureRequest) -> MeasuredFix:
    actions = _actions(request)
    report = analyze(unit)
    if not report.compiles:
        error = report.remarks[0]
        raise ScoplensError(
            f"'{unit.source.path}' does not compile: line {error.span.start.line}: {error.message}"
        )
    loop = _loop_at(report, request.line, request.column)
    start = loop.span.start
    nest = (each for each in report.loops if each.span.start in loop.span)
    conditions = tuple(dict.fromkeys(each for inner in nest for each in inner.conditions))
    reassociates = request.reassociate or dialect(unit.options.flags).reassociates
    refusals = []
    for action in actions:
        asked = FixRequest(
            action, start.line, start.column, request.reassociate, request.min_work, request.tuning
        )
        change = fix(unit, asked)
        if change.edits:
            return MeasuredFix(
                loop, conditions, asked, change, reassociates or action is Action.REPAIR
            )
        refusals += [f"'{action}': {note}" for note in change.notes]
    raise NothingToMeasure("\n".join(["There is no fix to measure.", *refusals]))


def _actions(request: MeasureRequest) -> tuple[Action, ...]:
    if request.action not in (None, *MEASURED_ACTIONS):
        raise ScoplensError(f"'{request.action}' cannot be measured; it is no fix of its own.")
    if request.tune_seconds is None:
        return (request.action,) if request.action else _DEFAULT_ACTIONS
    if request.action not in (None, Action.OPTIMIZE):
        raise ScoplensError(f"Only 'optimize' can be tuned; '{request.action}' has no variants.")
    return (Action.OPTIMIZE,)


def _loop_at(report: FileReport, line: int, column: int | None) -> LoopReport:
    starting = [each for each in report.loops if each.span.start.line == line]
    around = [each for each in report.loops if Position(line, column or 0) in each.span]
    found = [*starting[:1], *around[-1:]]
    if not found:
        raise NothingToMeasure(f"There is no loop at line {line}.")
    return found[-1] if column else found[0]
