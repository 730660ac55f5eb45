"""Names for the variables that fixes declare, which neither hide nor are hidden by anything."""

from __future__ import annotations

from itertools import count

from scoplens.fixes.context import Context
from scoplens.syntax.macros import is_macro
from scoplens.syntax.outline import plain_names, read_outline
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import KEYWORDS
from scoplens.syntax.tree import Function
from scoplens.workspace import TranslationUnit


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


class Namer:
    """A preview only needs to know that there is an edit, so it skips the search for macros."""

    def __init__(self, context: Context, *, is_preview: bool = False) -> None:
        self._context, self._is_preview = context, is_preview
        self._names: dict[str, FreshNames] = {}

    def fresh(self, function: Function, wish: str) -> str:
        """One that no other fix in the function gets."""
        return wish if self._is_preview else self._of(function).fresh(wish)

    def is_free(self, function: Function, name: str) -> bool:
        return self._of(function).is_free(name)

    def index(self, function: Function) -> str:
        """For the counter of a new `for`, which several loops may share."""
        if self._is_preview:
            return "iteration"
        names = self._of(function)
        return next(filter(names.is_free, ("i", "j", "k")), None) or names.fresh("iteration")

    def _of(self, function: Function) -> FreshNames:
        if function.name not in self._names:
            context = self._context
            self._names[function.name] = FreshNames(context.unit, function)
        return self._names[function.name]
