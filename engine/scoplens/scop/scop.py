"""The SCoP of one loop: its polyhedral model, with all that is fixed in it as parameters.

Its parts are built when they are first asked for, so that an array which is only read, and which
nothing can overlap, brings no condition. `analysis/builder.py` has the order of the steps.
"""

from __future__ import annotations

from copy import copy
from functools import cache
from typing import Any

import islpy as isl

from scoplens.evolution.algebra import MOST_ITERATIONS
from scoplens.evolution.atoms import Wrap
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import Poly, integer_range
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Branch, Loop, Trace
from scoplens.results.places import Position
from scoplens.scop.access_relations import AccessRelation, AccessRelations
from scoplens.scop.affinator import Affinator
from scoplens.scop.arrays import Array, Arrays, Reference, Shape
from scoplens.scop.assumptions import Assumptions
from scoplens.scop.bounds import Bounds
from scoplens.scop.delinearization import shapes
from scoplens.scop.domains import Domains
from scoplens.scop.naming import Names
from scoplens.scop.parameter_solver import Facts, ParameterSolver
from scoplens.scop.speculation import FailedSpeculations
from scoplens.scop.surroundings import facts_at_entry
from scoplens.scop.wrapping import Wrapping


class Scop:
    def __init__(self, trace: Trace, loop: Loop, failed_speculations: FailedSpeculations) -> None:
        self.trace = trace
        self.loop = loop
        self.failed_speculations = failed_speculations
        self.is_bounded = False
        """Whether it has its domains, with no call or step in them that it cannot cover."""
        self._shapes = cache(shapes)
        self.algebra = trace.algebra
        self.evolution = ScalarEvolution(
            trace.algebra, loop, frozenset(failed_speculations.changing)
        )
        self.affinator = Affinator(loop.depth, failed_speculations.real_wraps)
        self.context = ParameterSolver(self.affinator)
        known = self.context.adding(Facts(), *facts_at_entry(self.evolution, self.affinator))
        self.names = Names(self.evolution)
        self.domains = Domains(self.evolution, self.affinator)
        self.assumptions = Assumptions(self.context, self.domains, self.names, loop, known)
        self.bounds = Bounds(self.algebra, self.affinator, self.assumptions, self.names)
        self.wrapping = Wrapping(
            self.affinator, self.domains, self.assumptions, self.bounds, failed_speculations
        )
        self.relations = AccessRelations(self.evolution, self.bounds, self.domains)
        self.meetings: dict[
            tuple[AccessRelation, AccessRelation], tuple[isl.Map, isl.Set] | None
        ] = {}
        """The iterations in which two accesses meet, and for which parameter values."""
        self.evolution.knowing(self._fits)
        self.arrays = Arrays(self.evolution, self.affinator, trace.pointer_bits)
        self._find_invariant_loads()

    def finish(self) -> None:
        self.assumptions.is_final = True

    def fork(self) -> Scop:
        """A copy for one question. The parameters and atoms which that adds reach no other."""
        return self.copy(self.trace.fork())

    def copy(self, trace: Trace) -> Scop:
        """`trace` is its own, or a fork of that. The sets and polynomials are shared."""
        parts = [self, self.evolution, self.affinator, self.context, self.names, self.domains]
        parts += [self.assumptions, self.bounds, self.wrapping, self.relations, self.arrays]
        twins: dict[int, Any] = {id(part): copy(part) for part in parts}
        known = twins | {id(self.trace): trace, id(self.algebra): trace.algebra}
        for fields in (part.__dict__ for part in twins.values()):
            for name, value in fields.items():
                is_table = isinstance(value, dict | list | set)
                fields[name] = value.copy() if is_table else known.get(id(value), value)
        twin: Scop = twins[id(self)]
        twin.evolution.detach(twin._fits)
        twin.context.forget_points()
        twin.arrays.detach()
        return twin

    def _find_invariant_loads(self) -> None:
        """Resolves every bound, condition and step, as the addresses already are."""
        for event in self.loop.events():
            self.evolution.guard(event.guard)
            for condition in event.conditions if isinstance(event, Branch) else ():
                self.evolution.guard(condition)
        for loop in self.loop.nest():
            self.evolution.guard(loop.leaves)
            self.domains.stepping(loop)
        for carried in self.loop.carried:
            self.evolution.induction(carried)
        self.arrays.add_hoists()

    @property
    def position(self) -> Position:
        return self.loop.site.position

    def _fits(self, wrap: Wrap) -> bool:
        low, high = integer_range(wrap.bits, wrap.signed)
        outside = [self.assumptions.negative(p) for p in (wrap.operand - low, -wrap.operand + high)]
        return not any(self.context.possible(self.assumptions.known, each) for each in outside)

    def bound_loops(self) -> list[Loop]:
        """Assumes that counters move one way and do not wrap. Gives the loops where that fails."""
        failed = []
        for loop in self.loop.nest():
            self.domains.complete(loop)
            stepping = self.domains.stepping(loop)
            if stepping.stride is None and not self.affinator.varies(stepping.step):
                backwards = self.assumptions.negative(stepping.step * stepping.sign - 1)
                purpose = f"'{self.counter_name(loop)}' moves towards its bound"
                if not self.assumptions.exclude(backwards, "no-wrap", purpose, loop.site.position):
                    failed.append(loop)
        guards = dict.fromkeys(event.guard for event in self.loop.events())
        converting = set(filter(self._has_conversions, guards))
        for event in self.loop.events():
            if event.guard in converting:
                self.domains.of(event)
        self.wrapping.settle()
        return failed

    def _has_conversions(self, guard: PathCondition) -> bool:
        tests = self.evolution.guard(guard).predicates()
        return any(self.affinator.assumed_wraps(each.poly) for each in tests)

    def limit_iterations(self) -> None:
        """Notes that no loop runs for ever, which rules out `i != n` with `n` behind `i`."""
        for loop in self.loop.nest():
            formula = self.affinator.formula()
            endless = self.domains.beyond(formula, loop, MOST_ITERATIONS) >= 0
            reached = formula.to_set(self.domains.dimensions(loop), endless)
            never = self.domains.heads(loop).must.intersect(reached).params()
            if loop.exits and self.assumptions.possible(never):
                self.assumptions.rule_out(never, unconditionally=not self.assumptions.made)

    def counter_name(self, loop: Loop) -> str:
        variable = self.evolution.counter(loop).variable
        return variable.name if variable else ""

    def candidate_shapes(self, references: list[Reference]) -> list[Shape]:
        return self._shapes(
            tuple(reference.offset for reference in references),
            tuple(reference.size for reference in references),
            tuple(row for reference in references for row in reference.access.rows),
            self.loop.depth,
        )

    def array_name(self, array: Array) -> str:
        """What the user calls the array: `a`, `v->data` or, failing that, its first access."""
        if array.variable and array.variable.name:
            return array.variable.name
        first = array.references[0]
        if array.is_fixed and array.base:
            address = Poly.of(array.base) + first.offset.where(self.affinator.is_fixed_term)
            if pointers := self.names.pointers(address):
                return pointers[0].text
        return first.access.text
