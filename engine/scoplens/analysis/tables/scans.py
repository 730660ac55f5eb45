"""Writes the steps of a scan. Each read of a table is shown to be one that the loop makes too."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

import islpy as isl

from scoplens.analysis.alias_checks import extents
from scoplens.analysis.guarding import Guarding
from scoplens.analysis.tables.costs import work_in_all, work_on
from scoplens.analysis.tables.footprints import Footprint
from scoplens.analysis.tables.paths import Paths, Unscannable
from scoplens.evolution.atoms import InductionVariable, Select, TableEntry, operands_of
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Event
from scoplens.results.conditions import (
    Comparison,
    Condition,
    ScanFailure,
    ScanIf,
    ScanLoop,
    ScanRange,
    ScanStep,
    Sum,
)
from scoplens.scop.assumptions import Disjunction
from scoplens.scop.tables import entries_in, parts_of

_MOST_PIECES = 6


@dataclass(slots=True)
class ScanLine:
    """One step, inside loops and tests that have no other steps yet."""

    known: isl.Set
    """What those have found."""
    heeds_errors: bool
    steps: list[ScanStep] = field(default_factory=list)
    opened: list[InductionVariable] = field(default_factory=list)
    needs: list[Condition] = field(default_factory=list)
    """What the guard must test before the scan."""


def nested(lines: Sequence[Sequence[ScanStep]]) -> tuple[ScanStep, ...]:
    """Neighbouring lines share the loops and tests with which they start."""
    found = []
    for head, alike in groupby(lines, key=lambda each: each[0]):
        if isinstance(head, ScanLoop | ScanIf):
            head = replace(head, steps=nested([each[1:] for each in alike]))
        found.append(head)
    return tuple(dict.fromkeys(found))


class ScanWriter:
    """Its methods raise `Unscannable`."""

    def __init__(self, paths: Paths, guarding: Guarding) -> None:
        self._paths, self._guarding, self._names = paths, guarding, paths.names
        self._scop = copy(paths.scop)
        self._scop.names = paths.names

    def failures(
        self, event: Event, kept: list[InductionVariable], fact: Poly | None
    ) -> list[ScanLine]:
        """Where the event may happen or, with a `fact`, may do so while that is negative."""
        paths, values = self._paths, {each: Poly.of(each) for each in kept}
        formula = paths.affinator.formula()
        parts = [paths.may(formula, event, values, heeds_errors=True)]
        if fact is not None and paths.is_readable(placed := paths.placed(fact, event, values)):
            parts.append(formula.expression(placed) < 0)
        elif fact is not None or not paths.is_all_readable(event, values):
            raise Unscannable
        # It must stop no later than the loop would.
        if any(paths.scop.domains.stepping(each.loop).sign < 0 for each in kept):
            raise Unscannable
        lines = self._lines(paths.points(formula, event, *parts).coalesce(), kept, is_test=True)
        for line in lines:
            line.steps.append(ScanFailure())
        return lines

    def ranges(self, footprint: Footprint, writes: bool) -> list[ScanLine]:
        reach, region = footprint.reach, footprint.region
        named = extents.named(self._scop, reach, [])
        if named is None:
            raise Unscannable
        lines = self._lines(region.make_disjoint() if writes else region, footprint.kept, False)
        for line in lines:
            if not (
                self._can_read(line, reach.start, reach.length) and self._has(line, named.needs)
            ):
                raise Unscannable
            for stride in footprint.strides:
                is_sure = self._paths.implies(line.known, self._at_least_zero(stride))
                if not (is_sure or self._require(line, stride)):
                    raise Unscannable
            work = (
                work_on(self._paths, footprint, partial(self._can_tell, line)) if writes else None
            )
            line.steps.append(ScanRange(named.extent, None if work is None else self._sum(work)))
        return lines

    def whole(self, named: extents.NamedReach, writes: bool) -> list[ScanLine]:
        line = ScanLine(self._paths.all(), heeds_errors=False)
        if not (all(map(self._guarding.is_usual, named.needs)) and self._has(line, named.needs)):
            raise Unscannable
        work = work_in_all(self._paths, partial(self._can_tell, line)) if writes else None
        line.steps.append(ScanRange(named.extent, None if work is None else self._sum(work)))
        return [line]

    def _lines(
        self, region: isl.Set, kept: list[InductionVariable], is_test: bool
    ) -> list[ScanLine]:
        pieces = (isl.Set.from_basic_set(each) for each in region.get_basic_sets())
        possible = list(filter(self._paths.known.possible, pieces))
        if len(possible) > _MOST_PIECES:
            raise Unscannable
        return [self._line(each, kept, is_test) for each in possible]

    def _line(self, piece: isl.Set, kept: list[InductionVariable], is_test: bool) -> ScanLine:
        """It may take in more than `piece`, unless it `is_test`."""
        line = ScanLine(self._paths.all(), heeds_errors=is_test)
        self._narrow(line, self._paths.shadow(piece, line.opened))
        for counter in kept:
            shadow = self._paths.shadow(piece, [*line.opened, counter])
            self._open(line, counter, shadow)
            self._narrow(line, shadow)
        if is_test and not self._paths.implies(line.known, piece):
            raise Unscannable
        return line

    def _constraints(self, convex: isl.Set) -> list[Poly]:
        """Each is at least 0. The simplest come first."""
        found = []
        for each in convex.simple_hull().get_constraints():
            poly = self._paths.affinator.poly_of(each)
            found += [poly, -poly] if each.is_equality() else [poly]
        return sorted(found, key=lambda each: (len(entries_in(each)), abs(each.offset) > 1 << 20))

    def _at_least_zero(self, poly: Poly) -> isl.Set:
        return self._paths.known.negative(-poly - 1)

    def _open(self, line: ScanLine, counter: InductionVariable, shadow: isl.Set) -> None:
        if self._paths.scop.domains.stepping(counter.loop).stride != 1:
            raise Unscannable
        ends, constraints = [], self._constraints(shadow)
        for sign in (1, -1):
            rests = (
                e - Poly.of(counter) * sign
                for e in constraints
                if e.factor_of(counter).constant == sign
            )
            usable = (
                each for each in rests if abs(each.offset) < 1 << 30 and self._can_tell(line, each)
            )
            if (rest := next(usable, None)) is None:
                raise Unscannable
            ends.append(rest)
        first, end = -ends[0], ends[1] + 1
        line.steps.append(ScanLoop(self._names.counter(counter), self._sum(first), self._sum(end)))
        line.opened.append(counter)
        inside = (Poly.of(counter) - first, end - Poly.of(counter) - 1)
        line.known = self._paths.all(line.known, *map(self._at_least_zero, inside))

    def _narrow(self, line: ScanLine, shadow: isl.Set) -> None:
        """Tests what it can of `shadow`. One test may make another safe."""
        paths = self._paths
        waiting = self._constraints(shadow)
        while waiting := [
            e for e in waiting if not paths.implies(line.known, self._at_least_zero(e))
        ]:
            poly = next((each for each in waiting if self._can_tell(line, each)), None)
            test = None if poly is None else self._names.comparison(poly, ">=")
            if poly is None or test is None:
                return
            waiting.remove(poly)
            if line.opened or not self._is_implied_by_work(poly) or not self._require(line, poly):
                is_past = line.heeds_errors and test.operator == ">=" and test.right.constant
                line.steps.append(
                    ScanIf(Comparison(test.left, ">", test.right - 1) if is_past else test)
                )
            line.known = line.known.intersect(self._at_least_zero(poly))

    def _is_implied_by_work(self, poly: Poly) -> bool:
        assumptions = self._paths.scop.assumptions
        return not assumptions.possible(assumptions.negative(poly), *assumptions.lively)

    def _require(self, line: ScanLine, poly: Poly) -> bool:
        """Has the guard test that it is at least 0."""
        scop = self._paths.scop
        if scop.affinator.varies(poly):
            return False
        clause = Disjunction((poly,), scop.assumptions.negative(-poly - 1))
        steps = self._guarding.clause(clause, "evaluable")
        line.needs += steps or ()
        return steps is not None

    def _sum(self, poly: Poly) -> Sum:
        if (named := self._names.sum(poly)) is None:
            raise Unscannable
        return named

    def _can_tell(self, line: ScanLine, poly: Poly) -> bool:
        is_named = self._names.sum(poly) is not None
        return is_named and self._can_read(line, poly) and self._has(line, self._names.needs(poly))

    def _has(self, line: ScanLine, needs: Sequence[Atom]) -> bool:
        """Whether those loads and divisions, which are the same throughout the loop, are safe.

        The guard would hold the whole loop to a test that only this line needs.
        """
        for atom in needs:
            if self._guarding.is_usual(atom) or not self._is_loaded(line, atom, line.known):
                if (steps := self._guarding.evaluable([atom])) is None:
                    return False
                line.needs += steps
        return True

    def _is_loaded(self, line: ScanLine, load: Atom, known: isl.Set) -> bool:
        paths = self._paths
        hoist = paths.scop.evolution.hoists.get(load)
        address = load.address if isinstance(load, TableEntry) else hoist.address if hoist else None
        if address is None or any(map(paths.is_doubted, parts_of(address))):
            return False
        return paths.is_loaded(load, line.opened, known, line.heeds_errors)

    def _can_read(self, line: ScanLine, *polys: Poly, known: isl.Set | None = None) -> bool:
        known = line.known if known is None else known
        atoms = (atom for poly in polys for atom in poly.atoms())
        varying = filter(self._paths.scop.affinator.varies, dict.fromkeys(atoms))
        return all(self._can_read_atom(line, each, known) for each in varying)

    def _can_read_atom(self, line: ScanLine, atom: Atom, known: isl.Set) -> bool:
        match atom:
            case InductionVariable():
                return atom in line.opened
            case TableEntry():
                return self._can_read(line, atom.address, known=known) and self._is_loaded(
                    line, atom, known
                )
            case Select():
                return self._can_choose(line, atom, atom.condition, known)
        operands = operands_of(atom)
        return bool(operands) and self._can_read(line, *operands, known=known)

    def _can_choose(
        self, line: ScanLine, choice: Select, rest: PathCondition, known: isl.Set
    ) -> bool:
        """Its tests are made in turn, and then only one of its arms."""
        if rest in (TRUE, FALSE):
            return self._can_read(
                line, choice.if_true if rest is TRUE else choice.if_false, known=known
            )
        test = rest.predicate
        return self._can_read(line, test.poly, known=known) and all(
            self._can_choose(line, choice, arm, known.intersect(self._paths.holds(outcome)))
            for outcome, arm in ((test.holds, rest.high), (~test.holds, rest.low))
        )
