"""What a fix needs to know of a loop: its counters, its trip count and its work."""

from __future__ import annotations

from dataclasses import replace

from scoplens.analysis.findings import Sharing, Use
from scoplens.analysis.guarding import Guarding
from scoplens.evolution.atoms import Carried, Counter, Select, Wrap, atoms_under
from scoplens.evolution.path_conditions import Guard
from scoplens.evolution.polynomials import ONE, ZERO, Atom, Poly
from scoplens.evolution.trace import Loop
from scoplens.results import terms
from scoplens.results.conditions import Condition, Sum
from scoplens.scop.scop import Model

_GUESSED_TRIPS = 8
"""For an inner loop whose trip count is not known on entry."""


def rewriting_terms(model: Model, sharings: list[Sharing], guarding: Guarding) -> terms.Terms:
    steps: list[Condition] = []

    def named(poly: Poly | None) -> Sum | None:
        found = None if poly is None else model.names.sum(poly)
        enabling = None if poly is None else guarding.evaluable(model.names.needs(poly))
        if found is None or enabling is None:
            return None
        steps.extend(enabling)
        return found

    counting = [each.variable for each in sharings if each.use is Use.COUNTER]
    tested = model.evolution.counter(model.loop).variable
    counters = tuple(
        terms.Counter(
            each.variable.name, named(_step(model, each)), each.variable in model.loop.live_after
        )
        for each in sorted(model.loop.carried, key=lambda each: each.variable is not tested)
        if each.variable in counting
    )
    iterations = _iterations(model, model.loop)
    found = terms.Terms(
        counters=counters,
        iterations=named(None if iterations is None else _simplified(model, iterations)),
        work=named(_work(model, model.loop, guess=False))
        or named(_work(model, model.loop, guess=True)),
        uneven=_is_uneven(model),
        calls_loops=any(each.site.helper for each in model.loop.nest()),
    )
    return replace(found, evaluable=tuple(dict.fromkeys(steps)))


def _step(model: Model, carried: Carried) -> Poly | None:
    induction = model.evolution.induction(carried)
    if induction is None:
        return None
    step = model.evolution.resolve(induction.step)
    if not carried.is_pointer:
        return step
    size = carried.variable.variable.type.target().size if carried.variable.variable else None
    return step.exactly_divided(size) if size and step.content % size == 0 else None


def _iterations(model: Model, loop: Loop) -> Poly | None:
    stays = model.algebra.rewritten_guard(
        model.evolution.guard(~loop.leaves), model.notation.unwrapped
    )
    stepping = model.domains.stepping(loop)
    if stepping.stride is None:
        return _symbolic_iterations(model, loop, stays)
    count = model.evolution.count(loop, stays, ends=True)
    return None if count is None else model.notation.unwrapped(count)


def _symbolic_iterations(model: Model, loop: Loop, stays: Guard) -> Poly | None:
    """For `for (i = start; i < end; i += step)`, whose step has been assumed to be positive."""
    stepping, literals = model.domains.stepping(loop), stays.literals()
    if not literals or len(literals) > 1 or literals[0][0].is_equality:
        return None
    predicate, holds = literals[0]
    slack = predicate.poly if holds else -predicate.poly - 1
    room = slack + (Poly.of(stepping.counter) - stepping.start) * stepping.sign
    if room.depth >= loop.depth:
        return None
    stride = stepping.step * stepping.sign
    wide = next(each.type for each in loop.carried if each.variable is stepping.counter.variable)
    quotient = Poly.of(model.algebra.applied("/", (room, stride), wide, signed=True))
    return model.algebra.select(model.algebra.nonnegative(room), quotient + 1, ZERO)


def _simplified(model: Model, poly: Poly) -> Poly:
    """Without the choices that are decided on entry."""

    def decide(atom: Atom) -> Poly:
        if not isinstance(atom, Select):
            return Poly.of(atom)
        for condition, arm in ((~atom.condition, atom.if_true), (atom.condition, atom.if_false)):
            formula = model.notation.formula()
            if not model.assumptions.possible(formula.to_parameters(formula.guard(condition))):
                return arm.substitute(decide)
        return model.algebra.select(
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


def _trips(model: Model, loop: Loop) -> Poly | None:
    """About the most iterations that one run of `loop` has, in the analysed loop's parameters."""
    count = _iterations(model, loop)
    if count is None:
        return None
    trips = _rough(count) + int(any(exit_.is_last for exit_ in loop.exits))
    for outer in reversed(loop.enclosing()[model.loop.depth - 1 :]):
        stepping = model.domains.stepping(outer)
        slope = trips.factor_of(stepping.counter)
        if slope.constant is None:
            return None
        value = _rough(stepping.start)
        if slope.offset * stepping.sign > 0:
            value += _rough(_iterations(model, outer) or ZERO) * stepping.step
        trips += slope * (value - Poly.of(stepping.counter))
    return None if model.notation.varies(trips) else trips


def work_of(model: Model, loop: Loop) -> Poly | None:
    """A rough count of the operations in one run of an outermost loop of the model."""
    return _work(model, loop, guess=False) or _work(model, loop, guess=True)


def _work(model: Model, loop: Loop, guess: bool) -> Poly | None:
    """With `guess`, inner trip counts that are not constants are guessed."""
    trips = _trips(model, loop)
    if loop.depth > model.loop.depth:
        is_usable = (
            trips is not None and model.names.has(*trips.atoms()) and not (guess and trips.degree)
        )
        trips = trips if is_usable else ONE * _GUESSED_TRIPS
    if trips is None:
        return None
    inner = [_work(model, each, guess) or ZERO for each in loop.body if isinstance(each, Loop)]
    # Only the leading terms matter, and they keep the threshold short.
    each_time = sum(inner, Poly.of(max(1, loop.weight)))
    if each_time.degree:
        each_time = each_time.where(lambda monomial: len(monomial) == each_time.degree)
    return (trips - trips.offset if trips.degree else trips) * each_time


def _is_uneven(model: Model) -> bool:
    counts = (_iterations(model, each) for each in model.loop.nest()[1:])
    return any(
        count is None
        or any(
            isinstance(atom, Counter) and atom.loop is model.loop
            for atom in atoms_under(_rough(count))
        )
        for count in counts
    )
