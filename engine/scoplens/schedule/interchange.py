"""Loop interchange: puts innermost the loop that is best for vectors."""

from __future__ import annotations

from dataclasses import replace

from scoplens.schedule.cost_model import FEWEST_LANES, KernelKind, KernelShape, is_dense, operands
from scoplens.schedule.decisions import Decisions, Transformation
from scoplens.schedule.dependences import Group, in_turn, loop, nested, runs
from scoplens.schedule.regions import Axis, RegionStatement
from scoplens.schedule.schedule_tree import BandNode, LeafNode, Local, ScheduleTree


def interchanged(
    choices: Decisions, group: Group, form: KernelShape, threads: bool
) -> ScheduleTree:
    lane = form.lane if form.kind in (KernelKind.STREAM, KernelKind.TRANSPOSE) else None
    if lane is None:
        return nested(group, group.shared, runs(group))
    if lane is not group.shared[-1]:
        choices.note(Transformation.INTERCHANGE, lane.name)
    if lane is not group.statements[0].axes[-1]:
        choices.need(group.statements, lane, FEWEST_LANES)
    innermost = replace(_lanes(group, lane), threads=threads)
    return nested(group, [axis for axis in group.shared if axis is not lane], innermost)


def _lanes(group: Group, lane: Axis) -> BandNode:
    vectorizes = all(each.vectorizes for each in group.statements)
    lanes = vectorizes and is_dense(operands(*group.statements), lane)
    parts = [
        _without_masks(each, lane) if lanes else LeafNode(each.number) for each in group.statements
    ]
    return replace(loop(group, lane, in_turn(parts)), lanes=lanes)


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
