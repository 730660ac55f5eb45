"""All the actions: those that make a fix, and the two that maintain one."""

from __future__ import annotations

from scoplens.checking import files
from scoplens.checking.calls import with_calls
from scoplens.fixes import driver, refresh, revert
from scoplens.fixes.staleness import with_fixes
from scoplens.results.changes import Action, Change, FixRequest, Offer
from scoplens.results.places import Span
from scoplens.results.reports import FileReport
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.text import text_of
from scoplens.workspace import TranslationUnit


def analyze(unit: TranslationUnit) -> FileReport:
    """The verdicts and remarks of a file."""
    return with_fixes(unit, with_calls(unit, files.analyze(unit)))


def offers(unit: TranslationUnit, span: Span) -> tuple[Offer, ...]:
    """For the fixes that the span meets, from the innermost, and then for its loops."""
    text = text_of(unit)
    places = ((block, text.span(block.range)) for block in reversed(blocks_of(text)))
    met = [
        e for e, at in places if at.start.line <= span.end.line and span.start.line <= at.end.line
    ]
    upkeep = [
        offer for block in met for offer in (refresh.offer(unit, block), revert.offer(text, block))
    ]
    if upkeep and not files.analyze(unit).compiles:
        return tuple(upkeep)
    return (*upkeep, *driver.offers(unit, span))


def fix(unit: TranslationUnit, request: FixRequest) -> Change:
    """The edits that have passed their check, with notes on them and on what was left alone."""
    match request.action:
        case Action.REVERT:
            return revert.change(unit, request)
        case Action.REFRESH:
            return refresh.change(unit, request)
    return driver.fix(unit, request)
