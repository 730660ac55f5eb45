"""Optimizes a batch twice, and compares what its builds compute with the original."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from scoplens.results.changes import Action
from tests import engine
from tests.oracle import native
from tests.oracle.comparison import Comparison
from tests.oracle.findings import Fault, Findings
from tests.oracle.later import Fixed, check_changes
from tests.oracle.nests.programs import request
from tests.oracle.nests.running import Runner
from tests.oracle.program import Batch
from tests.oracle.verdicts import crash, options, source
from tests.oracle.versions import Version

MARK = "/* scoplens:"
"""How code that `optimize` has generated begins."""

_REASON = re.compile(r"Lines? ([\d, ]+) left alone: (.*)\.")
_FAILED_CHECK = re.compile("would not compile|would have a data race")


def optimize(text, request):
    """The new text, and the notes on it."""
    change = engine.fix(source(text), options(text), request)
    return change.text.decode(), (*change.notes, *change.skipped)


def function(text, seed):
    return re.search(rf"void kernel_{seed}\(.*?\n\}}\n", text, re.DOTALL)[0]


def check_optimize(batch, optimize=optimize, once=False, depth=None):
    """The programs must be of one group."""
    check = _Check(batch, optimize)
    if changed := check.changed_programs():
        if not once:
            with check.found.timed("in the second optimize"):
                check.optimize_again()
        with TemporaryDirectory(prefix="oracle-") as folder:
            check.compare(changed, Path(folder), depth)
    return check.found


class _Check:
    def __init__(self, batch, optimize):
        self.batch, self.optimize = batch, optimize
        self.seed = batch.programs[0].seed
        self.found = Findings()
        self.text = batch.text

    def changed_programs(self):
        counts, changed = self.found.counts, []
        with self.found.timed("in optimize"):
            self.text, notes = self._optimized(self.batch.text, "optimize")
        self._read(notes)
        for program in self.batch.programs:
            after = function(self.text, program.seed)
            counts.update(["programs", *(f"with {name}" for name in set(program.shapes))])
            if after != function(program.text, program.seed):
                counts["changed"] += 1
                changed.append(program)
            if MARK in after:
                counts.update(["transformed", *(f"transformed {n}" for n in set(program.shapes))])
        return changed

    def _optimized(self, text, stage):
        try:
            return self.optimize(text, request(self.seed))
        except Exception as error:
            self.found.add(crash(error, stage))
        return text, ()

    def _read(self, notes):
        """An edit that fails the engine's own check harms no user, but is a bug all the same."""
        for match in filter(None, map(_REASON.match, notes)):
            lines = [int(line) for line in match[1].split(",")]
            self.found.counts["reason " + re.sub("'[^']*'", "'x'", match[2])] += len(lines)
            for seed, own in self.batch.lines.items():
                if _FAILED_CHECK.search(match[2]) and any(line in own for line in lines):
                    self.found.add(Fault("optimize-fails-own-check", seed, match[2]))

    def optimize_again(self):
        again, _ = self._optimized(self.text, "optimize-again")
        seeds = [s for s in self.batch.lines if function(again, s) != function(self.text, s)]
        for seed in seeds or [None] * (again != self.text):
            self.found.add(Fault("optimize-changes-twice", seed, "a second optimize changes more"))

    def compare(self, programs, folder, depth):
        def compare(batch):
            return _Comparison(batch, self.found.counts, Path(mkdtemp(dir=folder)))

        version = Version.of(self.text, self.batch.lines)
        seeds = {program.seed for program in programs}
        with self.found.timed("in builds and runs"):
            comparison = compare(Batch(programs))
            entries = comparison.entries(Action.OPTIMIZE, version, seeds)
            self.found.counts.update(
                {"inputs": len(comparison.seeds), "defined inputs": len(entries)}
            )
            builds = (native.REVERSED, *native.builds(self.seed))
            for fault in comparison.faults(Action.OPTIMIZE, version, entries, builds):
                self.found.add(replace(fault, kind=f"optimize-{fault.kind}"))
                seeds.discard(fault.seed)
        if depth:
            with self.found.timed("after changes"):
                fixed = Fixed(Action.OPTIMIZE, version, frozenset(seeds))
                check_changes(self.batch, [fixed], compare, self.found, depth)


class _Comparison(Comparison):
    def __init__(self, batch, counts, folder):
        super().__init__(batch, counts)
        self.runner = Runner(batch, folder)
        # Integers can overflow, mostly where arrays overlap. The sanitizers drop those inputs.
        outcomes = self.runner.run(batch.text, native.SANITIZED, list(self.seeds))
        self.expected = {
            entry: seen for entry, seen in outcomes.items() if not isinstance(seen, str)
        }
