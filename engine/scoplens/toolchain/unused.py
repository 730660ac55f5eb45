"""Makes clang emit the `static` and `inline` functions that nothing calls yet.

A use of each function is appended to the buffer. Without the preprocessor the names are a guess,
so each use is a weak reference: unlike `&f`, it is no error where `f` turns out to be a macro or
to stand under `#if 0`. (`-femit-all-decls` fails on any file that includes `immintrin.h`.)
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

_NOT_CODE = re.compile(
    rb"""/\*.*?(?:\*/|\Z) | //[^\n]* | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?
         | ^[ \t]*+\#(?:\\\r?\n|/(?!\*)|[^\n/])*+""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_NAME = rb"[\w$\x80-\xff]++"
_PARAMETERS = rb"\((?:[^(){};]|\((?:[^(){};]|\([^(){};]*+\))*+\))*+\)"
_DEFINITION = re.compile(
    rb"""(?<![\w$\x80-\xff]) (?!(?:if|for|while|switch|return|sizeof|void|__attribute__)\b)
         (%(name)s (?:\([\w\s,]*+\)(?=\s*+\())?)         # f, or a macro that makes a name
         (?=\)?\s*+
            (?: %(parameters)s (?:\s|\)|\[\w*+\])*+ \{   # its result may point to an array
              | \((?!\s*+void\b)[\w\s,]++\) \s*+ (?!__)\w  # K&R: declarations follow
            ))"""
    % {b"name": _NAME, b"parameters": _PARAMETERS},
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class FunctionLines:
    name: bytes
    lines: range
    """From its name up to the next definition's."""


def definitions(text: bytes) -> list[FunctionLines]:
    """The functions that the text seems to define."""
    code = _NOT_CODE.sub(lambda skipped: b" " + b"\n" * skipped[0].count(b"\n"), text)
    starts = []
    line, offset = 1, 0
    for found in _DEFINITION.finditer(code):
        line += code.count(b"\n", offset, found.start())
        offset = found.start()
        starts.append((found[1], line))
    starts.append((b"", code.count(b"\n") + 2))
    return [FunctionLines(name, range(first, end)) for (name, first), (_, end) in pairwise(starts)]


def keeping(functions: Sequence[FunctionLines], text: bytes) -> bytes:
    """The text, followed by a use of each of the functions."""
    if not functions:
        return text
    names = dict.fromkeys(function.name for function in functions)
    lines = [
        text,
        b"",
        # Nothing can precede this in a declaration, so it never completes a half-written one.
        b'_Static_assert(1, "");',
        b"#define __scoplens_quoted(...) #__VA_ARGS__",
        b"#define __scoplens_name(...) __scoplens_quoted(__VA_ARGS__)",
        *(
            b"static void __scoplens_%d(void) __attribute__((__weakref__(__scoplens_name(%s))));"
            % numbered
            for numbered in enumerate(names)
        ),
        b"static void (*const __scoplens_kept[])(void) __attribute__((__used__, __nodebug__)) = {",
        *(b"__scoplens_%d," % number for number in range(len(names))),
        b"};\n",
    ]
    return b"\n".join(lines)
