"""A digest of all that clang reads for a translation unit, to tell whether a report still holds.

The preprocessor is asked each time. A list of the headers that it read last would miss a new one
that comes earlier on the search path, and whatever `__has_include` now finds.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from scoplens.toolchain.compiling import expansion, with_openmp
from scoplens.toolchain.discovery import clang_of
from scoplens.toolchain.line_markers import entered_files
from scoplens.workspace import TranslationUnit


@dataclass(frozen=True, slots=True)
class Fingerprint:
    digest: bytes
    headers: dict[Path, bytes]
    """The text of each that was read."""

    @property
    def is_current(self) -> bool:
        return all(_text(path) == text for path, text in self.headers.items())


def setting_of(unit: TranslationUnit) -> object:
    """Where and how it is compiled, whatever its text."""
    return os.path.abspath(unit.source.path), unit.options, clang_of(unit).identity


def fingerprint(unit: TranslationUnit) -> Fingerprint | None:
    """None if the preprocessor fails."""
    source = unit.source
    if (plain := expansion(unit)) is None:
        return None
    includers = (each.path for each in unit.options.inclusions)
    entered = entered_files(source.path, plain, with_system=True)
    headers = {path: _text(path) for path in (*includers, *entered)}
    # Directives are audited in a build with OpenMP, which may read other headers.
    threaded = None
    if any(b"_OPENMP" in text for text in (source.text, plain, *headers.values())):
        threaded = expansion(with_openmp(unit))
        others = entered_files(source.path, threaded or b"", with_system=True)
        headers |= {path: _text(path) for path in others if path not in headers}
    digest = blake2b(ascii((str(source.path), setting_of(unit))).encode())
    for part in (source.text, plain, threaded or b"", *headers.values()):
        digest.update(blake2b(part).digest())
    return Fingerprint(digest.digest(), headers)


def _text(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""
