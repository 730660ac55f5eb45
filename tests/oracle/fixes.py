"""Applies each action to a batch, and compares what the builds compute with the original."""

import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from scoplens import api
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options
from scoplens.results.reports import Code
from tests.oracle import native
from tests.oracle.checks.directives import clauses_are_true, directives, race
from tests.oracle.findings import Fault, Findings
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine
from tests.oracle.interpreter.parser import parse
from tests.oracle.program import prelude
from tests.oracle.verdicts import analyze, crash, source

FIXES = (
    Action.PARALLELIZE,
    Action.SIMD,
    Action.RESTRICT,
    Action.HOIST,
    Action.REPAIR,
    Action.OPTIMIZE,
)
"""The actions that apply to code which no fix has touched."""


def fix(text, action):
    return api.fix(source(text), Options(), FixRequest(action, min_work=0)).text.decode()


def check_fixes(batch, actions=FIXES, fix=fix):
    with TemporaryDirectory(prefix="oracle-") as folder:
        comparison = _Comparison(batch, Path(folder), fix)
        for action in actions:
            comparison.check(action)
    return comparison.found


class _Comparison:
    def __init__(self, batch, folder, fix):
        self.batch = batch
        self.fix = fix
        self.found = Findings()
        self.units = {program.seed: batch.parse(program) for program in batch.programs}
        self.driver = native.Driver(batch, self.units, folder)
        self.seeds, self.racy, traced = {}, set(), {}
        for program in batch.programs:
            own = list(directives(self.units[program.seed]))
            for entry, machine in _defined_runs(self.units[program.seed], program.entries):
                if all(clauses_are_true(machine, entry, directive) for directive in own):
                    self.seeds[entry], traced[entry] = program.seed, machine.outcome
                    self.racy.update(entry for directive in own if race(machine, directive))
        self.expected = self.driver.run(batch.text, native.REFERENCE, list(traced))
        for entry, outcome in traced.items():
            if words := native.difference(outcome, self.expected[entry]):
                self.found.add(Fault("interpreter", self.seeds[entry], f"under gcc {words}", entry))

    def check(self, action):
        if action is Action.REPAIR and "#pragma" not in self.batch.text:
            return
        # Callers are shown for some programs, so that `restrict` has calls that it must respect.
        shown = [p for p in self.batch.programs if action is Action.RESTRICT and p.seed % 3 == 0]
        callers = "".join(program.harness for program in shown)
        try:
            text = self.fix(self.batch.text + callers, action).removesuffix(callers)
        except Exception as error:
            self.found.add(crash(error, action))
            return
        before = self._split(self.batch.text)
        changed = {seed: own for seed, own in self._split(text).items() if own != before[seed]}
        self.found.counts[f"changed by {action}"] += len(changed)
        entries = [entry for entry, seed in self.seeds.items() if seed in changed]
        if action is Action.REPAIR and entries:
            entries = self._repaired(changed, entries)
        else:
            entries = [entry for entry in entries if entry not in self.racy]
        if action is Action.RESTRICT:
            entries = self._keeping_restrict(changed, entries, shown)
        self.found.counts["outputs compared"] += len(entries)
        for build in native.builds() if changed else ():
            self._compare(action, text, build, entries)

    def _split(self, text):
        """The text of each program, which ends with the first unindented `}` of its kernel."""
        head = self.batch.prelude
        parts, start = {}, len(head) if text.startswith(head) else 0
        for program in self.batch.programs:
            kernel = re.compile(rf" kernel_{program.seed}\(.*?\n\}}\n", re.DOTALL)
            end = kernel.search(text, start).end()
            parts[program.seed], start = text[start:end], end
        return parts

    def _reruns(self, changed, entries):
        """Traces the changed text, for the actions that only add qualifiers and clauses."""
        for program in self.batch.programs:
            if program.seed in changed:
                text = changed[program.seed] + program.harness
                unit = parse(prelude(text) + text)
                yield from _defined_runs(unit, [e for e in program.entries if e in entries])

    def _repaired(self, changed, entries):
        """The inputs on which no race is left. Where one is, the engine must still doubt."""
        kept, racing = [], {}
        for entry, machine in self._reruns(changed, entries):
            if any(race(machine, directive) for directive in directives(machine.unit)):
                racing[self.seeds[entry]] = entry
            else:
                kept.append(entry)
        doubts = (Code.DATA_RACE, Code.UNVERIFIED_DIRECTIVE)
        for seed, entry in racing.items():
            remarks = analyze(prelude(changed[seed]) + changed[seed]).remarks
            if not any(remark.code in doubts for remark in remarks):
                self.found.add(Fault("repair-leaves-race", seed, changed[seed], entry))
        return kept

    def _keeping_restrict(self, changed, entries, shown):
        kept = [entry for entry, _ in self._reruns(changed, entries)]
        for program in self.batch.programs:
            for entry, given in zip(program.entries, program.inputs, strict=True):
                if entry in entries and entry not in kept and (given.disjoint or program in shown):
                    detail = f"a call breaks the promise in\n{changed[program.seed]}"
                    self.found.add(Fault("restrict-broken", program.seed, detail, entry))
        return kept

    def _compare(self, action, text, build, entries):
        try:
            outcomes = self.driver.run(text, build, entries)
        except native.BuildFailed as error:
            self.found.add(Fault(f"{action}-does-not-build", None, f"{build}: {error}"))
            return
        differing = self._differing(outcomes)
        if differing and action is not Action.REPAIR:
            # A compiler's own fault shows in the original too.
            blameless = self._differing(self.driver.run(self.batch.text, build, list(differing)))
            self.found.counts["compilers disagree"] += len(blameless)
            differing = {entry: differing[entry] for entry in differing if entry not in blameless}
        for entry, words in differing.items():
            seed = self.seeds[entry]
            kind = "crashes" if isinstance(outcomes[entry], str) else "changes-results"
            detail = f"with {build}, {words}:\n{self._split(text)[seed]}"
            self.found.add(Fault(f"{action}-{kind}", seed, detail, entry))

    def _differing(self, outcomes):
        words = {
            entry: native.difference(self.expected[entry], outcomes[entry]) for entry in outcomes
        }
        return {entry: said for entry, said in words.items() if said}


def _defined_runs(unit, entries):
    for entry in entries:
        with suppress(Undefined):
            machine = Machine(unit).run(entry)
            if not machine.aborted:
                yield entry, machine
