"""Analyses the files of one `scoplens check`."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module

from scoplens.checking.cached import cached_report
from scoplens.checking.callers import settled_by_callers
from scoplens.checking.calls import with_calls
from scoplens.checking.processes import Crash, as_finished, crashed
from scoplens.checking.uniting import united
from scoplens.cli.inputs import Input, Origin
from scoplens.cli.output import failure_message
from scoplens.cli.progress import FileProgress
from scoplens.cli.reading import read_source
from scoplens.limits import FileLimitError
from scoplens.profiling.ranking import with_profile
from scoplens.project.definers import Lookups
from scoplens.project.disk import Disk
from scoplens.project.index import index_of
from scoplens.project.resolution import resolve
from scoplens.results.filters import Filter
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.results.profiles import FileProfile
from scoplens.results.reports import FileReport, LoopReport
from scoplens.syntax.directives import differs_with_openmp
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.text import text_of
from scoplens.toolchain.background import in_background
from scoplens.toolchain.compiling import emit_ir
from scoplens.toolchain.diagnostics import limit_report
from scoplens.toolchain.flags import dialect
from scoplens.toolchain.languages import is_cxx
from scoplens.toolchain.ways import ways_of
from scoplens.workspace import TranslationUnit

_FEWEST_TO_SHARE_AN_INDEX = 8
"""With fewer files, each builds its project's index if it needs that, and none may."""


@dataclass(frozen=True, slots=True)
class Analysed:
    report: FileReport
    source: Source
    options: Options
    filter: Filter
    settled_by_callers: tuple[LoopReport, ...] = ()
    profile: FileProfile | None = None
    hushed: int = 0
    """How many remarks would be shown but for the profile."""

    def with_profile(self, placed: FileProfile | None) -> Analysed:
        """After the cache, which therefore knows nothing of profiles."""
        if placed is None:
            return self
        report = with_profile(self.report, placed)
        hushed = len(self.shown.remarks) - len(self.filter.apply(report).remarks)
        return replace(self, report=report, profile=placed, hushed=hushed)

    @property
    def shown(self) -> FileReport:
        """Races reach every level, so these are also the races that count."""
        remarks = (each for each in self.filter.apply(self.report).remarks if not each.baselined)
        return replace(self.report, remarks=tuple(remarks))

    @property
    def known(self) -> int:
        """How many warnings would be shown but for the baseline."""
        return sum(each.baselined for each in self.filter.apply(self.report).remarks)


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
    asks_callers: bool = False


def analyse_all(
    files: Sequence[Input], disk: Disk, jobs: int, *, asks_callers: bool = False
) -> Generator[FileOutcome, None, None]:
    """An outcome for each file, in their order, as soon as those before it have one.

    With `asks_callers`, it also has the loops that `--whole-program` would make parallel.
    """
    prepared = [_prepare(file, disk, asks_callers) for file in files]
    if len(files) > 1:
        import_module("scoplens.checking.files")  # Once, and not in each file's process.
        _read_callers_once(prepared)
    if len(files) >= _FEWEST_TO_SHARE_AN_INDEX:
        units = {e.unit.options.project: e.unit for e in prepared if isinstance(e, _Job)}
        for unit in units.values():
            index_of(unit).disk.take_surveys(disk)
    early: dict[int, FileOutcome] = {}
    due = 0
    disk.workspace.cores = jobs if len(files) == 1 else 1
    with FileProgress(len(files)) as bar, closing(as_finished(_run, prepared, jobs)) as results:
        for index, result in results:
            if isinstance(result, Crash):
                result = Failed(failure_message(crashed(files[index].path, result)))
            early[index] = result
            with bar.step():
                while due in early:
                    yield early.pop(due)
                    due += 1


def _read_callers_once(prepared: Sequence[_Job | FileOutcome]) -> None:
    jobs = (each for each in prepared if isinstance(each, _Job))
    if job := next((each for each in jobs if each.unit.options.whole_program), None):
        from scoplens.points_to.whole_program import names_in_code

        names_in_code(job.unit)


def _prepare(file: Input, disk: Disk, asks_callers: bool) -> _Job | FileOutcome:
    try:
        source = read_source(file.path)
        resolved = resolve(source, file.given, disk)
        language = dialect(resolved.options.flags).language
    except ScoplensError as error:
        return Failed(failure_message(error, file.path))
    if file.origin is not Origin.NAMED and is_cxx(file.path, language):
        return PassedOver(f"'{file.path}' is left out, because it is compiled as C++.")
    unit = disk.workspace.unit(source, resolved.options)
    return _Job(unit, resolved.filter, file.origin, asks_callers)


def _run(job: _Job | FileOutcome) -> FileOutcome:
    if not isinstance(job, _Job):
        return job
    try:
        if job.origin is Origin.INCLUDED and not _is_included(job):
            return PassedOver()
        report = _report(job)
        settled = settled_by_callers(job.unit, report.loops) if job.asks_callers else ()
        return Analysed(report, job.unit.source, job.unit.options, job.filter, tuple(settled))
    except Exception as error:
        return Failed(failure_message(error, job.unit.source.path))


def _is_included(job: _Job) -> bool:
    return any(way.inclusions for way in ways_of(job.unit).options)


def _report(job: _Job) -> FileReport:
    try:
        ways = ways_of(job.unit).options
        report = united({way: _analyze(job.unit.with_options(way)) for way in ways})
    except FileLimitError as error:
        return limit_report(job.unit.source, error)
    if not (report.loops and any(code.is_clangs for code in job.filter.select)):
        return report
    from scoplens.remarks.clang import clang_remarks

    remarks = (*report.remarks, *clang_remarks(job.unit, report.loops))
    return replace(report, remarks=tuple(sorted(remarks, key=lambda each: each.span.start)))


def _analyze(unit: TranslationUnit) -> FileReport:
    try:
        report = with_calls(unit, cached_report(unit, partial(_analyze_afresh, unit)))
    except FileLimitError as error:
        return limit_report(unit.source, error)
    if not blocks_of(text_of(unit)):
        return report
    from scoplens.fixes.staleness import with_fixes

    return with_fixes(unit, report)


def _analyze_afresh(unit: TranslationUnit) -> tuple[FileReport, Lookups]:
    # Loading the engine takes about as long as clang does, whose answers the workspace keeps.
    with in_background() as clang:
        compiled, read = clang.submit(emit_ir, unit), clang.submit(differs_with_openmp, unit)
        from scoplens.checking.files import analyze
        from scoplens.checking.units import lookups_of

        compiled.result()
        read.result()
    return analyze(unit), lookups_of(unit)
