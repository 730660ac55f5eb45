"""Builds the region of some adjacent nests, with the conditions under which its model holds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from scoplens.analysis import invariance
from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.alias_checks.pairs import AliasChecks
from scoplens.analysis.builder import ScopBuilder, build
from scoplens.analysis.contraction import has_multiply_add
from scoplens.analysis.findings import Judgement, Reason, SharingKind
from scoplens.analysis.guarding import GuardConditions
from scoplens.analysis.load_hoisting import invariant_loads
from scoplens.analysis.tables.remedies import rewritten_reads
from scoplens.analysis.trip_counts import limits_of, work_of
from scoplens.evolution.atoms import Load, Object
from scoplens.evolution.polynomials import ZERO, Poly
from scoplens.evolution.present import at_present
from scoplens.evolution.trace import Neighbours, OwnBlock
from scoplens.ir.spelling import source_name
from scoplens.ir.types import TypeKind
from scoplens.results.conditions import Condition
from scoplens.results.terms import InvariantLoad
from scoplens.schedule.reading import Draft, drafts_of
from scoplens.schedule.regions import (
    LARGEST_PARAMETER,
    Region,
    RegionStatement,
    Temporary,
    UnsuitableError,
)
from scoplens.schedule.statements import Statements
from scoplens.scop.arrays import Array
from scoplens.scop.present import holds_today
from scoplens.scop.scop import Scop
from scoplens.scop.speculation import TableChoices
from scoplens.syntax.text import Text

MOST_STATEMENTS = 60
DEEPEST_REGION = 7
"""Past that, one of isl's operations on a triangular nest can take minutes."""


def build_region(text: Text, nests: Sequence[Sequence[Judgement]], no_overlap: bool) -> Region:
    """Each nest has its outermost loop, which must have a model, and then those inside it."""
    plain = [nest[0].plain or nest[0] for nest in nests]
    first = plain[0].scop
    assert first
    loops = [nest[0].loop for nest in nests]
    if any(each.depth - loop.depth >= DEEPEST_REGION for loop in loops for each in loop.nest()):
        raise UnsuitableError(f"it is more than {DEEPEST_REGION} loops deep")
    if any(isinstance(each, OwnBlock) for loop in loops for each in loop.events()):
        raise UnsuitableError("its iterations allocate memory")
    if calls := [each for loop in loops for each in loop.summarised_calls()]:
        raise UnsuitableError(f"only a summary of '{source_name(calls[0].callee)}' is known")
    trace, bounded = first.trace.fork(), plain[0].bounded
    speculations = first.failed_speculations
    if any(nest[0].plain or has_rows(nest[0]) for nest in nests):
        speculations = replace(speculations, tables=TableChoices(rewritten_reads(first)))
    if len(loops) == 1 and bounded and not speculations.tables:
        start = bounded.copy(trace)
    else:
        whole = Neighbours.of(loops) if len(loops) > 1 else loops[0]
        start = Scop(trace, whole, speculations)
    return build(start, lambda scop: _RegionBuilder(scop, no_overlap, text, nests))


def has_rows(judgement: Judgement) -> bool:
    """Whether it goes through pointers that it reads from a table."""
    arrays = judgement.scop.arrays.by_base.values() if judgement.scop else ()
    return any(isinstance(each.base, Load) and not each.is_fixed for each in arrays)


class _RegionBuilder(ScopBuilder[Region]):
    def __init__(
        self, scop: Scop, no_overlap: bool, text: Text, nests: Sequence[Sequence[Judgement]]
    ) -> None:
        super().__init__(scop, AliasAnalysis(scop.trace).during(scop.loop), no_overlap)
        self._text, self._nests = text, nests
        self._drafts: list[Draft] = []
        self._scratch: dict[Array, Temporary] = {}
        self._statements: list[RegionStatement] = []

    def goes_on(self, gaps: list[Reason]) -> bool:
        return not gaps

    def unfinished(self) -> Region:
        raise UnsuitableError("it does something that the model does not cover")

    def local_arrays(self) -> Iterable[Array]:
        scop, text, nests = self.scop, self._text, self._nests
        drafts = self._drafts = [d for nest in nests for d in drafts_of(scop, text, nest[0].loop)]
        if len(drafts) > MOST_STATEMENTS:
            raise UnsuitableError(f"it has more than {MOST_STATEMENTS} statements")
        _check_counters(scop, drafts)
        self._scratch = _local_arrays(scop, text, drafts, self.alias_analysis)
        self._scratch |= _private_arrays(scop, nests, drafts)
        return self._scratch

    def model_accesses(self) -> tuple[list[Array], list[Array]]:
        self._statements = Statements(self.scop, self._text, self._drafts, self._scratch).all()
        if not self._statements:
            raise UnsuitableError("it computes nothing")
        self.scop.wrapping.settle()
        return [], []

    def result(self, checks: AliasChecks, guard: GuardConditions) -> Region:
        scop, nests = self.scop, self._nests
        names = (name for each in self._drafts for name in each.parameters)
        polys = {name: Poly({scop.affinator.parameters[name]: 1}) for name in names}
        conditions, rereads = self._conditions(guard, list(polys.values()))
        work = sum((work_of(scop, nest[0].loop) or ZERO for nest in nests), ZERO)
        steps = guard.guarding.evaluable(scop.names.needs(work))
        today = (at_present(scop.algebra, each).constant or 0 for each in polys.values())
        if scop.trace.is_symbolic:
            invariance.check_none_is_left(scop)
            if not (holds_today(scop) and all(0 <= e < LARGEST_PARAMETER for e in today)):
                raise UnsuitableError("its guard would fail for the values that its constants have")
        return Region(
            tuple(span for nest in nests if (span := nest[0].loop.span)),
            next((each.span for each in scop.loop.enclosing() if each.span), None),
            self._statements,
            {name: named for name, poly in polys.items() if (named := scop.names.sum(poly))},
            tuple(dict.fromkeys([*conditions, *(steps or ())])),
            scop.names.sum(work) if work and steps is not None else None,
            is_repeated=scop.loop.loop is not None,
            takes_promise=guard.overlaps.takes_promise,
            rereads=tuple(rereads),
            has_multiply_add=has_multiply_add(scop.loop),
            promises=tuple(scop.promised.used),
            work_limits=limits_of(scop, work) if work else None,
        )

    def _conditions(
        self, guard: GuardConditions, parameters: list[Poly]
    ) -> tuple[list[Condition], list[InvariantLoad]]:
        scop = self.scop
        if len(guard.tests) < len(guard.overlaps.pairs):
            raise UnsuitableError("its pointers may overlap, and that cannot be tested before it")
        if not guard.is_settled:
            raise UnsuitableError("its rows or slices may overlap, and no cheap scan can tell")
        loads = guard.guarding.evaluable(scop.names.needs(*parameters))
        if guard.assumed is None or loads is None:
            raise UnsuitableError("what its model assumes cannot be tested before it")
        # Compilers vectorize a loop that reads a coefficient again, but not a bound or an address.
        hoists = (e for e in scop.evolution.hoists.values() if e.value.type.kind is TypeKind.FLOAT)
        coefficients = {access.site.position for each in hoists for access in each.accesses}
        rereads = [
            each
            for each in invariant_loads(scop, self.alias_analysis, guard)
            if each.unchanged
            and each.evaluable is not None
            and coefficients.isdisjoint(each.positions)
        ]
        enabling = (step for each in rereads for step in each.evaluable or ())
        return [*guard.assumed, *loads, *guard.alias_checks, *enabling], rereads


