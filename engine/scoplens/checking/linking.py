"""Gives the functions that a file's loops call their bodies from the project's other files."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scoplens.ir.linking import Linker, ObjectFile, exports, is_plain_declaration, undefined
from scoplens.ir.listing import Listing
from scoplens.limits import MOST_LINKED_FILES
from scoplens.project.definers import (
    DefiningFile,
    Lookups,
    file_in,
    fingerprinted,
    home_of,
    state_of,
)
from scoplens.results.inputs import ScoplensError
from scoplens.results.places import Span
from scoplens.toolchain.buffers import MAIN_FILE
from scoplens.toolchain.compiling import emit_rewritten_ir, preprocessed_directives
from scoplens.toolchain.externs import declared_in
from scoplens.toolchain.fingerprints import Fingerprint
from scoplens.toolchain.library import declared_by_system
from scoplens.toolchain.line_markers import entered_files
from scoplens.toolchain.ways import first_way
from scoplens.workspace import TranslationUnit, Workspace, query

_OPENMP = re.compile(rb"(?i)(?<![a-z])omp(?![a-z])|openmp|_Pragma")
_LAYOUT_FLAGS = ("short-enums", "short-wchar", "pack-struct", "ms-bitfields", "ms-extensions")


@dataclass(frozen=True, slots=True, eq=False)
class Definer:
    """One build of a file that defines a callee."""

    unit: TranslationUnit
    file: ObjectFile
    of_system: frozenset[str]
    """The functions that it takes from the system's headers."""

    def helpers(self, function: str) -> list[str]:
        """The function, and those of its file and its headers that it leads to."""
        listing = self.file.listing
        reached = listing.reach([function])
        return [name for name, reference in listing.functions.items() if reference in reached]


@dataclass(frozen=True, slots=True, eq=False)
class LinkedUnit:
    listing: Listing
    definers: Mapping[str, Definer] = field(default_factory=dict)
    """Of each external function that has got its body from another file."""
    lookups: Lookups = field(default_factory=Lookups)

    def callees(self, function: str, within: Sequence[Span] | None = None) -> list[str]:
        """Those of the `definers` that the function, or those parts of it, may lead to."""
        listing = self.listing
        if not self.definers or function not in listing.functions:
            return []
        whole = [listing.functions[function]]
        reached = listing.reach_of(whole if within is None else listing.used_in(function, within))
        return [name for each in reached if (name := listing.source_name(each)) in self.definers]

    def reference(self, callee: str) -> str:
        functions = self.listing.functions
        return functions.get(f"{callee}.0") or functions[callee]

    def mentions(self, callee: str) -> set[str]:
        """The symbols that one of the `definers` leads to; none for any other name."""
        reached = self.listing.reach_of([self.reference(callee)] if callee in self.definers else [])
        return set(map(self.listing.source_name, reached))


def link(
    unit: TranslationUnit, own: Listing, loops: Mapping[str, Sequence[Span]], kept: Container[str]
) -> LinkedUnit:
    """`loops` are those of each function. The callees in `kept` stay as they are declared."""
    if unit.options.project is None or not unit.options.follows_calls:
        return LinkedUnit(own)
    if not any(is_plain_declaration(own, each) for each in own.declarations):
        return LinkedUnit(own)
    names = undefined(own, (each for name in loops for each in own.used_in(name, loops[name])))
    of_system = _of_system(unit) if names else frozenset()
    if not (names := [each for each in names if each not in of_system]):
        return LinkedUnit(own)
    search = _CalleeSearch(unit, own)
    listing = search.linked(names, kept)
    lookups = Lookups(tuple(search.homes.items()), tuple(search.states.items()))
    return LinkedUnit(listing, search.definers(), lookups)


def relinked(
    unit: TranslationUnit,
    own: Listing,
    used: Iterable[str],
    find: Callable[[str], ObjectFile | None],
) -> Listing:
    """Another listing of a file that has been linked, with those callees that are found."""
    linker, names = _linker(unit, own), undefined(own, used)
    for name in names:
        file = find(name) if linker.is_open(name) else None
        if file and exports(file.listing, name) and linker.add(file, name) is None:
            names += undefined(file.listing, [file.listing.functions[name]])
    return linker.linked()


def _linker(unit: TranslationUnit, own: Listing) -> Linker:
    return Linker(own, declared_in(unit.workspace, preprocessed_directives(unit)))


