"""What a function may do, in terms of its arguments, the globals and what these lead to.

    void scale(int n, float *row) { for (int j = 0; j < n; j++) row[j] *= gain; }

may read `gain`, and may read and write 4 bytes at `row + 4*x`, for any `x` with `0 <= x < n`.
Such an `x` is *free*. A summary says nothing of order, nor that any store is made.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from scoplens.evolution.atoms import Argument, Load, Named, Object, Unknown
from scoplens.evolution.path_conditions import FALSE, PathCondition
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.trace import Access, CallCost, Obstacle
from scoplens.ir.types import IRType, TypeKind

NARROW = 1 << 16
"""A free value has its own range if that is no wider. Any other has only its bounds."""


def free_value(low: int, high: int, depth: int) -> Unknown:
    """A test that its range decides would be dropped, and the model keeps only a narrow range."""
    if not 0 < high - low <= NARROW:
        low, high = -1 << 64, 1 << 64
    return Unknown(type=IRType(TypeKind.INTEGER, 64), signed=True, low=low, high=high, depth=depth)


@dataclass(frozen=True, slots=True)
class Touched:
    """Memory that a call may read or write."""

    access: Access
    """One that it stands for, with the address, size and guard of them all."""
    bounds: tuple[Poly, ...] = ()
    """Each is at least 0."""


@dataclass(frozen=True, slots=True)
class Gap:
    """When a call may do what no range describes, and the first such thing that it does."""

    guard: PathCondition
    cause: Obstacle


@dataclass(frozen=True, slots=True)
class Passed:
    """An argument of a recursive call."""

    source: int | None
    """The caller's own argument from which it is derived."""
    step: int | None = None
    """What is added to that, if it is a constant."""


@dataclass(frozen=True, slots=True)
class Summary:
    arguments: tuple[Argument, ...]
    globals: Mapping[Object, str]
    """With their symbols."""
    touches: tuple[Touched, ...]
    loads: Mapping[Load, Access]
    """The reads of the values that stand in addresses, bounds and guards."""
    leaks: tuple[Poly, ...]
    returns: bool
    """False if it never does."""
    result: tuple[int, int] | None
    """The least and the greatest that it returns, read as signed."""
    stops: Gap | None
    """Where it ends the program."""
    opaque: Gap | None
    """Where it does input or output, keeps or frees a block, uses `errno`, starts a thread, or
    calls what is not known."""
    cost: CallCost
    loose: tuple[Named, ...] = ()
    """The constants in it that could not be kept symbolic."""
    recursions: Mapping[tuple[str, tuple[Passed, ...]], None] = field(default_factory=dict)
    """Its calls into its own cycle, which it does not cover. A finished one has none."""

    @property
    def is_opaque(self) -> bool:
        """Whether no condition on its arguments could keep it from the unknown."""
        return self.opaque is not None and ~self.opaque.guard is FALSE


KnownSummaries = dict[tuple[str, bool], Summary | str]
"""By function, and by whether `errno` is read. A text says why there is none."""
