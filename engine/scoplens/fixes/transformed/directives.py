"""Decides which of the new loops get a directive, and what it tests."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil, prod

from scoplens.fixes.arithmetic.ranges import Limits
from scoplens.fixes.editing.layout import LINE_WIDTH
from scoplens.fixes.openmp.cost import (
    LONE_WORK,
    NEST_WORK,
    REPEATED_WORK,
    WorkTest,
    is_out_of_reach,
)
from scoplens.fixes.openmp.directives import NewDirective
from scoplens.schedule.expressions import AstExpression
from scoplens.schedule.loop_ast import For, Threads

_WAVE_WORK = 20_000_000


@dataclass(slots=True)
class Directives:
    allows_threads: bool
    allows_lanes: bool
    min_work: int | None
    work_limits: Limits | None
    """Of the whole region."""
    has_threads: bool = False
    """Whether one that it has given starts a team."""
    given: dict[str, list[str]] = field(default_factory=dict)
    """The line of each, with the pieces into which that may be broken."""

    def of(
        self,
        loop: For,
        expression: Callable[[AstExpression], str],
        private: list[str],
        copies: list[str],
    ) -> str | None:
        """On one line, since its indentation is not yet known."""
        threads = loop.threads if self.allows_threads else None
        tests = self._tests(threads, loop.lanes, expression) if threads else None
        if threads and tests is not None:
            self.has_threads = True
            schedule = (
                "dynamic" if threads.is_coarse else "static, 1" if threads.is_uneven else None
            )
            directive = NewDirective("parallel for", threads.collapse, schedule, tests=tests)
            directive.private, directive.firstprivate = private, copies
            pieces = directive.pieces
        elif loop.lanes and self.allows_lanes:
            pieces = [" ".join(NewDirective("simd", private=private).pieces)]
        else:
            return None
        self.given[line := " ".join(pieces)] = pieces
        return line

    def continued(self, line: str, newline: str) -> str:
        """A line of the finished code. The later clauses of a long directive get their own."""
        indentation = line.removesuffix(line.lstrip())
        first, *clauses = self.given.get(line.lstrip(), [line.lstrip()])
        lines = [indentation + first]
        for clause in clauses:
            if len(f"{lines[-1]} {clause}".expandtabs(4)) <= LINE_WIDTH:
                lines[-1] += f" {clause}"
            else:
                lines.append(f"{indentation}    {clause}")
        return f" \\{newline}".join(lines)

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
        if self.work_limits and is_out_of_reach(least, self.work_limits[1]):
            return None
        size = f"(double){' * '.join(factors)}" if len(factors) > 1 else factors[0]
        work = WorkTest.of(size, ceil(least / max(known, 1)))
        return [work.expression.text, *map(spell, threads.conditions)]
