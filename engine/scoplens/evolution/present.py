"""What values are today, where a trace has kept the user's constants symbolic."""

from __future__ import annotations

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.atoms import Applied, Named, atoms_under
from scoplens.evolution.polynomials import Atom, Poly


def at_present(algebra: Algebra, poly: Poly) -> Poly:
    """As a trace without `Named` atoms would have it, but for pointers."""

    def today(atom: Atom) -> Poly:
        if isinstance(atom, Named):
            return Poly.of(atom) if atom.is_pointer else at_present(algebra, atom.present)
        value = algebra.rewritten(atom, lambda inner: at_present(algebra, inner))
        if isinstance(result := value.atom, Applied) and result.opcode in ("/", "%"):
            dividend, divisor = result.operands
            if divisor.constant and divisor.offset > 0:
                return algebra.divided(dividend, divisor.offset, result.opcode == "%", True)
        return value

    is_named = any(isinstance(each, Named) for each in atoms_under(poly))
    return poly.substitute(today) if is_named else poly


def with_present_rows(address: Poly) -> Poly:
    return address.substitute_kind(Named, lambda a: a.present if a.is_row else Poly.of(a))
