"""Holds the warnings of one `scoplens check` against a baseline, or records them in it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from scoplens.cli.baseline_file import Baseline, KnownWarning, read_baseline, rendered_baseline
from scoplens.cli.output import tell
from scoplens.cli.writing import write_whole
from scoplens.project.disk import Disk, real
from scoplens.project.tree import project_root
from scoplens.remarks.formats.text import counted
from scoplens.remarks.identities import identities
from scoplens.results.reports import Code

if TYPE_CHECKING:
    from scoplens.cli.batch import Analysed

_Likeness = Callable[[KnownWarning, KnownWarning], bool]
_CLOSEST_FIRST: tuple[_Likeness, ...] = (
    lambda found, known: found == known,
    lambda found, known: set(found.variables) == set(known.variables),
    lambda found, known: set(found.variables) <= set(known.variables),
)
"""For warnings with one fingerprint. A race on fewer variables is known, and one on more is new."""


class BaselineRun:
    def __init__(self, path: Path, disk: Disk, *, is_written: bool) -> None:
        """A file that cannot be read is an error even if it is to be written, so none is lost."""
        self._path = path
        if is_written and not path.is_file():
            baseline = Baseline(project_root(real(path), disk), ())
        else:
            baseline = read_baseline(path)
        self._root = baseline.root
        self._known: dict[str, list[KnownWarning]] = defaultdict(list)
        for each in baseline.warnings:
            self._known[each.path].append(each)
        self._current: dict[str, list[KnownWarning]] = {}
        """For each file that was analysed, what a new baseline would hold."""
        self._gone = 0

    def compared(self, file: Analysed) -> Analysed:
        """Marks the warnings that the baseline has. Each entry stands for one warning only."""
        report = file.report
        if not report.compiles:
            return file
        path = os.path.relpath(real(file.source.path), self._root)
        warnings = report.warnings
        found = [
            KnownWarning(
                path, e.function, w.code, tuple(sorted(w.variables)), e.fingerprint, e.statement
            )
            for w, e in zip(warnings, identities(file.source.text, warnings), strict=True)
        ]
        matched, unused = _paired(found, self._known[path])
        # The analysis has given up in these functions, so their warnings may only be hidden.
        limits = [e for e in report.remarks if e.code is Code.TOO_COMPLEX or e.is_fault]
        unsure = {each.function for each in identities(file.source.text, limits)}
        hidden = [each for each in unused if each.function in unsure or "" in unsure]
        self._current[path] = [*found, *hidden]
        self._gone += len(unused) - len(hidden)
        known = {id(warnings[index]) for index in matched}
        remarks = (replace(e, baselined=True) if id(e) in known else e for e in report.remarks)
        return replace(file, report=replace(report, remarks=tuple(remarks)))

    def tell_of_gone(self) -> None:
        if self._gone:
            tell(
                f"The baseline has {counted(self._gone, 'warning')} that this run did not find. "
                "--write-baseline brings it up to date."
            )

    def write(self) -> None:
        """The entries of files that were not analysed stay, as long as those files exist."""
        kept = {
            path: each for path, each in self._known.items() if os.path.exists(self._root / path)
        }
        warnings = sorted(each for file in (kept | self._current).values() for each in file)
        text = rendered_baseline(Baseline(self._root, tuple(warnings)), self._path)
        write_whole(text.encode(), self._path)
        tell(f"The baseline '{self._path}' now has {counted(len(warnings), 'warning')}.")


def _paired(
    found: Sequence[KnownWarning], known: Sequence[KnownWarning]
) -> tuple[set[int], list[KnownWarning]]:
    """The indices of the warnings that have an entry, and the entries that are left."""
    waiting: dict[str, list[KnownWarning]] = defaultdict(list)
    for each in sorted(known, key=lambda each: len(each.variables)):
        waiting[each.fingerprint].append(each)
    matched: set[int] = set()
    for is_like in _CLOSEST_FIRST:
        for index, warning in enumerate(found):
            entries = waiting[warning.fingerprint]
            entry = next((each for each in entries if is_like(warning, each)), None)
            if entry and index not in matched:
                entries.remove(entry)
                matched.add(index)
    return matched, [each for entries in waiting.values() for each in entries]
