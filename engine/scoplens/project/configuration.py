"""A project's `.scoplens.yaml`, and what a source of settings says about the remarks to show."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scoplens.project.disk import Disk
from scoplens.project.tree import CONFIGURATION
from scoplens.results.filters import Filter, Level
from scoplens.results.inputs import ScoplensError
from scoplens.results.reports import Code

_Patterns = Callable[[Path], bool]


@dataclass(frozen=True, slots=True)
class FilterChoice:
    """None leaves that part to a weaker source."""

    level: Level | None = None
    select: frozenset[Code] | None = None
    ignore: frozenset[Code] | None = None

    def over(self, weaker: Filter) -> Filter:
        """A stronger `select` also ends a weaker source's `ignore` of those codes."""
        still_ignored = weaker.ignore - (self.select or frozenset())
        return Filter(
            self.level or weaker.level,
            weaker.select if self.select is None else self.select,
            still_ignored | (self.ignore or frozenset()),
        )


@dataclass(frozen=True, slots=True)
class ConfigSection:
    origin: str
    covers: _Patterns
    flags: tuple[str, ...]
    removed_flags: tuple[str, ...]
    choice: FilterChoice


@dataclass(frozen=True, slots=True)
class Configuration:
    path: Path
    compile_commands: Path | None
    excludes: _Patterns
    sections: tuple[ConfigSection, ...]
    """The file's top level, then its overrides."""
    whole_program: bool

    def sections_for(self, file: Path) -> Iterator[ConfigSection]:
        return (section for section in self.sections if section.covers(file))


def is_excluded(file: Path, disk: Disk) -> bool:
    configuration = find_configuration(file, disk)
    return configuration is not None and configuration.excludes(file)


def find_configuration(file: Path, disk: Disk) -> Configuration | None:
    """The nearest one in the folders around the file, whose path is absolute."""
    for folder in file.parents:
        if disk.stamp(folder / CONFIGURATION):
            return disk.parsed(folder / CONFIGURATION, _read)
        if disk.is_file(misnamed := folder / ".scoplens.yml"):
            raise ScoplensError(f"'{misnamed}' is not read. Rename it to {CONFIGURATION}.")
    return None


def _read(path: Path, text: str) -> Configuration:
    # Its libraries take longer to import than a small file takes to analyse.
    from scoplens.project.validation import read_valid

    data = read_valid(path, text)
    overrides = [
        _section(
            f"{path} (override for {', '.join(each['paths'])})",
            _patterns(path, each["paths"]),
            each,
        )
        for each in data.get("overrides", ())
    ]
    build = data.get("compile-commands")
    return Configuration(
        path,
        path.parent / build if build else None,
        _patterns(path, data.get("exclude", [])),
        (_section(str(path), lambda _: True, data), *overrides),
        data.get("whole-program", False),
    )


def _section(origin: str, covers: _Patterns, data: dict[str, Any]) -> ConfigSection:
    flags, removed = (tuple(data.get(key, ())) for key in ("flags", "remove-flags"))
    select, ignore = (
        frozenset(map(Code, data[key])) if key in data else None for key in ("select", "ignore")
    )
    level = Level(data["level"]) if "level" in data else None
    return ConfigSection(origin, covers, flags, removed, FilterChoice(level, select, ignore))


def _patterns(path: Path, lines: list[str]) -> _Patterns:
    from pathspec import GitIgnoreSpec

    try:
        # To git, `./src` matches nothing.
        spec = GitIgnoreSpec.from_lines(line[1:] if line[:2] == "./" else line for line in lines)
    except ValueError as error:
        raise ScoplensError(f"{path}: {error}.") from error
    return lambda file: spec.match_file(file.relative_to(path.parent))
