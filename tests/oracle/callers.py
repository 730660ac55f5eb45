"""Shows the engine a batch's inputs as callers, and checks what it draws from them.

That is `broken-restrict`, and the verdicts and fixes of `--whole-program`.
"""

import random
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from scoplens.results.changes import Action, FixRequest
from scoplens.results.reports import Code
from tests.oracle import native, splitting
from tests.oracle.checks.report import check_report
from tests.oracle.findings import Fault, Findings
from tests.oracle.fixes import TracedComparison
from tests.oracle.generator.routes import plain_caller, routed_caller
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine
from tests.oracle.program import group
from tests.oracle.verdicts import crash, options
from tests.oracle.versions import Version

_OTHER_ACTIONS = (Action.OPTIMIZE, Action.SIMD, Action.HOIST)


def check_callers(batch, fixes=False):
    """Each fault's kind starts with `callers-`."""
    check = _Check(batch)
    try:
        check.breaches()
        check.verdicts()
        if fixes:
            check.fixes()
    except native.BuildFailed:
        raise
    except Exception as error:
        check.add(crash(error, "analysis"))
    return check.found


def _promised(program):
    """With two inputs that keep their pointers apart. Every other program has a third."""
    dice = random.Random(f"{program.seed}/callers")
    has_null = re.compile(r"kernel_\d+\(.*\b0[,)]").search
    kept = [e for e in program.inputs if e.disjoint and not has_null(e.statements)][:2]
    others = [e for e in program.inputs if not e.disjoint] or program.inputs[2:]
    if others and (dice.random() < 0.5 or not kept):
        kept.append(dice.choice(others))
    return replace(program, inputs=tuple(kept))


class _Check:
    def __init__(self, batch):
        self.batch, self.found, self.options = batch, Findings(), options(batch.text)
        self.promised = {each.seed: _promised(each) for each in batch.programs}
        self.routed = "".join(map(routed_caller, self.promised.values()))
        self.plain = "".join(map(plain_caller, batch.programs))

    def add(self, fault):
        callers = routed_caller(self.promised[fault.seed]) if fault.seed is not None else ""
        detail = f"{fault.detail}\n{callers}"
        self.found.add(replace(fault, kind=f"callers-{fault.kind}", detail=detail))

    def breaches(self):
        text, report = splitting.analyze_callers(self.batch.text, self.options, self.plain)
        if not report.compiles:
            self.add(Fault("compile-error", None, report.remarks[0].message))
        lines = text.splitlines()
        warnings = {
            lines[each.span.start.line - 1].rpartition("// ")[2]: each.message
            for each in report.remarks
            if each.code is Code.BROKEN_RESTRICT
        }
        for program in (each for each in self.batch.programs if "restrict" in each.text):
            unit = self.batch.parse(program)
            for entry in program.entries:
                try:
                    Machine(unit).run(entry)
                except Undefined as error:
                    if "not restricted" in str(error):
                        self.found.counts["broken calls"] += 1
                        self.found.counts["broken calls found"] += entry in warnings
                else:
                    if entry in warnings and "as soon as" not in warnings[entry]:
                        self.add(Fault("false-breach", program.seed, warnings[entry], entry))

    def verdicts(self):
        whole = replace(self.options, whole_program=True)
        report = splitting.analyze(self.batch.text, whole, with_helpers=True, callers=self.routed)
        lines = [e.span.start.line for e in report.loops if "--whole-program" in e.promises]
        self.found.counts["loops with callers"] += len(lines)
        for seed, program in self.promised.items():
            if any(line in self.batch.lines[seed] for line in lines):
                for fault in check_report(program, self.batch.parse(program), report).faults:
                    if "--whole-program" in fault.detail or fault.kind == "missed-race":
                        self.add(replace(fault, entry=None))

    def fixes(self):
        whole = replace(self.options, whole_program=True)
        other = _OTHER_ACTIONS[group(self.batch.programs[0].seed) % len(_OTHER_ACTIONS)]
        with TemporaryDirectory(prefix="oracle-") as folder:
            comparison = TracedComparison(self.batch, self.found.counts, Path(folder))
            for action in (Action.PARALLELIZE, other):
                request = FixRequest(action, min_work=0)
                change = splitting.fix(self.batch.text, whole, request, self.routed)
                version = Version.of(change.text.decode(), self.batch.lines)
                seeds = {seed for seed, own in version.pieces.items() if "whole-program" in own}
                self.found.counts["fixes with callers"] += len(seeds)
                if seeds:
                    self._compare(comparison, action, version, seeds)

    def _compare(self, comparison, action, version, seeds):
        """A fix must be right for the calls that it saw, and stale once a new call breaks it."""
        shown = {
            entry
            for program in self.batch.programs
            for entry, given in zip(program.entries, program.inputs, strict=True)
            if given in self.promised[program.seed].inputs
        }
        entries = comparison.entries(action, version, seeds)

        def faults(entries):
            return comparison.faults(action, version, entries, [native.REVERSED])

        for fault in faults([each for each in entries if each in shown]):
            text = "" if fault.seed is None else version.functions(fault.seed)
            self.add(
                replace(fault, kind=f"{action}-{fault.kind}", detail=f"{fault.detail}\n{text}")
            )
        for seed, message in self._stale(version, self.routed).items():
            self.add(Fault(f"{action}-needlessly-stale", seed, message))
        later = faults([each for each in entries if each not in shown])
        stale = self._stale(version, self.plain) if later else {}
        for fault in later:
            self.found.counts["new calls warned of"] += fault.seed in stale
            if fault.seed not in stale:
                self.add(replace(fault, kind=f"{action}-wrong-after-new-call"))

    def _stale(self, version, callers):
        report = splitting.analyze(version.text, self.options, with_helpers=False, callers=callers)
        stale = (each for each in report.remarks if each.code is Code.STALE_FIX)
        return {version.seed_at(each.span.start.line): each.message for each in stale}
