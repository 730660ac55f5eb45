"""Divisions of a value that varies in the loop by a variable that is fixed in it.

    a[(x + 1) % w]    a[c / t * ld + c % t]

`dividend = quotient * divisor + remainder` is not affine, so these are its affine consequences.
They hold where the divisor is positive.
"""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.atoms import Applied, Wrap, atoms_under
from scoplens.evolution.polynomials import Atom, Poly, integer_range
from scoplens.ir.types import IRType, TypeKind
from scoplens.scop.constraints import Constraint, Linear, all_of, any_of


@dataclass(frozen=True, slots=True)
class VariableDivision:
    """What a quotient and its remainder have in common."""

    dividend: Poly
    divisor: Poly


def division_of(atom: Atom | None, depth: int) -> VariableDivision | None:
    """The one of which `atom` is a result. `depth` is that of the analysed loop."""
    if isinstance(atom, Applied) and atom.opcode in ("/", "%"):
        dividend, divisor = atom.operands
        if divisor and divisor.depth < depth <= dividend.depth:
            return VariableDivision(dividend, divisor)
    return None


def divisions_in(depth: int, *polys: Poly) -> list[VariableDivision]:
    """Outer ones first."""
    found = (division_of(atom, depth) for atom in atoms_under(*polys))
    return list(dict.fromkeys(filter(None, found)))


def is_quotient(atom: Atom | None) -> bool:
    return isinstance(atom, Applied) and atom.opcode == "/"


def quotient_of(algebra: Algebra, dividend: Poly, divisor: Poly) -> Poly:
    """As C rounds it, in a type that is wide enough whatever the operands are."""
    bits = 64
    while not all((dividend * sign).within(*integer_range(bits, True)) for sign in (1, -1)):
        bits *= 2
    return Poly.of(algebra.applied("/", (dividend, divisor), IRType(TypeKind.INTEGER, bits), True))


@dataclass(frozen=True, slots=True)
class DivisionValues:
    """The four values of one division, in a set."""

    dividend: Linear
    divisor: Linear
    quotient: Linear
    remainder: Linear

    def in_range(self, greatest: Linear | None, may_be_negative: bool) -> Constraint:
        """`greatest` bounds the quotient. One upper bound each keeps extents tight."""
        dividend, quotient, remainder = self.dividend, self.quotient, self.remainder
        usual = all_of(
            dividend >= 0,
            remainder.between(0, self.divisor - 1),
            quotient.between(0, greatest or dividend),
        )
        negative = all_of(
            dividend < 0,
            remainder.between(dividend, 0),
            remainder + self.divisor > 0,
            quotient.between(dividend, 0),
        )
        return any_of(usual, negative) if may_be_negative else usual

    def within_two_periods(self) -> Constraint:
        """The cases that are affine, and so are known exactly."""
        dividend, divisor, remainder = self.dividend, self.divisor, self.remainder
        return all_of(
            any_of(
                all_of(self.quotient.equals(0), remainder.equals(dividend)),
                all_of(
                    self.quotient.equals(1), remainder.equals(dividend - divisor), remainder >= 0
                ),
            ),
            remainder.between(divisor * -1 + 1, divisor - 1),
        )

    def of_zero(self) -> DivisionValues:
        zero = Linear({})
        return DivisionValues(zero, self.divisor, zero, zero)

    def beside(self, other: DivisionValues) -> Constraint:
        """Of two divisions by one divisor: the multiples of it are equal, or at least it apart."""
        gap = self.dividend - self.remainder - (other.dividend - other.remainder)
        return any_of(
            all_of(self.quotient.equals(other.quotient), gap.equals(0)),
            all_of(self.quotient > other.quotient, gap >= self.divisor),
            all_of(self.quotient < other.quotient, gap + self.divisor <= 0),
        )


def recomposed(algebra: Algebra, poly: Poly, depth: int) -> Poly | None:
    """The same value without its divisions, if they cancel: `c / w * w + c % w` is `c`."""

    def quotient(division: VariableDivision) -> Poly:
        inner = division.dividend.atom
        if is_quotient(inner) and (first := division_of(inner, depth)):
            return quotient(VariableDivision(first.dividend, first.divisor * division.divisor))
        return quotient_of(algebra, division.dividend, division.divisor)

    def expanded(atom: Atom) -> Poly:
        if isinstance(atom, Wrap):
            return algebra.wrap(atom.operand.substitute(expanded), atom.bits, atom.signed)
        division = division_of(atom, depth)
        if division is None:
            return Poly.of(atom)
        if is_quotient(atom):
            return quotient(division)
        return division.dividend.substitute(expanded) - quotient(division) * division.divisor

    result = poly.substitute(expanded)
    return None if divisions_in(depth, result) else result


def regrouped(algebra: Algebra, poly: Poly, depth: int) -> Poly:
    """The same value, with each division of one counter as a step in decoding it.

    `c - c / w * w` becomes `c % w`. Beside `c / w` or `c % w`, `c / (w * h)` becomes `c / w / h`.
    """
    others = divisions_in(depth, poly)

    def divided(symbol: str, like: Applied, dividend: Poly, divisor: Poly) -> Poly:
        return Poly.of(algebra.applied(symbol, (dividend, divisor), like.type, like.signed))

    def in_steps(like: Applied, dividend: Poly, divisor: Poly) -> Poly:
        factors = [e.divisor for e in others if e.dividend == dividend and e.divisor.degree]
        for factor in sorted(factors, key=lambda each: -each.degree):
            times, rest = divisor.divided(factor)
            if times.degree and not rest:
                return divided("/", like, in_steps(like, dividend, factor), times)
        return divided("/", like, whole(dividend), divisor)

    def part(atom: Atom) -> Poly:
        if isinstance(atom, Applied) and division_of(atom, depth):
            if is_quotient(atom):
                return in_steps(atom, *atom.operands)
            return divided("%", atom, whole(atom.operands[0]), atom.operands[1])
        if isinstance(atom, Wrap) and atom.depth >= depth:
            return algebra.rewritten(atom, whole)
        return Poly.of(atom)

    def whole(poly: Poly) -> Poly:
        # An outer quotient is the younger atom, and its dividend may be a remainder in disguise.
        for atom in reversed(poly.atoms()):
            if isinstance(atom, Applied) and is_quotient(atom) and division_of(atom, depth):
                dividend, divisor = atom.operands
                if times := poly.factor_of(atom).divided(divisor)[0]:
                    remainder = divided("%", atom, dividend, divisor)
                    other = poly - times * (Poly.of(atom) * divisor + remainder - dividend)
                    moving = {each for each in dividend.atoms() if each.depth >= depth}
                    poly = other if moving.isdisjoint(other.atoms()) else poly
        return poly.substitute(part)

    return whole(poly)
