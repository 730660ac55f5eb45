"""C's integer types and literals, and pieces of C that know their type and precedence."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from struct import calcsize

from scoplens.evolution.polynomials import integer_range
from scoplens.fixes.arithmetic.ranges import Limits, within
from scoplens.results.conditions import Name
from scoplens.toolchain.compiling import macro_definitions
from scoplens.workspace import TranslationUnit, query

_CHOOSES_TARGET = re.compile(r"--?target\b|-mx?\d|-mabi=")
_SIZE = re.compile(rb"#define __SIZEOF_(INT|LONG|POINTER)__ (\d+)")


class TooWide(Exception):
    """No integer type is sure to hold some value."""


class Precedence(IntEnum):
    """How tightly an expression's outermost operator binds."""

    CHOICE = 0
    OR = 1
    AND = 2
    RELATION = 3
    SUM = 4
    PRODUCT = 5
    UNARY = 6


@dataclass(frozen=True, slots=True)
class IntegerType:
    """A type as it is after the integer promotions."""

    bits: int
    signed: bool

    def holds(self, *ranges: Limits) -> bool:
        return all(within(part, integer_range(self.bits, self.signed)) for part in ranges)


INT = IntegerType(32, True)
UNSIGNED = IntegerType(32, False)
WIDE = IntegerType(64, True)
UNSIGNED_WIDE = IntegerType(64, False)
TYPES = (INT, UNSIGNED, WIDE, UNSIGNED_WIDE)


@dataclass(frozen=True, slots=True)
class Expression:
    text: str
    binding: Precedence = Precedence.UNARY
    type: IntegerType = INT
    is_literal: bool = False

    def at(self, binding: Precedence) -> str:
        """The text, for a place that needs at least that binding."""
        return self.text if self.binding >= binding else f"({self.text})"


def common_type(first: IntegerType, second: IntegerType) -> IntegerType:
    """The usual arithmetic conversions."""
    return max(first, second, key=TYPES.index)


def type_of(name: Name) -> IntegerType | None:
    """The promoted type, where the range gives it away."""
    if (name.low, name.high) == (0, 1):
        return INT
    for bits in (8, 16, 32, 64):
        for signed in (True, False):
            if (name.low, name.high) == integer_range(bits, signed):
                return INT if bits < 32 else IntegerType(bits, signed)
    return None


@dataclass(frozen=True, slots=True)
class Target:
    """What the spelling of a type depends on."""

    has_c99: bool = True
    pointer_bits: int = 64
    has_size_t: bool = False
    """Whether `size_t` may be used, as it is in a test of extents."""
    long_bits: int = 64
    casts_always: bool = False
    """Whether the build warns of implicit conversions, so that each needs a cast."""
    int_bits: int = 32

    @property
    def size_type(self) -> IntegerType:
        return IntegerType(self.pointer_bits, False)

    def spell(self, type_: IntegerType) -> str:
        if type_.bits == 32:
            return "int" if type_.signed else "unsigned"
        wide = "long" if self.long_bits == 64 and not self.has_c99 else "long long"
        return wide if type_.signed else f"unsigned {wide}"

    def in_floating_point(self, factors: Sequence[str]) -> str:
        """The product of integers, each of which binds as tightly as a cast."""
        return "(double)" + (" * (double)" if self.casts_always else " * ").join(factors)

    def literal(self, number: int) -> Expression:
        size = abs(number)
        type_ = next((t for t in (INT, WIDE, UNSIGNED_WIDE) if t.holds((size, size))), None)
        if type_ is None or not type_.holds((number, number)):
            raise TooWide
        text = f"{number:#x}" if size >> 32 and size & (size + 1) == 0 else str(number)
        if not type_.signed:
            text += "u"
        if type_.bits > self.long_bits:
            text += "LL"
        return Expression(text, Precedence.UNARY, type_, is_literal=True)


@query(keep=16)
def _machine_of(empty: TranslationUnit) -> Target:
    """clang is asked only where a flag may choose another machine than this one."""
    sizes = {b"INT": calcsize("i"), b"LONG": calcsize("l"), b"POINTER": calcsize("P")}
    if any(map(_CHOOSES_TARGET.match, empty.options.flags)):
        sizes |= {name: int(size) for name, size in _SIZE.findall(macro_definitions(empty))}
    int_bits, long_bits, pointer_bits = (8 * size for size in sizes.values())
    return Target(pointer_bits=pointer_bits, long_bits=long_bits, int_bits=int_bits)


def machine(unit: TranslationUnit) -> Target:
    """How wide the types are on the machine for which it is built."""
    return _machine_of(unit.with_text(b""))
