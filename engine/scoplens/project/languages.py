"""Tells C++ from C, by a file's name and by the command that compiles it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

CXX_SOURCES = (".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP", ".cppm", ".cu", ".mm")
CXX_HEADERS = (".hpp", ".hh", ".hxx", ".h++", ".H", ".tcc", ".ipp", ".tpp", ".cuh")


def is_cxx_command(programs: Sequence[str], arguments: Sequence[str], file: Path) -> bool:
    """`g++` and its kin compile a `.c` file as C++, unless they are given `-x c`."""
    if language := stated_language(arguments):
        return "c++" in language
    drivers = (os.path.basename(each) for each in programs if not each.endswith(".c"))
    return file.suffix in CXX_SOURCES or any("++" in name for name in drivers)


def stated_language(arguments: Sequence[str]) -> str | None:
    """That of the last `-x`."""
    language = None
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if word.startswith("-x") and (named := word[2:] or following) != "none":
            language = named if named.startswith(("c", "objective-c")) else language
    return language
