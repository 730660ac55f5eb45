"""The affine test, and polynomials and guards in isl's notation.

The counter of the analysed loop is `i0`, that of a loop inside it `i1`, and so on. Each product of
values that are fixed during the loop is a parameter, `p0`, `p1` and so on.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache, partial, reduce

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
from scoplens.limits import TooComplexError
from scoplens.scop.quota import CONTEXT

_PARAMETER = re.compile(r"\bp\d+\b")
_WIDEST_KNOWN_RANGE = 1 << 16
_LONGEST_FORMULA = 20_000
_MOST_TEXTS = 512
_MOST_BEARING = 10
_MOST_UNKNOWNS = 8
"""Past that, a choice that depends on data is no longer split into its cases."""


class IslParser:
    """isl's parser is slow, and the loops of one function repeat half of their texts."""

    def __init__(self) -> None:
        self.set = lru_cache(_MOST_TEXTS)(partial(isl.Set.read_from_str, CONTEXT))
        self.map = lru_cache(_MOST_TEXTS)(partial(isl.Map.read_from_str, CONTEXT))


class Affinator:
    def __init__(self, depth: int, real_wraps: frozenset[Wrap], reader: IslParser) -> None:
        """`real_wraps` are modelled as they are; other conversions are assumed to keep values."""
        self.depth = depth
        self.reader = reader
        self.parameters: dict[str, Monomial] = {}
        self._real_wraps = real_wraps
        self._names: dict[Monomial, str] = {}
        self._affine: dict[Atom, bool] = {}
        self._structured: dict[Atom, bool] = {}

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

    def is_assumed(self, atom: Atom) -> bool:
        is_candidate = isinstance(atom, Wrap) and self.varies(atom)
        return is_candidate and atom not in self._real_wraps and self.is_structured(atom)

    def assumed_wraps(self, poly: Poly) -> list[Wrap]:
        """Inner ones first."""
        if not self.varies(poly):
            return []
        found = reversed(atoms_under(poly))
        return [atom for atom in found if isinstance(atom, Wrap) and self.is_assumed(atom)]

    def unwrapped(self, poly: Poly) -> Poly:
        return poly.substitute(
            lambda atom: (
                self.unwrapped(atom.operand)
                if isinstance(atom, Wrap) and self.is_assumed(atom)
                else Poly.of(atom)
            )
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
    count = values.dim(isl.dim_type.param)
    return [values.get_dim_name(isl.dim_type.param, n) or "" for n in range(count)]


def counters(count: int, letter: str = "i") -> list[str]:
    return [f"{letter}{n}" for n in range(count)]


class Formula:
    """One set or relation in the making, with the unknowns that its expressions need."""

    def __init__(self, affinator: Affinator) -> None:
        self.exact = True
        """False once it has a value of which no more than a range is known."""
        self._affinator = affinator
        self._unknowns: dict[Monomial, str] = {}
        self._names: list[str] = []
        self._definitions: list[str] = []

    def unknown(self) -> str:
        self._names.append(f"e{len(self._names)}")
        return self._names[-1]

    def expression(self, poly: Poly) -> str:
        terms = [
            f"{coefficient}*{self._term(monomial)}" if monomial else str(coefficient)
            for monomial, coefficient in poly.terms.items()
        ]
        return f"({' + '.join(terms) or 0})"

    def _term(self, monomial: Monomial) -> str:
        affinator = self._affinator
        if affinator.is_fixed_term(monomial):
            return affinator.parameter(monomial)
        atom = monomial[0] if len(monomial) == 1 else None
        if isinstance(atom, InductionVariable):
            return f"i{atom.depth - affinator.depth}"
        if isinstance(atom, Wrap) and affinator.is_assumed(atom):
            return self.expression(atom.operand)
        if monomial not in self._unknowns:
            name = self._unknowns[monomial] = self.unknown()
            if atom and affinator.is_affine_term(monomial):
                self._definitions.append(self.definition(name, atom))
            else:
                self.exact = False
                self._definitions.append(self._estimate(name, monomial))
        return self._unknowns[monomial]

    def _estimate(self, name: str, monomial: Monomial) -> str:
        atom = monomial[0] if len(monomial) == 1 else None
        if isinstance(atom, Select) and not atom.is_pointer and len(self._names) < _MOST_UNKNOWNS:
            arms = ((atom.condition, atom.if_true), (~atom.condition, atom.if_false))
            cases = (
                f"({self.bearing_on(taken, atom.if_true, atom.if_false)} "
                f"and {name} = {self.expression(value)})"
                for taken, value in arms
            )
            return f"({' or '.join(cases)})"
        low, high = Poly({monomial: 1}).interval()
        return f"{low} <= {name} <= {high}" if high - low <= _WIDEST_KNOWN_RANGE else "0 = 0"

    def definition(self, name: str, atom: Atom) -> str:
        """The constraint that makes `name` the value of a piecewise affine atom."""
        match atom:
            case Divided(divisor=divisor):
                dividend = self.expression(atom.dividend)
                quotient = self.unknown() if atom.is_remainder else name
                rest = f"{dividend} - {divisor}*{quotient}"
                text = f"0 <= {rest} < {divisor}"
                if atom.truncates:
                    negative = f"{dividend} < 0 and -{divisor} < {rest} <= 0"
                    text = f"(({dividend} >= 0 and {text}) or ({negative}))"
                return f"{text} and {name} = {rest}" if atom.is_remainder else text
            case Wrap(bits=bits):
                low, high = integer_range(bits, atom.signed)
                first, last = ((end - low) >> bits for end in atom.operand.interval())
                operand = self.expression(atom.operand)
                turns = map(str, range(first, last + 1)) if last - first < 3 else [self.unknown()]
                cases = " or ".join(f"{name} = {operand} - {1 << bits}*({n})" for n in turns)
                return f"{low} <= {name} <= {high} and ({cases})"
            case Select():
                first_arm = (
                    f"{self.guard(atom.condition)} and {name} = {self.expression(atom.if_true)}"
                )
                other = (
                    f"{self.guard(~atom.condition)} and {name} = {self.expression(atom.if_false)}"
                )
                return f"(({first_arm}) or ({other}))"
        return "0 = 0"

    def bearing_on(self, guard: PathCondition, *polys: Poly) -> str:
        """What `guard` says of the counters, and of the data that `polys` are made of.

        if (0 <= x && x < w) row[x] = 0;   // stays in the row, whatever x is
        """
        affinator = self._affinator
        data = {m for poly in polys for m in poly.terms if not affinator.is_affine_term(m)}
        kept = [
            each
            for each in guard.predicates()
            if all(m in data or affinator.is_affine_term(m) for m in each.poly.terms)
        ][:_MOST_BEARING]
        return self.guard(guard.possibly(lambda each: each not in kept))

    def guard(self, guard: PathCondition) -> str:
        if guard.is_constant:
            return "0 = 0" if guard is TRUE else "0 = 1"
        cases = []
        for holds, arm in ((True, guard.high), (False, guard.low)):
            if arm is not FALSE:
                rest = "" if arm is TRUE else f" and {self.guard(arm)}"
                cases.append(self.literal(guard.predicate, holds) + rest)
        text = "(" + " or ".join(f"({case})" for case in cases) + ")"
        if len(text) > _LONGEST_FORMULA:
            raise TooComplexError("one statement runs under too many different conditions")
        return text

    def literal(self, predicate: Predicate, holds: bool) -> str:
        relation = (("<", ">="), ("!=", "="))[predicate.is_equality][holds]
        return f"{self.expression(predicate.poly)} {relation} 0"

    def to_parameters(self, *constraints: str) -> isl.Set:
        return self._affinator.reader.set(self._text("", constraints))

    def to_set(self, dimensions: Sequence[str], *constraints: str) -> isl.Set:
        return self._affinator.reader.set(self._text(f"[{', '.join(dimensions)}]", constraints))

    def to_map(self, sources: Sequence[str], targets: Sequence[str], *constraints: str) -> isl.Map:
        space = f"[{', '.join(sources)}] -> [{', '.join(targets)}]"
        return self._affinator.reader.map(self._text(space, constraints))

    def _text(self, space: str, constraints: Sequence[str]) -> str:
        body = " and ".join([*self._definitions, *constraints]) or "0 = 0"
        if self._names:
            body = f"exists ({', '.join(self._names)} : {body})"
        used = sorted(set(_PARAMETER.findall(body)), key=lambda name: int(name[1:]))
        return f"[{', '.join(used)}] -> {{ {space} : {body} }}"
