"""Finds what is wrong with some values of the parameters, by trying a sample of the iterations.

Intervals would report overruns that a branch or a triangular bound rules out. Single iterations,
most of them at the loops' ends, report only real ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from random import Random

from scoplens.evolution.atoms import Applied, atoms_under
from scoplens.evolution.polynomials import Poly
from scoplens.measure.model import InputValues, LoopBody, Nest, Touch, Workload
from scoplens.measure.ranges import Ranges
from scoplens.results.conditions import Condition, evaluate

_SAMPLES = 10


class Gravity(IntEnum):
    IDLE_LOOP = 1
    FAILED_CONDITION = 10
    INVALID = 1000


@dataclass(frozen=True, slots=True)
class Fault:
    gravity: Gravity
    message: str
    is_overrun: bool = False
    distance: float = 1

    @property
    def cost(self) -> float:
        return self.gravity * self.distance


@dataclass(slots=True)
class _Findings:
    faults: dict[Fault, None] = field(default_factory=dict)
    distances: dict[Nest, float] = field(default_factory=dict)
    """For each loop that was come to, how far its body was from running."""
    rows: dict[tuple[Touch, int], int] = field(default_factory=dict)


class Critic:
    def __init__(self, model: Workload, conditions: Sequence[Condition]) -> None:
        self._model = model
        self._conditions = conditions
        nests = list(model.body.all_nests())
        self._around = [each for each in nests if model.target in (each, *each.body.all_nests())]
        self._bounded = {
            block: _bounded(block) for block in (model.body, *(nest.body for nest in nests))
        }
        polys = (*model.tests, *(touch.offset for touch in model.body.all_touches()))
        self._divisors = [
            atom.operands[1]
            for atom in atoms_under(*polys)
            if isinstance(atom, Applied) and atom.opcode in ("/", "%")
        ]

    @property
    def largest_capacity(self) -> int:
        """In bytes, of the variables and rows that a subscript could overrun."""
        touches = (touch for each in self._bounded.values() for touch in each)
        return max((max((each.capacity or 0, *each.access.rows)) for each in touches), default=0)

    def faults(self, values: InputValues) -> list[Fault]:
        ranges, found = Ranges(self._model, values), _Findings()
        if any(ranges.of(divisor) == (0, 0) for divisor in self._divisors):
            return [Fault(Gravity.INVALID, "it divides by zero", distance=100)]
        for sample in range(_SAMPLES):
            self._visit(self._model.body, ranges, found, sample, Random(sample))
        faults = list(found.faults)
        for nest in self._around:
            if distance := found.distances.get(nest, 2):
                message = f"the loop on line {nest.line} does not run"
                faults.append(Fault(Gravity.INVALID, message, distance=distance))
        faults += (
            Fault(Gravity.IDLE_LOOP, f"the loop on line {nest.line} does not run")
            for nest in self._model.target.body.all_nests()
            if found.distances.get(nest, 1)
        )
        named = {each.name: value for each, value in values.items() if isinstance(value, int)}
        # A test on what has no value here, such as a local variable, is not known to fail.
        failed = (e for e in self._conditions if evaluate(e.test, lambda n: named.get(n.text)) == 0)
        return [*faults, *(Fault(Gravity.FAILED_CONDITION, each.text) for each in failed)]

    def _visit(
        self, block: LoopBody, ranges: Ranges, found: _Findings, sample: int, random: Random
    ) -> None:
        for stop in block.stops:
            if ranges.surely(stop.guard):
                found.faults[Fault(Gravity.INVALID, f"it calls {stop.label}")] = None
        for touch in self._bounded[block]:
            if _overruns(touch, ranges, found):
                found.faults[Fault(Gravity.INVALID, f"{touch.label} is out of bounds", True)] = None
        for nest in block.nests:
            interval = ranges.counter(nest)
            distance = min(ranges.distance(nest.guard), 8) + (interval is None)
            found.distances[nest] = min(distance, found.distances.get(nest, distance))
            if interval and not distance:
                start, step = ranges.of(nest.start), ranges.of(nest.step)
                if start[0] == start[1] and step[0] == step[1] and ranges.is_counted(nest):
                    last = (interval[1] - interval[0]) // max(1, abs(step[0]))
                    choices = (0, last, last // 2, min(1, last), max(0, last - 1))
                    index = choices[sample] if sample < 3 else random.choice(choices)
                    start = (start[0] + index * step[0],) * 2
                ranges.bind(nest, start)
                self._visit(nest.body, ranges, found, sample, random)


def _bounded(block: LoopBody) -> list[Touch]:
    """The distinct accesses that could leave a variable or a row of fixed length."""
    distinct = {
        (touch.offset, touch.guard, touch.capacity): touch
        for touch in block.touches
        if touch.offset.constant is None and (touch.capacity or touch.access.rows)
    }
    return list(distinct.values())


def _overruns(touch: Touch, ranges: Ranges, found: _Findings) -> bool:
    if ranges.distance(touch.guard):
        return False
    low, high = ranges.of(touch.offset)
    if touch.capacity and (high < 0 or low + ranges.of(touch.size)[0] > touch.capacity):
        return True
    for length in filter(None, touch.access.rows):
        # In `a[i][i]` one factor holds both a row and a column.
        half, terms = length // 2, touch.offset.terms.items()
        column = {m: (factor + half) % length - half for m, factor in terms if factor % length}
        low, high = ranges.of(Poly(column))
        if low == high and found.rows.setdefault((touch, length), low // length) != low // length:
            return True
    return False
