"""The pairs of instances whose order must be kept, and what they allow a group of statements.

Each dependence is summed up by its directions along the loops that its two statements share, so
most of the planner's questions cost no call to isl.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import islpy as isl

from scoplens.schedule.regions import Axis, MemoryUse, Region, RegionStatement, Temporary
from scoplens.schedule.relations import earlier, stepping, values, within_iteration
from scoplens.schedule.schedule_tree import (
    BandNode,
    LeafNode,
    PartialSchedule,
    ScheduleTree,
    SequenceNode,
    Tile,
)

Direction = Mapping[Axis, int]
"""1 where the target is in a later iteration of the loop, -1 in an earlier, 0 in the same."""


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


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    source: RegionStatement
    target: RegionStatement
    pairs: isl.Map
    directions: tuple[Direction, ...]
    is_update: bool

    @staticmethod
    def of(
        source: RegionStatement, target: RegionStatement, instances: isl.Map, is_update: bool
    ) -> Link:
        found = _directions(instances, source.shared_axes(target), {})
        return Link(source, target, instances, tuple(found), is_update)


def _directions(instances: isl.Map, axes: Sequence[Axis], known: Direction) -> Iterator[Direction]:
    if instances.is_empty():
        return
    if not axes:
        yield known
        return
    axis = axes[0]
    for step in (0, 1, -1) if any(known.values()) else (0, 1):
        part = stepping(instances, axis.depth, step * axis.sign)
        yield from _directions(part, axes[1:], {**known, axis: step})


@dataclass(frozen=True, slots=True)
class Group:
    statements: tuple[RegionStatement, ...]
    links: tuple[Link, ...]
    fixed: tuple[Axis, ...] = ()
    """The source loops that are already around it."""
    tiles: tuple[Tile, ...] = ()
    is_threaded: bool = False

    @staticmethod
    def of(statements: Sequence[RegionStatement], dependences: Iterable[Dependence]) -> Group:
        merged: dict[tuple[RegionStatement, RegionStatement, bool], isl.Map] = {}
        for each in dependences:
            key = each.source, each.target, each.is_update
            merged[key] = merged[key].union(each.pairs) if key in merged else each.pairs
        links = (Link.of(s, t, found.coalesce(), same) for (s, t, same), found in merged.items())
        return Group(tuple(statements), tuple(links))

    def only(self, statements: Iterable[RegionStatement]) -> Group:
        kept = set(statements)
        links = tuple(each for each in self.links if {each.source, each.target} <= kept)
        return replace(self, statements=tuple(s for s in self.statements if s in kept), links=links)

    def fixing(self, axis: Axis) -> Group:
        """What is left within one iteration of the loop."""
        links = (
            replace(each, directions=tuple(d for d in each.directions if not d[axis]))
            for each in self.links
        )
        left = tuple(each for each in links if each.directions)
        return replace(self, links=left, fixed=(*self.fixed, axis))

    def divided(self, pieces: Mapping[RegionStatement, Sequence[isl.Set]]) -> Group:
        """With a statement of the same number for each of these sets of instances."""
        copies = {
            each: [replace(each, domain=each.domain.intersect(piece)) for piece in pieces[each]]
            for each in self.statements
        }
        links = (
            Link.of(
                source,
                target,
                self.pairs_of(link).intersect_domain(source.domain).intersect_range(target.domain),
                link.is_update,
            )
            for link in self.links
            for source, target in product(copies[link.source], copies[link.target])
        )
        statements = (copy for each in copies.values() for copy in each)
        return replace(
            self,
            statements=tuple(each for each in statements if not each.domain.is_empty()),
            links=tuple(link for link in links if link.directions),
        )

    def pairs_of(self, link: Link) -> isl.Map:
        """Those that the loops around the group have not yet put in order."""
        return within_iteration(link.pairs, (axis.depth for axis in self.fixed))

    def free(self, statement: RegionStatement) -> list[Axis]:
        return [axis for axis in statement.axes if axis not in self.fixed]

    @property
    def shared(self) -> list[Axis]:
        """The free loops that are around all of its statements."""
        axes = self.free(self.statements[0])
        return [axis for axis in axes if all(axis in each.axes for each in self.statements)]

    @property
    def is_perfect(self) -> bool:
        return all(each.axes == self.statements[0].axes for each in self.statements)

    @property
    def weight(self) -> int:
        """A guess at its operations."""
        return sum(
            each.operations * prod(axis.trips for axis in self.free(each))
            for each in self.statements
        )

    def counters(self, axis: Axis, sign: int = 1) -> PartialSchedule:
        return {each.number: each.counter(axis, sign) for each in self.statements}

    def is_parallel(self, axis: Axis) -> bool:
        return not any(each[axis] for link in self.links for each in link.directions)

    def is_parallel_innermost(self, axis: Axis) -> bool:
        """Whether the other loops, in their order, would carry every dependence that it does."""
        return all(
            not each[axis] or next((v for a, v in each.items() if v and a is not axis), 0) > 0
            for link in self.links
            for each in link.directions
        )

    def tile_of(self, axis: Axis, statements: Iterable[RegionStatement] = ()) -> Tile | None:
        """The innermost tile that bounds the loop."""
        fixed = {each.depth for each in self.fixed}
        members = tuple(statements) or self.statements
        for tile in reversed(self.tiles):
            if all(set(tile.values[s.number].dimensions) - fixed == {axis.depth} for s in members):
                return tile
        return None

    def users(self) -> dict[Temporary, list[RegionStatement]]:
        found: dict[Temporary, list[RegionStatement]] = {}
        for statement in self.statements:
            for temporary in statement.temporaries:
                found.setdefault(temporary, []).append(statement)
        return found

    def components(self, keeps_users: bool = True) -> list[Group]:
        """The parts that can run one after another, in such an order.

        The users of a temporary stay together until a small array can hold all its copies.
        """
        reach = {each: {each} for each in self.statements}
        for link in self.links:
            reach[link.source].add(link.target)
        for temporary, users in self.users().items() if keeps_users else ():
            axes = (axis for axis in users[0].axes[: temporary.depth] if axis not in self.fixed)
            if not all(temporary.is_scalar and self.tile_of(axis, users) for axis in axes):
                for user in users:
                    reach[user].update(users)
        for middle, each in product(self.statements, repeat=2):
            if middle in reach[each]:
                reach[each] |= reach[middle]
        parts, left = [], list(self.statements)
        while left:
            first = next(s for s in left if all(t in reach[s] for t in left if s in reach[t]))
            parts.append(self.only(each for each in left if first in reach[each]))
            left = [each for each in left if first not in reach[each]]
        return parts


def runs(group: Group) -> ScheduleTree:
    return in_turn([LeafNode(each.number) for each in group.statements])


def in_turn(parts: Sequence[ScheduleTree]) -> ScheduleTree:
    return SequenceNode(tuple(parts)) if len(parts) > 1 else parts[0]


def loop(group: Group, axis: Axis, body: ScheduleTree) -> BandNode:
    return BandNode(group.counters(axis), axis, body, axis.step < 0, group.is_parallel(axis))


def nested(group: Group, axes: Sequence[Axis], body: ScheduleTree) -> ScheduleTree:
    for axis in reversed(axes):
        body = loop(group, axis, body)
    return body
