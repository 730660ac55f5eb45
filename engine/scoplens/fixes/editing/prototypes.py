"""The prototypes that the other files of a project have of a file's function."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scoplens.points_to.sources import CannotFollow, GlobalName, sources_of
from scoplens.project.disk import real
from scoplens.project.index import index_of
from scoplens.project.symbols import Linkage
from scoplens.results.inputs import ScoplensError, Source
from scoplens.syntax.dump import parse_declarations, parse_locations
from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.text import Text, text_of
from scoplens.toolchain.buffers import MAIN_FILE
from scoplens.toolchain.compiling import compiles, compiles_with, dump_ast
from scoplens.toolchain.surrounding import saved_text
from scoplens.workspace import TranslationUnit


@dataclass(frozen=True, slots=True)
class Prototype:
    source: Source
    text: Text
    node: Node
    unit: TranslationUnit
    """One that has it, in its own text or in a header."""

    @property
    def is_in_header(self) -> bool:
        return self.source is not self.unit.source

    def compiles_as(self, text: bytes) -> bool:
        if self.is_in_header:
            return compiles_with(self.unit, Source(self.source.path, text))
        return compiles(self.unit.with_text(text))


def prototypes_elsewhere(unit: TranslationUnit, name: str) -> list[Prototype]:
    """Each once. There are none if they may also stand for another program's definition."""
    index, own = index_of(unit), real(unit.source.path)
    linkages = (each.linkage for each in index.definitions(name) if each.path != own)
    if any(each in (Linkage.EXTERNAL, Linkage.WEAK) for each in linkages):
        return []
    found: dict[object, Prototype] = {}
    waiting = {each for each in index.mentioning(name) if each != own and os.access(each, os.W_OK)}
    with suppress(CannotFollow, ScoplensError):
        sources = sources_of(unit)
        for file in sources.seeing(GlobalName(name, sources.own, True)).files if waiting else ():
            for each in _prototypes(file.unit, name, waiting):
                found.setdefault((real(each.source.path), each.node.range), each)
    return list(found.values())


def _prototypes(unit: TranslationUnit, name: str, paths: set[Path]) -> Iterator[Prototype]:
    dump = dump_ast(unit, name)
    for file in dict.fromkeys(each.file for each in parse_locations(dump, name, is_member=False)):
        path = real(unit.source.path if file == MAIN_FILE else unit.source.path.parent / file)
        if path not in paths:
            continue
        source = unit.source if file == MAIN_FILE else Source(path, saved_text(path))
        text = text_of(unit.with_source(source))
        for node in parse_declarations(dump, name, text, file):
            is_definition = any(each.kind is NodeKind.BLOCK for each in node.children)
            if node.kind is NodeKind.FUNCTION and node.range and not is_definition:
                yield Prototype(source, text, node, unit)
