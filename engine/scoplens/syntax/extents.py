"""Where a function or a statement ends, from its tokens. No macro inside its braces matters.

Unlike `structure.py`, it gives an answer for any text, such as one that is being edited.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scoplens.syntax.outline import called_names
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import CLOSERS, OPENERS, Token, TokenKind, matching
from scoplens.workspace import query

LOOP_WORDS = ("for", "while", "do")
SCAN_NOTE = "/* Scans the tables of the loop below. */"
"""Opens the block of the `if` in which a fix scans. That counts as one plain statement."""
SIZES_NOTE = "/* Tests the arrays of the loop below for overlap. */"
"""The same, for the `if` in which it names the sizes of arrays."""


@dataclass(frozen=True, slots=True)
class StatementExtent:
    word: str
    """Its first token, or `scan`."""
    range: Range
    branches: tuple[StatementExtent, ...] = ()
    """The body of a loop, or those of an `if`."""

    @property
    def inside(self) -> Range:
        """Without its braces, if it is a block."""
        is_block = self.word == "{"
        return Range(self.range.start + 1, self.range.end - 1) if is_block else self.range


def statements(text: Text, part: Range) -> Iterator[StatementExtent]:
    """Those that start in the range, up to a closing brace or to one that has no end."""
    at = text.index(part.start)
    while at < len(text.code) and text.code[at].start < part.end:
        if (found := _statement(text, at)) is None:
            return
        yield found
        at = text.index(found.range.end)


def statement_at(text: Text, offset: int) -> StatementExtent | None:
    return _statement(text, text.index(offset))


def up_to_loops(text: Text, statement: StatementExtent) -> Iterator[StatementExtent]:
    """The statement and those within it, in order, but for what lies in a loop."""
    yield statement
    if statement.word in ("{", "if"):
        inner = statement.branches if statement.word == "if" else statements(text, statement.inside)
        for each in inner:
            yield from up_to_loops(text, each)


def tested_by(text: Text, statement: StatementExtent) -> tuple[Token, ...]:
    """What stands in the parentheses of an `if`."""
    return text.code_in(Range(statement.range.start, statement.branches[0].range.start))[2:-1]


def opens_with(text: Text, block: StatementExtent, *notes: str) -> bool:
    """However a formatter has broken the note's lines."""
    opening = text.tokens_in(block.inside)[:1] if block.word == "{" else ()
    return any(re.findall(r"\w+", t.text) == re.findall(r"\w+", e) for t in opening for e in notes)


def first_loop(text: Text, part: Range) -> int | None:
    return next((t.start for t in text.code_in(part) if t.text in LOOP_WORDS), None)


def with_last_comment(text: Text, end: int) -> int:
    """Past the comments that follow the offset on its line, if nothing else does."""
    rest = text.tokens_in(Range(end, text.line_end(end)))
    return rest[-1].end if rest and all(t.kind is TokenKind.COMMENT for t in rest) else end


def _statement(text: Text, first: int) -> StatementExtent | None:
    code, word = text.code, _word(text, first)
    if not word or word in CLOSERS:
        return None
    branches: list[StatementExtent | None] = []
    last: int | None = None
    if word == "{":
        last = matching(code, first)
    elif word == "do":
        branches.append(body := _statement(text, first + 1))
        last = _simple_end(text, text.index(body.range.end)) if body else None
    elif word in ("if", "for", "while", "switch") and _word(text, first + 1) == "(":
        closing = matching(code, first + 1)
        branches.append(body := _statement(text, closing + 1) if closing else None)
        if body and word == "if" and _word(text, text.index(body.range.end)) == "else":
            branches.append(body := _statement(text, text.index(body.range.end) + 1))
        last = text.index(body.range.end) - 1 if body else None
    elif (prefixed := _after_prefix(text, first)) and (inner := _statement(text, prefixed)):
        last = text.index(inner.range.end) - 1
    else:
        last = _simple_end(text, first)
    if last is None:
        return None
    then = branches[0] if word == "if" and branches else None
    if then and opens_with(text, then, SCAN_NOTE, SIZES_NOTE):
        word, branches = "scan", []
    return StatementExtent(
        word, Range(code[first].start, code[last].end), tuple(filter(None, branches))
    )


def _after_prefix(text: Text, first: int) -> int | None:
    """Where the statement starts that follows a label, a `_Pragma` or a macro such as `FOR(i)`."""
    if not text.code[first].is_identifier:
        return None
    if _word(text, first + 1) == ":":
        return first + 2
    closing = matching(text.code, first + 1) if _word(text, first + 1) == "(" else None
    if closing is None or closing + 1 == len(text.code):
        return None
    following = text.code[closing + 1]
    if following.text == "{" or text.code[first].text == "_Pragma":
        return closing + 1
    margins = [len(text.indentation(each.start)) for each in (text.code[first], following)]
    is_indented = text.starts_line(following.start) and margins[1] > margins[0]
    return closing + 1 if following.kind is TokenKind.NAME and is_indented else None


def _simple_end(text: Text, first: int) -> int | None:
    """Its `;`, or the end of a macro that has the `;` within it."""
    at: int | None = first
    while at is not None and (word := _word(text, at)) != ";":
        if not word or word in CLOSERS or (at > first and _follows_macro(text, first, at)):
            return at - 1 if at > first else None
        at = matching(text.code, at) if word in OPENERS else at
        at = None if at is None else at + 1
    return at


def _follows_macro(text: Text, first: int, at: int) -> bool:
    code = text.code
    is_call = code[first].is_identifier and code[at - 1].text == ")"
    is_next = code[at].kind is TokenKind.NAME and text.starts_line(code[at].start)
    return is_call and is_next and matching(code, at - 1) == first + 1


def _word(text: Text, index: int) -> str:
    return text.code[index].text if index < len(text.code) else ""


@query(keep=8)
def function_ranges(text: Text) -> tuple[Range, ...]:
    """Each outermost pair of braces, from the start of its declaration. Types are among them."""
    found = []
    start: int | None = None
    depth = 0
    branches: list[list[int]] = []
    """For each open #if, the depth before it and after each of its branches."""
    after_literal = False
    for token in text.tokens:
        if token.kind is TokenKind.DIRECTIVE:
            # Each branch of an #if may open the same brace, or one alone may open or close it.
            name = text.directive_name(token)
            if name.startswith("if"):
                branches.append([depth])
            elif name.startswith("el") and branches:
                branches[-1].append(depth)
                depth = branches[-1][0]
            elif name == "endif" and branches:
                before, *ends = branches.pop()
                depth = next((end for end in (depth, *ends) if end != before), depth)
        elif token.kind is not TokenKind.COMMENT:
            start = token.start if start is None else start
            is_extern_c = after_literal and not depth
            if token.text == "{" and not is_extern_c:
                depth += 1
            elif token.text == "}" and depth:
                depth -= 1
                if not depth:
                    found.append(Range(start, token.end))
            if not depth and token.text in ("{", "}", ";"):
                start = None
            after_literal = token.kind is TokenKind.LITERAL
    return tuple(found)


def named_functions(text: Text) -> list[tuple[str, Range]]:
    """The definitions among `function_ranges`, with their names."""
    found = []
    end = 0
    for part in function_ranges(text):
        opening = next(each for each in text.code_in(part) if each.text == "{")
        # From the last function on, since a K&R definition has a `;` after its name.
        head = text.code_in(Range(end, opening.start))
        if head and head[-1].text in (")", ";") and (names := list(called_names(head))):
            found.append((names[-1], part))
        end = part.end
    return found
