"""Refuses a function or a loop that is plainly too large, before any costly work on it."""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.evolution.atoms import Applied, Divided, Load, Unknown, atoms_under
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Access, Branch, Event, Loop, Obstacle
from scoplens.ir.module import Signature
from scoplens.limits import (
    DEEPEST_LOOP,
    MOST_INSTRUCTIONS,
    MOST_LOOPS,
    MOST_PARAMETERS,
    MOST_QUOTIENTS,
    MOST_STATEMENTS,
    MOST_TERMS,
    TooComplexError,
)


def check_function_size(function: Signature, loops: int) -> None:
    if loops > MOST_LOOPS:
        raise TooComplexError(f"its function has more than {MOST_LOOPS:,} loops")
    if (function.body or "").count("\n  ") > MOST_INSTRUCTIONS:
        raise TooComplexError(f"its function has more than {MOST_INSTRUCTIONS:,} instructions")


def check_loop_size(loop: Loop) -> None:
    if max(each.depth for each in loop.nest()) > DEEPEST_LOOP:
        raise TooComplexError(f"its nest is more than {DEEPEST_LOOP} loops deep")
    events = list(loop.events())
    if sum(map(_is_statement, events)) > MOST_STATEMENTS:
        raise TooComplexError(f"it has more than {MOST_STATEMENTS:,} statements")
    polys = set(_subscripts_and_tests(events))
    if any(len(each.terms) > MOST_TERMS for each in polys):
        raise TooComplexError(f"a subscript or a test in it has more than {MOST_TERMS} terms")
    if any(_quotients(each, loop) > MOST_QUOTIENTS for each in _of_written_arrays(events)):
        raise TooComplexError(
            f"a subscript in it divides counters more than {MOST_QUOTIENTS} times"
        )
    atoms = {atom for poly in polys for monomial in poly.terms for atom in monomial}
    if sum(_is_fixed(each, loop) and not each.is_pointer for each in atoms) > MOST_PARAMETERS:
        raise TooComplexError(f"it has more than {MOST_PARAMETERS} parameters")


def _is_statement(event: Event) -> bool:
    """An assignment, a call, an `if` or a `switch` of the loop's own text."""
    match event:
        case Access(writes=True) | Obstacle() | Branch(is_statement=True):
            return event.site.helper is None
    return False


def _subscripts_and_tests(events: list[Event]) -> Iterator[Poly]:
    for event in events:
        if isinstance(event, Access) and not event.variable:
            yield event.address
        elif isinstance(event, Branch):
            yield from (test.poly for each in event.conditions for test in each.predicates())


def _of_written_arrays(events: list[Event]) -> set[Poly]:
    accesses = [each for each in events if isinstance(each, Access) and not each.variable]
    written = {each.address.base for each in accesses if each.writes}
    return {each.address for each in accesses if each.address.base in written}


def _quotients(address: Poly, loop: Loop) -> int:
    """Each doubles isl's time, though not its count of operations. It never sees those of data."""
    found = [e for e in atoms_under(address) if isinstance(e, Divided) and e.depth >= loop.depth]
    if len(found) <= MOST_QUOTIENTS:
        return len(found)
    return sum(not any(_is_data(a, loop) for a in atoms_under(each.dividend)) for each in found)


def _is_data(atom: Atom, loop: Loop) -> bool:
    return isinstance(atom, Load | Unknown | Applied) and not _is_fixed(atom, loop)


def _is_fixed(atom: Atom, loop: Loop) -> bool:
    """A load from a fixed address is speculated to be."""
    return (atom.address if isinstance(atom, Load) else atom).depth < loop.depth
