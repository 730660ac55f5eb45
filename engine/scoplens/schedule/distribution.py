"""Loop distribution: the parts into which a group of statements splits, and whether that pays."""

from __future__ import annotations

from itertools import combinations

from scoplens.schedule.cost_model import (
    SHORT,
    KernelKind,
    KernelShape,
    form_of,
    is_busy,
    is_integer_reduction,
    jumps,
    operands,
)
from scoplens.schedule.decisions import Decisions, Transformation
from scoplens.schedule.dependences import Group
from scoplens.schedule.regions import Axis

_HEAVY_SHARE = 16
"""A nest with less than this fraction of the heaviest one's work has no say."""


def components_of(group: Group) -> list[Group]:
    """Its components, joined again wherever neighbours would get the same loops."""
    parts: list[Group] = []
    for part in group.components():
        both = group.only((*parts[-1].statements, *part.statements)) if parts else part
        if parts and both.is_perfect and _are_alike(both, parts[-1], part):
            parts[-1] = both
        else:
            parts.append(part)
    return parts


def by_outermost_loop(group: Group, parts: list[Group]) -> list[Group]:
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


def heavy_nests(group: Group) -> list[tuple[Group, KernelShape]]:
    """The heavy perfect nests in it, with the forms that they would take if they stood alone."""
    found = []
    for axes in dict.fromkeys(each.axes for each in group.statements):
        nest = group.only(each for each in group.statements if each.axes == axes)
        parts = nest.components(keeps_users=False)
        found += parts if any(form_of(part).kind is KernelKind.BLOCK for part in parts) else [nest]
    return [(each, form_of(each)) for each in _heavy(found)]


def should_split(choices: Decisions, group: Group, parts: list[Group]) -> bool:
    """Statements that stay together share what is in the cache, so a split needs a reason."""
    if not group.shared or any(form.kind is KernelKind.BLOCK for _, form in heavy_nests(group)):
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
        for nest, form in heavy_nests(part)
    )


def splits_in_strips(group: Group) -> bool:
    """A light loop is split a strip at a time, so that its data stay in the cache."""
    is_innermost = group.is_perfect and len(group.shared) == 1 and not group.tiles
    return is_innermost and abs(group.shared[0].step) == 1 and not is_busy(group)
