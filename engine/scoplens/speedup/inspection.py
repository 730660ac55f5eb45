"""Holds the first build against what a search needs, and says what to change."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scoplens.project.arguments import read_layer
from scoplens.project.disk import Disk
from scoplens.project.tree import DATABASE
from scoplens.results.inputs import ScoplensError
from scoplens.speedup.copying import ProjectCopy
from scoplens.speedup.wrappers import CompilerCall
from scoplens.toolchain.flags import dialect
from scoplens.workspace import Workspace

_DEBUG = re.compile(r"-g(?:\d|gdb\d?|dwarf(?:-\d)?|line-tables-only|mlt|full|lldb)?")
_CMAKE = "With CMake, configure with -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_C_FLAGS=-fopenmp."


@dataclass(frozen=True, slots=True)
class ObservedBuild:
    database: Path
    files: frozenset[Path]
    """The C files that it compiles."""
    notes: tuple[str, ...]


def inspected(calls: Sequence[CompilerCall], copy: ProjectCopy) -> ObservedBuild:
    """Writes a compilation database of the calls. Raises `ScoplensError` if they will not do."""
    scratch, disk = copy.top.parent, Disk(Workspace())
    compiled = [(file, e) for e in calls for file in e.sources if file.is_relative_to(copy.top)]
    flags = {
        file: [each.word for each in read_layer("The build", call.words, call.folder, disk).flags]
        for file, call in compiled
        if file.suffix == ".c"
    }
    if not flags:
        raise ScoplensError(
            "The build compiled no C file of the scratch copy, as far as could be seen. It must "
            "compile each file that has changed, by a relative path, and find the compiler on the "
            f"PATH (as in CC=gcc, not CC=/usr/bin/gcc). {left_out(copy)}".rstrip()
        )
    for output in filter(None, (each.output for each in calls)):
        if not output.is_relative_to(scratch) and os.path.isfile(output):
            raise ScoplensError(
                f"The build writes '{output}', outside the scratch copy. Have it write under the "
                "project's folder, by a relative path."
            )
    lacking = {
        "-g": [file for file, own in flags.items() if not _has_debug_information(own)],
        "-fopenmp": [file for file, own in flags.items() if not dialect(own).openmp],
    }
    if absent := [flag for flag, files in lacking.items() if len(files) == len(flags)]:
        is_cmake = any("CMakeFiles" in word for each in calls for word in each.words)
        raise ScoplensError(_without(absent, is_cmake))
    lacking["optimization"] = [file for file, own in flags.items() if not _is_optimized(own)]
    entries = [
        {"directory": str(call.folder), "file": str(file), "arguments": call.words}
        for file, call in dict.fromkeys(compiled)
    ]
    (scratch / DATABASE).write_text(json.dumps(entries))
    return ObservedBuild(scratch / DATABASE, frozenset(flags), tuple(_notes(lacking, len(flags))))


def _notes(lacking: Mapping[str, Sequence[Path]], total: int) -> Iterator[str]:
    """Files with other flags than the rest may be tools that only the build runs."""
    for files in dict.fromkeys(tuple(each) for each in lacking.values() if each):
        flags = [flag for flag, each in lacking.items() if tuple(each) == files]
        added = " ".join(each if each.startswith("-") else "-O2" for each in flags)
        doubt = ", if that is part of the program" if len(files) < total else ""
        yield (
            f"The build compiles {_some(files)} without {' or '.join(flags)}. "
            f"Add {added} there{doubt}."
        )


def left_out(copy: ProjectCopy) -> str:
    """Advice for a build that may have needed a configured folder; else nothing."""
    if not copy.configured:
        return ""
    return (
        f"'{copy.configured[0]}' is configured to build the original, so its configuration was not "
        "copied. Configure in the build command, as in --build 'cmake -B build "
        "-DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_C_FLAGS=-fopenmp && cmake --build build'."
    )


def _without(flags: Sequence[str], is_cmake: bool) -> str:
    why = {"-g": "the profile cannot find its loops", "-fopenmp": "directives do nothing"}
    problems = ", and ".join(f"without {each}, so {why[each]}" for each in flags)
    linker = ", and -fopenmp to the linker's too" if "-fopenmp" in flags else ""
    advice = _CMAKE if is_cmake else f"Add {' '.join(flags)} to the compiler's flags{linker}."
    return f"The program is built {problems}. {advice}"


def _has_debug_information(flags: Sequence[str]) -> bool:
    levels = list(filter(_DEBUG.fullmatch, flags))
    return bool(levels) and not levels[-1].endswith("0")


def _is_optimized(flags: Sequence[str]) -> bool:
    levels = [each for each in flags if each.startswith("-O")]
    return bool(levels) and levels[-1] != "-O0"


def _some(files: Sequence[Path]) -> str:
    return f"'{files[0].name}'" + (f" and {len(files) - 1} more" if files[1:] else "")
