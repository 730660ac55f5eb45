"""The analysis of one version of a file under one set of options."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from scoplens.remarks.snapshots import Snapshot
from scoplens.results.filters import Filter, Level
from scoplens.results.inputs import Options
from scoplens.results.reports import FileReport, Remark
from scoplens_lsp.documents import Document
from scoplens_lsp.projects import Setup


@dataclass(eq=False)
class History:
    """The latest results for one open file, which each analysis hands on to the next."""

    errors: tuple[Remark, ...] = ()
    """Why the last version did not compile."""
    compiled: Snapshot | None = None
    """The last version that did."""
    optimized: Snapshot | None = None
    """clang's own remarks on the last version that it was asked about."""
    optimizing: asyncio.Task[None] | None = None
    owes_optimizing: bool = False
    rests_on_project: bool = False
    """Whether the last version that compiled has needed the project's other files."""

    def forget(self) -> None:
        self.compiled = None
        self.forget_optimized()

    def forget_optimized(self) -> None:
        self.optimized = None
        if self.optimizing:
            self.optimizing.cancel()


@dataclass(eq=False)
class WatchedProject:
    is_ready: bool
    """Whether its index can be had without a wait."""
    task: asyncio.Task[None] | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    document: Document
    setup: Setup
    task: asyncio.Task[FileReport | None]
    """Gives None if the engine could not run, and is cancelled once the analysis is stale."""
    history: History
    follows_edit: bool
    """If not, the file was opened or saved, or something outside it has changed."""

    @property
    def options(self) -> Options:
        return self.setup.options

    @property
    def filter(self) -> Filter:
        return self.setup.filter

    def usable_report(self) -> FileReport | None:
        """Once the task is done. None if there is no report, or if the file does not compile."""
        report = None if self.task.cancelled() else self.task.result()
        return report if report is not None and report.compiles else None

    def latest_report(self) -> FileReport:
        """For display: the last results for each of the document's functions."""
        return self._carried(self.history.compiled)

    def clang_remarks(self) -> tuple[Remark, ...]:
        """On the functions that are unchanged since clang was asked."""
        return self._carried(self.history.optimized).remarks

    def shown_remarks(self) -> list[Remark]:
        """Those that are diagnostics."""
        clangs = self.clang_remarks() if self.filter.level is Level.ALL else ()
        return [
            each for each in (*self.latest_report().remarks, *clangs) if self.filter.shows(each)
        ]

    def _carried(self, snapshot: Snapshot | None) -> FileReport:
        source = self.document.source
        return (
            snapshot.carried_to(source.text) if snapshot else FileReport(str(source.path), (), ())
        )
