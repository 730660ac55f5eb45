"""Holds the report on one program against its runs on every input."""

import re
from contextlib import contextmanager

from scoplens.results.reports import Code, Verdict
from tests.oracle.checks.assumptions import broken_promises, spelt
from tests.oracle.checks.directives import can_race, directives, is_shut_off_by_data, race
from tests.oracle.checks.promises import Promises
from tests.oracle.checks.reductions import check_reductions
from tests.oracle.checks.runs import check_run, least_distance
from tests.oracle.checks.winners import check_winners
from tests.oracle.checks.witnesses import check_witness
from tests.oracle.findings import FalseClaim, Fault, Findings
from tests.oracle.interpreter import tree
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine


def check_report(program, unit, report):
    """`unit` is the program, parsed with the line numbers that it has in the report's file."""
    return _Audit(program, unit, report).findings()


class _Audit:
    def __init__(self, program, unit, report):
        self.program = program
        self.unit = unit
        self.remarks = report.remarks
        self.loops = {loop.line: loop for loop in unit.every(tree.Loop)}
        self.reports = {
            loop.span.start.line: loop
            for loop in report.loops
            if loop.span.start.line in self.loops
        }
        self.found = Findings()
        self.exercised = set()
        self.machines = {}
        self.disjoint = []

    def findings(self):
        counts = self.found.counts
        counts.update(programs=1, inputs=len(self.program.inputs))
        for entry, given in zip(self.program.entries, self.program.inputs, strict=True):
            self._run(entry, given)
        for line, loop in self.loops.items():
            with self._blaming(loop):
                self._conclude(loop, self.reports.get(line))
        for directive in directives(self.unit):
            self._check_directive(directive)
        counts.update(what for _, what in self.exercised)
        counts["defined inputs"] += len(self.machines)
        return self.found

    @contextmanager
    def _blaming(self, loop, entry=None):
        try:
            yield
        except FalseClaim as claim:
            head = self.unit.text[loop.start : loop.end].splitlines()[0].rstrip(" {")
            report = self.reports.get(loop.line)
            said = f" ({report.verdict}: {report.summary})" if report else ""
            self.found.add(Fault(claim.kind, self.program.seed, f"{head}: {claim}{said}", entry))

    def _run(self, entry, given):
        promises = Promises(self.reports)
        try:
            machine = self.machines[entry] = Machine(self.unit, promises).run(entry)
        except Undefined:
            return
        self.disjoint += [entry] * given.disjoint
        reduced, broken = {}, broken_promises(self.unit, entry)
        contests = {}
        for run, promise in promises.of_run.items():
            if not run.starts:
                continue
            report = self.reports[run.loop.line]
            if broken.intersection(map(spelt, report.promises)):
                self.exercised.add((run.loop, "promises broken"))
                continue
            with self._blaming(run.loop, entry):
                if cells := check_run(machine, run, report, promise):
                    reduced.setdefault(run.loop, {})[run] = cells
            if (
                promise.holds
                and least_distance(report)
                and any(e.winner for e in report.reductions)
            ):
                contests.setdefault(run.loop, []).append(run)
            self._note_exercised(run, report, promise)
        for loop, runs in contests.items():
            with self._blaming(loop, entry):
                check_winners(machine, entry, self.reports[loop.line], runs)
                self.exercised.add((loop, "reductions replayed"))
        for loop, runs in reduced.items():
            with self._blaming(loop, entry):
                if check_reductions(machine, entry, runs):
                    self.exercised.add((loop, "reductions replayed"))

    def _note_exercised(self, run, report, promise):
        if run.whole_iterations < 2:
            return
        if report.promises:
            self.exercised.add((run.loop, "promises kept"))
        if promise.entries:
            self.found.counts["scans passed" if promise.holds else "scans failed"] += 1
        if not promise.holds:
            self.exercised.add((run.loop, f"{report.verdict} failed"))
        elif least_distance(report) is not None:
            self.exercised.add((run.loop, f"{report.verdict} held"))
        if promise.holds and promise.iterations is not None:
            self.exercised.add((run.loop, "trip counts"))

    def _conclude(self, loop, report):
        if report is None:
            if any(run.loop is loop for machine in self.machines.values() for run in machine.runs):
                raise FalseClaim("no-verdict", "it has no verdict")
            return
        self.found.counts[str(report.verdict)] += 1
        self.found.counts.update(scanned=int(report.scans), promised=int(bool(report.promises)))
        if report.verdict is Verdict.UNKNOWN:
            self.found.counts[f"cause {report.cause}"] += 1
            if error := re.search(r"internal error \((\w+)", report.summary):
                raise FalseClaim(f"internal-{error[1]}", "the engine failed")
        elif report.verdict is Verdict.SEQUENTIAL:
            shown = check_witness(self.unit, self.disjoint, loop, report.witness)
            self.found.counts["witnesses shown"] += shown
            if report.witness.is_from_trial:
                self.found.counts.update({"from trials": 1, "from trials shown": int(shown)})

    def _check_directive(self, directive):
        codes = {
            remark.code for remark in self.remarks if remark.span.start.line in directive.lines
        }
        races = {entry: race(machine, directive) for entry, machine in self.machines.items()}
        loop = directive.loops[0]
        if Code.DATA_RACE in codes:
            self.found.counts["racy directives"] += 1
            witness = loop.line in self.reports and self.reports[loop.line].witness
            with self._blaming(loop):
                if self.disjoint and not any(races[entry] for entry in self.disjoint):
                    hint = witness.values if witness else ()
                    if is_shut_off_by_data(self.unit, self.disjoint, directive):
                        self.found.counts["unreached races"] += 1
                    elif not can_race(self.unit, self.disjoint, directive, hint):
                        raise FalseClaim("false-race", "no input shows the reported race")
        elif Code.UNVERIFIED_DIRECTIVE in codes:
            self.found.counts["unverified directives"] += 1
        else:
            self.found.counts["clean directives"] += 1
            for entry, conflict in races.items():
                with self._blaming(loop, entry):
                    if conflict:
                        raise FalseClaim("missed-race", str(conflict))
