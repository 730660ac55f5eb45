"""Makes a patch of several files, one checked fix after another."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scoplens.other_builds import fix_in_project
from scoplens.project.disk import Disk
from scoplens.project.resolution import Given, resolve
from scoplens.remarks.formats.diff import changed_lines
from scoplens.results.changes import Action, Edit, FixRequest
from scoplens.results.inputs import ScoplensError, Source
from scoplens.results.speedups import SpeedupRequest
from scoplens.speedup.sites import HotSite
from scoplens.speedup.workload import ProgramWorkload
from scoplens.syntax.edits import moved_offset
from scoplens.syntax.generated import MARK
from scoplens.syntax.text import text_of
from scoplens.workspace import TranslationUnit, Workspace

ONLY_THREADS = "it would only add threads, as 'parallelize' does."


@dataclass(frozen=True, slots=True)
class PatchStep:
    site: HotSite
    action: Action


@dataclass(frozen=True, slots=True)
class ProjectPatch:
    steps: tuple[PatchStep, ...] = ()
    texts: Mapping[Path, bytes] = field(default_factory=dict)
    offsets: Mapping[HotSite, int | None] = field(default_factory=dict)
    """Where the loops of those files are now; None for one that `optimize` has rewritten."""
    size: int = 0
    """The lines that its steps add and remove."""
    notes: tuple[str, ...] = ()

    @property
    def key(self) -> Hashable:
        return frozenset(self.texts.items())

    def offset(self, site: HotSite) -> int | None:
        return self.offsets.get(site, site.offset)


class Patcher:
    """The copy holds the patch so far while a fix is made, so the fix sees the other files' too."""

    def __init__(
        self,
        request: SpeedupRequest,
        workload: ProgramWorkload,
        sites: Sequence[HotSite],
        cores: int,
    ) -> None:
        self._workload, self._sites = workload, sites
        self._reassociates = request.tolerance is not None
        self._given = Given("the command line", request.options, workload.build.database)
        self._workspace = Workspace()
        self._workspace.cores = cores
        self._revisions: dict[Hashable, int] = {}
        self._answers: dict[Hashable, ProjectPatch | str] = {}

    def unit(self, patch: ProjectPatch, path: Path) -> TranslationUnit:
        self._workload.write(patch.texts)
        revision = self._revisions.setdefault(patch.key, len(self._revisions))
        source = Source(path, path.read_bytes(), revision)
        options = resolve(source, self._given, Disk(self._workspace)).options
        return self._workspace.unit(source, options)

    def extended(self, patch: ProjectPatch, step: PatchStep) -> ProjectPatch | str:
        """The patch with that fix as well, or why it is refused."""
        if (key := (patch.steps, step)) not in self._answers:
            try:
                self._answers[key] = self._extended(patch, step)
            except ScoplensError as error:
                self._answers[key] = str(error)
        return self._answers[key]

    def _extended(self, patch: ProjectPatch, step: PatchStep) -> ProjectPatch | str:
        path, offset = step.site.loop.path, patch.offset(step.site)
        assert offset is not None
        unit = self.unit(patch, path)
        old, at = unit.source.text, text_of(unit).position(offset)
        request = FixRequest(step.action, at.line, at.column, self._reassociates)
        change = fix_in_project(unit, self._given, request)
        if not change.edits:
            # Its line is that of the patched file, which the user does not have.
            return " ".join(each.split(" left alone: ", 1)[-1] for each in change.notes)
        mark = MARK.encode()
        if step.action is Action.OPTIMIZE and change.text.count(mark) == old.count(mark):
            return ONLY_THREADS
        offsets = dict(patch.offsets)
        for site in self._sites:
            if site.loop.path == path and (before := patch.offset(site)) is not None:
                offsets[site] = _followed(before, old, change.edits, step.action)
        return replace(
            patch,
            steps=(*patch.steps, step),
            texts={**patch.texts, path: change.text},
            offsets=offsets,
            size=patch.size + sum(changed_lines(old, change.text)),
            notes=tuple(dict.fromkeys((*patch.notes, *change.notes))),
        )


def _followed(offset: int, old: bytes, edits: Sequence[Edit], action: Action) -> int | None:
    """Where a loop is after a fix. Of two copies that is the first, which the guard selects."""
    moved = moved_offset(offset, edits)
    edit = next((each for each in edits if each.start <= offset < each.end), None)
    if edit is None:
        return moved
    if action is Action.OPTIMIZE:
        return None
    # `hoist` may change the bound, but not the first clause.
    start = old[offset : edit.end].partition(b"\n")[0].partition(b";")[0].rstrip()
    found = -1
    for _ in range(old.count(start, edit.start, offset) + 1):
        if (found := edit.text.find(start, found + 1)) < 0:
            return None
    return moved + found
