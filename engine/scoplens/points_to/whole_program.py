"""Which of a function's pointers lead to different allocations, in every call that is made.

double *u = malloc(size), *v = malloc(size);
multiply(matrix, u, v);
multiply(matrix, v, u);   // so in `multiply`, x and y are apart
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path

from scoplens.points_to.closed_flow import ClosedFlow
from scoplens.points_to.contexts import CallContext, storage
from scoplens.points_to.pointees import Root
from scoplens.points_to.sources import (
    CannotFollow,
    GlobalName,
    ProgramSources,
    SourceFile,
    differs_with_threads,
    own_file,
)
from scoplens.project.index import index_of, state_of_files, units_of
from scoplens.results.inputs import ScoplensError
from scoplens.syntax.nodes import Node, NodeKind, StorageClass, Variable
from scoplens.syntax.promises import Apart, pointer_path
from scoplens.syntax.tokens import encode
from scoplens.syntax.tree import Function
from scoplens.toolchain.compiling import preprocess, with_openmp
from scoplens.workspace import TranslationUnit, Workspace, query

_PIECE = re.compile(
    rb""""(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | ([{};=]|[\w$\x80-\xff]++)""", re.VERBOSE
)
_SHARED = (StorageClass.GLOBAL, StorageClass.STATIC)


@query(keep=256)
def pointers_apart(unit: TranslationUnit, function: str) -> Apart:
    """None are, unless the user has promised that the project holds every caller."""
    if not unit.options.whole_program:
        return ()
    try:
        found = _pairs(_closed_sources(unit), function)
        if found and differs_with_threads(unit):
            found &= _pairs(_closed_sources(with_openmp(unit)), function)
    except (CannotFollow, RecursionError):
        return ()
    return tuple(sorted(found))


def has_pointers_apart(unit: TranslationUnit, function: str, most_files: int) -> bool:
    """Whether that shows in so many other files."""
    try:
        return bool(_pairs(_ClosedSources(own_file(unit), most_files), function))
    except (CannotFollow, RecursionError):
        return False


def _pairs(sources: ProgramSources, name: str) -> set[tuple[str, str]]:
    """Each of the two flows is sound, and the second may pass a limit that the first does not."""
    function = sources.own.function(name)
    if function is None or function.body.range is None:
        return set()
    expressions, variables = _expressions(sources.own, function)
    if len(expressions) + len(variables) < 2:
        return set()
    found: set[tuple[str, str]] = set()
    for is_thorough in (False, True):
        flow = ClosedFlow(sources, name, is_thorough=is_thorough)
        flow.values = {node: {} for nodes in expressions.values() for node in nodes}
        with suppress(*([CannotFollow, RecursionError] if is_thorough else [])):
            roots = _roots(flow, expressions, variables)
            found.update(
                (first, second)
                for first, second in combinations(sorted(roots), 2)
                if all(map(set.isdisjoint, roots[first], roots[second]))
            )
        if not flow.has_skipped or roots.keys() >= expressions.keys():
            break
    return found


def _roots(
    flow: ClosedFlow, expressions: dict[str, list[Node]], variables: dict[str, Variable]
) -> dict[str, list[set[Root]]]:
    """What each may point into, call by call; for those of which that is known."""
    calls, is_one_object = flow.calls(), cache(flow.is_one_object)

    def held(nodes: list[Node], call: CallContext) -> set[Root]:
        return {e.place.root for node in nodes for e in flow.values[node].get(call, ())}

    found = {path: [held(nodes, each) for each in calls] for path, nodes in expressions.items()}
    found |= {path: [{storage(e, each).root} for e in calls] for path, each in variables.items()}
    made = [at for at, each in enumerate(calls) if flow.is_made(each)]
    return {
        path: roots
        for path, roots in found.items()
        if made and all(roots[at] for at in made)
        if all(is_one_object(root) for each in roots for root in each)
    }


