"""Tries proposals on a copy of the file: it must compile, keep its verdicts and gain no race."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scoplens.checking.selective import LoopChoice, verdicts_of
from scoplens.fixes.arithmetic.helpers import NameTaken, definitions
from scoplens.fixes.context import Context, FixedFile, Proposal, Refusal, Refused
from scoplens.fixes.editing.conditional_pragmas import with_conditional_pragmas
from scoplens.fixes.editing.new_warnings import new_error
from scoplens.fixes.openmp.regions import own_regions
from scoplens.results.changes import Edit
from scoplens.results.places import Span
from scoplens.results.reports import Code
from scoplens.syntax.directives import read_directives
from scoplens.syntax.edits import apply_edits, in_order, moved_range
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.macros import replaced_names
from scoplens.syntax.outline import plain_names, read_outline
from scoplens.syntax.text import text_of
from scoplens.syntax.tokens import words
from scoplens.syntax.tree import read_function
from scoplens.toolchain.compiling import openmp_errors
from scoplens.workspace import TranslationUnit


def combined_edits(context: Context, proposals: Sequence[Proposal]) -> tuple[Edit, ...]:
    """The edits of all the proposals, and the helpers that they use."""
    lifts = [each.lift.declaration for each in proposals if each.lift]
    edits = in_order(dict.fromkeys([*lifts, *(edit for e in proposals for edit in e.edits)]))
    helpers = {helper for proposal in proposals for helper in proposal.helpers}
    if not helpers:
        return edits
    defining = replace(proposals[0], edits=(*definitions(context.text, helpers, edits[0].start),))
    return in_order([*with_conditional_pragmas(context, defining).edits, *edits])


def failures(context: Context, proposals: Sequence[Proposal]) -> list[Refused]:
    """Some of the proposals that fail; none if they all pass together."""
    if not proposals:
        return []
    if hidden := [(e.loop, name) for e in proposals if (name := _hidden_name(context, e))]:
        reason = "the new code needs the global '{}', and that name means something else here"
        return [Refused(loop, reason.format(name)) for loop, name in hidden]
    try:
        outcome = _outcome(context, proposals)
    except Refusal as refusal:
        half = len(proposals) // 2
        if not half:
            return [Refused(proposals[0].loop, str(refusal))]
        culprits = failures(context, proposals[:half]) + failures(context, proposals[half:])
        return culprits or [Refused(proposals[-1].loop, f"with the other edits, {refusal}")]
    reasons = ((each.loop, each.check(outcome)) for each in proposals if each.check)
    return [Refused(loop, reason) for loop, reason in reasons if reason]


def _outcome(context: Context, proposals: Sequence[Proposal]) -> FixedFile:
    try:
        edits = combined_edits(context, proposals)
    except NameTaken as taken:
        raise Refusal(f"the file has its own '{taken}', which the new code would need") from None
    edited = context.unit.with_text(apply_edits(context.text.data, edits))
    changed = {proposal.loop for proposal in proposals if proposal.check}
    loops = [each for each in context.report.loops if each.span.start in changed]
    functions = {each.function for each in loops}
    judged = _affected(context, edited, edits, proposals)
    after = Context(edited, verdicts_of(edited, judged, splits=True))
    errors = [remark for remark in after.report.remarks if remark.code is Code.COMPILE_ERROR]
    if not errors and after.directives:
        errors = list(openmp_errors(edited))
        if errors and len(errors) <= len(openmp_errors(context.unit)):
            errors = []
    if errors:
        raise Refusal(f"the edited file would not compile ({errors[0].message.rstrip('.')})")
    if reason := new_error(context, edited):
        raise Refusal(reason)
    outcome = FixedFile(context, after, edits, judged)
    races = {remark.span.start for remark in after.report.remarks if remark.code is Code.DATA_RACE}
    starts = {each.span.start for each in context.report.loops if each.function in functions}
    earlier = [r for r in context.report.remarks if r.code is Code.DATA_RACE and r.loop in starts]
    known = {outcome.moved(remark.span.start) for remark in earlier}
    # A race inside replaced text has no place to be found at, so it is counted instead.
    if len(races - known) > len(known - races):
        raise Refusal("the edited file would have a data race")
    return outcome


def _affected(
    context: Context, edited: TranslationUnit, edits: Sequence[Edit], proposals: Sequence[Proposal]
) -> LoopChoice:
    """The new loops that a check reads, and every loop of their functions that could have a race.

    No check reads the user's own copy of a loop.
    """
    text, loops = text_of(edited), [(context.loop_at(e.loop), e) for e in proposals if e.check]
    functions = {loop.function for loop, _ in loops if loop}
    read = (context.text.range(loop.span) for loop, e in loops if loop and e.checks_verdict)
    places = [moved_range(each, edits) for each in read]

    def is_affected(function: str, loop: Span) -> bool:
        if function not in functions:
            return False
        governed = (each.statement for each in read_directives(edited) if each.statement)
        start = text.offset(loop.start)
        copies = [each.copy.start for each in blocks_of(text) if each.copy and start in each.copy]
        return any(loop.start in each or loop.start == each.start for each in governed) or any(
            (start in each or start == each.start) and not any(e > each.start for e in copies)
            for each in places
        )

    return is_affected


def _hidden_name(context: Context, proposal: Proposal) -> str | None:
    """A helper's global that the new code names where an enumerator, a type or a macro hides it.

    The analysis knows when a variable hides it, but these leave no trace in the IR.
    """
    unit, loop = context.unit, context.loop_at(proposal.loop)
    outline, regions = read_outline(unit), own_regions(context)
    if not (loop and outline and (own := outline.find(loop.function))):
        return None
    of_helpers = regions.reach(filter(regions.is_defined, own.mentions)) & outline.global_names
    written = {name for edit in proposal.edits for name in plain_names(words(edit.text))}
    suspects = {name for name in written & of_helpers if not regions.is_defined(name)}
    if not suspects:
        return None
    hidden = suspects & replaced_names(unit)
    function = read_function(unit, loop.function)
    body = context.text.code_in(function.body.range) if function and function.body.range else ()
    if function and any(token.text in ("enum", "typedef") for token in body):
        variables = {each.name for each in function.definition.variables()}
        hidden |= (suspects & own.mentions) - variables
    return min(hidden, default=None)
