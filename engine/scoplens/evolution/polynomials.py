"""Polynomials with integer coefficients, over values that are not looked into further."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from math import gcd
from operator import attrgetter
from typing import TypeVar

from scoplens.evolution.steps import take_steps


@dataclass(eq=False, slots=True, kw_only=True)
class Atom:
    """A variable of a polynomial. Equal atoms are one object."""

    index: int = 0
    """The order of creation, which makes every result independent of hashing."""
    depth: int = 0
    """The depth of the innermost loop in whose iterations it may differ."""
    mask: int = 0
    """One bit for each primitive value that it is computed from."""
    low: int = 0
    high: int = 0
    is_pointer: bool = False
    alone: Poly | None = field(default=None, init=False, repr=False)
    """It as a polynomial, kept by `Poly.of`. Its depth and mask must be final by then."""


Monomial = tuple[Atom, ...]
AnyAtom = TypeVar("AnyAtom", bound=Atom)


_by_index = attrgetter("index")
_atom_of = attrgetter("atom")


def monomial_order(monomial: Monomial) -> tuple[int, list[int]]:
    """A total order that multiplication keeps."""
    return len(monomial), [atom.index for atom in reversed(monomial)]


def divide_monomial(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    rest = list(monomial)
    for atom in divisor:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


class Poly:
    __slots__ = ("_atoms", "_hash", "atom", "depth", "mask", "terms")

    def __init__(self, terms: dict[Monomial, int]) -> None:
        """No coefficient may be zero."""
        take_steps(1 + len(terms) // 4)
        self.terms = terms
        self._hash: int | None = None
        self._atoms: tuple[Atom, ...] | None = None
        self.atom: Atom | None = None
        """The atom, if it is nothing more."""
        depth = mask = 0
        for monomial in terms:
            for atom in monomial:
                mask |= atom.mask
                if atom.depth > depth:
                    depth = atom.depth
        if len(terms) == 1 and len(monomial) == 1 and terms[monomial] == 1:
            self.atom = atom
        self.depth: int = depth
        self.mask: int = mask

    @staticmethod
    def of(value: Atom | int) -> Poly:
        if isinstance(value, Atom):
            if value.alone is None:
                value.alone = Poly({(value,): 1})
            return value.alone
        return Poly({(): value}) if value else ZERO

    @staticmethod
    def total(terms: Iterable[tuple[Monomial, int]]) -> Poly:
        summed: dict[Monomial, int] = {}
        for monomial, coefficient in terms:
            summed[monomial] = summed.get(monomial, 0) + coefficient
        return Poly({monomial: factor for monomial, factor in summed.items() if factor})

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Poly | int, sign: int = 1) -> Poly:
        addends = other.terms if isinstance(other, Poly) else {(): other} if other else None
        if not addends:
            return self
        terms = dict(self.terms)
        for monomial, added in addends.items():
            if coefficient := terms.get(monomial, 0) + sign * added:
                terms[monomial] = coefficient
            else:
                del terms[monomial]
        return Poly(terms)

    def __neg__(self) -> Poly:
        return self * -1

    def __sub__(self, other: Poly | int) -> Poly:
        return self.__add__(other, -1)

    def __mul__(self, other: Poly | int) -> Poly:
        if isinstance(other, int):
            if other == 1:
                return self
            return Poly({m: c * other for m, c in self.terms.items()}) if other else ZERO
        return Poly.total(
            (tuple(sorted(left + right, key=_by_index)), first * second)
            for left, first in self.terms.items()
            for right, second in other.terms.items()
        )

    @property
    def constant(self) -> int | None:
        """Its value, if it has no atoms."""
        return self.offset if len(self.terms) == (() in self.terms) else None

    def constant_above(self, other: Poly) -> int | None:
        """`(self - other).constant`, mostly without making the difference."""
        take_steps(1)
        return (self - other).constant if self.mask == other.mask else None

    @property
    def offset(self) -> int:
        return self.terms.get((), 0)

    @property
    def base(self) -> Atom | None:
        """The pointer from which this address is derived."""
        for monomial in self.terms:
            if len(monomial) == 1 and monomial[0].is_pointer:
                return monomial[0]
        return None

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    @property
    def content(self) -> int:
        return reduce(gcd, self.terms.values(), 0)

    @property
    def leading(self) -> Monomial:
        return max(
            self.terms, key=monomial_order if len(self.terms) > 1 + (() in self.terms) else len
        )

    def atoms(self) -> tuple[Atom, ...]:
        if self._atoms is None:
            self._atoms = tuple(sorted(set().union(*self.terms), key=_by_index))
        return self._atoms

    def substitute_kind(self, kind: type[AnyAtom], replace: Callable[[AnyAtom], Poly]) -> Poly:
        """Replaces the atoms of one kind, of which most polynomials have none."""
        if not self.atom and kind not in map(type, self.atoms()):
            return self
        return self.substitute(lambda a: replace(a) if isinstance(a, kind) else Poly.of(a))

    def where(self, keep: Callable[[Monomial], bool]) -> Poly:
        return Poly({m: coefficient for m, coefficient in self.terms.items() if keep(m)})

    def factor_of(self, atom: Atom) -> Poly:
        """What multiplies `atom`."""
        divided = ((divide_monomial(m, (atom,)), c) for m, c in self.terms.items())
        return Poly({rest: coefficient for rest, coefficient in divided if rest is not None})

    def exactly_divided(self, divisor: int) -> Poly:
        return Poly({m: coefficient // divisor for m, coefficient in self.terms.items()})

    def divided(self, divisor: Poly) -> tuple[Poly, Poly]:
        """The nearest quotient and the remainder."""
        leading = divisor.leading
        quotient, remainder, rest = ZERO, ZERO, self
        while rest:
            top = rest.leading
            cofactor = divide_monomial(top, leading)
            times = -(
                (divisor.terms[leading] - 2 * rest.terms[top]) // (2 * divisor.terms[leading])
            )
            if cofactor is not None and times:
                step = Poly({cofactor: times})
                quotient, rest = quotient + step, rest - step * divisor
            if top in rest.terms:
                left = Poly({top: rest.terms[top]})
                remainder, rest = remainder + left, rest - left
        return quotient, remainder

    def divided_in_turn(self, divisors: Iterable[Poly]) -> list[Poly]:
        """A quotient for each divisor, and then what is left."""
        parts = [self]
        for divisor in divisors:
            parts[-1:] = parts[-1].divided(divisor)
        return parts

    def substitute(self, replace: Callable[[Atom], Poly]) -> Poly:
        take_steps(len(self.terms))
        if atom := self.atom:
            return replace(atom)
        terms: list[tuple[Monomial, int]] = []
        changed = False
        for monomial, coefficient in self.terms.items():
            if len(monomial) == 1:
                product = replace(monomial[0])
                is_same = product.atom is monomial[0]
            else:
                factors = [*map(replace, monomial)]
                is_same = tuple(map(_atom_of, factors)) == monomial
                product = ONE if is_same else reduce(Poly.__mul__, factors)
            if is_same:
                terms.append((monomial, coefficient))
            else:
                changed = True
                terms += [(m, c * coefficient) for m, c in product.terms.items()]
        return Poly.total(terms) if changed else self

    def interval(self) -> tuple[int, int]:
        take_steps(len(self.terms) // 2)
        least = greatest = 0
        for monomial, coefficient in self.terms.items():
            low = high = coefficient
            for atom in monomial:
                if low == high:
                    low, high = low * atom.low, low * atom.high
                    low, high = (low, high) if low <= high else (high, low)
                else:
                    corners = (low * atom.low, low * atom.high, high * atom.low, high * atom.high)
                    low, high = min(corners), max(corners)
            least, greatest = least + low, greatest + high
        return least, greatest

    def within(self, low: int, high: int) -> bool:
        least, greatest = self.interval()
        return low <= least and greatest <= high


ZERO = Poly({})
ONE = Poly({(): 1})


def integer_range(bits: int, signed: bool) -> tuple[int, int]:
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed and bits else (0, (1 << bits) - 1)
