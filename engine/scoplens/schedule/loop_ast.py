"""A schedule tree as loops with bounds, ready to be printed. Its expressions are of type `int`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from scoplens.schedule.expressions import AstExpression, AstSum
from scoplens.schedule.regions import MemoryUse, RegionStatement, Temporary
from scoplens.schedule.schedule_tree import Tunable


@dataclass(frozen=True, slots=True)
class NewVariable:
    symbol: str
    wish: str
    """A name that would suit it."""
    depth: int | None = None
    """Set where, for every statement in its scope, it is the counter of the loop at this depth."""


@dataclass(frozen=True, slots=True)
class Threads:
    work: tuple[AstSum, ...]
    """Factors whose product is about the number of iterations that the team would share."""
    operations: int
    """In each of those."""
    conditions: tuple[AstExpression, ...] = ()
    """What else makes a team worth starting."""
    is_repeated: bool = False
    is_uneven: bool = False
    is_coarse: bool = False
    """Whether each iteration is a whole cache tile."""
    is_wave: bool = False
    """Whether it is one of a wavefront's teams, which share the work between them."""
    collapse: int = 1


@dataclass(frozen=True, slots=True)
class For:
    variable: NewVariable
    start: AstExpression
    comparison: str
    bound: AstExpression
    step: AstSum
    body: tuple[AstNode, ...]
    is_parallel: bool = False
    threads: Threads | None = None
    lanes: bool = False

    def header(self, name: str, declarator: str, spell: Callable[[AstExpression], str]) -> str:
        """As C, with that name for its variable."""
        sign, stride = ("-", self.step * -1) if self.step.constant < 0 else ("+", self.step)
        step = sign * 2 if stride == AstSum.of(1) else f" {sign}= {spell(stride)}"
        test = f"{name} {self.comparison} {spell(self.bound)}"
        return f"for ({declarator} = {spell(self.start)}; {test}; {name}{step})"


@dataclass(frozen=True, slots=True)
class Let:
    variable: NewVariable
    value: AstExpression
    body: tuple[AstNode, ...]


@dataclass(frozen=True, slots=True)
class If:
    conditions: tuple[AstExpression, ...]
    body: tuple[AstNode, ...]
    otherwise: tuple[AstNode, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class LocalArray:
    """A new variable or array, for a temporary or for the copy of an operand."""

    holds: Temporary | MemoryUse
    statement: RegionStatement
    """One that uses it."""
    extents: tuple[AstSum, ...]


@dataclass(frozen=True, slots=True)
class Declare:
    storage: LocalArray
    body: tuple[AstNode, ...]


@dataclass(frozen=True, slots=True)
class LocalElement:
    storage: LocalArray
    indices: tuple[AstSum | None, ...]
    """None for one that needs a counter which no loop around it settles."""


@dataclass(frozen=True, slots=True)
class Copy:
    cell: LocalElement
    is_inward: bool


@dataclass(frozen=True, slots=True)
class Do:
    """Runs the statement, or else copies one of its operands."""

    statement: RegionStatement
    counters: tuple[AstSum | None, ...]
    """Their values. A copy has None for those that its operand does not need."""
    cells: tuple[LocalElement, ...]
    """What stands in for its temporaries and operands, the outermost first."""
    copy: Copy | None = None


AstNode = For | Let | If | Declare | Do


@dataclass(frozen=True, slots=True)
class LoopAst:
    body: tuple[AstNode, ...]
    sizes: Mapping[str, Tunable]
    bits: int
    """No expression overflows while every parameter is from 0 up to, but without, 2 ** bits."""


def walk(body: tuple[AstNode, ...]) -> Iterator[AstNode]:
    for code in body:
        yield code
        if not isinstance(code, Do):
            yield from walk(code.body)
        if isinstance(code, If):
            yield from walk(code.otherwise)
