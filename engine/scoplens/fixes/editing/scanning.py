"""Writes a scan as statements before the loop. They leave the guard's outcome in one variable.

int apart = n > 0 && m > 0;
if (apart) {
  /* Scans the tables of the loop below. */
  struct range_scan ranges = {0};
  for (int i = 0; apart && i < n; i++)
    apart = scan_writes(&ranges, (size_t)c[i], m * sizeof *c[i], 3.0 * m);
  apart = scan_ends(&ranges, apart);
}
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from scoplens.fixes.arithmetic.guards import Guard
from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.arithmetic.integers import INT, Precedence, TooWide, type_of
from scoplens.fixes.arithmetic.ranges import KnownRanges
from scoplens.fixes.arithmetic.sums import SumPrinter
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.layout import Place, filled
from scoplens.fixes.editing.lifting import lifted
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.variables import check_no_leftovers
from scoplens.results.conditions import (
    AllOf,
    Comparison,
    Condition,
    Name,
    Scan,
    ScanFailure,
    ScanIf,
    ScanLoop,
    ScanRange,
    ScanStep,
    Sum,
)
from scoplens.syntax.edits import indented
from scoplens.syntax.extents import SCAN_NOTE

_ANY_WORK = "1e9"
"""Pays for any scan, where thresholds are turned off."""


class ScanCode:
    """Raises `Refusal` if the scan cannot be written."""

    def __init__(
        self, context: Context, place: Place, namer: Namer, scan: Scan, guard: Guard, is_free: bool
    ) -> None:
        """`guard` has all its other tests. A scan that `is_free` never gives up for its cost."""
        self._target, self._place, self._is_free = context.target, place, is_free
        printer = SumPrinter(self._target, guard.facts)
        never = [
            e for e in scan.steps if isinstance(e, ScanIf) and printer.test(e.test).text == "0"
        ]
        outermost = [each for each in scan.steps if each not in never] or never
        function, steps = place.loop.function, list(_steps_in(outermost))
        has_ranges = any(isinstance(each, ScanRange) for each in steps)
        self.flag = namer.fresh(function, "apart" if has_ranges else "passes")
        self._ranges = namer.fresh(function, "ranges") if has_ranges else None
        self._lifted = lifted(context, place.loop, scan, namer)
        self.lift = self._lifted.lift if self._lifted else None
        self._counters = {e.counter for e in steps if isinstance(e, ScanLoop)}
        own = {each.name for each in place.loop.declared} - set(function.visible(place.loop.node))
        for name in sorted({each.text for each in self._counters} - own):
            if not (context.folds or namer.is_free(function, name)):
                raise Refusal(f"its scan needs the name '{name}', which is taken")
        try:
            self._body = [self._statement(each, guard.facts, 1) for each in outermost]
        except TooWide:
            raise Refusal("its scan needs wider integers than C has") from None
        self._body[1:] = map(self._after_others, outermost[1:], self._body[1:])
        check_no_leftovers(place.loop, self._body)
        guard.helpers.update([Helper.SCAN] if has_ranges else [])

    @staticmethod
    def of(
        context: Context,
        place: Place,
        namer: Namer,
        conditions: Sequence[Condition],
        guard: Guard,
        min_work: int | None,
    ) -> ScanCode | None:
        scans = [each.test for each in conditions if isinstance(each.test, Scan)]
        return ScanCode(context, place, namer, scans[0], guard, min_work == 0) if scans else None

    def statements(self, tests: Sequence[str]) -> list[str]:
        """The scan runs where the `tests` hold."""
        place, flag, ranges = self._place, self.flag, self._ranges
        body = [f"struct range_scan {ranges} = {{0}};"] if ranges else []
        if not self._target.has_c99:
            body += sorted({f"{self._type(each)} {each.text};" for each in self._counters})
        body += [*self._body, *([f"{flag} = scan_ends(&{ranges}, {flag});"] if ranges else [])]
        if self._lifted:
            kept = self._lifted.variable
            body = [place.when([f"{kept} < 0"], *body, f"{kept} = {flag};"), f"{flag} = {kept};"]
        return [place.flag(flag, tests), place.when([flag], SCAN_NOTE, *body)]

    def _type(self, counter: Name) -> str:
        return self._target.spell(type_of(counter) or INT)

    def _statement(self, step: ScanStep, facts: KnownRanges, depth: int) -> str:
        printer = SumPrinter(self._target, facts)
        match step:
            case ScanFailure():
                return f"{self.flag} = 0;"
            case ScanRange():
                return self._range(step, facts, depth)
            case ScanIf(test, steps):
                head = self._filled("if (", [f"{printer.test(test).text})"], depth)
                return self._governed(head, steps, facts.given(test), depth)
            case ScanLoop(counter, first, end, steps):
                started = Comparison(Sum.of(counter), ">=", first)
                stays = Comparison(Sum.of(counter), "<", end)
                if end.constant is None and any(
                    not e.factors and e.coefficient > 0 for e in end.terms
                ):
                    stays = Comparison(Sum.of(counter), "<=", end - 1)
                declared = f"{self._type(counter)} " if self._target.has_c99 else ""
                start = printer.exact(first)
                if self._target.casts_always and not start.is_literal:
                    start = printer.cast(start, type_of(counter) or INT)
                goes_on = printer.given(started).test(stays).at(Precedence.RELATION)
                clauses = [f"{start.text};", f"{self.flag} &&", f"{goes_on};", f"{counter.text}++)"]
                head = self._filled(f"for ({declared}{counter.text} = ", clauses, depth)
                return self._governed(head, steps, facts.given(AllOf((started, stays))), depth)

    def _governed(
        self, head: str, steps: Sequence[ScanStep], facts: KnownRanges, depth: int
    ) -> str:
        place = self._place
        inner = [self._statement(each, facts, depth + 1) for each in steps]
        if len(inner) == 1:
            return head + indented(place.lines("", inner[0]), place.unit)
        return place.joined(head, place.block(*map(self._unless_failed, steps, inner)))

    def _after_others(self, step: ScanStep, text: str) -> str:
        """A loop tests the flag only once it has its start, which may read memory or divide."""
        if isinstance(step, ScanLoop) and re.search(r"[\[/%]|->", text.partition(";")[0]):
            return self._place.when([self.flag], text)
        return self._unless_failed(step, text)

    def _unless_failed(self, step: ScanStep, text: str) -> str:
        """An earlier statement of the block may have found that the loop would not get here."""
        if isinstance(step, ScanIf):
            return text.replace("if (", f"if ({self.flag} && ", 1)
        is_bare = isinstance(step, ScanRange) and f"= {self.flag} &&" not in text
        return text.replace(" = ", f" = {self.flag} && ", 1) if is_bare else text

    def _range(self, step: ScanRange, facts: KnownRanges, depth: int) -> str:
        own = Guard(self._target, facts)
        start, size = own.extent(step.extent)
        start = start if start.startswith("(size_t)") else f"(size_t){start}"
        arguments = [f"&{self._ranges},", f"{start},", size]
        if step.work is not None:
            arguments[-1:] = [
                f"{size},",
                _ANY_WORK if self._is_free else self._work(step.work, facts),
            ]
        tests = [f"{each} &&" for each in ([self.flag] if depth == 1 else []) + own.clauses]
        call = f"scan_{'reads' if step.work is None else 'writes'}({arguments[0]}"
        return self._filled(
            f"{self.flag} = ", [*tests, call, *arguments[1:-1], f"{arguments[-1]});"], depth
        )

    def _work(self, work: Sum, facts: KnownRanges) -> str:
        printer, terms = SumPrinter(self._target, facts), []
        cast = "(double)" if self._target.casts_always else ""
        for term in sorted(work.terms, key=lambda each: each.coefficient < 0):
            factors = [f"{term.coefficient}.0"]
            for factor in term.factors:
                with suppress(TooWide):
                    factors.append(cast + printer.exact(Sum.of(factor)).at(Precedence.UNARY))
            factors += (cast + each for each in (self._lifted.repeats if self._lifted else ()))
            terms.append(" * ".join(factors))
        return " + ".join(terms).replace("+ -", "- ") or "0"

    def _filled(self, first: str, pieces: Sequence[str], depth: int) -> str:
        place = self._place
        margin = place.margin + (depth + bool(self._lifted)) * len(place.unit.expandtabs(4))
        return place.lines(*filled(first, pieces, "    ", margin))


def _steps_in(steps: Sequence[ScanStep]) -> Iterator[ScanStep]:
    for step in steps:
        yield step
        if isinstance(step, ScanLoop | ScanIf):
            yield from _steps_in(step.steps)
