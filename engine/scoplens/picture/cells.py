"""Which loops of a nest get an axis, and in which cell each event falls.

for (t = 0; t < steps; t++) {        // one axis
  for (i = 1; i < n; i++) ...        // the other axis, in lane 0
  for (i = 1; i < n; i++)            // the same axis, in lane 1
    for (k = 0; k < m; k++) ...      // within one cell
}
"""

from __future__ import annotations

from collections.abc import Sequence

import islpy as isl

from scoplens.analysis.findings import Judgement
from scoplens.evolution.trace import Loop
from scoplens.picture.spaces import Placement
from scoplens.scop.scop import Scop

OUTER, LANE, SIDE, INNER = range(4)
"""The dimensions of a set of cells."""

_MOST_LANES = 4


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
