"""The values of a trial run, and what LLVM's operations do to them.

Small inputs make addresses equal by chance: with `ld = 2`, `a[0 * ld + 2]` is `a[1 * ld + 0]`. So
each integer also has a *drift*: what it would gain, modulo a large prime, if every input were a
random number instead. Equal values with equal drifts are the same formula of the inputs.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from scoplens.ir.program import POINTER_DIFFERENCE, Operation
from scoplens.ir.types import IRType
from scoplens.scop.points import truncated

if TYPE_CHECKING:
    from scoplens.trials.memory import Bytes, Storage

PRIME = (1 << 61) - 1


class Stopped(Exception):
    """The run has ended the program, or has come to something that is undefined or not known."""


class Number(NamedTuple):
    value: int
    """Read as signed."""
    drift: int = 0


class Location(NamedTuple):
    storage: Storage | None
    """None for the null pointer."""
    offset: int = 0
    drift: int = 0


Datum: TypeAlias = "Number | Location | float | Bytes"

_RING: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
}
_BITWISE: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_REAL: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": operator.truediv,
    "fneg": operator.neg,
    "fpext": float,
    "fptrunc": float,
}
_RELATIONS: dict[str, Callable[[float, float], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_SINGLE = struct.Struct("f")


def signed(value: int, bits: int) -> int:
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


def unsigned(value: int, bits: int) -> int:
    return value % (1 << bits)


def real(function: Callable[..., float], operands: Sequence[float], type_: IRType) -> float:
    """A run stops where a result is not finite, so it never has a NaN."""
    try:
        result = float(function(*operands))
        result = _SINGLE.unpack(_SINGLE.pack(result))[0] if type_.bits == 32 else result
    except (ArithmeticError, ValueError) as error:
        raise Stopped from error
    if type_.bits not in (32, 64) or not math.isfinite(result):
        raise Stopped
    return result


def real_literal(text: str, type_: IRType) -> float:
    if type_.bits not in (32, 64) or text[0] not in "-0123456789":
        raise Stopped
    is_bits = text.startswith("0x")
    value = struct.unpack(">d", int(text, 16).to_bytes(8))[0] if is_bits else float(text)
    if math.isnan(value):
        raise Stopped
    return float(value)


def computed(operation: Operation, operands: list[Datum]) -> Datum:
    opcode = operation.opcode
    match operands:
        case [Number() as left, Number() as right]:
            return _of_integers(operation, left, right)
        case [Number() as operand]:
            return _converted(operation, operand)
        case [Number(value=holds), first, second] if opcode == "select":
            return first if holds else second
        case [Location() as left, Location() as right]:
            return _of_pointers(operation, left, right)
        case [Location() as pointer] if POINTER_DIFFERENCE in operation.flags:
            return pointer
        case [float() as left, float() as right] if opcode[-2:] in _RELATIONS:
            return Number(-_RELATIONS[opcode[-2:]](left, right))
        case [float() as operand] if opcode in ("fptosi", "fptoui") and math.isfinite(operand):
            whole, bits = int(operand), operation.type.bits
            if whole == (signed if opcode == "fptosi" else unsigned)(whole, bits):
                return Number(signed(whole, bits), hash(operand) % PRIME)
    numbers = [each for each in operands if isinstance(each, float)]
    if opcode in _REAL and len(numbers) == len(operands):
        return real(_REAL[opcode], numbers, operation.type)
    raise Stopped


def _of_integers(operation: Operation, left: Number, right: Number) -> Number:
    opcode, bits = operation.opcode, operation.operands[0].type.bits
    first, second = left.value, right.value
    if opcode in ("udiv", "urem", "lshr") or opcode.startswith("icmp u"):
        first, second = unsigned(first, bits), unsigned(second, bits)
    if opcode.startswith("icmp"):
        return Number(-_RELATIONS[opcode[-2:]](first, second))
    if ring := _RING.get(opcode):
        exact = ring(first, second)
        if exact == signed(exact, bits):
            return Number(exact, (ring(first + left.drift, second + right.drift) - exact) % PRIME)
        if "nsw" in operation.flags:
            raise Stopped
    elif opcode in _BITWISE:
        exact = _BITWISE[opcode](first, second)
    elif opcode in ("shl", "lshr", "ashr") and 0 <= second < bits:
        exact = first << second if opcode == "shl" else first >> second
    elif opcode[1:] in ("div", "rem") and second and (first, second) != (-1 << bits - 1, -1):
        quotient = truncated(first, second)
        exact = quotient if opcode[1:] == "div" else first - quotient * second
    else:
        raise Stopped
    if left == (0, 0) and not exact:
        return left
    return _function_of(opcode, signed(exact, bits), left, right)


def _function_of(opcode: str, value: int, *operands: Number) -> Number:
    """A result that is no polynomial in its operands."""
    if not any(each.drift for each in operands):
        return Number(value)
    formula = hash((opcode, *((each.value + each.drift) % PRIME for each in operands)))
    return Number(value, (formula - value) % PRIME)


def _converted(operation: Operation, operand: Number) -> Datum:
    opcode, value = operation.opcode, operand.value
    if opcode in ("zext", "uitofp"):
        value = unsigned(value, operation.operands[0].type.bits)
    if opcode in ("sitofp", "uitofp"):
        return real(float, [value], operation.type)
    if opcode not in ("sext", "zext", "trunc"):
        raise Stopped
    value = signed(value, operation.type.bits)
    return operand if value == operand.value else _function_of(opcode, value, operand)


def _of_pointers(operation: Operation, left: Location, right: Location) -> Number:
    opcode, is_one_object = operation.opcode, left.storage is right.storage
    if opcode in ("icmp eq", "icmp ne") and not is_one_object:
        return Number(-(opcode == "icmp ne"))
    if is_one_object and opcode.startswith("icmp"):
        return Number(-_RELATIONS[opcode[-2:]](left.offset, right.offset))
    if is_one_object and opcode == "sub":
        return Number(left.offset - right.offset, (left.drift - right.drift) % PRIME)
    raise Stopped
