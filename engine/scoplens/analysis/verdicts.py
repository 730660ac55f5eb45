"""The verdict on one loop."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from scoplens.analysis import buffers, control
from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.alias_checks.pairs import AliasChecks, Overlaps, Pair
from scoplens.analysis.alias_checks.reasons import overlap_reasons
from scoplens.analysis.builder import ScopBuilder, build
from scoplens.analysis.contraction import has_multiply_add
from scoplens.analysis.culprits import is_affine, non_affine
from scoplens.analysis.findings import Judgement, Reason, Sharing, SharingKind, Weight
from scoplens.analysis.guarding import GuardConditions, without_repeats
from scoplens.analysis.load_hoisting import invariant_loads
from scoplens.analysis.row_updates import sparing_promises
from scoplens.analysis.sharing import Sharings, is_copied_back
from scoplens.analysis.tables.second_look import better, second_start
from scoplens.analysis.trip_counts import rewriting_terms
from scoplens.analysis.witnesses import find_state_witness
from scoplens.evolution import library
from scoplens.evolution.scalar_evolution import is_private_to
from scoplens.evolution.trace import Loop, Obstacle, OwnBlock, Trace
from scoplens.limits import TooComplexError
from scoplens.results.reports import Code, Verdict
from scoplens.scop.arrays import Array
from scoplens.scop.quota import quota
from scoplens.scop.scop import Scop
from scoplens.scop.speculation import FailedSpeculations
from scoplens.toolchain.c_functions import Behaviour

DEEPEST_NEST = 12
_FEW_LOOPS = 2
_KEEPING_MEMORY = (Behaviour.DRAWS, Behaviour.PRINTS)


def judge(trace: Trace, loop: Loop, alias_analysis: AliasAnalysis, no_overlap: bool) -> Judgement:
    """Raises `TooComplexError` at a limit."""
    if max(each.depth for each in loop.nest()) - loop.depth >= DEEPEST_NEST:
        raise TooComplexError(f"the nest is more than {DEEPEST_NEST} loops deep")

    def look(start: FailedSpeculations) -> Judgement:
        aliases = alias_analysis.during(loop)
        return build(Scop(trace, loop, start), lambda scop: _Judge(scop, aliases, no_overlap))

    with quota():
        first = look(FailedSpeculations())
        start = second_start(first)
    if start is None:
        return first
    try:
        with quota():
            second = look(start)
    except TooComplexError:
        return first
    return better(first, second)


class _Judge(ScopBuilder[Judgement]):
    def __init__(self, scop: Scop, alias_analysis: AliasAnalysis, no_overlap: bool) -> None:
        super().__init__(scop, alias_analysis, no_overlap)
        self._judgement = Judgement(scop.loop, Verdict.UNKNOWN, [], scop)
        self._drives = any(each.site.helper for each in scop.loop.nest())
        """Where it only drives other loops, those say more than it could, and are costly."""
        self._gaps: list[Reason] = []
        self._distance: int | None = None
        """The least that a proven dependence spans, 0 if that is not known, or None without one."""
        self._is_open = False
        """Whether conditions could still make the loop parallel, or at least vectorizable."""

    def needs_domains(self) -> bool:
        scop = self.scop
        if self._drives or len(scop.loop.nest()) > _FEW_LOOPS:
            self._gaps = _plain_gaps(scop)
        return not self._gaps or (not self._drives and _only_calls_intervene(scop, self._gaps))

    def goes_on(self, gaps: list[Reason]) -> bool:
        scop = self.scop
        self._judgement.bounded = scop.copy(scop.trace) if scop.is_bounded else None
        self._gaps = _causes_first([*control.unknown_exits(scop), *gaps])
        if self._gaps and self._drives:
            return False
        self._judgement.can_prove = not self._gaps or _only_calls_intervene(scop, self._gaps)
        return True

    def unfinished(self) -> Judgement:
        return replace(self._judgement, reasons=self._gaps)

    def model_accesses(self) -> tuple[list[Array], list[Array]]:
        scop, judgement = self.scop, self._judgement
        sharings = judgement.sharings = list(Sharings(scop, self.alias_analysis).all())
        if self._gaps and judgement.can_prove and not judgement.witness:
            judgement.state_witness = find_state_witness(scop)
        if not self._gaps and not any(_is_result(each, scop.loop) for each in sharings):
            self._gaps = list(control.excluded_calls(scop))
        judgement.reasons = [*self._gaps, *(reason for e in sharings for reason in e.reasons)]
        distances = [each.distance or 0 for each in sharings if each.use is SharingKind.DEPENDENT]
        self._distance = min(distances, default=None)
        # With dependences that are all far enough apart, the loop can still be vectorized.
        self._is_open = judgement.cause is None and self._distance not in (0, 1)
        return (
            [each.array for each in sharings if each.array and is_copied_back(each)],
            [each.array for each in sharings if each.array and each.use is SharingKind.INDEPENDENT],
        )

    def pairs_to_test(self, overlaps: Overlaps) -> list[Pair]:
        return [e for e in overlaps.pairs if self._is_open or (self.is_whole() and e.threats)]

    def is_open(self) -> bool:
        return self._is_open and self._distance is None

    def is_whole(self) -> bool:
        return not self._gaps

    def result(self, checks: AliasChecks, guard: GuardConditions) -> Judgement:
        scop, judgement, overlaps = self.scop, self._judgement, guard.overlaps
        reached = [side.array for pair in overlaps.pairs for side in (pair.written, pair.other)]
        for sharing in judgement.sharings:
            sharing.may_overlap = sharing.array in reached
        judgement.takes_promise = overlaps.takes_promise
        judgement.reasons += guard.reasons if self._is_open else []
        decides = self._is_open and self._distance is None
        judgement.reasons += overlap_reasons(scop, checks, overlaps, guard.tests, decides)
        if decides and scop.choices and scop.assumptions.made and _writes_nothing(scop):
            return judgement
        judgement.promises, judgement.suggested = tuple(scop.promised.used), guard.promises
        if is_guarded := self._is_open and guard.is_complete and (decides or not scop.choices):
            steps = [*(guard.assumed or ()), *guard.alias_checks]
            judgement.conditions = without_repeats(steps)
            judgement.suggested += sparing_promises(scop)
            buffers.settle_sizes(judgement.sharings, guard.guarding)
            judgement.terms = rewriting_terms(scop, judgement.sharings, guard.guarding)
        has_distance = judgement.witness and (is_guarded or self._distance == 1)
        judgement.terms = replace(
            judgement.terms,
            distance=self._distance if has_distance else None,
            # Those of the first look stand.
            loads=() if scop.choices else invariant_loads(scop, self.alias_analysis, guard),
            overlaps=tuple(map(checks.overlap, overlaps.pairs)),
            has_multiply_add=has_multiply_add(scop.loop),
            allocates=any(isinstance(each, OwnBlock) for each in scop.loop.events())
            or any(each.cost.allocates for each in scop.loop.summarised_calls()),
        )
        judgement.reasons += _details(scop)
        if judgement.witness:
            judgement.verdict = Verdict.SEQUENTIAL
        elif is_guarded:
            judgement.verdict = Verdict.CONDITIONAL if judgement.conditions else Verdict.PARALLEL
        return judgement


def _writes_nothing(scop: Scop) -> bool:
    """Whether the assumptions leave an array unwritten, as where they make an assertion fail."""
    for array in scop.arrays.by_base.values():
        if array.writes and array.shape:
            made = [scop.relations.of(each, array.shape).may.params() for each in array.writes]
            if not any(map(scop.assumptions.possible, made)):
                return True
    return False


def _is_result(sharing: Sharing, loop: Loop) -> bool:
    """Without one, the loop exists for its calls, and a condition that skips them helps nobody."""
    if sharing.private:
        return sharing.private.read_after and sharing.array is None
    is_own = sharing.array and is_private_to(sharing.array.base, loop)
    return sharing.use is not SharingKind.COUNTER and not is_own


def _plain_gaps(scop: Scop) -> list[Reason]:
    """The gaps, if there is one that no condition could close."""
    exits = list(control.unknown_exits(scop))
    if not exits and not control.is_blocked(scop):
        return []
    return _causes_first([*exits, *control.plain_obstacles(scop)])


def _causes_first(gaps: list[Reason]) -> list[Reason]:
    """In `while (next(&x))`, the call is the cause and the unknown trip count its effect."""
    return sorted(gaps, key=lambda each: each.code is Code.NON_AFFINE_BOUND)


def _only_calls_intervene(scop: Scop, reasons: list[Reason]) -> bool:
    """A call that returns does not undo a dependence, unless it may change a bound or a base."""
    obstacles = [each for each in scop.loop.events() if isinstance(each, Obstacle)]
    are_calls = all(reason.code is Code.OPAQUE_CALL for reason in reasons)
    ends = {each.site.position for each in obstacles if not each.returns}
    keeps_loads = not scop.evolution.hoists or all(
        each.in_library and library.behaviour_of(each.subject) in _KEEPING_MEMORY
        for each in obstacles
    )
    return are_calls and keeps_loads and not any(r.position in ends for r in reasons)


def _details(scop: Scop) -> Iterator[Reason]:
    yield from control.data_branches(scop)
    for array in scop.arrays.by_base.values():
        for reference in array.references:
            is_written_out = reference.access.operand and not reference.access.is_summarised
            if is_written_out and not is_affine(scop, array, reference):
                yield from non_affine(scop, array, reference, Weight.DETAIL)
