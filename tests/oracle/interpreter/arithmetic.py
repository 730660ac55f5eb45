"""C's arithmetic on values, with what it leaves undefined rejected."""

import math
import operator

from tests.oracle.interpreter.types import Floating


class Undefined(Exception):
    """The run has undefined behaviour, or a result that C implementations may differ on."""


class Overflow(Undefined):
    pass


COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def quotient(dividend, divisor):
    if divisor == 0:
        raise Undefined("a division by zero")
    magnitude = abs(dividend) // abs(divisor)
    return magnitude if (dividend < 0) == (divisor < 0) else -magnitude


def remainder(dividend, divisor):
    return dividend - divisor * quotient(dividend, divisor)


EXACT = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": quotient,
    "%": remainder,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def integer(mark, left, right, kind):
    if mark in ("<<", ">>") and (not 0 <= right < 8 * kind.size or (mark == "<<" and left < 0)):
        raise Undefined("a shift out of range")
    if mark == "%":
        fitted(quotient(left, right), kind)
    return fitted(EXACT[mark](left, right), kind)


def fitted(value, kind):
    if kind.low <= value <= kind.high:
        return value
    if kind.signed:
        raise Overflow("a signed overflow")
    return kind.wrap(value)


def floating(mark, left, right, kind):
    if mark != "/":
        return rounded(EXACT[mark](left, right), kind)
    if right == 0:
        raise Undefined("a division by zero")
    return rounded(left / right, kind)


def is_in_range(value):
    """The bits of a NaN depend on the order of operands, so no run may overflow or make one."""
    return abs(value) < 1e37 or math.isinf(value)


def rounded(value, kind):
    if not is_in_range(value):
        raise Overflow("a floating-point value out of range")
    return kind.format.unpack(kind.format.pack(value))[0] if kind.size == 4 else value


def is_short(value):
    """Whether a floating-point value has so few digits that it cannot have been rounded."""
    return abs(value) < 16384 and (value * 512).is_integer()


def converted(value, kind):
    if isinstance(kind, Floating):
        return rounded(float(value), kind)
    if isinstance(value, float) and not kind.low - 1 < value < kind.high + 1:
        raise Overflow("a conversion out of range")
    return kind.wrap(int(value))
