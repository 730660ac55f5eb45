"""The command that times a fix, says what it found, and offers to apply a fix that pays."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

import cattrs
from cattrs.gen import make_dict_structure_fn, override
from cattrs.preconf.json import make_converter
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from scoplens.results.changes import Action, Change
from scoplens.results.inputs import ScoplensError
from scoplens.results.measurements import MeasureRequest, Progress
from scoplens_lsp.capabilities import takes_versioned_edits
from scoplens_lsp.documents import Document
from scoplens_lsp.edits import OUTDATED, workspace_edit
from scoplens_lsp.markup import notice
from scoplens_lsp.progress import showing_progress
from scoplens_lsp.protocol import request_failed
from scoplens_lsp.server import Server
from scoplens_lsp.worker.jobs import EngineFailure, Measure, Measured, outcome
from scoplens_lsp.worker.process import Workers

COMMAND = "scoplens.measureFix"

_APPLY = types.MessageActionItem("Apply")


@dataclass(frozen=True, slots=True)
class _Argument:
    """Its first fields are named as in the `data.request` of a code action."""

    uri: str
    line: int
    column: int | None = None
    action: Action | None = None
    reassociate: bool = False
    parameters: dict[str, int | float] = field(default_factory=dict)
    tune_seconds: float | None = None


def register(server: Server) -> None:
    turn = asyncio.Lock()
    dialogs: set[asyncio.Task[None]] = set()

    @server.command(COMMAND)
    async def measure(params: types.ExecuteCommandParams) -> object:
        if not server.settings.trusted:
            raise request_failed("Measuring runs the file's code, so it needs a trusted workspace.")
        if turn.locked():
            raise request_failed(
                "Another measurement is running, and the two would disturb each other."
            )
        document, job = _job(server, params)
        async with turn:
            measured = await _run(server, job, params.work_done_token)
        server.window_log_message(types.LogMessageParams(types.MessageType.Info, measured.report))
        # The answer does not wait for the user, who may never close the message.
        dialog = asyncio.create_task(_present(server, document, measured))
        dialogs.add(dialog)
        dialog.add_done_callback(dialogs.discard)
        return measured.data


def _job(server: Server, params: types.ExecuteCommandParams) -> tuple[Document, Measure]:
    try:
        (given,) = params.arguments or ()
        argument = _structure(dict(given or {}), _Argument)
    except (TypeError, ValueError, cattrs.BaseValidationError) as error:
        problems = "; ".join(cattrs.transform_error(error))
        raise JsonRpcInvalidParams(
            f"'{COMMAND}' takes one object with a 'uri' and a 'line': {problems}."
        ) from None
    analysis = server.analyses.get(argument.uri)
    if analysis is None:
        raise request_failed("Only an open C file can be measured.")
    request = MeasureRequest(
        argument.line,
        argument.column,
        argument.action,
        argument.reassociate,
        parameters=tuple(argument.parameters.items()),
        tune_seconds=argument.tune_seconds,
    )
    return analysis.document, Measure(
        analysis.document.source, analysis.options, request, server.settings.given
    )


async def _run(server: Server, job: Measure, token: types.ProgressToken | None) -> Measured:
    name = job.source.path.name
    try:
        async with showing_progress(server, f"Measuring {name}:{job.request.line}", token) as show:
            return await _in_new_worker(server.workers, job, show)
    except ScoplensError as error:
        raise request_failed(str(error)) from None
    except EngineFailure as failure:
        raise request_failed(f"scoplens gave up on {name}: {failure}.") from None


async def _in_new_worker(
    workers: Workers, job: Measure, on_progress: Callable[[Progress], None]
) -> Measured:
    worker = await workers.start("scoplens_lsp.worker.measuring")
    try:
        return outcome(job, await worker.ask(job, on_progress))
    finally:
        workers.kill(worker)


async def _present(server: Server, document: Document, measured: Measured) -> None:
    result, workspace = measured.result, server.client_capabilities.workspace
    message = " ".join([measured.summary, *result.notes, measured.objection or ""]).strip()
    is_wanted = result.is_worth_applying and not measured.objection
    if not (is_wanted and workspace and workspace.apply_edit):
        is_sound = result.identical or result.may_differ
        server.say(message, types.MessageType.Info if is_sound else types.MessageType.Warning)
        return
    question = types.ShowMessageRequestParams(types.MessageType.Info, notice(message), [_APPLY])
    if await server.window_show_message_request_async(question):
        await _apply(server, document, result.change)


async def _apply(server: Server, measured: Document, change: Change) -> None:
    analysis = server.analyses.get(measured.uri)
    if analysis is None or analysis.document.text != measured.text:
        server.say(OUTDATED, types.MessageType.Info)
        return
    versioned = takes_versioned_edits(server.client_capabilities)
    edit = workspace_edit(analysis.document, change.edits, versioned=versioned)
    if (await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))).applied:
        server.show_notes(change.notes)


_structure = make_dict_structure_fn(
    _Argument, make_converter(), tune_seconds=override(rename="tuneSeconds")
)
