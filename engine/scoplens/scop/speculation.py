"""A SCoP first assumes that no load changes and nothing wraps. If one does, it is rebuilt."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from scoplens.evolution.atoms import Wrap
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.scalar_evolution import LoadAddress
from scoplens.evolution.trace import Access, Loop, Obstacle


@dataclass(frozen=True, slots=True)
class DataFact:
    """`poly` is at least 0 in the body of `loop`."""

    poly: Poly
    loop: Loop
    is_guess: bool = False
    """Whether a scan or a promise has yet to settle it."""


@dataclass(frozen=True, slots=True)
class TableChoices:
    """For a SCoP that takes what the loop reads and does not write for tables."""

    rewritten: frozenset[Access]
    """The reads that are known not to be of a table."""
    excused: tuple[Obstacle, ...] = ()
    """The calls that a promise, made or to be made, gets out of the way."""
    pure: tuple[Obstacle, ...] = ()
    """Those of them that do run, and may read anything."""
    guesses_bounds: bool = False
    guesses: Mapping[Atom, tuple[DataFact, ...]] = field(default_factory=dict)
    """For the base of an array: what would keep its rows apart. Nothing, once that has failed."""
    sliced: frozenset[Atom] = frozenset()
    """The bases of the arrays whose offsets a table gives, and which are keyed by that."""


@dataclass(frozen=True, slots=True)
class FailedSpeculations:
    """What an earlier attempt took for granted and found false."""

    changing: dict[LoadAddress, Access | None] = field(default_factory=dict)
    """Loads that are not known to be invariant, each with a store that changes it, if any does."""
    real_wraps: frozenset[Wrap] = frozenset()
    tables: TableChoices | None = None


class Rebuild(Exception):
    """A speculation has failed, and the SCoP must be built again without it."""

    def __init__(self, failed_speculations: FailedSpeculations) -> None:
        self.failed_speculations = failed_speculations
