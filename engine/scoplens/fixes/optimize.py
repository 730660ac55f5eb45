"""Rewrites a region in a better order; a nest without one gets what `parallelize` would give it.

Before:

    void scale(int m, int n, float *a) {
      for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++)
          a[i * n + j] *= 2;
    }

After:

    void scale(int m, int n, float *a) {
      if ((unsigned)(n | m) < 1u << 30 && (double)m * n >= 6700 && n >= 8) {
        /* scoplens: moves 'j' innermost and uses threads. */
        #pragma omp parallel for if((double)n * m >= 33000)
        for (int i = 0; i < m; i++)
          #pragma omp simd
          for (int j = 0; j < n; j++)
            a[i * n + j] *= 2;
      } else {
        /* The original loop. */
        for (int j = 0; j < n; j++)
          for (int i = 0; i < m; i++)
            a[i * n + j] *= 2;
      }
    }
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from scoplens.checking.functions import deep_recursion
from scoplens.checking.units import examine
from scoplens.fixes import parallelize
from scoplens.fixes.context import PARALLEL, Context, Proposal, Refusal, Refused, must_pay
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.lasting import lasting_transform
from scoplens.fixes.openmp.contraction import as_rounding, fuses_at_will, with_leave
from scoplens.fixes.openmp.outlining import loss_from_outlining
from scoplens.fixes.openmp.regions import Regions, own_regions
from scoplens.fixes.transformed.rewriting import place_of, proposal
from scoplens.results.changes import Action, FixRequest, Offer, Tuning
from scoplens.results.places import Span
from scoplens.results.reports import Code, LoopReport
from scoplens.schedule.regions import FaultError, UnsuitableError
from scoplens.schedule.transforms import Finder, Transform
from scoplens.scop.wording import promised

_SETTLES = (Code.TRANSFORM_AVAILABLE,)


def offer(context: Context, loop: LoopReport) -> Iterator[Offer]:
    start = loop.span.start
    if not any(each.code in _SETTLES and each.loop == start for each in context.report.remarks):
        return
    transform = examine(context.unit, loop.function).transforms.at(loop.span)
    title = f"Optimize the nest: {transform.in_words()}"
    if transform.region.takes_promise:
        title += " (assumes that pointers do not overlap)"
    if promises := transform.region.promises:
        title += f" (rests on your {promised(promises)})"
    request = FixRequest(Action.OPTIMIZE, start.line, start.column)
    obstacle = None
    try:
        place_of(context, transform, own_regions(context))
    except (Refusal, UnsuitableError) as refusal:
        obstacle = str(refusal)
    found = Offer(request, title, start, _SETTLES, context.unit.options.assume_no_overlap, obstacle)
    yield as_rounding(found) if _may_round(context, transform) else found


def _may_round(context: Context, transform: Transform) -> bool:
    """Fusing two nests can bring a product and a sum together."""
    return transform.region.has_multiply_add and fuses_at_will(context)


def propose(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> Iterator[Proposal | Refused]:
    # A SCoP cannot leave the process that has judged it, so promising nests are modelled again.
    is_as_searched = request.line is None and request.tuning == Tuning()
    skipped = {e.span for e in context.report.loops if e.terms.keeps_order and is_as_searched}

    @lru_cache(maxsize=1)
    def finder(function: str) -> Finder:
        return examine(context.unit, function, skipped).transforms.tuned(request.tuning)

    attempts = _Attempts(context, request, finder, Regions(context), Namer(context))
    if request.line is None:
        yield from attempts.everywhere(loops)
        return
    for loop in loops:
        answers = [attempts.at(loop, finder(loop.function).around(loop.span))]
        if not isinstance(answers[0], Proposal):
            inside = [each for each in context.report.loops if loop in context.enclosing(each)]
            inner = replace(attempts, request=replace(request, line=None, column=None))
            answers = [e for e in inner.everywhere(inside) if isinstance(e, Proposal)] or answers
        yield from (replace(each, loop=loop.span.start) for each in answers if each)


@dataclass(frozen=True, slots=True)
class _Attempts:
    context: Context
    request: FixRequest
    finder: Callable[[str], Finder]
    regions: Regions
    namer: Namer
    done: set[Span] = field(default_factory=set)

    def everywhere(self, loops: Sequence[LoopReport]) -> Iterator[Proposal | Refused]:
        for loop in parallelize.outermost_first(loops, self.regions):
            around = (each.span for each in (loop, *self.context.enclosing(loop)))
            if self.done.isdisjoint(around) and (answer := self.at(loop)):
                yield answer

    def at(self, loop: LoopReport, transform: Transform | None = None) -> Proposal | Refused | None:
        context, request = self.context, self.request
        try:
            with deep_recursion():
                explains = request.line is not None
                transform = transform or self.finder(loop.function).at(loop.span, explains=explains)
                place = place_of(context, transform, self.regions)
                transform = lasting_transform(context, transform, request.tuning)
                if request.min_work != 0:
                    transform = transform.where_it_pays()
                made = proposal(
                    context, transform, place, self.regions, self.namer, request.min_work
                )
        except (Refusal, UnsuitableError) as refusal:
            is_minor = must_pay(request) and _is_minor(context, loop)
            answer = None if is_minor else self._threads(loop)
            is_said = isinstance(refusal, Refusal | FaultError) or request.line is not None
            if is_said and not isinstance(answer, Proposal):
                more = [answer.reason] if answer and loop.verdict in PARALLEL else []
                reasons = dict.fromkeys([str(refusal), *more])
                return Refused(loop.span.start, ", and ".join(reasons))
            return answer
        self.done.update(transform.region.nests)
        return with_leave(request, made) if _may_round(context, transform) else made

    def _threads(self, loop: LoopReport) -> Proposal | Refused | None:
        if (
            must_pay(self.request)
            and loop.verdict in PARALLEL
            and (loss := _loss(self.context, loop))
        ):
            self.done.add(loop.span)
            return Refused(loop.span.start, f"{loss} ('parallelize' adds threads anyway)")
        answer = parallelize.attempt(self.context, self.request, loop, self.regions, self.namer)
        self.done.update([loop.span] * isinstance(answer, Proposal))
        return answer


def _loss(context: Context, loop: LoopReport) -> str | None:
    try:
        return loss_from_outlining(context, loop)
    except Refusal:
        return None


def _is_minor(context: Context, loop: LoopReport) -> bool:
    """A lone loop that stands beside a nest."""
    own = [each for each in context.report.loops if each.function == loop.function]
    is_lone = not (loop.parent or loop.terms.calls_loops or context.children(loop))
    return is_lone and any(each.parent for each in own)
