"""The flags that a file states in its own text, such as `#pragma GCC optimize("wrapv")`.

clang ignores gcc's pragma and attribute, and they often stand under `#ifndef __clang__`. So the
text is searched without a preprocessor, and what makes the analysis more careful holds for it all.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from scoplens.results.inputs import Options, ScoplensError
from scoplens.toolchain.compiling import preprocessed_directives
from scoplens.toolchain.contraction import HAS_FMA
from scoplens.toolchain.line_markers import entered_files
from scoplens.toolchain.surrounding import saved_text
from scoplens.workspace import TranslationUnit

_STRINGS = rb'(?:[\s\\(,]*+"[^"\n]*")+'
_OPTIMIZE = re.compile(rb"optimize_*+" + _STRINGS)
_TARGET = re.compile(rb"target(?:_clones)?_*+" + _STRINGS)
_EXACT = re.compile(rb"reassociate\s*\(\s*off|float_control\s*\(\s*precise\s*(?:\)|,\s*on)")
_OPTIONS = (
    (rb"(?<!no-)wrapv|no-strict-overflow", "-fwrapv"),
    (rb"no-strict-aliasing", "-fno-strict-aliasing"),
    (rb"no-delete-null-pointer-checks", "-fno-delete-null-pointer-checks"),
    (rb"no-(?:fast-math|associative-math|unsafe-math-optimizations)", "-fno-associative-math"),
    (rb"fp-contract=fast", "-ffp-contract=fast"),
)
_MAY_HAVE_FMA = re.compile(rb"fma|arch=|avx512|avx10")


def with_stated_flags(unit: TranslationUnit) -> Options:
    """Those of its own headers and its includers count too."""
    texts = [unit.source.text]
    includers = (each.path for each in unit.options.inclusions)
    for path in (*includers, *entered_files(unit.source.path, preprocessed_directives(unit))):
        if path.is_file():
            with suppress(ScoplensError):
                texts.append(saved_text(path))
    stated = dict.fromkeys(flag for text in texts for flag in _stated(text))
    return replace(unit.options, flags=(*unit.options.flags, *stated))


def _stated(text: bytes) -> Iterator[str]:
    optimized = b" ".join(_OPTIMIZE.findall(text))
    yield from (flag for pattern, flag in _OPTIONS if re.search(pattern, optimized))
    if _EXACT.search(text):
        yield "-fno-associative-math"
    if _MAY_HAVE_FMA.search(b" ".join(_TARGET.findall(text))):
        yield HAS_FMA
