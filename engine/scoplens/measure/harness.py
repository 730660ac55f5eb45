"""Builds versions of one function, and runs them on the inputs of its model."""

from __future__ import annotations

import hashlib
import signal
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from scoplens.measure.building import Builder
from scoplens.measure.errors import ProgramFailure
from scoplens.measure.model import InputValues, Workload
from scoplens.measure.parameters import listed
from scoplens.measure.plans import Data, write_plan
from scoplens.measure.scratch import Finished, Scratch
from scoplens.measure.tracing import Traced, write_roots

_CLOCK_TICK = 1e-9
_REPORT_LINES = 4


@dataclass(frozen=True, slots=True)
class Version:
    label: str
    program: Path


@dataclass(frozen=True, slots=True)
class Inputs:
    values: InputValues
    data: Data
    least_seconds: float = 0
    """How long to repeat the call for."""


@dataclass(frozen=True, slots=True)
class RunResult:
    seconds: float
    """Of one call."""
    threads: int
    abnormal: int
    """How many of the results are NaN, infinite or subnormal."""
    digests: tuple[tuple[str, str], ...]
    failed_guards: tuple[int, ...]

    def differences(self, other: RunResult) -> list[str]:
        return [
            ours[0]
            for ours, theirs in zip(self.digests, other.digests, strict=True)
            if ours != theirs
        ]


class Harness:
    def __init__(self, scratch: Scratch, builder: Builder, traced: Traced, model: Workload) -> None:
        self._scratch, self._builder, self.model = scratch, builder, model
        symbols = [region.symbol for region in model.regions if region.symbol]
        undefined = (symbol for symbol in symbols if symbol in traced.undefined)
        self._appendix = traced.caller.text + write_roots(symbols, undefined)

    def build(self, text: bytes, label: str = "fixed code") -> Version:
        return Version(label, self._builder.build(text + self._appendix, label))

    def run(self, version: Version, inputs: Inputs) -> RunResult:
        plan, report = self._scratch.folder / "plan", self._scratch.folder / "report"
        plan.write_text(write_plan(self.model, inputs.values, inputs.data))
        report.write_text("")
        backstop = ceil(self._scratch.time_limit) + 5
        command = (version.program, plan, report, str(inputs.least_seconds), str(backstop))
        finished = self._scratch.run(command)
        lines = report.read_text().splitlines()
        if finished.status != 0 or len(lines) != _REPORT_LINES:
            raise ProgramFailure(self._failure(version, inputs, finished))
        (abnormal,), digests, guards, (seconds, threads) = map(str.split, lines)
        named = zip((region.name for region in self.model.regions), digests, strict=True)
        return RunResult(
            max(float(seconds), _CLOCK_TICK),
            int(threads),
            int(abnormal),
            (*named, ("standard output", hashlib.sha256(finished.output).hexdigest())),
            tuple(map(int, guards)),
        )

    def _failure(self, version: Version, inputs: Inputs, finished: Finished) -> str:
        if finished.status is None:
            what = f"took more than {self._scratch.time_limit:g} s"
        elif finished.status < 0:
            what = f"crashed ({signal.strsignal(-finished.status)})"
        else:
            what = f"exited with status {finished.status}"
        values = listed(inputs.values)
        sentences = [f"The {version.label} {what} on generated inputs{values and f' ({values})'}."]
        if self.model.unfollowed and finished.status is not None:
            names = ", ".join(f"'{name}'" for name in self.model.unfollowed)
            sentences.append(f"It calls {names}, whose needs are not known.")
        return "\n".join([" ".join(sentences), *finished.errors.splitlines()[-3:]])
