"""Reads a file that the command line names."""

from __future__ import annotations

import stat
from pathlib import Path

from scoplens.limits import LARGEST_FILE
from scoplens.project.disk import Disk
from scoplens.project.resolution import Given, resolve
from scoplens.results.inputs import ScoplensError, Source
from scoplens.workspace import TranslationUnit, Workspace


def read_source(path: Path) -> Source:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ScoplensError(f"Cannot read '{path}': it is not a regular file.")
        with path.open("rb") as file:
            # One byte more than the limit is enough for the engine to refuse the file.
            return Source(path, file.read(LARGEST_FILE + 1))
    except OSError as error:
        raise ScoplensError(f"Cannot read '{path}': {error.strerror}.") from error


def read_unit(path: Path, given: Given, workspace: Workspace) -> TranslationUnit:
    """The file, with the given options and its project's flags."""
    source = read_source(path)
    return workspace.unit(source, resolve(source, given, Disk(workspace)).options)
