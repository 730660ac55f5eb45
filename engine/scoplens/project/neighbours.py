"""Reads the other C and C++ files of a file's project."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from pathlib import Path

from scoplens.project.builds import find_build
from scoplens.project.disk import Disk, absolute, real, shared_depth
from scoplens.project.resolution import Given
from scoplens.project.tree import project_folders, project_root
from scoplens.results.inputs import ScoplensError, Source
from scoplens.toolchain.languages import CXX_HEADERS, CXX_SOURCES

_MOST_FILES = 4000
_SUFFIXES = (".c", ".h", ".inc", ".cu", *CXX_SOURCES, *CXX_HEADERS)


def neighbours(source: Source, given: Given, disk: Disk) -> tuple[Source, ...]:
    """Those of its build and those under its root, the nearest first."""
    file = absolute(source.path)
    root = project_root(file, disk)
    build = find_build(file, root, given.build and absolute(given.build), disk)
    paths = list(build.database.entries) if build and build.database else []
    for folder in project_folders(real(root), disk):
        paths += (folder / name for name in disk.listing(folder).files if name.endswith(_SUFFIXES))
    identity = real(file)
    nearest = sorted(dict.fromkeys(paths), key=lambda each: -shared_depth(each, identity))
    found = []
    for path in islice(nearest, _MOST_FILES):
        with suppress(ScoplensError):  # The build has yet to make that file.
            if real(path) != identity:
                found.append(disk.parsed(path, _source))
    return tuple(found)


def _source(path: Path, text: str) -> Source:
    return Source(path, text.encode("utf-8", "surrogateescape"))
