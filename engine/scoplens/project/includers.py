"""Finds the files of a project that may include a `.c` file, without a preprocessor."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from scoplens.project.database import Database
from scoplens.project.disk import Disk, absolute, real
from scoplens.project.includes import lookups
from scoplens.project.tree import folders_above, project_folders
from scoplens.results.inputs import ScoplensError, Source
from scoplens.toolchain.flags import Flag
from scoplens.toolchain.languages import CXX_HEADERS, CXX_SOURCES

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
    others: tuple[Path, ...] = ()
    """Files that are known to include one of its own, wherever they lie."""


def includers(file: Path, project: Project, disk: Disk) -> list[Path]:
    """The files that name it in an `#include`, directly or through others."""
    found = list(dict.fromkeys((real(file), *project.others)))
    seen = set(found)
    for included in found:
        look = _naming_c if included.suffix == ".c" else _naming_any
        naming = disk.survey(look, replace(project, others=()))
        for includer, name in naming.get(included.name, ()):
            if includer not in seen and _may_mean(name, includer, included, disk):
                seen.add(includer)
                found.append(includer)
    return found[1:]


def may_include_c(file: Path, project: Project, disk: Disk) -> bool:
    """Whether it, or any header, names a `.c` file. Most files need no closer look."""
    naming = (each for listed in disk.survey(_naming_c, project).values() for each, _ in listed)
    identity = real(file)
    return any(each == identity or each.suffix in (".h", ".inc") for each in naming)


def included_c_files(source: Source, flags: Sequence[Flag], disk: Disk) -> list[Path]:
    """The others that it names in an `#include`, directly or not."""
    reached = [each.found for each in lookups(source, flags, disk) if each.found]
    found = list(reached)
    for file in (source.path, *reached):
        with suppress(ScoplensError):
            found += (file.parent / name for name in disk.parsed_source(file, _c_names))
    files = (real(each) for each in found if each.suffix == ".c" and disk.is_file(each))
    return [each for each in dict.fromkeys(files) if each != real(source.path)]


def includes_itself(source: Source) -> bool:
    name = re.escape(os.fsencode(source.path.name))
    return bool(re.search(rb'include[ \t]*(?:__FILE__|"(?:[^"\n]*/)?%s")' % name, source.text))


def is_only_in_cxx(file: Path, project: Project, disk: Disk) -> bool:
    """Whether the build compiles a `.c` file only through C++ files that include it."""
    if project.database is None or file.suffix != ".c":
        return False
    holding = (real(file), *includers(file, project, disk))
    built = [each for each in holding if each in project.database.entries]
    return bool(built) and not any(each in project.database.commands for each in built)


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
            for name in disk.parsed_source(file, _c_names if only_c else _names):
                naming.setdefault(name.rpartition("/")[2], []).append((file, name))
    return naming


def _files(root: Path, disk: Disk) -> Iterator[Path]:
    for folder in chain(folders_above(root, disk), project_folders(root, disk)):
        names = disk.listing(folder).files
        yield from (folder / name for name in names if name.endswith(_SUFFIXES))


def _names(_: Path, text: str) -> list[str]:
    return _NAMED.findall(text)


def _c_names(path: Path, text: str) -> list[str]:
    """Far quicker, as few files have any."""
    names = _names(path, text) if '.c"' in text or ".c>" in text else []
    return [name for name in names if name.endswith(".c")]
