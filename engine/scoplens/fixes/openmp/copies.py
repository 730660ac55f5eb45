"""The variables that threads only read, but are faster with copies of.

    #pragma omp parallel for firstprivate(n)
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) count[i * n + j] = 0;

clang shares `n` by its address. It then fears that a store of an `int`, or of a byte, changes it,
reads it again in each iteration, and vectorizes nothing. The same goes for a `float` coefficient.
"""

from __future__ import annotations

from collections.abc import Sequence

from scoplens.fixes.editing.variables import assigned, is_sealed, may_have_value, root
from scoplens.syntax.c_types import Type
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import NodeKind, Variable


def stored_types(nests: Sequence[LoopStatement]) -> set[str]:
    """The arithmetic types that they store through pointers, without their signs."""
    targets = (node.target for nest in nests for node in nest.node.walk())
    types = (each.type for each in targets if each and root(each) is None)
    return {_signless(each) for each in types if each and each.is_arithmetic}


def worth_copying(nests: Sequence[LoopStatement]) -> list[Variable]:
    stored, changed = stored_types(nests), assigned(*(nest.node for nest in nests))
    # clang does not move a load out of a loop if it is made under a condition.
    choices = (node for nest in nests for node in nest.node.find(NodeKind.CONDITIONAL))
    chosen = {variable for node in choices for variable in node.variables()}
    return [
        variable
        for variable in dict.fromkeys(each for nest in nests for each in nest.outer_variables)
        if (variable.type.is_arithmetic or variable.type.is_pointer)
        and (variable in chosen or not stored.isdisjoint(("char", _signless(variable.type))))
        and variable not in changed
        and "volatile" not in variable.type.qualifiers
        and is_sealed(nests[0].function, variable)
        and may_have_value(nests[0], variable)
    ]


def _signless(type_: Type) -> str:
    words = (word for word in type_.unqualified.split() if word not in ("signed", "unsigned"))
    return " ".join(words) or "int"
