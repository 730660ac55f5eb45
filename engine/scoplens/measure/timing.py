"""Runs two versions in turn, so that a change in the machine's speed strikes both."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median, quantiles
from textwrap import shorten

from scoplens.measure.calibration import LEAST_SECONDS
from scoplens.measure.harness import Harness, Inputs, RunResult, Version

_FEWEST_ROUNDS = 3
_MOST_ROUNDS = 9
_ENOUGH_SECONDS = 10
_NOISY = 1.25
_LONGEST_TEST = 120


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


def caveats(rounds: Rounds, failed_guards: Sequence[str]) -> Iterator[str]:
    """What the user should know before trusting a measurement."""
    for guard in dict.fromkeys(failed_guards):
        test = shorten(guard, _LONGEST_TEST, placeholder=" ...")
        yield f"The fix's test '{test}' never held on these inputs, so its loop ran as before."
    if rounds.unsteady:
        yield f"The original's own results change from run to run: {', '.join(rounds.unsteady)}."
    if count := rounds.original[0].abnormal:
        yield (
            f"{count} of the results are NaN, infinite or subnormal, "
            "so the time and the comparison may not be those of real data."
        )
    if median(each.seconds for each in rounds.original) < LEAST_SECONDS / 2:
        yield "One call is short, so it was repeated on the same data, which may stay in the cache."
    for outcomes in (rounds.original, rounds.fixed):
        low, _, high = quantiles((each.seconds for each in outcomes), method="inclusive")
        if high > _NOISY * low:
            yield "The times vary widely. Other programs may be using the processors."
            break
