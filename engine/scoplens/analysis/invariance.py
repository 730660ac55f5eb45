"""Holds the loads that a SCoP speculates to be invariant against the stores to the same array."""

from __future__ import annotations

from dataclasses import replace

from scoplens.analysis.dependences import stay_in_their_members, types_differ
from scoplens.analysis.findings import mention
from scoplens.evolution.scalar_evolution import LoadAddress
from scoplens.evolution.trace import Access
from scoplens.scop.arrays import Array, Reference, distinct
from scoplens.scop.scop import Scop
from scoplens.scop.speculation import Rebuild


def check_plain_stores(scop: Scop) -> None:
    """Has the SCoP rebuilt at once if a store has the very address of such a load."""
    _rebuild_without(
        scop,
        {
            load.hoist.place: store.access
            for array in scop.arrays.by_base.values()
            for store in array.writes
            for load in array.references
            if load.hoist and load.offset == store.offset
        },
    )


def check_stores(scop: Scop) -> None:
    """Proves or assumes that no store reaches such a load, or else has the SCoP rebuilt."""
    changing: dict[LoadAddress, Access | None] = {}
    for array in scop.arrays.by_base.values():
        for load in (each for each in array.references if each.hoist):
            assert load.hoist
            for store in distinct(array.writes):
                if load.hoist.place not in changing and not _misses(scop, array, store, load):
                    changing[load.hoist.place] = store.access
    _rebuild_without(scop, changing)


def check_none_is_left(scop: Scop) -> None:
    """Has it rebuilt without any load that it took for invariant only after those checks."""
    _rebuild_without(scop, {hoist.place: None for hoist in scop.arrays.unlisted_hoists()})


def _misses(scop: Scop, array: Array, store: Reference, load: Reference) -> bool:
    if array.shape is None:
        return types_differ(store, load)
    written = scop.relations.of(store, array.shape)
    if not written.exact and types_differ(store, load):
        return True
    hit = written.may.range().intersect(scop.relations.of(load, array.shape).may.range()).params()
    if stay_in_their_members(scop, store, load, hit):
        return True
    purpose = f"the loop does not change {mention(load.access)}"
    return scop.assumptions.exclude(hit, "invariant-load", purpose, load.access.position)


def _rebuild_without(scop: Scop, changing: dict[LoadAddress, Access | None]) -> None:
    if changing:
        raise Rebuild(
            replace(scop.failed_speculations, changing=scop.failed_speculations.changing | changing)
        )
