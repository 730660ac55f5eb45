"""Decides whether a pointer's bound lies a whole number of elements from its start.

    for (p = (struct record *)bytes; p < (struct record *)(bytes + size); p++)

clang divides the distance by the size of an element, and takes it that nothing remains.
"""

from __future__ import annotations

from scoplens.fixes.editing.variables import is_sealed
from scoplens.fixes.openmp.headers import Header
from scoplens.syntax.c_types import Type
from scoplens.syntax.nodes import Node, NodeKind, StorageClass, Variable
from scoplens.syntax.tree import Function

_MOST_DEFINITIONS = 4
"""How far a pointer is followed from one variable to the next."""


def ends_on_element(function: Function, header: Header) -> bool:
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
    return [
        node.children[-1]
        for node in function.body.find(NodeKind.VARIABLE, NodeKind.ASSIGNMENT)
        if (node.variable == variable and node.children)
        or (node.name == "=" and node.target and node.target.variable == variable)
    ]


def _has_type(node: Node, type_: Type | None) -> bool:
    return bool(node.type and type_ and node.type.unqualified == type_.unqualified)
