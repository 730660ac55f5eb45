"""Decides which job runs next, and in which worker.

A file has one job running at a time, in its *home*: the worker that has its results cached. The
file being edited goes first, and no other file's job is started in its home.
"""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from scoplens_lsp.worker.jobs import Analyze, Job, Result, outcome
from scoplens_lsp.worker.supervisor import Supervisor

_LEAST_WORKERS = 2
"""With a second file, so that a worker is ready when a long job takes the other."""
_POLL_SECONDS = 0.05


@dataclass(frozen=True, slots=True, order=True)
class _Priority:
    most_running: int
    """A job starts only while fewer than this run, which leaves room for more urgent ones."""
    patience: float
    """Once another file's job has had its home for this many seconds, a file moves out."""


_EDITED = _Priority(most_running=4, patience=0.2)
_REQUESTED = _Priority(most_running=3, patience=1.0)
_BACKGROUND = _Priority(most_running=2, patience=5.0)


@dataclass(frozen=True, slots=True, eq=False)
class _Order:
    job: Job[Any]
    reply: asyncio.Future[object]
    """Is cancelled once nobody waits for it."""

    @property
    def file(self) -> Path:
        return self.job.source.path


@dataclass(slots=True, eq=False)
class _Run:
    order: _Order
    task: asyncio.Task[object]
    start: float = field(default_factory=monotonic)

    def stop_if_abandoned(self) -> None:
        if self.order.reply.cancelled() and not self.task.cancelling():
            self.task.cancel()


class Pool:
    def __init__(
        self, new_supervisor: Callable[[], Supervisor], size: int = _EDITED.most_running
    ) -> None:
        self.edited: Path | None = None
        """The file that was changed last."""
        self._new_supervisor = new_supervisor
        self._size = size
        self._supervisors = [new_supervisor() for _ in range(min(size, _LEAST_WORKERS))]
        self._homes: dict[Path, Supervisor] = {}
        self._running: dict[Supervisor, _Run] = {}
        self._waiting: list[_Order] = []
        self._timer: asyncio.TimerHandle | None = None

    async def run(self, job: Job[Result]) -> Result:
        """Raises what the engine raised, or `EngineFailure`.

        Cancelling stops the job. Only an analysis that has started runs on, until its file is
        forgotten: the analysis of the next version reuses its results for each function.
        """
        order = _Order(job, asyncio.get_running_loop().create_future())
        self._waiting.append(order)
        self._dispatch()
        try:
            return outcome(job, await order.reply)
        finally:
            for run in self._running.values():
                if run.order is order and not isinstance(job, Analyze):
                    run.stop_if_abandoned()

    def forget(self, file: Path) -> None:
        """For a file that was closed, once its jobs have been cancelled."""
        self._homes.pop(file, None)
        for run in self._running.values():
            if run.order.file == file:
                run.stop_if_abandoned()

    def _dispatch(self) -> None:
        self._waiting = [order for order in self._waiting if not order.reply.cancelled()]
        # Among equals the newest goes first, as the user is likeliest to be looking at its file.
        for order in sorted(self._waiting, key=self._priority)[::-1]:
            if supervisor := self._place(order):
                self._start(order, supervisor)
        if self._timer:
            self._timer.cancel()
        if self._waiting:  # Their patience may run out before any job ends.
            self._timer = asyncio.get_running_loop().call_later(_POLL_SECONDS, self._dispatch)

    def _priority(self, order: _Order) -> _Priority:
        if order.file == self.edited:
            return _EDITED
        return _BACKGROUND if isinstance(order.job, Analyze) else _REQUESTED

    def _place(self, order: _Order) -> Supervisor | None:
        """None if the job must wait."""
        priority = self._priority(order)
        if len(self._running) >= priority.most_running:
            return None
        if any(run.order.file == order.file for run in self._running.values()):
            return None
        reserved = self._homes.get(self.edited) if self.edited and priority != _EDITED else None
        usable = [each for each in self._supervisors if each is not reserved]
        if (home := self._homes.get(order.file)) and home in usable:
            if home not in self._running:
                return home
            if monotonic() - self._running[home].start < priority.patience:
                return None
        if idle := [each for each in usable if each not in self._running]:
            return min(idle, key=Counter(self._homes.values()).__getitem__)
        if len(self._supervisors) == self._size:
            return None
        self._supervisors.append(self._new_supervisor())
        return self._supervisors[-1]

    def _start(self, order: _Order, supervisor: Supervisor) -> None:
        self._waiting.remove(order)
        self._homes[order.file] = supervisor
        task = asyncio.create_task(supervisor.run(order.job))
        task.add_done_callback(partial(self._finish, supervisor))
        self._running[supervisor] = _Run(order, task)

    def _finish(self, supervisor: Supervisor, task: asyncio.Task[object]) -> None:
        reply = self._running.pop(supervisor).order.reply
        if not reply.cancelled():
            reply.set_result(task.exception() or task.result())
        self._dispatch()
