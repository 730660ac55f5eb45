"""The range of bytes that accesses touch for each value of the counters that select their tables.

for (i = 1; i < n; i++)
  for (j = 0; j < m; j++)
    u[i][j] += u[i - 1][j];   // u[i][0..m), for each i from 0 up to n
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from math import gcd

import islpy as isl

from scoplens.analysis.alias_checks.extents import Reach, whole_element
from scoplens.analysis.tables.paths import CounterValues, Paths, Unscannable
from scoplens.evolution.atoms import InductionVariable
from scoplens.evolution.polynomials import ONE, ZERO, Monomial, Poly
from scoplens.evolution.trace import Access
from scoplens.scop.affinator import counters, parameter_names, union
from scoplens.scop.arrays import Array, Reference, distinct
from scoplens.scop.constraints import variable
from scoplens.scop.tables import Indirection

_MOST_FOOTPRINTS = 8


@dataclass(frozen=True, slots=True)
class Footprint:
    kept: list[InductionVariable]
    region: isl.Set
    """The values of those, of entries and of parameters for which anything is touched."""
    reach: Reach
    strides: list[Poly]
    """It is right where these are not negative."""
    accesses: Sequence[tuple[Access, CounterValues]]
    indirection: Indirection


@dataclass(frozen=True, slots=True)
class _Use:
    access: Access
    indirection: Indirection
    rest: Poly
    size: Poly
    kept: list[InductionVariable]


@dataclass(slots=True)
class _Alike:
    """Accesses whose heads are one, at the right values of their counters."""

    first: _Use
    members: list[tuple[_Use, CounterValues]] = field(default_factory=list)


def footprints(paths: Paths, array: Array, references: list[Reference]) -> list[Footprint]:
    """No two keys of an array share a range of one footprint."""
    groups: list[_Alike] = []
    uses = [_use(paths, array, each) for each in distinct(references)]
    for use in sorted(
        uses, key=lambda e: (-len(e.kept), [abs(k.offset) for k in e.indirection.keys])
    ):
        for group in groups:
            if (values := _onto(paths, use, group.first)) is not None:
                group.members.append((use, values))
                break
        else:
            groups.append(_Alike(use, [(use, {each: Poly.of(each) for each in use.kept})]))
    if len(groups) > _MOST_FOOTPRINTS:
        raise Unscannable
    return [found for group in groups if (found := _footprint(paths, group))]


def without_repeats(paths: Paths, found: list[Footprint]) -> Iterator[Footprint]:
    """A range that is scanned twice as written would seem to overlap itself.

    for (i = 0; i < n; i++) a[i][j] -= a[k][j];   // `a[k]` is scanned apart only if it is no `a[i]`
    """
    for at, single in enumerate(found):
        region = single.region
        for other in () if single.kept else found[:at]:
            if (both := _taken_in(paths, single, other)) is not None:
                region = region.subtract(both).coalesce()
        yield replace(single, region=region)


def _taken_in(paths: Paths, single: Footprint, other: Footprint) -> isl.Set | None:
    """The parameter values for which one of the other's ranges holds all of the single one."""
    tables, negative = paths.tables, paths.known.negative
    ours, theirs = single.indirection, other.indirection
    if ours.pattern != theirs.pattern or len(other.kept) != 1 or other.strides or single.strides:
        return None
    keys = [(a, b) for a, b in zip(ours.keys, theirs.keys, strict=True) if a != b]
    own, counter = tables.counters_in(*theirs.keys), other.kept[0]
    if len(keys) != 1 or len(own) != 1:
        return None
    value = keys[0][0] - keys[0][1] + Poly.of(own[0])
    terms = (Poly({paths.affinator.parameters[each]: 1}) for each in parameter_names(other.region))
    if tables.counters_in(value, *(each for each in terms if each.atom is not counter)):
        return None
    place = {counter: value}
    first = other.reach.start - tables.moved(theirs.head, {own[0]: Poly.of(counter)})
    before = single.reach.start - ours.head - tables.moved(first, place)
    after = tables.moved(other.reach.length, place) - before - single.reach.length
    if not all(map(paths.is_readable, (value, before, after))):
        return None
    step = Poly.of(counter) - value
    there = paths.all(other.region, negative(step - 1), negative(-step - 1))
    both = paths.shadow(there, [])
    is_inside = not any(
        paths.known.possible(both, single.region, negative(e)) for e in (before, after)
    )
    return both if is_inside else None


