"""Evaluates the model for given parameters, in intervals that hold every possible value."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from operator import and_, lshift, or_, rshift, xor

from scoplens.evolution.algebra import MOST_ITERATIONS
from scoplens.evolution.atoms import Address, Applied, Divided, Select, Wrap
from scoplens.evolution.path_conditions import TRUE, PathCondition, Predicate
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.measure.model import InputValues, Nest, Workload

ValueRange = tuple[int, int]

_BITWISE: dict[str, Callable[[int, int], int]] = {"and": and_, "or": or_, "xor": xor}
_SHIFTS: dict[str, Callable[[int, int], int]] = {"shl": lshift, "lshr": rshift, "ashr": rshift}
_ADDRESS_SPACING = 1 << 36


def truncated(dividend: int, divisor: int) -> int:
    """C's quotient."""
    return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)


class Ranges:
    """What is neither a parameter nor a bound counter may have any value of its type."""

    def __init__(self, model: Workload, values: InputValues) -> None:
        self._given: dict[Atom, ValueRange] = {
            atom: (value, value)
            for atom, parameter in model.parameters.items()
            if isinstance(value := values.get(parameter), int)
        }
        self._derived: dict[Atom, ValueRange] = {}

    @staticmethod
    def over_all_iterations(model: Workload, values: InputValues) -> Ranges:
        ranges = Ranges(model, values)
        for nest in model.body.all_nests():
            start = ranges.of(nest.start)
            ranges.bind(nest, ranges.counter(nest) or start)
        return ranges

    def bind(self, nest: Nest, interval: ValueRange) -> None:
        self._given[nest.counter] = interval
        self._derived.clear()

    def counter(self, nest: Nest) -> ValueRange | None:
        """The values for which the loop's body runs; None if there are none."""
        start, step = self.of(nest.start), self.of(nest.step)
        if step[0] <= 0 <= step[1]:
            return -MOST_ITERATIONS, MOST_ITERATIONS
        sign = 1 if step[0] > 0 else -1
        first, stride = min(sign * each for each in start), max(map(abs, step))
        last = MOST_ITERATIONS
        for limit in nest.limits:
            slope = min(-sign * each for each in self.of(limit.factor))
            if slope > 0:
                end = self.of(limit.rest)[1] // slope
                last = min(last, max(end + stride, first) if limit.is_late else end)
        if last < first:
            return None
        if start[0] == start[1] and step[0] == step[1]:
            last -= (last - first) % stride
        return (first, last) if sign > 0 else (-last, -first)

    def is_counted(self, nest: Nest) -> bool:
        """Whether the loop has a bound that does not depend on data."""
        return any(len(set(self.of(limit.rest))) == 1 for limit in nest.limits)

    def of(self, poly: Poly) -> ValueRange:
        least = greatest = 0
        for monomial, coefficient in poly.terms.items():
            low = high = coefficient
            for atom in monomial:
                first, second = self._given.get(atom) or self._atom(atom)
                corners = (low * first, low * second, high * first, high * second)
                low, high = min(corners), max(corners)
            least, greatest = least + low, greatest + high
        return least, greatest

    def distance(self, guard: PathCondition) -> float:
        """How many of its comparisons would have to come out otherwise; 0 if it may hold."""
        known: dict[PathCondition, float] = {}

        def visit(node: PathCondition) -> float:
            if node.is_constant:
                return 0 if node is TRUE else inf
            if node not in known:
                outcome = self._outcome(node.predicate)
                known[node] = min(
                    visit(node.high) + (outcome is False), visit(node.low) + (outcome is True)
                )
            return known[node]

        return visit(guard)

    def surely(self, guard: PathCondition) -> bool:
        return self.distance(~guard) > 0

    def _outcome(self, predicate: Predicate) -> bool | None:
        low, high = self.of(predicate.poly)
        if predicate.is_equality:
            return True if low == high == 0 else None if low <= 0 <= high else False
        return True if low >= 0 else False if high < 0 else None

    def _atom(self, atom: Atom) -> ValueRange:
        if atom not in self._derived:
            self._derived[atom] = self._compute(atom) or (atom.low, atom.high)
        return self._derived[atom]

    def _compute(self, atom: Atom) -> ValueRange | None:
        match atom:
            case Address():
                return (atom.index * _ADDRESS_SPACING,) * 2
            case Wrap():
                low, high = self.of(atom.operand)
                turns = (low - atom.low) >> atom.bits << atom.bits
                return (low - turns, high - turns) if high - turns <= atom.high else None
            case Select():
                ways = ((atom.condition, atom.if_true), (~atom.condition, atom.if_false))
                arms = [self.of(arm) for guard, arm in ways if not self.distance(guard)]
                return min(low for low, _ in arms), max(high for _, high in arms)
            case Divided():
                divisor = atom.divisor, atom.divisor
                return _divided(self.of(atom.dividend), divisor, atom.is_remainder, atom.truncates)
            case Applied(operands=(left, right)):
                return _applied(atom.opcode.partition(".")[0], self.of(left), self.of(right))
        return None


def _divided(
    left: ValueRange, right: ValueRange, is_remainder: bool, truncates: bool
) -> ValueRange | None:
    if right[0] <= 0 <= right[1]:
        return None
    quotients = [truncated(a, b) if truncates else a // b for a in left for b in right]
    if not is_remainder:
        return min(quotients), max(quotients)
    if right[0] == right[1] and len(set(quotients)) == 1:
        return left[0] - quotients[0] * right[0], left[1] - quotients[0] * right[0]
    largest = max(map(abs, right)) - 1
    return -largest if truncates and left[0] < 0 else 0, largest


def _applied(operator: str, left: ValueRange, right: ValueRange) -> ValueRange | None:
    if operator in ("/", "%"):
        return _divided(left, right, operator == "%", truncates=True)
    if operator == "and" and (masks := [high for low, high in (left, right) if low >= 0]):
        is_known = left[0] == left[1] and right[0] == right[1]
        return (left[0] & right[0],) * 2 if is_known else (0, min(masks))
    if min(left[0], right[0]) < 0:
        return None
    if operator in _SHIFTS and right[1] < 64:
        corners = [_SHIFTS[operator](a, b) for a in left for b in right]
        return min(corners), max(corners)
    if operator in _BITWISE:
        if left[0] == left[1] and right[0] == right[1]:
            return (_BITWISE[operator](left[0], right[0]),) * 2
        return 0, (1 << max(left[1], right[1]).bit_length()) - 1
    return None
