"""Pairs of arrays that may overlap, and the run-time tests that show that they do not."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from itertools import combinations

from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.alias_checks import extents
from scoplens.analysis.dependences import types_differ
from scoplens.evolution.atoms import Argument
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.present import with_present_rows
from scoplens.evolution.provenance import roots
from scoplens.evolution.scalar_evolution import Hoist
from scoplens.ir.metadata import TypeCategory
from scoplens.results.conditions import Disjoint
from scoplens.results.terms import Overlap
from scoplens.scop.arrays import Array, Reference, distinct, when_made
from scoplens.scop.scop import Scop
from scoplens.syntax.promises import WHOLE_PROGRAM

MOST_TESTS = 48
MOST_PARAMETERS = 12
"""In one overlap test."""


@dataclass(frozen=True, slots=True, eq=False)
class Side:
    array: Array
    references: list[Reference]
    """Those that may meet one of the other side's."""

    @property
    def hoists(self) -> list[Hoist]:
        return list(dict.fromkeys(each.hoist for each in self.references if each.hoist))

    @property
    def is_only_hoisted(self) -> bool:
        hoisted = [each.offset for each in self.references if each.hoist]
        return all(not each.writes and each.offset in hoisted for each in self.references)


@dataclass(frozen=True, slots=True, eq=False)
class Pair:
    written: Side
    other: Side

    @property
    def threats(self) -> list[tuple[Hoist, Reference]]:
        """The invariant loads at stake, each with a store that may change it."""
        return [
            (hoist, store)
            for ours, theirs in ((self.written, self.other), (self.other, self.written))
            for store in [each for each in theirs.references if each.writes][:1]
            for hoist in ours.hoists
        ]


@dataclass(frozen=True, slots=True)
class OverlapTest:
    test: Disjoint
    needs: tuple[Atom, ...]


@dataclass(frozen=True, slots=True)
class Overlaps:
    pairs: list[Pair]
    never_together: list[Pair]
    """Those that are left out since, if the SCoP's assumptions hold, only one side ever runs."""
    takes_promise: bool
    """Whether some are left out on the user's word that distinct pointers never overlap."""


