"""What is known of the parameters, and the search for values that satisfy it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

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
from scoplens.scop.points import USUAL_VALUES, Fact, Point

_MOST_STEPS = 150
_MOST_SAMPLES = 40
"""Past that, a search that first drops the impossible pieces of every union does better."""
_MOST_POINTS = 8
_MOST_PIECEWISE = 10
"""Choices, conversions and quotients behind one question. A codec's state has hundreds."""
_NEAREST_PIECEWISE = 4
"""Past that, so many are kept. With fewer facts, more is possible, which proves nothing false."""
_PIECEWISE_IN_EXAMPLES = 64
"""An example must satisfy every fact, so past this none is looked for."""
_MOST_QUOTIENTS = 6
"""In one piece of a union. isl's numbers grow with them, so that a few operations take minutes."""

Product = tuple[isl.Set, ...]
"""A convex set, as parts that have no parameter in common. isl is far quicker on each alone."""
_CaseSplit = tuple[int, Sequence[isl.Set]]
"""The pieces of a union, after the number of the part that they narrow."""


@dataclass(frozen=True, eq=False)
class _Slice:
    """The facts that bear on some parameters. Multiplying the unions out would be exponential."""

    facts: tuple[Fact, ...]
    universe: isl.Set

    @cached_property
    def convex(self) -> isl.Set:
        return _narrowed(self.universe, self.facts)


@dataclass(frozen=True, slots=True, eq=False)
class Facts:
    """A conjunction."""

    all: tuple[Fact, ...] = ()


def _narrowed(region: isl.Set, facts: Iterable[Fact]) -> isl.Set:
    """By those that are convex."""
    for fact in facts:
        region = region.intersect(fact.pieces[0]) if len(fact.pieces) == 1 else region
    return region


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
    names = parameter_names(values)
    return Fact(tuple(pieces), frozenset(names), tuple(names))


class ParameterSolver:
    """Each question is put to isl with only the facts and definitions that bear on it."""

    def __init__(self, affinator: Affinator) -> None:
        self.affinator = affinator
        self._universe = affinator.formula().to_parameters()
        self._definitions: dict[str, list[Fact]] = {}
        self._closures: dict[frozenset[str], frozenset[str]] = {}
        self._facts: dict[int, tuple[isl.Set, Fact]] = {}
        """By identity, since hashing a set would reorder its constraints."""
        self._conjunctions: dict[tuple[Fact, ...], Facts] = {}
        self._slices: dict[tuple[Facts, frozenset[str]], _Slice] = {}
        self._bearing: dict[tuple[Facts, frozenset[str], bool], _Slice] = {}
        self._answers: dict[tuple[Facts, frozenset[Fact]], bool] = {}
        self.forget_points()

    def forget_points(self) -> None:
        self._points = [Point(self.affinator, value, {}) for value in USUAL_VALUES]

    def fact(self, values: isl.Set) -> Fact:
        if id(values) not in self._facts:
            self._facts[id(values)] = values, _fact(values)
        return self._facts[id(values)][1]

    def adding(self, facts: Facts, *sets: isl.Set) -> Facts:
        together = (*facts.all, *map(self.fact, sets))
        return self._conjunctions.setdefault(together, Facts(together))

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
        if known := self._bearing.get((facts, asked, whole)):
            return known
        names = self._connected(facts, asked)
        if not whole and self._piecewise(names - asked) > _MOST_PIECEWISE:
            names = self._nearest(facts, asked)
        if (facts, names) not in self._slices:
            defining = (fact for name in sorted(names) for fact in self._definitions[name])
            bearing = tuple(fact for fact in (*facts.all, *defining) if fact.names <= names)
            self._slices[facts, names] = _Slice(bearing, self._universe)
        return self._bearing.setdefault((facts, asked, whole), self._slices[facts, names])

    def convex(self, facts: Facts, around: isl.Set | isl.Map) -> isl.Set:
        """A convex set that holds all the values which the parameters of `around` can have."""
        return self._slice(facts, frozenset(parameter_names(around))).convex

    def possible(self, facts: Facts, *given: isl.Set) -> bool:
        """False only if no values satisfy all of these."""
        asked = [*map(self.fact, given)]
        if (key := (facts, frozenset(asked))) not in self._answers:
            self._answers[key] = self._is_possible(facts, list(dict.fromkeys(asked)))
        return self._answers[key]

    def _is_possible(self, facts: Facts, asked: list[Fact]) -> bool:
        if any(map(_is_plainly_false, asked)):
            return False
        bearing = self._slice(facts, frozenset().union(*(fact.names for fact in asked)))
        together = (*asked, *bearing.facts)
        # Nearly every answer is yes, which concrete values show in far less time than a search.
        found = next((each for each in self._points if each.satisfies(together)), None)
        if found is None:
            try:
                steps = iter(range(_MOST_SAMPLES))
                found = self._point_in(_narrowed(self._universe, asked), together, steps)
            except _GaveUpError:
                choices = [(0, each.pieces) for each in together if len(each.pieces) > 1]
                try:
                    return any(_regions((_narrowed(bearing.convex, asked),), choices))
                except _GaveUpError:
                    return True
        if found:
            self._points = list(dict.fromkeys([found, *self._points]))[:_MOST_POINTS]
        return found is not None

    def _point_in(
        self, region: isl.Set, facts: Sequence[Fact], steps: Iterator[int]
    ) -> Point | None:
        """Narrows `region` only by the facts that its sample point misses, which are few."""
        if next(steps, None) is None:
            raise _GaveUpError
        if region.is_empty():
            return None
        point = Point.within(self.affinator, region)
        missed = [each for each in facts if not point.satisfies([each])]
        if not missed:
            return point
        if any(len(each.pieces) == 1 for each in missed):
            return self._point_in(_narrowed(region, missed), facts, steps)
        cases = (self._point_in(region.intersect(each), facts, steps) for each in missed[0].pieces)
        return next(filter(None, cases), None)

    def regions(self, facts: Facts, *given: isl.Set) -> Iterator[Product]:
        """Some convex sets of all the parameters that satisfy these, with products left free."""
        names, asked = frozenset(self.affinator.parameters), [*map(self.fact, given)]
        if any(map(_is_plainly_false, asked)):
            return
        if self._piecewise(self._connected(facts, names)) > _PIECEWISE_IN_EXAMPLES:
            return
        known = self._slice(facts, names, whole=True).facts
        is_intricate = self._piecewise(self.affinator.parameters) > _MOST_PIECEWISE
        used = (each for each in known if not each.is_estimate or len(each.pieces) == 1)
        numbers = _independent([*asked, *used, *(self._unwrapped() if is_intricate else ())])
        parts = [self._universe] * len(set(numbers.values()))
        for fact, number in numbers.items():
            parts[number] = _narrowed(parts[number], [fact])
        choices = [(number, e.pieces) for e, number in numbers.items() if len(e.pieces) > 1]
        with suppress(_GaveUpError):
            yield from _regions(tuple(parts) or (self._universe,), choices)

    def _unwrapped(self) -> Iterator[Fact]:
        """That every conversion keeps its value, which makes examples far easier to find."""
        for name, (atom, *others) in list(self.affinator.parameters.items()):
            if isinstance(atom, Wrap) and not others:
                formula = self.affinator.formula()
                yield _fact(
                    formula.to_parameters(variable(name).equals(formula.expression(atom.operand)))
                )


