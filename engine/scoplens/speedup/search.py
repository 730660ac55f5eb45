"""Chooses the fixes to try, the hottest loop's first, and keeps those that prove faster.

Threads and new orders come first, from the outside in. A loop with much of the time is tried alone.
The others are tried together, since the gain of each would drown in the noise, and are split only
if that disappoints. Then come the fixes that speed up one thread.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from scoplens.results.changes import Action
from scoplens.results.speedups import AttemptOutcome, FixAttempt
from scoplens.speedup.budget import TimeBudget
from scoplens.speedup.patches import Patcher, PatchStep, ProjectPatch
from scoplens.speedup.racing import CONFIRMING_ROUNDS, Racer
from scoplens.speedup.significance import Standing
from scoplens.speedup.sites import HotSite
from scoplens.speedup.workload import BuiltProgram, PatchFailure, ProgramWorkload, TooSlow

LEAST_GAIN = 1.02
_LEAST_GAIN_OF_A_LARGER_DIFF = 1.05
_MAJOR = 0.25
"""The part of the present time from which a loop is tried alone."""
_MEASURABLE = 0.04
_DISAPPOINTING = 0.2
"""The part of their loops' time below which threads save too little. Two could save half."""
_CLEARLY_SLOWER = 0.8
_OUTER_ACTIONS = (Action.OPTIMIZE, Action.PARALLELIZE)
_OUTCOMES = {Standing.FASTER: AttemptOutcome.KEPT, Standing.SLOWER: AttemptOutcome.SLOWER}


@dataclass(frozen=True, slots=True)
class Contender:
    patch: ProjectPatch
    program: BuiltProgram
    gain: float = 1
    """Over the original, as the races so far have it."""


