"""Turns the arguments that one source gives a file into flags."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from scoplens.project.disk import Disk
from scoplens.results.inputs import ScoplensError
from scoplens.toolchain.compilers import compiler_named
from scoplens.toolchain.flags import COMPILER, Flag, read_flags

_MOST_RESPONSE_FILES = 256


@dataclass(frozen=True, slots=True)
class Layer:
    """The flags from one source, dropped ones included."""

    origin: str
    flags: tuple[Flag, ...]

    def without(self, patterns: Sequence[str]) -> Layer:
        """With those flags dropped that match one of the shell patterns."""

        def checked(flag: Flag) -> Flag:
            matches = any(fnmatchcase(flag.word, pattern) for pattern in patterns)
            return replace(flag, is_kept=False) if matches else flag

        return Layer(self.origin, tuple(map(checked, self.flags)))


def read_layer(origin: str, arguments: Sequence[str], folder: Path, disk: Disk) -> Layer:
    """`folder` is where relative paths start, those of response files and in them too."""
    try:
        flags = list(read_flags(list(_expanded(arguments, folder, disk)), folder))
    except ScoplensError as error:
        raise ScoplensError(f"{origin}: {error}") from error
    return Layer(origin, tuple(_with_targets(flags)))


def _with_targets(flags: Sequence[Flag]) -> Iterator[Flag]:
    """A cross-compiler's name stands for `--target`."""
    words = [flag.word for flag in flags]
    for flag in flags:
        yield flag
        if flag.option == COMPILER and (target := compiler_named(flag.value).target(words)):
            yield from read_flags([f"--target={target}"], Path())


def split_command(command: str) -> list[str]:
    """The words that a shell would make of it, if it expanded nothing."""
    try:
        return shlex.split(command)
    except ValueError as error:
        raise ScoplensError(f"its quotes do not match ({str(error).lower()}).") from error


def _expanded(arguments: Sequence[str], folder: Path, disk: Disk) -> Iterator[str]:
    waiting, files = list(reversed(arguments)), 0
    while waiting:
        argument = waiting.pop()
        if "\0" in argument:
            raise ScoplensError("A flag holds a NUL character. Is its file saved as UTF-16?")
        if not argument.startswith("@"):
            yield argument
        elif (files := files + 1) > _MOST_RESPONSE_FILES:
            raise ScoplensError(f"The response file '{argument[1:]}' seems to include itself.")
        else:
            waiting += reversed(disk.parsed(folder / argument[1:], _response_file))


def _response_file(path: Path, text: str) -> list[str]:
    try:
        return split_command(text.replace("\\\n", ""))
    except ScoplensError as error:
        raise ScoplensError(f"Cannot read '{path}': {error}") from error
