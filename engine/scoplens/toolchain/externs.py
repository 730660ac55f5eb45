"""Has clang describe the types of `extern` variables, for which it writes no debug information.

For `extern struct block *blocks;` the buffer gets a pointer to that type, named `blocks.type`.
"""

from __future__ import annotations

import re

from scoplens.workspace import Workspace, query

DESCRIPTION = "{}.type"

_IN_HEADERS = re.compile(rb"\bextern\s([^;(){}\"#]*;)")
_IN_FILE = re.compile(rb"^extern\s([^;(){}\"#/]*;)", re.MULTILINE)
_DECLARED = re.compile(rb"(\w+)\s*(?:\[[^\]]*\]\s*)*[,;]")


def descriptions(workspace: Workspace, headers: bytes, text: bytes) -> bytes:
    """Lines for the end of the text, one for each such variable that it names."""
    declared = {*_of_headers(workspace, headers), *_names(_IN_FILE, text)}
    used = sorted(declared.intersection(re.findall(rb"\w+", text))) if declared else []
    form = (
        b'\n__typeof__(%s) *scoplens_type_%s __asm__("' + DESCRIPTION.format("%s").encode() + b'");'
    )
    lines = b"".join(form % (name, name, name) for name in used)
    # The assertion keeps them from completing a half-written declaration.
    return lines and b'\n_Static_assert(1, "");' + lines


def declared_in(workspace: Workspace, headers: bytes) -> frozenset[str]:
    """The `extern` variables of those preprocessed headers."""
    return frozenset(name.decode() for name in _of_headers(workspace, headers))


@query(keep=4)
def _of_headers(_: Workspace, headers: bytes) -> list[bytes]:
    return _names(_IN_HEADERS, headers)


def _names(pattern: re.Pattern[bytes], text: bytes) -> list[bytes]:
    """But for the library's streams, which no fix names."""
    found = (each for each in pattern.findall(text) if not each.startswith(b"FILE "))
    return [name for each in found for name in _DECLARED.findall(each)]
