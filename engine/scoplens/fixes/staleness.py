"""The `stale-fix` warning: a fix that is no longer known to be right.

A fix whose digests hold is right. Any other is undone in a copy of the file and made again, and it
is right if the written code covers the new. So a harmless edit stays quiet.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from hashlib import blake2b

from scoplens.checking.copies import with_dead_copies
from scoplens.checking.selective import loops_of, verdicts_of
from scoplens.checking.units import linked_unit, lookups_of
from scoplens.fixes.arithmetic.helpers import redefined
from scoplens.fixes.context import Context, Proposal, Refusal
from scoplens.fixes.driver import answers_for
from scoplens.fixes.editing.variables import is_sealed, written_names
from scoplens.fixes.openmp.headers import FOLDED, has_folded_test
from scoplens.fixes.openmp.regions import Regions
from scoplens.fixes.revert import UNREADABLE, users_loop
from scoplens.fixes.upkeep.basis import THREAD_STATE, basis_of, of_callers, with_targets
from scoplens.fixes.upkeep.covering import VariableUses, shape_of, shortfall
from scoplens.fixes.upkeep.originals import StandaloneBlock, undoing, without_fixes
from scoplens.fixes.upkeep.recording import drafted
from scoplens.fixes.upkeep.unrecorded import unrecorded_shortfall
from scoplens.points_to.whole_program import pointers_apart
from scoplens.remarks.suppression import silenced
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import ScoplensError
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, FileReport, LoopReport, Related, Remark, Severity
from scoplens.syntax.directives import read_directives
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.extents import first_loop
from scoplens.syntax.generated import FixBlock, blocks_of, is_openmp
from scoplens.syntax.outcomes import UNCLEAR, lifted_over
from scoplens.syntax.promises import Apart
from scoplens.syntax.text import Range, Text, text_of
from scoplens.toolchain.compiling import expansion
from scoplens.toolchain.fingerprints import setting_of
from scoplens.toolchain.library import directive_lines
from scoplens.workspace import TranslationUnit, Workspace, query

_LOG = logging.getLogger(__name__)
_NO_DECLARATION = re.compile(rb"(?m)^(?:# \d.*|\s*#pragma omp (?!declare|threadprivate).*)?\n")
_OF_OVERLAP = re.compile(r"(?i)disjoint|overlap|scan")
_THRESHOLD = re.compile(r">= \d+'$")


def with_fixes(unit: TranslationUnit, report: FileReport) -> FileReport:
    """Adds what there is to say about the file's fixes."""
    text = text_of(unit)
    report = with_dead_copies(unit, report)
    reasons = [(each, staleness(unit, report, each)) for each in blocks_of(text)]
    stale = [_remark(text, block, reason) for block, reason in reasons if reason]
    if not stale:
        return report
    remarks = (*report.remarks, *silenced(text, report, stale))
    return replace(report, remarks=tuple(sorted(remarks, key=lambda each: each.span.start)))


def staleness(unit: TranslationUnit, report: FileReport, block: FixBlock) -> str | None:
    """Why the fix is stale, as a clause in lower case. None too where it is not compiled."""
    text = text_of(unit)
    written = StandaloneBlock.of(text, block) if block.loop else None
    if block.loop is None or written is None:
        return UNREADABLE if report.compiles else None
    span = text.span(block.range)
    function = next((each.function for each in report.loops if each.span.start in span), None)
    if function is None:
        return None
    if helper := redefined(text, block.range):
        return f"the definition of '{helper}' has changed"
    if _directs_folded_test(unit, report, block):
        return FOLDED
    if (lifted := lifted_over(text, block)) == UNCLEAR:
        return "the variable that keeps its scan's outcome has been edited, or has another use"
    basis, record = basis_of(unit), block.record
    is_whole = record is not None and record.whole_program
    unit = unit.with_options(replace(unit.options, whole_program=is_whole))
    if record and written.flat.digests == (record.digests.own, record.digests.derived):
        bases = (each(function, lifted) for each in (basis.of, basis.with_callees))
        targets = basis.of_targets(text[block.range])
        targets += of_callers(_apart(unit, function)) if is_whole else []
        if record.digests.basis in (with_targets(each, targets) for each in bases):
            return None
    if _is_switched_off(unit, report, written, block):
        return None
    reason = _kept_reproof(unit, report, block, function)
    return reason and _with_cause(written, reason)


def _directs_folded_test(unit: TranslationUnit, report: FileReport, block: FixBlock) -> bool:
    """A constant can become 0 while the digests hold. A dead copy is known by the user's own."""
    text = text_of(unit)
    span = text.span(block.range)
    folded = (e for e in report.loops if e.span.start in span and has_folded_test(unit, e))
    headers = [_header(text, each.span.start) for each in folded]
    directives = filter(is_openmp, text.tokens_in(block.range) if headers else ())
    loops = filter(None, (text.token_after(each.end) for each in directives))
    return any(_header(text, text.position(each.start)) in headers for each in loops)


