"""Sees one worker through a job: stops it on request, and replaces it when it fails or grows."""

from __future__ import annotations

import asyncio
from typing import Any

from scoplens_lsp.worker.jobs import Crash, EngineFailure, Job
from scoplens_lsp.worker.process import Worker, Workers

_STOPPING_SECONDS = 3.0
"""A worker that takes longer to leave an interrupted job is killed, and its caches are lost."""
_SIGNAL_SECONDS = 0.02


class Supervisor:
    def __init__(self, workers: Workers, module: str, *arguments: str, time_limit: float) -> None:
        self._workers = workers
        self._command = (module, str(time_limit), *arguments)
        self._time_limit = time_limit
        self._worker: Worker | None = None

    async def run(self, job: Job[Any]) -> object:
        """The job's result, or the exception to raise. A cancellation waits for the job to stop."""
        # A first death need not be this job's doing: the worker may have been killed while idle.
        reply = await self._attempt(job)
        return await self._attempt(job) if isinstance(reply, Crash) else reply

    async def _attempt(self, job: Job[Any]) -> object:
        try:
            if self._worker is None:
                self._worker = await self._workers.start(*self._command)
        except EngineFailure as failure:
            return failure
        worker = self._worker
        answer = asyncio.create_task(worker.ask(job))
        try:
            await asyncio.wait([answer], timeout=self._time_limit)
            if not answer.done():
                return EngineFailure(f"it took more than {self._time_limit:g} s")
            return answer.exception() or answer.result()
        except asyncio.CancelledError:
            await _interrupt(worker, answer)
            raise
        finally:
            if not answer.done() or answer.exception() or worker.has_grown:
                answer.cancel()
                self._workers.kill(worker)
                self._worker = None


async def _interrupt(worker: Worker, answer: asyncio.Task[object]) -> None:
    """Again and again, since the job may not have begun yet, or may start another clang."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + _STOPPING_SECONDS
    while not answer.done() and clock() < deadline:
        worker.interrupt()
        await asyncio.wait([answer], timeout=_SIGNAL_SECONDS)
