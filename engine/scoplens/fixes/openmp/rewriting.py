"""Puts a directive on a loop: its form, its clauses and its guard, as one proposal.

A condition goes into the directive's `if` clause where the loop is right on one thread without it.
Otherwise the loop is written twice, as `if (guard) { new } else { original }`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import partial

from scoplens.checking.selective import verdicts_of
from scoplens.fixes.arithmetic.guards import Guard, strongest
from scoplens.fixes.arithmetic.integers import TooWide
from scoplens.fixes.arithmetic.ranges import names_in
from scoplens.fixes.context import PARALLEL, Context, FixedFile, Proposal, Refusal, promise_notes
from scoplens.fixes.editing.declaring import needs_own_block
from scoplens.fixes.editing.layout import Place
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.scanning import ScanCode
from scoplens.fixes.editing.sizes import NamedSizes
from scoplens.fixes.editing.variables import check_no_leftovers, written_names
from scoplens.fixes.openmp.canonical import canonical_form
from scoplens.fixes.openmp.clauses import SharingClauses, share
from scoplens.fixes.openmp.cost import WorkTest
from scoplens.fixes.openmp.counted import CountedWriter
from scoplens.fixes.openmp.directives import NewDirective
from scoplens.fixes.openmp.forms import CanonicalLoop, Needs
from scoplens.fixes.openmp.headers import FOLDED, has_folded_test
from scoplens.fixes.openmp.named_types import (
    computes_subscripts,
    reduction_tests,
    size_tests,
    type_tests,
)
from scoplens.fixes.openmp.regions import Regions
from scoplens.fixes.openmp.winners import WinnerRegion
from scoplens.results.changes import Edit
from scoplens.results.conditions import Comparison, Disjoint, Sum, Test
from scoplens.results.reports import LoopReport, Verdict
from scoplens.scop.wording import promised
from scoplens.syntax.edits import edited
from scoplens.syntax.tokens import decode, encode
from scoplens.toolchain.compiling import with_openmp

_MOST_CONDITIONS_IN_A_TITLE = 2
_LONGEST_TEST = 220
"""In characters, for a loop that the user did not ask for by its line."""


@dataclass(frozen=True, slots=True)
class Threshold:
    test: WorkTest
    avoids_region: bool
    """Whether even a team of one thread would cost too much below it."""


@dataclass(slots=True)
class DirectivePlan:
    report: LoopReport
    place: Place
    sharing: SharingClauses
    form: CanonicalLoop
    guard: Guard
    is_versioned: bool
    is_rewritten: bool
    """Whether the header is new."""
    scan: ScanCode | None
    sizes: NamedSizes | None
    declares: bool
    """Whether the variable of those two needs a block of its own."""
    region: WinnerRegion | None

    @property
    def directive(self) -> NewDirective:
        """The action may add to it, as with a schedule."""
        return self.sharing.directive

    def proposal(self) -> Proposal:
        return Proposal(
            self.report.span.start,
            self.edits(),
            partial(_check, self),
            frozenset(self.guard.helpers | self.sharing.helpers),
            adds_pragma=True,
            notes=promise_notes(self.report.promises),
            lift=self.scan.lift if self.scan else None,
        )

    def edits(self) -> tuple[Edit, ...]:
        place, form, tests = self.place, self.form, self.guard.clauses
        pragma = self.directive.at(place)
        edits = form.edits if self.is_rewritten else [*form.edits, *self.sharing.edits]
        flag = _flag(self.scan, self.sizes)
        is_versioned = self.is_versioned and bool(tests or flag)
        is_wrapped = is_versioned or form.runs or place.shares_line or flag
        is_plain = not (self.region or self.sharing.declarations)
        if is_plain and not (is_wrapped or form.before or form.after or self.is_rewritten):
            return (place.above(place.range.start, pragma), *edits)
        loop = edited(place.text, place.range, edits)
        statements = self.region.around(self.directive, loop) if self.region else [pragma, loop]
        if declarations := self.sharing.declarations:
            statements = [place.block(*declarations, *statements)]
        statements = [*form.before, *statements, *form.after]
        declares = form.needs_block
        if form.runs and (form.otherwise or not is_versioned):
            statements = [place.when([form.runs], *statements, otherwise=form.otherwise)]
            declares = False
        elif form.runs and form.runs not in tests:
            tests = strongest([form.runs, *tests])
        testing = self._testing(tests)
        if is_versioned:
            tests = [flag] if flag else tests
            statements, declares = [place.versioned(tests, *statements)], False
        statements, declares = [*testing, *statements], declares or self.declares
        made = place.replace(*statements, declares=declares)
        return tuple(_with_hanging_lines(each, pragma, place) for each in made)

    def _testing(self, tests: list[str]) -> list[str]:
        """The statements that leave the guard's outcome in a variable, if it needs any."""
        place, scan, sizes = self.place, self.scan, self.sizes
        if sizes is None:
            return scan.statements(tests) if scan else []
        tests = sizes.others(tests)
        first, *scanning = scan.statements(tests) if scan else [place.flag(sizes.flag, tests)]
        return [first, sizes.statement(place), *scanning]


