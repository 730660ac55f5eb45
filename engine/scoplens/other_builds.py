"""Holds a fix or a loop against the project: its other files, and its other builds of the file."""

from __future__ import annotations

import re
from dataclasses import replace

from scoplens.checking.callers import settled_by_callers
from scoplens.fixes.inclusions import agrees, fix, outline
from scoplens.points_to.sources import MOST_FILES
from scoplens.project.disk import Disk
from scoplens.project.neighbours import neighbours
from scoplens.project.resolution import Given, other_options, resolve
from scoplens.results.changes import Action, Change, FixRequest
from scoplens.results.reports import LoopReport
from scoplens.syntax.tokens import words
from scoplens.toolchain.compiling import preprocess
from scoplens.workspace import TranslationUnit

_LINE_MARKER = re.compile(rb"(?m)^# \d.*")


def fix_in_project(unit: TranslationUnit, given: Given, request: FixRequest) -> Change:
    """As `fix`, without the edits that the project shows to be wrong."""
    if request.action is Action.REVERT:
        return fix(unit, request)
    if request.action is Action.RESTRICT and unit.options.project is None:
        given = replace(given, takes_folder=True)
        project = resolve(unit.source, given, Disk(unit.workspace)).options.project
        unit = unit.with_options(replace(unit.options, project=project))
    request = replace(request, project=neighbours(unit.source, given, Disk(unit.workspace)))
    change = fix(unit, request)
    reason = _other_build(unit, given, request, change)
    return Change(unit.source.text, (), (reason,)) if reason else change


def objection(
    unit: TranslationUnit, given: Given, request: FixRequest, change: Change
) -> str | None:
    """Why a change that was made without the project must not be applied, if it must not."""
    if not change.edits:
        return None
    held = fix_in_project(unit, given, request)
    if held.text == change.text:
        return None
    reasons = held.skipped if held.edits else held.notes
    return " ".join(reasons) or "Another file of the project shows that it cannot have threads."


def is_settled_by_callers(unit: TranslationUnit, given: Given, loop: LoopReport) -> bool:
    """Whether `--whole-program` would make it parallel, for which a folder may be the project."""
    project = resolve(unit.source, replace(given, takes_folder=True), Disk(unit.workspace))
    return bool(settled_by_callers(unit.with_options(project.options), [loop], MOST_FILES))


def _other_build(
    unit: TranslationUnit, given: Given, request: FixRequest, change: Change
) -> str | None:
    """A fix is proven for one set of macros, so each other build of the file must give it too."""
    if not change.edits:
        return None
    source = unit.source
    for options, origin in other_options(source, given, Disk(unit.workspace)).items():
        build = unit.with_options(options)
        report = outline(build)
        lines = {loop.span.start.line for loop in report.loops}
        # The line of a `refresh` may be any of its block.
        line = None if request.action is Action.REFRESH else request.line
        if report.compiles and not (line in lines if line else lines):
            continue
        if report.compiles and _is_left_out(build, change):
            continue
        other = fix(build, request).text if report.compiles else b""
        if not (other and agrees(request.action, source.text, change.text, other, report)):
            remedy = "" if request.line else " Single loops may still be fixed."
            return (
                f"The file is also built by {origin}, where the same fix could not be proven, "
                f"so it is left alone.{remedy}"
            )
    return None


def _is_left_out(unit: TranslationUnit, change: Change) -> bool:
    """Whether an `#if` keeps all the new code from that build."""

    def tokens(text: bytes) -> list[str]:
        lines = _LINE_MARKER.sub(b"", preprocess(unit.with_text(text)) or b"")
        return [each.text for each in words(lines) if each.text not in "{}"]

    return tokens(unit.source.text) == tokens(change.text)
