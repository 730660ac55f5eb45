"""What a fix needs to know of a loop: its counters, its trip count and its work."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from scoplens.analysis.findings import Sharing, SharingKind
from scoplens.analysis.guarding import Guarding
from scoplens.analysis.trip_limits import work_limits
from scoplens.evolution.atoms import Carried, InductionVariable, Select, Wrap, atoms_under
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import ONE, ZERO, Atom, Poly
from scoplens.evolution.present import at_present
from scoplens.evolution.trace import GUESSED_TRIPS, Event, Loop, SummarisedCall
from scoplens.ir.spelling import source_name
from scoplens.results import terms
from scoplens.results.conditions import Condition, Sum
from scoplens.scop.scop import Scop

_ENDLESS = 1 << 20
"""A search with such a constant bound is not meant to come near it."""


def rewriting_terms(scop: Scop, sharings: list[Sharing], guarding: Guarding) -> terms.Terms:
    steps: list[Condition] = []

    def named(poly: Poly | None) -> Sum | None:
        found = None if poly is None else scop.names.sum(poly)
        enabling = None if poly is None else guarding.evaluable(scop.names.needs(poly))
        if found is None or enabling is None:
            return None
        steps.extend(enabling)
        return found

    counting = [each.variable for each in sharings if each.use is SharingKind.COUNTER]
    tested = scop.evolution.counter(scop.loop).variable
    counters = tuple(
        terms.Counter(
            each.variable.name, named(_step(scop, each)), each.variable in scop.loop.live_after
        )
        for each in sorted(scop.loop.carried, key=lambda each: each.variable is not tested)
        if each.variable in counting
    )
    count = _iterations(scop, scop.loop)
    iterations = named(None if count is None else _simplified(scop, count))
    estimates = ((each, named(each)) for each in _estimates(scop, scop.loop))
    estimate, work = next((each for each in estimates if each[1]), (None, None))
    calls = scop.loop.summarised_calls()
    found = terms.Terms(
        counters=counters,
        iterations=iterations,
        work=work,
        work_limits=limits_of(scop, estimate) if estimate else None,
        uneven=_is_uneven(scop),
        calls_loops=any(each.site.helper for each in scop.loop.nest())
        or any(each.cost.has_loops for each in calls),
        summarised=tuple(dict.fromkeys(source_name(each.callee) for each in calls)),
        recursive=next((source_name(e.cost.recursive) for e in calls if e.cost.recursive), None),
    )
    return replace(found, evaluable=tuple(dict.fromkeys(steps)))


def _step(scop: Scop, carried: Carried) -> Poly | None:
    induction = scop.evolution.induction(carried)
    if induction is None:
        return None
    step = scop.evolution.resolve(induction.step)
    if not carried.is_pointer:
        return step
    size = carried.variable.variable.type.target().size if carried.variable.variable else None
    return step.exactly_divided(size) if size and step.content % size == 0 else None


def _iterations(scop: Scop, loop: Loop) -> Poly | None:
    stays = scop.algebra.rewritten_guard(
        scop.evolution.guard(~loop.leaves), scop.affinator.unwrapped
    )
    stepping = scop.domains.stepping(loop)
    if stepping.stride is None:
        return _symbolic_iterations(scop, loop, stays)
    count = scop.evolution.count(loop, stays, ends=True)
    return None if count is None else scop.affinator.unwrapped(count)


def _symbolic_iterations(scop: Scop, loop: Loop, stays: PathCondition) -> Poly | None:
    """For `for (i = start; i < end; i += step)`, whose step has been assumed to be positive."""
    stepping, literals = scop.domains.stepping(loop), stays.literals()
    if not literals or len(literals) > 1 or literals[0][0].is_equality:
        return None
    predicate, holds = literals[0]
    slack = predicate.poly if holds else -predicate.poly - 1
    room = slack + (Poly.of(stepping.counter) - stepping.start) * stepping.sign
    if room.depth >= loop.depth:
        return None
    stride = stepping.step * stepping.sign
    wide = next(each.type for each in loop.carried if each.variable is stepping.counter.variable)
    quotient = Poly.of(scop.algebra.applied("/", (room, stride), wide, signed=True))
    return scop.algebra.select(scop.algebra.nonnegative(room), quotient + 1, ZERO)


def _simplified(scop: Scop, poly: Poly) -> Poly:
    """Without the choices that are decided on entry."""

    def decide(atom: Atom) -> Poly:
        if not isinstance(atom, Select):
            return Poly.of(atom)
        for condition, arm in ((~atom.condition, atom.if_true), (atom.condition, atom.if_false)):
            formula = scop.affinator.formula()
            if not scop.assumptions.possible(formula.to_parameters(formula.guard(condition))):
                return arm.substitute(decide)
        return scop.algebra.select(
            atom.condition, atom.if_true.substitute(decide), atom.if_false.substitute(decide)
        )

    return poly.substitute(decide)


def _rough(poly: Poly) -> Poly:
    """Takes the arm of each choice that is not a constant, so `max(n, 0)` is `n`."""

    def pick(atom: Atom) -> Poly:
        if isinstance(atom, Wrap):
            return _rough(atom.operand)
        if not isinstance(atom, Select):
            return Poly.of(atom)
        arms = _rough(atom.if_true), _rough(atom.if_false)
        if all(arm.degree for arm in arms):
            return min(arms, key=lambda arm: (arm.depth, len(arm.terms)))
        return max(arms, key=lambda arm: (arm.degree, arm.offset))

    return poly.substitute(pick)


def rough_trips(scop: Scop, loop: Loop) -> Poly | None:
    count = _iterations(scop, loop)
    return None if count is None else _rough(count) + int(any(e.is_last for e in loop.exits))


def most_trips(scop: Scop, loop: Loop) -> Poly | None:
    """About the most iterations that one run of `loop` has, in the analysed loop's parameters."""
    return _at_most(scop, loop, rough_trips(scop, loop))


