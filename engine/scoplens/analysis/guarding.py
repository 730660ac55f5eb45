"""Puts conditions in the user's names, each after the tests that make it safe to evaluate."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import islpy as isl

from scoplens.analysis.alias_checks.pairs import Overlaps, OverlapTest, Pair
from scoplens.analysis.findings import Reason, Weight
from scoplens.evolution.atoms import Applied, Load, Object, atoms_under
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Access
from scoplens.ir.metadata import TypeCategory
from scoplens.results.conditions import AnyOf, Comparison, Condition, ConditionKind, Test
from scoplens.results.reports import Code
from scoplens.scop.affinator import union
from scoplens.scop.arrays import Reference, distinct
from scoplens.scop.assumptions import Disjunction
from scoplens.scop.constraints import (
    any_of,
)
from scoplens.scop.scop import Scop
from scoplens.scop.wording import say_test


@dataclass(frozen=True, slots=True)
class GuardConditions:
    """The assumptions and alias checks of a finished SCoP, as conditions."""

    guarding: Guarding
    assumed: list[Condition] | None
    """None if one cannot be tested, or if the SCoP does not cover all that the loop does."""
    reasons: list[Reason]
    """What there is to say of those."""
    overlaps: Overlaps
    tests: dict[Pair, OverlapTest]
    """Those that are safe to evaluate."""
    tested: dict[Pair, list[Condition]]
    scan: tuple[Condition, ...] = ()
    """A scan, after what it needs."""
    is_settled: bool = True
    """Whether all that the SCoP takes for granted of tables is proven, promised or tested."""
    promises: tuple[str, ...] = ()
    """Those that would settle the rest, or else spare the scan."""

    @property
    def alias_checks(self) -> list[Condition]:
        return [*(step for steps in self.tested.values() for step in steps), *self.scan]

    @property
    def is_complete(self) -> bool:
        is_tested = self.assumed is not None and len(self.tests) == len(self.overlaps.pairs)
        return is_tested and self.is_settled


def guard_of(
    scop: Scop, overlaps: Overlaps, tests: dict[Pair, OverlapTest], is_whole: bool
) -> GuardConditions:
    kinds = {each.kind for each in scop.assumptions.made}
    pairs = [*overlaps.pairs, *(overlaps.never_together if kinds else ())]
    is_in_doubt = bool(kinds - {"in-bounds", "distance"}) or any(pair.threats for pair in pairs)
    guarding = Guarding(scop, is_in_doubt or bool(scop.data_errors))
    assumed, reasons = _assumed(scop, guarding) if is_whole else (None, [])
    tested = {}
    for pair, found in tests.items():
        kind: ConditionKind = "invariant-load" if pair.other.is_only_hoisted else "overlap"
        if steps := guarding.guarded(found.test, kind, found.needs):
            tested[pair] = steps
    return GuardConditions(
        guarding, assumed, reasons, overlaps, {p: tests[p] for p in tested}, tested
    )


def without_repeats(steps: Iterable[Condition]) -> tuple[Condition, ...]:
    """A divisor that is assumed to be positive needs no second test before a guard divides."""
    kept: dict[Condition, None] = {}
    for step in steps:
        if step.kind != "evaluable" or all(step.test != each.test for each in kept):
            kept[step] = None
    return tuple(kept)


def _assumed(scop: Scop, guarding: Guarding) -> tuple[list[Condition] | None, list[Reason]]:
    conditions: list[Condition] = []
    reasons: list[Reason] = []
    for assumption in scop.assumptions.needed():
        steps = guarding.clause(assumption.clause, assumption.kind)
        if steps is None:
            message = f"It cannot be tested before the loop that {assumption.purpose}."
            return None, [*reasons, Reason(Code.ASSUMPTION, assumption.position, message)]
        message = f"It is assumed that {steps[-1].text}, so that {assumption.purpose}."
        reasons.append(Reason(Code.ASSUMPTION, assumption.position, message, Weight.DETAIL))
        conditions += steps
    return conditions, reasons


class Guarding:
    def __init__(self, scop: Scop, first_iteration_only: bool) -> None:
        """Where the model is in doubt, only its first iteration shows that a load is made."""
        self._scop = scop
        self._first_only = first_iteration_only
        self._steps: dict[Atom, list[Condition] | None] = {}
        self._rare: set[Atom] = set()

    def clause(self, clause: Disjunction, kind: ConditionKind) -> list[Condition] | None:
        names = self._scop.names
        remaining, tests = list(clause.alternatives), []
        while remaining:
            poly = remaining.pop(0)
            if -poly - 2 in remaining:
                remaining.remove(-poly - 2)
                tests.append(names.comparison(poly + 1, "!="))
            else:
                tests.append(names.comparison(poly, ">="))
        named: list[Comparison] = [test for test in tests if test]
        if len(named) < len(tests):
            return None
        test = named[0] if len(named) == 1 else AnyOf(tuple(named))
        return self.guarded(test, kind, names.needs(*clause.alternatives))

    def guarded(
        self, test: Test, kind: ConditionKind, needs: Iterable[Atom]
    ) -> list[Condition] | None:
        steps = self.evaluable(needs)
        return None if steps is None else [*steps, Condition(kind, test, say_test(test))]

    def evaluable(self, needs: Iterable[Atom]) -> list[Condition] | None:
        """What makes these loads and divisions safe before the loop; None if nothing does."""
        steps: list[Condition] = []
        for atom in needs:
            if atom not in self._steps:
                self._steps[atom] = None
                self._steps[atom] = self._enabling(atom)
            if (own := self._steps[atom]) is None:
                return None
            steps += own
        return list(dict.fromkeys(steps))

    def is_usual(self, need: Atom) -> bool:
        """Whether what makes it safe holds whenever the nest has work to do."""
        return self.evaluable([need]) is not None and need not in self._rare

    def _enabling(self, atom: Atom) -> list[Condition] | None:
        scop = self._scop
        if isinstance(atom, Applied):
            unsafe = scop.assumptions.negative(atom.operands[1] - 1)
        elif isinstance(atom, Load) and atom.access is None and not self._is_declared(atom):
            unsafe = self._when_loaded(atom).complement()
        else:
            return []

        def is_usable(other: Atom) -> bool:
            needs = scop.names.needs(Poly.of(other))
            return atom not in needs and self.evaluable(needs) is not None

        work = scop.assumptions.lively
        clauses = scop.assumptions.clauses(unsafe, scop.assumptions.known, work, is_usable)
        if clauses is None or not scop.assumptions.possible(*(c.holds for c in clauses), *work):
            return None
        if any(scop.assumptions.possible(each.holds.complement(), *work) for each in clauses):
            self._rare.add(atom)
        steps = [self.clause(clause, "evaluable") for clause in clauses]
        return None if None in steps else [each for step in steps for each in step or ()]

    def _is_declared(self, load: Load) -> bool:
        address = self._scop.evolution.resolve(load.address)
        base = address.base
        if not isinstance(base, Object) or base.size is None:
            return False
        return (address - Poly.of(base)).within(0, base.size - load.type.size)

    def _when_loaded(self, load: Load) -> isl.Set:
        """The parameter values for which the loop itself surely reads it, or its structure."""
        scop = self._scop
        address = scop.evolution.resolve(load.address)
        sure = [scop.affinator.formula().to_parameters(any_of())]
        array = scop.arrays.by_base.get(address.base)
        offset = address - Poly.of(address.base or 0)
        for reference in distinct(array.references) if array else ():
            # A `_Bool` that was never set may hold a value that is undefined to read.
            if reference.offset == offset or (
                load.high != 1 and self._vouches(reference, offset, address)
            ):
                sure.append(self._when_made(reference.access))
        return union(sure)

    def _vouches(self, reference: Reference, offset: Poly, address: Poly) -> bool:
        if reference.offset.constant_above(offset) is None or address.base in atoms_under(offset):
            return False
        # Whoever reads p->n has a whole structure at p, and so p->data too.
        return any(
            pointer.target.form is TypeCategory.STRUCTURE
            and all(
                each.within(0, (pointer.target.size or 0) - 1)
                for each in (pointer.offset, pointer.offset + reference.offset - offset)
            )
            for pointer in self._scop.names.pointers(address)
        )

    def _when_made(self, access: Access) -> isl.Set:
        scop = self._scop
        assert access.loop
        made = scop.domains.under(access.loop, access.sure or access.guard, access.site).must
        if any(each.order < access.order for each in scop.data_errors):
            return made.subtract(made).params()  # The guard's loads come before the scan.
        if self._first_only:
            formula = scop.affinator.formula()
            around = access.enclosing()[scop.loop.depth - 1 :]
            first = [scop.domains.beyond(formula, loop, 0).equals(0) for loop in around]
            made = made.intersect(formula.to_set(scop.domains.dimensions(around[-1]), *first))
        return made.params()
