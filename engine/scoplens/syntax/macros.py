"""What the macros in a piece of text are made of."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from scoplens.graphs import reachable
from scoplens.syntax.tokens import decode
from scoplens.toolchain.compiling import macro_definitions
from scoplens.workspace import TranslationUnit, query

_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\r?\n|.)*)", re.MULTILINE)
_WORD = re.compile(r"\w+|##")


def words_behind(unit: TranslationUnit, names: Iterable[str]) -> set[str]:
    """The names, and each word and `##` in the macros that they lead to, in any definition."""
    definitions = _definitions(unit)
    return set(reachable(names, lambda word: _WORD.findall(definitions.get(word, ""))))


@query(keep=8)
def _definitions(unit: TranslationUnit) -> Mapping[str, str]:
    found: dict[str, str] = {}
    for name, rest in _DEFINITION.findall(decode(macro_definitions(unit) + unit.source.text)):
        found[name] = f"{found.get(name, '')} {rest}"
    return found
