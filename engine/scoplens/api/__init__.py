"""The public Python API. With the data classes in `scoplens.results`, it is all that is stable.

Each function starts afresh, unless it is given a `Workspace` that earlier calls have worked in.
"""

from __future__ import annotations

from collections.abc import Callable

from scoplens.checking import pictures, places
from scoplens.fixes import inclusions
from scoplens.measure import driver
from scoplens.results.changes import Change, FixRequest, Offer
from scoplens.results.descriptions import Description
from scoplens.results.inputs import Options, Source
from scoplens.results.measurements import Measurement, MeasureRequest, Progress
from scoplens.results.pictures import Picture
from scoplens.results.places import Position, Span
from scoplens.results.reports import FileReport
from scoplens.workspace import TranslationUnit, Workspace

__all__ = ["Workspace", "analyze", "describe", "draw", "fix", "measure", "offers"]


def analyze(source: Source, options: Options, *, workspace: Workspace | None = None) -> FileReport:
    """The verdicts and remarks of a file."""
    return inclusions.analyze(_unit(source, options, workspace))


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
    source: Source, options: Options, request: FixRequest, *, workspace: Workspace | None = None
) -> Change:
    """The edits that have passed their check, with notes on them and on what was left alone."""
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


def _unit(source: Source, options: Options, workspace: Workspace | None) -> TranslationUnit:
    return (workspace or Workspace()).unit(source, options)
