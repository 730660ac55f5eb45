"""Applies each action to a batch, and compares what the builds compute with the original."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from scoplens.results.changes import Action, FixRequest
from scoplens.results.reports import Code
from tests.oracle import native
from tests.oracle.checks.assumptions import broken_promises
from tests.oracle.checks.directives import clauses_are_true, directives, race
from tests.oracle.comparison import Comparison
from tests.oracle.findings import Fault, Findings
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine
from tests.oracle.interpreter.memory import breaks_type_rules
from tests.oracle.interpreter.parser import parse
from tests.oracle.later import Fixed, check_changes
from tests.oracle.program import prelude
from tests.oracle.verdicts import analyze, changed_by, crash
from tests.oracle.versions import Version, without_comments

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
    return changed_by(text, FixRequest(action, min_work=0)).text.decode()


def check_fixes(batch, actions=FIXES, fix=fix, depth=None):
    """With a `Depth`, each program is then changed."""
    with TemporaryDirectory(prefix="oracle-") as folder:
        found = Findings()

        def compare(batch):
            return TracedComparison(batch, found.counts, Path(mkdtemp(dir=folder)))

        check = _Check(compare(batch), found, fix)
        fixes = [fixed for action in actions if (fixed := check.fixed(action))]
        if depth:
            with found.timed("after changes"):
                check_changes(batch, fixes, compare, found, depth)
    return found


class _Check:
    def __init__(self, comparison, found, fix):
        self.comparison, self.batch = comparison, comparison.batch
        self.found, self.fix = found, fix
        original = Version.of(self.batch.text, self.batch.lines)
        self.originals = {original.functions(seed) for seed in self.batch.lines}
        self.tried = set()
        traced = comparison.expected
        built = comparison.runner.run(self.batch.text, native.REFERENCE, list(traced))
        for entry, outcome in traced.items():
            if words := native.difference(outcome, built[entry]):
                found.add(
                    Fault("interpreter", comparison.seeds[entry], f"under gcc {words}", entry)
                )

    def fixed(self, action):
        if action is Action.REPAIR and "#pragma" not in self.batch.text:
            return None
        # Callers are shown for some programs, so that `restrict` has calls that it must respect.
        shown = [p for p in self.batch.programs if action is Action.RESTRICT and p.seed % 3 == 0]
        callers = "".join(program.caller for program in shown)
        try:
            with self.found.timed(f"in {action}"):
                text = self.fix(self.batch.text + callers, action).removesuffix(callers)
        except Exception as error:
            self.found.add(crash(error, action))
            return None
        version = Version.of(text, self.batch.lines)
        seeds = {seed for seed in self.batch.lines if version.functions(seed) not in self.originals}
        self.found.counts[f"changed by {action}"] += len(seeds)
        entries = self.comparison.entries(action, version, seeds)
        if action is Action.REPAIR:
            self._check_doubts(version, seeds, entries)
        if action is Action.RESTRICT:
            self._check_promises(version, seeds, entries, shown)
        with self.found.timed("in builds and runs"):
            right = self._right(action, version, self._new(version, seeds), entries)
        return Fixed(action, version, right) if right else None

    def _new(self, version, seeds):
        """Where it has no better order, `optimize` writes the code that `parallelize` does."""
        codes = {without_comments(version.functions(seed)): seed for seed in seeds}
        new = frozenset(seed for code, seed in codes.items() if code not in self.tried)
        self.tried |= codes.keys()
        return new

    def _right(self, action, version, seeds, entries):
        entries = [entry for entry in entries if self.comparison.seeds[entry] in seeds]
        build = native.one_build(self.batch.programs[0].seed, FIXES.index(action))
        for fault in self.comparison.faults(action, version, entries, (native.REVERSED, build)):
            text = "" if fault.seed is None else version.functions(fault.seed)
            kind, detail = f"{action}-{fault.kind}", f"{fault.detail}\n{text}"
            self.found.add(replace(fault, kind=kind, detail=detail))
            seeds = frozenset() if fault.seed is None else seeds - {fault.seed}
        return seeds

    def _check_doubts(self, version, seeds, kept):
        """Where an input still races, the engine must still doubt."""
        comparison, doubts = self.comparison, (Code.DATA_RACE, Code.UNVERIFIED_DIRECTIVE)
        racing = {
            comparison.seeds[entry]: entry for entry in comparison.expected if entry not in kept
        }
        for seed in seeds & racing.keys():
            remarks = analyze(version.only([seed]).text).remarks
            if not any(remark.code in doubts for remark in remarks):
                self.found.add(
                    Fault("repair-leaves-race", seed, version.functions(seed), racing[seed])
                )

    def _check_promises(self, version, seeds, kept, shown):
        dropped = self.comparison.expected.keys() - self.comparison.racy - set(kept)
        for program in (program for program in self.batch.programs if program.seed in seeds):
            for entry, given in zip(program.entries, program.inputs, strict=True):
                if entry in dropped and (given.disjoint or program in shown):
                    detail = f"a call breaks the promise in\n{version.functions(program.seed)}"
                    self.found.add(Fault("restrict-broken", program.seed, detail, entry))


class TracedComparison(Comparison):
    """The interpreter says which inputs are defined, and what they compute."""

    def __init__(self, batch, counts, folder):
        super().__init__(batch, counts)
        units = {program.seed: batch.parse(program) for program in batch.programs}
        self.runner = native.Driver(batch, units, folder)
        self.racy = set()
        for program in batch.programs:
            own = list(directives(units[program.seed]))
            for entry, machine in _defined_runs(units[program.seed], program.entries):
                if broken_promises(machine.unit, entry):
                    continue
                if all(clauses_are_true(machine, entry, directive) for directive in own):
                    self.expected[entry] = machine.outcome
                    self.racy.update(entry for directive in own if race(machine, directive))

    def entries(self, action, version, seeds):
        entries = super().entries(action, version, seeds)
        if action is Action.REPAIR:
            entries = [each for each in entries if not self._points_to_a_copy(version, each)]
            return [
                entry
                for entry, machine in self._reruns(version, seeds, entries)
                if not any(race(machine, directive) for directive in directives(machine.unit))
            ]
        entries = [entry for entry in entries if entry not in self.racy]
        if action is Action.RESTRICT:
            return [entry for entry, _ in self._reruns(version, seeds, entries)]
        return entries

    def _points_to_a_copy(self, version, entry):
        """A repair that gives threads copies of an array says that no pointer may lead to it."""
        (program,) = (each for each in self.batch.programs if each.seed == self.seeds[entry])
        statements = program.inputs[program.entries.index(entry)].statements
        clauses = " ".join(re.findall(r"private\((.*?)\)", version.pieces[program.seed]))
        return any(f"&{name}[" in statements for name in re.findall(r"\w+", clauses))

    def _reruns(self, version, seeds, entries):
        """Traces the fixed text, for the actions that only add qualifiers and clauses."""
        for program in self.batch.programs:
            if program.seed in seeds:
                text = version.pieces[program.seed] + program.harness
                unit = parse(f"#define _OPENMP 1\n{prelude(text)}{text}")
                yield from _defined_runs(unit, [e for e in program.entries if e in entries])


def _defined_runs(unit, entries):
    for entry in entries:
        with suppress(Undefined):
            machine = Machine(unit).run(entry)
            if not machine.aborted and not breaks_type_rules(machine.trace):
                yield entry, machine
