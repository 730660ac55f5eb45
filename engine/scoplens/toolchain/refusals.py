"""The files that clang would compile, but not as their build does."""

from __future__ import annotations

from scoplens.results.inputs import Options, Source
from scoplens.toolchain.flags import dialect
from scoplens.toolchain.languages import is_cxx


def refusal(source: Source, options: Options) -> str | None:
    """Why the file cannot be analysed, if it cannot."""
    if is_cxx(source.path, dialect(options.flags).language):
        return "this file is compiled as C++, and scoplens analyses only C"
    return None
