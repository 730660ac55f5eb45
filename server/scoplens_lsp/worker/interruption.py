"""Lets the server stop a worker's job without the loss of what the worker has cached.

The server sends SIGTERM to the worker's process group. That ends any clang, and the worker leaves
its job at the next query. To raise in the signal's handler would be sooner, but could leave a
cached object half changed, or crash isl inside a callback.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from scoplens.workspace import Workspace


class Interrupted(BaseException):
    """Not an `Exception`, which the engine would report as the failure of one function."""


class InterruptibleWorkspace(Workspace):
    def __init__(self, *, disk_cache: bool) -> None:
        super().__init__(disk_cache=disk_cache)
        self.is_interrupted = False
        self._guarded = cache(self._guard)

    def interrupt(self) -> None:
        self.is_interrupted = True

    def remembering(self, function: Callable[..., Any], keep: int) -> Callable[..., Any]:
        self._leave_if_interrupted()
        return super().remembering(self._guarded(function), keep)

    def _guard(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def guarded(*arguments: object, **named: object) -> object:
            answer = function(*arguments, **named)
            # The answer may rest on a clang that the signal has ended, so it must not be kept.
            self._leave_if_interrupted()
            return answer

        return guarded

    def _leave_if_interrupted(self) -> None:
        if self.is_interrupted:
            raise Interrupted
