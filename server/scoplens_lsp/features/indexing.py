"""Has each open file's project indexed in the background, and notices when its files change."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from scoplens.project.disk import Disk, Stamp, real, stamp_of
from scoplens.project.index import files_of
from scoplens.project.tree import CONFIGURATION
from scoplens.results.inputs import ProjectFiles, ScoplensError
from scoplens.workspace import Workspace
from scoplens_lsp.analyses import Analysis, WatchedProject
from scoplens_lsp.progress import showing_progress
from scoplens_lsp.server import Server
from scoplens_lsp.worker.jobs import EngineFailure, IndexProject, outcome

_log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0
_FILES_A_SECOND = 5000
"""A larger project is looked at less often."""
_SMALL_BYTES = 1 << 20
"""Less than that is indexed more quickly than a worker starts."""

Renew = Callable[[Server, str], None]


def is_ready(server: Server, job: IndexProject, renew: Renew) -> bool:
    """Whether an analysis may use the project's index. If not, `renew` is called once it may."""
    project = job.options.project
    if project is None:
        return True
    if project not in server.indexes:
        survey = _Survey(project)
        watched = server.indexes[project] = WatchedProject(is_ready=survey.size < _SMALL_BYTES)
        watched.task = asyncio.create_task(_follow(server, job, survey, renew))
    return server.indexes[project].is_ready


class _Survey:
    def __init__(self, project: ProjectFiles) -> None:
        self.project, self._workspace = project, Workspace()
        self._disk, self.files = self._look()

    @property
    def size(self) -> int:
        return sum(each.size for each in self.files.values() if each)

    def changes(self) -> set[Path]:
        """The files that have come, gone or been saved since the last call."""
        if all(stamp_of(path) == stamp for path, stamp in self._disk.stamps.items()):
            return set()
        before = self.files
        self._disk, self.files = self._look()
        return {path for path, _ in before.items() ^ self.files.items()}

    def _look(self) -> tuple[Disk, dict[Path, Stamp | None]]:
        disk, project = Disk(self._workspace), self.project
        try:
            paths = files_of(project, disk)[0]
        except ScoplensError:
            paths = []  # The database is being written. Its stamp tells when to look again.
        settings = filter(None, (project.database, project.root / CONFIGURATION))
        return disk, {path: disk.stamp(path) for path in (*paths, *settings)}


async def _follow(server: Server, job: IndexProject, survey: _Survey, renew: Renew) -> None:
    """For as long as a file of the project is open."""
    project = survey.project
    if not server.indexes[project].is_ready:
        await _build(server, job, project.root)
        server.indexes[project].is_ready = True
        for each in _open_files(server, project):
            renew(server, each.document.uri)
    while True:
        await asyncio.sleep(_POLL_SECONDS + len(survey.files) / _FILES_A_SECOND)
        changed = await asyncio.to_thread(survey.changes)
        if not (open_ := _open_files(server, project)):
            del server.indexes[project]
            return
        for each in (e for e in open_ if changed - {real(e.document.source.path)}):
            if each.history.rests_on_project or not each.task.done():
                renew(server, each.document.uri)
            else:
                # Its verdicts stand, but a fix must see the project's callers as they are now.
                document = replace(each.document, revision=next(server.revisions))
                server.analyses[document.uri] = replace(each, document=document)


def _open_files(server: Server, project: ProjectFiles) -> list[Analysis]:
    return [each for each in server.analyses.values() if each.options.project == project]


async def _build(server: Server, job: IndexProject, root: Path) -> None:
    """If this fails, each analysis that needs the index builds it, and meets the same fault."""
    try:
        worker = await server.workers.start("scoplens_lsp.worker.indexing", server.cache)
        try:
            title = f"Indexing {root.name}"
            async with showing_progress(server, title, None, cancellable=False) as show:
                outcome(job, await worker.ask(job, show))
        finally:
            server.workers.kill(worker)
    except (ScoplensError, EngineFailure) as error:
        _log.warning("Could not index %s: %s", root, error)
