"""The variable that keeps the outcome of a scan which has been lifted out of a loop.

int scanned = -1; /* The outcome of the scan in this loop, once it has run. */
for (int t = 0; t < steps; t++) {
  ...
    if (scanned < 0) {
      ...
      scanned = apart;
    }
    apart = scanned;
"""

from __future__ import annotations

from collections.abc import Sequence

from scoplens.results.changes import Edit
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.extents import LOOP_WORDS, function_ranges, statement_at
from scoplens.syntax.generated import FixBlock
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import TokenKind

NOTE = "/* The outcome of the scan in this loop, once it has run. */"
UNCLEAR = 99
"""More loops than any scan is lifted out of."""
_USES = 4
"""Its declaration, its test, and an assignment each way."""
_ENDS = ("{", "}", ";")


def declaration(name: str) -> str:
    return f"int {name} = -1; {NOTE}"


def unwrapped(scan: Sequence[str]) -> tuple[str | None, list[str]]:
    """The variable that the words of a scan's `if` use, and those words as they are without it."""
    flag, name = scan[2], scan[-3]
    opening = ["if", "(", name, "<", "0", ")", "{"]
    closing = [name, "=", flag, ";", "}", flag, "=", name, ";", "}"]
    if list(scan[5:12]) == opening and list(scan[-10:]) == closing:
        return name, [*scan[:5], *scan[12:-10], "}"]
    return None, list(scan)


def lifted_over(text: Text, block: FixBlock) -> int:
    """How many loops keep the outcome of its scan. `UNCLEAR` if an edit has made that unclear."""
    scans = (text.code_in(each.range) for each in block.beside if each.word == "scan")
    name = next(filter(None, (unwrapped([e.text for e in scan])[0] for scan in scans)), None)
    if name is None:
        return 0
    whole = next((e for e in function_ranges(text) if block.range.start in e), block.range)
    before = text.code_in(Range(whole.start, block.range.start))
    words = [each.text for each in before]
    at = words.index(name) if name in words else 0
    if words[at - 1 : at + 5] != ["int", name, "=", "-", "1", ";"] or words[at - 2] not in _ENDS:
        return UNCLEAR
    # A pasted copy of the fix would take this scan's outcome for that of its own.
    if sum(each.text == name for each in text.code_in(whole)) != _USES:
        return UNCLEAR
    loops = (statement_at(text, e.start) for e in before[at:] if e.text in LOOP_WORDS)
    return sum(each is not None and block.range.start in each.range for each in loops)


def without_unused_outcomes(text: Text) -> Text:
    edits = []
    for at, comment in enumerate(text.tokens if b"outcome" in text.data else ()):
        own = text.tokens[max(at - 6, 0) : at] if comment.kind is TokenKind.COMMENT else ()
        words = [each.text for each in own]
        if words[:1] + words[2:] != ["int", "=", "-", "1", ";"]:
            continue
        if (before := text.token_before(own[0].start)) is None or before.text not in _ENDS:
            continue
        whole = next((each for each in function_ranges(text) if comment.start in each), Range(0, 0))
        uses = sum(each.text == words[1] for each in text.code_in(whole))
        if uses == 1 and comment.text.replace("*", "").split() == NOTE.replace("*", "").split():
            start, end = own[0].start, comment.end
            if text.starts_line(start) and text.ends_line(end):
                start, end = text.line_start(start), text.line_end(end) + len(text.newline(end))
            edits.append(Edit(start, end, b""))
    return Text(apply_edits(text.data, edits)) if edits else text
