"""Chooses an array's shape, and proves or assumes that its rows do not run into each other."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import islpy as isl

from scoplens.evolution.atoms import Named
from scoplens.evolution.polynomials import ZERO, Poly
from scoplens.scop.addresses import assume_modest, assume_short
from scoplens.scop.arrays import Array, when_made
from scoplens.scop.constraints import (
    any_of,
    variable,
)
from scoplens.scop.delinearization import Shape
from scoplens.scop.present import present_values
from scoplens.scop.scop import Scop

_MOST_CARRIES = 3


def find_shape(scop: Scop, array: Array) -> None:
    """Sets `array.shape`, for an array that is written, unless none can be relied on."""
    candidates = scop.candidate_shapes(array.references)
    for reference in array.references:
        scop.relations.of(reference, candidates[0])
    scop.wrapping.settle()
    # Unrelated strides bring conditions on products, which fewer dimensions may do without.
    candidates.sort(key=lambda shape: shape.sizes is None)
    chains = [shape for shape in candidates if 0 < len(shape.sizes or ()) <= _MOST_CARRIES]
    for shape in (*candidates, *(replace(each, carries=True) for each in chains)):
        if scop.assumptions.attempt(partial(_is_usable, scop, array, shape)):
            array.shape = shape
            return


def _is_usable(scop: Scop, array: Array, shape: Shape) -> bool:
    if not (assume_modest(scop, array.references, shape) and assume_short(scop, array, shape)):
        return False
    purpose = f"the rows of '{scop.array_name(array)}' do not overlap"
    position = array.writes[0].access.position
    sizes = shape.sizes
    if sizes is None:
        failures = _spans_exceeded(scop, array, shape)
    else:
        failures = [_overrun(scop, array, shape, n, size) for n, size in enumerate(sizes, 1)]
        for size, overrun in zip(sizes, failures, strict=True):
            _trust_declaration(scop, size, overrun)
    return failures is not None and all(
        scop.assumptions.exclude(bad, "in-bounds", purpose, position) for bad in failures
    )


def _trust_declaration(scop: Scop, size: Poly, overrun: isl.Set) -> None:
    """Constants that keep a subscript in its declared row today will do so after an edit too.

    double a[N][N];  ...  for (j = 0; j < N; j++) a[i][j] = 0;   // or C gives it no meaning
    """
    if isinstance(size.atom, Named) and size.atom.is_row:
        possible = scop.assumptions.possible
        if possible(overrun) and not possible(overrun, present_values(scop)):
            scop.assumptions.rule_out(overrun, unconditionally=False)


def _overrun(scop: Scop, array: Array, shape: Shape, dimension: int, size: Poly) -> isl.Set:
    plain = replace(shape, carries=False)
    touched = scop.relations.subscript_values(array.references, plain, dimension)
    formula = scop.affinator.formula()
    length, x, y = formula.expression(size), variable("x"), variable("y")
    if shape.carries:
        margin = int(dimension < len(shape.strides) - 1)
        outside = any_of(x + length < margin, x >= length * 2 - margin)
        return touched.intersect(formula.to_set(["x"], outside)).params()
    # Where the row starts is unknown. It is enough that no two subscripts are a row apart.
    apart = formula.to_map(["x"], ["y"], any_of(y - x >= length, x - y >= length))
    written = scop.relations.subscript_values(array.writes, plain, dimension)
    return apart.intersect_domain(written).intersect_range(touched).params()


def _spans_exceeded(scop: Scop, array: Array, shape: Shape) -> list[isl.Set] | None:
    """For strides that are unrelated, as in a[t*C + h*hs + i]: each must clear all inside it."""
    runs = when_made(scop.domains, array.references)
    failures = []
    span = ZERO
    for dimension in reversed(range(1, len(shape.strides))):
        values = scop.relations.subscript_values(array.references, shape, dimension)
        interval = scop.bounds.interval(values)
        if interval is None:
            return None
        span += (interval[1] - interval[0]) * shape.strides[dimension]
        room = shape.strides[dimension - 1] - span - shape.unit
        failures.append(scop.assumptions.negative(room).intersect(runs))
    return failures
