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
from scoplens.picture.spaces import Side
from scoplens.scop.scop import Model

OUTER, LANE, SIDE, INNER = range(4)
"""The dimensions of a set of cells."""

_MOST_LANES = 4


class Cells:
    def __init__(self, model: Model, nest: Sequence[Judgement]) -> None:
        self.model = model
        self.judgements = {each.loop: each for each in nest}
        inside = [
            loop
            for loop in self.judgements
            if loop.loop is model.loop and model.domains.has_known_start(loop)
        ]
        self.lanes = inside if len(inside) <= _MOST_LANES else []
        self.order = {event: n for n, event in enumerate(model.loop.events())}

    def around(self, loop: Loop) -> list[Loop]:
        """From the drawn loop in, up to and with `loop`."""
        return [*loop.enclosing(), loop][self.model.loop.depth - 1 :]

    def placing(self, loop: Loop, order: int) -> isl.Map:
        """From the counters of an event in `loop` to its cell."""
        around = self.around(loop)
        following = [n for n, lane in enumerate(self.lanes) if self.order[lane] > order]
        if len(around) > 1 and around[1] in self.lanes:
            rest = [self.lanes.index(around[1]), Side.INSIDE, "i1"]
        elif following:
            rest = [following[0], Side.BEFORE, 0]
        else:
            rest = [len(self.lanes) - 1, Side.AFTER, 0] if self.lanes else [0, Side.INSIDE, 0]
        dimensions = self.model.domains.dimensions(loop)
        return self.model.notation.formula().to_map(dimensions, ["i0", *map(str, rest)])

    def sign(self, loop: Loop) -> int:
        return self.model.domains.stepping(loop).sign

    def counter(self, loop: Loop) -> str:
        return self.model.counter_name(loop) or "iteration"
