"""Iteration domains: for which values of the counters each event happens."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import islpy as isl

from scoplens.evolution.atoms import InductionVariable, Wrap
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition, Predicate
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Event, Loop, Site
from scoplens.scop.affinator import Affinator, Formula, counters, union
from scoplens.scop.constraints import (
    Constraint,
    Linear,
    variable,
)
from scoplens.scop.speculation import DataFact

_MOST_PREDICATES = 10
"""In one guard. Further ones are taken to depend on data."""
_SURE_VISITS = 3


@dataclass(frozen=True, eq=False)
class Domain:
    """Where something may happen, and where it surely does."""

    may: isl.Set
    must: isl.Set

    @property
    def exact(self) -> bool:
        return self.may is self.must

    @cached_property
    def when(self) -> isl.Set:
        """The parameter values for which it may happen at all."""
        return self.may.params()

    def __and__(self, other: Domain) -> Domain:
        may = self.may.intersect(other.may).coalesce()
        if self.exact and other.exact:
            return Domain(may, may)
        return Domain(may, self.must.intersect(other.must).coalesce())


@dataclass(frozen=True, slots=True)
class Conversion:
    """A conversion that the model takes to keep its value wherever `where` has it made."""

    wrap: Wrap
    where: isl.Set
    loop: Loop
    site: Site
    worth_a_condition: bool


@dataclass(frozen=True, slots=True)
class Stepping:
    counter: InductionVariable
    start: Poly
    step: Poly
    sign: int
    """1 if it goes up and -1 if it goes down; assumed, where the step is not a constant."""

    @property
    def stride(self) -> int | None:
        return None if self.step.constant is None else abs(self.step.constant)


def without_errors(guard: PathCondition, errors: PathCondition | None) -> PathCondition:
    """The same where no such exit is taken, without the tests that only lead past them."""
    if errors is None or not guard.implies(~errors):
        return FALSE if errors and guard.implies(errors) else guard
    passed = [each for each in guard.predicates() if each in errors.predicates()]
    for test in reversed(passed):
        wider = guard.possibly([test].__contains__)
        guard = wider if (wider & ~guard).implies(errors) else guard
    return guard


class Domains:
    def __init__(self, evolution: ScalarEvolution, affinator: Affinator) -> None:
        self.conversions: list[Conversion] = []
        """Those that have not yet been proven or assumed."""
        self.facts: list[DataFact] | None = None
        """None unless tests on data count, as they do where equal loads are one atom."""
        self.errors: dict[Loop, PathCondition] = {}
        """For some loops, the exits that are promised not to be taken."""
        self._evolution = evolution
        self._affinator = affinator
        self._steppings: dict[Loop, Stepping] = {}
        self._heads: dict[Loop, Domain] = {}
        self._domains: dict[tuple[Loop, PathCondition], Domain] = {}
        self._alike: dict[tuple[Loop, PathCondition, PathCondition], Domain] = {}
        """Guards that differ only in their tests on data have one domain."""
        self._whens: dict[tuple[Domain, ...], isl.Set] = {}

    def dimensions(self, loop: Loop) -> list[str]:
        return counters(loop.depth - self._affinator.depth + 1)

    def of(self, event: Event) -> Domain:
        assert event.loop
        return self.under(event.loop, event.guard, event.site)

    def when_any(self, events: Iterable[Event]) -> isl.Set:
        """The parameter values for which one of these may happen."""
        domains = tuple(map(self.of, {(each.loop, each.guard): each for each in events}.values()))
        if domains not in self._whens:
            self._whens[domains] = union([each.when for each in domains])
        return self._whens[domains]

    def under(self, loop: Loop, guard: PathCondition, site: Site) -> Domain:
        if (loop, guard) not in self._domains:
            heads = self.heads(loop)
            resolved = self._evolution.guard(without_errors(guard, self.errors.get(loop)))
            if (key := (loop, *self._without_data(resolved))) not in self._alike:
                domain = heads & self._where(loop, resolved) if resolved is not TRUE else heads
                self._alike[key] = domain
            self._domains[loop, guard] = self._within_data(self._alike[key], loop, guard)
            tested = self._evolution.guard(loop.leaves).predicates()
            self._note_conversions(loop, resolved, site, tested)
        return self._domains[loop, guard]

    def _within_data(self, domain: Domain, loop: Loop, guard: PathCondition) -> Domain:
        """for (k = 0; k < count[b]; k++) ...   // `k` stays below 64 if `count[b]` does"""
        formula, known = self._affinator.formula(), self.on_data(loop, guard)
        counts = (atom for each in known for atom in each.atoms() if self._affinator.varies(atom))
        if domain.exact or not any(isinstance(each, InductionVariable) for each in counts):
            return domain
        within = formula.to_set(self.dimensions(loop), *(formula.expression(e) >= 0 for e in known))
        return Domain(domain.may.intersect(within).coalesce(), domain.must)

    def on_data(self, loop: Loop, guard: PathCondition) -> list[Poly]:
        """What the way to a point shows of data, as values that are at least 0."""
        if self.facts is None:
            return []
        evolution, affinator = self._evolution, self._affinator
        found = (
            self.on_data(loop.loop, loop.guard)
            if loop.loop and loop.depth > affinator.depth
            else []
        )
        resolved, stepping = evolution.guard(guard), self.stepping(loop)
        own = [each.poly for each in self.facts_under(loop, guard)]
        if stepping.stride and not affinator.is_affine(stepping.start):
            own.append((Poly.of(stepping.counter) - stepping.start) * stepping.sign)
        # The conversions in a test on data are never settled.
        for test in (
            e
            for e in resolved.predicates()
            if self.is_data(e) and not affinator.assumed_wraps(e.poly)
        ):
            if resolved.implies(test.holds):
                own += [test.poly, -test.poly] if test.is_equality else [test.poly]
            elif resolved.implies(~test.holds) and not test.is_equality:
                own.append(-test.poly - 1)
        return (
            found
            + [each for each in own if each.interval() != (-1, 0) and not each.within(0, 1)][
                :_MOST_PREDICATES
            ]
        )

    def facts_under(self, loop: Loop, guard: PathCondition) -> list[DataFact]:
        """None hold in its header, which is also reached after the last iteration."""
        is_in_body = guard is not TRUE or all(each.is_last for each in loop.exits)
        return [each for each in self.facts or () if each.loop is loop and is_in_body]

    def complete(self, loop: Loop) -> Domain:
        """The iterations that do not leave the loop."""
        return self.under(loop, ~loop.leaves, loop.site)

    def heads(self, loop: Loop) -> Domain:
        """The visits to the loop's head, including the one that leaves it."""
        if loop not in self._heads:
            leaves = self._evolution.guard(loop.leaves)
            self._heads[loop] = self._visits(loop, leaves)
            self._note_conversions(loop, leaves, loop.site, None)
        return self._heads[loop]

    def stepping(self, loop: Loop) -> Stepping:
        if loop not in self._steppings:
            evolution = self._evolution
            counter = evolution.counter(loop)
            step = evolution.resolve(counter.step)
            sign = step.constant or self._tested_direction(loop, counter)
            start = evolution.resolve(counter.start)
            self._steppings[loop] = Stepping(counter, start, step, 1 if sign > 0 else -1)
        return self._steppings[loop]

    def _tested_direction(self, loop: Loop, counter: InductionVariable) -> int:
        for predicate, holds in self._evolution.guard(~loop.leaves).literals() or ():
            slope = self._affinator.unwrapped(predicate.poly).factor_of(counter).constant
            if slope and not predicate.is_equality:
                return -slope if holds else slope
        return 1

    def later(self, formula: Formula, loop: Loop, first: str, second: str) -> Constraint:
        """The constraint that `second` is the counter of a later iteration than `first`."""
        stepping = self.stepping(loop)
        is_usable = self._affinator.is_affine(stepping.step) and not self._affinator.varies(
            stepping.step
        )
        gap = formula.expression(stepping.step * stepping.sign) if is_usable else 1
        return (variable(second) - variable(first)) * stepping.sign >= gap

    def beyond(self, formula: Formula, loop: Loop, number: int) -> Linear:
        """How far the counter is past its value in that iteration, the first being 0."""
        stepping = self.stepping(loop)
        travelled = (Poly.of(stepping.counter) - stepping.start) * stepping.sign
        limit = stepping.step * (stepping.sign * number)
        return formula.expression(travelled) - formula.expression(limit)

    def is_data(self, predicate: Predicate) -> bool:
        return not self._affinator.is_affine(predicate.poly)

    def is_exact(self, guard: PathCondition) -> bool:
        return not self._forgotten(guard)

    def _forgotten(self, guard: PathCondition) -> list[Predicate]:
        predicates = guard.predicates()
        affine = [each for each in predicates if not self.is_data(each)]
        return [each for each in predicates if each not in affine[:_MOST_PREDICATES]]

    def _without_data(self, guard: PathCondition) -> tuple[PathCondition, PathCondition]:
        """When it may hold, and when it surely does."""
        forget = self._forgotten(guard).__contains__
        return guard.possibly(forget), guard.surely(forget)

    def _where(self, loop: Loop, guard: PathCondition) -> Domain:
        def holds(guard: PathCondition) -> isl.Set:
            formula = self._affinator.formula()
            return formula.to_set(self.dimensions(loop), formula.guard(guard))

        possibly, surely = self._without_data(guard)
        may = holds(possibly)
        return Domain(may, may if possibly is surely else holds(surely))

    def _visits(self, loop: Loop, leaves: PathCondition) -> Domain:
        grid = self._grid(loop)
        if leaves is FALSE:
            return grid
        exits = grid & self._where(loop, leaves)
        dimensions = self.dimensions(loop)
        sign = self.stepping(loop).sign
        if self.stepping(loop).stride is None:
            return self._with_symbolic_step(loop, grid, leaves)
        ahead = (variable("o") - variable(dimensions[-1])) * sign > 0
        onwards = self._affinator.formula().to_map(dimensions, [*dimensions[:-1], "o"], ahead)
        if exits.exact:
            may = grid.may.subtract(exits.may.apply(onwards)).coalesce()
            return Domain(may, may)
        sure = (
            grid.may.intersect(self._where(loop, leaves).must)
            if self.has_known_start(loop)
            else None
        )
        may = grid.may if sure is None else grid.may.subtract(sure.apply(onwards)).coalesce()
        return Domain(may, grid.must.subtract(exits.may.apply(onwards)).coalesce())

    def _with_symbolic_step(self, loop: Loop, grid: Domain, leaves: PathCondition) -> Domain:
        """`start + k*step` is not affine, so only the first few visits are known to be made."""
        stepping, formula = self.stepping(loop), self._affinator.formula()
        dimensions = self.dimensions(loop)
        following = variable("o").equals(
            variable(dimensions[-1]) + formula.expression(stepping.step)
        )
        step = formula.to_map(dimensions, [*dimensions[:-1], "o"], following)
        stays = self._where(loop, ~leaves)
        at_start = self._affinator.formula()
        first = at_start.to_set(dimensions, self.beyond(at_start, loop, 0).equals(0))
        may = grid.may.intersect(stays.may).apply(step).union(first).intersect(grid.may).coalesce()
        must = isl.Set.empty(may.get_space())
        if loop.depth == self._affinator.depth and formula.exact and at_start.exact:
            for _ in range(_SURE_VISITS):
                must = must.intersect(stays.must).apply(step).union(first)
        return Domain(may, must)

    def has_known_start(self, loop: Loop) -> bool:
        stepping = self.stepping(loop)
        return self._affinator.is_affine(stepping.start) and not self._affinator.varies(
            stepping.step
        )

    def _grid(self, loop: Loop) -> Domain:
        """The values that the counter would take if the loop never ended."""
        stepping, formula = self.stepping(loop), self._affinator.formula()
        dimensions = self.dimensions(loop)
        constraints = [self.beyond(formula, loop, 0) >= 0]
        if stepping.stride is None and self._affinator.varies(stepping.step):
            constraints = []
        elif stepping.stride and stepping.stride > 1:
            travelled = formula.expression(Poly.of(stepping.counter) - stepping.start)
            constraints.append(travelled.equals(formula.unknown() * stepping.stride))
        may = formula.to_set(dimensions, *constraints)
        is_exact = formula.exact and stepping.stride is not None
        grid = Domain(may, may if is_exact else isl.Set.empty(may.get_space()))
        if loop.depth == self._affinator.depth:
            return grid
        entry = self.of(loop)
        for wrap in self._affinator.assumed_wraps(stepping.start + stepping.step):
            assert loop.loop
            self.conversions.append(Conversion(wrap, entry.may, loop.loop, loop.site, True))
        widened = entry.may.add_dims(isl.dim_type.set, 1)
        must = widened if entry.exact else entry.must.add_dims(isl.dim_type.set, 1)
        return grid & Domain(widened, must)

    def _note_conversions(
        self, loop: Loop, guard: PathCondition, site: Site, done: list[Predicate] | None
    ) -> None:
        """`done` has the predicates of the loop's exits, or is None if `guard` is those exits."""
        for predicate in guard.predicates():
            wraps = self._affinator.assumed_wraps(predicate.poly)
            if not wraps or self.is_data(predicate):
                continue

            def is_later(other: Predicate, first: Predicate = predicate) -> bool:
                return other.index >= first.index

            decides = guard.possibly(is_later) & (~guard).possibly(is_later)
            where = self._heads[loop].may.intersect(self._where(loop, decides).may)
            is_bound = done is None or predicate in done
            self.conversions += (Conversion(wrap, where, loop, site, is_bound) for wrap in wraps)
