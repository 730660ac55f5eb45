"""Tells iterations apart by what their quotients and remainders say of each other.

    for (x = 0; x < w; x++) a[(x + s) % w] = 0;   // equal remainders are a period apart
    for (c = 0; c < n; c++) a[c / t][c % t] = 0;  // and with equal quotients, not apart at all

An access relation has only the range of each, since these facts are about two iterations at once.
"""

from __future__ import annotations

from functools import partial
from itertools import product

import islpy as isl

from scoplens.evolution.polynomials import Poly
from scoplens.results.places import Position
from scoplens.scop.affinator import counters, union
from scoplens.scop.arrays import Reference, Shape
from scoplens.scop.constraints import Constraint, Linear, variable
from scoplens.scop.divisions import DivisionValues, VariableDivision
from scoplens.scop.divisors import assume_positive_in
from scoplens.scop.scop import Scop

_MOST_DIVISIONS = 4
"""Each triples the cases of a pair of accesses. Further ones keep only their ranges."""
_MOST_CASES = 16
"""Past that, no further fact is added."""
_PARTS = 3
"""The dividend, the quotient and the remainder."""


def _of_counters(scop: Scop, reference: Reference) -> list[VariableDivision]:
    affinator = scop.affinator
    return [
        each
        for each in affinator.divisions(reference.offset)
        if all(map(affinator.is_computed, each.dividend.atoms()))
    ][:_MOST_DIVISIONS]


def narrowed(
    scop: Scop, source: Reference, sink: Reference, shape: Shape, pairs: isl.Map, onwards: isl.Map
) -> isl.Map:
    """Of `pairs`, which are some of `onwards`, those in which the two may still meet."""
    ours, theirs = _of_counters(scop, source), _of_counters(scop, sink)
    if not (ours or theirs) or pairs.is_empty():
        return pairs
    formula = scop.affinator.formula()
    divisors = {
        each.divisor: formula.expression(each.divisor)
        for each in scop.affinator.divisions(source.offset, sink.offset)
    }
    positive = formula.to_parameters(*(each > 0 for each in divisors.values()))
    sources, targets = counters(1 + _PARTS * len(ours)), counters(1 + _PARTS * len(theirs), "o")
    added = (isl.dim_type.in_, len(sources) - 1), (isl.dim_type.out, len(targets) - 1)
    first, second = (
        scop.relations.by_divisions(reference, shape, divisions)
        .intersect_params(positive)
        .coalesce()
        for reference, divisions in ((source, ours), (sink, theirs))
    )
    later = onwards.add_dims(*added[0]).add_dims(*added[1])
    met = first.apply_range(second.reverse()).intersect(later)
    for fact in _facts(_values(ours, sources, divisors), _values(theirs, targets, divisors)):
        if not 0 < met.n_basic_map() <= _MOST_CASES:
            break
        met = met.intersect(formula.to_map(sources, targets, fact)).coalesce()
    for kind, count in added:
        met = met.project_out(kind, 1, count)
    return met.union(pairs.intersect_params(positive.complement())).coalesce()


def _values(
    divisions: list[VariableDivision], names: list[str], divisors: dict[Poly, Linear]
) -> dict[VariableDivision, DivisionValues]:
    parts = map(variable, names[1:])
    return {
        each: DivisionValues(next(parts), divisors[each.divisor], next(parts), next(parts))
        for each in divisions
    }


def _facts(
    ours: dict[VariableDivision, DivisionValues], theirs: dict[VariableDivision, DivisionValues]
) -> list[Constraint]:
    """The most telling first."""
    alike = [
        (one, other)
        for one, other in product(ours, theirs)
        if one.divisor == other.divisor and one.dividend.mask & other.dividend.mask
    ]
    alike.sort(key=lambda each: each[0] != each[1])
    between = [ours[one].beside(theirs[other]) for one, other in alike[:_MOST_DIVISIONS]]
    alone = [each.beside(each.of_zero()) for each in (*ours.values(), *theirs.values())]
    return between + alone if len(alone) <= _MOST_DIVISIONS else between


def exclude_meetings(
    scop: Scop, references: list[Reference], bad: isl.Set, purpose: str, position: Position
) -> bool:
    """Adds conditions against `bad`, if they leave the divisions in these something to do.

    for (i = 0; i < m; i++) a[i % n] += x[i];   // `m <= n` is not what the remainder is there for
    """
    assumptions, offsets = scop.assumptions, [each.offset for each in references]
    if not scop.affinator.divisions(*offsets):
        return assumptions.exclude(bad, "distance", purpose, position)

    def passes_divisor(reference: Reference, division: VariableDivision) -> isl.Set:
        formula = scop.affinator.formula()
        dividend, divisor = map(formula.expression, (division.dividend, division.divisor))
        dimensions = scop.domains.dimensions(reference.loop)
        beyond = formula.to_set(dimensions, divisor > 1, dividend >= divisor)
        return scop.domains.of(reference.access).may.intersect(beyond).params()

    def assume(is_rough: bool) -> bool:
        if not assume_positive_in(scop, references, offsets):
            return False
        useful = list(filter(assumptions.possible, uses))
        pieces = map(isl.Set.from_basic_set, bad.get_basic_sets())
        left = list(filter(assumptions.possible, pieces))
        if not left:
            return True
        # One condition for all the cases of a division reads better than one for each.
        excluded = union(left)
        if is_rough:
            excluded = isl.Set.from_basic_set(excluded.remove_divs().simple_hull())
        is_excluded = assumptions.exclude(excluded, "distance", purpose, position)
        return is_excluded and all(map(assumptions.possible, useful))

    uses = [passes_divisor(e, each) for e in references for each in _of_counters(scop, e)]
    return any(assumptions.attempt(partial(assume, is_rough)) for is_rough in (True, False))
