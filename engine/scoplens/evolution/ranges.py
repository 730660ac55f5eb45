"""Turns the accesses of one call into a few ranges of memory.

    for (j = 0; j < n; j++) { p[2 * j] = 0; p[2 * j + 1] = 0; }   // 8 bytes at p + 8*x, 0 <= x < n

An access whose address is not understood may touch any part of its array. One through a pointer
that is not understood may touch any memory.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

from scoplens.evolution.atoms import Address, Object, Select, Unknown
from scoplens.evolution.call_terms import CallTerms, own_bounds, shortened
from scoplens.evolution.path_conditions import TRUE
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.provenance import held_in, roots
from scoplens.evolution.summary import Touched, free_value
from scoplens.evolution.trace import Access, Trace
from scoplens.ir.types import IRType, TypeKind

_MOST_CHOICES = 3
"""In one address, each of which doubles its ranges."""
_MOST_RANGES = 16
"""That are read, or written, in one array."""


class CallRanges:
    def __init__(self, trace: Trace, terms: CallTerms) -> None:
        self.lost: list[Poly] = []
        """Values that were left free, so that any pointer in them can come back."""
        self.wild_store: Access | None = None
        """The first through a pointer that is not understood."""
        self._terms, self._algebra = terms, terms.algebra
        self._bits, self._is_symbolic = trace.pointer_bits, trace.is_symbolic
        self._seen: set[Hashable] = set()
        self._touches: list[Touched] = []
        anywhere = Unknown(type=IRType(TypeKind.POINTER, self._bits), signed=False, depth=1)
        self._anywhere = Poly.of(self._algebra.primitive(anywhere))

    def add(self, access: Access) -> None:
        key = access.loop, access.guard, access.address, access.size, access.writes, access.tag
        if key not in self._seen:
            self._seen.add(key)
            address, size = map(self._plain, (access.address, access.size))
            facts = self._terms.facts(access)
            if not self._terms.is_known(size):
                unit, within = size.content, Poly.of(self._algebra.primitive(free_value(0, 0, 1)))
                facts += within, size.exactly_divided(unit) - within - 1
                address, size = address + within * unit, Poly.of(unit)
            self._touches += self._split(replace(access, size=size), address, facts, _MOST_CHOICES)

    def _plain(self, poly: Poly) -> Poly:
        return self._algebra.modulo(self._terms.evolution.resolve(poly), self._bits)

    def _split(
        self, access: Access, address: Poly, facts: list[Poly], room: int
    ) -> Iterator[Touched]:
        terms = self._terms
        free = [each for each in address.atoms() if not terms.is_known(Poly.of(each))]
        choice = next((each for each in free if isinstance(each, Select)), None)
        if choice and room:
            cases = (choice.condition, choice.if_true), (~choice.condition, choice.if_false)
            for condition, arm in cases:
                chosen = _with(address, choice, arm)
                known = [*(_with(e, choice, arm) for e in facts), *terms.literals(condition)]
                yield from self._split(replace(access, within=()), chosen, known, room - 1)
            return
        self.lost += (Poly.of(each) for each in free if not each.is_pointer)
        base = address.base
        if base is None or any(isinstance(each, Address) for each in held_in([address])):
            self.lost.append(address)
            yield from self._wild(access)
        elif base not in free:
            yield self._range(access, address, facts, free)
        else:
            yield from self._from_roots(access, base)

    def _from_roots(self, access: Access, base: Atom) -> Iterator[Touched]:
        found = roots(base)
        for root in found:
            if self._terms.is_known(Poly.of(root)):
                yield _whole(self._terms, access, self._terms.translation().poly(Poly.of(root)))
            elif not isinstance(root, Object):
                yield from self._wild(access)
        if not found:
            yield from self._wild(access)

    def _wild(self, access: Access) -> Iterator[Touched]:
        if access.writes:
            self.wild_store = self.wild_store or access
        else:
            yield _whole(self._terms, access, self._anywhere)

    def _range(self, access: Access, address: Poly, facts: list[Poly], free: list[Atom]) -> Touched:
        terms, translation = self._terms, self._terms.translation()
        bounds = terms.bounds([*facts, *own_bounds(free)], free) if free else []
        # Only a fix needs the declared arrays around it.
        within = access.within if self._is_symbolic else ()
        within = tuple(replace(each, offset=self._plain(each.offset)) for each in within)
        found = replace(
            access,
            address=translation.poly(address),
            size=translation.poly(access.size),
            within=translation.within(within),
            guard=terms.possibly(access, with_loads=False)
            & translation.guard(terms.satisfiable(bounds)),
        )
        return Touched(found, tuple(map(translation.poly, bounds)))

    def touches(self) -> tuple[Touched, ...]:
        """The reads come first. Those of `CallTerms.loads` are left out."""
        loaded = {(each.address, each.size, each.tag) for each in self._terms.loads.values()}
        arrays: dict[Hashable, list[Touched]] = {}
        for touch in sorted(self._touches, key=lambda each: each.access.writes):
            access, base = touch.access, touch.access.address.base
            is_loaded = (access.address, access.size, access.tag) in loaded
            if access.writes or not (is_loaded or (isinstance(base, Object) and base.constant)):
                arrays.setdefault((base, access.writes), []).append(touch)
        return tuple(touch for each in arrays.values() for touch in self._few(each))

    def _few(self, touches: list[Touched]) -> list[Touched]:
        """For those of one array."""
        for gap in (0, 1 << 62):
            if len(joined := _joined(touches, gap)) <= _MOST_RANGES:
                return joined
        base = Poly.of(touches[0].access.address.base or 0)
        return _joined([_whole(self._terms, each.access, base) for each in touches], 0)


def _with(poly: Poly, old: Atom, new: Poly) -> Poly:
    return poly.substitute(lambda atom: new if atom is old else Poly.of(atom))


def _whole(terms: CallTerms, access: Access, base: Poly) -> Touched:
    offset = Poly.of(terms.algebra.shared_primitive("any byte", free_value(0, 0, 1)))
    size = Poly.of(access.size.constant or 1)
    return Touched(
        replace(access, address=base + offset, size=size, guard=TRUE, rows=(), within=())
    )


def _joined(touches: list[Touched], gap: int) -> list[Touched]:
    """Makes one of those that differ by a constant, and have at most `gap` bytes between them."""
    alike: dict[Hashable, list[Touched]] = {}
    for touch in sorted(touches, key=lambda each: each.access.address.offset):
        access = touch.access
        size = None if access.size.constant else (access.size, access.address)
        start = access.address - access.address.offset
        around = tuple(replace(e, offset=access.address - e.offset) for e in access.within)
        key = start, size, frozenset(touch.bounds), access.tag, access.rows, around
        runs = alike.setdefault(key, [])
        last = runs[-1].access if runs else access
        distance = access.address.offset - last.address.offset
        if not runs or (not size and distance > last.size.offset + gap):
            runs.append(touch)
            continue
        length = (
            last.size if size else Poly.of(max(last.size.offset, distance + access.size.offset))
        )
        both = replace(last, size=length, guard=shortened(last.guard | access.guard))
        runs[-1] = Touched(both, touch.bounds)
    return [touch for runs in alike.values() for touch in runs]