def _header(text: Text, loop: Position) -> list[str]:
    return [each.text for each in text.code_in(text.range(text.header_span(loop)))]


def _is_switched_off(
    unit: TranslationUnit, report: FileReport, written: StandaloneBlock, block: FixBlock
) -> bool:
    """Whether the fix is limited to other builds by an `#if`."""
    shape, text = shape_of(written), text_of(unit)
    if not shape.builds:
        return False
    new = text.span(block.derived or block.range)
    if shape.construct:
        return not any(each.span.start in new for each in read_directives(unit))
    return not any(each.span.start in new for each in report.loops)


def _kept_reproof(
    unit: TranslationUnit, report: FileReport, block: FixBlock, function: str
) -> str | None:
    """A failure costs this fix its proof, and leaves the rest of the report standing."""
    key, known = _key(unit, report, block, function), _reasons(unit.workspace)
    cache = unit.workspace.disk_cache
    if key not in known and cache and isinstance(kept := cache.get(key), str):
        known[key] = kept
    if key not in known:
        try:
            known[key] = _reproof_in_project(unit, block, function) or ""
        except ScoplensError:
            raise
        except Exception as error:
            _LOG.debug("internal error", exc_info=error)
            return f"it could not be proven again, because of an internal error ({error!r})"
        if cache and "internal error" not in known[key]:
            cache.put(key, known[key])
    return known[key] or None


def _key(unit: TranslationUnit, report: FileReport, block: FixBlock, function: str) -> bytes:
    """Of all that a proof rests on, so that it outlives edits to the rest of the file."""
    text, words = text_of(unit), list(basis_of(unit).words(function, exact=True))
    words += basis_of(unit).of_targets(text[block.range])
    reached = {function, *words}
    loops = [text.offset(e.span.start) for e in report.loops if e.function in reached]
    blocks = [each for each in blocks_of(text) if any(at in each.range for at in loops)]
    fixes = [text[each.range] for each in blocks], blocks.index(block), lifted_over(text, block)
    # Any function of the file may be the one that reads `errno`, or that forks.
    others = text.data if any(map(THREAD_STATE.fullmatch, reached)) else None
    in_team = Regions(Context(unit, report)).runs_in_team(function)
    macros = _expanded(unit.with_text(directive_lines(text.data))) or text.data
    parts = setting_of(unit), macros, words, fixes, others, in_team, lookups_of(unit)
    return blake2b(ascii((parts, _apart(unit, function))).encode()).digest()


def _apart(unit: TranslationUnit, function: str) -> Apart:
    if not unit.options.whole_program:
        return ()
    return pointers_apart(unit.with_text(without_fixes(text_of(unit)).data), function)


@query(keep=2)
def _expanded(unit: TranslationUnit) -> bytes | None:
    """A digest of its macros and headers."""
    expanded = expansion(unit)
    return expanded and blake2b(_NO_DECLARATION.sub(b"", expanded)).digest()


@query(keep=1)
def _reasons(_: Workspace) -> dict[bytes, str]:
    """An empty one is for a fix that is still right."""
    return {}


def _reproof_in_project(unit: TranslationUnit, block: FixBlock, function: str) -> str | None:
    """A fix may keep clear of a call that would now be followed, and so need other tests."""
    reason, linked = _reproof(unit, block, function), linked_unit(unit)
    if reason and linked and linked.callees(function):
        alone = unit.with_options(replace(unit.options, follows_calls=False))
        return _reproof(alone, block, function) and reason
    return reason


def _reproof(unit: TranslationUnit, block: FixBlock, function: str) -> str | None:
    unit, block = _out_of_copies(unit, block)
    written = StandaloneBlock.of(text_of(unit), block)
    if written is None:
        return UNREADABLE
    reason = _shortfall(unit, function, block, written.flat, deep=True)
    # It may have been made over a fix inside it, such as a `hoist`.
    if reason and written.inner and not written.is_hoisted:
        return _shortfall(unit, function, block, written, deep=False) and reason
    return reason


def _out_of_copies(unit: TranslationUnit, block: FixBlock) -> tuple[TranslationUnit, FixBlock]:
    """No fix is made in the user's copy of another, so that other is undone first."""
    text = text_of(unit)
    blocks = blocks_of(text)
    outer = next((e for e in blocks if e.copy and e.copy.covers(block.range)), None)
    if outer is None or outer.copy is None:
        return unit, block
    before = [e for e in blocks[: blocks.index(block)] if e != outer]
    number = sum(not outer.range.covers(e.range) or outer.copy.covers(e.range) for e in before)
    undone = unit.with_text(apply_edits(unit.source.text, undoing(text, outer, deep=False)))
    return _out_of_copies(undone, blocks_of(text_of(undone))[number])


