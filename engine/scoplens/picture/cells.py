"""Which loops of a nest get an axis, in which cell each event falls, and what memory they share.

for (t = 0; t < steps; t++) {        // one axis
  for (i = 1; i < n; i++) ...        // the other axis, in lane 0
  for (i = 1; i < n; i++)            // the same axis, in lane 1
    for (k = 0; k < m; k++) ...      // within one cell
}
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import islpy as isl

from scoplens.analysis.findings import Judgement, SharingKind
from scoplens.analysis.sharing import SCALAR
from scoplens.evolution.polynomials import ONE, ZERO
from scoplens.evolution.trace import Access, Loop
from scoplens.picture.spaces import Placement
from scoplens.scop.access_relations import AccessRelation
from scoplens.scop.arrays import Reference
from scoplens.scop.scop import Scop

OUTER, LANE, SIDE, INNER = range(4)
"""The dimensions of a set of cells."""

_MOST_LANES = 4
_CARRYING = (SharingKind.REDUCTION, SharingKind.DEPENDENT, SharingKind.UNPROVEN)


class Cells:
    def __init__(self, scop: Scop, nest: Sequence[Judgement]) -> None:
        self.scop = scop
        self.judgements = {each.loop: each for each in nest}
        inside = [
            loop
            for loop in self.judgements
            if loop.loop is scop.loop and scop.domains.has_known_start(loop)
        ]
        self.lanes = inside if len(inside) <= _MOST_LANES else []
        self.order = {event: n for n, event in enumerate(scop.loop.events())}

    def around(self, loop: Loop) -> list[Loop]:
        """From the drawn loop in, up to and with `loop`."""
        return [*loop.enclosing(), loop][self.scop.loop.depth - 1 :]

    def placing(self, loop: Loop, order: int) -> isl.Map:
        """From the counters of an event in `loop` to its cell."""
        around = self.around(loop)
        following = [n for n, lane in enumerate(self.lanes) if self.order[lane] > order]
        rest: list[int | str]
        if len(around) > 1 and around[1] in self.lanes:
            rest = [self.lanes.index(around[1]), Placement.INSIDE, "i1"]
        elif following:
            rest = [following[0], Placement.BEFORE, 0]
        else:
            rest = (
                [len(self.lanes) - 1, Placement.AFTER, 0]
                if self.lanes
                else [0, Placement.INSIDE, 0]
            )
        dimensions = self.scop.domains.dimensions(loop)
        return self.scop.affinator.formula().to_map(dimensions, ["i0", *rest])

    def sign(self, loop: Loop) -> int:
        return self.scop.domains.stepping(loop).sign

    def counter(self, loop: Loop) -> str:
        return self.scop.counter_name(loop) or "iteration"


@dataclass(frozen=True, slots=True, eq=False)
class DrawnMemory:
    name: str
    relations: dict[Access, AccessRelation]


def memories(cells: Cells) -> list[DrawnMemory]:
    """The arrays that are written, and the variables whose value one of the loops passes on."""
    scop = cells.scop
    found = [
        DrawnMemory(
            sharing.name,
            {each.access: scop.relations.of(each, sharing.shape) for each in sharing.references},
        )
        for sharing in cells.judgements[scop.loop].sharings
        if sharing.array and sharing.shape
    ]
    variables = {
        sharing.variable: sharing.name
        for judgement in cells.judgements.values()
        for sharing in judgement.sharings
        if not sharing.array and sharing.use in _CARRYING
    }
    accesses = [event for event in scop.loop.events() if isinstance(event, Access)]
    for variable, name in variables.items():
        uses = [Reference(each, ZERO, ONE) for each in accesses if each.variable is variable]
        found.append(
            DrawnMemory(name, {use.access: scop.relations.of(use, SCALAR) for use in uses})
        )
    return found
