"""Guesses the flags without which a file would not compile, where no build states them."""

from __future__ import annotations

import platform
import re
from collections.abc import Sequence
from pathlib import Path

from scoplens.project.disk import Disk
from scoplens.project.includes import comes_with_the_system, lookups, own_includes
from scoplens.project.tree import folders_holding
from scoplens.results.inputs import Source
from scoplens.toolchain.flags import Flag

_INTRINSIC = re.compile(rb"_mm(256|512|)_\w+\s*\(")
_CHOOSES_ITS_INSTRUCTIONS = re.compile(rb"\b__(?:AVX|SS+E|FMA)\w*__\b|\b_*target_*\s*\(\s*\"")


def guessed_flags(source: Source, known: Sequence[Flag], root: Path, disk: Disk) -> list[Flag]:
    return [*_include_folders(source, known, root, disk), *_instruction_set(source.text, known)]


def clues(source: Source) -> object:
    """All that the flags take from a file's text. Most edits leave it equal."""
    return own_includes(source), b"__cplusplus" in source.text, _instruction_set(source.text, ())


def _include_folders(source: Source, known: Sequence[Flag], root: Path, disk: Disk) -> list[Flag]:
    guessed: list[Flag] = []
    hopeless: set[str] = set()
    while flag := _next_folder(source, [*known, *guessed], root, disk, hopeless):
        guessed.append(flag)
    if not any(flag.option == "-iquote" for flag in guessed):
        return guessed
    # -iquote is searched before -I, yet a folder that the user names must beat a guess.
    return [*(Flag("-iquote", flag.value) for flag in known if flag.option == "-I"), *guessed]


def _next_folder(
    source: Source, flags: Sequence[Flag], root: Path, disk: Disk, hopeless: set[str]
) -> Flag | None:
    for lookup in lookups(source, flags, disk):
        name = lookup.include.name
        if lookup.found or name in hopeless or comes_with_the_system(name):
            continue
        if folders := folders_holding(name, lookup.includer, root, disk):
            # Unlike -I, neither lets a `compat/unistd.h` hide the system's <unistd.h>.
            return Flag("-iquote" if lookup.include.is_quoted else "-idirafter", str(folders[0]))
        hopeless.add(name)
    return None


def _instruction_set(text: bytes, known: Sequence[Flag]) -> list[Flag]:
    """A file that calls `_mm256_add_ps` whatever the machine must be built for one that has it."""
    if (
        platform.machine() != "x86_64"
        or any(flag.option.startswith(("-m", "--target=")) for flag in known)
        or not (widths := set(_INTRINSIC.findall(text)))
        or _CHOOSES_ITS_INSTRUCTIONS.search(text)
    ):
        return []
    return [Flag("-march=x86-64-v4" if b"512" in widths else "-march=x86-64-v3")]
