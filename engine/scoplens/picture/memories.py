"""The variables and arrays through which a nest's iterations may depend on each other."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.analysis.findings import Use
from scoplens.analysis.sharing import SCALAR
from scoplens.evolution.polynomials import ONE, ZERO
from scoplens.evolution.trace import Access
from scoplens.picture.cells import Cells
from scoplens.scop.access_relations import Relation
from scoplens.scop.arrays import Reference

_CARRYING = (Use.REDUCTION, Use.DEPENDENT, Use.UNPROVEN)


@dataclass(frozen=True, slots=True, eq=False)
class Memory:
    name: str
    relations: dict[Access, Relation]


def memories(cells: Cells) -> list[Memory]:
    """The arrays that are written, and the variables whose value one of the loops passes on."""
    model = cells.model
    found = [
        Memory(
            sharing.name,
            {each.access: model.relations.of(each, sharing.shape) for each in sharing.references},
        )
        for sharing in cells.judgements[model.loop].sharings
        if sharing.array and sharing.shape
    ]
    variables = {
        sharing.variable: sharing.name
        for judgement in cells.judgements.values()
        for sharing in judgement.sharings
        if not sharing.array and sharing.use in _CARRYING
    }
    accesses = [event for event in model.loop.events() if isinstance(event, Access)]
    for variable, name in variables.items():
        uses = [Reference(each, ZERO, ONE) for each in accesses if each.variable is variable]
        found.append(Memory(name, {use.access: model.relations.of(use, SCALAR) for use in uses}))
    return found
