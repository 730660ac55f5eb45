"""Whether a fix that was made for one build of a file is also the one that another build gives."""

from __future__ import annotations

from scoplens.results.changes import Action
from scoplens.results.reports import FileReport
from scoplens.syntax.extents import function_ranges
from scoplens.syntax.records import without_records
from scoplens.syntax.text import Text


def agrees(action: Action, before: bytes, ours: bytes, theirs: bytes, report: FileReport) -> bool:
    """`report` and `theirs` are the other build's. It has no say where it compiles no loop."""
    if action in (Action.RESTRICT, Action.REFRESH, Action.REVERT):
        return without_records(ours) == without_records(theirs)
    old = Text(before)
    ranges, starts = function_ranges(old), [old.offset(each.span.start) for each in report.loops]
    first, second = _functions(ours), _functions(theirs)
    is_outside = any(all(start not in each for each in ranges) for start in starts)
    if is_outside or not len(ranges) == len(first) == len(second):
        return without_records(ours) == without_records(theirs)
    compiled = (n for n, each in enumerate(ranges) if any(start in each for start in starts))
    return all(first[n] == second[n] for n in compiled)


def _functions(data: bytes) -> list[str]:
    text = Text(without_records(data))
    return [text[each] for each in function_ranges(text)]
