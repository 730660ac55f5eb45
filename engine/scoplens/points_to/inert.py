"""Tells which calls of another build leave all pointers as they are.

#ifdef CHECKED
  clear_border(grid->rows, n);    // stores only numbers, so `grid` stays in sight
#endif
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from scoplens.points_to.sources import GlobalName, ProgramSources, SourceFile
from scoplens.points_to.variations import HARMLESS, Variation, joined
from scoplens.syntax.nodes import TRANSPARENT, Node, NodeKind, StorageClass

_MAY_BE_A_POINTER = re.compile(r"char|long|128")


class InertFunctions:
    def __init__(self, sources: ProgramSources) -> None:
        self._sources = sources
        self._known: dict[GlobalName, bool] = {}

    def moving(self, file: SourceFile, variations: Iterable[Variation], name: str) -> Variation:
        """What those statements that have the name, and may move pointers, do together."""
        return joined(
            each
            for each in variations
            if name in each.named
            if not (each.only_calls and all(self._is_inert(file, e) for e in each.only_calls))
        )

    def _is_inert(self, caller: SourceFile, name: str) -> bool:
        definitions, is_complete = self._sources.definitions(caller, name)
        for each in (each for each in definitions if each not in self._known):
            self._known[each] = False  # for recursion
            self._known[each] = self._moves_none(each)
        return is_complete and all(self._known[each] for each in definitions)

    def _moves_none(self, callee: GlobalName) -> bool:
        file, name = callee.file, callee.name
        if file is None or (function := file.function(name)) is None:
            return False
        if file.variations.is_replaced(name) or file.variations.in_function(function):
            return False
        return all(self._is_plain(file, each) for each in function.definition.walk())

    def _is_plain(self, file: SourceFile, node: Node) -> bool:
        if node.kind in (NodeKind.ASSEMBLY, NodeKind.OTHER) or "Cleanup" in node.attributes:
            return False
        if target := node.target:
            own = (StorageClass.AUTOMATIC, StorageClass.PARAMETER)
            return (target.variable is not None and target.variable.storage in own) or (
                _is_number(target) and not _MAY_BE_A_POINTER.search(str(target.type))
            )
        if node.kind in TRANSPARENT and _is_number(node):
            return _is_number(node.children[0])
        if node.kind is not NodeKind.CALL:
            return True
        if node.callee is None:
            return False
        if node.callee in file.library.declared and node.callee not in file.functions:
            return bool(HARMLESS.fullmatch(node.callee)) or all(map(_is_number, node.children[1:]))
        return self._is_inert(file, node.callee)


def _is_number(node: Node) -> bool:
    return node.type is not None and node.type.is_arithmetic
