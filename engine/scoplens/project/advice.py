"""What to do about a compile error that comes from a file's flags and not from its code."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from scoplens.project.disk import Disk
from scoplens.project.includers import includers
from scoplens.project.includes import comes_with_the_system
from scoplens.project.resolution import Resolved
from scoplens.project.tree import CONFIGURATION, folders_holding

_MISSING_HEADER = re.compile(r"'([^']+)' file not found")
_MISSING_FEATURE = re.compile(r"(?:requires|needs) target feature '?([\w.]+)")
_TEMPLATES = (".in", ".cmake", ".cmake.in", ".meson")
_WHERE = f"after '--', or under 'flags' in {CONFIGURATION}"


def advice(
    errors: Sequence[str], file: Path, resolved: Resolved, disk: Disk, shown: Callable[[Path], Path]
) -> list[str]:
    """`shown` spells a path for the reader."""
    remedies = [_remedy(error, file, resolved, disk, shown) for error in errors]
    if errors and file.suffix == ".c":
        remedies.append(_unbuilt(file, resolved, disk, shown))
    return list(dict.fromkeys(filter(None, remedies)))


def _unbuilt(
    file: Path, resolved: Resolved, disk: Disk, shown: Callable[[Path], Path]
) -> str | None:
    leave_out = f"'exclude' in {CONFIGURATION} keeps it out of a folder's check."
    for includer in includers(file, resolved.project, disk):
        return (
            f"'{shown(includer)}' names it in an #include. It is analysed through that file if the "
            f"build compiles that file as C, and reaches that line. {leave_out}"
        )
    if resolved.unlisted_in:
        return (
            f"'{shown(resolved.unlisted_in)}' has no entry for it, so it may be meant for another "
            f"target or other build options. {leave_out}"
        )
    return None


def _remedy(
    error: str, file: Path, resolved: Resolved, disk: Disk, shown: Callable[[Path], Path]
) -> str | None:
    if feature := _MISSING_FEATURE.search(error):
        return (
            f"The code needs an instruction set that the flags lack. Add -m{feature[1]} {_WHERE}."
        )
    if file.suffix == ".h" and error.startswith("unknown type name"):
        return "A header is compiled on its own, so it must include what it uses."
    if not (missing := _MISSING_HEADER.search(error)):
        return None
    name = missing[1]
    if comes_with_the_system(name):
        if any(flag.startswith(("--target=", "-m32")) for flag in resolved.options.flags):
            return (
                f"The target's C library was not found. Install it, or add --sysroot=DIR {_WHERE}."
            )
        return (
            f"'{name}' comes with the C library. Install its headers, such as Debian's libc6-dev."
        )
    if folders := folders_holding(name, file, resolved.project.root, disk):
        return (
            f"The project has '{name}' in '{shown(folders[0])}'. Add that folder with -I {_WHERE}."
        )
    for template in (Path(name).name + suffix for suffix in _TEMPLATES):
        for folder in folders_holding(template, file, resolved.project.root, disk):
            return (
                f"The build makes '{name}' from '{shown(folder / template)}'. Configure the "
                "project once; with CMake, 'cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON'."
            )
    return (
        f"The project has no '{name}'. If the build generates it, build once. If a library has "
        f"it, install that and add its flags ('pkg-config --cflags NAME') {_WHERE}."
    )
