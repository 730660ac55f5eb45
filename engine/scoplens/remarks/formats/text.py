"""Reports for a reader: remarks with source excerpts, and a closing summary.

Colours are ANSI codes, which `click.echo` strips where they are not wanted.
"""

from __future__ import annotations

import codecs
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from click import style

from scoplens.remarks.formats.terminal import printable
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, FileReport, Remark, Severity, Verdict

VERDICT_COLOURS = {
    Verdict.PARALLEL: "green",
    Verdict.CONDITIONAL: "cyan",
    Verdict.SEQUENTIAL: "yellow",
    Verdict.UNKNOWN: "magenta",
}
_SEVERITY_COLOURS = {
    Severity.ERROR: "red",
    Severity.WARNING: "yellow",
    Severity.INFORMATION: "cyan",
    Severity.HINT: "green",
}
_TAB = "    "
_BYTES_SHOWN = 160
_CUT = "..."


def render_remarks(report: FileReport, text: bytes, *, with_quiet: bool) -> str:
    """The remarks on a file with the given text, each followed by an empty line."""
    lines = text.splitlines()
    return "".join(
        f"{render_remark(remark, report.path, lines)}\n\n"
        for remark in report.remarks
        if not remark.suppressed and (with_quiet or not remark.quiet)
    )


def render_short(report: FileReport) -> str:
    """One line for each remark."""
    return "".join(f"{_heading(each, report.path)}\n" for each in report.remarks)


def _heading(remark: Remark, path: str) -> str:
    return (
        f"{style(location(path, remark.span.start), bold=True)}: "
        f"{style(remark.severity, fg=_SEVERITY_COLOURS[remark.severity], bold=True)}: "
        f"{printable(remark.message)} {style(f'[{remark.code}]', dim=True)}"
    )


def render_remark(remark: Remark, path: str, lines: Sequence[bytes]) -> str:
    marks = [Underline(remark.span, "^", _SEVERITY_COLOURS[remark.severity])]
    elsewhere = []
    for related in remark.related:
        if related.path is None:
            marks.append(Underline(related.span, "-", "blue", related.message))
        else:
            place = location(related.path, related.span.start)
            elsewhere.append(f"{place}: note: {printable(related.message)}")
    return "\n".join([_heading(remark, path), *excerpt(lines, marks), *elsewhere])


def render_summary(reports: Sequence[FileReport], failed: int = 0, known: int = 0) -> str:
    """Such as `3 loops in 1 file: 2 parallel, 1 unknown. 1 data race.`"""
    verdicts = Counter(e.verdict for report in reports for e in report.loops if not e.optimized)
    summary = f"{counted(verdicts.total(), 'loop')} in {counted(len(reports), 'file')}"
    if verdicts:
        summary += ": " + ", ".join(
            style(f"{verdicts[verdict]} {verdict}", fg=VERDICT_COLOURS[verdict])
            for verdict in Verdict
            if verdicts[verdict]
        )
    sentences = [f"{summary}."]
    if races := sum(len(report.races) for report in reports):
        sentences.append(style(f"{counted(races, 'data race')}.", fg="yellow", bold=True))
    if stale := sum(len(report.stale_fixes) for report in reports):
        phrase = "1 stale fix" if stale == 1 else f"{stale} stale fixes"
        sentences.append(style(f"{phrase}.", fg="yellow", bold=True))
    warnings = [each for report in reports for each in report.warnings]
    if ignored := sum(each.code is Code.IGNORED_DIRECTIVE for each in warnings):
        sentences.append(style(f"{counted(ignored, 'ignored directive')}.", fg="yellow", bold=True))
    if calls := sum(each.code is Code.BROKEN_RESTRICT for each in warnings):
        phrase = "1 call breaks" if calls == 1 else f"{calls} calls break"
        sentences.append(style(f"{phrase} 'restrict'.", fg="yellow", bold=True))
    if known:
        sentences.append(f"{counted(known, 'known warning')} in the baseline.")
    if broken := sum(not report.compiles for report in reports):
        sentences.append(style(f"{counted(broken, 'file')} did not compile.", fg="red", bold=True))
    if failed:
        sentence = f"{counted(failed, 'more file')} could not be analysed."
        sentences.append(style(sentence, fg="red", bold=True))
    return " ".join(sentences)


def location(path: str, position: Position) -> str:
    return f"{printable(path)}:{position.line}:{position.column}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


@dataclass(frozen=True, slots=True)
class Underline:
    span: Span
    symbol: str
    colour: str
    label: str = ""


def excerpt(lines: Sequence[bytes], marks: Sequence[Underline]) -> Iterator[str]:
    """Each marked line once, in order. A span of several lines is marked on its first."""
    marks = sorted(
        (mark for mark in marks if mark.span.start.line >= 1), key=lambda mark: mark.span.start
    )
    width = max([4, *(len(str(mark.span.start.line)) + 1 for mark in marks)])

    def gutter(number: int | str) -> str:
        return style(f"{number:>{width}} |", dim=True)

    def window(mark: Underline) -> tuple[int, int]:
        number = mark.span.start.line
        return number, _window_start(_line(lines, number), mark.span.start.column - 1)

    for (number, first), group in groupby(marks, window):
        line = _line(lines, number)
        last = min(len(line), first + _BYTES_SHOWN)
        lead = _CUT if first else ""
        text = lead + _shown(line[first:last]) + (_CUT if last < len(line) else "")
        yield f"{gutter(number)} {text}".rstrip()
        for mark in group:
            start = mark.span.start.column - 1
            end = min(last, mark.span.end.column - 1) if mark.span.end.line == number else last
            indent = " " * _cells(lead + _shown(line[first:start]))
            underline = mark.symbol * max(1, _cells(_shown(line[start:end]).rstrip()))
            annotation = f"{underline} {printable(mark.label)}".rstrip()
            yield f"{gutter('')} {indent}{style(annotation, fg=mark.colour)}"


def _line(lines: Sequence[bytes], number: int) -> bytes:
    return lines[number - 1] if number <= len(lines) else b""


def _window_start(line: bytes, offset: int) -> int:
    """Where to start quoting a line, so that `offset` is in view even if the line is very long."""
    step = _BYTES_SHOWN // 2
    return 0 if len(line) <= _BYTES_SHOWN else max(0, (offset - step // 2) // step * step)


def _shown(text: bytes) -> str:
    decoded = text.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape")
    return printable(decoded.replace("\t", _TAB))


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
