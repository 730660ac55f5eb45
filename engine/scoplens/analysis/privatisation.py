"""Whether each iteration could have its own copy of a variable or scratch array.

for (i = 0; i < n; i++) {
  for (j = 0; j < 8; j++) scratch[j] = a[i][j];
  for (j = 0; j < 8; j++) a[i][j] = scratch[7 - j];   // reads only what this iteration wrote
}
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

import islpy as isl

from scoplens.analysis.dependences import by_iteration
from scoplens.evolution.path_conditions import FALSE, PathCondition
from scoplens.evolution.trace import Access, Loop
from scoplens.scop.affinator import counters, union
from scoplens.scop.arrays import Reference, Shape, distinct
from scoplens.scop.constraints import (
    all_of,
    any_of,
    variable,
)
from scoplens.scop.scop import Scop


def failures(
    scop: Scop, references: list[Reference], shape: Shape, read_after: bool
) -> Iterator[isl.Set]:
    """The parameter values for which a copy for each iteration may change a result."""
    for reads in outside_reads(scop, references, shape, surely=False).values():
        yield reads.params()
    if read_after:
        yield _stale_at_end(scop, references, shape)


def exposed_reads(loop: Loop, references: list[Reference]) -> list[Reference]:
    """The reads that do not plainly follow a write of the same bytes in the same iteration."""
    by_access = {each.access: each for each in references}
    exposed = []

    def visit(loop: Loop, covered: set[Hashable]) -> None:
        written: dict[Hashable, PathCondition] = {}
        for event in loop.body:
            if isinstance(event, Loop):
                sure = {place for place, guard in written.items() if event.guard.implies(guard)}
                visit(event, covered | sure)
            elif isinstance(event, Access) and (reference := by_access.get(event)):
                place = reference.offset, reference.size
                if event.writes:
                    written[place] = written.get(place, FALSE) | event.guard
                elif place not in covered and not event.guard.implies(written.get(place, FALSE)):
                    exposed.append(reference)

    visit(loop, set())
    return exposed


def _joined_writes(references: list[Reference]) -> list[Reference]:
    """The writes, and for those in both arms of a branch one more that stands for them together."""
    writes = [each for each in references if each.writes]
    groups: dict[Hashable, Reference] = {}
    for write in list(writes):
        key = write.loop, write.offset, write.size
        if earlier := groups.get(key):
            guard = earlier.access.guard | write.access.guard
            if guard is not write.access.guard:
                write = replace(write, access=replace(write.access, guard=guard))
                writes.append(write)
        groups[key] = write
    return writes


def outside_reads(
    scop: Scop, references: list[Reference], shape: Shape, surely: bool
) -> dict[Reference, isl.Map]:
    """The instances of each read that may, or surely do, see another iteration's value."""
    writes = _joined_writes(references)
    found = {}
    for read in exposed_reads(scop.loop, references):
        relation = scop.relations.of(read, shape)
        left = relation.must if surely else relation.may
        for write in writes:
            written = scop.relations.of(write, shape)
            touched = written.may if surely else written.must
            left = left.subtract(_before(scop, write, read).apply_range(touched))
        if scop.assumptions.possible(left.params()):
            found[read] = left
    return found


def _before(scop: Scop, write: Reference, read: Reference) -> isl.Map:
    """From each instance of `read` to those of `write` that precede it in the same iteration."""
    around = zip(write.access.enclosing(), read.access.enclosing(), strict=False)
    shared = [first for first, second in around if first is second][scop.loop.depth :]
    cases, same = [], [variable("o0").equals(variable("i0"))]
    for n, loop in enumerate(shared, 1):
        reader, writer = variable(f"i{n}"), variable(f"o{n}")
        cases.append(all_of(*same, (reader - writer) * scop.domains.stepping(loop).sign > 0))
        same.append(writer.equals(reader))
    if write.access.order < read.access.order:
        cases.append(all_of(*same))
    targets = counters(len(scop.domains.dimensions(write.loop)), "o")
    sources = scop.domains.dimensions(read.loop)
    return scop.affinator.formula().to_map(sources, targets, any_of(*cases))


def _stale_at_end(scop: Scop, references: list[Reference], shape: Shape) -> isl.Set:
    """The parameter values for which the last iteration may not write all that the others do."""
    loop, domains = scop.loop, scop.domains
    writes = _joined_writes(references)
    touched = [by_iteration(scop.relations.of(each, shape).may) for each in distinct(writes)]
    is_last = any(exit_.is_last for exit_ in loop.exits)
    whole = (domains.heads(loop) if is_last else domains.complete(loop)).may
    iterations = union([whole, *(each.domain() for each in touched)])
    formula = scop.affinator.formula()
    backwards = formula.to_map(["i0"], ["o"], domains.later(formula, loop, "o", "i0"))
    last = iterations.subtract(iterations.apply(backwards))
    stale = union([each.range() for each in touched])
    for write in writes:
        stale = stale.subtract(last.apply(by_iteration(scop.relations.of(write, shape).must)))
    return stale.params()
