"""The dependence test of verdicts: accesses in different iterations that touch the same memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, product
from math import gcd

import islpy as isl

from scoplens.analysis.periods import narrowed
from scoplens.evolution.polynomials import ZERO
from scoplens.limits import TooComplexError
from scoplens.scop.affinator import union
from scoplens.scop.arrays import Reference, Shape
from scoplens.scop.present import present_values
from scoplens.scop.scop import Scop

MOST_PAIRS = 20_000
"""Of different accesses to one array."""


@dataclass(frozen=True, slots=True)
class Conflict:
    """`earlier` in some iteration and `later` in a following one may touch the same element."""

    earlier: Reference
    later: Reference
    iterations: isl.Map
    """From the counter of the one to that of the other."""
    values: isl.Set
    """Of the parameters, for which there are such iterations."""

    @property
    def kind(self) -> str:
        if self.earlier.writes:
            return "output" if self.later.writes else "flow"
        return "anti"


def by_iteration(relation: isl.Map) -> isl.Map:
    """An access relation from the analysed loop's counter alone."""
    inner = relation.dim(isl.dim_type.in_) - 1
    return relation.project_out(isl.dim_type.in_, 1, inner) if inner else relation


def onwards(scop: Scop) -> isl.Map:
    formula = scop.affinator.formula()
    return formula.to_map(["i0"], ["o"], scop.domains.later(formula, scop.loop, "i0", "o"))


def types_differ(first: Reference, second: Reference) -> bool:
    tags = first.access.tag, second.access.tag
    return tags[0] is not None and tags[1] is not None and not tags[0].may_alias(tags[1])


def stay_in_their_members(scop: Scop, first: Reference, second: Reference, meet: isl.Set) -> bool:
    """Whether they lie in two members of a structure, and only other constants could `meet`.

    struct { float a[N], b[N]; } *s;  ...  for (i = 0; i < N; i++) s->a[i] = s->b[i];
    """
    if not scop.trace.is_symbolic:
        return False
    ours, theirs = _members(first), _members(second)
    differ = any(theirs.get(structure, start) != start for structure, start in ours.items())
    return differ and not scop.assumptions.possible(meet, present_values(scop))


def _members(reference: Reference) -> dict[tuple[str, int], int]:
    """For each structure that it lies in, where the member starts."""
    around, found = reference.access.within, {}
    for inner, outer in zip([ZERO, *(each.offset for each in around)], around, strict=False):
        if outer.structure and (start := (outer.offset - inner).constant) is not None:
            found[outer.structure, outer.size] = start
    return found


def conflicts(
    scop: Scop, references: list[Reference], shape: Shape, only_telling: bool = False
) -> Iterator[Conflict]:
    """All that are possible under the assumptions so far; flow dependences first.

    One is telling if it may have a witness, or is the first in which one of its references occurs.
    """
    writes = [each for each in references if each.writes]
    reads = [each for each in references if not each.writes]
    if len(writes) * len(references) > MOST_PAIRS:
        raise TooComplexError(f"one array has more than {MOST_PAIRS:,} pairs of accesses")
    relations = {each: scop.relations.of(each, shape) for each in references}
    unsure = {each for each in references if only_telling and relations[each].must.plain_is_empty()}
    rests = {each: each.offset - shape.origin for each in references}
    periods = {each: (rest - rest.offset).content for each, rest in rests.items()}
    touched, later = (
        cache(lambda relation: by_iteration(relation.may)),
        cache(lambda: onwards(scop)),
    )
    involved: set[Reference] = set()
    for source, sink in chain(
        product(writes, reads), product(reads, writes), product(writes, writes)
    ):
        if source in involved and sink in involved and (source in unsure or sink in unsure):
            continue
        if _interleave(source, sink, gcd(periods[source], periods[sink])):
            continue
        first, second = key = relations[source], relations[sink]
        # Where both are exact, the addresses say more than the types do.
        if not (first.exact and second.exact) and types_differ(source, sink):
            continue
        if key not in scop.meetings:
            pairs = touched(first).apply_range(touched(second).reverse()).intersect(later())
            pairs = narrowed(scop, source, sink, shape, pairs, later())
            scop.meetings[key] = None if pairs.is_empty() else (pairs, pairs.params())
        met = scop.meetings[key]
        if (
            met
            and scop.assumptions.possible(met[1])
            and not stay_in_their_members(scop, source, sink, met[1])
        ):
            involved.update((source, sink))
            yield Conflict(source, sink, *met)


def _interleave(first: Reference, second: Reference, period: int) -> bool:
    """Whether they keep to different bytes of each period, as `p[i].x` and `p[j].y` do."""
    ours, theirs = first.size.constant, second.size.constant
    if not (period and ours and theirs):
        return False
    return ours <= (second.offset.offset - first.offset.offset) % period <= period - theirs


def when(found: list[Conflict]) -> isl.Set:
    """The parameter values for which one of these occurs."""
    return union(list({id(each.values): each.values for each in found}.values()))


def least_distance(scop: Scop, conflict: Conflict) -> int | None:
    """The least number of iterations that it spans."""
    stepping = scop.domains.stepping(scop.loop)
    known = scop.context.convex(scop.assumptions.facts, conflict.iterations)
    spans = conflict.iterations.intersect_params(known).deltas()
    least = (spans if stepping.sign > 0 else spans.neg()).dim_min_val(0)
    if stepping.stride is None or not least.is_int():
        return None
    return max(1, int(least.to_python()) // stepping.stride)
