"""Counts the work on polynomials and conditions, which a few lines of C can make exponential.

Steps and not seconds are counted, so that a result is the same on every machine.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from scoplens.limits import MOST_STEPS, SpentError


@dataclass(slots=True)
class _Budget:
    left: int


_BUDGET: ContextVar[_Budget | None] = ContextVar("budget", default=None)
"""That of the running job. Polynomials are plain values, with no owner that could carry it."""


def take_steps(count: int) -> None:
    if (budget := _BUDGET.get()) is not None:
        budget.left -= count
        if budget.left < 0:
            raise SpentError(
                f"following its values and conditions takes more than {MOST_STEPS:,} steps"
            )


@contextmanager
def limited_steps() -> Iterator[None]:
    token = _BUDGET.set(_Budget(MOST_STEPS))
    try:
        yield
    finally:
        _BUDGET.reset(token)
