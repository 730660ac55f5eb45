"""Holds a plan against every dependence. It shares no reasoning with the code that chose it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import islpy as isl

from scoplens.schedule.dependences import Dependence
from scoplens.schedule.regions import Affine, FaultError, Region, Temporary
from scoplens.schedule.relations import occurs, points, values, where
from scoplens.schedule.schedule_tree import (
    BandNode,
    FilterNode,
    Full,
    LeafNode,
    Local,
    PartialSchedule,
    ScheduleTree,
    SequenceNode,
    Tile,
    Tiles,
    Wavefront,
    children,
    statements_in,
    tiles_of,
)

Crossings = dict[ScheduleTree, set[Temporary]]
"""For each node, the temporaries that link one of its iterations or parts to another."""
_Instances = Mapping[int, isl.Set]


def check(region: Region, plan: ScheduleTree, dependences: Sequence[Dependence]) -> Crossings:
    """Raises `FaultError` unless each instance runs exactly once, after all that it depends on."""
    checker = _Checker()
    checker.visit(plan, {each.number: each.domain for each in region.statements}, dependences)
    _check_nesting(region, plan, [], [])
    return checker.crossings


def _require(holds: bool) -> None:
    if not holds:
        raise FaultError("the order that was found for it failed its check")


def _check_nesting(
    region: Region, plan: ScheduleTree, loops: list[PartialSchedule], tiles: list[Tile]
) -> None:
    """That each node has around it the loops and the tiles that it takes for granted."""
    match plan:
        case LeafNode(number):
            count = next(len(each.axes) for each in region.statements if each.number == number)
            _require(_tell_apart([each[number] for each in loops], count))
        case BandNode():
            loops = [*loops, plan.values]
        case Full():
            _require(set(tiles).issuperset((*plan.blocks, *plan.others)))
        case Local(number, use):
            _require(set(tiles).issuperset(plan.tiles))
            # The copy has one element for each point of its tiles, so nothing else may move it.
            functions = [each[number] for each in (*loops, *(t.values for t in plan.tiles))]
            count = len(use.strides)
            functions += (Affine.counter(n, count) for n in range(count) if use.strides[n] == 0)
            _require(_tell_apart(functions, count))
    for child in children(plan):
        _check_nesting(region, child, loops, [*tiles, *tiles_of(plan)])


def _tell_apart(functions: Sequence[Affine], counters: int) -> bool:
    """Whether no two instances have the same values, by Gaussian elimination."""
    rows = [each.factors for each in functions]
    for n in range(counters):
        if (pivot := next((row for row in rows if row[n]), None)) is None:
            return False
        rows = [tuple(a * pivot[n] - b * r[n] for a, b in zip(r, pivot, strict=True)) for r in rows]
    return True


def _compares(dependence: Dependence, functions: PartialSchedule, comparison: str) -> bool:
    source, target = functions[dependence.source.number], functions[dependence.target.number]
    return occurs(dependence.pairs, source, comparison, target)


def _level(dependence: Dependence, functions: PartialSchedule) -> Dependence:
    """Its pairs whose instances have the same value."""
    source, target = functions[dependence.source.number], functions[dependence.target.number]
    return replace(dependence, pairs=where(dependence.pairs, source, "==", target))


def _between(dependence: Dependence, instances: _Instances) -> Dependence:
    source, target = instances[dependence.source.number], instances[dependence.target.number]
    return replace(
        dependence, pairs=dependence.pairs.intersect_domain(source).intersect_range(target)
    )


def _left(dependences: Iterable[Dependence]) -> list[Dependence]:
    return [each for each in dependences if not each.pairs.is_empty()]


class _Checker:
    def __init__(self) -> None:
        self.crossings: Crossings = {}

    def visit(self, plan: ScheduleTree, instances: _Instances, open_: Sequence[Dependence]) -> None:
        """`open_` has the pairs that the nodes above have not put in order."""
        _require(statements_in(plan) == sorted(instances))
        match plan:
            case LeafNode():
                _require(not open_)
            case SequenceNode():
                self._steps(plan, instances, open_)
            case FilterNode():
                # Only a sequence has other parts to run what a filter leaves out.
                _require(all(instances[n].is_subset(e) for n, e in _share(plan, instances).items()))
                self.visit(plan.body, instances, open_)
            case BandNode():
                self._loop(plan, instances, open_)
            case Tiles():
                is_parallel = plan.is_parallel or plan.threads
                self.visit(plan.body, *self._tile(plan, plan.tile, is_parallel, instances, open_))
            case Wavefront():
                # Two tiles on a diagonal lie against each other in one direction or the other.
                self._order(plan, plan.second.values, ">", open_)
                inside = self._tile(plan, plan.first, False, instances, open_)
                held, left = self._tile(plan, plan.second, False, *inside)
                held = {n: each.intersect_params(values(*plan.known)) for n, each in held.items()}
                self.visit(plan.body, held, left)
            case Full():
                for branch in dict.fromkeys((plan.whole, plan.partial)):
                    self.visit(branch, instances, open_)
            case Local():
                self._local(plan, open_)
                self.visit(plan.body, instances, open_)

    def _order(
        self,
        plan: ScheduleTree,
        functions: PartialSchedule,
        wrong: str,
        open_: Sequence[Dependence],
    ) -> None:
        _require(not any(_compares(each, functions, wrong) for each in open_))
        self._cross(plan, (e for e in open_ if e.first.temporary and _compares(e, functions, "!=")))

    def _cross(self, plan: ScheduleTree, dependences: Iterable[Dependence]) -> None:
        crossing = (each.first.temporary for each in dependences)
        self.crossings.setdefault(plan, set()).update(each for each in crossing if each)

    def _loop(self, plan: BandNode, instances: _Instances, open_: Sequence[Dependence]) -> None:
        is_parallel = plan.is_parallel or plan.threads or plan.lanes
        self._order(plan, plan.values, "!=" if is_parallel else "><"[plan.descends], open_)
        same = (_level(each, plan.values) for each in open_)
        self.visit(plan.body, instances, open_ if is_parallel else _left(same))

    def _tile(
        self,
        plan: ScheduleTree,
        tile: Tile,
        is_parallel: bool,
        instances: _Instances,
        open_: Sequence[Dependence],
    ) -> tuple[_Instances, Sequence[Dependence]]:
        self._order(plan, tile.values, "!=" if is_parallel else ">", open_)
        inside = {n: points(each.n_dim(), *tile.holds(n)) for n, each in instances.items()}
        held = {n: each.intersect(inside[n]) for n, each in instances.items()}
        return held, [_between(each, inside) for each in open_]

    def _steps(
        self, plan: SequenceNode, instances: _Instances, open_: Sequence[Dependence]
    ) -> None:
        shares = [_share(part, instances) for part in plan.parts]
        for number, whole in instances.items():
            _check_partition(whole, [each[number] for each in shares if number in each])
        inside: list[list[Dependence]] = [[] for _ in shares]
        for each in open_:
            source, target = each.source.number, each.target.number
            sources = [(n, share[source]) for n, share in enumerate(shares) if source in share]
            targets = [(n, share[target]) for n, share in enumerate(shares) if target in share]
            for first, earlier in sources:
                for second, later in targets:
                    part = each.pairs
                    if earlier is not instances[source] or later is not instances[target]:
                        part = part.intersect_domain(earlier).intersect_range(later)
                    if not part.is_empty():
                        _require(first <= second)
                        self._cross(plan, [each] * (first < second))
                        inside[first] += [replace(each, pairs=part)] * (first == second)
        for part_plan, share, own in zip(plan.parts, shares, inside, strict=True):
            self.visit(
                part_plan.body if isinstance(part_plan, FilterNode) else part_plan, share, own
            )

    def _local(self, plan: Local, open_: Sequence[Dependence]) -> None:
        """Memory and the copy must never be taken for each other while they differ."""
        _require(statements_in(plan) == [plan.statement])
        for each in open_:
            _require(each.is_update)
            if each.first.key == plan.use.key:
                _require(plan.use.writes)
                _require(not any(_compares(each, tile.values, "!=") for tile in plan.tiles))


def _share(part: ScheduleTree, instances: _Instances) -> _Instances:
    chosen = part.where if isinstance(part, FilterNode) else {}
    return {
        n: instances[n].intersect(chosen[n]) if n in chosen else instances[n]
        for n in statements_in(part)
    }


def _check_partition(whole: isl.Set, pieces: list[isl.Set]) -> None:
    if len(pieces) == 1 and pieces[0] is whole:
        return
    _require(all(first.is_disjoint(second) for first, second in combinations(pieces, 2)))
    for piece in pieces:
        whole = whole.subtract(piece)
    _require(whole.is_empty())