def _use(paths: Paths, array: Array, reference: Reference) -> _Use:
    """An offset inside a structure changes with its declaration, so all of that is taken."""
    scop, own = paths.scop, reference.indirection
    address = (own.head if own else Poly.of(array.base or 0)) + reference.offset
    base = address.base
    if base is None or reference.access.operand is None:
        raise Unscannable
    offset = address - Poly.of(base)
    plain = Reference(reference.access, offset, reference.size, offset)
    whole = whole_element(scop, Array(base, array.is_fixed), plain)
    address = Poly.of(base) + whole.offset
    indirection = own or scop.tables.indirection(address)
    if own and array.is_fixed and scop.tables.indirection(address).head != own.head:
        raise Unscannable  # The slices lie in one structure.
    rest = address - indirection.head
    kept = paths.kept_for(reference.access, [indirection.head], [rest, whole.size])
    return _Use(reference.access, indirection, rest, whole.size, kept)


def _onto(paths: Paths, use: _Use, first: _Use) -> CounterValues | None:
    """Values for its kept counters, one for each of the first's, that run through all integers."""
    values = paths.tables.renaming(use.indirection, first.indirection)
    if values is None:
        return None
    values = {each: values.get(each, Poly.of(each)) for each in use.kept}
    targets = [paths.tables.counters_in(each) for each in values.values()]
    is_shift = all(
        len(target) == 1
        and value.factor_of(target[0]).constant in (1, -1)
        and not paths.scop.affinator.varies(value - value.factor_of(target[0]) * Poly.of(target[0]))
        for value, target in zip(values.values(), targets, strict=True)
    )
    is_onto = len(targets) == len(first.kept) and {e for t in targets for e in t} == set(first.kept)
    return values if is_shift and is_onto else None


def _footprint(paths: Paths, group: _Alike) -> Footprint | None:
    tables, first = paths.tables, group.first
    shifts = (v for _, values in group.members for c, v in values.items() if v.atom is not c)
    wider = {each: paths.stand_in(each, is_free=False) for each in tables.counters_in(*shifts)}
    widened = {each: Poly.of(twin) for each, twin in wider.items()}
    members = [
        (use, {each: tables.moved(value, widened) for each, value in values.items()})
        for use, values in group.members
    ]
    heads = {paths.placed(use.indirection.head, use.access, kept) for use, kept in members}
    if len(heads) > 1 or paths.affinator.varies(head := heads.pop()):
        raise Unscannable
    regions = []
    for use, kept in members:
        formula = paths.affinator.formula()
        regions.append(paths.points(formula, use.access, paths.may(formula, use.access, kept)))
    members = [
        each for each, region in zip(members, regions, strict=True) if paths.known.possible(region)
    ]
    if not members:
        return None
    rests = [paths.placed(use.rest, use.access, kept) for use, kept in members]
    origin = rests[0].where(
        lambda m: (
            bool(m)
            and paths.affinator.is_fixed_term(m)
            and all(each.terms.get(m) == rests[0].terms[m] for each in rests)
        )
    )
    parts = [_by_stride(paths, rest - origin) for rest in rests]
    start, length, strides = head + origin, ZERO, []
    for factor in dict.fromkeys([(), *(factor for each in parts for factor in each)]):
        spans = [
            (own.get(factor, ZERO), ZERO if factor else paths.placed(use.size, use.access, kept))
            for own, (use, kept) in zip(parts, members, strict=True)
        ]
        unit = reduce(gcd, (each.content for span in spans for each in span))
        low, high = _interval(paths, members, spans, unit)
        stride = Poly({factor: unit})
        start, length = start + low * stride, length + (high - low + int(not factor)) * stride
        strides.append(stride)
    reach = Reach(start, length, strides[0].offset)
    kept_counters = [wider.get(each, each) for each in first.kept]
    accesses = [(use.access, kept) for use, kept in members]
    region = _joined(paths, regions)
    return Footprint(kept_counters, region, reach, strides[1:], accesses, first.indirection)


