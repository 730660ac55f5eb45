"""Says what came of each hot loop, and why one is left as it is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from scoplens.fixes.context import PARALLEL
from scoplens.results.changes import Action
from scoplens.results.speedups import AttemptOutcome, FixAttempt, TriedLoop
from scoplens.speedup.copying import ProjectCopy
from scoplens.speedup.patches import ONLY_THREADS, PatchStep, ProjectPatch
from scoplens.speedup.sites import HotSite

_NOT_RUN = (AttemptOutcome.REFUSED, AttemptOutcome.UNMEASURED)
_UNTRIED = "The search ended before its turn."


def rows(
    sites: Sequence[HotSite],
    attempts: Mapping[PatchStep, FixAttempt],
    patch: ProjectPatch,
    copy: ProjectCopy,
    is_complete: bool,
) -> Iterator[TriedLoop]:
    """A loop inside a parallel or a rewritten one is listed only for a fix of its own."""
    whole = {e.site for e in patch.steps if e.action in (Action.PARALLELIZE, Action.OPTIMIZE)}
    for site in sites:
        own = [
            _final(attempt, step in patch.steps, str(copy.top))
            for step, attempt in attempts.items()
            if step.site is site and attempt.reason != ONLY_THREADS
        ]
        is_inside = not whole.isdisjoint(site.around)
        if is_settled := is_inside or site in whole:
            own = [each for each in own if each.outcome not in _NOT_RUN]
        promise = None if is_inside else site.promise
        if not (own or promise) and (is_inside or any(map(_is_parallel, site.around))):
            continue
        obstacle = None if is_settled else _obstacle(site, own, patch, is_complete)
        yield TriedLoop(
            copy.original(site.loop.path),
            site.loop.position,
            site.loop.function,
            site.loop.share,
            site.report,
            tuple(own),
            obstacle and obstacle.replace(str(copy.top), ""),
            promise,
        )


def _is_parallel(site: HotSite) -> bool:
    return site.report is not None and site.report.verdict in PARALLEL


def _final(attempt: FixAttempt, is_in_patch: bool, top: str) -> FixAttempt:
    if attempt.outcome is AttemptOutcome.KEPT and not is_in_patch:
        return replace(attempt, outcome=AttemptOutcome.DROPPED)
    return replace(attempt, reason=attempt.reason.replace(top, ""))


def _obstacle(
    site: HotSite, attempts: Sequence[FixAttempt], patch: ProjectPatch, is_complete: bool
) -> str | None:
    if site.obstacle and any(each.outcome is AttemptOutcome.KEPT for each in attempts):
        return None
    if site.obstacle or site.report is None:
        return site.obstacle or _UNTRIED
    if patch.offset(site) is None and Action.OPTIMIZE in (each.action for each in patch.steps):
        return None  # It was rewritten together with the nest beside it.
    if not _is_parallel(site):
        return site.report.summary
    for attempt in (each for each in attempts if each.action is Action.PARALLELIZE):
        if attempt.reason and attempt.outcome is not AttemptOutcome.SLOWER:
            lead = (
                "It gets no threads" if attempt.outcome is AttemptOutcome.REFUSED else "On threads"
            )
            return f"{lead}: {attempt.reason.rstrip('.')}."
    if any(each.outcome is AttemptOutcome.KEPT for each in attempts):
        return None
    if any(each.outcome not in _NOT_RUN for each in attempts):
        return "It is parallel, but no fix proved to be worth keeping."
    return "It is parallel, but no gain could be measured." if is_complete else _UNTRIED
