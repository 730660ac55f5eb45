"""Run-time conditions: comparisons between polynomials in what is visible just before a loop.

Every expression stands for a mathematical integer. Nothing here wraps or overflows, so whoever
prints one as C must choose types in which that stays true.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from math import prod
from operator import eq, ge, gt, le, lt, ne
from typing import Literal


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


@dataclass(frozen=True, slots=True)
class Sum:
    terms: tuple[Term, ...] = ()

    @staticmethod
    def of(number: int) -> Sum:
        return Sum((Term(number),) if number else ())

    @property
    def constant(self) -> int | None:
        if any(term.factors for term in self.terms):
            return None
        return sum(term.coefficient for term in self.terms)

    @property
    def present(self) -> int | None:
        """Its value today, if it is made of constants, named or not."""
        total = 0
        for term in self.terms:
            values = [value for value in map(_present, term.factors) if value is not None]
            if len(values) < len(term.factors):
                return None
            total += term.coefficient * prod(values)
        return total


@dataclass(frozen=True, slots=True)
class Comparison:
    left: Sum
    operator: Literal["<", "<=", "==", "!=", ">=", ">"]
    right: Sum

    @property
    def present(self) -> bool | None:
        """Its outcome today, if it is made of constants, named or not."""
        left, right = self.left.present, self.right.present
        return None if left is None or right is None else _RELATIONS[self.operator](left, right)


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


Test = Comparison | Disjoint | AnyOf | AllOf


def _present(factor: Factor) -> int | None:
    match factor:
        case Name(present=value):
            return value
        case Floor(dividend, divisor) if (value := dividend.present) is not None:
            return value // divisor
        case Division(symbol, dividend, divisor) if by := divisor.present:
            if (value := dividend.present) is not None and value >= 0:
                return value // by if symbol == "/" else value % by
        case Converted(operand, bits, signed) if (value := operand.present) is not None:
            half = signed << bits - 1
            return (value + half) % (1 << bits) - half
        case Choice(Comparison(present=bool(holds)), if_true, if_false):
            return (if_true if holds else if_false).present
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
]


@dataclass(frozen=True, slots=True)
class Condition:
    """One step of a guard. The steps are ordered: each may be evaluated once those before it hold.

    An `evaluable` step is no part of the verdict. It only makes a later load or division safe.
    """

    kind: ConditionKind
    test: Test
    text: str
