"""Puts together all that a project and its user say about one file, and the units that hold it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scoplens.project.arguments import Layer, read_layer
from scoplens.project.builds import Build, find_build
from scoplens.project.configuration import FilterChoice, find_configuration, is_excluded
from scoplens.project.database import Database
from scoplens.project.disk import Disk, absolute, real
from scoplens.project.guessing import guessed_flags
from scoplens.project.includers import (
    Project,
    cxx_user,
    included_c_files,
    includers,
    includes_itself,
    is_only_in_cxx,
    may_include_c,
)
from scoplens.project.tree import is_marked, is_shared, project_root
from scoplens.results.filters import Filter
from scoplens.results.inputs import Options, ProjectFiles, Source, Unit
from scoplens.toolchain.flags import ALSO_CXX, SEARCH_OPTIONS, Flag
from scoplens.toolchain.surrounding import saved_text

_RESTS_ON_CALLERS = re.compile(rb"scoplens-fix[^/]*\swhole-program\s")


@dataclass(frozen=True, slots=True)
class Given:
    """What the user gives directly. It has the last word."""

    origin: str
    options: Options
    build: Path | None = None
    """A build folder or compilation database, in place of the one that would be found."""
    choice: FilterChoice = field(default_factory=FilterChoice)
    includers: tuple[Path, ...] = ()
    """The files through which the user has asked for this one."""
    takes_folder: bool = False
    """Whether the files around it are its project, even if no build or repository says so."""


@dataclass(frozen=True, slots=True)
class Resolved:
    options: Options
    filter: Filter
    layers: tuple[Layer, ...]
    """Where the flags come from, the weakest source first."""
    project: Project
    configuration: Path | None
    unlisted_in: Path | None
    """The database that has no entry for the file, and lent it another's."""


def resolve(source: Source, given: Given, disk: Disk) -> Resolved:
    build = _build_of(absolute(source.path), given, disk)
    resolved = _with_build(source, given, build, disk)
    if source.path.suffix != ".c":
        return resolved
    units = tuple(dict.fromkeys(_units(source, given, resolved, disk)))
    return replace(resolved, options=replace(resolved.options, units=units))


def other_options(source: Source, given: Given, disk: Disk) -> dict[Options, str]:
    """Those with which the build also compiles the file, and where each comes from."""
    file = absolute(source.path)
    build = _build_of(file, given, disk)
    found: dict[Options, str] = {}
    for other in entries_of(file, build.database if build else None, disk):
        found.setdefault(_with_build(source, given, other, disk).options, other.layer.origin)
    found.pop(_with_build(source, given, build, disk).options, None)
    return found


def included_by(source: Source, given: Given, disk: Disk) -> list[Path]:
    """The other `.c` files that it may include."""
    file = absolute(source.path)
    build = _build_of(file, given, disk)
    project = Project(project_root(file, disk), build.database if build else None)
    if not may_include_c(file, project, disk):
        return []
    flags = merged(_with_build(source, given, build, disk).layers)
    return included_c_files(source, flags, disk)


def _units(source: Source, given: Given, resolved: Resolved, disk: Disk) -> Iterator[Unit]:
    # Its C++ users see what a fix writes, through whichever unit that is proven.
    shared = [flag for flag in resolved.options.flags if flag == ALSO_CXX]
    for main in main_files(source, resolved.project, disk):
        if main.path == real(source.path):
            yield Unit(main.path, resolved.options.flags, main.is_built)
        elif disk.is_file(main.path):
            for options in _options_of(main.path, replace(given, includers=()), disk):
                yield Unit(main.path, (*options.flags, *shared), main.is_built)


def _options_of(file: Path, given: Given, disk: Disk) -> list[Options]:
    source = Source(file, saved_text(file))
    first = _with_build(source, given, _build_of(file, given, disk), disk).options
    return [first, *other_options(source, given, disk)]


def _build_of(file: Path, given: Given, disk: Disk) -> Build | None:
    configuration = find_configuration(file, disk)
    configured = configuration.compile_commands if configuration else None
    named = absolute(given.build) if given.build else configured
    return find_build(file, project_root(file, disk), named, disk)


