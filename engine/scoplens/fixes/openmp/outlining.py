"""What a compiler forgets when it moves a loop into a function of its own, for threads.

Threads alone must make up for that, and one thread cannot.
"""

from __future__ import annotations

from scoplens.results.reports import LoopReport
from scoplens.syntax.loops import Loop
from scoplens.syntax.nodes import Kind, Node, Storage, Variable


def loss_from_outlining(loop: Loop, report: LoopReport) -> str | None:
    """Worded as a `Refusal` is."""
    pointers = [each for each in loop.outer_variables if each.type.is_pointer]
    if pointers and _shares_local_array(loop, report):
        return "sharing its local array would slow it on one thread"
    is_restricted = any("restrict" in word for each in pointers for word in each.type.qualifiers)
    if is_restricted and _has_irregular_subscript(loop):
        return "threads would hide its 'restrict', and so slow it on one thread"
    return None


def _shares_local_array(loop: Loop, report: LoopReport) -> bool:
    """Compilers must then fear that a pointer leads into it."""
    private = {each.name for each in report.private}
    return any(
        each.type.is_array
        and each.storage is Storage.AUTOMATIC
        and each.name not in private
        and "const" not in each.type.qualifiers
        for each in loop.outer_variables
    )


def _has_irregular_subscript(loop: Loop) -> bool:
    """For others, compilers can test at run time what `restrict` told them."""
    irregular: set[Variable] = set()

    def is_irregular(value: Node) -> bool:
        return (
            any(value.find(Kind.CONDITIONAL, Kind.CALL, Kind.SUBSCRIPT))
            or any(each.name == "%" for each in value.find(Kind.BINARY))
            or not irregular.isdisjoint(value.variables())
        )

    for node in loop.body.walk():
        if node.kind is Kind.SUBSCRIPT and is_irregular(node.children[1]):
            return True
        is_setting = node.kind is Kind.VARIABLE or node.name == "="
        variable = node.variable or (node.target.variable if node.target else None)
        if is_setting and variable and node.children and is_irregular(node.children[-1]):
            irregular.add(variable)
    return False
