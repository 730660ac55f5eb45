"""Holds the step of each `linear` clause against the one that the loop takes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from scoplens.analysis.clause_values import value_of
from scoplens.analysis.constructs import Construct
from scoplens.analysis.findings import Judgement
from scoplens.evolution.atoms import Carried
from scoplens.scop.scop import Scop


@dataclass(frozen=True, slots=True)
class LinearStep:
    name: str
    stated: str
    is_right: bool | None
    """None if the two cannot be compared."""


def linear_steps(construct: Construct, judgement: Judgement) -> Iterator[LinearStep]:
    carried = {each.variable.name: each for each in judgement.loop.carried}
    for clause in (each for each in construct.clauses if each.name == "linear"):
        stated = clause.step or "1"
        for name in clause.items:
            if name not in carried:
                yield LinearStep(name, stated, False)
            elif judgement.scop:
                yield LinearStep(name, stated, _is_step(judgement.scop, carried[name], stated))


def _is_step(scop: Scop, carried: Carried, text: str) -> bool | None:
    induction, declared = scop.evolution.induction(carried), carried.variable.variable
    if induction is None or declared is None:
        return None
    stated = value_of(text, {place.text: value for place, value in scop.names.scalars})
    unit = declared.type.target().size if carried.is_pointer else 1
    if stated is None or unit is None:
        return None
    gap = scop.algebra.modulo(
        scop.evolution.resolve(induction.step) - stated * unit, carried.type.bits
    )
    if not gap:
        return True
    return False if gap.constant is not None else None
