"""Finds a warning that an edit brings and the build makes an error.

The build's own compiler is never run, so this sees what clang says under the build's flags.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from scoplens.fixes.context import Context
from scoplens.results.inputs import Options, Source
from scoplens.toolchain.compilers import Family
from scoplens.toolchain.compiling import diagnostics
from scoplens.toolchain.flags import dialect

_ERROR = re.compile(r"\berror: (.*) \[(?:-Werror,)?(-W[^],]+)[^]]*\]$", re.MULTILINE)
_SIMD = re.compile(rb"\bomp\b.*\bsimd\b")
_CHECK_ONLY = ("-fsyntax-only",)
_CODE = ("-S", "-emit-llvm", "-o", os.devnull)


def new_error(context: Context, edited: Source) -> str | None:
    """A clause that names the warning. One that the file draws already does not count."""
    flags = context.dialect.warnings.flags
    if not any(flag.startswith(("-Werror", "-pedantic-errors")) for flag in flags):
        return None
    for mode in _modes(context, edited):
        for flag, message in _errors(edited, context.options, mode).items():
            if flag not in _errors(context.source, context.options, mode):
                return f"the edit would draw {flag}, which the build makes an error ({message})"
    return None


def minds_failed_vectorization(context: Context) -> bool:
    """clang warns where it does not vectorize a `simd` loop."""
    dialect = context.dialect
    return dialect.compiler.family is not Family.GCC and dialect.warnings.is_error("pass-failed")


def _modes(context: Context, edited: Source) -> Iterator[tuple[str, ...]]:
    yield _CHECK_ONLY
    if minds_failed_vectorization(context) and _SIMD.search(edited.text):
        levels = [flag for flag in context.options.flags if re.fullmatch(r"-O[1-3sz]?", flag)]
        yield (*_CODE, "-fopenmp", *(levels[-1:] or ["-O2"]))
    elif b"omp" in edited.text:
        yield (*_CHECK_ONLY, "-fopenmp")


@lru_cache(maxsize=8)
def _errors(source: Source, options: Options, mode: tuple[str, ...]) -> dict[str, str]:
    """The first message for each flag."""
    flags = (*dialect(options.flags).warnings.flags, "-Wno-fatal-errors")
    output = diagnostics(source, options, (*flags, "-Wno-unknown-warning-option"), mode)
    return {flag: message for message, flag in reversed(_ERROR.findall(output))}
