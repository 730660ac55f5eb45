"""Tests reductions by their meaning: each iteration starts from the operator's identity.

If no intermediate value escapes and every update uses that operator, combining what the iterations
leave gives the result of the original.
"""

from tests.oracle.findings import FalseClaim
from tests.oracle.interpreter import arithmetic, memory
from tests.oracle.interpreter.arithmetic import Overflow, Undefined
from tests.oracle.interpreter.machine import Machine, Observer
from tests.oracle.interpreter.types import Floating

_COMBINE = {
    **{mark: arithmetic.EXACT[mark] for mark in "+*&|^"},
    "&&": lambda left, right: int(bool(left and right)),
    "||": lambda left, right: int(bool(left or right)),
    "min": min,
    "max": max,
}


def check_reductions(machine, entry, reduced):
    """`reduced` gives, for runs of one loop, the operator and type of each cell.

    Returns False if rounding or overflow keeps the results from being compared, or if a cell
    is on the heap, where a second run has no name for it.
    """
    if any(cell.object.type is None for cells in reduced.values() for cell in cells):
        return False
    kinds = [kind for cells in reduced.values() for _, kind in cells.values()]
    is_real = any(isinstance(kind, Floating) for kind in kinds)
    try:
        again = Machine(machine.unit, _Privatiser(machine, reduced)).run(entry)
    except Overflow:
        return False
    except Undefined as error:
        if is_real:
            return False
        raise FalseClaim("reduction", f"with private copies there is {error}") from error
    if is_real and (machine.rounds or again.rounds):
        return False
    found = again.outcome
    for name, expected in machine.outcome.items():
        if found[name] != expected and not (is_real and _but_for_zeros(expected, found[name])):
            raise FalseClaim("reduction", f"with private copies '{name}' ends up different")
    return True


def _but_for_zeros(first, second):
    return all(
        one == other or one + other == 0x80 for one, other in zip(first, second, strict=True)
    )


def _identity(operator, kind):
    low, high = (-16383, 16383) if isinstance(kind, Floating) else (kind.low, kind.high)
    number = {"*": 1, "&": -1, "&&": 1, "min": high, "max": low}.get(operator, 0)
    return arithmetic.converted(number, kind)


class _Privatiser(Observer):
    def __init__(self, original, reduced):
        self.loop = next(iter(reduced)).loop
        runs = [run for run in original.runs if run.loop is self.loop]
        self.plans = iter([_plan(run, reduced.get(run, {})) for run in runs])
        self.plan = {}
        self.totals = {}

    def arrive(self, machine, run):
        if run.loop is self.loop:
            self.plan, self.totals = next(self.plans, {}), {}

    def iterate(self, machine, run):
        if run.loop is self.loop:
            if len(run.starts) > 1:
                self._gather(machine, run.starts[-2])
            for key, place, operator, kind in self._cells(machine):
                if key not in self.totals:
                    self.totals[key] = memory.read(place, kind)
                memory.write(place, kind, _identity(operator, kind))

    def leave(self, machine, run):
        if run.loop is self.loop:
            self._gather(machine, run.starts[-1])
            for key, place, _, kind in self._cells(machine):
                memory.write(place, kind, self.totals[key])

    def _cells(self, machine):
        for (variable, offset), (operator, kind) in self.plan.items():
            place = machine.places[variable]._replace(offset=offset)
            yield (variable, offset), place, operator, kind

    def _gather(self, machine, start):
        written = {(made.object, made.offset) for made in machine.trace[start:] if made.writes}
        for key, place, operator, kind in self._cells(machine):
            if (place.object, place.offset) in written:
                total = _COMBINE[operator](self.totals[key], memory.read(place, kind))
                self.totals[key] = arithmetic.converted(total, kind)
                if isinstance(kind, Floating):
                    machine.real(total)


def _plan(run, cells):
    """Names the cells by variable, since each run of the program has objects of its own."""
    variables = {place.object: variable for variable, place in run.places.items()}
    return {
        (variables[cell.object], cell.offset - cell.offset % kind.size): (operator, kind)
        for cell, (operator, kind) in cells.items()
    }
