"""What a scan costs beside the loop, in the operations that `trip_counts.py` counts."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import prod

from scoplens.analysis.tables.footprints import Footprint
from scoplens.analysis.tables.paths import CounterValues, Paths
from scoplens.analysis.trip_counts import most_trips, rough_trips
from scoplens.evolution.atoms import InductionVariable
from scoplens.evolution.polynomials import ONE, ZERO, Poly
from scoplens.evolution.present import at_present
from scoplens.evolution.trace import GUESSED_TRIPS, Loop
from scoplens.results.conditions import SCAN_SHARE
from scoplens.scop.scop import Scop

_LONG = 10_000
"""The iterations of any loop that may be long."""


def _work(loop: Loop, trips: Callable[[Loop], Poly]) -> Poly:
    """Of one iteration."""
    inner = (trips(each) * _work(each, trips) for each in loop.body if isinstance(each, Loop))
    return sum(inner, Poly.of(max(1, loop.weight)))


def may_be_cheap(scop: Scop, items: Iterable[tuple[list[InductionVariable], int]]) -> bool:
    """Each item has a cost, which the scan pays for all values of those counters."""

    def trips(loop: Loop) -> Poly:
        count = rough_trips(scop, loop)
        known = None if count is None else at_present(scop.algebra, count).constant
        return Poly.of(_LONG if known is None else max(known, 1))

    costs = (cost * prod(trips(each.loop).offset for each in kept) for kept, cost in items)
    return SCAN_SHARE * sum(costs) <= (trips(scop.loop) * _work(scop.loop, trips)).offset


def work_on(paths: Paths, footprint: Footprint, can_tell: Callable[[Poly], bool]) -> Poly:
    """What the loop spends for one value of the kept counters. It leaves sibling loops out."""
    scop, totals = paths.scop, {}
    for access, kept in footprint.accesses:
        path = paths.loops_to(access)
        fixed = [each for each in path if scop.evolution.counter(each) in kept]
        deepest = fixed[-1] if fixed else scop.loop
        if deepest not in totals:
            count = _counting(paths, kept, can_tell)
            around = (e for e in path[: path.index(deepest) + 1] if e not in fixed)
            totals[deepest] = prod(map(count, around), start=_work(deepest, count))
    return _leading(sum(totals.values(), ZERO))


def work_in_all(paths: Paths, can_tell: Callable[[Poly], bool]) -> Poly:
    count = _counting(paths, {}, can_tell)
    return _leading(count(paths.scop.loop) * _work(paths.scop.loop, count))


def _leading(work: Poly) -> Poly:
    return work.where(lambda monomial: len(monomial) == work.degree)


def _counting(
    paths: Paths, kept: CounterValues, can_tell: Callable[[Poly], bool]
) -> Callable[[Loop], Poly]:
    def trips(loop: Loop) -> Poly:
        for count in filter(None, (rough_trips(paths.scop, loop), most_trips(paths.scop, loop))):
            is_known = set(paths.tables.counters_in(count)).issubset(kept)
            if is_known and can_tell(placed := paths.tables.moved(count, kept)):
                return placed
        return ONE * GUESSED_TRIPS

    return trips
