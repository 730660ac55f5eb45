"""A profile's file, and its default place."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scoplens.project.disk import Disk, absolute, real
from scoplens.project.tree import is_shared
from scoplens.results.inputs import ScoplensError
from scoplens.results.places import Position
from scoplens.results.profiles import LoopShare, Profile, ProfiledFile, ProfiledFunction, Profiler

PROFILE = ".scoplens-profile.json"
VERSION = 1
_KIND = "scoplens profile"
_LARGEST = 64 << 20
_ADVICE = "Make a new one with 'scoplens profile -- COMMAND'."


@dataclass(frozen=True, slots=True)
class _StoredLoop:
    number: int
    line: int
    column: int
    header: str
    share: float
    parent: int | None
    callers: list[tuple[int, float]]


@dataclass(frozen=True, slots=True)
class _StoredFunction:
    name: str
    digest: str
    loops: tuple[_StoredLoop, ...] = ()
    lines: tuple[tuple[int, float], ...] = ()


@dataclass(frozen=True, slots=True)
class _StoredFile:
    path: str
    digest: str
    functions: list[_StoredFunction]


@dataclass(frozen=True, slots=True)
class _StoredProfile:
    root: str
    profiler: Profiler
    samples: int
    files: list[_StoredFile]


def default_profile(folder: Path, disk: Disk) -> Path | None:
    """The nearest in the folder or above it."""
    folder = absolute(folder)
    folders = (folder, *(each for each in folder.parents if not is_shared(each)))
    return next((each / PROFILE for each in folders if disk.stamp(each / PROFILE)), None)


def read_profile(path: Path, disk: Disk) -> Profile:
    path = absolute(path)
    if (stamp := disk.stamp(path)) and stamp.size > _LARGEST:
        raise _foreign(path)
    return disk.parsed(path, _parsed)


def rendered_profile(profile: Profile, destination: Path) -> str:
    """A profile inside its project has only relative paths, so that both can move together."""
    folder = real(destination.parent)
    is_inside = folder.is_relative_to(profile.root)
    document = {
        "kind": _KIND,
        "version": VERSION,
        "root": os.path.relpath(profile.root, folder) if is_inside else str(profile.root),
        "profiler": profile.profiler,
        "samples": profile.samples,
        "files": [_file(each, profile.root) for each in profile.files],
    }
    return json.dumps(document, separators=(",", ":")) + "\n"


def _file(file: ProfiledFile, root: Path) -> dict[str, object]:
    path = file.path.relative_to(root) if file.path.is_relative_to(root) else file.path
    functions = [
        {"name": each.name, "digest": each.digest}
        | ({"loops": list(map(_loop, each.loops))} if each.loops else {})
        | ({"lines": each.lines} if each.lines else {})
        for each in file.functions
    ]
    return {"path": str(path), "digest": file.digest, "functions": functions}


def _loop(loop: LoopShare) -> dict[str, object]:
    return {
        "number": loop.number,
        "line": loop.position.line,
        "column": loop.position.column,
        "header": loop.header,
        "share": loop.share,
        "parent": loop.parent,
        "callers": loop.callers,
    }


def _parsed(path: Path, text: str) -> Profile:
    import cattrs  # It takes a while to load, and most runs have no profile.

    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise (_damaged(path) if _KIND in text[:40] else _foreign(path)) from None
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise _foreign(path)
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ScoplensError(
            f"The profile '{path}' has version {version}, and this scoplens reads only version "
            f"{VERSION}. Upgrade scoplens, or make a new one with 'scoplens profile -- COMMAND'."
        )
    try:
        stored = cattrs.Converter().structure(document, _StoredProfile)
        root = real(path.parent / stored.root)
    except (cattrs.BaseValidationError, ValueError):
        raise _damaged(path) from None
    files = tuple(_profiled(root / each.path, each) for each in stored.files)
    if version != VERSION or not _is_sound(files):
        raise _damaged(path)
    return Profile(root, stored.profiler, stored.samples, files)


def _profiled(path: Path, file: _StoredFile) -> ProfiledFile:
    def loops(function: _StoredFunction) -> Iterator[LoopShare]:
        for e in function.loops:
            place = path, function.name, Position(e.line, e.column), e.header
            yield LoopShare(e.number, *place, e.share, e.parent, tuple(e.callers))

    functions = (
        ProfiledFunction(e.name, e.digest, tuple(loops(e)), e.lines) for e in file.functions
    )
    return ProfiledFile(path, file.digest, tuple(functions))


def _is_sound(files: tuple[ProfiledFile, ...]) -> bool:
    functions = [each for file in files for each in file.functions]
    loops = [each for function in functions for each in function.loops]
    parts = [*(e for f in functions for e in f.lines), *(e for loop in loops for e in loop.callers)]
    shares = [*(each.share for each in loops), *(share for _, share in parts)]
    is_numbered = len({each.number for each in loops}) == len(loops)
    is_named = not any("\0" in str(each.path) for each in files)
    return is_numbered and is_named and all(0 <= each <= 1 for each in shares)


def _damaged(path: Path) -> ScoplensError:
    return ScoplensError(f"The profile '{path}' is damaged. {_ADVICE}")


def _foreign(path: Path) -> ScoplensError:
    return ScoplensError(f"'{path}' is not a profile, or is damaged. {_ADVICE}")
