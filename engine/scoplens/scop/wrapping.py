"""Proves or assumes that unsigned and narrow arithmetic keeps its mathematical value.

for (short i = 0; i < n; i++) a[i] = 0;   // as written only if n <= 32767
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import islpy as isl

from scoplens.evolution.algebra import MOST_ITERATIONS
from scoplens.evolution.polynomials import Poly, integer_range
from scoplens.scop.affinator import Affinator, Formula, union
from scoplens.scop.assumptions import Assumptions
from scoplens.scop.bounds import Bounds
from scoplens.scop.constraints import (
    any_of,
    variable,
)
from scoplens.scop.delinearization import shapes
from scoplens.scop.divisors import assume_positive, greatest_quotients
from scoplens.scop.domains import Conversion, Domains
from scoplens.scop.speculation import FailedSpeculations, Rebuild


@dataclass(frozen=True)
class Wrapping:
    affinator: Affinator
    domains: Domains
    assumptions: Assumptions
    bounds: Bounds
    failed_speculations: FailedSpeculations

    def settle(self) -> None:
        """Settles the conversions met so far, or has the SCoP rebuilt with one that wraps."""
        while self.domains.conversions:
            conversion = self.domains.conversions.pop(0)
            if not self._settle(conversion):
                wraps = self.failed_speculations.real_wraps | {conversion.wrap}
                raise Rebuild(replace(self.failed_speculations, real_wraps=wraps))

    def _settle(self, conversion: Conversion) -> bool:
        bad = self._wrapping(conversion)
        if bad is None:
            return False
        if not conversion.worth_a_condition:
            return not self.assumptions.possible(bad)
        purpose = f"{conversion.wrap.bits}-bit arithmetic does not wrap"
        return self.assumptions.exclude(bad, "no-wrap", purpose, conversion.site.position)

    def _wrapping(self, conversion: Conversion) -> isl.Set | None:
        """The parameter values for which it may wrap."""
        wrap, dimensions = conversion.wrap, self.domains.dimensions(conversion.loop)
        low, high = integer_range(wrap.bits, wrap.signed)
        operand = self.affinator.unwrapped(wrap.operand)
        if not self.affinator.is_affine(operand):
            reach = self._reach(operand, conversion)
            if reach is None:
                return None
            least, greatest, signs = reach
            failures = map(self.assumptions.negative, (least - low, -greatest + high, *signs))
            return union(list(failures)).intersect(conversion.where.params())
        formula = self.affinator.formula()
        value = formula.expression(operand)
        around = [*conversion.loop.enclosing(), conversion.loop][self.affinator.depth - 1 :]
        early = [self.domains.beyond(formula, each, MOST_ITERATIONS) <= 0 for each in around]
        outside = formula.to_set(dimensions, any_of(value < low, value > high), *early)
        return conversion.where.intersect(outside).params()

    def _reach(self, poly: Poly, conversion: Conversion) -> tuple[Poly, Poly, list[Poly]] | None:
        """The ends of a flattened subscript, if the polynomials given with them are at least 0."""
        shape = shapes([poly], [Poly.of(1)], (), self.affinator.depth)[-1]
        least = greatest = shape.origin
        if divisions := self.affinator.divisions(poly):
            runs = conversion.where.params()
            if not assume_positive(self.assumptions, divisions, runs, conversion.site.position):
                return None
        quotients = greatest_quotients(self.bounds, poly, conversion.where)
        for subscript, stride in zip(shape.subscripts(poly), shape.strides, strict=True):
            formula = Formula(self.affinator, quotients)
            dimensions = self.domains.dimensions(conversion.loop)
            value = variable("x").equals(formula.expression(subscript))
            values = formula.to_map(dimensions, ["x"], value)
            interval = self.bounds.interval(conversion.where.apply(values))
            if interval is None:
                return None
            least, greatest = least + interval[0] * stride, greatest + interval[1] * stride
        return least, greatest, list(shape.strides)
