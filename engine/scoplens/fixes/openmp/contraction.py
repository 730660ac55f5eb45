"""A fix may change rounding where the build's compiler picks the multiply-adds that it fuses.

    for (k = 0; k < n; k++) sum += a[k] * b[k];

gcc fuses this in scalar code, but not once it has vectorized the products, nor for some processors
in a chain of sums. No way of writing the new loop can follow what it chose for the old one.
"""

from __future__ import annotations

from dataclasses import replace

from scoplens.fixes.context import Context, Proposal, Refused
from scoplens.results.changes import Action, FixRequest, Offer
from scoplens.results.places import Position

_ASIDE = "may change floating-point rounding"
_REFUSAL = (
    "this build's compiler may fuse its multiplications and additions differently afterwards"
    " (building with -ffp-contract=off prevents that, and --reassociate allows it)"
)
_NOTE = (
    "This fix may change floating-point rounding, as this build's compiler chooses for each loop"
    " which multiply-adds to fuse. Building with -ffp-contract=off keeps every bit."
)


def fuses_at_will(context: Context) -> bool:
    """Unless the user has already let it change rounding."""
    return context.dialect.contracts and not context.dialect.reassociates


def offer_for_build(context: Context, offer: Offer) -> Offer:
    return as_rounding(offer) if _may_round(context, offer.request.action, offer.loop) else offer


def answer_for_build(
    context: Context, request: FixRequest, answer: Proposal | Refused
) -> Proposal | Refused:
    if isinstance(answer, Proposal) and _may_round(context, request.action, answer.loop):
        return with_leave(request, answer)
    return answer


def _may_round(context: Context, action: Action, start: Position) -> bool:
    loop = context.loop_at(start)
    if loop is None or action is Action.REPAIR or not fuses_at_will(context):
        return False
    if action in (Action.RESTRICT, Action.PROMISE):
        own = (each for each in context.report.loops if each.function == loop.function)
        return any(each.terms.has_multiply_add for each in own)
    return loop.terms.has_multiply_add


def as_rounding(offer: Offer) -> Offer:
    if offer.request.reassociate:
        return offer
    request = replace(offer.request, reassociate=True)
    return replace(offer, request=request, title=f"{offer.title} ({_ASIDE})", needs_promise=True)


def with_leave(request: FixRequest, proposal: Proposal) -> Proposal | Refused:
    """For a proposal that may change rounding."""
    if not request.reassociate:
        return Refused(proposal.loop, _REFUSAL)
    return replace(proposal, notes=(*proposal.notes, _NOTE))
