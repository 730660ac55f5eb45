"""The verdict on one loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from scoplens.analysis import control, invariance
from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.alias_checks.overlaps import Overlaps, overlap_reasons
from scoplens.analysis.alias_checks.pairs import AliasChecks, Pair
from scoplens.analysis.contraction import has_multiply_add
from scoplens.analysis.culprits import is_affine, non_affine
from scoplens.analysis.findings import Judgement, Reason, Sharing, SharingKind, Weight
from scoplens.analysis.guarding import Guarding
from scoplens.analysis.load_hoisting import invariant_loads
from scoplens.analysis.sharing import Sharings, is_copied_back
from scoplens.analysis.trip_counts import rewriting_terms
from scoplens.evolution.scalar_evolution import is_private_to
from scoplens.evolution.trace import Loop, Obstacle, Trace
from scoplens.limits import TooComplexError
from scoplens.results.conditions import Condition, ConditionKind
from scoplens.results.reports import Code, Verdict
from scoplens.scop.delinearization import find_shape
from scoplens.scop.quota import quota
from scoplens.scop.scop import Scop
from scoplens.scop.speculation import FailedSpeculations, Rebuild

DEEPEST_NEST = 12
MOST_ATTEMPTS = 24
_FEW_LOOPS = 2

_T = TypeVar("_T")


def judge(trace: Trace, loop: Loop, alias_analysis: AliasAnalysis, no_overlap: bool) -> Judgement:
    """Raises `TooComplexError` at a limit."""
    if max(each.depth for each in loop.nest()) - loop.depth >= DEEPEST_NEST:
        raise TooComplexError(f"the nest is more than {DEEPEST_NEST} loops deep")
    with quota():
        return build_speculatively(
            trace, loop, FailedSpeculations(), lambda scop: _judge(scop, alias_analysis, no_overlap)
        )


def build_speculatively(
    trace: Trace, loop: Loop, failed_speculations: FailedSpeculations, use: Callable[[Scop], _T]
) -> _T:
    """Gives `use` a new SCoP for as long as it finds a speculation of the last one false."""
    for _ in range(MOST_ATTEMPTS):
        try:
            return use(Scop(trace, loop, failed_speculations))
        except Rebuild as rebuild:
            failed_speculations = rebuild.failed_speculations
    raise TooComplexError(f"more than {MOST_ATTEMPTS} of its values may wrap or change")


def _judge(scop: Scop, alias_analysis: AliasAnalysis, no_overlap: bool) -> Judgement:
    invariance.check_plain_stores(scop)
    # Where it only drives other loops, those say more than it could, and are costly to bound.
    nest = scop.loop.nest()
    drives = any(each.site.helper for each in nest)
    gaps = _plain_gaps(scop) if drives or len(nest) > _FEW_LOOPS else []
    if gaps and (drives or not _only_calls_intervene(scop, gaps)):
        return Judgement(scop.loop, Verdict.UNKNOWN, gaps, scop)
    gaps = _gaps(scop)
    judgement = Judgement(scop.loop, Verdict.UNKNOWN, list(gaps), scop)
    if gaps and drives:
        return judgement
    judgement.can_prove = not gaps or _only_calls_intervene(scop, gaps)
    for array in scop.arrays.by_base.values():
        if array.writes and array.is_fixed:
            find_shape(scop, array)
    invariance.check_stores(scop)
    judgement.sharings = list(Sharings(scop, alias_analysis).all())
    judgement.reasons += (reason for each in judgement.sharings for reason in each.reasons)
    if not gaps and not any(_is_result(each, scop.loop) for each in judgement.sharings):
        gaps = list(control.excluded_calls(scop))
        judgement.reasons[:0] = gaps
    is_guarded = _add_conditions(judgement, scop, alias_analysis, no_overlap, is_whole=not gaps)
    judgement.reasons += _details(scop)
    invariance.check_none_is_left(scop)
    if judgement.witness:
        judgement.verdict = Verdict.SEQUENTIAL
    elif is_guarded:
        judgement.verdict = Verdict.CONDITIONAL if judgement.conditions else Verdict.PARALLEL
    return judgement


def _is_result(sharing: Sharing, loop: Loop) -> bool:
    """Without one, the loop exists for its calls, and a condition that skips them helps nobody."""
    if sharing.private:
        return sharing.private.read_after and sharing.array is None
    is_own = sharing.array and is_private_to(sharing.array.base, loop)
    return sharing.use is not SharingKind.COUNTER and not is_own


def _gaps(scop: Scop) -> list[Reason]:
    """What keeps the model from covering all that the loop does."""
    aimless = [
        Reason(
            Code.NON_AFFINE_BOUND,
            loop.site.position,
            f"'{scop.counter_name(loop)}' advances by a step whose sign is not known on entry.",
        )
        for loop in scop.bound_loops()
    ]
    exits, calls = list(control.unknown_exits(scop)), list(control.obstacles(scop))
    if not calls:
        scop.limit_iterations()
    return _causes_first([*exits, *calls, *aimless])


def _plain_gaps(scop: Scop) -> list[Reason]:
    """The gaps, if there is one that no condition could close."""
    exits = list(control.unknown_exits(scop))
    if not exits and not control.is_blocked(scop):
        return []
    return _causes_first([*exits, *control.plain_obstacles(scop)])


def _causes_first(gaps: list[Reason]) -> list[Reason]:
    """In `while (next(&x))`, the call is the cause and the unknown trip count its effect."""
    return sorted(gaps, key=lambda each: each.code is Code.NON_AFFINE_BOUND)


def _add_conditions(
    judgement: Judgement,
    scop: Scop,
    alias_analysis: AliasAnalysis,
    no_overlap: bool,
    is_whole: bool,
) -> bool:
    """Adds the guard and the terms for fixes. True if nothing but known dependences is left."""
    sharings, reasons = judgement.sharings, judgement.reasons
    dependent = [each for each in sharings if each.use is SharingKind.DEPENDENT]
    distance = min((each.distance or 0 for each in dependent), default=0)
    # With dependences that are all far enough apart, the loop can still be vectorized.
    is_open = judgement.cause is None and (not dependent or distance > 1)

    copied = [each.array for each in sharings if each.array and is_copied_back(each)]
    aliasing = AliasChecks(scop, alias_analysis, no_overlap, copied)
    overlaps = Overlaps.of(aliasing)
    reached = [side.array for pair in overlaps.pairs for side in (pair.written, pair.other)]
    for sharing in sharings:
        sharing.may_overlap = sharing.array in reached
    independent = [
        each.array for each in sharings if each.array and each.use is SharingKind.INDEPENDENT
    ]
    wanted = [pair for pair in overlaps.pairs if is_open or (is_whole and pair.threats)]
    overlaps.find_tests(aliasing, wanted, independent)
    guarding = Guarding(scop, is_in_doubt(scop, overlaps))
    assumed = assumed_conditions(scop, guarding, reasons if is_open else []) if is_whole else None
    tested = tested_pairs(guarding, overlaps)
    reasons += overlap_reasons(scop, aliasing, overlaps, is_open and not dependent)
    judgement.takes_promise = aliasing.takes_promise

    is_guarded = is_open and assumed is not None and len(tested) == len(overlaps.pairs)
    if is_guarded:
        steps = [*(assumed or ()), *(step for each in tested.values() for step in each)]
        judgement.conditions = tuple(dict.fromkeys(steps))
        judgement.terms = rewriting_terms(scop, sharings, guarding)
    judgement.terms = replace(
        judgement.terms,
        distance=distance if judgement.witness and (is_guarded or distance == 1) else None,
        loads=invariant_loads(scop, alias_analysis, guarding, overlaps, assumed, tested),
        overlaps=tuple(map(aliasing.overlap, overlaps.pairs)),
        has_multiply_add=has_multiply_add(scop.loop),
    )
    return is_guarded


def _only_calls_intervene(scop: Scop, reasons: list[Reason]) -> bool:
    """A call that returns does not undo a dependence, unless it may change a bound or a base."""
    obstacles = [each for each in scop.loop.events() if isinstance(each, Obstacle)]
    are_calls = all(reason.code is Code.OPAQUE_CALL for reason in reasons)
    ends = {each.site.position for each in obstacles if not each.returns}
    return are_calls and not scop.evolution.hoists and not any(r.position in ends for r in reasons)


def is_in_doubt(scop: Scop, overlaps: Overlaps) -> bool:
    kinds = {each.kind for each in scop.assumptions.made}
    pairs = [*overlaps.pairs, *(overlaps.never_together if kinds else ())]
    return bool(kinds - {"in-bounds", "distance"}) or any(pair.threats for pair in pairs)


def assumed_conditions(
    scop: Scop, guarding: Guarding, reasons: list[Reason]
) -> list[Condition] | None:
    """The assumptions as conditions, each also added to `reasons`; None if one cannot be tested."""
    conditions: list[Condition] = []
    for assumption in scop.assumptions.needed():
        steps = guarding.clause(assumption.clause, assumption.kind)
        if steps is None:
            message = f"It cannot be tested before the loop that {assumption.purpose}."
            reasons.append(Reason(Code.ASSUMPTION, assumption.position, message))
            return None
        message = f"It is assumed that {steps[-1].text}, so that {assumption.purpose}."
        reasons.append(Reason(Code.ASSUMPTION, assumption.position, message, Weight.DETAIL))
        conditions += steps
    return conditions


def tested_pairs(guarding: Guarding, overlaps: Overlaps) -> dict[Pair, list[Condition]]:
    """The tests that are safe to evaluate. The others are dropped from `overlaps`."""
    tested = {}
    for pair, found in list(overlaps.tests.items()):
        kind: ConditionKind = "invariant-load" if pair.other.is_only_hoisted else "overlap"
        if steps := guarding.guarded(found.test, kind, found.needs):
            tested[pair] = steps
        else:
            del overlaps.tests[pair]
    return tested


def _details(scop: Scop) -> Iterator[Reason]:
    yield from control.data_branches(scop)
    for array in scop.arrays.by_base.values():
        for reference in array.references:
            if reference.access.operand and not is_affine(scop, array, reference):
                yield from non_affine(scop, array, reference, Weight.DETAIL)
