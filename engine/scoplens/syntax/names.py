"""New names for a function, which neither hide nor are hidden by anything."""

from __future__ import annotations

import re
from itertools import count

from scoplens.syntax.outline import plain_names, read_outline
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import KEYWORDS, decode
from scoplens.syntax.tree import Function
from scoplens.toolchain.compiling import macro_definitions
from scoplens.workspace import TranslationUnit, query

_DEFINED = re.compile(r"^#define ([^\s(]+)", re.MULTILINE)
_REPLACED = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?![\w(])(?![ \t]+\1\s*$)", re.MULTILINE)


class FreshNames:
    """Hands out each name once: none that the function uses, nor a global's, nor a macro's."""

    def __init__(self, unit: TranslationUnit, function: Function) -> None:
        self._unit = unit
        text = function.text
        whole = function.definition.range or Range(0, len(text.data))
        self._taken = {*KEYWORDS, *plain_names(text.code_in(whole))}
        for token in text.directives:
            if text.directive_name(token) == "define":
                self._taken.update(word.text for word in text.directive_words(token)[1:2])
        if outline := read_outline(unit):
            self._taken |= outline.global_names
            if expanded := outline.find(function.name):
                self._taken |= expanded.mentions

    def is_free(self, name: str) -> bool:
        return name not in self._taken and not is_macro(self._unit, name)

    def fresh(self, *wishes: str) -> str:
        """The first of the wishes that is free, or else the last with a number."""
        numbered = (f"{wishes[-1]}{number}" for number in count(2))
        name = next(filter(self.is_free, wishes), None) or next(filter(self.is_free, numbered))
        self._taken.add(name)
        return name


def is_macro(unit: TranslationUnit, name: str) -> bool:
    return name in _macros(unit)


@query(keep=8)
def replaced_names(unit: TranslationUnit) -> frozenset[str]:
    """The macros without parameters, of any part of the file, that stand for something else."""
    return frozenset(_REPLACED.findall(decode(macro_definitions(unit) + unit.source.text)))


@query(keep=8)
def _macros(unit: TranslationUnit) -> frozenset[str]:
    return frozenset(_DEFINED.findall(decode(macro_definitions(unit))))
