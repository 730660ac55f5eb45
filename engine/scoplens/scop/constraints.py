"""Affine expressions and constraints on named integers, and the isl sets that they define.

    i, n = variable("i0"), variable("p0")
    to_set(["i0"], [], [i >= 0, any_of(i < n, i.equals(64))])

Names that start with `p` are parameters.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Literal

import islpy as isl

from scoplens.scop.quota import CONTEXT

_PARAMETER, _SET, _IN = isl.dim_type.param, isl.dim_type.set, isl.dim_type.in_
_Places = dict[str, tuple[isl.dim_type, int]]


class Linear:
    __slots__ = ("constant", "terms")

    def __init__(self, terms: dict[str, int], constant: int = 0) -> None:
        self.terms = terms
        self.constant = constant

    def plus(self, other: Linear | int, factor: int = 1) -> Linear:
        if isinstance(other, int):
            return Linear(self.terms, self.constant + factor * other)
        terms = dict(self.terms)
        for name, coefficient in other.terms.items():
            terms[name] = terms.get(name, 0) + factor * coefficient
        return Linear(terms, self.constant + factor * other.constant)

    def __add__(self, other: Linear | int) -> Linear:
        return self.plus(other)

    def __sub__(self, other: Linear | int) -> Linear:
        return self.plus(other, -1)

    def __mul__(self, factor: int) -> Linear:
        return Linear({name: c * factor for name, c in self.terms.items()}, self.constant * factor)

    def __ge__(self, other: Linear | int) -> Constraint:
        return _SignTest(self - other, ">=")

    def __gt__(self, other: Linear | int) -> Constraint:
        return _SignTest(self - other - 1, ">=")

    def __le__(self, other: Linear | int) -> Constraint:
        return _SignTest(self * -1 + other, ">=")

    def __lt__(self, other: Linear | int) -> Constraint:
        return _SignTest(self * -1 + other - 1, ">=")

    def equals(self, other: Linear | int) -> Constraint:
        return _SignTest(self - other, "==")

    def differs(self, other: Linear | int) -> Constraint:
        return _SignTest(self - other, "!=")

    def between(self, low: Linear | int, high: Linear | int) -> Constraint:
        """Both ends included."""
        return all_of(self >= low, self <= high)


@dataclass(slots=True)
class _SignTest:
    """Of `value` with 0."""

    value: Linear
    operator: Literal["==", "!=", ">="]


@dataclass(slots=True)
class _Junction:
    parts: tuple[Constraint, ...]
    needs_all: bool


Constraint = _SignTest | _Junction


def variable(name: str) -> Linear:
    return Linear({name: 1})


def all_of(*parts: Constraint) -> Constraint:
    return parts[0] if len(parts) == 1 else _Junction(parts, True)


def any_of(*parts: Constraint) -> Constraint:
    return parts[0] if len(parts) == 1 else _Junction(parts, False)


def isl_value(number: int) -> isl.Val:
    if number.bit_length() < 63:
        return isl.Val.int_from_si(CONTEXT, number)
    high, low = divmod(number, 1 << 61)
    return isl_value(high).mul(isl_value(1 << 61)).add(isl_value(low))


def to_set(
    dimensions: Sequence[str], unknowns: Sequence[str], constraints: Sequence[Constraint]
) -> isl.Set:
    """The points for which some values of `unknowns` meet all the constraints."""
    names = _parameters_in(constraints, set())
    parameters = sorted(names, key=lambda name: int(name[1:]))
    space = isl.Space.set_alloc(CONTEXT, len(parameters), len(dimensions) + len(unknowns))
    places: _Places = {}
    for n, name in enumerate(parameters):
        space, places[name] = space.set_dim_name(_PARAMETER, n, name), (_PARAMETER, n)
    for n, name in enumerate((*dimensions, *unknowns)):
        space, places[name] = space.set_dim_name(_SET, n, name), (_IN, n)
    found = _points(all_of(*constraints), isl.Aff.zero_on_domain_space(space), places)
    return found.project_out(_SET, len(dimensions), len(unknowns)) if unknowns else found


def _points(constraint: Constraint, zero: isl.Aff, places: _Places) -> isl.Set:
    if isinstance(constraint, _SignTest):
        constant = constraint.value.constant
        value = zero.set_constant_val(isl_value(constant)) if constant else zero
        for name, coefficient in constraint.value.terms.items():
            value = value.set_coefficient_val(*places[name], isl_value(coefficient))
        if constraint.operator == "!=":
            # Unlike a plain union, these pieces keep their order, and that decides the examples.
            return isl.PwAff.from_aff(value).ne_set(isl.PwAff.from_aff(zero))
        return value.eq_set(zero) if constraint.operator == "==" else value.ge_set(zero)
    if not constraint.parts:
        return (isl.Set.universe if constraint.needs_all else isl.Set.empty)(
            zero.get_domain_space()
        )
    join = isl.Set.intersect if constraint.needs_all else isl.Set.union
    return reduce(join, [_points(each, zero, places) for each in constraint.parts])


def _parameters_in(constraints: Iterable[Constraint], found: set[str]) -> set[str]:
    for each in constraints:
        if isinstance(each, _Junction):
            _parameters_in(each.parts, found)
        else:
            found.update([name for name in each.value.terms if name[0] == "p"])
    return found


def count_pieces(constraint: Constraint) -> int:
    """The most convex sets that it is the union of."""
    if isinstance(constraint, _SignTest):
        return 2 if constraint.operator == "!=" else 1
    return (prod if constraint.needs_all else sum)(map(count_pieces, constraint.parts))
