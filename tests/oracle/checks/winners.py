"""Tests a maximum or a minimum with its index: each iteration starts from the first values.

What the iterations find is then compared from the last to the first, by the report's rule for ties.
"""

from tests.oracle.findings import FalseClaim
from tests.oracle.interpreter import memory
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine, Observer


def check_winners(machine, entry, report, runs):
    """`runs` are those of the report's loop in which its conditions hold."""
    try:
        again = Machine(machine.unit, _Contest(machine, report, runs)).run(entry)
    except Undefined as error:
        raise FalseClaim("winner", f"with private copies there is {error}") from error
    for name, expected in machine.outcome.items():
        if again.outcome[name] != expected:
            raise FalseClaim("winner", f"with private copies '{name}' ends up different")


class _Contest(Observer):
    def __init__(self, original, report, runs):
        self.loop = runs[0].loop
        self.holds = iter([run in runs for run in original.runs if run.loop is self.loop])
        self.reductions = [each for each in report.reductions if each.winner]
        self.first = None
        self.found = []

    def arrive(self, machine, run):
        if run.loop is self.loop:
            self.is_on, self.first, self.found = next(self.holds, False), None, []

    def iterate(self, machine, run):
        if run.loop is not self.loop or not self.is_on:
            return
        if self.first is None:
            self.first = self._read(machine)
        else:
            self._gather(machine, run.starts[-2])
        self._write(machine, self.first)

    def leave(self, machine, run):
        if run.loop is not self.loop or self.first is None:
            return
        self._gather(machine, run.starts[-1])
        self._write(machine, self.first)
        best = {}
        for reduction, values in reversed(self.found):
            winner = reduction.winner
            if winner not in best or _beats(reduction, values, best[winner]):
                best[winner] = values
        for each in self.reductions:
            if each.winner in best:
                self._write(machine, {each.name: best[each.winner][each.name]})

    def _gather(self, machine, start):
        written = {made.object for made in machine.trace[start:] if made.writes}
        for each in self.reductions:
            if (
                each.name == each.winner.value
                and self._place(machine, each.name)[0].object in written
            ):
                self.found.append((each, self._read(machine)))

    def _place(self, machine, name):
        variable = self.loop.inner_scope[name]
        return machine.places[variable], variable.type

    def _read(self, machine):
        return {e.name: memory.read(*self._place(machine, e.name)) for e in self.reductions}

    def _write(self, machine, values):
        for name, value in values.items():
            memory.write(*self._place(machine, name), value)


def _beats(reduction, ours, theirs):
    winner = reduction.winner
    new, old = ours[winner.value], theirs[winner.value]
    if new != old:
        return (new > old) == (reduction.operator == "max")
    is_earlier = (ours[winner.index] < theirs[winner.index]) == winner.counts_up
    return is_earlier == winner.keeps_first
