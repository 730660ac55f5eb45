"""Audits a loop under the user's own OpenMP directive. Only a witness makes a race."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import islpy as isl

from scoplens.analysis.buffers import block_of
from scoplens.analysis.constructs import Construct, is_loop_directive
from scoplens.analysis.dependences import Conflict, conflicts
from scoplens.analysis.findings import Judgement, Sharing, SharingKind, Weight
from scoplens.analysis.linear_steps import linear_steps
from scoplens.analysis.remedies import why_no_clause
from scoplens.analysis.understood import operator_of
from scoplens.analysis.witnesses import find_witness
from scoplens.evolution import library
from scoplens.evolution.atoms import After, Carried, Load, Object, Unknown, atoms_under
from scoplens.evolution.trace import Access, Obstacle
from scoplens.limits import TooComplexError
from scoplens.results.reports import Code, Verdict, Witness
from scoplens.scop.arrays import Reference
from scoplens.scop.constraints import (
    any_of,
    variable,
)
from scoplens.scop.quota import quota
from scoplens.scop.scop import Scop
from scoplens.scop.wording import say_sum
from scoplens.syntax.directives import ORPHANED, Clause

_SECTION = re.compile(r"(\w+)\[(.*):(.+)\]")


@dataclass(frozen=True, slots=True)
class Race:
    sharing: Sharing
    witness: Witness
    obstacle: str | None
    """Why no clause would end it, if none would."""


@dataclass(slots=True)
class Audit:
    races: list[Race] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Sentences, each of which says why something is not proven."""
    conditions: list[str] = field(default_factory=list)
    """What the absence of races depends on."""


def audit(construct: Construct, nest: list[Judgement]) -> Audit:
    """`nest` has the loop that follows the directive, and then those inside it."""
    result = Audit()
    count = construct.number("collapse") or 1
    shared_out = nest[:count]
    reason = construct.not_understood(list(nest[0].loop.events()))
    if len(shared_out) < count or shared_out[-1].loop.depth - nest[0].loop.depth != count - 1:
        reason = reason or "the loops that it collapses were not found"
    if reason:
        result.doubts.append(f"{reason[0].upper()}{reason[1:]}.")
        return result
    counters = [each.scop.evolution.counter(each.loop).variable for each in shared_out if each.scop]
    counters += (_tested_pointer(each) for each in shared_out)
    for judgement in shared_out:
        own = replace(judgement, scop=judgement.scop and judgement.scop.fork())
        try:
            with quota():
                _Auditor(construct, own, [each for each in counters if each], result).run()
        except TooComplexError as error:
            result.doubts.append(f"The loop was not audited, because {error}.")
    return result


def _tested_pointer(judgement: Judgement) -> Object | None:
    tested = judgement.loop.leaves.mask
    return next(
        (c.variable for c in judgement.loop.carried if c.is_pointer and c.mask & tested), None
    )


def _is_within(scop: Scop, sharing: Sharing, clause: Clause) -> bool:
    """Whether a `reduction` clause plainly covers all that the loop updates."""
    items = [item.replace(" ", "") for item in clause.items]
    section, shape = sharing.reduction.section if sharing.reduction else None, sharing.shape
    if sharing.name in items or section is None or shape is None:
        return sharing.name in items
    needed = [say_sum(each).replace(" ", "") for each in (section.first, section.length)]
    for match in filter(None, map(_SECTION.fullmatch, items)):
        name, first, length = match[1], match[2] or "0", match[3]
        if name == sharing.name and [first, length] == needed:
            return True
        if (
            name == sharing.name
            and (first + length).isdecimal()
            and section.first.constant is not None
        ):
            updated = scop.relations.subscript_values(sharing.references, shape, 0)
            outside = any_of(variable("x") < int(first), variable("x") >= int(first) + int(length))
            beyond = updated.intersect(scop.affinator.formula().to_set(["x"], outside))
            return not shape.origin and not scop.assumptions.possible(beyond.params())
    return False


