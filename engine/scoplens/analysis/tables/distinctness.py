"""That different keys of an array lead to different memory, without a scan of its ranges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scoplens.analysis.alias_checks.extents import Reach
from scoplens.analysis.tables.footprints import Footprint
from scoplens.analysis.tables.paths import CounterValues, Paths
from scoplens.evolution.atoms import TableEntry
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.trace import Access
from scoplens.scop.addresses import assume_forward
from scoplens.scop.affinator import union
from scoplens.scop.arrays import Array, when_made
from scoplens.scop.scop import Scop


def distinct_tables(scop: Scop, array: Array) -> list[TableEntry] | None:
    """An entry of each table that would have to be `distinct`. None if that would not be enough.

    cells[to[i]].row[j][k] = 0;   // no value of `to` repeats, and no rows of `cells` overlap
    """
    heads = dict.fromkeys(each.indirection.head for each in array.references if each.indirection)
    found: list[TableEntry] = []
    rests: dict[object, set[Poly]] = {}
    waiting = list(heads)
    for head in waiting:
        entries = [each for each in head.atoms() if isinstance(each, TableEntry)]
        if sum(not each.is_pointer for each in entries) > 1:
            return None
        for entry in entries:
            address = scop.affinator.unwrapped(entry.address)
            inner = scop.tables.indirection(address)
            if any(isinstance(e, TableEntry) and not e.is_pointer for e in inner.head.atoms()):
                rests.setdefault(inner.pattern, set()).add(address - inner.head)
                # A step of the index must lead to another entry, whatever else does.
                if inner.head.degree > 1 or scop.affinator.varies(address - inner.head):
                    return None
            found.append(entry)
            waiting.append(inner.head)
    return found if all(len(each) == 1 for each in rests.values()) else None


def pieces_of(array: Array) -> str:
    return "slices" if array.is_fixed else "rows"


def index_step(array: Array) -> Poly | None:
    """How far a step of its index moves a slice: `m` elements for `v[to[i] * m + j]`."""
    first = array.references[0].indirection
    indices = (e for e in first.head.atoms() if isinstance(e, TableEntry)) if first else ()
    return next((first.head.factor_of(e) for e in indices if first and not e.is_pointer), None)


def assume_room(scop: Scop, array: Array, room: Poly) -> bool:
    """That what one key leads to ends within that many bytes."""
    if (shape := array.shape) is None:
        return False
    room = (room if room.constant is None else Poly.of(abs(room.offset))) - shape.unit
    for dimension, stride in enumerate(shape.strides):
        values = scop.relations.subscript_values(array.references, shape, dimension)
        if (interval := scop.bounds.interval(values)) is None:
            return False
        room -= (interval[1] - interval[0]) * stride
    tight = scop.assumptions.negative(room).intersect(when_made(scop.domains, array.references))
    purpose = f"the {pieces_of(array)} of '{scop.array_name(array)}' do not overlap"
    position = array.writes[0].access.position
    return assume_forward(scop, array.references, shape) and scop.assumptions.exclude(
        tight, "in-bounds", purpose, position
    )


@dataclass(frozen=True, slots=True)
class Ascent:
    """No slice reaches past the start of the next, so all are apart if `fact` is at least 0."""

    fact: Poly
    event: Access
    """It happens in every iteration that another follows."""
    is_known: bool


def ascent(paths: Paths, footprints: list[Footprint]) -> Ascent | None:
    """for (p = row[r]; p < row[r + 1]; p++) v[p] = 0;   // needs row[r] <= row[r + 1]"""
    scop = paths.scop
    stepping = scop.domains.stepping(scop.loop)
    counter, body = stepping.counter, scop.loop.body
    steps = [
        e for e in body if isinstance(e, Access) and e.writes and e.variable is counter.variable
    ]
    if [each.kept for each in footprints] != [[counter]] or stepping.step.constant != 1:
        return None
    reach, kept = footprints[0].reach, {counter: Poly.of(counter)}
    if len(steps) != 1 or counter.variable is None or footprints[0].strides:
        return None
    gap = _gap(paths, reach)
    if not gap or not paths.is_readable(gap - reach.length):
        return None

    def holds(events: Sequence[tuple[Access, CounterValues]], poly: Poly) -> bool:
        regions = []
        for event, values in events:
            formula = paths.affinator.formula()
            regions.append(paths.points(formula, event, paths.may(formula, event, values, True)))
        return not paths.known.possible(union(regions), paths.known.negative(poly))

    if not holds(footprints[0].accesses, gap - reach.length):
        return None
    return Ascent(gap.exactly_divided(gap.content), steps[0], holds([(steps[0], kept)], gap))


def neighbours_meet(paths: Paths, footprints: list[Footprint]) -> bool:
    """As with `p <= row[r + 1]`. A scan would then only pass if every other slice were empty."""
    counter = paths.scop.evolution.counter(paths.scop.loop)
    own = (each.reach for each in footprints if each.kept == [counter])
    return any(
        each.length.constant is None and ((_gap(paths, each) - each.length).constant or 0) < 0
        for each in own
    )


def _gap(paths: Paths, reach: Reach) -> Poly:
    """From its start to that of the next iteration's."""
    counter = paths.scop.evolution.counter(paths.scop.loop)
    return paths.tables.moved(reach.start, {counter: Poly.of(counter) + 1}) - reach.start
