"""Has a SCoP rebuilt until its tables are right, and its arrays have the best model of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

from scoplens.analysis.dependences import conflicts, types_differ
from scoplens.analysis.reductions import memory_update
from scoplens.analysis.trip_counts import rough_trips
from scoplens.evolution.atoms import InductionVariable, TableEntry
from scoplens.evolution.polynomials import ZERO, Poly
from scoplens.evolution.trace import Access
from scoplens.scop.arrays import Array, Reference, distinct
from scoplens.scop.scop import Scop
from scoplens.scop.speculation import DataFact, Rebuild, TableChoices
from scoplens.scop.tables import entries_in


def rewritten_reads(scop: Scop) -> frozenset[Access]:
    """Those whose own array the loop may change, so that they read no table."""
    own = (each.access for array in scop.arrays.private.values() for each in array.references)
    found = set(own)
    for array in scop.arrays.by_base.values():
        stores = {each.access.tag: each for each in array.writes}.values()
        reads = (each for each in array.references if stores and not each.writes)
        found.update(e.access for e in reads if not all(types_differ(e, s) for s in stores))
    return frozenset(found)


def check_unwritten(scop: Scop, choices: TableChoices) -> None:
    if not (found := rewritten_reads(scop)).isdisjoint(scop.evolution.table_reads):
        _rebuild(scop, replace(choices, rewritten=choices.rewritten | found))


def seek_remedies(scop: Scop, choices: TableChoices) -> None:
    """For an array in which iterations may meet: a bound on a count, or else slices."""
    for array in scop.arrays.by_base.values():
        base = array.base
        if base is None or not array.writes or not array.is_fixed or array.is_keyed:
            continue
        bounds = tuple(dict.fromkeys(_bounds(scop, array))) if choices.guesses_bounds else ()
        if not (bounds or _has_slices(scop, array)) or _is_independent(scop, array):
            continue
        if bounds and choices.guesses.get(base) != ():
            guess = () if base in choices.guesses else bounds
            _rebuild(scop, replace(choices, guesses={**choices.guesses, base: guess}))
        if base not in choices.sliced and _has_slices(scop, array):
            _rebuild(scop, replace(choices, sliced=choices.sliced | {base}))


def _rebuild(scop: Scop, choices: TableChoices) -> NoReturn:
    """What seemed to wrap without these choices may not do so with them."""
    raise Rebuild(replace(scop.failed_speculations, tables=choices, real_wraps=frozenset()))


def _is_independent(scop: Scop, array: Array) -> bool:
    references = distinct([each for each in array.references if not each.hoist])
    return array.shape is not None and not any(conflicts(scop, references, array.shape))


def _bounds(scop: Scop, array: Array) -> Iterator[DataFact]:
    """`count[b] <= 64` for `v[64 * b + k]` with `k < count[b]`. The dependence test checks it."""
    for reference in distinct(array.references):
        loops = reference.access.enclosing()[scop.loop.depth - 1 :]
        offset, row = _from_starts(scop, reference), ZERO
        for loop in loops if not entries_in(offset) else ():
            stepping = scop.domains.stepping(loop)
            step = offset.factor_of(stepping.counter) * stepping.step
            trips = rough_trips(scop, loop) if row and step else None
            if row and trips and entries_in(trips):
                length, rest = row.divided(step)
                length *= -1 if length and length.terms[length.leading] < 0 else 1
                if not rest and not scop.affinator.varies(length):
                    yield DataFact(length - trips, loop, is_guess=True)
            row = step or row


def _from_starts(scop: Scop, reference: Reference) -> Poly:
    """Its offset, with each counter counted from its start and no conversion."""
    size = reference.size.constant or 1
    is_whole = reference.offset.content % size == 0
    offset = reference.offset
    if is_whole:
        offset = scop.algebra.modulo(offset.exactly_divided(size), 32) * size

    def from_start(counter: InductionVariable) -> Poly:
        if not scop.affinator.varies(counter):
            return Poly.of(counter)
        start = scop.algebra.modulo(scop.evolution.resolve(counter.start), 32)
        return Poly.of(counter) + start.substitute_kind(InductionVariable, from_start)

    return offset.substitute_kind(InductionVariable, from_start)


def _has_slices(scop: Scop, array: Array) -> bool:
    """Whether one table gives all its offsets, in a way that may well keep iterations apart.

    The indices of a histogram do repeat, so it stays a reduction unless the user says otherwise.
    """
    base, first = Poly.of(array.base or 0), array.references[0]
    found = [scop.tables.indirection(base + each.offset) for each in array.references]
    if any(each.hoist for each in array.references) or len({e.pattern for e in found}) > 1:
        return False
    head, counter = found[0].head, scop.evolution.counter(scop.loop)
    if counter not in scop.tables.counters_in(*found[0].keys):
        return False
    stores = (each.access for each in array.writes)
    if not all(memory_update(scop.algebra, scop.loop, e, array.references, ()) for e in stores):
        return True
    entries = [each for each in head.atoms() if isinstance(each, TableEntry)]
    inner = (each for each in first.offset.atoms() if isinstance(each, InductionVariable))
    step = max((abs(first.offset.factor_of(each).constant or 0) for each in inner), default=0)
    return all(
        0 < abs(head.factor_of(each).constant or 0) <= step or scop.promised.distinct(each)
        for each in entries
    )
