"""Finds the parallel regions around a loop, and under it, that calls between files lead through.

#pragma omp parallel for                // in main.c
for (int k = 0; k < count; k++)
  blur(images[k]);                      // so the loops of blur.c get no threads
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from scoplens.fixes.openmp.threads.program import Mentions, WaysIn
from scoplens.graphs import reachable
from scoplens.syntax.extents import statement_at
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind, matching
from scoplens.syntax.written import Sort, Written, is_called

_STARTS_TEAM = re.compile(r"\bomp\b.*\b(?:parallel|teams|target)\b", re.DOTALL)
_NEEDS_TEAM = re.compile(r"\bomp[\s\\]+(?:for|sections|single|master|masked|task\w*|barrier)\b")
_PER_THREAD = re.compile(r"\bomp\s+threadprivate\s*\(([^)]*)\)")
_OPENMP = re.compile("omp")


class Teams:
    def __init__(self, program: Mentions) -> None:
        self._program = program
        self._regions = cache(self._find_regions)

    @property
    def may_exist(self) -> bool:
        """A quick test, which spares most programs the rest."""
        return bool(self._program.has_word(_OPENMP))

    def around(self, function: Written, reach: WaysIn) -> Written | None:
        """One whose region may lead to the function. Within one file, `Regions` knows better."""
        if all(map(self._program.is_own, reach.routines)):
            return None
        for routine in reach.routines:
            if routine is not function and (regions := self._regions(routine)):
                starts = [routine.body[at].start for at in reach.sites(routine)]
                if any(start in region for start in starts for region in regions):
                    return routine
        return None

    def holder(self, routines: list[Written]) -> Written | None:
        return next((each for each in routines if self._regions(each)), None)

    def per_thread(self, routines: list[Written]) -> str | None:
        """A `threadprivate` variable that one of them uses."""
        for routine in routines:
            for _, used in self._program.used(routine):
                pragmas = (each.text for each in used.text.directives if "omp" in each.text)
                listed = " ".join(names for each in pragmas for names in _PER_THREAD.findall(each))
                if used.sort is Sort.VARIABLE and used.name in re.findall(r"\w+", listed):
                    return used.name
            if own := _PER_THREAD.search(routine.text[routine.range]):
                return own[1].split(",")[0].strip()
        return None

    def _find_regions(self, routine: Written) -> list[Range]:
        """A directive that shares out work, outside any region, puts its whole function in one."""
        regions: list[Range] = []
        for pragma, start, end in sorted(self._pragmas(routine), key=lambda each: each[1]):
            if _STARTS_TEAM.search(pragma):
                statement = statement_at(routine.text, end)
                regions.append(
                    Range(start, statement.range.end if statement else routine.range.end)
                )
            elif _NEEDS_TEAM.search(pragma) and not any(start in each for each in regions):
                regions.append(routine.range)
        return regions

    def _pragmas(self, routine: Written) -> Iterator[tuple[str, int, int]]:
        """The words of each, and where it stands. A macro has those of all that it leads to."""
        text, body = routine.text, routine.body
        for token in text.tokens_in(routine.range) if routine.sort is Sort.FUNCTION else ():
            if token.kind is TokenKind.DIRECTIVE and text.directive_name(token) == "pragma":
                yield " ".join(e.text for e in text.directive_words(token)), token.start, token.end
        makers = {at: "" for at, token in enumerate(body) if token.text == "_Pragma"}
        for at, used in self._program.used(routine):
            macros = reachable([used], self._macros) if used.sort is Sort.MACRO else []
            words = [token.text for each in macros for token in each.body]
            if "_Pragma" in words:
                makers[at] = " ".join(words)
        for at, meaning in makers.items():
            last = (matching(body, at + 1) or at) if is_called(body, at) else at
            arguments = " ".join(each.text for each in body[at + 1 : last + 1])
            yield f"{meaning} {arguments}", body[at].start, body[last].end

    def _macros(self, macro: Written) -> Iterator[Written]:
        return (each for _, each in self._program.used(macro) if each.sort is Sort.MACRO)
