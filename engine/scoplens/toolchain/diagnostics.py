"""Turns clang's error output into remarks at places in the buffer."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from scoplens.limits import FileLimitError
from scoplens.results.inputs import Source
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, FileReport, Related, Remark, Severity
from scoplens.toolchain.buffers import MAIN_FILE

DIAGNOSTIC_FLAGS = (
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
    "-fno-diagnostics-fixit-info",
    "-fno-diagnostics-show-option",
    "-fdiagnostics-print-source-range-info",
    "-fdiagnostics-show-note-include-stack",
    "-fmessage-length=0",
)
"""The flags under which clang prints what `read_errors` reads."""

_DIAGNOSTIC = re.compile(
    r"(?:(?P<file>.+?):(?P<line>\d+):(?P<column>\d+):(?:(?:\{[\d:-]+\})+:)? |[^:]+: )??"
    r"(?P<level>error|fatal error|warning|note): (?P<message>.*)"
)
_RANGE_END = re.compile(r"\{\d+:\d+-(\d+):(\d+)\}")
_INCLUDED_FROM = re.compile(r"In file included from (?P<file>.+):(?P<line>\d+):")
_TOKEN = re.compile(rb"""[\w$\x80-\xff]+|"[^"]*"|.?""")
_START = Position(1, 1)


def read_errors(output: str, source: Source) -> tuple[Remark, ...]:
    """The errors in clang's output, with their notes as related locations."""
    lines = source.text.splitlines()
    errors: list[Remark] = []
    include = Span.at(_START)
    starts_stack = True
    for text in output.split("\n"):
        # clang prints the chain of includes only when it changes, with the outermost first.
        if included := _INCLUDED_FROM.fullmatch(text):
            if starts_stack:
                # The rest of a file that includes the buffer is read after the buffer's last line.
                in_buffer = included["file"] == MAIN_FILE and int(included["line"]) <= len(lines)
                include = _line_span(lines, int(included["line"])) if in_buffer else Span.at(_START)
            starts_stack = False
            continue
        starts_stack = True
        found = _DIAGNOSTIC.fullmatch(text)
        if found is None or found["level"] == "warning" or "too many errors emitted" in text:
            continue
        message = found["message"].replace(MAIN_FILE, source.path.name)
        place = _place(found, message, lines, source.path)
        if found["level"] != "note":
            errors.append(_error(message, place, include))
        elif errors and place:
            errors[-1] = replace(errors[-1], related=(*errors[-1].related, place))
    return tuple(errors)


def unlocated_error(message: str, code: Code = Code.COMPILE_ERROR) -> Remark:
    return Remark(code, Span.at(_START), message, Severity.ERROR)


def _error(message: str, place: Related | None, include: Span) -> Remark:
    if place is None:
        return unlocated_error(message)
    if place.path is None:
        return Remark(Code.COMPILE_ERROR, place.span, message, Severity.ERROR)
    message = f"in an included file: {message}"
    return Remark(Code.COMPILE_ERROR, include, message, Severity.ERROR, (place,))


def _place(found: re.Match[str], message: str, lines: list[bytes], path: Path) -> Related | None:
    """Where a diagnostic points; None if not into a file, as for a bad flag."""
    file = found["file"]
    if file is None or (file.startswith("<") and file != MAIN_FILE):
        return None
    start = Position(int(found["line"]), int(found["column"]))
    ranges = _RANGE_END.findall(found.string, 0, found.start("level"))
    end = max([start, *(Position(int(line), int(column)) for line, column in ranges)])
    if file != MAIN_FILE:
        return Related(Span(start, end), message, os.path.normpath(path.parent / file))
    line = b"".join(lines[start.line - 1 : start.line])
    token = _TOKEN.match(line[start.column - 1 :])
    token_end = Position(start.line, start.column + (token.end() if token else 0))
    return Related(Span(start, max(end, token_end)), message)


def _line_span(lines: list[bytes], number: int) -> Span:
    line = b"".join(lines[number - 1 : number]).rstrip()
    indent = len(line) - len(line.lstrip())
    return Span(Position(number, indent + 1), Position(number, len(line) + 1))


def limit_report(source: Source, error: FileLimitError) -> FileReport:
    """The whole report on a file that is past a limit."""
    return FileReport(str(source.path), (), (unlocated_error(str(error), Code.TOO_COMPLEX),))
