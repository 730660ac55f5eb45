"""What inputs are made from: a call's loops, its accesses, and the numbers that they depend on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from scoplens.evolution.atoms import Counter
from scoplens.evolution.path_conditions import Guard
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Access, Event
from scoplens.ir.types import Type
from scoplens.measure.regions import Region


@dataclass(eq=False, frozen=True, slots=True)
class Parameter:
    """A number that the function reads from one fixed place."""

    name: str
    region: Region
    offset: int
    type: Type
    low: int
    high: int


Values = dict[Parameter, int | float]


@dataclass(frozen=True, slots=True)
class Touch:
    """An access, with counters and parameters in closed form."""

    access: Access
    guard: Guard
    region: Region | None
    """None for an array of the function's own."""
    offset: Poly
    size: Poly
    capacity: int | None
    """The size of the variable, if it is one that is accessed."""

    @property
    def label(self) -> str:
        return f"'{self.access.text}' on line {line_of(self.access)}"


@dataclass(frozen=True, slots=True)
class Limit:
    """A loop goes on only while `factor * counter + rest` is not negative."""

    factor: Poly
    rest: Poly
    is_late: bool
    """Whether the body runs before the test."""


@dataclass(frozen=True, slots=True)
class Stop:
    """A call that does not return, such as that of a failing `assert`."""

    guard: Guard
    label: str


@dataclass(eq=False, slots=True)
class Block:
    weight: int
    touches: list[Touch] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    nests: list[Nest] = field(default_factory=list)

    def all_nests(self) -> Iterator[Nest]:
        """Each before those inside it."""
        for nest in self.nests:
            yield nest
            yield from nest.body.all_nests()

    def all_touches(self) -> Iterator[Touch]:
        yield from self.touches
        for nest in self.nests:
            yield from nest.body.all_touches()


@dataclass(eq=False, frozen=True, slots=True)
class Nest:
    line: int
    guard: Guard
    counter: Counter
    start: Poly
    step: Poly
    limits: tuple[Limit, ...]
    body: Block


@dataclass(frozen=True, slots=True)
class Model:
    body: Block
    target: Nest
    regions: tuple[Region, ...]
    parameters: dict[Atom, Parameter]
    tests: tuple[Poly, ...]
    """What branches and loops compare with zero."""
    unfollowed: tuple[str, ...]
    """The functions that are called and whose accesses are not known."""


def line_of(event: Event) -> int:
    """In the measured function, which comes after the caller on an event's path."""
    return next((each.line for each in event.site.path[1:] if each), event.site.position.line)
