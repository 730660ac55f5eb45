"""The files that the preprocessor has read, from the line markers in its output."""

from __future__ import annotations

import os
import re
from pathlib import Path

LINE_MARKER = re.compile(rb'\n# ([0-9]+) "((?:[^"\\\n]|\\.)*)" ([12])( 3)?')
"""The preprocessor enters a file (1), or comes back to one (2) at the line after its `#include`.

A 3 follows for a header of the system.
"""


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
