"""Finds and runs the tools that read a profiler's data."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from scoplens.results.inputs import ScoplensError


def installed(name: str) -> str | None:
    """A relative entry of the PATH would run whatever the current folder holds."""
    folders = filter(os.path.isabs, os.get_exec_path())
    return shutil.which(name, path=os.pathsep.join(folders))


def output_of(command: Sequence[str | Path], purpose: str, given: str = "") -> str:
    """`purpose` completes "Could not ..."."""
    name = str(command[0])
    if not (program := installed(name)):
        raise ScoplensError(f"Could not {purpose}: '{name}' is not installed.")
    done = subprocess.run(
        [program, *command[1:]],
        input=given.encode(),
        capture_output=True,
        env=os.environ | {"DEBUGINFOD_URLS": "", "LC_ALL": "C"},
    )
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[-300:]
        raise ScoplensError(f"Could not {purpose}: {said or f'{name} failed'}")
    return os.fsdecode(done.stdout)
