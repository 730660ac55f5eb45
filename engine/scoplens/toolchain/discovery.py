"""Chooses the clang to run."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scoplens.results.inputs import ScoplensError
from scoplens.workspace import TranslationUnit, Workspace, query

OLDEST_VERSION = 14
NEWEST_VERSION = 22
"""llvmlite's LLVM, which reads the IR of its own and of older versions."""
BUNDLED_VERSION = 22
"""The clang inside the ziglang wheel that the `clang` extra installs."""

_READABLE = range(OLDEST_VERSION, NEWEST_VERSION + 1)
_ADVICE = (
    f"Install a clang from version {OLDEST_VERSION} to {NEWEST_VERSION} (such as with "
    "'apt install clang'), name one with --clang, SCOPLENS_CLANG or the editor's 'scoplens.clang' "
    "setting, or, without root, install scoplens with its 'clang' extra: "
    "'pip install \".[clang]\"' in its source folder."
)


@dataclass(frozen=True, slots=True)
class Clang:
    command: tuple[str, ...]
    version: int

    @property
    def identity(self) -> object:
        """Changes when another build takes its place."""
        with suppress(OSError):
            status = os.stat(self.command[0])
            return self, status.st_size, status.st_mtime_ns
        return self


def clang_of(unit: TranslationUnit) -> Clang:
    return _remembered(unit.workspace, unit.options.clang)


@query(keep=4)
def _remembered(_: Workspace, name: str | None) -> Clang:
    return find_clang(name)


def find_clang(name: str | None) -> Clang:
    """The clang that the user names, else the newest readable one on the PATH, else the extra's."""
    search_path = os.environ.get("PATH", os.defpath)
    if name := name or os.environ.get("SCOPLENS_CLANG"):
        return _named(name, search_path)
    installed = _installed(search_path)
    readable = [clang for clang in installed if clang.version in _READABLE]
    if found := max(readable, key=lambda clang: clang.version, default=None) or bundled_clang():
        return found
    if installed:
        raise _unreadable(installed[0])
    raise ScoplensError(f"No clang was found. {_ADVICE}")


def bundled_clang() -> Clang | None:
    """The clang of the `clang` extra, set up to behave as a system's own; None if it is absent."""
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        return None
    folder = Path(package.origin).parent
    command: tuple[str, ...] = (str(folder / "zig"), "clang", "-resource-dir", str(folder / "lib"))
    if sys.platform == "linux":
        # Its default target is musl, whatever C library the system's headers belong to.
        command += (f"--target={sysconfig.get_config_var('HOST_GNU_TYPE')}",)
    return Clang(command, BUNDLED_VERSION)


def _named(name: str, search_path: str) -> Clang:
    path = shutil.which(os.path.expanduser(name), path=search_path)
    if path is None:
        raise ScoplensError(f"The clang '{name}' was not found, or is not a program. {_ADVICE}")
    clang = _identify(path)
    if clang is None:
        raise ScoplensError(f"'{name}' does not answer --version as clang does. {_ADVICE}")
    if clang.version not in _READABLE:
        raise _unreadable(clang)
    return clang


def _installed(search_path: str) -> list[Clang]:
    # A relative entry would run whatever the current folder, which may be a stranger's, holds.
    folders = os.pathsep.join(filter(os.path.isabs, search_path.split(os.pathsep)))
    names = ["clang", *(f"clang-{version}" for version in _READABLE)]
    paths = filter(None, (shutil.which(name, path=folders) for name in names))
    return list(filter(None, map(_identify, paths)))


def _identify(path: str) -> Clang | None:
    command = (os.path.abspath(path),)
    # Starting clang takes as long as compiling a small file, so believe a version in its path.
    for spelling in (path, os.path.realpath(path)):
        if numbered := re.search(r"(?:^|/)(?:clang-(\d+)|llvm-(\d+)/bin/clang)$", spelling):
            return Clang(command, int(numbered[1] or numbered[2]))
    try:
        answer = subprocess.run(
            (*command, "--version"), stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    stated = re.search(rb"clang version (\d+)", answer.stdout)
    return Clang(command, int(stated[1])) if stated else None


def _unreadable(clang: Clang) -> ScoplensError:
    return ScoplensError(
        f"'{clang.command[0]}' is clang {clang.version}, whose output scoplens cannot read. "
        + _ADVICE
    )
