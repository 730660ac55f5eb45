"""Makes a summary from the trace of one call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from scoplens.evolution.atoms import Address, Argument, Load, Object, Part, Value
from scoplens.evolution.call_costs import cost_of
from scoplens.evolution.call_terms import CallTerms, shortened
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.provenance import held_in
from scoplens.evolution.ranges import CallRanges
from scoplens.evolution.summary import Gap, Passed, Summary
from scoplens.evolution.symbolic_executor import SymbolicExecutor
from scoplens.evolution.trace import Access, Event, Loop, Obstacle, error_paths, is_on_error_path
from scoplens.ir.types import TypeKind
from scoplens.limits import MOST_SUMMARY_RANGES, TooComplexError
from scoplens.results.reports import Code


def summarise(
    machine: SymbolicExecutor, call: Loop, arguments: Sequence[Argument], result: Value | None
) -> Summary:
    """The machine has just run the function as the body of `call`."""
    terms = CallTerms(machine.trace, call)
    ranges, errors = CallRanges(machine.trace, terms), error_paths(call)
    obstacles = [each for each in call.events() if isinstance(each, Obstacle)]
    # What only leads up to an `abort` is ruled out with it.
    others = [each for each in obstacles if not is_on_error_path(each, errors)]
    opaque = _gap(terms, others)
    accesses = [each for each in call.events() if isinstance(each, Access) and not each.variable]
    for access in accesses if opaque is None or opaque.guard is not TRUE else ():
        if not is_on_error_path(access, errors):
            ranges.add(access)
    if store := ranges.wild_store:
        place = {name: getattr(store, name) for name in ("order", "loop", "guard", "site")}
        subject = f"the store to '{store.text}', which may be anywhere"
        opaque = Gap(TRUE, Obstacle(**place, code=Code.UNSUPPORTED_OPERATION, subject=subject))
    stops = _gap(terms, [each for each in obstacles if not each.returns])
    recursions = {
        (callee, tuple(_passed(machine, terms, arguments, each) for each in given)): None
        for callee, given in machine.recursions
    }
    cost = cost_of(terms, call, machine.has_floats)
    touches = ranges.touches()
    if len(touches) + len(terms.loads) > MOST_SUMMARY_RANGES:
        raise TooComplexError(f"it touches more than {MOST_SUMMARY_RANGES} ranges of memory")
    leaked = [*(each.value for each in machine.trace.leaks), *ranges.lost]
    is_integer = result is not None and result.type.kind is TypeKind.INTEGER
    return Summary(
        tuple(arguments),
        machine.symbol_names(),
        touches,
        dict(_sure_loads(terms, accesses)),
        tuple(_leaks([*leaked, *([result.poly] if result else [])])),
        returns=machine.state.guard is not FALSE,
        result=terms.algebra.interpreted(result, True).interval()
        if result and is_integer
        else None,
        stops=stops,
        opaque=opaque,
        cost=cost,
        loose=tuple(machine.symbols.loose) if machine.symbols else (),
        recursions=recursions,
    )


def _gap(terms: CallTerms, obstacles: list[Obstacle]) -> Gap | None:
    guard, cause = FALSE, None
    for obstacle in obstacles:
        own = _when(terms, obstacle)
        guard = shortened(guard | own)
        cause = obstacle if own is TRUE or cause is None else cause
        if guard is TRUE:
            break
    return Gap(guard, cause) if cause and guard is not FALSE else None


def _when(terms: CallTerms, event: Event) -> PathCondition:
    """for (j = 0; j < n; j++) assert(j < room);   // only if n > room"""
    reached = terms.satisfiable(terms.facts(event))
    return terms.translation().guard(reached) & terms.possibly(event, with_loads=True)


def _sure_loads(terms: CallTerms, accesses: list[Access]) -> Iterator[tuple[Load, Access]]:
    """Each with the condition under which it is surely made, so that a guard may make it too."""
    reads: dict[tuple[Poly, Poly], list[Access]] = {}
    for access in accesses if terms.loads else ():
        address = terms.evolution.resolve(access.address)
        if not access.writes and terms.is_known(address):
            place = terms.translation().poly(address), access.size
            reads.setdefault(place, []).append(access)
    for load, read in list(terms.loads.items()):
        same = [read, *reads.get((read.address, read.size), ())[:_MOST_READS]]
        yield load, replace(read, guard=TRUE, sure=reduce(or_, map(terms.surely, same)))


_MOST_READS = 3
"""Of one place, that are asked whether they are sure."""


def _leaks(values: list[Poly]) -> Iterator[Poly]:
    for atom in sorted(held_in(values), key=lambda each: each.index):
        root = atom.pointer if isinstance(atom, Address) else atom
        whole = root.whole if isinstance(root, Part) else root
        is_global = isinstance(whole, Object) and whole.storage == "static"
        if isinstance(whole, Argument) or is_global:
            yield Poly.of(atom)


def _passed(
    machine: SymbolicExecutor, terms: CallTerms, arguments: Sequence[Argument], value: Value
) -> Passed:
    for number, argument in enumerate(arguments):
        if argument.type != value.type:
            continue
        poly = terms.evolution.resolve(terms.algebra.interpreted(value, argument.signed))
        step = poly.constant_above(Poly.of(argument))
        if step is not None:
            return Passed(number, step)
        if poly.base is argument:
            machine.leak(replace(value, poly=poly - Poly.of(argument)))
            return Passed(number)
    machine.leak(value)
    return Passed(None)
