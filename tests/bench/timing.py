"""Runs a kernel's variants in turn, and holds each output against plain clang's."""

import os
from dataclasses import dataclass, field

from tests.bench.building import Failed, execute
from tests.bench.variants import REFERENCE, Variant


@dataclass
class Result:
    kernel: str
    changed: bool = True
    seconds: dict[Variant, float] = field(default_factory=dict)
    """The best time of each variant that has no problem."""
    problems: dict[Variant, str] = field(default_factory=dict)

    @property
    def failed(self):
        return any(not variant.optional for variant in self.problems)

    def best(self, column):
        times = (time for variant, time in self.seconds.items() if variant.column == column)
        return min(times, default=None)


def run_in_turn(programs, repeats, threads, result):
    """Taking turns spreads a busy machine's noise over all variants. The reference is first.

    On one thread the processor's time counts, which other programs disturb less.
    """
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    expected = None
    for _ in range(repeats):
        for variant, program in programs.items():
            if variant in result.problems or REFERENCE in result.problems:
                continue
            try:
                elapsed, running, digest = execute([program], 60, environment).split()
                time = running if threads == 1 else elapsed
                expected = expected or digest
                if digest != expected:
                    raise Failed("wrong output")
            except Failed as failure:
                result.problems[variant] = str(failure)
                result.seconds.pop(variant, None)
            else:
                result.seconds[variant] = min(float(time), result.seconds.get(variant, 1e9))
