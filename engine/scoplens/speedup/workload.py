"""Builds and runs the user's program in the copy, with one patch or another."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from scoplens.measure.scratch import MOST_OUTPUT_BYTES, Finished, Scratch
from scoplens.project.disk import stamp_of
from scoplens.results.inputs import ScoplensError
from scoplens.results.speedups import SpeedupRequest
from scoplens.speedup.budget import TimeBudget
from scoplens.speedup.copying import ProjectCopy
from scoplens.speedup.inspection import inspected, left_out
from scoplens.speedup.outputs import STANDARD_OUTPUT, OutputComparer, RunOutput, ending
from scoplens.speedup.snapshots import Snapshots, TreeSnapshot
from scoplens.speedup.wrappers import CompilerWrappers

_CANNOT_START = (126, 127)
_LAST_LINES = 12
_SLOWEST = 5
_SPARE_SECONDS = 10
"""A run is given up at `_SLOWEST` times the original's time, and this."""
_HOPELESS = 2
"""The same for a first run, against the time of the build that it has to beat."""


@dataclass(eq=False, slots=True)
class BuiltProgram:
    texts: Mapping[Path, bytes]
    """Of the files that are patched."""
    snapshot: TreeSnapshot
    seconds: list[float] = field(default_factory=list)
    """Of all its runs."""
    is_identical: bool = True

    @property
    def usual_seconds(self) -> float:
        return median(self.seconds)


class PatchFailure(Exception):
    """What is wrong with a patched program: a clause in lower case, without a full stop."""

    def __init__(self, reason: str, program: BuiltProgram | None = None) -> None:
        super().__init__(reason)
        self.program = program


class TooSlow(Exception):
    """A run was given up, since it could no longer win."""


