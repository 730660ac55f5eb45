"""Finds the strides that were read well before a loop, and that memory still holds at its start.

float w[nx][ny][nz];           // a stride is the `nz` of this line,
for (i = 0; i < nx; i++)
  for (j = 0; j < ny; j++)
    for (k = 0; k < nz; k++)   // which is this one too, as nothing between them can change it
      w[i][j][k] = 0;
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scoplens.evolution.atoms import Address, Argument, Load, Object, atoms_under
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.trace import Access, Loop, Trace


@dataclass(frozen=True, slots=True)
class MemoryChange:
    order: int
    store: Access | None
    """None for a call or an operation that may write anything."""


def note_earlier_strides(trace: Trace, changes: Sequence[MemoryChange]) -> None:
    """Adds them to each loop's entry. `changes` has all of the function's, in order."""
    for outermost in trace.loops:
        found: dict[Loop, dict[Load, None]] = {}
        for event in outermost.events():
            if isinstance(event, Access) and not event.variable:
                for load in _strides(event):
                    for loop in event.enclosing()[load.depth :]:
                        found.setdefault(loop, {})[load] = None
        for loop, loads in found.items():
            earlier = (each for each in loads if each not in loop.entry.loads)
            kept = [each for each in earlier if loop.span and _is_kept(each, loop, changes)]
            if kept and loop.entry.keeps_memory:
                strides = tuple(sorted(kept, key=lambda each: each.index))
                loop.entry = replace(
                    loop.entry, loads=(*strides, *loop.entry.loads), strides=strides
                )


def _strides(access: Access) -> Iterator[Load]:
    """The loads in its products that are made outside the innermost loop around it."""
    assert access.loop
    depth = access.loop.depth
    factors = (a for term in access.address.terms if len(term) > 1 for a in term if a.depth < depth)
    found = atoms_under(*map(Poly.of, factors))
    return (each for each in found if isinstance(each, Load) and not each.is_pointer)


def _is_kept(load: Load, loop: Loop, changes: Sequence[MemoryChange]) -> bool:
    """Whether it has surely been made, and no change can reach it until the nest has ended."""
    read = load.access
    if read is None:
        return False
    nest = [*loop.enclosing(), loop][load.depth]
    if nest.loop is not read.loop or not nest.guard.implies(read.guard):
        return False
    ends = read.order, nest.order if nest is loop else max(each.order for each in nest.events())
    first, last = (bisect(changes, end, key=lambda each: each.order) for end in ends)
    return all(each.store and _misses(each.store, read) for each in changes[first:last])


def _misses(store: Access, read: Access) -> bool:
    if store.tag and read.tag and not store.tag.may_alias(read.tag):
        return True
    written, source = store.address.base, read.address.base
    if not isinstance(written, Object) or written is source:
        return False
    is_apart = isinstance(source, Object) or (
        isinstance(source, Argument) and written.storage != "static"
    )
    is_moved = any(isinstance(each, Address) for each in atoms_under(store.address, read.address))
    return is_apart and not is_moved
