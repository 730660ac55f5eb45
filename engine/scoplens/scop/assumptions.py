"""Run-time conditions on the parameters: found, tested for feasibility, and simplified.

A condition is stated as the set of parameter values that must not occur. It is accepted only if it
leaves the loops real work to do: `n <= 1` makes any loop parallel, and helps nobody.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import islpy as isl

from scoplens.evolution.atoms import Divided
from scoplens.evolution.polynomials import Atom, Monomial, Poly
from scoplens.evolution.trace import Access, Loop
from scoplens.results.conditions import ConditionKind
from scoplens.results.places import Position
from scoplens.scop.affinator import union
from scoplens.scop.domains import Domains
from scoplens.scop.examples import example
from scoplens.scop.naming import Names
from scoplens.scop.parameter_solver import Facts, ParameterSolver

LONG_LOOP = 64
"""A condition that rules out dependences must allow this many iterations, if the loop does."""
_ENORMOUS = 1 << 30
"""A condition may not ask for a value to be this large."""
MOST_CLAUSES = 16
"""In the conditions of one loop, overlap tests aside."""


@dataclass(frozen=True, slots=True)
class Disjunction:
    """Holds if one of the polynomials is at least 0."""

    alternatives: tuple[Poly, ...]
    holds: isl.Set


@dataclass(frozen=True, slots=True)
class Assumption:
    kind: ConditionKind
    clause: Disjunction
    purpose: str
    """Completes "so that ..."."""
    position: Position


class Assumptions:
    def __init__(
        self, context: ParameterSolver, domains: Domains, names: Names, loop: Loop, known: Facts
    ) -> None:
        self.at_entry = known
        self.known = known
        """What holds without any condition."""
        self.facts = known
        self.made: list[Assumption] = []
        self.is_final = False
        self._context = context
        self._domains = domains
        self._names = names
        self._loop = loop
        self._busy: tuple[Facts, list[isl.Set]] | None = None
        self._negative: dict[Poly, isl.Set] = {}
        self._disjunctions: dict[tuple[Poly, ...], Disjunction] = {}
        self._runs: dict[tuple[Loop, int], isl.Set] = {}
        self._has_example: dict[tuple[object, ...], bool] = {}

    def possible(self, *given: isl.Set) -> bool:
        return self._context.possible(self.facts, *given)

    def negative(self, poly: Poly) -> isl.Set:
        if poly not in self._negative:
            formula = self._context.affinator.formula()
            self._negative[poly] = formula.to_parameters(formula.expression(poly) < 0)
        return self._negative[poly]

    def rule_out(self, impossible: isl.Set, unconditionally: bool) -> None:
        """Notes values that cannot occur, given the conditions so far or given none."""
        assert not self.is_final
        fact = impossible.complement()
        self.facts = self._context.adding(self.facts, fact)
        if unconditionally:
            self.known = self._context.adding(self.known, fact)

    def exclude(self, bad: isl.Set, kind: ConditionKind, purpose: str, position: Position) -> bool:
        """Adds conditions under which `bad` does not occur. False if none are worth having."""
        assert not self.is_final
        if not self.possible(bad):
            return True
        work = self.busy() if kind in ("distance", "no-wrap", "invariant-load") else self.lively
        if kind == "error-block":
            work = self._attainable(work, [union(self._stores())] if self._stores() else [])
        # "If n is odd" would be a true condition, but of no use to anyone.
        clauses = self.clauses(
            bad, self.facts, work, lambda atom: kind != "distance" or not isinstance(atom, Divided)
        )
        if clauses is None or len(self.made) + len(clauses) > MOST_CLAUSES:
            return False
        self.made += (Assumption(kind, clause, purpose, position) for clause in clauses)
        self.facts = self._context.adding(self.facts, *(clause.holds for clause in clauses))
        return True

    def must_occur(self, bad: isl.Set) -> bool:
        """Whether it plainly does whenever the loops are busy, so that `exclude` would fail."""
        is_plain = not any(each.dim(isl.dim_type.div) for each in bad.get_basic_sets())
        return is_plain and not self.possible(bad.coalesce().complement(), *self.busy())

    def attempt(self, step: Callable[[], bool]) -> bool:
        """Runs `step`, and takes back what it assumed if it fails."""
        facts, made = self.facts, list(self.made)
        if step():
            return True
        self.facts, self.made = facts, made
        return False

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Meanwhile, only what holds without any condition counts as a fact."""
        facts, self.facts = self.facts, self.known
        try:
            yield
        finally:
            self.facts = facts

    def clauses(
        self, bad: isl.Set, facts: Facts, work: list[isl.Set], usable: Callable[[Atom], bool]
    ) -> list[Disjunction] | None:
        context = self._context
        clauses: list[Disjunction] = []
        for piece in bad.coalesce().get_basic_sets():
            region = isl.Set.from_basic_set(piece)
            if not context.possible(facts, region):
                continue
            clause = self._clause(region, facts, work, usable)
            if clause is None or len(clauses) == MOST_CLAUSES:
                return None
            clauses.append(clause)
            facts = context.adding(facts, clause.holds)
        return clauses if not clauses or self._leaves(facts, work) else None

    def _leaves(self, facts: Facts, work: list[isl.Set]) -> bool:
        """Whether there are true values, products included, that leave this work to be done."""
        context = self._context
        key = facts, len(context.affinator.parameters), *map(context.fact, work)
        if key not in self._has_example:
            self._has_example[key] = example(context, facts, *work) is not None
        return self._has_example[key]

    def _clause(
        self, region: isl.Set, facts: Facts, work: list[isl.Set], usable: Callable[[Atom], bool]
    ) -> Disjunction | None:
        """A clause that fails throughout a convex region."""
        context, affinator = self._context, self._context.affinator

        def is_testable(monomial: Monomial) -> bool:
            return all(map(usable, monomial)) and self._names.has(*monomial)

        outline = region.remove_divs().gist(context.convex(facts, region).remove_divs())
        for n in reversed(range(outline.dim(isl.dim_type.param))):
            name = outline.get_dim_name(isl.dim_type.param, n) or ""
            if outline.involves_dims(isl.dim_type.param, n, 1) and not is_testable(
                affinator.parameters[name]
            ):
                outline = outline.project_out(isl.dim_type.param, n, 1)
        candidates = []
        for constraint in outline.remove_divs().simple_hull().get_constraints():
            poly = affinator.poly_of(constraint)
            candidates += [-poly - 1, poly - 1] if constraint.is_equality() else [-poly - 1]
        modest = (poly for poly in candidates if poly.offset > -_ENORMOUS)
        options = [(poly, self.negative(-poly - 1)) for poly in modest]
        options = [
            (poly, holds) for poly, holds in options if context.possible(facts, holds, *work)
        ]
        for option in sorted(options, key=lambda each: -len(each[0].terms)):
            others = [self.negative(poly) for poly, _ in options if poly is not option[0]]
            if others and not context.possible(facts, option[1], *others, *work):
                options = [each for each in options if each is not option]
        if not options:
            return None
        polys, sets = zip(*options, strict=True)
        return self._disjunctions.setdefault(polys, Disjunction(polys, union(sets)))

    def needed(self) -> list[Assumption]:
        """The assumptions made, without those that the others imply."""
        kept = list(self.made)
        for assumption in self.made:
            others = [each.clause.holds for each in kept if each is not assumption]
            fails = map(self.negative, assumption.clause.alternatives)
            if others and not self._context.possible(self.known, *others, *fails):
                kept.remove(assumption)
        return kept

    @cached_property
    def lively(self) -> list[isl.Set]:
        """That every loop of the nest which can repeat does, and that calls have work to do."""
        repeats = [self.runs(loop, 2) for loop in self._loop.nest()]
        stores = [e for e in self._loop.events() if isinstance(e, Access) and e.writes]
        made = dict.fromkeys(self._domains.of(each) for each in stores if each.is_summarised)
        sizes = dict.fromkeys(e.size for e in stores if e.size.constant is None)
        affinator = self._context.affinator
        fixed = (affinator.unwrapped(e) for e in sizes if e.depth < self._loop.depth)
        filled = (self.negative(-each) for each in fixed)
        return self._attainable([], [*repeats, *(each.when for each in made), *filled])

    def busy(self) -> list[isl.Set]:
        """That the loops are long and the stores are made, as far as the conditions allow."""
        if self._busy is None or self._busy[0] is not self.facts:
            made = self._stores()
            long = (self.runs(loop, LONG_LOOP) for loop in self._loop.nest())
            self._busy = self.facts, self._attainable(self._attainable(self.lively, made), long)
        return self._busy[1]

    def _stores(self) -> list[isl.Set]:
        """The parameter values for which each store to memory may be made."""
        stores = {
            (event.loop, event.guard): event
            for event in self._loop.events()
            if isinstance(event, Access) and event.writes and not event.variable
        }
        return [self._domains.of(store).when for store in stores.values()]

    def runs(self, loop: Loop, times: int) -> isl.Set:
        """The parameter values for which `loop` may get to that many iterations."""
        if (loop, times) in self._runs:
            return self._runs[loop, times]
        formula = self._context.affinator.formula()
        late = self._domains.beyond(formula, loop, times - 1) >= 0
        is_last = any(exit_.is_last for exit_ in loop.exits)
        domain = self._domains.heads(loop) if is_last else self._domains.complete(loop)
        reached = domain.may.intersect(formula.to_set(self._domains.dimensions(loop), late))
        return self._runs.setdefault((loop, times), reached.params())

    def _attainable(self, given: list[isl.Set], wishes: Iterable[isl.Set]) -> list[isl.Set]:
        granted = list(given)
        for wish in wishes:
            if self.possible(wish, *granted):
                granted.append(wish)
        return granted
