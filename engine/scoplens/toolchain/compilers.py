"""What the name of a build's compiler says about it. That compiler is never run."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import StrEnum

_NAME = re.compile(
    r"""(?: (?P<prefix>[\w.-]+) - )?
        (?P<driver> gcc | g\+\+ | clang | clang\+\+ | cc | c\+\+ )
        (?: (?:-(?:mp-)?)? (?P<version>\d{1,3}) [\d.]* )? (?:-(?:posix|win32))? (?:\.exe)?""",
    re.VERBOSE,
)


class Family(StrEnum):
    GCC = "gcc"
    CLANG = "clang"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Compiler:
    name: str = ""
    family: Family = Family.UNKNOWN
    version: int | None = None
    prefix: str = ""
    """As `arm-none-eabi` in `arm-none-eabi-gcc`, or `musl` in `musl-gcc`."""


def compiler_named(name: str) -> Compiler:
    found = _NAME.fullmatch(name)
    if found is None:
        return Compiler(name)
    family = Family.UNKNOWN
    if found["driver"] in ("gcc", "g++"):
        family = Family.GCC
    elif found["driver"].startswith("clang"):
        family = Family.CLANG
    version = int(found["version"]) if found["version"] else None
    return Compiler(name, family, version, found["prefix"] or "")
