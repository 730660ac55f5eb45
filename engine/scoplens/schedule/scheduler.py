"""Chooses a region's new order, from the outside in.

Statements are split apart where that frees a loop. Parallel loops go outermost, as tiles where the
heaviest nest below wants that. A group with no parallel loop is tried as a wavefront, and otherwise
keeps its outermost loop. Nothing here is trusted: `legality.py` checks the result.
"""

from __future__ import annotations

from dataclasses import replace

import islpy as isl

from scoplens.schedule.cost_model import (
    SHORT,
    KernelKind,
    KernelShape,
    form_of,
    is_streamed,
    operands,
)
from scoplens.schedule.decisions import Decisions, Transformation
from scoplens.schedule.dependences import Group, loop, runs
from scoplens.schedule.distribution import (
    by_outermost_loop,
    components_of,
    heavy_nests,
    should_split,
    splits_in_strips,
)
from scoplens.schedule.expressions import compare
from scoplens.schedule.interchange import interchanged
from scoplens.schedule.regions import Axis, UnsuitableError
from scoplens.schedule.relations import points, where
from scoplens.schedule.schedule_tree import (
    FilterNode,
    ScheduleTree,
    SequenceNode,
    Tiles,
    Wavefront,
    before_both,
)
from scoplens.schedule.skewing import staggered
from scoplens.schedule.strides import LONG
from scoplens.schedule.tiling import wanted_tiles
from scoplens.schedule.unroll_and_jam import register_tiled, unrolled_and_jammed
from scoplens.schedule.wavefronts import Band, find_band

_THREADED_WEIGHT = 50_000
_SPLIT_STRIP = 512


def plan_of(choices: Decisions, group: Group) -> ScheduleTree:
    if not any(map(group.free, group.statements)):
        return runs(group)
    parts = components_of(group)
    if not group.shared:
        parts = by_outermost_loop(group, parts)
    if len(parts) > 1 and should_split(choices, group, parts):
        if splits_in_strips(group):
            axis = group.shared[0]
            tile = choices.tile(group.counters(axis, axis.sign), axis.name, _SPLIT_STRIP)
            inside = (replace(part, tiles=(tile,), is_threaded=True) for part in parts)
            return Tiles(tile, SequenceNode(tuple(plan_of(choices, part) for part in inside)))
        return SequenceNode(tuple(plan_of(choices, part) for part in parts))
    if not group.shared:
        raise UnsuitableError("its statements cannot be taken apart")
    form = form_of(group) if group.is_perfect else None
    if outer := _parallel_step(choices, group, form):
        return outer
    sequential = [axis for axis in group.shared if not group.is_parallel(axis)]
    if form and (len(sequential) < len(group.shared) or len(sequential) == 1):
        is_lone = not (group.fixed or group.tiles or sequential) and len(group.shared) == 1
        threads = is_lone and not group.is_threaded and group.shared[0].trips >= SHORT
        return _split_at_pivot(choices, group, form) or _kernel(choices, group, form, threads)
    if len(sequential) == len(group.shared) and (tiled := _wavefront(choices, group)):
        return tiled
    if split := _split_at_pivot(choices, group, form):
        return split
    if form and (form.kind is KernelKind.SKEW or form.lane is sequential[0]):
        return _kernel(choices, group, form, threads=False)
    axis = (sequential or group.shared)[0]
    return loop(group, axis, plan_of(choices, group.fixing(axis)))


