"""The server's side of one worker process, whose group also holds any clang that it runs."""

from __future__ import annotations

import asyncio
import contextlib
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from typing import Any

from scoplens.results.measurements import Progress
from scoplens_lsp.worker.jobs import LENGTH, Answer, Crash, EngineFailure, Job, frame

SETTLING_JOBS = 100
"""After these, a worker has the size that the open files need."""


class Worker:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._answers = self._settled_memory = self._peak_memory = 0

    @property
    def has_grown(self) -> bool:
        """islpy leaks. A fixed limit would not do: a large file may pass it with every job."""
        return self._peak_memory > 2 * self._settled_memory

    async def ask(
        self, job: Job[Any], on_progress: Callable[[Progress], None] = lambda _: None
    ) -> object:
        """The job's result, or the exception that it met. Raises `Crash` if there is neither."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        try:
            requests.write(frame(job))
            await requests.drain()
            while True:
                (length,) = LENGTH.unpack(await replies.readexactly(LENGTH.size))
                message = pickle.loads(await replies.readexactly(length))
                if isinstance(message, Answer):
                    self._note_memory(message.peak_memory)
                    return message.reply
                on_progress(message)
        except (asyncio.IncompleteReadError, ConnectionError):
            raise Crash("the engine crashed (see the log)") from None

    def interrupt(self) -> None:
        """Ends its clang, and has it leave its job with an early answer."""
        self._signal(signal.SIGTERM)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def _signal(self, number: signal.Signals) -> None:
        # macOS denies permission for a group that holds only zombies.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def _note_memory(self, peak: int) -> None:
        self._answers += 1
        self._peak_memory = peak
        if self._answers <= SETTLING_JOBS:
            self._settled_memory = peak


class Workers:
    """All the workers of a server."""

    def __init__(self) -> None:
        self._alive: set[Worker] = set()

    async def start(self, module: str, *arguments: str) -> Worker:
        # Without -P, as under multiprocessing, Python would import from the opened folder.
        command = (sys.executable, "-P", "-m", module, *arguments)
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, start_new_session=True
            )
        except OSError as error:
            raise EngineFailure(f"the engine could not be started ({error.strerror})") from error
        worker = Worker(process)
        self._alive.add(worker)
        return worker

    def kill(self, worker: Worker) -> None:
        self._alive.discard(worker)
        worker.kill()

    def kill_all(self) -> None:
        """They end by themselves when the server does, but not while isl holds the GIL."""
        while self._alive:
            self._alive.pop().kill()
