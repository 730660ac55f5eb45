"""The fixes for a hot loop."""

from __future__ import annotations

from dataclasses import replace

from scoplens.fixes.inclusions import offers
from scoplens.results.changes import Action
from scoplens.results.places import Span
from scoplens.results.profiles import HotLoop
from scoplens.results.reports import Verdict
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
    found = [
        each
        for each in offers(unit, Span.at(start))
        if each.loop == start and each.request.action in _BEST_FIRST
    ]
    if row.loop.verdict in (Verdict.UNKNOWN, Verdict.SEQUENTIAL):
        # A hoist is on offer wherever it is legal, also if it removes nothing that is in the way.
        codes = {each.code for each in row.loop.blockers}
        found = [e for e in found if e.request.action is not Action.HOIST or codes & {*e.settles}]
    found.sort(key=lambda each: _BEST_FIRST.index(each.request.action))
    threads = (each for each in found if each.request.action is Action.PARALLELIZE)
    return replace(
        row,
        offers=tuple(each for each in found if each.obstacle is None),
        obstacle=next((each.obstacle for each in threads), None),
    )
