"""An editor for tests: drives the real server over stdio, and keeps the buffers that it edits."""

import asyncio
import re
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.protocol import default_converter
from pytest_lsp import LanguageClient
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

SERVER = str(Path(sysconfig.get_path("scripts"), "scoplens-lsp"))

PATIENCE_SECONDS = 120
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


async def until(condition):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (value := condition()):
            await asyncio.sleep(0.02)
    return value


def capabilities(
    *, encoding="utf-16", resolves=True, disabled=True, versioned=True, markdown=True, pulls=False
):
    """By default, what VS Code can do, but for pulling diagnostics."""
    kinds = types.ClientCodeActionKindOptions(list(types.CodeActionKind))
    return types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        experimental={"scoplensStatus": True},
        window=types.WindowClientCapabilities(work_done_progress=True),
        workspace=types.WorkspaceClientCapabilities(
            workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=versioned),
            diagnostics=types.DiagnosticWorkspaceClientCapabilities(refresh_support=pulls),
            code_lens=types.CodeLensWorkspaceClientCapabilities(refresh_support=True),
            inlay_hint=types.InlayHintWorkspaceClientCapabilities(refresh_support=True),
        ),
        text_document=types.TextDocumentClientCapabilities(
            diagnostic=types.DiagnosticClientCapabilities() if pulls else None,
            hover=types.HoverClientCapabilities(
                content_format=[types.MarkupKind("markdown" if markdown else "plaintext")]
            ),
            code_action=types.CodeActionClientCapabilities(
                code_action_literal_support=types.ClientCodeActionLiteralOptions(kinds),
                data_support=resolves,
                resolve_support=types.ClientCodeActionResolveOptions(["edit"] if resolves else []),
                disabled_support=disabled,
            ),
        ),
    )


class Editor(LanguageClient):
    def __init__(self, folder, environment=None):
        super().__init__(converter_factory=default_converter)
        self.folder = folder
        self._environment = environment
        self.encoding = None
        self.published = []
        self.statuses = []
        self.refreshed = []
        self.offered = None
        features = {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda p: self.published.append(p),
            "scoplens/status": lambda p: self.statuses.append(p),
            types.WORKSPACE_DIAGNOSTIC_REFRESH: lambda _: self.refreshed.append("diagnostics"),
            types.WORKSPACE_CODE_LENS_REFRESH: lambda _: self.refreshed.append("lenses"),
            types.WORKSPACE_INLAY_HINT_REFRESH: lambda _: self.refreshed.append("hints"),
        }
        register_lsp_features(self, DEFAULT_CLIENT_FEATURES | features)

    @property
    def process(self):
        return self._server

    @property
    def said(self):
        return [shown.message for shown in self.messages]

    async def start(self, settings, arguments, client_capabilities, prepare=None):
        await self.start_io(
            SERVER,
            "--stdio",
            *arguments,
            cwd=self.folder,
            env=self._environment,
            preexec_fn=prepare,
        )
        result = await self.initialize_session(
            types.InitializeParams(
                client_capabilities,
                root_uri=self.folder.as_uri(),
                initialization_options={"scoplens": settings},
            )
        )
        self.offered = result.capabilities
        self.encoding = result.capabilities.position_encoding

    def open(self, text, name="a.c", uri=None):
        """Opens a buffer that is not on disk."""
        buffer = Buffer(self, uri or (self.folder / name).as_uri(), text)
        item = types.TextDocumentItem(buffer.uri, "c", buffer.version, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return buffer

    def write(self, name, text):
        """In one step, since the server may look at any moment and would see an empty file."""
        path, draft = self.folder / name, self.folder / ".draft"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)

    def configure(self, **settings):
        params = types.DidChangeConfigurationParams({"scoplens": settings})
        self.workspace_did_change_configuration(params)

    async def next_diagnostics(self):
        count = len(self.published)
        return (await until(lambda: self.published[count:]))[0].diagnostics


@dataclass
class Buffer:
    editor: Editor
    uri: str
    text: str
    version: int = 1

    @property
    def identifier(self):
        return types.TextDocumentIdentifier(self.uri)

    def change(self, text):
        self.text, self.version = text, self.version + 1
        self.editor.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self.version, self.uri),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    def save(self):
        self.editor.text_document_did_save(types.DidSaveTextDocumentParams(self.identifier))

    def close(self):
        self.editor.text_document_did_close(types.DidCloseTextDocumentParams(self.identifier))

    async def diagnostics(self):
        """The newest for this version, once there are any."""
        wanted = (self.uri, self.version)
        found = await until(
            lambda: [p for p in self.editor.published if (p.uri, p.version) == wanted]
        )
        return list(found[-1].diagnostics)

    async def diagnostic(self, code):
        (found,) = [each for each in await self.diagnostics() if each.code == code]
        return found

    async def hover(self, needle):
        params = types.HoverParams(self.identifier, self.position_of(needle))
        return await self.editor.text_document_hover_async(params)

    async def lenses(self):
        params = types.CodeLensParams(self.identifier)
        return list(await self.editor.text_document_code_lens_async(params))

    async def actions(self, needle, only=None, diagnostics=()):
        position = self.position_of(needle)
        context = types.CodeActionContext(list(diagnostics), only)
        params = types.CodeActionParams(self.identifier, types.Range(position, position), context)
        return list(await self.editor.text_document_code_action_async(params))

    async def action(self, needle, name, only=None):
        """The first action of that name."""
        offered = await self.actions(needle, only)
        found = [action for action in offered if action.data["action"] == name]
        assert found, [action.title for action in offered]
        return found[0]

    async def choose(self, action):
        """Does what an editor does when the user picks an action."""
        assert action.disabled is None
        if action.edit is None:
            action = await self.editor.code_action_resolve_async(action)
        if action.edit is not None:
            self.apply(action.edit)

    def position_of(self, needle):
        lines = re.split(r"\r\n|\r|\n", self.text[: self.text.index(needle)])
        codec, size = _CODECS[self.editor.encoding]
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)

    def text_at(self, range_):
        return self.text[self._index(range_.start) : self._index(range_.end)]

    def _index(self, position):
        start = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", self.text))][position.line]
        codec, size = _CODECS[self.editor.encoding]
        before = self.text[start:].encode(codec)[: position.character * size]
        return start + len(before.decode(codec))

    def apply(self, workspace_edit):
        if workspace_edit.document_changes:
            (change,) = workspace_edit.document_changes
            assert change.text_document.uri == self.uri
            assert change.text_document.version == self.version
            edits = change.edits
        else:
            edits = workspace_edit.changes[self.uri]
        text = self.text
        for edit in reversed(edits):
            start, end = self._index(edit.range.start), self._index(edit.range.end)
            text = text[:start] + edit.new_text + text[end:]
        self.change(text)


def codes(diagnostics):
    return {diagnostic.code for diagnostic in diagnostics}