class _Auditor:
    def __init__(
        self, construct: Construct, judgement: Judgement, counters: list[Object], result: Audit
    ) -> None:
        self._construct = construct
        self._judgement = judgement
        self._counters = counters
        self._result = result

    def run(self) -> None:
        judgement, result = self._judgement, self._result
        explained = [reason for each in judgement.sharings for reason in each.reasons]
        blockers = (
            r for r in judgement.reasons if r.weight is Weight.BLOCKS and r not in explained
        )
        result.doubts += (reason.message for reason in blockers)
        if judgement.scop is None:
            return
        result.doubts += _beyond_the_model(self._construct, judgement)
        result.conditions += (
            f"each iteration advances '{each.name}' by '{each.stated}'"
            for each in linear_steps(self._construct, judgement)
            if each.is_right is None
        )
        if self._construct.has("nowait"):
            result.conditions.append("what follows 'nowait' does not depend on the loop")
        for sharing in judgement.sharings:
            if sharing.variable in self._counters:
                stores = sum(each.writes for each in sharing.references)
                if sharing.use is SharingKind.COUNTER and stores > 1:
                    result.doubts.append(f"The body changes the counter '{sharing.name}'.")
            elif sharing.use is not SharingKind.INDEPENDENT:
                self._check(judgement.scop, sharing)
        result.conditions += (
            each.text for each in judgement.conditions if each.kind != "evaluable"
        )
        result.conditions += (f"your promise '{each}' holds" for each in judgement.promises)
        if judgement.verdict not in (Verdict.PARALLEL, Verdict.CONDITIONAL):
            open_codes = (Code.MAY_ALIAS, Code.UNHOISTABLE_LOAD)
            result.doubts += (each.message for each in judgement.reasons if each.code in open_codes)
            result.conditions += (each.purpose for each in judgement.scop.assumptions.made)

    def _check(self, scop: Scop, sharing: Sharing) -> None:
        construct, doubts = self._construct, self._result.doubts
        block = block_of(sharing.array.base) if sharing.array and sharing.private else None
        if block and construct.allocates_in_each_thread(block):
            return
        clause = construct.clause_for(sharing.name)
        is_reduced = clause is not None and clause.name == "reduction"
        if clause and not sharing.by_name:
            doubts.append(
                f"The '{clause.name}' clause on '{sharing.name}' does not reach the accesses "
                "that a called function or a pointer makes."
            )
            return
        if is_reduced or (sharing.variable and construct.is_private(sharing.variable)):
            if not self._keeps_meaning(sharing):
                doubts.append(
                    f"Each thread has its own '{sharing.name}', "
                    "but it may carry a value between iterations."
                )
            elif clause and is_reduced and not _is_within(scop, sharing, clause):
                self._result.conditions.append(
                    f"the section of '{sharing.name}' holds every update"
                )
            return
        if sharing.shape is None:
            doubts += (reason.message for reason in sharing.reasons)
            return
        found = self._unprotected(scop, sharing)
        if not found:
            return
        if sharing.use is SharingKind.PRIVATE:
            # Its reads see their own iteration's value, so two writes make the clearer example.
            found.sort(key=lambda conflict: conflict.kind != "output")
        doubt = _harmless_if(construct, self._judgement, sharing, found)
        found = [e for e in found if not construct.may_order(e.earlier.access, e.later.access)]
        if not found:
            doubt = doubt or "the 'ordered' construct may order the accesses"
        witness = (
            None
            if doubt
            else find_witness(scop, sharing.name, found, sharing.shape, only=self._apart(scop))
        )
        if witness:
            if all(race.sharing.name != sharing.name for race in self._result.races):
                self._result.races.append(Race(sharing, witness, why_no_clause(scop, sharing)))
        elif doubt or not sharing.reasons or sharing.use is not SharingKind.UNPROVEN:
            doubts.append(
                f"Iterations may share '{sharing.name}', but {doubt or 'no race was found'}."
            )
        else:
            doubts += (reason.message for reason in sharing.reasons)

    def _keeps_meaning(self, sharing: Sharing) -> bool:
        clause = self._construct.clause_for(sharing.name)
        if sharing.reduction:
            # A private accumulator is the usual way to gather partial results in a region.
            is_partial = self._construct.region is not self._construct.directive
            is_reduced = clause is not None and clause.name == "reduction"
            operator = operator_of(clause) if clause else None
            return operator == sharing.reduction.operator if is_reduced else is_partial
        is_linear = clause is not None and clause.name == "linear"
        is_sum = clause is not None and clause.name == "reduction"
        return (sharing.use is SharingKind.PRIVATE and not is_sum) or (
            sharing.use is SharingKind.COUNTER and is_linear
        )

    def _unprotected(self, scop: Scop, sharing: Sharing) -> list[Conflict]:
        assert sharing.shape
        construct = self._construct
        accesses = [each for each in scop.loop.events() if isinstance(each, Access)]
        locks = {each: construct.locks(each.access, accesses) for each in sharing.references}
        apart: dict[object, Reference] = {}
        for each in sharing.references:
            place = () if construct.has_threads else (each.access.order,)
            apart.setdefault((*each.key, each.writes, locks[each], *place), each)
        found = conflicts(scop, list(apart.values()), sharing.shape)
        unlocked = [each for each in found if not locks[each.earlier] & locks[each.later]]
        if construct.has_threads:
            return unlocked
        near = self._apart(scop)
        close = [
            each
            for each in unlocked
            if near is None or scop.assumptions.possible(each.iterations.intersect(near).params())
        ]
        backward = [e for e in close if e.earlier.access.order >= e.later.access.order]
        if len(backward) < len(close):
            self._result.conditions.append("the vector code keeps the order of the statements")
        return backward

    def _apart(self, scop: Scop) -> isl.Map | None:
        """The pairs of iterations that can run at once, where the clauses narrow them."""
        construct, stepping = self._construct, scop.domains.stepping(scop.loop)
        formula, first, second = scop.affinator.formula(), variable("i0"), variable("o")
        if stepping.stride is None:
            return None
        if not construct.has_threads and (length := construct.number("safelen")):
            near = (second - first) * stepping.sign < length * stepping.stride
            return formula.to_map(["i0"], ["o"], near)
        if chunk := construct.chunk:
            start, size = formula.expression(stepping.start), chunk * stepping.stride
            border = formula.unknown() * size
            before = ((first - start) * stepping.sign).between(border - size, border - 1)
            after = ((second - start) * stepping.sign).between(border, border + size - 1)
            return formula.to_map(["i0"], ["o"], before, after)
        return None


