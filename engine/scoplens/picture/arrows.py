"""The direct dependences between the drawn cells, and the one that is the loop's witness.

An arrow leads to an access from the last store to its element, or to a store from the reads since
the last one. Those that follow from others are left out, and so are those that a private copy ends.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import islpy as isl

from scoplens.analysis.findings import SharingKind
from scoplens.evolution.trace import Access, Loop
from scoplens.picture.cells import INNER, LANE, OUTER, SIDE, Cells, DrawnMemory
from scoplens.picture.samples import Sample
from scoplens.picture.spaces import Arrow, DependenceKind, Dot, DrawnDependence, Placement
from scoplens.picture.windows import among, in_order, listed_points, values_of
from scoplens.results.reports import Witness
from scoplens.scop.affinator import counters
from scoplens.scop.constraints import Linear, variable
from scoplens.scop.quota import CONTEXT

_IN, _OUT = isl.dim_type.in_, isl.dim_type.out


def kind_of(earlier: Access, later: Access) -> DependenceKind:
    return (
        DependenceKind.ANTI
        if not earlier.writes
        else DependenceKind.OUTPUT
        if later.writes
        else DependenceKind.FLOW
    )


def arrows(
    cells: Cells, sample: Sample, shared: Sequence[DrawnMemory], window: isl.Set
) -> list[Arrow]:
    """The shortest come first."""
    found: defaultdict[tuple[Dot, Dot], list[DrawnDependence]] = defaultdict(list)
    for memory in shared:
        for source, sink, dependence in _Flows(cells, sample, memory, window).all():
            found[source, sink].append(dependence)
    following: defaultdict[Dot, set[Dot]] = defaultdict(set)
    for (source, sink), dependences in found.items():
        following[source].update([sink] * any(each.is_sure for each in dependences))
    # Two stores with a read between them are already in order.
    for (source, sink), dependences in list(found.items()):
        is_output = all(each.kind is DependenceKind.OUTPUT for each in dependences)
        if is_output and any(sink in following[between] for between in following[source]):
            del found[source, sink]
    rank = list(DependenceKind).index
    drawn = (
        Arrow(*ends, tuple(sorted(each, key=lambda d: (not d.is_sure, rank(d.kind), d.memory))))
        for ends, each in found.items()
    )
    return sorted(drawn, key=lambda each: (_length(each.source, each.sink), each.source, each.sink))


def _length(source: Dot, sink: Dot) -> tuple[int, ...]:
    return tuple(abs(a - b) for a, b in zip(source, sink, strict=True))


class _Flows:
    def __init__(self, cells: Cells, sample: Sample, memory: DrawnMemory, window: isl.Set) -> None:
        self._cells = cells
        self._memory = memory
        self._accesses = {f"A{n}": access for n, access in enumerate(memory.relations)}
        self._may: dict[Access, isl.Map] = {}
        self._must: dict[Access, isl.Map] = {}
        self._placings: dict[Access, isl.Map] = {}
        for name, access in self._accesses.items():
            assert access.loop
            relation, placing = (
                memory.relations[access],
                cells.placing(access.loop, cells.order[access]),
            )
            self._may[access] = sample.pairs(relation.may).set_tuple_name(_IN, name)
            self._must[access] = sample.pairs(relation.must).set_tuple_name(_IN, name)
            self._placings[access] = placing.intersect_range(window).set_tuple_name(_IN, name)

    def all(self) -> Iterator[tuple[Dot, Dot, DrawnDependence]]:
        sure: set[tuple[Dot, Dot, DependenceKind]] = set()
        possible: defaultdict[tuple[Dot, DependenceKind], set[Dot]] = defaultdict(set)
        for earlier, later, instances in self._direct():
            certain = self._must[earlier].apply_range(self._must[later].reverse())
            proven = self._between_cells(earlier, later, instances.intersect(certain))
            is_exact = self._memory.relations[earlier].exact and self._memory.relations[later].exact
            for ends in proven if is_exact else self._between_cells(earlier, later, instances):
                source, sink = ends
                kind = self._kind(earlier, later, self._carrier(source, sink), ends in proven)
                if kind and ends in proven:
                    sure.add((source, sink, kind))
                elif kind:
                    possible[sink, kind].add(source)
        for source, sink, kind in sure:
            yield source, sink, DrawnDependence(kind, self._memory.name, True)
        # With `a[idx[i]]`, every iteration may depend on every earlier one. The nearest will do.
        for (sink, kind), sources in possible.items():
            source = min(sorted(sources), key=lambda source: _length(source, sink))
            if (source, sink, kind) not in sure:
                yield source, sink, DrawnDependence(kind, self._memory.name, False)

    def _direct(self) -> Iterator[tuple[Access, Access, isl.Map]]:
        accesses = list(self._accesses.values())
        writes = [each for each in accesses if each.writes]
        reads = [each for each in accesses if not each.writes]
        for sinks, sources in ((reads, writes), (writes, accesses)):
            drawn = [self._may[e].intersect_domain(self._placings[e].domain()) for e in sinks]
            question = (
                isl.UnionAccessInfo.from_sink(_union(drawn))
                .set_may_source(_union([self._may[each] for each in sources]))
                .set_kill(_union([self._must[each] for each in writes]))
                .set_schedule_map(self._schedule())
            )
            found: list[isl.Map] = []
            question.compute_flow().get_may_dependence().foreach_map(found.append)
            for each in found:
                earlier, later = (self._accesses[each.get_tuple_name(n) or ""] for n in (_IN, _OUT))
                yield earlier, later, each

    def _schedule(self) -> isl.UnionMap:
        cells, entries = self._cells, []
        depth = max(len(each.enclosing()) for each in self._accesses.values())
        for name, access in self._accesses.items():
            assert access.loop
            around = cells.around(access.loop)
            time: list[Linear | int] = []
            for n, (loop, part) in enumerate(zip(around, [*around[1:], access], strict=True)):
                time += variable(f"i{n}") * cells.sign(loop), cells.order[part]
            time += [0, 0] * (depth - len(access.enclosing()))
            entry = cells.scop.affinator.formula().to_map(counters(len(around)), time)
            entries.append(entry.set_tuple_name(_IN, name))
        return _union(entries)

    def _between_cells(
        self, earlier: Access, later: Access, instances: isl.Map
    ) -> Collection[tuple[Dot, Dot]]:
        pairs = instances.apply_domain(self._placings[earlier]).apply_range(self._placings[later])
        ends = ((Dot(*p[:4]), Dot(*p[4:])) for p in listed_points(pairs.wrap().flatten()))
        return {(source, sink) for source, sink in ends if source != sink}

    def _carrier(self, source: Dot, sink: Dot) -> Loop | None:
        if source.outer != sink.outer:
            return self._cells.scop.loop
        is_in_one_lane = source.lane == sink.lane and source.side == sink.side == Placement.INSIDE
        return self._cells.lanes[source.lane] if is_in_one_lane else None

    def _kind(
        self, earlier: Access, later: Access, carrier: Loop | None, is_sure: bool
    ) -> DependenceKind | None:
        """None for what the verdict on the loop that would carry it has ruled out."""
        kind = kind_of(earlier, later)
        if carrier is None:
            return kind if kind is DependenceKind.FLOW or not later.variable else None
        judgement = self._cells.judgements[carrier]
        uses = (s.use for s in judgement.sharings for e in s.references if e.access is later)
        match next(uses, SharingKind.PRIVATE if judgement.sharings else SharingKind.UNPROVEN):
            case SharingKind.REDUCTION:
                return DependenceKind.REDUCTION
            case SharingKind.PRIVATE | SharingKind.COUNTER:
                return None
            case SharingKind.INDEPENDENT:
                return kind if is_sure else None
            case _:
                return kind


def _union(relations: Sequence[isl.Map]) -> isl.UnionMap:
    empty = isl.UnionMap.empty(isl.Space.params_alloc(CONTEXT, 0))
    return reduce(isl.UnionMap.union, map(isl.UnionMap.from_map, relations), empty)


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
