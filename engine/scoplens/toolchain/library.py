"""Which of the functions that a file calls are the C library's.

    double y1(double t);   // the user's: only <math.h> would make it the Bessel function
    float log(float v);    // the user's: C's `log` has another prototype
    double sqrt(double);   // the library's, since C reserves the name; not so with -ffreestanding

The answer is written into the IR, as an attribute of each declaration, so it is part of whatever
is keyed on the IR.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from scoplens.toolchain.c_functions import FUNCTIONS, Behaviour

MARK = '"c-library"'

MATH = frozenset(name for name, each in FUNCTIONS.items() if each.behaviour is Behaviour.MATH)
"""The functions whose result depends on their arguments alone."""

_MODELLED = frozenset(
    name
    for name, each in FUNCTIONS.items()
    if each.since or each.behaviour in (Behaviour.MATH, Behaviour.ACCESSES)
)
_FLOATS = {"": "double", "f": "float", "l": "(?:double|x86_fp80|fp128|ppc_fp128)"}
_HEADER = re.compile(
    rb"(?:^|/)(?:alloca|complex|malloc|math|stdio|stdlib|string|strings|tgmath)\.h\Z"
)
_DIRECTIVE_OR_SKIPPED = re.compile(
    rb"""(?: (?<![^\r\n]) | (?<=\A\xef\xbb\xbf) ) (?:[ \t\f]|COMMENT)*+
           ( \# (?: \\\r?\n | COMMENT | //[^\r\n]*+ | STRING | [^\r\n] )*+ )
       | COMMENT | //[^\r\n]*+ | STRING""".replace(b"COMMENT", rb"/\*(?>.*?\*/|.*)").replace(
        b"STRING", rb"""(?:"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')"""
    ),
    re.VERBOSE | re.DOTALL,
)
_LINE_MARKER = re.compile(rb'^# [0-9]+ "(.*)"([ 0-9]*)$', re.MULTILINE)
_FUNCTION = re.compile(rb"\b(\w++)\)?\s*+\(")
_DECLARATION = re.compile(r"(\ndeclare [^@\n]*?(\S+) @([\w$]+)\((.*)\)[^#\n]*) (?=#[0-9])")


def directive_lines(text: bytes) -> bytes:
    """All that decides what the file's headers declare. Most edits leave it as it is."""
    return b"".join(line + b"\n" for line in _DIRECTIVE_OR_SKIPPED.findall(text) if line)


def declared_by_standard_headers(preprocessed: bytes) -> frozenset[str]:
    """The functions of the system's `math.h` and its like. A project's own `math.h` is not one."""
    is_standard = [False]
    parts = _LINE_MARKER.split(preprocessed)
    names: set[bytes] = set()
    for path, flags, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if b"1" in flags:
            is_system = b"3" in flags
            is_standard.append(is_system and (is_standard[-1] or bool(_HEADER.search(path))))
        elif b"2" in flags and len(is_standard) > 1:
            is_standard.pop()
        if is_standard[-1]:
            names.update(_FUNCTION.findall(text))
    return frozenset(name.decode() for name in names)


def declared_by_system(preprocessed: bytes, root: Path) -> frozenset[str]:
    """The functions of all the system's headers, but for those in the project with that root."""
    parts, own = _LINE_MARKER.split(preprocessed), os.fsencode(root) + b"/"
    sections = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    texts = (text for path, flags, text in sections if b"3" in flags and not path.startswith(own))
    return frozenset(name.decode() for name in set(_FUNCTION.findall(b"".join(texts))))


@dataclass(frozen=True, slots=True)
class Library:
    """The C library as one file sees it."""

    declared: frozenset[str]
    has_c99: bool

    @property
    def _reserved(self) -> frozenset[str]:
        years = (1989, 1999) if self.has_c99 else (1989,)
        return frozenset(name for name in _MODELLED if FUNCTIONS[name].since in years)

    def flags(self, defined: Iterable[bytes]) -> list[str]:
        """Keep clang from putting its own `round` in place of the user's, even in C89."""
        own = _MODELLED - self._reserved - self.declared
        own |= _MODELLED & {name.decode(errors="replace") for name in defined}
        return [f"-fno-builtin-{name}" for name in sorted(own)]

    def marked(self, ir: str, text: bytes) -> str:
        """The IR of that text, with `MARK` on the library's functions."""
        has_builtins = '"no-builtins"' not in ir
        reserved = self._reserved
        size = "i32" if "-p:32:" in ir else "i64"

        def mark(declaration: re.Match[str]) -> str:
            heading, result, name, parameters = declaration.groups()
            is_builtin = has_builtins and (
                f"__builtin_{name}(".encode() in text
                or (
                    name in reserved
                    and _has_prototype(name, result, parameters, size)
                    and f'"no-builtin-{name}"' not in ir
                )
            )
            return f"{heading} {MARK} " if name in self.declared or is_builtin else declaration[0]

        return _DECLARATION.sub(mark, ir)


def _has_prototype(name: str, result: str, parameters: str, size: str) -> bool:
    """One with none in the table needs its header, as does one that follows a pointer.

    The IR does not say what a parameter points to.
    """
    function = FUNCTIONS[name]
    patterns = {"F": _FLOATS[function.suffix], "I": "i(?:32|64)", "S": size, "V": "void"}
    patterns["P"] = r"(?:ptr|i8\*)"
    if not patterns.keys() >= set(function.prototype):
        return False
    pattern = ",".join(patterns[each] for each in function.prototype)
    types = (each.strip().partition(" ")[0] for each in parameters.split(","))
    return re.fullmatch(pattern, ",".join((result, *types))) is not None
