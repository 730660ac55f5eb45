"""Finds the regions of a function that have a better order, and makes their programs."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from scoplens.analysis.findings import Judgement, Weight
from scoplens.evolution.trace import Loop
from scoplens.ir.types import TypeKind
from scoplens.limits import TooComplexError
from scoplens.results.changes import Tuning
from scoplens.results.places import Span
from scoplens.results.reports import Code, Verdict
from scoplens.schedule import schedule_tree
from scoplens.schedule.ast_generation import generate
from scoplens.schedule.building import build_region, has_rows
from scoplens.schedule.decisions import Decisions, Length, Transformation
from scoplens.schedule.dependences import Group, dependences_of
from scoplens.schedule.fusion import fused
from scoplens.schedule.legality import check
from scoplens.schedule.lengths import length_tests, that_matter
from scoplens.schedule.loop_ast import LoopAst
from scoplens.schedule.regions import FaultError, Region, UnsuitableError
from scoplens.schedule.scalar_expansion import hosted
from scoplens.schedule.schedule_tree import ScheduleTree, statements_in, walk
from scoplens.schedule.scheduler import plan_of
from scoplens.schedule.storage import Home, homes_of
from scoplens.schedule.strides import NEAR
from scoplens.scop.quota import quota
from scoplens.syntax.structure import UnreadableError, read_part
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import TokenKind

_LOG = logging.getLogger(__name__)
_OPERATIONS = 4_000_000
_MOST_FUSED = 8
_UNTUNED = Tuning()
_GAPS = (Code.OPAQUE_CALL, Code.IRREGULAR_CONTROL_FLOW, Code.NON_AFFINE_BOUND)
"""No other order gets round these, so they spare a second model of the loop."""


@dataclass(frozen=True, slots=True, eq=False)
class Transform:
    """A plan that has passed its check."""

    region: Region
    plan: ScheduleTree
    homes: Mapping[ScheduleTree, list[Home]]
    phrases: Mapping[Transformation, str]
    lengths: tuple[Length, ...]

    @property
    def is_short(self) -> bool:
        """Whether one of its loops is known to be too short for it."""
        return any(each.axis.trips < each.trips for each in self.lengths)

    def where_it_pays(self) -> Transform:
        """With tests that leave loops which are too short for it to the original."""
        if self.is_short:
            raise UnsuitableError("its loops are too short to gain from another order")
        with _limits():
            conditions = (*self.region.conditions, *length_tests(self.region, self.lengths))
        return replace(self, region=replace(self.region, conditions=conditions))

    def program(self) -> LoopAst:
        with _limits():
            return generate(self.region, self.plan, self.homes)

    def in_words(self, threads: bool = True) -> str:
        """Such as `tiles 'i' and uses threads`."""
        *first, last = (
            p for step, p in self.phrases.items() if threads or step is not Transformation.THREADS
        )
        return f"{', '.join(first)}{',' * (len(first) > 1)} and {last}" if first else last


@contextmanager
def _limits() -> Iterator[None]:
    """A failure costs the transform, and nothing else."""
    try:
        with quota(_OPERATIONS):
            yield
    except UnsuitableError:
        raise
    except TooComplexError as error:
        raise UnsuitableError(str(error)) from None
    except Exception as error:
        _LOG.debug("internal error", exc_info=error)
        raise FaultError(f"there was an internal error: {error!r}") from error


def _is_hopeless(judgement: Judgement) -> bool:
    """Whether the verdict has met what would also stop the building of a region, which is slow.

    That is a written array without a shape, or a pair of pointers without a test.
    """
    codes = {each.code for each in judgement.reasons if each.weight is Weight.BLOCKS}
    if has_rows(judgement):
        # A verdict that only promises would settle has found that no scan will do.
        return bool(codes and judgement.suggested) or _is_in_good_order(judgement)
    if judgement.scop and Code.NON_AFFINE_ACCESS in codes:
        arrays = judgement.scop.arrays.by_base.values()
        if any(each.writes and each.shape is None for each in arrays):
            return True
    # A verdict tests more pairs than a region does where it gives each thread a copy of an array.
    return Code.MAY_ALIAS in codes and not any(e.array and e.private for e in judgement.sharings)


def _is_in_good_order(judgement: Judgement) -> bool:
    """Whether each access goes along its row, and no loop comes back to what it has touched."""
    scop = (judgement.plain or judgement).scop
    assert scop
    for array in scop.arrays.by_base.values():
        for reference in array.references:
            access, offset = reference.access, reference.offset
            is_row = access.value is not None and access.value.type.kind is TypeKind.POINTER
            if (
                reference.hoist
                or is_row
                or len(reference.loop.nest()) > 1
                or not access.address.depth
            ):
                continue
            loops = access.enclosing()[scop.loop.depth - 1 :]
            step = offset.factor_of(scop.evolution.counter(loops[-1])).constant
            moves = (any(c.mask & access.address.mask for c in each.carried) for each in loops)
            if not step or abs(step) > NEAR * (reference.size.constant or 1) or not all(moves):
                return False
    return True


class Finder:
    """For one function, whose loops are known by their spans. Each answer is worked out once."""

    def __init__(
        self,
        text: Text,
        judgements: Sequence[Judgement],
        no_overlap: bool,
        tuning: Tuning = _UNTUNED,
    ) -> None:
        self._text = text
        self._judgements = {each.loop: each for each in judgements}
        self._loops = {each.span: each for each in reversed(self._judgements)}
        self._no_overlap = no_overlap
        self._tuning = tuning
        self._answers: dict[Loop, Transform | UnsuitableError] = {}

    def tuned(self, tuning: Tuning) -> Finder:
        if tuning == self._tuning:
            return self
        return Finder(self._text, list(self._judgements.values()), self._no_overlap, tuning)

    def everywhere(self) -> Iterator[Transform]:
        """For the outermost loops that have one."""
        taken: set[Loop] = set()
        for loop in self._judgements:
            if loop in taken or _is_hopeless(self._judgements[loop]):
                continue
            if isinstance(transform := self._answer(loop), Transform):
                roots = (self._loops[span] for span in transform.region.nests)
                taken.update(each for root in roots for each in root.nest())
                yield transform

    def promising(self) -> set[Span | None]:
        """The loops of each nest in which a search so far has found a transform, or has failed."""
        met: list[Loop] = []
        for loop, answer in self._answers.items():
            if isinstance(answer, Transform):
                met += (self._loops[span] for span in answer.region.nests)
            elif isinstance(answer, FaultError):
                met.append(loop)
        roots = ([*loop.enclosing(), loop][0] for loop in met)
        return {each.span for root in roots for each in root.nest()}

    def around(self, span: Span) -> Transform | None:
        """That of `everywhere` which has the loop in it."""
        if span not in self._loops or self._judgements[self._loops[span]].scop is None:
            return None
        found = self.everywhere()
        return next((t for t in found if any(span.start in each for each in t.region.nests)), None)

    def at(self, span: Span, *, explains: bool = True) -> Transform:
        """For the region that starts there. Raises `UnsuitableError` if it has no better order.

        Unless it `explains`, it may give up sooner, with a vague reason.
        """
        if span not in self._loops or (
            not explains and _is_hopeless(self._judgements[self._loops[span]])
        ):
            raise UnsuitableError("it could not be modelled")
        answer = self._answer(self._loops[span])
        if isinstance(answer, UnsuitableError):
            raise answer
        return answer

    def _answer(self, loop: Loop) -> Transform | UnsuitableError:
        if loop not in self._answers:
            try:
                self._answers[loop] = self._search(loop)
            except UnsuitableError as error:
                self._answers[loop] = type(error)(*error.args)
        return self._answers[loop]

    def _search(self, loop: Loop) -> Transform:
        judgement = self._judgements[loop]
        if judgement.scop is None:
            raise UnsuitableError("it could not be modelled")
        for reason in judgement.reasons:
            if reason.code in _GAPS and reason.weight is Weight.BLOCKS:
                raise UnsuitableError(reason.message[0].lower() + reason.message[1:].rstrip("."))
        if together := self._fused(self._fusable(loop)):
            return together
        has_recurrence = judgement.verdict is Verdict.SEQUENTIAL and not judgement.trial_witness
        if len(loop.nest()) == 1 and not has_recurrence:
            raise UnsuitableError("no other order is expected to be faster")
        return self._of([loop])

    def _fused(self, run: list[Loop]) -> Transform | None:
        """As many of the first as can be fused. If two cannot, more cannot either."""
        found = None
        with suppress(UnsuitableError):
            found = self._of(run[:2]) if len(run) > 1 else None
        for length in range(min(len(run), _MOST_FUSED), 2, -1) if found else ():
            with suppress(UnsuitableError):
                return self._of(run[:length])
        return found

    def _of(self, loops: list[Loop]) -> Transform:
        nests = [
            [self._judgements[e] for e in loop.nest() if e in self._judgements] for loop in loops
        ]
        with _limits():
            region = build_region(self._text, nests, self._no_overlap)
            if len(loops) > 1:
                region = fused(region)
                names = [axis.name for axis in region.statements[0].axes]
                return self._planned(region, {Transformation.FUSE: names})
            return self._hosted(region) or self._planned(region, {})

    def _hosted(self, region: Region) -> Transform | None:
        """Only a register tile makes up for an accumulator in memory."""
        if max(len(each.axes) for each in region.statements) < 3:
            return None
        moved, names = hosted(self._text, region)
        try:
            return (
                self._planned(moved, {Transformation.HOST: names}, Transformation.BLOCK)
                if names
                else None
            )
        except UnsuitableError:
            return None

    def _planned(
        self,
        region: Region,
        steps: dict[Transformation, list[str]],
        needed: Transformation | None = None,
    ) -> Transform:
        dependences, choices = dependences_of(region), Decisions(self._tuning, steps)
        plan = plan_of(choices, Group.of(region.statements, dependences))
        if region.rereads:
            choices.note(Transformation.HOIST, *(each.text for each in region.rereads))
        is_gain = choices.is_gain or self._frees_lanes(region, plan)
        if not is_gain or (needed and needed not in choices.steps):
            raise UnsuitableError("no other order is expected to be faster")
        homes = homes_of(region, plan, check(region, plan, dependences))
        return Transform(region, plan, homes, choices.phrases, that_matter(region, choices.lengths))

    def _frees_lanes(self, region: Region, plan: ScheduleTree) -> bool:
        """Whether an innermost loop is only vectorized once those loads are hoisted."""
        lanes = (
            each for each in walk(plan) if isinstance(each, schedule_tree.BandNode) and each.lanes
        )
        inside = {number for each in lanes for number in statements_in(each)}
        starts = (each.loops[-1] for each in region.statements if each.number in inside)
        spans = [span for start in starts for span in self._loops if span and span.start == start]
        places = (place for each in region.rereads for place in each.positions)
        return any(place in span for place in places for span in spans)

    def _fusable(self, first: Loop) -> list[Loop]:
        """It and those just after it that have as many loops, all parallel without reductions."""
        siblings = [each for each in self._judgements if each.loop is first.loop]
        following = siblings[siblings.index(first) :]

        def is_alike(loop: Loop) -> bool:
            judgements = [self._judgements.get(each) for each in loop.nest()]
            return len(judgements) == len(first.nest()) and all(
                each
                and each.scop
                and each.verdict in (Verdict.PARALLEL, Verdict.CONDITIONAL)
                and not any(sharing.reduction for sharing in each.sharings)
                for each in judgements
            )

        run = [first]
        for loop in list(takewhile(is_alike, following))[1:]:
            if loop.guard is not first.guard or not self._follows(run[-1], loop):
                break
            run.append(loop)
        return run

    def _follows(self, first: Loop, second: Loop) -> bool:
        assert first.span and second.span
        text, start = self._text, self._text.offset(second.span.start)
        try:
            end = read_part(text, text.offset(first.span.start)).range.end
        except UnreadableError:
            return False
        between = text.tokens_in(Range(end, start))
        return end <= start and all(token.kind is TokenKind.COMMENT for token in between)
