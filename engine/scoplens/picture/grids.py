"""Where each cell of a space lies on the page, in columns and rows."""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.picture.spaces import Dot, Placement, Space, Ticks

_GAPS = {"across": "⋯", "down": "⋮"}


class Grid:
    """The loop runs down and those inside it across. A loop with none inside runs across."""

    def __init__(self, space: Space) -> None:
        self._space = space
        sides = {cell.side for cell in space.dots}
        self._lead = int(Placement.BEFORE in sides)
        self._across: Ticks = space.inner if space.lanes else space.outer
        self._rows: list[tuple[int | None, int]] = [
            (value, lane)
            for value in (space.outer if space.lanes else ())
            for lane in range(1 if value is None else len(space.lanes))
        ]
        self.column_labels = [
            *["before"] * self._lead,
            *(_GAPS["across"] if value is None else str(value) for value in self._across),
            *["after"] * (Placement.AFTER in sides),
        ]
        self.row_labels = list(self._row_labels()) or [""]
        counters = ", ".join(dict.fromkeys(lane.counter for lane in space.lanes))
        self.across_name = counters or space.counter
        self.down_name = space.counter if space.lanes else ""

    def _row_labels(self) -> Iterator[str]:
        lanes = self._space.lanes
        for value, lane in self._rows:
            if value is None:
                yield _GAPS["down"]
            else:
                yield f"{value}, line {lanes[lane].line}" if len(lanes) > 1 else str(value)

    def place(self, cell: Dot) -> tuple[int, int]:
        if not self._space.lanes:
            return self._across.index(cell.outer), 0
        row = self._rows.index((cell.outer, cell.lane))
        if cell.side == Placement.INSIDE:
            return self._lead + self._across.index(cell.inner), row
        return (0 if cell.side == Placement.BEFORE else len(self.column_labels) - 1), row

    def name(self, cell: Dot) -> str:
        """Such as `i = 1, j = 2`."""
        space = self._space
        outer = f"{space.counter} = {cell.outer}"
        if not space.lanes:
            return outer
        lane = space.lanes[cell.lane]
        if cell.side == Placement.INSIDE:
            return f"{outer}, {lane.counter} = {cell.inner}"
        return f"{outer}, {Placement(cell.side).name.lower()} the loop over {lane.counter}"
