"""Runs two versions in turn, so that a change in the machine's speed strikes both."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

from scoplens.measure.harness import Harness, Inputs, RunResult, Version

_FEWEST_ROUNDS = 3
_MOST_ROUNDS = 9
_ENOUGH_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Rounds:
    original: list[RunResult]
    fixed: list[RunResult]

    @property
    def differing(self) -> tuple[str, ...]:
        return self._unlike_the_first(self.fixed)

    @property
    def unsteady(self) -> tuple[str, ...]:
        """The outputs that the original itself does not repeat."""
        return self._unlike_the_first(self.original)

    def _unlike_the_first(self, outcomes: list[RunResult]) -> tuple[str, ...]:
        names = (name for each in outcomes for name in self.original[0].differences(each))
        return tuple(dict.fromkeys(names))


def alternate(
    harness: Harness,
    original: Version,
    fixed: Version,
    inputs: Inputs,
    report: Callable[[str, float], None],
) -> Rounds:
    rounds = Rounds([], [])
    turns = [(original, rounds.original), (fixed, rounds.fixed)]
    end = time.monotonic() + _ENOUGH_SECONDS
    for number in range(_MOST_ROUNDS):
        if number >= _FEWEST_ROUNDS and time.monotonic() > end:
            break
        report(f"Timing, round {number + 1}", number / _MOST_ROUNDS)
        for version, outcomes in turns:
            outcomes.append(harness.run(version, inputs))
        turns.reverse()
    return rounds
