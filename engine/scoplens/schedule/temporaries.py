"""Follows the values of a region's variables, and so frees it of the order that reuse imposes.

    for (i ...) for (j ...) { sum = 0; for (k ...) sum += ...; c[i][j] = sum; }

No value of `sum` passes from one `(i, j)` to another, so it can have a copy for each.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import islpy as isl

from scoplens.evolution.atoms import Object
from scoplens.evolution.trace import Access, Event
from scoplens.ir.metadata import TypeCategory
from scoplens.schedule.reading import Draft
from scoplens.schedule.relations import in_order, same_prefix
from scoplens.scop.scop import Scop


@dataclass(slots=True, eq=False)
class Web:
    """The statements that hand values of one variable to each other."""

    variable: Object
    readers: list[Draft] = field(default_factory=list)
    writers: list[Draft] = field(default_factory=list)
    depth: int | None = None
    """How many loops no value crosses. None if it comes from outside the region, or leaves it."""


@dataclass(frozen=True, slots=True)
class _Dataflow:
    source: Draft
    sink: Draft
    instances: isl.Map


def webs_of(scop: Scop, variable: Object, drafts: list[Draft], is_live: bool) -> list[Web]:
    """`drafts` are those that use the variable, in the order of the text."""
    own = {each: [a for a in each.accesses if a.variable is variable] for each in drafts}
    writers = [each for each in drafts if any(access.writes for access in own[each])]
    readers = [
        each for each in drafts if any(_is_exposed(access, own[each]) for access in own[each])
    ]
    least = max(0, variable.depth - scop.loop.depth + 1)
    if is_live and not least:
        return [Web(variable, readers, writers)]
    is_whole = (
        variable.variable is not None and variable.variable.type.form is not TypeCategory.STRUCTURE
    )
    killers = [w for w in writers if is_whole and any(a.writes and w.is_sure(a) for a in own[w])]
    flows: list[_Dataflow] = []
    from_outside = []
    for reader in readers:
        found, unfed = _sources(scop, reader, writers, killers, drafts, least)
        flows += found
        from_outside += [reader] * (unfed and not least)
    webs = []
    for members in _connected(drafts, flows):
        web = Web(
            variable, [e for e in readers if e in members], [e for e in writers if e in members]
        )
        if not any(each in members for each in from_outside):
            depth = _private_depth(members, [flow for flow in flows if flow.sink in members])
            web.depth = depth or None
        webs.append(web)
    return webs


def _is_exposed(read: Access, accesses: list[Access]) -> bool:
    """Whether it may read a value from before its own statement."""

    def covers(write: Access) -> bool:
        path: list[Event] = [*read.enclosing(), read]
        is_whole = write.size.constant == (write.variable and write.variable.size)
        return is_whole and any(e.loop is write.loop and e.guard.implies(write.guard) for e in path)

    before = (each for each in accesses if each.writes and each.order < read.order)
    return not read.writes and not any(map(covers, before))


def _shared(first: Draft, second: Draft) -> int:
    return sum(a is b for a, b in zip(first.loops, second.loops, strict=False))


def _sources(
    scop: Scop,
    reader: Draft,
    writers: list[Draft],
    killers: list[Draft],
    drafts: list[Draft],
    least: int,
) -> tuple[list[_Dataflow], bool]:
    """The writes whose values it may read, and whether it may also read one from before."""

    def before(first: Draft, second: Draft) -> isl.Map:
        signs = [scop.domains.stepping(each).sign for each in first.loops[: _shared(first, second)]]
        counts = len(first.loops), len(second.loops)
        order = in_order(*counts, signs, drafts.index(first) < drafts.index(second))
        order = order.intersect(same_prefix(*counts, least))
        return order.intersect_domain(first.domain).intersect_range(second.domain)

    reaching = {writer: before(writer, reader) for writer in writers}
    unfed = reader.domain
    for killer in killers:
        unfed = unfed.subtract(reaching[killer].range())
    flows = []
    for writer in writers:
        instances = reaching[writer]
        for killer in killers:
            if not instances.is_empty():
                instances = instances.subtract(before(writer, killer).apply_range(reaching[killer]))
        if not instances.is_empty():
            flows.append(_Dataflow(writer, reader, instances))
    return flows, not unfed.is_empty()


def _connected(drafts: list[Draft], flows: list[_Dataflow]) -> Iterator[list[Draft]]:
    leader = {each: each for each in drafts}
    for flow in flows:
        old, new = leader[flow.source], leader[flow.sink]
        leader = {each: new if was is old else was for each, was in leader.items()}
    for first in dict.fromkeys(leader.values()):
        yield [each for each in drafts if leader[each] is first]


def _private_depth(members: list[Draft], flows: list[_Dataflow]) -> int:
    depth = min(_shared(members[0], each) for each in members)
    for flow in flows:
        counts = len(flow.source.loops), len(flow.sink.loops)
        while not flow.instances.is_subset(same_prefix(*counts, depth)):
            depth -= 1
    return depth
