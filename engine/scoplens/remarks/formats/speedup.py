"""A speed-up as a table and as JSON, whose keys are never renamed or removed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import median

from scoplens.remarks.formats.diff import changed_lines, render_diff
from scoplens.remarks.formats.terminal import printable
from scoplens.results.reports import Verdict
from scoplens.results.speedups import AttemptOutcome, FixAttempt, Speedup, TriedLoop

VERSION = 1
_WORDS = {AttemptOutcome.NO_GAIN: "no clear gain", AttemptOutcome.UNMEASURED: "not timed"}


def patch_folder(result: Speedup) -> Path:
    """Where `patch -p0` applies it. That takes no name with `..`."""
    folder = result.request.folder
    is_here = all(each.source.path.is_relative_to(folder) for each in result.files)
    return folder if is_here else result.request.root


def render_patch(result: Speedup) -> bytes:
    folder = patch_folder(result)
    return b"".join(
        render_diff(str(each.source.path.relative_to(folder)), each.source.text, each.text)
        for each in result.files
    )


def render_speedup(result: Speedup) -> str:
    """All but the patch."""
    notes = list(result.notes)
    if (folder := patch_folder(result)) != result.request.folder:
        notes.append(f"The patch names its files from '{folder}'.")
    parts = (_table(result), _left(result), (f"note: {e}" for e in notes), [_summary(result)])
    paragraphs = ("\n".join(map(printable, lines)) for lines in parts)
    return "\n\n".join(filter(None, paragraphs))


def speedup_object(result: Speedup) -> dict[str, object]:
    added, removed = _size(result)
    return {
        "version": VERSION,
        "summary": _summary(result),
        "speedup": result.speedup,
        "identical": result.identical,
        "tolerance": result.request.tolerance,
        "patch": render_patch(result).decode(errors="surrogateescape"),
        "patch_folder": str(patch_folder(result)),
        "added_lines": added,
        "removed_lines": removed,
        "original_seconds": list(result.original_seconds),
        "patched_seconds": list(result.patched_seconds),
        "threads": result.threads,
        "loops": [
            {
                "path": _path(each, result),
                "line": each.position.line,
                "column": each.position.column,
                "function": each.function,
                "share": each.share,
                "verdict": each.report and each.report.verdict.value,
                "attempts": [asdict(attempt) for attempt in each.attempts],
                "obstacle": each.obstacle,
                "promise": each.promise and asdict(each.promise),
            }
            for each in result.loops
        ],
        "notes": list(result.notes),
    }


def _summary(result: Speedup) -> str:
    before = median(result.original_seconds)
    if not result.files:
        return f"No fix proved faster. The program takes {before:.2f} s."
    added, removed = _size(result)
    threads = f"{result.threads} thread{'s' if result.threads > 1 else ''}"
    output = "the same output"
    if not result.identical and (error := result.request.tolerance) is not None:
        output = f"numbers that agree within {error:g} (relative) or {error**2:g} (absolute)"
    return (
        f"{result.speedup:.2f} times as fast on {threads} ({before:.2f} s to "
        f"{median(result.patched_seconds):.2f} s), with {output}. Lines: +{added} -{removed}."
    )


def _size(result: Speedup) -> tuple[int, int]:
    counts = [changed_lines(each.source.text, each.text) for each in result.files]
    return sum(added for added, _ in counts), sum(removed for _, removed in counts)


def _table(result: Speedup) -> Iterator[str]:
    rows = [("share", "loop", "function", "tried", "gain", "outcome")] if result.loops else []
    for loop in result.loops:
        own = f"{loop.share:.0%}", _place(loop, result), loop.function
        if not loop.attempts:
            rows.append((*own, "", "", _untried(loop)))
        for attempt in loop.attempts:
            gain = f"{attempt.gain:.2f}" if attempt.gain else ""
            rows.append((*own, attempt.action.value, gain, _outcome(attempt)))
            own = "", "", ""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for share, *cells in rows:
        padded = (cell.ljust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join([share.rjust(widths[0]), *padded]).rstrip()


def _untried(loop: TriedLoop) -> str:
    if loop.obstacle is None:
        return "rewritten with the nest beside it"
    return loop.report.verdict.value if loop.report else "not analysed"


def _outcome(attempt: FixAttempt) -> str:
    words = _WORDS.get(attempt.outcome, attempt.outcome.value)
    return f"{words}, in a batch of {attempt.together}" if attempt.together > 1 else words


def _left(result: Speedup) -> Iterator[str]:
    for loop in result.loops:
        reasons = [loop.obstacle] if loop.obstacle else []
        for attempt in loop.attempts:
            reason = attempt.reason.rstrip(".")
            if attempt.outcome is not AttemptOutcome.SLOWER and reason not in (loop.obstacle or ""):
                reasons.append(f"'{attempt.action}' {attempt.outcome}: {reason}.")
        if loop.promise and loop.report and loop.report.verdict is not Verdict.UNKNOWN:
            reasons.append("A promise would spare its scan or its atomic updates.")
        if reasons:
            yield f"{_place(loop, result)}: {' '.join(reasons)}"
        if loop.promise:
            yield f"  If it is true, write this above line {loop.promise.line} and run again:"
            yield from (f"    {each}" for each in loop.promise.comments)


def _path(loop: TriedLoop, result: Speedup) -> str:
    return os.path.relpath(loop.path, result.request.folder)


def _place(loop: TriedLoop, result: Speedup) -> str:
    return f"{_path(loop, result)}:{loop.position.line}"
