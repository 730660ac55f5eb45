"""What a compiler forgets when it moves a loop into a function of its own, for threads.

Copies of variables restore some of it. Threads alone must make up for the rest, and one cannot.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from scoplens.fixes.context import PARALLEL, Context
from scoplens.fixes.editing.variables import assigned, is_sealed, may_have_value, root, set_by
from scoplens.results.reports import LoopReport
from scoplens.syntax.c_types import Type
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Node, NodeKind, StorageClass, Variable


def stored_types(nests: Sequence[LoopStatement]) -> set[str]:
    """The arithmetic types that they store through pointers, without their signs."""
    targets = (node.target for nest in nests for node in nest.node.walk())
    types = (each.type for each in targets if each and root(each) is None)
    return {_signless(each) for each in types if each and each.is_arithmetic}


def worth_copying(nests: Sequence[LoopStatement]) -> list[Variable]:
    """The variables that threads only read, but are faster with copies of.

        #pragma omp parallel for firstprivate(n)
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) count[i * n + j] = 0;

    clang shares `n` by its address. It then fears that a store of an `int`, or of a byte, changes
    it, reads it again in each iteration, and vectorizes nothing. The same goes for a `float`
    coefficient.
    """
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


def loss_from_outlining(context: Context, report: LoopReport) -> str | None:
    """Worded as a `Refusal` is."""
    loop = context.syntax(report)[0]
    pointers = [each for each in loop.outer_variables if each.type.is_pointer]
    if pointers and _shares_local_array(loop, report):
        return "sharing its local array would slow it on one thread"
    is_restricted = any("restrict" in word for each in pointers for word in each.type.qualifiers)
    if is_restricted and (_in_subscript(loop, _is_irregular) or _masks_members(loop)):
        return "threads would hide its 'restrict', and so slow it on one thread"
    for row in _rows(context, report):
        if _in_subscript(row, _is_chosen):
            return "threads would slow its clamped subscripts on one thread"
        if _has_variable_stride(row):
            return "threads would slow its variable stride on one thread"
    return None


def _shares_local_array(loop: LoopStatement, report: LoopReport) -> bool:
    """Compilers must then fear that a pointer leads into it."""
    private = {each.name for each in report.private}
    return any(
        each.type.is_array
        and each.storage is StorageClass.AUTOMATIC
        and each.name not in private
        and "const" not in each.type.qualifiers
        for each in loop.outer_variables
    )


def _masks_members(loop: LoopStatement) -> bool:
    tests = (
        node
        for node in loop.body.find(NodeKind.IF)
        if any(node.children[0].find(NodeKind.SUBSCRIPT))
    )
    return any(any(node.children[1].find(NodeKind.MEMBER)) for node in tests)


def _rows(context: Context, report: LoopReport) -> Iterator[LoopStatement]:
    """The innermost loops that compilers may vectorize, peel or version."""
    inner = context.children(report)
    for each in inner:
        yield from _rows(context, each)
    is_free = report.verdict in PARALLEL and not report.reductions
    if is_free and not inner and not report.terms.calls_loops:
        yield context.syntax(report)[0]


def _is_irregular(value: Node) -> bool:
    """For other subscripts, compilers can test at run time what `restrict` told them."""
    is_periodic = any(each.name == "%" for each in value.find(NodeKind.BINARY))
    return is_periodic or any(value.find(NodeKind.CONDITIONAL, NodeKind.CALL, NodeKind.SUBSCRIPT))


def _is_chosen(value: Node) -> bool:
    return any(value.find(NodeKind.CONDITIONAL))


def _has_variable_stride(loop: LoopStatement) -> bool:
    counters = assigned(loop.increment, loop.condition)

    def is_strided(value: Node) -> bool:
        products = (node for node in value.find(NodeKind.BINARY) if node.name == "*")
        return any(
            all(any(side.variables()) for side in node.children)
            and not counters.isdisjoint(node.variables())
            for node in products
        )

    return _in_subscript(loop, is_strided)


def _in_subscript(loop: LoopStatement, is_source: Callable[[Node], bool]) -> bool:
    """Whether such a value gets into a subscript, also through variables."""
    holders: set[Variable] = set()

    def holds(value: Node) -> bool:
        return is_source(value) or not holders.isdisjoint(value.variables())

    for node in loop.body.walk():
        if node.kind is NodeKind.SUBSCRIPT and holds(node.children[1]):
            return True
        if (variable := set_by(node)) and holds(node.children[-1]):
            holders.add(variable)
    return False
