"""The variables and arrays through which a nest's iterations may depend on each other."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.analysis.findings import SharingKind
from scoplens.analysis.sharing import SCALAR
from scoplens.evolution.polynomials import ONE, ZERO
from scoplens.evolution.trace import Access
from scoplens.picture.cells import Cells
from scoplens.scop.access_relations import AccessRelation
from scoplens.scop.arrays import Reference

_CARRYING = (SharingKind.REDUCTION, SharingKind.DEPENDENT, SharingKind.UNPROVEN)


@dataclass(frozen=True, slots=True, eq=False)
class DrawnMemory:
    name: str
    relations: dict[Access, AccessRelation]


def memories(cells: Cells) -> list[DrawnMemory]:
    """The arrays that are written, and the variables whose value one of the loops passes on."""
    scop = cells.scop
    found = [
        DrawnMemory(
            sharing.name,
            {each.access: scop.relations.of(each, sharing.shape) for each in sharing.references},
        )
        for sharing in cells.judgements[scop.loop].sharings
        if sharing.array and sharing.shape
    ]
    variables = {
        sharing.variable: sharing.name
        for judgement in cells.judgements.values()
        for sharing in judgement.sharings
        if not sharing.array and sharing.use in _CARRYING
    }
    accesses = [event for event in scop.loop.events() if isinstance(event, Access)]
    for variable, name in variables.items():
        uses = [Reference(each, ZERO, ONE) for each in accesses if each.variable is variable]
        found.append(
            DrawnMemory(name, {use.access: scop.relations.of(use, SCALAR) for use in uses})
        )
    return found
