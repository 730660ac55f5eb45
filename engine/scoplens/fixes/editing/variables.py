"""What the text alone shows about a variable in and around a loop."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from scoplens.fixes.context import Context, Refusal
from scoplens.results.reports import LoopReport
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import LOOPS, Node, NodeKind, StorageClass, Variable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind
from scoplens.syntax.tree import Function


def named(loop: LoopStatement, name: str) -> Variable | None:
    """The variable of that name that the loop uses and its body does not declare."""
    in_header = [node.variable for node in loop.init.find(NodeKind.VARIABLE)] if loop.init else []
    candidates = (*in_header, *loop.outer_variables)
    return next((each for each in candidates if each and each.name == name), None)


def written_names(report: LoopReport) -> set[str]:
    """The outer variables that the analysis finds written, through pointers and calls too."""
    return {
        *(each.name for each in report.private),
        *(each.name for each in report.reductions),
        *(each.name for each in report.terms.counters),
    }


def is_local(variable: Variable) -> bool:
    return variable.storage in (StorageClass.AUTOMATIC, StorageClass.PARAMETER)


def references(node: Node, variable: Variable) -> Iterator[Node]:
    return (each for each in node.find(NodeKind.REFERENCE) if each.variable == variable)


def root(lvalue: Node) -> Variable | None:
    """`s` for `s`, `s.x` or `s.a[i]`; None for what lies behind a pointer."""
    node = lvalue.bare
    while node.kind in (NodeKind.MEMBER, NodeKind.SUBSCRIPT):
        base = node.children[0].bare
        if node.kind is NodeKind.SUBSCRIPT and not (base.type and base.type.is_array):
            return None
        node = base
    return node.variable if node.kind is NodeKind.REFERENCE else None


def set_by(node: Node) -> Variable | None:
    """The variable to which an initializer or a plain `=` gives the node's last child."""
    if not node.children or not (node.kind is NodeKind.VARIABLE or node.name == "="):
        return None
    return node.variable or (node.target.variable if node.target else None)


def assigned(*nodes: Node | None) -> set[Variable]:
    """The variables that these assign by name, in whole or in part."""
    targets = (each.target for node in nodes if node for each in node.walk())
    return {variable for target in targets if target and (variable := root(target))}


def addresses(function: Function, variable: Variable) -> Iterator[Node]:
    """The expressions that yield a pointer into the variable, other than to subscript it."""
    for node in references(function.body, variable):
        while user := function.user(node):
            outer = function.user(user)
            if user.kind is NodeKind.MEMBER:
                node = user
            elif user.kind is NodeKind.DECAY and outer and _dereferences(outer):
                node = outer
            else:
                if user.kind is NodeKind.DECAY or user.is_unary("&"):
                    yield user
                break


def _dereferences(node: Node) -> bool:
    return node.kind in (NodeKind.SUBSCRIPT, NodeKind.ARROW) or node.is_unary("*")


def is_sealed(function: Function, variable: Variable) -> bool:
    """Whether only its own name can read or change it."""
    return is_local(variable) and next(addresses(function, variable), None) is None


def is_stable(loop: LoopStatement, expression: Node) -> bool:
    """Whether its value is the same anywhere in the loop, whatever the loop's pointers hold."""
    if expression.has_side_effects():
        return False
    changed = assigned(loop.node) | set(loop.declared)
    for load in expression.find(NodeKind.LOAD):
        variable = root(load.children[0])
        if variable is None or variable in changed:
            return False
        if "const" not in variable.type.qualifiers and not is_sealed(loop.function, variable):
            return False
    return True


def may_have_value(loop: LoopStatement, variable: Variable) -> bool:
    """Whether anything may have set the variable by the time the loop's first test is made."""
    function = loop.function
    declaration = function.declaration(variable)
    if variable.storage is not StorageClass.AUTOMATIC or not declaration or declaration.children:
        return True
    if any(function.body.find(NodeKind.LABEL)):
        return True
    if any(variable not in outer.declared for outer in loop.enclosing):
        return True
    for node in function.body.walk():
        if node is loop.node:
            return bool(loop.init and variable in loop.init.variables())
        if node.kind is NodeKind.REFERENCE and node.variable == variable:
            return True
    return True


def check_no_leftovers(loop: LoopStatement, tests: Iterable[str]) -> None:
    """That no test reads a variable which another loop writes, and this one has no use for.

    A directive on that other loop would not keep its value.
    """
    function = loop.function
    own = {loop.node, *loop.node.walk(), *function.ancestors(loop.node)}
    written = assigned(*(node for node in function.body.find(*LOOPS) if node not in own))
    visible = function.visible(loop.node)
    words = set(re.findall(r"(?<![\w.>])\w+", " ".join(tests)))
    read = (each for each in written if each.name in words and visible.get(each.name) == each)
    if stale := sorted(each.name for each in read if not _is_live(loop, each)):
        raise Refusal(f"a test would read what another loop left in '{stale[0]}'")


