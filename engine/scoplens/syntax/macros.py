"""Which names are macros, and what those are made of."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from scoplens.graphs import reachable
from scoplens.syntax.tokens import decode
from scoplens.toolchain.compiling import macro_definitions
from scoplens.workspace import TranslationUnit, query

_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\r?\n|.)*)", re.MULTILINE)
_IN_FORCE = re.compile(r"^#define ([^\s(]+)(.*)", re.MULTILINE)
_REPLACED = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?![\w(])(?![ \t]+\1\s*$)", re.MULTILINE)
_WORD = re.compile(r"\w+|##")


def words_behind(unit: TranslationUnit, names: Iterable[str]) -> set[str]:
    """The names, and each word and `##` in the macros that they lead to, in any definition."""
    definitions = _definitions(unit)
    return set(reachable(names, lambda word: _WORD.findall(definitions.get(word, ""))))


def is_macro(unit: TranslationUnit, name: str) -> bool:
    return name in _in_force(unit)


@query(keep=8)
def replaced_names(unit: TranslationUnit) -> frozenset[str]:
    """The macros without parameters, of any part of the file, that stand for something else."""
    return frozenset(_REPLACED.findall(decode(macro_definitions(unit) + unit.source.text)))


def macro_expansion(unit: TranslationUnit, name: str) -> list[str]:
    """The tokens that a macro without parameters stands for at the end of the file."""
    macros = _in_force(unit)

    def expand(word: str, active: frozenset[str]) -> list[str]:
        if word in active or word not in macros or macros[word].startswith("("):
            return [word]
        parts = re.findall(r"\w+|\S", macros[word])
        return [each for part in parts for each in expand(part, active | {word})]

    return expand(name, frozenset())


@query(keep=8)
def _in_force(unit: TranslationUnit) -> Mapping[str, str]:
    """What follows the name of each macro at the end of the file."""
    return dict(_IN_FORCE.findall(decode(macro_definitions(unit))))


@query(keep=8)
def _definitions(unit: TranslationUnit) -> Mapping[str, str]:
    found: dict[str, str] = {}
    for name, rest in _DEFINITION.findall(decode(macro_definitions(unit) + unit.source.text)):
        found[name] = f"{found.get(name, '')} {rest}"
    return found
