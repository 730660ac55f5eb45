"""Makes one nest of neighbours that pass over the same elements, so that memory is read once."""

from __future__ import annotations

from dataclasses import replace

from scoplens.schedule.cost_model import KernelKind, form_of, operands
from scoplens.schedule.dependences import Group, dependences_of
from scoplens.schedule.regions import Region, UnsuitableError
from scoplens.schedule.relations import same_prefix


def fused(region: Region) -> Region:
    """Its nests must be perfect, and whatever links them must stay within an iteration."""
    first = region.statements[0]
    depth = len(first.axes)
    steps = [axis.step for axis in first.axes]
    for each in region.statements:
        if [axis.step for axis in each.axes] != steps or not each.domain.is_equal(first.domain):
            raise UnsuitableError("its nests have different bounds")
    dependences = dependences_of(region)
    if not all(each.pairs.is_subset(same_prefix(depth, depth, depth)) for each in dependences):
        raise UnsuitableError("its nests do not keep in step")
    seen: set[object] = set()
    for axes in dict.fromkeys(each.axes for each in region.statements):
        nest = [each for each in region.statements if each.axes == axes]
        form = form_of(Group(tuple(nest), ()))
        arrays = {use.memory for use in operands(*nest) if use.strides[-1]}
        is_stream = form.kind is KernelKind.STREAM and form.lane is axes[-1]
        if not is_stream or not all(s.vectorizes for s in nest) or (seen and not seen & arrays):
            raise UnsuitableError("its nests would gain nothing from each other")
        seen |= arrays
    statements = [replace(each, axes=first.axes) for each in region.statements]
    return replace(region, statements=statements)
