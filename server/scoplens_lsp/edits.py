"""Turns the engine's edits into one LSP edit, which an editor undoes in one step."""

from __future__ import annotations

from collections.abc import Iterable

from lsprotocol import types

from scoplens.results.changes import Edit
from scoplens_lsp.documents import Document

OUTDATED = "The fix was not applied, because the file has changed."


def workspace_edit(
    document: Document, edits: Iterable[Edit], *, versioned: bool
) -> types.WorkspaceEdit:
    text_edits = [
        types.TextEdit(
            document.lines.range_between(edit.start, edit.end),
            edit.text.decode(errors="surrogatepass"),
        )
        for edit in edits
    ]
    if not versioned:
        return types.WorkspaceEdit(changes={document.uri: text_edits})
    target = types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, text_edits)])
