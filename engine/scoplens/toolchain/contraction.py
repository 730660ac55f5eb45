"""Whether a build's compiler may fuse a multiplication with an addition of another statement.

Within one expression, C lets any compiler do so, and it does the same wherever that expression
stands. Across statements the choice follows the optimizer's view of each loop.
"""

from __future__ import annotations

import platform
import re
from collections.abc import Sequence

from scoplens.toolchain.compilers import Family

HAS_FMA = "--has-fma"
"""Our own flag, for a file that turns the instructions on for some of its functions."""

_X86 = re.compile(r"x86_64|amd64|i[3-6]86", re.IGNORECASE)
_X86_WITHOUT_FMA = re.compile(
    r"""x86-64(?:-v2)? | i[3-6]86 | pentium.* | prescott | nocona | core2 | penryn | nehalem
      | westmere | corei7(?:-avx)? | core-avx-i | (?:sandy|ivy)bridge | atom | bonnell | slm
      | silvermont | goldmont.* | tremont | k[68].* | athlon.* | opteron.* | amdfam10 | barcelona
      | btver[12] | geode""",
    re.VERBOSE,
)
_WITHOUT_FMA = re.compile(r"avr|msp430|wasm")
_FAST = ("-ffast-math", "-funsafe-math-optimizations", "-ffp-model=fast", "-ffp-model=aggressive")


def contracts(flags: Sequence[str], family: Family) -> bool:
    as_gcc = family is not Family.CLANG and _gcc_fuses(flags)
    as_clang = family is not Family.GCC and _clang_fuses(flags)
    return (as_gcc or as_clang) and _has_fma(flags)


def last_value(flags: Sequence[str], option: str) -> str | None:
    """That of the last flag that starts with `option`."""
    values = (flag.removeprefix(option) for flag in reversed(flags) if flag.startswith(option))
    return next(values, None)


def _gcc_fuses(flags: Sequence[str]) -> bool:
    if (mode := last_value(flags, "-ffp-contract=")) is not None:
        return mode.startswith("fast")
    standard = last_value(flags, "-std=") or "gnu"
    return standard.startswith("gnu") or any(flag in _FAST for flag in flags)


def _clang_fuses(flags: Sequence[str]) -> bool:
    modes = [flag for flag in flags if flag in _FAST or flag.startswith("-ffp-contract=")]
    return bool(modes) and modes[-1] not in ("-ffp-contract=off", "-ffp-contract=on")


def _has_fma(flags: Sequence[str]) -> bool:
    """A processor that is not known is taken to have the instruction."""
    target = last_value(flags, "--target=") or platform.machine()
    if _WITHOUT_FMA.match(target) or "-msoft-float" in flags or "-mfloat-abi=soft" in flags:
        return False
    if HAS_FMA in flags or not _X86.match(target):
        return True
    # -mno-fma is not believed, as it leaves the fused instructions of AVX-512 and FMA4.
    is_old = _X86_WITHOUT_FMA.fullmatch(last_value(flags, "-march=") or "x86-64")
    return not is_old or any(f.startswith(("-mfma", "-mxop", "-mavx512", "-mavx10")) for f in flags)
