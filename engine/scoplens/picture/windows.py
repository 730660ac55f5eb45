"""Chooses the values that an axis shows, where a loop has more than fit."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import islice, pairwise

import islpy as isl

from scoplens.picture.spaces import Ticks
from scoplens.scop.affinator import counters
from scoplens.scop.constraints import any_of, to_set, variable

_SET = isl.dim_type.set


def values_of(cells: isl.Set, dimension: int) -> isl.Set:
    after = cells.dim(_SET) - dimension - 1
    return cells.project_out(_SET, dimension + 1, after).project_out(_SET, 0, dimension)


def among(cells: isl.Set, dimension: int, values: Collection[int]) -> isl.Set:
    names = counters(cells.dim(_SET), "c")
    cases = any_of(*map(variable(names[dimension]).equals, values))
    return cells.intersect(to_set(names, [], [cases]).coalesce())


def in_order(values: isl.Set, sign: int, start: int | None = None) -> Iterator[int]:
    """The values of one counter, in the direction of `sign`."""
    while True:
        limits = [] if start is None else [(variable("x") - start) * sign >= 0]
        left = values.intersect(to_set(["x"], [], limits))
        value = left.dim_min_val(0) if sign > 0 else left.dim_max_val(0)
        if not value.is_int():
            return
        yield int(value.to_python())
        start = int(value.to_python()) + sign


def chosen(runs: Iterable[Iterator[int]], most: int) -> tuple[set[int], int]:
    """Equally many from the start of each run, as far as they fit; and how many of each."""
    starts = [list(islice(run, most)) for run in runs]
    for length in range(most, 0, -1):
        if len(found := {value for run in starts for value in run[:length]}) <= most:
            break
    return found, length


def ticks(values: isl.Set, shown: Collection[int]) -> Ticks:
    """From the least up."""
    found: list[int | None] = []
    bounds = [None, *sorted(shown), None]
    for low, high in pairwise(bounds):
        limits = [] if low is None else [variable("x") > low]
        limits += [] if high is None else [variable("x") < high]
        if not values.intersect(to_set(["x"], [], limits)).is_empty():
            found.append(None)
        found += [high] * (high is not None)
    return tuple(found)


def listed_points(points: isl.Set) -> list[tuple[int, ...]]:
    found: list[isl.Point] = []
    points.foreach_point(found.append)
    dimensions = range(points.dim(_SET))
    return sorted(
        tuple(int(point.get_coordinate_val(_SET, n).to_python()) for n in dimensions)
        for point in found
    )
