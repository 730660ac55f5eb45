"""Finds a loop whose test gcc folds away, and then rejects under a directive.

#define N 0
for (unsigned j = 0; j < N; j++)   // error: invalid controlling predicate
"""

from __future__ import annotations

from scoplens.results.reports import LoopReport, Verdict
from scoplens.syntax.loops import find_loop
from scoplens.workspace import TranslationUnit

FOLDED = "the loop tests that an unsigned value is below 0, which gcc rejects under a directive"


def has_folded_test(unit: TranslationUnit, loop: LoopReport) -> bool:
    # A loop that can repeat has a counter, or it would not be parallel.
    if loop.verdict is not Verdict.PARALLEL or loop.terms.counters:
        return False
    statement = find_loop(unit, loop.function, loop.span.start)
    test = statement.condition.bare if statement and statement.condition else None
    if test is None or test.name not in ("<", ">"):
        return False
    return any(each.type and "unsigned" in each.type.resolved for each in test.children)
