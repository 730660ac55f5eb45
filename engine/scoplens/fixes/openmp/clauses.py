"""Chooses the data-sharing clauses that give each thread, or each lane, its own variables."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.analysis.understood import DECLARED_SUM
from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.arithmetic.integers import Expression
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.layout import Place
from scoplens.fixes.editing.variables import (
    addresses,
    is_always_set,
    is_local,
    is_sealed,
    is_set_before_use,
    may_have_value,
    named,
    written_names,
)
from scoplens.fixes.openmp.declared_sums import declared_sum
from scoplens.fixes.openmp.directives import NewDirective
from scoplens.fixes.openmp.lanes import check_lane_storage
from scoplens.fixes.openmp.reductions import MOST_SECTION_BYTES, declared_operator, reduce
from scoplens.fixes.openmp.regions import Regions
from scoplens.fixes.openmp.threads.stacks import MOST_PRIVATE_BYTES, growth_tests, stack_tests
from scoplens.results.changes import Edit
from scoplens.results.conditions import Test
from scoplens.results.places import Position
from scoplens.results.reports import LoopReport
from scoplens.results.terms import Private, Reduction
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import TRANSPARENT, Node, NodeKind, StorageClass, Variable
from scoplens.syntax.tree import read_function


@dataclass(slots=True)
class SharingClauses:
    directive: NewDirective
    edits: list[Edit] = field(default_factory=list)
    """Those that make updates atomic."""
    atomics: list[Position] = field(default_factory=list)
    """Those updates."""
    declarations: list[str] = field(default_factory=list)
    """The directives that declare its own reductions."""
    requires: list[Test] = field(default_factory=list)
    stack_tests: list[Expression] = field(default_factory=list)
    """Where one fails, the loop is right on the first thread."""
    helpers: set[Helper] = field(default_factory=set)
    needs_iteration: bool = False
    """Whether a clause is wrong for an empty loop."""
    holds_either_way: bool = True
    """Whether, on one thread, the clauses are right where the loop's conditions fail."""


def share(
    context: Context, report: LoopReport, place: Place, regions: Regions, *, lanes: bool
) -> SharingClauses:
    """For `simd` if `lanes`, and otherwise for threads. Raises `Refusal` if no clause will do."""
    sharing, loop = SharingClauses(NewDirective("simd" if lanes else "parallel for")), place.loop
    only_overlaps = all(each.kind in ("overlap", "evaluable") for each in report.conditions)
    for counter in report.terms.counters:
        sharing.holds_either_way &= is_local(_copyable(context, loop, regions, counter.name))
    for private in (each for each in report.private if not each.buffer):
        if not private.name.isidentifier() and _has_only_own_temporaries(loop):
            continue
        variable = _copyable(context, loop, regions, private.name)
        (_add_to_lanes if lanes else _add_to_threads)(sharing, loop, private, variable)
        sharing.requires += growth_tests(context, variable, MOST_PRIVATE_BYTES)
        sealed = is_sealed(loop.function, variable) or (is_local(variable) and only_overlaps)
        is_settled = only_overlaps or (is_set_before_use(loop, variable) and not private.read_after)
        sharing.holds_either_way &= sealed and is_settled
    for reduction in report.reductions:
        if not lanes and (summed := _declare(context, place, regions, sharing, reduction)):
            sharing.holds_either_way &= only_overlaps and is_sealed(loop.function, summed)
            continue
        reduced = reduce(context, report, place, reduction, threads=not lanes)
        sharing.edits += reduced.edits
        sharing.atomics += reduced.atomics
        sharing.requires += reduced.requires
        sharing.needs_iteration |= reduced.needs_iteration
        if reduction.winner:
            variable = _copyable(context, loop, regions, reduction.name)
            sharing.holds_either_way &= only_overlaps and is_sealed(loop.function, variable)
        if reduced.item is None:
            continue
        declared = declared_operator(loop, reduction)
        sharing.helpers.update([declared] if declared else [])
        sharing.directive.reductions.setdefault(declared or reduction.operator, []).append(
            reduced.item
        )
        if reduced.is_section:
            sharing.holds_either_way = False
        else:
            variable = _copyable(context, loop, regions, reduction.name)
            sharing.holds_either_way &= only_overlaps and is_sealed(loop.function, variable)
    if lanes:
        check_lane_storage(context, loop, regions, written_names(report))
    else:
        sharing.stack_tests += stack_tests(context, loop, regions.helpers(loop))
        if sum(each.size or 0 for each in report.private) > MOST_PRIVATE_BYTES:
            name = max(report.private, key=lambda each: each.size or 0).name
            raise Refusal(f"a copy of '{name}' is too large for a thread's stack")
    return sharing


