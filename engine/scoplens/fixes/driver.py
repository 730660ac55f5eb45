"""Lists the actions on offer at a place, and carries one out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from scoplens.checking.cores import shared
from scoplens.checking.files import analyze
from scoplens.checking.selective import loops_of, verdicts_of
from scoplens.checking.symbolic import Settled, settled
from scoplens.fixes import hoist, optimize, parallelize, promise, repair, restrict, simd
from scoplens.fixes.arithmetic.helpers import is_part_of_scan
from scoplens.fixes.context import (
    PARALLEL,
    ActionModule,
    Context,
    Proposal,
    Refusal,
    Refused,
    promise_notes,
)
from scoplens.fixes.editing.conditional_pragmas import with_conditional_pragmas
from scoplens.fixes.editing.configurations import confined
from scoplens.fixes.openmp.contraction import answer_for_build, offer_for_build
from scoplens.fixes.openmp.regions import own_regions
from scoplens.fixes.upkeep.recording import recorded, writes_twice
from scoplens.fixes.verification import combined_edits, failures
from scoplens.results.changes import (
    Action,
    Change,
    ChangeElsewhere,
    Edit,
    FixRequest,
    Offer,
    Tuning,
)
from scoplens.results.inputs import ScoplensError, Source
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, FileReport, LoopReport
from scoplens.syntax.directives import read_directives
from scoplens.syntax.edits import apply_edits, in_order
from scoplens.syntax.generated import meets_optimized
from scoplens.syntax.promises import WHOLE_PROGRAM
from scoplens.syntax.tree import read_function
from scoplens.toolchain.background import in_background
from scoplens.workspace import TranslationUnit, query

_MODULES: Mapping[Action, ActionModule] = {
    Action.REPAIR: repair,
    Action.PARALLELIZE: parallelize,
    Action.OPTIMIZE: optimize,
    Action.SIMD: simd,
    Action.RESTRICT: restrict,
    Action.HOIST: hoist,
    Action.PROMISE: promise,
}
_MOST_REASONS = 20
_OPTIMIZED = "the loop holds, or lies in, a nest that 'optimize' has rewritten"
_NEEDS_OPENMP = "This file is not built with -fopenmp, and its directives do nothing until it is."
_RELIES_ON_PROMISE = "This fix relies on your promise that distinct pointers never overlap."


def offers(unit: TranslationUnit, span: Span) -> tuple[Offer, ...]:
    """For the loops whose header or remarks touch the span, and then for those around them."""
    context = _whole_file(unit).folded
    touched = list(_touched(context, span))
    around = [outer for loop in touched for outer in context.enclosing(loop)]
    if parallel := [loop for loop in (*touched, *around) if loop.verdict in PARALLEL]:
        # Each waits for its own run of clang.
        with in_background() as clang:
            clang.submit(read_function, unit, parallel[0].function)
            own_regions(context)
    found = [
        offer_for_build(context, offer)
        for loop in dict.fromkeys([*touched, *around])
        if not meets_optimized(context.text, loop.span)
        if not _scans(context, loop)
        for module in _MODULES.values()
        for offer in module.offer(context, loop)
        if offer.obstacle is None or loop in touched
    ]
    # One `restrict` may answer several loops of a nest.
    distinct: dict[tuple[str, str | None], Offer] = {}
    for offer in found:
        distinct.setdefault((offer.title, offer.obstacle), offer)
    return tuple(sorted(distinct.values(), key=lambda offer: offer.obstacle is not None))


def fix(unit: TranslationUnit, request: FixRequest) -> Change:
    """The edits that have passed their check, with notes on them and on what was left alone."""
    context = replace(_context_for(unit, request), project=request.project)
    loops = _requested(context, request)
    if request.line is not None and not loops:
        return Change(unit.source.text, (), (f"No loop starts on line {request.line}.",))
    loops = [each for each in loops if not meets_optimized(context.text, each.span)]
    if request.line is not None and not loops:
        return Change(unit.source.text, (), (f"Line {request.line} left alone: {_OPTIMIZED}.",))
    loops = [each for each in loops if not _scans(context, each)]
    cold = _cold(request, loops)
    loops = [each for each in loops if each.span.start not in cold]
    failed: list[Refused] = []
    while True:
        answers = _recorded_answers(context, request, loops)
        proposals = _compatible(each for each in answers if isinstance(each, Proposal))
        wrong = _unfit(context, request, proposals) or failures(context, proposals)
        if not wrong:
            break
        failed += wrong
        left = [loop for loop in loops if all(loop.span.start != each.loop for each in wrong)]
        if len(left) == len(loops):
            answers, proposals = [], []
            break
        loops = left
    refused = [each for each in answers if isinstance(each, Refused)]
    edits = combined_edits(context, proposals)
    skipped = tuple(_reasons([*failed, *refused]))
    if cold:
        count = "1 loop is" if len(cold) == 1 else f"{len(cold)} loops are"
        skipped += (f"{count} cold in the profile, and left alone unless named by --line.",)
    if not edits:
        return Change(
            unit.source.text,
            (),
            skipped or (f"There is no loop to which '{request.action}' applies.",),
        )
    notes = tuple(dict.fromkeys(_notes(context, proposals)))
    return Change(
        apply_edits(unit.source.text, edits), edits, notes, skipped, _elsewhere(proposals)
    )


def _cold(request: FixRequest, loops: Sequence[LoopReport]) -> set[Position]:
    """A race is worth mending wherever it is."""
    if request.line is not None or request.action is Action.REPAIR:
        return set()
    return {e.span.start for e in loops if any(e.span.start in span for span in request.cold)}


def _elsewhere(proposals: Sequence[Proposal]) -> tuple[ChangeElsewhere, ...]:
    files: dict[Source, dict[Edit, None]] = {}
    for source, edit in (each for proposal in proposals for each in proposal.elsewhere):
        files.setdefault(source, {})[edit] = None
    return tuple(
        ChangeElsewhere(source, apply_edits(source.text, edits), in_order(edits))
        for source, edits in files.items()
    )


def answers_for(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> list[Proposal | Refused]:
    """Unchecked, and with drafts for their records."""
    proposed = _MODULES[request.action].propose(context, request, loops)
    answers = (confined(context, request, answer_for_build(context, request, e)) for e in proposed)
    return [with_conditional_pragmas(context, e) if isinstance(e, Proposal) else e for e in answers]


def _recorded_answers(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> list[Proposal | Refused]:
    """What `hoist` does in one function has no bearing on another, so cores can share that."""

    def answers(own: Sequence[LoopReport]) -> list[Proposal | Refused]:
        return [_recorded(context, request, each) for each in answers_for(context, request, own)]

    if request.action is not Action.HOIST:
        return answers(loops)
    known = settled(context.workspace, context.unit.source)

    def work(hand: Sequence[str]) -> list[tuple[list[Proposal | Refused], Settled]]:
        return [(answers([e for e in loops if e.function == name]), known) for name in hand]

    weights = Counter({each.function: 0 for each in loops})
    weights.update(each.function for each in loops if each.terms.loads)
    # Each process has to read the headers and the AST for itself.
    found = shared(context.unit, work, weights, hands_a_core=1)
    for _, theirs in found.values():
        known.update(theirs)
    return [each for function in weights for each in found[function][0]]


def _scans(context: Context, loop: LoopReport) -> bool:
    return is_part_of_scan(context.text, context.text.offset(loop.span.start))


def _recorded(
    context: Context, request: FixRequest, answer: Proposal | Refused
) -> Proposal | Refused:
    try:
        return recorded(context, request, answer) if isinstance(answer, Proposal) else answer
    except Refusal as refusal:
        return Refused(answer.loop, str(refusal))


def _unfit(context: Context, request: FixRequest, proposals: Sequence[Proposal]) -> list[Refused]:
    """Those that must not be made unless the user has looked at them."""
    found = []
    for proposal in proposals if request.unattended else ():
        loop = context.loop_at(proposal.loop)
        offered = _MODULES[request.action].offer(context, loop) if loop else ()
        if writes_twice(proposal):
            found.append(Refused(proposal.loop, "the loop would be written twice"))
        elif any(each.needs_promise for each in offered):
            found.append(Refused(proposal.loop, "the fix would change rounding or need a promise"))
    return found


def _context_for(unit: TranslationUnit, request: FixRequest) -> Context:
    """With verdicts on the loops that the request could change, and on those that bear on it."""
    if request.unattended:
        return _whole_file(unit)  # `_unfit` asks for offers, which go by all the remarks.
    loops = loops_of(unit).loops
    governed = [each.statement for each in read_directives(unit) if each.statement]
    outer: set[Position | None] = set()
    if request.line is not None:
        loops = tuple(each for each in loops if each.span.start.line == request.line)
    elif request.action is Action.REPAIR:
        starts = {each.start for each in governed}
        loops = tuple(each for each in loops if each.span.start in starts)
    elif request.action is Action.SIMD:
        outer = {each.parent for each in loops if each.parent != each.span.start}
    functions = {each.function for each in loops}

    def is_wanted(function: str, loop: Span) -> bool:
        is_needed = loop.start not in outer or any(loop.start in each for each in governed)
        return function in functions and is_needed

    is_whole = request.line is None
    seeks = is_whole and request.action is Action.OPTIMIZE and request.tuning == Tuning()
    return _context(unit, verdicts_of(unit, is_wanted, seeks_transforms=seeks, splits=is_whole))


@query(keep=1)
def _whole_file(unit: TranslationUnit) -> Context:
    return _context(unit, analyze(unit))


def _context(unit: TranslationUnit, report: FileReport) -> Context:
    for remark in report.remarks:
        if remark.code is Code.COMPILE_ERROR:
            place = f"{unit.source.path}:{remark.span.start.line}:{remark.span.start.column}"
            raise ScoplensError(f"The file does not compile. {place}: {remark.message}")
    return Context(unit, report)


def _touched(context: Context, span: Span) -> Iterator[LoopReport]:
    def meets(other: Span) -> bool:
        return other.start <= span.end and span.start <= other.end

    governed = [e.statement.start for e in context.directives if e.statement and meets(e.span)]
    remarks = [e for e in context.report.remarks if meets(e.span) and e.code is not Code.SCOP]
    for loop in context.report.loops:
        start, inner = loop.span.start, context.children(loop)
        if (
            span.start.line <= start.line <= span.end.line
            or (meets(loop.span) and meets(context.text.header_span(start)))
            or start in governed
            or any(remark.loop == start for remark in remarks)
            or any(
                remark.span.start in loop.span
                and not any(remark.span.start in each.span for each in inner)
                for remark in remarks
            )
        ):
            yield loop


def _requested(context: Context, request: FixRequest) -> list[LoopReport]:
    loops = context.report.loops
    if request.line is None:
        return list(loops)
    on_line = [loop for loop in loops if loop.span.start.line == request.line]
    return [loop for loop in on_line if request.column in (None, loop.span.start.column)][:1]


def _compatible(proposals: Iterable[Proposal]) -> list[Proposal]:
    kept: list[Proposal] = []
    for proposal in proposals:
        try:
            in_order({edit for each in (*kept, proposal) for edit in each.edits})
        except ValueError:
            continue
        kept.append(proposal)
    return kept


def _notes(context: Context, proposals: Sequence[Proposal]) -> list[str]:
    notes = [note for proposal in proposals for note in proposal.notes]
    if not context.dialect.openmp and any(proposal.adds_pragma for proposal in proposals):
        notes.append(_NEEDS_OPENMP)
    if context.unit.options.assume_no_overlap and any(each.relies_on_verdict for each in proposals):
        notes.append(_RELIES_ON_PROMISE)
    fixed = [loop.span for each in proposals if (loop := context.loop_at(each.loop))]
    loops = (each for each in context.report.loops if WHOLE_PROGRAM in each.promises)
    is_said = any(WHOLE_PROGRAM in each for each in notes)
    if not is_said and any(each.span.start in span for each in loops for span in fixed):
        notes += promise_notes([WHOLE_PROGRAM])
    return notes


def _reasons(refused: Sequence[Refused]) -> list[str]:
    """One sentence for each reason, with the lines that it is given for."""
    lines: dict[str, dict[int, None]] = {}
    for each in sorted(refused, key=lambda each: each.loop):
        lines.setdefault(each.reason, {})[each.loop.line] = None
    reasons = [
        f"Line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))} left alone: {reason}."
        for reason, numbers in lines.items()
    ]
    if len(reasons) > _MOST_REASONS + 1:
        more = len(reasons) - _MOST_REASONS
        return [*reasons[:_MOST_REASONS], f"Other loops are left alone for {more} more reasons."]
    return reasons
