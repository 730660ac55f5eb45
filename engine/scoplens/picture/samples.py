"""Values of the parameters for which a nest is small enough to draw and still shows its shape."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import islpy as isl

from scoplens.evolution.polynomials import Poly
from scoplens.picture.cells import Cells
from scoplens.scop.affinator import parameter_names
from scoplens.scop.examples import Valuation, example, fixed

_PARAMETER = isl.dim_type.param
_HIDDEN_TRIPS = 3


class Sample:
    def __init__(self, cells: Cells, values: Valuation) -> None:
        self._scop = cells.scop
        self._values = values
        self._chosen = fixed(cells.scop.context, values)
        self._used: set[str] = set()
        for assumption in cells.scop.assumptions.needed():
            self._note(assumption.clause.holds)

    def points(self, points: isl.Set) -> isl.Set:
        self._note(points.drop_unused_params())
        return points.intersect_params(self._chosen).project_out_all_params()

    def pairs(self, pairs: isl.Map) -> isl.Map:
        return self.points(pairs.wrap()).unwrap()

    def value(self, poly: Poly) -> int:
        return sum(factor * (self._values[m] if m else 1) for m, factor in poly.terms.items())

    def equations(self) -> list[str]:
        """Such as `n = 7`, for the parameters that have mattered so far."""
        scop = self._scop
        atoms = {atom for name in self._used for atom in scop.affinator.parameters[name]}
        return [
            f"{name} = {self._values[atom,]}"
            for atom in sorted(atoms, key=lambda atom: atom.index)
            if not atom.is_pointer
            and (atom,) in self._values
            and (name := scop.names.text(Poly.of(atom)))
            and not name.startswith("(")
        ]

    def _note(self, points: isl.Set) -> None:
        self._used.update(parameter_names(points))


def sample(
    cells: Cells, trips: tuple[int, int], needed: Sequence[isl.Set], wishes: Iterable[isl.Set]
) -> Sample | None:
    """Within the loop's conditions. `trips` are those wanted of the two axes."""
    scop = cells.scop
    assumptions, granted = scop.assumptions, list(needed)
    wanted = {scop.loop: trips[0]} | dict.fromkeys(cells.lanes, trips[1])
    lengths = [
        [assumptions.runs(loop, n) for n in range(wanted.get(loop, _HIDDEN_TRIPS), 0, -1)]
        for loop in scop.loop.nest()
    ]
    choices = [*lengths, *([wish] for wish in wishes)]
    for loop in wanted:
        stepping = scop.domains.stepping(loop)
        # This makes them parameters, so that they get values.
        scop.affinator.formula().expression(stepping.step)
    values = example(scop.context, assumptions.facts, *granted)
    if values is None:
        return None
    for alternatives in choices:
        for wish in alternatives:
            is_met = not wish.intersect(fixed(scop.context, values)).is_empty()
            found = values if is_met else example(scop.context, assumptions.facts, *granted, wish)
            if found is not None:
                values = found
                granted.append(wish)
                break
    return Sample(cells, values)
