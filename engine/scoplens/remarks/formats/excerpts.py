"""Quotes source lines, with marks under the places that a remark is about."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from click import style

from scoplens.remarks.formats.terminal import printable
from scoplens.results.places import Span

_TAB = "    "
_BYTES_SHOWN = 160
_CUT = "..."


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
