"""`simd`: tells the compiler that it may vectorize an innermost loop.

    long total(int n, const int *a) {
      long sum = 0;
      for (int i = 0; i < n; i++)
        sum += a[i];
      return sum;
    }

becomes

    long total(int n, const int *a) {
      long sum = 0;
      #pragma omp simd reduction(+: sum)
      for (int i = 0; i < n; i++)
        sum += a[i];
      return sum;
    }
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scoplens.fixes.context import PARALLEL, Context, Proposal, Refusal, Refused, must_pay
from scoplens.fixes.editing.layout import Place, is_original_copy
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.variables import assigned, set_by
from scoplens.fixes.lasting import lasting_loop
from scoplens.fixes.openmp.regions import Regions, own_regions
from scoplens.fixes.openmp.rewriting import (
    DirectivePlan,
    check_readable,
    check_rounding,
    plan,
    rounded,
    title,
)
from scoplens.results.changes import Action, FixRequest, Offer
from scoplens.results.reports import Code, LoopReport, Verdict
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Node, NodeKind, Variable

_FEWEST_TRIPS = 4
_MOST_COPIED_LINES = 12
_MOST_TESTS = 6
_SETTLES = (Code.PARALLEL_LOOP, Code.MAY_ALIAS, Code.REDUCTION, Code.LOOP_CARRIED_DEPENDENCE)
_SINGLE_INSTRUCTIONS = ("fabs", "fabsf", "abs", "labs", "copysign", "copysignf")


def offer(context: Context, loop: LoopReport) -> Iterator[Offer]:
    if not _is_legal(loop) or not _is_innermost(context, loop):
        return
    start, rounds = loop.span.start, bool(rounded(context, loop))
    request = FixRequest(Action.SIMD, start.line, start.column, reassociate=rounds)
    obstacle = None
    try:
        if _is_done(context, loop):
            return
        _plan(context, loop, request, Namer(context, is_preview=True)).edits()
    except Refusal as refusal:
        obstacle = str(refusal)
    text = title(context, loop, "Vectorize")
    if loop.verdict is Verdict.SEQUENTIAL:
        text += f", at most {loop.terms.distance} iterations at a time"
    yield Offer(
        request, text, start, _SETTLES, rounds or context.unit.options.assume_no_overlap, obstacle
    )


def propose(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> Iterator[Proposal | Refused]:
    everywhere, namer = request.line is None, Namer(context)
    for loop in loops:
        if everywhere and not (_is_legal(loop) and _is_innermost(context, loop)):
            continue
        try:
            if not (everywhere and _is_done(context, loop)):
                yield _plan(context, loop, request, namer).proposal()
        except Refusal as refusal:
            yield Refused(loop.span.start, str(refusal))


def _is_legal(loop: LoopReport) -> bool:
    is_distant = loop.verdict is Verdict.SEQUENTIAL and (loop.terms.distance or 0) > 1
    return loop.verdict in PARALLEL or is_distant


def _is_innermost(context: Context, loop: LoopReport) -> bool:
    return not context.children(loop) and not loop.terms.calls_loops


def _is_done(context: Context, loop: LoopReport) -> bool:
    statements = (directive.statement for directive in context.directives)
    is_governed = any(each and each.start == loop.span.start for each in statements)
    return is_governed or is_original_copy(context.syntax(loop)[0])


def _plan(context: Context, loop: LoopReport, request: FixRequest, namer: Namer) -> DirectivePlan:
    if not _is_innermost(context, loop):
        raise Refusal("the loop is not an innermost one")
    if not _is_legal(loop):
        raise Refusal(f"the loop is {loop.verdict}. {loop.summary.rstrip('.')}")
    if loop.terms.allocates or loop.buffers:
        raise Refusal("vector lanes cannot each allocate memory")
    if loop.terms.summarised:
        raise Refusal(
            f"the call to '{loop.terms.summarised[0]}' would keep it from being vectorized"
        )
    place, regions = Place(*context.syntax(loop)), own_regions(context)
    if is_original_copy(place.loop):
        raise Refusal("the loop is the copy that runs where an earlier fix's guard fails")
    regions.check_lanes(place.loop, place.layout)
    check_rounding(context, loop, request.reassociate)
    if must_pay(request):
        _check_suits_vectors(loop, place.loop, regions)
    loop = lasting_loop(context, loop)
    planned = plan(context, loop, place, regions, namer, "simd", request.min_work)
    if must_pay(request):
        _check_guard(planned)
    if loop.verdict is Verdict.SEQUENTIAL:
        planned.directive.safelen = min(loop.terms.distance or 1, 2**15)
    return planned


def _check_suits_vectors(report: LoopReport, loop: LoopStatement, regions: Regions) -> None:
    """clang warns of a `simd` loop that it cannot vectorize, and both obey where it is slower."""
    terms = report.terms
    trips = terms.iterations.present if terms.iterations is not None else None
    if trips is not None and trips < _FEWEST_TRIPS:
        raise Refusal("the loop has too few iterations to fill a vector")
    for call in loop.calls:
        name = (call.callee or "a function").removeprefix("__builtin_")
        if name not in _SINGLE_INSTRUCTIONS and not _is_simple_helper(regions, name):
            raise Refusal(f"the call to '{name}' would keep it from being vectorized")
    if any(loop.body.find(NodeKind.SWITCH, NodeKind.GOTO)):
        raise Refusal("a 'switch' or a 'goto' would keep it from being vectorized")
    if _walks_columns(loop):
        raise Refusal("the loop's elements are not adjacent, so vectors would gain little")


def _check_guard(planned: DirectivePlan) -> None:
    check_readable(planned)
    tests = planned.guard.parts
    is_long = planned.place.original.count("\n") >= _MOST_COPIED_LINES
    if tests and (is_long or len(tests) > _MOST_TESTS):
        raise Refusal("its guard and its copy would outweigh the gain; 'restrict' would spare them")


def _is_simple_helper(regions: Regions, name: str) -> bool:
    return regions.is_defined(name) and not regions.calls_library(name)


def _walks_columns(loop: LoopStatement) -> bool:
    """Whether a counter picks a row, is scaled by a stride, or indexes an index."""
    moving = assigned(loop.increment, loop.condition)
    for node in loop.body.walk():
        if (variable := set_by(node)) and variable.type.is_integer:
            if _is_strided(node.children[-1], moving) and _indexes(loop, variable):
                return True
            if moving & set(node.children[-1].variables()):
                moving.add(variable)
        if node.kind is NodeKind.SUBSCRIPT:
            base, index = node.children
            if moving & set(base.variables()) or _is_strided(index, moving):
                return True
    return False


def _indexes(loop: LoopStatement, variable: Variable) -> bool:
    return any(
        variable in node.children[1].variables() for node in loop.body.find(NodeKind.SUBSCRIPT)
    )


def _is_strided(index: Node, moving: set[Variable]) -> bool:
    for node in index.find(NodeKind.BINARY, NodeKind.SUBSCRIPT):
        is_small = node.name == "*" and any(side.bare.name == "2" for side in node.children)
        if node.name not in ("+", "-") and not is_small and moving & set(node.variables()):
            return True
    return False
