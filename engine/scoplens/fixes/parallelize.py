"""`parallelize`: puts the outermost loop that allows it on threads.

    void scale(int n, int m, float *out, const float *in) {
      int i, j;
      for (i = 0; i < n; i++)
        for (j = 0; j < m; j++)
          out[i * m + j] = 2 * in[i * m + j];
    }

becomes

    void scale(int n, int m, float *out, const float *in) {
      int i, j;
      #pragma omp parallel for schedule(static) private(j) if((double)m * n >= 20000 && ...)
      for (i = 0; i < n; i++)
        for (j = 0; j < m; j++)
          out[i * m + j] = 2 * in[i * m + j];
    }
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scoplens.fixes.context import PARALLEL, Context, Proposal, Refusal, Refused, must_pay
from scoplens.fixes.editing.layout import Place, is_original_copy
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.variables import is_stable, written_names
from scoplens.fixes.lasting import lasting_loop
from scoplens.fixes.openmp.buffers import with_buffers, with_size_tests
from scoplens.fixes.openmp.canonical import canonical_form
from scoplens.fixes.openmp.cost import (
    LONE_WORK,
    NEST_WORK,
    REPEATED_WORK,
    WorkTest,
    limits_under,
    work_test,
)
from scoplens.fixes.openmp.forms import Needs
from scoplens.fixes.openmp.headers import read_header
from scoplens.fixes.openmp.outlining import worth_copying
from scoplens.fixes.openmp.regions import Regions, own_regions
from scoplens.fixes.openmp.rewriting import (
    DirectivePlan,
    Threshold,
    check_readable,
    check_rounding,
    plan,
    rounded,
    title,
)
from scoplens.results.changes import Action, FixRequest, Offer
from scoplens.results.conditions import Disjoint
from scoplens.results.places import Position
from scoplens.results.reports import Code, LoopReport, Verdict
from scoplens.syntax.nodes import NodeKind

_SHORT_TRIPS = 8
"""An outer loop with no more iterations than this leaves cores idle."""

_SETTLES = (Code.PARALLEL_LOOP, Code.MAY_ALIAS, Code.REDUCTION, Code.UNHOISTABLE_LOAD)


def offer(context: Context, loop: LoopReport) -> Iterator[Offer]:
    if loop.verdict not in PARALLEL:
        return
    start, rounds = loop.span.start, bool(rounded(context, loop))
    request = FixRequest(Action.PARALLELIZE, start.line, start.column, reassociate=rounds)
    obstacle = None
    try:
        regions = own_regions(context)
        if _is_done(context, loop, regions):
            return
        _plan(context, loop, regions, request, Namer(context, is_preview=True)).edits()
    except Refusal as refusal:
        obstacle = str(refusal)
    promise = rounds or context.unit.options.assume_no_overlap
    yield Offer(request, title(context, loop, "Parallelize"), start, _SETTLES, promise, obstacle)


def propose(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> Iterator[Proposal | Refused]:
    regions, namer = Regions(context), Namer(context)
    done: set[LoopReport] = set()
    for loop in outermost_first(loops, regions):
        if not done.intersection(context.enclosing(loop)):
            answer = attempt(context, request, loop, regions, namer)
            done.update([loop] * isinstance(answer, Proposal))
            yield from [answer] if answer else []


def outermost_first(loops: Sequence[LoopReport], regions: Regions) -> list[LoopReport]:
    """A caller's loop lies further out than any in its callees."""
    return sorted(loops, key=lambda loop: -len(regions.reach([loop.function])))


def attempt(
    context: Context, request: FixRequest, loop: LoopReport, regions: Regions, namer: Namer
) -> Proposal | Refused | None:
    """None where nobody would expect a change."""
    start, everywhere = loop.span.start, request.line is None
    if loop.verdict not in PARALLEL:
        reason = f"the loop is {loop.verdict}. {loop.summary.rstrip('.')}"
        return None if everywhere else Refused(start, reason)
    try:
        if everywhere and _is_done(context, loop, regions):
            return None
        planned = _plan(context, loop, regions, request, namer)
        proposal = planned.proposal()
    except Refusal as refusal:
        return Refused(start, str(refusal))
    regions.add(planned.place.loop)
    return proposal


def _is_done(context: Context, loop: LoopReport, regions: Regions) -> bool:
    syntax, layout = context.syntax(loop)
    return is_original_copy(syntax) or regions.is_under_directive(layout)


def _plan(
    context: Context,
    loop: LoopReport,
    regions: Regions,
    request: FixRequest,
    namer: Namer,
) -> DirectivePlan:
    place = Place(*context.syntax(loop))
    if is_original_copy(place.loop):
        raise Refusal("the loop is the copy that runs where an earlier fix's guard fails")
    regions.check_threads(place.loop, place.layout, tests_stack=True)
    if name := loop.terms.recursive:
        raise Refusal(f"'{name}' is recursive, and a thread's stack may be too small for it")
    check_rounding(context, loop, request.reassociate)
    # Today's values are quicker to show that it does not pay.
    _threshold(context, loop, place, request)
    loop = with_size_tests(lasting_loop(context, loop))
    threshold = _threshold(context, loop, place, request)
    planned = plan(
        context, loop, place, regions, namer, "parallel for", request.min_work, threshold
    )
    if must_pay(request) and _has_innermost_atomic(context, planned):
        raise Refusal(
            "an update in an innermost loop would have to be atomic,"
            " which costs more than threads gain"
        )
    if must_pay(request) and request.action is Action.PARALLELIZE and not _is_nest(context, loop):
        check_readable(planned)
    _collapse(context, planned, regions, request.min_work == 0)
    if must_pay(request) and planned.directive.collapse == 1 and _trips(loop) in (0, 1):
        raise Refusal("the loop has too few iterations to share")
    in_body = set(place.loop.body.variables())
    shared = (each.name for each in worth_copying([place.loop]) if each in in_body)
    if not planned.is_rewritten and not planned.form.edits:
        planned.directive.firstprivate += (e for e in shared if e not in written_names(loop))
    # A dynamic schedule lets clang assume independence even where the `if` clause is false.
    if loop.terms.uneven:
        planned.directive.schedule = "static, 1"
    elif loop.conditions and not planned.is_versioned:
        planned.directive.schedule = "static"
    return with_buffers(context, planned, namer) if loop.buffers else planned


