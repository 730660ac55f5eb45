"""Chooses a region's new order, from the outside in.

Statements are split apart where that frees a loop. Parallel loops go outermost, as tiles where the
heaviest nest below wants that. A group with no parallel loop is tried as a wavefront, and otherwise
keeps its outermost loop. Nothing here is trusted: `legality.py` checks the result.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import islpy as isl

from scoplens.schedule.choices import Decisions, Transformation
from scoplens.schedule.cost_model import (
    SHORT,
    KernelKind,
    KernelShape,
    form_of,
    is_busy,
    is_integer_reduction,
    is_streamed,
    jumps,
    operands,
)
from scoplens.schedule.expressions import compare
from scoplens.schedule.groups import Group
from scoplens.schedule.kernels import kernel, loop, runs, wanted_tiles
from scoplens.schedule.orders import (
    points,
    where,
)
from scoplens.schedule.regions import Axis, UnsuitableError
from scoplens.schedule.schedule_tree import (
    FilterNode,
    ScheduleTree,
    SequenceNode,
    Tiles,
    Wavefront,
    before_both,
)
from scoplens.schedule.trips import LONG
from scoplens.schedule.wavefronts import Band, find_band

_THREADED_WEIGHT = 50_000
_SPLIT_STRIP = 512
_HEAVY_SHARE = 16
"""A nest with less than this fraction of the heaviest one's work has no say."""


def plan_of(choices: Decisions, group: Group) -> ScheduleTree:
    if not any(map(group.free, group.statements)):
        return runs(group)
    parts = _merged(group)
    if not group.shared:
        parts = _by_outermost_loop(group, parts)
    if len(parts) > 1 and _should_split(choices, group, parts):
        if _splits_in_strips(group):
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
        return _split_at_pivot(choices, group, form) or kernel(choices, group, form, threads)
    if len(sequential) == len(group.shared) and (tiled := _wavefront(choices, group)):
        return tiled
    if split := _split_at_pivot(choices, group, form):
        return split
    if form and (form.kind is KernelKind.SKEW or form.lane is sequential[0]):
        return kernel(choices, group, form, threads=False)
    axis = (sequential or group.shared)[0]
    return loop(group, axis, plan_of(choices, group.fixing(axis)))


def _merged(group: Group) -> list[Group]:
    """Its components, joined again wherever neighbours would get the same loops."""
    parts: list[Group] = []
    for part in group.components():
        both = group.only((*parts[-1].statements, *part.statements)) if parts else part
        if parts and both.is_perfect and _are_alike(both, parts[-1], part):
            parts[-1] = both
        else:
            parts.append(part)
    return parts


def _by_outermost_loop(group: Group, parts: list[Group]) -> list[Group]:
    """Neighbours that the source has in one loop stay in it, for now."""
    joined: list[Group] = []
    for part in parts:
        both = group.only((*joined[-1].statements, *part.statements)) if joined else part
        if joined and both.shared:
            joined[-1] = both
        else:
            joined.append(part)
    return joined


def _are_alike(both: Group, *parts: Group) -> bool:
    numbers = [[each.number for each in part.statements] for part in parts]
    if max(numbers[0]) > min(numbers[1]):
        return False
    first, second = (part.statements[0].domain for part in parts)
    is_same = all(
        both.is_parallel(axis) == part.is_parallel(axis) for part in parts for axis in both.shared
    )
    forms = {form_of(each) for each in (both, *parts)}
    return is_same and len(forms) == 1 and (len(both.shared) < 2 or first.is_equal(second))


def _heavy(parts: list[Group]) -> list[Group]:
    most = max(part.weight for part in parts)
    return [p for p in sorted(parts, key=lambda p: -p.weight) if p.weight * _HEAVY_SHARE >= most]


def _nests(group: Group) -> list[tuple[Group, KernelShape]]:
    """The heavy perfect nests in it, with the forms that they would take if they stood alone."""
    found = []
    for axes in dict.fromkeys(each.axes for each in group.statements):
        nest = group.only(each for each in group.statements if each.axes == axes)
        parts = nest.components(keeps_users=False)
        found += parts if any(form_of(part).kind is KernelKind.BLOCK for part in parts) else [nest]
    return [(each, form_of(each)) for each in _heavy(found)]


def _should_split(choices: Decisions, group: Group, parts: list[Group]) -> bool:
    """Statements that stay together share what is in the cache, so a split needs a reason."""
    if not group.shared or any(form.kind is KernelKind.BLOCK for _, form in _nests(group)):
        return True
    for axis in group.shared:
        if group.is_parallel(axis):
            return group.tile_of(axis) is not None
        freed = [part for part in _heavy(parts) if part.is_parallel(axis) and not _only_loads(part)]
        if axis.trips >= SHORT and freed and not _is_in_vain(group, parts, axis):
            choices.note(Transformation.DISTRIBUTE, axis.name)
            if group.is_perfect and len(group.shared) == 1:
                choices.need(group.statements, axis, 2 * SHORT)
            return True
    return False


def _only_loads(part: Group) -> bool:
    """As `above = t[i - 1][j];`, whose result would just have to be stored and loaded again."""
    return all(
        each.operations == 1 and all(use.temporary for use in each.uses if use.writes)
        for each in part.statements
    )


def _is_in_vain(group: Group, parts: list[Group], axis: Axis) -> bool:
    if group.is_perfect and len(group.shared) == 1:
        carrying = [part for part in parts if not part.is_parallel(axis)]
        return bool(carrying) and all(is_integer_reduction(part, axis) for part in carrying)
    return _reads_twice(parts, axis) and not any(map(_gains_alone, parts))


def _reads_twice(parts: list[Group], axis: Axis) -> bool:
    """Whether the parts would each pass over one large array."""
    large = [
        {
            use.memory
            for each in part.statements
            for use in operands(each)
            if jumps(use, axis) and each.axes[-1] is not axis and use.distances[-1]
        }
        for part in _heavy(parts)
    ]
    return any(first & second for first, second in combinations(large, 2))


def _gains_alone(part: Group) -> bool:
    """Whether it gets better loops than it had, or does not wait for memory anyway."""
    return is_busy(part) or any(
        form.kind not in (KernelKind.PLAIN, KernelKind.STREAM)
        or form.lane not in (None, *nest.shared[-1:])
        for nest, form in _nests(part)
    )


def _splits_in_strips(group: Group) -> bool:
    """A light loop is split a strip at a time, so that its data stay in the cache."""
    is_innermost = group.is_perfect and len(group.shared) == 1 and not group.tiles
    return is_innermost and abs(group.shared[0].step) == 1 and not is_busy(group)


def _parallel_step(
    choices: Decisions, group: Group, form: KernelShape | None
) -> ScheduleTree | None:
    """Puts the first parallel loop that is not needed further in around the group."""
    wanted: dict[Axis, tuple[int, bool]] = {}
    for nest, own in [(group, form)] if form else reversed(_nests(group)):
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
        for nest, form in _nests(group)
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
            body = kernel(choices, part, KernelShape(KernelKind.PLAIN), threads=False)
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
