"""Recognises a maximum or a minimum that is kept with its index, and with what else is set there.

for (i = 0; i < n; i++)
  if (a[i] > best) { best = a[i]; at = i; }

The index tells which of two equal values the loop would have kept, so any order gives its result.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from scoplens.analysis.reductions import unconverted, variable_reduction
from scoplens.evolution.atoms import Applied, Carried, Load, Object, atoms_under
from scoplens.evolution.path_conditions import FALSE
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.records import is_uninitialised
from scoplens.evolution.trace import Access
from scoplens.ir.types import TypeKind
from scoplens.results.terms import Reduction, Winner
from scoplens.scop.arrays import Reference
from scoplens.scop.scop import Scop


def winners(
    scop: Scop, uses: Mapping[Object, list[Reference]], watched: Sequence[Object]
) -> Iterator[tuple[Object, Reduction]]:
    """`watched` are the variables whose values outlive an iteration. Each is set in one place."""
    written = {each: [use.access for use in uses[each] if use.writes] for each in watched}
    stores = {each: found[0] for each, found in written.items() if len(found) == 1 and each.name}
    unread = [each for each in stores if len(uses[each]) == 1]
    carried = {each.variable: each for each in scop.loop.carried}
    for variable, store in stores.items() if unread else ():
        beside = [
            e for e in unread if (stores[e].loop, stores[e].guard) == (store.loop, store.guard)
        ]
        index = next((e for e in beside if _is_counter(scop, stores[e], carried[e])), None)
        if variable in unread or index is None:
            continue
        others = [each for each in watched if each not in beside]
        found = variable_reduction(scop.algebra, carried[variable], others)
        if found is None or found.operator not in ("min", "max"):
            continue
        is_strict = _is_strict(scop, store, found.operator)
        if is_strict is None or not all(_is_harmless(scop, stores[e], store) for e in beside):
            continue
        starts = (carried[each].start for each in (variable, *beside))
        winner = Winner(
            variable.name,
            index.name,
            keeps_first=is_strict,
            counts_up=scop.domains.stepping(scop.loop).sign > 0,
            is_set=not any(each.dubious or is_uninitialised(each) for each in starts),
        )
        for each in (variable, *beside):
            operator = found.operator if each is variable else f"arg{found.operator}"
            site = stores[each].site
            yield (
                each,
                Reduction(
                    each.name,
                    operator,
                    reassociates=False,
                    updates=(site.position,),
                    is_variable=True,
                    section=None,
                    in_helper=bool(site.helper),
                    short_circuits=False,
                    winner=winner,
                ),
            )


def _is_counter(scop: Scop, store: Access, carried: Carried) -> bool:
    stepping = scop.domains.stepping(scop.loop)
    if store.value is None or store.value.type.kind is not TypeKind.INTEGER or not stepping.stride:
        return False
    stored = scop.evolution.resolve(scop.algebra.interpreted(store.value, carried.signed))
    return stepping.counter.variable is not None and stored == Poly.of(stepping.counter)


def _is_strict(scop: Scop, store: Access, operator: str) -> bool | None:
    """None unless the store is made only where the new value wins an exact comparison.

    `if (!(x <= best))` also takes a NaN, and a `float best` rounds a `double x`.
    """
    assert store.loop and store.value
    carried = next(each for each in store.loop.carried if each.variable is store.variable)
    old, new = Poly.of(carried), scop.algebra.interpreted(store.value, carried.signed)
    tests = [each for each in store.guard.predicates() if each.poly.mask & carried.mask]
    tests = [each for each in tests if carried in atoms_under(each.poly)]
    literals = (e for test in tests for e in (test.holds, ~test.holds) if store.guard.implies(e))
    literal = next(literals, None)
    if literal is None or len(tests) > 1 or carried in atoms_under(new):
        return None
    if carried.type.kind is TypeKind.INTEGER:
        gain = new - old if operator == "max" else old - new
        outcomes = {scop.algebra.nonnegative(gain): False, scop.algebra.nonnegative(gain - 1): True}
        return outcomes.get(literal)
    comparison = (literal.predicate.poly + 1).atom
    if not isinstance(comparison, Applied) or literal.high is FALSE:
        return None
    relation = comparison.opcode.split(".")[0][-3:]
    is_exact = {*map(unconverted, comparison.operands)} == {unconverted(new), old}
    return relation[-1] == "t" if is_exact and relation in ("olt", "ole", "ogt", "oge") else None


def _is_harmless(scop: Scop, store: Access, best: Access) -> bool:
    """Another order makes the store where the loop skips it, so it must compute nothing new."""
    assert store.value and best.value
    value = store.value.poly
    atom = value.atom
    if isinstance(atom, Carried) and scop.evolution.counter(atom.loop).variable is atom.variable:
        return True
    is_fixed = atom is not None and not isinstance(atom, Applied) and atom.depth < scop.loop.depth
    is_known = is_fixed or isinstance(atom, Load) or atom in atoms_under(best.value.poly)
    return is_known or value.constant is not None
