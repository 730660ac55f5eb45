"""The least and greatest of a set of integers, as polynomials in the parameters."""

from __future__ import annotations

from dataclasses import dataclass

import islpy as isl

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.polynomials import Poly
from scoplens.scop.affinator import Affinator
from scoplens.scop.assumptions import Assumptions
from scoplens.scop.constraints import (
    variable,
)
from scoplens.scop.naming import Names


@dataclass(frozen=True)
class Bounds:
    """A bound holds whenever the set has an element; otherwise it may be anything."""

    algebra: Algebra
    affinator: Affinator
    assumptions: Assumptions
    names: Names

    def interval(self, numbers: isl.Set) -> tuple[Poly, Poly] | None:
        """Of a set with one dimension. None if it is unbounded or surely empty."""
        high = self._greatest(numbers)
        low = self._greatest(numbers.neg(), is_low=True) if high is not None else None
        return None if low is None or high is None else (-low, high)

    def _greatest(self, numbers: isl.Set, is_low: bool = False) -> Poly | None:
        pieces = [isl.Set.from_basic_set(each) for each in numbers.coalesce().get_basic_sets()]
        if len(pieces) > 1:
            pieces = [piece for piece in pieces if self.assumptions.possible(piece.params())]
        best: Poly | None = None
        for count, piece in enumerate(pieces):
            if best is not None and self._bounds(best, piece):
                continue
            bound = self._own_bound(piece, is_low)
            if bound is None:
                return None
            if best is None or all(self._bounds(bound, earlier) for earlier in pieces[:count]):
                best = bound
            else:
                best = self.algebra.maximum(best, bound)
        return best

    def _bounds(self, bound: Poly, piece: isl.Set) -> bool:
        formula = self.affinator.formula()
        beyond = formula.to_set(["x"], variable("x") > formula.expression(bound))
        return not self.assumptions.possible(piece.intersect(beyond).params())

    def _own_bound(self, piece: isl.Set, is_low: bool) -> Poly | None:
        candidates = []
        for constraint in piece.remove_divs().simple_hull().get_constraints():
            scale = constraint.get_coefficient_val(isl.dim_type.set, 0).to_python()
            if scale < 0 or (scale and constraint.is_equality()):
                rest = self.affinator.poly_of(constraint) * (1 if scale < 0 else -1)
                if self.names.has(*rest.atoms()):
                    # Of `x >= 0` and `x >= 2 - n`, the second gets worse as the sizes grow.
                    sinks = is_low and all(f > 0 for term, f in rest.terms.items() if term)
                    rank = (
                        abs(rest.offset) > 1 << 24,
                        abs(scale) > 1,
                        2 * sinks if rest.degree else 1,
                        len(rest.terms),
                    )
                    candidates.append((rank, self.algebra.floor(rest, abs(scale))))
        return min(candidates, key=lambda each: each[0])[1] if candidates else None
