"""Shows the progress of long work in the editor."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from scoplens.results.measurements import Progress
from scoplens_lsp.capabilities import shows_progress
from scoplens_lsp.markup import notice
from scoplens_lsp.server import Server

_SLOW_SECONDS = 1


@asynccontextmanager
async def showing_progress(
    server: Server, title: str, token: types.ProgressToken | None, *, cancellable: bool = True
) -> AsyncIterator[Callable[[Progress], None]]:
    """On the request's token, or else on a new one. The user's cancellation cancels the task."""
    progress = server.work_done_progress
    if token is None:
        token = await _new_token(server)
    if token is None:
        yield lambda _: None
        return
    task = asyncio.current_task()
    assert task is not None
    progress.begin(
        token, types.WorkDoneProgressBegin(notice(title), cancellable=cancellable, percentage=0)
    )
    if cancellable:
        progress.tokens[token].add_done_callback(lambda _: task.cancel())
    try:
        yield lambda step: progress.report(
            token,
            types.WorkDoneProgressReport(
                message=notice(step.message), percentage=int(100 * step.fraction)
            ),
        )
    finally:
        progress.end(token, types.WorkDoneProgressEnd())


async def _new_token(server: Server) -> str | None:
    """None if the client shows no progress, or refuses to this time."""
    if not shows_progress(server.client_capabilities):
        return None
    token = str(uuid4())
    try:
        await server.work_done_progress.create_async(token)
    except JsonRpcException:
        return None
    return token


@contextmanager
def showing_if_slow(server: Server, title: str) -> Iterator[None]:
    """Shows nothing for quick work, so that typing causes no flicker."""
    progress, token = server.work_done_progress, str(uuid4())
    is_over = False

    def begin(_: object) -> None:
        progress.begin(token, types.WorkDoneProgressBegin(notice(title)))
        if is_over:
            progress.end(token, types.WorkDoneProgressEnd())

    def create() -> None:
        if shows_progress(server.client_capabilities):
            progress.create(token, begin)

    timer = asyncio.get_running_loop().call_later(_SLOW_SECONDS, create)
    try:
        yield
    finally:
        is_over = True
        timer.cancel()
        if token in progress.tokens:
            progress.end(token, types.WorkDoneProgressEnd())
