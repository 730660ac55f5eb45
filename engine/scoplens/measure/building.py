"""Finds a compiler that links OpenMP, and builds versions of the file with it.

The project's other files are added one by one, for the symbols that the linker misses.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from scoplens.limits import MOST_LINKED_FILES
from scoplens.measure.definitions import defining_file
from scoplens.measure.errors import ProgramFailure
from scoplens.measure.scratch import Finished, Scratch
from scoplens.project.definers import DefiningFile
from scoplens.project.index import units_of
from scoplens.results.inputs import Options, ScoplensError
from scoplens.toolchain.compilers import Family
from scoplens.toolchain.discovery import NEWEST_VERSION, OLDEST_VERSION, find_clang
from scoplens.toolchain.flags import STAND_IN_HEADERS, clang_flags, dialect
from scoplens.toolchain.ways import first_way
from scoplens.workspace import TranslationUnit

_LEVELS = ("-O", "-O1", "-O2", "-O3", "-Os")
_GCC_VERSIONS = range(16, 8, -1)
_RUNNER = Path(__file__).with_name("runner.c")
_EMPTY_FILE = b"void scoplens_call(int n) {}\nvoid *scoplens_root(int n) { return 0; }\n"
# The linker drops what the function does not use, and with it the rest of the file's references.
_ISOLATION = (
    *("-w", "-Wno-everything", "-ffunction-sections", "-fdata-sections"),
    "-Wl,-dead_strip" if sys.platform == "darwin" else "-Wl,--gc-sections",
)
_UNDEFINED = re.compile(
    r"""undefined reference to [`']([^']+)'|undefined symbol: (\S+)|"_([^"]+)", referenced from"""
)


class Builder:
    def __init__(self, scratch: Scratch, unit: TranslationUnit, compiler: str | None) -> None:
        self._scratch, self._unit = scratch, unit
        self._objects: dict[Path, Path] = {}
        """Of the project's other files."""
        self._folder = (
            unit.source.path.parent if unit.source.path.parent.is_dir() else scratch.folder
        )
        self._runner = scratch.folder / "runner.o"
        self._numbers = count()
        self.flags = _flags(unit)
        failures = []
        for command in [_named(compiler)] if compiler else _candidates(unit.options):
            self._command = command
            if (failure := self._try_out()) is None:
                return
            failures.append(f"{command[0]}: {failure}")
        advice = "Install gcc, or clang's OpenMP runtime (such as with 'apt install libomp-dev')."
        subject = f"'{compiler}' does not build" if compiler else "No compiler here builds"
        raise ScoplensError("\n".join([f"{subject} a program with OpenMP. {advice}", *failures]))

    def describe(self) -> str:
        """The compiler's name, and the version that it states."""
        stated = self._scratch.run((*self._command, "--version")).output.decode(errors="replace")
        version = re.search(r"\d+\.\d+\.\d+", stated)
        return " ".join([Path(self._command[0]).name, *([version[0]] if version else [])])

    def build(self, text: bytes, label: str) -> Path:
        program = self._scratch.folder / f"program-{next(self._numbers)}"
        while (finished := self._link(text, program)).status != 0:
            undefined = dict.fromkeys("".join(each) for each in _UNDEFINED.findall(finished.errors))
            if not undefined:
                raise ProgramFailure(f"The {label} does not build: {self._failure(finished)}")
            homes = {e: defining_file(self._unit, e) for e in undefined}
            new = [e for e in homes.values() if isinstance(e, Path) and e not in self._objects]
            if not new:
                raise ProgramFailure(f"The {label} cannot be run: {self._missing(homes)}.")
            for path in dict.fromkeys(new):
                self._compile(path)
        return program

    def _missing(self, homes: dict[str, DefiningFile]) -> str:
        for name, doubt in homes.items():
            if isinstance(doubt, str):
                return f"it uses '{name}', and {doubt}"
        names = ", ".join(f"'{name}'" for name in homes)
        place = "its project" if self._unit.options.project else "this file"
        return f"it uses {names}, which {place} does not define"

    def _compile(self, path: Path) -> None:
        if len(self._objects) >= MOST_LINKED_FILES:
            raise ProgramFailure(
                f"The function leads to more than {MOST_LINKED_FILES} other files."
            )
        unit, number = first_way(units_of(self._unit, path)[0]), next(self._numbers)
        made = self._objects[path] = self._scratch.folder / f"other-{number}.o"
        flags = (*_flags(unit), *_ISOLATION, f"-Dmain=scoplens_main_{number}")
        command = (*self._command, *flags, "-c", "-x", "c", "-", "-o", str(made))
        finished = self._scratch.run(command, unit.source.text, path.parent)
        if finished.status != 0:
            raise ProgramFailure(f"'{path.name}' does not build: {self._failure(finished)}")

    def _link(self, text: bytes, program: Path) -> Finished:
        # As in the analysis, quoted includes are found from the folder that the compiler runs in.
        inputs = (
            "-x",
            "c",
            "-",
            "-x",
            "none",
            *map(str, (self._runner, *self._objects.values())),
            "-lm",
        )
        flags = (*self.flags, *_ISOLATION, "-Dmain=scoplens_main")
        command = (*self._command, *flags, *inputs, "-o", str(program))
        return self._scratch.run(command, text, self._folder)

    def _try_out(self) -> str | None:
        """What goes wrong in building and starting the runner, if anything does."""
        target = (each for each in self.flags if each.startswith(("-m", "--target=", "--sysroot=")))
        flags = (*target, "-std=gnu11", "-O2", "-fopenmp", "-ffp-contract=off")
        finished = self._scratch.run((*self._command, *flags, "-c", _RUNNER, "-o", self._runner))
        empty = self._scratch.folder / "empty"
        if finished.status == 0:
            finished = self._link(_EMPTY_FILE, empty)
        if finished.status == 0:
            finished = self._scratch.run((empty, os.devnull, os.devnull, "0", "0"))
        return None if finished.status == 0 else self._failure(finished)

    def _failure(self, finished: Finished) -> str:
        if finished.status is None:
            return f"it took more than {self._scratch.time_limit:g} s."
        lines = finished.errors.splitlines()
        causes = (line for line in lines if re.search("error|cannot|not found", line))
        return next(causes, f"it failed with status {finished.status}.")


def _flags(unit: TranslationUnit) -> tuple[str, ...]:
    own = clang_flags((*unit.options.flags, "-fno-openmp"))
    own = tuple(each for each in own if str(STAND_IN_HEADERS) not in each)
    return *own, *_optimisation(unit.options.flags), "-fopenmp"


def _optimisation(flags: Sequence[str]) -> tuple[str, ...]:
    """The fastest code that rounds as the project's build does."""
    build = dialect(flags)
    if build.contracts:
        # Which multiply-adds get fused then depends on the level and on the processor.
        level = next((each for each in reversed(flags) if each in _LEVELS), "-O3")
        has_processor = any(each.startswith(("-march=", "-mcpu=")) for each in flags)
        return (level, *(() if has_processor else ("-march=native",)), "-ffp-contract=fast")
    has_instructions = dialect((*flags, "-ffp-contract=fast")).contracts
    is_off = build.fp_contract is None and build.compiler.family is Family.GCC
    mode = "off" if is_off or not has_instructions else build.fp_contract or "on"
    return "-O3", "-march=native", f"-ffp-contract={mode}"


def _named(name: str) -> tuple[str, ...]:
    path = shutil.which(os.path.expanduser(name))
    if path is None:
        raise ScoplensError(f"The compiler '{name}' was not found, or is not a program.")
    return (os.path.abspath(path),)


def _candidates(options: Options) -> Iterator[tuple[str, ...]]:
    """The build's kind of compiler comes first. The program that the project names is never run."""
    # A relative entry would run whatever the current folder, which may be a stranger's, holds.
    folders = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))

    def installed(*names: str) -> list[tuple[str, ...]]:
        return [(path,) for name in names if (path := shutil.which(name, path=folders))]

    build = dialect(options.flags)
    versions = range(NEWEST_VERSION, OLDEST_VERSION - 1, -1)
    clangs = [find_clang(options.clang).command]
    clangs += installed(*(f"clang-{version}" for version in versions), "clang")
    gccs = installed("gcc", *(f"gcc-{version}" for version in _GCC_VERSIONS), "cc")
    family, version = build.compiler.family, build.compiler.version
    same = installed(f"{family}-{version}") if version and family is not Family.UNKNOWN else []
    is_gcc = family is Family.GCC or (family is Family.UNKNOWN and build.contracts)
    tried = set()
    for command in (*same, *gccs, *clangs) if is_gcc else (*same, *clangs, *gccs):
        if os.path.realpath(command[0]) not in tried:
            tried.add(os.path.realpath(command[0]))
            yield command
