"""Finds a witness in a trial run, for a loop whose model proves neither answer.

    for (i = 0; i < n; i++)
      if (a[i] > limit) kept[count++] = a[i];   // no iteration *surely* writes `count`

Not every dependence in a run makes a loop sequential. Those are passed over that a private copy, a
reduction or a condition could remove.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import gcd

from scoplens.analysis.findings import Judgement, Sharing, SharingKind
from scoplens.analysis.trial_wording import TrialMeeting, position_of, worded_witness
from scoplens.evolution.program import Program
from scoplens.evolution.trace import Access, Trace
from scoplens.ir.control_flow import NaturalLoop
from scoplens.ir.program import Instruction, Integer
from scoplens.limits import MOST_TRIAL_STEPS
from scoplens.results.places import Position
from scoplens.results.reports import Code, Verdict, Witness
from scoplens.trials.inputs import RECIPES, InputScalar
from scoplens.trials.memory import Storage
from scoplens.trials.running import Passage, TrialAccess, TrialRun

_MOST_CELLS = 256
"""Of one access. An object with a longer one is not looked at."""
_UNSETTLED = (SharingKind.UNPROVEN, SharingKind.DEPENDENT)

_Cell = tuple[Storage, int]
_Where = tuple[Instruction, Position | None]
"""An instruction, and the call in the analysed function that leads to it."""


class Trials:
    """The runs of one function. Each is made when a loop first needs it, and serves all."""

    def __init__(self, program: Program, trace: Trace) -> None:
        self._program, self._trace = program, trace
        self._made: list[TrialRun] = []

    def _all(self) -> Iterator[TrialRun]:
        yield from self._made
        for recipe in RECIPES[len(self._made) :]:
            left = MOST_TRIAL_STEPS - sum(each.steps for each in self._made)
            self._made.append(TrialRun(self._program, self._trace.function, recipe, left))
            yield self._made[-1]

    def settled(self, judgement: Judgement) -> Judgement:
        if not self._is_worth_trying(judgement):
            return judgement
        loop, sieve = judgement.loop, _Sieve(judgement)
        for trial in self._all():
            for passage in trial.passages:
                is_own = passage.cycle.header.terminator is loop.site.instruction
                if is_own and (meeting := sieve.first_meeting(trial, passage)):
                    witness = worded_witness(self._trace, loop, trial, passage, meeting)
                    return _with_witness(judgement, witness, _where(meeting.earlier))
        return judgement

    def _is_worth_trying(self, judgement: Judgement) -> bool:
        """A run knows nothing of promises, and might break one."""
        if judgement.verdict is not Verdict.UNKNOWN or judgement.suggested:
            return False
        loop = judgement.loop
        scopes = (each.scope for each in self._trace.promises)
        if any(loop.site.position in each or loop.holds(each.start) for each in scopes):
            return False
        return (
            not judgement.sharings
            or any(each.use in _UNSETTLED for each in judgement.sharings)
            or any(each.code is Code.OPAQUE_CALL for each in judgement.blockers)
        )


def _with_witness(judgement: Judgement, witness: Witness, store: _Where) -> Judgement:
    """The doubts on that variable or array are settled by it."""
    doubts = [
        reason
        for sharing in judgement.sharings
        if store in _places(sharing)
        for reason in sharing.reasons
        if reason.code is Code.ASSUMPTION
    ]
    reasons = [each for each in judgement.reasons if each not in doubts]
    return replace(judgement, verdict=Verdict.SEQUENTIAL, reasons=reasons, trial_witness=witness)


def _places(sharing: Sharing) -> set[_Where]:
    return {_place(each.access) for each in sharing.references}


def _place(access: Access) -> _Where:
    return access.site.instruction, next(iter(access.site.calls), None)


def _where(touch: TrialAccess) -> _Where:
    return touch.instruction, touch.call.position if touch.call else None


class _Sieve:
    """Tells the dependences that count, with the help of what the model has found."""

    def __init__(self, judgement: Judgement) -> None:
        self._calls = {e.position for e in judgement.blockers if e.code is Code.OPAQUE_CALL}
        self._settled: set[_Where] = set()
        """Accesses to what is independent, private, a counter or a reduction."""
        self._carrying: set[_Where] = set()
        """Accesses that are known to be none of these."""
        for sharing in judgement.sharings:
            if sharing.use not in _UNSETTLED:
                self._settled |= _places(sharing)
            elif sharing.updates is not None:
                self._carrying |= _places(sharing) - set(map(_place, sharing.updates))

    def first_meeting(self, trial: TrialRun, passage: Passage) -> TrialMeeting | None:
        """Among the iterations that have run to their end. Flow dependences come first."""
        if len(passage.heads) <= 2:
            return None
        grains = _grains(trial.touches[passage.heads[0] : passage.heads[-1]], passage.cycle)
        written: dict[_Cell, tuple[int, list[TrialAccess]]] = {}
        for number, (start, end) in enumerate(pairwise(passage.heads)):
            found = []
            for cell, touches in _by_cell(trial.touches[start:end], grains).items():
                if cell in written:
                    earlier, before = written[cell]
                    store = next(each for each in reversed(before) if each.writes)
                    if self._counts(trial, store, before, touches):
                        found.append(TrialMeeting((earlier, number), store, touches[0]))
                if any(each.writes for each in touches):
                    written[cell] = number, touches
            if found:
                return min(found, key=lambda each: (each.later.writes, _is_nameless(trial, each)))
        return None

    def _counts(
        self, trial: TrialRun, store: TrialAccess, before: list[TrialAccess], now: list[TrialAccess]
    ) -> bool:
        """`before` and `now` are what two iterations do with one cell."""
        first, storage = now[0], store.storage
        if store.drift != first.drift or _where(store) in self._settled:
            return False
        if storage in trial.states:
            return {position_of(store), position_of(first)} <= self._calls
        if first.writes:
            # Only the caller's memory cannot be made private. `*found = 1` may be a reduction.
            origin = trial.inputs.origins.get(storage)
            is_flag = isinstance(first.instruction.operands[0], Integer)
            return origin is not None and isinstance(origin.source, InputScalar) and not is_flag
        if _where(store) in self._carrying:
            return True
        if storage.slot and storage.slot.tracked:
            return False
        return before[0].writes or _uses_value(before, now)


def _is_nameless(trial: TrialRun, meeting: TrialMeeting) -> bool:
    return meeting.later.storage in trial.blocks


def _uses_value(before: list[TrialAccess], now: list[TrialAccess]) -> bool:
    """Whether some load is no part of an update, since a store never follows it."""
    pairs = (*pairwise(before), *pairwise(now))
    updating = {load.instruction for load, following in pairs if following.writes}
    return any(not each.writes and each.instruction not in updating for each in now)


def _grains(touches: list[TrialAccess], cycle: NaturalLoop) -> dict[Storage, int]:
    """For each shared object that is written, a size of cell that no access cuts."""
    written = dict.fromkeys(each.storage for each in touches if each.writes)
    grains = {
        each: 0
        for each in written
        if not each.slot or (each.slot.variable and not cycle.holds(each.slot.home))
    }
    shared = [each for each in touches if each.storage in grains]
    for touch in shared:
        grains[touch.storage] = gcd(grains[touch.storage], touch.offset, touch.size)
    large = {each.storage for each in shared if each.size > grains[each.storage] * _MOST_CELLS}
    return {storage: grain for storage, grain in grains.items() if grain and storage not in large}


def _by_cell(
    touches: list[TrialAccess], grains: dict[Storage, int]
) -> dict[_Cell, list[TrialAccess]]:
    found: dict[_Cell, list[TrialAccess]] = {}
    for touch in touches:
        if grain := grains.get(touch.storage):
            for offset in range(touch.offset, touch.offset + touch.size, grain):
                found.setdefault((touch.storage, offset), []).append(touch)
    return found
