"""Takes out of a `perf.data` the mappings that an `exec` has ended.

perf keeps them. A program that a shell has started then seems to have two C libraries, and perf 6.1
unwinds by the lower one. So in every second run, no time in that library would reach its caller.
"""

from __future__ import annotations

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

_Overwrite = tuple[int, bytes]
"""An offset into the file, and what to write there."""

_HEADER = struct.Struct("=8sQQQQQQ")
_RECORD = struct.Struct("=IHHI")
"""Its type, flags and size, and the process for the types below."""
_COMM, _FORK, _MMAP2 = 3, 7, 10
_EXEC = 1 << 13
"""On a COMM record, it marks an `exec`. On a FORK record, the child inherits no mapping."""
_NAME_OFFSET = 72
_TIME = 1 << 2
_AFTER_TIME = 1 << 6 | 1 << 7 | 1 << 9 | 1 << 16
"""The fields that may follow the time at the end of a record."""
_NOBODY = struct.pack("=II", 2**31 - 2, 2**31 - 2)


def patches_for(data: Path) -> list[_Overwrite]:
    """None are known for a file that is compressed, piped or damaged."""
    with data.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        try:
            return list(_patches(content))
        except (struct.error, OverflowError):
            return []


def apply_patches(data: Path, patches: list[_Overwrite]) -> None:
    with data.open("r+b") as file:
        for offset, text in patches:
            file.seek(offset)
            file.write(text)


def _patches(content: mmap.mmap) -> Iterator[_Overwrite]:
    sign, header_size, _, attributes, _, at, size = _HEADER.unpack_from(content)
    (fields,) = struct.unpack_from("=Q", content, attributes + 24)
    if sign != b"PERFILE2" or header_size < _HEADER.size or not fields & _TIME:
        return
    from_end = 8 * (1 + (fields & _AFTER_TIME).bit_count())
    execs: dict[int, int] = {}
    forks: list[tuple[int, int, int]] = []
    mappings: list[tuple[tuple[int, bytes], int, int]] = []
    end = at + size
    while at + _RECORD.size <= end:
        kind, flags, length, process = _RECORD.unpack_from(content, at)
        if kind == _FORK:
            forks.append((process, flags, at))
        elif kind == _MMAP2 or (kind == _COMM and flags & _EXEC):
            (time,) = struct.unpack_from("=Q", content, at + length - from_end)
            if kind == _COMM:
                execs[process] = max(time, execs.get(process, 0))
            else:
                name = content[at + _NAME_OFFSET : at + length].partition(b"\0")[0]
                mappings.append(((process, name), time, at))
        at += length or size
    for process, flags, at in forks:
        if process in execs and struct.unpack_from("=I", content, at + 12) != (process,):
            yield at + 4, struct.pack("=H", flags | _EXEC)
    lasting = {key for key, time, _ in mappings if time >= execs.get(key[0], 0)}
    for key, time, at in mappings:
        if key in lasting and time < execs.get(key[0], 0):
            yield at + 8, _NOBODY
