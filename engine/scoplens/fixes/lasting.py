"""Puts what a fix rests on in terms that outlast an edit of a constant or of a local's value."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

from scoplens.analysis.findings import Judgement
from scoplens.checking.symbolic import FixedNests, FrozenError
from scoplens.fixes.callees import callees_of
from scoplens.fixes.context import PARALLEL, Context, Refusal
from scoplens.limits import TooComplexError
from scoplens.remarks.loops import loop_report
from scoplens.results.changes import Tuning
from scoplens.results.conditions import Condition
from scoplens.results.places import Position
from scoplens.results.reports import LoopReport
from scoplens.results.terms import InvariantLoad
from scoplens.schedule.regions import UnsuitableError
from scoplens.schedule.transforms import Finder, Transform
from scoplens.scop.present import holds_today
from scoplens.scop.quota import quota

_T = TypeVar("_T")


def lasting_loop(context: Context, loop: LoopReport) -> LoopReport:
    """For a loop that may get a directive. Raises `Refusal`, as do the others."""

    def use(judgements: list[Judgement]) -> LoopReport | None:
        report = loop_report(loop.function, judgements[0])
        return report if _proves_as_much(report, loop) and _holds(judgements[0]) else None

    if context.folds:
        return loop
    report, pins = _settle(context, _subject(context, loop), loop, use)
    return replace(report, span=loop.span, conditions=(*pins, *report.conditions))


def lasting_loads(context: Context, loop: LoopReport) -> Sequence[InvariantLoad]:
    """The loop's invariant loads, with the conditions under which they can be hoisted."""
    wanted = [each for each in loop.terms.loads if _can_be_hoisted(each)]

    def use(judgements: list[Judgement]) -> dict[tuple[Position, ...], InvariantLoad] | None:
        found = {each.positions: each for each in judgements[0].terms.loads}
        same = [found.get(each.positions) for each in wanted]
        if not all(each and _can_be_hoisted(each) for each in same):
            return None
        # Where no store can reach the loads, the model's conditions are no part of the guard.
        needs_model = any(each and each.unchanged for each in same)
        return found if not needs_model or _holds(judgements[0]) else None

    if context.folds or not wanted:
        return loop.terms.loads
    found, pins = _settle(context, _subject(context, loop), tuple(wanted), use)
    return [
        _pinned(found[each.positions], each.text, pins) if each in wanted else each
        for each in loop.terms.loads
    ]


def lasting_transform(context: Context, transform: Transform, tuning: Tuning) -> Transform:
    """One that takes the same steps."""
    nests = transform.region.nests

    def use(judgements: list[Judgement]) -> Transform | None:
        finder = Finder(context.text, judgements, context.unit.options.assume_no_overlap, tuning)
        assert judgements[0].loop.span
        try:
            found = finder.at(judgements[0].loop.span)
        except UnsuitableError:
            return None
        is_alike = len(found.region.nests) == len(nests) and found.phrases.keys() >= steps
        return found if is_alike else None

    first, steps = context.loop_at(nests[0].start), transform.phrases.keys()
    if context.folds or first is None:
        return transform
    subject = replace(_subject(context, first), nests=nests, judges_inner_loops=True)
    found, pins = _settle(context, subject, (tuning, *steps), use)
    conditions = (*pins, *found.region.conditions)
    return replace(found, region=replace(found.region, conditions=conditions))


def _settle(
    context: Context,
    subject: FixedNests,
    question: Hashable,
    use: Callable[[list[Judgement]], _T | None],
) -> tuple[_T, tuple[Condition, ...]]:
    callees = callees_of(context, subject.function, subject.nests)
    try:
        return context.symbolic.settle(replace(subject, callees=callees.usable), question, use)
    except FrozenError as error:
        raise Refusal(callees.obstacle or str(error)) from None


def _subject(context: Context, loop: LoopReport) -> FixedNests:
    enclosing = tuple(each.span for each in context.enclosing(loop))
    return FixedNests(loop.function, (loop.span,), enclosing)


def _holds(judgement: Judgement) -> bool:
    if judgement.scop is None:
        return False
    try:
        with quota():
            return holds_today(judgement.scop)
    except TooComplexError:
        return False


def _proves_as_much(new: LoopReport, old: LoopReport) -> bool:
    if new.verdict not in PARALLEL and (
        old.verdict in PARALLEL or (new.terms.distance or 0) < (old.terms.distance or 0)
    ):
        return False
    return _abilities(new) >= _abilities(old) and _burdens(new) <= _burdens(old)


def _abilities(loop: LoopReport) -> set[str]:
    """What a directive may need to be able to write."""
    terms = loop.terms
    found = {f"step {each.name}" for each in terms.counters if each.step is not None}
    sections = (each for each in loop.reductions if each.section and each.section.exists)
    found.update(f"section {each.name}" for each in sections)
    known = {"iterations": terms.iterations, "work": terms.work}
    return found | {name for name, value in known.items() if value is not None}


def _burdens(loop: LoopReport) -> set[str]:
    """What may change rounding, make updates atomic, rule a clause out, or run unchecked code."""
    skipping = {f"skips {each.name}" for each in loop.reductions if each.short_circuits}
    callees = {f"calls {each}" for each in loop.terms.summarised}
    return {each.name for each in loop.reductions} | skipping | callees


def _can_be_hoisted(load: InvariantLoad) -> bool:
    return load.evaluable is not None and load.unchanged is not None


def _pinned(load: InvariantLoad, text: str, pins: tuple[Condition, ...]) -> InvariantLoad:
    return replace(load, text=text, evaluable=(*pins, *(load.evaluable or ())))