def _is_nest(context: Context, loop: LoopReport) -> bool:
    return bool(context.children(loop)) or loop.terms.calls_loops


def _has_innermost_atomic(context: Context, planned: DirectivePlan) -> bool:
    def is_innermost(loop: LoopReport, update: Position) -> bool:
        inner = next((each for each in context.children(loop) if update in each.span), None)
        return is_innermost(inner, update) if inner else not _is_nest(context, loop)

    return any(is_innermost(planned.report, each) for each in planned.sharing.atomics)


def _trips(loop: LoopReport) -> int | None:
    return loop.terms.iterations.present if loop.terms.iterations is not None else None


def _threshold(
    context: Context, loop: LoopReport, place: Place, request: FixRequest
) -> Threshold | None:
    if request.min_work == 0:
        return None
    is_nest, depth = _is_nest(context, loop), len(place.loop.enclosing)
    # A sweep in each time step may be long. A row of something larger seldom is.
    is_sweep = [each.verdict for each in context.enclosing(loop)] == [Verdict.SEQUENTIAL]
    if must_pay(request) and not is_nest and depth and not is_sweep:
        raise Refusal("the innermost loop of this nest is unlikely to be long enough for threads")
    work = loop.terms.work
    if work is None:
        if must_pay(request):
            raise Refusal("the work in the loop cannot be estimated before it runs")
        return None
    default = (REPEATED_WORK if depth else NEST_WORK) if is_nest else LONE_WORK
    limits = limits_under(loop.conditions, work, loop.terms.work_limits)
    test = work_test(context.target, work, request.min_work or default, limits)
    if test is False and must_pay(request):
        raise Refusal("the loop has too little work for threads")
    # Entering a region costs as much as a small nest, and `optimize` must never slow one.
    is_repeated = depth > is_nest or (depth > 0 and request.action is Action.OPTIMIZE)
    avoids_region = is_repeated and work.present is None
    return Threshold(test, avoids_region) if isinstance(test, WorkTest) else None


def _collapse(
    context: Context, planned: DirectivePlan, regions: Regions, at_any_cost: bool
) -> None:
    """Adds the loops of a perfect, rectangular nest to a short outer one."""
    loop, place, form = planned.report, planned.place, planned.form
    trips, directive = _trips(loop), planned.directive
    if trips is None or trips == 0 or planned.is_rewritten or form.edits or form.linear:
        return
    if directive.lastprivate or planned.region or any(regions.directives_in(place.layout)):
        return
    outer, outer_syntax = loop, place.loop
    while trips is not None and trips <= _SHORT_TRIPS and len(context.children(outer)) == 1:
        inner = context.children(outer)[0]
        try:
            inner_place = Place(*context.syntax(inner))
            regions.check_threads(inner_place.loop, inner_place.layout, tests_stack=True)
            inner = lasting_loop(context, inner) if inner.verdict in PARALLEL else inner
        except Refusal:
            break
        body, syntax = outer_syntax.body, inner_place.loop
        is_perfect = syntax.node is body or (
            body.kind is NodeKind.BLOCK and body.children == (syntax.node,)
        )
        # A collapsed innermost loop is not vectorized, which can cost more than more threads gain.
        pays = at_any_cost or _is_nest(context, inner) or bool(syntax.calls)
        if not is_perfect or not pays or not _can_share(context, planned, inner, inner_place):
            break
        directive.collapse += 1
        # Its counter is now private without a clause.
        directive.private = [e for e in directive.private if e != inner.terms.counters[0].name]
        outer, outer_syntax = inner, syntax
        trips = None if _trips(inner) is None else trips * (_trips(inner) or 0)


def _can_share(context: Context, planned: DirectivePlan, inner: LoopReport, place: Place) -> bool:
    """Whether the inner loop is parallel as it stands, on terms that the outer one's include."""
    outer, header = planned.report, read_header(place.loop)
    if outer.buffers or inner.buffers:
        return False
    if inner.verdict not in PARALLEL or header is None or header.start is None:
        return False
    parts = (header.start, header.bound, header.step)
    if not all(is_stable(planned.place.loop, part) for part in parts if part):
        return False
    needs = Needs(counts_trips=True, an_iteration=False)
    form = canonical_form(context, inner, place, needs, Namer(context, is_preview=True))
    if form is None or form.edits or form.linear or form.requires or form.runs or form.after:
        return False
    if len(inner.terms.counters) != 1 or any(each.read_after for each in inner.private):
        return False
    if not {each.name for each in inner.private} <= {each.name for each in outer.private}:
        return False
    reduced = {(each.name, each.operator) for each in outer.reductions if each.is_variable}
    if any((each.name, each.operator) not in reduced for each in inner.reductions):
        return False
    tested = [each.test for each in outer.conditions if isinstance(each.test, Disjoint)]
    return all(
        isinstance(test, Disjoint) and any(_implies(other, test) for other in tested)
        for test in (each.test for each in inner.conditions)
    )


def _implies(outer: Disjoint, inner: Disjoint) -> bool:
    pointers = [{test.first.pointer, test.second.pointer} for test in (outer, inner)]
    return pointers[0] == pointers[1] and outer.or_identical <= inner.or_identical
