"""What LLVM's operations do to values. Wrapping is kept, never dropped."""

from __future__ import annotations

from collections.abc import Sequence

from scoplens.evolution.algebra import Algebra, value_of
from scoplens.evolution.atoms import Value
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import Poly, integer_range
from scoplens.ir.program import POINTER_DIFFERENCE
from scoplens.ir.types import BOOLEAN, IRType, TypeKind

_MOST_TERMS = 64
_HIGHEST_DEGREE = 8


def integer(poly: Poly, type_: IRType, signed: bool = False, unsigned: bool = False) -> Value:
    """A value that is also marked exact wherever its range shows it to be."""
    low, high = poly.interval()
    least, greatest = integer_range(type_.bits, True)
    signed = signed or (least <= low and high <= greatest) or (unsigned and high <= greatest)
    unsigned = unsigned or (low >= 0 and (signed or high < 1 << type_.bits))
    return Value(poly, type_, signed, unsigned)


def boolean(algebra: Algebra, condition: PathCondition) -> Value:
    return Value(algebra.indicator(condition), BOOLEAN, unsigned=True)


def truth(algebra: Algebra, value: Value) -> PathCondition:
    return ~algebra.zero(algebra.interpreted(value, signed=False))


def choice(algebra: Algebra, condition: PathCondition, first: Value, second: Value) -> Value:
    return Value(
        algebra.select(condition, first.poly, second.poly),
        first.type,
        first.signed and second.signed,
        first.unsigned and second.unsigned,
        dubious=first.dubious or second.dubious,
    )


def opaque(
    algebra: Algebra, opcode: str, operands: Sequence[Value], type_: IRType, signed: bool = True
) -> Value:
    # `operands` are only equal modulo their widths, so the widths are part of the function.
    widths = "".join(f".{operand.type.bits}" for operand in operands)
    polys = tuple(operand.poly for operand in operands)
    return value_of(algebra.applied(opcode + widths, polys, type_, signed and type_.bits > 1))


def operate(
    algebra: Algebra, opcode: str, flags: frozenset[str], operands: Sequence[Value], type_: IRType
) -> Value:
    first = operands[0]
    result = None
    if opcode == "select" and first.type.kind is TypeKind.INTEGER:
        result = choice(algebra, truth(algebra, first), operands[1], operands[2])
    elif opcode == "freeze" or (
        opcode == "bitcast" and first.type.kind is type_.kind is TypeKind.POINTER
    ):
        result = first
    elif not first.is_integral:
        result = None
    elif opcode == "ptrtoint":
        result = _as_integer(algebra, first, type_, POINTER_DIFFERENCE in flags)
    elif opcode.startswith("icmp"):
        result = boolean(algebra, compare(algebra, opcode.removeprefix("icmp "), *operands))
    elif type_.kind is TypeKind.INTEGER and len(operands) == 1:
        result = _cast(algebra, opcode, first, type_)
    elif type_.kind is TypeKind.INTEGER and len(operands) == 2:
        result = _binary(algebra, opcode, flags, first, operands[1])
    return result or opaque(algebra, opcode, operands, type_, signed=opcode not in _UNSIGNED)


_UNSIGNED = ("fptoui", "lshr")


def compare(algebra: Algebra, relation: str, left: Value, right: Value) -> PathCondition:
    if left.type.kind is TypeKind.POINTER:
        difference = algebra.address(left.poly) - algebra.address(right.poly)
    else:
        signed = relation[0] == "s"
        if relation in ("eq", "ne"):
            varying = [side for side in (left, right) if side.poly.constant is None]
            signed = any(side.signed for side in varying) and not all(s.unsigned for s in varying)
        difference = algebra.interpreted(left, signed) - algebra.interpreted(right, signed)
    match relation[-2:]:
        case "eq":
            return algebra.zero(difference)
        case "ne":
            return ~algebra.zero(difference)
        case "ge":
            return algebra.nonnegative(difference)
        case "gt":
            return algebra.nonnegative(difference - 1)
        case "le":
            return algebra.nonnegative(-difference)
    return algebra.nonnegative(-difference - 1)


def _cast(algebra: Algebra, opcode: str, operand: Value, type_: IRType) -> Value | None:
    match opcode:
        case "sext":
            return integer(algebra.interpreted(operand, signed=True), type_, signed=True)
        case "zext":
            return Value(algebra.interpreted(operand, signed=False), type_, True, True)
        case "trunc" if operand.poly.within(0, 1):
            return integer(operand.poly, type_)
        case "trunc":
            return integer(algebra.modulo(operand.poly, type_.bits), type_)
    return None