def _with_hanging_lines(edit: Edit, pragma: str, place: Place) -> Edit:
    """A block indents the directive's first line, and leaves those that continue it."""
    before, found, after = decode(edit.text).partition(pragma)
    line = place.newline + place.indentation
    own = before.rpartition(place.newline)[2]
    if not found or own.strip() or place.newline not in before:
        return edit
    return replace(edit, text=encode(before + pragma.replace(line, place.newline + own) + after))


def _flag(scan: ScanCode | None, sizes: NamedSizes | None) -> str | None:
    return scan.flag if scan else sizes.flag if sizes else None


def plan(
    context: Context,
    report: LoopReport,
    place: Place,
    regions: Regions,
    namer: Namer,
    construct: str,
    min_work: int | None,
    threshold: Threshold | None = None,
) -> DirectivePlan:
    """Raises `Refusal` if the loop cannot take that directive."""
    if has_folded_test(context.unit, context.loop_at(report.span.start) or report):
        raise Refusal(FOLDED)
    lanes = construct == "simd"
    sharing = share(context, report, place, regions, lanes=lanes)
    needs = Needs(counts_trips=not lanes, an_iteration=sharing.needs_iteration)
    guard, directive = Guard(context.target), sharing.directive
    try:
        if threshold:
            _add_threshold(guard, report, threshold)
        guard.require_all(report.conditions)
        for part in sharing.stack_tests:
            guard.add(part)
        optional = len(guard.parts)
        form = canonical_form(context, report, place, needs, namer)
        is_rewritten = form is None
        if form is None:
            form = CountedWriter(context, report, place, namer, guard).write(needs, sharing.edits)
        for test in (*form.requires, *sharing.requires):
            guard.require(test)
    except TooWide:
        raise Refusal("the loop's conditions need wider integers than C has") from None
    if guard.never:
        raise Refusal("the loop's conditions could never hold")
    _check_names(report, place, threshold, is_rewritten or bool(form.linear))
    has_grown, is_new = len(guard.parts) > optional, is_rewritten or bool(form.after or form.linear)
    used = [name for each in report.conditions for name in names_in(each.test)]
    used += names_in(report.terms.iterations or Sum()) if is_rewritten else ()
    types = [
        *size_tests(context, [place.loop], used),
        *reduction_tests(context, place.loop, report),
    ]
    if report.conditions or has_grown or is_new or computes_subscripts(context, place.loop):
        types += type_tests(context, [place.loop], may_grow=not is_rewritten)
    guard.prefix(types)
    has_grown |= bool(types) and (is_new or bool(directive.sharing))
    # What the form needs may be implied by a test that an `if` clause would not enforce.
    is_needed = bool(form.requires or sharing.requires) or has_grown
    is_needed |= is_rewritten and bool(report.terms.evaluable or needs.an_iteration)
    is_carried = not report.conditions or (
        form.holds_either_way
        and sharing.holds_either_way
        and all(each.kind != "error-block" for each in report.conditions)
        and not any(regions.directives_in(place.layout))
    )
    is_hidden = form.changes_memory or bool(
        form.changes_names & set(re.findall(r"\w+", guard.text))
    )
    is_versioned = lanes or is_needed or is_hidden or not is_carried
    is_versioned |= threshold is not None and threshold.avoids_region
    directive.private = [e for e in (*form.private, *directive.private) if e != form.counter]
    scan = ScanCode.of(context, place, namer, report.conditions, guard, min_work)
    sizes = None if lanes else NamedSizes.of(place, namer, guard, _flag(scan, None))
    flag = _flag(scan, sizes)
    tests = [flag] if flag else guard.clauses
    directive.linear, directive.tests = form.linear, [] if is_versioned else tests
    declares = flag is not None and needs_own_block(context, place.loop)
    kept = [each for each in report.reductions if each.winner]
    if kept and is_rewritten:
        raise Refusal(f"a loop that keeps the index of '{kept[0].name}' needs a plain header")
    region = WinnerRegion(context, place, namer, kept) if kept else None
    return DirectivePlan(
        report,
        place,
        sharing,
        form,
        guard,
        is_versioned,
        is_rewritten,
        scan,
        sizes,
        declares,
        region,
    )


