"""Tells whether a block of scoplens 0.1, which has no record, still matches its original loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from scoplens.fixes.upkeep.covering import (
    Uses,
    clause_shortfall,
    guard_shortfall,
    shape_of,
    shortfall,
)
from scoplens.fixes.upkeep.originals import Written


def unrecorded_shortfall(
    written: Written, remade: Iterable[Written | str], uses: Callable[[], Uses]
) -> str | None:
    reasons = []
    have = shape_of(written)
    for each in remade:
        if isinstance(each, str):
            reason: str | None = each
        elif written.block.copy:
            reason = shortfall(have, shape_of(each.flat), uses())
        else:
            need = shape_of(each.flat)
            need.entry.clear()
            reason = guard_shortfall(have, need) or clause_shortfall(have, need, uses())
        if reason is None:
            return None
        reasons.append(reason)
    return reasons[0]
