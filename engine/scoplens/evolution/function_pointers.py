"""Models a call through a pointer as a choice between the functions that a guard can name.

    a[i] = f(a[i]);   // if (f == square) ... else if (f == cube) ... else an opaque call

The last case is then excluded by a condition, as an error block is.
"""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.evolution.algebra import value_of
from scoplens.evolution.arithmetic import truth
from scoplens.evolution.atoms import POINTS_TO, Applied, Object, Value
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition
from scoplens.evolution.provenance import roots
from scoplens.evolution.summaries import Follow, summary_of
from scoplens.evolution.summary import Summary
from scoplens.evolution.summary_effects import SummaryUse
from scoplens.evolution.symbolic_executor import SymbolicExecutor
from scoplens.ir.program import Call
from scoplens.ir.types import BOOLEAN, VOID

_MOST_TARGETS = 8


def call_targets(
    machine: SymbolicExecutor, call: Call, arguments: list[Value], follow: Follow
) -> PathCondition:
    """Records what they may do. Gives the condition under which it is one of them."""
    outside, known = machine.state.guard, FALSE
    for name, summary, chosen in list(_targets(machine, call, follow))[:_MOST_TARGETS]:
        machine.state.guard = outside & chosen
        SummaryUse(machine, name, summary, arguments).run(VOID)
        known |= chosen
    machine.state.guard = outside
    return known


def _targets(
    machine: SymbolicExecutor, call: Call, follow: Follow
) -> Iterator[tuple[str, Summary, PathCondition]]:
    program, pointer = machine.program, machine.value(call.operands[0]).poly
    # As after `f = fast ? square : cube;`.
    sources = roots(pointer.atom)
    given = [e.opcode[1:] for e in sources if isinstance(e, Applied) and e.opcode[0] == "@"]
    names = program.module.signatures[machine.frame.body.function.name].targets
    for name in given if given and len(given) == len(sources) else names:
        is_sure = bool(given) and sources == [pointer.atom]
        if not program.may_summarise(name) or not (is_sure or _can_be_named(machine, name)):
            continue
        if program.why_unfollowed(name) or not program.is_called_as_defined(name, call):
            continue
        summary = summary_of(machine, name, follow)
        if isinstance(summary, str) or summary.is_opaque or not summary.returns:
            continue
        if is_sure:
            yield name, summary, TRUE
        elif _is_harmless(summary):
            test = machine.algebra.applied(POINTS_TO + name, (pointer,), BOOLEAN, signed=False)
            yield name, summary, truth(machine.algebra, value_of(test))


def _can_be_named(machine: SymbolicExecutor, name: str) -> bool:
    program, function = machine.program, machine.trace.function
    variables = (each.variable for each in program.body(function).storage.slots.values())
    is_hidden = any(each and each.name == name for each in variables)
    is_hidden |= program.module.has_static(function, name)
    is_hidden |= program.module.signatures[name].is_linked
    return not is_hidden and program.module.line_of(name) < machine.position.line


def _is_harmless(summary: Summary) -> bool:
    """One that is not would spoil the loop for the other targets too."""
    stores = (each.access for each in summary.touches if each.access.writes)
    has_state = any(isinstance(each.address.base, Object) for each in stores)
    return not (has_state or summary.opaque or summary.stops or summary.cost.recursive)
