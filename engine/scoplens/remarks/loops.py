"""A loop's report: its verdict, and the one sentence that sums it up."""

from __future__ import annotations

from scoplens.analysis.findings import Judgement
from scoplens.results.reports import Blocker, LoopReport, Verdict
from scoplens.results.terms import Reduction
from scoplens.scop.wording import listed, promised, quoted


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
        promises=judgement.promises,
        suggested_promises=judgement.suggested,
        blockers=blockers(judgement) if is_unknown else (),
    )


def blockers(judgement: Judgement) -> tuple[Blocker, ...]:
    found = {(e.code, e.position): e for e in reversed(judgement.blockers)}
    return tuple(Blocker(e.code, e.position, e.message) for e in reversed(found.values()))


def outlook(judgement: Judgement) -> str:
    """What follows the root cause of an `unknown` loop: how much more there is, and what to do."""
    more = len(blockers(judgement)) - 1
    text = (
        f" {more} more thing{'s stand' if more > 1 else ' stands'} in the way." if more > 0 else ""
    )
    if judgement.suggested:
        text += f" If it is true, 'assume {', '.join(judgement.suggested)}' would settle the loop."
    return text


def summary(judgement: Judgement) -> str:
    if judgement.witness:
        return judgement.witness.text
    if judgement.verdict is Verdict.UNKNOWN:
        cause = judgement.cause.message if judgement.cause else "The loop could not be decided."
        return cause + outlook(judgement)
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
    text += f", with {listed(terms)}." if terms else "."
    return text + (
        f" That rests on your {promised(judgement.promises)}." if judgement.promises else ""
    )


def _reduction(reduction: Reduction) -> str:
    rounding = " (which changes floating-point rounding)" if reduction.reassociates else ""
    article = "an" if reduction.operator.startswith("a") else "a"
    return f"{article} '{reduction.operator}' reduction on '{reduction.name}'{rounding}"
