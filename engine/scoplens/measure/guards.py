"""Finds the fix's run-time tests that never hold on the inputs, so that the new code is not run.

They are watched in a build of their own, which is not timed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scoplens.measure.harness import Harness, Inputs
from scoplens.results.changes import Edit
from scoplens.syntax.clauses import parse_pragma
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.extents import tested_by
from scoplens.syntax.generated import ORIGINAL_NOTE, if_around, is_openmp
from scoplens.syntax.text import Text
from scoplens.syntax.tokens import Token, joined, words

_DECLARATION = b"int scoplens_guard(int, int);\n"


def failed_guards(harness: Harness, original: bytes, fixed: bytes, inputs: Inputs) -> list[str]:
    old = set(map(joined, _guards(original)))
    guards = sorted(
        (each for each in _guards(fixed) if joined(each) not in old), key=lambda each: each[0].start
    )
    if not guards:
        return []
    start = Text(fixed).line_start(0)
    edits = [Edit(start, start, _DECLARATION)]
    for number, tokens in enumerate(guards):
        first, end = tokens[0].start, tokens[-1].end
        edits.append(Edit(first, end, b"scoplens_guard(%d, !!(%b))" % (number, fixed[first:end])))
    outcome = harness.run(harness.build(apply_edits(fixed, edits)), inputs)
    return [joined(guards[number]) for number in outcome.failed_guards]


def _guards(data: bytes) -> Iterator[Sequence[Token]]:
    text = Text(data)
    for token in text.tokens:
        if is_openmp(token):
            for each in parse_pragma(text.directive_words(token)[2:]).clauses:
                if each.clause.name == "if" and each.items:
                    yield words(data, each.items[0].start, each.items[-1].end)
        elif token.text == ORIGINAL_NOTE and (versioned := if_around(text, token)):
            yield tested_by(text, versioned)
