"""Puts the values in a callee's trace in terms that its caller knows, or else leaves them free.

A load is never taken to give what another did. That is for the caller's model to show, which
sees all the stores.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, reduce
from itertools import count, product
from operator import and_

from scoplens.evolution.atoms import (
    Address,
    Applied,
    Argument,
    Divided,
    Load,
    Named,
    Object,
    Part,
    Select,
    Typed,
    Wrap,
    atoms_under,
    operands_of,
)
from scoplens.evolution.path_conditions import TRUE, PathCondition, Predicate
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.summary import free_value
from scoplens.evolution.trace import Access, Event, Loop, Trace
from scoplens.evolution.translation import Translation
from scoplens.ir.types import TypeKind

_NUMBERS = (TypeKind.INTEGER, TypeKind.POINTER)
_DEEPEST_TERM = 8
_MOST_TESTS = 4
"""In one guard of a summary."""
_MOST_BOUNDS = 8
_MOST_FACTS = 32


class _Everywhere:
    def __contains__(self, _: object) -> bool:
        return True


class CallTerms:
    """For the trace of one call, which is the body of the loop `call`."""

    def __init__(self, trace: Trace, call: Loop) -> None:
        self.algebra = trace.algebra
        self.evolution = ScalarEvolution(trace.algebra, call, _Everywhere())
        self.loads: dict[Load, Access] = {}
        """Those that stand for the callee's, each with one of the reads."""
        self._levels: dict[Atom, int] = {}
        self._literals = cache(self._find_literals)
        self._counted = cache(self._find_counted)
        self._outlines = cache(self._find_outline)

    def is_known(self, poly: Poly, with_loads: bool = True) -> bool:
        """For one that is resolved: whether the caller has a term for it."""
        if any(self._level(each) > _DEEPEST_TERM for each in poly.atoms()):
            return False
        return with_loads or not any(isinstance(each, Load) for each in atoms_under(poly))

    def _level(self, atom: Atom) -> int:
        if atom not in self._levels:
            self._levels[atom] = _DEEPEST_TERM + 1
            if (parts := self._parts(atom)) is not None:
                inner = (self._level(each) for poly in parts for each in poly.atoms())
                self._levels[atom] = 1 + max(inner, default=0)
        return self._levels[atom]

    def _parts(self, atom: Atom) -> list[Poly] | None:
        match atom:
            case Argument() | Named() | Object(storage="static") | Part(whole=Argument()):
                return []
            case Load() | Part():
                read = self._read(atom)
                if read is None or not read.address.base:
                    return None
                return [read.address, *(each.offset for each in read.within)]
            case Applied() if atom.type.kind is TypeKind.INTEGER:
                return operands_of(atom)
            case Divided() | Wrap() | Address() | Select() if not atom.is_pointer:
                return operands_of(atom)
        return None

    def _read(self, atom: Load | Part) -> Access | None:
        """The read of just that number, resolved."""
        whole, start = (atom.whole, atom.offset) if isinstance(atom, Part) else (atom, 0)
        if not isinstance(whole, Load) or whole.access is None or atom.type.kind not in _NUMBERS:
            return None
        resolve, read = self.evolution.resolve, whole.access
        within = tuple(replace(e, offset=resolve(e.offset) + start) for e in read.within)
        address, size = resolve(whole.address) + start, Poly.of(atom.type.size)
        return replace(read, address=address, size=size, within=within)

    def translation(self) -> Translation:
        """For one range or guard. It numbers free values and loads, so like ranges get equal."""
        frees, reads = count(), Counter[Poly]()

        def term(atom: Atom) -> Poly | None:
            if not self.is_known(Poly.of(atom)):
                free = free_value(atom.low, atom.high, 1)
                key = "free", next(frees), free.low, free.high
                return Poly.of(self.algebra.shared_primitive(key, free))
            if isinstance(atom, Load | Part) and (read := self._read(atom)):
                address, within = found.poly(read.address), found.within(read.within)
                reads[address] += 1
                read = replace(read, address=address, within=within)
                return Poly.of(self._load(atom, read, reads[address]))
            return Poly.of(atom) if isinstance(atom, Argument | Named | Object | Part) else None

        found = Translation(self.algebra, term)
        return found

    def _load(self, like: Typed, read: Access, number: int) -> Load:
        load = Load(address=read.address, type=like.type, signed=like.signed, depth=1)
        load.low, load.high = like.low, like.high
        key = "load", number, read.address, read.tag, like.type, like.low, like.high
        load = self.algebra.shared_primitive(key, load)
        self.loads.setdefault(load, read)
        return load

    def _path(self, event: Event) -> list[Event]:
        return [*event.enclosing()[1:], event]

    def possibly(self, event: Event, with_loads: bool) -> PathCondition:
        """A condition in the caller's terms that holds whenever it happens."""
        guard = TRUE
        for each in self._path(event):
            guard &= self._outlines(each.guard, with_loads)
        return self.translation().guard(shortened(guard))

    def _find_outline(self, guard: PathCondition, with_loads: bool) -> PathCondition:
        resolve = self.evolution.resolve
        kept = [e for e in guard.predicates() if self.is_known(resolve(e.poly), with_loads)]
        # The last tests are the nearest, such as the one that leads to an error.
        return self.evolution.guard(guard.possibly(lambda each: each not in kept[-_MOST_TESTS:]))

    def surely(self, access: Access) -> PathCondition:
        """A condition on the arguments under which the first iterations around it make it."""
        evolution, guard = self.evolution, TRUE
        for each in reversed(self._path(access)):
            if isinstance(each, Loop):
                guard = self._at_start(guard, each)
            made = each.guard if each is not access or access.sure is None else access.sure
            guard &= evolution.guard(made)
        guard = guard.surely(lambda each: not self.is_known(each.poly, with_loads=False))
        return self.translation().guard(~shortened(~guard))

    def _at_start(self, guard: PathCondition, loop: Loop) -> PathCondition:
        evolution = self.evolution
        counter = evolution.counter(loop)
        start = evolution.resolve(counter.start)
        return self.algebra.rewritten_guard(
            guard, lambda poly: evolution.with_counter(poly, counter, start)
        )

    def facts(self, event: Event) -> list[Poly]:
        """What is at least 0 whenever it happens."""
        found: list[Poly] = []
        for each in self._path(event):
            found += self._literals(each.guard)
            if each.loop and each.loop.loop:
                found += self._counted(each.loop, each.guard.implies(~each.loop.leaves))
        return found

    def literals(self, guard: PathCondition) -> list[Poly]:
        return self._literals(guard)

    def _find_literals(self, guard: PathCondition) -> list[Poly]:
        found = []
        for test in filter(_is_on_integers, guard.predicates()):
            if guard.implies(test.holds):
                found += [test.poly, -test.poly] if test.is_equality else [test.poly]
            elif not test.is_equality and guard.implies(~test.holds):
                found.append(-test.poly - 1)
        return list(map(self.evolution.resolve, found))

    def _find_counted(self, loop: Loop, goes_on: bool) -> list[Poly]:
        """The counter has not gone back, nor past its end where the test is late or is a `!=`."""
        evolution = self.evolution
        counter = evolution.counter(loop)
        if not (step := counter.step.constant):
            return []
        travelled = (Poly.of(counter) - evolution.resolve(counter.start)) * (1 if step > 0 else -1)
        is_late = any(each.is_last for each in loop.exits)
        is_exact = any(each.is_equality for each in loop.leaves.predicates())
        repeats = evolution.iterations(loop) if is_late or is_exact else None
        if repeats is None:
            return [travelled]
        return [travelled, (evolution.resolve(repeats) - int(goes_on)) * abs(step) - travelled]

    def bounds(self, facts: list[Poly], kept: list[Atom]) -> list[Poly]:
        """What follows from `facts` for the values `kept`, by Fourier-Motzkin elimination."""
        facts = list(dict.fromkeys(facts))[-_MOST_FACTS:]
        others = {a for each in facts for a in each.atoms() if not self.is_known(Poly.of(a))}
        for atom in sorted(others.difference(kept), key=lambda each: -each.index):
            slopes = [(each, each.factor_of(atom).constant) for each in facts]
            lower = [(each, slope) for each, slope in slopes if slope and slope > 0]
            upper = [(each, -slope) for each, slope in slopes if slope and slope < 0]
            facts = [each for each, slope in slopes if slope == 0]
            facts += (low * down + high * up for (low, up), (high, down) in product(lower, upper))
            facts = [each for each in dict.fromkeys(facts) if each.degree][:_MOST_FACTS]
        bearing = [each for each in facts if not kept or set(each.atoms()).intersection(kept)]
        return sorted(bearing, key=lambda each: len(each.terms))[:_MOST_BOUNDS]

    def satisfiable(self, facts: list[Poly]) -> PathCondition:
        """Holds if some values of all that the caller does not know make these at least 0."""
        return reduce(and_, map(self.algebra.nonnegative, self.bounds(facts, [])), TRUE)


def shortened(guard: PathCondition) -> PathCondition:
    """One with few tests, that holds wherever this does."""
    kept = guard.predicates()[-2 * _MOST_TESTS :]
    return guard.possibly(lambda each: each not in kept)


def own_bounds(atoms: Iterable[Atom]) -> Iterator[Poly]:
    """What the kinds of these values say of them."""
    for atom in atoms:
        value = Poly.of(atom)
        # A `size_t` in an address may act as a negative.
        if atom.low >= 0 and atom.high < 1 << 63:
            yield value - atom.low
        if isinstance(atom, Divided) and not atom.is_remainder:
            rest = atom.dividend - value * atom.divisor
            yield rest + (atom.divisor - 1 if atom.truncates else 0)
            yield -rest + atom.divisor - 1


def _is_on_integers(test: Predicate) -> bool:
    return not any(
        isinstance(a, Applied) and a.opcode.startswith("fcmp") for a in test.poly.atoms()
    )
