"""Where one run of a program has spent its time. A share is a part of it, from 0 to 1."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from scoplens.results.changes import Action, Offer
from scoplens.results.places import Position, Span
from scoplens.results.reports import LoopReport

HOT_SHARE = 0.01
"""A loop with less is cold."""
FREQUENCY = 499
"""perf's samples a second, out of step with a program's own timers."""


class Profiler(StrEnum):
    PERF = "perf"
    CALLGRIND = "callgrind"


@dataclass(frozen=True, slots=True)
class LoopShare:
    number: int
    """Tells it from the profile's other loops, wherever it has moved."""
    path: Path
    function: str
    position: Position
    header: str
    """Such as `for (i = 0; i < n; i++)`."""
    share: float
    """With its inner loops and its callees."""
    parent: int | None = None
    """The loop around it in its function."""
    callers: tuple[tuple[int, float], ...] = ()
    """The loops in which it ran, also through calls, each with that part of its share."""
    is_outdated: bool = False
    """Whether its function has changed since the run."""


@dataclass(frozen=True, slots=True)
class ProfiledFunction:
    name: str
    digest: str
    """Of its tokens, so neither comments nor layout count."""
    loops: tuple[LoopShare, ...] = ()
    """All of them in source order; none if the function took no time."""
    lines: tuple[tuple[int, float], ...] = ()
    """The share of each line, by the index of its first token. A macro may hide a loop there."""


@dataclass(frozen=True, slots=True)
class ProfiledFile:
    path: Path
    digest: str
    functions: tuple[ProfiledFunction, ...]
    """In a large project, none for most of the files that took no time."""


@dataclass(frozen=True, slots=True)
class Profile:
    root: Path
    """Of the project."""
    profiler: Profiler
    samples: int
    """For callgrind, the instructions."""
    files: tuple[ProfiledFile, ...]

    @property
    def loops(self) -> tuple[LoopShare, ...]:
        """Those that took any time, where they were then, the largest share first."""
        found = (e for file in self.files for function in file.functions for e in function.loops)
        return tuple(sorted((e for e in found if e.share), key=lambda each: -each.share))


@dataclass(frozen=True, slots=True)
class Recording:
    profile: Profile
    status: int | None
    """The program's exit status: negative for a signal, and None if its time was up."""
    notes: tuple[str, ...] = ()
    """What makes the profile less exact."""


@dataclass(frozen=True, slots=True)
class FileProfile:
    """What a profile says about the present text of one file."""

    profile: Profile
    is_known: bool = False
    """Whether the file was there when the profile was made."""
    loops: tuple[LoopShare, ...] = ()
    lines: tuple[tuple[int, float], ...] = ()
    """By line number."""
    current: tuple[Span, ...] = ()
    """The text that has not changed."""
    cold: tuple[Span, ...] = ()
    """The parts of it that took next to no time."""


@dataclass(frozen=True, slots=True)
class HotLoop:
    """A row of the table of hot loops."""

    path: str
    loop: LoopReport
    is_driver: bool = False
    """Whether it mostly repeats loops that are better to work on, as a time step does."""
    offers: tuple[Offer, ...] = ()
    """The best first."""
    obstacle: str | None = None
    """Why a loop that is parallel has none."""
    inside: tuple[str, Position] | None = None
    """The path and start of the row whose share includes most of this one's."""
    kept_by: Action | None = None
    """The fix that has kept it as the original, beside its new code."""

    @property
    def share(self) -> float:
        return self.loop.share or 0.0

    @property
    def is_outdated(self) -> bool:
        return self.loop.is_outdated

    @property
    def most_gain(self) -> float:
        """How many times faster the program would be if the loop took no time (Amdahl's law)."""
        return 1 / (1 - self.share) if self.share < 1 else float("inf")
