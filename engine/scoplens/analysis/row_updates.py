"""A reduction through a table of rows, which is right however those rows overlap.

for (i = 0; i < n; i++)
  h[a[i]][b[i]]++;
"""

from __future__ import annotations

from collections.abc import Collection

from scoplens.analysis.reductions import Update, memory_update
from scoplens.analysis.tables.distinctness import distinct_tables
from scoplens.evolution.atoms import Object, TableEntry
from scoplens.scop.arrays import Array
from scoplens.scop.scop import Scop
from scoplens.scop.tables import entries_in


def row_updates(scop: Scop, array: Array, watched: Collection[Object]) -> list[Update]:
    """Empty unless they are all that the loop does with the rows, with one operator and type."""
    references = array.references
    if not array.is_keyed or not isinstance(array.base, TableEntry) or not _repeats(scop, array):
        return []
    found = [
        memory_update(scop.algebra, scop.loop, e.access, references, watched) for e in array.writes
    ]
    updates = [each for each in found if each]
    kinds = {(e.accumulation.operator, e.store.value.type) for e in updates if e.store.value}
    covered = {access for each in updates for access in (each.store, *each.loads)}
    if len(kinds) != 1 or not all(each.access in covered for each in references):
        return []
    ((_, type_),) = kinds
    return updates if all(each.offset.content % type_.stride == 0 for each in references) else []


def _repeats(scop: Scop, array: Array) -> bool:
    """Whether iterations may well pick one row. If not, the rows are better shown to be apart."""
    counter = scop.evolution.counter(scop.loop)
    for row in (each.indirection for each in array.writes if each.indirection):
        indices = (each for each in entries_in(row.head) if not each.is_pointer)
        if not all(map(scop.promised.distinct, indices)):
            return True
        if not all(map(scop.affinator.is_affine, row.keys)):
            return True
    moving = (each for reference in array.writes for each in (*reference.keys, reference.offset))
    return counter not in scop.tables.counters_in(*moving)


def sparing_promises(scop: Scop) -> tuple[str, ...]:
    """Those under which each iteration would own the rows that it sweeps, and need no atomics."""
    counter, found = scop.evolution.counter(scop.loop), []
    for array in (each for each in scop.arrays.by_base.values() if each.is_accumulated):
        keys = {each.keys for each in array.references}
        sweeps = all(each.loop is not scop.loop for each in array.writes)
        is_own = len(keys) == 1 and any(each.factor_of(counter).constant for each in keys.pop())
        entries = distinct_tables(scop, array) if sweeps and is_own else None
        names = [
            scop.promised.table_names(e) for e in entries or () if not scop.promised.distinct(e)
        ]
        if entries is None or not all(names):
            return ()
        found += [f"distinct({each[0]})" for each in names]
    return tuple(dict.fromkeys(found))
