"""`revert`: puts the user's own loop back in the place of a fix, with the user's later edits."""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.checking.selective import loops_of
from scoplens.fixes.arithmetic.helpers import without_unused
from scoplens.fixes.context import Refusal
from scoplens.fixes.upkeep.originals import StandaloneBlock, undoing
from scoplens.results.changes import Action, Change, Edit, FixRequest, Offer, edits_between
from scoplens.results.inputs import Source
from scoplens.results.places import Position
from scoplens.results.reports import Code
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.extents import first_loop
from scoplens.syntax.generated import FixBlock, blocks_of, outermost
from scoplens.syntax.outcomes import without_unused_outcomes
from scoplens.syntax.text import Text, text_of
from scoplens.workspace import TranslationUnit

NO_FIX = "There is no code that a fix has written"
_KEEP = "To keep its code as your own, delete the comment above it."
UNREADABLE = (
    "an edit has mixed its statements with yours; move yours out, or delete the comment above it"
    " to keep the code as your own"
)


def offer(text: Text, block: FixBlock) -> Offer:
    return titled(text, block, Action.REVERT, [])


def titled(text: Text, block: FixBlock, action: Action, asides: list[str]) -> Offer:
    """The offer of `revert` or of `refresh`, which says what it would discard."""
    start, obstacle = text.position(block.range.start), None
    try:
        undo(text, block, deep=False)
    except Refusal as refusal:
        obstacle = str(refusal)
    if discards_edits(text, block):
        asides = ["discards your edit of the generated code", *asides]
    elif block.record is None and block.copy:
        asides = ["keeps only the original loop", *asides]
    title = f"{action.capitalize()} the '{block.action}' fix on line {start.line}"
    if asides:
        title += f" ({'; '.join(asides)})"
    request = FixRequest(action, start.line, start.column)
    return Offer(request, title, users_loop(text, block), (Code.STALE_FIX,), False, obstacle)


def users_loop(text: Text, block: FixBlock) -> Position:
    own = block.copy or (block.loop.range if block.loop else block.range)
    start = first_loop(text, own)
    return text.position(own.start if start is None else start)


def change(unit: TranslationUnit, request: FixRequest) -> Change:
    text = text_of(unit)
    blocks = requested(text, request)
    if not blocks:
        return nothing_at(unit.source, request)
    edits: list[Edit] = []
    notes, skipped = list[str](), list[str]()
    for block in blocks:
        line = text.position(block.range.start).line
        try:
            edits += undo(text, block, deep=request.line is None)
            notes += losses(text, block)
        except Refusal as refusal:
            skipped.append(f"Line {line} left alone: {refusal}.")
    if not edits:
        return Change(unit.source.text, (), tuple(skipped))
    undone = unit.with_text(apply_edits(unit.source.text, edits))
    result = tidied(undone, has_records=all(each.record for each in blocks))
    if (error := first_error(result)) and not first_error(unit):
        return Change(
            unit.source.text, (), (f"Without the fix the file would not compile: {error}. {_KEEP}",)
        )
    after = result.source.text
    return Change(after, edits_between(text.data, after), (*notes,), (*skipped,))


def requested(text: Text, request: FixRequest) -> list[FixBlock]:
    """The innermost block that has the line in it; without a line, the outermost blocks."""
    blocks = blocks_of(text)
    if request.line is None:
        return outermost(blocks)
    spans = ((each, text.span(each.range)) for each in blocks)
    around = [(e, s) for e, s in spans if s.start.line <= request.line <= s.end.line]
    place = Position(request.line, request.column or 0)
    starting = [each for each, span in around if span.start == place]
    return starting[:1] or [each for each, _ in around][-1:]


def nothing_at(source: Source, request: FixRequest) -> Change:
    where = "" if request.line is None else f" on line {request.line}"
    return Change(source.text, (), (f"{NO_FIX}{where}.",))


def undo(text: Text, block: FixBlock, *, deep: bool) -> tuple[Edit, ...]:
    """Raises `Refusal` if the user's statements cannot be told from those of the fix."""
    written = StandaloneBlock.of(text, block) if block.loop else None
    if written is None or (written.is_derived_part_edited and _may_hold_users_code(written.flat)):
        raise Refusal(UNREADABLE)
    return undoing(text, block, deep=deep)


def discards_edits(text: Text, block: FixBlock) -> bool:
    written = StandaloneBlock.of(text, block) if block.loop else None
    return written is not None and written.is_derived_part_edited


def losses(text: Text, block: FixBlock) -> Iterator[str]:
    line = text.position(block.range.start).line
    if discards_edits(text, block):
        yield f"The code that the fix on line {line} wrote had been edited. That edit is discarded."
    elif block.record is None and block.copy:
        yield (
            f"Only the original loop of the fix on line {line} is kept. Any edit of its other copy"
            " is discarded."
        )


def tidied(unit: TranslationUnit, *, has_records: bool) -> TranslationUnit:
    """Without the helpers that nothing uses. The user may have come to rely on the `#include`."""
    data = without_unused_outcomes(text_of(unit)).data
    bare, with_include = (
        unit.with_text(without_unused(data, include=each, guess=not has_records))
        for each in (True, False)
    )
    return with_include if bare != with_include and first_error(bare) else bare


def first_error(unit: TranslationUnit) -> str | None:
    remarks = loops_of(unit).remarks
    return next((e.message.rstrip(".") for e in remarks if e.code is Code.COMPILE_ERROR), None)


def _may_hold_users_code(written: StandaloneBlock) -> bool:
    """Statements at the end of the only copy are known by their number alone."""
    if written.block.copy:
        return False
    if written.rewrite and written.rewrite.dropped and written.rewrite.dropped[1]:
        return True
    after = (e for e in written.block.beside if e.range.start >= written.loop.range.end)
    header = {t.text for t in written.text.code_in(written.loop.range)}
    starts = ([t.text for t in written.text.code_in(each.range)[:2]] for each in after)
    return any(
        pair != ["(", "void"] and (pair[0] not in header or pair[1:] != ["="]) for pair in starts
    )