def _is_plainly_false(fact: Fact) -> bool:
    return all(piece.plain_is_empty() for piece in fact.pieces)


def _independent(facts: Sequence[Fact]) -> dict[Fact, int]:
    """Numbers the groups of facts that have no parameter in common."""
    groups: dict[str, frozenset[str]] = {}
    for fact in facts:
        joined = fact.names.union(*(groups.get(name, ()) for name in fact.names))
        groups.update(dict.fromkeys(joined, joined))
    numbers: dict[frozenset[str], int] = {}
    found = {each: groups.get(min(each.names, default=""), each.names) for each in facts}
    return {fact: numbers.setdefault(group, len(numbers)) for fact, group in found.items()}


class _GaveUpError(Exception):
    pass


def _regions(region: Product, choices: Sequence[_CaseSplit]) -> Iterator[Product]:
    """The parts of `region` that lie in one piece of each choice."""
    if any(map(isl.Set.is_empty, region)):
        return
    # A search that never goes back answers most questions that have an answer.
    first: Product | None = region
    for number, pieces in choices:
        if first is not None:
            first = next((met for each in pieces if (met := _meet(first, number, each))), None)
    if first is not None:
        yield first
    open_choices = []
    for number, pieces in choices:
        left = [(piece, met) for piece in pieces if (met := _meet(region, number, piece))]
        if not left:
            return
        if len(left) == 1:
            region = left[0][1]
        else:
            open_choices.append((number, [piece for piece, _ in left]))
    yield from _search(region, open_choices, iter(range(_MOST_STEPS)))


def _search(
    region: Product, choices: Sequence[_CaseSplit], steps: Iterator[int]
) -> Iterator[Product]:
    if not choices:
        yield region
        return
    number, pieces = choices[0]
    for piece in pieces:
        if next(steps, None) is None:
            raise _GaveUpError
        if met := _meet(region, number, piece):
            yield from _search(met, choices[1:], steps)


def _meet(region: Product, number: int, piece: isl.Set) -> Product | None:
    part = region[number].intersect(piece)
    return None if part.is_empty() else (*region[:number], part, *region[number + 1 :])
