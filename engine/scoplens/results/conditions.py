"""Run-time conditions: comparisons between polynomials in what is visible just before a loop.

Every expression stands for a mathematical integer. Nothing here wraps or overflows, so whoever
prints one as C must choose types in which that stays true.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import product
from math import prod
from operator import eq, ge, gt, le, lt, ne
from typing import Literal

from scoplens.results.places import Position


@dataclass(frozen=True, slots=True)
class Name:
    """A C expression without side effects, such as `n` or `p->len`, that needs no parentheses.

    A pointer stands for its address in bytes.
    """

    text: str
    low: int
    high: int
    is_pointer: bool = False
    present: int | None = field(default=None, compare=False, repr=False)
    """The value that a named constant has today."""
    element_size: int | None = field(default=None, compare=False, repr=False)
    """Of what a pointer points to."""
    is_function: bool = field(default=False, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Floor:
    """A quotient by a positive constant, rounded down (C's `/` rounds towards zero)."""

    dividend: Sum
    divisor: int


@dataclass(frozen=True, slots=True)
class Division:
    """C's `/` or `%`. An earlier test in the guard has shown that the divisor is positive."""

    operator: Literal["/", "%"]
    dividend: Sum
    divisor: Sum


@dataclass(frozen=True, slots=True)
class Converted:
    """A value converted to an integer type, modulo 2 ** bits."""

    operand: Sum
    bits: int
    signed: bool


@dataclass(frozen=True, slots=True)
class Choice:
    test: Test
    if_true: Sum
    if_false: Sum


Factor = Name | Floor | Division | Converted | Choice


@dataclass(frozen=True, slots=True)
class Term:
    coefficient: int
    factors: tuple[Factor, ...] = ()

    @property
    def sorted_factors(self) -> tuple[Factor, ...]:
        return tuple(sorted(self.factors, key=repr)) if len(self.factors) > 1 else self.factors


@dataclass(frozen=True, slots=True)
class Sum:
    terms: tuple[Term, ...] = ()

    @staticmethod
    def of(value: Sum | Factor | int) -> Sum:
        if isinstance(value, int):
            return Sum((Term(value),) if value else ())
        return value if isinstance(value, Sum) else Sum((Term(1, (value,)),))

    @staticmethod
    def total(terms: Iterable[Term]) -> Sum:
        """Like terms are merged; the others keep their order, with the constant last."""
        merged: dict[tuple[Factor, ...], Term] = {}
        for term in terms:
            before = merged.get(key := term.sorted_factors, Term(0, term.factors))
            merged[key] = Term(before.coefficient + term.coefficient, before.factors)
        kept = (term for term in merged.values() if term.coefficient)
        return Sum(tuple(sorted(kept, key=lambda term: not term.factors)))

    def __add__(self, other: Sum | int) -> Sum:
        return Sum.total((*self.terms, *Sum.of(other).terms))

    def __sub__(self, other: Sum | int) -> Sum:
        return self + other * -1

    def __mul__(self, other: Sum | int) -> Sum:
        pairs = product(self.terms, Sum.of(other).terms)
        return Sum.total(
            Term(a.coefficient * b.coefficient, a.factors + b.factors) for a, b in pairs
        )

    def substituted(self, value_of: Callable[[Factor], Sum]) -> Sum:
        products = (prod(map(value_of, t.factors), start=Sum.of(t.coefficient)) for t in self.terms)
        return sum(products, Sum())

    @property
    def constant(self) -> int | None:
        if any(term.factors for term in self.terms):
            return None
        return sum(term.coefficient for term in self.terms)

    @property
    def present(self) -> int | None:
        """Its value today, if it is made of constants, named or not."""
        return evaluate(self, lambda name: name.present)


@dataclass(frozen=True, slots=True)
class Comparison:
    left: Sum
    operator: Literal["<", "<=", "==", "!=", ">=", ">"]
    right: Sum

    @property
    def present(self) -> bool | None:
        """Its outcome today, if it is made of constants, named or not."""
        outcome = evaluate(self, lambda name: name.present)
        return None if outcome is None else bool(outcome)


@dataclass(frozen=True, slots=True)
class Extent:
    """The `length` bytes that start `offset` bytes after `pointer`.

    It covers every byte that the loop touches there, and may cover more: its ends need not lie in
    any object, and `length` may be negative if nothing is touched. The start is an address, and so
    is taken modulo the size of the address space.
    """

    pointer: str
    """A C expression such as `a`, `v->data` or `&count`."""
    offset: Sum
    length: Sum
    element_size: int
    label: str
    """The same range for a reader, such as `a[0..n)` or `p->len`."""
    whole: str | None = None
    """The variable, member or structure, if the extent is exactly that."""
    sizes: tuple[int | None, ...] = ()
    """Those of `*pointer` and, if that is an array, of `**pointer` and so on; None if not fixed."""


@dataclass(frozen=True, slots=True)
class Disjoint:
    first: Extent
    second: Extent
    or_identical: bool
    """Whether it is also enough that both extents start at one address."""


@dataclass(frozen=True, slots=True)
class AnyOf:
    tests: tuple[Test, ...]


@dataclass(frozen=True, slots=True)
class AllOf:
    tests: tuple[Test, ...]


SCAN_SHARE = 20
"""A scan may take one part in so many of the loop's work."""
TEST_COST, READ_COST, WRITE_COST = 2, 5, 15
"""In operations: to test an entry, to test a range that is read, and to note a written one."""


@dataclass(frozen=True, slots=True)
class ScanLoop:
    """Takes its steps for each value of a new variable, from `first` up to but not with `end`."""

    counter: Name
    first: Sum
    end: Sum
    steps: tuple[ScanStep, ...] = ()


@dataclass(frozen=True, slots=True)
class ScanIf:
    test: Comparison
    steps: tuple[ScanStep, ...] = ()


@dataclass(frozen=True, slots=True)
class ScanFailure:
    pass


@dataclass(frozen=True, slots=True)
class ScanRange:
    extent: Extent
    work: Sum | None
    """Roughly the operations that the loop spends on it, if it writes there; None if it reads."""


ScanStep = ScanLoop | ScanIf | ScanFailure | ScanRange


@dataclass(frozen=True, slots=True)
class Scan:
    """A pass over the loop's tables, which stops at the first failure that it reaches.

    It also fails if a written range overlaps any other. The written ones come first.
    """

    steps: tuple[ScanStep, ...]
    disturbances: tuple[tuple[Position, ...], ...] = ()
    """For the loops around its own, from the nearest: what in each may change the tables."""


Test = Comparison | Disjoint | AnyOf | AllOf | Scan


def evaluate(node: Sum | Test, known: Callable[[Name], int | None]) -> int | None:
    """None if it reads a name that is not known, or divides by zero. Extents count as disjoint."""

    def value(part: Sum | Factor | Test) -> int:
        match part:
            case Name():
                if (number := known(part)) is None:
                    raise LookupError
                return number
            case Sum(terms):
                return sum(term.coefficient * prod(map(value, term.factors)) for term in terms)
            case Floor(dividend, divisor):
                return value(dividend) // divisor
            case Division(symbol, dividend, divisor):
                number, by = value(dividend), value(divisor)
                quotient = abs(number) // abs(by) * (1 if (number < 0) == (by < 0) else -1)
                return quotient if symbol == "/" else number - quotient * by
            case Converted(operand, bits, signed):
                half = signed << bits - 1
                return (value(operand) + half) % (1 << bits) - half
            case Choice(test, if_true, if_false):
                return value(if_true if value(test) else if_false)
            case Comparison(left, relation, right):
                return bool(_RELATIONS[relation](value(left), value(right)))
            case AnyOf(tests) | AllOf(tests):
                return (any if isinstance(part, AnyOf) else all)(map(value, tests))
            case Disjoint() | Scan():
                return True

    try:
        return value(node)
    except (LookupError, ZeroDivisionError):
        return None


_RELATIONS = {"<": lt, "<=": le, "==": eq, "!=": ne, ">=": ge, ">": gt}

ConditionKind = Literal[
    "overlap",
    "invariant-load",
    "in-bounds",
    "no-wrap",
    "error-block",
    "distance",
    "evaluable",
    "constant",
    "scan",
]


@dataclass(frozen=True, slots=True)
class Condition:
    """One step of a guard. The steps are ordered: each may be evaluated once those before it hold.

    An `evaluable` step is no part of the verdict. It only makes a later load or division safe.
    """

    kind: ConditionKind
    test: Test
    """Only the last can be a scan."""
    text: str
