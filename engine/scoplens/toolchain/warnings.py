"""Which warnings a build turns on, and which of them it makes errors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from scoplens.toolchain.compilers import Family

_BY_DEFAULT = (
    *("discarded-qualifiers", "incompatible-pointer-types", "int-conversion", "macro-redefined"),
    *("overflow", "pass-failed", "pointer-to-int-cast"),
)
_GROUPS = {
    "all": (
        *("address", "array-parameter", "char-subscripts", "comment", "maybe-uninitialized"),
        *("misleading-indentation", "parentheses", "restrict", "tautological-compare"),
        *("uninitialized", "unknown-pragmas", "unused", "vla-parameter"),
    ),
    "extra": ("empty-body", "sign-compare", "type-limits", "uninitialized", "unused-parameter"),
    "unused": (
        *("unused-but-set-variable", "unused-function", "unused-label", "unused-value"),
        *("unused-local-typedefs", "unused-variable"),
    ),
    "conversion": ("float-conversion", "shorten-64-to-32", "sign-conversion"),
    "pedantic": ("language-extension-token", "long-long"),
    "shadow-all": ("shadow",),
    "openmp": ("source-uses-openmp",),
    "c90-c99-compat": ("declaration-after-statement", "long-long", "vla"),
}
"""The members in gcc or in clang, as far as new code could draw them."""
_SPELLINGS = {
    "-W": "-Wextra",
    "-Wmost": "-Wall",
    "-pedantic": "-Wpedantic",
    "-pedantic-errors": "-Werror=pedantic",
}


@dataclass(frozen=True, slots=True)
class _WarningLevel:
    name: str
    is_on: bool | None
    is_error: bool | None


@dataclass(frozen=True, slots=True)
class Warnings:
    """A warning is named as in its flag, such as `shadow`.

    Of two flags that contradict, clang follows the later and gcc the more specific. For a compiler
    that is not known, a warning is on if it is in either.
    """

    flags: tuple[str, ...] = ()
    family: Family = Family.UNKNOWN

    def is_on(self, name: str) -> bool:
        return any(is_on for is_on, _ in self._states(name))

    def is_error(self, name: str) -> bool:
        return any(is_on and is_error for is_on, is_error in self._states(name))

    def _states(self, name: str) -> Iterator[tuple[bool, bool]]:
        if "-w" in self.flags:
            return
        names = [name]
        for each in names:
            names += (group for group, members in _GROUPS.items() if each in members)
        settings = [each for each in map(_setting, self.flags) if each.name in names]
        if self.family is not Family.GCC:
            yield self._state(settings, name in _BY_DEFAULT or "-Weverything" in self.flags)
        if self.family is not Family.CLANG:
            settings.sort(key=lambda each: -names.index(each.name))
            yield self._state(settings, name in _BY_DEFAULT)

    def _state(self, settings: list[_WarningLevel], is_on: bool) -> tuple[bool, bool]:
        overall = [flag for flag in self.flags if flag in ("-Werror", "-Wno-error")]
        is_error = overall[-1:] == ["-Werror"]
        for each in settings:
            is_on = is_on if each.is_on is None else each.is_on
            is_error = is_error if each.is_error is None else each.is_error
        return is_on, is_error


def _setting(flag: str) -> _WarningLevel:
    name, _, value = _SPELLINGS.get(flag, flag).removeprefix("-W").partition("=")
    if name == "error":
        return _WarningLevel(value.partition("=")[0], True, True)
    if name == "no-error":
        return _WarningLevel(value.partition("=")[0], None, False)
    is_off = name.startswith("no-") or value == "0"
    return _WarningLevel(name.removeprefix("no-"), not is_off, None)
