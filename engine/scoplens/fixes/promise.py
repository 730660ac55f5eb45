"""`promise`: writes the fewest promises that would settle a loop, for the user to vouch for.

    void scatter(int n, double *restrict out, const int *to, const double *x) {
      for (int i = 0; i < n; i++)
        out[to[i]] = x[i];
    }

becomes

    void scatter(int n, double *restrict out, const int *to, const double *x) {
      // scoplens: assume distinct(to)
      for (int i = 0; i < n; i++)
        out[to[i]] = x[i];
    }
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from scoplens.fixes.context import PARALLEL, Context, FixedFile, Proposal, Refused
from scoplens.remarks.suppression import comments_above
from scoplens.results.changes import Action, FixRequest, Offer
from scoplens.results.reports import Code, LoopReport
from scoplens.scop.wording import listed
from scoplens.syntax.generated import blocks_of

_SETTLES = (
    Code.NON_AFFINE_ACCESS,
    Code.NON_AFFINE_CONDITION,
    Code.MAY_ALIAS,
    Code.OPAQUE_CALL,
    Code.PARALLEL_LOOP,
)
_MEANINGS = {
    "distinct": "no rows of {} overlap, and none of its indices repeats",
    "disjoint": "nothing is reached through two of {}",
    "pure": "{} writes nothing that its caller can see",
}


def offer(context: Context, loop: LoopReport) -> Iterator[Offer]:
    if promises := loop.suggested_promises:
        start = loop.span.start
        gain = "spares the scan" if loop.scans else "spares atomic updates"
        gain = gain if loop.verdict in PARALLEL else "settles the loop"
        title = f"Promise {listed(promises)} ({gain}; scoplens cannot check it)"
        request = FixRequest(Action.PROMISE, start.line, start.column)
        yield Offer(request, title, start, _SETTLES, needs_promise=True)


def propose(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> Iterator[Proposal | Refused]:
    for loop in loops:
        start, promises = loop.span.start, loop.suggested_promises
        if promises and request.line is None:
            yield Refused(start, "a promise is only written for a loop that is named by its line")
        elif promises:
            edit = comments_above(
                context.unit, _above(context, loop), [f"assume {e}" for e in promises]
            )
            note = f"You now vouch that {'; and that '.join(map(_meaning, promises))}."
            yield Proposal(
                start, (edit,), partial(_check, loop), relies_on_verdict=False, notes=(note,)
            )
        elif request.line is not None:
            reason = (
                "it needs no promise" if loop.verdict in PARALLEL else "no promise would settle it"
            )
            yield Refused(start, reason)


def _above(context: Context, loop: LoopReport) -> int:
    """Where the loop starts or, so that both of its copies have the promise, its fix."""
    offset = context.text.offset(loop.span.start)
    own = (e for e in blocks_of(context.text) if e.loop and offset in e.range)
    around = context.enclosing(loop)[:1]
    outer = context.text.offset(around[0].span.start) if around else -1
    return next((each.range.start for each in own if outer < each.range.start), offset)


def _meaning(promise: str) -> str:
    word, _, operands = promise.partition("(")
    if word in _MEANINGS:
        return _MEANINGS[word].format(f"'{operands[:-1]}'")
    return "the loop never ends the program" if word == "no-errors" else f"{promise} throughout"


def _check(before: LoopReport, outcome: FixedFile) -> str | None:
    loop = outcome.after.loop_at(outcome.moved(before.span.start))
    if loop and loop.verdict in PARALLEL and loop.promises:
        return None
    return "the promises would not settle it after all"
