"""Grows the inputs until the original runs long enough to be timed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from scoplens.ir.types import TypeKind
from scoplens.measure.harness import Harness, Inputs, RunResult, Version
from scoplens.measure.model import InputValues, Workload
from scoplens.measure.plans import KINDS_OF_DATA, Data
from scoplens.measure.sizing import Sizer

LEAST_SECONDS = 0.05

_ENOUGH_SECONDS = 0.07
_AIM_SECONDS = 0.1
_FIRST_WORK = 1e6
_MOST_GROWTH = 20
_MOST_STEPS = 10
_TOO_SLOW_TO_RETRY = 5
_SCALAR = 0.75


def calibrate(
    harness: Harness, original: Version, sizer: Sizer, tell: Callable[[InputValues], None]
) -> tuple[Inputs, RunResult]:
    values = sizer.values_for(_FIRST_WORK)
    kinds = list(KINDS_OF_DATA)
    for _ in range(_MOST_STEPS):
        tell(values)
        inputs, outcome = _finite_run(harness, original, values, kinds)
        seconds = outcome.seconds
        if _ENOUGH_SECONDS <= seconds < 10 * _AIM_SECONDS:
            # Another program may have had the processor.
            seconds = min(seconds, harness.run(original, inputs).seconds)
        if seconds >= _ENOUGH_SECONDS:
            break
        work = sizer.work(values)
        values = sizer.values_for(work * min(_AIM_SECONDS / seconds, _MOST_GROWTH))
        if sizer.work(values) <= work:
            break
    return replace(inputs, least_seconds=LEAST_SECONDS), outcome


def _finite_run(
    harness: Harness, original: Version, values: InputValues, kinds: list[Data]
) -> tuple[Inputs, RunResult]:
    """On the data that leave the fewest abnormal results, which are tried first the next time."""
    tried = []
    for data in kinds:
        inputs = Inputs(_with_reals(harness.model, values, data.magnitude), data)
        outcome = harness.run(original, inputs)
        tried.append((inputs, outcome))
        if not outcome.abnormal or outcome.seconds > _TOO_SLOW_TO_RETRY:
            break
    inputs, outcome = min(tried, key=lambda each: each[1].abnormal)
    kinds.sort(key=lambda each: each != inputs.data)
    return inputs, outcome


def _with_reals(model: Workload, values: InputValues, magnitude: float) -> InputValues:
    """Real arguments get a value that can be reported. Other reals are data."""
    reals = (each for each in model.parameters.values() if each.type.kind is TypeKind.FLOAT)
    missing = (each for each in reals if each.region.is_argument and each not in values)
    return values | dict.fromkeys(missing, _SCALAR * magnitude)
