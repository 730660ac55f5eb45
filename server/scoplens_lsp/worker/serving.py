"""A worker's life: it answers jobs one at a time, for as long as the server lives."""

from __future__ import annotations

import faulthandler
import os
import pickle
import resource
import signal
import threading
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, BinaryIO

from scoplens.results.inputs import ScoplensError
from scoplens.workspace import Workspace
from scoplens_lsp.worker.interruption import Interrupted, InterruptibleWorkspace
from scoplens_lsp.worker.jobs import LENGTH, Answer, Crash, EngineFailure, Job, frame

Send = Callable[[object], None]
_Perform = Callable[[Any, Workspace, Send], object]
"""Is given a job, the worker's workspace, and a way to send its progress."""


def serve(perform: _Perform, time_limit: float | None, *, disk_cache: bool = False) -> None:
    requests, replies = _take_pipes()

    def send(message: object) -> None:
        try:
            replies.write(frame(message))
            replies.flush()
        except BrokenPipeError:
            _end()

    jobs: SimpleQueue[Job[Any]] = SimpleQueue()
    threading.Thread(target=_receive, args=(requests, jobs), daemon=True).start()
    faulthandler.enable()
    # A crash, of this process or of a clang, would dump its core into the opened folder.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    workspace = InterruptibleWorkspace(disk_cache=disk_cache)
    signal.signal(signal.SIGTERM, lambda *_: workspace.interrupt())
    while True:
        job = jobs.get()
        workspace.is_interrupted = False
        if time_limit is not None:
            # If the server is killed while isl holds the GIL for good, only this ends the process.
            faulthandler.dump_traceback_later(2 * time_limit, exit=True)
        reply = _reply(perform, job, workspace, send)
        faulthandler.cancel_dump_traceback_later()
        send(Answer(reply, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the pipes to the server out of the reach of clang and of stray prints."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return pipes


def _receive(requests: BinaryIO, jobs: SimpleQueue[Job[Any]]) -> None:
    try:
        while header := requests.read(LENGTH.size):
            (length,) = LENGTH.unpack(header)
            jobs.put(pickle.loads(requests.read(length)))
    finally:
        _end()


def _end() -> None:
    """The server has gone. This ends the process, and any clang under it."""
    os.killpg(os.getpid(), signal.SIGKILL)


def _reply(perform: _Perform, job: Job[Any], workspace: Workspace, send: Send) -> object:
    try:
        return perform(job, workspace, send)
    except Interrupted:
        return Crash("the engine was interrupted")
    except ScoplensError as error:
        return ScoplensError(str(error))
    except Exception as error:
        traceback.print_exc()
        return EngineFailure(f"an internal error occurred ({type(error).__name__}; see the log)")
