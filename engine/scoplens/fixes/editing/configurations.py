"""Keeps a fix to the builds that select the code for which it was proven.

    #ifndef PROFILE
      #pragma omp parallel for
    #endif
      for (int i = 0; i < n; i++) { a[i] *= 2; COUNT(1); }

New code other than a directive is left out of the other builds in the same way:

    #ifndef PROFILE
      if (guard) {
        ...
      } else
    #endif
      {
        /* The original loop. */
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scoplens.fixes.context import Context, Proposal, Refusal, Refused
from scoplens.fixes.editing.layout import Place, conjunction, filled
from scoplens.fixes.editing.selections import IfClause, Selection
from scoplens.fixes.editing.variables import assigned, written_names
from scoplens.results.changes import Action, Edit, FixRequest
from scoplens.syntax.conditionals import IfTest, read_conditionals
from scoplens.syntax.edits import apply_edits, edited, insertion, replacement, vicinity
from scoplens.syntax.extents import statements
from scoplens.syntax.generated import is_openmp
from scoplens.syntax.loops import LoopStatement, find_loop
from scoplens.syntax.records import TAG
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import decode, encode, matching, words

_ON_LOOPS = (Action.PARALLELIZE, Action.SIMD, Action.OPTIMIZE, Action.HOIST)
_MOST_CLAUSES = 6


def confined(
    context: Context, request: FixRequest, answer: Proposal | Refused
) -> Proposal | Refused:
    """The proposal under an `#if`, where another build would make another loop of it."""
    if isinstance(answer, Refused) or not answer.edits:
        return answer
    try:
        if request.action is Action.REPAIR:
            return _confine_repair(context, answer)
        return _confine(context, answer) if request.action in _ON_LOOPS else answer
    except Refusal as refusal:
        return Refused(answer.loop, str(refusal))


def _confine(context: Context, proposal: Proposal) -> Proposal:
    text, edits = context.text, proposal.edits
    start = text.position(min(each.start for each in edits))
    first = min((e for e in context.report.loops if e.span.start >= start), key=lambda e: e.span)
    loop, layout = context.syntax(first)
    whole = Range(layout.statement.start, max(layout.statement.end, *(e.end for e in edits)))
    place = Place(loop, replace(layout, statement=whole))
    reports = [each for each in context.report.loops if text.offset(each.span.start) in whole]
    own = {name for report in reports for name in written_names(report)}
    own |= {each.name for each in assigned(loop.node) if not each.type.is_array}
    own -= {each.name for each in loop.declared} | {each.name for each in first.reductions}
    own |= {name for buffer in first.buffers for name in buffer.holders}
    clauses = Selection(context, loop, whole).of_all(own, first.terms.summarised)
    if not clauses:
        return proposal
    if any(b"omp barrier" in each.text for each in edits):
        name = clauses[0].tests[0].names[0]
        raise Refusal(f"threads would need buffers, and the code around them depends on '{name}'")
    if proposal.adds_pragma:
        _check_under_openmp(context, clauses, whole.start)
    opening, newline = _opening(clauses, place.newline), place.newline
    if _keep_code(text, edits):
        edits = tuple(_around_directives(each, opening, newline) for each in edits)
    else:
        edits = _around_branch(place, edits, opening)
    return _noted(replace(proposal, edits=edits), first.span.start.line, clauses)


def _confine_repair(context: Context, proposal: Proposal) -> Proposal:
    """The other builds keep the directive as it was."""
    text, report = context.text, context.loop_at(proposal.loop)
    loop: LoopStatement | None = None
    if report:
        loop = find_loop(context.unit, report.function, proposal.loop)
    if report is None or loop is None:
        return proposal
    added = {word.text for edit in proposal.edits for word in words(edit.text)}
    own = added & {each.name for each in loop.outer_variables}
    clauses = Selection(context, loop, text.range(report.span)).of_uses(own)
    if not clauses:
        return proposal
    places = (text.range(each.span) for each in context.directives)
    changed = Range(min(e.start for e in proposal.edits), max(e.end for e in proposal.edits))
    line = next((each for each in places if each.covers(changed)), None)
    if line is None or not text.starts_line(line.start) or not text[line].startswith("#"):
        name = clauses[0].tests[0].names[0]
        raise Refusal(f"the use of its variables depends on '{name}'")
    line, newline = Range(text.line_start(line.start), line.end), text.newline(line.start)
    new = edited(text, line, proposal.edits)
    lines = [_opening(clauses, newline), new, "#else", ""]
    rest = max(each.end for each in text.tokens_in(Range(line.start, text.line_end(line.end))))
    edits = (insertion(line.start, newline.join(lines)), insertion(rest, f"{newline}#endif"))
    # The driver's own check would find a race under the new directive.
    return _noted(replace(proposal, edits=edits), proposal.loop.line, clauses)


def _check_under_openmp(context: Context, clauses: Sequence[IfClause], offset: int) -> None:
    if context.dialect.openmp:
        return
    tests = [each.tests for each in clauses]
    counts = read_conditionals(context.unit).passed(tests, offset, openmp=True)
    for clause in clauses:
        count = counts[clause.tests]
        if count is not None and (count == len(clause.tests)) != clause.holds:
            raise Refusal(
                "the loop is another one where _OPENMP is defined; add -fopenmp to the flags to"
                " have that one analysed"
            )


def _operands(clauses: Sequence[IfClause]) -> list[str]:
    def operand(tests: Sequence[IfTest], holds: bool) -> str:
        return tests[0].text if holds else f"!({' && '.join(each.text for each in tests)})"

    return [operand(each.tests, each.holds) for each in clauses]


def _opening(clauses: Sequence[IfClause], newline: str) -> str:
    test = clauses[0].tests[0]
    if len(clauses) > _MOST_CLAUSES:
        raise Refusal(f"the code that the loop rests on depends on '{test.names[0]}' and much else")
    if len(clauses) == 1 and clauses[0].holds and test.macro:
        return f"#if{'' if test.holds else 'n'}def {test.macro}"
    return f" \\{newline}".join(filled("#if ", conjunction(_operands(clauses)), "    ", 0))


def _noted(proposal: Proposal, line: int, clauses: Sequence[IfClause]) -> Proposal:
    note = (
        f"The fix on line {line} applies only where {' && '.join(_operands(clauses))}, since"
        " other builds select other code."
    )
    return replace(proposal, notes=(*proposal.notes, note))


def _keep_code(text: Text, edits: Sequence[Edit]) -> bool:
    """Whether they change only comments and preprocessor lines."""
    part = vicinity(text, edits)
    after = Text(encode(edited(text, part, edits)))
    return [each.text for each in after.code] == [each.text for each in text.code_in(part)]


def _around_directives(edit: Edit, opening: str, newline: str) -> Edit:
    text = Text(edit.text)
    edits: list[Edit] = []
    for token in filter(is_openmp, text.tokens):
        edits += [insertion(text.line_start(token.start), opening + newline)]
        edits += [insertion(token.end, f"{newline}#endif")]
    return replace(edit, text=apply_edits(edit.text, edits))


def _around_branch(place: Place, edits: Sequence[Edit], opening: str) -> tuple[Edit, ...]:
    """Puts the `#if` around all before the original's block, which it adds if there is none."""
    if _branch(Text(edits[-1].text), place) is None:
        edits = place.replace(_versioned(place, edits))
    *others, edit = edits
    text = Text(edit.text)
    found = _branch(text, place)
    assert found
    start, gap = found
    newline = place.newline
    indentation = text.indentation(start)
    head = insertion(text.line_start(start), opening + newline)
    middle = replacement(gap, f"{newline}#endif{newline}{indentation}")
    return (*others, replace(edit, text=apply_edits(edit.text, [head, middle])))


