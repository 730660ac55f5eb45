"""A SCoP first assumes that no load changes and nothing wraps. If one does, it is rebuilt."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.evolution.atoms import Wrap
from scoplens.evolution.scalar_evolution import LoadAddress
from scoplens.evolution.trace import Access


@dataclass(frozen=True, slots=True)
class FailedSpeculations:
    """What an earlier attempt took for granted and found false."""

    changing: dict[LoadAddress, Access | None] = field(default_factory=dict)
    """Loads that are not known to be invariant, each with a store that changes it, if any does."""
    real_wraps: frozenset[Wrap] = frozenset()


class Rebuild(Exception):
    """A speculation has failed, and the SCoP must be built again without it."""

    def __init__(self, failed_speculations: FailedSpeculations) -> None:
        self.failed_speculations = failed_speculations