def _shortfall(
    unit: TranslationUnit, function: str, block: FixBlock, written: StandaloneBlock, *, deep: bool
) -> str | None:
    record = block.record
    edits = undoing(text_of(unit), block, deep=deep)
    undone = unit.with_text(apply_edits(unit.source.text, edits))
    if record:
        undone = undone.with_options(replace(unit.options, assume_no_overlap=record.no_overlap))
    text = text_of(undone)
    start = text.position(first_loop(text, Range(edits[0].start, len(text.data))) or 0)
    around = [each.span for each in loops_of(undone).loops if start in each.span]

    def is_wanted(name: str, loop: Span) -> bool:
        """Only `optimize` looks beyond its own nest."""
        is_near = block.action is Action.OPTIMIZE or any(loop.start in each for each in around)
        return name == function and is_near

    report = verdicts_of(undone, is_wanted)
    if not report.compiles:
        return f"the file would not compile without it ({report.remarks[0].message.rstrip('.')})"
    context = Context(undone, report)
    loop = context.loop_at(start)
    if loop is None:
        return "its original loop is gone"
    if record is None:
        context = context.folded
    reasons = []
    for remade in _remade(context, loop, block, lifted_over(text_of(unit), block)):
        if isinstance(remade, StandaloneBlock) and deep:
            remade = remade.flat
        if record is None:
            reason = unrecorded_shortfall(written, remade, _uses(context, loop))
        elif isinstance(remade, StandaloneBlock):
            reason = shortfall(shape_of(written), shape_of(remade, written), _uses(context, loop))
        else:
            reason = remade
        if reason is None:
            return None
        reasons.append(reason)
    # A threshold is never the cause, though it may be the first difference.
    return next((each for each in reasons if not _THRESHOLD.search(each)), reasons[0])


def _remade(
    context: Context, loop: LoopReport, block: FixBlock, lifted: int
) -> Iterator[StandaloneBlock | str]:
    """What the fix would write, or why it would not."""
    for attempt in _attempts(block, loop.span.start):
        answer = next(iter(answers_for(context, attempt, [loop])), None)
        try:
            if isinstance(answer, Proposal) and lifted > (answer.lift.loops if answer.lift else 0):
                yield "its scan runs only once, and a loop around it may now change the tables"
            elif isinstance(answer, Proposal):
                yield drafted(context, attempt, answer)
            elif answer or attempt.line:
                yield answer.reason if answer else "the fix no longer applies"
        except Refusal as refusal:
            yield str(refusal)


def _attempts(block: FixBlock, start: Position) -> Iterator[FixRequest]:
    """With its thresholds, and then without them."""
    requests = [
        block.record.request if block.record else FixRequest(block.action, reassociate=True)
    ]
    if block.record is None and block.copy and block.action in (Action.PARALLELIZE, Action.SIMD):
        requests.append(FixRequest(Action.HOIST, reassociate=True))
    for request in requests:
        for min_work in dict.fromkeys((request.min_work, 1, 0)):
            yield replace(request, line=start.line, column=start.column, min_work=min_work)
            # These two choose what to do by whether the loop was named.
            if request.action in (Action.HOIST, Action.OPTIMIZE):
                yield replace(request, min_work=min_work)


def _uses(context: Context, loop: LoopReport) -> VariableUses:
    try:
        syntax = context.syntax(loop)[0]
    except Refusal:
        return VariableUses(frozenset(), frozenset(), frozenset())
    function, used = syntax.function, {each.name for each in syntax.outer_variables}
    sealed = {e.name for e in function.visible(syntax.node).values() if is_sealed(function, e)}
    types = (node.type.resolved for node in function.body.walk() if node.type)
    words = frozenset(word for each in set(types) for word in re.findall(r"\w+", each))
    return VariableUses(frozenset(sealed - used), frozenset(sealed - written_names(loop)), words)


def _with_cause(written: StandaloneBlock, reason: str) -> str:
    """An edit of one copy says more than the difference that it makes."""
    record = written.block.record
    if record and written.block.copy and reason.endswith("other code"):
        if written.is_derived_part_edited:
            return "the derived copy has been edited, and no longer matches the original loop"
        if written.flat.digests[0] != record.digests.own:
            return "the original loop has been edited, and the derived copy has not"
    return reason


def _remark(text: Text, block: FixBlock, reason: str) -> Remark:
    position = users_loop(text, block)
    related = Related(text.token_span(text.position(block.range.start)), "the fix starts here")
    advice = "" if reason == UNREADABLE else " Refresh it or revert it."
    if block.record and block.record.whole_program and _OF_OVERLAP.search(reason):
        advice = f" It rests on what its function's callers pass, which may have changed.{advice}"
    message = f"This '{block.action}' fix is stale: {reason}.{advice}"
    span = text.header_span(position)
    return Remark(Code.STALE_FIX, span, message, Severity.WARNING, (related,), position)
