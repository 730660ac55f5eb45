"""When a loop is judged again with its tables and its promises, and which answer then stands.

The first look takes each load for an unknown value. That is quicker, and enough for most loops.
"""

from __future__ import annotations

from dataclasses import replace

from scoplens.analysis.findings import Judgement, SharingKind
from scoplens.analysis.tables.remedies import rewritten_reads
from scoplens.evolution.atoms import Load, Part, atoms_under
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.trace import Loop, Obstacle, error_paths, is_on_error_path
from scoplens.ir.program import Call
from scoplens.ir.types import TypeKind
from scoplens.results.reports import Code, Verdict
from scoplens.scop.scop import Scop
from scoplens.scop.speculation import FailedSpeculations, TableChoices
from scoplens.syntax.promises import Promise

_STRONGEST_FIRST = (Verdict.PARALLEL, Verdict.CONDITIONAL)
_BEYOND_TABLES = (Code.NON_AFFINE_BOUND, Code.IRREGULAR_CONTROL_FLOW, Code.TOO_COMPLEX)
_MOST_PURE_CALLS = 2


def second_start(first: Judgement) -> FailedSpeculations | None:
    """None if a second look could not do better."""
    scop, loop = first.scop, first.loop
    if scop is None or any(each.code in _BEYOND_TABLES for each in first.blockers):
        return None
    promises = [each for each in scop.trace.promises if _meets(loop, each)]
    if first.verdict is Verdict.PARALLEL and not _shares_updates(first):
        return None
    if not promises:
        unsettled = (SharingKind.UNPROVEN, SharingKind.DEPENDENT)
        if first.witness or any(e.use in unsettled and not e.array for e in first.sharings):
            return None
        if first.verdict is Verdict.CONDITIONAL and not _shares_updates(first):
            return None
    errors, excused, pure, wished = error_paths(loop), [], [], set()
    blocking = {each.position for each in first.blockers}
    has_errors = False
    for call in (each for each in loop.events() if isinstance(each, Obstacle)):
        own = [each for each in promises if call.site.position in each.scope]
        is_call = call.code is Code.OPAQUE_CALL and call.returns
        if is_on_error_path(call, errors):
            excused += [call] if any(each.kind == "no-errors" for each in own) else []
            has_errors = True
        elif is_call and any(e.kind == "pure" and call.subject in e.operands for e in own):
            pure.append(call)
        elif call.site.position in blocking and is_call and _may_be_pure(loop, call):
            pure.append(call)
            wished.add(call.subject)
        elif call.site.position in blocking and not promises:
            return None
    if len(wished) > _MOST_PURE_CALLS or not (promises or pure or has_errors or reads_tables(scop)):
        return None
    choices = TableChoices(
        rewritten_reads(scop), (*excused, *pure), tuple(pure), guesses_bounds=True
    )
    return FailedSpeculations(scop.failed_speculations.changing, tables=choices)


def _meets(loop: Loop, promise: Promise) -> bool:
    return loop.site.position in promise.scope or loop.holds(promise.scope.start)


def _shares_updates(judgement: Judgement) -> int:
    """The reductions in memory, each of which may in truth have one iteration for each element."""
    return sum(bool(e.reduction and not e.reduction.is_variable) for e in judgement.sharings)


def reads_tables(scop: Scop) -> bool:
    """Whether a value that is read in the loop goes into an address or a bound."""
    polys = [Poly.of(base) for base in scop.arrays.by_base if base]
    polys += (each.offset for array in scop.arrays.by_base.values() for each in array.references)
    for loop in scop.loop.nest()[1:]:
        polys += (each.poly for each in scop.evolution.guard(loop.leaves).predicates())
        polys.append(scop.domains.stepping(loop).start)
    return any(isinstance(e, Load | Part) and scop.affinator.varies(e) for e in atoms_under(*polys))


def _may_be_pure(loop: Loop, call: Obstacle) -> bool:
    """`draw(0, 1)` is called again for another value, and `add(set, i)` to change the set."""
    instruction = call.site.instruction
    if call.cause and call.cause.in_library:
        return False  # Its own text shows that it is not.
    if call.in_library or not isinstance(instruction, Call) or not call.subject.isidentifier():
        return False
    kinds = (each.type.kind for each in (instruction, *instruction.operands[1:]))
    is_numeric = all(each in (TypeKind.INTEGER, TypeKind.FLOAT) for each in kinds)
    return is_numeric and any(each.mask & call.mask for each in loop.carried)


def better(first: Judgement, second: Judgement) -> Judgement:
    """The first, with all that the second has found in the way, unless that proves more."""

    def rank(judgement: Judgement) -> tuple[int, int, int]:
        is_proven = judgement.verdict in _STRONGEST_FIRST
        stated = sum(each.kind != "evaluable" for each in judgement.conditions)
        return (0, _shares_updates(judgement), stated) if is_proven else (1, 0, 0)

    if rank(second) < rank(first):
        terms = replace(second.terms, loads=first.terms.loads, overlaps=first.terms.overlaps)
        return replace(second, terms=terms, can_prove=first.can_prove, plain=first)
    if first.verdict is Verdict.UNKNOWN:
        known = {(each.code, each.position) for each in first.blockers}
        more = [
            e
            for e in second.blockers
            if e.code is Code.MAY_ALIAS and (e.code, e.position) not in known
        ]
        others = [each for each in first.reasons if not (more and each.code is Code.MAY_ALIAS)]
        first = replace(first, reasons=[*others, *more])
    is_wanted = first.verdict is Verdict.UNKNOWN or _shares_updates(second) < _shares_updates(first)
    return replace(first, suggested=second.suggested) if is_wanted else first
