"""The cost model: chooses how to run a perfect nest from its strides, reuse and dependences."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from itertools import permutations
from math import prod

import islpy as isl

from scoplens.schedule.dependences import Group
from scoplens.schedule.regions import Axis, MemoryUse, RegionStatement
from scoplens.schedule.strides import NEAR

SHORT = 16
"""A loop with fewer iterations fills no vectors."""
FEWEST_LANES = 8
FEWEST_LINKS = 96
"""Processors overlap shorter chains of operations by themselves."""

_FAR = 8
"""The cost of an access that takes a cache line for each element; that of a unit stride is 1."""
_SHORT_COST = 6
_CHAIN_COST = 6
"""Of an innermost loop whose iterations each wait for the one before."""
_LONG_CHAIN = 3
_BUSY = 16


class KernelKind(Enum):
    PLAIN = auto()
    """The loops as they are."""
    STREAM = auto()
    """A loop that carries nothing goes innermost."""
    BLOCK = auto()
    """Rows times lanes of accumulators stay in registers, as in a matrix product."""
    TRANSPOSE = auto()
    """Square tiles, since either order has an access that jumps."""
    JAM = auto()
    """Several independent recurrences advance together."""
    SKEW = auto()
    """Rows that depend on each other advance together, each a little behind the one before."""


@dataclass(frozen=True, slots=True)
class KernelShape:
    kind: KernelKind
    lane: Axis | None = None
    """The innermost loop."""
    rows: Axis | None = None


def form_of(group: Group) -> KernelShape:
    free = group.shared
    if not free or any(each.has_loops for each in group.statements):
        return KernelShape(KernelKind.PLAIN)
    last = free[-1]
    uses = operands(*group.statements)
    parallel = [axis for axis in free if abs(axis.step) == 1 and group.is_parallel(axis)]
    if block := _block(group, parallel):
        return block
    lanes = [a for a in free if (abs(a.step) == 1 or a is last) and group.is_parallel_innermost(a)]
    lane = min(reversed(lanes), key=lambda axis: _cost(uses, axis), default=None)
    if lane and last in lanes:
        lane = lane if _is_surely_better(uses, lane, last) else last
        return _transposed(uses, parallel, lane) or KernelShape(KernelKind.STREAM, lane)
    is_chain = not is_integer_reduction(group, last)
    if lane and is_dense(uses, lane):
        saved = _CHAIN_COST if is_chain else 0
        if _cost(uses, lane) < _cost(uses, last) + saved:
            return KernelShape(KernelKind.STREAM, lane)
    is_floating = any(each.is_floating for each in group.statements)
    has_calls = any(each.has_calls for each in group.statements)
    if is_chain and is_floating and last.trips > 1 and not has_calls:
        links = prod(axis.trips for axis in free if axis not in parallel)
        rows = [axis for axis in parallel if axis.trips >= SHORT]
        if rows and links < FEWEST_LINKS:
            return KernelShape(KernelKind.PLAIN)
        if rows:
            return KernelShape(
                KernelKind.JAM, min(reversed(rows), key=lambda axis: _cost(uses, axis))
            )
        is_long = sum(each.operations for each in group.statements) >= _LONG_CHAIN
        is_sweep = all(use.strides[last.depth] for use in uses if use.writes)
        if is_long and is_sweep and len(free) == 2 and all(axis.step == 1 for axis in free):
            return KernelShape(KernelKind.SKEW, free[0])
    return KernelShape(KernelKind.PLAIN)


def operands(*statements: RegionStatement) -> list[MemoryUse]:
    """The array elements that they touch, each once. One that is written counts as that."""
    uses = (use for each in statements for use in each.uses if use.address is not None)
    return list({use.key: use for use in sorted(uses, key=lambda use: use.writes)}.values())


def is_far(use: MemoryUse, axis: Axis) -> bool:
    """Whether a vector of its elements would have to be gathered."""
    stride = use.strides[axis.depth]
    return stride is None or abs(stride) > NEAR


def is_dense(uses: list[MemoryUse], axis: Axis) -> bool:
    return not any(is_far(use, axis) for use in uses)


def jumps(use: MemoryUse, axis: Axis) -> bool:
    """Whether each iteration may well need another cache line for it."""
    distance = use.distances[axis.depth]
    return distance is None or distance > NEAR


def is_busy(group: Group) -> bool:
    """Whether an iteration computes so much that it does not wait for memory."""
    return sum(each.operations for each in group.statements) >= _BUSY


def is_streamed(use: MemoryUse, outer: Axis, inner: Axis) -> bool:
    """Whether it may pass through memory in order only as long as `inner` stays inside `outer`."""
    return jumps(use, outer) and use.distances[inner.depth] != 0


def _is_surely_better(uses: list[MemoryUse], lane: Axis, last: Axis) -> bool:
    """Where both loops carry nothing, only fewer jumps or longer vectors are worth a new order."""
    before, after = (sum(jumps(use, axis) for use in uses) for axis in (last, lane))
    return after < before or (last.trips < SHORT <= lane.trips and is_dense(uses, lane))


def _cost(uses: list[MemoryUse], axis: Axis) -> int:
    costs = (_FAR if jumps(use, axis) else use.distances[axis.depth] or 0 for use in uses)
    return sum(costs) + _SHORT_COST * (axis.trips < SHORT)


def is_integer_reduction(group: Group, axis: Axis) -> bool:
    """Compilers vectorize those as they stand."""
    writes = (use for each in group.statements for use in each.uses if use.writes)
    return not any(each.is_floating for each in group.statements) and all(
        use.strides[axis.depth] == 0 or use.temporary for use in writes
    )


def _transposed(uses: list[MemoryUse], parallel: list[Axis], lane: Axis) -> KernelShape | None:
    """For a nest in which something jumps even along the best lane, but not along another loop.

    The lanes follow what is written, since scattered stores cost more than scattered loads.
    """
    long = [axis for axis in parallel if axis.trips >= SHORT]
    jumping = [use for use in uses if jumps(use, lane)]
    writes = [use for use in uses if use.writes]
    for other in reversed(long) if lane in long else ():
        if any(use.distances[other.depth] and not jumps(use, other) for use in jumping):
            both = sorted((lane, other), key=lambda axis: (_cost(writes, axis), -axis.depth))
            return KernelShape(KernelKind.TRANSPOSE, *both)
    return None


def accumulator(statement: RegionStatement) -> MemoryUse:
    return next(use for use in statement.uses if use.writes)


def packed(
    statement: RegionStatement, form: KernelShape, reductions: list[Axis]
) -> list[MemoryUse]:
    """The operands that all rows share, and that can be copied out in the order of their use."""
    assert form.lane and form.rows
    if len(reductions) != 1 or reductions[0].trips < SHORT or abs(reductions[0].step) != 1:
        return []
    places = [use.place for use in statement.uses if use.place]
    return [
        use
        for use in operands(statement)
        if use.strides[form.rows.depth] == 0
        and all(use.strides[axis.depth] != 0 for axis in (form.lane, *reductions))
        and _is_written_out(statement, use)
        and not any(each != use.place and use.place and each.covers(use.place) for each in places)
    ]


def _is_written_out(statement: RegionStatement, use: MemoryUse) -> bool:
    """Whether one copy can stand for all uses of the element, so none reads it as another type."""
    same = (each for each in statement.uses if each.key == use.key)
    return all((each.place or each.is_variable) and each.form is use.form for each in same)


def held_sum(group: Group, rows: Axis) -> MemoryUse | None:
    """The element that each row adds to, if it can stay in a register while the other loops run."""
    statement = group.statements[0]
    if len(group.statements) > 1 or len({u.key for u in statement.uses if u.writes}) != 1:
        return None
    total = accumulator(statement)
    is_still = all(total.strides[axis.depth] == 0 for axis in group.shared if axis is not rows)
    is_alone = all(link.is_update for link in group.links) and statement.vectorizes
    is_element = total.place is not None and _is_written_out(statement, total)
    return total if is_still and is_alone and is_element else None


def _block(group: Group, parallel: list[Axis]) -> KernelShape | None:
    statement = group.statements[0]
    written = {use.key for use in statement.uses if use.writes}
    if len(group.statements) > 1 or len(written) != 1 or not statement.vectorizes:
        return None
    total = accumulator(statement)
    reductions = [axis for axis in group.shared if total.strides[axis.depth] == 0]
    if not reductions or not group.links or not all(link.is_update for link in group.links):
        return None
    is_rest_parallel = all(group.is_parallel(a) or a in reductions for a in group.shared)
    if not is_rest_parallel or not _is_written_out(statement, total):
        return None
    reads = [use for use in operands(statement) if not use.writes]
    if all(use.size < total.size and use.strides[-1] == 1 for use in reads) and not (
        statement.is_floating or total.strides[-1]
    ):
        # Processors have instructions for such dot products of narrow integers.
        return None
    costs = {}
    for lane, rows in permutations(reversed(parallel), 2):
        form = KernelShape(KernelKind.BLOCK, lane, rows)
        if (cost := _block_cost(statement, form, reductions)) is not None:
            costs[form] = cost + (total.address is not None and is_far(total, lane))
    return min(costs, key=costs.__getitem__, default=None)


def _block_cost(
    statement: RegionStatement, form: KernelShape, reductions: list[Axis]
) -> int | None:
    lane, rows = form.lane, form.rows
    assert lane and rows
    reads = [use for use in operands(statement) if not use.writes]
    moving = [use for use in reads if any(use.strides[axis.depth] != 0 for axis in reductions)]
    is_reused = all(
        any(use.strides[one.depth] == 0 and use.strides[other.depth] != 0 for use in moving)
        for one, other in ((rows, lane), (lane, rows))
    )
    if not is_reused or lane.trips < SHORT or rows.trips < NEAR:
        return None
    is_tiled = len(reductions) == 1 and abs(reductions[0].step) == 1
    if not is_box(statement.domain, [lane, rows], [] if is_tiled else reductions):
        return None
    copied = packed(statement, form, reductions)
    jumping = [use for use in reads if use.strides[lane.depth] not in (0, 1)]
    return 2 * len(jumping) if all(use in copied for use in jumping) else None


def is_box(domain: isl.Set, sides: list[Axis], others: list[Axis]) -> bool:
    """Whether it is convex, with bounds on `sides` that do not move with the `others`."""
    if domain.n_basic_set() != 1:
        return False
    convex = domain.get_basic_sets()[0]
    return not convex.dim(isl.dim_type.div) and not any(
        all(
            any(each.involves_dims(isl.dim_type.set, axis.depth, 1) for axis in axes)
            for axes in (sides, others)
        )
        for each in convex.get_constraints()
    )
