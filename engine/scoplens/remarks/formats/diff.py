"""A change as a unified diff that `patch -p0` applies."""

from __future__ import annotations

import difflib
import os
import re
from io import BytesIO

_MISREAD = re.compile(rb'[\x00-\x1f\x7f"\\]')


def render_diff(path: str, before: bytes, after: bytes) -> bytes:
    name = _header_name(os.fsencode(path))
    # Unlike splitlines, BytesIO ends lines only where patch does.
    old, new = BytesIO(before).readlines(), BytesIO(after).readlines()
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, name, name)
    )


def changed_lines(before: bytes, after: bytes) -> tuple[int, int]:
    """How many the diff adds, and how many it removes."""
    marks = [line[:1] for line in BytesIO(render_diff("", before, after)).readlines()[2:]]
    return marks.count(b"+"), marks.count(b"-")


def _header_name(path: bytes) -> bytes:
    """Quoted as in C where it must be, so that a name with line breaks adds no lines to a patch."""
    if _MISREAD.search(path):
        return b'"%b"' % _MISREAD.sub(lambda found: b"\\%03o" % ord(found[0]), path)
    # The tab tells patch where a name with spaces ends.
    return path + b"\t" * (b" " in path)
