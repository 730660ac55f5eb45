"""The innermost loops of a perfect nest in its chosen form, and the tiles that it wants."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scoplens.schedule.choices import Decisions, Transformation
from scoplens.schedule.cost_model import (
    FEWEST_LINKS,
    SHORT,
    KernelKind,
    KernelShape,
    accumulator,
    held_sum,
    is_box,
    is_busy,
    is_dense,
    is_far,
    is_streamed,
    jumps,
    operands,
    packed,
)
from scoplens.schedule.groups import Group, Link
from scoplens.schedule.orders import (
    occurs,
    stepping,
)
from scoplens.schedule.regions import Axis, RegionStatement
from scoplens.schedule.schedule_tree import (
    BandNode,
    Full,
    LeafNode,
    Local,
    PartialSchedule,
    ScheduleTree,
    SequenceNode,
    Tile,
    Tiles,
)

_VECTOR_BYTES = 32
_BLOCK_ROWS = 4
_BLOCK_VECTORS = 4
_PANEL_ROWS = 128
_PANEL_BYTES = 512
_PANEL_DEPTH = 128
"""With a block's width, a packed operand takes 16 KB, which stays in the first-level cache."""
_STRIP = 256
_LONG_STRIP = 1024
_SQUARE = 64
_JAM_ROWS = 8
_JAM_SUMS = 3
"""Enough to hide an addition's latency. Of four or more, clang makes slow gathers."""
_STEEPEST_SKEW = 3
_FEWEST_LANES = 8
_FEWEST_SHARING_ROWS = 16
_FEWEST_HELD_STEPS = 32
"""With fewer rows or steps, copying into blocks costs a vectorized loop more than it saves."""


