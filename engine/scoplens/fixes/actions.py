"""All the actions: those that make a fix, and the two that maintain one."""

from __future__ import annotations

from scoplens.checking import files
from scoplens.fixes import driver, refresh, revert
from scoplens.fixes.staleness import with_fixes
from scoplens.results.changes import Action, Change, FixRequest, Offer
from scoplens.results.inputs import Options, Source
from scoplens.results.places import Span
from scoplens.results.reports import FileReport
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.text import text_of


def analyze(source: Source, options: Options) -> FileReport:
    """The verdicts and remarks of a file."""
    return with_fixes(source, options, files.analyze(source, options))


def offers(source: Source, options: Options, span: Span) -> tuple[Offer, ...]:
    """For the fixes that the span meets, from the innermost, and then for its loops."""
    text = text_of(source.text)
    places = ((block, text.span(block.range)) for block in reversed(blocks_of(text)))
    met = [
        e for e, at in places if at.start.line <= span.end.line and span.start.line <= at.end.line
    ]
    upkeep = [
        offer
        for block in met
        for offer in (refresh.offer(source, options, block), revert.offer(text, block))
    ]
    if upkeep and not files.analyze(source, options).compiles:
        return tuple(upkeep)
    return (*upkeep, *driver.offers(source, options, span))


def fix(source: Source, options: Options, request: FixRequest) -> Change:
    """The edits that have passed their check, with notes on them and on what was left alone."""
    match request.action:
        case Action.REVERT:
            return revert.change(source, options, request)
        case Action.REFRESH:
            return refresh.change(source, options, request)
    return driver.fix(source, options, request)
