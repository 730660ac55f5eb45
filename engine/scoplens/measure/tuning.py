"""Looks for the fastest variant of `optimize`, changing one of its choices at a time."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice

from scoplens.measure.errors import ProgramFailure
from scoplens.measure.harness import Harness, Inputs, RunResult, Version
from scoplens.results.changes import Change, Tuning
from scoplens.results.measurements import Trial

_Adjustment = Callable[[Tuning], Tuning]

_RUNS = 3
_MARGIN = 0.97
"""A variant must take less than this share of the best time to take its place."""
_HOPELESS = 1.3


def _tiles(size: int) -> _Adjustment:
    return lambda tuning: replace(tuning, tile_size=size)


def _blocks(rows: int, vectors: int) -> _Adjustment:
    return lambda tuning: replace(tuning, block_rows=rows, block_vectors=vectors)


# Mixed, so that a short budget still tries each kind of choice.
_STEPS: tuple[_Adjustment, ...] = (
    *map(_tiles, (64, 32, 128)),
    lambda tuning: replace(tuning, packs=not tuning.packs),
    lambda tuning: replace(tuning, wavefronts=not tuning.wavefronts),
    *(_blocks(*shape) for shape in ((4, 2), (6, 2), (4, 3), (8, 2), (4, 4))),
    *map(_tiles, (256, 16, 96, 512)),
    *(_blocks(*shape) for shape in ((2, 4), (8, 1), (6, 4), (2, 2), (4, 1))),
)


@dataclass(frozen=True, slots=True)
class Variant:
    tuning: Tuning
    change: Change
    version: Version


class Tuner:
    def __init__(
        self,
        harness: Harness,
        inputs: Inputs,
        expected: RunResult | None,
        make: Callable[[Tuning], Change],
    ) -> None:
        """A variant whose outputs are not those of `expected` is rejected, unless that is None."""
        self._harness, self._inputs, self._expected, self._make = harness, inputs, expected, make
        self.trials: list[Trial] = []
        self.notes: list[str] = []

    def tune(self, first: Variant, budget: float, report: Callable[[str, float], None]) -> Variant:
        """No variant is begun after `budget` seconds."""
        start = time.monotonic()
        report("Tuning", 0)
        seconds = min(self._run(first.version).seconds for _ in range(_RUNS))
        self.trials.append(Trial(first.tuning, seconds))
        best, tunings, texts = first, {first.tuning}, {first.change.text}
        steps = cycle(_STEPS)
        while tuning := _untried(best.tuning, steps, tunings):
            tunings.add(tuning)
            if (spent := time.monotonic() - start) >= budget:
                self.notes.append(
                    f"Tuning used up its {budget:g} s before it had tried everything."
                )
                return best
            report(f"Tuning, variant {len(self.trials) + 1}", spent / budget)
            change = self._make(tuning)
            if change.edits and change.text not in texts:
                texts.add(change.text)
                best = self._challenge(best, tuning, change)
        if len(self.trials) == 1:
            self.notes.append("There was nothing to tune: every variant is the same code.")
        return best

    def _challenge(self, best: Variant, tuning: Tuning, change: Change) -> Variant:
        """The faster of the two, which are run in turn."""
        ours: list[float] = []
        theirs: list[float] = []
        try:
            version = self._harness.build(change.text, "variant")
            for _ in range(_RUNS):
                outcome = self._run(version)
                if self._expected and self._expected.differences(outcome):
                    raise ProgramFailure("Its outputs differ from the original's.")
                ours.append(outcome.seconds)
                theirs.append(self._run(best.version).seconds)
                if min(ours) > _HOPELESS * min(theirs):
                    break
        except ProgramFailure as failure:
            self.trials.append(Trial(tuning, None, str(failure).partition("\n")[0]))
            return best
        self.trials.append(Trial(tuning, min(ours)))
        if min(ours) < _MARGIN * min(theirs):
            return Variant(tuning, change, replace(version, label=best.version.label))
        return best

    def _run(self, version: Version) -> RunResult:
        return self._harness.run(version, self._inputs)


def _untried(best: Tuning, steps: Iterator[_Adjustment], tried: set[Tuning]) -> Tuning | None:
    neighbours = (step(best) for step in islice(steps, len(_STEPS)))
    return next((each for each in neighbours if each not in tried), None)
