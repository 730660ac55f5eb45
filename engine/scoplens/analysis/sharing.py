"""Decides, for each variable and array that a loop writes, how its iterations share it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile

from scoplens.analysis import buffers, privatisation
from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.culprits import why_shapeless, why_unproven
from scoplens.analysis.dependences import Conflict, conflicts, least_distance, when
from scoplens.analysis.findings import Reason, Sharing, SharingKind, Weight
from scoplens.analysis.periods import exclude_meetings
from scoplens.analysis.reductions import Accumulation, Update, memory_update, variable_reduction
from scoplens.analysis.row_updates import row_updates
from scoplens.analysis.sections import is_recast, section
from scoplens.analysis.winners import winners
from scoplens.analysis.witnesses import find_witness
from scoplens.evolution.atoms import Carried, Object
from scoplens.evolution.polynomials import ONE, ZERO
from scoplens.evolution.trace import Access
from scoplens.ir.metadata import SourceType, TypeCategory
from scoplens.results.places import Position
from scoplens.results.reports import Code
from scoplens.results.terms import Private, Reduction
from scoplens.scop.arrays import Array, Reference, Shape, distinct
from scoplens.scop.scop import Scop

SCALAR = Shape(ZERO, (ONE,))
_MANY_CONFLICTS = 12
"""If no condition can rule out the first so many, the others are not looked for."""
_NOT_SCALAR = (TypeCategory.ARRAY, TypeCategory.STRUCTURE)


class Sharings:
    def __init__(self, scop: Scop, alias_analysis: AliasAnalysis) -> None:
        self._scop = scop
        self._alias_analysis = alias_analysis
        self._uses: dict[Object, list[Reference]] = {c.variable: [] for c in scop.loop.carried}
        for event in scop.loop.events():
            if isinstance(event, Access) and event.variable in self._uses:
                self._uses[event.variable].append(Reference(event, ZERO, ONE))

    @cached_property
    def _exposed(self) -> dict[Object, list[Reference]]:
        loop = self._scop.loop
        return {each: privatisation.exposed_reads(loop, uses) for each, uses in self._uses.items()}

    @cached_property
    def _watched(self) -> list[Object]:
        return [v for v, reads in self._exposed.items() if reads or v in self._scop.loop.live_after]

    @cached_property
    def _winners(self) -> dict[Object, Reduction]:
        return dict(winners(self._scop, self._uses, self._watched))

    def all(self) -> Iterator[Sharing]:
        for array in self._scop.arrays.by_base.values():
            if array.writes:
                yield self._of_array(array)
        for carried in self._scop.loop.carried:
            # The only nameless ones hold what `return` gives, and the way out of a block.
            if carried.variable.name or self._exposed[carried.variable]:
                yield self._of_variable(carried)

    def _of_variable(self, carried: Carried) -> Sharing:
        scop, variable = self._scop, carried.variable
        references, exposed = self._uses[variable], self._exposed[variable]
        sharing = Sharing(
            variable.name or "a temporary", SharingKind.UNPROVEN, variable, references, SCALAR
        )
        stores = [each.access for each in references if each.writes]
        induction = scop.evolution.induction(carried)
        if not stores:
            sharing.use = SharingKind.INDEPENDENT
        elif reduction := self._winners.get(variable):
            sharing.use, sharing.reduction = SharingKind.REDUCTION, reduction
            sharing.reasons.append(_reduction_reason(stores[0], reduction))
        elif variable in self._watched and (
            found := variable_reduction(scop.algebra, carried, self._watched)
        ):
            self._reduce(sharing, found, stores, None)
        elif exposed and induction:
            sharing.use = SharingKind.COUNTER
        elif not self._privatise(sharing, variable, variable in scop.loop.live_after):
            # An extreme that other variables follow is still a reduction, though none of ours.
            alone = variable_reduction(scop.algebra, carried, ())
            sharing.updates = stores if alone and alone.operator in ("min", "max") else []
            writes = distinct([each for each in references[::-1] if each.writes])
            telling = conflicts(scop, [*exposed, *writes], SCALAR, only_telling=True)
            flows = list(takewhile(lambda each: each.kind == "flow", telling))
            self._depend(sharing, flows, could_be_private=True)
        return sharing

    def _of_array(self, array: Array) -> Sharing:
        scop, shape = self._scop, array.shape
        references = [each for each in array.references if not each.hoist]
        sharing = Sharing(
            scop.array_name(array), SharingKind.UNPROVEN, array.variable, references, shape, array
        )
        if array.variable:
            sharing.by_name = self._is_used_by_name(array.variable, references)
        if updates := row_updates(scop, array, self._watched):
            array.is_accumulated = True
            self._reduce(sharing, _joined(updates), [each.store for each in updates], None)
            return sharing
        if shape is None:
            sharing.reasons = why_shapeless(scop, array)
            return sharing
        further = conflicts(scop, distinct(references), shape)
        found = list(islice(further, _MANY_CONFLICTS))
        variable = array.variable
        if array.is_keyed and found:
            if self._exclude(sharing, [*found, *further]):
                sharing.use = SharingKind.INDEPENDENT
            else:
                sharing.reasons = why_unproven(scop, sharing, found, is_covered=False)
            return sharing
        is_scratch = bool(found and variable and variable.name)
        read_after = bool(
            variable and is_scratch and self._alias_analysis.is_read_after(variable, scop.loop)
        )
        if not found:
            sharing.use = SharingKind.INDEPENDENT
        elif not (
            (variable and is_scratch and self._privatise(sharing, variable, read_after))
            or buffers.privatise(scop, self._alias_analysis, sharing)
        ):
            is_hopeless = len(found) == _MANY_CONFLICTS and scop.assumptions.must_occur(when(found))
            if not is_hopeless and self._exclude(sharing, [*found, *further]):
                sharing.use = SharingKind.INDEPENDENT
            elif found := self._without_reduction(sharing, array, shape):
                is_kept = read_after and not _is_scalar(variable)
                self._depend(sharing, found, could_be_private=is_scratch and not is_kept)
        return sharing

    def _exclude(self, sharing: Sharing, found: list[Conflict]) -> bool:
        purpose = f"no two iterations touch the same element of '{sharing.name}'"
        position = found[0].earlier.access.position
        involved = dict.fromkeys(each for e in found for each in (e.earlier, e.later))
        return exclude_meetings(self._scop, list(involved), when(found), purpose, position)

    def _privatise(self, sharing: Sharing, variable: Object, read_after: bool) -> bool:
        scop, references, shape = self._scop, sharing.references, sharing.shape
        assert shape
        if not sharing.by_name:
            return False
        purpose = f"every iteration sets '{sharing.name}'"
        position = references[0].access.position

        def assume() -> bool:
            return all(
                scop.assumptions.exclude(bad, "distance", purpose, position)
                for bad in privatisation.failures(scop, references, shape, read_after)
            )

        needs_proof = read_after or not variable.tracked or self._exposed[variable]
        if needs_proof and not scop.assumptions.attempt(assume):
            return False
        sharing.use, sharing.private = (
            SharingKind.PRIVATE,
            Private(sharing.name, read_after, variable.size),
        )
        return True

    def _is_used_by_name(self, variable: Object, references: list[Reference]) -> bool:
        """Whether a clause that names it would reach every access."""
        names = self._scop.names
        in_helper = variable.storage == "static" and any(e.access.site.helper for e in references)
        if in_helper or names.routes(variable):
            return False
        return names.is_visible(variable) or variable.storage == "local"

    def _without_reduction(self, sharing: Sharing, array: Array, shape: Shape) -> list[Conflict]:
        """The conflicts that are not between updates of one reduction; none, if it is one."""
        scop, references = self._scop, sharing.references
        candidates = (
            memory_update(scop.algebra, scop.loop, each.access, references, self._watched)
            for each in references
            if each.writes
        )
        updates = {access: u for u in candidates if u for access in (u.store, *u.loads)}
        sharing.updates = [*updates, *(e.access for e in references if e.access.is_summarised)]
        kinds = {
            access: (u.accumulation.operator, u.store.value and u.store.value.type)
            for access, u in updates.items()
        }
        apart = {(*e.key, e.writes, kinds.get(e.access)): e for e in reversed(references)}
        others, reduced = [], set()
        met: set[tuple[object, ...]] = set()
        for conflict in conflicts(scop, list(apart.values())[::-1], shape, not updates):
            first, second = conflict.earlier.access, conflict.later.access
            if (
                first in kinds
                and kinds[first] == kinds.get(second)
                and _are_aligned(scop, conflict)
            ):
                reduced.add(kinds[first])
                met.update((conflict.earlier.key, conflict.later.key))
            else:
                others.append(conflict)
        operators = {operator for operator, _ in reduced}
        if len(operators) > 1 and not others:
            sharing.reasons = [self._two_operators(sharing)]
            return []
        if len(operators) != 1 or (others and not self._exclude(sharing, others)):
            return others
        chosen = list(dict.fromkeys(u for access, u in updates.items() if kinds[access] in reduced))
        is_whole = all(kinds.get(each.access) in reduced for each in references)
        stores = [each.store for each in chosen]
        shared = {
            each.access.site.position for each in references if each.writes and each.key in met
        }
        owned = dict.fromkeys(e.site.position for e in stores if e.site.position not in shared)
        self._reduce(sharing, _joined(chosen), stores, array if is_whole else None, tuple(owned))
        return []

    def _two_operators(self, sharing: Sharing) -> Reason:
        message = (
            f"Different elements of '{sharing.name}' are accumulated with different operators."
        )
        return Reason(Code.UNSUPPORTED_OPERATION, sharing.references[0].access.position, message)

    def _reduce(
        self,
        sharing: Sharing,
        accumulation: Accumulation,
        stores: list[Access],
        array: Array | None,
        owned: tuple[Position, ...] = (),
    ) -> None:
        """`array` is given if the reduction is all that the loop does with it."""
        variable = sharing.variable
        declared = variable.variable if variable and sharing.by_name else None
        is_scalar = array and declared and _fits_clause(array, declared.type, accumulation)
        is_variable = bool(variable and (variable.tracked or is_scalar))
        offsets = {each.offset.constant for each in array.references} if array else set()
        sharing.use = SharingKind.REDUCTION
        sharing.reduction = Reduction(
            sharing.name,
            accumulation.operator,
            accumulation.is_float,
            tuple(dict.fromkeys(store.site.position for store in stores)),
            is_variable,
            section(self._scop, array) if array and not is_variable else None,
            any(store.site.helper for store in stores),
            accumulation.normalises or accumulation.skips is not None,
            owned,
            parts=len(offsets) if None not in offsets else 0,
        )
        if accumulation.skips:
            message = (
                f"The running value of '{sharing.name}' may skip {accumulation.skips}, which need "
                f"not be safe in another order; with '{accumulation.operator[0]}=' on a value of "
                "0 or 1, nothing is skipped."
            )
            position = stores[0].site.position
            sharing.reasons.append(Reason(Code.NON_AFFINE_CONDITION, position, message))
        sharing.reasons += (_reduction_reason(store, sharing.reduction) for store in stores)

    def _depend(self, sharing: Sharing, found: list[Conflict], could_be_private: bool) -> None:
        """What could be private is only dependent if a read surely sees an earlier iteration."""
        scop, shape = self._scop, sharing.shape
        assert shape
        reads = None
        if could_be_private or (sharing.variable and sharing.variable.storage == "local"):
            reads = privatisation.outside_reads(scop, sharing.references, shape, surely=True)
        if reads or not could_be_private:
            sharing.witness = find_witness(scop, sharing.name, found, shape, reads)
        if witness := sharing.witness:
            sharing.use = SharingKind.DEPENDENT
            if witness.iterations[1] - witness.iterations[0] == 1:
                sharing.distance = 1
            elif sharing.array:
                # `found` leaves out the conflicts between updates, but here they count.
                every = conflicts(scop, distinct(sharing.references), shape)
                sharing.distance = min(least_distance(scop, each) or 0 for each in every) or None
        else:
            sharing.reasons = why_unproven(scop, sharing, found, could_be_private and not reads)


def _joined(updates: list[Update]) -> Accumulation:
    """They have one operator."""
    found = [each.accumulation for each in updates]
    return Accumulation(
        found[0].operator,
        any(each.is_float for each in found),
        any(each.normalises for each in found),
        next(filter(None, (each.skips for each in found)), None),
    )


def _reduction_reason(store: Access, reduction: Reduction) -> Reason:
    rounding = "; another order changes floating-point rounding" if reduction.reassociates else ""
    message = f"'{store.text}' is a reduction with '{reduction.operator}'{rounding}."
    return Reason(Code.REDUCTION, store.site.position, message, Weight.DETAIL)


def is_copied_back(sharing: Sharing) -> bool:
    """Whether its clause writes to every element or member, those that the loop leaves too."""
    variable = sharing.variable
    if variable is None or _is_scalar(variable):
        return False
    if sharing.private:
        return sharing.private.read_after
    found = sharing.reduction.section if sharing.reduction else None
    return found is not None and (found.length.constant or 0) * found.element_size == variable.size


def _are_aligned(scop: Scop, conflict: Conflict) -> bool:
    """Whether two updates of one type hit the same element or none of each other's bytes."""
    first, second = conflict.earlier.offset, conflict.later.offset
    value = conflict.earlier.access.value
    moving = (each - each.where(scop.affinator.is_fixed_term) for each in (first, second))
    return value is not None and all(
        each.content % value.type.stride == 0 for each in (first - second, *moving)
    )


def _fits_clause(array: Array, declared: SourceType, accumulation: Accumulation) -> bool:
    """The parts of a complex number add up as the whole does, but do not multiply so."""
    is_complex = declared.name.startswith("complex") and accumulation.is_float
    return not is_recast(array, declared) or (is_complex and accumulation.operator == "+")


def _is_scalar(variable: Object | None) -> bool:
    declared = variable.variable if variable else None
    return declared is not None and declared.type.form not in _NOT_SCALAR
