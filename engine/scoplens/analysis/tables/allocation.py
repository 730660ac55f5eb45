"""What a table holds, where the function itself has filled it and nobody else can have.

double **a = malloc(n * sizeof *a);
for (i = 0; i < n; i++) a[i] = malloc(m * sizeof **a);    // or: a[i] = cells + i * m;
"""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.evolution.atoms import Load, Named, Object, TableEntry
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.provenance import held_in, roots
from scoplens.evolution.trace import Access
from scoplens.ir.types import TypeKind
from scoplens.scop.scop import Scop


@dataclass(frozen=True, slots=True)
class FilledTable:
    blocks: frozenset[Object]
    """Every row lies in one of these."""
    pitch: Poly | None = None
    """How far apart the rows start. None if each has a block of its own."""


def filled_table(scop: Scop, alias_analysis: AliasAnalysis, row: Atom | None) -> FilledTable | None:
    """That of which `row` is an entry, if all its entries are known."""
    if not isinstance(row, TableEntry) or scop.trace.is_reentered:
        return None
    holder = row.address.base
    if isinstance(holder, TableEntry):
        outer = filled_table(scop, alias_analysis, holder)
        tables = outer.blocks if outer and outer.pitch is None else frozenset()
        # Each has been stored once, in the table above it.
        leaks = [held_in([each.value]) & tables for each in scop.trace.leaks if tables]
        is_private = all(sum(table in each for each in leaks) == 1 for table in tables)
    else:
        found = roots(holder)
        tables = frozenset(e for e in found if isinstance(e, Object) and e.storage != "static")
        is_private = len(tables) == len(found) == 1 and not alias_analysis.is_leaked(found[0])
    if not (tables and is_private):
        return None
    copies = _copies(scop, holder)
    pointers = {*tables, *copies}
    if any(map(alias_analysis.is_leaked, copies)):
        return None
    outermost = [*scop.loop.enclosing(), scop.loop][0]
    stores = [
        each
        for each in scop.trace.writes
        if each.order < outermost.order or outermost.surrounds(each)
        if not pointers.isdisjoint(roots(each.address.base))
    ]
    return _of_blocks(stores) or _of_one_block(scop, stores, tables)


def _copies(scop: Scop, table: Atom | None) -> set[Atom]:
    """The function's reads of the tables at this level, from the level above."""
    if not isinstance(table, TableEntry):
        return set()
    above = table.address.base
    holders = _copies(scop, above) if isinstance(above, TableEntry) else set(roots(above))
    if isinstance(above, TableEntry):
        holders.update(block for each in scop.trace.writes for block in _stored(each))
    reads = (e for e in scop.trace.reads if not holders.isdisjoint(roots(e.address.base)))
    return {atom for each in reads if each.value and isinstance(atom := each.value.poly.atom, Load)}


def _stored(store: Access) -> list[Object]:
    value = _plain(store.value.poly) if store.value else None
    return [value.base] if value and isinstance(value.base, Object) else []


def _plain(value: Poly) -> Poly:
    """With what a local pointer is set to in the place of its name."""
    return value.substitute_kind(Named, lambda e: _plain(e.present) if e.is_pointer else Poly.of(e))


def _is_pointer(store: Access) -> bool:
    return store.value is not None and store.value.type.kind is TypeKind.POINTER


def _of_blocks(stores: list[Access]) -> FilledTable | None:
    """Each store of a pointer is of memory that its own iteration has allocated."""
    blocks = []
    for store in (each for each in stores if each.value is None or each.value.poly):
        block = next(iter(_stored(store)), None)
        if not (_is_pointer(store) and block and block.storage == "heap"):
            return None
        if block.depth != len(store.enclosing()) or block in blocks:
            return None
        blocks.append(block)
    return FilledTable(frozenset(blocks)) if blocks else None


def _of_one_block(
    scop: Scop, stores: list[Access], tables: frozenset[Object]
) -> FilledTable | None:
    store = stores[0] if len(stores) == len(tables) == 1 else None
    if not (store and store.value and store.loop and _is_pointer(store)):
        return None
    evolution, table = scop.evolution, next(iter(tables))
    counter = evolution.counter(store.loop)
    value, address = (_plain(evolution.resolve(e)) for e in (store.value.poly, store.address))
    pitch, block = value.factor_of(counter), value.base
    start, slot = value - pitch * Poly.of(counter), address - Poly.of(counter) * store.size
    if not (isinstance(block, Object) and pitch and slot.base is table):
        return None
    is_steady = max(pitch.depth, start.depth, slot.depth) <= table.depth
    is_before = store.order < scop.loop.order and store.loop.depth == table.depth + 1
    return FilledTable(frozenset([block]), pitch) if is_steady and is_before else None
