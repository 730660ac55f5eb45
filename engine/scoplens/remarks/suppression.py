"""Suppression comments, such as `// scoplens: ignore[may-alias]`: their reach and their making."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from scoplens.results.changes import Edit
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, FileReport, Remark, Severity
from scoplens.syntax.directives import pragmas_before
from scoplens.syntax.edits import insertion
from scoplens.syntax.extents import function_ranges
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.text import Text, text_of
from scoplens.syntax.tokens import Token, TokenKind
from scoplens.toolchain.flags import dialect
from scoplens.workspace import TranslationUnit

_ADDRESSED = re.compile(r"/[/*][\s/*!]*scoplens\s*:\s*(?=ignore|disable|suppress)")
_REQUEST = re.compile(r"ignore(?P<file>-file)?(?:\s*\[(?P<codes>[^\]]*)\]|(?![\w-]|\s*[\[(=]))")
_FORM = "Write 'scoplens: ignore[CODE, ...]', or 'ignore-file' for the whole file."


@dataclass(frozen=True, slots=True)
class _Suppression:
    codes: frozenset[Code]
    places: tuple[Span, ...]

    def covers(self, remark: Remark) -> bool:
        places = (remark.span.start, remark.loop or remark.span.start)
        return remark.code in self.codes and any(
            place in span for place in places for span in self.places
        )


def with_suppressions(text: Text, report: FileReport) -> FileReport:
    """Marks the remarks that a comment silences, and adds one on each faulty comment."""
    if b"scoplens" not in text.data:
        return report
    suppressions, faults = _read(text, report)
    remarks = _marked(suppressions, report.remarks)
    ordered = sorted([*remarks, *faults], key=lambda remark: remark.span.start)
    return replace(report, remarks=tuple(ordered))


def silenced(text: Text, report: FileReport, remarks: Iterable[Remark]) -> Iterator[Remark]:
    """Marks those of some further remarks that a comment silences."""
    return _marked(_read(text, report)[0], remarks)


def _marked(suppressions: list[_Suppression], remarks: Iterable[Remark]) -> Iterator[Remark]:
    for remark in remarks:
        is_covered = any(suppression.covers(remark) for suppression in suppressions)
        yield replace(remark, suppressed=True) if is_covered else remark


def _read(text: Text, report: FileReport) -> tuple[list[_Suppression], list[Remark]]:
    suppressions = []
    faults: list[Remark] = []
    for comment in text.tokens:
        if comment.kind is not TokenKind.COMMENT or not (start := _ADDRESSED.match(comment.text)):
            continue
        request = _REQUEST.match(comment.text, start.end())
        codes, complaints = _codes(request["codes"]) if request else (frozenset(), [_FORM])
        is_for_file = request and request["file"]
        places = (_lines(1, len(text.data)),) if is_for_file else _reach(text, report, comment)
        suppressions.append(_Suppression(codes, places))
        faults += (
            Remark(Code.INVALID_SUPPRESSION, text.span(comment), message, Severity.INFORMATION)
            for message in complaints
        )
    return suppressions, faults


def suppressing_edit(unit: TranslationUnit, remark: Remark) -> Edit:
    start = text_of(unit).offset(remark.loop or remark.span.start)
    return comments_above(unit, start, [f"ignore[{remark.code}]"])


def comments_above(unit: TranslationUnit, start: int, requests: Sequence[str]) -> Edit:
    """A comment to scoplens for each, above the loop at that offset and its directives."""
    text = text_of(unit)
    if not _has_own_line(text, start):
        return insertion(start, "".join(f"/* scoplens: {each} */ " for each in requests))
    form = "// scoplens: {}" if dialect(unit.options.flags).has_c99 else "/* scoplens: {} */"
    lines = (text.indentation(start) + form.format(e) + text.newline(start) for e in requests)
    line = "".join(lines)
    for pragma in reversed(pragmas_before(text, start)):
        is_adjacent = not text.data[pragma.end : start].strip()
        if is_adjacent and text[pragma].startswith("#") and _has_own_line(text, pragma.start):
            start = pragma.start
    return insertion(text.line_start(start), line)


def _has_own_line(text: Text, offset: int) -> bool:
    is_spliced = text.data[: text.line_start(offset)].rstrip().endswith(b"\\")
    return text.starts_line(offset) and not is_spliced


def _codes(listed: str | None) -> tuple[frozenset[Code], list[str]]:
    """The codes between the brackets, all if there are no brackets; and what is wrong with them."""
    if listed is None:
        return frozenset(Code), []
    names = listed.replace(",", " ").split()
    known = frozenset(code for code in Code if code in names)
    return known, [_unknown(name) for name in names if name not in known] if names else [_FORM]


def _unknown(name: str) -> str:
    guesses = [f" Did you mean '{code}'?" for code in get_close_matches(name, list(Code), n=1)]
    return "".join([f"There is no remark code {name!r} to ignore.", *guesses])


def _reach(text: Text, report: FileReport, comment: Token) -> tuple[Span, ...]:
    """The comment's line of code, or else the next; and a loop, fix or function there."""
    first = last = text.position(comment.start).line
    before, after = text.token_before(comment.start), text.token_after(comment.end)
    if after and not (before and text.position(before.end).line == first):
        last = text.position(after.start).line
    blocks = [*(loop.span for loop in report.loops), *map(text.span, function_ranges(text))]
    fixes = (e.range for e in blocks_of(text) if after and text.token_after(e.start) == after)
    starting = (span for span in blocks if span.start.line == last)
    return (_lines(first, last), *starting, *map(text.span, fixes))


def _lines(first: int, last: int) -> Span:
    return Span(Position(first, 0), Position(last + 1, 0))
