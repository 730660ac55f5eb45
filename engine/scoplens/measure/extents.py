"""How much memory each region needs, for given parameters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from math import gcd

from scoplens.evolution.atoms import InductionVariable, Load, Part, atoms_under
from scoplens.evolution.polynomials import Poly
from scoplens.measure.errors import NoInputs
from scoplens.measure.model import InputValues, Touch, Workload
from scoplens.measure.ranges import Ranges
from scoplens.measure.regions import InputRegion, element_of

_ALIGNMENT = 64
_UNBOUNDED = 1 << 30
_UNSEEN_BYTES = 1 << 16
"""For a pointer that is only handed to other functions."""


@dataclass(frozen=True, slots=True)
class Progression:
    """Evenly spaced offsets."""

    first: int
    stride: int
    count: int

    @staticmethod
    def over(offsets: Iterable[Poly], ranges: Ranges) -> Progression:
        """One that holds every value of the offsets."""
        spans = {offset: ranges.of(offset) for offset in offsets}
        first, last = min(low for low, _ in spans.values()), max(high for _, high in spans.values())
        stride = gcd(*((offset - first).content for offset in spans))
        return Progression(first, stride, (last - first) // stride + 1 if stride else 1)


@dataclass(frozen=True, slots=True)
class Allocation:
    before: int
    """The bytes below the address that the pointer holds."""
    size: int
    """Of one copy, with those."""
    copies: int
    """One for each pointer to it."""
    slots: Progression | None


def extents(model: Workload, ranges: Ranges) -> dict[InputRegion, Allocation]:
    spans: dict[InputRegion | None, tuple[int, int]] = {}
    for touch in model.body.all_touches():
        low, high = ranges.of(touch.offset)
        least, greatest = spans.get(touch.region, (0, 1))
        spans[touch.region] = min(least, low), max(greatest, high + ranges.of(touch.size)[1])
    found: dict[InputRegion, Allocation] = {}
    for region in model.regions:
        if region.parent is None:
            found[region] = Allocation(0, region.size or 0, 1, None)
            continue
        slots = Progression.over(region.slots, ranges)
        low, high = spans.get(region, (0, _UNSEEN_BYTES if model.unfollowed else 1))
        element = element_of(region.type).size or 1
        before = _rounded(-low, _ALIGNMENT)
        size = before + _rounded(_rounded(high, element), _ALIGNMENT)
        found[region] = Allocation(before, size, found[region.parent].copies * slots.count, slots)
    return found


def data_bytes(model: Workload, values: InputValues) -> int:
    found = extents(model, Ranges.over_all_iterations(model, values))
    return sum(extent.size * extent.copies for extent in found.values())


def check_bounded(model: Workload, values: InputValues) -> None:
    """Raises `NoInputs` if data decides how far an access goes."""
    ranges = Ranges.over_all_iterations(model, values)
    for touch in model.body.all_touches():
        for poly in (touch.offset, touch.size):
            if _is_unbounded(poly, ranges) and (reason := _reason(model, touch, poly, ranges)):
                raise NoInputs(reason)


def _is_unbounded(poly: Poly, ranges: Ranges) -> bool:
    low, high = ranges.of(poly)
    return high - low >= _UNBOUNDED


def _reason(model: Workload, touch: Touch, poly: Poly, ranges: Ranges) -> str | None:
    culprits = [atom for atom in atoms_under(poly) if _is_unbounded(Poly.of(atom), ranges)]
    if any(isinstance(atom, Load | Part) for atom in culprits):
        return f"the index of {touch.label} comes from data"
    for nest in model.body.all_nests():
        if nest.counter in culprits:
            if ranges.is_counted(nest) and not _is_unbounded(nest.start, ranges):
                return None
            return (
                f"the bounds of the loop on line {nest.line} do not follow from the parameters, "
                f"so nothing says how far {touch.label} goes"
            )
    if any(not isinstance(atom, InductionVariable) for atom in culprits):
        return f"the index of {touch.label} does not follow from the parameters and the counters"
    return None


def _rounded(number: int, unit: int) -> int:
    return -(-number // unit) * unit
