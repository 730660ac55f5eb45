"""Which of the functions that a file calls are the C library's.

    double y1(double t);   // the user's: only <math.h> would make it the Bessel function
    float log(float v);    // the user's: C's `log` has another prototype
    double sqrt(double);   // the library's, since C reserves the name; not so with -ffreestanding

The answer is written into the IR, as an attribute of each declaration, so it is part of whatever
is keyed on the IR.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

MARK = '"c-library"'

_C89 = """
    acos asin atan atan2 ceil cos cosh exp fabs floor fmod ldexp log log10 pow sin sinh sqrt tan
    tanh
"""
_C99 = """
    acosh asinh atanh cbrt copysign erf erfc exp2 expm1 fdim fma fmax fmin hypot ilogb llrint
    llround log1p log2 logb lrint lround nearbyint nextafter remainder rint round scalbn tgamma
    trunc
"""
_COMPLEX = "cabs carg ccos cexp cimag clog conj cpow creal csin csqrt ctan"
_ALLOCATORS = ("malloc", "calloc")
_EXTENSIONS = "exp10 j0 j1 jn roundeven y0 y1 yn"
_FLOATS = {"": "double", "f": "float", "l": "(?:double|x86_fp80|fp128|ppc_fp128)"}
_PROTOTYPES = (
    ("atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder", "F F,F"),
    ("fma", "F F,F,F"),
    ("ldexp scalbn", "F F,I"),
    ("ilogb llrint llround lrint lround", "I F"),
    ("malloc", "P S"),
    ("calloc", "P S,S"),
)
"""The result and the parameters of those that are not `F F`: floats, integers, pointers, sizes."""


def _in_each_precision(names: str) -> frozenset[str]:
    return frozenset(name + suffix for name in names.split() for suffix in _FLOATS)


MATH = _in_each_precision(f"{_C89} {_C99} {_COMPLEX} {_EXTENSIONS}")
"""The functions whose result depends on their arguments alone."""

_IN_C89 = frozenset((*_C89.split(), "abs", "labs", "memcpy", "memmove", "memset", *_ALLOCATORS))
_IN_C99 = _IN_C89 | _in_each_precision(f"{_C89} {_C99} {_COMPLEX}") | {"llabs"}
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


@dataclass(frozen=True, slots=True)
class Library:
    """The C library as one file sees it."""

    declared: frozenset[str]
    has_c99: bool

    @property
    def _reserved(self) -> frozenset[str]:
        return _IN_C99 if self.has_c99 else _IN_C89

    def flags(self, defined: Iterable[bytes]) -> list[str]:
        """Keep clang from putting its own `round` in place of the user's, even in C89."""
        known = MATH | _IN_C99
        own = known - self._reserved - self.declared
        own |= known & {name.decode(errors="replace") for name in defined}
        return [f"-fno-builtin-{name}" for name in sorted(own)]

    def marked(self, ir: str, text: bytes) -> str:
        """The IR of that text, with `MARK` on the library's functions."""
        has_builtins = '"no-builtins"' not in ir
        size = "i32" if "-p:32:" in ir else "i64"

        def mark(declaration: re.Match[str]) -> str:
            heading, result, name, parameters = declaration.groups()
            is_builtin = has_builtins and (
                f"__builtin_{name}(".encode() in text
                or (
                    name in self._reserved
                    and _has_prototype(name, result, parameters, size)
                    and f'"no-builtin-{name}"' not in ir
                )
            )
            return f"{heading} {MARK} " if name in self.declared or is_builtin else declaration[0]

        return _DECLARATION.sub(mark, ir)


def _has_prototype(name: str, result: str, parameters: str, size: str) -> bool:
    """Complex numbers are passed in too many ways, and their functions need their header."""
    stems = (*_C89.split(), *_C99.split(), *_ALLOCATORS)
    stem = name if name in stems else name[:-1]
    if stem not in stems:
        return False
    shape = next((shape for names, shape in _PROTOTYPES if stem in names.split()), "F F")
    pattern = shape.replace("F", _FLOATS[name.removeprefix(stem)]).replace("I", "i(?:32|64)")
    pattern = pattern.replace("P", r"(?:ptr|i8\*)").replace("S", size)
    types = ",".join(each.strip().partition(" ")[0] for each in parameters.split(","))
    return re.fullmatch(pattern, f"{result} {types}") is not None
