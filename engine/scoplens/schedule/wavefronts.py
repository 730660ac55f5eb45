"""Finds two directions in which a group without a parallel loop can be tiled.

Each instance belongs to the element that it writes. In a factorization or a table of dynamic
programming, the rows and the columns of that element serve as they are. The sweeps of a stencil
serve once each time step has been shifted against the one before.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

import islpy as isl

from scoplens.schedule.cost_model import SHORT
from scoplens.schedule.decisions import Decisions, Transformation
from scoplens.schedule.dependences import Group
from scoplens.schedule.expressions import compare
from scoplens.schedule.regions import Affine, Axis, RegionStatement
from scoplens.schedule.relations import occurs, points
from scoplens.schedule.schedule_tree import PartialSchedule, Tile
from scoplens.schedule.skewing import time_skewed

_SQUARE = 64
_LONG_ROW = 2048
"""Memory is read more slowly in shorter pieces."""
_STEPS = 8
_ROWS = 16
_FEWEST_IN_A_ROW = 32
_LINE = (32, 2048)
"""The time steps and the elements in a tile of a stencil in one dimension."""


@dataclass(frozen=True, slots=True)
class Band:
    tiles: tuple[Tile, ...]
    """The first two make the wavefront."""
    bulk: Mapping[RegionStatement, isl.Set]
    """The instances that need nothing but what earlier tiles have finished."""
    corner: str | None = None


def find_band(choices: Decisions, group: Group) -> Band | None:
    owners = _owners(group)
    if owners is None or any(abs(a.step) != 1 for s in group.statements for a in group.free(s)):
        return None
    hottest = max(group.statements, key=lambda each: group.only([each]).weight)
    return _by_owner(choices, group, owners, hottest) or _by_time(choices, group, owners, hottest)


def _owners(group: Group) -> list[PartialSchedule] | None:
    """For each dimension of the written arrays, the subscripts of every statement."""
    found: dict[int, tuple[Affine, ...]] = {}
    for statement in group.statements:
        written = [use for use in statement.uses if use.writes and not use.temporary]
        if written and written[0].subscripts is None:
            return None
        if written and written[0].subscripts:
            found[statement.number] = written[0].subscripts
    for _ in group.statements:
        for temporary, users in group.users().items():
            for known, other in permutations(users, 2):
                subscripts = found.get(known.number, ())
                used = (dimension for each in subscripts for dimension in each.dimensions)
                if subscripts and max(used, default=0) < temporary.depth:
                    resized = tuple(each.resized(len(other.axes)) for each in subscripts)
                    found.setdefault(other.number, resized)
    if len(found) < len(group.statements) or len(set(map(len, found.values()))) > 1:
        return None
    count = len(next(iter(found.values())))
    columns = [{n: each[dimension] for n, each in found.items()} for dimension in range(count)]
    fixed = {axis.depth for axis in group.fixed}
    return [each for each in columns if any(set(s.dimensions) - fixed for s in each.values())]


def _is_forward(group: Group, values: PartialSchedule) -> bool:
    return not any(
        occurs(group.pairs_of(link), values[link.source.number], ">", values[link.target.number])
        for link in group.links
    )


def _axis_of(statement: RegionStatement, values: PartialSchedule) -> Axis | None:
    dimension = values[statement.number].dimension
    return None if dimension is None else statement.axes[dimension]


def _by_owner(
    choices: Decisions, group: Group, owners: list[PartialSchedule], hottest: RegionStatement
) -> Band | None:
    axes = [axis for each in owners if (axis := _axis_of(hottest, each)) and axis.trips > _SQUARE]
    if len(owners) != 2 or len(set(axes)) != 2:
        return None
    directions = []
    for values in owners:
        signed = ({n: each.scaled(sign) for n, each in values.items()} for sign in (1, -1))
        if (forward := next((each for each in signed if _is_forward(group, each)), None)) is None:
            return None
        directions.append(forward)
    is_deep = len(group.free(hottest)) > 2
    sizes = (_SQUARE, _SQUARE // 2) if is_deep else (_SQUARE // 2, _LONG_ROW)
    tiles = tuple(map(choices.tile, directions, (axis.name for axis in axes), sizes))
    choices.need([hottest], axes[1], _SQUARE if is_deep else 4 * _SQUARE)
    corner = choices.parameter()
    bulk = {s: found for s in group.statements if (found := _bulk(group, s, tiles, corner))}
    return Band(tiles, bulk, corner if bulk else None)


def _bulk(
    group: Group, statement: RegionStatement, tiles: tuple[Tile, ...], corner: str
) -> isl.Set | None:
    """The steps of its reduction that lie before both of the tile's origins."""
    values = [tile.values[statement.number] for tile in tiles]
    owning = {each.dimension for each in values}
    others = [axis for axis in group.free(statement) if axis.depth not in owning]
    if len(owning - {None}) != 2 or len(others) != 1:
        return None
    step = statement.counter(others[0], others[0].sign).of()
    return points(len(statement.axes), compare(step, "<", corner))


def _by_time(
    choices: Decisions, group: Group, owners: list[PartialSchedule], hottest: RegionStatement
) -> Band | None:
    time = group.shared[0]
    is_written_by_time = any(s.factors[time.depth] for each in owners for s in each.values())
    axes = [axis for each in owners if (axis := _axis_of(hottest, each))]
    if is_written_by_time or time.step != 1 or not axes or len(axes) < len(owners):
        return None
    if any(axis.trips < SHORT for axis in axes):
        return None
    skewed = [time_skewed(group, time, each) for each in owners[: max(1, min(2, len(owners) - 1))]]
    directions = [group.counters(time), *(each for each in skewed if each)]
    if len(directions) <= len(skewed):
        return None
    sizes = {1: _LINE, 2: (_STEPS, _ROWS)}.get(len(owners), (_STEPS, _ROWS // 2, _ROWS))
    choices.note(Transformation.TIME, time.name)
    choices.need([hottest], axes[-1], _FEWEST_IN_A_ROW)
    names = (axis.name for axis in (time, *axes))
    return Band(tuple(map(choices.tile, directions, names, sizes)), {})
