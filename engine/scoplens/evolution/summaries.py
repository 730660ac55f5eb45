"""Summarises a callee when a call first needs that, and keeps the summary.

Each is made by a machine of its own, so it does not depend on which call came first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from scoplens.evolution.algebra import value_of
from scoplens.evolution.atoms import Argument, Value
from scoplens.evolution.frames import Frame
from scoplens.evolution.heap import pair_blocks
from scoplens.evolution.library_effects import on_data
from scoplens.evolution.path_conditions import TRUE
from scoplens.evolution.recursion import any_arguments
from scoplens.evolution.steps import limited_steps
from scoplens.evolution.summarising import summarise
from scoplens.evolution.summary import Summary
from scoplens.evolution.summary_effects import SummaryUse
from scoplens.evolution.symbolic_executor import SymbolicExecutor
from scoplens.evolution.trace import Loop, LoopEntry
from scoplens.ir.types import VOID
from scoplens.limits import TooComplexError
from scoplens.results.places import Position

Follow = Callable[[SymbolicExecutor, Frame, list[Value]], Value | None]
"""Runs a function's body."""

_ANY_CALL = Position(1, 1)


def summary_of(caller: SymbolicExecutor, name: str, follow: Follow) -> Summary | str:
    """Or else why there is none, as a clause."""
    known = caller.symbols.summaries if caller.symbols else caller.program.summaries
    key = name, caller.reads_errno
    if key not in known:
        try:
            known[key] = _summary(caller, name, follow)
        except TooComplexError as error:
            known[key] = str(error)
    return known[key]


def _summary(caller: SymbolicExecutor, name: str, follow: Follow) -> Summary:
    cycle = caller.program.cycle_of(name)
    bodies = {each: _of_body(caller, each, cycle, follow) for each in cycle or [name]}
    if not cycle:
        return bodies[name]
    with _call(caller, name) as (machine, call, arguments):
        for member, given in any_arguments(machine, name, arguments, bodies).items():
            machine.state.guard = TRUE if member == name else on_data(machine, [])
            SummaryUse(machine, member, bodies[member], given).run(VOID)
        machine.state.guard = TRUE
        whole = summarise(machine, call, arguments, None)
    cost = replace(whole.cost, recursive=name)
    return replace(whole, cost=cost, result=bodies[name].result)


def _of_body(caller: SymbolicExecutor, name: str, cycle: list[str], follow: Follow) -> Summary:
    if reason := caller.program.why_unfollowed(name):
        raise TooComplexError(reason)
    with _call(caller, name) as (machine, call, arguments):
        machine.cycle = cycle
        result = follow(machine, machine.frame, list(map(value_of, arguments)))
        if not machine.reads_errno:
            pair_blocks(machine.algebra, call, [machine.state.guard])
        return summarise(machine, call, arguments, result)


@contextmanager
def _call(
    caller: SymbolicExecutor, name: str
) -> Iterator[tuple[SymbolicExecutor, Loop, list[Argument]]]:
    """A trace has only what happens in loops, so the call is the body of one."""
    symbols = caller.symbols and caller.symbols.for_callee()
    # What a constant's name means is asked where the fix will stand.
    function, start = (caller.trace.function, symbols.start) if symbols else (name, _ANY_CALL)
    machine = SymbolicExecutor(caller.program, function, start, symbols)
    machine.reads_errno, machine.summarises = caller.reads_errno, True
    machine.frame = Frame(caller.program.body(name), (start,))
    machine.loop = Loop(**machine.here(), depth=1, span=None, entry=LoopEntry({}, (), ()))
    with limited_steps():
        yield machine, machine.loop, machine.arguments()
