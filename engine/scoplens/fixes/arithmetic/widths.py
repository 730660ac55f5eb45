"""How wide the types are on the machine for which a file is built."""

from __future__ import annotations

import re
from dataclasses import dataclass
from struct import calcsize

from scoplens.toolchain.compiling import macro_definitions
from scoplens.workspace import TranslationUnit, query

_CHOOSES_TARGET = re.compile(r"--?target\b|-mx?\d|-mabi=")
_SIZE = re.compile(rb"#define __SIZEOF_(INT|LONG|POINTER)__ (\d+)")


@dataclass(frozen=True, slots=True)
class Widths:
    int_bits: int
    long_bits: int
    pointer_bits: int


def widths(unit: TranslationUnit) -> Widths:
    return _of_empty(unit.with_text(b""))


@query(keep=16)
def _of_empty(unit: TranslationUnit) -> Widths:
    """clang is asked only where a flag may choose another machine than this one."""
    sizes = {b"INT": calcsize("i"), b"LONG": calcsize("l"), b"POINTER": calcsize("P")}
    if any(map(_CHOOSES_TARGET.match, unit.options.flags)):
        defined = macro_definitions(unit)
        sizes |= {name: int(size) for name, size in _SIZE.findall(defined)}
    return Widths(*(8 * size for size in sizes.values()))
