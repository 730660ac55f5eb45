"""Names for the variables that the fixes of one request declare."""

from __future__ import annotations

from scoplens.fixes.context import Context
from scoplens.syntax.names import FreshNames
from scoplens.syntax.tree import Function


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
