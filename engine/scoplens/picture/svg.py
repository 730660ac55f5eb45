"""A space as an SVG document.

Its colours are presentation attributes, which every viewer knows and which any style sheet
overrides: the editor's panel gives each class a colour of its theme.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from math import gcd, hypot
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scoplens.picture.spaces import (
    Activity,
    Arrow,
    DependenceKind,
    Dot,
    Patch,
    Placement,
    Space,
    Ticks,
)
from scoplens.remarks.formats.terminal import printable

_PITCH = 40
_MARGIN = 12
_LINE = 19
_LETTER = 7.3
"""The width of a letter of the 12-pixel monospace font."""
_LEAST_WIDTH = 400
_CLEARANCE = 8
"""Between a dot's centre and an arrow's end."""

_CORNERS = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
"""Of a cell, clockwise from its top left."""

_INK = "#24292f"
_COLOURS = {
    DependenceKind.FLOW: "#1a73d1",
    DependenceKind.ANTI: "#b86e00",
    DependenceKind.OUTPUT: "#8a4fd0",
    DependenceKind.REDUCTION: "#2a8a3e",
    "witness": "#d62f2f",
}
_WORK = {
    Activity.SURE: "iteration",
    Activity.POSSIBLE: "may store or call",
    Activity.NONE: "stores nothing",
}

_Coordinates = tuple[float, float]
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


def render_svg(space: Space, title: str) -> str:
    return _Page(space, title).document()


def _add(parent: Element, tag: str, text: str = "", **attributes: str | float) -> Element:
    """`class_` and `stroke_width` stand for `class` and `stroke-width`."""
    element = SubElement(parent, tag)
    for name, value in attributes.items():
        spelled = value if isinstance(value, str) else f"{round(value, 1):g}"
        element.set(name.rstrip("_").replace("_", "-"), spelled)
    element.text = printable(text) or None
    return element


def _path(*commands: str | _Coordinates) -> str:
    return " ".join(c if isinstance(c, str) else f"{c[0]:.1f},{c[1]:.1f}" for c in commands)


def _towards(
    start: _Coordinates, goal: _Coordinates, distance: float, aside: float = 0
) -> _Coordinates:
    x, y = goal[0] - start[0], goal[1] - start[1]
    length = hypot(x, y)
    across, down = (x * distance + y * aside) / length, (y * distance - x * aside) / length
    return start[0] + across, start[1] + down


class _Page:
    def __init__(self, space: Space, title: str) -> None:
        self._space = space
        self._grid = grid = Grid(space)
        self._root = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
        _add(self._root, "title", title)
        _add(self._root, "rect", class_="paper", width="100%", height="100%", fill="#fff")
        self._body = _add(
            self._root, "g", class_="ink", fill=_INK, font_family="monospace", font_size=12
        )
        self._pitch = max(
            _PITCH, *(_LETTER * len(e) + 4 for e in grid.column_labels if e != "before")
        )
        labels = [*grid.row_labels, f"{grid.down_name} ↓" * bool(grid.down_name)]
        self._left = _MARGIN + _LETTER * max(map(len, labels)) + 8
        self._top = _MARGIN + 2 * _LINE + (0 if space.lanes else _PITCH / 4)
        self._width = max(
            _LEAST_WIDTH, self._left + self._pitch * len(grid.column_labels) + _MARGIN
        )

    def document(self) -> str:
        space, grid = self._space, self._grid
        self._axes()
        for patch in space.patches:
            self._tile(patch)
        for cell, work in space.dots.items():
            _add(self._dot(self._centre(grid.place(cell)), work), "title", grid.name(cell))
        for arrow in space.arrows:
            self._dependence(arrow)
        baseline = self._legend(
            self._top + _PITCH * len(grid.row_labels) + _LINE * (1 if space.lanes else 2)
        )
        letters = int((self._width - 2 * _MARGIN) / _LETTER)
        for line in textwrap.wrap(" ".join(space.notes), letters):
            baseline += _LINE
            _add(self._body, "text", line, class_="note", x=_MARGIN, y=baseline)
        width, height = str(round(self._width)), str(round(baseline + _MARGIN))
        self._root.attrib |= {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
        indent(self._root)
        return tostring(self._root, encoding="unicode") + "\n"

    def _centre(self, place: tuple[float, float]) -> _Coordinates:
        return self._left + self._pitch * (place[0] + 0.5), self._top + _PITCH * (place[1] + 0.5)

    def _axes(self) -> None:
        grid, first, second = self._grid, _MARGIN + 10, _MARGIN + 10 + _LINE
        names = _add(self._body, "g", class_="counters", font_weight="bold")
        _add(names, "text", f"{grid.across_name} →", x=self._centre((0, 0))[0] - 4, y=first)
        if grid.down_name:
            _add(names, "text", f"{grid.down_name} ↓", x=_MARGIN, y=second)
        labels = _add(self._body, "g", class_="ticks", opacity=0.7)
        for n, label in enumerate(grid.column_labels):
            _add(labels, "text", label, x=self._centre((n, 0))[0], y=second, text_anchor="middle")
        for n, label in enumerate(grid.row_labels if grid.down_name else ()):
            _add(
                labels,
                "text",
                label,
                x=self._left - 8,
                y=self._centre((0, n))[1] + 4,
                text_anchor="end",
            )

    def _tile(self, patch: Patch) -> None:
        places = [self._grid.place(cell) for cell in patch.cells]
        squares: list[str | _Coordinates] = []
        border: list[str | _Coordinates] = []
        for x, y in places:
            corners = [self._centre((x + dx, y + dy)) for dx, dy in _CORNERS]
            squares += ["M", *corners, "Z"]
            for n, neighbour in enumerate(((x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y))):
                border += ["M", corners[n], corners[(n + 1) % 4]] * (neighbour not in places)
        group = _add(self._body, "g", class_="tile", fill=_INK, stroke=_INK)
        shade = "0.12" if patch.is_dark else "0.04"
        _add(group, "path", d=_path(*squares), stroke="none", fill_opacity=shade)
        _add(group, "path", d=_path(*border), fill="none", stroke_opacity=0.3)
        first, last = map(self._grid.name, (patch.cells[0], patch.cells[-1]))
        _add(group, "title", f"tile from {first} to {last}")

    def _dot(self, centre: _Coordinates, work: Activity) -> Element:
        return _add(
            self._body,
            "circle",
            class_=f"dot {work.name.lower()}",
            cx=centre[0],
            cy=centre[1],
            r=1 if work is Activity.NONE else 3.5,
            stroke=_INK,
            fill_opacity=int(work is not Activity.POSSIBLE),
        )

    def _dependence(self, arrow: Arrow) -> None:
        grid, first = self._grid, arrow.dependences[0]
        source, sink = grid.place(arrow.source), grid.place(arrow.sink)
        # It bends round the dots that lie on its way.
        passed = gcd(sink[0] - source[0], sink[1] - source[1]) - 1
        bend = min(_PITCH, 14 + 5 * passed) if passed else 0
        style = "witness" if arrow.is_witness else first.kind
        group = self._arrow(self._centre(source), self._centre(sink), style, first.is_sure, bend)
        causes = (
            f"{'' if each.is_sure else 'possible '}{each.kind} on '{each.memory}'"
            for each in arrow.dependences
        )
        ends = f"{grid.name(arrow.source)} → {grid.name(arrow.sink)}"
        _add(group, "title", f"{ends}: {', '.join(causes)}")

    def _arrow(
        self, start: _Coordinates, end: _Coordinates, style: str, is_sure: bool, bend: float = 0
    ) -> Element:
        middle = _towards(start, end, hypot(end[0] - start[0], end[1] - start[1]) / 2, bend)
        tail, tip = _towards(start, middle, _CLEARANCE), _towards(end, middle, _CLEARANCE - 2)
        weight, head = (2.6, 10) if style == "witness" else (1.2, 7)
        colour = _COLOURS[style]
        group = _add(self._body, "g", class_=f"arrow {style}", stroke=colour, fill=colour)
        shaft = _path("M", tail, "Q", middle, _towards(tip, middle, head - 1))
        dashes = "none" if is_sure else "3 3"
        _add(group, "path", d=shaft, fill="none", stroke_width=weight, stroke_dasharray=dashes)
        left, right = (_towards(tip, middle, head, side * head / 2.4) for side in (1, -1))
        _add(group, "path", d=_path("M", tip, "L", left, right, "Z"), stroke="none")
        return group

    def _legend(self, baseline: float) -> float:
        """Gives the baseline of its last line."""
        x: float = _MARGIN
        for label, sign in self._keys():
            symbol = 14 if isinstance(sign, Activity) else 34
            if x + symbol + _LETTER * len(label) > self._width - _MARGIN:
                x, baseline = _MARGIN, baseline + _LINE
            if isinstance(sign, Activity):
                self._dot((x + 4, baseline - 4), sign)
            else:
                self._arrow((x - _CLEARANCE, baseline - 4), (x + 35, baseline - 4), *sign)
            _add(self._body, "text", label, class_="key", x=x + symbol, y=baseline)
            x += symbol + _LETTER * len(label) + 14
        return baseline

    def _keys(self) -> Iterator[tuple[str, Activity | tuple[str, bool]]]:
        space = self._space
        yield from ((_WORK[work], work) for work in Activity if work in space.dots.values())
        looks = [each.dependences[0] for each in space.arrows if not each.is_witness]
        for kind in DependenceKind:
            for is_sure in (True, False):
                if any((each.kind, each.is_sure) == (kind, is_sure) for each in looks):
                    yield (kind if is_sure else f"possible {kind}"), (kind, is_sure)
        if any(each.is_witness for each in space.arrows):
            yield "witness", ("witness", True)
