"""A region as the scheduler sees it: source statements, their loops and what they touch.

The dimensions of a statement's domain are the values of its counters, from the outermost in.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import islpy as isl

from scoplens.ir.metadata import TypeCategory
from scoplens.results.conditions import Condition, Sum
from scoplens.results.places import Position, Span
from scoplens.results.terms import InvariantLoad
from scoplens.schedule.expressions import AstOperation, AstSum, compare
from scoplens.syntax.text import Range

LARGEST_PARAMETER = 1 << 30
"""The model is simplified for parameters from 0 up to this. The guard tests that, or less."""
LEAST_WORK = 20_000
"""With fewer operations, the data is in the cache and the original order is as good as any."""


class UnsuitableError(Exception):
    """Why a region is not transformed: a clause in lower case, without a full stop."""


class FaultError(UnsuitableError):
    """The scheduler itself has failed."""


@dataclass(frozen=True, slots=True)
class Affine:
    """A function of one statement's counters."""

    factors: tuple[int, ...]
    constant: int = 0

    @staticmethod
    def counter(dimension: int, count: int, sign: int = 1) -> Affine:
        return Affine(tuple(sign * (n == dimension) for n in range(count)))

    def scaled(self, by: int) -> Affine:
        return Affine(tuple(by * each for each in self.factors), by * self.constant)

    def of(self, letter: str = "i") -> AstSum:
        terms = enumerate(self.factors)
        return AstSum({f"{letter}{n}": factor for n, factor in terms if factor}, self.constant)

    def plus(self, other: Affine) -> Affine:
        factors = zip(self.factors, other.factors, strict=True)
        return Affine(tuple(a + b for a, b in factors), self.constant + other.constant)

    def resized(self, count: int) -> Affine:
        """For a statement that shares the counters which it uses."""
        return Affine((*self.factors, *[0] * count)[:count], self.constant)

    @property
    def dimensions(self) -> list[int]:
        return [n for n, factor in enumerate(self.factors) if factor]

    @property
    def dimension(self) -> int | None:
        """The one counter that it follows step by step, in either direction."""
        used = self.dimensions
        return used[0] if len(used) == 1 and abs(self.factors[used[0]]) == 1 else None


@dataclass(eq=False, slots=True)
class Axis:
    """A source loop, or several that have been fused."""

    name: str
    depth: int
    """0 for an outermost loop of the region."""
    step: int
    trips: int
    """A guess, unless the bounds are constants."""

    @property
    def sign(self) -> int:
        return 1 if self.step > 0 else -1


@dataclass(eq=False, slots=True)
class Temporary:
    """Some uses of a variable, whose values never pass between iterations of the outer loops.

    It needs a copy for each iteration of these `depth` loops that is under way.
    """

    name: str
    depth: int
    size: int | None
    """In bytes; None for a variable-length array."""
    is_scalar: bool = True
    """Whether it is only ever used by name, so that an array can take its place."""


@dataclass(frozen=True, slots=True, eq=False)
class MemoryUse:
    memory: object
    """Equal for all uses of one array, variable or temporary."""
    name: str
    writes: bool
    relation: isl.Map | None
    """To the elements that it may touch. None where the region never writes them."""
    strides: tuple[int | None, ...]
    """In elements, for each counter. None for one that is not a constant."""
    distances: tuple[int | None, ...]
    """A guess at how far it usually moves, likewise. None for a long or an unknown way."""
    size: int
    address: object = None
    """Equal for those uses of the memory in one statement that touch the same element."""
    place: Range | None = None
    """The text of an element that is a number, and that every instance touches."""
    subscripts: tuple[Affine, ...] | None = None
    is_variable: bool = False
    """Whether the text has the variable `name` for it."""
    form: TypeCategory | None = None
    """What kind of value it is, where that is known."""
    is_conditional: bool = False
    """Whether it writes a variable, which is a number, in only some instances."""

    @property
    def temporary(self) -> Temporary | None:
        return self.memory if isinstance(self.memory, Temporary) else None

    @property
    def key(self) -> tuple[object, object]:
        return self.memory, self.address


@dataclass(eq=False, slots=True)
class RegionStatement:
    number: int
    """In the order of the text."""
    place: Range
    """Without the `;` of a simple statement."""
    loops: tuple[Position, ...]
    axes: tuple[Axis, ...]
    domain: isl.Set
    uses: list[MemoryUse] = field(default_factory=list)
    definitions: tuple[Range, ...] = ()
    """Statements such as `row = a + i * n`, which are made again for it. In the text's order."""
    operations: int = 1
    is_floating: bool = False
    has_loops: bool = False
    """Whether it holds a loop that compilers will not unroll."""
    has_calls: bool = False
    """Whether it calls a function that compilers do not vectorize."""
    hosts: dict[str, Range] = field(default_factory=dict)
    """For each variable that has moved into an element of an array, that element's text."""

    @property
    def vectorizes(self) -> bool:
        return not (self.has_loops or self.has_calls)

    def counter(self, axis: Axis, sign: int = 1) -> Affine:
        return Affine.counter(axis.depth, len(self.axes), sign)

    def shared_axes(self, other: RegionStatement) -> tuple[Axis, ...]:
        return tuple(a for a, b in zip(self.axes, other.axes, strict=False) if a is b)

    @property
    def temporaries(self) -> list[Temporary]:
        return list(dict.fromkeys(use.temporary for use in self.uses if use.temporary))


@dataclass(slots=True)
class Region:
    nests: tuple[Span, ...]
    """The outermost loops, which are adjacent."""
    surrounding: Span | None
    """The outermost loop statement around them."""
    statements: list[RegionStatement]
    parameters: dict[str, Sum]
    """The values that decide which instances run, by their names in isl."""
    conditions: tuple[Condition, ...]
    work: Sum | None
    is_repeated: bool
    """Whether a loop lies around it."""
    takes_promise: bool
    rereads: tuple[InvariantLoad, ...]
    """What compilers load again after each store, though the conditions keep it the same."""
    has_multiply_add: bool
    promises: tuple[str, ...] = ()
    """Those of the user's comments that it rests on."""
    work_limits: tuple[int, int] | None = None

    @property
    def is_small(self) -> bool:
        return self.work is not None and (self.work.present or LEAST_WORK) < LEAST_WORK

    @property
    def context(self) -> list[AstOperation]:
        """What is known of the parameters where the guard has passed."""
        return [compare(name, ">=", 0) for name in self.parameters]
