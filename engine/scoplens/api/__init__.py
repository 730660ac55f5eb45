"""The public Python API. With the data classes in `scoplens.results`, it is all that is stable.

Each function starts afresh, unless it is given a `Workspace` that earlier calls have worked in.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from scoplens.checking import pictures, places
from scoplens.fixes import inclusions
from scoplens.measure import driver
from scoplens.profiling import recording
from scoplens.profiling.placing import place
from scoplens.profiling.ranking import ranked, with_profile
from scoplens.profiling.remedies import with_fixes_on_offer
from scoplens.project.disk import Disk
from scoplens.results.changes import Change, FixRequest, Offer
from scoplens.results.descriptions import Description
from scoplens.results.inputs import Options, Source
from scoplens.results.measurements import Measurement, MeasureRequest, Progress
from scoplens.results.pictures import Picture
from scoplens.results.places import Position, Span
from scoplens.results.profiles import HotLoop, Profile, Recording
from scoplens.results.reports import FileReport
from scoplens.workspace import TranslationUnit, Workspace

__all__ = [
    "Workspace",
    "analyze",
    "describe",
    "draw",
    "fix",
    "hot_loops",
    "measure",
    "offers",
    "read_profile",
    "record_profile",
]


def analyze(
    source: Source,
    options: Options,
    *,
    workspace: Workspace | None = None,
    profile: Profile | None = None,
) -> FileReport:
    """The verdicts and remarks of a file. A profile adds shares, and makes cold loops quiet."""
    report = inclusions.analyze(_unit(source, options, workspace))
    return with_profile(report, place(profile, source)) if profile else report


def describe(
    source: Source, options: Options, position: Position, *, workspace: Workspace | None = None
) -> Description | None:
    """The innermost loop at `position`, or None if there is none."""
    return places.describe(_unit(source, options, workspace), position)


def draw(
    source: Source, options: Options, position: Position, *, workspace: Workspace | None = None
) -> Picture | None:
    """The iteration space of the loop that `describe` picks, or None if there is no loop."""
    return pictures.draw(_unit(source, options, workspace), position)


def offers(
    source: Source, options: Options, span: Span, *, workspace: Workspace | None = None
) -> tuple[Offer, ...]:
    """For the loops whose header or remarks touch the span, and then for those around them."""
    return inclusions.offers(_unit(source, options, workspace), span)


def fix(
    source: Source,
    options: Options,
    request: FixRequest,
    *,
    workspace: Workspace | None = None,
    profile: Profile | None = None,
) -> Change:
    """The edits that have passed their check, with notes on them and on what was left alone."""
    if profile:
        request = replace(request, cold=place(profile, source).cold)
    return inclusions.fix(_unit(source, options, workspace), request)


def measure(
    source: Source,
    options: Options,
    request: MeasureRequest,
    on_progress: Callable[[Progress], None] | None = None,
    *,
    workspace: Workspace | None = None,
) -> Measurement:
    """Builds and runs the loop's function with and without the fix. This runs the file's code."""
    return driver.measure(_unit(source, options, workspace), request, on_progress)


def record_profile(
    command: Sequence[str], folder: Path, *, time_limit: float | None = None
) -> Recording:
    """Runs the command in that folder, under a profiler. No file is written."""
    return recording.record(command, folder, time_limit=time_limit)


def read_profile(path: Path) -> Profile:
    """From a file of `scoplens profile`, a `perf.data` or a callgrind file."""
    return recording.read_any(path, Disk(Workspace()))[0]


def hot_loops(
    files: Iterable[tuple[Source, Options]], profile: Profile, *, workspace: Workspace | None = None
) -> tuple[HotLoop, ...]:
    """The rows of `check`'s table for these files, in its order."""
    workspace = workspace or Workspace()
    units = {str(source.path): workspace.unit(source, options) for source, options in files}
    placed = [(each, place(profile, each.source)) for each in units.values()]
    rows = ranked([(with_profile(inclusions.analyze(unit), at), at) for unit, at in placed])
    return tuple(e if e.is_driver else with_fixes_on_offer(units[e.path], e) for e in rows)


def _unit(source: Source, options: Options, workspace: Workspace | None) -> TranslationUnit:
    return (workspace or Workspace()).unit(source, options)
