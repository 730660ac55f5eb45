"""The range of a sum, given the tests that have already passed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import gcd
from typing import Literal

from scoplens.evolution.polynomials import integer_range
from scoplens.results.conditions import (
    AllOf,
    AnyOf,
    Choice,
    Comparison,
    Converted,
    Disjoint,
    Division,
    Factor,
    Floor,
    Name,
    Scan,
    ScanFailure,
    ScanIf,
    ScanLoop,
    ScanRange,
    ScanStep,
    Sum,
    Term,
    Test,
)

Limits = tuple[int, int]
Comparator = Literal["<", "<=", "==", "!=", ">=", ">"]

OPPOSITE: Mapping[str, Comparator] = {
    "<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<=",
}  # fmt: skip
MIRRORED: Mapping[str, Comparator] = {
    "<": ">", "<=": ">=", "==": "==", "!=": "!=", ">=": "<=", ">": "<",
}  # fmt: skip


def names_in(node: Sum | Factor | Test | ScanStep) -> Iterator[Name]:
    """Every name that evaluating `node` may read, with repeats. Extents' pointers are not names."""
    parts: tuple[Sum | Factor | Test | ScanStep, ...]
    match node:
        case Name():
            yield node
            return
        case Sum(terms):
            parts = tuple(factor for term in terms for factor in term.factors)
        case Floor(operand) | Converted(operand):
            parts = (operand,)
        case Division(_, left, right) | Comparison(left, _, right):
            parts = (left, right)
        case Choice(test, if_true, if_false):
            parts = (test, if_true, if_false)
        case Disjoint(first, second):
            parts = (first.offset, first.length, second.offset, second.length)
        case AnyOf(tests) | AllOf(tests):
            parts = tests
        case Scan(steps):
            parts = steps
        case ScanLoop(_, first, end, steps):
            parts = (first, end, *steps)
        case ScanIf(test, steps):
            parts = (test, *steps)
        case ScanRange(extent):
            parts = (extent.offset, extent.length)
        case ScanFailure():
            parts = ()
    for part in parts:
        yield from names_in(part)


def product_range(left: Limits, right: Limits) -> Limits:
    corners = [a * b for a in left for b in right]
    return min(corners), max(corners)