class ProgramWorkload:
    """Making one builds the original and runs it twice, or raises `ScoplensError`."""

    def __init__(
        self, request: SpeedupRequest, scratch: Scratch, copy: ProjectCopy, budget: TimeBudget
    ) -> None:
        self._request, self._scratch, self._copy, self._budget = request, scratch, copy, budget
        self.folder = copy.of(request.folder)
        self.environment = {"PWD": str(self.folder), "TMPDIR": str(copy.top / ".tmp")}
        """What its commands get beside our own."""
        os.mkdir(self.environment["TMPDIR"])
        self._wrappers = CompilerWrappers(scratch.folder, request.root)
        self._snapshots = Snapshots(copy, scratch.folder / "snapshots")
        self._comparer = OutputComparer(request)
        self._originals: dict[Path, bytes] = {}

        budget.tell("Building the original")
        self._build_original()
        self.build = inspected(self._wrappers.take_calls(), copy)
        self.notes = list(self.build.notes)
        self.original = BuiltProgram({}, self._snapshots.save())
        budget.tell("Running the original twice")
        self._expected = self._first_output()
        self.run(self.original)

    def built(self, texts: Mapping[Path, bytes], base: BuiltProgram) -> BuiltProgram:
        """Raises `PatchFailure` if it does not build."""
        self.prepare(base)
        changed = self.write(texts)
        # A build need not know which files include a header or another `.c` file.
        wanted = changed if changed <= self.build.files else self.build.files
        for pause in (0, 1):  # Some `make`s and file systems count in whole seconds.
            time.sleep(pause)
            for path in wanted:
                os.utime(path)
            finished = self._build()
            if finished.status != 0:
                raise PatchFailure(f"the build {self._failure(finished)}{_first_error(finished)}")
            seen = {file for each in self._wrappers.take_calls() for file in each.sources}
            if seen and changed & self.build.files <= seen:
                return BuiltProgram(texts, self._snapshots.save())
        raise PatchFailure("the build does not compile the changed file again (try make -B)")

    def write(self, texts: Mapping[Path, bytes]) -> frozenset[Path]:
        """Gives the copy's sources these texts, and all others their own. Returns the changed."""
        self._originals |= {e: e.read_bytes() for e in texts if e not in self._originals}
        wanted = {**self._originals, **texts}
        changed = frozenset(path for path, text in wanted.items() if path.read_bytes() != text)
        for path in changed:
            path.write_bytes(wanted[path])
        return changed

    def prepare(self, program: BuiltProgram) -> None:
        self._snapshots.restore(program.snapshot)

    def run(self, program: BuiltProgram, rival: BuiltProgram | None = None) -> float:
        """Its time. Raises `PatchFailure` unless it behaves as the original did, or `TooSlow`."""
        limit = _SLOWEST * max(self.original.seconds) + _SPARE_SECONDS
        if rival:
            limit = _HOPELESS * max(rival.seconds[-2:]) + 1
        finished, output = self._run(program, limit)
        if output is None and rival and not finished.has_flooded:
            raise TooSlow(f"it was stopped after {finished.seconds:.1f} s")
        if output is None and program is self.original:
            raise ScoplensError(f"A later run of the original {self._failure(finished)}.")
        if output is None:
            raise PatchFailure(f"the program {self._failure(finished)}", program)
        if difference := self._comparer.difference(self._expected, output):
            if program is not self.original:
                raise PatchFailure(f"the output changes: {difference}", program)
            raise ScoplensError(
                f"Two runs of the original differ: {difference}. Leave out lines that vary, such "
                "as timings, with --ignore-lines REGEX, and give random numbers a fixed seed."
            )
        if self._comparer.tolerance is not None and program.is_identical:
            program.is_identical = not self._comparer.difference(self._expected, output, exact=True)
        program.seconds.append(finished.seconds)
        return finished.seconds

    def _build_original(self) -> None:
        finished = self._build()
        if stray := self._wrappers.stray:
            raise ScoplensError(
                f"The build does not use the scratch copy: it ran a compiler on '{stray}', which "
                "was stopped. Have it name the project's files by relative paths."
            )
        if finished.status != 0:
            advice = left_out(self._copy) or self._what_was_copied()
            advice = self._more_time() if finished.status is None else advice
            lines = [f"The build {self._failure(finished)}.", *_last_lines(finished), advice]
            raise ScoplensError(self.in_users_paths("\n".join(lines)))

    def _first_output(self) -> RunOutput:
        finished, output = self._run(self.original, self._budget.left)
        if output is None or output.status in _CANNOT_START or "SIG" in ending(output.status):
            advice = self._what_was_copied() if output else self._more_time()
            lines = [f"The program {self._failure(finished)}.", *_last_lines(finished), advice]
            raise ScoplensError(self.in_users_paths("\n".join(lines)))
        if missing := [name for name, data in output.contents.items() if data is None]:
            raise ScoplensError(f"The program does not write {missing[0]}, which --compare names.")
        if output.status:
            said = "".join(f" It says: {each.strip()}" for each in _last_lines(finished)[-1:])
            self.notes.append(f"The original {ending(output.status)}.{said}")
        if self._comparer.is_empty(output):
            self.notes.append(
                "The program prints nothing to compare. Name the files that it writes by --compare."
            )
        self.original.seconds.append(finished.seconds)
        return output

    def in_users_paths(self, message: str) -> str:
        return message.replace(str(self._copy.top), "")

    def _build(self) -> Finished:
        return self._shell(self._request.build, self._budget.left, self._wrappers.environment)

    def _run(self, program: BuiltProgram, limit: float) -> tuple[Finished, RunOutput | None]:
        self.prepare(program)
        files = {f"'{each}'": self.folder / each for each in self._request.compared}
        before = {name: stamp_of(path) for name, path in files.items()}
        finished = self._shell(self._request.run, limit, {})
        if finished.status is None:
            return finished, None
        contents: dict[str, bytes | None] = {STANDARD_OUTPUT: finished.output}
        for name, path in files.items():
            is_written = path.is_file() and stamp_of(path) != before[name]
            contents[name] = path.read_bytes() if is_written else None
        return finished, RunOutput(finished.status, contents)

    def _shell(self, command: str, limit: float, more: Mapping[str, str]) -> Finished:
        scratch = replace(self._scratch, time_limit=max(min(limit, self._request.time_limit), 0))
        environment = {**self.environment, **more}
        return scratch.run(("/bin/sh", "-c", command), cwd=self.folder, environment=environment)

    def _failure(self, finished: Finished) -> str:
        if finished.has_flooded:
            return f"prints more than {MOST_OUTPUT_BYTES >> 20} MiB"
        if finished.status is None:
            return f"does not end within {finished.seconds:.0f} s"
        return ending(finished.status)

    def _more_time(self) -> str:
        option = "--budget" if self._budget.left <= 0 else "--time-limit"
        return f"Give it less to do, or raise {option}. Its standard input is empty."

    def _what_was_copied(self) -> str:
        return f"It ran in a copy of '{self._request.root}'. If it needs more, name that by --root."


def _last_lines(finished: Finished) -> list[str]:
    text = finished.errors.strip() or finished.output[-4096:].decode(errors="replace").strip()
    return [f"  {line[:300]}" for line in text.splitlines()[-_LAST_LINES:]]


def _first_error(finished: Finished) -> str:
    text = finished.errors + finished.output.decode(errors="replace")
    if re.search(r"undefined.*(?:GOMP_|kmpc_|omp_)", text):
        return ", as it links without -fopenmp"
    found = re.search(r"(?m)\berror\b.*", text)
    return f" ({found[0][:200]})" if found else ""
