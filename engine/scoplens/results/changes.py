"""Fixes: what is on offer, and the edits that carry one out."""

from __future__ import annotations

from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import accumulate

from scoplens.results.inputs import Source
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code


class Action(StrEnum):
    PARALLELIZE = "parallelize"
    SIMD = "simd"
    RESTRICT = "restrict"
    HOIST = "hoist"
    REPAIR = "repair"
    OPTIMIZE = "optimize"
    PROMISE = "promise"
    REFRESH = "refresh"
    REVERT = "revert"


@dataclass(frozen=True, slots=True)
class Tuning:
    """Overrides the choices of `optimize`. No value changes a result; None leaves the choice."""

    tile_size: int | None = None
    """The iterations in every cache tile. Register tiles shrink to fit."""
    block_rows: int | None = None
    """The rows of a register tile."""
    block_vectors: int | None = None
    """Its width, in vectors of 32 bytes."""
    packs: bool = True
    """Whether an operand may be copied into a small contiguous array."""
    wavefronts: bool = True
    """Whether loops that all carry dependences may be tiled and run along diagonals."""


@dataclass(frozen=True, slots=True)
class FixRequest:
    action: Action
    line: int | None = None
    """The line on which the loop starts; None for wherever the action is legal and pays.

    For `refresh` and `revert`, any line of the fix.
    """
    column: int | None = None
    """Picks one of several loops on that line; None for the first."""
    reassociate: bool = False
    min_work: int | None = None
    """None for the default thresholds; 0 turns them all off."""
    tuning: Tuning = Tuning()
    unattended: bool = False
    """Whether to leave out each fix that writes a loop twice, or that needs a promise."""
    project: tuple[Source, ...] = ()
    """The project's other files, which may show that the program cannot have threads."""
    cold: tuple[Span, ...] = ()
    """Where a profile shows next to no time. Without a `line`, only `repair` acts there."""


@dataclass(frozen=True, slots=True)
class Offer:
    """An action at one loop, for an editor's menu. Making the edit may still be refused."""

    request: FixRequest
    title: str
    loop: Position
    settles: tuple[Code, ...]
    """The codes of the loop's remarks that it answers."""
    needs_promise: bool
    """Whether results are kept only on the user's word: `restrict`, or a changed rounding."""
    obstacle: str | None = None
    """Why it cannot apply, if it cannot."""


@dataclass(frozen=True, slots=True, order=True)
class Edit:
    """Replaces the bytes from offset `start` up to `end`."""

    start: int
    end: int
    text: bytes


@dataclass(frozen=True, slots=True)
class ChangeElsewhere:
    """Of another file of the project. The program is right with or without it."""

    source: Source
    """The file as it is saved."""
    text: bytes
    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class Change:
    """The outcome of a request. Without edits, `notes` says why there are none."""

    text: bytes
    """The whole file afterwards."""
    edits: tuple[Edit, ...]
    """Sorted and apart, with offsets into the text as it was."""
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    """Where there are edits: why other loops were left alone."""
    elsewhere: tuple[ChangeElsewhere, ...] = ()
    """For `restrict`: the files with prototypes of the function."""


def edits_between(before: bytes, after: bytes) -> tuple[Edit, ...]:
    """Edits of whole lines, so that the cursor and marks on the other lines stay where they are."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    offsets = [0, *accumulate(map(len, old))]
    return tuple(
        Edit(offsets[old_start], offsets[old_end], b"".join(new[new_start:new_end]))
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
            a=old, b=new
        ).get_opcodes()
        if tag != "equal"
    )
