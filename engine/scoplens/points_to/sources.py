"""The files of a program as clang's AST has them, and which definitions a name stands for.

A file is read only once the index shows that it may define or use a name in question.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from scoplens.graphs import reachable
from scoplens.points_to.unseen import second_names
from scoplens.points_to.variations import Variations
from scoplens.project.configuration import is_excluded
from scoplens.project.definers import home_of
from scoplens.project.disk import real
from scoplens.project.index import index_of, units_of
from scoplens.results.inputs import ScoplensError
from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.outline import Outline, read_outline
from scoplens.syntax.tree import Function, read_declarations, read_function
from scoplens.syntax.written import Sort, read_written
from scoplens.toolchain.compiling import compiles, library_of, preprocess, with_openmp
from scoplens.toolchain.flags import dialect
from scoplens.toolchain.languages import CXX_HEADERS, is_cxx
from scoplens.toolchain.library import Library
from scoplens.toolchain.surrounding import saved_text
from scoplens.toolchain.ways import first_way
from scoplens.workspace import TranslationUnit, query

MOST_FILES = 60

_HEADERS = (".h", ".inc", *CXX_HEADERS)
_INCLUDE = re.compile(rb'#[ \t]*include\w*[ \t]*[<"](?:[^>"\n]*/)?([^>"\n/]+)')


class CannotFollow(Exception):
    """The message says why."""


class SourceFile:
    """One translation unit. It keeps what has been read, so that nodes keep their identity."""

    def __init__(self, unit: TranslationUnit, outline: Outline) -> None:
        self.unit, self.outline = unit, outline
        self.functions = {each.name for each in outline.definitions if each.is_function}
        self.function = cache(self._function)
        self.declarators = cache(self._declarators)
        self.allocates = cache(self._allocates)

    @cached_property
    def library(self) -> Library:
        return library_of(self.unit)

    @cached_property
    def aliased(self) -> frozenset[str]:
        return self.outline.aliased | second_names(self.unit, self.outline)

    @cached_property
    def variations(self) -> Variations:
        return Variations(self.unit, self.outline)

    def keeps(self, name: str) -> bool:
        """Whether its uses of a function's name can mean no other file's."""
        if name not in self.functions:
            return name in self.outline.statics
        function = None if name in self.outline.statics else self.function(name)
        return function is None or not is_replaceable(function)

    def _function(self, name: str) -> Function | None:
        return read_function(self.unit, name)

    def _allocates(self, name: str) -> bool:
        """Whether a function has the attribute `malloc`, which clang calls `Restrict`."""
        return any("Restrict" in each.attributes for each in read_declarations(self.unit, name))

    def _declarators(self, name: str) -> list[Node]:
        return [e for e in read_declarations(self.unit, name) if e.kind is NodeKind.VARIABLE]


@dataclass(frozen=True, slots=True)
class GlobalName:
    """A function or a global variable."""

    name: str
    file: SourceFile | None
    """The one that defines a function, or has a `static` variable."""
    is_function: bool


@dataclass(frozen=True, slots=True)
class FilesWithName:
    files: list[SourceFile]
    unread: list[Path]
    """Those that are not C, or do not compile."""


class ProgramSources:
    def __init__(self, own: SourceFile, most_files: int = MOST_FILES) -> None:
        self.own, self._most_files = own, most_files
        self._path = real(own.unit.source.path)
        self._files: dict[Path, list[SourceFile] | None] = {}
        self.with_name = cache(self._with_name)
        self.definitions = cache(self._definitions)
        self.paths_with = cache(self._paths_with)

    def variable(self, file: SourceFile, name: str) -> GlobalName:
        return GlobalName(name, file if name in file.outline.statics else None, is_function=False)

    def is_closed(self, used: GlobalName) -> bool:
        """Whether the project is sure to hold all its uses."""
        return False

    def users(self, used: GlobalName) -> Iterator[GlobalName]:
        """The functions and initialisers that mention it."""
        for file in self.seeing(used).files:
            for user in file.outline.users(used.name):
                is_function = user.is_function
                yield (
                    GlobalName(user.name, file, True)
                    if is_function
                    else self.variable(file, user.name)
                )

    def varies_in(self, used: GlobalName) -> SourceFile | None:
        """A file in which another build may use it in another way."""
        files = self.seeing(used).files
        varying = (file for file in files for e in file.variations.anywhere if used.name in e.named)
        return next(varying, None)

    def seeing(self, used: GlobalName) -> FilesWithName:
        """The files in which its name may mean it."""
        name, home = used.name, used.file
        if home and (name in home.outline.statics or name == "main"):
            return FilesWithName([home], [])
        found = self.with_name(name)
        others = (each for each in found.files if each is not home and not each.keeps(name))
        return FilesWithName([*([home] if home else []), *others], found.unread)

    def _definitions(self, caller: SourceFile, name: str) -> tuple[list[GlobalName], bool]:
        """Those that a call may reach; and whether it can reach no other."""
        own = [GlobalName(name, caller, True)] if name in caller.functions else []
        if caller.keeps(name):
            return own, bool(own)
        paths = dict.fromkeys(each.path for each in index_of(self.own.unit).definitions(name))
        found = self._read(each for each in paths if each.suffix not in _HEADERS)
        defining = [
            each
            for each in found.files
            if each is not caller and name in each.functions and name not in each.outline.statics
        ]
        functions = [each.function(name) for each in defining]
        is_strong = any(each and not is_replaceable(each) for each in functions)
        others = [GlobalName(name, each, True) for each in defining]
        is_ours = defining == [self.own] and list(paths) == [self._path]
        is_sure = is_ours or isinstance(home_of(self.own.unit, name), Path)
        return [*own, *others], is_strong and is_sure and not found.unread

    def called_elsewhere(self, roots: Iterable[Node]) -> list[tuple[SourceFile, Function]]:
        """The functions of other files that some of our code may lead to."""

        def named(file: SourceFile, node: Node) -> list[GlobalName]:
            names = dict.fromkeys(each.name for each in node.find(NodeKind.FUNCTION_NAME))
            return [each for name in names for each in self.definitions(file, name)[0]]

        def read(callee: GlobalName) -> tuple[SourceFile, Function]:
            if callee.file is None or (function := callee.file.function(callee.name)) is None:
                raise CannotFollow(f"'{callee.name}' could not be read")
            return callee.file, function

        def callees(caller: GlobalName) -> list[GlobalName]:
            file, function = read(caller)
            return named(file, function.body)

        first = (each for root in roots for each in named(self.own, root))
        return [read(each) for each in reachable(first, callees) if each.file is not self.own]

    def _with_name(self, name: str) -> FilesWithName:
        return self._read(self.paths_with(name))

    def _paths_with(self, name: str) -> list[Path]:
        """The sources that have it, or that have a header's macro or function which leads to it."""
        index = index_of(self.own.unit)
        paths = (e for word in reachable([name], self._wrappers) for e in index.mentioning(word))
        found = [each for each in paths if each.suffix not in _HEADERS]
        for header in (each for each in index.mentioning(name) if each.suffix in _HEADERS):
            found += self._includers(header) if self._has_code_with(header, name) else ()
        return list(dict.fromkeys(found))

    def _wrappers(self, name: str) -> Iterator[str]:
        for path in index_of(self.own.unit).mentioning(name):
            if path.suffix in _HEADERS:
                written = read_written(self.own.unit.workspace, _text(path)).definitions
                yield from (each.name for each in written if name in each.mentions)

    def _has_code_with(self, header: Path, name: str) -> bool:
        """Code that counts wherever it is included, even if nothing there refers to it."""
        if header.suffix == ".inc":
            return True
        written = read_written(self.own.unit.workspace, _text(header)).definitions
        return any(
            e.is_exported and e.sort is not Sort.TYPE and name in e.mentions for e in written
        )

    def _includers(self, header: Path) -> list[Path]:
        found = reachable([header], lambda each: self._included_by.get(os.fsencode(each.name), ()))
        return [each for each in found if each.suffix not in _HEADERS]

    @cached_property
    def _included_by(self) -> dict[bytes, list[Path]]:
        found: dict[bytes, list[Path]] = {}
        for path in index_of(self.own.unit).files:
            for name in _INCLUDE.findall(_text(path)):
                found.setdefault(name, []).append(path)
        return found

    def may_be_linked(self, path: Path) -> bool:
        """Whether it is another file, which one program may have beside ours."""
        index = index_of(self.own.unit)
        if path == self._path or ("main" in self.own.functions and index.is_program(path)):
            return False
        return path in (index.built or ()) or not is_excluded(path, index.disk)

    def _read(self, paths: Iterable[Path]) -> FilesWithName:
        found = FilesWithName([self.own], [])
        for path in filter(self.may_be_linked, paths):
            if path not in self._files:
                if len(self._files) >= self._most_files:
                    raise CannotFollow("too many files take part in them")
                self._files[path] = self._builds(path)
            if (files := self._files[path]) is None:
                found.unread.append(path)
            else:
                found.files.extend(each for each in files if each not in found.files)
        return found

    def _builds(self, path: Path) -> list[SourceFile] | None:
        try:
            files = [read_source_file(each) for each in self.units(path)]
        except ScoplensError:
            return None
        return None if None in files else list(filter(None, files))

    def units(self, path: Path) -> list[TranslationUnit]:
        """Those that hold a file, also with OpenMP. Raises `ScoplensError` unless it is C."""
        if path.suffix != ".c":
            raise ScoplensError(f"'{path}' is not C.")
        found = []
        for unit in units_of(self.own.unit, path):
            mains = dict.fromkeys(
                e.path for e in unit.options.units if e.is_built or e.path != path
            )
            mains = mains or {path: None}
            found += [unit] if path in mains else []
            others = (each for each in mains if each != path and self.may_be_linked(each))
            found += (e for each in others for e in units_of(self.own.unit, each))
        if any(is_cxx(e.source.path, dialect(e.options.flags).language) for e in found):
            raise ScoplensError(f"'{path}' is compiled as C++.")
        alone = [first_way(e.with_options(replace(e.options, units=()))) for e in found]
        return [*alone, *(with_openmp(each) for each in alone if differs_with_threads(each))]


