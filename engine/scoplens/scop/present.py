"""Holds a model whose constants are symbolic against the values that they have today."""

from __future__ import annotations

from typing import TYPE_CHECKING

import islpy as isl

from scoplens.evolution.polynomials import Poly
from scoplens.evolution.present import at_present
from scoplens.scop.constraints import (
    variable,
)

if TYPE_CHECKING:
    from scoplens.scop.scop import Scop


def present_values(scop: Scop) -> isl.Set:
    """An equation for each parameter so far that a `Named` atom has a part in."""
    formula, equations = scop.affinator.formula(), []
    for name, monomial in list(scop.affinator.parameters.items()) if scop.trace.is_symbolic else ():
        symbolic = Poly({monomial: 1})
        present = at_present(scop.algebra, symbolic)
        if present != symbolic:
            equations.append(variable(name).equals(formula.expression(present)))
    return formula.to_parameters(*equations)


def holds_today(scop: Scop) -> bool:
    """Whether its conditions leave the loops as much work as they can have today."""
    if not scop.assumptions.made:
        return True
    scop = scop.fork()
    assumptions = scop.assumptions
    is_distant = any(each.kind == "distance" for each in assumptions.made)
    wishes = assumptions.busy() if is_distant else assumptions.lively
    granted = [present_values(scop)]
    with assumptions.set_aside():
        for wish in wishes:
            if assumptions.possible(wish, *granted):
                granted.append(wish)
    return assumptions.possible(*granted)
