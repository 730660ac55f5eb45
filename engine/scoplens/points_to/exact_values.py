"""Integers and pointers that are known exactly, if only in terms of values that are not."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace

from scoplens.syntax.c_types import Type

_ON_NATURALS: Mapping[str, Callable[[int, int], int]] = {
    "/": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    ">>": operator.rshift,
    "<<": lambda number, bits: number << min(bits, 64),
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True, slots=True, eq=False)
class Placeholder:
    """A value that is not known."""

    is_input: bool = False
    """Whether nothing in sight says what it is, so that it may be taken for a size."""


@dataclass(frozen=True, slots=True)
class ExactSum:
    offset: int = 0
    terms: frozenset[tuple[Placeholder, int]] = frozenset()

    @staticmethod
    def unknown(*, is_input: bool = False) -> ExactSum:
        return ExactSum(0, frozenset([(Placeholder(is_input), 1)]))

    def plus(self, other: ExactSum, times: int = 1) -> ExactSum:
        offset = self.offset + times * other.offset
        if not other.terms:
            return ExactSum(offset, self.terms)
        terms = Counter(dict(self.terms))
        terms.update({each: times * factor for each, factor in other.terms})
        return ExactSum(offset, frozenset(each for each in terms.items() if each[1]))


@dataclass(frozen=True, slots=True)
class ExactPointer:
    """To element `index` of an array. Two with one `place` have one address; others may too."""

    array: tuple[Hashable, ...]
    """An object, and the indices, members and casts that lead into it."""
    index: ExactSum = ExactSum()
    based_on: frozenset[Hashable] = frozenset()
    """The `restrict` parameters that it was computed from."""
    argument: int | None = None
    """That of the call in question through which it was reached."""

    @property
    def place(self) -> tuple[Hashable, ...]:
        return (*self.array, self.index)

    def entered(self, step: str) -> ExactPointer:
        return replace(self, array=(*self.array, self.index, step), index=ExactSum())


ExactValue = ExactSum | ExactPointer | None
"""None for any other value."""


def computed(sign: str, left: ExactValue, right: ExactValue) -> ExactValue:
    if sign in _COMPARISONS:
        gap = difference(left, right)
        return None if gap is None or gap.terms else ExactSum(_COMPARISONS[sign](gap.offset, 0))
    match sign, left, right:
        case "+", ExactSum(), ExactPointer():
            return computed(sign, right, left)
        case "+" | "-", ExactPointer() as pointer, ExactSum() as step:
            return replace(pointer, index=pointer.index.plus(step, 1 if sign == "+" else -1))
        case "+" | "-", ExactSum() as first, ExactSum() as second:
            return first.plus(second, 1 if sign == "+" else -1)
        case "*", ExactSum() as first, ExactSum() as second if not (first.terms and second.terms):
            factor, other = (second, first) if first.terms else (first, second)
            return ExactSum().plus(other, factor.offset)
        case "*", ExactSum() as first, ExactSum() as second:
            return ExactSum.unknown(is_input=is_size(first) and is_size(second))
        case _, ExactSum() as first, ExactSum() as second if not (first.terms or second.terms):
            if sign in _ON_NATURALS and first.offset >= 0 and second.offset > 0:
                return ExactSum(_ON_NATURALS[sign](first.offset, second.offset))
    return None


def difference(left: ExactValue, right: ExactValue) -> ExactSum | None:
    if isinstance(left, ExactSum) and isinstance(right, ExactSum):
        return left.plus(right, -1)
    if isinstance(left, ExactPointer) and isinstance(right, ExactPointer):
        return left.index.plus(right.index, -1) if left.array == right.array else None
    return None


def is_size(value: ExactSum) -> bool:
    """Whether it is at least 0 unless the inputs in it are about 0, as `n - 2` is."""
    return value.offset >= -3 and all(each.is_input and factor > 0 for each, factor in value.terms)


def fitted(value: ExactValue, type_: Type | None) -> ExactValue:
    """The value, if that type surely holds it as it is."""
    if type_ is None or not isinstance(value, ExactSum):
        return value if type_ and type_.is_pointer else None
    if not type_.is_integer:
        return None
    name = type_.unqualified
    bits = 1 if "ool" in name or "Bit" in name else 7 if "char" in name else 15
    bits = 31 if name.split()[-1] in ("int", "long") and "short" not in name else bits
    if value.terms:
        return value if bits == 31 else None
    least = -(2**bits) if bits > 7 and "unsigned" not in name and "enum" not in name else 0
    return value if least <= value.offset < 2**bits else None
