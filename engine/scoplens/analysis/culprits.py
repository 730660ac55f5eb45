"""Traces what could not be decided back to its root cause, and says it."""

from __future__ import annotations

import re
from dataclasses import replace

from scoplens.analysis.dependences import Conflict
from scoplens.analysis.findings import Reason, Sharing, Weight, elsewhere, mention, related
from scoplens.evolution.atoms import (
    After,
    Applied,
    Carried,
    Drift,
    InductionVariable,
    Load,
    Part,
    Select,
    Unknown,
    atoms_under,
)
from scoplens.evolution.polynomials import ONE, Atom, Poly
from scoplens.evolution.trace import Access
from scoplens.ir.spelling import source_name
from scoplens.results.reports import Code
from scoplens.scop.arrays import Array, Reference
from scoplens.scop.scop import Scop

_OPERATIONS = {
    "/": "divides by a variable",
    "%": "takes a remainder by a variable",
    "shl": "shifts by a variable",
    "lshr": "shifts by a variable",
    "ashr": "shifts by a variable",
    "and": "uses a bitwise operation",
    "or": "uses a bitwise operation",
    "xor": "uses a bitwise operation",
    "fptosi": "is computed in floating point",
    "fptoui": "is computed in floating point",
    "fcmp": "compares floating-point values",
}


def _varying(scop: Scop, *polys: Poly) -> list[Atom]:
    return [atom for atom in atoms_under(*polys) if scop.affinator.varies(atom)]


def why_not_affine(scop: Scop, *polys: Poly) -> str:
    """Completes a sentence whose subject is the subscript, bound or condition."""
    varying = _varying(scop, *polys)
    for atom in varying:
        match atom:
            case Load(access=Access() as access):
                return f"depends on the value of {mention(access)}"
            case Drift(of=Carried(variable=variable) | After(variable=variable)) if variable.name:
                return f"depends on '{variable.name}', which does not advance by a fixed step"
            case Carried(variable=variable) if variable.name and not scop.evolution.induction(atom):
                return f"depends on '{variable.name}', which does not change by a fixed step"
            case After(variable=variable) if variable.name:
                return f"depends on the value that an inner loop leaves in '{variable.name}'"
            case Unknown() if atom.type.bits > 1:
                return "depends on the result of a call"
    for atom in varying:
        if isinstance(atom, Applied):
            operation = re.split(r"[ .]", source_name(atom.opcode.removeprefix("call ")))[0]
            return _OPERATIONS.get(operation, f"depends on the result of '{operation}'")
    for poly in polys:
        for monomial in poly.terms:
            moving = [
                atom for atom in monomial if isinstance(atom, InductionVariable) and atom in varying
            ]
            if len(moving) > 1:
                names = [
                    f"'{each.variable.name}'" if each.variable else "a counter" for each in moving
                ]
                return f"multiplies {names[0]} by {names[1]}"
    if any(isinstance(atom, Select | Unknown) for atom in varying):
        return "depends on which branch was taken"
    return "is not affine in the counters"


def changed_loads(scop: Scop, *polys: Poly) -> list[Reason]:
    """The loads in these that would be parameters, if the loop did not write them."""
    reasons = []
    for atom in _varying(scop, *polys):
        whole, offset = (atom.whole, atom.offset) if isinstance(atom, Part) else (atom, 0)
        if isinstance(atom, Load | Part) and isinstance(whole, Load) and whole.access:
            address = scop.evolution.resolve(whole.address + offset, scop.loop.depth)
            if store := scop.failed_speculations.changing.get((address, atom.type.size)):
                reasons.append(unhoistable(whole.access, store, "changes", Weight.BLOCKS))
    return reasons


def unhoistable(load: Access, store: Access, verb: str, weight: Weight) -> Reason:
    message = (
        f"{mention(load)} is read again on every iteration, "
        f"because the store to {mention(store)} {verb} it."
    )
    return Reason(Code.UNHOISTABLE_LOAD, load.position, message, weight, (related(store),))


def is_affine(scop: Scop, array: Array, reference: Reference) -> bool:
    if not array.is_fixed or array.is_keyed:
        return False
    if scop.affinator.is_affine(reference.offset) and scop.affinator.is_affine(reference.size):
        return True
    shape = scop.candidate_shapes([reference])[-1]
    return all(map(scop.affinator.is_affine, (*shape.subscripts(reference.offset), reference.size)))