def _parallel_step(
    choices: Decisions, group: Group, form: KernelShape | None
) -> ScheduleTree | None:
    """Puts the first parallel loop that is not needed further in around the group."""
    wanted: dict[Axis, tuple[int, bool]] = {}
    for nest, own in [(group, form)] if form else reversed(heavy_nests(group)):
        sizes = wanted_tiles(choices, nest, own, is_alone=form is not None)
        wanted |= {axis: (size, own.kind is KernelKind.JAM) for axis, size in sizes.items()}
    arrays = [each for each in group.users() if not each.is_scalar]
    # How long a whole nest's outer loop is, only the test at run time can tell.
    is_open = not (group.fixed or group.tiles) and group.shared[0].trips == LONG
    is_nest = any(len(each.axes) > 1 for each in group.statements)
    is_worth = not group.is_threaded and (group.weight >= _THREADED_WEIGHT or (is_open and is_nest))
    inner = replace(group, is_threaded=group.is_threaded or is_worth)
    for axis in filter(group.is_parallel, group.shared):
        is_inside = form is not None and axis in (form.lane, form.rows)
        can_tile = abs(axis.step) == 1 and (form or all(a.depth <= axis.depth for a in arrays))
        if group.tile_of(axis) and (is_inside or (form is None and axis in wanted)):
            continue
        if axis in wanted and can_tile and not group.tile_of(axis):
            size, is_block = wanted[axis]
            if not is_block:
                size = min(size, max(SHORT, 2 * size // max(2, _widest(group, axis))))
            make = choices.block if is_block else choices.tile
            tile = make(group.counters(axis), axis.name, size)
            body = plan_of(choices, replace(inner, tiles=(*group.tiles, tile)))
            return _noted(choices, Tiles(tile, body, True, is_worth), is_worth)
        if not is_inside:
            passed = [a for a in group.shared if a.depth < axis.depth and not group.tile_of(a)]
            if form and form.kind is KernelKind.STREAM and form.lane in passed:
                choices.note(Transformation.INTERCHANGE, form.lane.name)
            elif passed and _would_scatter(group, passed, axis):
                return loop(group, passed[0], plan_of(choices, group.fixing(passed[0])))
            elif passed and is_worth:
                choices.note(Transformation.OUTWARD, axis.name)
            body = plan_of(choices, inner.fixing(axis))
            return _noted(choices, replace(loop(group, axis, body), threads=is_worth), is_worth)
    return None


def _would_scatter(group: Group, passed: list[Axis], axis: Axis) -> bool:
    """Whether moving the loop out past these would cut a pass through memory into short pieces.

    for (k ...) for (i ...) for (j ...) total[i][j] += layers[k][i][j];
    """
    return passed[0] is group.shared[0] and any(
        is_streamed(use, outer, axis)
        for nest, form in heavy_nests(group)
        if form.kind in (KernelKind.PLAIN, KernelKind.STREAM) and form.lane not in passed
        for use in operands(*nest.statements)
        for outer in passed
        if outer.trips >= SHORT
    )


def _widest(group: Group, axis: Axis) -> int:
    """How many temporaries need a copy for each iteration of this loop and of one inside it."""
    return sum(each.depth > axis.depth + 1 for each in group.users())


def _noted(choices: Decisions, plan: ScheduleTree, threads: bool) -> ScheduleTree:
    if threads:
        choices.note(Transformation.THREADS)
    return plan


def _wavefront(choices: Decisions, group: Group) -> ScheduleTree | None:
    is_worth = group.weight >= _THREADED_WEIGHT or choices.tuning.tile_size
    if group.tiles or group.is_threaded or not choices.tuning.wavefronts or not is_worth:
        return None
    # Within a sequential loop, as in one sweep of many, the diagonals would be too short.
    band = None if group.fixed else find_band(choices, group)
    if band is None:
        return None
    choices.note(Transformation.WAVEFRONT)
    choices.note(Transformation.THREADS)
    inner = replace(group, tiles=band.tiles, is_threaded=True)
    body = _bulk_first(choices, inner, band) or plan_of(choices, inner)
    for tile in reversed(band.tiles[2:]):
        body = Tiles(tile, body)
    return Wavefront(band.tiles[0], band.tiles[1], body, band.corner)


def _bulk_first(choices: Decisions, group: Group, band: Band) -> ScheduleTree | None:
    """In a factorization, most of a tile's work is a matrix product of finished tiles."""
    if not band.bulk:
        return None
    pieces = {}
    for each in group.statements:
        inside = [test for tile in band.tiles for test in tile.holds(each.number)]
        held = points(len(each.axes), *inside, *before_both(band.corner, *band.tiles))
        bulk = band.bulk.get(each)
        pieces[each] = [held] if bulk is None else [held.intersect(bulk), held.subtract(bulk)]
    parts = group.divided(pieces).components()
    if any(len({s.number for s in part.statements}) < len(part.statements) for part in parts):
        return None
    return SequenceNode(tuple(_selected(choices, part) for part in parts))


def _selected(choices: Decisions, part: Group) -> ScheduleTree:
    return FilterNode(
        {each.number: each.domain for each in part.statements}, plan_of(choices, part)
    )


def _split_at_pivot(
    choices: Decisions, group: Group, form: KernelShape | None
) -> ScheduleTree | None:
    """Frees a loop whose iterations only depend on the one that equals an outer counter.

    for (k ...) for (i ...) for (j ...) d[i][j] = min(d[i][j], d[i][k] + d[k][j]);
    """
    axis = group.shared[0]
    if form is None or group.is_parallel(axis) or group.tiles or axis.trips < 4 * SHORT:
        return None
    pivot = next((each for each in group.fixed if _turns_on(group, axis, each)), None)
    if pivot is None:
        return None
    choices.note(Transformation.PIVOT, axis.name)
    parts: list[ScheduleTree] = []
    for comparison in ("<", "==", ">")[:: axis.sign]:
        test = compare(f"i{axis.depth}", comparison, f"i{pivot.depth}")
        side = points(len(group.statements[0].axes), test)
        part = group.divided({each: [side] for each in group.statements})
        if not part.statements:
            continue
        if comparison == "==":
            body = _kernel(choices, part, KernelShape(KernelKind.PLAIN), threads=False)
        else:
            body = plan_of(choices, part)
        parts.append(FilterNode({each.number: side for each in group.statements}, body))
    return SequenceNode(tuple(parts))


def _turns_on(group: Group, axis: Axis, pivot: Axis) -> bool:
    own, outer = (group.statements[0].counter(each) for each in (axis, pivot))
    count = len(own.factors)
    beside = points(count, compare(own.of(), "<", outer.of()))
    beside = beside.union(points(count, compare(own.of(), ">", outer.of())))
    apart = where(isl.Map.from_domain_and_range(beside, beside), own, "!=", own)
    return all(group.pairs_of(link).intersect(apart).is_empty() for link in group.links)


def _kernel(choices: Decisions, group: Group, form: KernelShape, threads: bool) -> ScheduleTree:
    """The innermost loops of a perfect nest. `threads` says that its only loop is worth them."""
    if form.kind is KernelKind.BLOCK:
        return register_tiled(choices, group, form)
    if form.kind is KernelKind.JAM:
        return unrolled_and_jammed(choices, group, form)
    if form.kind is KernelKind.SKEW and (skewed := staggered(choices, group)):
        return skewed
    return interchanged(choices, group, form, threads)
