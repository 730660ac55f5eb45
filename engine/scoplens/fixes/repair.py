"""Adds the clauses that end a race under one of the user's OpenMP directives.

Before:

    long total(int n, int m, const int *a) {
      long sum = 0;
      int i, j;
    #pragma omp parallel for
      for (i = 0; i < n; i++)
        for (j = 0; j < m; j++)
          sum += a[i * m + j];
      return sum;
    }

After:

    long total(int n, int m, const int *a) {
      long sum = 0;
      int i, j;
    #pragma omp parallel for private(j) reduction(+: sum)
      for (i = 0; i < n; i++)
        for (j = 0; j < m; j++)
          sum += a[i * m + j];
      return sum;
    }
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.context import Context, FixedFile, Proposal, Refusal, Refused
from scoplens.fixes.editing.variables import is_local, named
from scoplens.fixes.openmp.lanes import check_lane_storage
from scoplens.fixes.openmp.reductions import declared_operator
from scoplens.fixes.openmp.regions import own_regions
from scoplens.fixes.openmp.threads.stacks import MOST_PRIVATE_BYTES, limit_test, size_of
from scoplens.results.changes import Action, Edit, FixRequest, Offer
from scoplens.results.reports import Code, LoopReport, Repair
from scoplens.results.terms import Private, Reduction
from scoplens.scop.wording import quoted
from scoplens.syntax.clauses import Clause
from scoplens.syntax.directives import Directive
from scoplens.syntax.edits import insertion
from scoplens.syntax.loops import LoopStatement, find_loop
from scoplens.syntax.macros import is_macro
from scoplens.syntax.nodes import NodeKind
from scoplens.syntax.pragma_edits import WrittenDirective
from scoplens.syntax.text import Range


@dataclass(frozen=True, slots=True)
class _RepairPlan:
    clauses: tuple[Clause, ...]
    edits: tuple[Edit, ...]
    helpers: frozenset[Helper]


def offer(context: Context, loop: LoopReport) -> Iterator[Offer]:
    start = loop.span.start
    request = FixRequest(Action.REPAIR, start.line, start.column)
    for repair, directive in _repairs(context, loop):
        rounds = bool(_rounded(context, repair))
        title, obstacle = "End the race with a clause", None
        try:
            added = " ".join(map(Clause.spelled, _plan(context, loop, repair, directive).clauses))
            title = f"Add {added} to end the race"
            title += f" {_unless_reached(repair)}" if repair.reachable else ""
            title += " (changes floating-point rounding)" if rounds else ""
        except Refusal as refusal:
            obstacle = str(refusal)
        needs_promise = rounds or bool(repair.reachable)
        yield Offer(request, title, start, (Code.DATA_RACE,), needs_promise, obstacle)


def propose(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> Iterator[Proposal | Refused]:
    for loop in loops:
        start = loop.span.start
        repairs = _repairs(context, loop)
        if request.line is not None and not repairs:
            yield Refused(start, "no race is proven under a directive of this loop")
        for repair, directive in repairs:
            try:
                plan = _plan(context, loop, repair, directive)
            except Refusal as refusal:
                yield Refused(start, str(refusal))
                continue
            notes = tuple(
                f"The reduction of '{name}' on line {repair.directive.line} reorders"
                " floating-point operations, so its rounding may differ from a serial run's."
                for name in _rounded(context, repair)
            )
            if repair.reachable:
                line = repair.directive.line
                notes += (f"The clauses on line {line} are right {_unless_reached(repair)}.",)
            yield Proposal(start, plan.edits, partial(_check, repair), plan.helpers, notes=notes)


def _repairs(context: Context, loop: LoopReport) -> list[tuple[Repair, Directive]]:
    if not context.report.repairs:
        return []
    return [
        (repair, directive)
        for directive in context.directives
        if directive.statement and directive.statement.start == loop.span.start
        for repair in context.report.repairs
        if repair.directive == directive.span.start
    ]


def _rounded(context: Context, repair: Repair) -> list[str]:
    allowed = context.dialect.reassociates
    return [each.name for each in repair.reductions if each.reassociates and not allowed]


def _unless_reached(repair: Repair) -> str:
    return f"if the loop's pointers do not point to {quoted(repair.reachable)}"


def _plan(context: Context, loop: LoopReport, repair: Repair, directive: Directive) -> _RepairPlan:
    if repair.obstacle or not (repair.private or repair.reductions):
        why = (repair.obstacle or "no variable is to blame").rstrip(".")
        raise Refusal(f"no clause ends the race: {why[:1].lower()}{why[1:]}")
    written = WrittenDirective.of(context.text, directive)
    if written is None:
        raise Refusal("the directive is made by a macro")

    names = {each.name for each in repair.private} | {each.name for each in repair.reductions}
    syntax = find_loop(context.unit, loop.function, loop.span.start)
    if syntax is None:
        raise Refusal("the loop's statement could not be read")
    _check_starts(syntax, directive, names)
    if "simd" in directive.words:
        check_lane_storage(context, syntax, own_regions(context), names)

    lists: dict[tuple[str, str | None], list[str]] = {}
    for private in repair.private:
        for name in _private_clauses(private, directive):
            lists.setdefault((name, None), []).append(private.name)
    helpers: set[Helper] = set()
    for reduction in repair.reductions:
        item = _reduction_item(context, syntax, reduction)
        declared = declared_operator(syntax, reduction)
        helpers.update([declared] if declared else [])
        lists.setdefault(("reduction", declared or reduction.operator), []).append(item)
    at_run_time, in_build = _stack_tests(context, syntax, directive, names)
    if at_run_time:
        lists["if", None] = [" && ".join(at_run_time)]
    clauses = tuple(Clause(*kind, tuple(items)) for kind, items in lists.items())

    shared = {item for each in directive.clauses if each.name == "shared" for item in each.items}
    if hidden := sorted((names & shared) - written.listed("shared")):
        raise Refusal(f"a macro lists '{hidden[0]}' as shared")
    edits = [*written.remove("shared", names), *written.add(clauses)]
    if in_build:
        text, line = context.text, context.text.range(directive.span)
        newline, rest = text.newline(line.start), Range(line.start, text.line_end(line.end))
        edits += [insertion(text.line_start(line.start), f"#if {' && '.join(in_build)}{newline}")]
        edits += [insertion(max(each.end for each in text.tokens_in(rest)), f"{newline}#endif")]
    return _RepairPlan(clauses, tuple(edits), frozenset(helpers))


def _stack_tests(
    context: Context, loop: LoopStatement, directive: Directive, names: set[str]
) -> tuple[list[str], list[str]]:
    """For an `if` clause and for an `#if`: without either, the loop runs on one thread.

    A false `if` clause still makes one copy, which only an automatic array is known to have room
    for.
    """
    at_run_time, in_build = [], []
    text, place = context.text, context.text.range(directive.span)
    is_team = directive.words[:2] == ("parallel", "for")
    for variable in filter(None, (named(loop, name) for name in sorted(names))):
        size = size_of(context, variable)
        if size is None or size.is_literal:
            continue
        words = [each for part in size.lengths or () for each in part if each.text.isidentifier()]
        has_macros = size.lengths and isinstance(size.element, int) and size.count is not None
        if is_team and is_local(variable) and all(e.name != "if" for e in directive.clauses):
            at_run_time.append(f"sizeof {variable.name} <= {MOST_PRIVATE_BYTES}")
        elif (
            (is_team and has_macros and text.starts_line(place.start))
            and text[place].startswith("#")
            and all(is_macro(context.unit, each.text) for each in words)
        ):
            in_build.append(limit_test(size, MOST_PRIVATE_BYTES))
        elif not is_local(variable) or size.count is None:
            raise Refusal(
                f"a copy of '{variable.name}' may grow too large for a thread's stack, and this"
                " directive cannot test its size"
            )
    return at_run_time, in_build


def _check_starts(loop: LoopStatement, directive: Directive, names: set[str]) -> None:
    """Each thread evaluates the start of the directive's loops, and would do so with its copies."""
    for each in (loop, *loop.inner)[: directive.depth]:
        loads = each.init.find(NodeKind.LOAD) if each.init else ()
        if read := sorted(names & {used.name for load in loads for used in load.variables()}):
            raise Refusal(f"the loop's start reads '{read[0]}', and would get a thread's copy")


