"""Finds the promises in `scoplens: assume` comments that an input breaks.

Each is taken in its weakest sense: only the memory that a loop touches counts.
"""

import re
from contextlib import suppress

from tests.oracle.checks.state import State
from tests.oracle.findings import FalseClaim
from tests.oracle.interpreter import tree
from tests.oracle.interpreter.machine import Machine, Observer
from tests.oracle.interpreter.types import Integer, Pointer


def spelt(promise):
    return "".join(promise.split())


def broken_promises(unit, entry):
    """Each as `spelt` gives it. The input must be defined."""
    witness = _Witness(unit)
    if not witness.scopes:
        return set()
    machine = Machine(unit, witness).run(entry)
    return {spelt(text) for run, text in witness.seen if not witness.is_kept(machine, run, text)}


def _scopes(unit):
    for comment in re.finditer(r"scoplens: assume (.*?)(?: -- .*| \*/)?\n", unit.text):
        after = (each for each in unit.every(tree.Loop | tree.Function) if each.end > comment.end())
        scope = min(
            (e for e in after if e.start > comment.start()), key=lambda e: e.start, default=None
        )
        for text in re.split(r", (?![^(]*\))", comment[1]) if scope else ():
            yield text, range(scope.start, scope.end)


class _Witness(Observer):
    def __init__(self, unit):
        self.scopes = list(_scopes(unit))
        self.seen = {}
        """For a run and a promise: its pointers or, for a comparison, its value in each pass."""

    def _promises(self, run):
        for text, scope in self.scopes:
            if run.loop.start in scope:
                yield text, re.fullmatch(r"(distinct|disjoint|pure)\((.*)\)|no-errors", text)

    def arrive(self, machine, run):
        state = State(machine, run.loop)
        for text, listed in self._promises(run):
            found = self.seen[run, text] = []
            for operand in listed[2].split(", ") if listed and listed[2] else ():
                with suppress(FalseClaim):
                    pointer, kind = state.value(operand), state.type(operand)
                    if isinstance(kind, Pointer):
                        found.append((pointer, kind.target, bytes(pointer.object.data)))

    def iterate(self, machine, run):
        for text, listed in self._promises(run):
            if not listed:
                value = None
                with suppress(FalseClaim):
                    value = State(machine, run.loop, is_inside=True).value(text)
                self.seen[run, text].append(value)

    def is_kept(self, machine, run, text):
        seen, accesses = (
            self.seen[run, text],
            machine.trace[run.starts[0] : run.end] if run.starts else [],
        )
        match text.partition("(")[0]:
            case "no-errors":
                return run.exit is not None
            case "pure":
                name = text.removeprefix("pure(").removesuffix(")")
                return all(getattr(each.site, "function", None) != name for each in accesses)
            case "distinct":
                return all(_is_distinct(accesses, *each) for each in seen)
            case "disjoint":
                routes = [pointer.route for pointer, _, _ in seen if pointer.route]
                return _are_apart((_owner(each, routes), each) for each in accesses)
        return 0 not in seen[: len(seen) - (run.exit == "test")]


def _leads_to(route, longer):
    return longer[: len(route)] == route


def _owner(access, routes):
    return max((each for each in routes if _leads_to(each, access.route)), key=len, default=None)


def _are_apart(owned):
    owners = {}
    return all(
        owners.setdefault((access.object, offset), owner) == owner
        for owner, access in owned
        if owner is not None
        for offset in range(access.offset, access.offset + access.size)
    )


def _is_distinct(accesses, table, entry, data):
    route = table.route
    if isinstance(entry, Integer):
        reads = (each for each in accesses if each.route == route and not each.writes)
        places = {each.offset for each in reads}
        return len({data[at : at + entry.size] for at in places}) == len(places)
    related = (e for e in accesses if _leads_to(route, e.route) or _leads_to(e.route, route))
    return _are_apart((each.route, each) for each in related)