def _joined(paths: Paths, regions: Sequence[isl.Set]) -> isl.Set:
    """isl's own `coalesce` would make the cross of a stencil an octagon, which is hard to read."""
    known = paths.solver.convex(paths.known.facts, union(regions))
    pieces: list[isl.Set] = []
    for region in regions:
        for piece in map(isl.Set.from_basic_set, region.remove_divs().coalesce().get_basic_sets()):
            pieces.append(piece)
            for other in pieces[:-1]:
                both = other.union(pieces[-1])
                hull = isl.Set.from_basic_set(both.simple_hull())
                hull = hull.intersect(isl.Set.from_basic_set(paths.shadow(both, []).simple_hull()))
                if hull.intersect(known).is_subset(both):
                    pieces = [*(e for e in pieces[:-1] if e is not other), hull]
    return union(pieces)


def _by_stride(paths: Paths, offset: Poly) -> dict[Monomial, Poly]:
    """`j * m + k` is `j` times `m`, and `k`."""
    parts: dict[Monomial, Poly] = {}
    for monomial, coefficient in offset.terms.items():
        moving = tuple(filter(paths.affinator.varies, monomial)) or monomial
        factor = tuple(each for each in monomial if each not in moving)
        parts[factor] = parts.get(factor, ZERO) + Poly({moving: coefficient})
    return parts


def _interval(
    paths: Paths,
    members: Sequence[tuple[_Use, CounterValues]],
    spans: Sequence[tuple[Poly, Poly]],
    unit: int,
) -> tuple[Poly, Poly]:
    """Of the units from each first value on, for that size."""
    touched = []
    for (use, kept), (first, size) in zip(members, spans, strict=True):
        formula = paths.affinator.formula()
        low = formula.expression(first.exactly_divided(unit))
        width = formula.expression(size.exactly_divided(unit) or ONE)
        within = variable("x").between(low, low + width - 1)
        loops = counters(len(paths.loops_to(use.access)))
        found = formula.to_set(["x", *loops], within, paths.may(formula, use.access, kept))
        touched.append(found.project_out(isl.dim_type.set, 1, len(loops)))
    whole = union(touched)
    interval = paths.bounds.interval(whole)
    if interval is None or any(abs(each.offset) >> 30 for each in interval):
        raise Unscannable
    return _tightened(paths, whole, *interval)


def _tightened(paths: Paths, touched: isl.Set, low: Poly, high: Poly) -> tuple[Poly, Poly]:
    """The hull of a stencil's cross has slanting sides, which lie outside its plain bounds."""
    if not paths.tables.counters_in(low, high):
        return low, high
    plain = paths.bounds.interval(paths.shadow(touched, []))
    if plain is None or any(abs(each.offset) >> 30 for each in plain):
        return low, high

    def is_mostly_outside(excess: Poly) -> bool:
        """Whether the slanting bound may lie outside, and never lies more than one inside."""
        known, where = paths.known, touched.params()
        may_lie_outside = known.possible(where, known.negative(-excess))
        return may_lie_outside and not known.possible(where, known.negative(excess + 1))

    return (
        plain[0] if is_mostly_outside(plain[0] - low) else low,
        plain[1] if is_mostly_outside(high - plain[1]) else high,
    )
