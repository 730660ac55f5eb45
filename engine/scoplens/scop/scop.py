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
from scoplens.evolution.atoms import TableEntry, Wrap
from scoplens.evolution.path_conditions import FALSE, PathCondition
from scoplens.evolution.polynomials import Poly, integer_range
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Branch, Loop, Obstacle, Trace
from scoplens.results.places import Position
from scoplens.scop.access_relations import AccessRelation, AccessRelations
from scoplens.scop.affinator import Affinator
from scoplens.scop.arrays import Array, Arrays, Reference, Shape
from scoplens.scop.assumptions import Assumptions
from scoplens.scop.bounds import Bounds
from scoplens.scop.delinearization import shapes, with_row_choices
from scoplens.scop.domains import Domains
from scoplens.scop.naming import Names
from scoplens.scop.parameter_solver import Facts, ParameterSolver
from scoplens.scop.promised import Promised
from scoplens.scop.speculation import FailedSpeculations, TableChoices
from scoplens.scop.surroundings import facts_at_entry
from scoplens.scop.tables import Tables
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
        self.choices = choices = failed_speculations.tables
        self.data_errors: list[Obstacle] = []
        """The exits that end the program, and that only a scan or a promise can rule out."""
        self.evolution = ScalarEvolution(
            trace.algebra,
            loop,
            frozenset(failed_speculations.changing),
            (lambda access: access not in choices.rewritten) if choices else None,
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
        self.promised = Promised(self.tables, trace.promises)
        if choices:
            self._model_tables(choices)

    @property
    def tables(self) -> Tables:
        return Tables(self.evolution, self.affinator)

    def _model_tables(self, choices: TableChoices) -> None:
        self.evolution.may_read_table = None  # One that is found later would go unchecked.
        for call in choices.pure:
            self.arrays.add_pure_call(call)
        self.arrays.give_keys(self.tables, choices.sliced)
        for base, array in self.arrays.by_base.items():
            if isinstance(base, TableEntry):
                array.name = next(iter(self.promised.table_names(base)), None)
        for call in (each for each in choices.excused if not each.returns and each.loop):
            assert call.loop
            self.domains.errors[call.loop] = self.domains.errors.get(call.loop, FALSE) | call.guard
        self.domains.facts = [fact for each in choices.guesses.values() for fact in each]
        for fact in self.promised.facts():
            if fact.loop is self.loop and not self.affinator.varies(fact.poly):
                self.assumptions.rule_out(
                    self.assumptions.negative(fact.poly), unconditionally=True
                )
            else:
                self.domains.facts.append(fact)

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
        for call in self.loop.summarised_calls():
            self.evolution.resolve(call.cost.work)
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
        offsets = tuple(reference.offset for reference in references)
        found = self._shapes(
            offsets,
            tuple(reference.size for reference in references),
            tuple(row for reference in references for row in reference.access.rows),
            self.loop.depth,
        )
        algebra = self.evolution.algebra
        return [with_row_choices(each, offsets, algebra, self.loop.depth) for each in found]

    def array_name(self, array: Array) -> str:
        """What the user calls the array: `a`, `v->data` or, failing that, its first access."""
        if array.variable and array.variable.name:
            return array.variable.name
        if array.name:
            return array.name
        first = array.references[0]
        if array.is_fixed and array.base:
            address = Poly.of(array.base) + first.offset.where(self.affinator.is_fixed_term)
            if pointers := self.names.pointers(address):
                return pointers[0].text
        return first.access.text