def _as_integer(algebra: Algebra, pointer: Value, type_: IRType, is_subtracted: bool) -> Value:
    if is_subtracted:
        return Value(algebra.address(pointer.poly), type_, True, True)
    bits = pointer.type.bits
    address = algebra.address(pointer.poly, bits)
    return integer(algebra.wrap(address, bits, False) if type_.bits > bits else address, type_)


def _binary(
    algebra: Algebra, opcode: str, flags: frozenset[str], left: Value, right: Value
) -> Value | None:
    type_ = left.type
    amount = algebra.interpreted(right, signed=False).constant
    if opcode in ("shl", "lshr", "ashr"):
        if amount is None or amount >= type_.bits:
            return None
        if opcode == "shl":
            return integer(algebra.modulo(left.poly * (1 << amount), type_.bits), type_)
        signed = opcode == "ashr"
        shifted = algebra.floor(algebra.interpreted(left, signed), 1 << amount)
        return integer(shifted, type_, signed, not signed)
    if opcode in ("add", "sub", "mul"):
        return _ring(algebra, opcode, flags, left, right)
    if opcode in ("sdiv", "srem", "udiv", "urem"):
        return _division(algebra, opcode, "exact" in flags, left, right)
    return _bitwise(algebra, opcode, left, right)


def _ring(
    algebra: Algebra, opcode: str, flags: frozenset[str], left: Value, right: Value
) -> Value | None:
    signed = "nsw" in flags or POINTER_DIFFERENCE in flags
    unsigned = "nuw" in flags and not signed
    first, second = left.poly, right.poly
    if signed or unsigned:
        first, second = algebra.interpreted(left, signed), algebra.interpreted(right, signed)
    if opcode == "mul":
        too_long = min(len(first.terms), len(second.terms)) > 1 and (
            len(first.terms) * len(second.terms) > _MOST_TERMS
        )
        if too_long or first.degree + second.degree > _HIGHEST_DEGREE:
            return None
        result = first * second
    else:
        result = first + second if opcode == "add" else first - second
    if signed or unsigned:
        return integer(result, left.type, signed, unsigned)
    if not result.within(0, (1 << left.type.bits) - 1):
        result = algebra.modulo(result, left.type.bits)
    return integer(result, left.type)


def _division(algebra: Algebra, opcode: str, exact: bool, left: Value, right: Value) -> Value:
    signed, is_remainder = opcode[0] == "s", opcode.endswith("rem")
    dividend, divisor = algebra.interpreted(left, signed), algebra.interpreted(right, signed)
    if number := divisor.constant:
        result = algebra.divided(dividend, abs(number), is_remainder, signed and not exact)
        result = -result if number < 0 and not is_remainder else result
        return integer(result, left.type, signed, not signed)
    symbol = "%" if is_remainder else "/"
    return value_of(algebra.applied(symbol, (dividend, divisor), left.type, signed))


def _bitwise(algebra: Algebra, opcode: str, left: Value, right: Value) -> Value | None:
    type_ = left.type
    if opcode not in ("and", "or", "xor"):
        return None
    if left.poly.within(0, 1) and right.poly.within(0, 1):
        first, second = truth(algebra, left), truth(algebra, right)
        joined = {"and": first & second, "or": first | second, "xor": first.choose(~second, second)}
        return integer(algebra.indicator(joined[opcode]), type_)
    if left.poly.constant is not None:
        left, right = right, left
    mask = algebra.interpreted(right, signed=True).constant
    if opcode == "xor" and mask == -1:
        return integer(-left.poly - 1, type_, signed=left.signed)
    if opcode != "and" or mask is None:
        return None
    if mask >= 0 and mask & mask + 1 == 0:
        return integer(algebra.divided(left.poly, mask + 1, True, False), type_)
    if mask < 0 and -mask & -mask - 1 == 0:
        rounded = algebra.floor(left.poly, -mask) * -mask
        return integer(rounded, type_, left.signed, left.unsigned)
    if mask > 0:
        opcode = f"and.{type_.bits}.{type_.bits}"
        return value_of(algebra.applied(opcode, (left.poly, right.poly), type_, True, high=mask))
    return None
