"""Whether each thread could have its own copy of a block that is allocated before the loop.

    double *t = malloc(m * sizeof *t);
    for (i = 0; i < n; i++) {
      for (j = 0; j < m; j++) t[j] = a[i][j];
      for (j = 0; j < m; j++) a[i][j] = t[m - 1 - j];   // reads only what this iteration wrote
    }
    free(t);

Giving `t` another value must be all that it takes. So `t` is the only way into the block, and
nothing outside the loop reads what the loop leaves there.
"""

from __future__ import annotations

from dataclasses import replace

from scoplens.analysis import privatisation
from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.alias_checks import extents
from scoplens.analysis.findings import Sharing, SharingKind
from scoplens.analysis.guarding import Guarding
from scoplens.evolution.atoms import Named, Object
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.provenance import held_in
from scoplens.evolution.trace import Access, Loop
from scoplens.ir.metadata import TypeCategory
from scoplens.results.terms import Buffer, Private
from scoplens.scop.arrays import Array
from scoplens.scop.scop import Scop

_PLAIN_ALLOCATORS = ("malloc", "calloc")
"""A copy from `malloc` has all the alignment that these promise."""


def privatise(scop: Scop, alias_analysis: AliasAnalysis, sharing: Sharing) -> bool:
    """For an array in which iterations conflict. May assume."""
    array, shape = sharing.array, sharing.shape
    block = block_of(array.base) if array else None
    if array is None or shape is None or block is None:
        return False
    pointer = _only_way_in(scop.loop, array, block)
    if pointer is None or alias_analysis.is_read_after(block, scop.loop):
        return False
    purpose = f"every iteration sets what it reads of '{pointer.name}'"
    position = sharing.references[0].access.position

    def assume() -> bool:
        failures = privatisation.failures(scop, sharing.references, shape, read_after=False)
        return all(scop.assumptions.exclude(bad, "distance", purpose, position) for bad in failures)

    if not scop.assumptions.attempt(assume):
        return False
    reach = _reach(scop, array)
    extent = reach.extent if reach and reach.extent.pointer == pointer.name else None
    holders = tuple(dict.fromkeys(each.name for each in (pointer, *block.holders)))
    buffer = Buffer(pointer.name, holders, extent)
    sharing.use, sharing.needs = SharingKind.PRIVATE, reach.needs if reach else ()
    sharing.private = Private(f"*{pointer.name}", read_after=False, size=None, buffer=buffer)
    return True


def settle_sizes(sharings: list[Sharing], guarding: Guarding) -> None:
    """Says what makes each buffer's size safe to evaluate, or else takes the size away."""
    for sharing in sharings:
        if sharing.private and (buffer := sharing.private.buffer):
            steps = guarding.evaluable(sharing.needs)
            extent = None if steps is None else buffer.extent
            buffer = replace(buffer, extent=extent, evaluable=tuple(steps or ()))
            sharing.private = replace(sharing.private, buffer=buffer)


def block_of(base: Atom | None) -> Object | None:
    """The block that starts there."""
    while isinstance(base, Named):
        base = base.present.atom
    return base if isinstance(base, Object) and base.allocator in _PLAIN_ALLOCATORS else None


def _only_way_in(loop: Loop, array: Array, block: Object) -> Object | None:
    """A pointer that the loop does not change, and from which it derives none that lasts."""
    if any(block in held_in([each.start.poly]) for each in loop.carried):
        return None
    changed, ways = {each.variable for each in loop.carried}, {}
    for event in loop.events():
        if not (isinstance(event, Access) and (variable := event.variable) and event.value):
            continue
        is_temporary = variable in changed and variable not in loop.live_after
        is_outer = variable.depth < loop.depth and not is_temporary
        if is_outer and block in held_in([event.value.poly]):
            ways[variable] = event.value
    if len(ways) != 1:
        return None
    ((pointer, value),) = ways.items()
    before = loop.entry.variables.get(pointer)
    is_start = before is not None and before.poly.atom is value.poly.atom is array.base
    is_plain = pointer.variable is not None and pointer.variable.type.form is TypeCategory.POINTER
    return pointer if is_start and is_plain and pointer not in changed else None


def _reach(scop: Scop, array: Array) -> extents.NamedReach | None:
    """From the block's start to the last byte that the loop touches.

    The size that `malloc` was given would not outlast an edit of that call.
    """
    found = extents.assume_reach(scop, array, array.references)
    if found is None or array.base is None:
        return None
    start = Poly.of(array.base)
    whole = extents.Reach(start, found.start - start + found.length, found.unit)
    return extents.named(scop, whole, array.references)
