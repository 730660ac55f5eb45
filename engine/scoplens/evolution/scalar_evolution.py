"""Values as seen from one loop: counters in closed form, and invariant loads as parameters.

    for (i = 0; i < p->n; i++)
      for (j = 0; j < m; j++)
        a[k++] = 0;                 // k is k0 + i * max(m, 0) + j

What is said of a load here is an assumption, which the analysis must then prove or test.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from functools import reduce

from scoplens.evolution.algebra import MOST_ITERATIONS, Algebra
from scoplens.evolution.atoms import (
    After,
    Carried,
    Drift,
    InductionVariable,
    Load,
    Object,
    Part,
    TableEntry,
    Typed,
    Value,
    Wrap,
)
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import ONE, ZERO, Atom, Poly, integer_range
from scoplens.evolution.trace import Access, Loop
from scoplens.ir.types import IRType, TypeKind

LoadAddress = tuple[Poly, int]
"""An address and a size."""

_COUNT = IRType(TypeKind.INTEGER, 64)


@dataclass(eq=False, slots=True)
class Hoist:
    """Loads that are taken to give the same value throughout the loop."""

    value: Load
    address: Poly
    accesses: list[Access] = field(default_factory=list)

    @property
    def place(self) -> LoadAddress:
        return self.address, self.value.type.size


@dataclass(frozen=True, slots=True)
class Induction:
    step: Poly
    exact: bool
    """Whether the steps cannot wrap."""


class ScalarEvolution:
    def __init__(
        self,
        algebra: Algebra,
        loop: Loop,
        changing: Container[LoadAddress],
        may_read_table: Callable[[Access], bool] | None = None,
    ) -> None:
        """`changing` has the places that are known not to keep their values."""
        self.may_read_table = may_read_table
        self.entries: dict[TableEntry, list[Access]] = {}
        self.table_reads: dict[Access, None] = {}
        self.algebra = algebra
        self.loop = loop
        self.hoists: dict[Atom, Hoist] = {}
        self.hoisted_accesses = 0
        self.fits: Callable[[Wrap], bool] | None = None
        """Says whether a conversion that is made before the loop surely keeps its value."""
        self._changing = changing
        self._resolved: dict[tuple[Atom, int], Poly] = {}
        self._polys: dict[tuple[int, int], tuple[Poly, Poly]] = {}
        self._guards: dict[tuple[PathCondition, int], PathCondition] = {}
        self._inductions: dict[Carried, Induction | None] = {}
        self._keeps_base: dict[Carried, bool] = {}
        self._counters: dict[Loop, InductionVariable] = {}
        self._iterations: dict[Loop, Poly | None] = {}
        self._entry_values: dict[tuple[Poly, TypeKind, int, bool], Load] = {}

    def resolve(self, poly: Poly, held: int = 0) -> Poly:
        """What loops no deeper than `held` carry is left as it is."""
        # By identity: equal polynomials may have their terms in different orders.
        if (known := self._polys.get((id(poly), held))) is None:
            known = poly, poly.substitute(lambda atom: self._atom(atom, held))
            self._polys[id(poly), held] = known
        return known[1]

    def guard(self, guard: PathCondition, held: int = 0) -> PathCondition:
        if guard.is_constant:
            return guard
        if (guard, held) not in self._guards:
            resolved = self.algebra.rewritten_guard(guard, lambda poly: self.resolve(poly, held))
            self._guards[guard, held] = resolved
        return self._guards[guard, held]

    def knowing(self, fits: Callable[[Wrap], bool]) -> None:
        self.fits = fits
        self._resolved = {key: poly for key, poly in self._resolved.items() if key[1]}
        self._polys = {key: pair for key, pair in self._polys.items() if key[1]}
        self._guards = {key: guard for key, guard in self._guards.items() if key[1]}

    def detach(self, fits: Callable[[Wrap], bool]) -> None:
        """For a copy, which must not add to the hoists of its original."""
        self.fits = fits
        self.hoists = {a: replace(e, accesses=[*e.accesses]) for a, e in self.hoists.items()}
        self.entries = {entry: [*accesses] for entry, accesses in self.entries.items()}

    def _atom(self, atom: Atom, held: int) -> Poly:
        if (resolved := self._resolved.get((atom, held))) is None:
            resolved = self._resolve_atom(atom, held)
            if (atom, held) in self._resolved:
                self._polys.clear()  # It was needed for its own answer, and had a poorer one.
            self._resolved[atom, held] = resolved
        return resolved

    def _resolve_atom(self, atom: Atom, held: int) -> Poly:
        form: Poly | None = None
        match atom:
            case Carried() if atom.loop.depth > held:
                form = self._closed_form(atom)
            case After():
                form = self._final_value(atom)
            case TableEntry(access=Access() as access):
                return self._read_table(atom, self.resolve(atom.address, held), access)
            case Load(access=Access() as access):
                return self._hoisted(atom, atom.address, access, held)
            case Part(whole=Load(access=Access() as access, address=address)):
                return self._hoisted(atom, address + atom.offset, access, held)
            case _:
                rewritten = self.algebra.rewritten(atom, lambda poly: self.resolve(poly, held))
                wrap = rewritten.atom
                is_fixed = isinstance(wrap, Wrap) and wrap.depth < self.loop.depth and not held
                if isinstance(wrap, Wrap) and is_fixed and self.fits and self.fits(wrap):
                    return wrap.operand
                return rewritten
        return Poly.of(atom) if form is None else self.resolve(form, held)

    def _hoisted(self, atom: Typed, place: Poly, access: Access, held: int) -> Poly:
        is_number = atom.type.kind in (TypeKind.INTEGER, TypeKind.POINTER)
        if not is_number:
            return Poly.of(atom)
        if not self.loop.surrounds(access):
            return Poly.of(self._first_read(atom, place, access))
        address = self.resolve(place, self.loop.depth)
        if address.depth >= self.loop.depth:
            if access in self.table_reads or (self.may_read_table and self.may_read_table(access)):
                return self._read_table(atom, self.resolve(place, held), access)
            return Poly.of(atom)
        if (address, atom.type.size) in self._changing:
            return Poly.of(atom)
        value = self._entry_value(address, atom)
        hoist = self.hoists.setdefault(value, Hoist(value, address))
        if access not in hoist.accesses:
            hoist.accesses.append(access)
            self.hoisted_accesses += 1
        if value.signed == atom.signed or atom.is_pointer:
            return Poly.of(value)
        return self.algebra.wrap(Poly.of(value), atom.type.bits, atom.signed)

    def _first_read(self, atom: Typed, address: Poly, access: Access) -> Typed:
        """The stride that a load before the loop has read again, or else that load."""
        for each in self.loop.entry.strides:
            is_same = (each.address, each.type, each.low, each.high) == (
                address,
                atom.type,
                atom.low,
                atom.high,
            )
            if is_same and each.access and each.access.order < access.order < self.loop.order:
                return each
        return atom

    def _read_table(self, like: Typed, address: Poly, access: Access) -> Poly:
        entry = self.entry(address, like, access)
        accesses = self.entries.setdefault(entry, [])
        # An entry that is resolved again brings only the first access that ever led to it.
        if not isinstance(like, TableEntry) and access not in accesses:
            accesses.append(access)
            self.table_reads[access] = None
        return Poly.of(entry)

    def entry(self, address: Poly, like: Typed, access: Access) -> TableEntry:
        """One atom for all the reads of a table at that address."""
        entry = TableEntry(address=address, access=access, type=like.type, signed=like.signed)
        entry.depth = max(address.depth, self.loop.depth)
        entry.mask, entry.low, entry.high = address.mask, like.low, like.high
        key = self.loop, "entry", address, like.type, like.signed, like.high
        return self.algebra.shared_primitive(key, entry)

    def _entry_value(self, address: Poly, like: Typed) -> Load:
        # That one branch reads a byte as a `_Bool` says nothing of it in another.
        key = address, like.type.kind, like.type.bits, like.high == 1
        if key not in self._entry_values:
            earlier = (each for each in self.loop.entry.loads if each.address == address)
            value = next((each for each in earlier if each.type == like.type), None)
            if value is None:
                value = Load(address=address, type=like.type, signed=like.signed)
                value.depth, value.low, value.high = self.loop.depth - 1, like.low, like.high
                value = self.algebra.shared_primitive((self.loop, *key, like.signed), value)
            self._entry_values[key] = value
        return self._entry_values[key]

    def induction(self, carried: Carried) -> Induction | None:
        """The step by which every iteration advances a variable, if there is one."""
        if carried not in self._inductions:
            self._inductions[carried] = None
            if carried.next.is_integral and carried.next.poly.degree <= 4:
                self._inductions[carried] = self._find_induction(carried)
        return self._inductions[carried]

    def _find_induction(self, carried: Carried) -> Induction | None:
        depth, following = carried.loop.depth, carried.next
        atoms = following.poly.atoms()
        if not any(atom.mask & carried.mask or isinstance(atom, After) for atom in atoms):
            return None
        if any(isinstance(atom, Load) and self._surely_varies(atom, depth) for atom in atoms):
            return None
        step = self.resolve(following.poly, depth) - Poly.of(carried)
        exact = carried.is_pointer or (following.signed if carried.signed else following.unsigned)
        if step.depth >= depth or not exact:
            step, exact = self.algebra.modulo(step, carried.type.bits), False
        return Induction(step, exact) if step.depth < depth and not step.base else None

    def _surely_varies(self, load: Load, depth: int) -> bool:
        return any(isinstance(a, Carried) and a.depth >= depth for a in load.address.atoms())

    def counter(self, loop: Loop) -> InductionVariable:
        """The variable that the loop tests, if it has a closed form; else a count from 0."""
        if loop not in self._counters:
            self._counters[loop] = self._find_counter(loop)
        return self._counters[loop]

    def _find_counter(self, loop: Loop) -> InductionVariable:
        tested = loop.leaves.mask
        for carried in loop.carried:
            if carried.is_pointer or not carried.mask & tested:
                continue
            induction = self.induction(carried)
            if induction is None or not induction.step:
                continue
            start = self.algebra.interpreted(carried.start, carried.signed)
            step = induction.step
            counter = InductionVariable(
                loop=loop, start=start, step=step, variable=carried.variable
            )
            travelled = (step * MOST_ITERATIONS).interval()
            low, high = self.resolve(start, loop.depth - 1).interval()
            counter.low, counter.high = low + min(0, travelled[0]), high + max(0, travelled[1])
            if induction.exact or self._stops_in_range(carried, step):
                counter.low, counter.high = (
                    max(counter.low, carried.low),
                    min(counter.high, carried.high),
                )
            counter.depth = loop.depth
            return self.algebra.shared_primitive(
                (carried, step, counter.low, counter.high), counter
            )
        counter = InductionVariable(loop=loop, step=ONE, depth=loop.depth, high=MOST_ITERATIONS)
        return self.algebra.shared_primitive(loop, counter)

    def _stops_in_range(self, carried: Carried, step: Poly) -> bool:
        """Whether the loop's test ends it before the counter can wrap, as `i < n` does."""
        stride = step.constant
        if stride is None:
            return False
        stays = ~carried.loop.leaves
        for predicate in stays.predicates():
            for holds, slack in (
                (predicate.holds, predicate.poly),
                (~predicate.holds, -predicate.poly - 1),
            ):
                sign = 1 if stride > 0 else -1
                if predicate.is_equality or slack.factor_of(carried).constant != -sign:
                    continue
                furthest = (slack + Poly.of(carried) * sign).interval()[1] + abs(stride)
                if furthest <= (carried.high if sign > 0 else -carried.low) and stays.implies(
                    holds
                ):
                    return True
        return False

    def iteration(self, loop: Loop) -> Poly:
        """How many iterations came before the current one."""
        counter = self.counter(loop)
        travelled = Poly.of(counter) - counter.start
        if stride := counter.step.constant:
            return self.algebra.floor(travelled * (1 if stride > 0 else -1), abs(stride))
        # There may be more iterations than the counter's type has positive values.
        operands = travelled, counter.step
        return Poly.of(self.algebra.applied("/", operands, _COUNT, True, high=MOST_ITERATIONS))

    def _closed_form(self, carried: Carried) -> Poly | None:
        induction = self.induction(carried)
        if induction is None:
            if carried.is_pointer and self._keeps_its_base(carried):
                return carried.start.poly + self._drift(carried)
            return None
        counter = self.counter(carried.loop)
        start = self.algebra.interpreted(carried.start, carried.signed)
        if counter.variable is carried.variable:
            form = Poly.of(counter)
        elif counter.step.constant is None and induction.step == counter.step:
            form = start + Poly.of(counter) - counter.start
        else:
            form = start + induction.step * self.iteration(carried.loop)
        if induction.exact or carried.is_pointer:
            return form
        return self.algebra.wrap(form, carried.type.bits, carried.signed)

    def _keeps_its_base(self, pointer: Carried) -> bool:
        """In `p = p->next`, the address of the load asks this again while it is being answered."""
        if pointer not in self._keeps_base:
            self._keeps_base[pointer] = False
            following = self.resolve(pointer.next.poly, pointer.loop.depth)
            self._keeps_base[pointer] = following.base is pointer
        return self._keeps_base[pointer]

    def _drift(self, pointer: Atom) -> Poly:
        low, high = integer_range(64, signed=True)
        drift = self.algebra.shared(
            ("drift", pointer), lambda: Drift(of=pointer, low=low, high=high), Poly.of(pointer)
        )
        return Poly.of(drift)

    def _final_value(self, after: After) -> Poly | None:
        loop = after.loop
        if not after.value.is_integral:
            return None
        inside = self.resolve(after.value.poly, loop.depth - 1)
        counter, iterations = self.counter(loop), self.iterations(loop)
        if iterations is not None:
            last = self.resolve(counter.start, loop.depth - 1) + counter.step * iterations
            final = self.with_counter(inside, counter, last)
            if final.depth < loop.depth:
                ended = Value(final, after.type, after.value.signed, after.value.unsigned)
                return self.algebra.interpreted(ended, after.signed)
        base = inside.base
        if after.is_pointer and base and base.depth < loop.depth:
            return Poly.of(base) + self._drift(after)
        return None

    def with_counter(self, poly: Poly, counter: InductionVariable, value: Poly) -> Poly:
        def put_in(atom: Atom) -> Poly:
            if atom is counter:
                return value
            if not atom.mask & counter.mask:
                return Poly.of(atom)
            return self.algebra.rewritten(atom, lambda inner: inner.substitute(put_in))

        return poly.substitute(put_in)

    def iterations(self, loop: Loop) -> Poly | None:
        """How often control returns to the loop's head, if that is sure and has a closed form."""
        if loop not in self._iterations:
            self._iterations[loop] = None
            self._iterations[loop] = self.count(
                loop, self.guard(~loop.leaves, loop.depth - 1), False
            )
        return self._iterations[loop]

    def count(self, loop: Loop, stays: PathCondition, ends: bool) -> Poly | None:
        """The number of leading iterations in which `stays` holds.

        `ends` says that the loop is known to end without its counter wrapping.
        """
        counter, algebra = self.counter(loop), self.algebra
        start = self.resolve(counter.start, loop.depth - 1 if not ends else 0)
        stride = counter.step.constant
        literals = stays.literals()
        if literals is None or stride is None:
            return None
        limits, hits, runs = [], [], ONE
        for predicate, holds in literals:
            poly = predicate.poly if holds or predicate.is_equality else -predicate.poly - 1
            if poly.depth < loop.depth:
                runs *= algebra.indicator(predicate.holds if holds else ~predicate.holds)
                continue
            slope = (poly.factor_of(counter) * stride).constant
            first = poly + poly.factor_of(counter) * (start - Poly.of(counter))
            if not slope or first.depth >= loop.depth or (predicate.is_equality and holds):
                return None
            if predicate.is_equality and len(literals) == 1:
                # Nothing else ends the loop, so `i` does get to the `n` of `i != n`.
                limits.append(algebra.floor(first if slope < 0 else -first, abs(slope)))
            elif predicate.is_equality:
                hits.append((first if slope < 0 else -first, abs(slope)))
            elif slope > 0:
                runs *= algebra.indicator(algebra.nonnegative(first))
            else:
                limits.append(algebra.floor(first - slope, -slope))
        if not limits:
            return None
        result = reduce(algebra.minimum, (algebra.maximum(limit, ZERO) for limit in limits))
        for gap, stride in hits:
            is_reached = algebra.nonnegative(gap) & algebra.zero(
                algebra.divided(gap, stride, True, False)
            )
            result = algebra.select(
                is_reached, algebra.minimum(result, algebra.floor(gap, stride)), result
            )
        return result * runs


def is_private_to(base: Atom | None, loop: Loop) -> bool:
    """Whether `base` is an object of which each iteration of `loop` has its own."""
    ends = isinstance(base, Object) and (base.storage == "local" or base.is_freed)
    return ends and base is not None and base.depth >= loop.depth
