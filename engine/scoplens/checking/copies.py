"""The verdicts of the user's copy of a loop, where a guard that always holds makes it dead code.

    if (N == 1024) { ... } else { /* The original loop. */ for (...) ... }

Such a copy is judged in a text whose guard and derived copy are blank, so its places stay the same.
"""

from __future__ import annotations

import re
from dataclasses import replace

from scoplens.checking.selective import verdicts_of
from scoplens.results.changes import Edit
from scoplens.results.reports import Code, FileReport, Verdict
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.generated import FixBlock, blocks_of, outermost
from scoplens.syntax.text import Range, Text, text_of
from scoplens.workspace import TranslationUnit


def with_dead_copies(unit: TranslationUnit, report: FileReport) -> FileReport:
    text = text_of(unit)
    dead = outermost([each for each in blocks_of(text) if _is_dead(text, report, each)])
    if not dead:
        return report
    wholes = [text.span(each.range) for each in dead]
    functions = frozenset(
        e.function for e in report.loops if any(e.span.start in w for w in wholes)
    )
    blank = unit.with_text(
        apply_edits(unit.source.text, (e for b in dead for e in _blanks(text, b)))
    )
    alone = verdicts_of(blank, lambda function, _: function in functions)
    judged = {
        each.span.start: each for each in alone.loops if any(each.span.start in w for w in wholes)
    }
    loops = [*(each for each in report.loops if each.span.start not in judged), *judged.values()]
    remarks = (e for e in report.remarks if e.loop not in judged or e.code is Code.DATA_RACE)
    return replace(
        report, loops=tuple(sorted(loops, key=lambda e: e.span.start)), remarks=tuple(remarks)
    )


def _is_dead(text: Text, report: FileReport, block: FixBlock) -> bool:
    if block.copy is None or block.is_remainder:
        return False
    whole, copy = text.span(block.range), text.span(block.copy)
    loops = [each for each in report.loops if each.span.start in whole]
    own = [each for each in loops if each.span.start in copy]
    return bool(loops) and (not own or own[0].verdict is Verdict.UNKNOWN)


def _blanks(text: Text, block: FixBlock) -> list[Edit]:
    """From the guard's `if` to its `else`. Preprocessor lines other than directives stay."""
    assert block.copy
    tokens = text.code_in(Range(block.start, block.copy.start))
    first = next((each for each in tokens if each.text == "if"), None)
    if first is None or [each.text for each in tokens[-2:]] != ["else", "{"]:
        return []
    found = text.tokens_in(Range(first.start, tokens[-2].end))
    return [
        Edit(each.start, each.end, re.sub(rb"[^\r\n]", b" ", text.data[each.start : each.end]))
        for each in found
        if not re.match(r"#\s*(if|el|endif)", each.text)
    ]
