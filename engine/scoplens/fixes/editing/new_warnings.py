"""Finds a warning that an edit brings and the build makes an error.

The build's own compiler is never run, so this sees what clang says under the build's flags.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from scoplens.fixes.arithmetic.helpers import NameTaken, definitions
from scoplens.fixes.context import Context, Proposal
from scoplens.results.inputs import Source
from scoplens.syntax.edits import apply_edits
from scoplens.toolchain.compilers import Family
from scoplens.toolchain.compiling import diagnostics
from scoplens.toolchain.flags import dialect
from scoplens.workspace import TranslationUnit, query

_ERROR = re.compile(r"\berror: (.*) \[(?:-Werror,)?(-W[^],=]+)[^]]*\]$", re.MULTILINE)
_SIMD = re.compile(rb"\bomp\b.*\bsimd\b")
_CHECK_ONLY = ("-fsyntax-only",)


def new_error(context: Context, edited: TranslationUnit) -> str | None:
    """A clause that names the warning. One that the file draws already does not count."""
    flags = context.dialect.warnings.flags
    if not any(flag.startswith(("-Werror", "-pedantic-errors")) for flag in flags):
        return None
    for mode in _modes(context, edited.source):
        for flag, message in _errors(edited, mode).items():
            if flag not in _errors(context.unit, mode):
                return f"the edit would draw {flag}, which the build makes an error ({message})"
    return None


def fails_to_vectorize(context: Context, proposal: Proposal) -> bool:
    """Whether clang would fail the build for one of its `simd` loops."""
    if not _needs_code(context, b"".join(edit.text for edit in proposal.edits)):
        return False
    text, first = context.text, min(edit.start for edit in proposal.edits)
    try:
        edits = [*definitions(text, proposal.helpers, before=first), *proposal.edits]
    except NameTaken:
        return False
    edited = context.unit.with_text(apply_edits(text.data, edits))
    return "-Wpass-failed" in _errors(edited, _code_mode(context))


def _needs_code(context: Context, text: bytes) -> bool:
    """Only once it has optimized does clang warn of a `simd` loop that it did not vectorize."""
    dialect = context.dialect
    minds = dialect.compiler.family is not Family.GCC and dialect.warnings.is_error("pass-failed")
    return minds and _SIMD.search(text) is not None


def _code_mode(context: Context) -> tuple[str, ...]:
    levels = [flag for flag in context.unit.options.flags if re.fullmatch(r"-O[1-3sz]?", flag)]
    return ("-S", "-emit-llvm", "-o", os.devnull, "-fopenmp", *(levels[-1:] or ["-O2"]))


def _modes(context: Context, edited: Source) -> Iterator[tuple[str, ...]]:
    yield _CHECK_ONLY
    if _needs_code(context, edited.text):
        yield _code_mode(context)
    elif b"omp" in edited.text:
        yield (*_CHECK_ONLY, "-fopenmp")


@query(keep=8)
def _errors(unit: TranslationUnit, mode: tuple[str, ...]) -> dict[str, str]:
    """The first message for each flag."""
    flags = (*dialect(unit.options.flags).warnings.flags, "-Wno-fatal-errors")
    output = diagnostics(unit, (*flags, "-Wno-unknown-warning-option"), mode)
    return {flag: message for message, flag in reversed(_ERROR.findall(output))}
