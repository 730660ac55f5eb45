"""Finds the file of the project that defines a symbol which the linker misses."""

from __future__ import annotations

from pathlib import Path

from scoplens.project.definers import DefiningFile, doubt_about, home_of
from scoplens.project.disk import real
from scoplens.project.index import index_of
from scoplens.syntax.written import Sort, read_written
from scoplens.toolchain.surrounding import saved_text
from scoplens.workspace import TranslationUnit


def defining_file(unit: TranslationUnit, symbol: str) -> DefiningFile:
    return home_of(unit, symbol) or _home_of_variable(unit, symbol)


def _home_of_variable(unit: TranslationUnit, name: str) -> DefiningFile:
    """The index lists only functions, so this reads the other C files that have the name."""
    index, own = index_of(unit), real(unit.source.path)

    def defines(path: Path) -> bool:
        if path == own or path.suffix != ".c" or (index.is_program(own) and index.is_program(path)):
            return False
        written = read_written(unit.workspace, saved_text(path)).named(name)
        found = (each for each in written if each.sort is Sort.VARIABLE and each.is_exported)
        return any(each.body or all(e.text != "extern" for e in each.head) for each in found)

    match list(filter(defines, index.mentioning(name))):
        case [path]:
            return doubt_about(index, own, path) or path
        case [first, second, *_]:
            return f"both {first.name} and {second.name} define it"
    return None
