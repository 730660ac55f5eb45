"""Finds the files of a project that may include a `.c` file, without a preprocessor."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from scoplens.project.database import Database
from scoplens.project.disk import Disk, absolute, real
from scoplens.project.languages import CXX_HEADERS, CXX_SOURCES
from scoplens.project.tree import project_folders
from scoplens.results.inputs import ScoplensError, Source

_MOST_FILES = 4000
"""Beyond those of the build."""
_SUFFIXES = (".c", ".h", ".inc", *CXX_SOURCES, *CXX_HEADERS)
# `#include TEMPLATE` gets its name from a `#define`.
_NAMED = re.compile(
    r'#[ \t]*(?:include[ \t]*["<]|define[ \t]+\w+[ \t]+"(?=[^"\n]+\.c"))([^">\n\0]+)'
)


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    database: Database | None


def includers(file: Path, project: Project, disk: Disk) -> list[Path]:
    """The files that name it in an `#include`, directly or through others."""
    found = [real(file)]
    for included in found:
        naming = disk.survey(_naming_c if included.suffix == ".c" else _naming_any, project)
        for includer, name in naming.get(included.name, ()):
            if includer not in found and _may_mean(name, includer, included, disk):
                found.append(includer)
    return found[1:]


def cxx_user(source: Source, project: Project, disk: Disk) -> str | None:
    """What shows that the file may also be compiled as C++, if anything does."""
    file = absolute(source.path)
    if file.suffix == ".h":
        # A header that is ready for C++ has users outside the project too.
        if b"__cplusplus" in source.text:
            return "its test of __cplusplus"
    elif file.suffix != ".c":
        return None
    entries = project.database.entries if project.database else {}
    for each in (real(file), *includers(file, project, disk)):
        if each.suffix in (*CXX_SOURCES, *CXX_HEADERS):
            return str(each)
        with suppress(ScoplensError):
            if any(command.is_cxx for command in entries.get(each, ())):
                return f"a C++ command for {each.name}"
    return None


def _may_mean(name: str, includer: Path, file: Path, disk: Disk) -> bool:
    if disk.is_file(beside := includer.parent / name):
        return real(beside) == file
    parts = tuple(part for part in PurePosixPath(name).parts if part != "..")
    return file.parts[-len(parts) :] == parts


_Naming = dict[str, list[tuple[Path, str]]]
"""By a file's base name: each file that includes one of that name, and how it spells it."""


def _naming_c(project: Project, disk: Disk) -> _Naming:
    return _naming(project, disk, only_c=True)


def _naming_any(project: Project, disk: Disk) -> _Naming:
    return _naming(project, disk, only_c=False)


def _naming(project: Project, disk: Disk, only_c: bool) -> _Naming:
    built = project.database.entries if project.database else ()
    naming: _Naming = {}
    for file in dict.fromkeys((*built, *islice(_files(real(project.root), disk), _MOST_FILES))):
        with suppress(ScoplensError):  # The build has yet to make that file.
            for name in disk.parsed(file, _c_names if only_c else _names):
                naming.setdefault(name.rpartition("/")[2], []).append((file, name))
    return naming


def _files(root: Path, disk: Disk) -> Iterator[Path]:
    for folder in project_folders(root, disk):
        names = disk.listing(folder).files
        yield from (folder / name for name in names if name.endswith(_SUFFIXES))


def _names(_: Path, text: str) -> list[str]:
    return _NAMED.findall(text)


def _c_names(path: Path, text: str) -> list[str]:
    """Far quicker, as few files have any."""
    return _names(path, text) if '.c"' in text or ".c>" in text else []
