"""Concrete values of the parameters, which show that facts can hold without any search by isl."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import prod

import islpy as isl

from scoplens.evolution.atoms import (
    Applied,
    Divided,
    InductionVariable,
    Select,
    Wrap,
)
from scoplens.evolution.path_conditions import TRUE
from scoplens.evolution.polynomials import Atom, Monomial, Poly, integer_range
from scoplens.scop.affinator import Affinator, parameter_names
from scoplens.scop.constraints import isl_value

_PARAMETER = isl.dim_type.param
USUAL_VALUES = (100, 1, 1 << 64)


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    pieces: tuple[isl.Set, ...]
    """Convex sets, in one of which the parameters lie."""
    names: frozenset[str]
    order: tuple[str, ...]
    """The same names, as the pieces have them."""
    is_estimate: bool = False
    """Whether it only says roughly what a product of parameters is."""
    _tried: dict[tuple[int, ...], bool] = field(default_factory=dict, init=False)

    def holds_for(self, values: tuple[int, ...]) -> bool:
        """They are those of `order`."""
        if values not in self._tried:
            self._tried[values] = any(_contains(each, values) for each in self.pieces)
        return self._tried[values]


def _contains(piece: isl.Set, values: tuple[int, ...]) -> bool:
    for n, value in enumerate(values):
        piece = piece.fix_val(_PARAMETER, n, isl_value(value))
    return not piece.is_empty()


class Point:
    """Each value is guessed when it is first needed. A wrong guess only fails to show anything."""

    def __init__(self, affinator: Affinator, usual: int, values: dict[Monomial, int]) -> None:
        """`usual` is for the inputs that `values` leaves out, as far as their types allow."""
        self._affinator = affinator
        self._usual = usual
        self._values = values
        self._checked: dict[Fact, bool] = {}

    @staticmethod
    def within(affinator: Affinator, region: isl.Set) -> Point:
        point = region.sample_point()
        values = {
            affinator.parameters[name]: point.get_coordinate_val(_PARAMETER, n).to_python()
            for n, name in enumerate(parameter_names(region))
        }
        return Point(affinator, USUAL_VALUES[0], values)

    def satisfies(self, facts: Iterable[Fact]) -> bool:
        checked = self._checked
        for fact in facts:
            if fact not in checked:
                monomials = map(self._affinator.parameters.__getitem__, fact.order)
                checked[fact] = fact.holds_for(tuple(map(self._value, monomials)))
            if not checked[fact]:
                return False
        return True

    def _value(self, monomial: Monomial) -> int:
        if monomial not in self._values:
            factors = (self._value((atom,)) for atom in monomial)
            is_single = len(monomial) == 1
            self._values[monomial] = self._guess(monomial[0]) if is_single else prod(factors)
        return self._values[monomial]

    def _total(self, poly: Poly) -> int:
        return sum(coefficient * self._value(m) for m, coefficient in poly.terms.items())

    def _guess(self, atom: Atom) -> int:
        match atom:
            case Divided(divisor=divisor):
                dividend = self._total(atom.dividend)
                quotient = truncated(dividend, divisor) if atom.truncates else dividend // divisor
                return dividend - quotient * divisor if atom.is_remainder else quotient
            case Applied(opcode="/" | "%", operands=(left, right)) if divisor := self._total(right):
                dividend = self._total(left)
                quotient = truncated(dividend, divisor)
                return dividend - quotient * divisor if atom.opcode == "%" else quotient
            case Wrap():
                low, _ = integer_range(atom.bits, atom.signed)
                return (self._total(atom.operand) - low) % (1 << atom.bits) + low
            case Select(condition=node) if not atom.is_pointer:
                while not node.is_constant:
                    tested = self._total(node.predicate.poly)
                    holds = tested == 0 if node.predicate.is_equality else tested >= 0
                    node = node.high if holds else node.low
                return self._total(atom.if_true if node is TRUE else atom.if_false)
            case InductionVariable():
                return self._total(atom.start)
        return max(atom.low, min(self._usual, atom.high))


def truncated(dividend: int, divisor: int) -> int:
    """The quotient, as C rounds it."""
    return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
