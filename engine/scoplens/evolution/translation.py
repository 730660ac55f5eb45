"""Rewrites values and conditions in other terms, which may be those of another function."""

from __future__ import annotations

from collections.abc import Callable

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.atoms import Address, Applied, Divided, Select, Within, Wrap
from scoplens.evolution.path_conditions import PathCondition, Predicate
from scoplens.evolution.polynomials import Atom, Poly, integer_range


class Translation:
    def __init__(self, algebra: Algebra, replace: Callable[[Atom], Poly | None]) -> None:
        """`replace` gives None for an operation, which is then made again of its operands."""
        self._algebra = algebra
        self._replace = replace
        self._atoms: dict[Atom, Poly] = {}

    def poly(self, poly: Poly) -> Poly:
        return poly.substitute(self._atom)

    def guard(self, guard: PathCondition) -> PathCondition:
        tests = {each: self._test(each) for each in guard.predicates()}
        return guard.fold(lambda predicate, high, low: tests[predicate].choose(high, low))

    def within(self, around: tuple[Within, ...]) -> tuple[Within, ...]:
        return tuple(Within(self.poly(e.offset), e.size, e.structure) for e in around)

    def _test(self, predicate: Predicate) -> PathCondition:
        test = self._algebra.zero if predicate.is_equality else self._algebra.nonnegative
        return test(self.poly(predicate.poly))

    def _atom(self, atom: Atom) -> Poly:
        if atom not in self._atoms:
            replaced = self._replace(atom)
            self._atoms[atom] = self._operation(atom) if replaced is None else replaced
        return self._atoms[atom]

    def _operation(self, atom: Atom) -> Poly:
        algebra = self._algebra
        if isinstance(atom, Select):
            arms = self.poly(atom.if_true), self.poly(atom.if_false)
            return algebra.select(self.guard(atom.condition), *arms)
        if not isinstance(atom, Applied):
            assert isinstance(atom, Divided | Wrap | Address)
            return algebra.rewritten(atom, self.poly)
        operands = tuple(map(self.poly, atom.operands))
        if atom.opcode in ("/", "%") and (operands[1].constant or 0) > 0:
            return algebra.divided(operands[0], operands[1].offset, atom.opcode == "%", True)
        is_whole = (atom.low, atom.high) == integer_range(atom.type.bits, atom.signed)
        high = 0 if is_whole else atom.high
        return Poly.of(algebra.applied(atom.opcode, operands, atom.type, atom.signed, high))
