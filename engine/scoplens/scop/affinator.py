"""The affine test, and polynomials and path conditions as isl's sets.

The counter of the analysed loop is `i0`, that of a loop inside it `i1`, and so on. Each product of
values that are fixed during the loop is a parameter, `p0`, `p1` and so on.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import count

import islpy as isl

from scoplens.evolution.atoms import (
    Divided,
    InductionVariable,
    Select,
    Wrap,
    atoms_under,
    operands_of,
)
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition, Predicate
from scoplens.evolution.polynomials import Atom, Monomial, Poly, integer_range
from scoplens.evolution.steps import take_steps
from scoplens.limits import TooComplexError
from scoplens.scop.constraints import (
    Constraint,
    Linear,
    all_of,
    any_of,
    count_pieces,
    to_set,
    variable,
)
from scoplens.scop.divisions import (
    DivisionValues,
    VariableDivision,
    division_of,
    divisions_in,
    is_quotient,
)

_WIDEST_KNOWN_RANGE = 1 << 16
_MOST_LITERALS = 1_000
"""On all paths through one condition."""
_MOST_BEARING = 10
_MOST_UNKNOWNS = 8
"""Past that, a choice that depends on data is no longer split into its cases."""
_MOST_PIECES = 100
"""Nor in a relation that would have more: a pair of accesses squares their number."""


class Affinator:
    def __init__(self, depth: int, real_wraps: frozenset[Wrap]) -> None:
        """`real_wraps` are modelled as they are; other conversions are assumed to keep values."""
        self.depth = depth
        self.parameters: dict[str, Monomial] = {}
        self._real_wraps = real_wraps
        self._names: dict[Monomial, str] = {}
        self._affine: dict[Atom, bool] = {}
        self._structured: dict[Atom, bool] = {}
        self._computed: dict[Atom, bool] = {}
        self._wraps: dict[Poly, list[Wrap]] = {}
        self._divisions: dict[Poly, list[VariableDivision]] = {}

    def varies(self, value: Atom | Poly | PathCondition) -> bool:
        return value.depth >= self.depth

    def parameter(self, monomial: Monomial) -> str:
        if monomial not in self._names:
            name = self._names[monomial] = f"p{len(self._names)}"
            self.parameters[name] = monomial
        return self._names[monomial]

    def is_fixed_term(self, monomial: Monomial) -> bool:
        return not any(map(self.varies, monomial))

    def is_affine(self, poly: Poly) -> bool:
        return not self.varies(poly) or all(map(self.is_affine_term, poly.terms))

    def is_affine_term(self, monomial: Monomial) -> bool:
        if self.is_fixed_term(monomial):
            return True
        if len(monomial) > 1:
            return False
        atom = monomial[0]
        if atom not in self._affine:
            is_piecewise = isinstance(atom, Divided | Wrap | Select) and not atom.is_pointer
            self._affine[atom] = isinstance(atom, InductionVariable) or (
                is_piecewise and all(map(self.is_affine, operands_of(atom)))
            )
        return self._affine[atom]

    def is_structured(self, atom: Atom) -> bool:
        """Whether it is a function of counters and parameters alone, affine or not."""
        if atom not in self._structured:
            self._structured[atom] = (
                not self.varies(atom)
                or isinstance(atom, InductionVariable)
                or (
                    isinstance(atom, Divided | Wrap | Select)
                    and all(self.is_structured(a) for p in operands_of(atom) for a in p.atoms())
                )
            )
        return self._structured[atom]

    def is_computed(self, atom: Atom) -> bool:
        """The same, but it may also divide by parameters."""
        if atom not in self._computed:
            self._computed[atom] = self.is_structured(atom) or (
                (isinstance(atom, Divided | Wrap | Select) or bool(division_of(atom, self.depth)))
                and all(self.is_computed(a) for p in operands_of(atom) for a in p.atoms())
            )
        return self._computed[atom]

    def divisions(self, *polys: Poly) -> list[VariableDivision]:
        """Those of values that vary by values that do not; outer ones first."""
        for poly in polys:
            if poly not in self._divisions:
                self._divisions[poly] = divisions_in(self.depth, poly) if self.varies(poly) else []
        return list(dict.fromkeys(each for poly in polys for each in self._divisions[poly]))

    def is_assumed(self, atom: Atom) -> bool:
        is_candidate = isinstance(atom, Wrap) and self.varies(atom)
        return is_candidate and atom not in self._real_wraps and self.is_computed(atom)

    def assumed_wraps(self, poly: Poly) -> list[Wrap]:
        """Inner ones first."""
        if not self.varies(poly):
            return []
        if poly not in self._wraps:
            found = reversed(atoms_under(poly))
            self._wraps[poly] = [e for e in found if isinstance(e, Wrap) and self.is_assumed(e)]
        return self._wraps[poly]

    def unwrapped(self, poly: Poly) -> Poly:
        return poly.substitute_kind(
            Wrap, lambda e: self.unwrapped(e.operand) if self.is_assumed(e) else Poly.of(e)
        )

    def formula(self) -> Formula:
        return Formula(self)

    def poly_of(self, constraint: isl.Constraint) -> Poly:
        """The constant and parameter terms of a constraint."""
        terms: list[tuple[Monomial, int]] = [((), constraint.get_constant_val().to_python())]
        space = constraint.get_space()
        for n in range(space.dim(isl.dim_type.param)):
            if coefficient := constraint.get_coefficient_val(isl.dim_type.param, n).to_python():
                name = space.get_dim_name(isl.dim_type.param, n)
                terms.append((self.parameters[name or ""], coefficient))
        return Poly.total(terms)


def union(sets: Sequence[isl.Set]) -> isl.Set:
    return reduce(isl.Set.union, sets)


def parameter_names(values: isl.Set | isl.Map) -> list[str]:
    kind = isl.dim_type.param
    return [values.get_dim_name(kind, n) or "" for n in range(values.dim(kind))]


def counters(number: int, letter: str = "i") -> list[str]:
    return [f"{letter}{n}" for n in range(number)]


class Formula:
    """One set or relation in the making, with the unknowns that its expressions need."""

    def __init__(
        self,
        affinator: Affinator,
        greatest: Mapping[VariableDivision, Poly] | None = None,
        surely: bool = False,
    ) -> None:
        """`greatest` bounds quotients. With `surely`, divisions have only their exact cases."""
        self.exact = True
        """False once it has a value of which no more than a range is known."""
        self._affinator = affinator
        self._unknowns: dict[Monomial, Linear] = {}
        self._names: list[str] = []
        self._definitions: list[Constraint] = []
        self._ranges: list[Constraint] = []
        self._greatest = greatest
        self._surely = surely
        self._divisions: dict[VariableDivision, DivisionValues] = {}

    def unknown(self) -> Linear:
        self._names.append(f"e{len(self._names)}")
        return variable(self._names[-1])

    def expression(self, poly: Poly) -> Linear:
        total = Linear({}, poly.offset)
        for monomial, coefficient in poly.terms.items():
            if monomial:
                total = total.plus(self._term(monomial), coefficient)
        return total

    def _term(self, monomial: Monomial) -> Linear:
        affinator = self._affinator
        if affinator.is_fixed_term(monomial):
            return variable(affinator.parameter(monomial))
        atom = monomial[0] if len(monomial) == 1 else None
        if isinstance(atom, InductionVariable):
            return variable(f"i{atom.depth - affinator.depth}")
        if isinstance(atom, Wrap) and affinator.is_assumed(atom):
            take_steps(len(atom.operand.terms))
            return self.expression(atom.operand)
        if division := division_of(atom, affinator.depth):
            values = self.division(division)
            return values.quotient if is_quotient(atom) else values.remainder
        if monomial not in self._unknowns:
            value = self._unknowns[monomial] = self.unknown()
            if atom and affinator.is_affine_term(monomial):
                self._definitions += self.definition(value, atom)
            else:
                self.exact = False
                self._definitions.append(self._estimate(value, monomial))
        return self._unknowns[monomial]

    def division(self, division: VariableDivision) -> DivisionValues:
        if division not in self._divisions:
            operands = self.expression(division.dividend), self.expression(division.divisor)
            values = DivisionValues(*operands, self.unknown(), self.unknown())
            self._divisions[division] = values
            if self._surely:
                self._definitions.append(values.within_two_periods())
            else:
                self.exact = False
                greatest = (self._greatest or {}).get(division)
                limit = None if greatest is None else self.expression(greatest)
                self._ranges.append(values.in_range(limit, division.dividend.interval()[0] < 0))
        return self._divisions[division]

    def _known(self) -> list[Constraint]:
        """The definitions of its unknowns."""
        if not self._ranges:
            return self._definitions
        inner = self._affinator.divisions(*(each.dividend for each in self._divisions))
        divisors = dict.fromkeys(each.divisor for each in (*self._divisions, *inner))
        unusual = (self.expression(each) <= 0 for each in divisors)
        return [*self._definitions, any_of(all_of(*self._ranges), *unusual)]

    def _estimate(self, value: Linear, monomial: Monomial) -> Constraint:
        atom = monomial[0] if len(monomial) == 1 else None
        if isinstance(atom, Select) and not atom.is_pointer and len(self._names) < _MOST_UNKNOWNS:
            arms = ((atom.condition, atom.if_true), (~atom.condition, atom.if_false))
            # As in `r < 0 ? r + w : r`, for a remainder `r`.
            tests = (each.poly for each in atom.condition.predicates())
            dividing = [each for each in tests if self._affinator.divisions(each)]
            cases = (
                all_of(
                    self.bearing_on(taken, atom.if_true, atom.if_false, *dividing),
                    value.equals(self.expression(arm)),
                )
                for taken, arm in arms
            )
            return any_of(*cases)
        low, high = Poly({monomial: 1}).interval()
        return value.between(low, high) if high - low <= _WIDEST_KNOWN_RANGE else all_of()

    def definition(self, value: Linear, atom: Atom) -> list[Constraint]:
        """The constraints that make `value` that of a piecewise affine atom."""
        match atom:
            case Divided(divisor=divisor):
                dividend = self.expression(atom.dividend)
                rest = dividend - (self.unknown() if atom.is_remainder else value) * divisor
                rounds = rest.between(0, divisor - 1)
                if atom.truncates:
                    negative = all_of(dividend < 0, rest.between(1 - divisor, 0))
                    rounds = any_of(all_of(dividend >= 0, rounds), negative)
                return [rounds, value.equals(rest)] if atom.is_remainder else [rounds]
            case Wrap(bits=bits):
                low, high = integer_range(bits, atom.signed)
                first, last = ((end - low) >> bits for end in atom.operand.interval())
                operand = self.expression(atom.operand)
                turns = range(first, last + 1) if last - first < 3 else [self.unknown()]
                cases = (value.equals(operand.plus(n, -1 << bits)) for n in turns)
                return [value.between(low, high), any_of(*cases)]
            case Select():
                arms = ((atom.condition, atom.if_true), (~atom.condition, atom.if_false))
                cases = (all_of(self.guard(c), value.equals(self.expression(v))) for c, v in arms)
                return [any_of(*cases)]
        return []

    def bearing_on(self, guard: PathCondition, *polys: Poly) -> Constraint:
        """What `guard` says of the counters, and of the data that `polys` are made of.

        if (0 <= x && x < w) row[x] = 0;   // stays in the row, whatever x is
        """
        affinator = self._affinator
        data = {m for poly in polys for m in poly.terms if not affinator.is_affine_term(m)}
        kept = [
            each
            for each in guard.predicates()
            if all(m in data or affinator.is_affine_term(m) for m in each.poly.terms)
            # The conversions in a test on data are never settled.
            if affinator.is_affine(each.poly) or not affinator.assumed_wraps(each.poly)
        ][:_MOST_BEARING]
        return self.guard(guard.possibly(lambda each: each not in kept))

    def guard(self, guard: PathCondition) -> Constraint:
        return self._paths(guard, count(1))

    def _paths(self, guard: PathCondition, literals: Iterator[int]) -> Constraint:
        if guard.is_constant:
            return all_of() if guard is TRUE else any_of()
        cases = []
        for holds, arm in ((True, guard.high), (False, guard.low)):
            if arm is not FALSE:
                if next(literals) > _MOST_LITERALS:
                    raise TooComplexError("one statement runs under too many different conditions")
                rest = [] if arm is TRUE else [self._paths(arm, literals)]
                cases.append(all_of(self._literal(guard.predicate, holds), *rest))
        return any_of(*cases)

    def _literal(self, predicate: Predicate, holds: bool) -> Constraint:
        value = self.expression(predicate.poly)
        if predicate.is_equality:
            return value.equals(0) if holds else value.differs(0)
        return value >= 0 if holds else value < 0

    def to_parameters(self, *constraints: Constraint) -> isl.Set:
        return self.to_set([], *constraints).params()

    def to_set(self, dimensions: Sequence[str], *constraints: Constraint) -> isl.Set:
        return to_set(dimensions, self._names, [*self._known(), *constraints])

    def to_map(
        self,
        sources: Sequence[str],
        targets: Sequence[str | int | Linear],
        *constraints: Constraint,
    ) -> isl.Map:
        """A target is a new name, or else a value: an expression, or the name of a source."""
        names, equations = [], []
        for n, each in enumerate(targets):
            if not isinstance(each, str) or each in sources:
                value = variable(each) if isinstance(each, str) else each
                equations.append(variable(each := f"t{n}").equals(value))
            names.append(each)
        known = self._known()
        if not self.exact and count_pieces(all_of(*known, *constraints)) > _MOST_PIECES:
            known = [each for each in known if count_pieces(each) == 1]
        pairs = to_set([*sources, *names], self._names, [*equations, *known, *constraints])
        return isl.Map.from_range(pairs).move_dims(
            isl.dim_type.in_, 0, isl.dim_type.out, 0, len(sources)
        )
