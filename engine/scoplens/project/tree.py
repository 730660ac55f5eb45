"""Where a project begins, and which files it holds."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from scoplens.project.disk import Disk, shared_depth

CONFIGURATION = ".scoplens.yaml"
DATABASE = "compile_commands.json"
FLAGS_FILE = "compile_flags.txt"

_BUILD_FILES = (
    *(CONFIGURATION, DATABASE, FLAGS_FILE, "CMakeLists.txt", "meson.build", "configure"),
    *("configure.ac", "Makefile", "makefile", "GNUmakefile", "Makefile.am"),
)
_SOURCE_FOLDERS = ("src", "source", "include")
MOST_FOLDERS = 5000


def project_root(file: Path, disk: Disk) -> Path:
    """The repository around the file; else the top of the nearest run of folders with a build."""
    folders = [folder for folder in file.parents if not is_shared(folder)]
    for folder in folders:
        if disk.stamp(folder / ".git") or disk.stamp(folder / ".hg"):
            return folder
    root = None
    for folder in folders:
        if any(disk.is_file(folder / name) for name in _BUILD_FILES):
            root = folder
        elif root and folder.name not in _SOURCE_FOLDERS:
            break
    around_sources = (each.parent for each in folders[:-1] if each.name in _SOURCE_FOLDERS)
    return root or next(around_sources, file.parent)


def folders_above(root: Path, disk: Disk) -> list[Path]:
    """The two nearest, if nothing but its files marks the root. They may be the project's too."""
    if is_marked(root, disk):
        return []
    return [folder for folder in root.parents[:2] if not is_shared(folder)]


def is_marked(root: Path, disk: Disk) -> bool:
    """Whether a repository or a build shows that the files under it belong together."""
    return any(disk.stamp(root / name) for name in (".git", ".hg", *_BUILD_FILES))


def is_shared(folder: Path) -> bool:
    """A repository of dotfiles, or a stray Makefile, does not make a project of these."""
    return folder == Path("/tmp") or Path(os.path.expanduser("~")).is_relative_to(folder)


def folders_holding(name: str, near: Path, root: Path, disk: Disk) -> list[Path]:
    """The project's folders from which the relative path `name` leads to a file, best first."""
    first = name.partition("/")[0]
    found = [
        folder
        for folder in project_folders(root, disk)
        if any(first in names for names in disk.listing(folder)) and disk.is_file(folder / name)
    ]
    return sorted(
        found,
        key=lambda each: (-shared_depth(each, near), "include" not in each.parts, len(each.parts)),
    )


def project_folders(root: Path, disk: Disk) -> Iterator[Path]:
    """Breadth first, so that the limit cuts off the deepest."""
    waiting = deque([root])
    for _ in range(MOST_FOLDERS):
        if not waiting:
            return
        yield (folder := waiting.popleft())
        names = () if is_shared(folder) else disk.listing(folder).folders
        waiting += (folder / name for name in names if name not in ("CMakeFiles", "node_modules"))
