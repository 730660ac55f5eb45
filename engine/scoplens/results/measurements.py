"""Measurements: what to time, and how a fix compared with the original."""

from __future__ import annotations

from dataclasses import dataclass, field
from statistics import median, quantiles

from scoplens.results.changes import Action, Change, FixRequest, Tuning
from scoplens.results.inputs import ScoplensError

MEASURED_ACTIONS = tuple(
    each for each in Action if each not in (Action.PROMISE, Action.REVERT, Action.REFRESH)
)

_NOISE = 1.03


class NothingToMeasure(ScoplensError):
    """There is no loop at that place, or the action makes no change there."""


@dataclass(frozen=True, slots=True)
class MeasureRequest:
    line: int
    """The first loop that starts on it, or else the innermost one around it."""
    column: int | None = None
    action: Action | None = None
    """None for the first of `optimize`, `parallelize` and `simd` that makes a change."""
    reassociate: bool = False
    min_work: int | None = None
    tuning: Tuning = field(default_factory=Tuning)
    parameters: tuple[tuple[str, int | float], ...] = ()
    """Values that are not to be chosen, by names such as `n` or `image->width`."""
    tune_seconds: float | None = None
    """How long to try variants of `optimize`; None to try none."""
    compiler: str | None = None
    """The compiler to build with; None for the build's kind, if it links OpenMP."""
    time_limit: float = 60.0
    """For each build and each run, in seconds."""


@dataclass(frozen=True, slots=True)
class Progress:
    message: str
    fraction: float
    """Roughly how much is done, from 0 to 1. It never falls."""


@dataclass(frozen=True, slots=True)
class Trial:
    """One variant that tuning tried."""

    tuning: Tuning
    seconds: float | None
    """The time of one call in its fastest run; None if it was rejected."""
    rejection: str | None = None


@dataclass(frozen=True, slots=True)
class Measurement:
    function: str
    """The function that was timed, as a whole."""
    request: FixRequest
    """What was timed; after tuning, with the best variant."""
    change: Change
    compiler: str
    flags: tuple[str, ...]
    threads: int
    parameters: tuple[tuple[str, int | float], ...]
    data_bytes: int
    original_seconds: tuple[float, ...]
    """The time of one call, in each round."""
    fixed_seconds: tuple[float, ...]
    differing: tuple[str, ...]
    """The outputs that are not the same bit for bit."""
    may_differ: bool
    """Whether the fix was allowed to change them: it reassociates, or ends a race."""
    trials: tuple[Trial, ...] = ()
    notes: tuple[str, ...] = ()
    """What to know before trusting the figures."""

    @property
    def identical(self) -> bool:
        return not self.differing

    @property
    def ratios(self) -> tuple[float, ...]:
        pairs = zip(self.original_seconds, self.fixed_seconds, strict=True)
        return tuple(original / fixed for original, fixed in pairs)

    @property
    def speedup(self) -> float:
        """The median, over the rounds, of the original's time over the fixed code's."""
        return median(self.ratios)

    @property
    def is_faster(self) -> bool:
        """Whether it gains more than noise would, in three rounds of four."""
        return quantiles(self.ratios, method="inclusive")[0] > _NOISE

    @property
    def is_slower(self) -> bool:
        return quantiles(self.ratios, method="inclusive")[-1] < 1 / _NOISE

    @property
    def is_worth_applying(self) -> bool:
        return self.is_faster and (self.identical or self.may_differ)
