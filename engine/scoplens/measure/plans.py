"""Writes the plan from which the runner makes the inputs. `runner.c` describes its lines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from scoplens.evolution.atoms import InductionVariable
from scoplens.ir.metadata import TypeCategory
from scoplens.ir.types import TypeKind
from scoplens.measure.extents import Allocation, Progression, extents
from scoplens.measure.model import InputValues, Touch, Workload
from scoplens.measure.ranges import Ranges
from scoplens.measure.regions import InputRegion, element_of, leaves


@dataclass(frozen=True, slots=True)
class Data:
    """What real numbers the arrays are filled with."""

    magnitude: float
    every_diagonal: bool = False
    """Whether each matrix has a dominant diagonal, and not only those where `a[i][i]` is read."""


KINDS_OF_DATA = (Data(1.0), Data(1.0, every_diagonal=True), Data(2.0**-6), Data(2.0**-14))
"""The next is tried where one makes the function's results NaN, infinite or subnormal."""

_FORMS = {
    TypeKind.FLOAT: TypeCategory.FLOAT,
    TypeKind.INTEGER: TypeCategory.SIGNED,
    TypeKind.POINTER: TypeCategory.POINTER,
}


@dataclass(frozen=True, slots=True)
class _Field:
    run: Progression
    form: TypeCategory
    size: int


def write_plan(model: Workload, values: InputValues, data: Data) -> str:
    magnitude = data.magnitude
    ranges = Ranges.over_all_iterations(model, values)
    found = extents(model, ranges)
    numbers = {region: number for number, region in enumerate(model.regions)}
    variables = [region for region in model.regions if region.symbol]
    lines: list[str] = []

    def add(
        word: str, region: InputRegion, run: Progression, *rest: object, shift: int = 0
    ) -> None:
        place = numbers[region], found[region].before + run.first, run.stride, run.count, shift
        lines.append(" ".join(map(str, (word, *place, *rest))))

    for region, extent in found.items():
        variable = variables.index(region) if region.symbol else -1
        lines.append(f"region {variable} {extent.size} {extent.copies}")
    for region, extent in found.items():
        touches = [touch for touch in model.body.all_touches() if touch.region is region]
        for field in _fields(region, extent, touches, ranges):
            if field.form is TypeCategory.POINTER:
                add("mask", region, field.run)
            elif field.form is TypeCategory.FLOAT:
                add("real", region, field.run, field.size, magnitude / 2, magnitude * 3 / 2)
            else:
                add("integer", region, field.run, field.size, *_integers(field))
        for run, size, shift in _diagonals(extent, touches, ranges, data.every_diagonal):
            # Factorizations and triangular solves stay finite on a matrix whose diagonal dominates.
            least = 2 * max(run.count, extent.copies) * magnitude + 1
            add("real", region, run, size, least, least + 1, shift=shift)
    for parameter, value in values.items():
        word = "set-real" if parameter.type.kind is TypeKind.FLOAT else "set-integer"
        add(word, parameter.region, Progression(parameter.offset, 0, 1), parameter.type.size, value)
    for region, extent in found.items():
        if region.parent and extent.slots:
            add("link", region.parent, extent.slots, numbers[region], extent.before)
    return "\n".join([*lines, ""])


def _integers(field: _Field) -> tuple[int, int]:
    """Never zero, which might divide, and small enough for long sums of products."""
    if field.form is TypeCategory.BOOLEAN:
        return 0, 1
    return (1, 255 if field.form is TypeCategory.UNSIGNED else 127) if field.size == 1 else (1, 15)


def _fields(
    region: InputRegion, extent: Allocation, touches: list[Touch], ranges: Ranges
) -> list[_Field]:
    """What the declared type holds, and then what the accesses take the memory for."""
    element = element_of(region.type)
    step = element.size or 1
    first = -(extent.before // step) * step
    count = (extent.size - extent.before - first) // step
    declared = {offset: leaf for offset, leaf in leaves(element) if leaf.size}
    fields = [
        _Field(Progression(first + offset, step, count), leaf.form, leaf.size or 0)
        for offset, leaf in declared.items()
    ]
    for touch in touches:
        type_ = touch.access.value.type if touch.access.value else None
        if type_ is None or type_.kind not in _FORMS or touch.size.constant != type_.size:
            continue
        leaf = declared.get(touch.offset.offset % step)
        is_declared = leaf and (leaf.size or 0) >= type_.size
        if not is_declared:
            fields.append(
                _Field(Progression.over([touch.offset], ranges), _FORMS[type_.kind], type_.size)
            )
    return list(dict.fromkeys(fields))


def _diagonals(
    extent: Allocation, touches: list[Touch], ranges: Ranges, always: bool
) -> Iterator[tuple[Progression, int, int]]:
    """Where `a[i][i]` is read: its elements, their size, and how they shift from row to row."""
    strides = {
        ranges.of(touch.offset.factor_of(atom))[0]
        for touch in touches
        for atom in touch.offset.atoms()
        if isinstance(atom, InductionVariable)
    }
    for touch in {each.offset: each for each in touches if _reads_real(each)}.values():
        counters = [atom for atom in touch.offset.atoms() if isinstance(atom, InductionVariable)]
        steps = sorted(ranges.of(touch.offset.factor_of(each))[0] for each in counters)
        size, length = touch.size.offset, extent.size - extent.before
        match steps:
            case [step] if step > 2 * size and step - size in strides:
                yield Progression(0, step, (length - size) // step + 1), size, 0
            case [column, row] if always and column == size < row:
                yield Progression(0, row + size, (length - size) // (row + size) + 1), size, 0
            case [step] if step == size and extent.copies > 1:
                if always or _is_row_of(touch, counters[0]):
                    yield Progression(0, 0, 1), size, size


def _reads_real(touch: Touch) -> bool:
    value = touch.access.value
    return not touch.access.writes and value is not None and value.type.kind is TypeKind.FLOAT


def _is_row_of(touch: Touch, counter: InductionVariable) -> bool:
    """Whether the same counter picks the row from a table of pointers."""
    row = touch.access.address.base
    picks = (each for each in counter.loop.carried if each.variable is counter.variable)
    return row is not None and any(row.mask & each.mask for each in picks)
