"""What is known of the parameters, and the search for values that satisfy it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import islpy as isl

from scoplens.evolution.atoms import Applied, Divided, Select, Wrap
from scoplens.evolution.polynomials import Monomial, Poly
from scoplens.limits import TooComplexError
from scoplens.scop.affinator import Affinator, parameter_names
from scoplens.scop.constraints import (
    all_of,
    any_of,
    variable,
)

_MOST_STEPS = 150
_MOST_PIECEWISE = 10
"""Choices, conversions and quotients behind one question. A codec's state has hundreds."""
_NEAREST_PIECEWISE = 4
"""Past that, so many are kept. With fewer facts, more is possible, which proves nothing false."""
_PIECEWISE_IN_EXAMPLES = 64
"""An example must satisfy every fact, so past this none is looked for."""
_MOST_QUOTIENTS = 6
"""In one piece of a union. isl's numbers grow with them, so that a few operations take minutes."""


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    pieces: tuple[isl.Set, ...]
    """Convex sets, in one of which the parameters lie."""
    names: frozenset[str]
    is_estimate: bool = False
    """Whether it only says roughly what a product of parameters is."""


@dataclass(frozen=True, slots=True)
class _Slice:
    """The facts that bear on some parameters. Multiplying the unions out would be exponential."""

    convex: isl.Set
    unions: tuple[Fact, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Facts:
    """A conjunction."""

    all: tuple[Fact, ...] = ()
    slices: dict[frozenset[str], _Slice] = field(default_factory=dict)

    def plus(self, *sets: isl.Set) -> Facts:
        return Facts((*self.all, *map(_fact, sets)))


def _fact(values: isl.Set) -> Fact:
    if values.n_basic_set() > 1:
        if any(each.dim(isl.dim_type.div) > _MOST_QUOTIENTS for each in values.get_basic_sets()):
            raise TooComplexError(f"one of its bounds takes more than {_MOST_QUOTIENTS} remainders")
        values = values.coalesce()
    values = values.drop_unused_params()
    pieces = (
        (values,)
        if values.n_basic_set() <= 1
        else map(isl.Set.from_basic_set, values.get_basic_sets())
    )
    return Fact(tuple(pieces), frozenset(parameter_names(values)))


class ParameterSolver:
    """Each question is put to isl with only the facts and definitions that bear on it."""

    def __init__(self, affinator: Affinator) -> None:
        self.affinator = affinator
        self._universe = affinator.formula().to_parameters()
        self._definitions: dict[str, list[Fact]] = {}
        self._closures: dict[frozenset[str], frozenset[str]] = {}

    def _define(self, name: str, monomial: Monomial) -> Iterator[Fact]:
        affinator = self.affinator
        low, high = Poly({monomial: 1}).interval()
        value = variable(name)
        yield _fact(affinator.formula().to_parameters(value.between(low, high)))
        formula, atom = affinator.formula(), monomial[0]
        if len(monomial) > 1:
            first, rest = (variable(affinator.parameter(m)) for m in (monomial[:1], monomial[1:]))
            estimate = any_of(
                all_of(first > 0, rest > 0, value >= first + rest - 1),
                all_of(first.equals(0), value.equals(0)),
                all_of(rest.equals(0), value.equals(0)),
                first < 0,
                rest < 0,
            )
            yield replace(_fact(formula.to_parameters(estimate)), is_estimate=True)
        elif isinstance(atom, Divided | Wrap | Select) and not atom.is_pointer:
            yield _fact(formula.to_parameters(*formula.definition(value, atom)))
        elif isinstance(atom, Applied) and atom.opcode in ("/", "%"):
            dividend, divisor = map(formula.expression, atom.operands)
            bounds = [value >= 0, value < divisor if atom.opcode == "%" else value <= dividend]
            if atom.opcode == "/" and atom.operands[1].degree == 1:
                product = formula.expression(Poly.of(atom) * atom.operands[1])
                bounds.append(dividend.between(product, product + divisor - 1))
            estimate = any_of(all_of(*bounds), dividend < 0, divisor <= 0)
            yield _fact(formula.to_parameters(estimate))

    def _closure(self, names: frozenset[str]) -> frozenset[str]:
        """These parameters, and those in terms of which they are defined."""
        if names not in self._closures:
            reached = sorted(names)
            for name in reached:
                if name not in self._definitions:
                    self._definitions[name] = list(
                        self._define(name, self.affinator.parameters[name])
                    )
                for fact in self._definitions[name]:
                    reached += sorted(fact.names.difference(reached))
            self._closures[names] = frozenset(reached)
        return self._closures[names]

    def _connected(self, facts: Facts, names: frozenset[str]) -> frozenset[str]:
        names, size = self._closure(names), -1
        while size != len(names):
            size = len(names)
            for fact in facts.all:
                if not names.isdisjoint(others := self._closure(fact.names)):
                    names |= others
        return names

    def _piecewise(self, names: Iterable[str]) -> int:
        """A conversion counts twice, since its modulus makes isl's numbers large."""
        atoms = [atom for name in names for atom in self.affinator.parameters[name]]
        return sum(isinstance(a, Divided | Wrap | Select) + isinstance(a, Wrap) for a in set(atoms))

    def _nearest(self, facts: Facts, names: frozenset[str]) -> frozenset[str]:
        """These parameters, and a few of those that facts and definitions lead to."""
        reached = sorted(names)
        for name in reached:
            stated = (fact for fact in facts.all if name in fact.names)
            for fact in (*stated, *self._definitions[name]):
                new = sorted(fact.names.difference(reached))
                if self._piecewise({*reached, *new} - names) <= _NEAREST_PIECEWISE:
                    reached += new
        return frozenset(reached)

    def _slice(self, facts: Facts, asked: frozenset[str], whole: bool = False) -> _Slice:
        names = self._connected(facts, asked)
        if not whole and self._piecewise(names - asked) > _MOST_PIECEWISE:
            names = self._nearest(facts, asked)
        if names not in facts.slices:
            defining = (fact for name in sorted(names) for fact in self._definitions[name])
            bearing = [fact for fact in (*facts.all, *defining) if fact.names <= names]
            convex = self._universe
            for fact in bearing:
                convex = convex.intersect(fact.pieces[0]) if len(fact.pieces) == 1 else convex
            facts.slices[names] = _Slice(convex, tuple(f for f in bearing if len(f.pieces) > 1))
        return facts.slices[names]

    def convex(self, facts: Facts, around: isl.Set | isl.Map) -> isl.Set:
        """A convex set that holds all the values which the parameters of `around` can have."""
        return self._slice(facts, frozenset(parameter_names(around))).convex

    def possible(self, facts: Facts, *given: isl.Set) -> bool:
        """False only if no values satisfy all of these."""
        try:
            return next(self._regions(facts, given, everything=False), None) is not None
        except _GaveUpError:
            return True

    def regions(self, facts: Facts, *given: isl.Set) -> Iterator[isl.Set]:
        """Some convex sets of all the parameters that satisfy these, with products left free."""
        try:
            yield from self._regions(facts, given, everything=True)
        except _GaveUpError:
            return

    def _unwrapped(self) -> isl.Set:
        """That every conversion keeps its value, which makes examples far easier to find."""
        formula = self.affinator.formula()
        equations = [
            variable(name).equals(formula.expression(atom.operand))
            for name, (atom, *others) in list(self.affinator.parameters.items())
            if isinstance(atom, Wrap) and not others
        ]
        return formula.to_parameters(*equations)

    def _regions(
        self, facts: Facts, given: Sequence[isl.Set], everything: bool
    ) -> Iterator[isl.Set]:
        names = frozenset(self.affinator.parameters if everything else ())
        asked = [_fact(each) for each in given]
        if any(all(piece.plain_is_empty() for piece in fact.pieces) for fact in asked):
            return
        if everything and self._piecewise(self._connected(facts, names)) > _PIECEWISE_IN_EXAMPLES:
            return
        bearing = self._slice(facts, names.union(*(fact.names for fact in asked)), everything)
        region = bearing.convex
        if everything and self._piecewise(self.affinator.parameters) > _MOST_PIECEWISE:
            region = region.intersect(self._unwrapped())
        for fact in asked:
            region = region.intersect(fact.pieces[0]) if len(fact.pieces) == 1 else region
        if region.is_empty():
            return
        choices = [*(fact for fact in asked if len(fact.pieces) > 1), *bearing.unions]
        if everything:
            choices = [fact for fact in choices if not fact.is_estimate]
        if (first := _first_region(region, choices)) is not None:
            yield first
        unions = []
        for union in choices:
            pieces = [piece for piece in union.pieces if not region.intersect(piece).is_empty()]
            if len(pieces) == 1:
                region = region.intersect(pieces[0])
            elif not pieces:
                return
            else:
                unions.append(pieces)
        yield from _search(region, unions, iter(range(_MOST_STEPS)))


class _GaveUpError(Exception):
    pass


def _first_region(region: isl.Set, choices: list[Fact]) -> isl.Set | None:
    """A search that never goes back, which answers most questions that have an answer."""
    for union in choices:
        narrowed = (region.intersect(piece) for piece in union.pieces)
        found = next((each for each in narrowed if not each.is_empty()), None)
        if found is None:
            return None
        region = found
    return region


def _search(
    region: isl.Set, unions: Sequence[Iterable[isl.Set]], steps: Iterator[int]
) -> Iterator[isl.Set]:
    if not unions:
        yield region
        return
    for piece in unions[0]:
        if next(steps, None) is None:
            raise _GaveUpError
        narrowed = region.intersect(piece)
        if not narrowed.is_empty():
            yield from _search(narrowed, unions[1:], steps)
