"""Whether a scan would find the same in each iteration of the loops around its own."""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.evolution import library
from scoplens.evolution.atoms import InductionVariable, Load, Named, TableEntry, operands_of
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Access, Event, Loop, Obstacle
from scoplens.graphs import reachable
from scoplens.ir.types import TypeKind
from scoplens.results.places import Position
from scoplens.scop.scop import Scop
from scoplens.toolchain.c_functions import Behaviour

_HARMLESS = (Behaviour.PRINTS, Behaviour.DRAWS, Behaviour.ALLOCATES, Behaviour.FREES)
_BEFORE_VALUES = {"printf": 1, "fprintf": 2}


def disturbances(scop: Scop, aliases: AliasAnalysis) -> Iterator[tuple[Position, ...]]:
    """For each loop around, from the nearest: its stores and calls that may change the tables.

    It ends before a loop that changes a variable which the scan may read.
    """
    for around in reversed(scop.loop.enclosing()):
        reads = _reads(scop, around)
        if reads is None or around.span is None:
            return
        events = (each for each in around.events() if _may_change(each, reads, aliases))
        yield tuple(dict.fromkeys(each.site.position for each in events))


def _reads(scop: Scop, around: Loop) -> list[Access] | None:
    """Of the memory on which the loop's addresses and tests rest; None if a variable changes."""
    evolution = scop.evolution

    def made_of(atom: Atom) -> list[Atom]:
        polys = operands_of(atom)
        if isinstance(atom, InductionVariable):
            polys = [evolution.resolve(atom.start), atom.step]
        elif isinstance(atom, Named):
            polys = [atom.present]
        elif isinstance(atom, Load) and is_read(atom):
            polys = [evolution.resolve(atom.address)]
        return [each for poly in polys for each in poly.atoms()]

    def is_read(load: Load) -> bool:
        """Whether the scan may read it, and the loop around does so anew."""
        is_table = isinstance(load, TableEntry) or load in evolution.hoists
        return is_table or around.depth <= load.depth < scop.loop.depth

    reads: list[Access] = []
    for atom in reachable((a for poly in _polys(scop) for a in poly.atoms()), made_of):
        if isinstance(atom, Load) and is_read(atom):
            hoist = evolution.hoists.get(atom)
            own = hoist.accesses if hoist else [atom.access] if atom.access else []
            if not own:
                return None
            reads += own
        elif around.depth <= atom.depth < scop.loop.depth and (
            isinstance(atom, InductionVariable) or not made_of(atom)
        ):
            return None
    return reads


def _polys(scop: Scop) -> Iterator[Poly]:
    evolution = scop.evolution
    guards = [each.leaves for each in scop.loop.nest()]
    for event in scop.loop.events():
        guards.append(event.guard)
        if isinstance(event, Access) and not event.variable:
            yield from map(evolution.resolve, (event.address, event.size))
    for guard in dict.fromkeys(guards):
        yield from (each.poly for each in evolution.guard(guard).predicates())


def _may_change(event: Event, reads: list[Access], aliases: AliasAnalysis) -> bool:
    if isinstance(event, Obstacle):
        is_harmless = event.in_library and library.behaviour_of(event.subject) in _HARMLESS
        counts = _may_count(event) and not all(map(_is_pointer, reads))
        return event.returns and (counts or not is_harmless)
    if not (isinstance(event, Access) and event.writes) or event.variable:
        return False
    return any(
        (not (event.tag and each.tag) or event.tag.may_alias(each.tag))
        and aliases.may_overlap(event.address.base, each.address.base, restrict=False)
        for each in reads
    )


def _may_count(call: Obstacle) -> bool:
    """`%n` stores an integer through a pointer that follows the format."""
    fixed = _BEFORE_VALUES.get(call.subject)
    values = call.site.instruction.operands[1 + fixed :] if fixed else ()
    return any(each.type.kind is TypeKind.POINTER for each in values)


def _is_pointer(read: Access) -> bool:
    return read.value is not None and read.value.type.kind is TypeKind.POINTER
