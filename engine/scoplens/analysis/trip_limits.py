"""How short and how long the code around a loop lets it be. Only estimates of cost rest on this.

static float a[1000];
if (n > 64)
  for (i = 0; i < n; i++) a[i] = 0;   // `n` is from 65 to 1000
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from scoplens.evolution.atoms import Object
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.present import at_present
from scoplens.evolution.trace import Access, Event, Loop
from scoplens.scop.scop import Scop


def work_limits(scop: Scop, work: Poly, trips: Mapping[Loop, Poly]) -> tuple[int, int]:
    """The least and the most that `work` can be. The most takes constants at today's values."""
    known = list(_tested(scop))
    least = _interval(work, known)[0]
    for loop, count in trips.items():
        known.append(count - count.offset)
        known += (Poly.of(most) - count for most in _elements(scop, loop))
    today = [at_present(scop.algebra, each) for each in known]
    return least, _interval(at_present(scop.algebra, work), today)[1]


def _tested(scop: Scop) -> Iterator[Poly]:
    """What is at least 0 on the way to the loop, or by one of its conditions."""
    for loop in (*scop.loop.enclosing(), scop.loop):
        for test in loop.guard.predicates():
            if loop.guard.implies(test.holds):
                yield from (test.poly, -test.poly) if test.is_equality else (test.poly,)
            elif loop.guard.implies(~test.holds) and not test.is_equality:
                yield -test.poly - 1
    clauses = (each.clause.alternatives for each in scop.assumptions.made)
    yield from (each[0] for each in clauses if len(each) == 1)


def _elements(scop: Scop, loop: Loop) -> Iterator[int]:
    """For each declared array that every iteration moves along, the steps that fit into it."""
    stepping = scop.domains.stepping(loop)
    for access in loop.events() if stepping.stride else ():
        if not isinstance(access, Access) or access.variable:
            continue
        parts = [(each.offset, each.size) for each in access.within if not each.structure]
        base = access.address.base
        if isinstance(base, Object) and base.storage != "heap" and base.size:
            parts.append((access.address - Poly.of(base), base.size))
        for offset, size in parts if _is_always_made(access, loop) else ():
            slope = scop.affinator.unwrapped(scop.evolution.resolve(offset))
            step = at_present(scop.algebra, slope.factor_of(stepping.counter) * stepping.step)
            # An array of one element at the end of a structure often stands for a longer one.
            if step.constant and size > abs(step.constant):
                yield -(-size // abs(step.constant))


def _is_always_made(event: Event, loop: Loop) -> bool:
    assert event.loop
    is_made = (~event.loop.leaves).implies(event.guard)
    return is_made and (event.loop is loop or _is_always_made(event.loop, loop))


def _interval(poly: Poly, nonnegative: list[Poly]) -> tuple[int, int]:
    def of_atom(atom: Atom) -> tuple[int, int]:
        low, high = atom.low, atom.high
        for fact in nonnegative:
            slope = fact.factor_of(atom).constant
            if slope and fact.atoms() == (atom,) and fact.degree == 1:
                low = max(low, -(fact.offset // slope)) if slope > 0 else low
                high = min(high, fact.offset // -slope) if slope < 0 else high
        return low, high

    low = high = 0
    for monomial, coefficient in poly.terms.items():
        ends = [coefficient]
        for atom in monomial:
            corners = [end * other for end in ends for other in of_atom(atom)]
            ends = [min(corners), max(corners)]
        low, high = low + ends[0], high + ends[-1]
    return low, high