class _CalleeSearch:
    """Breadth first, so that the limit cuts off the callees that are furthest away."""

    def __init__(self, unit: TranslationUnit, own: Listing) -> None:
        self._unit, self._linker = unit, _linker(unit, own)
        self._definers: dict[ObjectFile, Definer] = {}
        self.homes: dict[str, DefiningFile] = {}
        self.states: dict[Path, tuple[bytes, ...] | str | None] = {}

    def linked(self, names: list[str], kept: Container[str]) -> Listing:
        linker = self._linker
        for name in names:
            if name in self.homes or name in kept or not linker.is_open(name):
                continue
            home = self.homes[name] = home_of(self._unit, name)
            found = self._definer(name, home) if isinstance(home, Path) else home
            doubt = linker.add(found.file, name) if isinstance(found, Definer) else found
            if doubt:
                linker.doubt(name, doubt)
            elif isinstance(found, Definer):
                self._definers[found.file], listing = found, found.file.listing
                further = undefined(listing, [listing.functions[name]])
                names += (each for each in further if each not in found.of_system)
        return linker.linked()

    def definers(self) -> dict[str, Definer]:
        return {name: self._definers[file] for name, file in self._linker.bodies()}

    def _definer(self, name: str, path: Path) -> Definer | str:
        if path not in self.states and len(self.states) >= MOST_LINKED_FILES:
            return f"this file's loops lead to more than {MOST_LINKED_FILES} other files"
        self.states.setdefault(path, state_of(self._unit, path))
        try:
            builds = _compiled(file_in(self._unit, path))
        except ScoplensError:
            self.states[path] = None
            return f"{path.name} is too much for clang"
        if isinstance(builds, str):
            return builds
        defining = [each for each in builds if exports(each.file.listing, name)]
        if not defining:
            return f"{path.name}, as it is built, has no definition that the linker must choose"
        if len({each.file.listing.digest(name) for each in defining}) > 1:
            return f"the builds of {path.name} differ in its definition"
        if any(_layout(each.unit) != _layout(self._unit) for each in defining):
            return f"{path.name} is built with other flags for the layout of types"
        return defining[0]


def _layout(unit: TranslationUnit) -> list[str]:
    flags = (each for each in unit.options.flags if each.startswith(("-f", "-m")))
    return sorted({each for each in flags if any(name in each for name in _LAYOUT_FLAGS)})


@query(keep=2 * MOST_LINKED_FILES)
def _compiled(file: TranslationUnit) -> list[Definer] | str:
    builds = fingerprinted(file)
    if isinstance(builds, str):
        return builds
    found = [definer for each in builds.items() if (definer := _compile(*each))]
    return found if len(found) == len(builds) else f"{file.source.path.name} does not compile"


@dataclass(frozen=True, slots=True)
class _Kept:
    """Many files call the same few, so this goes into the disk cache."""

    ir: str | None
    flags: tuple[str, ...]
    """With those that the text states."""
    of_system: frozenset[str]
    has_openmp: bool


def _compile(unit: TranslationUnit, inputs: Fingerprint) -> Definer | None:
    cache, key = unit.workspace.disk_cache, ("object", inputs.digest)
    kept = cache.get(key) if cache else None
    if not isinstance(kept, _Kept):
        way = first_way(unit)
        own = entered_files(way.source.path, preprocessed_directives(way))
        texts = (way.source.text, *(inputs.headers.get(each, b"omp") for each in own))
        ir, has_openmp = emit_rewritten_ir(way, None).ir, any(map(_OPENMP.search, texts))
        kept = _Kept(ir, way.options.flags, _of_system(way), has_openmp)
        if cache and inputs.is_current:
            cache.put(key, kept)
    if kept.ir is None:
        return None
    listing = Listing(kept.ir, MAIN_FILE, finds_targets=False)
    file = ObjectFile(unit.source.path, listing, kept.has_openmp)
    return Definer(unit.with_options(replace(unit.options, flags=kept.flags)), file, kept.of_system)


def _of_system(unit: TranslationUnit) -> frozenset[str]:
    """A library defines these. If the project does too, it is for a system without that one."""
    assert unit.options.project
    return _declared(unit.workspace, preprocessed_directives(unit), unit.options.project.root)


@query(keep=8)
def _declared(_: Workspace, preprocessed: bytes, root: Path) -> frozenset[str]:
    return declared_by_system(preprocessed, root)
