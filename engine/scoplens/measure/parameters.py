"""Parameters by their names: as the user gives them, and as they are reported."""

from __future__ import annotations

from collections.abc import Iterable
from math import isfinite

from scoplens.evolution.polynomials import integer_range
from scoplens.ir.metadata import TypeCategory
from scoplens.ir.types import TypeKind
from scoplens.measure.model import InputNumber, InputValues, Workload
from scoplens.results.inputs import ScoplensError


def given_values(model: Workload, given: Iterable[tuple[str, int | float]]) -> InputValues:
    known = {each.name: each for each in model.parameters.values()}
    values: InputValues = {}
    for name, value in given:
        parameter = known.get(name.replace(" ", ""))
        if parameter is None:
            names = ", ".join(f"'{each}'" for each in known)
            raise ScoplensError(
                f"'{name}' is not a number that the function reads. "
                + (f"Those are {names}." if names else "It reads none that can be set.")
            )
        values[parameter] = _checked(parameter, value)
    return values


def named(values: InputValues) -> tuple[tuple[str, int | float], ...]:
    return tuple(sorted((parameter.name, value) for parameter, value in values.items()))


def listed(values: InputValues) -> str:
    return ", ".join(f"{name} = {value}" for name, value in named(values))


def _checked(parameter: InputNumber, value: int | float) -> int | float:
    if parameter.type.kind is TypeKind.FLOAT:
        return value
    is_unsigned = parameter.region.cell(parameter.offset).type.form in (
        TypeCategory.UNSIGNED,
        TypeCategory.BOOLEAN,
    )
    low, high = integer_range(8 * parameter.type.size, not is_unsigned)
    low, high = max(low, parameter.low), min(high, parameter.high)
    if not (low <= value <= high and isfinite(value) and value == int(value)):
        raise ScoplensError(f"'{parameter.name}' takes an integer from {low} to {high}.")
    return int(value)
