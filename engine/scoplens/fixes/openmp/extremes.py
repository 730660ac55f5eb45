"""Names the operator of a `max` or `min` reduction.

clang starts each thread's `max` at the least finite value, and so never gives minus infinity. A
floating-point variable that may start there gets a reduction that the file declares.
"""

from __future__ import annotations

from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.editing.variables import assigned, is_sealed, named
from scoplens.results.terms import Reduction
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Node, NodeKind, Variable

_DECLARED = {"max": Helper.EXACT_MAX, "min": Helper.EXACT_MIN}
_LARGEST_FLOAT = 3.4e38


def declared_operator(loop: LoopStatement, reduction: Reduction) -> Helper | None:
    """None where OpenMP's own operator is right."""
    if reduction.operator not in _DECLARED or not reduction.reassociates:
        return None
    variable = named(loop, reduction.name) if reduction.is_variable else None
    return None if variable and _starts_finite(loop, variable) else _DECLARED[reduction.operator]


def _starts_finite(loop: LoopStatement, variable: Variable) -> bool:
    """Whether the statements before the loop leave a written number in it."""
    function = loop.function
    block = function.parent(loop.node)
    if not block or block.kind is not NodeKind.BLOCK or not is_sealed(function, variable):
        return False
    for statement in reversed(block.children[: block.children.index(loop.node)]):
        if any(statement.find(NodeKind.LABEL, NodeKind.CASE)):
            return False
        if statement.name == "=" and statement.children[0].variable == variable:
            return _is_finite(statement.children[1])
        if variable in assigned(statement):
            return False
        for declarator in statement.children if statement.kind is NodeKind.DECLARATION else ():
            if declarator.variable == variable:
                return bool(declarator.children) and _is_finite(declarator.children[0])
    return False


def _is_finite(value: Node) -> bool:
    value = value.bare
    if (value.kind, value.name) == (NodeKind.UNARY, "-"):
        return _is_finite(value.children[0])
    is_number = value.kind is NodeKind.CONSTANT and value.name[:1].isdigit() and not value.in_macro
    return is_number and float(value.name) <= _LARGEST_FLOAT
