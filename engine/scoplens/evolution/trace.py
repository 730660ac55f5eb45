"""What a function does, as a tree of loops and of the events in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from operator import or_

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.atoms import After, Carried, Load, Object, Value, Within
from scoplens.evolution.path_conditions import FALSE, PathCondition
from scoplens.evolution.polynomials import Poly
from scoplens.ir.metadata import AliasTag
from scoplens.ir.program import Instruction, Operand
from scoplens.ir.spelling import Spelling
from scoplens.results.places import LinkedPlace, Position, Span
from scoplens.results.reports import Code
from scoplens.syntax.promises import Apart, Promise
from scoplens.toolchain.c_functions import HiddenState

GUESSED_TRIPS = 8
"""For an inner loop whose trip count is not known on entry."""


@dataclass(frozen=True, slots=True)
class Site:
    position: Position
    """In the analysed function: for an event in a helper, that of the call."""
    helper: str | None
    instruction: Instruction
    spelling: Spelling
    calls: tuple[Position | None, ...]
    is_without_openmp: bool = False
    """Whether each function on the way that lies in another file is known to have no directive."""

    @property
    def linked(self) -> LinkedPlace | None:
        """Its own place, if that is in another translation unit."""
        return self.instruction.location.linked if self.instruction.location else None

    @property
    def path(self) -> tuple[Position | None, ...]:
        """Its position in each function on the way to it; None where that is in another file."""
        return (*self.calls, self.instruction.position) if self.calls else (self.position,)


@dataclass(eq=False, slots=True, kw_only=True)
class Event:
    order: int
    loop: Loop | None
    """The innermost loop around it."""
    guard: PathCondition
    """When it happens in an iteration of that loop."""
    site: Site

    def enclosing(self) -> list[Loop]:
        """The loops around it, from the outermost in."""
        return [*self.loop.enclosing(), self.loop] if self.loop else []


@dataclass(eq=False, slots=True, kw_only=True)
class Access(Event):
    writes: bool
    address: Poly
    size: Poly
    value: Value | None = None
    """What is read or written, unless it is a run of bytes of unknown length."""
    operand: Operand | None = None
    """The address, as the IR has it. None for whatever a `pure` function reads."""
    tag: AliasTag | None = None
    rows: tuple[int, ...] = ()
    within: tuple[Within, ...] = ()
    via: Object | None = None
    variable: Object | None = None
    """Set where it is a tracked variable that is accessed."""
    repeated: bool = False
    """Whether it reads again what has surely just been read."""
    callee: str | None = None
    """The function that may make it, or some of it: one of the library's, or a summarised one."""
    is_summarised: bool = False
    sure: PathCondition | None = None
    """For a load in a summarised function: when that surely makes it."""

    @property
    def text(self) -> str:
        if self.operand is None:
            return "memory"
        size = self.size.constant
        spelling = self.site.spelling
        return (
            spelling.accessed(self.operand, size) if size else spelling.target(self.operand)
        ).text

    @property
    def position(self) -> Position:
        """Where the accessed expression is; a store's own position is that of its `=`."""
        source = self.site.spelling.source_of(self.operand) if self.operand else None
        located = source.position if source and not self.site.helper else None
        is_near = located is not None and self.loop is not None and self.loop.holds(located)
        return located if located and is_near and not self.variable else self.site.position


@dataclass(eq=False, slots=True, kw_only=True)
class Obstacle(Event):
    """An opaque call or an unsupported operation."""

    code: Code
    subject: str
    mask: int = 0
    """The primitive values that it is given."""
    returns: bool = True
    remedy: str | None = None
    in_library: bool = False
    """Whether it calls the library's function of that name, and not the user's."""
    state: HiddenState | None = None
    """What that function changes in the library."""
    state_depth: int = 0
    """That of the innermost loop in which it may be another stream."""
    block: Object | None = None
    """What that function allocates or frees."""
    cause: Obstacle | None = None
    """For a summarised function: what stands in the way inside it."""


@dataclass(frozen=True, slots=True)
class CallCost:
    """What a summarised call needs, apart from the memory that it touches."""

    work: Poly
    """Roughly how many operations it makes."""
    has_loops: bool
    has_floats: bool
    allocates: bool
    """Whether it has a block of its own, which it frees."""
    recursive: str | None
    """A function that it may enter any number of times at once."""
    places: frozenset[Position]
    """Where its code is, in the analysed file."""


@dataclass(eq=False, slots=True, kw_only=True)
class SummarisedCall(Event):
    """It follows the accesses that stand for the call."""

    callee: str
    cost: CallCost


@dataclass(eq=False, slots=True, kw_only=True)
class OwnBlock(Event):
    """The allocation of a block that the same iteration frees."""

    mask: int
    """The primitive values in its size."""


@dataclass(eq=False, slots=True, kw_only=True)
class Branch(Event):
    conditions: tuple[PathCondition, ...]
    is_statement: bool
    """Whether it is an `if` or a `switch`, and not a loop's test or a part of an expression."""


