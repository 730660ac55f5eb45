"""A loop's report: its verdict, and the one sentence that sums it up."""

from __future__ import annotations

from scoplens.analysis.findings import Judgement
from scoplens.results.reports import LoopReport, Verdict
from scoplens.results.terms import Reduction
from scoplens.scop.wording import listed, quoted


def loop_report(function: str, judgement: Judgement) -> LoopReport:
    loop, sharings = judgement.loop, judgement.sharings
    assert loop.span
    outer = [each.span.start for each in loop.enclosing() if each.span]
    is_unknown = judgement.verdict is Verdict.UNKNOWN
    return LoopReport(
        function=function,
        span=loop.span,
        parent=outer[-1] if outer else None,
        verdict=judgement.verdict,
        summary=summary(judgement),
        cause=judgement.cause.code if judgement.cause and is_unknown else None,
        private=tuple(each.private for each in sharings if each.private),
        reductions=tuple(each.reduction for each in sharings if each.reduction),
        conditions=judgement.conditions,
        witness=judgement.witness,
        terms=judgement.terms,
    )


def summary(judgement: Judgement) -> str:
    if judgement.witness:
        return judgement.witness.text
    if judgement.verdict is Verdict.UNKNOWN:
        return judgement.cause.message if judgement.cause else "The loop could not be decided."
    counter = judgement.scop.counter_name(judgement.loop) if judgement.scop else ""
    text = f"The loop over '{counter}' is parallel" if counter else "The loop is parallel"
    conditions = [each.text for each in judgement.conditions if each.kind != "evaluable"]
    if judgement.takes_promise:
        conditions.append("distinct pointers never overlap, as promised")
    if conditions:
        shown = conditions if len(conditions) <= 3 else conditions[:2]
        more = (
            [f"{len(conditions) - 2} more conditions hold"] if len(shown) < len(conditions) else []
        )
        text += " if " + ", and ".join([*shown, *more])
    terms = [_reduction(each.reduction) for each in judgement.sharings if each.reduction]
    if private := [each.private.name for each in judgement.sharings if each.private]:
        terms.insert(0, f"{quoted(private)} private")
    return text + (f", with {listed(terms)}." if terms else ".")


def _reduction(reduction: Reduction) -> str:
    rounding = " (which changes floating-point rounding)" if reduction.reassociates else ""
    return f"a '{reduction.operator}' reduction on '{reduction.name}'{rounding}"
