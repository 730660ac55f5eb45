"""Finds small concrete values in a set, with every product of parameters truly that product."""

from __future__ import annotations

from itertools import islice, product
from math import prod

import islpy as isl

from scoplens.evolution.atoms import Address, Applied, atoms_under
from scoplens.evolution.polynomials import Atom, Monomial
from scoplens.scop.affinator import parameter_names
from scoplens.scop.constraints import (
    isl_value,
    variable,
)
from scoplens.scop.parameter_solver import Facts, ParameterSolver
from scoplens.scop.points import truncated

_PARAMETER = isl.dim_type.param
_MOST_REGIONS = 7
_LEAST_FACTORS = (1, 2, 4, 64, 0)

Valuation = dict[Monomial, int]
_ParameterSlots = dict[Monomial, tuple[int, int]]
"""The part of a region that has each parameter, and its position there."""


def example(context: ParameterSolver, facts: Facts, *given: isl.Set) -> Valuation | None:
    """Values of the parameters that satisfy all of these, if some are found."""
    parameters = context.affinator.parameters
    for region in islice(context.regions(facts, *given), _MOST_REGIONS):
        places = {
            parameters[name]: (number, n)
            for number, part in enumerate(region)
            for n, name in enumerate(parameter_names(part))
        }
        for large, factors, least in product(_large(places), _first_to_fix(places), _LEAST_FACTORS):
            values = _settle(list(region), places, factors, least, large)
            if values is not None:
                return values
    return None


def fixed(context: ParameterSolver, values: Valuation) -> isl.Set:
    names = context.affinator.parameter
    equations = (variable(names(monomial)).equals(value) for monomial, value in values.items())
    return context.affinator.formula().to_parameters(*equations)


def _first_to_fix(places: _ParameterSlots) -> list[set[Atom]]:
    """A quotient that must be large is best fixed before its operands, a remainder after them."""
    factors = {atom for monomial in places if len(monomial) > 1 for atom in monomial}
    quotients = [each for each in factors if isinstance(each, Applied)]
    operands = set(atoms_under(*(operand for each in quotients for operand in each.operands)))
    return [factors] if operands <= factors else [factors, factors | operands]


def _large(places: _ParameterSlots) -> list[set[Atom]]:
    """None at first. But with `C` and `NH` alike, a stride `C / NH` is only ever 1."""
    factors = {atom for monomial in places if len(monomial) > 1 for atom in monomial}
    quotients = (each for each in factors if isinstance(each, Applied) and each.opcode == "/")
    dividends = factors.intersection(a for each in quotients for a in each.operands[0].atoms())
    return [set(), dividends] if dividends else [set()]


def _settle(
    parts: list[isl.Set], places: _ParameterSlots, factors: set[Atom], least: int, large: set[Atom]
) -> Valuation | None:
    """Fixes the factors of products first, then the products, and then all the rest."""
    values: Valuation = {}

    def fix(monomial: Monomial, value: int) -> None:
        number, place = places[monomial]
        parts[number] = parts[number].fix_val(_PARAMETER, place, isl_value(value))
        values[monomial] = value

    singles = sorted(
        (monomial[0] for monomial in places if len(monomial) == 1),
        key=lambda atom: (atom not in factors, atom.index),
    )
    for atom in singles:
        wanted = least if atom in factors else 4096 if isinstance(atom, Address) else 0
        wanted *= least if atom in large else 1
        value = _computed(atom, values)
        if value is None:
            number, place = places[atom,]
            value = _nearest(parts[number], place, wanted)
        if value is None:
            return None
        fix((atom,), value)
        for monomial in places:
            if len(monomial) > 1 and atom in monomial and all((a,) in values for a in monomial):
                fix(monomial, prod(values[each,] for each in monomial))
    is_true = all(_computed(atom, values) in (None, values[atom,]) for atom in singles)
    return values if is_true and not any(map(isl.Set.is_empty, parts)) else None


def _computed(atom: Atom, values: Valuation) -> int | None:
    if not isinstance(atom, Applied) or atom.opcode not in ("/", "%"):
        return None
    if any(m and m not in values for operand in atom.operands for m in operand.terms):
        return None
    dividend, divisor = (
        sum(coefficient * values.get(m, 1) for m, coefficient in operand.terms.items())
        for operand in atom.operands
    )
    if divisor == 0:
        return None
    quotient = truncated(dividend, divisor)
    return quotient if atom.opcode == "/" else dividend - quotient * divisor


def _nearest(region: isl.Set, place: int, wanted: int) -> int | None:
    """The least value from `wanted` up, or else the greatest below it."""
    value = isl.Aff.var_on_domain(isl.LocalSpace.from_space(region.get_space()), _PARAMETER, place)
    bound = isl_value(wanted)
    found = region.lower_bound_val(_PARAMETER, place, bound).min_val(value)
    if not found.is_int():
        found = region.max_val(value)
    return int(found.to_python()) if found.is_int() else None
