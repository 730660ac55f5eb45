"""For a new schedule, the pairs of statement instances whose order must be kept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import islpy as isl

from scoplens.schedule.regions import MemoryUse, Region, RegionStatement
from scoplens.schedule.relations import earlier, values


@dataclass(frozen=True, slots=True, eq=False)
class Dependence:
    source: RegionStatement
    target: RegionStatement
    first: MemoryUse
    second: MemoryUse
    pairs: isl.Map

    @property
    def is_update(self) -> bool:
        """Whether it joins two executions of one statement through one of its operands."""
        return self.source is self.target and self.first.key == self.second.key


def dependences_of(region: Region) -> list[Dependence]:
    """A temporary's relation has an element for each of its copies, so only its values count."""
    context = values(*region.context)
    uses = {each: _distinct(each.uses) for each in region.statements}
    return [
        each
        for source, target in product(region.statements, repeat=2)
        for each in _between(source, target, product(uses[source], uses[target]), context)
    ]


def _between(
    source: RegionStatement,
    target: RegionStatement,
    uses: Iterable[tuple[MemoryUse, MemoryUse]],
    context: isl.Set,
) -> Iterator[Dependence]:
    order = None
    for first, second in uses:
        if first.memory is second.memory and (first.writes or second.writes):
            assert first.relation is not None and second.relation is not None
            if order is None:
                order = earlier(source, target).intersect_params(context)
            pairs = first.relation.apply_range(second.relation.reverse()).intersect(order)
            if not pairs.is_empty():
                yield Dependence(source, target, first, second, pairs.coalesce())


def _distinct(uses: Sequence[MemoryUse]) -> list[MemoryUse]:
    kept: list[MemoryUse] = []
    for use in uses:
        if use.relation is not None and not any(_repeats(use, other) for other in kept):
            kept.append(use)
    return kept


def _repeats(use: MemoryUse, other: MemoryUse) -> bool:
    if (use.key, use.writes) != (other.key, other.writes):
        return False
    assert use.relation is not None and other.relation is not None
    return bool(use.relation.is_subset(other.relation))
