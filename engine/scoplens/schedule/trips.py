"""Guesses how long each loop is, and what a stride comes to.

The guesses steer choices, and never bear on a result.
"""

from __future__ import annotations

import islpy as isl

from scoplens.evolution.atoms import atoms_under, operands_of
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.present import at_present
from scoplens.evolution.trace import Loop
from scoplens.schedule.reading import Draft
from scoplens.schedule.relations import same_prefix
from scoplens.scop.present import present_values
from scoplens.scop.scop import Scop

LONG = 512
WINDOW = 5
_LONGEST_KNOWN = 1 << 24


def expected_value(scop: Scop, value: Poly) -> int | None:
    """The number that the cost model takes it for, if there is one."""
    return at_present(scop.algebra, scop.evolution.resolve(value)).constant


def guessed_trips(scop: Scop, drafts: list[Draft]) -> dict[Loop, int]:
    trips: dict[Loop, int] = {}
    for draft in drafts:
        for depth, loop in enumerate(draft.loops):
            guess = WINDOW if _is_window(scop, draft, loop) else LONG
            most = _most_trips(draft, depth, present_values(scop)) or guess
            trips[loop] = max(
                trips.get(loop, 1), most // abs(scop.domains.stepping(loop).step.offset)
            )
    return trips


def spans(domain: isl.Set, depth: int) -> isl.Set:
    """The differences between two instances in one run of the loop at that depth."""
    runs = same_prefix(domain.n_dim(), domain.n_dim(), depth)
    return runs.intersect_domain(domain).intersect_range(domain).deltas()


def _most_trips(draft: Draft, depth: int, today: isl.Set) -> int | None:
    domain = draft.domain.intersect_params(today)
    most: isl.Val = spans(domain, depth).project_out_all_params().dim_max_val(depth)
    is_known = most.is_int() and most.to_python() < _LONGEST_KNOWN
    return int(most.to_python()) + 1 if is_known else None


def _is_window(scop: Scop, draft: Draft, loop: Loop) -> bool:
    """As `k` in `sum += w[k] * in[x + k]`, or in `for (k = x - r; k <= x + r; k++)`."""
    counters = {each: scop.domains.stepping(each).counter for each in draft.loops}
    outer = [counters[each] for each in draft.loops if each.depth < loop.depth]
    memory = [each for each in draft.accesses if not each.variable]
    offsets = [scop.affinator.unwrapped(scop.evolution.resolve(e.address)) for e in memory]
    offsets = [at_present(scop.algebra, each) for each in offsets]
    if any(a.writes and o.factor_of(counters[loop]) for a, o in zip(memory, offsets, strict=True)):
        return False
    start = scop.domains.stepping(loop).start
    stays = scop.evolution.guard(loop.leaves).predicates()
    if any(start.factor_of(c) and any(p.poly.factor_of(c) for p in stays) for c in outer):
        return True
    clamped = [part for atom in atoms_under(*offsets) for part in operands_of(atom)]
    factors = [(each.factor_of(counters[loop]), each) for each in (*offsets, *clamped)]
    return any(
        own and own in (other, -other, other.exactly_divided(2) if other.content % 2 == 0 else None)
        for own, offset in factors
        for other in map(offset.factor_of, outer)
    )