class AliasChecks:
    def __init__(
        self,
        scop: Scop,
        alias_analysis: AliasAnalysis,
        promised: bool,
        copied: Collection[Array] = (),
    ) -> None:
        """A clause writes all of a `copied` variable back, so no pointer may reach any of it.

        for (j = 0; j < n; j++) { table[0] = j; b[j] = table[0]; }   // b may be `table + 1`
        """
        self._copied = copied
        self._measured = cache(self._find_measured)
        self._spills = cache(self._find_spill)
        self._scop = scop
        self._alias_analysis = alias_analysis
        self._promised = promised
        self._found: dict[tuple[Reference, ...], extents.Reach | None] = {}
        self._reaches: dict[tuple[Reference, ...], extents.NamedReach | None] = {}

    def overlaps(self) -> Overlaps:
        pairs, never_together, takes_promise = [], [], False
        arrays = sorted(self._scop.arrays.by_base.values(), key=lambda array: not array.writes)
        for first, second in combinations(arrays, 2):
            if not first.writes:
                break
            is_moved = self._is_moved_onto(first, second) or self._is_moved_onto(second, first)
            restrict = self._heeds_restrict(first, second)
            if not (
                is_moved or self._alias_analysis.may_overlap(first.base, second.base, restrict)
            ):
                continue
            pair = Pair(self._side(first, second), self._side(second, first))
            if not pair.written.references:
                continue
            if not self._run_together(pair):
                never_together.append(pair)
                continue
            if not any(each.writes for each in pair.written.references):
                pair = Pair(pair.other, pair.written)
            related = set(roots(first.base)) & set(roots(second.base))
            if not (related or is_moved) and self._is_kept_apart(pair):
                self._scop.promised.used[WHOLE_PROGRAM] = None
            elif self._promised and first.is_fixed and second.is_fixed and not related:
                takes_promise = True
            else:
                pairs.append(pair)
        return Overlaps(pairs, never_together, takes_promise)

    def _is_kept_apart(self, pair: Pair) -> bool:
        """By the function's callers."""
        if not (apart := self._scop.trace.apart):
            return False
        ours, theirs = (
            {e.indirection.head.base if e.indirection else side.array.base for e in side.references}
            for side in (pair.written, pair.other)
        )
        offsets = (e.converted for side in (pair.written, pair.other) for e in side.references)
        return not self._alias_analysis.measured_in(offsets) and all(
            self._scop.promised.are_apart(a, b, apart) for a in ours for b in theirs
        )

    def _is_moved_onto(self, ours: Array, theirs: Array) -> bool:
        """As `q[p - q + i]`, which in C is based on `p` although it starts from `q`."""
        measured = self._measured(ours)
        return bool(measured) and all(measured & {*roots(each.base)} for each in (ours, theirs))

    def _find_measured(self, array: Array) -> set[Atom]:
        bases = [Poly.of(array.base)] if array.base else []
        return self._alias_analysis.measured_in(
            [*bases, *(each.converted for each in array.references)]
        )

    def _heeds_restrict(self, first: Array, second: Array) -> bool:
        """A `restrict` pointer may write to any part of a `copied` variable that the loop skips."""
        return not (first.writes and second.writes and any(map(self._spills, (first, second))))

    def _find_spill(self, array: Array) -> bool:
        return array in self._copied and not extents.is_all_written(self._scop, array)

    def _side(self, ours: Array, theirs: Array) -> Side:
        kinds = {
            (each.writes, each.access.tag, each.access.via): each for each in theirs.references
        }
        has_members = any(each in self._copied and _has_members(each) for each in (ours, theirs))
        return Side(
            ours,
            [
                mine
                for mine in ours.references
                if any(
                    (mine.writes or other.writes)
                    and (has_members or not types_differ(mine, other))
                    and not self._is_restricted(mine, ours, theirs)
                    and not self._is_restricted(other, theirs, ours)
                    for other in kinds.values()
                )
            ],
        )

    def _is_restricted(self, reference: Reference, ours: Array, theirs: Array) -> bool:
        """Whether it goes through a local `restrict` pointer whose block holds the whole loop."""
        pointer = reference.access.via
        if pointer is None or not self._scop.names.is_visible(pointer) or not ours.is_fixed:
            return False
        if self._is_moved_onto(theirs, ours) or not self._heeds_restrict(ours, theirs):
            return False
        # An invariant load has one atom in the trace, which may be leaked, and one in the model.
        own = [*roots(ours.base), *roots(reference.access.address.base)]
        return not any(
            mine is other or self._alias_analysis.may_derive(other, mine)
            for mine in own
            for other in roots(theirs.base)
        )

    def _run_together(self, pair: Pair) -> bool:
        sides = (pair.written, pair.other)
        made = [when_made(self._scop.domains, side.references) for side in sides]
        return self._scop.assumptions.possible(*made)

    def overlap(self, pair: Pair) -> Overlap:
        def parameter(ours: Side, theirs: Side) -> str | None:
            base, others = ours.array.base, roots(theirs.array.base)
            if not isinstance(base, Argument) or not base.name.isidentifier() or not others:
                return None
            derived = any(
                each is base or self._alias_analysis.may_derive(each, base) for each in others
            )
            return None if derived else base.name

        if not self._heeds_restrict(pair.written.array, pair.other.array):
            return Overlap(None, None)
        return Overlap(parameter(pair.written, pair.other), parameter(pair.other, pair.written))

    def assume_and_test(
        self, pairs: list[Pair], independent: list[Array]
    ) -> dict[Pair, OverlapTest]:
        """A step of the builder: adds the assumptions on which the extents rest, and gives tests.

        `independent` has the arrays in which no two iterations conflict.
        """
        found = ((pair, self._test(pair, independent)) for pair in pairs)
        return {pair: test for pair, test in found if test} if len(pairs) <= MOST_TESTS else {}

    def known_reach(self, side: Side) -> extents.NamedReach | None:
        """One that `reach` has found for those references, or for more."""
        wanted = set(side.references)
        return next(
            (found for key, found in self._reaches.items() if found and wanted <= {*key}), None
        )

    def reach(self, side: Side) -> extents.NamedReach | None:
        key = tuple(side.references)
        if key not in self._reaches:
            found = self._found[key] = (
                extents.whole(side.array, side.references)
                if side.array in self._copied
                else extents.assume_reach(self._scop, side.array, side.references)
            )
            self._reaches[key] = (
                extents.named(self._scop, found, side.references) if found else None
            )
        return self._reaches[key]

    def _test(self, pair: Pair, independent: list[Array]) -> OverlapTest | None:
        first, second = self.reach(pair.written), self.reach(pair.other)
        if first is None or second is None or len({*first.atoms, *second.atoms}) > MOST_PARAMETERS:
            return None
        is_widened = any(each.extent.whole for each in (first, second)) or any(
            each.array in self._copied for each in (pair.written, pair.other)
        )
        tables = self._scop.evolution.table_reads
        has_table = any(
            e.access in tables for side in (pair.written, pair.other) for e in side.references
        )
        in_place = not (pair.threats or has_table or is_widened) and any(
            leader.array in independent and self._in_step(leader, follower)
            for leader, follower in ((pair.written, pair.other), (pair.other, pair.written))
        )
        return OverlapTest(
            Disjoint(first.extent, second.extent, in_place), first.needs + second.needs
        )

    def _in_step(self, leader: Side, follower: Side) -> bool:
        """Whether, if both started at one address, `follower` would stay on `leader`'s stores.

        for (i = 0; i < n; i++) y[i] = 2 * x[i];   // safe where x == y
        """
        scop = self._scop
        reaches = [self._found[tuple(side.references)] for side in (leader, follower)]
        if reaches[0] is None or reaches[1] is None:
            return False
        ahead, behind = (
            each.start.where(lambda m: not m or not m[0].is_pointer)
            for each in (reaches[0], reaches[1])
        )
        return all(
            any(
                store.loop is each.loop
                and store.size == each.size
                and not with_present_rows(store.offset - ahead - each.offset + behind)
                and not scop.assumptions.possible(
                    scop.domains.of(each.access)
                    .may.subtract(scop.domains.of(store.access).may)
                    .params()
                )
                for store in distinct(leader.array.writes)
            )
            for each in distinct(follower.references)
        )


def _has_members(array: Array) -> bool:
    declared = array.variable.variable if array.variable else None
    return declared is None or extents.element_of(declared.type).form is TypeCategory.STRUCTURE
