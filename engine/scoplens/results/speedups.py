"""Speeding a whole program up: what is asked for, and what came of each hot loop."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from statistics import median

from scoplens.results.changes import Action
from scoplens.results.inputs import Options, Source
from scoplens.results.places import Position
from scoplens.results.reports import LoopReport


@dataclass(frozen=True, slots=True)
class SpeedupRequest:
    build: str
    run: str
    """Both are for `sh`."""
    folder: Path
    """Where they run. This and `root` are without symbolic links."""
    root: Path
    """The folder to copy, which holds `folder`."""
    budget: float
    time_limit: float
    """For one build or run, in seconds."""
    compared: tuple[Path, ...] = ()
    """Files that the program writes, from `folder`."""
    ignored_lines: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    """What not to copy, as in `.gitignore`."""
    tolerance: float | None = None
    """The relative error that numbers may have. None forbids fixes that change rounding."""
    options: Options = field(default_factory=Options)


class AttemptOutcome(StrEnum):
    KEPT = "kept"
    DROPPED = "dropped"
    """It was faster, but another fix was better or the whole patch did not hold."""
    NO_GAIN = "no-gain"
    SLOWER = "slower"
    FAILED = "failed"
    """The program did not build, did not end, or had another output."""
    REFUSED = "refused"
    UNMEASURED = "unmeasured"


@dataclass(frozen=True, slots=True)
class FixAttempt:
    action: Action
    outcome: AttemptOutcome
    gain: float | None = None
    """The whole program's time before it, over that with it."""
    together: int = 1
    """How many fixes were timed as one, and share the gain."""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class SuggestedComments:
    """Promises, as they are to be written above a line of the unpatched file."""

    line: int
    comments: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TriedLoop:
    path: Path
    position: Position
    function: str
    share: float
    report: LoopReport | None
    """None if it was not analysed."""
    attempts: tuple[FixAttempt, ...]
    obstacle: str | None
    """Why it is left as it is; None if it has a fix, or lies in a loop that has one."""
    promise: SuggestedComments | None


@dataclass(frozen=True, slots=True)
class PatchedFile:
    source: Source
    text: bytes


@dataclass(frozen=True, slots=True)
class Speedup:
    """Its paths are those of the user's project."""

    request: SpeedupRequest
    files: tuple[PatchedFile, ...]
    loops: tuple[TriedLoop, ...]
    original_seconds: tuple[float, ...]
    patched_seconds: tuple[float, ...]
    """Of the last comparison, whose runs had no part in choosing the fixes."""
    identical: bool
    threads: int
    notes: tuple[str, ...]
    digests: tuple[tuple[Path, bytes], ...]
    """The SHA-256 of each source and header, as it was copied."""

    @property
    def speedup(self) -> float:
        return median(self.original_seconds) / median(self.patched_seconds) if self.files else 1.0
