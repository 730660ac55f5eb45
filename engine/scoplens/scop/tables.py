"""Addresses that tables give: a row, the start of a slice, or an index.

    rows[i][j]        v[start[b] + k]        out[to[i]]

The subscripts of the tables are the address's *keys*. Where different keys lead to different
memory, they can stand for the leading dimensions of an array.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from scoplens.evolution.atoms import InductionVariable, Load, TableEntry, operands_of
from scoplens.evolution.polynomials import Atom, Monomial, Poly
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.graphs import reachable
from scoplens.scop.affinator import Affinator


@dataclass(frozen=True, slots=True)
class Indirection:
    head: Poly
    """The part of an address that its base and its tables give."""
    keys: tuple[Poly, ...]
    """From the first table that is read on."""
    pattern: Hashable
    """With equal patterns, the heads are one function of the keys."""


def parts_of(*polys: Poly) -> list[Atom]:
    """Their atoms, with those of operands and of the addresses of entries."""

    def inner(atom: Atom) -> list[Atom]:
        made_of = [atom.address] if isinstance(atom, TableEntry) else operands_of(atom)
        return [each for poly in made_of for each in poly.atoms()]

    return reachable((atom for poly in polys for atom in poly.atoms()), inner)


def entries_in(*polys: Poly) -> list[TableEntry]:
    return [each for each in parts_of(*polys) if isinstance(each, TableEntry)]


@dataclass(frozen=True)
class Tables:
    evolution: ScalarEvolution
    affinator: Affinator

    def counters_in(self, *polys: Poly) -> list[InductionVariable]:
        """Those of the nest, from the outermost in."""
        found = (each for each in parts_of(*polys) if isinstance(each, InductionVariable))
        return sorted(filter(self.affinator.varies, found), key=lambda each: each.depth)

    def indirection(self, address: Poly, fixed_levels: int = 0) -> Indirection:
        """`fixed_levels` pointers that were read before the loop count as entries too."""
        started = self.affinator.unwrapped(address).substitute_kind(InductionVariable, self._start)
        return self._split(started, fixed_levels)

    def _start(self, counter: InductionVariable) -> Poly:
        """The `row[r]` of `for (p = row[r]; ...)` gives an address as much as a subscript does."""
        if not self.affinator.varies(counter):
            return Poly.of(counter)
        start = self.affinator.unwrapped(self.evolution.resolve(counter.start))
        return start.substitute_kind(InductionVariable, self._start)

    def _split(self, address: Poly, fixed_levels: int) -> Indirection:
        head = address.where(lambda each: self._is_given(each) or each == (address.base,))
        keys: list[Poly] = []
        pattern: list[Hashable] = []
        for monomial in sorted(head.terms, key=lambda each: not each[0].is_pointer):
            factors: list[Hashable] = []
            for atom in monomial:
                is_entry = isinstance(atom, TableEntry)
                is_followed = is_entry or (fixed_levels and self._is_current_pointer(atom))
                if not (is_followed and isinstance(atom, Load)):
                    factors.append(atom)
                    continue
                place = self.affinator.unwrapped(self.evolution.resolve(atom.address))
                inner = self._split(place, fixed_levels - (not is_entry))
                key = place - inner.head
                unit = atom.type.size if key.content % atom.type.size == 0 else 1
                keys += (*inner.keys, key.exactly_divided(unit))
                factors.append((atom.type, atom.signed, atom.high, unit, inner.pattern))
            pattern.append((head.terms[monomial], frozenset(factors), len(factors)))
        return Indirection(head, tuple(keys), tuple(pattern))

    def _is_given(self, monomial: Monomial) -> bool:
        varying = list(filter(self.affinator.varies, monomial))
        is_plain = len(set(monomial)) == len(monomial)
        return is_plain and len(varying) == 1 and isinstance(varying[0], TableEntry)

    def _is_current_pointer(self, atom: Atom) -> bool:
        loop = self.evolution.loop
        return atom.is_pointer and (atom in self.evolution.hoists or atom in loop.entry.loads)

    def moved(self, poly: Poly, values: Mapping[InductionVariable, Poly]) -> Poly:
        """With other values for some counters, also in the addresses of entries."""
        evolution, mask = self.evolution, 0
        for counter in values:
            mask |= counter.mask

        def put_in(atom: Atom) -> Poly:
            if not atom.mask & mask:
                return Poly.of(atom)
            if isinstance(atom, InductionVariable):
                return values.get(atom, Poly.of(atom))
            if isinstance(atom, TableEntry):
                assert atom.access
                return Poly.of(evolution.entry(atom.address.substitute(put_in), atom, atom.access))
            return evolution.algebra.rewritten(atom, lambda inner: inner.substitute(put_in))

        return poly.substitute(put_in)

    def renaming(
        self, ours: Indirection, theirs: Indirection
    ) -> dict[InductionVariable, Poly] | None:
        """Values for our counters that give their head: `i - 1` makes `u[i + 1]` into `u[i]`."""
        if ours.pattern != theirs.pattern:
            return None
        values: dict[InductionVariable, Poly] = {}
        for own, other in zip(ours.keys, theirs.keys, strict=True):
            counters = self.counters_in(own)
            step = own.factor_of(counters[0]).constant if len(counters) == 1 else None
            if step and not (gap := other - own + Poly.of(counters[0]) * step).content % step:
                values.setdefault(counters[0], gap.exactly_divided(step))
            elif own == other:
                values |= {each: Poly.of(each) for each in counters if each not in values}
        return values if self.moved(ours.head, values) == theirs.head else None
