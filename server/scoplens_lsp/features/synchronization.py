"""Follows the open files and their projects, and decides when each is analysed."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from lsprotocol import types

from scoplens_lsp.documents import Document
from scoplens_lsp.features import diagnostics
from scoplens_lsp.server import Server

_DEBOUNCE_SECONDS = 0.05
"""For an edit that comes before the last has its results. The first after a pause never waits."""


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_did_open)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_did_change)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_did_save)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_did_close)
    server.projects.on_change = partial(diagnostics.renew, server)


def _did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    opened = params.text_document
    encoding = server.workspace.position_encoding or types.PositionEncodingKind.Utf16
    diagnostics.refresh(server, Document(opened.uri, opened.version, opened.text, encoding))


def _did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    if (analysis := server.analyses.get(params.text_document.uri)) is None:
        return
    before = analysis.document
    document = replace(before, version=params.text_document.version, fix_notes={})
    for change in params.content_changes:
        document = replace(document, text=_changed(document, change))
    server.show_notes(before.fix_notes.get(document.source.text, ()))
    server.engine.edited = document.source.path
    diagnostics.refresh(server, document, 0 if analysis.task.done() else _DEBOUNCE_SECONDS)


def _changed(document: Document, change: types.TextDocumentContentChangeEvent) -> str:
    """The server asks for whole texts, but a part must not be taken for the whole."""
    if not isinstance(change, types.TextDocumentContentChangePartial):
        return change.text
    text, offset = document.source.text, document.lines.offset_of
    kept = text[: offset(change.range.start)], text[offset(change.range.end) :]
    return change.text.join(part.decode(errors="surrogatepass") for part in kept)


def _did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    diagnostics.renew(server, params.text_document.uri)


def _did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    diagnostics.withdraw(server, params.text_document.uri)
