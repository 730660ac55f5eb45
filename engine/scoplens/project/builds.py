"""Finds what a project's build says about a file: a compilation database or a list of flags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scoplens.project.arguments import Layer, read_layer
from scoplens.project.database import Database, nearest_command, read_database
from scoplens.project.disk import Disk, real
from scoplens.project.tree import DATABASE, FLAGS_FILE
from scoplens.results.inputs import ScoplensError
from scoplens.toolchain.flags import REASSOCIATION

_BUILD_FOLDER = re.compile(r"_?build.*|cmake-build.*|out", re.IGNORECASE)
_BUILD_DEPTH = 3
"""As in `out/build/debug`."""


@dataclass(frozen=True, slots=True)
class Build:
    layer: Layer
    database: Database | None = None
    is_borrowed: bool = False
    """Whether the flags are those of another file, and so may lack something."""


def named_file(place: Path, disk: Disk) -> Path:
    """The database or list of flags that the user means by a build folder, or by its own path."""
    for path in (place / DATABASE, place / FLAGS_FILE, place):
        if disk.is_file(path):
            return path
    raise ScoplensError(
        f"There is no {DATABASE} or {FLAGS_FILE} in '{place}'. CMake writes the first when given "
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON."
    )


def find_build(file: Path, root: Path, named: Path | None, disk: Disk) -> Build | None:
    """The nearest source that has the file; else the flags of its nearest neighbour in one."""
    identity = real(file.parent) / file.name
    databases: list[Database] = []
    for path in [named_file(named, disk)] if named else _candidates(file, root, disk):
        if path.suffix == ".txt":
            if databases and (borrowed := _borrowed(databases, identity, real(root), disk)):
                return borrowed
            layer = read_layer(str(path), disk.parsed(path, _lines), path.parent, disk)
            # Its -x holds for every file alike, and is meant for the headers.
            return Build(layer if file.suffix == ".h" else layer.without(["-x*"]))
        databases.append(disk.parsed(path, read_database))
        entries = databases[-1].entries.get(identity)
        if command := databases[-1].commands.get(identity, entries[0] if entries else None):
            layer = read_layer(str(path), command.arguments(), command.folder, disk)
            return Build(layer, databases[-1])
    return _borrowed(databases, identity, Path(file.anchor) if named else real(root), disk)


def _borrowed(databases: list[Database], file: Path, within: Path, disk: Disk) -> Build | None:
    for database in databases:
        if command := nearest_command(disk.workspace, database, file, within):
            origin = f"{database.path} (the command for {command.file.name})"
            layer = read_layer(origin, command.arguments(), command.folder, disk)
            # That one file may round differently is no leave for a fix to make another do so.
            exact = layer.without(["-x*", "-Ofast", *(f"-f{name}" for name in REASSOCIATION)])
            return Build(exact, database, is_borrowed=True)
    return None


def _candidates(file: Path, root: Path, disk: Disk) -> Iterator[Path]:
    for folder in file.parents:
        # Above the project, a folder called `build-other` is likely another project's.
        builds = _build_folders(folder, disk) if folder.is_relative_to(root) else ()
        places = dict.fromkeys((folder, folder / "build", *builds))
        yield from filter(
            disk.is_file, (*(each / DATABASE for each in places), folder / FLAGS_FILE)
        )


def _build_folders(folder: Path, disk: Disk) -> Iterator[Path]:
    level = [
        folder / name for name in disk.listing(folder).folders if _BUILD_FOLDER.fullmatch(name)
    ]
    for _ in range(_BUILD_DEPTH):
        yield from level
        open_ = (each for each in level if DATABASE not in disk.listing(each).files)
        level = [each / name for each in open_ for name in disk.listing(each).folders]


def _lines(_: Path, text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]
