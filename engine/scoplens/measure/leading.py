"""Gives each leading dimension the least value that keeps its rows apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scoplens.evolution.polynomials import Atom, Monomial, Poly, divide_monomial
from scoplens.measure.model import InputNumber, InputValues, Workload
from scoplens.measure.ranges import Ranges
from scoplens.measure.roles import is_stride

_WIDEST_WINDOW = 16


@dataclass(frozen=True, slots=True)
class _Row:
    parameter: InputNumber
    unit: Poly
    """The bytes that one more of the parameter adds to a row."""
    inside: Poly
    """The offset within the row."""
    size: Poly


class LeadingDimensions:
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