def _with_build(source: Source, given: Given, build: Build | None, disk: Disk) -> Resolved:
    file = absolute(source.path)
    root = project_root(file, disk)
    configuration = find_configuration(file, disk)
    layers = [build.layer] if build else []
    filter_ = Filter()
    if configuration:
        for section in configuration.sections_for(file):
            layers = [layer.without(section.removed_flags) for layer in layers]
            filter_ = section.choice.over(filter_)
            folder = configuration.path.parent
            layers.append(read_layer(section.origin, section.flags, folder, disk))
    project = Project(root, build.database if build else None, given.includers)
    if user := cxx_user(source, project, disk):
        is_cxx = build is not None and build.is_borrowed and is_only_in_cxx(file, project, disk)
        layers.append(Layer(user, (Flag("-x", "c++") if is_cxx else Flag(ALSO_CXX),)))
    layers.append(read_layer(given.origin, given.options.flags, Path(), disk))
    is_whole = given.options.whole_program or bool(configuration and configuration.whole_program)
    takes_folder = given.takes_folder or is_whole or _RESTS_ON_CALLERS.search(source.text)
    files = _project_files(project, layers[-1], disk, bool(takes_folder))
    if build is None or build.is_borrowed:
        guessed = guessed_flags(source, merged(layers), root, disk)
        layers.insert(0, Layer("guessing", tuple(guessed)))
    flags = tuple(flag.word for flag in merged(layers))
    return Resolved(
        replace(given.options, flags=flags, project=files, whole_program=is_whole),
        given.choice.over(filter_),
        tuple(layer for layer in layers if layer.flags),
        project,
        configuration.path if configuration else None,
        build.database.path if build and build.is_borrowed and build.database else None,
    )


def _project_files(
    project: Project, given: Layer, disk: Disk, takes_folder: bool
) -> ProjectFiles | None:
    """Files that merely lie in one folder need have nothing to do with each other."""
    root, database = project.root, project.database
    if database is None and (is_shared(root) or not (takes_folder or is_marked(root, disk))):
        return None
    flags = tuple(flag.word for flag in given.flags if flag.is_kept)
    return ProjectFiles(root, database.path if database else None, flags)


def merged(layers: Sequence[Layer]) -> list[Flag]:
    """The kept flags. A stronger source's come later, but its folders are searched earlier."""
    kept = [[flag for flag in layer.flags if flag.is_kept] for layer in layers]
    folders = [flag for flags in reversed(kept) for flag in flags if flag.option in SEARCH_OPTIONS]
    return folders + [flag for flags in kept for flag in flags if flag.option not in SEARCH_OPTIONS]


@dataclass(frozen=True, slots=True)
class MainFile:
    path: Path
    is_built: bool
    """If not, it may be no more than a part of another."""


def entries_of(file: Path, database: Database | None, disk: Disk) -> Iterator[Build]:
    """A command that compiles it as C++ counts for its macros, so its language is left out."""
    if database is None:
        return
    for command in database.entries.get(real(file.parent) / file.name, ()):
        origin = f"the command for {command.file.name} in {database.path}"
        layer = read_layer(origin, command.arguments(), command.folder, disk)
        yield Build(layer.without(["-x*"]), database)


def main_files(source: Source, project: Project, disk: Disk) -> list[MainFile]:
    """Those of the units that may hold a C file. There are none unless something includes it."""
    file = real(source.path)
    including = [each for each in includers(file, project, disk) if each.suffix == ".c"]
    including = [each for each in including if not is_excluded(each, disk)]
    if not including and not includes_itself(source):
        return []
    commands = project.database.commands if project.database else {}
    if built := [each for each in (file, *including) if each in commands]:
        asked = [each for each in including if each in project.others and each not in built]
        return [MainFile(each, each in built) for each in (*built, *asked)]
    surveyed = replace(project, others=())
    outermost = [each for each in including if not includers(each, surveyed, disk)]
    return [MainFile(each, not including or each in outermost) for each in (file, *including)]
