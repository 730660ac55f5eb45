"""Loop tiling: the cache tiles that a perfect nest wants, and their sizes."""

from __future__ import annotations

from scoplens.schedule.cost_model import (
    SHORT,
    KernelKind,
    KernelShape,
    is_busy,
    is_streamed,
    jumps,
    operands,
)
from scoplens.schedule.decisions import Decisions
from scoplens.schedule.dependences import Group
from scoplens.schedule.regions import Axis
from scoplens.schedule.unroll_and_jam import element_width, jam_rows

_PANEL_ROWS = 128
_PANEL_BYTES = 512
_STRIP = 256
_LONG_STRIP = 1024
_SQUARE = 64


def wanted_tiles(
    choices: Decisions, group: Group, form: KernelShape, is_alone: bool
) -> dict[Axis, int]:
    """Sizes for its parallel loops.

    Unless the nest `is_alone`, its innermost loop needs a tile to get past the other statements.
    """
    lane, rows = form.lane, form.rows
    if form.kind is KernelKind.BLOCK and lane and rows:
        return {rows: _PANEL_ROWS, lane: _PANEL_BYTES // element_width(group.statements[0])}
    if form.kind is KernelKind.TRANSPOSE and lane and rows:
        return {rows: _SQUARE, lane: _SQUARE}
    if form.kind is KernelKind.JAM and lane:
        return {lane: jam_rows(choices, group)}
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