def wanted_tiles(
    choices: Decisions, group: Group, form: KernelShape, is_alone: bool
) -> dict[Axis, int]:
    """Sizes for its parallel loops.

    Unless the nest `is_alone`, its innermost loop needs a tile to get past the other statements.
    """
    lane, rows = form.lane, form.rows
    if form.kind is KernelKind.BLOCK and lane and rows:
        return {rows: _PANEL_ROWS, lane: _PANEL_BYTES // _width(group.statements[0])}
    if form.kind is KernelKind.TRANSPOSE and lane and rows:
        return {rows: _SQUARE, lane: _SQUARE}
    if form.kind is KernelKind.JAM and lane:
        return {lane: _jam_rows(choices, group)}
    if form.kind is not KernelKind.STREAM or lane is None:
        return {}
    others = [axis for axis in group.shared if axis is not lane]
    sweeps = [axis for axis in others if not group.is_parallel(axis)]
    if sweeps and len(sweeps) == len(others) and not group.is_threaded:
        is_swept_again = sum(axis.trips >= SHORT for axis in sweeps) > 1
        size = _STRIP // 4 if is_swept_again else _STRIP
        if not _gains_from_strips(group, sweeps, lane):
            size = _LONG_STRIP
        if lane is not group.shared[-1]:
            return {lane: size}
        is_whole = size == _LONG_STRIP or lane.trips <= (choices.tuning.tile_size or size)
        return {} if is_whole else {lane: size}
    return {} if is_alone or lane is group.shared[-1] else {lane: _LONG_STRIP}


def _gains_from_strips(group: Group, sweeps: list[Axis], lane: Axis) -> bool:
    """Strips give each thread a part of every row, but memory is read at half its speed in them."""
    uses = operands(*group.statements)
    streams = [use for use in uses if any(is_streamed(use, axis, lane) for axis in sweeps)]
    long = (axis for axis in sweeps if axis.trips >= SHORT)
    return is_busy(group) or any(all(not jumps(use, axis) for use in streams) for axis in long)


def kernel(choices: Decisions, group: Group, form: KernelShape, threads: bool) -> ScheduleTree:
    """`threads` says that its only loop is worth them."""
    if form.kind is KernelKind.BLOCK:
        return _block(choices, group, form)
    if form.kind is KernelKind.JAM:
        return _jam(choices, group, form)
    if form.kind is KernelKind.SKEW and (skewed := _skew(choices, group)):
        return skewed
    lane = form.lane if form.kind in (KernelKind.STREAM, KernelKind.TRANSPOSE) else None
    if lane is None:
        return _loops(group, group.shared, runs(group))
    if lane is not group.shared[-1]:
        choices.note(Transformation.INTERCHANGE, lane.name)
    if lane is not group.statements[0].axes[-1]:
        choices.need(group.statements, lane, _FEWEST_LANES)
    innermost = replace(_lanes(group, lane), threads=threads)
    return _loops(group, [axis for axis in group.shared if axis is not lane], innermost)


def runs(group: Group) -> ScheduleTree:
    return _in_turn([LeafNode(each.number) for each in group.statements])


def _in_turn(parts: Sequence[ScheduleTree]) -> ScheduleTree:
    return SequenceNode(tuple(parts)) if len(parts) > 1 else parts[0]


def loop(group: Group, axis: Axis, body: ScheduleTree) -> BandNode:
    return BandNode(group.counters(axis), axis, body, axis.step < 0, group.is_parallel(axis))


def _loops(group: Group, axes: Sequence[Axis], body: ScheduleTree) -> ScheduleTree:
    for axis in reversed(axes):
        body = loop(group, axis, body)
    return body


def _lanes(group: Group, lane: Axis) -> BandNode:
    vectorizes = all(each.vectorizes for each in group.statements)
    lanes = vectorizes and is_dense(operands(*group.statements), lane)
    parts = [
        _without_masks(each, lane) if lanes else LeafNode(each.number) for each in group.statements
    ]
    return replace(loop(group, lane, _in_turn(parts)), lanes=lanes)


def _without_masks(statement: RegionStatement, lane: Axis) -> ScheduleTree:
    """Once `best` is an array, `if (v > best) best = v;` needs a masked store, which is slow."""
    plan: ScheduleTree = LeafNode(statement.number)
    for use in statement.uses:
        if (
            use.is_conditional
            and use.temporary
            and lane.depth < use.temporary.depth < len(statement.axes)
        ):
            plan = Local(statement.number, use, (), plan)
    return plan


def _width(statement: RegionStatement) -> int:
    return min(max(accumulator(statement).size, 4), _VECTOR_BYTES)


def _block(choices: Decisions, group: Group, form: KernelShape) -> ScheduleTree:
    statement, tuning = group.statements[0], choices.tuning
    assert form.lane and form.rows
    reductions = [axis for axis in group.shared if axis not in (form.lane, form.rows)]
    width = (tuning.block_vectors or _BLOCK_VECTORS) * _VECTOR_BYTES // _width(statement)
    width = min(width, 1 << form.lane.trips.bit_length() - 1)
    lanes = choices.block(group.counters(form.lane), form.lane.name, width)
    rows = choices.block(
        group.counters(form.rows), form.rows.name, tuning.block_rows or _BLOCK_ROWS
    )
    total = accumulator(statement)
    choices.note(Transformation.BLOCK, total.name)
    choices.need([statement], form.lane, width)
    if form.lane is group.shared[-1]:
        choices.need([statement], form.rows, _FEWEST_SHARING_ROWS)
        if len(reductions) == 1:
            choices.need([statement], reductions[0], _FEWEST_HELD_STEPS)

    depth: tuple[Tile, ...] = ()
    if len(reductions) == 1 and abs((axis := reductions[0]).step) == 1:
        depth = (choices.tile(group.counters(axis, axis.sign), axis.name, _PANEL_DEPTH),)
    innermost = replace(loop(group, form.lane, runs(group)), lanes=True)
    plain = _loops(group, [*reductions, form.rows], innermost)
    # With the rows inside the lanes, they are unrolled and jammed whatever a compiler does first.
    jammed = replace(innermost, body=loop(group, form.rows, runs(group)))
    held = Local(statement.number, total, (rows, lanes), _loops(group, reductions, jammed))
    plan: ScheduleTree = Tiles(rows, Full((rows, lanes), depth, held, plain))
    for use in reversed(packed(statement, form, reductions)):
        if tuning.packs or is_far(use, form.lane):
            choices.note(Transformation.PACK, use.name)
            plan = Local(statement.number, use, (*depth, lanes), plan)
    plan = Tiles(lanes, plan)
    return Tiles(depth[0], plan) if depth else plan


def _jam_rows(choices: Decisions, group: Group) -> int:
    writes = (use for use in operands(*group.statements) if use.writes)
    is_sum = all(use.strides[group.shared[-1].depth] == 0 for use in writes)
    return choices.tuning.block_rows or (_JAM_SUMS if is_sum else _JAM_ROWS)


def _jam(choices: Decisions, group: Group, form: KernelShape) -> ScheduleTree:
    assert form.lane
    rows, size = form.lane, _jam_rows(choices, group)
    choices.note(Transformation.JAM, rows.name)
    choices.need(group.statements, rows, _FEWEST_LANES)
    others = [axis for axis in group.shared if axis is not rows]
    if len(others) == 1:
        choices.need(group.statements, others[0], FEWEST_LINKS)
    plain = _loops(group, [*others, rows], runs(group))
    outer = group.tile_of(rows)
    block = (
        outer if outer and outer.is_block else choices.block(group.counters(rows), rows.name, size)
    )
    is_even = all(is_box(each.domain, [rows], others) for each in group.statements)
    whole = plain
    # In a thread's code `restrict` is lost, and compilers would store the sum at every step.
    if total := held_sum(group, rows):
        whole = Local(group.statements[0].number, total, (block,), plain)
    plan = Full((block,), (), whole, plain) if is_even else plain
    return plan if block is outer else Tiles(block, plan)


def _skew(choices: Decisions, group: Group) -> ScheduleTree | None:
    rows, columns = group.shared
    for slope in range(1, _STEEPEST_SKEW + 1):
        diagonal = {
            each.number: each.counter(rows, slope).plus(each.counter(columns))
            for each in group.statements
        }
        if all(_advances(group, link, rows, diagonal) for link in group.links):
            break
    else:
        return None
    choices.note(Transformation.SKEW, rows.name)
    choices.need(group.statements, columns, FEWEST_LINKS)
    plan = BandNode(diagonal, None, loop(group, rows, runs(group)))
    outer = group.tile_of(rows)
    if outer and outer.size.value <= 2 * _JAM_ROWS:
        return plan
    size = choices.tuning.block_rows or _JAM_ROWS
    return Tiles(choices.block(group.counters(rows), rows.name, size), plan)


def _advances(group: Group, link: Link, rows: Axis, diagonal: PartialSchedule) -> bool:
    """Whether whatever passes from one row to another goes to a later diagonal."""
    across = stepping(group.pairs_of(link), rows.depth, 1)
    return not occurs(across, diagonal[link.source.number], ">=", diagonal[link.target.number])
