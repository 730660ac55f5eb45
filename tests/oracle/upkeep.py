"""Checks `stale-fix`, `revert` and `refresh` on a file of fixes, some of which have been edited."""

import re
from dataclasses import dataclass, replace

from scoplens.results.changes import Action, FixRequest
from scoplens.results.reports import Code, Severity
from tests.oracle import native
from tests.oracle.findings import Fault
from tests.oracle.program import Change, Copy, Program, Subject
from tests.oracle.verdicts import analyze, changed_by, crash
from tests.oracle.versions import Version

UNRECORDED = (Action.RESTRICT, Action.REPAIR)
"""What these write is the user's own text from then on."""


@dataclass(frozen=True)
class Case:
    program: Program
    change: Change | None
    piece: str
    """The program after its fix and the change."""
    disagreement: Fault | None = None
    """If there is one, only `stale-fix` excuses it. If not, that must not appear."""
    is_reformatted: bool = False


def check(batch, fixed, cases, found, comparison):
    """With the `Comparison` of the edited programs, the stale fixes are refreshed too."""
    upkeep = _Upkeep(fixed, cases, found)
    try:
        stale = upkeep.check_warnings()
        if fixed.action not in UNRECORDED:
            upkeep.check_revert(batch)
            if stale and comparison:
                upkeep.check_refresh(stale, comparison)
    except Exception as error:
        found.add(crash(error, f"{fixed.action}-upkeep"))


class _Upkeep:
    def __init__(self, fixed, cases, found):
        self.action, self.found = fixed.action, found
        self.cases = {case.program.seed: case for case in cases}
        pieces = {seed: case.piece for seed, case in self.cases.items()}
        self.version = fixed.version.having(pieces).only(self.cases)

    def _fault(self, kind, seed, words, version=None):
        change, text = self.cases[seed].change, (version or self.version).functions(seed)
        detail = f"{change}: {words}\n{text}" if change else f"{words}\n{text}"
        self.found.add(Fault(f"{self.action}-{kind}", seed, detail, change=change))

    def check_warnings(self):
        """Returns the programs that are rightly said to be stale."""
        warnings, stale = _warnings(self.version), set()
        for seed, case in self.cases.items():
            warning = _staleness(warnings[seed])
            if case.disagreement and warning:
                self.found.counts[f"warned {case.change.subject}"] += 1
                stale.add(seed)
            elif case.disagreement:
                self.found.add(case.disagreement)
            elif warning and case.change and retypes_helper(case.program, case.change):
                # It is not refreshed, since the comparison is for another change.
                self.found.counts[f"warned {case.change.subject}"] += 1
            elif case.change or case.is_reformatted:
                self.found.counts["quiet changed" if case.change else "quiet reformatted"] += 1
                if warning:
                    subject = case.change.subject if case.change else "reformatting"
                    self._fault(f"needlessly-stale-after-{subject}", seed, warning.message)
            else:
                self.found.counts["quiet fresh"] += 1
                # A program's own directive may race.
                if "#pragma" not in case.program.text:
                    warning = next(iter(warnings[seed]), None)
                if warning:
                    self._fault(f"draws-{warning.code}", seed, warning.message)
        return stale

    def check_revert(self, batch):
        original = Version.of(batch.text, batch.lines)
        edited = {
            seed: case.change.applied(original.pieces[seed])
            for seed, case in self.cases.items()
            if case.change and case.change.copy is not Copy.DERIVED
        }
        wanted = Version.of(original.having(edited).only(self.cases).text, self.cases_in_order)
        reverted = Version.of(self._after(Action.REVERT).text.decode(), self.cases_in_order)
        for seed, case in self.cases.items():
            texts = (reverted.pieces[seed], wanted.pieces[seed])
            if case.is_reformatted:
                texts = ("".join(text.split()) for text in texts)
            self.found.counts["reverted"] += 1
            if len(set(texts)) > 1:
                words = f"revert gives\n{reverted.pieces[seed].strip()}\nfor"
                self._fault("revert-differs", seed, words)

    @property
    def cases_in_order(self):
        return [seed for seed in self.version.pieces if seed in self.cases]

    def check_refresh(self, stale, comparison):
        """It may refuse, with a reason: the edited loop need not allow the fix."""
        change = self._after(Action.REFRESH)
        notes = "\n".join((*change.notes, *change.skipped))
        lines = re.findall(r"fix on line (\d+) cannot", notes)
        refused = stale & {self.version.seed_at(int(line)) for line in lines}
        seeds = stale - refused
        self.found.counts.update({"refreshed": len(seeds), "refresh refused": len(refused)})
        if not seeds:
            return
        version = Version.of(change.text.decode(), self.cases_in_order).only(seeds)
        for seed, warnings in _warnings(version).items():
            if warning := _staleness(warnings):
                self._fault("refresh-stays-stale", seed, warning.message, version)
        entries = comparison.entries(self.action, version, seeds)
        for fault in comparison.faults(self.action, version, entries, [native.REVERSED]):
            if fault.seed is None:
                self.found.add(replace(fault, kind=f"{self.action}-refresh-{fault.kind}"))
            else:
                self._fault(f"refresh-{fault.kind}", fault.seed, fault.detail, version)

    def _after(self, action):
        return changed_by(self.version.text, FixRequest(action))


def _warnings(version):
    found = {seed: [] for seed in version.pieces}
    for remark in analyze(version.text).remarks:
        if remark.severity in (Severity.WARNING, Severity.ERROR):
            found[version.seed_at(remark.span.start.line)].append(remark)
    return found


def retypes_helper(program, change):
    """No guard tests the types in a helper, so the fix is proven again."""
    helpers = "".join(re.findall(r"(?ms)^static [^;{]*\) \{.*?^\}", program.text))
    names = (name for old, _ in change.edits for name in re.findall(r"\w+_\d+", old))
    return change.subject is Subject.NAMED_TYPE and any(name in helpers for name in names)


def _staleness(warnings):
    return next((remark for remark in warnings if remark.code is Code.STALE_FIX), None)
