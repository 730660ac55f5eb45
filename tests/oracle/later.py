"""Changes each program after its fix, as a user would. The two must agree, or a warning appear."""

import random
import re
from dataclasses import dataclass, replace
from enum import Enum
from itertools import zip_longest

from scoplens.results.changes import Action
from tests.oracle import native, upkeep
from tests.oracle.program import NAMED, Batch, Subject, group
from tests.oracle.versions import Version, changed, reformatted

_FOLDED = "invalid controlling predicate"
"""gcc's error for a directive on `j < 0u`, of which `stale-fix` must warn."""


class Depth(Enum):
    """The share of the fixes that are analysed again although nothing speaks against them.

    That costs more than making them.
    """

    SAMPLED = 0.15
    THOROUGH = 1


def depth_of(fault):
    """What it takes to find the fault again."""
    is_later = re.search("-(after|draws|revert|refresh|upkeep)-", fault.kind)
    return Depth.THOROUGH if is_later else None


@dataclass(frozen=True)
class Fixed:
    """What one action made of a batch."""

    action: Action
    version: Version
    seeds: frozenset
    """The programs that it changed, and that then gave the right results."""


def check_changes(batch, fixes, compare, found, depth):
    """`compare` makes the `Comparison` of a batch."""
    programs = [p for p in batch.programs if any(p.seed in fixed.seeds for fixed in fixes)]
    named = [[(p, each) for each in p.changes if each.subject in NAMED] for p in programs]
    edits = [(p, each) for p in programs for each in p.changes if each.subject not in NAMED]
    for changes in zip_longest(*named):
        trial = _Trial(filter(None, changes), compare, found)
        for fixed in fixes:
            for seed, fault in trial.disagreements(fixed).items():
                if upkeep.retypes_helper(*trial.changes[seed]) or _FOLDED in fault.detail:
                    case = upkeep.Case(*trial.changes[seed], trial.piece(fixed, seed), fault)
                    upkeep.check(batch, fixed, [case], found, None)
                else:
                    found.add(fault)
    trial = _Trial(edits, compare, found)
    edited = trial.dealt(fixes, depth)
    for turn, fixed in enumerate(fixes, group(batch.programs[0].seed)):
        faults = trial.disagreements(replace(fixed, seeds=edited[fixed.action]))
        cases = [
            upkeep.Case(*trial.changes[seed], trial.piece(fixed, seed), fault)
            for seed, fault in faults.items()
        ]
        taken = {case.program.seed for case in cases}
        for program in programs:
            dice = random.Random(f"{program.seed}/{fixed.action}")
            is_sampled = dice.random() < depth.value
            if is_sampled and program.seed in fixed.seeds - taken:
                cases.append(_harmless(program, fixed.version.pieces[program.seed], dice))
        if cases:
            refreshes = depth is Depth.THOROUGH or turn % 3 == 0
            upkeep.check(batch, fixed, cases, found, trial.comparison if refreshes else None)


def _harmless(program, piece, dice):
    """A fix that must draw no warning: as it is, reformatted, or with another constant or type."""
    subjects = (Subject.CONSTANT, Subject.NAMED_TYPE)
    change = next((each for each in program.changes if each.subject in subjects), None)
    match dice.choice(("fresh", "reformatted", "changed", "changed")):
        case "reformatted":
            return upkeep.Case(program, None, reformatted(piece), is_reformatted=True)
        case "changed" if change and (new := changed(piece, change)):
            return upkeep.Case(program, change, new)
    return upkeep.Case(program, None, piece)


class _Trial:
    """One change for each of some programs. The fixes of every action share its inputs."""

    def __init__(self, changes, compare, found):
        self.changes = {program.seed: (program, change) for program, change in changes}
        self.counts = found.counts
        programs = [program.after(change) for program, change in self.changes.values()]
        self.comparison = compare(Batch(programs)) if programs else None

    def piece(self, fixed, seed):
        """None if the change cannot be made to that fix."""
        change = self.changes[seed][1]
        # A repaired directive stays the user's own, to keep true in an edit.
        if seed not in fixed.seeds or (
            fixed.action is Action.REPAIR and change.subject not in NAMED
        ):
            return None
        return changed(fixed.version.pieces[seed], change)

    def dealt(self, fixes, depth):
        """For each action, the programs to change. In a sample, each goes to one action."""
        seeds = {fixed.action: set() for fixed in fixes}
        for seed in self.changes:
            actions = [fixed.action for fixed in fixes if self.piece(fixed, seed)]
            if actions and depth is Depth.SAMPLED:
                actions = [random.Random(seed).choice(actions)]
            for action in actions:
                seeds[action].add(seed)
        return seeds

    def disagreements(self, fixed):
        action = fixed.action
        pieces = {seed: piece for seed in self.changes if (piece := self.piece(fixed, seed))}
        if not pieces:
            return {}
        version = fixed.version.having(pieces)
        entries = self.comparison.entries(action, version, pieces)
        faults = {}
        for fault in self.comparison.faults(action, version, entries, [native.REVERSED]):
            if fault.seed is None:
                raise native.BuildFailed(fault.detail)
            change = self.changes[fault.seed][1]
            faults[fault.seed] = replace(
                fault,
                kind=f"{action}-wrong-after-{change.subject}",
                detail=f"{change}: {fault.detail}\n{version.functions(fault.seed)}",
                change=change,
            )
        for seed in {self.comparison.seeds[entry] for entry in entries}:
            subject = self.changes[seed][1].subject
            self.counts[f"tried {subject}"] += 1
            self.counts[f"agreed {subject}"] += seed not in faults
        return faults
