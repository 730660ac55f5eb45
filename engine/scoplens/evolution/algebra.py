"""Makes one function's atoms and predicates, simplified, and each only once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from copy import copy
from itertools import count
from typing import cast

from scoplens.evolution.atoms import (
    Address,
    Applied,
    Divided,
    Part,
    Select,
    Typed,
    Value,
    Wrap,
)
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition, Predicate
from scoplens.evolution.polynomials import ONE, ZERO, AnyAtom, Atom, Poly, integer_range
from scoplens.ir.types import IRType, TypeKind

MOST_ITERATIONS = 1 << 56
"""No loop is taken to run longer, and no address to be greater."""

_SERIAL_BITS = 32


def value_of(atom: Typed) -> Value:
    never_negative = atom.low >= 0
    fits_signed = atom.high <= integer_range(atom.type.bits, True)[1]
    return Value(Poly.of(atom), atom.type, fits_signed, never_negative)


class Algebra:
    def __init__(self) -> None:
        self._indices = count(1)
        self._bits = count()
        self._atoms: dict[Hashable, Atom] = {}
        self._predicates: dict[tuple[Poly, bool], Predicate] = {}
        self._replaced: Predicate | None = None

    def fork(self) -> Algebra:
        """Their counters are shared, so no two atoms ever get one index."""
        twin = copy(self)
        twin._atoms, twin._predicates = dict(self._atoms), dict(self._predicates)
        return twin

    def primitive(self, atom: AnyAtom, *operands: Poly) -> AnyAtom:
        """Registers a value that is equal to no other, and gives it a bit of its own."""
        self._register(atom, operands)
        atom.mask |= 1 << next(self._bits)
        return atom

    def shared_primitive(self, key: Hashable, atom: AnyAtom) -> AnyAtom:
        """The same, unless one was registered under that key before."""
        if key not in self._atoms:
            self._atoms[key] = self.primitive(atom)
        return cast(AnyAtom, self._atoms[key])

    def shared(self, key: Hashable, make: Callable[[], AnyAtom], *operands: Poly) -> AnyAtom:
        if key not in self._atoms:
            self._atoms[key] = self._register(make(), operands)
        return cast(AnyAtom, self._atoms[key])

    def _register(self, atom: AnyAtom, operands: tuple[Poly, ...]) -> AnyAtom:
        atom.index = next(self._indices)
        for operand in operands:
            atom.depth = max(atom.depth, operand.depth)
            atom.mask |= operand.mask
        if isinstance(atom, Typed):
            atom.is_pointer = atom.type.kind is TypeKind.POINTER
            if atom.low == atom.high:
                # The range of a structure means nothing, and a large one's would be costly.
                bits = atom.type.bits
                bits = bits if atom.type.kind is TypeKind.INTEGER else min(bits, 128)
                atom.low, atom.high = integer_range(bits, atom.signed)
        return atom

    def applied(
        self, opcode: str, operands: tuple[Poly, ...], type_: IRType, signed: bool, high: int = 0
    ) -> Applied:
        """With `high`, the result lies between 0 and that."""
        return self.shared(
            (opcode, operands, type_.kind, type_.bits, signed, high),
            lambda: Applied(opcode=opcode, operands=operands, type=type_, signed=signed, high=high),
            *operands,
        )

    def part(self, whole: Typed, offset: int, type_: IRType, signed: bool) -> Part:
        if isinstance(whole, Part):
            offset, whole = whole.offset + offset, whole.whole
        return self.shared(
            (whole, offset, type_.kind, type_.bits, signed),
            lambda: Part(whole=whole, offset=offset, type=type_, signed=signed),
            Poly.of(whole),
        )

    def address(self, pointer: Poly, bits: int | None = None) -> Poly:
        """Without `bits`, it is only good for comparing and subtracting pointers."""
        base = pointer.base
        if base is None:
            return pointer
        high = MOST_ITERATIONS if bits is None else (1 << bits) - 1
        atom = self.shared(
            ("address", base, bits),
            lambda: Address(pointer=base, bits=bits, high=high),
            Poly.of(base),
        )
        return pointer - Poly.of(base) + Poly.of(atom)

    def divided(self, dividend: Poly, divisor: int, is_remainder: bool, truncates: bool) -> Poly:
        low, high = dividend.interval()
        truncates &= low < 0
        if dividend.content % divisor == 0:
            return ZERO if is_remainder else dividend.exactly_divided(divisor)

        def quotient(number: int) -> int:
            return -(-number // divisor) if truncates and number < 0 else number // divisor

        if quotient(low) == quotient(high):
            return dividend - quotient(low) * divisor if is_remainder else Poly.of(quotient(low))
        low, high = quotient(low), quotient(high)
        if is_remainder:
            low, high = (1 - divisor if truncates else 0), divisor - 1
        atom = self.shared(
            (dividend, divisor, is_remainder, truncates),
            lambda: Divided(
                dividend=dividend,
                divisor=divisor,
                is_remainder=is_remainder,
                truncates=truncates,
                low=low,
                high=high,
            ),
            dividend,
        )
        return Poly.of(atom)

    def floor(self, dividend: Poly, divisor: int) -> Poly:
        return self.divided(dividend, divisor, is_remainder=False, truncates=False)

    def modulo(self, poly: Poly, bits: int) -> Poly:
        """A simpler polynomial that is equal modulo 2 ** bits."""
        poly = poly.substitute_kind(
            Wrap,
            lambda wrap: self.modulo(wrap.operand, bits) if wrap.bits >= bits else Poly.of(wrap),
        )
        half = 1 << bits - 1
        if all(-half <= coefficient < half for coefficient in poly.terms.values()):
            return poly
        return Poly.total((m, (c + half) % (2 * half) - half) for m, c in poly.terms.items())

    def wrap(self, operand: Poly, bits: int, signed: bool) -> Poly:
        low, high = integer_range(bits, signed)
        if operand.within(low, high):
            return operand
        operand = self.modulo(operand, bits)
        least, greatest = operand.interval()
        turns = (least - low) >> bits
        if turns == (greatest - low) >> bits:
            return operand - (turns << bits)
        atom = self.shared(
            ("wrap", operand, bits, signed),
            lambda: Wrap(operand=operand, bits=bits, signed=signed, low=low, high=high),
            operand,
        )
        return Poly.of(atom)

    def interpreted(self, value: Value, signed: bool) -> Poly:
        """The integer that `value` is when read as signed or unsigned."""
        if value.type.kind is not TypeKind.INTEGER or (value.signed if signed else value.unsigned):
            return value.poly
        return self.wrap(value.poly, value.type.bits, signed)

    def select(self, condition: PathCondition, if_true: Poly, if_false: Poly) -> Poly:
        if condition.is_constant or if_true == if_false:
            return if_false if condition is FALSE else if_true
        common = if_true.where(
            lambda monomial: (
                bool(monomial) and if_false.terms.get(monomial) == if_true.terms[monomial]
            )
        )
        if common:
            return common + self.select(condition, if_true - common, if_false - common)
        if if_true.within(0, 1) and if_false.within(0, 1):
            truths = self.nonnegative(if_true - 1), self.nonnegative(if_false - 1)
            condition, if_true, if_false = condition.choose(*truths), ONE, ZERO
            if condition.is_constant:
                return ONE if condition is TRUE else ZERO
        (low, high), (other_low, other_high) = if_true.interval(), if_false.interval()
        low, high = min(low, other_low), max(high, other_high)
        if condition is self.nonnegative(if_true - if_false) or condition is self.nonnegative(
            if_true - if_false - 1
        ):
            low = max(if_true.interval()[0], other_low)
        atom = self.shared(
            (condition, if_true, if_false),
            lambda: Select(
                condition=condition,
                if_true=if_true,
                if_false=if_false,
                depth=condition.depth,
                mask=condition.mask,
                low=low,
                high=high,
                is_pointer=bool(if_true.base or if_false.base),
            ),
            if_true,
            if_false,
        )
        return Poly.of(atom)

    def maximum(self, first: Poly, second: Poly) -> Poly:
        return self.select(self.nonnegative(first - second), first, second)

    def minimum(self, first: Poly, second: Poly) -> Poly:
        return self.select(self.nonnegative(first - second), second, first)

    def indicator(self, condition: PathCondition) -> Poly:
        return self.select(condition, ONE, ZERO)

    def nonnegative(self, poly: Poly) -> PathCondition:
        low, high = poly.interval()
        if low >= 0 or high < 0:
            return TRUE if low >= 0 else FALSE
        if folded := self._through_choice(poly, self.nonnegative):
            return folded
        if poly.terms[poly.leading] < 0:
            return ~self.nonnegative(-poly - 1)
        divisor = (poly - poly.offset).content
        if divisor > 1:
            poly = (poly - poly.offset % divisor).exactly_divided(divisor)
        return self._predicate(poly, is_equality=False)

    def zero(self, poly: Poly) -> PathCondition:
        low, high = poly.interval()
        if low >= 0 or high <= 0:
            return self.nonnegative(-poly if low >= 0 else poly)
        if folded := self._through_choice(poly, self.zero):
            return folded
        divisor = (poly - poly.offset).content
        if poly.offset % divisor:
            return FALSE
        sign = 1 if poly.terms[poly.leading] > 0 else -1
        return self._predicate(poly.exactly_divided(sign * divisor), is_equality=True)

    def _through_choice(
        self, poly: Poly, test: Callable[[Poly], PathCondition]
    ) -> PathCondition | None:
        """Decides `(c ? 1 : 0) != 0` as `c`."""
        if len(poly.terms) - bool(poly.offset) != 1 or len(poly.leading) != 1:
            return None
        atom = poly.leading[0]
        if not isinstance(atom, Select) or None in (atom.if_true.constant, atom.if_false.constant):
            return None
        scale = poly.terms[poly.leading]
        arms = (test(arm * scale + poly.offset) for arm in (atom.if_true, atom.if_false))
        return atom.condition.choose(*arms)

    def _predicate(self, poly: Poly, is_equality: bool) -> PathCondition:
        if (poly, is_equality) not in self._predicates:
            serial = next(self._indices)
            place = self._replaced.index >> _SERIAL_BITS if self._replaced else serial
            index = place << _SERIAL_BITS | serial
            self._predicates[poly, is_equality] = Predicate(index, poly, is_equality)
        return self._predicates[poly, is_equality].holds

    def rewritten_guard(
        self, guard: PathCondition, rewrite: Callable[[Poly], Poly]
    ) -> PathCondition:
        tests = {each: self._in_place_of(each, rewrite(each.poly)) for each in guard.predicates()}
        return guard.fold(lambda predicate, high, low: tests[predicate].choose(high, low))

    def _in_place_of(self, old: Predicate, poly: Poly) -> PathCondition:
        """The same test of `poly`, at the old one's place in the order of predicates.

        Were a `switch` tested after the branches in its cases, each case would double the diagram.
        """
        self._replaced = old
        try:
            return self.zero(poly) if old.is_equality else self.nonnegative(poly)
        finally:
            self._replaced = None

    def rewritten(self, atom: Atom, rewrite: Callable[[Poly], Poly]) -> Poly:
        """The same integer function of rewritten operands."""
        match atom:
            case Divided():
                dividend = rewrite(atom.dividend)
                return self.divided(dividend, atom.divisor, atom.is_remainder, atom.truncates)
            case Wrap():
                return self.wrap(rewrite(atom.operand), atom.bits, atom.signed)
            case Address():
                return self.address(rewrite(Poly.of(atom.pointer)), atom.bits)
            case Select():
                condition = self.rewritten_guard(atom.condition, rewrite)
                return self.select(condition, rewrite(atom.if_true), rewrite(atom.if_false))
            case Applied() if atom.type.kind is TypeKind.INTEGER and not atom.opcode.startswith(
                "f"
            ):
                operands = tuple(map(rewrite, atom.operands))
                if atom.opcode in ("/", "%") and operands[1].degree:
                    # As in `(n * size) / size`, where a helper takes an index apart again.
                    quotient, rest = operands[0].divided(operands[1])
                    if not rest:
                        return quotient if atom.opcode == "/" else ZERO
                if operands != atom.operands:
                    is_whole = (atom.low, atom.high) == integer_range(atom.type.bits, atom.signed)
                    high = 0 if is_whole else atom.high
                    return Poly.of(
                        self.applied(atom.opcode, operands, atom.type, atom.signed, high)
                    )
        return Poly.of(atom)
