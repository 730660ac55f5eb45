"""Unroll-and-jam: several rows advance together, and their sums stay in registers.

The new code has short loops over blocks of a constant size, which compilers unroll.
"""

from __future__ import annotations

from dataclasses import replace

from scoplens.schedule.cost_model import (
    FEWEST_LANES,
    FEWEST_LINKS,
    KernelShape,
    accumulator,
    held_sum,
    is_box,
    is_far,
    operands,
    packed,
)
from scoplens.schedule.decisions import Decisions, Transformation
from scoplens.schedule.dependences import Group, loop, nested, runs
from scoplens.schedule.regions import RegionStatement
from scoplens.schedule.schedule_tree import Full, Local, ScheduleTree, Tile, Tiles

_VECTOR_BYTES = 32
_BLOCK_ROWS = 4
_BLOCK_VECTORS = 4
_PANEL_DEPTH = 128
"""With a block's width, a packed operand takes 16 KB, which stays in the first-level cache."""
JAM_ROWS = 8
_JAM_SUMS = 3
"""Enough to hide an addition's latency. Of four or more, clang makes slow gathers."""
_FEWEST_SHARING_ROWS = 16
_FEWEST_HELD_STEPS = 32
"""With fewer rows or steps, copying into blocks costs a vectorized loop more than it saves."""


def element_width(statement: RegionStatement) -> int:
    return min(max(accumulator(statement).size, 4), _VECTOR_BYTES)


def register_tiled(choices: Decisions, group: Group, form: KernelShape) -> ScheduleTree:
    statement, tuning = group.statements[0], choices.tuning
    assert form.lane and form.rows
    reductions = [axis for axis in group.shared if axis not in (form.lane, form.rows)]
    width = (tuning.block_vectors or _BLOCK_VECTORS) * _VECTOR_BYTES // element_width(statement)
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
    plain = nested(group, [*reductions, form.rows], innermost)
    # With the rows inside the lanes, they are unrolled and jammed whatever a compiler does first.
    jammed = replace(innermost, body=loop(group, form.rows, runs(group)))
    held = Local(statement.number, total, (rows, lanes), nested(group, reductions, jammed))
    plan: ScheduleTree = Tiles(rows, Full((rows, lanes), depth, held, plain))
    for use in reversed(packed(statement, form, reductions)):
        if tuning.packs or is_far(use, form.lane):
            choices.note(Transformation.PACK, use.name)
            plan = Local(statement.number, use, (*depth, lanes), plan)
    plan = Tiles(lanes, plan)
    return Tiles(depth[0], plan) if depth else plan


def jam_rows(choices: Decisions, group: Group) -> int:
    writes = (use for use in operands(*group.statements) if use.writes)
    is_sum = all(use.strides[group.shared[-1].depth] == 0 for use in writes)
    return choices.tuning.block_rows or (_JAM_SUMS if is_sum else JAM_ROWS)


def unrolled_and_jammed(choices: Decisions, group: Group, form: KernelShape) -> ScheduleTree:
    assert form.lane
    rows, size = form.lane, jam_rows(choices, group)
    choices.note(Transformation.JAM, rows.name)
    choices.need(group.statements, rows, FEWEST_LANES)
    others = [axis for axis in group.shared if axis is not rows]
    if len(others) == 1:
        choices.need(group.statements, others[0], FEWEST_LINKS)
    plain = nested(group, [*others, rows], runs(group))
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
