"""The part of an iteration space that is drawn, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum, StrEnum, auto
from typing import NamedTuple


class Placement(IntEnum):
    """Where statements stand, seen from an inner loop."""

    BEFORE = 0
    INSIDE = 1
    AFTER = 2


class Dot(NamedTuple):
    """What one dot stands for."""

    outer: int
    """The value of the loop's counter."""
    lane: int
    """Which of the loops directly inside it."""
    side: int
    inner: int
    """The value of that loop's counter; 0 outside it."""


class Activity(Enum):
    """Whether an iteration stores or calls anything."""

    SURE = auto()
    POSSIBLE = auto()
    NONE = auto()


class DependenceKind(StrEnum):
    """In the order in which one hides another between the same two dots."""

    FLOW = "flow"
    ANTI = "anti"
    OUTPUT = "output"
    REDUCTION = "reduction"


@dataclass(frozen=True, slots=True)
class DrawnDependence:
    kind: DependenceKind
    memory: str
    is_sure: bool


@dataclass(frozen=True, slots=True)
class Arrow:
    source: Dot
    sink: Dot
    dependences: tuple[DrawnDependence, ...]
    """The one that gives it its looks comes first."""
    is_witness: bool = False


Ticks = tuple[int | None, ...]
"""A counter's values along an axis. None stands for some that are left out."""


@dataclass(frozen=True, slots=True)
class Lane:
    counter: str
    line: int


@dataclass(frozen=True, slots=True)
class Patch:
    """What is drawn of one tile."""

    cells: tuple[Dot, ...]
    is_dark: bool


@dataclass(frozen=True, slots=True)
class Space:
    counter: str
    lanes: tuple[Lane, ...]
    """Without any, the space has one dimension."""
    outer: Ticks
    """In the order of execution."""
    inner: Ticks
    """From the least up."""
    dots: dict[Dot, Activity]
    arrows: tuple[Arrow, ...]
    patches: tuple[Patch, ...]
    notes: tuple[str, ...]
