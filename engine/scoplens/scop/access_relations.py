"""Access relations: from a statement's counters to the elements that it touches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import islpy as isl

from scoplens.evolution.polynomials import Poly
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.scop.affinator import Formula, counters, union
from scoplens.scop.arrays import Reference, Shape, distinct
from scoplens.scop.bounds import Bounds
from scoplens.scop.constraints import (
    Constraint,
    Linear,
    all_of,
    any_of,
    variable,
)
from scoplens.scop.divisions import VariableDivision
from scoplens.scop.divisors import greatest_quotients
from scoplens.scop.domains import Conversion, Domains


@dataclass(frozen=True, slots=True, eq=False)
class AccessRelation:
    """From the counters to the elements that may be touched, and to those that surely are."""

    may: isl.Map
    must: isl.Map

    @property
    def exact(self) -> bool:
        return self.may is self.must


class AccessRelations:
    def __init__(self, evolution: ScalarEvolution, bounds: Bounds, domains: Domains) -> None:
        self._evolution = evolution
        self._bounds = bounds
        self._affinator = bounds.affinator
        self._domains = domains
        self._alike: dict[tuple[object, ...], AccessRelation] = {}
        self._relations: dict[tuple[object, ...], AccessRelation] = {}
        self._settled: set[tuple[object, ...]] = set()

    def of(self, reference: Reference, shape: Shape) -> AccessRelation:
        key = (*reference.key, reference.converted, shape)
        if key not in self._relations:
            domain, polys = self._domains.of(reference.access), shape.subscripts(reference.offset)
            guard = (
                None
                if all(map(self._affinator.is_affine, (*polys, *reference.keys)))
                else reference.access.guard
            )
            alike = domain, guard, reference.offset, reference.size, reference.keys, shape
            if alike not in self._alike:
                self._alike[alike] = self._relation(reference, shape, polys)
            self._relations[key] = self._alike[alike]
            if key[:-1] not in self._settled:
                self._settled.add(key[:-1])
                self._domains.conversions += (
                    Conversion(wrap, domain.may, reference.loop, reference.access.site, True)
                    for wrap in self._affinator.assumed_wraps(reference.converted + reference.size)
                )
        return self._relations[key]

    def _relation(self, reference: Reference, shape: Shape, polys: list[Poly]) -> AccessRelation:
        domain = self._domains.of(reference.access)
        greatest = greatest_quotients(self._bounds, reference.offset, domain.may)
        formula = Formula(self._affinator, greatest)
        touched = self._touched(formula, reference, shape, polys)
        may = touched.intersect_domain(domain.may)
        if formula.exact:
            must = may if domain.exact else touched.intersect_domain(domain.must)
            return AccessRelation(may, must)
        if self._affinator.divisions(reference.offset):
            formula = Formula(self._affinator, surely=True)
            touched = self._touched(formula, reference, shape, polys)
            if formula.exact:
                return AccessRelation(may, touched.intersect_domain(domain.must))
        return AccessRelation(may, isl.Map.empty(may.get_space()))

    def by_divisions(
        self, reference: Reference, shape: Shape, divisions: Sequence[VariableDivision]
    ) -> isl.Map:
        """What may be touched, by the loop's counter and each dividend, quotient and remainder."""
        domain = self._domains.of(reference.access).may
        formula = Formula(
            self._affinator, greatest_quotients(self._bounds, reference.offset, domain)
        )
        found = map(formula.division, divisions)
        parts = [part for e in found for part in (e.dividend, e.quotient, e.remainder)]
        touched = self._touched(
            formula, reference, shape, shape.subscripts(reference.offset), parts
        )
        touched = touched.intersect_domain(domain.add_dims(isl.dim_type.set, len(parts)))
        return touched.project_out(isl.dim_type.in_, 1, domain.dim(isl.dim_type.set) - 1)

    def _touched(
        self,
        formula: Formula,
        reference: Reference,
        shape: Shape,
        polys: list[Poly],
        more: Sequence[Linear] = (),
    ) -> isl.Map:
        """From any values of the counters, and then from those of `more`."""
        subscripts = [formula.expression(each) for each in polys]
        keys = [formula.expression(each) for each in reference.keys]
        names = counters(len(more), "m")
        constraints = [*map(Linear.equals, map(variable, names), more)]
        if not formula.exact:
            guard = reference.access.guard
            constraints.append(formula.bearing_on(self._evolution.guard(guard), *polys))
            known = self._domains.on_data(reference.loop, guard)
            constraints += (formula.expression(each) >= 0 for each in known)
        if reference.size.constant != shape.unit:
            width = formula.expression(reference.size.exactly_divided(shape.unit))
            within = formula.unknown()
            subscripts[-1] += within
            constraints.append(within.between(0, width - 1))
        elements = counters(len(subscripts), "x")
        if shape.carries:
            constraints += _carried_over(formula, shape, subscripts, elements)
        else:
            constraints += map(Linear.equals, map(variable, elements), subscripts)
        sources = [*self._domains.dimensions(reference.loop), *names]
        return formula.to_map(sources, [*keys, *elements], *constraints)

    def subscript_values(
        self, references: list[Reference], shape: Shape, dimension: int
    ) -> isl.Set:
        relations = dict.fromkeys(self.of(each, shape) for each in distinct(references))
        ranges = [without_keys(each.may.range(), shape) for each in relations]
        after = len(shape.strides) - dimension - 1
        touched = union(ranges).project_out(isl.dim_type.set, dimension + 1, after)
        return touched.project_out(isl.dim_type.set, 0, dimension).coalesce()


def without_keys(elements: isl.Set, shape: Shape) -> isl.Set:
    keys = elements.dim(isl.dim_type.set) - len(shape.strides)
    return elements.project_out(isl.dim_type.set, 0, keys) if keys else elements


def _carried_over(
    formula: Formula, shape: Shape, subscripts: list[Linear], elements: list[str]
) -> list[Constraint]:
    """Moves a subscript that is up to one row out of bounds into the row that it really is in."""
    constraints: list[Constraint] = []
    carry = Linear({})
    inner = zip(shape.sizes or (), subscripts[1:], map(variable, elements[1:]), strict=True)
    for size, subscript, element in reversed(list(inner)):
        length, next_carry = formula.expression(size), formula.unknown()
        cases = (
            all_of(next_carry.equals(rows), element.equals(subscript + carry - length * rows))
            for rows in (0, 1, -1)
        )
        constraints += (element.between(0, length - 1), any_of(*cases))
        carry = next_carry
    return [*constraints, variable(elements[0]).equals(subscripts[0] + carry)]
