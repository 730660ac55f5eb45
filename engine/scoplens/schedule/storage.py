"""Where a temporary is declared, and which of its copies a statement uses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

from scoplens.schedule.legality import Crossings
from scoplens.schedule.regions import Region, Temporary, UnsuitableError
from scoplens.schedule.schedule_tree import (
    BandNode,
    LeafNode,
    Local,
    PartialSchedule,
    ScheduleTree,
    Tile,
    Tiles,
    Wavefront,
    children,
    statements_in,
)

MOST_BYTES = 160 * 1024
"""Of stack, for all the temporaries that are in scope at once."""


@dataclass(frozen=True, slots=True)
class Home:
    temporary: Temporary
    tiles: tuple[Tile, ...]
    """One for each dimension of the array that holds its copies."""

    @property
    def size(self) -> int:
        return (self.temporary.size or 0) * prod(tile.size.value for tile in self.tiles)


def homes_of(
    region: Region, plan: ScheduleTree, crossings: Crossings
) -> dict[ScheduleTree, list[Home]]:
    """Each is declared around the outermost node that hands one of its values on."""
    users: dict[Temporary, set[int]] = {}
    for statement in region.statements:
        for temporary in statement.temporaries:
            users.setdefault(temporary, set()).add(statement.number)
    homes: dict[ScheduleTree, list[Home]] = {}
    for temporary, numbers in users.items():
        for node, home in dict(_places(temporary, numbers, plan, [], crossings)).items():
            homes.setdefault(node, []).append(home)
    if _bytes(plan, homes) > MOST_BYTES:
        raise UnsuitableError("copies of its variables would take too much of the stack")
    return homes


def _bytes(plan: ScheduleTree, homes: dict[ScheduleTree, list[Home]]) -> int:
    inner = max((_bytes(child, homes) for child in children(plan)), default=0)
    return inner + sum(home.size for home in homes.get(plan, ()))


def _places(
    temporary: Temporary,
    users: set[int],
    plan: ScheduleTree,
    above: list[ScheduleTree],
    crossings: Crossings,
) -> Iterator[tuple[ScheduleTree, Home]]:
    here = sorted(users.intersection(statements_in(plan)))
    is_copied = isinstance(plan, Local) and plan.use.temporary is temporary
    if here and (temporary in crossings.get(plan, ()) or isinstance(plan, LeafNode) or is_copied):
        is_single = isinstance(plan, LeafNode)
        tiles = () if is_single else _tiles(temporary, here, above, _loops_below(plan, here))
        yield plan, Home(temporary, tiles)
    elif here:
        for child in children(plan):
            yield from _places(temporary, users, child, [*above, plan], crossings)


def _loops_below(plan: ScheduleTree, users: list[int]) -> list[int | None]:
    """The depths of the source loops on its longest path, from the outermost in."""
    paths = (_loops_below(c, users) for c in children(plan) if set(users) & set(statements_in(c)))
    own = [plan.axis.depth if plan.axis else None] if isinstance(plan, BandNode) else []
    return [*own, *max(paths, key=len, default=[])]


def _tiles(
    temporary: Temporary, users: list[int], above: Sequence[ScheduleTree], below: list[int | None]
) -> tuple[Tile, ...]:
    def used(values: PartialSchedule) -> set[int] | None:
        """The counters in a function, if they are the temporary's and all users share it."""
        shared = {values[each].resized(temporary.depth) for each in users}
        dimensions = {dimension for each in users for dimension in values[each].dimensions}
        return (
            dimensions if len(shared) == 1 and dimensions <= set(range(temporary.depth)) else None
        )

    loops = [used(each.values) for each in above if isinstance(each, BandNode)]
    fixed: set[int] = set()
    for _ in loops:
        fixed.update(*(each for each in loops if each and len(each - fixed) == 1))
    around = [each.tile for each in above if isinstance(each, Tiles)]
    around[:0] = (
        t for each in above if isinstance(each, Wavefront) for t in (each.first, each.second)
    )
    free = [dimension for dimension in range(temporary.depth) if dimension not in fixed]
    # The innermost loop gets the last dimension, and so a unit stride.
    free.sort(key=lambda dimension: below.index(dimension) if dimension in below else -1)
    tiles = []
    for dimension in free:
        bounding = [t for t in around if (used(t.values) or fixed) - fixed == {dimension}]
        if not bounding or not temporary.is_scalar:
            raise UnsuitableError(f"'{temporary.name}' would need a copy for every iteration")
        tiles.append(bounding[-1])
    return tuple(tiles)
