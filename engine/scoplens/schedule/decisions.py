"""What a planner has decided so far: its tiles, and its steps in words."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from itertools import count

from scoplens.results.changes import Tuning
from scoplens.schedule.regions import Axis, RegionStatement
from scoplens.schedule.schedule_tree import PartialSchedule, Tile, Tunable
from scoplens.scop.wording import quoted


class Transformation(Enum):
    """In the order in which they are told."""

    HOIST = "reads {} once"
    FUSE = "fuses the loops over {}"
    HOST = "accumulates {} in the output"
    DISTRIBUTE = "splits the loop over {}"
    PIVOT = "splits the range of {} at the pivot"
    TIME = "skews the sweeps to tile the steps of {}"
    OUTWARD = "moves {} outwards"
    INTERCHANGE = "moves {} innermost"
    TILE = "tiles {}"
    WAVEFRONT = "runs tiles along diagonals"
    BLOCK = "keeps blocks of {} in registers"
    PACK = "packs {}"
    JAM = "interleaves the iterations of {}"
    SKEW = "staggers the iterations of {}"
    THREADS = "uses threads"


@dataclass(frozen=True, slots=True)
class Length:
    """The new order pays only if this loop of a statement has so many iterations."""

    statement: int
    axis: Axis
    trips: int


@dataclass(slots=True)
class Decisions:
    tuning: Tuning
    steps: dict[Transformation, list[str]] = field(default_factory=dict)
    lengths: list[Length] = field(default_factory=list)
    _numbers: count[int] = field(default_factory=count)

    def note(self, step: Transformation, *names: str) -> None:
        self.steps.setdefault(step, []).extend(names)

    def need(self, statements: Iterable[RegionStatement], axis: Axis, trips: int) -> None:
        self.lengths += (Length(each.number, axis, trips) for each in statements)

    @property
    def is_gain(self) -> bool:
        """Whether there is more to it than a directive would do."""
        return any(
            step not in (Transformation.THREADS, Transformation.HOST, Transformation.HOIST)
            for step in self.steps
        )

    @property
    def phrases(self) -> dict[Transformation, str]:
        return {
            s: s.value.format(quoted(self.steps[s] or [""]))
            for s in Transformation
            if s in self.steps
        }

    def tile(self, values: PartialSchedule, counter: str, size: int) -> Tile:
        self.note(Transformation.TILE, counter)
        named = Tunable(f"TILE_{counter.upper()}", self.tuning.tile_size or size)
        return Tile(values, named, counter, self.parameter(), self.parameter())

    def block(self, values: PartialSchedule, counter: str, size: int) -> Tile:
        most = self.tuning.tile_size
        fitting = size if most is None or size <= most else max(1, (most + 1) // 2)
        named = Tunable(f"BLOCK_{counter.upper()}", fitting)
        return Tile(values, named, counter, self.parameter(), self.parameter(), is_block=True)

    def parameter(self) -> str:
        return f"t{next(self._numbers)}"