def non_affine(scop: Scop, array: Array, reference: Reference, weight: Weight) -> list[Reason]:
    access = reference.access
    if access.operand is None:
        message = "This 'pure' function may read what the loop writes; a 'const' one would not."
        return [Reason(Code.OPAQUE_CALL, access.position, message, weight)]
    if access.is_summarised and not (isinstance(array.base, Load) and not array.is_fixed):
        verb = "write" if access.writes else "read"
        message = (
            f"Only a summary of '{access.callee}' is known, by which {mention(access)} may {verb} "
            "what another iteration uses."
        )
        return [Reason(Code.NON_AFFINE_ACCESS, access.position, message, weight, elsewhere(access))]
    if access.callee and is_affine(scop, array, replace(reference, size=ONE)):
        verb = "writes" if access.writes else "reads"
        message = f"How far '{access.callee}' {verb} from {mention(access)} depends on the data."
        return [Reason(Code.NON_AFFINE_ACCESS, access.position, message, weight, elsewhere(access))]
    parts = [reference.offset, reference.size, Poly.of(array.base or 0)]
    parts += [reference.indirection.head] if reference.indirection else []
    if isinstance(array.base, Load) and array.base.access and not array.is_fixed:
        outcome = "; the loop may be parallel if the rows are distinct" if access.writes else ""
        message = (
            f"{mention(access)} goes through the pointer {mention(array.base.access)}, "
            f"which may differ in each iteration{outcome}."
        )
    else:
        subject = "subscript" if array.is_fixed else "address"
        outcome = ", so two iterations may write the same element" if access.writes else ""
        if access.writes and any(isinstance(each, Load) for each in _varying(scop, *parts)):
            outcome += "; the loop may be parallel if the indices are distinct"
        outcome = outcome if weight is Weight.BLOCKS else ""
        message = f"The {subject} of {mention(access)} {why_not_affine(scop, *parts)}{outcome}."
    loads = changed_loads(scop, *parts) if weight is Weight.BLOCKS else []
    own = Reason(Code.NON_AFFINE_ACCESS, access.position, message, weight, elsewhere(access))
    return [*loads, own]


def _data_branch(scop: Scop, access: Access) -> str | None:
    """Why it is not known in which iterations an access is made; None if it is known."""
    if access.is_summarised:
        return f"is not in the summary of '{access.callee}'"
    if access.callee:
        return f"depends on where '{access.callee}' stops"
    # The loop's own test has a remark of its own, and is no branch to a reader.
    tests = (scop.evolution.guard(each.guard) for each in scop.loop.exits if each.is_test)
    own = {predicate for test in tests for predicate in test.predicates()}
    for event in (access, *reversed(access.enclosing()[scop.loop.depth :])):
        predicates = scop.evolution.guard(event.guard).predicates()
        if data := [e.poly for e in predicates if e not in own and scop.domains.is_data(e)]:
            return why_not_affine(scop, *data)
    return None


def why_unproven(
    scop: Scop, sharing: Sharing, found: list[Conflict], is_covered: bool
) -> list[Reason]:
    """`is_covered` says that no read is proven to see a value from another iteration."""
    array = sharing.array
    involved = [each for conflict in found for each in (conflict.earlier, conflict.later)]
    involved = list(dict.fromkeys(involved)) or [e for e in sharing.references if e.writes]
    if array and (vague := [e for e in involved if not is_affine(scop, array, e)]):
        return [r for each in vague for r in non_affine(scop, array, each, Weight.BLOCKS)]
    places = tuple(related(each.access) for each in involved[:2])
    what = "may carry a value between iterations" if found else "is read after the loop"
    for each in involved:
        if why := _data_branch(scop, each.access):
            verb = "written" if each.writes else "read"
            subject = "it" if each.access.text == sharing.name else mention(each.access)
            message = f"'{sharing.name}' {what}: {subject} is {verb} on a condition that {why}."
            return [
                Reason(Code.NON_AFFINE_CONDITION, each.access.position, message, related=places)
            ]
    if is_covered:
        message = (
            f"'{sharing.name}' could be private, but any iteration may leave its final "
            "value, or it is reached by other ways than its name."
        )
    else:
        message = (
            f"'{sharing.name}' may carry a value between iterations, but no example was found."
        )
    return [Reason(Code.ASSUMPTION, involved[0].access.position, message, related=places)]


def why_shapeless(scop: Scop, array: Array) -> list[Reason]:
    references = array.writes if not array.is_fixed else array.references
    if vague := [each for each in references if not is_affine(scop, array, each)]:
        return [r for each in vague for r in non_affine(scop, array, each, Weight.BLOCKS)]
    store = array.writes[0].access
    message = (
        f"The subscripts of {mention(store)} cannot be split into rows that stay apart, "
        "so two iterations may touch the same element."
    )
    return [Reason(Code.NON_AFFINE_ACCESS, store.position, message, related=elsewhere(store))]
