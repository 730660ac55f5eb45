"""Makes a profile of samples. It lists the functions that took no time too, so that a function
that is cold can later be told from one that is new or has changed.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from scoplens.profiling.attribution import Attribution, LoopKey, attributed, source_text
from scoplens.profiling.outlines import WrittenFunction, digest_of, functions_in
from scoplens.profiling.samples import Samples
from scoplens.project.disk import Disk, real, shared_depth
from scoplens.project.tree import is_shared, project_folders, project_root
from scoplens.results.profiles import LoopShare, Profile, ProfiledFile, ProfiledFunction
from scoplens.workspace import Workspace

_DIGITS = 5
_OUTLINED_BYTES = 1 << 20
"""Of the files that took no time. The others get one digest each, which is much quicker."""


def profile_of(samples: Samples, folder: Path, root: Path | None) -> tuple[Profile, list[str]]:
    """The profile of a run in that folder, and notes for the user."""
    found = attributed(samples, folder)
    disk = Disk(Workspace())
    hottest = max(found.files, key=lambda path: _largest_share(found, path))
    root = real(root) if root else _root(real(folder), hottest, disk)
    sampled = [e for functions in found.files.values() for e in functions if e in found.lines]
    keys = ((each, index) for each in sampled for index in range(len(each.loops)))
    numbers = {key: number for number, key in enumerate(keys)}
    files = [
        ProfiledFile(
            path,
            digest_of(functions[0].text.data),
            tuple(_function(path, each, found, numbers) for each in functions),
        )
        for path, functions in found.files.items()
    ]
    files += _idle_files(root, hottest, found, disk)
    files.sort(key=lambda each: each.path)
    profile = Profile(root, samples.profiler, samples.count, tuple(files))
    return profile, [*samples.notes, *found.notes]


def _largest_share(found: Attribution, path: Path) -> float:
    return max(sum(found.lines.get(each, {}).values()) for each in found.files[path])


def _root(folder: Path, source: Path, disk: Disk) -> Path:
    """That of the folder in which the program ran, unless its sources are elsewhere."""
    around = project_root(folder / "file", disk)
    is_inside = source.is_relative_to(around) and not is_shared(around)
    return around if is_inside else project_root(source, disk)


def _function(
    path: Path, function: WrittenFunction, found: Attribution, numbers: Mapping[LoopKey, int]
) -> ProfiledFunction:
    if function not in found.lines:
        return ProfiledFunction(function.name, function.digest)
    loops = (
        LoopShare(
            numbers[function, index],
            path,
            function.name,
            loop.span.start,
            loop.header,
            _rounded(found.loops.get((function, index), 0)),
            None if loop.parent is None else numbers[function, loop.parent],
            tuple(
                (numbers[outer], _rounded(share))
                for outer, share in found.callers.get((function, index), {}).items()
                if _rounded(share)
            ),
        )
        for index, loop in enumerate(function.loops)
    )
    firsts = {function.position_of(n).line: n for n in reversed(range(len(function.tokens)))}
    lines = (
        (firsts[line], _rounded(share))
        for line, share in sorted(found.lines[function].items())
        if line in firsts and _rounded(share)
    )
    return ProfiledFunction(function.name, function.digest, tuple(loops), tuple(lines))


def _rounded(share: float) -> float:
    return min(1.0, round(share, _DIGITS))


def _idle_files(root: Path, near: Path, found: Attribution, disk: Disk) -> Iterator[ProfiledFile]:
    paths = {
        real(folder / name)
        for folder in project_folders(root, disk)
        for name in disk.listing(folder).files
        if name.endswith((".c", ".h"))
    }
    room = _OUTLINED_BYTES
    for path in sorted(paths - found.files.keys(), key=lambda e: (-shared_depth(e, near), e)):
        if (text := source_text(path)) is not None:
            functions = functions_in(text) if len(text) <= room else []
            room -= len(text) if len(text) <= room else 0
            outlined = tuple(ProfiledFunction(each.name, each.digest) for each in functions)
            yield ProfiledFile(path, digest_of(text), outlined)