def _is_live(loop: LoopStatement, variable: Variable) -> bool:
    if any(variable in assigned(outer.increment) for outer in loop.enclosing):
        return True
    try:
        _sets(loop.node, variable)
    except _ReadFirst:
        return True
    return False


def value_on_entry(loop: LoopStatement, variable: Variable) -> Node | None:
    """The expression that the statements just before the loop leave in it."""
    block = loop.function.parent(loop.node)
    if not block or block.kind is not NodeKind.BLOCK or not is_sealed(loop.function, variable):
        return None
    for statement in reversed(block.children[: block.children.index(loop.node)]):
        if any(statement.find(NodeKind.LABEL, NodeKind.CASE)):
            return None
        if statement.name == "=" and statement.children[0].variable == variable:
            return statement.children[1]
        if variable in assigned(statement):
            return None
        for declarator in statement.children if statement.kind is NodeKind.DECLARATION else ():
            if declarator.variable == variable:
                return next(iter(declarator.children), None)
    return None


def constant_on_entry(context: Context, loop: LoopStatement, variable: Variable) -> Node | None:
    """That value, if it is a literal, no `#if` lies between, and constants are folded."""
    value = value_on_entry(loop, variable) if context.folds else None
    if not value or value.in_macro or not value.range or not loop.node.range:
        return None
    text = loop.function.text
    between = text.tokens_in(Range(value.range.start, loop.node.range.start))
    if any(t.kind is TokenKind.DIRECTIVE and text.directive_name(t) != "pragma" for t in between):
        return None
    return value if value.bare.kind is NodeKind.CONSTANT and value.bare.name.isdigit() else None


class _ReadFirst(Exception):
    """The variable may be read before it is set."""


def is_set_before_use(loop: LoopStatement, variable: Variable) -> bool:
    """Whether no iteration can read a value that it has not itself assigned."""
    try:
        _run_through(loop, variable)
    except _ReadFirst:
        return False
    return True


def is_always_set(loop: LoopStatement, variable: Variable) -> bool:
    """Whether, besides, every iteration assigns it."""
    return is_set_before_use(loop, variable) and not loop.continues and _run_through(loop, variable)


def _run_through(loop: LoopStatement, variable: Variable) -> bool:
    if loop.labels:
        raise _ReadFirst
    is_do = loop.node.kind is NodeKind.DO
    at_body = not is_do and _is_set_after([loop.condition], variable, False)
    after_body = _is_set_after([loop.body], variable, at_body)
    last = loop.condition if is_do else loop.increment
    return _is_set_after([last], variable, at_body if loop.continues else after_body)


def _is_set_after(nodes: Iterable[Node | None], variable: Variable, is_set: bool) -> bool:
    for node in nodes:
        if is_set:
            break
        if node is not None:
            is_set = _sets(node, variable)
    return is_set


def _sets(node: Node, variable: Variable) -> bool:
    """Whether the node surely assigns the variable, which is not yet set."""

    def run(*nodes: Node) -> bool:
        return _is_set_after(nodes, variable, False)

    parts = node.children
    if node.variable == variable or variable in node.sizes:
        raise _ReadFirst
    if node.kind is NodeKind.ASSIGNMENT and node.name == "=" and parts[0].bare.variable == variable:
        run(parts[1])
        return True
    if node.kind in (NodeKind.IF, NodeKind.CONDITIONAL):
        if run(parts[0]):
            return True
        branches = [run(branch) for branch in parts[1:]]
        return len(branches) == 2 and all(branches)
    if node.kind is NodeKind.BLOCK and any(part.kind is NodeKind.CASE for part in parts):
        is_set = False
        for part in parts:
            is_set = _is_set_after([part], variable, is_set and not any(part.find(NodeKind.CASE)))
        return False
    if node.kind in (*LOOPS, NodeKind.SWITCH, NodeKind.SIZEOF, NodeKind.OTHER) or node.name in (
        "&&",
        "||",
    ):
        surely = {NodeKind.FOR: 2, NodeKind.DO: 0, NodeKind.SIZEOF: 0, NodeKind.OTHER: 0}.get(
            node.kind, 1
        )
        if run(*parts[:surely]):
            return True
        for part in parts[surely:]:
            run(part)
        return False
    return run(*parts)