def _search_trips(scop: Scop, loop: Loop) -> Poly | None:
    """A search is taken to end halfway to its bound.

    for (k = 0; k < n; k++) if (t[k] >= v) break;
    """
    algebra = scop.algebra
    stays = algebra.rewritten_guard(scop.evolution.guard(~loop.leaves), scop.affinator.unwrapped)
    count = scop.evolution.count(loop, stays.possibly(scop.domains.is_data), ends=True)
    most = None if count is None else _at_most(scop, loop, _rough(count))
    if most is None or (at_present(algebra, most).constant or 0) >= _ENDLESS:
        return None
    return algebra.floor(most - most.offset if most.degree else most, 2)


def _at_most(scop: Scop, event: Event, trips: Poly | None) -> Poly | None:
    if trips is None:
        return None
    for outer in reversed(event.enclosing()[scop.loop.depth - 1 :]):
        stepping = scop.domains.stepping(outer)
        slope = trips.factor_of(stepping.counter)
        if slope.constant is None:
            return None
        value = _rough(stepping.start)
        if slope.offset * stepping.sign > 0:
            value += _rough(_iterations(scop, outer) or ZERO) * stepping.step
        trips += slope * (value - Poly.of(stepping.counter))
    return None if scop.affinator.varies(trips) else trips


def work_of(scop: Scop, loop: Loop) -> Poly | None:
    """A rough count of the operations in one run of an outermost loop of the model."""
    return next(filter(None, _estimates(scop, loop)), None)


def limits_of(scop: Scop, work: Poly) -> tuple[int, int]:
    """For such a count."""
    counts = {each: most_trips(scop, each) for each in scop.loop.nest()} if work.degree else {}
    return work_limits(scop, work, {loop: count for loop, count in counts.items() if count})


def _estimates(scop: Scop, loop: Loop) -> Iterator[Poly | None]:
    return (_work(scop, loop, guess) for guess in (False, True))


def _work(scop: Scop, loop: Loop, guess: bool) -> Poly | None:
    """With `guess`, inner trip counts that are not constants are guessed."""
    trips = most_trips(scop, loop)
    if loop.depth > scop.loop.depth:
        trips = _search_trips(scop, loop) if trips is None else trips
        is_usable = (
            trips is not None and scop.names.has(*trips.atoms()) and not (guess and trips.degree)
        )
        trips = trips if is_usable else ONE * GUESSED_TRIPS
    if trips is None:
        return None
    inner = [_work(scop, each, guess) or ZERO for each in loop.body if isinstance(each, Loop)]
    inner += (_call_work(scop, e, guess) for e in loop.body if isinstance(e, SummarisedCall))
    # Only the leading terms matter, and they keep the threshold short.
    each_time = sum(inner, Poly.of(max(1, loop.weight)))
    if each_time.degree:
        each_time = each_time.where(lambda monomial: len(monomial) == each_time.degree)
    return (trips - trips.offset if trips.degree else trips) * each_time


def _call_work(scop: Scop, call: SummarisedCall, guess: bool) -> Poly:
    """A constant one is in the weight of its loop."""
    if not call.cost.work.degree:
        return ZERO

    def known(atom: Atom) -> Poly:
        most = _at_most(scop, call, _rough(scop.evolution.resolve(Poly.of(atom))))
        is_usable = (
            most is not None and scop.names.has(*most.atoms()) and not (guess and most.degree)
        )
        return most if most is not None and is_usable else ONE * GUESSED_TRIPS

    return call.cost.work.substitute(known)


def _is_uneven(scop: Scop) -> bool:
    counts = [_iterations(scop, each) for each in scop.loop.nest()[1:]]
    counts += (scop.evolution.resolve(each.cost.work) for each in scop.loop.summarised_calls())
    return any(
        count is None
        or any(
            isinstance(atom, InductionVariable) and atom.loop is scop.loop
            for atom in atoms_under(_rough(count))
        )
        for count in counts
    )
