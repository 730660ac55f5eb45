"""What inputs are made from: a call's loops, its accesses, and the numbers that they depend on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from scoplens.evolution.atoms import InductionVariable
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Access, Event
from scoplens.ir.types import IRType
from scoplens.measure.regions import InputRegion


@dataclass(eq=False, frozen=True, slots=True)
class InputNumber:
    """A number that the function reads from one fixed place."""

    name: str
    region: InputRegion
    offset: int
    type: IRType
    low: int
    high: int


InputValues = dict[InputNumber, int | float]


@dataclass(frozen=True, slots=True)
class Touch:
    """An access, with counters and parameters in closed form."""

    access: Access
    guard: PathCondition
    region: InputRegion | None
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

    guard: PathCondition
    label: str


@dataclass(eq=False, slots=True)
class LoopBody:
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
    guard: PathCondition
    counter: InductionVariable
    start: Poly
    step: Poly
    limits: tuple[Limit, ...]
    body: LoopBody


@dataclass(frozen=True, slots=True)
class Workload:
    body: LoopBody
    target: Nest
    regions: tuple[InputRegion, ...]
    parameters: dict[Atom, InputNumber]
    tests: tuple[Poly, ...]
    """What branches and loops compare with zero."""
    unfollowed: tuple[str, ...]
    """The functions that are called and whose accesses are not known."""


def line_of(event: Event) -> int:
    """In the measured function, which comes after the caller on an event's path."""
    return next((each.line for each in event.site.path[1:] if each), event.site.position.line)
