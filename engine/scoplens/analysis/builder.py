"""The one order of steps in which a SCoP is built, for a verdict or for a new schedule.

Only these steps add assumptions. When they are done the SCoP is finished: it takes no more, and
whoever has a later question for it asks a `Scop.fork`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from scoplens.analysis import control, invariance
from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.alias_checks.pairs import AliasChecks, Overlaps, Pair
from scoplens.analysis.findings import Reason
from scoplens.analysis.guarding import GuardConditions, guard_of
from scoplens.analysis.tables import remedies
from scoplens.analysis.tables.settling import Settling
from scoplens.limits import TooComplexError
from scoplens.results.reports import Code
from scoplens.scop.arrays import Array
from scoplens.scop.delinearization import find_shape
from scoplens.scop.scop import Scop
from scoplens.scop.speculation import Rebuild

MOST_ATTEMPTS = 24

_T = TypeVar("_T")


def build(scop: Scop, builder: Callable[[Scop], ScopBuilder[_T]]) -> _T:
    """Starts from `scop`, and again from a new one for as long as a speculation fails."""
    for _ in range(MOST_ATTEMPTS):
        try:
            return builder(scop).run()
        except Rebuild as rebuild:
            scop = Scop(scop.trace, scop.loop, rebuild.failed_speculations)
    raise TooComplexError(f"more than {MOST_ATTEMPTS} of its values may wrap or change")


@dataclass
class ScopBuilder(ABC, Generic[_T]):
    """One attempt. A subclass says how far to go, and what to make of the finished SCoP."""

    scop: Scop
    alias_analysis: AliasAnalysis
    no_overlap: bool

    def run(self) -> _T:
        scop = self.scop
        if scop.choices:
            remedies.check_unwritten(scop, scop.choices)
        if not self._model_control():
            scop.finish()
            return self.unfinished()
        for array in dict.fromkeys([*scop.arrays.by_base.values(), *self.local_arrays()]):
            if array.writes and (array.is_fixed or array.is_keyed):
                find_shape(scop, array)
        if scop.choices:
            remedies.seek_remedies(scop, scop.choices)
        invariance.check_stores(scop)
        copied, independent = self.model_accesses()
        checks = AliasChecks(scop, self.alias_analysis, self.no_overlap, copied)
        overlaps = checks.overlaps()
        settling = (
            Settling(scop, scop.choices, self.alias_analysis, checks)
            if scop.choices and self.is_open()
            else None
        )
        overlaps = settling.left_open(overlaps) if settling else overlaps
        tests = checks.assume_and_test(self.pairs_to_test(overlaps), independent)
        if settling:
            settling.assume(overlaps.pairs)
        scop.finish()
        guard = guard_of(scop, overlaps, tests, self.is_whole())
        result = self.result(checks, settling.settled(guard) if settling else guard)
        invariance.check_none_is_left(scop)
        return result

    def _model_control(self) -> bool:
        """Builds the domains, and excludes calls by conditions. False if that is all to be done."""
        scop = self.scop
        if scop.is_bounded:
            return self.goes_on([])
        invariance.check_plain_stores(scop)
        if not self.needs_domains():
            return False
        aimless = [
            Reason(
                Code.NON_AFFINE_BOUND,
                loop.site.position,
                f"'{scop.counter_name(loop)}' advances by a step whose sign is not known on entry.",
            )
            for loop in scop.bound_loops()
        ]
        calls = list(control.obstacles(scop))
        if not calls:
            scop.limit_iterations()
        scop.is_bounded = not (calls or aimless)
        return self.goes_on([*calls, *aimless])

    def needs_domains(self) -> bool:
        return True

    @abstractmethod
    def goes_on(self, gaps: list[Reason]) -> bool:
        """`gaps` keep the SCoP from covering all that the loop does."""

    @abstractmethod
    def unfinished(self) -> _T:
        """The result, if one of those two has said no."""

    def local_arrays(self) -> Iterable[Array]:
        """Those that need a shape although each iteration has its own."""
        return ()

    @abstractmethod
    def model_accesses(self) -> tuple[list[Array], list[Array]]:
        """Gives the arrays that a clause copies back, and those free of conflicts. May assume."""

    def pairs_to_test(self, overlaps: Overlaps) -> list[Pair]:
        return overlaps.pairs

    def is_open(self) -> bool:
        """Whether nothing has been found that conditions and promises could not settle."""
        return True

    def is_whole(self) -> bool:
        """Whether the SCoP covers all that the loop does, so that a guard is worth having."""
        return True

    @abstractmethod
    def result(self, checks: AliasChecks, guard: GuardConditions) -> _T: ...
