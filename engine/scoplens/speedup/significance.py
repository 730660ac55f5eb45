"""Tells from a few runs whether one build is faster than another beyond the noise.

Times are compared by their logarithms, in Student's t-test. Two or three runs say little of the
noise, so that of earlier comparisons counts as a few more.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import log, sqrt
from statistics import fmean, median, stdev

_QUANTILES = (63.66, 9.92, 5.84, 4.6, 4.03, 3.71, 3.5, 3.36, 3.25, 3.17, 3.11, 3.05, 3.01, 2.98)
"""Of t at 99.5%, from 1 degree of freedom on. It is strict since each round is a test."""
_MOST_BORROWED_DEGREES = 4
_ROUNDS_TO_RANK = 5
"""Five runs all beat five others by chance once in 252 times."""
_CLEAR_LOSS = log(1.2)


class Standing(Enum):
    FASTER = auto()
    SLOWER = auto()
    LEVEL = auto()
    """More runs are unlikely to show a gain."""
    OPEN = auto()


@dataclass(frozen=True, slots=True)
class Noise:
    squares: float = 0
    degrees: int = 0

    def with_runs(self, *builds: Sequence[float]) -> Noise:
        squares, degrees = self.squares, self.degrees
        for logs in ([log(each) for each in seconds] for seconds in builds if seconds):
            squares += sum((each - fmean(logs)) ** 2 for each in logs)
            degrees += len(logs) - 1
        return Noise(squares, degrees)

    @property
    def borrowed(self) -> Noise:
        degrees = min(self.degrees, _MOST_BORROWED_DEGREES)
        return Noise(self.squares * degrees / max(self.degrees, 1), degrees)


def gain(old: Sequence[float], new: Sequence[float]) -> float:
    return median(old) / median(new)


def standing(old: Sequence[float], new: Sequence[float], earlier: Noise, least: float) -> Standing:
    """Of the new build, after rounds of one run each. A gain below `least` is not worth having."""
    rounds, noise = len(new), earlier.borrowed.with_runs(old, new)
    lead = fmean(map(log, old)) - fmean(map(log, new))
    error = sqrt(noise.squares / max(noise.degrees, 1) * 2 / rounds)
    if rounds == 1:
        return Standing.SLOWER if -lead > max(_CLEAR_LOSS, 3 * error) else Standing.OPEN
    bound = error * _quantile(noise.degrees)
    if rounds >= _ROUNDS_TO_RANK:
        # A drift in the machine's speed cancels out within a round.
        leads = [log(ours / theirs) for ours, theirs in zip(old, new, strict=True)]
        bound = min(bound, stdev(leads) / sqrt(rounds) * _quantile(rounds - 1))
    # One run that was held up widens the error, but leaves the order.
    is_ahead = rounds >= _ROUNDS_TO_RANK and max(new) < min(old)
    if gain(old, new) >= least and (lead > bound or is_ahead):
        return Standing.FASTER
    if -lead > max(2 * error, log(least)):
        return Standing.SLOWER
    if lead + error / 2 >= log(least):
        return Standing.OPEN
    # However much its times scatter, a build that is far behind in every run is not level.
    return Standing.SLOWER if log(min(new) / max(old)) > _CLEAR_LOSS else Standing.LEVEL


def _quantile(degrees: int) -> float:
    return _QUANTILES[min(degrees, len(_QUANTILES)) - 1]