def differs_with_threads(unit: TranslationUnit) -> bool:
    """Whether building with `-fopenmp`, as a fix asks the user to, may add code."""
    is_tested = b"_OPENMP" in unit.source.text or any(
        each.suffix in _HEADERS for each in index_of(unit).mentioning("_OPENMP")
    )
    return is_tested and preprocess(with_openmp(unit)) != preprocess(unit)


def is_replaceable(function: Function) -> bool:
    return any("Weak" in each.attributes for each in (function.definition, *function.prototypes))


@query(keep=2 * MOST_FILES)
def read_source_file(unit: TranslationUnit) -> SourceFile | None:
    """None unless it compiles."""
    outline = read_outline(unit)
    return SourceFile(unit, outline) if outline and compiles(unit) else None


def sources_of(unit: TranslationUnit) -> ProgramSources:
    """For a file that is known to compile."""
    return ProgramSources(own_file(unit))


@query(keep=2)
def own_file(unit: TranslationUnit) -> SourceFile:
    outline = read_outline(unit)
    if outline is None:
        raise CannotFollow("the file could not be preprocessed")
    return SourceFile(unit, outline)


def _text(path: Path) -> bytes:
    try:
        return saved_text(path)
    except ScoplensError as error:
        raise CannotFollow(f"'{path.name}' could not be read") from error