def within(inner: Limits, outer: Limits) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def split(value: Sum) -> tuple[int, Sum, int]:
    """`value` as `multiple * core + constant`, with one core for all sums of that family."""
    terms = [Term(t.coefficient, t.sorted_factors) for t in Sum.total(value.terms).terms]
    constant = sum(term.coefficient for term in terms if not term.factors)
    terms = sorted((term for term in terms if term.factors), key=lambda term: repr(term.factors))
    if not terms:
        return 0, Sum(), constant
    multiple = gcd(*(term.coefficient for term in terms)) * (1 if terms[0].coefficient > 0 else -1)
    return multiple, Sum(tuple(Term(t.coefficient // multiple, t.factors) for t in terms)), constant


def _meet(first: Limits, second: Limits) -> Limits:
    # Ranges that exclude each other describe code that never runs, so any answer will do.
    low = min(max(first[0], second[0]), first[1])
    return low, max(low, min(first[1], second[1]))


@dataclass(frozen=True, slots=True)
class KnownRanges:
    """What is known at one point of a guard."""

    bounds: Mapping[Sum, Limits] = field(default_factory=dict)
    _ranges: dict[Sum, Limits] = field(default_factory=dict, init=False, compare=False)

    def range(self, value: Sum) -> Limits:
        known = self._ranges.get(value)
        if known is None:
            known = self._ranges[value] = self._range(value)
        return known

    def _range(self, value: Sum) -> Limits:
        multiple, core, constant = split(value)
        low = high = 0
        for term in core.terms:
            part = (1, 1)
            for factor in term.factors:
                part = product_range(part, self._factor_range(factor, value))
            part = self._known(Sum((Term(1, term.factors),)), part)
            part = product_range(part, (term.coefficient, term.coefficient))
            low, high = low + part[0], high + part[1]
        low, high = product_range(self._known(core, (low, high)), (multiple, multiple))
        return low + constant, high + constant

    def decide(self, test: Test) -> bool | None:
        """The outcome of `test`, if it is already settled."""
        match test:
            case Comparison(left, relation, right):
                low, high = self.range(left - right)
                if _always(relation, low, high):
                    return True
                return False if _always(OPPOSITE[relation], low, high) else None
            case Scan():
                return None
            case Disjoint(first, second):
                return any(self.range(side.length)[1] <= 0 for side in (first, second)) or None
            case AllOf(tests) | AnyOf(tests):
                neutral = isinstance(test, AllOf)
                facts, outcome = self, neutral
                for part in tests:
                    decided = facts.decide(part)
                    if decided is None:
                        facts, outcome = facts.given(part, neutral), not neutral
                    elif decided != neutral:
                        return decided
                return neutral if outcome == neutral else None

    def given(self, test: Test, holds: bool = True) -> KnownRanges:
        """These facts, and what follows from the outcome of `test`."""
        match test:
            case Comparison(left, relation, right):
                return self._compared(left - right, relation if holds else OPPOSITE[relation])
            case AllOf(tests) | AnyOf(tests) if holds == isinstance(test, AllOf) or len(tests) == 1:
                facts = self
                for part in tests:
                    facts = facts.given(part, holds)
                return facts
        return self

    def between(self, value: Sum, low: int, high: int) -> KnownRanges:
        """These facts, and that the value is from `low` to `high`."""
        return self._compared(value - low, ">=")._compared(value - high, "<=")

    def _compared(self, difference: Sum, relation: Comparator) -> KnownRanges:
        multiple, core, constant = split(difference)
        if not multiple:
            return self
        if multiple < 0:
            multiple, constant, relation = -multiple, -constant, MIRRORED[relation]
        low, high = known = self.range(core)
        if relation in ("<", "<=", "=="):
            high = (-constant - (relation == "<")) // multiple
        if relation in (">", ">=", "=="):
            low = -((constant - (relation == ">")) // multiple)
        if relation == "!=":
            low += low * multiple + constant == 0
            high -= high * multiple + constant == 0
        return KnownRanges({**self.bounds, core: _meet(known, (low, high))})

    def _factor_range(self, factor: Factor, within_sum: Sum) -> Limits:
        single = Sum.of(factor)
        if single == within_sum:
            return self._known(single, self._of_factor(factor))
        return self.range(single)

    def _known(self, core: Sum, otherwise: Limits) -> Limits:
        return _meet(otherwise, self.bounds.get(core, otherwise))

    def _of_factor(self, factor: Factor) -> Limits:
        match factor:
            case Name(_, low, high):
                return low, high
            case Floor(dividend, divisor):
                low, high = self.range(dividend)
                return low // divisor, high // divisor
            case Division(operator, dividend, divisor):
                low, high = self.range(dividend)
                least, most = (max(1, end) for end in self.range(divisor))
                if operator == "%":
                    return max(min(low, 0), 1 - most), min(max(high, 0), most - 1)
                return -(max(-low, 0) // least), max(high, 0) // least
            case Converted(operand, bits, signed):
                exact, whole = self.range(operand), integer_range(bits, signed)
                return exact if within(exact, whole) else whole
            case Choice(test, if_true, if_false):
                decided = self.decide(test)
                sides = [
                    self.given(test, outcome).range(value)
                    for outcome, value in ((True, if_true), (False, if_false))
                    if decided in (None, outcome)
                ]
                return min(low for low, _ in sides), max(high for _, high in sides)


def _always(relation: Comparator, low: int, high: int) -> bool:
    match relation:
        case "<":
            return high < 0
        case "<=":
            return high <= 0
        case "==":
            return low == high == 0
        case "!=":
            return low > 0 or high < 0
        case ">=":
            return low >= 0
        case ">":
            return low > 0
