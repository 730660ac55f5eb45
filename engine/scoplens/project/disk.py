"""Reads a project's files, and remembers which, so that a later change can be noticed."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

from scoplens.limits import LARGEST_FILE
from scoplens.results.inputs import ScoplensError
from scoplens.workspace import Workspace, query

_Parsed = TypeVar("_Parsed")
_S = TypeVar("_S")


class Stamp(NamedTuple):
    mode: int
    inode: int
    size: int
    changed: int


def stamp_of(path: Path) -> Stamp | None:
    """None if there is nothing at that path."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return Stamp(status.st_mode, status.st_ino, status.st_size, status.st_ctime_ns)


class FolderListing(NamedTuple):
    folders: tuple[str, ...]
    files: tuple[str, ...]


class Disk:
    """One look at the disk. Each path is examined once, so take a new one to see changes."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.stamps: dict[Path, Stamp | None] = {}
        """Every path that was examined, missing ones included."""
        self._surveys: dict[object, object] = {}

    def stamp(self, path: Path) -> Stamp | None:
        if path not in self.stamps:
            self.stamps[path] = stamp_of(path)
        return self.stamps[path]

    def is_file(self, path: Path) -> bool:
        stamp = self.stamp(path)
        return stamp is not None and stat.S_ISREG(stamp.mode)

    def is_folder(self, path: Path) -> bool:
        stamp = self.stamp(path)
        return stamp is not None and stat.S_ISDIR(stamp.mode)

    def listing(self, folder: Path) -> FolderListing:
        """Sorted, without hidden names or links to folders; empty if it cannot be read."""
        return _listing(self.workspace, folder, self.stamp(folder))

    def survey(self, look: Callable[[_S, Disk], _Parsed], subject: _S) -> _Parsed:
        """What `look` finds, once. It reads too many files for them to go into `stamps`."""
        if (look, subject) not in self._surveys:
            self._surveys[look, subject] = look(subject, Disk(self.workspace))
        return cast("_Parsed", self._surveys[look, subject])

    def take_surveys(self, other: Disk) -> None:
        """For two looks at the same moment."""
        self._surveys |= other._surveys

    def parsed(self, path: Path, parse: Callable[[Path, str], _Parsed]) -> _Parsed:
        """What `parse` makes of the file's text. That is kept until the file changes."""
        if not self.is_file(path):
            reason = "it is not a regular file" if self.stamp(path) else "there is no such file"
            raise ScoplensError(f"Cannot read '{path}': {reason}.")
        return cast("_Parsed", _parsed(self.workspace, path, self.stamp(path), parse))

    def parsed_source(self, path: Path, parse: Callable[[Path, str], _Parsed]) -> _Parsed:
        """The same for a source file, which is not read if it is too large to analyse."""
        if (stamp := self.stamp(path)) and stamp.size > LARGEST_FILE:
            raise ScoplensError(f"Cannot read '{path}': it is too large.")
        return self.parsed(path, parse)


def absolute(path: Path) -> Path:
    """Without `..`, so that its parents are the folders around it."""
    return Path(os.path.abspath(path))


def real(path: Path) -> Path:
    """Without symbolic links."""
    return Path(os.path.realpath(path))


def shared_depth(first: Path, second: Path) -> int:
    """How many leading parts two paths have in common."""
    return len(list(takewhile(bool, map(eq, first.parts, second.parts))))


@query(keep=4096)
def _parsed(
    _: Workspace, path: Path, __: Stamp | None, parse: Callable[[Path, str], object]
) -> object:
    try:
        return parse(path, path.read_text("utf-8-sig", "surrogateescape"))
    except OSError as error:
        raise ScoplensError(f"Cannot read '{path}': {error.strerror}.") from error


@query(keep=16384)
def _listing(_: Workspace, folder: Path, __: Stamp | None) -> FolderListing:
    entries = sorted(_visible(folder))
    return FolderListing(
        tuple(name for name, is_folder in entries if is_folder),
        tuple(name for name, is_folder in entries if not is_folder),
    )


def _visible(folder: Path) -> Iterator[tuple[str, bool]]:
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.name.startswith("."):
                    yield entry.name, entry.is_dir(follow_symlinks=False)
    except OSError:
        return
