"""Where a file's functions start and end, going by its braces alone."""

from __future__ import annotations

from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import TokenKind
from scoplens.workspace import query


@query(keep=8)
def function_ranges(text: Text) -> tuple[Range, ...]:
    """Each outermost pair of braces, from the start of its declaration. Types are among them."""
    found = []
    start: int | None = None
    depth = 0
    depths_at_if: list[int] = []
    after_literal = False
    for token in text.tokens:
        if token.kind is TokenKind.DIRECTIVE:
            # Each branch of an #if may open the same brace.
            name = text.directive_name(token)
            if name.startswith("if"):
                depths_at_if.append(depth)
            elif name.startswith("el") and depths_at_if:
                depth = depths_at_if[-1]
            elif name == "endif" and depths_at_if:
                depths_at_if.pop()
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
