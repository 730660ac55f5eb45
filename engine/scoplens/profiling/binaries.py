"""Finds the source lines of the addresses in an ELF binary, with llvm-symbolizer or addr2line."""

from __future__ import annotations

import mmap
import re
import struct
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from scoplens.profiling.programs import installed, output_of
from scoplens.profiling.samples import CodeLine
from scoplens.toolchain.discovery import NEWEST_VERSION, OLDEST_VERSION

_HEAD_BYTES = 1 << 16
_LOAD = 1
_PLACE = re.compile(r"(.*):(\d+|\?)(?: \(discriminator \d+\))?")
_STEPS_BACK = range(4, 132, 4)


class LoadSegment(NamedTuple):
    offset: int
    address: int
    size: int


def symbolizer() -> str | None:
    """The program to use. LLVM's comes first, since it reads all that clang writes."""
    numbered = (f"llvm-symbolizer-{n}" for n in range(NEWEST_VERSION, OLDEST_VERSION - 1, -1))
    return next(filter(installed, ("llvm-symbolizer", *numbered, "addr2line")), None)


def may_lose_inlined_calls(binary: str) -> bool:
    """addr2line 2.40 passes over the lists of ranges in clang's DWARF 5."""
    if symbolizer() != "addr2line" or not head_of(binary):
        return False
    with open(binary, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        return data.rfind(b"clang version") >= 0 and data.rfind(b".debug_str_offsets") >= 0


def head_of(binary: str) -> bytes:
    """Its start, with the program headers and the build ID. Empty if it is no ELF file."""
    try:
        if not Path(binary).is_file():
            return b""
        with open(binary, "rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return b""
    return head if head.startswith(b"\x7fELF") else b""


def segments_of(binary: str) -> list[LoadSegment]:
    head = head_of(binary)
    order = ">" if head[5:6] == b"\2" else "<"
    header, entry = ("32xQ14xHH", "I4xQQ8xQ") if head[4:5] == b"\2" else ("28xI10xHH", "III4xI")
    try:
        start, size, count = struct.unpack_from(order + header, head)
        found = [struct.unpack_from(order + entry, head, start + n * size) for n in range(count)]
    except struct.error:
        return []
    return [LoadSegment(*fields) for kind, *fields in found if kind == _LOAD]


def source_lines(binary: str, addresses: Collection[int]) -> dict[int, list[CodeLine]]:
    """For each address its line, and then those of the calls that were inlined to get there."""
    if not head_of(binary):
        return {}
    found = _looked_up(binary, addresses)
    # clang gives line 0 to an instruction that it has merged or moved. Its neighbours have one.
    unplaced = [address for address, lines in found.items() if not _is_placed(lines) and lines]
    near = _looked_up(binary, {a - step for a in unplaced for step in _STEPS_BACK if step < a})
    for address in unplaced:
        before = (near.get(address - step, []) for step in _STEPS_BACK)
        found[address] = next(filter(_is_placed, before), found[address])
    return found


def _is_placed(lines: list[CodeLine]) -> bool:
    return bool(lines) and all(each.line for each in lines)


def _looked_up(binary: str, addresses: Collection[int]) -> dict[int, list[CodeLine]]:
    found: dict[int, list[CodeLine]] = {}
    if not addresses:
        return found
    command = [symbolizer() or "addr2line", "--addresses", "--inlines", "-e", binary]
    if command[0] != "addr2line":
        command += ["--output-style=GNU", "--functions=none"]
    asked = "".join(f"{each:#x}\n" for each in sorted(addresses))
    lines: list[CodeLine] = []
    for row in output_of(command, f"read the debug information of '{binary}'", asked).split("\n"):
        if place := _PLACE.fullmatch(row):
            # Without debug information, the symbol table may still give a file's bare name.
            if "/" in place[1] or place[2] not in ("?", "0"):
                lines.append(CodeLine(place[1], int(place[2].replace("?", "0"))))
        elif row.startswith("0x"):
            lines = found[int(row, 16)] = []
    return found