def rounded(context: Context, report: LoopReport) -> list[str]:
    """The reductions that need the user's leave to change their rounding."""
    if context.dialect.reassociates:
        return []
    return [each.name for each in report.reductions if each.reassociates]


def check_rounding(context: Context, report: LoopReport, reassociate: bool) -> None:
    if (names := rounded(context, report)) and not reassociate:
        raise Refusal(
            f"reordering the updates of '{names[0]}' would change floating-point rounding"
            " (--reassociate allows that)"
        )


def check_readable(planned: DirectivePlan) -> None:
    if any(len(test) > _LONGEST_TEST for test in planned.guard.clauses):
        raise Refusal("its guard would be too long to review; 'restrict' may spare it")


def title(context: Context, report: LoopReport, verb: str) -> str:
    """Such as `Vectorize the loop over 'i' if ... (changes floating-point rounding)`."""
    counters = report.terms.counters
    loop = f"over '{counters[0].name}'" if counters else f"on line {report.span.start.line}"
    text = f"{verb} the loop {loop}"
    if counters and any(
        other.terms.counters[:1] == counters[:1] for other in context.enclosing(report)
    ):
        text += f" on line {report.span.start.line}"
    terms = list(dict.fromkeys(c.text for c in report.conditions if c.kind != "evaluable"))
    if len(terms) > _MOST_CONDITIONS_IN_A_TITLE:
        terms[1:] = [f"{len(terms) - 1} more conditions hold"]
    if terms:
        text += f" if {' and '.join(terms)}"
    asides = ["changes floating-point rounding"] * bool(rounded(context, report))
    asides += ["assumes that pointers do not overlap"] * context.unit.options.assume_no_overlap
    asides += [f"rests on your {promised(report.promises)}"] if report.promises else []
    return f"{text} ({'; '.join(asides)})" if asides else text


def _add_threshold(guard: Guard, report: LoopReport, threshold: Threshold) -> None:
    guard.require_all(report.terms.evaluable)
    guard.add(threshold.test.expression)
    if not (threshold.avoids_region or report.scans):
        return
    # The new loop runs only above the threshold, so `n >= 9000` spares a later `n > 0`.
    size, least = threshold.test.size, threshold.test.least
    for name in names_in(report.terms.work or Sum()):
        if name.text == size:
            guard.facts = guard.facts.given(Comparison(Sum.of(name), ">=", Sum.of(least)))


def _check_names(
    report: LoopReport, place: Place, threshold: Threshold | None, uses_terms: bool
) -> None:
    terms = report.terms
    used: list[Sum | Test | None] = [each.test for each in report.conditions]
    used += [terms.work] if threshold else []
    if uses_terms:
        used += [terms.iterations, *(each.step for each in terms.counters)]
    for section in (each.section for each in report.reductions):
        used += [section.first, section.length] if section else []
    texts = [name.text for each in used if each for name in names_in(each)]
    for test in (each.test for each in report.conditions):
        texts += [test.first.pointer, test.second.pointer] if isinstance(test, Disjoint) else []
    check_no_leftovers(place.loop, texts)


def _check(planned: DirectivePlan, outcome: FixedFile) -> str | None:
    """The loop under the new directive must be parallel on the terms that the directive states."""
    after = outcome.after
    words = ("for",) if planned.region else tuple(planned.directive.construct.split())
    governed = {d.statement.start for d in after.directives if d.statement and d.words == words}
    loop = next((e for e in outcome.loops_from(planned.report) if e.span.start in governed), None)
    if loop is None:
        return "the directive would not reach the loop"
    if reason := _compare(planned, loop):
        return reason
    if after.dialect.openmp or b"_OPENMP" not in after.unit.source.text:
        return None
    threaded = verdicts_of(with_openmp(after.unit), outcome.judged)
    others = [each for each in threaded.loops if each.span == loop.span]
    if others and (_compare(planned, others[0]) or others[0].conditions != loop.conditions):
        return "the loop is another one where _OPENMP is defined"
    return None


def _compare(planned: DirectivePlan, loop: LoopReport) -> str | None:
    before, form = planned.report, planned.form
    distance = before.terms.distance if before.verdict is Verdict.SEQUENTIAL else None
    keeps_distance = distance is not None and (loop.terms.distance or 0) >= distance
    if loop.verdict not in PARALLEL and not keeps_distance:
        return f"the edited loop could not be proven again ({loop.summary.rstrip('.')})"
    variables = written_names(loop) - {each.name for each in loop.reductions}
    unkept = {each.name for each in before.private if not each.read_after}
    if read := sorted(unkept & {each.name for each in loop.private if each.read_after}):
        return f"the edited code would read '{read[0]}' after the loop"
    if shared := sorted(variables - written_names(before) - {form.counter}):
        return f"the edited loop would share '{shared[0]}'"
    return None
