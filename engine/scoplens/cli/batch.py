"""Analyses the files of one `scoplens check`."""

from __future__ import annotations

import traceback
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from scoplens.checking.files import Work, analyze_shared
from scoplens.checking.inclusions import each_way, united
from scoplens.checking.reporting import FunctionReport
from scoplens.cli.inputs import Input, Origin
from scoplens.cli.output import failure_message
from scoplens.cli.processes import Crash, as_finished
from scoplens.cli.progress import FileProgress
from scoplens.cli.reading import read_source
from scoplens.limits import FileLimitError
from scoplens.project.disk import Disk
from scoplens.project.resolution import resolve
from scoplens.results.filters import Filter
from scoplens.results.inputs import ScoplensError
from scoplens.results.reports import FileReport
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.text import text_of
from scoplens.toolchain.diagnostics import limit_report
from scoplens.toolchain.flags import dialect
from scoplens.toolchain.languages import is_cxx
from scoplens.toolchain.ways import ways_of
from scoplens.workspace import TranslationUnit

_HANDS_A_CORE = 2
_LEAST_FUNCTIONS = 4
"""For which a process is worth starting."""


@dataclass(frozen=True, slots=True)
class Analysed:
    report: FileReport
    text: bytes
    filter: Filter

    @property
    def shown(self) -> FileReport:
        """Races reach every level, so these are also the races that count."""
        return self.filter.apply(self.report)


@dataclass(frozen=True, slots=True)
class Failed:
    message: str


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A file that the user has not named, and that turns out not to be meant."""

    note: str | None = None


FileOutcome = Analysed | Failed | PassedOver


@dataclass(frozen=True, slots=True)
class _Job:
    unit: TranslationUnit
    filter: Filter
    origin: Origin


def analyse_all(
    files: Sequence[Input], disk: Disk, jobs: int
) -> Generator[FileOutcome, None, None]:
    """An outcome for each file, in their order, as soon as those before it have one."""
    prepared = [_prepare(file, disk) for file in files]
    early: dict[int, FileOutcome] = {}
    due = 0
    run = partial(_run, jobs if len(files) == 1 else 1)
    with FileProgress(len(files)) as bar, closing(as_finished(run, prepared, jobs)) as results:
        for index, result in results:
            if isinstance(result, Crash):
                result = Failed(failure_message(_crashed(files[index].path, result)))
            early[index] = result
            with bar.step():
                while due in early:
                    yield early.pop(due)
                    due += 1


def _prepare(file: Input, disk: Disk) -> _Job | FileOutcome:
    try:
        source = read_source(file.path)
        resolved = resolve(source, file.given, disk)
        language = dialect(resolved.options.flags).language
    except ScoplensError as error:
        return Failed(failure_message(error, file.path))
    if file.origin is not Origin.NAMED and is_cxx(file.path, language):
        return PassedOver(f"'{file.path}' is left out, because it is compiled as C++.")
    return _Job(disk.workspace.unit(source, resolved.options), resolved.filter, file.origin)


def _run(cores: int, job: _Job | FileOutcome) -> FileOutcome:
    if not isinstance(job, _Job):
        return job
    try:
        if job.origin is Origin.INCLUDED and not _is_included(job):
            return PassedOver()
        return Analysed(_report(job, cores), job.unit.source.text, job.filter)
    except Exception as error:
        return Failed(failure_message(error, job.unit.source.path))


def _is_included(job: _Job) -> bool:
    return any(way.inclusions for way in ways_of(job.unit).options)


def _report(job: _Job, cores: int) -> FileReport:
    try:
        report = united(each_way(job.unit, partial(_analyze, cores)))
    except FileLimitError as error:
        return limit_report(job.unit.source, error)
    if not (report.loops and any(code.is_clangs for code in job.filter.select)):
        return report
    from scoplens.remarks.clang import clang_remarks

    remarks = (*report.remarks, *clang_remarks(job.unit, report.loops))
    return replace(report, remarks=tuple(sorted(remarks, key=lambda each: each.span.start)))


def _analyze(cores: int, unit: TranslationUnit) -> FileReport:
    report = analyze_shared(unit, partial(_share, unit.source.path, cores))
    if not blocks_of(text_of(unit)):
        return report
    from scoplens.fixes.staleness import with_fixes

    return with_fixes(unit, report)


def _share(path: Path, cores: int, work: Work, names: Sequence[str]) -> list[FunctionReport]:
    """Deals the functions out, in more hands than there are cores, since some take far longer."""
    count = min(_HANDS_A_CORE * cores, len(names) // _LEAST_FUNCTIONS)
    if cores == 1 or count < 2:
        return work(names)
    hands = [names[first::count] for first in range(count)]

    def attempt(hand: Sequence[str]) -> list[FunctionReport] | Exception:
        try:
            return work(hand)
        except Exception as error:
            error.add_note(traceback.format_exc())  # Its own does not survive the pipe.
            return error

    reports: dict[str, FunctionReport] = {}
    with closing(as_finished(attempt, hands, cores)) as results:
        for index, result in results:
            if isinstance(result, Crash | Exception):
                raise _crashed(path, result) if isinstance(result, Crash) else result
            reports.update(zip(hands[index], result, strict=True))
    return [reports[name] for name in names]


def _crashed(path: Path, crash: Crash) -> ScoplensError:
    return ScoplensError(f"The analysis of '{path}' ended abruptly, with status {crash.status}.")
