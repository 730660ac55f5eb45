"""Recognises a loop that runs one counter from a start to a bound in equal steps.

Also finds those among them that a compiler's OpenMP would miscount or reject.
"""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.fixes.arithmetic.ranges import MIRRORED, Comparator
from scoplens.fixes.editing.variables import assigned, is_sealed, set_by
from scoplens.results.reports import LoopReport, Verdict
from scoplens.syntax.c_types import Type
from scoplens.syntax.loops import LoopStatement, find_loop
from scoplens.syntax.nodes import Node, NodeKind, StorageClass, Variable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind
from scoplens.syntax.tree import Function
from scoplens.workspace import TranslationUnit

_MOST_DEFINITIONS = 4
"""How far a pointer is followed from one variable to the next."""
FOLDED = "the loop tests that an unsigned value is below 0, which gcc rejects under a directive"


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


def ends_on_element(function: Function, header: Header) -> bool:
    """Whether a pointer's bound lies a whole number of elements from its start.

        for (p = (struct record *)bytes; p < (struct record *)(bytes + size); p++)

    clang divides the distance by the size of an element, and takes it that nothing remains.
    """
    spelled = header.counter.type.unqualified.removesuffix("*").strip()
    element = Type(spelled, spelled)
    if header.relation == "!=" or (element.is_integer and "char" in spelled):
        return True
    end = _origin(function, header.bound, _MOST_DEFINITIONS)
    start = _origin(function, header.start or header.counter, _MOST_DEFINITIONS)
    if end == start and not (isinstance(end, Variable) and _is_reused(function, end)):
        return True
    # Numbers and pointers are aligned to their size, unless a cast has made the address.
    is_scalar = element.is_pointer or (element.is_arithmetic and "_Complex" not in spelled)
    values = _values(function, end) if isinstance(end, Variable) else [end]
    origins = (_origin(function, value, _MOST_DEFINITIONS) for value in values)
    is_cast = any(
        isinstance(e, Node) and e.kind in (NodeKind.CAST, NodeKind.CONVERSION) for e in origins
    )
    return is_scalar and not is_cast and _has_type(header.bound, header.counter.type)


def _origin(function: Function, pointer: Node | Variable, room: int) -> Node | Variable:
    """The variable or the expression from which whole elements lead to it."""
    if isinstance(pointer, Variable):
        values = _values(function, pointer)
        is_only = len(values) == 1 and pointer.storage is StorageClass.AUTOMATIC
        if is_only and room and pointer.type.is_pointer and is_sealed(function, pointer):
            return _origin(function, values[0], room - 1)
        return pointer
    inner = pointer.children[0] if pointer.children else None
    match pointer.kind, pointer.name:
        case NodeKind.REFERENCE, _ if pointer.variable:
            return _origin(function, pointer.variable, room)
        case NodeKind.PARENTHESES | NodeKind.LOAD | NodeKind.DECAY, _ if inner:
            return _origin(function, inner, room)
        case NodeKind.CONVERSION | NodeKind.CAST, _ if inner and _has_type(inner, pointer.type):
            return _origin(function, inner, room)
        case NodeKind.BINARY, "+" | "-" if inner and _has_type(inner, pointer.type):
            return _origin(function, inner, room)
        case NodeKind.UNARY, "&" if inner and inner.kind is NodeKind.SUBSCRIPT:
            return _origin(function, inner.children[0], room)
    return pointer


def _is_reused(function: Function, variable: Variable) -> bool:
    return variable.type.is_pointer and bool(_values(function, variable))


def _values(function: Function, variable: Variable) -> list[Node]:
    """What the function initialises it with, or gives it with `=`."""
    return [node.children[-1] for node in function.body.walk() if set_by(node) == variable]


def _has_type(node: Node, type_: Type | None) -> bool:
    return bool(node.type and type_ and node.type.unqualified == type_.unqualified)


def has_folded_test(unit: TranslationUnit, loop: LoopReport) -> bool:
    # A loop that can repeat has a counter, or it would not be parallel.
    """Whether gcc folds its test away, and then rejects it under a directive.

    #define N 0
    for (unsigned j = 0; j < N; j++)   // error: invalid controlling predicate
    """
    if loop.verdict is not Verdict.PARALLEL or loop.terms.counters:
        return False
    statement = find_loop(unit, loop.function, loop.span.start)
    test = statement.condition.bare if statement and statement.condition else None
    if test is None or test.name not in ("<", ">"):
        return False
    return any(each.type and "unsigned" in each.type.resolved for each in test.children)
