"""The files that the preprocessor has read, from the line markers in its output."""

from __future__ import annotations

import os
import re
from pathlib import Path

LINE_MARKER = re.compile(rb'\n# ([0-9]+) "((?:[^"\\\n]|\\.)*)" ([12])( 3)?')
"""The preprocessor enters a file (1), or comes back to one (2) at the line after its `#include`.

A 3 follows for a header of the system.
"""
_ANY_MARKER = re.compile(rb'\n# ([0-9]+) "((?:[^"\\\n]|\\.)*)"([ 1-4]*)')


def marked_name(quoted: bytes) -> str:
    """The file that a line marker names."""
    return os.fsdecode(quoted.decode("unicode_escape").encode("latin-1"))


def entered_files(main: Path, output: bytes, *, with_system: bool = False) -> list[Path]:
    """Each once, in order. clang's own texts, such as `<built-in>`, are not files."""
    names = dict.fromkeys(
        name
        for _, name, flag, is_system in LINE_MARKER.findall(output)
        if flag == b"1" and (with_system or not is_system) and not name.startswith(b"<")
    )
    return [main.parent / marked_name(each) for each in names]


def lines_with_code(output: bytes) -> dict[str, set[int]]:
    """For each file that is not the system's, the lines that have left something in the output."""
    found: dict[str, set[int]] = {}
    pieces = _ANY_MARKER.split(b"\n" + output)[1:]
    for first, name, flags, code in zip(*(pieces[at::4] for at in range(4)), strict=True):
        if b"3" not in flags:
            lines = enumerate(code.split(b"\n")[1:], int(first))
            found.setdefault(marked_name(name), set()).update(n for n, e in lines if e.strip())
    return found
