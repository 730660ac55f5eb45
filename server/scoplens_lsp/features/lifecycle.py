"""The server's start and its end, which may come from the editor, from its death or a signal."""

from __future__ import annotations

import asyncio
import os
import signal
from functools import partial
from typing import NoReturn

from lsprotocol import types

from scoplens_lsp import transport
from scoplens_lsp.features import configuration, publishing
from scoplens_lsp.server import Server

_POLL_SECONDS = 1.0


def register(server: Server) -> None:
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.SHUTDOWN)(_shut_down)
    server.feature(types.EXIT)(_exit)


async def serve(server: Server) -> NoReturn:
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, _end, server, 128 + number)
    server.protocol.set_writer(transport.Output(on_loss=partial(_exit, server)))
    async for body in transport.incoming():
        server.protocol.receive(body)
    _exit(server)


def _initialize(server: Server, params: types.InitializeParams) -> None:
    configuration.initialize(server, params)
    publishing.register_if_pulled(server)
    # From inside a container, the editor's process cannot be seen at all.
    if params.process_id and _exists(params.process_id):
        _end_with(server, params.process_id)


def _end_with(server: Server, editor: int) -> None:
    """The input does not close with the editor if another of its children holds the pipe."""
    if not _exists(editor):
        _exit(server)
    asyncio.get_running_loop().call_later(_POLL_SECONDS, _end_with, server, editor)


def _exists(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def _shut_down(server: Server, _: None) -> None:
    server.projects.stop()
    for task in filter(None, (each.task for each in server.indexes.values())):
        task.cancel()
    for analysis in server.analyses.values():
        analysis.task.cancel()
        analysis.history.forget()


def _exit(server: Server, _: None = None) -> NoReturn:
    _end(server, 0 if server.protocol.is_shut_down else 1)


def _end(server: Server, status: int) -> NoReturn:
    """No task is waited for, so none can hold the end up. There is nothing to save."""
    server.workers.kill_all()
    os._exit(status)
