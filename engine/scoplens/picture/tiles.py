"""Which dots share a tile of `optimize`. Real tiles are larger than a picture, so these shrink."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from scoplens.evolution.trace import Loop
from scoplens.picture.cells import Cells
from scoplens.picture.spaces import Dot, Patch, Placement
from scoplens.schedule.expressions import AstSum
from scoplens.schedule.schedule_tree import Tile, statements_in, tiles_of, walk
from scoplens.schedule.transforms import Transform
from scoplens.scop.wording import listed

_DRAWN_SIZE = 3


class Tiling:
    def __init__(self, cells: Cells, transform: Transform, dots: Collection[Dot]) -> None:
        self._cells = cells
        self._transform = transform
        self._values: defaultdict[Tile, dict[Dot, int]] = defaultdict(dict)
        self._spans: dict[str, None] = {}
        for lane, loop in enumerate(cells.lanes or [cells.scop.loop]):
            inside = [each for each in dots if (each.lane, each.side) == (lane, Placement.INSIDE)]
            for tile, (outer, inner), constant in self._cuts(loop):
                self._values[tile] |= {
                    e: outer * e.outer + inner * e.inner + constant for e in inside
                }
                named = (cells.counter(cells.scop.loop), outer), (cells.counter(loop), inner)
                factors = [(name, factor) for name, factor in named if factor]
                function = AstSum(dict(factors))
                function *= -1 if max(function.terms.values()) < 0 else 1
                self._spans[f"{tile.size.value} values of {function}"] = None

    def patches(self) -> tuple[Patch, ...]:
        places: defaultdict[Dot, list[tuple[Tile, int]]] = defaultdict(list)
        for tile, values in self._values.items():
            ordered = sorted(set(values.values()))
            for cell, value in values.items():
                places[cell].append(
                    (tile, ordered.index(value) // min(tile.size.value, _DRAWN_SIZE))
                )
        members: defaultdict[tuple[tuple[Tile, int], ...], list[Dot]] = defaultdict(list)
        for cell, place in places.items():
            members[tuple(place)].append(cell)
        return tuple(
            Patch(tuple(sorted(cells)), is_dark=sum(number for _, number in place) % 2 == 0)
            for place, cells in members.items()
        )

    def notes(self) -> Iterator[str]:
        if self._spans:
            is_shrunk = any(tile.size.value > _DRAWN_SIZE for tile in self._values)
            scale = ", drawn smaller" * is_shrunk
            spans = listed(list(self._spans))
            yield f"Shaded are the tiles of 'optimize'{scale}: each has {spans}."

    def _cuts(self, loop: Loop) -> list[tuple[Tile, tuple[int, int], int]]:
        """The tiles of the loop's deepest statement that divide the axes, with their factors.

        Tiles for registers count only where there is none for a cache.
        """
        around = [each.span.start for each in self._cells.around(loop) if each.span]
        inside = (each for each in self._transform.region.statements if around[-1] in each.loops)
        statement = max(inside, key=lambda each: len(each.loops), default=None)
        if statement is None or around[0] not in statement.loops:
            return []
        first = statement.loops.index(around[0])
        found: dict[tuple[bool, tuple[int, int]], tuple[Tile, tuple[int, int], int]] = {}
        for node in walk(self._transform.plan):
            for tile in tiles_of(node):
                if statement.number in statements_in(node):
                    value = tile.values[statement.number]
                    factors = value.factors[first:]
                    axes = factors[0], factors[1] if len(around) > 1 else 0
                    if any(axes) and not any(factors[len(around) :]):
                        found.setdefault((tile.is_block, axes), (tile, axes, value.constant))
        return [cut for (is_block, _), cut in found.items() if not is_block] or list(found.values())