class FixSearch:
    def __init__(
        self,
        workload: ProgramWorkload,
        patcher: Patcher,
        racer: Racer,
        budget: TimeBudget,
        threads: int,
    ) -> None:
        self._workload, self._patcher, self._racer = workload, patcher, racer
        self._budget, self._threads = budget, threads
        self.winners = [Contender(ProjectPatch(), workload.original)]
        """Each has beaten the one before it."""
        self.attempts: dict[PatchStep, FixAttempt] = {}
        self._tried: set[Hashable] = set()
        self._failed: set[Hashable] = set()
        self._reserve()

    def run(self, sites: Sequence[HotSite]) -> None:
        """Raises `OutOfTime`, or `PatchFailure` if the last winner goes wrong after all."""
        roots = [each for each in sites if each.outer is None]
        self._from_the_outside(roots)
        warm = [each for each in sites if each.loop.share >= _MEASURABLE]
        for action in (Action.OPTIMIZE, Action.HOIST, Action.SIMD):
            untried = (each for each in warm if PatchStep(each, action) not in self.attempts)
            suited = [each for each in untried if self._is_open(self._best.patch, each, action)]
            if action is Action.HOIST:
                suited = [each for each in suited if each.has_own_work]
                suited = [each for each in suited if not set(each.around) & set(suited)]
            self._for_one_thread(suited, action)

    @property
    def _best(self) -> Contender:
        return self.winners[-1]

    def _from_the_outside(self, sites: Sequence[HotSite]) -> None:
        waiting, minor, failed = list(sites), list[HotSite](), list[HotSite]()
        while waiting or any(self._is_major(e) and self._is_new(e) for e in minor):
            waiting += (e for e in minor if self._is_major(e) and self._is_new(e))
            waiting.sort(key=lambda each: each.loop.share)
            minor = [each for each in minor if each not in waiting]
            site = waiting.pop()
            if not any(self._is_open(self._best.patch, site, each) for each in _OUTER_ACTIONS):
                waiting += site.inner if self._best.patch.offset(site) is not None else ()
            elif not self._is_major(site):
                minor.append(site)
            elif not any(self._with(self._best.patch, site, each) for each in _OUTER_ACTIONS):
                waiting += site.inner
            elif not self._settle([site]):
                (minor if self._is_promising([site]) else failed).append(site)
        self._together(sorted(minor, key=lambda each: -each.loop.share))
        minor = [e for e in minor if all(step.site is not e for step in self._best.patch.steps)]
        if failed and not self._all_on_threads([*failed, *minor]):
            inner = [each for site in failed for each in site.inner]
            self._from_the_outside([*inner, *filter(self._is_new, minor)])

    def _all_on_threads(self, group: Sequence[HotSite]) -> bool:
        """Loops that share arrays may gain only together, as the data then stays with its core."""
        base = self._best
        if len(group) > 1:
            self._challenge(base, self._covered(base.patch, group, [Action.PARALLELIZE]))
        return self._best is not base

    def _together(self, group: Sequence[HotSite]) -> None:
        if self._weight(group) < _MEASURABLE or self._settle(group):
            return
        if not self._is_promising(group):  # The gain of a part would be harder still to prove.
            for part in _parts(group):
                self._together(part)

    def _settle(self, group: Sequence[HotSite]) -> bool:
        """Tries the ways to fix these loops against each other. Returns whether one is kept."""
        base, weight = self._best, self._weight(group)
        for patch in sorted(self._ways(base.patch, group), key=lambda each: each.size):
            self._challenge(base, patch)
        if self._best is base:
            return False
        if self._threads > 1 and _disappoints(self._best.gain / base.gain, weight):
            # An outer loop may have too few iterations, or one of several fixes may do harm.
            parts, kept = [e for e in _parts(group) if self._weight(e) >= _MEASURABLE], self._best
            for part in parts:
                self._challenge(base, self._covered(base.patch, part, _OUTER_ACTIONS))
                if self._best is not kept:
                    for other in (each for each in parts if each is not part):
                        self._together(other)
                    break
        return True

    def _ways(self, base: ProjectPatch, group: Sequence[HotSite]) -> Iterator[ProjectPatch]:
        """A new order may be that of a loop, or of those inside it."""
        yield self._covered(base, group, [Action.PARALLELIZE])
        yield self._covered(base, group, _OUTER_ACTIONS)
        inside = self._covered(base, [e for site in group for e in site.inner], [Action.OPTIMIZE])
        if inside is not base:
            yield self._covered(inside, group, [Action.PARALLELIZE])

    def _for_one_thread(self, group: Sequence[HotSite], action: Action) -> None:
        base = self._best
        standing = self._challenge(base, self._extended(base.patch, group, action))
        if standing is Standing.SLOWER and len(group) > 1:
            for part in _parts(group):
                self._for_one_thread(part, action)

    def _covered(
        self, patch: ProjectPatch, sites: Sequence[HotSite], actions: Sequence[Action]
    ) -> ProjectPatch:
        """With the first action that applies to each loop, or else with those of its inner ones."""
        for site in sites:
            made = next(filter(None, (self._with(patch, site, each) for each in actions)), None)
            patch = made or self._covered(patch, site.inner, actions)
        return patch

    def _extended(
        self, patch: ProjectPatch, sites: Sequence[HotSite], action: Action
    ) -> ProjectPatch:
        for site in sites:
            patch = self._with(patch, site, action) or patch
        return patch

    def _with(self, patch: ProjectPatch, site: HotSite, action: Action) -> ProjectPatch | None:
        if not self._is_open(patch, site, action):
            return None
        self._budget.demand(2 * self._best.program.usual_seconds)
        step = PatchStep(site, action)
        if step not in self.attempts:
            self._budget.tell(f"Making '{action}' for {site}")
        made = self._patcher.extended(patch, step)
        if isinstance(made, ProjectPatch):
            self.attempts.setdefault(step, FixAttempt(action, AttemptOutcome.UNMEASURED))
            return made
        self.attempts.setdefault(step, FixAttempt(action, AttemptOutcome.REFUSED, reason=made))
        return None

    def _is_open(self, patch: ProjectPatch, site: HotSite, action: Action) -> bool:
        if action not in site.actions or patch.offset(site) is None:
            return False
        earlier = self.attempts.get(PatchStep(site, action))
        if earlier and earlier.outcome is AttemptOutcome.FAILED:
            return False
        shared = {each.site for each in patch.steps if each.action in _OUTER_ACTIONS}
        if action is Action.PARALLELIZE:
            is_free = self._threads > 1 and shared.isdisjoint((site, *site.around))
            return is_free and not self._is_too_fine(site)
        if action is Action.OPTIMIZE:
            return all(e.loop.function != site.loop.function for e in shared & {site, *site.around})
        return action is Action.HOIST or site not in shared

    def _is_too_fine(self, site: HotSite) -> bool:
        """If threads slow a loop down, they will not pay further in, unless its atomics did it."""
        for outer in site.around:
            tried = self.attempts.get(PatchStep(outer, Action.PARALLELIZE))
            if tried and tried.outcome is AttemptOutcome.SLOWER and tried.together == 1:
                reductions = outer.report.reductions if outer.report else ()
                is_clear = (tried.gain or 0) < _CLEARLY_SLOWER
                if is_clear and (site.is_innermost or all(e.is_variable for e in reductions)):
                    return True
        return False

    def _challenge(self, base: Contender, patch: ProjectPatch) -> Standing | None:
        """Races a patch that extends `base` against the best, and keeps it if it wins."""
        best = self._best
        if patch.key in self._tried or patch.key == best.patch.key or patch is base.patch:
            return None
        self._tried.add(patch.key)
        steps = patch.steps[len(base.patch.steps) :]
        self._budget.tell(f"Trying {_in_words(steps)}")
        try:
            program = self._checked(patch)
        except TooSlow as stop:
            self._budget.tell(f"  slower: {stop}")
            for step in (each for each in steps if each not in best.patch.steps):
                slower = FixAttempt(step.action, AttemptOutcome.SLOWER, None, len(steps), str(stop))
                self.attempts[step] = slower
            return Standing.SLOWER
        except PatchFailure as failure:
            self._failed.add(patch.key)
            return self._challenge(base, self._without_culprits(base.patch, steps, failure))
        is_larger = best is not base and patch.size > best.patch.size
        try:
            least = _LEAST_GAIN_OF_A_LARGER_DIFF if is_larger else LEAST_GAIN
            heat = self._racer.race(best.program, program, least)
        except PatchFailure as failure:
            if failure.program is not program:
                raise
            for step in (each for each in steps if each not in best.patch.steps):
                self._fail(step, failure)
            return None
        outcome = _OUTCOMES.get(heat.standing, AttemptOutcome.NO_GAIN)
        gain = heat.gain * best.gain / base.gain
        if outcome is AttemptOutcome.KEPT:
            self.winners.append(Contender(patch, program, heat.gain * best.gain))
            self._reserve()
        told = {AttemptOutcome.KEPT: "kept", AttemptOutcome.SLOWER: "slower"}
        self._budget.tell(f"  {heat.gain:.2f} times as fast: {told.get(outcome, 'no clear gain')}")
        for step in steps:
            if outcome is AttemptOutcome.KEPT or step not in best.patch.steps:
                attempt = FixAttempt(step.action, outcome, gain, len(steps))
                if outcome is not AttemptOutcome.KEPT and best is not base and gain > LEAST_GAIN:
                    attempt = replace(attempt, outcome=AttemptOutcome.DROPPED)
                self.attempts[step] = attempt
        return heat.standing

    def _checked(self, patch: ProjectPatch) -> BuiltProgram:
        """Built and run once."""
        self._budget.demand(4 * self._best.program.usual_seconds)
        try:
            program = self._workload.built(patch.texts, self._best.program)
        finally:
            self._budget.demand(3 * self._best.program.usual_seconds)
        self._workload.run(program, self._best.program)
        return program

    def _without_culprits(
        self, base: ProjectPatch, steps: Sequence[PatchStep], failure: PatchFailure
    ) -> ProjectPatch:
        """Bisects steps that fail together. Those that change rounding are the likeliest."""
        if len(steps) == 1:
            self._fail(steps[0], failure)
            return base
        parts = [[each for each in steps if _rounds(each) == kind] for kind in (False, True)]
        if not all(parts):
            parts = [list(steps[: len(steps) // 2]), list(steps[len(steps) // 2 :])]
        for part in parts:
            patch = base
            for step in part:
                patch = self._with(patch, step.site, step.action) or patch
            try:
                if patch.key in self._failed:
                    raise failure
                self._checked(patch)
                base = patch
            except TooSlow:
                base = patch  # That is for its race to find.
            except PatchFailure as narrower:
                base = self._without_culprits(base, part, narrower)
        return base

    def _fail(self, step: PatchStep, failure: PatchFailure) -> None:
        self._budget.tell(f"  {_in_words([step])} fails: {failure}")
        self.attempts[step] = FixAttempt(step.action, AttemptOutcome.FAILED, reason=str(failure))

    def _reserve(self) -> None:
        seconds = self._workload.original.usual_seconds + self._best.program.usual_seconds
        self._budget.reserved = CONFIRMING_ROUNDS * seconds

    def _weight(self, sites: Sequence[HotSite]) -> float:
        """Their part of the time that the program now takes."""
        return min(sum(each.loop.share for each in sites) * self._best.gain, 1)

    def _is_major(self, site: HotSite) -> bool:
        return self._weight([site]) >= _MAJOR

    def _is_new(self, site: HotSite) -> bool:
        return all(step.site is not site for step in self.attempts)

    def _is_promising(self, group: Sequence[HotSite]) -> bool:
        """Whether their fixes seemed to gain what they should, and only the noise was too great."""
        gains = (each.gain for step, each in self.attempts.items() if step.site in group)
        return any(each and not _disappoints(each, self._weight(group)) for each in gains)


def _disappoints(gain: float, weight: float) -> bool:
    return 1 - 1 / gain < _DISAPPOINTING * weight


def _parts(group: Sequence[HotSite]) -> list[Sequence[HotSite]]:
    """Two halves by time; or for one loop, those inside it."""
    if len(group) == 1:
        return [group[0].inner]
    sums = list(accumulate(each.loop.share for each in group))
    cut = min(range(1, len(group)), key=lambda at: abs(sums[at - 1] - sums[-1] / 2))
    return [group[:cut], group[cut:]]


def _rounds(step: PatchStep) -> bool:
    reports = filter(None, (each.report for each in step.site.walk()))
    return any(reduction.reassociates for each in reports for reduction in each.reductions)


def _in_words(steps: Sequence[PatchStep]) -> str:
    if len(steps) == 1:
        return f"'{steps[0].action}' at {steps[0].site}"
    actions = " and ".join(dict.fromkeys(f"'{each.action}'" for each in steps))
    return f"{actions} at {steps[0].site} and {len(steps) - 1} more"
