"""Copies a project so that nothing in the copy leads back into it, and its build starts afresh."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import stat
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from scoplens.project.disk import real
from scoplens.results.inputs import ScoplensError
from scoplens.results.speedups import SpeedupRequest

MOST_BYTES = 2 << 30
MOST_ENTRIES = 100_000
_REPOSITORIES = (".git", ".hg")
_NEVER_COPIED = (*_REPOSITORIES, ".svn", ".jj", ".cache", "node_modules", "__pycache__")
_CONFIGURED = ("CMakeCache.txt", "meson-private")
_MADE_IN_SOURCE = ("CMakeCache.txt", "CMakeFiles", "Makefile", "build.ninja", "cmake_install.cmake")
_BUILD_FILE = re.compile(
    r"(?i:(?:gnu)?make(?:file|\.).*)|CMakeLists\.txt|config\.status|.*\.(?:mk|ninja|cmake|sh|d|Po)"
)
_ABSOLUTE_PATH = re.compile(
    r"""(?:^|(?<=[\s"'=:<>(;&|])|(?<=-[CILo]))(?:~|\$HOME)?/[^\s"':;&|)]*"""
)
_OLDER_BY_NS = 2 * 10**9


@dataclass(frozen=True, slots=True)
class ProjectCopy:
    top: Path
    """Stands for `/`, so that what a build writes to `../bin` stays under it too."""
    root: Path
    """Of the original."""
    configured: list[Path] = field(default_factory=list)
    """The build folders that were left out, since they build the original."""
    digests: dict[Path, bytes] = field(default_factory=dict)
    """Of the original's sources and headers."""

    def of(self, original: Path) -> Path:
        return self.top / original.relative_to(original.anchor)

    def original(self, copied: Path) -> Path:
        return self.root.anchor / copied.relative_to(self.top)

    def is_users(self, copied: Path, text: bytes) -> bool:
        """Whether that is a source file of the project, and not one that its build has made."""
        return self.digests.get(self.original(copied)) == hashlib.sha256(text).digest()


def check_commands(request: SpeedupRequest) -> None:
    """The program may read its input from the original, but must not start or write there."""
    for option, command in (("--build", request.build), ("--run", request.run)):
        for start in _mentions(command, request.root):
            if option == "--build" or re.search(r"""(?:^|\bcd|>)[\s"']*$""", command[:start]):
                raise ScoplensError(
                    f"{option} names '{request.root}' by an absolute path, so it would work on "
                    "your project and not on the scratch copy. Use a relative path."
                )


def _mentions(command: str, root: Path) -> Iterator[int]:
    yield from (each.start() for each in re.finditer(_named(root), command))
    for found in _ABSOLUTE_PATH.finditer(command):
        if real(Path(os.path.expanduser(found[0].replace("$HOME", "~")))).is_relative_to(root):
            yield found.start()


def _named(folder: Path) -> str:
    return rf"(?:(?<![\w./-])|(?<=-[CILo])){re.escape(str(folder))}(?![\w.+-])"


def copy_project(request: SpeedupRequest, scratch: Path) -> ProjectCopy:
    copy = ProjectCopy(scratch / "copy", request.root)
    excluded = GitIgnoreSpec.from_lines(request.excluded)
    entries = _within_limits(_entries(request.root, copy, excluded), request.root)
    copy.of(request.folder).mkdir(parents=True)
    newest = time.time_ns() - _OLDER_BY_NS
    for path, status in entries:
        if stat.S_ISDIR(status.st_mode):
            copy.of(path).mkdir(exist_ok=True)
        elif stat.S_ISLNK(status.st_mode):
            copy.of(path).symlink_to(_target(path, copy))
        else:
            _copy_file(path, status, copy, newest)
    for name in _REPOSITORIES:
        if (request.root / name).exists():
            (copy.of(request.root) / name).mkdir()  # It marks the root for the analysis.
    return copy


def _entries(
    folder: Path, copy: ProjectCopy, excluded: GitIgnoreSpec
) -> Iterator[tuple[Path, os.stat_result]]:
    names = sorted(os.listdir(folder))
    if "CMakeCache.txt" in names:
        copy.configured.append(folder)
        names = [each for each in names if each not in _MADE_IN_SOURCE]
    for path in (folder / name for name in names if name not in _NEVER_COPIED):
        status = path.lstat()
        is_folder = stat.S_ISDIR(status.st_mode)
        name = f"{path.relative_to(copy.root)}{'/' if is_folder else ''}"
        if excluded.match_file(name) or not (path.is_symlink() or os.access(path, os.R_OK)):
            continue
        if path == copy.top.parent or os.path.exists(path / "pyvenv.cfg"):
            continue
        if _is_configured(path):
            copy.configured.append(path)
        elif is_folder:
            yield path, status
            yield from _entries(path, copy, excluded)
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            yield path, status


def _is_configured(folder: Path) -> bool:
    """CMake and Meson write the absolute path of the sources into such a folder."""
    has_cache = any(os.path.exists(folder / name) for name in _CONFIGURED)
    return has_cache and not os.path.exists(folder / "CMakeLists.txt")


def _within_limits(
    entries: Iterator[tuple[Path, os.stat_result]], root: Path
) -> list[tuple[Path, os.stat_result]]:
    found, total = [], 0
    sizes: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for path, status in entries:
        found.append((path, status))
        part = path.relative_to(root).parts[0]
        sizes[part] += status.st_size
        counts[part] += 1
        total += status.st_size
        if total > MOST_BYTES or len(found) > MOST_ENTRIES:
            limit = f"{MOST_BYTES >> 30} GiB" if total > MOST_BYTES else f"{MOST_ENTRIES:,} files"
            ((largest, _),) = (sizes if total > MOST_BYTES else counts).most_common(1)
            raise ScoplensError(
                f"'{root}' holds more than {limit}, which is too much to copy. Much of it is in "
                f"'{largest}'. Leave that out with --exclude, or name a smaller folder with "
                "--root. The program can read large inputs by their absolute paths."
            )
    return found


def _target(link: Path, copy: ProjectCopy) -> Path:
    """A link into the project, or to a folder around it, leads to the same place in the copy."""
    target = real(link)
    is_back = target.is_relative_to(copy.root) or copy.root.is_relative_to(target)
    return copy.of(target) if is_back else target


def _copy_file(path: Path, status: os.stat_result, copy: ProjectCopy, newest: int) -> None:
    """Each `.c` file ends up newer than all else, so the first build shows how it is compiled."""
    copied = copy.of(path)
    shutil.copyfile(path, copied)
    copied.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
    if path.suffix in (".c", ".h", ".inc"):
        copy.digests[path] = hashlib.sha256(copied.read_bytes()).digest()
    elif _BUILD_FILE.fullmatch(path.name):
        root = os.fsencode(copy.of(copy.root))
        named = os.fsencode(_named(copy.root))
        copied.write_bytes(re.sub(named, lambda _: root, copied.read_bytes()))
    if path.suffix != ".c":
        os.utime(copied, ns=(status.st_atime_ns, min(status.st_mtime_ns, newest)))
