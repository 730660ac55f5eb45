"""Settles what a SCoP takes for granted of its tables: by proof, by a promise, or by a scan.

What none of them settles is named as the promises that would.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.alias_checks.pairs import AliasChecks, Overlaps, Pair, Side
from scoplens.analysis.control import purpose_of
from scoplens.analysis.findings import Reason, Weight, related
from scoplens.analysis.guarding import GuardConditions
from scoplens.analysis.tables.allocation import FilledTable, filled_table
from scoplens.analysis.tables.costs import may_be_cheap
from scoplens.analysis.tables.distinctness import (
    Ascent,
    ascent,
    assume_room,
    distinct_tables,
    index_step,
    neighbours_meet,
    pieces_of,
)
from scoplens.analysis.tables.footprints import footprints, without_repeats
from scoplens.analysis.tables.lifting import disturbances
from scoplens.analysis.tables.paths import Paths, Unscannable
from scoplens.analysis.tables.scans import ScanLine, ScanWriter, nested
from scoplens.evolution.atoms import InductionVariable, Load, TableEntry
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Event, Obstacle
from scoplens.graphs import reachable
from scoplens.results.conditions import (
    READ_COST,
    TEST_COST,
    WRITE_COST,
    Condition,
    ConditionKind,
    Scan,
    ScanRange,
    ScanStep,
)
from scoplens.results.reports import Code
from scoplens.scop.arrays import Array, Reference
from scoplens.scop.scop import Scop
from scoplens.scop.speculation import TableChoices
from scoplens.scop.tables import entries_in
from scoplens.scop.wording import listed, quoted, say_test


@dataclass(slots=True)
class _ScanPart:
    lines: list[ScanLine] = field(default_factory=list)
    claims: list[str] = field(default_factory=list)
    """Each completes "a scan shows that ..."."""
    promises: list[str | None] = field(default_factory=list)
    """Those that would do instead. None stands for a claim that no promise states."""
    is_written: bool = True


class Settling:
    """Its methods are steps of the builder, in their order."""

    def __init__(
        self, scop: Scop, choices: TableChoices, aliases: AliasAnalysis, checks: AliasChecks
    ) -> None:
        self._aliases = aliases
        self._scop, self._choices, self._checks = scop, choices, checks
        self._promised = scop.promised
        self._keyed = [
            each
            for each in scop.arrays.by_base.values()
            if each.is_keyed and each.writes and not each.is_accumulated
        ]
        self._doubtful: dict[Array, list[str] | None] = {}
        """The keyed arrays that no promise settles, each with the promises that would."""

    def left_open(self, overlaps: Overlaps) -> Overlaps:
        pairs = (e for e in overlaps.pairs if not (self._is_proven(e) or self._is_promised(e)))
        return replace(overlaps, pairs=list(pairs))

    def _filled(self, array: Array) -> FilledTable | None:
        return filled_table(self._scop, self._aliases, array.base)

    def _is_proven(self, pair: Pair) -> bool:
        """Rows that the function has allocated are as apart from the rest as their blocks are."""
        sides = (pair.written, pair.other)
        filled = [self._filled(each.array) for each in sides]
        offsets = (each.converted for side in sides for each in side.references)
        if not any(filled) or self._aliases.measured_in(offsets):
            return False
        ours, theirs = (
            [*table.blocks] if table else [side.array.base]
            for side, table in zip(sides, filled, strict=True)
        )
        return not any(
            self._aliases.may_overlap(a, b, restrict=False) for a in ours for b in theirs
        )

    def _is_promised(self, pair: Pair) -> bool:
        if not self._scop.trace.promises:
            return False
        promise = self._promised.disjoint(self._names(pair.written), self._names(pair.other))
        if promise is None and (row := self._own_row(pair)):
            promise = self._promised.distinct(row)
        if promise:
            self._promised.use(promise)
        return promise is not None

    def _names(self, side: Side) -> list[str]:
        if callee := self._scop.arrays.pure_reads.get(side.references[0].access):
            return [callee]
        return self._promised.pointer_names(side.array.base) if side.array.base else []

    def _own_row(self, pair: Pair) -> TableEntry | None:
        """A row of the written side, if the other is only the tables that lead to those."""
        row, evolution = pair.written.array.base, self._scop.evolution
        if not isinstance(row, TableEntry) or pair.other.array.writes:
            return None

        def holder(pointer: Atom | None) -> list[Atom | None]:
            return [evolution.resolve(pointer.address).base] if isinstance(pointer, Load) else []

        rows = [_base(pair.written.array, each) for each in pair.written.references]
        tables = reachable((each for own in rows for each in holder(own)), holder)
        is_own = all(_base(pair.other.array, each) in tables for each in pair.other.references)
        return row if is_own else None

    def assume(self, pairs: list[Pair]) -> None:
        """Adds the assumptions that promises and scans rest on."""
        scop = self._scop
        sides = [side for pair in pairs for side in (pair.written, pair.other)]
        for side in sides:
            self._checks.reach(side)
        every = (each for array in scop.arrays.by_base.values() for each in array.references)
        tables = (each for each in every if each.access in scop.evolution.table_reads)
        for reference in (*tables, *(each for side in sides for each in side.references)):
            if scop.affinator.assumed_wraps(reference.converted + reference.size):
                scop.relations.of(reference, scop.candidate_shapes([reference])[-1])
        scop.wrapping.settle()
        for array in self._keyed:
            if not scop.assumptions.attempt(partial(self._is_distinct, array)):
                self._doubtful.setdefault(array, None)

    def _is_distinct(self, array: Array) -> bool:
        entries, step = distinct_tables(self._scop, array), index_step(array)
        if entries is None or (step and not assume_room(self._scop, array, step)):
            return False
        if filled := self._filled(array):
            if filled.pitch and not assume_room(self._scop, array, filled.pitch):
                return False
            entries = [each for each in entries if not each.is_pointer]
        promises = {each: self._promised.distinct(each) for each in entries}
        names = [self._promised.table_names(each) for each in entries if not promises[each]]
        if names:
            is_stated = all(names) and all(
                e.is_pointer or e.address.base in self._fixed for e in entries
            )
            self._doubtful[array] = [f"distinct({e[0]})" for e in names] if is_stated else None
            return False
        for promise in filter(None, promises.values()):
            self._promised.use(promise)
        return True

    @property
    def _fixed(self) -> list[Atom | None]:
        return [base for base, array in self._scop.arrays.by_base.items() if array.is_fixed]

    def settled(self, guard: GuardConditions) -> GuardConditions:
        """For a finished SCoP."""
        pairs = [each for each in guard.overlaps.pairs if each not in guard.tests]
        writer = ScanWriter(self._paths, guard.guarding) if self._has_work(pairs) else None
        parts = self._parts(writer, pairs) if writer else []
        unmet = [promise for each in parts if not each.is_written for promise in each.promises]
        unmet += self._wished_calls()
        if unmet or not all(each.is_written for each in parts):
            if parts and parts[-1].is_written:
                guard = replace(guard, overlaps=_tested(guard))
            return replace(guard, is_settled=False, promises=_stated(unmet))
        lines = [line for each in parts for line in each.lines]
        claims = list(dict.fromkeys(claim for each in parts for claim in each.claims))
        if not claims:
            return guard
        steps = [step for each in parts for step in self._steps(each)]
        text = f"a scan shows that {listed(claims, 4)}"
        kind: ConditionKind = "error-block" if self._scop.data_errors else "scan"
        needs = dict.fromkeys(need for each in lines for need in each.needs)
        scan = Scan(tuple(steps), tuple(disturbances(self._scop, self._aliases)))
        return replace(
            guard,
            overlaps=_tested(guard),
            scan=(*needs, *([Condition(kind, scan, text)] if steps else [])),
            reasons=[*guard.reasons, *self._overlap_reasons(pairs)],
            promises=_stated([promise for each in parts for promise in each.promises]),
        )

    def _steps(self, part: _ScanPart) -> Iterator[ScanStep]:
        """Each array that is written has loops of its own, since its rows often ascend."""
        writing = [
            e
            for e in part.lines
            if isinstance(last := e.steps[-1], ScanRange) and last.work is not None
        ]
        for line in writing:
            yield from nested([line.steps])
        yield from nested([each.steps for each in part.lines if each not in writing])

    def _has_work(self, pairs: list[Pair]) -> bool:
        guesses = any(self._choices.guesses.values())
        return bool(pairs or self._doubtful or guesses or self._scop.data_errors)

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self._scop)

    def _wished_calls(self) -> Iterator[str]:
        for call in self._choices.excused:
            promises = self._promised.at(call, "pure" if call.returns else "no-errors")
            is_pure = call in self._choices.pure
            named = [each for each in promises if not is_pure or call.subject in each.operands]
            for promise in named[:1]:
                self._promised.use(promise)
            if is_pure and not named:
                yield f"pure({call.subject})"

    def _parts(self, writer: ScanWriter, pairs: list[Pair]) -> list[_ScanPart]:
        """The tests of single entries, and then the ranges."""
        paths = self._paths
        paired = {side.array for pair in pairs for side in (pair.written, pair.other)}
        ascents = {each: self._ascent(each) for each in self._doubtful}
        open_arrays = [each for each, found in ascents.items() if not (found and found.is_known)]
        paths.doubt(self._threatened(pairs))
        ranged = [each for each in open_arrays if each in paired or not ascents[each]]
        ranges = self._ranges(writer, pairs, ranged, ascents)
        if not ranges.is_written:
            paths.doubt(())
            ranged = [each for each in ranged if not ascents[each]]
            ranges.promises = self._promises_for(pairs, ranged, ascents)
        rising = [found for e in open_arrays if e not in ranged and (found := ascents[e])]
        return [self._tests(writer, rising), ranges]

    def _threatened(self, pairs: list[Pair]) -> Iterator[Atom]:
        entries = self._scop.evolution.entries
        for pair in pairs:
            yield from (hoist.value for hoist, _ in pair.threats)
            reads = {each.access for side in (pair.written, pair.other) for each in side.references}
            yield from (entry for entry, own in entries.items() if not reads.isdisjoint(own))
        hoists = (each.hoist for array in self._keyed for each in array.references)
        yield from (each.value for each in hoists if each)

    def _ascent(self, array: Array) -> Ascent | None:
        with suppress(Unscannable):
            found = footprints(self._paths, array, array.references) if array.is_fixed else []
            return ascent(self._paths, found)
        return None

    def _tests(self, writer: ScanWriter, rising: list[Ascent]) -> _ScanPart:
        scop, part = self._scop, _ScanPart()
        guesses = dict.fromkeys(fact for each in self._choices.guesses.values() for fact in each)
        tests: list[tuple[Event, Poly | None]] = [(each, None) for each in scop.data_errors]
        tests += ((each.loop, each.poly) for each in guesses)
        tests += ((each.event, each.fact) for each in rising)
        unmet: list[str | None] = []
        for event, fact in sorted(tests, key=lambda each: each[0].order):
            promise = "no-errors" if fact is None else self._comparison(fact)
            own = scop.evolution.guard(event.guard).predicates()
            given = entries_in(*((each.poly for each in own) if fact is None else [fact]))
            kept = self._paths.kept_for(event, list(map(Poly.of, given)))
            try:
                if not may_be_cheap(scop, [(kept, TEST_COST)]):
                    raise Unscannable
                part.lines += writer.failures(event, kept, fact)
            except Unscannable:
                unmet.append(promise)
            part.promises.append(promise)
            part.claims.append(
                purpose_of(scop, event) if isinstance(event, Obstacle) else f"{promise} throughout"
            )
        # It reads a later entry only if the loop would have got there.
        if len(nested([each.steps for each in part.lines])) > 1 and not unmet:
            unmet = part.promises
        return replace(part, promises=unmet, is_written=False) if unmet else part

    def _comparison(self, fact: Poly) -> str | None:
        test = self._promised.names.comparison(fact, ">=")
        return say_test(test) if test else None

    def _ranges(
        self,
        writer: ScanWriter,
        pairs: list[Pair],
        arrays: list[Array],
        ascents: dict[Array, Ascent | None],
    ) -> _ScanPart:
        scop, part = self._scop, _ScanPart(promises=self._promises_for(pairs, arrays, ascents))
        touched: dict[Array, dict[Reference, None]] = {
            e: dict.fromkeys(e.references) for e in arrays
        }
        for side in (each for pair in pairs for each in (pair.written, pair.other)):
            touched.setdefault(side.array, {}).update(dict.fromkeys(side.references))
        items: list[tuple[list[InductionVariable], int]] = []
        try:
            for array in sorted(touched, key=lambda each: not each.writes):
                if array.is_accumulated:
                    raise Unscannable  # A row that repeats would fail the scan.
                writes = bool(array.writes)
                references = array.references if writes and array.is_keyed else [*touched[array]]
                whole = None if array in arrays else self._whole(writer, array, references)
                found = [] if whole else footprints(self._paths, array, references)
                found = list(without_repeats(self._paths, found)) if writes else found
                items += ((each.kept, WRITE_COST if writes else READ_COST) for each in found)
                is_hopeless = array in arrays and neighbours_meet(self._paths, found)
                if is_hopeless or not may_be_cheap(scop, items):
                    raise Unscannable
                part.lines += whole or [e for each in found for e in writer.ranges(each, writes)]
        except Unscannable:
            part.is_written = False
        part.claims = [
            f"the {pieces_of(e)} of '{scop.array_name(e)}' do not overlap" for e in arrays
        ]
        others: dict[str, list[str]] = {}
        for pair in pairs:
            names = [scop.array_name(each.array) for each in (pair.written, pair.other)]
            others.setdefault(names[0], []).append(names[1])
        for name, rest in others.items():
            apart = [each for each in rest if each != name]
            part.claims.append(f"'{name}' is disjoint from {quoted(apart) or 'its own table'}")
        return part

    def _whole(
        self, writer: ScanWriter, array: Array, references: list[Reference]
    ) -> list[ScanLine] | None:
        """One range for all of it, where that is known before the loop."""
        found = self._checks.known_reach(Side(array, references))
        with suppress(Unscannable):
            return writer.whole(found, bool(array.writes)) if found else None
        return None

    def _promises_for(
        self, pairs: list[Pair], arrays: list[Array], ascents: dict[Array, Ascent | None]
    ) -> list[str | None]:
        found: list[str | None] = []
        for array in arrays:
            rising = ascents[array]
            found += [self._comparison(rising.fact)] if rising else self._doubtful[array] or [None]
        apart: list[str] = []
        for pair in pairs:
            names = [self._names(side)[:1] for side in (pair.written, pair.other)]
            if self._own_row(pair) and names[0]:
                found.append(f"distinct({names[0][0]})")
            elif all(names) and names[0] != names[1]:
                apart += (*names[0], *names[1])
            else:
                found.append(None)
        return [*found, *([f"disjoint({', '.join(dict.fromkeys(apart))})"] if apart else [])]

    def _overlap_reasons(self, pairs: list[Pair]) -> Iterator[Reason]:
        scop = self._scop
        sides = {side.array: side for pair in pairs for side in (pair.written, pair.other)}
        names = list(dict.fromkeys(map(scop.array_name, sides)))
        if len(names) > 1:
            message = f"{quoted(names)} may overlap, which a scan before the loop can test."
            places = tuple(related(each.references[0].access) for each in sides.values())
            yield Reason(Code.MAY_ALIAS, scop.position, message, Weight.DETAIL, places)


def _base(array: Array, reference: Reference) -> Atom | None:
    return reference.indirection.head.base if reference.indirection else array.base


def _tested(guard: GuardConditions) -> Overlaps:
    return replace(guard.overlaps, pairs=list(guard.tests))


def _stated(promises: list[str | None]) -> tuple[str, ...]:
    """All of them or none, since a part would settle nothing."""
    return () if None in promises else tuple(dict.fromkeys(filter(None, promises)))
