"""Roughly how much work one call is, as a polynomial in what its caller knows."""

from __future__ import annotations

from scoplens.evolution.atoms import InductionVariable, Select, Wrap
from scoplens.evolution.call_terms import CallTerms
from scoplens.evolution.polynomials import ZERO, Atom, Poly
from scoplens.evolution.trace import GUESSED_TRIPS, CallCost, Loop, OwnBlock, SummarisedCall

_MOST_TERMS = 4
_HIGHEST_DEGREE = 6


def cost_of(terms: CallTerms, call: Loop, has_floats: bool) -> CallCost:
    events = call.events()
    inner = [each.cost for each in events if isinstance(each, SummarisedCall)]
    work = _work(terms, call)
    leading = [m for m in work.terms if len(m) == work.degree][:_MOST_TERMS]
    work = work.where(leading.__contains__)
    # Any read of a place is as good as another.
    parts = {atom: terms.translation().poly(Poly.of(atom)) for atom in work.atoms()}
    places = {place for each in events for place in each.site.path[1:] if place}
    return CallCost(
        work.substitute(parts.__getitem__),
        has_loops=len(call.nest()) > 1 or any(each.has_loops for each in inner),
        has_floats=has_floats or any(each.has_floats for each in inner),
        allocates=any(isinstance(e, OwnBlock) for e in events) or any(e.allocates for e in inner),
        recursive=next((each.recursive for each in inner if each.recursive), None),
        places=frozenset(places.union(*(each.places for each in inner))),
    )


def _work(terms: CallTerms, loop: Loop) -> Poly:
    """Of one iteration."""
    total = Poly.of(max(1, loop.weight))
    for event in loop.body:
        if isinstance(event, SummarisedCall) and event.cost.work.degree:
            total += _rough(terms, terms.evolution.resolve(event.cost.work))
        elif isinstance(event, Loop):
            inner = _work(terms, event)
            is_deep = inner.degree >= _HIGHEST_DEGREE
            total += inner * (GUESSED_TRIPS if is_deep else _trips(terms, event))
    return total


def _trips(terms: CallTerms, loop: Loop) -> Poly:
    evolution = terms.evolution
    counter, step = evolution.counter(loop), evolution.counter(loop).step.constant
    for test in evolution.guard(loop.leaves).predicates():
        poly = _unwrapped(test.poly)
        if step and (slope := poly.factor_of(counter).constant):
            first = evolution.with_counter(poly, counter, evolution.resolve(counter.start))
            room = _rough(terms, first * (-1 if slope * step > 0 else 1))
            if room.degree or room.offset > 0:
                room -= room.offset if room.degree else 0
                return terms.algebra.floor(room, abs(slope * step))
    return Poly.of(GUESSED_TRIPS)


def _unwrapped(poly: Poly) -> Poly:
    return poly.substitute_kind(Wrap, lambda each: _unwrapped(each.operand))


def _rough(terms: CallTerms, poly: Poly) -> Poly:
    """A counter is taken to be halfway, and any other unknown value is guessed."""

    def value(atom: Atom) -> Poly:
        if terms.is_known(Poly.of(atom)):
            return Poly.of(atom)
        if isinstance(atom, Select) and not atom.is_pointer:
            return max((_rough(terms, e) for e in (atom.if_true, atom.if_false)), key=_degree)
        if isinstance(atom, InductionVariable) and atom.step.constant:
            start = _rough(terms, terms.evolution.resolve(atom.start))
            return start + terms.algebra.floor(_trips(terms, atom.loop) * atom.step, 2)
        return ZERO if atom.is_pointer else Poly.of(GUESSED_TRIPS)

    return _unwrapped(poly).substitute(value)


def _degree(poly: Poly) -> int:
    return poly.degree
