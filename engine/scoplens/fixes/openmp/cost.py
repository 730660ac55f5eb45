"""Whether threads pay, and the run-time test that a loop has enough work for them.

Starting and joining a team takes a few microseconds, and some tens if its threads were asleep. The
thresholds are the operations that one core does in several times that.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from scoplens.fixes.arithmetic.integers import Expression, Precedence, Target, TooWide
from scoplens.fixes.arithmetic.ranges import KnownRanges, Limits
from scoplens.fixes.arithmetic.sums import SumPrinter
from scoplens.results.conditions import (
    AllOf,
    Choice,
    Condition,
    Converted,
    Division,
    Factor,
    Floor,
    Name,
    Sum,
)

NEST_WORK = 100_000
REPEATED_WORK = 400_000
"""A nest inside another loop starts its team again and again, so it must be surer to gain."""
LONE_WORK = 1_000_000
"""A lone innermost loop is vectorized and bound by memory, so its operations count for less."""

_Estimate = dict[tuple[str, ...], Fraction]
"""A polynomial in C expressions."""


@dataclass(frozen=True, slots=True)
class WorkTest:
    size: str
    """A measure of the work, as C."""
    least: int

    @staticmethod
    def of(size: str, about: int) -> WorkTest:
        return WorkTest(size, min(int(float(f"{about:.2g}")), 2**31 - 1))

    @property
    def expression(self) -> Expression:
        return Expression(f"{self.size} >= {self.least}", Precedence.RELATION)


def work_test(target: Target, work: Sum, least: int, limits: Limits | None) -> WorkTest | bool:
    """A test that `work` is about `least` or more, or its outcome if that is known.

    It is in floating point, which cannot overflow, and keeps only the leading terms. `limits` are
    what else is known of the work.
    """
    if (today := work.present) is not None and today < least:
        return False
    estimate = _estimate(SumPrinter(target, KnownRanges()), work)
    terms = _leading(estimate)
    if not any(factors and weight > 0 for factors, weight in terms.items()):
        return estimate.get((), 0) >= least
    low, high = limits or KnownRanges().range(work)
    if low >= least or is_out_of_reach(least, high):
        return low >= least
    unit = min(weight for weight in terms.values() if weight > 0)
    weights = {factors: round(weight / unit) or -1 for factors, weight in terms.items()}
    return WorkTest.of(_printed(target, weights), ceil(least / unit))


def limits_under(
    conditions: Iterable[Condition], work: Sum | None, limits: Limits | None
) -> Limits | None:
    """Those of the work where the rest of its guard holds."""
    if work is None or limits is None:
        return None
    tests = (each.test for each in conditions if each.kind != "constant")
    low, high = KnownRanges().given(AllOf(tuple(tests))).range(work)
    return max(low, limits[0]), min(high, limits[1])


def is_out_of_reach(least: int, most: int) -> bool:
    """A threshold is rounded to two digits, which may raise it by a twentieth."""
    return 20 * most < 21 * least


def _estimate(printer: SumPrinter, value: Sum) -> _Estimate:
    total: _Estimate = {}
    for term in value.terms:
        product: _Estimate = {(): Fraction(term.coefficient)}
        for factor in term.factors:
            before, product = product, {}
            for right, other in _of_factor(printer, factor).items():
                for left, weight in before.items():
                    key = tuple(sorted(left + right))
                    product[key] = product.get(key, Fraction()) + weight * other
        for key, weight in product.items():
            total[key] = total.get(key, Fraction()) + weight
    return {key: weight for key, weight in total.items() if weight}


def _of_factor(printer: SumPrinter, factor: Factor) -> _Estimate:
    match factor:
        case Name(text, is_pointer=is_pointer):
            return {(f"(size_t){text}" if is_pointer else text,): Fraction(1)}
        case Floor(dividend, divisor):
            return {key: weight / divisor for key, weight in _estimate(printer, dividend).items()}
        case Choice(_, if_true, if_false) if if_true.constant in (0, 1):
            return _estimate(printer, if_false)
        case Choice(_, if_true, if_false) if if_false.constant in (0, 1):
            return _estimate(printer, if_true)
    with suppress(TooWide):
        text = printer.exact(Sum.of(factor)).at(Precedence.UNARY)
        if len(text) < 40:
            return {(text,): Fraction(1)}
    match factor:
        case (
            Choice(_, value, _) | Converted(value) | Division("/", value) | Division("%", _, value)
        ):
            return _estimate(printer, value)
    return {(): Fraction(1)}


def _leading(estimate: _Estimate) -> _Estimate:
    """Without the terms that divide another: `n * m` hides `n`, but not `k`."""
    counted = {factors: Counter(factors) for factors in estimate}
    return {
        factors: weight
        for factors, weight in estimate.items()
        if not any(counted[factors] < counted[other] and estimate[other] > 0 for other in estimate)
    }


def _printed(target: Target, weights: dict[tuple[str, ...], int]) -> str:
    """`(double)n * (m + 2.0 * k)` for `n * m + 2 * n * k`."""
    ordered = sorted(weights.items(), key=lambda item: item[1] < 0)
    if len(ordered) == 1:
        factors = ordered[0][0]
        return factors[0] if len(factors) == 1 else target.in_floating_point(factors)
    cast = "(double)" if target.casts_always else ""
    common = Counter(ordered[0][0])
    for factors in weights:
        common &= Counter(factors)
    pieces: list[str] = []
    for factors, weight in ordered:
        rest = [cast + each for each in (Counter(factors) - common).elements()]
        product = " * ".join(rest)
        if abs(weight) != 1 or not rest:
            product = " * ".join([f"{abs(weight)}.0", *rest])
        elif not cast and (len(rest) > 1 or not pieces):
            product = f"(double){product}"
        pieces.append(f"{'-' if weight < 0 else '+'} {product}")
    total = " ".join(pieces).removeprefix("+ ")
    outside = (cast + each for each in common.elements())
    return " * ".join([f"({total})", *outside]) if common else total
