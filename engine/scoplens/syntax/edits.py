"""Making and applying edits that fit their file: its indentation and its line ends."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from scoplens.results.changes import Edit
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import decode, encode

_LINE_BREAK = re.compile(r"(\r\n|\r|\n)")


def insertion(offset: int, text: str) -> Edit:
    return Edit(offset, offset, encode(text))


def replacement(part: Range, text: str) -> Edit:
    return Edit(part.start, part.end, encode(text))


def in_order(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Sorted by place, insertions at one offset as given. Edits that overlap are a ValueError."""
    ordered = tuple(sorted(edits, key=lambda edit: (edit.start, edit.end)))
    for first, second in pairwise(ordered):
        if first.end > second.start:
            raise ValueError(f"two edits overlap at offset {second.start}")
    return ordered


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    parts = []
    done = 0
    for edit in in_order(edits):
        parts += [data[done : edit.start], edit.text]
        done = edit.end
    return b"".join([*parts, data[done:]])


def edited(text: Text, part: Range, edits: Iterable[Edit]) -> str:
    """The text of a range, after edits that lie within it."""
    moved = (Edit(edit.start - part.start, edit.end - part.start, edit.text) for edit in edits)
    return decode(apply_edits(text.data[part.start : part.end], moved))


def moved_offset(offset: int, edits: Iterable[Edit]) -> int:
    """Where the byte at an offset is after the edits; the start of the one that replaces it."""
    shift = 0
    for edit in in_order(edits):
        if edit.end > offset:
            return min(edit.start, offset) + shift
        shift += len(edit.text) - (edit.end - edit.start)
    return offset + shift


def moved_range(part: Range, edits: Sequence[Edit]) -> Range:
    """Where a statement is after the edits, with all of an edit that replaces one of its ends."""
    replaced = next((edit for edit in edits if edit.start < part.end <= edit.end), None)
    end = replaced.end if replaced else part.end - 1
    return Range(moved_offset(part.start, edits), moved_offset(end, edits))


def vicinity(text: Text, edits: Sequence[Edit]) -> Range:
    """A range around the edits that has the same tokens if it is read on its own."""
    first, last = min(each.start for each in edits), max(each.end for each in edits)
    earlier = reversed(text.tokens_in(Range(0, first)))
    start = next((text.line_start(e.start) for e in earlier if text.starts_line(e.start)), 0)
    following = text.code[text.index(last) + 1 :][:1]
    return Range(start, following[0].end if following else len(text.data))


def indented(statement: str, extra: str) -> str:
    """The statement with `extra` before each of its lines but the first.

    Empty lines and preprocessor lines at the margin stay as they are, as do lines after a splice,
    which may be inside a string.
    """
    parts = _LINE_BREAK.split(statement)
    for index in range(2, len(parts), 2):
        line = parts[index]
        spliced = parts[index - 2].rstrip(" \t").endswith("\\")
        if line.strip() and not line.startswith("#") and not spliced:
            tabs = len(line) - len(line.lstrip("\t"))
            parts[index] = line[:tabs] + extra + line[tabs:]
    return "".join(parts)


def indent_unit(text: Text, part: Range) -> str:
    """One level of indentation as the range has it, or else as the file has it."""
    for tokens in (text.code_in(part), text.code):
        starts = [
            (text.indentation(token.start), before.text if before else "")
            for before, token in zip((None, *tokens), tokens, strict=False)
            if before is None or text.starts_line(token.start)
        ]
        steps = Counter(
            inner[len(outer) :]
            for (outer, _), (inner, opener) in pairwise(starts)
            if opener in ("{", ")", "do", "else") and inner != outer and inner.startswith(outer)
        )
        if steps:
            return steps.most_common(1)[0][0]
    return "    "
