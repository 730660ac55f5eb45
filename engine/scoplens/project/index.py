"""Which of a project's files define a function, and which mention a name.

Each file has a shard of its own. It is kept under the digest of the file's text, so no cache can
change an answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path

from scoplens.limits import LARGEST_FILE, MOST_INDEXED_FILES
from scoplens.project.database import read_database
from scoplens.project.disk import Disk, Stamp, real
from scoplens.project.resolution import Given, other_options, resolve
from scoplens.project.symbols import FileKind, FileSymbols, Linkage, read_symbols
from scoplens.project.tree import CONFIGURATION, MOST_FOLDERS, is_shared, project_folders
from scoplens.results.inputs import Options, ProjectFiles, ScoplensError, Source
from scoplens.toolchain.discovery import clang_of
from scoplens.toolchain.languages import CXX_HEADERS, CXX_SOURCES
from scoplens.toolchain.surrounding import saved_text
from scoplens.workspace import TranslationUnit, Workspace, query

_KINDS = {
    **dict.fromkeys((".c", ".m", *CXX_SOURCES), FileKind.SOURCE),
    **dict.fromkeys((".h", ".inc", *CXX_HEADERS), FileKind.HEADER),
    **dict.fromkeys((".s", ".S", ".asm"), FileKind.ASSEMBLY),
}
_BATCH = 256


@dataclass(frozen=True, slots=True)
class DefinedAt:
    path: Path
    line: int
    """0 if it is not known."""
    linkage: Linkage


class ProjectIndex:
    """Of the files as they are saved. Paths are without symbolic links."""

    def __init__(
        self, disk: Disk, files: Mapping[Path, FileSymbols], built: frozenset[Path] | None
    ) -> None:
        self.disk, self.files = disk, files
        self.built = built
        """The C files of the compilation database, if there is one."""
        self.is_complete = True
        """Whether no limit has kept a file out."""
        self.programs = sum(each.is_program for each in files.values())
        self._definitions: dict[str, list[DefinedAt]] = {}
        for path, symbols in files.items():
            for name, linkage, line in symbols.definitions:
                self._definitions.setdefault(name, []).append(DefinedAt(path, line, linkage))

    def definitions(self, function: str) -> Sequence[DefinedAt]:
        """In every file and in every branch of an `#if`, the `static` ones too."""
        return self._definitions.get(function, ())

    def mentioning(self, name: str) -> list[Path]:
        """The files that have it outside comments and strings."""
        return [path for path, symbols in self.files.items() if symbols.mentions(name)]

    def is_program(self, path: Path) -> bool:
        """Whether it defines `main` in every build. No two such files are linked together."""
        return path in self.files and self.files[path].is_program


def index_of(unit: TranslationUnit) -> ProjectIndex:
    """Of the unit's project; empty if it has none. `Source.revision` tells when to look again."""
    if unit.options.project:
        _readers(unit.workspace).add(unit.source.revision)
    return _index(unit.workspace, unit.options.project, unit.source.revision)


def state_of_files(unit: TranslationUnit) -> bytes:
    """Changes when a file or a setting of the project is saved, or clang is another."""
    index, project = index_of(unit), unit.options.project
    watched = [*index.files, *([project.database, project.root / CONFIGURATION] if project else [])]
    stamps = [(each, index.disk.stamp(each)) for each in watched if each]
    return blake2b(ascii((project, clang_of(unit).identity, stamps)).encode()).digest()


def has_read_index(unit: TranslationUnit) -> bool:
    """Whether any answer on this revision of the file may rest on the project's other files."""
    return unit.source.revision in _readers(unit.workspace)


@query(keep=1)
def _readers(_: Workspace) -> set[int]:
    return set()


@query(keep=4)
def _index(workspace: Workspace, project: ProjectFiles | None, _revision: int) -> ProjectIndex:
    return read_index(workspace, project) if project else ProjectIndex(Disk(workspace), {}, None)


def read_index(
    workspace: Workspace,
    project: ProjectFiles,
    on_progress: Callable[[int, int], None] = lambda _done, _all: None,
) -> ProjectIndex:
    """Reads only the files that have changed since the workspace last saw them."""
    disk, known = Disk(workspace), _shards(workspace)
    paths, is_complete = files_of(project, disk)
    new = [each for each in paths if each not in known or known[each][0] != disk.stamp(each)]
    for start in range(0, len(new), _BATCH):
        on_progress(start, len(new))
        known.update(_read(new[start : start + _BATCH], disk))
    database = project.database and disk.parsed(project.database, read_database)
    files = {each: symbols for each in paths if (symbols := known[each][1])}
    index = ProjectIndex(disk, files, frozenset(database.commands) if database else None)
    index.is_complete = is_complete
    return index


def files_of(project: ProjectFiles, disk: Disk) -> tuple[list[Path], bool]:
    """Those of its database and those under its root; and whether no limit has cut them off."""
    root = real(project.root)
    folders = [] if is_shared(root) else list(project_folders(root, disk))
    tree = [
        folder / name
        for folder in folders
        for name in disk.listing(folder).files
        if name[name.rfind(".") :] in _KINDS
    ]
    listed = disk.parsed(project.database, read_database).entries if project.database else ()
    found = (*listed, *tree[:MOST_INDEXED_FILES])
    identities = dict.fromkeys(real(e) if e.is_symlink() else e for e in found)
    is_complete = len(folders) < MOST_FOLDERS and len(tree) <= MOST_INDEXED_FILES
    return sorted(filter(disk.is_file, identities), key=str), is_complete


def units_of(unit: TranslationUnit, path: Path) -> list[TranslationUnit]:
    """Another C file of the unit's project, once for each set of flags that it is built with.

    Raises `ScoplensError` if the file or its flags cannot be read.
    """
    project, disk = unit.options.project, index_of(unit).disk
    assert project
    source = Source(path, saved_text(path), unit.source.revision)
    given = Given("the project", Options(unit.options.clang, project.flags), project.database)
    first = resolve(source, given, disk).options
    every = (first, *other_options(source, given, disk))
    return [unit.workspace.unit(source, replace(each, project=project)) for each in every]


_Shard = tuple[Stamp | None, FileSymbols | None]
"""Without symbols if the file cannot be read, or is too large."""


@query(keep=1)
def _shards(_: Workspace) -> dict[Path, _Shard]:
    return {}


def _read(paths: Sequence[Path], disk: Disk) -> Iterator[tuple[Path, _Shard]]:
    texts: dict[Path, bytes] = {}
    for path in paths:
        with suppress(ScoplensError):
            if len(text := saved_text(path)) <= LARGEST_FILE:
                texts[path] = text
    kinds = {path: _KINDS.get(path.suffix, FileKind.SOURCE) for path in texts}
    keys = {path: ("symbols", kinds[path], blake2b(text).digest()) for path, text in texts.items()}
    cache = disk.workspace.disk_cache
    kept = dict(zip(keys, cache.get_all(list(keys.values())), strict=True)) if cache else {}
    found = {path: each for path, each in kept.items() if isinstance(each, FileSymbols)}
    new = {path: read_symbols(texts[path], kinds[path]) for path in texts if path not in found}
    if cache and new:
        cache.put_all([(keys[path], symbols) for path, symbols in new.items()])
    return ((path, (disk.stamp(path), found.get(path) or new.get(path))) for path in paths)
