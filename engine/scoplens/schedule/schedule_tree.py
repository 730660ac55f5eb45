"""A new order for a region's statements, as a tree. Statements are known by their numbers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import islpy as isl

from scoplens.schedule.expressions import AstOperation, compare
from scoplens.schedule.regions import Affine, Axis, MemoryUse

PartialSchedule = Mapping[int, Affine]
"""For each statement, a function of its counters."""


@dataclass(frozen=True, slots=True)
class Tunable:
    """A named constant. The code is right for any positive value."""

    name: str
    value: int


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    """A run of consecutive values, from the parameter `origin` up to the parameter `end`."""

    values: PartialSchedule
    size: Tunable
    counter: str
    origin: str
    end: str
    is_block: bool = False
    """Whether it is meant for registers, and not for a cache."""

    def holds(self, statement: int) -> list[AstOperation]:
        value = self.values[statement].of()
        return [compare(self.origin, "<=", value), compare(value, "<", self.end)]


@dataclass(frozen=True, slots=True, eq=False)
class LeafNode:
    statement: int


@dataclass(frozen=True, slots=True, eq=False)
class SequenceNode:
    parts: tuple[ScheduleTree, ...]


@dataclass(frozen=True, slots=True, eq=False)
class FilterNode:
    """One of some `SequenceNode`, which has only these instances of some of its statements."""

    where: Mapping[int, isl.Set]
    body: ScheduleTree


@dataclass(frozen=True, slots=True, eq=False)
class BandNode:
    values: PartialSchedule
    axis: Axis | None
    """The source loop, unless it is skewed."""
    body: ScheduleTree
    descends: bool = False
    is_parallel: bool = False
    threads: bool = False
    lanes: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Tiles:
    tile: Tile
    body: ScheduleTree
    is_parallel: bool = False
    threads: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Wavefront:
    """Tiles in two directions, diagonal by diagonal. Those on one diagonal share threads."""

    first: Tile
    second: Tile
    body: ScheduleTree
    corner: str | None = None
    """A parameter for the lesser of the two origins."""

    @property
    def known(self) -> list[AstOperation]:
        return before_both(self.corner, self.first, self.second)


@dataclass(frozen=True, slots=True, eq=False)
class Full:
    """Two ways to do the same: one for where the statements fill the blocks, one for the rest."""

    blocks: tuple[Tile, ...]
    others: tuple[Tile, ...]
    """Tiles that the statements must fill too, though these may be short."""
    whole: ScheduleTree
    partial: ScheduleTree


@dataclass(frozen=True, slots=True, eq=False)
class Local:
    """A statement works on a small array, copied in before the body and, if written, back after."""

    statement: int
    use: MemoryUse
    tiles: tuple[Tile, ...]
    """One for each dimension of the array."""
    body: ScheduleTree


ScheduleTree = LeafNode | SequenceNode | FilterNode | BandNode | Tiles | Wavefront | Full | Local


def before_both(corner: str | None, first: Tile, second: Tile) -> list[AstOperation]:
    return [compare(corner, "<=", each.origin) for each in (first, second)] if corner else []


def children(plan: ScheduleTree) -> tuple[ScheduleTree, ...]:
    match plan:
        case LeafNode():
            return ()
        case SequenceNode():
            return plan.parts
        case Full():
            return plan.whole, plan.partial
        case _:
            return (plan.body,)


def tiles_of(plan: ScheduleTree) -> tuple[Tile, ...]:
    if isinstance(plan, Wavefront):
        return plan.first, plan.second
    return (plan.tile,) if isinstance(plan, Tiles) else ()


def walk(plan: ScheduleTree) -> Iterator[ScheduleTree]:
    yield plan
    for child in children(plan):
        yield from walk(child)


def statements_in(plan: ScheduleTree) -> list[int]:
    return sorted({each.statement for each in walk(plan) if isinstance(each, LeafNode)})
