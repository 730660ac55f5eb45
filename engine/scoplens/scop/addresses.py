"""Proves or assumes that subscripts move an address as they would if nothing ever wrapped."""

from __future__ import annotations

from typing import TYPE_CHECKING

import islpy as isl

from scoplens.evolution.polynomials import Poly
from scoplens.scop.access_relations import without_keys
from scoplens.scop.affinator import union
from scoplens.scop.arrays import Array, Reference, Shape, distinct, when_made
from scoplens.scop.constraints import (
    variable,
)

if TYPE_CHECKING:
    from scoplens.scop.scop import Scop

_LARGEST_SIZE = 1 << 62


def assume_modest(scop: Scop, references: list[Reference], shape: Shape) -> bool:
    """Addresses are modelled without wrapping, so a `size_t` must not act as a negative."""
    offsets = (reference.offset - shape.origin for reference in references)
    parts = [*shape.strides, *offsets, *(reference.size for reference in references)]
    bits = scop.trace.pointer_bits
    # No object has room for two such steps, so only one that wraps can be meant: `a[i << 63]`.
    steps = (
        c for part in parts for m, c in part.terms.items() if not scop.affinator.is_fixed_term(m)
    )
    if any(abs(step) >> bits - 8 for step in steps):
        return False
    return _assume_small(scop, references, _fixed_sizes(scop, parts))


def assume_short(scop: Scop, array: Array, shape: Shape) -> bool:
    """That a `size_t` stride, unless it is known to be small, cannot bring the rows full circle.

        for (i = 0; i < n; i += 8) a[i * s] = 0;   // always a[0], if s is 2^61

    If no row is skipped, one stride is enough to bound: the first that went too far would leave
    the object.
    """
    references, spans = array.references, []
    for dimension, stride in enumerate(shape.strides):
        huge = _when_huge(scop, references, _fixed_sizes(scop, [stride]))
        if not any(scop.context.possible(scop.assumptions.known, each) for each in huge):
            continue
        if not any(
            scop.affinator.varies(shape.subscripts(e.offset)[dimension]) for e in references
        ):
            continue
        spans.append(stride)
        rows = scop.relations.subscript_values(references, shape, dimension)
        if _may_skip(scop, array, shape, dimension, rows) and (ends := scop.bounds.interval(rows)):
            spans.append((ends[1] - ends[0]) * stride)
    return _assume_small(scop, references, spans)


def _may_skip(scop: Scop, array: Array, shape: Shape, dimension: int, rows: isl.Set) -> bool:
    """Whether a row between two of `rows` may go untouched."""
    sure = union([scop.relations.of(e, shape).must.range() for e in distinct(array.references)])
    sure = without_keys(sure, shape).project_out(
        isl.dim_type.set, dimension + 1, len(shape.strides) - dimension - 1
    )
    above, below = (
        rows.apply(scop.affinator.formula().to_map(["x"], ["y"], order))
        for order in (variable("y") > variable("x"), variable("y") < variable("x"))
    )
    skipped = above.intersect(below).subtract(sure.project_out(isl.dim_type.set, 0, dimension))
    return scop.assumptions.possible(skipped.params())


def _fixed_sizes(scop: Scop, polys: list[Poly]) -> list[Poly]:
    """The values in these that are fixed during the loop, unsigned, and as wide as a pointer."""
    atoms = dict.fromkeys(atom for poly in polys for atom in poly.atoms())
    half = 1 << scop.trace.pointer_bits - 1
    return [
        Poly.of(atom) for atom in atoms if atom.high >= half and not scop.affinator.varies(atom)
    ]


def _when_huge(scop: Scop, references: list[Reference], sizes: list[Poly]) -> list[isl.Set]:
    if not sizes:
        return []
    bits, runs = scop.trace.pointer_bits, when_made(scop.domains, references)
    limit = _LARGEST_SIZE if bits == 64 else 1 << bits - 1
    return [scop.assumptions.negative(-size + limit - 1).intersect(runs) for size in sizes]


def _assume_small(scop: Scop, references: list[Reference], sizes: list[Poly]) -> bool:
    position = references[0].access.position
    return all(
        scop.assumptions.exclude(huge, "no-wrap", "addresses do not wrap", position)
        for huge in _when_huge(scop, references, sizes)
    )


def assume_forward(scop: Scop, references: list[Reference], shape: Shape) -> bool:
    """That no stride is negative, so that the least subscripts give the least address."""
    factors: dict[Poly, None] = {}
    for size in shape.sizes or shape.strides:
        is_product = len(size.terms) == 1 and size.degree > 1
        factors.update(dict.fromkeys(map(Poly.of, size.atoms()) if is_product else [size]))
    doubtful = [factor for factor in factors if factor.interval()[0] < 0]
    runs = when_made(scop.domains, references) if doubtful else None
    return all(
        scop.assumptions.exclude(
            scop.assumptions.negative(factor).intersect(runs),
            "in-bounds",
            "no stride is negative",
            references[0].access.position,
        )
        for factor in doubtful
        if runs is not None
    )