def _check_counters(scop: Scop, drafts: list[Draft]) -> None:
    """The new loops have counters of their own, so the old ones must not be read outside theirs."""
    loops = {loop for draft in drafts for loop in draft.loops}
    opened = {each for loop in loops for each in [*loop.enclosing()[scop.loop.depth - 1 :], loop]}
    for loop in scop.loop.nest():
        variable = scop.evolution.counter(loop).variable
        users = [d for d in drafts if any(each.variable is variable for each in d.accesses)]
        if variable is None or (loop not in opened and any(loop in d.events for d in drafts)):
            continue
        is_foreign = any(
            all(scop.evolution.counter(each).variable is not variable for each in draft.loops)
            for draft in users
        )
        if is_foreign or (variable in scop.loop.live_after and variable.depth < scop.loop.depth):
            raise UnsuitableError(f"its counter '{variable.name}' is read outside its loop")


def _local_arrays(
    scop: Scop, text: Text, drafts: list[Draft], origins: AliasAnalysis
) -> dict[Array, Temporary]:
    """Those that are declared in the region, and not inside one statement."""
    found = {}
    for base, array in scop.arrays.private.items():
        assert isinstance(base, Object)
        accesses = {each.access for each in array.references}
        users = [each for each in drafts if not accesses.isdisjoint(each.accesses)]
        home = text.offset(base.declared) if base.declared else None
        in_helper = all(each.site.helper for each in accesses) and not any(
            base.declared and each.span and base.declared in each.span for each in scop.loop.nest()
        )
        is_inside = in_helper or (
            len(users) == 1 and (home is None or (users[0].is_compound and home in users[0].place))
        )
        if is_inside or not users:
            continue
        others = scop.arrays.by_base
        if home is None or any(home in each.place for each in users):
            raise UnsuitableError(f"the array '{base.name}' has an initialiser")
        if any(origins.may_overlap(base, other) for other in others):
            raise UnsuitableError(f"a pointer may lead into '{base.name}'")
        depth = base.depth - scop.loop.depth + 1
        found[array] = Temporary(base.name, depth, base.size, is_scalar=False)
    return found


def _private_arrays(
    scop: Scop, nests: Sequence[Sequence[Judgement]], drafts: list[Draft]
) -> dict[Array, Temporary]:
    """Local arrays from before the region that the analysis has found private to its loops.

    A loop that stays whole inside one statement has no counter by which to tell copies apart.
    """
    found: dict[Array, Temporary] = {}
    opened = {loop for draft in drafts for loop in draft.loops}
    for judgement in nests[0] if len(nests) == 1 else ():
        if judgement.loop not in opened:
            continue
        depth = judgement.loop.depth - scop.loop.depth + 1
        is_assumed = judgement.scop is None or bool(judgement.scop.assumptions.made)
        for sharing in judgement.sharings:
            array = scop.arrays.by_base.get(sharing.array.base) if sharing.array else None
            private = (
                sharing.private if sharing.use is SharingKind.PRIVATE and sharing.by_name else None
            )
            if (
                array is None
                or private is None
                or private.read_after
                or private.buffer
                or is_assumed
            ):
                continue
            is_inside = all(judgement.loop in e.access.enclosing() for e in array.references)
            if is_inside and depth == (found[array].depth if array in found else 0) + 1:
                found[array] = Temporary(private.name, depth, private.size, is_scalar=False)
    return found
