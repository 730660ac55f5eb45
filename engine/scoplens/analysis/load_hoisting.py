"""The loads that a fix could move before the loop, and on what terms."""

from __future__ import annotations

from scoplens.analysis.alias_analysis import Origins
from scoplens.analysis.alias_checks.overlaps import Overlaps
from scoplens.analysis.alias_checks.pairs import Pair
from scoplens.analysis.guarding import Guarding
from scoplens.evolution.atoms import Load, Object, atoms_under
from scoplens.evolution.scalar_evolution import Hoist
from scoplens.evolution.trace import Access, Obstacle
from scoplens.ir.program import Transfer
from scoplens.results.conditions import Condition
from scoplens.results.terms import InvariantLoad
from scoplens.scop.scop import Model


def invariant_loads(
    model: Model,
    origins: Origins,
    guarding: Guarding,
    overlaps: Overlaps,
    assumed: list[Condition] | None,
    tested: dict[Pair, list[Condition]],
) -> tuple[InvariantLoad, ...]:
    """`assumed` is None unless the model covers all that the loop does, under those conditions."""
    threatening = [pair for pair in overlaps.pairs if pair.threats]
    guard = None
    if assumed is not None and all(pair in tested for pair in threatening):
        guard = tuple(dict.fromkeys([*assumed, *(s for pair in threatening for s in tested[pair])]))
    exposed = _exposed(model, origins, overlaps)
    loads = []
    for hoist in model.evolution.hoists.values():
        place = model.names.lvalue(model.evolution.resolve(hoist.address), hoist.value.type)
        positions = tuple(dict.fromkeys(each.site.position for each in _reads(model, hoist)))
        if place is None or not positions:
            continue
        chain = _chain(model, hoist)
        steps = guarding.evaluable(
            [*model.names.needs(hoist.address), *(each.value for each in chain[::-1])]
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


def _reads(model: Model, hoist: Hoist) -> list[Access]:
    """The loop's own loads of exactly this value."""
    values = [each.value for each in hoist.accesses if each.size.constant == hoist.value.type.size]
    return [
        event
        for event in model.loop.events()
        if isinstance(event, Access) and not (event.writes or event.variable or event.site.helper)
        if isinstance(event.site.instruction, Transfer) and event.value in values
    ]


def _chain(model: Model, hoist: Hoist) -> list[Hoist]:
    """It, and the invariant loads that its address is made of."""
    chain = [hoist]
    for each in chain:
        found = map(model.evolution.hoists.get, atoms_under(each.address))
        chain += (inner for inner in found if inner and inner not in chain)
    return chain


def _exposed(model: Model, origins: Origins, overlaps: Overlaps) -> set[Load]:
    """The loads that only a guard keeps stores and calls away from.

    That a store misses a load, or never runs with it, is known from the model. It counts without a
    guard only if the model rests on no condition, and on no load that may change.
    """
    hoists = model.evolution.hoists.values()
    exposed = {hoist.value for pair in overlaps.pairs for hoist, _ in pair.threats}
    if any(isinstance(event, Obstacle) for event in model.loop.events()):
        exposed |= {each.value for each in hoists if not _is_hidden(model, origins, each)}
    if exposed or model.assumptions.made:
        exposed |= {hoist.value for pair in overlaps.never_together for hoist, _ in pair.threats}
        exposed |= {each.value for each in hoists if _has_written_array(model, each)}
    return exposed


def _is_hidden(model: Model, origins: Origins, hoist: Hoist) -> bool:
    base = model.evolution.resolve(hoist.address).base
    return isinstance(base, Object) and base.storage == "local" and not origins.is_leaked(base)


def _has_written_array(model: Model, hoist: Hoist) -> bool:
    array = model.arrays.by_base.get(model.evolution.resolve(hoist.address).base)
    return bool(array and array.writes)
