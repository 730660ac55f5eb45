"""What a SCoP assumes of the variables that subscripts divide by, and how far quotients get."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import islpy as isl

from scoplens.evolution.atoms import atoms_under
from scoplens.evolution.polynomials import Poly
from scoplens.results.places import Position
from scoplens.scop.affinator import Formula, counters
from scoplens.scop.arrays import Reference, when_made
from scoplens.scop.assumptions import Assumptions
from scoplens.scop.bounds import Bounds
from scoplens.scop.constraints import variable
from scoplens.scop.divisions import (
    VariableDivision,
    division_of,
    divisions_in,
    is_quotient,
    quotient_of,
)

if TYPE_CHECKING:
    from scoplens.scop.scop import Scop


def assume_positive(
    assumptions: Assumptions, divisions: Sequence[VariableDivision], runs: isl.Set, at: Position
) -> bool:
    """`runs` has the parameter values for which they may be made."""
    return all(
        assumptions.exclude(
            assumptions.negative(divisor - 1).intersect(runs),
            "in-bounds",
            "every divisor is positive",
            at,
        )
        for divisor in dict.fromkeys(each.divisor for each in divisions)
    )


def assume_positive_in(scop: Scop, references: list[Reference], polys: Sequence[Poly]) -> bool:
    """For the divisors in `polys`, which are parts of these references."""
    divisions = scop.affinator.divisions(*polys)
    if not divisions:
        return True
    runs = when_made(scop.domains, references)
    return assume_positive(scop.assumptions, divisions, runs, references[0].access.position)


def greatest_quotients(bounds: Bounds, poly: Poly, where: isl.Set) -> dict[VariableDivision, Poly]:
    """For those in `poly`, while the counters are in `where` and the divisors are positive.

    for (c = 0; c < t * t; c++) a[c / t] = 0;   // at most t - 1
    """
    affinator = bounds.affinator
    found: dict[VariableDivision, Poly] = {}
    if not affinator.divisions(poly):
        return found
    for atom in sorted(filter(is_quotient, atoms_under(poly)), key=lambda each: each.index):
        if (division := division_of(atom, affinator.depth)) is None:
            continue
        formula = Formula(affinator, found)
        dividend = variable("x").equals(formula.expression(division.dividend))
        inner = divisions_in(affinator.depth, division.dividend)
        positive = [formula.expression(each.divisor) > 0 for each in inner]
        dimensions = counters(where.dim(isl.dim_type.set))
        values = where.apply(formula.to_map(dimensions, ["x"], dividend, *positive))
        # The answer outlasts conditions that are taken back.
        with bounds.assumptions.set_aside():
            interval = bounds.interval(values)
        if interval:
            times, rest = (interval[1] + 1).divided(division.divisor)
            found[division] = (
                quotient_of(bounds.algebra, interval[1], division.divisor) if rest else times - 1
            )
    return found
