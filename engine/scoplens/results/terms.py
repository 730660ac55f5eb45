"""The terms on which a loop can be rewritten: what a fix needs from the analysis.

Every `Sum` is in names that are visible just before the loop statement, with the values that they
have there (before a `for` loop's first clause). It is right where the loop's conditions hold, and
may be evaluated where `Terms.evaluable` holds.
"""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.results.conditions import Condition, Extent, Sum
from scoplens.results.places import Position

_LEAST_WORK = 10_000
"""The operations that one core does while a team starts."""


@dataclass(frozen=True, slots=True)
class Counter:
    """A variable that every complete iteration advances by the same amount."""

    name: str
    step: Sum | None
    """In the variable's own unit: elements, for a pointer. None if it cannot be written."""
    read_after: bool


@dataclass(frozen=True, slots=True)
class Buffer:
    """A block of the heap. No clause copies it: each thread must allocate its own."""

    pointer: str
    """The variable through which the loop reaches it, and which points to its start."""
    holders: tuple[str, ...]
    """All the function's variables that may point into it."""
    extent: Extent | None
    """As much of it as a copy needs; None if that cannot be written."""
    evaluable: tuple[Condition, ...] = ()
    """What makes the extent safe to evaluate."""


@dataclass(frozen=True, slots=True)
class Private:
    """A variable or array, declared outside the body, that no iteration reads from another."""

    name: str
    read_after: bool
    """If so, `firstprivate` with `lastprivate` leaves the right value."""
    size: int | None
    """In bytes; None for a variable-length array or a buffer."""
    buffer: Buffer | None = None
    """Set where `name` is `*p`, for the block that `p` points to."""


@dataclass(frozen=True, slots=True)
class Section:
    """The elements `array[first : length]`, where `array` is a C expression."""

    array: str
    first: Sum
    length: Sum
    element_size: int
    exists: bool
    """Whether all of them are declared, or surely accessed if the loop runs an iteration."""


@dataclass(frozen=True, slots=True)
class Winner:
    """A maximum or a minimum that is kept with the loop's counter, which settles any tie."""

    value: str
    index: str
    keeps_first: bool
    """Whether the earliest of equal values wins, as with `>`, and not the latest."""
    counts_up: bool
    is_set: bool
    """Whether all its variables surely have values before the loop."""


@dataclass(frozen=True, slots=True)
class Reduction:
    name: str
    """The variable or array, as the user calls it."""
    operator: str
    """As in an OpenMP clause: + * & | ^ && || min max.

    What is set together with a `winner`'s value has `argmin` or `argmax`.
    """
    reassociates: bool
    """Whether it is on floating-point values, so that another order may change the result."""
    updates: tuple[Position, ...]
    is_variable: bool
    """Whether `name` is a scalar variable that the body only uses by that name."""
    section: Section | None
    """The elements updated, if `name` is not such a variable and they can be written."""
    in_helper: bool
    """Whether a called function makes an update."""
    short_circuits: bool
    """Whether the running value may skip a load or a division, as in `any = any || a[i]`.

    The loop is then not parallel. Also set for `&&` and `||` on a variable that may start as
    neither 0 nor 1.
    """
    owned: tuple[Position, ...] = ()
    """Those of the updates whose elements no other iteration touches."""
    winner: Winner | None = None
    parts: int = 0
    """The number of places updated, if they are fixed and are all that the loop uses of it."""


@dataclass(frozen=True, slots=True)
class InvariantLoad:
    """A bound, base or offset that the loop reads from memory again and again."""

    text: str
    positions: tuple[Position, ...]
    """Where clang locates each of the loads; those inside called functions are left out."""
    evaluable: tuple[Condition, ...] | None
    """What makes it safe to read before the loop; None if nothing does."""
    unchanged: tuple[Condition, ...] | None
    """The whole guard under which the loop does not write it; None if there is none."""


@dataclass(frozen=True, slots=True)
class Overlap:
    """Two things that the loop touches and that may overlap, at least one of them written.

    Each side is the name of the function's pointer parameter on which `restrict` would settle the
    pair, or None if there is none.
    """

    first: str | None
    second: str | None


@dataclass(frozen=True, slots=True)
class Terms:
    counters: tuple[Counter, ...] = ()
    """The one that the loop tests comes first."""
    iterations: Sum | None = None
    """How often control returns to the loop's head; never negative.

    After that the loop runs once more, up to the exit that it takes. For `for` and `while` loops
    without `break` that last run is the failing test; for a `do` loop it is a whole iteration.
    """
    work: Sum | None = None
    """A rough count of the operations in one run of the loop; may be negative if it is empty."""
    work_limits: tuple[int, int] | None = None
    """The least and the most of it that types, declared arrays and the tests around it allow."""
    evaluable: tuple[Condition, ...] = ()
    """What makes the steps, `iterations`, `work` and the sections safe to evaluate."""
    uneven: bool = False
    """Whether iterations differ in length, as in a triangular nest."""
    calls_loops: bool = False
    """Whether a called function has a loop."""
    summarised: tuple[str, ...] = ()
    """The functions that it calls and that are known only by their summaries."""
    recursive: str | None = None
    """A recursive function that it may call."""
    has_multiply_add: bool = False
    """Whether a floating-point product in it can feed a sum."""
    allocates: bool = False
    """Whether an iteration allocates a block of its own, and frees it."""
    distance: int | None = None
    """For a `sequential` loop, the least distance of any dependence, where all are known.

    The loop's conditions, private variables and reductions then apply as to a parallel loop.
    """
    loads: tuple[InvariantLoad, ...] = ()
    overlaps: tuple[Overlap, ...] = ()
    keeps_order: bool = False
    """Whether its whole nest has been searched for a better order, in vain."""

    @property
    def is_small(self) -> bool:
        """Whether one run of the loop is known to be too little work for threads."""
        today = self.work.present if self.work else None
        most = self.work_limits[1] if self.work_limits else None
        return any(each is not None and each < _LEAST_WORK for each in (today, most))
