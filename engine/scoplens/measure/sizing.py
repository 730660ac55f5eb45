"""Chooses valid parameters for a wanted amount of work.

All sizes follow one scale, which meets most conditions between them. Where the values that their
roles suggest have faults, a greedy search changes one parameter's rule at a time.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from scoplens.evolution.polynomials import Atom, Monomial, Poly, divide_monomial
from scoplens.measure.errors import NoInputs
from scoplens.measure.extents import check_bounded, data_bytes
from scoplens.measure.faults import Critic, Gravity
from scoplens.measure.model import InputNumber, InputValues, LoopBody, Workload
from scoplens.measure.ranges import Ranges
from scoplens.measure.roles import InputRole, find_roles, is_stride
from scoplens.results.conditions import Condition

PREFERRED_BYTES = 256 << 20
MOST_BYTES = 1536 << 20

_FIRST_SCALE = 24
_MOST_REPAIRS = 8
_UNCOUNTED_TRIPS = 8
_FEWEST_UNCOUNTED = 1 << 30
_WIDEST_WINDOW = 16


@dataclass(frozen=True, slots=True)
class _Rule:
    """`constant + times * scale ** power`."""

    constant: int = 0
    times: float = 0
    power: int = 1

    def at(self, scale: int) -> int:
        return self.constant + int(self.times * scale**self.power)


_RULES = {
    InputRole.SIZE: _Rule(times=1),
    InputRole.REPEATS: _Rule(20),
    InputRole.WINDOW: _Rule(3),
    InputRole.TAPS: _Rule(15),
    InputRole.BLOCK: _Rule(8),
    InputRole.GROUPS: _Rule(4),
    InputRole.UNIT: _Rule(1),
    InputRole.OFFSET: _Rule(0),
    InputRole.DATA: _Rule(2),
}
_ALTERNATIVES = (
    *map(_Rule, (0, 1, 2, 3, 4, 8)),
    *(_Rule(constant, 1) for constant in (0, 1, -1, 2, -2)),
    *(_Rule(times=times) for times in (2, 0.5, 3, 4)),
    _Rule(times=1, power=2),
)


def _scales() -> Iterator[int]:
    """Multiples of 8, for code that wants them, but not of 128, which would clash in caches."""
    yield from (8, 16)
    scale = _FIRST_SCALE
    while scale < 1 << 30:
        yield scale + 8 * (scale % 128 == 0)
        scale += max(8, scale // 128 * 8)


_SCALES = tuple(dict.fromkeys(_scales()))


class Sizer:
    def __init__(
        self, model: Workload, conditions: Sequence[Condition], given: InputValues
    ) -> None:
        self._model, self._given = model, given
        self._critic = Critic(model, conditions)
        self.roles = find_roles(model)
        free = {each: role for each, role in self.roles.items() if each not in given}
        self._leading = LeadingDimensions(model, [p for p in free if free[p] is InputRole.LEADING])
        self._rules = {each: _RULES[role] for each, role in free.items() if role in _RULES}
        self._repeats = [each for each, role in free.items() if role is InputRole.REPEATS]
        self._caps: dict[InputNumber, int] = {}
        self._find_caps()
        self._repair([each for each, role in free.items() if role is not InputRole.DATA])
        self._check(self._values(_FIRST_SCALE))
        self._tolerated = self._cost(self._values(_FIRST_SCALE))

    def values_for(self, work: float) -> InputValues:
        """The least that give about so much work, or else the greatest that are valid."""
        enough = bisect_left(_SCALES, True, key=lambda n: self.work(self._values(n)) >= work)
        scales = _SCALES[: enough + 1]
        first = _SCALES.index(_FIRST_SCALE)
        end = bisect_left(scales, True, first + 1, key=lambda n: not self._suits(self._values(n)))
        candidates = map(self._values, (*reversed(scales[:end]), _FIRST_SCALE))
        values = next(filter(self._suits, candidates), self._values(_FIRST_SCALE))
        for parameter in self._repeats:
            while self.work(values) < work:
                longer = values | {parameter: int(values[parameter]) * 3 // 2 + 1}
                is_vain = self.work(longer) <= self.work(values)
                if is_vain or longer[parameter] > parameter.high or not self._suits(longer):
                    break
                values = longer
        return values

    def work(self, values: InputValues) -> float:
        """A rough count of operations, of which only the growth matters."""
        return _work(self._model.body, Ranges(self._model, values))

    def _values(self, scale: int, changed: dict[InputNumber, _Rule] | None = None) -> InputValues:
        values: InputValues = {
            each: max(each.low, min(rule.at(scale), self._caps.get(each, each.high)))
            for each, rule in (self._rules | (changed or {})).items()
        }
        return self._leading.complete(values | self._given)

    def _cost(self, values: InputValues) -> float:
        return sum(fault.cost for fault in self._critic.faults(values))

    def _suits(self, values: InputValues) -> bool:
        least = data_bytes(self._model, self._values(_FIRST_SCALE))
        fits = data_bytes(self._model, values) <= min(least + PREFERRED_BYTES, MOST_BYTES)
        return fits and self._cost(values) <= self._tolerated

    def _find_caps(self) -> None:
        """How far each size can grow before it overruns an array of fixed length."""
        capacity = self._critic.largest_capacity

        def overruns(parameter: InputNumber) -> Callable[[int], bool]:
            return lambda value: any(
                fault.is_overrun
                for fault in self._critic.faults(self._values(4, {parameter: _Rule(value)}))
            )

        for parameter, rule in self._rules.items():
            test = overruns(parameter)
            if capacity and rule.times and test(capacity + 8) and not test(1):
                self._caps[parameter] = bisect_left(range(capacity + 8), True, 1, key=test) - 1

    def _repair(self, parameters: Sequence[InputNumber]) -> None:
        cost = self._cost(self._values(_FIRST_SCALE))
        # A size that is made a constant no longer grows, so that is the last resort.
        ordered = sorted(parameters, key=lambda each: self.roles[each] is InputRole.SIZE)
        for _ in range(_MOST_REPAIRS):
            best: dict[InputNumber, _Rule] = {}
            for move in ({each: rule} for each in ordered for rule in self._alternatives(each)):
                if not cost:
                    break
                if (tried := self._cost(self._values(_FIRST_SCALE, move))) < cost:
                    cost, best = tried, move
            if not best:
                return
            self._rules |= best

    def _alternatives(self, parameter: InputNumber) -> list[_Rule]:
        compared = (
            abs(test.offset) + step
            for test in self._model.tests
            if any(self._model.parameters.get(atom) is parameter for atom in test.atoms())
            for step in (0, 1, -1)
        )
        given = (
            _Rule(value + step)
            for value in self._given.values()
            if isinstance(value, int)
            for step in (0, 2, -2)
        )
        rules = list(dict.fromkeys([*_ALTERNATIVES, *map(_Rule, compared), *given]))
        if self.roles[parameter] is InputRole.SIZE:
            rules.sort(key=lambda rule: (not rule.times, -rule.constant if not rule.times else 0))
        return rules

    def _check(self, values: InputValues) -> None:
        check_bounded(self._model, values)
        chosen = ", ".join(
            f"{each.name} = {values[each]}"
            for each in self.roles
            if self.roles[each] is not InputRole.DATA
        )
        context = f"with {chosen}, " if chosen else ""
        for fault in self._critic.faults(values):
            if fault.gravity is Gravity.INVALID:
                tried = ", and no other values that were tried do better" if self._rules else ""
                raise NoInputs(f"{context}{fault.message}{tried}")
        if (needed := data_bytes(self._model, values)) > MOST_BYTES:
            raise NoInputs(
                f"{context}its arrays take {needed >> 20} MiB, and the limit is {MOST_BYTES >> 20}"
            )


def _work(block: LoopBody, ranges: Ranges) -> float:
    total = float(block.weight)
    for nest in block.nests:
        interval = ranges.counter(nest)
        if interval is None or ranges.distance(nest.guard):
            continue
        low, high = interval
        trips = (high - low) // max(1, *map(abs, ranges.of(nest.step))) + 1
        is_uncounted = trips > _FEWEST_UNCOUNTED and not ranges.is_counted(nest)
        ranges.bind(nest, ranges.of(nest.start) if is_uncounted else ((low + high) // 2,) * 2)
        total += (_UNCOUNTED_TRIPS if is_uncounted else trips) * _work(nest.body, ranges)
    return total


@dataclass(frozen=True, slots=True)
class _Row:
    parameter: InputNumber
    unit: Poly
    """The bytes that one more of the parameter adds to a row."""
    inside: Poly
    """The offset within the row."""
    size: Poly


class LeadingDimensions:
    """Gives each leading dimension the least value that keeps its rows apart."""

    def __init__(self, model: Workload, parameters: Sequence[InputNumber]) -> None:
        self._model = model
        self._parameters = parameters
        rows = (
            self._row(touch.offset, touch.size, atom)
            for touch in model.body.all_touches()
            for atom in touch.offset.atoms()
            if model.parameters.get(atom) in parameters
        )
        self._rows = list(dict.fromkeys(filter(None, rows)))

    def complete(self, given: InputValues) -> InputValues:
        free = [each for each in self._parameters if each not in given]
        values = given | dict.fromkeys(free, 1)
        # A plane's length depends on a row's, so each round settles one more dimension.
        for _ in free:
            ranges = Ranges.over_all_iterations(self._model, values)
            needs = dict.fromkeys(free, 1)
            for row in self._rows:
                low, high = ranges.of(row.inside)
                length = high - min(low, 0) + ranges.of(row.size)[1]
                need = -(-length // max(1, *map(abs, ranges.of(row.unit))))
                if row.parameter in needs and (
                    need > _WIDEST_WINDOW or not is_stride(row.parameter)
                ):
                    needs[row.parameter] = min(max(needs[row.parameter], need), row.parameter.high)
            if needs.items() <= values.items():
                break
            values |= needs
        return values

    def _row(self, offset: Poly, size: Poly, atom: Atom) -> _Row | None:
        strides = [
            (self._fixed(monomial), abs(coefficient))
            for monomial, coefficient in offset.factor_of(atom).terms.items()
            if self._fixed(monomial) != monomial
        ]
        if not strides:
            return None
        unit, scale = min(strides, key=lambda each: (len(each[0]), each[1]))
        inside = offset.where(
            lambda monomial: (
                atom not in monomial and divide_monomial(unit, self._fixed(monomial)) is not None
            )
        )
        return _Row(self._model.parameters[atom], Poly({unit: scale}), inside, size)

    def _fixed(self, monomial: Monomial) -> Monomial:
        return tuple(atom for atom in monomial if not atom.depth)
