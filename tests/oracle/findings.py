"""What the checks find: faults, and counts of what they could exercise."""

import os
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.oracle.program import Change

HANGS = "engine-hangs"
ORACLE_FAILS = "oracle-fails"


@dataclass(frozen=True)
class Fault:
    kind: str
    """Which claim is false. Shrinking keeps it."""
    seed: int | None
    """None if it cannot be laid on one program of a batch."""
    detail: str
    entry: str | None = None
    """The input that shows it, if one is enough."""
    change: Change | None = None
    """What was done to the program after its fix."""


@dataclass
class Findings:
    faults: list[Fault] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)

    def add(self, fault):
        if all((old.kind, old.seed) != (fault.kind, fault.seed) for old in self.faults):
            self.faults.append(fault)

    @contextmanager
    def timed(self, job):
        before = sum(os.times()[:4])
        yield
        self.counts[f"time {job}"] += sum(os.times()[:4]) - before

    def merge(self, other):
        self.faults += other.faults
        self.counts += other.counts


class FalseClaim(Exception):
    def __init__(self, kind, detail):
        super().__init__(detail)
        self.kind = kind
