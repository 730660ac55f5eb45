"""Starts a loop from its witness's values, and looks for the dependence that the witness names."""

from contextlib import suppress
from dataclasses import replace
from itertools import cycle, product

from tests.oracle.checks.footprint import footprint
from tests.oracle.checks.state import State
from tests.oracle.findings import FalseClaim
from tests.oracle.interpreter import memory
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine, Observer
from tests.oracle.interpreter.tokens import Unreadable
from tests.oracle.interpreter.types import Integer

_WRITES = {"flow": (True, False), "anti": (False, True), "output": (True, True)}
_MOMENTS = ((True, False), (True, True), (False, True))
"""Whether the values are set on entry to the function, and whether just before the loop."""
FILLINGS = 300


def check_witness(unit, entries, loop, witness):
    """Returns False if no defined run starts from the witness's values."""
    if witness is None or not 0 <= witness.iterations[0] < witness.iterations[1]:
        raise FalseClaim("witness", "it has no witness with two iterations in order")
    refuting = []
    for entry, moment in product(entries, _MOMENTS):
        shown = _replayed(unit, entry, _Setter(loop, witness, *moment), salt=0)
        if shown:
            return True
        refuting += [(entry, moment)] * (shown is False)
    if not refuting:
        return False
    # A witness holds for some data in the arrays, as under `if (c[1] == 2.0f)`.
    for salt, (entry, moment) in zip(range(1, FILLINGS), cycle(refuting)):
        if _replayed(unit, entry, _Setter(loop, witness, *moment), salt):
            return True
    # The memory that the two iterations share is data too, though the inputs may set it.
    for value, (entry, moment) in product(range(-4, 5), refuting[:3]):
        given = replace(witness, values=(*witness.values, (witness.memory, value)))
        if _replayed(unit, entry, _Setter(loop, given, *moment), salt=0):
            return True
    detail = f"{refuting[0][0]} with {dict(witness.values)} refutes: {witness.text}"
    raise FalseClaim("witness", detail)


def _replayed(unit, entry, setter, salt):
    """Whether the run shows the witness; None if it has no say."""
    loop, witness = setter.loop, setter.witness
    machine = Machine(unit, setter, salt)
    with suppress(Undefined):
        machine.run(entry)
    # An element that is quoted as the loop writes it may depend on the iteration.
    is_quoted = _bare(witness.memory) in _bare(unit.text[loop.start : loop.end])
    for run, address in setter.runs.items():
        if any(_shows(machine, run, witness, way) for way in [address, None][: 1 + is_quoted]):
            return True
    # A value forced at the loop may contradict what the code before it has derived.
    return False if any(run.exit and run not in setter.forced for run in setter.runs) else None


def _bare(text):
    """A quotation leaves out needless parentheses."""
    return text.replace("(", "").replace(")", "")


def _shows(machine, run, witness, address):
    if witness.iterations[1] >= len(run.starts):
        return False
    lines = [position.line for position in witness.accesses]
    for cell, uses in footprint(machine.trace, run.iterations).items():
        if address is not None and cell.object.address + cell.offset not in address:
            continue
        if all(
            any(
                (use.iteration, use.access.writes) == (iteration, writes)
                and (address is not None or line in use.access.lines)
                for use in uses
            )
            for iteration, writes, line in zip(
                witness.iterations, _WRITES[witness.kind], lines, strict=True
            )
        ):
            return True
    return False


def assign(machine, where, values):
    """Sets those of the named integers that exist at `where`."""
    for text, value in values:
        with suppress(Unreadable, Undefined):
            place, kind = State(machine, where).place(text)
            if isinstance(kind, Integer):
                memory.write(place, kind, kind.wrap(value))


class _Setter(Observer):
    def __init__(self, loop, witness, at_entry, at_loop):
        self.loop = loop
        self.witness = witness
        self.at_entry = at_entry
        self.at_loop = at_loop
        self.runs = {}
        """Those that began with the witness's values, each with the addresses of its memory."""
        self.forced = set()

    def enter(self, machine, function):
        if self.at_entry and function.start < self.loop.start < function.end:
            assign(machine, function, self.witness.values)

    def arrive(self, machine, run):
        if run.loop is not self.loop:
            return
        state = State(machine, self.loop)
        if self.at_loop and not self.forced and not self._has_values(state):
            assign(machine, self.loop, self.witness.values)
            self.forced.add(run)
        if self._has_values(state):
            if self.forced:
                self.forced.add(run)
            self.runs[run] = self._addresses(state)

    def _has_values(self, state):
        try:
            return all(state.value(text) == value for text, value in self.witness.values)
        except FalseClaim:
            return False

    def _addresses(self, state):
        """None if the memory is not spelt as C, as with `a[1][2]` for a flattened array."""
        try:
            place, kind = state.place(self.witness.memory)
        except (Unreadable, Undefined):
            return None
        return range(place.address, place.address + state.machine.size(kind))
