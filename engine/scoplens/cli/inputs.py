"""The files for which the paths of `scoplens check` stand."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from scoplens.cli.output import shortened
from scoplens.cli.reading import read_source
from scoplens.project.builds import named_file
from scoplens.project.configuration import is_excluded
from scoplens.project.database import read_database
from scoplens.project.disk import Disk, absolute, real
from scoplens.project.resolution import Given, included_by
from scoplens.project.tree import DATABASE
from scoplens.results.inputs import ScoplensError


class Origin(Enum):
    NAMED = auto()
    LISTED = auto()
    """In a folder or a database. It is passed over if the build compiles it as C++."""
    INCLUDED = auto()
    """It is passed over if no `#include` of it is reached."""


@dataclass(frozen=True, slots=True)
class Input:
    path: Path
    given: Given
    origin: Origin


def files_to_check(paths: Sequence[Path], given: Given, disk: Disk) -> list[Input]:
    """Each file once, in order, and then the `.c` files that they include.

    With no paths, they are those of the database that `given` names.
    """
    build = given.build and named_file(given.build, disk)
    if build and not paths:
        paths = [build.parent if build.suffix == ".txt" else build]
    files: dict[Path, Input] = {}
    for path in paths:
        for each in _expanded(path, given, disk):
            files.setdefault(real(each.path), each)
    if not files:
        places = " or ".join(f"'{path}'" for path in paths)
        builds = [path for path in paths if disk.is_file(path / DATABASE)]
        hint = f" For the files of a build, use -p '{builds[0]}'." if builds else ""
        raise ScoplensError(f"There is no .c file under {places}, or each one is excluded.{hint}")
    for includer, each in list(files.items()):
        for file in _included(each, disk):
            old = files.get(file, Input(shortened(file), each.given, Origin.INCLUDED))
            includers = (*old.given.includers, includer)
            files[file] = replace(old, given=replace(old.given, includers=includers))
    return list(files.values())


def _included(file: Input, disk: Disk) -> list[Path]:
    if file.path.suffix != ".c":
        return []
    try:
        found = included_by(read_source(file.path), file.given, disk)
    except ScoplensError:
        return []  # The same fault is reported when the file's turn comes.
    return [each for each in found if not is_excluded(each, disk)]


def _expanded(path: Path, given: Given, disk: Disk) -> Iterator[Input]:
    if disk.is_folder(path):
        files = sorted(_walk(path, disk))
    elif path.suffix == ".json":
        files = sorted(map(shortened, disk.parsed(absolute(path), read_database).commands))
        given = replace(given, build=path)
    else:
        yield Input(path, given, Origin.NAMED)
        return
    for file in files:
        if not is_excluded(absolute(file), disk):
            yield Input(file, given, Origin.LISTED)


def _walk(folder: Path, disk: Disk) -> Iterator[Path]:
    listing = disk.listing(folder)
    yield from (folder / name for name in listing.files if name.endswith(".c"))
    for name in listing.folders:
        if not _is_made_by_a_build(folder / name):
            yield from _walk(folder / name, disk)


def _is_made_by_a_build(folder: Path) -> bool:
    """CMake and Meson leave their probes of the compiler there, and the projects they download."""
    return folder.name in ("CMakeFiles", "meson-private") or (
        os.path.exists(folder / "CMakeCache.txt") and not os.path.exists(folder / "CMakeLists.txt")
    )
