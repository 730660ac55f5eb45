"""The fixes for a hot loop."""

from __future__ import annotations

from dataclasses import replace

from scoplens.fixes.inclusions import offers
from scoplens.results.changes import Action, Offer
from scoplens.results.places import Span
from scoplens.results.profiles import HotLoop
from scoplens.results.reports import Verdict
from scoplens.syntax.generated import keeper_of
from scoplens.syntax.text import text_of
from scoplens.workspace import TranslationUnit

_BEST_FIRST = (
    Action.REPAIR,
    Action.OPTIMIZE,
    Action.PARALLELIZE,
    Action.PROMISE,
    Action.SIMD,
    Action.RESTRICT,
    Action.HOIST,
)


def with_fixes_on_offer(unit: TranslationUnit, row: HotLoop) -> HotLoop:
    start = row.loop.span.start
    if action := keeper_of(text_of(unit), start):
        return replace(row, kept_by=action)
    found = [
        each
        for each in offers(unit, Span.at(start))
        if each.loop == start and each.request.action in _BEST_FIRST
    ]
    if row.loop.verdict in (Verdict.UNKNOWN, Verdict.SEQUENTIAL):
        # A hoist is on offer wherever it is legal, also if it removes nothing that is in the way.
        codes = {each.code for each in row.loop.blockers}
        found = [e for e in found if e.request.action is not Action.HOIST or codes & {*e.settles}]
    if row.loop.terms.is_small:
        found = [_without_threads(each) for each in found]
    found.sort(key=lambda each: _BEST_FIRST.index(each.request.action))
    threads = (each for each in found if each.request.action is Action.PARALLELIZE)
    return replace(
        row,
        offers=tuple(each for each in found if each.obstacle is None),
        obstacle=next((each.obstacle for each in threads), None),
    )


def _without_threads(offer: Offer) -> Offer:
    if offer.request.action is not Action.PARALLELIZE or offer.obstacle:
        return offer
    return replace(offer, obstacle="each run of the loop has too little work")
