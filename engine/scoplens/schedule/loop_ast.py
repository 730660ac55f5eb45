"""A plan as loops with bounds, ready to be printed.

Expressions are C, of type `int`. In them `p0`, `p1`, ... are the region's parameters, and the
program's symbols stand for names that a printer chooses. They may use `min(a, b)`, `max(a, b)` and
`floord(a, b)`, a division that rounds down.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scoplens.schedule.regions import MemoryUse, RegionStatement, Temporary
from scoplens.schedule.schedule_tree import Tunable

SYMBOL = re.compile(r"\b(?:[ptvs]\d+|min|max|floord)\b")


@dataclass(frozen=True, slots=True)
class NewVariable:
    symbol: str
    wish: str
    """A name that would suit it."""
    depth: int | None = None
    """Set where, for every statement in its scope, it is the counter of the loop at this depth."""


@dataclass(frozen=True, slots=True)
class Threads:
    work: tuple[str, ...]
    """Factors whose product is about the number of iterations that the team would share."""
    operations: int
    """In each of those."""
    conditions: tuple[str, ...] = ()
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
    start: str
    comparison: str
    bound: str
    step: str
    """Such as `++` or ` += s0`."""
    body: tuple[AstNode, ...]
    is_parallel: bool = False
    threads: Threads | None = None
    lanes: bool = False


@dataclass(frozen=True, slots=True)
class Let:
    variable: NewVariable
    value: str
    body: tuple[AstNode, ...]


@dataclass(frozen=True, slots=True)
class If:
    conditions: tuple[str, ...]
    body: tuple[AstNode, ...]
    otherwise: tuple[AstNode, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class LocalArray:
    """A new variable or array, for a temporary or for the copy of an operand."""

    holds: Temporary | MemoryUse
    statement: RegionStatement
    """One that uses it."""
    extents: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Declare:
    storage: LocalArray
    body: tuple[AstNode, ...]


@dataclass(frozen=True, slots=True)
class LocalElement:
    storage: LocalArray
    indices: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Copy:
    cell: LocalElement
    is_inward: bool


@dataclass(frozen=True, slots=True)
class Do:
    """Runs the statement, or else copies one of its operands."""

    statement: RegionStatement
    counters: tuple[str | None, ...]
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
