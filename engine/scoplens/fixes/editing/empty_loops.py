"""Decides whether a loop has nothing to do wherever a guard fails, and so needs no `else`."""

from __future__ import annotations

from collections.abc import Sequence

from scoplens.fixes.arithmetic.ranges import MIRRORED, KnownRanges, names_in
from scoplens.fixes.context import PARALLEL
from scoplens.fixes.editing.variables import is_local
from scoplens.results.conditions import Choice, Comparison, Condition, Sum, Term
from scoplens.results.reports import LoopReport
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Node, NodeKind


def is_idle_unless(
    report: LoopReport, loop: LoopStatement, conditions: Sequence[Condition]
) -> bool:
    """Whether the conditions hold whenever the body runs, and the header leaves nothing behind."""
    if loop.keyword == "do" or loop.condition is None or loop.condition.has_side_effects():
        return False
    if not _starts_without_trace(report, loop):
        return False
    return any(
        facts and all(facts.decide(condition.test) for condition in conditions)
        for facts in (_from_count(report, loop), _from_first_test(loop, conditions))
    )


def _starts_without_trace(report: LoopReport, loop: LoopStatement) -> bool:
    unread = {counter.name for counter in report.terms.counters if not counter.read_after}
    for node in loop.init.walk() if loop.init else ():
        if node.kind is NodeKind.CALL:
            return False
        if node.target:
            variable = node.target.variable
            if not variable or variable.name not in unread or not is_local(variable):
                return False
    return True


def _from_count(report: LoopReport, loop: LoopStatement) -> KnownRanges | None:
    """What holds if the trip count is positive, where that count is right on every input."""
    count = report.terms.iterations
    if count is None or loop.exits or report.verdict not in PARALLEL:
        return None
    if any(each.kind in ("no-wrap", "error-block") for each in report.conditions):
        return None
    facts = KnownRanges().given(Comparison(count, ">", Sum()))
    match count.terms:
        case (Term(1, (Choice(test, if_true, if_false),)),) if Sum() in (if_true, if_false):
            facts = facts.given(test, holds=if_false == Sum())
            return facts.given(Comparison(if_true if if_true.terms else if_false, ">", Sum()))
    return facts


def _from_first_test(loop: LoopStatement, conditions: Sequence[Condition]) -> KnownRanges | None:
    """`0 < n`, for `for (int i = 0; i < n; ...)`."""
    init, test = loop.init, loop.condition.bare if loop.condition else None
    if not init or not test or test.kind is not NodeKind.BINARY or test.name not in MIRRORED:
        return None
    match init.kind, init.children:
        case NodeKind.DECLARATION, (Node(children=(start,)) as declarator,):
            counter = declarator.variable
        case NodeKind.ASSIGNMENT, (target, start) if init.name == "=":
            counter = target.bare.variable
        case _:
            return None
    left, bound = test.children
    if counter is None or left.kind is not NodeKind.LOAD or left.bare.variable != counter:
        return None
    if counter in bound.variables():
        return None
    first, last = (_as_sum(loop, node, conditions) for node in (start, bound))
    if first is None or last is None:
        return None
    return KnownRanges().given(Comparison(last, MIRRORED[test.name], first))


def _as_sum(loop: LoopStatement, node: Node, conditions: Sequence[Condition]) -> Sum | None:
    """A small literal, or a name of the conditions that is not converted on the way."""
    if node.bare.kind is NodeKind.CONSTANT and node.bare.name.isdecimal():
        return Sum.of(int(node.bare.name)) if int(node.bare.name) < 1 << 31 else None
    if node.kind is not NodeKind.LOAD or node.written is None:
        return None
    spelled = loop.function.text[node.written]
    names = (name for condition in conditions for name in names_in(condition.test))
    return next((Sum.of(name) for name in names if name.text == spelled), None)
