"""Gives each thread its own copy of a block of the heap that a loop uses as scratch.

    int has_buffers = 0;
    if (m > 0) {
      has_buffers = 1;
      #pragma omp parallel
      {
        double *own_t = malloc(m * sizeof *t);
        if (!own_t) {
          #pragma omp atomic write
          has_buffers = 0;
        }
        #pragma omp barrier
        if (has_buffers) {
          #pragma omp for
          for (...) { ... own_t[j] ... }
        }
        free(own_t);
      }
    }
    if (!has_buffers) {
      /* The original loop. */
      for (...) { ... t[j] ... }
    }

It calls no function of OpenMP's, so it builds without that, as a team of one.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

from scoplens.fixes.arithmetic.integers import TooWide
from scoplens.fixes.context import Context, Proposal, Refusal
from scoplens.fixes.editing.declaring import may_be_cxx, type_at
from scoplens.fixes.editing.layout import check_can_be_copied
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.variables import named
from scoplens.fixes.openmp.rewriting import DirectivePlan
from scoplens.results.changes import Edit
from scoplens.results.conditions import Comparison, Condition, Sum
from scoplens.results.reports import LoopReport
from scoplens.results.terms import Buffer
from scoplens.syntax.edits import edited, replacement
from scoplens.syntax.generated import ORIGINAL_NOTE
from scoplens.syntax.nodes import Variable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind
from scoplens.toolchain.compiling import library_of


@dataclass(frozen=True, slots=True)
class _ThreadBuffer:
    name: str
    allocation: str
    renaming: tuple[Edit, ...]


@dataclass(slots=True)
class _BufferedPlan(DirectivePlan):
    copies: list[_ThreadBuffer]
    flag: str

    def proposal(self) -> Proposal:
        """Its check then admits the threads' buffers, and no longer the user's."""
        names = (f"*{each.name}" for each in self.copies)
        private = [replace(e, name=next(names)) if e.buffer else e for e in self.report.private]
        report = replace(self.report, private=tuple(private))
        return DirectivePlan.proposal(replace(self, report=report))

    def edits(self) -> tuple[Edit, ...]:
        place, flag = self.place, self.flag
        renaming = [edit for each in self.copies for edit in each.renaming]
        loop = edited(place.text, place.range, [*self.form.edits, *self.sharing.edits, *renaming])
        lacks = " || ".join(f"!{each.name}" for each in self.copies)
        team = place.block(
            *(each.allocation for each in self.copies),
            place.when([lacks], "#pragma omp atomic write", f"{flag} = 0;"),
            "#pragma omp barrier",
            place.when([flag], self.directive.at(place), loop),
            *(f"free({each.name});" for each in self.copies),
        )
        tests = list(dict.fromkeys(filter(None, [self.form.runs, *self.guard.clauses])))
        region = ["#pragma omp parallel", team]
        if self.scan:
            attempt = [*self.scan.statements(tests), place.when([flag], *region)]
        elif tests:
            attempt = [f"int {flag} = 0;", place.when(tests, f"{flag} = 1;", *region)]
        else:
            attempt = [f"int {flag} = 1;", *region]
        otherwise = place.when([f"!{flag}"], ORIGINAL_NOTE, place.original)
        return place.replace(*attempt, otherwise, declares=True)


def with_size_tests(report: LoopReport) -> LoopReport:
    """With conditions under which each buffer's size can be evaluated, and is positive."""
    conditions = list(report.conditions)
    for buffer in report.buffers:
        if buffer.extent is None:
            raise Refusal(f"how much of '{buffer.pointer}' a thread needs is not known beforehand")
        test = Comparison(buffer.extent.length, ">", Sum())
        conditions += (*buffer.evaluable, Condition("evaluable", test, buffer.extent.label))
    return replace(report, conditions=tuple(conditions))


def with_buffers(context: Context, planned: DirectivePlan, namer: Namer) -> DirectivePlan:
    """For a loop that has been planned `with_size_tests`. Raises `Refusal`."""
    report, place, form = planned.report, planned.place, planned.form
    if planned.is_rewritten or form.before or form.after:
        raise Refusal("threads get buffers of their own only in a plain 'for' loop")
    if not {"malloc", "free"} <= library_of(context.unit).declared:
        raise Refusal("threads need <stdlib.h> to get buffers of their own")
    check_can_be_copied(place.loop)
    copies = [_copy(context, planned, each, namer) for each in report.buffers]
    if planned.guard.never:
        raise Refusal("the loop's conditions could never hold")
    directive, pointers = planned.directive, {each.pointer for each in report.buffers}
    directive.construct, directive.tests = "for", []
    directive.firstprivate = [each for each in directive.firstprivate if each not in pointers]
    inherited = {each.name: getattr(planned, each.name) for each in fields(planned)}
    flag = planned.scan.flag if planned.scan else namer.fresh(place.loop.function, "has_buffers")
    return _BufferedPlan(**inherited, copies=copies, flag=flag)


def _copy(context: Context, planned: DirectivePlan, buffer: Buffer, namer: Namer) -> _ThreadBuffer:
    loop = planned.place.loop
    pointer = named(loop, buffer.pointer)
    if pointer is None or buffer.extent is None:
        raise Refusal(f"the loop does not name '{buffer.pointer}'")
    try:
        call = f"malloc({planned.guard.size(buffer.extent)})"
    except TooWide:
        raise Refusal(f"the size of '{pointer.name}' needs wider integers than C has") from None
    type_ = type_at(context, loop, pointer, pointer.name)
    if may_be_cxx(context) or context.dialect.warnings.is_on("c++-compat"):
        call = f"({type_}){call}"
    uses = _uses(planned, pointer)
    name = namer.fresh(loop.function, f"own_{pointer.name}") if uses else pointer.name
    renaming = tuple(replacement(each, name) for each in uses)
    return _ThreadBuffer(name, f"{type_.declare(name)} = {call};", renaming)


def _uses(planned: DirectivePlan, pointer: Variable) -> set[Range]:
    """Empty unless all can be edited. The thread's pointer then hides the user's instead."""
    place = planned.place
    text, others = place.text, [*planned.form.edits, *planned.sharing.edits]
    uses = {node.range for node in place.loop.node.walk() if node.variable == pointer}
    lines = (each for each in text.tokens_in(place.range) if each.kind is TokenKind.DIRECTIVE)
    if any(word.text == pointer.name for line in lines for word in text.directive_words(line)):
        return set()
    written = {each for each in uses if each and text[each] == pointer.name}
    is_replaced = any(e.start < use.end and use.start < e.end for e in others for use in written)
    return written if written == uses and not is_replaced else set()
