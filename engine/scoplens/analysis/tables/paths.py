"""When an event happens, as a scan can tell before the loop.

A scan gives values to some of the counters, which are *kept*. Those, and the entries of tables that
they select, are parameters here. The other counters are *free*, and are projected out.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import islpy as isl

from scoplens.evolution.algebra import MOST_ITERATIONS
from scoplens.evolution.atoms import (
    Divided,
    InductionVariable,
    Select,
    TableEntry,
    Wrap,
    operands_of,
)
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Event, Loop, error_paths
from scoplens.scop.affinator import Affinator, Formula, counters, parameter_names, union
from scoplens.scop.assumptions import Assumptions
from scoplens.scop.bounds import Bounds
from scoplens.scop.constraints import Constraint, all_of, any_of
from scoplens.scop.domains import without_errors
from scoplens.scop.inner_names import InnerNames, own_name
from scoplens.scop.parameter_solver import Facts, ParameterSolver
from scoplens.scop.scop import Scop
from scoplens.scop.surroundings import facts_at_entry
from scoplens.scop.tables import Indirection, entries_in, parts_of

CounterValues = Mapping[InductionVariable, Poly]
"""For the kept counters of one event."""


class Unscannable(Exception):
    """No scan can test that, or none that only reads what the loop would."""


class _KeptAffinator(Affinator):
    def __init__(self, depth: int) -> None:
        super().__init__(depth, frozenset())
        self.free: set[Atom] = set()
        self._varying: dict[Atom, bool] = {}

    def varies(self, value: Atom | Poly | PathCondition) -> bool:
        if value.depth < self.depth:
            return False
        if isinstance(value, PathCondition):
            return any(self.varies(each.poly) for each in value.predicates())
        if isinstance(value, Poly):
            return any(map(self.varies, value.atoms()))
        if value not in self._varying:
            self._varying[value] = self._atom_varies(value)
        return self._varying[value]

    def _atom_varies(self, atom: Atom) -> bool:
        match atom:
            case InductionVariable():
                return atom in self.free
            case TableEntry():
                return self.varies(atom.address)
            case Divided() | Select() | Wrap():
                return any(map(self.varies, operands_of(atom)))
        return True

    def is_assumed(self, atom: Atom) -> bool:
        return False


class Paths:
    def __init__(self, scop: Scop) -> None:
        self.scop, self.tables = scop, scop.tables
        self.affinator = _KeptAffinator(scop.loop.depth)
        self.names = InnerNames(scop.evolution, scop.affinator, self._spelled)
        self.solver = ParameterSolver(self.affinator)
        known = self.solver.adding(Facts(), *facts_at_entry(scop.evolution, self.affinator))
        self.known = Assumptions(self.solver, scop.domains, self.names, scop.loop, known)
        for each in scop.assumptions.made:
            failing = [self.known.negative(poly) for poly in each.clause.alternatives]
            self.known.rule_out(self.all(*failing), unconditionally=False)
        self.bounds = Bounds(scop.algebra, self.affinator, self.known, self.names)
        self._errors = error_paths(scop.loop)
        self._doubted: set[Hashable] = set()
        self._indirections: dict[Atom, Indirection] = {}
        self._sure: dict[Hashable, isl.Set] = {}
        self._implied: dict[tuple[str, int], bool] = {}

    def doubt(self, loads: Iterable[Atom]) -> None:
        """The loop's stores may change these, unless the scan shows otherwise."""
        self._doubted = set(map(self._kind, loads))
        self._sure, self._implied = {}, {}

    def is_doubted(self, atom: Atom) -> bool:
        return self._kind(atom) in self._doubted

    def _kind(self, atom: Atom) -> Hashable:
        """The same for all entries of one table."""
        return self._indirection(atom).pattern if isinstance(atom, TableEntry) else atom

    def _indirection(self, load: Atom) -> Indirection:
        if load not in self._indirections:
            self._indirections[load] = self.tables.indirection(Poly.of(load))
        return self._indirections[load]

    def all(self, *sets: isl.Set) -> isl.Set:
        whole = self.affinator.formula().to_parameters()
        for each in sets:
            whole = whole.intersect(each)
        return whole

    def holds(self, condition: PathCondition) -> isl.Set:
        formula = self.affinator.formula()
        return formula.to_parameters(formula.guard(condition))

    def implies(self, known: isl.Set, wanted: isl.Set) -> bool:
        return not self.known.possible(known.subtract(wanted))

    def shadow(self, piece: isl.Set, opened: list[InductionVariable]) -> isl.Set:
        """What it says of the values that those counters give."""
        for number, name in reversed(list(enumerate(parameter_names(piece)))):
            term = Poly({self.affinator.parameters[name]: 1})
            if not set(self.tables.counters_in(term)).issubset(opened):
                piece = piece.project_out(isl.dim_type.param, number, 1)
        return piece.remove_divs()

    def _spelled(self, counter: InductionVariable) -> str:
        """The user's name, where the scan can declare that and hides nothing by it."""
        name, loop = own_name(counter), self.scop.loop
        bases = (each.variable for each in self.scop.arrays.by_base.values())
        taken = {each.name for each in (*loop.entry.variables, *bases) if each}
        around = map(self.scop.evolution.counter, counter.loop.enclosing()[loop.depth - 1 :])
        if name in map(own_name, around):
            name += str(counter.depth - loop.depth)
        is_own = counter.variable is not None and not counter.loop.site.helper
        return name if is_own and name not in taken else f"scan_{name}"

    def loops_to(self, event: Event) -> list[Loop]:
        return event.enclosing()[self.scop.loop.depth - 1 :]

    def kept_for(
        self, event: Event, given: Sequence[Poly], moving: Sequence[Poly] = ()
    ) -> list[InductionVariable]:
        """The counters without which `given` has no value, or `moving` no bounds."""
        tables, evolution = self.tables, self.scop.evolution
        selecting = [*given, *map(Poly.of, entries_in(*moving))]
        bounded = [*selecting, *moving]
        for loop in reversed(self.loops_to(event)):
            stepping = self.scop.domains.stepping(loop)
            if stepping.counter in tables.counters_in(*bounded):
                tests = (each.poly for each in evolution.guard(loop.leaves).predicates())
                bounds = [stepping.start, *(e for e in tests if e.factor_of(stepping.counter))]
                selecting += map(Poly.of, entries_in(*bounds))
                bounded += bounds
        return tables.counters_in(*selecting)

    def stand_in(self, counter: InductionVariable, *, is_free: bool) -> InductionVariable:
        """One that is kept may go past the counter's own range, to take in a neighbour's rows."""
        twin = replace(counter, mask=0)
        if not is_free:
            twin.low, twin.high = -MOST_ITERATIONS, MOST_ITERATIONS
        twin = self.scop.algebra.shared_primitive((counter, "stand-in", is_free), twin)
        if is_free:
            self.affinator.free.add(twin)
        return twin

    def placed(self, poly: Poly, event: Event, kept: CounterValues) -> Poly:
        own = (self.scop.evolution.counter(each) for each in self.loops_to(event))
        values = {each: Poly.of(self.stand_in(each, is_free=True)) for each in own}
        return self.tables.moved(poly, values | dict(kept))

    def _guard(self, guard: PathCondition, event: Event, kept: CounterValues) -> PathCondition:
        """The SCoP has settled the conversions in affine tests, and in no others."""
        whole = self.scop.affinator

        def place(poly: Poly) -> Poly:
            return self.placed(
                whole.unwrapped(poly) if whole.is_affine(poly) else poly, event, kept
            )

        return self.scop.algebra.rewritten_guard(self.scop.evolution.guard(guard), place)

    def _levels(self, event: Event, heeds_errors: bool) -> Iterator[tuple[Loop, PathCondition]]:
        loops = self.loops_to(event)
        for loop, inner in zip(loops, [*loops[1:], event], strict=True):
            errors = None if heeds_errors else self._errors.get(loop)
            yield loop, without_errors(inner.guard, errors)

    def is_readable(self, poly: Poly) -> bool:
        fixed = (each for each in poly.atoms() if not self.affinator.varies(each))
        return self.affinator.is_affine(poly) and self.names.has(*fixed)

    def is_all_readable(self, event: Event, kept: CounterValues) -> bool:
        """Whether the scan can repeat each test in the event's own loop that leads to it."""
        tests = self._guard(event.guard, event, kept).predicates()
        return all(self.is_readable(each.poly) for each in tests)

    def may(
        self, formula: Formula, event: Event, kept: CounterValues, heeds_errors: bool = False
    ) -> Constraint:
        """Unless it `heeds_errors`, the scan's tests of single entries are taken to have passed."""
        parts = []
        for loop, guard in self._levels(event, heeds_errors):
            placed = self._guard(guard, event, kept)
            parts.append(formula.guard(placed.possibly(lambda e: not self.is_readable(e.poly))))
            known = [self._travelled(loop, event, kept)]
            if guard.implies(~loop.leaves):
                known += self._slacks(loop, event, kept) or ()
            for fact in self.scop.domains.facts_under(loop, guard):
                if not (fact.is_guess and heeds_errors):
                    known.append(self.placed(fact.poly, event, kept))
            usable = (each for each in known if each is not None and self.is_readable(each))
            parts += (formula.expression(each) >= 0 for each in usable)
        return all_of(*parts)

    def _travelled(self, loop: Loop, event: Event, kept: CounterValues) -> Poly | None:
        stepping, whole = self.scop.domains.stepping(loop), self.scop.affinator
        if whole.varies(stepping.step):
            return None
        travelled = (Poly.of(stepping.counter) - whole.unwrapped(stepping.start)) * stepping.sign
        return self.placed(travelled, event, kept)

    def _slacks(self, loop: Loop, event: Event, kept: CounterValues) -> list[Poly] | None:
        """The loop goes on while these are at least 0, and none rises. None for any other loop."""
        stepping, whole = self.scop.domains.stepping(loop), self.scop.affinator
        literals = self.scop.evolution.guard(~loop.leaves).literals()
        found = []
        for predicate, holds in literals or ():
            poly = (
                whole.unwrapped(predicate.poly)
                if whole.is_affine(predicate.poly)
                else predicate.poly
            )
            slope = poly.factor_of(stepping.counter) * stepping.sign
            if (poly - slope * stepping.sign * Poly.of(stepping.counter)).depth >= loop.depth:
                return None
            if predicate.is_equality:
                # Steps of one cannot pass the `n` of `i != n`, and the loop does end.
                is_met = len(literals or ()) == stepping.stride == 1 and slope.constant in (1, -1)
                if holds or not is_met:
                    return None
                poly, slope, holds = poly * slope.offset, Poly.of(1), False
            if slope.constant is None or slope.offset * (1 if holds else -1) > 0:
                return None
            found.append(self.placed(poly if holds else -poly - 1, event, kept))
        return found if literals else None

    def _is_trusted(self, poly: Poly) -> bool:
        return self.is_readable(poly) and not any(map(self.is_doubted, parts_of(poly)))

    def _surely(self, event: Event, kept: CounterValues, heeds_errors: bool) -> isl.Set:
        """The values for which the event happens, for some values of the free counters."""
        key = (event.loop, event.guard, frozenset(kept.items()), heeds_errors)
        if key not in self._sure:
            self._sure[key] = self._find_surely(event, kept, heeds_errors)
        return self._sure[key]

    def _find_surely(self, event: Event, kept: CounterValues, heeds_errors: bool) -> isl.Set:
        formula, parts = self.affinator.formula(), []
        unknown: set[Atom] = set()

        def is_trusted(poly: Poly) -> bool:
            return self._is_trusted(poly) and unknown.isdisjoint(parts_of(poly))

        for loop, guard in self._levels(event, heeds_errors):
            stepping = self.scop.domains.stepping(loop)
            travelled, stride = self._travelled(loop, event, kept), stepping.stride
            is_placed = travelled is not None and is_trusted(travelled)
            if not is_placed and stepping.counter in kept:
                return formula.to_parameters(any_of())
            # A first iteration is begun, wherever the counter starts.
            unknown.update([] if is_placed else [self.stand_in(stepping.counter, is_free=True)])
            own = self._guard(guard, event, kept)
            parts.append(formula.guard(own.surely(lambda each: not is_trusted(each.poly))))
            if travelled is None or not is_placed:
                continue
            cases = [(distance := formula.expression(travelled)).equals(0)]
            slacks = self._slacks(loop, event, kept)
            if stride and slacks is not None and all(map(is_trusted, slacks)):
                on_grid = [distance.equals(formula.unknown() * stride)] if stride > 1 else []
                stays = (formula.expression(each) >= 0 for each in slacks)
                cases.append(all_of(distance >= 0, *on_grid, *stays))
            parts.append(any_of(*cases))
        return self.points(formula, event, *parts)

    def points(self, formula: Formula, event: Event, *constraints: Constraint) -> isl.Set:
        return formula.to_set(counters(len(self.loops_to(event))), *constraints).params()

    def is_loaded(
        self, load: Atom, opened: Collection[InductionVariable], known: isl.Set, heeds_errors: bool
    ) -> bool:
        """Whether the loop itself reads that memory wherever the scan has found `known`."""
        evolution, tables = self.scop.evolution, self.tables
        sources: list[tuple[Sequence[Event], CounterValues]] = []
        if hoist := evolution.hoists.get(load):
            sources.append((hoist.accesses, {}))
        wanted = self._indirection(load)
        for entry, reads in list(evolution.entries.items()) if not hoist else ():
            renaming = tables.renaming(self._indirection(entry), wanted) if reads else None
            sources += [] if renaming is None else [(reads, renaming)]
        same, text = {each: Poly.of(each) for each in opened}, str(known)
        sure: dict[int, isl.Set] = {}
        for accesses, values in sources:
            for access in {(each.loop, each.guard): each for each in accesses}.values():
                for kept in (values, {**same, **values}):
                    found = self._surely(access, kept, heeds_errors)
                    sure[id(found)] = found
                    if (text, id(found)) not in self._implied:
                        self._implied[text, id(found)] = self.implies(known, found)
                    if self._implied[text, id(found)]:
                        return True
        return len(sure) > 1 and self.implies(known, union([*sure.values()]).coalesce())
