"""A place in a file as an argument."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import click

# The last colon lets a place be pasted from a compiler's message.
_PLACE = re.compile(r"(?P<file>.+?):(?P<line>[1-9]\d{0,9})(?::(?P<column>[1-9]\d{0,9}))?:?")


@dataclass(frozen=True, slots=True)
class FilePlace:
    file: Path
    line: int
    column: int | None


def read_place(text: str) -> FilePlace:
    parts = _PLACE.fullmatch(text)
    if parts is None:
        raise click.UsageError(f"'{text}' is not FILE:LINE or FILE:LINE:COLUMN, counted from 1.")
    column = int(parts["column"]) if parts["column"] else None
    return FilePlace(Path(parts["file"]), int(parts["line"]), column)
