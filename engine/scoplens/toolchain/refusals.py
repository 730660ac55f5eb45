"""The files that clang would compile, but not as their build does."""

from __future__ import annotations

import re
from collections.abc import Callable

from scoplens.toolchain.adapting import refused_flags
from scoplens.toolchain.discovery import clang_of
from scoplens.toolchain.flags import dialect, kept_words
from scoplens.toolchain.languages import is_cxx
from scoplens.toolchain.targets import is_avr_gcc, is_cross, unknown_target
from scoplens.workspace import TranslationUnit

_CHANGES_LAYOUT = re.compile(
    r"""-m(?: x?\d+ | int\d+ | short | long(?:32|64) | (?:long-)?double[-=]\d+ | \d+bit-\w+-?\w*
            | abi=(?!ms$|sysv$).* | align-(?:double|int|natural|power) | ms-bitfields | iamcu
            | structure-size-boundary=(?!8$).* | big(?:-endian)? | little(?:-endian)?
            | large | (?:data|memory)-model=.* | mcu=.* )""",
    re.VERBOSE,
)
_NEVER_MODELLED = re.compile(r"-fshort-double|-fsso-struct=(?!native).*")
_PLAIN_BIT_FIELD = re.compile(
    rb"[{;]\s*(?:(?:const|volatile|char|short|int|long)\s+)+\w+\s*:\s*[\w(]"
)
_ALIGNED_MEMBER = re.compile(rb"\b(?:struct|union)\b[^{};]*\{[^}]*(?:aligned|_Alignas)")
_MAX_ALIGN = re.compile(rb"typedef struct \{[^}]*\} max_align_t")
_LONG_DOUBLE = re.compile(rb"\blong\s+double\b")


def refusal(
    unit: TranslationUnit, preprocess: Callable[[TranslationUnit], bytes | None]
) -> str | None:
    """Why the file cannot be analysed, if it cannot."""
    flags = kept_words(unit.options.flags)
    if is_cxx(unit.source.path, dialect(unit.options.flags).language):
        return "this file is compiled as C++, and scoplens analyses only C"
    if compiler := unknown_target(flags):
        return (
            f"the file is built by '{compiler}', whose sizes and types scoplens does not know, so "
            "it cannot be analysed. If clang has a target with the same ones, name it with --target"
        )
    unknown = refused_flags(unit.workspace, clang_of(unit), flags)
    for flag in flags:
        if _NEVER_MODELLED.fullmatch(flag) or (flag in unknown and _CHANGES_LAYOUT.fullmatch(flag)):
            return _not_modelled(f"'{flag}', which changes how data is laid out")
    if "-funsigned-bitfields" in flags and _PLAIN_BIT_FIELD.search(preprocess(unit) or b""):
        return _not_modelled("'-funsigned-bitfields' on a bit-field of a plain integer type")
    # clang falls back on these, and they would take an unknown processor for a 32-bit x86.
    if is_cross(flags) and b'"/usr/include/bits/' in (preprocess(unit) or b""):
        return (
            "the file cannot be analysed with this machine's C library, as it is built for another "
            "processor. Name the target's library with --sysroot"
        )
    if is_avr_gcc(flags):
        if _LONG_DOUBLE.search(unit.source.text) and not any(
            "long-double" in each for each in flags
        ):
            return _not_modelled("avr-gcc's 'long double', whose size depends on its version")
        if _ALIGNED_MEMBER.search(_MAX_ALIGN.sub(b"", preprocess(unit) or b"")):
            return _not_modelled("avr-gcc's layout of a member with a stated alignment")
    return None


def _not_modelled(subject: str) -> str:
    return f"the file cannot be analysed, because clang does not model {subject}"
