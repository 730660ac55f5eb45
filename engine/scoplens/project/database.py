"""Reads `compile_commands.json`, and picks the command for a file."""

from __future__ import annotations

import json
import os
import re
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scoplens.project.arguments import split_command
from scoplens.project.disk import shared_depth
from scoplens.results.inputs import ScoplensError
from scoplens.toolchain.compilers import Family, compiler_named
from scoplens.toolchain.flags import COMPILER, dialect
from scoplens.toolchain.languages import CXX_SOURCES, is_cxx
from scoplens.workspace import Workspace, query

_MAYBE_CXX = re.compile(r"\+\+[\w.-]*+(?!/)")
_FRONT_END_FLAGS = {"-triple": "--target", "-relaxed-aliasing": "-fno-strict-aliasing"}


@dataclass(frozen=True, slots=True)
class Command:
    file: Path
    folder: Path
    line: str | tuple[str, ...]
    """As the database has it, since splitting thousands of them is slow."""

    def arguments(self) -> list[str]:
        """With flags for what the compiler's name says, in place of it and its wrappers."""
        programs, arguments = self._words()
        names = list(map(_program_name, programs))
        compilers = map(compiler_named, names)
        known = (e for e in compilers if e.family is not Family.UNKNOWN or e.prefix or e.is_foreign)
        if arguments[:1] == ["-cc1"]:
            arguments = list(_for_the_driver(arguments))
        return [
            *(f"{COMPILER}{each.name}" for each in known),
            # g++ and its kin compile even a .c file as C++.
            *("-xc++" for name in names if "++" in name and not name.endswith(".c")),
            *arguments,
        ]

    @property
    def is_cxx(self) -> bool:
        """Few commands need to be split for this. One that cannot be fails when it is used."""
        language = None
        if _MAYBE_CXX.search(str(self.line)) or self.file.suffix != ".c":
            with suppress(ScoplensError):
                language = dialect(self.arguments()).language
        return is_cxx(self.file, language)

    @property
    def is_front_end(self) -> bool:
        """Bear also records the command that the compiler's driver runs, in flags of its own."""
        if "cc1" not in str(self.line):
            return False
        with suppress(ScoplensError):
            programs, arguments = self._words()
            return arguments[:1] == ["-cc1"] or "cc1" in map(os.path.basename, programs)
        return False

    def _words(self) -> tuple[list[str], list[str]]:
        """The words before the first flag, and the rest."""
        try:
            words = split_command(self.line) if isinstance(self.line, str) else list(self.line)
        except ScoplensError as error:
            raise ScoplensError(f"Cannot read the command for '{self.file}': {error}") from error
        first = next((n for n, word in enumerate(words) if word.startswith(("-", "@"))), len(words))
        return words[:first], words[first:]


def _for_the_driver(arguments: list[str]) -> Iterator[str]:
    words = iter(arguments)
    for word in words:
        if word == "-target-feature":
            feature = next(words, "")
            yield f"-m{'no-' if feature.startswith('-') else ''}{feature[1:]}"
        elif word == "-target-cpu":
            cpu = next(words, "")
            yield f"-march={cpu}"
        else:
            yield _FRONT_END_FLAGS.get(word, word)


def _program_name(word: str) -> str:
    """CMake writes `/usr/bin/cc`, which is a link to the compiler under its full name."""
    name = os.path.basename(word)
    if name in ("cc", "gcc", "clang") and os.path.isabs(word) and "\0" not in word:
        linked = os.path.basename(os.path.realpath(word))
        name = name if compiler_named(linked).family is Family.UNKNOWN else linked
    return name.removeprefix(f"{sysconfig.get_config_var('MULTIARCH')}-")


@dataclass(frozen=True, slots=True, eq=False)
class Database:
    path: Path
    commands: dict[Path, Command]
    """The first command that compiles each C file as C, by its path without symbolic links."""
    entries: dict[Path, list[Command]]
    """All the commands for each C or C++ file, likewise."""


@query(keep=64)
def nearest_command(_: Workspace, database: Database, file: Path, within: Path) -> Command | None:
    """The command to borrow for a file that has none, such as a header."""

    def likeness(other: Path) -> tuple[bool, int, int]:
        return other.stem == file.stem, shared_depth(other, file), -len(other.parts)

    others = (other for other in database.commands if other.is_relative_to(within))
    best = max(others, key=likeness, default=None)
    return database.commands[best] if best else None


def read_database(path: Path, text: str) -> Database:
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise ScoplensError(f"{path}:{error.lineno}: This is not JSON: {error.msg}.") from error
    except RecursionError:
        raise ScoplensError(f"{path}: This is nested too deeply.") from None
    if not isinstance(entries, list):
        raise ScoplensError(f"{path}: A compilation database must be a list of commands.")
    real_folder = cache(os.path.realpath)
    commands: dict[Path, Command] = {}
    kept: dict[Path, list[Command]] = {}
    for number, entry in enumerate(entries, 1):
        command = _command(entry, Path(real_folder(path.parent)))
        if command is None or "\0" in str(command.folder / command.file):
            raise ScoplensError(
                f"{path}: Entry {number} needs the texts 'directory' and 'file', and either the "
                "text 'command' or the list 'arguments'."
            )
        if command.file.suffix in (".c", *CXX_SOURCES):
            identity = Path(real_folder(command.file.parent), command.file.name)
            kept.setdefault(identity, []).append(command)
    for identity, its_own in kept.items():
        its_own[:] = [each for each in its_own if not each.is_front_end] or its_own
        if identity.suffix == ".c" and (as_c := [e for e in its_own if not e.is_cxx]):
            commands[identity] = as_c[0]
    return Database(path, commands, kept)


def _command(entry: object, base: Path) -> Command | None:
    line: str | tuple[str, ...]
    match entry:
        case {"arguments": [*words]} if all(isinstance(word, str) for word in words):
            line = tuple(words)
        case {"command": str(text)}:
            line = text
        case _:
            return None
    match entry:
        case {"directory": str(folder), "file": str(file)}:
            return Command(base / folder / file, base / folder, line)
    return None
