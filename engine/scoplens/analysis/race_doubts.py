"""Why a conflict under an OpenMP directive need not be a race, and why there may be one unseen."""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.analysis.constructs import Construct, is_loop_directive
from scoplens.analysis.dependences import Conflict
from scoplens.analysis.findings import Judgement, Sharing, SharingKind
from scoplens.analysis.linear_steps import linear_steps
from scoplens.evolution import library
from scoplens.evolution.atoms import After, Carried, Load, Object, Unknown, atoms_under
from scoplens.evolution.trace import Access, Obstacle
from scoplens.scop.scop import Scop


def beyond_the_model(construct: Construct, judgement: Judgement) -> Iterator[str]:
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


def harmless_if(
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
    if construct.has_threads and construct.region is None:
        yield "the parallel region that it belongs to is not in this function"
    if construct.may_be_serial(sharing.array is not None and sharing.use is SharingKind.DEPENDENT):
        yield "its clauses may make it serial just then"
    if not all(each.is_right for each in linear_steps(construct, judgement)):
        yield "the 'linear' clause changes what they touch"
    is_collapsed = (construct.number("collapse") or 1) > 1
    if construct.has_chunks and (is_collapsed or construct.chunk is None):
        yield "they may fall into one chunk"
    if not construct.has_threads and sharing.use in (SharingKind.PRIVATE, SharingKind.COUNTER):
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
    if any(None in each.site.path for each in accesses):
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
