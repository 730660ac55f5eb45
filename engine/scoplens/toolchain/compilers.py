"""What the name of a build's compiler says about it. That compiler is never run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

_NAME = re.compile(
    r"""(?: (?P<prefix>[\w.-]+) - )?
        (?P<driver> gcc | g\+\+ | clang | clang\+\+ | cc | c\+\+ )
        (?: (?:-(?:mp-)?)? (?P<version>\d{1,3}) [\d.]* )? (?:-(?:posix|win32))? (?:\.exe)?""",
    re.VERBOSE,
)


_NATIVE = re.compile(r"musl|afl|hfuzz|c[89]9|llvm|gnu|apple|zig|scorep|intercept|s?ccache|mpi\w*")
"""Before a compiler's name, these name a wrapper, and no target."""
_FOREIGN = re.compile(
    r"""(?: sdcc | icc(?:arm|avr|430|rx|rl78|riscv|8051|stm8) | armcc | armcl | tiarmclang | c51
          | cl(?:430|2000|6x|7x|pru)? | clang-cl | cc(?:rx|rl|rh|arm|ppc|tc|65) | xt-xcc | xt-clang
          | xc8(?:-cc)? | wcc(?:386)? | emcc )(?:\.exe)?""",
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

    @property
    def is_foreign(self) -> bool:
        """Whether it is known to build for another system, which its name does not state."""
        return bool(_FOREIGN.fullmatch(self.name))

    def target(self, flags: Sequence[str]) -> str | None:
        """The one that its name gives. One compiler builds for RISC-V of either width."""
        if self.name == "emcc":
            return "wasm32-unknown-emscripten"
        if not self.prefix or self.is_foreign or _NATIVE.fullmatch(self.prefix):
            return None
        if found := re.fullmatch(r"riscv(32|64|)(-.*)", self.prefix):
            stated = [
                flag[9:11] for flag in flags if flag.startswith(("-march=rv32", "-march=rv64"))
            ]
            return f"riscv{stated[-1] if stated else found[1] or 32}{found[2]}"
        return self.prefix

    @property
    def openmp(self) -> int:
        """Its `_OPENMP`. Without a version, gcc is taken for 6 to 15, and others for clang 17."""
        if self.family is Family.GCC:
            return 202111 if self.version and self.version >= 16 else 201511
        version = self.version or 17
        return 202011 if version >= 17 else 201811 if version >= 11 else 201511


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
