"""Turns isl's constraints on parameters into loop bounds and conditions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import islpy as isl

from scoplens.schedule.expressions import AstExpression, AstOperation, AstSum, Summand, compare
from scoplens.schedule.regions import UnsuitableError

_PARAMETER, _DIVISION = isl.dim_type.param, isl.dim_type.div
_LEAST_BITS = 16
_MOST_BITS = 30


@dataclass(frozen=True, slots=True)
class Interval:
    start: AstSum
    end: AstSum
    """Just past the last value."""
    lower: tuple[AstSum, ...]
    upper: tuple[AstSum, ...]
    """Sums with the variable in them that are never negative between those ends."""


class Arithmetic:
    """Makes expressions, and keeps track of how large any part of them can get."""

    def __init__(self) -> None:
        self._sizes: dict[str, float] = {}
        """As multiples of the limit on the parameters, which is 2 ** _LEAST_BITS or more."""
        self._largest = 1.0

    @property
    def bits(self) -> int:
        fitting = (
            n for n in range(_MOST_BITS, _LEAST_BITS - 1, -1) if self._largest * 2**n < 2**31
        )
        if (bits := next(fitting, None)) is None:
            raise UnsuitableError("its bounds are too large for an 'int'")
        return bits

    def size(self, value: AstSum) -> float:
        total: float = abs(value.constant) / 2**_LEAST_BITS
        total += sum(abs(f) * self._sizes.get(str(e), 1.0) for e, f in value.terms.items())
        self._largest = max(self._largest, total)
        return total

    def used(self, value: AstSum) -> AstSum:
        """Notes that the new code computes it."""
        self.size(value)
        return value

    def bind(self, symbol: Summand, *extremes: AstSum) -> AstSum:
        """Notes that the symbol's values lie between these."""
        self._sizes[str(symbol)] = max(map(self.size, extremes))
        return AstSum.of(symbol)

    def extreme(self, function: str, values: Sequence[AstSum]) -> AstSum:
        """`function` is `min` or `max`."""
        distinct = {each: each for each in values}.values()
        return reduce(lambda a, b: self.bind(AstOperation(function, (a, b)), a, b), distinct)

    def floor(self, dividend: AstSum, divisor: int) -> AstSum:
        if divisor == 1:
            return dividend
        return self.bind(AstOperation.of("floord", dividend, divisor), dividend, dividend - divisor)

    def interval(self, values: isl.Set, variable: str, context: isl.Set) -> Interval:
        """Ends between which the variable stays. They need not be reached."""
        values = values.remove_divs().coalesce()
        hull = values.get_basic_sets()[0] if values.n_basic_set() == 1 else values.simple_hull()
        lower, upper = _sides(hull, variable, context)
        ends = []
        for side, (sums, inner, outer) in enumerate(((lower, "max", "min"), (upper, "min", "max"))):
            pieces = (
                [sums] if sums else [_sides(p, variable, context)[side] for p in _convex(values)]
            )
            if not all(pieces):
                raise UnsuitableError("one of its loops has no bound")
            each = [
                self.extreme(inner, [self._end(s, variable) for s in piece]) for piece in pieces
            ]
            ends.append(self.extreme(outer, each))
        return Interval(ends[0], ends[1], lower, upper)

    def _end(self, bound: AstSum, variable: str) -> AstSum:
        factor = bound.terms[variable]
        rest = bound - AstSum({variable: factor})
        if factor > 0:
            return self.floor(rest * -1 + (factor - 1), factor)
        return self.floor(rest, -factor) + 1

    def conditions(self, values: isl.Set, context: isl.Set) -> list[AstExpression]:
        """The operands of `&&` that test for these values."""
        needed = values.compute_divs().coalesce().gist(context).compute_divs().coalesce()
        cases = [[self._comparison(c) for c in each.get_constraints()] for each in _convex(needed)]
        if len(cases) == 1 or not all(cases):
            shortest = min(cases, key=len)
            return list(shortest)
        alternatives = [_grouped("&&", each) if len(each) > 1 else each[0] for each in cases]
        return [_grouped("||", alternatives) if cases else AstSum()]

    def _comparison(self, constraint: isl.Constraint) -> AstOperation:
        value, is_equality = self._linear(constraint.get_aff()), constraint.is_equality()
        left = AstSum({name: f for name, f in value.terms.items() if f > 0})
        right = left - value
        if not left.terms:
            relation = "==" if is_equality else "<="
            left, right = right - right.constant, left - right.constant
        elif not is_equality and right.constant > 0:
            relation, right = ">", right - 1
        else:
            relation = "==" if is_equality else ">="
        return compare(self.used(left), relation, self.used(right))

    def _linear(self, value: isl.Aff) -> AstSum:
        total = _plain(value)
        for n in range(value.dim(_DIVISION)):
            if factor := value.get_coefficient_val(_DIVISION, n).to_python():
                quotient = value.get_div(n)
                divisor = quotient.get_denominator_val()
                total += (
                    self.floor(self._linear(quotient.scale_val(divisor)), divisor.to_python())
                    * factor
                )
        return total


def _grouped(operator: str, operands: Sequence[AstOperation]) -> AstOperation:
    return AstOperation.of("()", AstOperation.of(operator, *operands))


def _convex(values: isl.Set) -> list[isl.BasicSet]:
    return list(values.get_basic_sets())


def _plain(value: isl.Aff) -> AstSum:
    factors = (value.get_coefficient_val(_PARAMETER, n) for n in range(value.dim(_PARAMETER)))
    terms: dict[Summand, int] = {
        value.get_dim_name(_PARAMETER, n) or "": int(factor.to_python())
        for n, factor in enumerate(factors)
        if not factor.is_zero()
    }
    return AstSum(terms, int(value.get_constant_val().to_python()))


def inequalities(convex: isl.BasicSet) -> Iterator[AstSum]:
    """Sums that are not negative in a set without divisions."""
    for constraint in convex.get_constraints():
        value = _plain(constraint.get_aff())
        yield from (value, value * -1)[: 1 + constraint.is_equality()]


def _sides(
    convex: isl.BasicSet, variable: str, context: isl.Set
) -> tuple[tuple[AstSum, ...], tuple[AstSum, ...]]:
    """The lower and the upper bounds on the variable that the context leaves necessary."""
    simplified = isl.Set.from_basic_set(convex).gist(context).remove_divs()
    found = [each for piece in _convex(simplified)[:1] for each in inequalities(piece)]
    lower = tuple(each for each in found if each.terms.get(variable, 0) > 0)
    return lower, tuple(each for each in found if each.terms.get(variable, 0) < 0)
