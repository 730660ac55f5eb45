"""Loop skewing: rows that follow each other along a diagonal, and a stencil's time steps."""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations

import islpy as isl

from scoplens.schedule.cost_model import FEWEST_LINKS
from scoplens.schedule.decisions import Decisions, Transformation
from scoplens.schedule.dependences import Group, Link, loop, runs
from scoplens.schedule.regions import Affine, Axis
from scoplens.schedule.relations import occurs, pairs, stepping, where
from scoplens.schedule.schedule_tree import BandNode, PartialSchedule, ScheduleTree, Tiles
from scoplens.schedule.unroll_and_jam import JAM_ROWS

_STEEPEST_STAGGER = 3
_STEEPEST_SKEW = 8


def staggered(choices: Decisions, group: Group) -> ScheduleTree | None:
    rows, columns = group.shared
    for slope in range(1, _STEEPEST_STAGGER + 1):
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
    if outer and outer.size.value <= 2 * JAM_ROWS:
        return plan
    size = choices.tuning.block_rows or JAM_ROWS
    return Tiles(choices.block(group.counters(rows), rows.name, size), plan)


def _advances(group: Group, link: Link, rows: Axis, diagonal: PartialSchedule) -> bool:
    """Whether whatever passes from one row to another goes to a later diagonal."""
    across = stepping(group.pairs_of(link), rows.depth, 1)
    return not occurs(across, diagonal[link.source.number], ">=", diagonal[link.target.number])


def time_skewed(group: Group, time: Axis, place: PartialSchedule) -> PartialSchedule | None:
    """`slope * time + place + shift`, with the least slope and shifts that no dependence defies."""
    lags = []
    for link in group.links:
        for steps in (0, 1):
            part = stepping(group.pairs_of(link), time.depth, steps)
            if not part.is_empty():
                if (lag := _greatest_lag(link, part, place)) is None:
                    return None
                lags.append((link.source.number, link.target.number, steps, lag))
    # Statements of one sweep stay side by side.
    together = permutations(group.statements, 2)
    lags += ((s.number, t.number, 0, 0) for s, t in together if s.axes == t.axes)
    for slope in range(_STEEPEST_SKEW + 1):
        shifts = dict.fromkeys(place, 0)
        for _ in range(len(place) + 1):
            before = dict(shifts)
            for source, target, steps, lag in lags:
                shifts[target] = max(shifts[target], shifts[source] + lag - slope * steps)
        if shifts == before:
            moving = {n: place[n].plus(each) for n, each in group.counters(time, slope).items()}
            return {n: replace(e, constant=e.constant + shifts[n]) for n, e in moving.items()}
    return None


def _greatest_lag(link: Link, instances: isl.Map, place: PartialSchedule) -> int | None:
    """How far a target may lie behind its source."""
    source, target = place[link.source.number], place[link.target.number]
    lag = Affine((*source.factors, *target.scaled(-1).factors), source.constant - target.constant)
    flat = instances.wrap().flatten().project_out_all_params()
    measure = where(pairs(len(lag.factors), 1), lag, "==", Affine((1,)))
    greatest: isl.Val = flat.apply(measure).dim_max_val(0)
    return int(greatest.to_python()) if greatest.is_int() else None
