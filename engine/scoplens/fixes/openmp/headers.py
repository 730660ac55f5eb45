"""Recognises a loop that runs one counter from a start to a bound in equal steps."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.fixes.arithmetic.ranges import MIRRORED, Comparator
from scoplens.fixes.editing.variables import assigned
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Node, NodeKind, Variable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind


@dataclass(frozen=True, slots=True)
class Header:
    """`for (counter = start; counter relation bound; counter += sign * step)`."""

    counter: Variable
    start: Node | None
    """None if the counter is set before the loop."""
    relation: Comparator
    bound: Node
    sign: int
    step: Node | None
    """None for `++` and `--`."""
    advance: Node
    """The increment, which may be the last statement of the body."""


def read_header(loop: LoopStatement) -> Header | None:
    test = loop.condition
    if loop.node.kind is NodeKind.DO or test is None or test.kind is not NodeKind.BINARY:
        return None
    advance = loop.increment or _last_statement(loop)
    stepped = _stepped(advance) if advance else None
    if advance is None or stepped is None or test.name not in MIRRORED or test.name == "==":
        return None
    counter, sign, step = stepped
    (right, left), relation = test.children, MIRRORED[test.name]
    if _is(right, counter):
        left, right, relation = right, left, MIRRORED[relation]
    if not _is(left, counter) or relation[0] == (">" if sign > 0 else "<"):
        return None
    if any(counter in node.variables() for node in (right, step) if node):
        return None
    rest = [loop.body] if loop.increment else loop.body.children[:-1]
    if counter in assigned(*rest):
        return None
    start = _start(loop.init, counter) if loop.init else None
    if loop.init and start is None:
        return None
    return Header(counter, start, relation, right, sign, step, advance)


def _is(node: Node, counter: Variable) -> bool:
    """OpenMP wants the bare name, not even in parentheses."""
    while node.kind in (NodeKind.LOAD, NodeKind.CONVERSION):
        node = node.children[0]
    return node.kind is NodeKind.REFERENCE and node.variable == counter


def _last_statement(loop: LoopStatement) -> Node | None:
    """The statement that ends every iteration, if it can move to the header."""
    body, text = loop.body, loop.function.text
    if body.kind is not NodeKind.BLOCK or body.in_macro or not body.children or loop.continues:
        return None
    last = body.children[-1]
    if last.in_macro or not last.range or not body.range:
        return None
    if {node.variable for node in body.find(NodeKind.VARIABLE)} & set(last.variables()):
        return None
    before = text.token_before(last.range.start)
    around = text.tokens_in(Range(before.end if before else 0, body.range.end))
    return None if any(token.kind is TokenKind.DIRECTIVE for token in around) else last


def _stepped(advance: Node) -> tuple[Variable, int, Node | None] | None:
    if advance.target is None or advance.children[0].kind is not NodeKind.REFERENCE:
        return None
    counter = advance.children[0].variable
    if counter is None:
        return None
    if advance.name in ("++", "--"):
        return counter, 1 if advance.name == "++" else -1, None
    if advance.name in ("+=", "-="):
        return counter, 1 if advance.name == "+=" else -1, advance.children[1]
    value = advance.children[1]
    while value.kind is NodeKind.CONVERSION:
        value = value.children[0]
    if advance.name != "=" or value.kind is not NodeKind.BINARY or value.name not in ("+", "-"):
        return None
    left, right = value.children
    if _is(left, counter):
        return counter, 1 if value.name == "+" else -1, right
    return (counter, 1, left) if value.name == "+" and _is(right, counter) else None


def _start(init: Node, counter: Variable) -> Node | None:
    if init.kind is NodeKind.DECLARATION and len(init.children) == 1:
        declarator = init.children[0]
        if declarator.variable == counter and len(declarator.children) == 1:
            value = declarator.children[0]
            plain = value.kind is not NodeKind.INITIALIZERS and counter not in value.variables()
            return value if plain else None
    if init.kind is NodeKind.ASSIGNMENT and init.name == "=" and _is(init.children[0], counter):
        return init.children[1]
    return None
