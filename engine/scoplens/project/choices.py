"""What one source of settings says about the remarks to show."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.results.filters import Filter, Level
from scoplens.results.reports import Code


@dataclass(frozen=True, slots=True)
class FilterChoice:
    """None leaves that part to a weaker source."""

    level: Level | None = None
    select: frozenset[Code] | None = None
    ignore: frozenset[Code] | None = None

    def over(self, weaker: Filter) -> Filter:
        """A stronger `select` also ends a weaker source's `ignore` of those codes."""
        still_ignored = weaker.ignore - (self.select or frozenset())
        return Filter(
            self.level or weaker.level,
            weaker.select if self.select is None else self.select,
            still_ignored | (self.ignore or frozenset()),
        )
