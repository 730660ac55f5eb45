"""A fix is proven for one set of macros, so each other way to build the file must give it too."""

from __future__ import annotations

from scoplens.api import analyze, fix
from scoplens.project.disk import Disk
from scoplens.project.resolution import Given, other_options
from scoplens.results.changes import Change, FixRequest
from scoplens.results.inputs import Source
from scoplens.syntax.records import without_records


def objection(source: Source, given: Given, request: FixRequest, change: Change) -> str | None:
    """Why the change must not be applied, if it must not."""
    for options, origin in other_options(source, given, Disk()).items() if change.edits else ():
        report = analyze(source, options)
        lines = {loop.span.start.line for loop in report.loops}
        if report.compiles and not (request.line in lines if request.line else lines):
            continue
        if not report.compiles or without_records(
            fix(source, options, request).text
        ) != without_records(change.text):
            remedy = "" if request.line else " Single loops may still be fixed."
            return (
                f"The file is also built by {origin}, where the same fix could not be proven, "
                f"so it is left alone.{remedy}"
            )
    return None
