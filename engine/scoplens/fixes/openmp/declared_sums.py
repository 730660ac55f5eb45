"""Declares the sums that OpenMP lacks: those of structures, and those that would need libatomic.

#pragma omp declare reduction(sum_by_parts: vec: omp_out.x += omp_in.x, omp_out.y += omp_in.y)
#pragma omp parallel for reduction(sum_by_parts: sum)
for (int i = 0; i < n; i++) {
  sum.x += a[i].x;
  sum.y += a[i].y;
}

Each thread's copy starts with zeros throughout.
"""

from __future__ import annotations

from scoplens.fixes.context import Context
from scoplens.fixes.editing.declaring import speller
from scoplens.fixes.editing.layout import Place, filled
from scoplens.fixes.editing.variables import is_local, named, references
from scoplens.fixes.openmp.reductions import needs_libatomic, update_at
from scoplens.results.terms import Reduction
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Node, NodeKind, Variable


def declared_sum(context: Context, place: Place, reduction: Reduction, name: str) -> str | None:
    """The directive that declares it under that name; None if the reduction is of another kind."""
    loop, variable = place.loop, named(place.loop, reduction.name)
    if variable is None or reduction.operator != "+" or reduction.in_helper:
        return None
    if reduction.is_variable:
        parts = [""] if needs_libatomic(variable.type) else []
    else:
        parts = _members(context, loop, variable, reduction)
    type_ = speller(context, loop).spell(variable) if parts else None
    if type_ is None or variable in loop.declared:
        return None
    sums = [f"omp_out{each} += omp_in{each}," for each in parts]
    pieces = [f"reduction({name}: {type_}:", *sums[:-1], f"{sums[-1][:-1]})"]
    lines = filled("#pragma omp declare ", pieces, "    ", place.inner_margin)
    return place.lines(*(f"{line} \\" for line in lines[:-1]), lines[-1])


def _members(
    context: Context, loop: LoopStatement, variable: Variable, reduction: Reduction
) -> list[str]:
    """Such as `.force.x`; none unless the loop names a local structure only for those."""
    if not is_local(variable) or variable.type.is_array or variable.type.is_pointer:
        return []
    updates = (update_at(context, loop, each) for each in reduction.updates)
    updated = [_path(each.target, variable) if each and each.target else None for each in updates]
    used = (_path(_whole_member(loop, each), variable) for each in references(loop.node, variable))
    if not all(updated) or set(used) != set(updated):
        return []
    # Two members of a union are one part, which would be added twice.
    members = list(dict.fromkeys(filter(None, updated)))
    return members if len(members) == reduction.parts else []


def _whole_member(loop: LoopStatement, node: Node) -> Node:
    while (user := loop.function.user(node)) and user.kind is NodeKind.MEMBER:
        node = user
    return node


def _path(lvalue: Node, variable: Variable) -> str | None:
    node = lvalue.bare
    if node.kind is not NodeKind.MEMBER or node.in_macro:
        return "" if node.kind is NodeKind.REFERENCE and node.variable == variable else None
    before = _path(node.children[0], variable)
    return None if before is None else before + (node.name and f".{node.name}")
