"""How long each loop is, and how far an access moves from one of its iterations to the next.

The exact stride says what can be shared or loaded as a vector. All else is a guess, which steers
choices and never bears on a result. The cache sees the usual distance: both of these move by one
element along `x`, though neither has a stride.

    in[y * w + (x == 0 ? x : x - 1)]        in[y * w + (x + 1) % w]
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import islpy as isl

from scoplens.evolution.atoms import (
    Applied,
    Divided,
    InductionVariable,
    Load,
    Object,
    Select,
    TableEntry,
    Wrap,
    atoms_under,
    operands_of,
)
from scoplens.evolution.polynomials import ONE, ZERO, Atom, Poly, divide_monomial
from scoplens.evolution.present import at_present
from scoplens.evolution.trace import Loop
from scoplens.schedule.reading import Draft
from scoplens.schedule.relations import same_prefix
from scoplens.scop.arrays import Reference
from scoplens.scop.present import present_values
from scoplens.scop.scop import Scop
from scoplens.scop.tables import parts_of

LONG = 512
WINDOW = 5
_LONGEST_KNOWN = 1 << 24
NEAR = 4
"""With a longer stride, in elements, little of each cache line is used."""
_RECORD_BYTES = 256
"""Processors still fetch ahead through an array of structures of this size."""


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


def exact_stride(scop: Scop, reference: Reference, loop: Loop, size: int) -> int | None:
    """In elements. None unless it is the same constant in every iteration."""
    counter = scop.domains.stepping(loop).counter
    factor = reference.offset.factor_of(counter)
    rest = reference.offset - factor * Poly.of(counter)
    is_irregular = any(
        atom.depth >= loop.depth and not scop.affinator.is_structured(atom) for atom in rest.atoms()
    )
    base = scop.evolution.resolve(reference.access.address).base
    head = reference.indirection.head if reference.indirection else Poly.of(base or 0)
    is_irregular |= any(
        each is counter
        or not (
            each.depth < loop.depth or isinstance(each, InductionVariable | TableEntry | Object)
        )
        for each in parts_of(head)
    )
    # Only a stride of 0 bears on a result, so a named one may count as today's.
    stride = (expected_value(scop, factor) or None) if factor else 0
    if stride is None or stride % size or is_irregular:
        return None
    return None if counter in atoms_under(rest) else stride // size


def usual_distances(
    scop: Scop, reference: Reference, loops: Sequence[Loop], size: int
) -> tuple[int | None, ...]:
    """In elements, for each loop. None for one that is a variable, or that data decides.

    Along `x`, `cells[y * w + x].mass` and `bytes[(y * w + x) * channels]` pass through memory in
    order, so they count as `NEAR`.
    """
    address = reference.offset
    if reference.indirection:
        address += reference.indirection.head
    elif (base := scop.evolution.resolve(reference.access.address).base) is not None:
        address += Poly.of(base)
    slopes = [_slope(scop, address, scop.domains.stepping(each).counter) for each in loops]
    values = [None if each is None else expected_value(scop, each) for each in slopes]
    distances = [None if each is None else -(-abs(each) // size) for each in values]
    moving = [n for n, each in enumerate(slopes) if each]
    for n in moving if len(moving) > 1 else ():
        is_shortest = all(_is_shorter(scop, slopes[n], slopes[m]) for m in moving if m != n)
        if is_shortest and abs(values[n] or 0) <= _RECORD_BYTES:
            distances[n] = min(distances[n] or NEAR, NEAR)
    return tuple(distances)


def _is_shorter(scop: Scop, first: Poly | None, second: Poly | None) -> bool:
    assert first and second
    short, long = expected_value(scop, first), expected_value(scop, second)
    if long is not None:
        return short is not None and abs(short) < abs(long)
    return short is not None or bool(divide_monomial(second.leading, first.leading))


def _slope(scop: Scop, address: Poly, counter: InductionVariable) -> Poly | None:
    """What most iterations add to the address. None where that is not known."""

    @cache
    def of_poly(poly: Poly) -> Poly | None:
        total = ZERO
        for atom in poly.atoms():
            if (slope := of_atom(atom)) is None:
                return None
            if slope:
                total += poly.factor_of(atom) * slope
        return total

    def longest(polys: Sequence[Poly]) -> Poly | None:
        slopes = [slope for each in polys if (slope := of_poly(each)) is not None]
        if len(slopes) < len(polys):
            return None
        return max(slopes, key=lambda each: (each.degree, abs(each.content)), default=ZERO)

    @cache
    def of_atom(atom: Atom) -> Poly | None:
        if atom.depth < counter.depth:
            return ZERO
        match atom:
            case InductionVariable():
                return ONE if atom is counter else ZERO
            case Select():
                return longest([atom.if_true, atom.if_false])
            case Divided(is_remainder=False):
                slope = of_poly(atom.dividend)
                if slope and slope.constant:
                    return Poly.of(max(1, abs(slope.offset) // atom.divisor))
                return slope
            case Divided(dividend=operand) | Wrap(operand=operand):
                return of_poly(operand)
            case Applied() if atom.opcode in ("/", "%"):
                return of_poly(atom.operands[0]) if of_poly(atom.operands[1]) == ZERO else None
            case Applied() if atom.opcode.startswith("and."):
                return longest(atom.operands)
            case Load():
                inputs = [scop.evolution.resolve(atom.address)]
            case _:
                inputs = operands_of(atom)
        return ZERO if inputs and longest(inputs) == ZERO else None

    return of_poly(address)
