"""The arguments that the functions of a cycle may have, anywhere below one call into it.

    int sum(const int *a, int n) { return n > 0 ? a[n - 1] + sum(a, n - 1) : 0; }

Each activation has the first one's `a`, and `n - k` for some `k >= 0`. So the summary of the body
alone, for those arguments, covers them all: it reads `a[n - k - 1]` where `n - k > 0`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scoplens.evolution.algebra import MOST_ITERATIONS, value_of
from scoplens.evolution.atoms import Argument, Unknown, Value
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.summary import Passed, Summary, free_value
from scoplens.evolution.symbolic_executor import SymbolicExecutor
from scoplens.ir.types import IRType, TypeKind

_MOST_STEPS = 2
"""Different ways in which a function's calls of itself move its arguments."""

_Descent = tuple[int | None, bool]
"""An argument of the first call, if any, and whether it has been moved."""


def any_arguments(
    machine: SymbolicExecutor,
    first: str,
    arguments: Sequence[Argument],
    bodies: Mapping[str, Summary],
) -> dict[str, list[Value]]:
    """For each function that a call of `first` with these arguments may lead to."""
    found = {
        name: [
            _value(machine, each.type, origins, arguments)
            for each, origins in zip(bodies[name].arguments, parameters, strict=True)
        ]
        for name, parameters in _origins(first, bodies).items()
    }
    if len(bodies) == 1:
        calls = [passed for _, passed in bodies[first].recursions]
        for number, value in _stepped(machine, arguments, calls).items():
            found[first][number] = value
    return found


def _origins(first: str, bodies: Mapping[str, Summary]) -> dict[str, list[set[_Descent]]]:
    found: dict[str, list[set[_Descent]]] = {
        first: [{(n, False)} for n in range(len(bodies[first].arguments))]
    }
    waiting = [first]
    for caller in waiting:
        for callee, given in bodies[caller].recursions:
            known = found.get(callee)
            new = [
                _passed_on(each, found[caller]) | (known[n] if known else set())
                for n, each in enumerate(given)
            ]
            if new != known:
                found[callee] = new
                waiting.append(callee)
    return found


def _passed_on(passed: Passed, own: list[set[_Descent]]) -> set[_Descent]:
    if passed.source is None:
        return {(None, True)}
    return {(source, moved or passed.step != 0) for source, moved in own[passed.source]}


def _value(
    machine: SymbolicExecutor, type_: IRType, origins: set[_Descent], first: Sequence[Argument]
) -> Value:
    sources = {source for source, _ in origins}
    values = [value_of(each) for n, each in enumerate(first) if n in sources]
    if len(values) == len(sources) == 1:
        if not any(moved for _, moved in origins):
            return values[0]
        if type_.kind is TypeKind.POINTER:
            offset = machine.algebra.primitive(free_value(0, 0, machine.depth))
            return replace(values[0], poly=values[0].poly + Poly.of(offset))
    return machine.lost(type_, *values)


def _stepped(
    machine: SymbolicExecutor, arguments: Sequence[Argument], calls: list[tuple[Passed, ...]]
) -> dict[int, Value]:
    """The arguments that each call moves by a constant."""
    regular = [
        n
        for n in range(len(arguments))
        if all(each[n].source == n and each[n].step is not None for each in calls)
    ]
    steps = dict.fromkeys(tuple(each[n].step or 0 for n in regular) for each in calls)
    ways = [each for each in steps if any(each)]
    if len(ways) > _MOST_STEPS:
        return {}
    polys = [Poly.of(arguments[n]) for n in regular]
    for way in ways:
        times = Unknown(type=IRType(TypeKind.INTEGER, 64), signed=True, depth=machine.depth)
        times.high = MOST_ITERATIONS
        count = Poly.of(machine.algebra.primitive(times))
        polys = [poly + count * step for poly, step in zip(polys, way, strict=True)]
    return {
        n: replace(value_of(arguments[n]), poly=poly)
        for n, poly in zip(regular, polys, strict=True)
    }
