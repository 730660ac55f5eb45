"""Holds what the builds of a fixed file compute against what its programs should."""

import re

from tests.oracle import native
from tests.oracle.findings import Fault


class Comparison:
    """A subclass sets `runner`, and for each defined input its `expected` outcome."""

    def __init__(self, batch, counts):
        self.batch, self.counts = batch, counts
        self.seeds = {
            entry: program.seed for program in batch.programs for entry in program.entries
        }
        self.runner = None
        self.expected = {}

    def entries(self, _action, _version, seeds):
        """The inputs of those programs on which the fix must keep the results."""
        return [entry for entry in self.expected if self.seeds[entry] in seeds]

    def faults(self, action, version, entries, builds):
        """At most one for each program."""
        found = {}
        for build in builds:
            pending = [entry for entry in entries if self.seeds[entry] not in found]
            outcomes = self._run(action, version, build, pending, found)
            self.counts["outputs compared"] += len(outcomes)
            differing = self._differing(outcomes)
            if differing and action != "repair":
                # A compiler's own fault shows in the original too.
                control = self._differing(self.runner.run(self.batch.text, build, list(differing)))
                self.counts["compilers disagree"] += len(control)
                differing = {entry: differing[entry] for entry in differing if entry not in control}
            for entry, words in differing.items():
                kind = "crashes" if isinstance(outcomes[entry], str) else "changes-results"
                detail = f"with {build}, {words}"
                found.setdefault(seed := self.seeds[entry], Fault(kind, seed, detail, entry))
        return list(found.values())

    def _run(self, action, version, build, entries, found):
        """A program that a compiler rejects is noted in `found`, and the others are built again."""
        while entries := [entry for entry in entries if self.seeds[entry] not in found]:
            built = version.only({self.seeds[entry] for entry in entries})
            text = built.text
            if action == "simd" and build is native.REVERSED:
                text = native.lanes_as_threads(text)
            try:
                return self.runner.run(text, build, entries)
            except native.BuildFailed as error:
                line = re.search(r"kernels\.c:(\d+)", str(error))
                seed = built.seed_at(int(line[1])) if line else None
                seed = seed if any(self.seeds[entry] == seed for entry in entries) else None
                found[seed] = Fault("does-not-build", seed, f"{build}: {error}")
                if seed is None:
                    break
        return {}

    def _differing(self, outcomes):
        words = {
            entry: native.difference(self.expected[entry], outcomes[entry]) for entry in outcomes
        }
        return {entry: said for entry, said in words.items() if said}
