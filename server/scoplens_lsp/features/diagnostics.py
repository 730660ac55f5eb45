"""Analyses a file, and passes the results on to each feature that shows them."""

from __future__ import annotations

import asyncio
from dataclasses import replace

from lsprotocol.types import MessageType

from scoplens.profiling.placing import place
from scoplens.profiling.ranking import with_profile
from scoplens.remarks.snapshots import Snapshot
from scoplens.results.reports import Code, FileReport
from scoplens_lsp.analyses import Analysis, History
from scoplens_lsp.capabilities import refreshes_hints, refreshes_lenses
from scoplens_lsp.documents import Document
from scoplens_lsp.features import indexing, optimizer, publishing, status
from scoplens_lsp.progress import showing_if_slow
from scoplens_lsp.projects import Setup
from scoplens_lsp.server import Server
from scoplens_lsp.worker.jobs import Analyze, IndexProject


def refresh(server: Server, document: Document, delay: float = 0) -> None:
    """Starts an analysis in place of the file's last one, which then never publishes."""
    stale = _cancel(server, document.uri)
    setup = server.projects.setup(document.uri, document.source, server.settings.given)
    if setup.fault:
        server.say_once(setup.fault, MessageType.Error)
    if not server.settings.profile:
        setup = replace(setup, profile=None, profile_fault=None)
    if setup.profile_fault:
        server.say_once(setup.profile_fault, MessageType.Warning)
    history = stale.history if stale else History()
    follows_edit = stale is not None and stale.document.version != document.version
    if stale and stale.options != setup.options and not follows_edit:
        history.forget()
    history.owes_optimizing |= not follows_edit
    # A keystroke keeps the revision, and so what the engine has read from the headers.
    if not (stale and follows_edit and stale.setup == setup):
        document = replace(document, revision=next(server.revisions))
    task = asyncio.create_task(_analyze(server, document, setup, delay))
    server.analyses[document.uri] = Analysis(document, setup, task, history, follows_edit)
    server.cancel_outdated_questions()
    if stale and not follows_edit:
        _ask_to_redraw(server)


def renew(server: Server, uri: str) -> None:
    """Analyses the same text again, and reads its headers anew."""
    if analysis := server.analyses.get(uri):
        refresh(server, analysis.document)


def withdraw(server: Server, uri: str) -> None:
    if stale := _cancel(server, uri):
        stale.history.forget()
        server.cancel_outdated_questions()
        server.engine.forget(stale.document.source.path)
        server.optimizer.forget(stale.document.source.path)
    server.projects.forget(uri)
    publishing.clear(server, uri)


def _cancel(server: Server, uri: str) -> Analysis | None:
    if stale := server.analyses.pop(uri, None):
        stale.task.cancel()
    return stale


def _ask_to_redraw(server: Server) -> None:
    """The client's requests then wait for the new analysis."""
    publishing.ask_to_pull(server)
    if refreshes_lenses(server.client_capabilities):
        server.workspace_code_lens_refresh(None)
    if refreshes_hints(server.client_capabilities):
        server.workspace_inlay_hint_refresh(None)


async def _analyze(
    server: Server, document: Document, setup: Setup, delay: float
) -> FileReport | None:
    await asyncio.sleep(delay)
    options = setup.options
    is_ready = indexing.is_ready(server, IndexProject(document.source, options), renew)
    job = Analyze(document.source, options if is_ready else replace(options, project=None))
    with showing_if_slow(server, f"Analysing {document.source.path.name}"):
        answer = await server.ask(job)
    report = answer.report if answer else None
    if report and setup.profile:
        report = with_profile(
            report, await asyncio.to_thread(place, setup.profile, document.source)
        )
    if report and not is_ready:
        # A fix may rest on a callee that is not known yet.
        kept = (each for each in report.remarks if each.code is not Code.STALE_FIX)
        report = replace(report, remarks=tuple(kept))
    analysis = server.analyses[document.uri]
    if report is None:
        analysis.history.forget()
    elif answer and report.compiles:
        analysis.history.rests_on_project = answer.rests_on_project
        analysis.history.compiled = Snapshot(document.source.text, report)
        optimizer.start_if_owed(server, analysis, report)
    analysis.history.errors = () if report is None or report.compiles else report.remarks
    publishing.push(server, analysis)
    status.send(server, analysis)
    return report
