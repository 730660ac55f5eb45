"""The time that is left, and telling the user how it is spent."""

from __future__ import annotations

import time
from collections.abc import Callable


class OutOfTime(Exception):
    """The next step of the search would leave too little to confirm the patch."""


class TimeBudget:
    def __init__(self, seconds: float, on_progress: Callable[[str], None]) -> None:
        self.seconds, self.tell = seconds, on_progress
        self._start = time.monotonic()
        self.reserved = 0.0

    @property
    def left(self) -> float:
        return self.seconds - self.reserved - (time.monotonic() - self._start)

    def demand(self, seconds: float = 0) -> None:
        if self.left <= seconds:
            raise OutOfTime
