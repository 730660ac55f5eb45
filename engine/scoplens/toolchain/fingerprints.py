"""A digest of all that clang reads for a translation unit, to tell whether a report still holds.

The preprocessor is asked each time. A list of the headers that it read last would miss a new one
that comes earlier on the search path, and whatever `__has_include` now finds.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from scoplens.toolchain.background import in_background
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


def fingerprint(unit: TranslationUnit, is_audited: bool) -> Fingerprint | None:
    """None if the preprocessor fails. A build with OpenMP, for an audit, may read other headers."""
    source = unit.source
    with in_background() as clang:
        plain, *others = clang.map(expansion, [unit, with_openmp(unit)] if is_audited else [unit])
    if plain is None:
        return None
    outputs = [plain, *filter(None, others)]
    includers = (each.path for each in unit.options.inclusions)
    entered = (path for e in outputs for path in entered_files(source.path, e, with_system=True))
    headers = {path: _text(path) for path in dict.fromkeys([*includers, *entered])}
    digest = blake2b(ascii((str(source.path), setting_of(unit))).encode())
    for part in (source.text, *outputs, *headers.values()):
        digest.update(blake2b(part).digest())
    return Fingerprint(digest.digest(), headers)


def _text(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""