@dataclass(frozen=True, slots=True)
class Exit:
    guard: PathCondition
    site: Site
    is_test: bool
    """Whether it is the loop's own condition, and not a `break`, `return` or `goto`."""
    is_last: bool
    """Whether it comes after the whole body, as in a `do` loop."""


@dataclass(frozen=True, slots=True)
class Leak:
    """A value that is stored to memory, made an integer, returned or passed to unknown code."""

    value: Poly
    order: int
    loop: Loop | None


@dataclass(frozen=True, slots=True)
class LoopEntry:
    """What can be named just before a loop statement."""

    variables: dict[Object, Value | None]
    """The visible locals, with the values of those that are tracked and set."""
    loads: tuple[Load, ...]
    """Loads that have surely been made, or will be in the first clause, and are still current."""
    scopes: tuple[int, ...]
    keeps_memory: bool = True
    """False if the first clause may write memory, which then has no name for its new value."""
    strides: tuple[Load, ...] = ()
    """Those of `loads` that are older than a store or a loop. Every read since gave the same."""


@dataclass(eq=False, slots=True, kw_only=True)
class Loop(Event):
    depth: int
    span: Span | None
    """None unless it is a loop statement of the analysed function."""
    entry: LoopEntry
    body: list[Event] = field(default_factory=list)
    carried: list[Carried] = field(default_factory=list)
    results: list[After] = field(default_factory=list)
    exits: list[Exit] = field(default_factory=list)
    live_after: set[Object] = field(default_factory=set)
    weight: int = 0
    """Roughly how many operations an iteration makes outside inner loops."""
    _leaves: PathCondition | None = None
    _events: tuple[Event, ...] | None = None
    """Like `_leaves`, it is only asked for once the loop has been executed."""

    @property
    def leaves(self) -> PathCondition:
        """When an iteration is the last."""
        if self._leaves is None:
            self._leaves = reduce(or_, (each.guard for each in self.exits), FALSE)
        return self._leaves

    def events(self) -> tuple[Event, ...]:
        """All that is inside, in order."""
        if self._events is None:
            parts = ((e, *e.events()) if isinstance(e, Loop) else (e,) for e in self.body)
            self._events = tuple(chain.from_iterable(parts))
        return self._events

    def nest(self) -> list[Loop]:
        """This loop and those inside it."""
        return [self, *[each for each in self.events() if isinstance(each, Loop)]]

    def summarised_calls(self) -> list[SummarisedCall]:
        return [each for each in self.events() if isinstance(each, SummarisedCall)]

    def surrounds(self, event: Event) -> bool:
        return self in event.enclosing()

    def holds(self, position: Position) -> bool:
        if self.span is None:
            return self.loop is not None and self.loop.holds(position)
        return position in self.span


@dataclass(eq=False, slots=True, kw_only=True)
class Neighbours(Loop):
    """Loops that follow each other, standing in for one so that they can share a model."""

    members: list[Loop]

    @staticmethod
    def of(loops: list[Loop]) -> Neighbours:
        first = loops[0]
        return Neighbours(
            **{name: getattr(first, name) for name in ("order", "loop", "guard", "site", "span")},
            depth=first.depth,
            entry=first.entry,
            live_after=loops[-1].live_after,
            members=loops,
        )

    def events(self) -> tuple[Event, ...]:
        return tuple(chain.from_iterable(member.events() for member in self.members))

    def nest(self) -> list[Loop]:
        return [loop for member in self.members for loop in member.nest()]

    def surrounds(self, event: Event) -> bool:
        return any(member.surrounds(event) for member in self.members)


@dataclass(slots=True)
class Trace:
    function: str
    algebra: Algebra
    pointer_bits: int
    is_symbolic: bool = False
    """Whether it is made for a fix, and so has `Named` atoms."""
    promises: Sequence[Promise] = ()
    """Those of the whole file."""
    apart: Apart = ()
    loops: list[Loop] = field(default_factory=list)
    """The outermost ones."""
    leaks: list[Leak] = field(default_factory=list)
    """In order."""
    is_reentered: bool = False
    """Whether a call such as `setjmp` may return again, so that later events come before it."""
    reads: list[Access] = field(default_factory=list)
    """Every read of memory, inside loops or not."""
    writes: list[Access] = field(default_factory=list)

    def fork(self) -> Trace:
        """The same, but the atoms that are made with it stay unknown to this one."""
        return replace(self, algebra=self.algebra.fork())


def error_paths(loop: Loop) -> dict[Loop, PathCondition]:
    """For each loop of the nest that has one, when an iteration ends the program."""
    found: dict[Loop, PathCondition] = {}
    for event in loop.events():
        if isinstance(event, Obstacle) and not event.returns and event.loop:
            found[event.loop] = found.get(event.loop, FALSE) | event.guard
    return found


def is_on_error_path(event: Event, errors: dict[Loop, PathCondition]) -> bool:
    path = (*event.enclosing(), event)
    return any(
        each.loop in errors and each.guard.implies(errors[each.loop]) for each in path if each.loop
    )
