"""The OpenMP directives of the new loops."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, prod

from scoplens.fixes.editing.layout import LINE_WIDTH
from scoplens.fixes.openmp.cost import LONE_WORK, NEST_WORK, REPEATED_WORK, WorkTest
from scoplens.schedule.expressions import AstExpression
from scoplens.schedule.loop_ast import For, Threads

_WAVE_WORK = 20_000_000
_PRAGMA = re.compile(r"^([ \t]*)#pragma omp parallel [^\r\n]*", re.MULTILINE)


@dataclass(slots=True)
class Directives:
    allows_threads: bool
    allows_lanes: bool
    min_work: int | None
    has_threads: bool = False
    """Whether one that it has given starts a team."""

    def of(
        self,
        loop: For,
        expression: Callable[[AstExpression], str],
        private: Sequence[str],
        copies: Sequence[str],
    ) -> str | None:
        threads = loop.threads if self.allows_threads else None
        tests = self._tests(threads, loop.lanes, expression) if threads else None
        own = [f"private({', '.join(private)})"] if private else []
        if threads is None or tests is None:
            return (
                " ".join(["#pragma omp simd", *own]) if loop.lanes and self.allows_lanes else None
            )
        self.has_threads = True
        words = ["#pragma omp parallel for"]
        words += [f"collapse({threads.collapse})"] * (threads.collapse > 1)
        if threads.is_coarse or threads.is_uneven:
            words.append("schedule(dynamic)" if threads.is_coarse else "schedule(static, 1)")
        words += own
        words += [f"firstprivate({', '.join(copies)})"] * bool(copies)
        words += [f"if({' && '.join(tests)})"] if tests else []
        return " ".join(words)

    def _tests(
        self, threads: Threads, is_innermost: bool, spell: Callable[[AstExpression], str]
    ) -> list[str] | None:
        """None if the work is known to be too little."""
        if self.min_work == 0:
            return []
        nest = REPEATED_WORK if threads.is_repeated else NEST_WORK
        default = _WAVE_WORK if threads.is_wave else LONE_WORK if is_innermost else nest
        least = self.min_work or default
        numbers = [each for each in threads.work if not each.terms and each.constant >= 0]
        known = threads.operations * prod(each.constant for each in numbers)
        others = (each for each in threads.work if each not in numbers)
        factors = [f"({spell(each)})" if " " in str(each) else spell(each) for each in others]
        if not factors:
            return list(map(spell, threads.conditions)) if known >= least else None
        size = f"(double){' * '.join(factors)}" if len(factors) > 1 else factors[0]
        work = WorkTest.of(size, ceil(least / max(known, 1)))
        return [work.expression.text, *map(spell, threads.conditions)]


def continued(text: str, newline: str) -> str:
    """With the later clauses of a long directive on lines of their own."""

    def split(found: re.Match[str]) -> str:
        first, *clauses = re.split(r" (?=(?:first)?private\(|if\()", found[0])
        lines = [first]
        for clause in clauses:
            if len(f"{lines[-1]} {clause}".expandtabs(4)) <= LINE_WIDTH:
                lines[-1] += f" {clause}"
            else:
                lines.append(f"{found[1]}    {clause}")
        return f" \\{newline}".join(lines)

    return _PRAGMA.sub(split, text)
