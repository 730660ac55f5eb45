"""The array section that an OpenMP clause would name for a reduction in memory."""

from __future__ import annotations

import islpy as isl

from scoplens.evolution.atoms import Object
from scoplens.evolution.polynomials import ZERO, Poly
from scoplens.ir.metadata import SourceType
from scoplens.results.terms import Section
from scoplens.scop.affinator import union
from scoplens.scop.arrays import Array, distinct
from scoplens.scop.constraints import (
    variable,
)
from scoplens.scop.lvalues import Pointer, is_held_as
from scoplens.scop.scop import Scop

_MOST_DIVISIONS = 4
"""With those of subscripts that wrap, isl may take minutes over one subtraction."""


def section(scop: Scop, array: Array) -> Section | None:
    """For an array with which the loop does nothing but accumulate."""
    shape, pointer = array.shape, _only_route(scop, array)
    if shape is None or pointer is None or len(shape.strides) > 1:
        return None
    size = shape.unit
    origin = pointer.offset + shape.origin
    is_uniform = all(each.size.constant == size for each in array.references)
    if not is_uniform or is_recast(array, pointer.target) or origin.content % size:
        return None
    interval = scop.bounds.interval(scop.relations.subscript_values(array.references, shape, 0))
    declared = array.base.size if isinstance(array.base, Object) else None
    exists = interval is not None and _all_accessed(scop, array, *interval)
    if interval and (exists or not declared):
        first, length = origin.exactly_divided(size) + interval[0], interval[1] - interval[0] + 1
    elif declared:
        first, length, exists = ZERO, Poly.of(declared // size), True
    else:
        return None
    named = scop.names.sum(first), scop.names.sum(length)
    if named[0] is None or named[1] is None or scop.names.needs(first, length):
        return None
    return Section(pointer.text, named[0], named[1], size, exists)


def is_recast(array: Array, declared: SourceType) -> bool:
    """A clause accumulates in the declared type, and `((float *)words)[k] += x` in another."""
    stored = (each.access.value for each in array.writes)
    return not all(value and is_held_as(value.type, declared) for value in stored)


def _only_route(scop: Scop, array: Array) -> Pointer | None:
    """The one name through which the loop reaches the array: a clause only rebinds that name."""
    base = array.base
    if base is None:
        return None
    routes = scop.names.routes(base)
    if isinstance(base, Object) and base.storage != "heap":
        in_helper = any(each.access.site.helper for each in array.references)
        name = base.name if not routes and not in_helper else None
    else:
        changes = any(each.variable in routes for each in scop.loop.carried)
        name = routes[0].name if len(routes) == 1 and not changes else None
    return next((each for each in scop.names.pointers(Poly.of(base)) if each.text == name), None)


def _all_accessed(scop: Scop, array: Array, low: Poly, high: Poly) -> bool:
    assert array.shape
    formula = scop.affinator.formula()
    between = formula.to_set(["x"], variable("x").between(*map(formula.expression, (low, high))))
    sure = union(
        [scop.relations.of(each, array.shape).must.range() for each in distinct(array.writes)]
    )
    if sum(each.dim(isl.dim_type.div) for each in sure.get_basic_sets()) > _MOST_DIVISIONS:
        return False
    runs = scop.domains.complete(scop.loop).may.params()
    assumptions = scop.assumptions
    is_missed = assumptions.possible(between.subtract(sure).params(), runs)
    return not is_missed and not assumptions.possible(assumptions.negative(high - low), runs)
