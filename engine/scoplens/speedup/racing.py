"""Runs two builds in turn, so that a change in the machine's speed strikes both."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.speedup.budget import TimeBudget
from scoplens.speedup.significance import Noise, Standing, gain, standing
from scoplens.speedup.workload import BuiltProgram, ProgramWorkload

CONFIRMING_ROUNDS = 3
_USUAL_ROUNDS = 6
_MOST_ROUNDS = 16
_PROMISING = 1.05
_SECONDS_FOR_MORE = 25
"""A race with a promising gain goes beyond the usual rounds until it has taken this long."""


@dataclass(slots=True)
class Heat:
    old: list[float] = field(default_factory=list)
    new: list[float] = field(default_factory=list)
    standing: Standing = Standing.OPEN

    @property
    def gain(self) -> float:
        return gain(self.old, self.new)


class Racer:
    def __init__(self, workload: ProgramWorkload, budget: TimeBudget) -> None:
        self._workload, self._budget = workload, budget
        self._noise = Noise().with_runs(workload.original.seconds)

    def race(self, old: BuiltProgram, new: BuiltProgram, least: float) -> Heat:
        """`new` has just had its first run, which counts."""
        heat = Heat([self._workload.run(old)], new.seconds[-1:])
        heat.standing = standing(heat.old, heat.new, self._noise, least)
        while heat.standing is Standing.OPEN and (
            len(heat.new) < _USUAL_ROUNDS or _earns_more(heat)
        ):
            self._budget.demand(heat.old[-1] + heat.new[-1])
            self._round(heat, old, new, least)
        self._noise = self._noise.with_runs(heat.old, heat.new)
        return heat

    def confirm(self, old: BuiltProgram, new: BuiltProgram, least: float) -> Heat:
        """With new runs alone, since those that chose the winner may have been lucky."""
        heat = Heat()
        while len(heat.new) < CONFIRMING_ROUNDS or (
            heat.standing is Standing.OPEN
            and len(heat.new) < _MOST_ROUNDS
            and self._budget.left > heat.old[-1] + heat.new[-1]
        ):
            self._round(heat, old, new, least)
        return heat

    def _round(self, heat: Heat, old: BuiltProgram, new: BuiltProgram, least: float) -> None:
        turns = [(new, heat.new), (old, heat.old)]
        for program, seconds in reversed(turns) if len(heat.new) % 2 else turns:
            seconds.append(self._workload.run(program))
        heat.standing = standing(heat.old, heat.new, self._noise, least)


def _earns_more(heat: Heat) -> bool:
    is_cheap = len(heat.new) < _MOST_ROUNDS and sum(heat.old + heat.new) < _SECONDS_FOR_MORE
    return is_cheap and heat.gain >= _PROMISING
