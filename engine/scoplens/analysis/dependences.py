"""The dependence test of verdicts: accesses in different iterations that touch the same memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import islpy as isl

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


def conflicts(scop: Scop, references: list[Reference], shape: Shape) -> Iterator[Conflict]:
    """All that are possible under the assumptions so far; flow dependences first."""
    writes = [each for each in references if each.writes]
    reads = [each for each in references if not each.writes]
    if len(writes) * len(references) > MOST_PAIRS:
        raise TooComplexError(f"one array has more than {MOST_PAIRS:,} pairs of accesses")
    relations = {each: scop.relations.of(each, shape) for each in references}
    touched = {each: by_iteration(relation.may) for each, relation in relations.items()}
    later = onwards(scop)
    found: dict[tuple[object, ...], isl.Map | None] = {}
    for sources, sinks in ((writes, reads), (reads, writes), (writes, writes)):
        for source in sources:
            for sink in sinks:
                # Where both are exact, the addresses say more than the types do.
                is_exact = relations[source].exact and relations[sink].exact
                if not is_exact and types_differ(source, sink):
                    continue
                if (key := (*source.key, *sink.key)) not in found:
                    pairs = touched[source].apply_range(touched[sink].reverse()).intersect(later)
                    occurs = not pairs.is_empty() and scop.assumptions.possible(pairs.params())
                    occurs = occurs and not stay_in_their_members(
                        scop, source, sink, pairs.params()
                    )
                    found[key] = pairs if occurs else None
                if (iterations := found[key]) is not None:
                    yield Conflict(source, sink, iterations)


def when(found: list[Conflict]) -> isl.Set:
    """The parameter values for which one of these occurs."""
    return union([each.iterations.params() for each in found])


def least_distance(scop: Scop, conflict: Conflict) -> int | None:
    """The least number of iterations that it spans."""
    stepping = scop.domains.stepping(scop.loop)
    known = scop.context.convex(scop.assumptions.facts, conflict.iterations)
    spans = conflict.iterations.intersect_params(known).deltas()
    least = (spans if stepping.sign > 0 else spans.neg()).dim_min_val(0)
    if stepping.stride is None or not least.is_int():
        return None
    return max(1, int(least.to_python()) // stepping.stride)
