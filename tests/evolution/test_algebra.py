"""Polynomials, guards and integer operations, held against Python's integers."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from scoplens.evolution.algebra import Algebra, value_of
from scoplens.evolution.arithmetic import integer, operate
from scoplens.evolution.atoms import Applied, Argument, Divided, Select, Wrap
from scoplens.evolution.path_conditions import TRUE
from scoplens.evolution.polynomials import Poly
from scoplens.ir.types import IRType, TypeKind

BYTE = IRType(TypeKind.INTEGER, 8)
WORD = IRType(TypeKind.INTEGER, 16)
QUICK = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def wrapped(number, bits, signed):
    half = signed << bits - 1
    return (number + half) % (1 << bits) - half


def truncated(dividend, divisor):
    return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)


def evaluate(poly, values):
    def of(atom):
        match atom:
            case Wrap():
                number = wrapped(evaluate(atom.operand, values), atom.bits, atom.signed)
            case Divided():
                dividend = evaluate(atom.dividend, values)
                number = (
                    truncated(dividend, atom.divisor)
                    if atom.truncates
                    else dividend // atom.divisor
                )
                number = dividend - number * atom.divisor if atom.is_remainder else number
            case Select():
                number = evaluate(
                    atom.if_true if holds(atom.condition, values) else atom.if_false, values
                )
            case _:
                number = values[atom]
        assert atom.low <= number <= atom.high
        return Poly.of(number)

    return poly.substitute(of).offset


def holds(guard, values):
    while not guard.is_constant:
        number = evaluate(guard.predicate.poly, values)
        guard = (
            guard.high
            if (number == 0 if guard.predicate.is_equality else number >= 0)
            else guard.low
        )
    return guard is TRUE


def signed(number):
    return wrapped(number, 8, True)


REFERENCE = {
    "add": lambda x, y: x + y,
    "sub": lambda x, y: x - y,
    "mul": lambda x, y: x * y,
    "and": lambda x, y: x & y,
    "xor": lambda x, y: x ^ y,
    "shl": lambda x, y: x << y,
    "lshr": lambda x, y: x >> y,
    "ashr": lambda x, y: signed(x) >> y,
    "udiv": lambda x, y: x // y,
    "urem": lambda x, y: x % y,
    "sdiv": lambda x, y: truncated(signed(x), signed(y)),
    "srem": lambda x, y: signed(x) - truncated(signed(x), signed(y)) * signed(y),
    "icmp slt": lambda x, y: signed(x) < signed(y),
    "icmp uge": lambda x, y: x >= y,
    "icmp eq": lambda x, y: x == y,
}
OPERANDS = st.sampled_from(["x", "y", 1, 2, 3, 7, 127, -128, -8, -3, -1])
STEPS = st.lists(st.tuples(st.sampled_from(sorted(REFERENCE)), OPERANDS), max_size=4)
BYTES = st.sampled_from([0, 1, 2, 5, 126, 127, 128, 129, 200, 254, 255])


@QUICK
@given(STEPS, BYTES, BYTES)
def test_operations_keep_their_bits(steps, x, y):
    algebra = Algebra()
    first, second = (
        algebra.primitive(Argument(name="", type=BYTE, signed=each, restrict=False))
        for each in (True, False)
    )
    inputs = {"x": (value_of(first), x), "y": (value_of(second), y)}
    value, number = inputs["x"]
    for opcode, operand in steps:
        other, other_number = inputs.get(operand) or (
            integer(Poly.of(operand), BYTE),
            operand % 256,
        )
        result = operate(algebra, opcode, frozenset(), [value, other], BYTE)
        if isinstance(result.poly.atom, Applied) or (opcode, other_number) == ("sdiv", 255):
            continue
        if opcode.startswith("icmp"):
            result = operate(algebra, "zext", frozenset(), [result], BYTE)
        value, number = result, REFERENCE[opcode](number, other_number) % 256
    values = {first: signed(x), second: y}
    for cast, expected in (("zext", number), ("sext", signed(number))):
        assert evaluate(operate(algebra, cast, frozenset(), [value], WORD).poly, values) == expected


FORMULAS = st.recursive(
    st.integers(0, 2),
    lambda inner: st.tuples(st.sampled_from(["and", "or", "and not"]), inner, inner),
    max_leaves=6,
)


@QUICK
@given(FORMULAS, FORMULAS)
def test_guards_are_canonical_and_simplify_soundly(formula, care):
    algebra = Algebra()
    atoms = [
        algebra.primitive(Argument(name="", type=BYTE, signed=True, restrict=False)) for _ in "abc"
    ]
    tests = [algebra.nonnegative(Poly.of(atom)) for atom in atoms]
    cases = [dict(zip(atoms, each, strict=True)) for each in product((-1, 0), repeat=3)]

    def build(tree):
        if isinstance(tree, int):
            return tests[tree]
        left, right = build(tree[1]), build(tree[2])
        return {"and": left & right, "or": left | right, "and not": left & ~right}[tree[0]]

    guard, given_ = build(formula), build(care)
    assert (guard is given_) == all(holds(guard, each) == holds(given_, each) for each in cases)
    assert guard.given(given_) & given_ is guard & given_
    forget = [tests[1].predicate].__contains__
    assert guard.surely(forget).implies(guard)
    assert guard.implies(guard.possibly(forget))


@QUICK
@given(st.lists(st.integers(-9, 9), min_size=4, max_size=4), st.integers(1, 4), st.integers(-3, 3))
def test_division_of_polynomials_loses_nothing(coefficients, scale, offset):
    algebra = Algebra()
    i, m = (
        Poly.of(algebra.primitive(Argument(name="", type=BYTE, signed=True, restrict=False)))
        for _ in "im"
    )
    poly = i * m * coefficients[0] + i * coefficients[1] + m * coefficients[2] + coefficients[3]
    divisor = m * scale + offset
    quotient, remainder = poly.divided(divisor)
    assert quotient * divisor + remainder == poly
    assert (i * divisor).divided(divisor) == (i, Poly.of(0))
