"""Turns the engine's edits into one LSP edit, which an editor undoes in one step."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterable

from lsprotocol import types

from scoplens.project.disk import real
from scoplens.results.changes import ChangeElsewhere, Edit
from scoplens_lsp.documents import Document
from scoplens_lsp.positions import LineIndex

OUTDATED = "The fix was not applied, because the file has changed."


def workspace_edit(
    document: Document,
    edits: Iterable[Edit],
    *,
    versioned: bool,
    elsewhere: Iterable[ChangeElsewhere] = (),
    opened: Iterable[Document] = (),
) -> types.WorkspaceEdit:
    """Another file is left out if it is open with other text than was saved."""
    files: list[tuple[str, int | None, list[types.TextEdit]]] = [
        (document.uri, document.version, _text_edits(document.lines, edits))
    ]
    by_path = {real(each.source.path): each for each in opened}
    for other in elsewhere:
        # An editor's text has no byte-order mark.
        saved = other.source.text.removeprefix(BOM_UTF8)
        mark, buffer = len(other.source.text) - len(saved), by_path.get(real(other.source.path))
        moved = (Edit(each.start - mark, each.end - mark, each.text) for each in other.edits)
        own = _text_edits(LineIndex(saved, document.encoding), moved)
        if buffer is None and _is_utf8(saved):
            files.append((other.source.path.absolute().as_uri(), None, own))
        elif buffer and buffer.source.text == saved:
            files.append((buffer.uri, buffer.version, own))
    if not versioned:
        return types.WorkspaceEdit(changes={uri: own for uri, _, own in files})
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri, version), own)
            for uri, version, own in files
        ]
    )


def _text_edits(lines: LineIndex, edits: Iterable[Edit]) -> list[types.TextEdit]:
    return [
        types.TextEdit(lines.range_between(e.start, e.end), e.text.decode(errors="surrogatepass"))
        for e in edits
    ]


def _is_utf8(text: bytes) -> bool:
    """In any other encoding, the editor may count columns differently."""
    return text.decode(errors="ignore").encode() == text
