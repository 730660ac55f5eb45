"""Names for what varies in a nest: its counters, and the entries of tables that they select."""

from __future__ import annotations

from collections.abc import Callable

from scoplens.evolution.atoms import Divided, InductionVariable, Select, TableEntry, Wrap
from scoplens.evolution.polynomials import Atom, Poly, integer_range
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Access
from scoplens.results.conditions import Name, Sum
from scoplens.scop.affinator import Affinator
from scoplens.scop.lvalues import Lvalue
from scoplens.scop.naming import Names


def own_name(counter: InductionVariable) -> str:
    return counter.variable.name if counter.variable else "iteration"


class InnerNames(Names):
    def __init__(
        self,
        evolution: ScalarEvolution,
        affinator: Affinator,
        spell: Callable[[InductionVariable], str] = own_name,
    ) -> None:
        super().__init__(evolution)
        self._affinator, self._spell = affinator, spell

    def counter(self, counter: InductionVariable) -> Name:
        """An `int` where the user's own is one, and otherwise as wide as can be."""
        own = (each for each in counter.loop.carried if each.variable is counter.variable)
        is_int = any(each.signed and each.type.bits <= 32 for each in own)
        return Name(self._spell(counter), *integer_range(32 if is_int else 64, True))

    def _is_at_hand(self, atom: Atom) -> bool:
        is_inner = isinstance(atom, InductionVariable | TableEntry | Divided | Select | Wrap)
        return is_inner or super()._is_at_hand(atom)

    def _computed(self, atom: Atom) -> Sum | None:
        if isinstance(atom, InductionVariable) and self._affinator.varies(atom):
            return Sum.of(self.counter(atom))
        return super()._computed(atom)

    def _find_holder(self, atom: Atom) -> Lvalue | None:
        if not isinstance(atom, TableEntry):
            return super()._find_holder(atom)
        address = self._affinator.unwrapped(atom.address)
        found = self._lvalue(address, atom.type) if self._entry.keeps_memory else None
        if found:
            self._needs[atom] = self.pointer_needs(found[1], address)
        return found[0] if found else None

    def _loads(self) -> list[Access]:
        return [*self._evolution.table_reads, *super()._loads()]

    def _resolved(self, poly: Poly) -> Poly:
        return self._affinator.unwrapped(super()._resolved(poly))
