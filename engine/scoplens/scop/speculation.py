"""A model is built hopefully, and built again without each hope that fails."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.evolution.atoms import Wrap
from scoplens.evolution.scalar_evolution import Place
from scoplens.evolution.trace import Access


@dataclass(frozen=True, slots=True)
class Lessons:
    """What an earlier attempt took for granted and found false."""

    changing: dict[Place, Access | None] = field(default_factory=dict)
    """Loads that are not known to be invariant, each with a store that changes it, if any does."""
    real_wraps: frozenset[Wrap] = frozenset()


class StartOverError(Exception):
    def __init__(self, lessons: Lessons) -> None:
        self.lessons = lessons
