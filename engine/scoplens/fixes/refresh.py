"""`refresh`: makes a fix again from the user's loop as it now reads, with the same options."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from scoplens.checking.copies import with_dead_copies
from scoplens.checking.files import analyze
from scoplens.fixes import driver, revert
from scoplens.fixes.arithmetic.helpers import is_part_of_scan
from scoplens.fixes.context import Refusal
from scoplens.fixes.staleness import staleness
from scoplens.results.changes import Action, Change, FixRequest, Offer, Tuning, edits_between
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.extents import LOOP_WORDS
from scoplens.syntax.generated import FixBlock, blocks_of, outermost
from scoplens.syntax.text import Range, Text, text_of
from scoplens.toolchain.flags import dialect
from scoplens.workspace import TranslationUnit

_THRESHOLD = re.compile(r">= \d{3,}\s*(&&|\))")


def offer(unit: TranslationUnit, block: FixBlock) -> Offer:
    text = text_of(unit)
    holder = _holder(text, block)
    rounds = holder.record is not None and holder.record.request.reassociate
    if holder.record is None and not dialect(unit.options.flags).reassociates:
        loops = (e for e in analyze(unit).loops if e.span.start in text.span(holder.range))
        fuses, reduces = dialect(unit.options.flags).contracts, "reduction" in text[holder.range]
        rounds = any(
            (fuses and loop.terms.has_multiply_add)
            or (reduces and any(each.reassociates for each in loop.reductions))
            for loop in loops
        )
    promised = unit.options.assume_no_overlap or _is_promised(holder)
    asides = ["changes floating-point rounding"] if rounds else []
    if promised:
        asides.append("assumes that pointers do not overlap")
    plain = revert.titled(text, block, Action.REFRESH, asides)
    request = replace(plain.request, reassociate=rounds)
    return replace(plain, request=request, needs_promise=rounds or promised)


def change(unit: TranslationUnit, request: FixRequest) -> Change:
    """Without a line, for the fixes that are stale or have no record."""
    text = text_of(unit)
    blocks = revert.requested(text, request)
    if not blocks:
        return revert.nothing_at(unit.source, request)
    if request.line is None:
        blocks = _outdated(unit)
    blocks = outermost(sorted({_holder(text, e) for e in blocks}, key=lambda e: e.range.start))
    now, notes, skipped = unit, list[str](), list[str]()
    # From the last, so that the earlier ones keep their numbers.
    for block in reversed(blocks):
        remaking = _Remaking(now, request)
        try:
            remaking.refresh(blocks_of(text).index(block))
        except Refusal as refusal:
            line = text.position(block.range.start).line
            way_out = "" if str(refusal) == revert.UNREADABLE else " 'revert' gives your loop back."
            skipped.insert(0, f"The fix on line {line} cannot be made again: {refusal}.{way_out}")
            continue
        now, notes = remaking.unit, [*revert.losses(text, block), *remaking.notes, *notes]
    if now == unit:
        return Change(
            unit.source.text, (), tuple(skipped) or ("There is no fix that is out of date.",)
        )
    edits = edits_between(unit.source.text, now.source.text)
    return Change(now.source.text, edits, tuple(dict.fromkeys(notes)), tuple(skipped))


def _outdated(unit: TranslationUnit) -> list[FixBlock]:
    report = with_dead_copies(unit, analyze(unit))
    return [
        each
        for each in blocks_of(text_of(unit))
        if not (each.record and report.compiles) or staleness(unit, report, each)
    ]


def _holder(text: Text, block: FixBlock) -> FixBlock:
    """A fix in the user's copy of another is made again with that other."""
    return next((e for e in blocks_of(text) if e.copy and e.copy.covers(block.range)), block)


@dataclass(slots=True)
class _Remaking:
    """Changes its `unit` step by step. Loops are known by their numbers, as offsets move."""

    unit: TranslationUnit
    request: FixRequest
    notes: list[str] = field(default_factory=list)

    def refresh(self, number: int) -> None:
        """Raises `Refusal` if the fix cannot be made again. Those inside it follow if they can."""
        text = text_of(self.unit)
        block = blocks_of(text)[number]
        undone = apply_edits(text.data, revert.undo(text, block, deep=True))
        bare = self.unit.with_text(undone)
        self.unit = revert.tidied(bare, has_records=block.record is not None)
        if error := revert.first_error(self.unit):
            raise Refusal(f"the file would not compile without it ({error})")
        derived = block.derived or block.range
        inner = [e for e in blocks_of(text) if e != block and derived.covers(e.range)]
        try:
            self._remake(text, block)
        except Refusal:
            if not inner:
                raise
            # It may have been made over them.
            self._remake_all(text, inner)
            self._remake(text, block)
        else:
            self._remake_all(text, inner)

    def _remake_all(self, text: Text, blocks: list[FixBlock]) -> None:
        for block in blocks:
            try:
                self._remake(text, block)
            except Refusal as refusal:
                line = text.position(block.range.start).line
                self.notes.append(f"The '{block.action}' fix on line {line} is gone: {refusal}.")

    def _remake(self, before: Text, block: FixBlock) -> None:
        text, number = text_of(self.unit), len(_loops(before, block.range.start))
        starts = _loops(text, len(text.data))
        if number >= len(starts):
            raise Refusal("its original loop is gone")
        place = text.position(starts[number])
        request = replace(
            _remade(before, block, self.request), line=place.line, column=place.column
        )
        options = self.unit.options
        promised = options.assume_no_overlap or _is_promised(block)
        is_whole = options.whole_program or bool(block.record and block.record.whole_program)
        options = replace(options, assume_no_overlap=promised, whole_program=is_whole)
        made = driver.fix(self.unit.with_options(options), request)
        if not made.edits:
            raise Refusal(
                made.notes[0].partition("left alone: ")[2].rstrip(".") or "it gains nothing"
            )
        self.unit = self.unit.with_text(made.text)
        self.notes += made.notes


def _remade(text: Text, block: FixBlock, given: FixRequest) -> FixRequest:
    """The request that made the block, with any options that are given now."""
    if block.record:
        earlier = block.record.request
    else:
        earlier = FixRequest(
            block.action, min_work=None if _THRESHOLD.search(text[block.range]) else 0
        )
    return replace(
        given,
        action=earlier.action,
        reassociate=earlier.reassociate or given.reassociate,
        min_work=earlier.min_work if given.min_work is None else given.min_work,
        tuning=earlier.tuning if given.tuning == Tuning() else given.tuning,
    )


def _is_promised(block: FixBlock) -> bool:
    return block.record is not None and block.record.no_overlap


def _loops(text: Text, end: int) -> list[int]:
    """But for those of scans, which come and go with their fixes."""
    starts = (token.start for token in text.code_in(Range(0, end)) if token.text in LOOP_WORDS)
    return [each for each in starts if not is_part_of_scan(text, each)]
