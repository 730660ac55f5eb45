"""Delinearization: recovers an array's dimensions from the offsets at which it is accessed.

    a[(b*T + t)*C + i]    a[b*T*C + t*C + i]    row = a + (b*T + t)*C, row[i]

are all `a[b][t][i]` in a shape whose strides are `T*C`, `C` and 1. `shapes` proposes some, and
`find_shape` takes the first whose rows are proven, or can be assumed, to stay apart.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from math import gcd
from typing import TYPE_CHECKING

import islpy as isl

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.atoms import InductionVariable, Named, Select, atoms_under
from scoplens.evolution.polynomials import ZERO, Atom, Monomial, Poly, divide_monomial
from scoplens.scop.addresses import assume_modest, assume_short
from scoplens.scop.arrays import Array, Reference, Shape, when_made
from scoplens.scop.constraints import (
    any_of,
    variable,
)
from scoplens.scop.divisors import assume_positive_in
from scoplens.scop.present import present_values

if TYPE_CHECKING:
    from scoplens.scop.scop import Scop

_MOST_CARRIES = 3


def shapes(
    offsets: Sequence[Poly], sizes: Sequence[Poly], rows: Sequence[int], depth: int
) -> list[Shape]:
    """The shapes worth trying, the one with the most dimensions first.

    `rows` are the declared sizes of fixed-length rows, and `depth` is that of the analysed loop.
    """
    first = offsets[0]
    origin = first.where(
        lambda m: (
            bool(m)
            and all(atom.depth < depth for atom in m)
            and all(offset.terms.get(m) == first.terms[m] for offset in offsets)
        )
    )
    rests = [offset - origin for offset in offsets]
    needed = _strides(rests, lambda atom: atom.depth >= depth)
    # In a[i*n + j] -= a[k*n + j], the rows show even where only j varies.
    visible = _strides(
        rests, lambda atom: atom.depth >= depth or isinstance(atom, InductionVariable)
    )
    declared = [Poly.of(row) for row in sorted(set(rows), reverse=True)]
    rich = [*(visible or _common_factor(rests)), *declared]
    return list(dict.fromkeys(_shape(origin, strides, rests, sizes) for strides in (rich, needed)))


def with_row_choices(shape: Shape, offsets: Sequence[Poly], algebra: Algebra, depth: int) -> Shape:
    """So that in[y == 0 ? at : at - w] is in[y == 0 ? y : y - 1][x], and stays in its row.

    The choice must test the row's counter: `x < 0 ? x + w : x` only brings a column back.
    """
    found: dict[Poly, Poly] = {}
    for offset in offsets:
        for monomial, factor in offset.terms.items():
            choice = monomial[0] if len(monomial) == 1 else None
            if not isinstance(choice, Select) or choice.depth < depth:
                continue
            tested = _counters(*(each.poly for each in choice.condition.predicates()))
            for stride, row in zip(shape.strides[:-1], shape.subscripts(offset), strict=False):
                one, one_rest = (choice.if_true * factor).divided(stride)
                other, other_rest = (choice.if_false * factor).divided(stride)
                if stride.degree and not (one_rest or other_rest) and tested & _counters(row):
                    rows = algebra.select(choice.condition, one, other)
                    found[Poly.of(choice) * factor] = rows * stride
                    break
    return replace(shape, row_choices=tuple(found.items()))


def _counters(*polys: Poly) -> set[Atom]:
    return {each for each in atoms_under(*polys) if isinstance(each, InductionVariable)}


def finer(shape: Shape, references: Sequence[Reference]) -> list[Shape]:
    """One in which a fixed part of a row counts as a row, if there is such a part.

    a[t*3*C + h*hs + i] and a[t*3*C + C + h*hs + i] are a[3*t][h][i] and a[3*t + 1][h][i].
    """
    rests = [each.offset - shape.origin for each in references]
    left = [rest.divided_in_turn(shape.strides[:-1])[-1] for rest in rests]
    strides = []
    for stride in shape.strides[:-1]:
        parts = (each.terms.get(stride.leading, 0) for each in left if len(stride.terms) == 1)
        content = reduce(gcd, parts, stride.content) if stride.degree else stride.content
        strides.append(stride.exactly_divided(stride.content // content))
    found = _shape(shape.origin, strides, rests, [each.size for each in references])
    found = replace(found, row_choices=shape.row_choices)
    return [] if tuple(strides) == shape.strides[:-1] else [found]


def _shape(origin: Poly, strides: list[Poly], rests: list[Poly], sizes: Sequence[Poly]) -> Shape:
    divided = [rest.divided_in_turn(strides) for rest in rests]
    used = [stride for n, stride in enumerate(strides) if any(each[n] for each in divided)]
    parts = [*(each[-1] for each in divided), *used, *sizes]
    unit = reduce(gcd, (part.content for part in parts), 0) or 1
    return Shape(origin, (*(stride for stride in used if stride.constant != unit), Poly.of(unit)))


def _strides(offsets: Sequence[Poly], counts: Callable[[Atom], bool]) -> list[Poly]:
    """What multiplies the atoms that count, where that is not a constant; the largest first."""
    families: dict[Monomial, list[tuple[Poly, int]]] = {}
    for offset in offsets:
        factors: dict[Monomial, list[tuple[Monomial, int]]] = {}
        for monomial, coefficient in offset.terms.items():
            if counting := tuple(filter(counts, monomial)):
                rest = tuple(atom for atom in monomial if not counts(atom))
                factors.setdefault(counting, []).append((rest, coefficient))
        for counting, terms in factors.items():
            factor = Poly.total(terms)
            if factor.degree:
                families.setdefault(factor.leading, []).append((factor, counting[0].depth))
    ranked = []
    for leading, family in families.items():
        simplest = min((factor for factor, _ in family), key=lambda factor: len(factor.terms))
        primitive = simplest.exactly_divided(simplest.content * _sign(simplest))
        common = reduce(gcd, (factor.terms[leading] for factor, _ in family))
        stride = primitive * max(1, abs(common) // abs(primitive.terms[leading]))
        ranked.append(((-len(leading), min(depth for _, depth in family)), stride))
    return [stride for _, stride in sorted(ranked, key=lambda each: each[0])]


def _sign(factor: Poly) -> int:
    """-1 for `-m` or `1 - m`. A difference such as `width - kernel + 1` is taken as written."""
    greatest = (c for monomial, c in factor.terms.items() if len(monomial) == factor.degree)
    return -1 if all(each < 0 for each in greatest) else 1


def _common_factor(offsets: Sequence[Poly]) -> list[Poly]:
    """The `n` of a[p*n + j] and a[q*n + j]."""
    products = {m: c for offset in offsets for m, c in offset.terms.items() if len(m) > 1}
    if len(products) < 2:
        return []
    common: Monomial = ()
    for atom in next(iter(products)):
        if all(divide_monomial(m, (*common, atom)) is not None for m in products):
            common = (*common, atom)
    return [Poly({common: reduce(gcd, products.values())})] if common else []


def find_shape(scop: Scop, array: Array) -> None:
    """Sets `array.shape`, for an array that is written, unless none can be relied on."""
    candidates = scop.candidate_shapes(array.references)
    for reference in array.references:
        scop.relations.of(reference, candidates[0])
    scop.wrapping.settle()
    # Unrelated strides bring conditions on products, which fewer dimensions may do without.
    candidates.sort(key=lambda shape: shape.sizes is None)
    candidates += finer(candidates[0], array.references)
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
    if scop.affinator.divisions(*(each.offset for each in array.references)):
        inner = [poly for e in array.references for poly in shape.subscripts(e.offset)[1:]]
        if not assume_positive_in(scop, array.references, inner):
            return False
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
