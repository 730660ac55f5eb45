"""Finds the two cells of a loop's witness."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import islpy as isl

from scoplens.evolution.trace import Access
from scoplens.picture.arrows import kind_of
from scoplens.picture.cells import INNER, LANE, OUTER, SIDE, Cells, DrawnMemory
from scoplens.picture.samples import Sample
from scoplens.picture.spaces import Arrow, DependenceKind, Dot, DrawnDependence
from scoplens.picture.windows import among, in_order, values_of
from scoplens.results.reports import Witness


@dataclass(frozen=True, slots=True)
class Evidence:
    dependence: DrawnDependence
    pairs: isl.Map
    """The cells of the witness's two iterations in which its accesses touch the same element."""

    def arrow(self, cells: Cells, sample: Sample) -> Arrow:
        """To the first such cell, from the last before it."""
        pairs = sample.pairs(self.pairs)
        sink, only = _end(cells, pairs.range(), 1)
        source, _ = _end(cells, pairs.intersect_range(only).domain(), -1)
        return Arrow(source, sink, (self.dependence,), is_witness=True)


def evidence_of(cells: Cells, shared: Sequence[DrawnMemory], witness: Witness) -> Evidence | None:
    scop = cells.scop

    def touched(memory: DrawnMemory, access: Access, iteration: int) -> isl.Map:
        assert access.loop
        formula = scop.affinator.formula()
        numbered = scop.domains.beyond(formula, scop.loop, iteration).equals(0)
        instances = formula.to_set(scop.domains.dimensions(access.loop), numbered)
        placing = cells.placing(access.loop, cells.order[access])
        return memory.relations[access].must.intersect_domain(instances).apply_domain(placing)

    for memory in shared:
        earlier, later = (
            [a for a in memory.relations if a.position == p] for p in witness.accesses
        )
        for first, second in ((a, b) for a in earlier for b in later if a.writes or b.writes):
            if kind_of(first, second) == witness.kind:
                pairs = touched(memory, first, witness.iterations[0]).apply_range(
                    touched(memory, second, witness.iterations[1]).reverse()
                )
                if scop.assumptions.possible(pairs.params()):
                    return Evidence(
                        DrawnDependence(DependenceKind(witness.kind), memory.name, True), pairs
                    )
    return None


def _end(cells: Cells, among_these: isl.Set, direction: int) -> tuple[Dot, isl.Set]:
    """The cell that runs first, or with -1 last; also as a set."""
    found: list[int] = []
    for dimension in (OUTER, LANE, SIDE, INNER):
        sign = cells.sign(cells.lanes[found[LANE]]) if dimension == INNER and cells.lanes else 1
        values = values_of(among_these, dimension)
        # A loop that never ends has no last iteration.
        ends = (value for way in (direction, -direction) for value in in_order(values, way * sign))
        found.append(next(ends))
        among_these = among(among_these, dimension, found[-1:])
    return Dot(*found), among_these
