"""Makes a profile of samples. It lists the functions that took no time too, so that a function
that is cold can later be told from one that is new or has changed.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scoplens.profiling.attribution import (
    Attribution,
    FunctionsByFile,
    LoopKey,
    attributed,
    source_text,
)
from scoplens.profiling.outlines import WrittenFunction, digest_of, functions_in
from scoplens.profiling.samples import Samples
from scoplens.project.disk import Disk, real, shared_depth
from scoplens.project.tree import is_shared, project_folders, project_root
from scoplens.results.profiles import LoopShare, Profile, ProfiledFile, ProfiledFunction
from scoplens.workspace import Workspace

_DIGITS = 5
_OUTLINED_BYTES = 1 << 20
"""Past that, a file that took no time gets one digest, which is much quicker."""


def profile_of(samples: Samples, folder: Path, root: Path | None) -> tuple[Profile, list[str]]:
    """The profile of a run in that folder, and notes for the user."""
    project = _SourceTree(real(folder), root and real(root))
    found = attributed(samples, folder, project.outlined)
    sampled = [e for functions in found.files.values() for e in functions if e in found.lines]
    keys = ((each, index) for each in sampled for index in range(len(each.loops)))
    numbers = {key: number for number, key in enumerate(keys)}
    digests = project.digests | {
        path: digest_of(functions[0].text.data) for path, functions in found.files.items()
    }
    files = (
        ProfiledFile(
            path,
            digest,
            tuple(_function(path, e, found, numbers) for e in found.files.get(path, ())),
        )
        for path, digest in sorted(digests.items())
    )
    assert project.root
    profile = Profile(project.root, samples.profiler, samples.count, tuple(files))
    return profile, [*samples.notes, *found.notes]


@dataclass(slots=True)
class _SourceTree:
    folder: Path
    root: Path | None
    digests: dict[Path, str] = field(default_factory=dict)

    def outlined(self, hottest: Path) -> FunctionsByFile:
        """Reads the project of that file, and gives the functions of the nearest files."""
        disk = Disk(Workspace())
        self.root = self.root or _root(self.folder, hottest, disk)
        paths = {
            real(folder / name)
            for folder in project_folders(self.root, disk)
            for name in disk.listing(folder).files
            if name.endswith((".c", ".h"))
        }
        found, room = {}, _OUTLINED_BYTES
        for path in sorted(paths, key=lambda each: (-shared_depth(each, hottest), each)):
            if (text := source_text(path)) is not None:
                self.digests[path] = digest_of(text)
                if len(text) <= room:
                    found[path], room = functions_in(text), room - len(text)
        return {path: functions for path, functions in found.items() if functions}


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
