"""What holds when a loop starts: the bounds of the loops and the branches around it."""

from __future__ import annotations

from collections.abc import Iterator

import islpy as isl

from scoplens.evolution.atoms import Address, Wrap, atoms_under
from scoplens.evolution.path_conditions import TRUE, PathCondition, Predicate
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Access, Loop
from scoplens.scop.affinator import Affinator

_MOST_PREDICATES = 8
"""For each level. Of more, the latest that bear on the loop are kept."""
_LATEST_ITERATION = 1 << 20
"""Of a loop around an example. A later one would rest on a counter that comes near wrapping."""


def facts_at_entry(
    evolution: ScalarEvolution, affinator: Affinator, *, whole: bool = False
) -> Iterator[isl.Set]:
    """Only those that bear on the loop, unless `whole`: fewer are enough to prove independence."""
    loop = evolution.loop
    outer = loop.enclosing()
    interest = _mentioned(loop)
    for each in reversed([*outer, loop]):
        guard = each.guard.possibly(_tests_overlap) if whole else _relevant(each.guard, interest)
        interest |= guard.mask
        for carried in each.loop.carried if each.loop else ():
            if carried.mask & interest:
                interest |= carried.start.poly.mask
        for fact in _conjuncts(evolution.guard(guard)):
            formula = affinator.formula()
            yield formula.to_parameters(formula.guard(fact))
    for each in outer:
        counter = evolution.counter(each)
        if step := counter.step.constant:
            formula = affinator.formula()
            travelled = formula.expression(Poly.of(counter) - evolution.resolve(counter.start))
            number = formula.unknown()
            reached = number.between(0, _LATEST_ITERATION) if whole else number >= 0
            yield formula.to_parameters(travelled.equals(number * step), reached)
            if whole:
                formula = affinator.formula()
                yield formula.to_parameters(formula.guard(_got_here(evolution, each)))


def _got_here(evolution: ScalarEvolution, loop: Loop) -> PathCondition:
    """Unless this is the loop's first iteration, neither that nor the one before this has left.

    for (i = 0; i != 0; i++) ...   // `i = 1` passes the test, but never comes
    """
    algebra, counter = evolution.algebra, evolution.counter(loop)
    start = evolution.resolve(counter.start)

    def is_data(predicate: Predicate) -> bool:
        fixed = evolution.with_counter(predicate.poly, counter, start)
        return fixed.depth >= loop.depth or _tests_overlap(predicate)

    def stayed_at(value: Poly) -> PathCondition:
        return algebra.rewritten_guard(stays, lambda p: evolution.with_counter(p, counter, value))

    stays = evolution.guard(~loop.leaves).possibly(is_data)
    previous = Poly.of(counter) - counter.step
    went_on = stayed_at(start) & stayed_at(previous)
    for each in stays.predicates():
        slope = (each.poly.factor_of(counter) * counter.step).constant
        if each.is_equality and slope in (1, -1) and stays.implies(~each.holds):
            # Steps of one cannot pass the `n` of `i != n`.
            first, last = (
                algebra.nonnegative(evolution.with_counter(each.poly, counter, value))
                for value in (start, previous)
            )
            went_on &= first.choose(last, ~last)
    return algebra.zero(Poly.of(counter) - start) | went_on


def _mentioned(loop: Loop) -> int:
    mask = 0
    for event in (loop, *loop.events()):
        if isinstance(event, Access):
            mask |= event.address.mask | event.size.mask | event.guard.mask
            mask |= event.value.poly.mask if event.variable and event.value else 0
        elif isinstance(event, Loop):
            for carried in event.carried:
                mask |= carried.start.poly.mask
    return mask


def _relevant(guard: PathCondition, interest: int) -> PathCondition:
    predicates = [each for each in guard.predicates() if not _tests_overlap(each)]
    for predicate in reversed(predicates):
        if predicate.poly.mask & interest:
            interest |= predicate.poly.mask
    kept = [each for each in predicates if each.poly.mask & interest][-_MOST_PREDICATES:]

    def forget(predicate: Predicate) -> bool:
        return predicate not in kept

    return guard.possibly(forget)


def _tests_overlap(predicate: Predicate) -> bool:
    """Arithmetic on addresses, as in a guard, is costly and says nothing of subscripts."""
    wraps = (atom.operand for atom in atoms_under(predicate.poly) if isinstance(atom, Wrap))
    return any(isinstance(atom, Address) for atom in atoms_under(*wraps))


def _conjuncts(guard: PathCondition) -> list[PathCondition]:
    """Splits off the literals, so that `a != 0 && b != 0` is not multiplied out."""
    literals = [
        literal
        for predicate in guard.predicates()
        for literal in (predicate.holds, ~predicate.holds)
        if guard.implies(literal)
    ]
    for literal in literals:
        guard = guard.given(literal)
    return literals if guard is TRUE else [*literals, guard]