def _declare(
    context: Context, place: Place, regions: Regions, sharing: SharingClauses, reduction: Reduction
) -> Variable | None:
    """Adds a sum that has to be declared, if it is one, and gives its variable."""
    name = f"{DECLARED_SUM}{len(sharing.declarations) + 1 if sharing.declarations else ''}"
    if (declaration := declared_sum(context, place, reduction, name)) is None:
        return None
    try:
        variable = _copyable(context, place.loop, regions, reduction.name)
    except Refusal:
        return None
    sharing.declarations.append(declaration)
    sharing.directive.reductions[name] = [reduction.name]
    sharing.requires += growth_tests(context, variable, MOST_SECTION_BYTES)
    return variable


def _has_only_own_temporaries(loop: LoopStatement) -> bool:
    """What the compiler makes for an expression in the loop is private without a clause."""
    literals = set(loop.function.body.find(NodeKind.COMPOUND_LITERAL))
    allocates = any(
        "alloca" in node.name for node in loop.function.body.find(NodeKind.FUNCTION_NAME)
    )
    return not allocates and literals <= set(loop.body.walk())


def _add_to_threads(
    sharing: SharingClauses, loop: LoopStatement, private: Private, variable: Variable
) -> None:
    name = private.name
    # Copying in a variable that nothing has set would be of no use, and draw a warning.
    has_value = may_have_value(loop, variable)
    if has_value and (private.read_after or not is_set_before_use(loop, variable)):
        sharing.directive.firstprivate.append(name)
    elif not private.read_after:
        sharing.directive.private.append(name)
    if private.read_after:
        sharing.directive.lastprivate.append(name)


def _add_to_lanes(
    sharing: SharingClauses, loop: LoopStatement, private: Private, variable: Variable
) -> None:
    """`simd` has no `firstprivate`."""
    name = private.name
    if not variable.type.is_arithmetic and not variable.type.is_pointer:
        raise Refusal(f"each lane would need its own copy of '{name}'")
    if may_have_value(loop, variable) and not is_set_before_use(loop, variable):
        raise Refusal(f"an iteration may read the value that '{name}' had before the loop")
    if not private.read_after:
        sharing.directive.private.append(name)
    elif is_always_set(loop, variable):
        sharing.directive.lastprivate.append(name)
        sharing.needs_iteration = True
    else:
        raise Refusal(f"'{name}' is read after the loop, and the last iteration may not set it")


def _copyable(context: Context, loop: LoopStatement, regions: Regions, name: str) -> Variable:
    """A clause only changes what the name means in the loop's own text."""
    variable = named(loop, name)
    is_global = variable is not None and variable.storage is StorageClass.GLOBAL
    if variable is None or (is_global and name in regions.called_by(loop.node)):
        raise Refusal(f"a called function uses '{name}', and would not see a private copy")
    in_body = set(loop.body.walk())
    for address in addresses(loop.function, variable):
        if address not in in_body and not _is_only_lent(context, loop, regions, address):
            raise Refusal(
                f"a pointer to '{name}' is made outside the loop, and would miss its copy"
            )
    return variable


def _is_only_lent(context: Context, loop: LoopStatement, regions: Regions, address: Node) -> bool:
    """Whether the pointer goes straight to a function that does not visibly keep it."""
    function, argument = loop.function, address
    while (call := function.parent(argument)) and call.kind in TRANSPARENT:
        argument = call
    if call is None or call.callee is None or call.type is None:
        return False
    user = function.parent(call)
    if call.type.is_pointer and not (user and user.kind is NodeKind.BLOCK):
        return False
    if not regions.is_defined(call.callee):
        return True
    callee = read_function(context.unit, call.callee)
    index = call.children.index(argument) - 1
    if callee is None or index >= len(callee.parameters):
        return False
    stores = (node.children[0].type for node in callee.body.find(NodeKind.ASSIGNMENT))
    return call.type.is_arithmetic | (call.type.resolved == "void") and all(
        type_ and type_.is_arithmetic for type_ in stores
    )
