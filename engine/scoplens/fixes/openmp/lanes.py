"""Finds the local memory that clang would let the lanes of a `simd` loop share.

    for (int i = 0; i < n; i++) {
      struct { int v[2]; } q = {{a[i], b[i]}};
      out[i] = q.v[c[i] & 1];
    }

clang keeps one `q` for all the lanes, and takes the directive's word that they do not conflict.
Only what it can turn into registers is safe: objects whose every access is at a fixed offset.
"""

from __future__ import annotations

from collections.abc import Collection

from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.variables import is_local, references
from scoplens.fixes.linked import linked_functions
from scoplens.fixes.openmp.regions import Regions
from scoplens.project.index import index_of
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import TRANSPARENT, Node, NodeKind
from scoplens.syntax.tree import Function, read_function, read_functions

_TEMPORARIES = (
    NodeKind.COMPOUND_LITERAL,
    NodeKind.CALL,
    NodeKind.CONDITIONAL,
    NodeKind.STATEMENT_EXPRESSION,
)
_MOST_CALLS = 4
"""How far a pointer is followed from one helper to the next."""


def check_lane_storage(
    context: Context, loop: LoopStatement, regions: Regions, private: Collection[str] = ()
) -> None:
    """Raises `Refusal` if the loop or a helper has such memory. `private` are outer variables."""
    functions = read_functions(context.unit, regions.helpers(loop))
    shared = {each for each in loop.outer_variables if each.name not in private}
    bodies = [(context, loop.function, loop.body), *((context, e, e.body) for e in functions)]
    others = linked_functions(context, regions.called_by(loop.node))
    for file, function, body in (*bodies, *((file, each, each.body) for file, each in others)):
        for node in body.walk():
            if node.kind is NodeKind.REFERENCE and node.variable:
                is_own = node.variable.name in private or is_local(node.variable)
                is_own &= node.variable not in shared
            else:
                is_own = node.kind in _TEMPORARIES
            if _makes_array(node) or (is_own and not _is_fixed(file, function, node)):
                name = f"'{node.name}'" if node.name else "a temporary object"
                raise Refusal(f"each lane would need its own copy of {name}")


def _makes_array(node: Node) -> bool:
    makes = (
        node.kind in (NodeKind.VARIABLE, NodeKind.COMPOUND_LITERAL) and node.specifier != "static"
    )
    return makes and node.type is not None and node.type.is_array


def _is_fixed(context: Context, function: Function, object_: Node, room: int = _MOST_CALLS) -> bool:
    """Whether this use of an object reaches it only at offsets that are constants."""
    user = function.user(object_)
    if user is None:
        return True
    if user.kind is NodeKind.MEMBER:
        return _is_fixed(context, function, user, room)
    if user.kind is NodeKind.DECAY or user.is_unary("&"):
        return _stays_fixed(context, function, user, room)
    return True


def _stays_fixed(context: Context, function: Function, pointer: Node, room: int) -> bool:
    """The same, for a use of a pointer to the object."""
    while (user := function.parent(pointer)) and user.kind in (*TRANSPARENT, NodeKind.LOAD):
        pointer = user
    if user is None:
        return False
    if user.kind is NodeKind.SUBSCRIPT:
        is_constant = not any(user.children[1].find(NodeKind.REFERENCE, NodeKind.CALL))
        return is_constant and _is_fixed(context, function, user, room)
    if user.kind is NodeKind.ARROW or user.is_unary("*"):
        return _is_fixed(context, function, user, room)
    if user.callee is None or not room:
        return False
    callee = read_function(context.unit, user.callee)
    if callee is None:
        # Such as `memcpy(&bits, &x, 4)`, which becomes a move or else stays a call. A
        # function of the project may be inlined when the program is linked.
        return not index_of(context.unit).definitions(user.callee)
    parameters = callee.parameters[user.children.index(pointer) - 1 :]
    return bool(parameters) and all(
        _stays_fixed(context, callee, use, room - 1)
        for use in references(callee.body, parameters[0])
    )
