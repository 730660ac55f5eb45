"""A file with its headers put into it, as clang's `-frewrite-includes` prints that."""

from __future__ import annotations

import re
from bisect import bisect_right

from scoplens.results.places import Position
from scoplens.syntax.text import Text
from scoplens.toolchain.buffers import MAIN_FILE

_LINE_MARKER = re.compile(rb'^# (\d+) "(.*)"((?: \d)*)\r?\n', re.MULTILINE)


class Flattened:
    """Where each part of a flattened file comes from."""

    def __init__(self, flattened: bytes) -> None:
        markers = list(_LINE_MARKER.finditer(flattened))
        visible = bytearray(flattened)
        for marker, end in zip(markers, [*(e.start() for e in markers[1:]), None], strict=False):
            if b"3" in marker[3]:
                part = slice(marker.end(), end)
                visible[part] = b" " * (len(flattened[part]) - 1) + b"\n" * bool(flattened[part])
        self.text = Text(bytes(visible))
        """With blanks for the system's headers."""
        self._markers = markers
        self._starts = [each.start() for each in markers]
        self._own = [each for each in markers if each[2] == MAIN_FILE.encode()]
        self._own_starts = [each.start() for each in self._own]

    def is_main(self, offset: int) -> bool:
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and self._markers[index][2] == MAIN_FILE.encode()

    def line(self, offset: int) -> int:
        """In the file itself; for a header, about that of its `#include`."""
        index = bisect_right(self._own_starts, offset) - 1
        if index < 0:
            return 0
        marker = self._own[index]
        if not self.is_main(offset):
            return int(marker[1])
        return (
            int(marker[1]) + self.text.position(offset).line - self.text.position(marker.end()).line
        )

    def position(self, offset: int) -> Position:
        column = self.text.position(offset).column if self.is_main(offset) else 0
        return Position(self.line(offset), column)

    def return_to(self, offset: int) -> str:
        """What puts the next byte back at its line and column."""
        if not self.is_main(offset):
            return ""
        return f"\n#line {self.line(offset)}\n" + " " * (self.text.position(offset).column - 1)
