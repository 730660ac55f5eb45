"""Finds the fix's run-time tests that never hold on the inputs, so that the new code is not run.

They are watched in a build of their own, which is not timed.
"""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.measure.harness import Harness, Inputs
from scoplens.results.changes import Edit
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.generated import ORIGINAL_NOTE
from scoplens.syntax.text import Text
from scoplens.syntax.tokens import Token, TokenKind, joined, matching, words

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


def _guards(data: bytes) -> Iterator[list[Token]]:
    text = Text(data)
    for token in text.tokens:
        if token.kind is TokenKind.DIRECTIVE:
            yield from _if_clause(words(data, token.start, token.end))
        elif token.text == ORIGINAL_NOTE:
            yield from _test_before_else(list(text.code[: text.index(token.start)]))


def _if_clause(line: list[Token]) -> Iterator[list[Token]]:
    texts = [token.text for token in line]
    if texts[1:3] == ["pragma", "omp"] and "if" in texts[:-1]:
        opening = texts.index("if") + 1
        first = opening + (3 if texts[opening + 2 : opening + 3] == [":"] else 1)
        if test := line[first : matching(line, opening)]:
            yield test


def _test_before_else(code: list[Token]) -> Iterator[list[Token]]:
    """The test of `if (test) { ... } else {`, where that is how the code ends."""
    if [token.text for token in code[-3:]] == ["}", "else", "{"]:
        brace = matching(code, len(code) - 3)
        if brace and code[brace - 1].text == ")" and (opening := matching(code, brace - 1)):
            yield code[opening + 1 : brace - 1]
