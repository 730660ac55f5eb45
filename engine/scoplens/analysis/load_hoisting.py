"""The loads that a fix could move before the loop, and on what terms."""

from __future__ import annotations

from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.alias_checks.pairs import Overlaps
from scoplens.analysis.guarding import GuardConditions
from scoplens.evolution.atoms import Load, Object, atoms_under
from scoplens.evolution.scalar_evolution import Hoist
from scoplens.evolution.trace import Access, Obstacle
from scoplens.ir.program import LoadOrStore
from scoplens.results.terms import InvariantLoad
from scoplens.scop.scop import Scop


def invariant_loads(
    scop: Scop, alias_analysis: AliasAnalysis, whole: GuardConditions
) -> tuple[InvariantLoad, ...]:
    overlaps, assumed, tested = whole.overlaps, whole.assumed, whole.tested
    threatening = [pair for pair in overlaps.pairs if pair.threats]
    guard = None
    if assumed is not None and all(pair in tested for pair in threatening):
        guard = tuple(dict.fromkeys([*assumed, *(s for pair in threatening for s in tested[pair])]))
    exposed = _exposed(scop, alias_analysis, overlaps)
    loads = []
    for hoist in scop.evolution.hoists.values():
        place = scop.names.lvalue(scop.evolution.resolve(hoist.address), hoist.value.type)
        positions = tuple(dict.fromkeys(each.site.position for each in _reads(scop, hoist)))
        if place is None or not positions:
            continue
        chain = _chain(scop, hoist)
        steps = whole.guarding.evaluable(
            [*scop.names.needs(hoist.address), *(each.value for each in chain[::-1])]
        )
        if assumed is None and steps:
            steps = None
        loads.append(
            InvariantLoad(
                place.text,
                positions,
                None if steps is None else tuple(steps),
                () if exposed.isdisjoint(each.value for each in chain) else guard,
            )
        )
    return tuple(loads)


def _reads(scop: Scop, hoist: Hoist) -> list[Access]:
    """The loop's own loads of exactly this value."""
    values = [each.value for each in hoist.accesses if each.size.constant == hoist.value.type.size]
    return [
        event
        for event in scop.loop.events()
        if isinstance(event, Access) and not (event.writes or event.variable or event.site.helper)
        if isinstance(event.site.instruction, LoadOrStore) and event.value in values
    ]


def _chain(scop: Scop, hoist: Hoist) -> list[Hoist]:
    """It, and the invariant loads that its address is made of."""
    chain = [hoist]
    for each in chain:
        found = map(scop.evolution.hoists.get, atoms_under(each.address))
        chain += (inner for inner in found if inner and inner not in chain)
    return chain


def _exposed(scop: Scop, alias_analysis: AliasAnalysis, overlaps: Overlaps) -> set[Load]:
    """The loads that only a guard keeps stores and calls away from.

    That a store misses a load, or never runs with it, is known from the model. It counts without a
    guard only if the model rests on no condition, and on no load that may change.
    """
    hoists = scop.evolution.hoists.values()
    exposed = {hoist.value for pair in overlaps.pairs for hoist, _ in pair.threats}
    if any(isinstance(event, Obstacle) for event in scop.loop.events()):
        exposed |= {each.value for each in hoists if not _is_hidden(scop, alias_analysis, each)}
    if exposed or scop.assumptions.made:
        exposed |= {hoist.value for pair in overlaps.never_together for hoist, _ in pair.threats}
        exposed |= {each.value for each in hoists if _has_written_array(scop, each)}
    return exposed


def _is_hidden(scop: Scop, alias_analysis: AliasAnalysis, hoist: Hoist) -> bool:
    base = scop.evolution.resolve(hoist.address).base
    return (
        isinstance(base, Object) and base.storage == "local" and not alias_analysis.is_leaked(base)
    )


def _has_written_array(scop: Scop, hoist: Hoist) -> bool:
    array = scop.arrays.by_base.get(scop.evolution.resolve(hoist.address).base)
    return bool(array and array.writes)