def _private_clauses(private: Private, directive: Directive) -> tuple[str, ...]:
    if private.size is not None and private.size > MOST_PRIVATE_BYTES:
        raise Refusal(f"a private '{private.name}' would be too large for a thread's stack")
    if not private.read_after:
        return ("private",)
    # Without `firstprivate`, a loop that does not run would leave the variable undefined.
    if directive.words == ("simd",):
        raise Refusal(f"'{private.name}' is read after the loop, and 'simd' has no 'firstprivate'")
    return ("firstprivate", "lastprivate")


def _reduction_item(context: Context, loop: LoopStatement, reduction: Reduction) -> str:
    name, section = reduction.name, reduction.section
    if reduction.in_helper:
        raise Refusal(f"a called function updates '{name}', and would not see a thread's copy")
    if reduction.is_variable:
        return name
    # A clause touches all its elements even if the loop is empty, so they must be declared.
    array = named(loop, section.array) if section and section.exists else None
    size = size_of(context, array) if array and array.type.is_array else None
    # The name alone follows a change of size, and clang 19 copies no section of a global array.
    if section and size and size.count and size.count * section.element_size <= MOST_PRIVATE_BYTES:
        return section.array
    raise Refusal(
        f"no clause can safely list the elements of '{name}' that are updated; make each update"
        " '#pragma omp atomic'"
    )


def _check(repair: Repair, outcome: FixedFile) -> str | None:
    place = outcome.moved(repair.directive)
    for remark in outcome.after.report.remarks:
        if remark.code is Code.DATA_RACE and remark.span.start == place:
            return "the loop would still have a race"
    return None