def _versioned(place: Place, edits: Sequence[Edit]) -> str:
    """The new code, with the original behind it. A test that it starts with will do as a guard."""
    text, whole = place.text, place.range
    inside = [each for each in edits if each.start >= text.line_start(whole.start)]
    start = min(whole.start, *(each.start for each in inside))
    # The record is written again, for the whole.
    before, _, rest = edited(text, Range(start, whole.end), inside).partition(TAG)
    new = (before + rest.partition("*/")[2]).lstrip()
    if len(inside) < len(edits):
        # The braces of the statement around the loop are made again.
        new = new.rstrip().removesuffix("}").rstrip()
    tokens = Text(encode(new)).code
    body = (matching(tokens, 1) or 0) + 1 if tokens[0].text == "if" else 0
    if body and tokens[body].text == "{" and matching(tokens, body) == len(tokens) - 1:
        head = decode(encode(new)[: tokens[-1].end])
        return head + place.versioned(["1"])[len(place.when(["1"])) :]
    return place.versioned(["1"], new)


def _branch(text: Text, place: Place) -> tuple[int, Range] | None:
    """Where the new code starts, and what follows the `else` that has the original.

    Statements that work out the guard may come first, if none after the original needs them.
    """
    code, original = text.code, [each.text for each in place.text.code_in(place.range)]
    start = int(bool(code) and code[0].text == "{")
    expected = ["else", "{", *original, "}"]
    for statement in statements(text, Range(code[start].start, len(text.data))) if code else ():
        if statement.word != "if" or len(statement.branches) != 2:
            continue
        at = text.index(statement.branches[1].range.start) - 1
        found = [each.text for each in code[at:]]
        is_first = statement.range.start == code[start].start
        if found[: len(expected)] == expected and (is_first or {*found[len(expected) :]} <= {"}"}):
            return code[start].start, Range(code[at].end, code[at + 1].start)
    return None
