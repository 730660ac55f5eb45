"""What `scoplens check` says before and after its remarks: where to look first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from scoplens.checking.processes import Crash, as_finished
from scoplens.cli.batch import Analysed
from scoplens.cli.output import failure_message, shortened, tell_failure
from scoplens.profiling.estimates import heaviest
from scoplens.profiling.ranking import hottest_nests, ranked
from scoplens.project.disk import real
from scoplens.remarks.formats.ranking import render_heaviest, render_hot_loops, render_shares
from scoplens.remarks.formats.text import counted
from scoplens.results.filters import Level
from scoplens.results.profiles import HotLoop
from scoplens.workspace import TranslationUnit, Workspace

_MOST_ROWS = 10
_MOST_DRIVERS = 5
_MOST_ELSEWHERE = 3


def hot_loops(files: Sequence[Analysed], workspace: Workspace, jobs: int) -> str:
    """The table, for the files that have a profile."""
    files = [each for each in files if _wants_advice(each)]
    profiled = [(each.report, each.profile) for each in files if each.profile]
    if not any(report.loops for report, _ in profiled):
        return ""
    found, profile = ranked(profiled), profiled[0][1].profile
    seen = {e.number for _, placed in profiled if placed.profile is profile for e in placed.loops}
    paths = {real(each.source.path) for each in files}
    others = [e for e in hottest_nests(profile) if e.number not in seen and e.path not in paths]
    nests = [replace(each, path=shortened(each.path)) for each in others[:_MOST_ELSEWHERE]]
    if not found:
        elsewhere = f" These did:\n{render_shares(nests)}" if nests else "\n"
        return f"No loop here took 1% of the profiled run's time.{elsewhere}\n"
    rows, drivers = [e for e in found if not e.is_driver], [e for e in found if e.is_driver]
    is_whole = any(each.filter.level is Level.ALL for each in files)
    shown = _with_fixes(rows if is_whole else rows[:_MOST_ROWS], files, workspace, jobs)
    around = drivers if is_whole else drivers[:_MOST_DRIVERS]
    left_out = len(found) - len(shown) - len(around)
    return render_hot_loops(profile, [*shown, *around], left_out, nests)


def profile_notes(files: Sequence[Analysed]) -> Iterator[str]:
    profiled = [each for each in files if each.profile and _wants_advice(each)]
    if hushed := sum(each.hushed for each in profiled):
        yield f"The profile hides {counted(hushed, 'remark')} on cold loops. See --no-profile."
    loops = ((each.report.path, loop) for each in profiled for loop in each.report.loops)
    if changed := list(dict.fromkeys((path, e.function) for path, e in loops if e.is_outdated)):
        more = f" and {counted(len(changed) - 1, 'more function')}" if changed[1:] else ""
        yield (
            f"The profile is out of date for '{changed[0][1]}'{more}, "
            "so no loop there counts as cold. Run 'scoplens profile' again."
        )


def places_to_look(files: Sequence[Analysed]) -> str:
    """For a project without a profile."""
    return render_heaviest(heaviest([e.shown for e in files if _wants_advice(e)])[:_MOST_ROWS])


def _wants_advice(file: Analysed) -> bool:
    """Not a run that only looks for warnings, or for a few codes."""
    return file.filter.level is not Level.WARNING and not file.filter.select


def _with_fixes(
    rows: Sequence[HotLoop], files: Sequence[Analysed], workspace: Workspace, jobs: int
) -> list[HotLoop]:
    from scoplens.profiling.remedies import with_fixes_on_offer

    def work(file: Analysed) -> list[tuple[int, HotLoop]]:
        unit = TranslationUnit(workspace, file.source, file.options)
        found = []
        for index, row in enumerate(rows):
            if row.path == file.report.path:
                try:
                    found.append((index, with_fixes_on_offer(unit, row)))
                except Exception as error:  # The remarks are still to be printed.
                    tell_failure(failure_message(error, file.source.path))
                    break
        return found

    done = list(rows)
    hot = [each for each in files if any(row.path == each.report.path for row in rows)]
    with closing(as_finished(work, hot, jobs)) as results:
        for _, result in results:
            for index, row in () if isinstance(result, Crash) else result:
                done[index] = row
    return done
