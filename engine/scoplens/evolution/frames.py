"""The state of one function while it is being followed."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.arithmetic import choice
from scoplens.evolution.atoms import Object, Value
from scoplens.evolution.path_conditions import FALSE, PathCondition
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.program import PreparedFunction
from scoplens.evolution.steps import take_steps
from scoplens.ir.program import BasicBlock
from scoplens.ir.types import IRType
from scoplens.results.places import Position


@dataclass(slots=True)
class State:
    """What holds at one point of the program."""

    guard: PathCondition
    """When the point is reached, in an iteration of the innermost loop around it."""
    variables: dict[Object, Value]
    loads: dict[tuple[Poly, IRType], Value]
    """What was read since memory last changed."""

    def under(self, guard: PathCondition) -> State:
        take_steps((len(self.variables) + len(self.loads)) // 64)
        return State(guard, dict(self.variables), dict(self.loads))


@dataclass(frozen=True, slots=True)
class Edge:
    source: BasicBlock
    target: BasicBlock | None
    """None for a return."""
    state: State
    returned: Value | None = None


@dataclass(slots=True)
class Frame:
    body: PreparedFunction
    calls: tuple[Position | None, ...] = ()
    """The calls that led here, from the analysed function in; None for one in another file."""
    callers: tuple[str, ...] = ()
    registers: dict[str, Value] = field(default_factory=dict)
    ended: dict[str, Value] = field(default_factory=dict)
    """The registers of the loops that have ended."""
    objects: dict[str, Object] = field(default_factory=dict)
    is_without_openmp: bool = False
    """As in `Site`."""

    @property
    def call(self) -> Position | None:
        """Where the analysed function calls it; None for that function itself."""
        return self.calls[0] if self.calls else None


def merged(algebra: Algebra, alternatives: list[tuple[PathCondition, Value]]) -> Value:
    """The value at a join, from each way in and what it brings."""
    reached, result = alternatives[-1]
    for guard, value in reversed(alternatives[:-1]):
        reached |= guard
        if value != result:
            result = choice(algebra, guard.given(reached), value, result)
    return result


def joined(algebra: Algebra, states: list[State]) -> State:
    first, *others = states
    if not others:
        return first
    guard = FALSE
    for state in states:
        guard |= state.guard
    variables = {}
    take_steps(len(states) * (len(first.variables) + len(first.loads)))
    # A variable that is missing on one way in is uninitialised there, and not to be read.
    for variable in dict.fromkeys(each for state in states for each in state.variables):
        values = [(s.guard, s.variables[variable]) for s in states if variable in s.variables]
        value = merged(algebra, values)
        variables[variable] = value if len(values) == len(states) else replace(value, dubious=True)
    loads = {
        key: value
        for key, value in first.loads.items()
        if all(other.loads.get(key) is value for other in others)
    }
    return State(guard, variables, loads)
