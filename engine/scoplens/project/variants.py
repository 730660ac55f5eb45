"""The translation units that hold a file: its own entries in the build, and its includers'."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from scoplens.project.arguments import read_layer
from scoplens.project.builds import Build
from scoplens.project.configuration import is_excluded
from scoplens.project.database import Database
from scoplens.project.disk import Disk, real
from scoplens.project.includers import Project, includers, includes_itself
from scoplens.results.inputs import Source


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
