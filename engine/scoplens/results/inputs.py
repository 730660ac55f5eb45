"""What the engine is given: a file's text, and how to read it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Source:
    """A C file. `text` is what counts; `path` names it and anchors its includes."""

    path: Path
    text: bytes
    revision: int = 0
    """Results are cached. Give another number when the headers may have changed."""


@dataclass(frozen=True, slots=True)
class Unit:
    """A translation unit, by its main file."""

    path: Path
    flags: tuple[str, ...]
    is_built: bool = True
    """If that is not known, it counts only if it compiles and declares all that it calls."""


@dataclass(frozen=True, slots=True)
class Inclusion:
    """An `#include`, by the line on which it ends."""

    path: Path
    line: int


@dataclass(frozen=True, slots=True)
class ProjectFiles:
    """Where the other files of a program are, and how they are compiled. Paths are absolute."""

    root: Path
    database: Path | None = None
    """A `compile_commands.json`. Without one, each source file under the root may be built."""
    flags: tuple[str, ...] = ()
    """For every file, after those that the project states."""


@dataclass(frozen=True, slots=True)
class Options:
    clang: str | None = None
    """The clang to run; None to look for one."""
    flags: tuple[str, ...] = ()
    assume_no_overlap: bool = False
    units: tuple[Unit, ...] = ()
    """For a `.c` file that others include: all the units that may hold it, its own too."""
    inclusions: tuple[Inclusion, ...] = ()
    """Set by the engine for one way to compile such a file: what leads to it, outermost first."""
    project: ProjectFiles | None = None
    """None for a file that stands alone."""
    follows_calls: bool = True
    """Whether a call is followed into another file of the project."""
    whole_program: bool = False
    """The user's promise that the project's files hold every caller."""


class ScoplensError(Exception):
    """A problem that the user can mend, such as a missing clang. The message says how."""