def _expressions(
    file: SourceFile, function: Function
) -> tuple[dict[str, list[Node]], dict[str, Variable]]:
    """The pointers that it reads and the static variables that it names, as `Apart` writes them.

    A name that may have two meanings in the function is left out.
    """
    meanings: dict[str, set[Variable]] = defaultdict(set)
    for node in function.definition.find(NodeKind.VARIABLE, NodeKind.REFERENCE):
        meanings[node.name].update(filter(None, [node.variable]))
    plain = {name: each for name, (each, *others) in meanings.items() if not others}
    plain = {
        name: each
        for name, each in plain.items()
        if each.storage in (StorageClass.PARAMETER, StorageClass.GLOBAL)
        or name not in file.outline.global_names
    }
    expressions: dict[str, list[Node]] = defaultdict(list)
    for node in function.body.find(NodeKind.LOAD):
        parts = list(_parts(node))[::-1] if node.type and node.type.is_pointer else [""]
        if all(parts) and parts[0] in plain:
            expressions[pointer_path("".join(parts))].append(node)
    shared = (each for each in plain.values() if each.storage in _SHARED)
    return expressions, {e.name if e.type.is_array else f"&{e.name}": e for e in shared}


def _parts(node: Node) -> Iterator[str]:
    """Those of `s->rows[i]`, from the last. An empty one stands for anything else."""
    node = node.bare
    if node.kind is NodeKind.REFERENCE:
        yield node.name
    elif node.kind in (NodeKind.MEMBER, NodeKind.ARROW) and node.name:
        yield f"{'.' if node.kind is NodeKind.MEMBER else '->'}{node.name}"
        yield from _parts(node.children[0])
    elif node.kind is NodeKind.SUBSCRIPT or node.is_unary("*"):
        is_plain = (base := node.children[0].type) is not None and base.is_pointer
        yield "[]" if is_plain else ""
        yield from _parts(node.children[0])
    else:
        yield ""


class _ClosedSources(ProgramSources):
    """It also finds the uses that no text shows, since `##` or a flag makes the name."""

    def is_closed(self, used: GlobalName) -> bool:
        unit = self.own.unit
        is_static = used.file is not None and used.name in used.file.outline.statics
        return is_static or (unit.options.project is not None and index_of(unit).is_complete)

    def _paths_with(self, name: str) -> list[Path]:
        word = b" %s " % encode(name)
        compiled = (path for path, words in names_in_code(self.own.unit).items() if word in words)
        return list(dict.fromkeys([*super()._paths_with(name), *compiled]))


@query(keep=2)
def _closed_sources(unit: TranslationUnit) -> _ClosedSources:
    return _ClosedSources(own_file(unit))


@query(keep=2)
def names_in_code(unit: TranslationUnit) -> dict[Path, bytes]:
    """For each C file, the words in its bodies and initialisers once it is preprocessed."""
    index, cache = index_of(unit), unit.workspace.disk_cache
    key = b"names" + state_of_files(unit)
    known = _known_names(unit.workspace)
    if key not in known:
        known.clear()
        if not isinstance(found := cache and cache.get(key), dict):
            found = {path: _names_in(unit, path) for path in index.files if path.suffix == ".c"}
            if cache:
                cache.put(key, found)
        known[key] = found
    return known[key]


@query(keep=1)
def _known_names(_: Workspace) -> dict[bytes, dict[Path, bytes]]:
    return {}


def _names_in(unit: TranslationUnit, path: Path) -> bytes:
    names: set[bytes] = set()
    with suppress(ScoplensError):
        for each in units_of(unit, path):
            for build in (each, *([with_openmp(each)] if differs_with_threads(each) else [])):
                depth, is_set = 0, False
                for piece in _PIECE.findall(preprocess(build) or b""):
                    depth += (piece == b"{") - (piece == b"}")
                    is_set = piece == b"=" or (is_set and piece != b";")
                    if depth or is_set:
                        names.add(piece)
    return b" %s " % b" ".join(sorted(names))
