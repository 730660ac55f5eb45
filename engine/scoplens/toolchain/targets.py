"""Gives clang the sizes and types that the build's gcc has, where the two differ.

On a system with a C library, both follow its ABI. Without one, gcc has choices of its own. Those
of the targets here are known, and any other is refused.
"""

from __future__ import annotations

import platform
import re
from collections.abc import Iterator, Sequence

from scoplens.toolchain.compilers import Family, compiler_named
from scoplens.toolchain.contraction import last_value
from scoplens.toolchain.flags import COMPILER, STAND_IN_HEADERS

_HOSTED = re.compile(
    r"""(?: x86_64 | amd64 | i[3-6]86 | aarch64\w* | arm\w* | riscv(?:32|64) | powerpc\w* | ppc\w*
          | mips\w* | s390x | loongarch64 | sparc\w* )
        (?:-\w+)? -(?: linux | \w+bsd | darwin | mingw32 | cygwin | solaris ).*""",
    re.VERBOSE,
)
_ARM = re.compile(r"arm\w*-(?P<vendor>\w+-)?eabi(?:hf)?")
_ELF = re.compile(r"(?:aarch64\w*|riscv(?:32|64)|x86_64|i[3-6]86)-(?P<vendor>\w+-)?elf")
_WIDE = re.compile(r"(?:x86_64|amd64|aarch64|arm64|riscv64|powerpc64|ppc64|s390x|loongarch64)")
_LIMITS = {"int": "__INT_MAX__", "long int": "__LONG_MAX__"}


def unknown_target(flags: Sequence[str]) -> str | None:
    """The compiler, if its sizes are not known. The user's own `--target` is believed."""
    compiler, target = compiler_named(last_value(flags, COMPILER) or ""), _target(flags)
    if (compiler.is_foreign or compiler.target(flags)) and not target:
        return compiler.name
    if compiler.family is Family.CLANG or not target or target != compiler.target(flags):
        return None
    is_known = target == "avr" or any(each.fullmatch(target) for each in (_HOSTED, _ARM, _ELF))
    return None if is_known else compiler.name


def is_cross(flags: Sequence[str]) -> bool:
    """Whether this machine's own C library is not the target's."""
    target, host = _target(flags), platform.machine()
    processors = (
        ("x86_64", "amd64", "i386", "i486", "i586", "i686") if host == "x86_64" else (host,)
    )
    return bool(target and not target.startswith(processors))


def is_avr_gcc(flags: Sequence[str]) -> bool:
    return _is_gcc(flags) and _target(flags) == "avr"


def as_gcc(flags: Sequence[str]) -> Iterator[str]:
    """Flags for clang, which go before the user's own."""
    if not _is_gcc(flags):
        return
    target = _target(flags) or f"{platform.machine()}-{platform.system().lower()}"
    narrowing = ("-m32", "-mx32", "-mabi=ilp32")
    is_wide = "-m64" in flags or bool(_WIDE.match(target))
    is_wide &= not any(flag.startswith(narrowing) for flag in flags)
    if target == "avr":
        yield "-fpack-struct=1"  # clang aligns `short`, and gcc nothing.
    elif bare := _ARM.fullmatch(target) or _ELF.fullmatch(target):
        yield from _integers(("_FAST8", "_FAST16", "_FAST32"), "int")
        yield from () if is_wide else _integers(("32", "_LEAST32"), "long int")
        if bare.re is _ARM and last_value(flags, "-mabi=") in (None, "aapcs", "iwmmxt"):
            yield "-fshort-enums"
        if not is_wide and bare["vendor"] not in (None, "none-", "unknown-"):
            # A vendor's `int32_t` is `int` in one release and `long` in the next.
            yield "-fno-strict-aliasing"
        yield f"-isystem{STAND_IN_HEADERS / 'gcc'}"
    elif "-ffreestanding" in flags and "-linux" in target:
        is_long = is_wide and "musl" not in target
        yield from _integers(("_FAST16", "_FAST32"), "long int" if is_long else "int")
        yield f"-isystem{STAND_IN_HEADERS / 'gcc'}"


def _is_gcc(flags: Sequence[str]) -> bool:
    compiler = compiler_named(last_value(flags, COMPILER) or "")
    is_cross_cc = compiler.family is Family.UNKNOWN and compiler.target(flags) and compiler.prefix
    return compiler.family is Family.GCC or bool(is_cross_cc)


def _target(flags: Sequence[str]) -> str | None:
    return last_value(flags, "--target=")


def _integers(kinds: Sequence[str], type_: str) -> Iterator[str]:
    for kind in kinds:
        macros = {
            f"__INT{kind}_TYPE__": type_,
            f"__UINT{kind}_TYPE__": f"unsigned {type_}",
            f"__INT{kind}_MAX__": _LIMITS[type_],
            f"__UINT{kind}_MAX__": f"({_LIMITS[type_]} * 2U + 1U)",
        }
        for name, value in macros.items():
            yield from (f"-U{name}", f"-D{name}={value}")