def _beyond_the_model(construct: Construct, judgement: Judgement) -> Iterator[str]:
    """What may cause a race although no two iterations conflict."""
    around = [each for each in construct.regions_around() if each is not construct.region]
    if around and judgement.sharings and not any(map(is_loop_directive, around)):
        yield "Each thread of the region around it runs the whole loop."
    for name in (
        each.name for each in linear_steps(construct, judgement) if each.is_right is False
    ):
        yield f"The 'linear' clause advances '{name}' in another way than the loop does."
    for name in _only_read_copies(construct, judgement):
        yield f"Each thread has its own '{name}', which is never set; 'firstprivate' would copy it."


def _only_read_copies(construct: Construct, judgement: Judgement) -> list[str]:
    loop, statement = judgement.loop, construct.directive.statement
    if any(statement and each.site.position in statement for each in loop.enclosing()):
        return []  # It is collapsed, and the loop around it has been looked at.
    written = [each.variable for each in loop.carried]
    used = (each.variable for each in loop.events() if isinstance(each, Access) and each.variable)
    read = [each for each in dict.fromkeys(used) if each.depth < loop.depth and each not in written]
    return [each.name for each in read if construct.leaves_unset(each)]


def _harmless_if(
    construct: Construct, judgement: Judgement, sharing: Sharing, found: list[Conflict]
) -> str | None:
    """Completes "Iterations may share 'x', but ..."; None if a witness would prove a race."""
    scop = judgement.scop
    if scop is None or not judgement.can_prove:
        return "not all that the loop does is known"
    accesses = [each.access for conflict in found for each in (conflict.earlier, conflict.later)]
    reasons = (
        *_by_directives(construct, judgement, sharing),
        *_by_calls(scop, accesses),
        *_by_private_data(construct, scop, accesses),
    )
    return reasons[0] if reasons else None


def _by_directives(construct: Construct, judgement: Judgement, sharing: Sharing) -> Iterator[str]:
    for each in construct.inner_directives():
        yield f"the '{' '.join(each.words)}' directive inside it may keep them apart"
    if construct.has_threads and construct.region is None and not construct.in_team:
        yield ORPHANED
    if construct.may_be_serial(sharing.array is not None and sharing.use is SharingKind.DEPENDENT):
        yield "its clauses may make it serial just then"
    if not all(each.is_right for each in linear_steps(construct, judgement)):
        yield "the 'linear' clause changes what they touch"
    is_collapsed = (construct.number("collapse") or 1) > 1
    if construct.has_chunks and (is_collapsed or construct.chunk is None):
        yield "they may fall into one chunk"
    is_copied = sharing.variable and sharing.use in (SharingKind.PRIVATE, SharingKind.COUNTER)
    if not construct.has_threads and is_copied:
        yield "compilers give each vector lane its own"
    if not construct.has_threads and is_collapsed:
        yield "the distance in the collapsed loop is not known"


def _by_calls(scop: Scop, accesses: list[Access]) -> Iterator[str]:
    for event in scop.loop.events():
        if not isinstance(event, Obstacle):
            continue
        if event.in_library and not library.may_synchronise(event.subject):
            continue
        if scop.assumptions.possible(scop.domains.of(event).may.params()):
            yield f"the call to '{event.subject}' may order the accesses"
    if any(None in e.site.path and not e.site.is_without_openmp for e in accesses):
        yield "a function in another file may protect the accesses"


def _by_private_data(construct: Construct, scop: Scop, accesses: list[Access]) -> Iterator[str]:
    """What each thread computes for itself, before the loop, may steer it elsewhere."""
    in_region = construct.has_threads and construct.region is not construct.directive
    doubt = "each thread may reach other memory"
    if in_region and construct.singles_out_threads():
        reads = (e.variable for e in scop.loop.events() if isinstance(e, Access) and e.variable)
        written = [each.variable for each in scop.loop.carried]
        if any(
            v.depth < scop.loop.depth and v not in written and construct.is_private(v)
            for v in reads
        ):
            yield doubt
    tests = (test.poly for each in accesses for test in each.guard.predicates())
    parts = [scop.evolution.resolve(p) for p in (*(each.address for each in accesses), *tests)]
    for poly in parts:
        for atom in (each for each in atoms_under(poly) if not scop.affinator.varies(each)):
            if isinstance(atom, Load):
                parts.append(scop.evolution.resolve(atom.address))
            elif isinstance(atom, Object) and atom.storage != "heap":
                # The copies that the loop's own clauses make are only reached by name.
                if construct.is_private(atom) and (
                    in_region or not construct.clause_for(atom.name)
                ):
                    yield doubt
            elif in_region and isinstance(atom, Object | Unknown | Carried | After):
                yield doubt
