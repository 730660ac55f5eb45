"""The state that all features share, and their way to the engine and to the user."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from itertools import count
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from scoplens.results.inputs import ProjectFiles, ScoplensError
from scoplens_lsp.analyses import Analysis, WatchedProject
from scoplens_lsp.documents import Document
from scoplens_lsp.markup import notice
from scoplens_lsp.projects import Projects
from scoplens_lsp.protocol import Protocol
from scoplens_lsp.settings import Settings
from scoplens_lsp.worker.jobs import EngineFailure, Job, Result
from scoplens_lsp.worker.pool import Pool
from scoplens_lsp.worker.process import Workers
from scoplens_lsp.worker.supervisor import Supervisor

_log = logging.getLogger(__name__)


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self, time_limit: float, *, disk_cache: bool) -> None:
        # With whole texts, a change that is lost or misread does not spoil the later ones.
        whole_texts = types.TextDocumentSyncKind.Full
        super().__init__("scoplens", version("scoplens"), whole_texts, protocol_cls=Protocol)
        self.settings = Settings()
        self.projects = Projects()
        self.workers = Workers()
        supervisor = partial(Supervisor, self.workers, time_limit=time_limit)
        self.cache = "cache" if disk_cache else "no-cache"
        """As a worker is told."""
        self.engine = Pool(partial(supervisor, "scoplens_lsp.worker", self.cache))
        self.optimizer = Pool(partial(supervisor, "scoplens_lsp.worker.optimizing"), size=1)
        self.revisions = count(1)
        self.analyses: dict[str, Analysis] = {}
        """The newest analysis of each open file, by URI."""
        self.indexes: dict[ProjectFiles, WatchedProject] = {}
        self._questions: dict[asyncio.Task[Any], Document] = {}
        self._said: set[str] = set()

    async def ask(self, job: Job[Result]) -> Result | None:
        """The engine's answer; or None, once the user has been told why there is none."""
        try:
            return await self.engine.run(job)
        except ScoplensError as error:
            _log.error("%s", error)
            self.say_once(str(error), types.MessageType.Error)
        except EngineFailure as failure:
            message = f"scoplens gave up on {job.source.path.name}: {failure}."
            _log.error(message)
            self.say_once(message, types.MessageType.Warning)
        return None

    async def ask_unless_edited(self, document: Document, job: Job[Result]) -> Result | None:
        """As `ask`. If the document is edited or closed, the job is stopped and gives None."""
        if not self.is_current(document):
            return None
        question = asyncio.create_task(self.ask(job))
        self._questions[question] = document
        try:
            await asyncio.wait([question])
        finally:
            question.cancel()
            del self._questions[question]
        return None if question.cancelled() else question.result()

    def cancel_outdated_questions(self) -> None:
        for question, document in self._questions.items():
            if not self.is_current(document):
                question.cancel()

    async def finished(self, uri: str) -> Analysis | None:
        """The file's newest analysis, once it has ended. None if the file is closed."""
        while (analysis := self.analyses.get(uri)) and not analysis.task.done():
            await asyncio.wait([analysis.task])
        return analysis

    async def finished_unless_edited(self, uri: str) -> Analysis | None:
        """For a request that names a place. A save or a new setting does not move that place."""
        asked = self.analyses.get(uri)
        while asked and self.is_current(asked.document):
            if (analysis := self.analyses[uri]).task.done():
                return analysis
            await asyncio.wait([analysis.task])
        return None

    def is_current(self, document: Document) -> bool:
        analysis = self.analyses.get(document.uri)
        return analysis is not None and analysis.document.edition == document.edition

    def say(self, message: str, kind: types.MessageType) -> None:
        self.window_show_message(types.ShowMessageParams(kind, notice(message)))

    def say_once(self, message: str, kind: types.MessageType) -> None:
        if message not in self._said:
            self._said.add(message)
            self.say(message, kind)

    def show_notes(self, notes: Iterable[str]) -> None:
        for note in notes:
            self.say_once(note, types.MessageType.Info)

    def report_server_error(self, error: Exception, source: object) -> None:
        """Logs what pygls would make a pop-up of."""
        _log.error("%s", error, exc_info=error)
