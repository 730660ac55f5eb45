"""The remarks on the user's own OpenMP loops, and what would repair a race."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from scoplens.analysis.constructs import Construct, is_loop_directive
from scoplens.analysis.findings import Judgement, Sharing
from scoplens.analysis.races import Audit, Race, audit
from scoplens.evolution.atoms import Object
from scoplens.remarks.collection import related_place, witness_places
from scoplens.results.places import Position
from scoplens.results.reports import Code, LoopReport, Remark, Repair, Severity
from scoplens.scop.wording import listed, quoted, say_sum
from scoplens.syntax.clauses import Clause
from scoplens.syntax.directives import Directive
from scoplens.syntax.text import Text

_SMALL_COPY = 16 * 1024
"""In bytes. Every thread's stack has room for that."""


def directive_remarks(
    text: Text,
    directives: Sequence[Directive],
    loops: Sequence[LoopReport],
    judgements: Sequence[Judgement],
    *,
    in_team: bool = False,
) -> tuple[list[Remark], list[Repair]]:
    remarks, repairs = [], []
    on_loops = list(filter(is_loop_directive, directives))
    # Of several on one loop, the outermost speaks for all.
    outermost = {each.statement: each for each in reversed(on_loops)}
    for statement, directive in reversed(outermost.items()):
        report = next((each for each in loops if statement and each.span.start in statement), None)
        if report is None:
            continue
        start = report.span.start
        outer = next((each for each in judgements if each.loop.span == report.span), None)
        if outer is None:
            found = Audit(doubts=[report.summary])
        else:
            inside = outer.loop.nest()
            construct = Construct(directive, directives, in_team)
            found = audit(construct, [j for j in judgements if j.loop in inside])
        if found.races:
            repairs.append(_repair(directive, found.races))
            remarks.append(_race(text, directive, start, found.races))
        elif found.doubts:
            message = f"A race is neither proven nor ruled out. {found.doubts[0]}"
            remarks.append(Remark(Code.UNVERIFIED_DIRECTIVE, directive.span, message, loop=start))
        elif found.conditions:
            message = f"There is no race if {listed(list(dict.fromkeys(found.conditions)), 3)}."
            remarks.append(
                Remark(Code.UNVERIFIED_DIRECTIVE, directive.span, message, loop=start, quiet=True)
            )
    return remarks, repairs


def hushed(remark: Remark, directives: Sequence[Directive]) -> Remark:
    """A loop that is already under a directive needs no word that it could be."""
    statements = (each.statement for each in directives if is_loop_directive(each))
    if not any(each and remark.loop and remark.loop in each for each in statements):
        return remark
    is_quiet = remark.quiet or remark.code in (Code.PARALLEL_LOOP, Code.MAY_ALIAS)
    return replace(remark, severity=Severity.HINT, quiet=is_quiet)


def _race(text: Text, directive: Directive, loop: Position, races: list[Race]) -> Remark:
    witness = races[0].witness
    who = "threads" if "for" in directive.words else "vector lanes"
    names = quoted([race.sharing.name for race in races])
    example = witness.text[0].lower() + witness.text[1:]
    message = f"The {who} race on {names}: {example}"
    if remedy := _advice(text, directive, races):
        message += f" {remedy}"
    related = tuple(related_place(text, *each) for each in witness_places(witness))
    remark = Remark(Code.DATA_RACE, directive.span, message, Severity.WARNING, related, loop)
    return replace(remark, variables=tuple(dict.fromkeys(race.sharing.name for race in races)))


def _repair(directive: Directive, races: list[Race]) -> Repair:
    sharings = [race.sharing for race in races]
    return Repair(
        directive.span.start,
        tuple(each.private for each in sharings if each.private),
        tuple(each.reduction for each in sharings if each.reduction),
        next((race.obstacle for race in races if race.obstacle), None),
        tuple(each.name for each in sharings if each.may_overlap),
    )


def _advice(text: Text, directive: Directive, races: Sequence[Race]) -> str | None:
    """The clauses that would end the races. They must be safe to copy, or it names none."""
    sharings = [race.sharing for race in races]
    if any(race.obstacle for race in races) or _starts_read(text, directive, sharings):
        return None
    found = [(_clauses(directive, each), _item(each)) for each in sharings]
    if not all(clauses and item for clauses, item in found):
        return None
    lists: dict[Clause, list[str]] = {}
    for clauses, item in found:
        for clause in clauses:
            lists.setdefault(clause, []).append(item or "")
    written = quoted([replace(e, items=tuple(items)).spelled() for e, items in lists.items()])
    conditions = _conditions(sharings)
    provided = f", if {listed(conditions, 3)}" if conditions else ""
    return f"Adding {written} would end it{provided}."


def _clauses(directive: Directive, sharing: Sharing) -> tuple[Clause, ...]:
    """Each without its list."""
    if sharing.array and "simd" in directive.words:
        return ()  # clang lets the lanes share one copy.
    if sharing.reduction:
        return (Clause("reduction", sharing.reduction.operator),)
    if sharing.private is None:
        return ()
    if not sharing.private.read_after:
        return (Clause("private"),)
    # Without `firstprivate`, which `simd` lacks, a loop that does not run leaves it undefined.
    return () if directive.words == ("simd",) else (Clause("lastprivate"), Clause("firstprivate"))


def _item(sharing: Sharing) -> str | None:
    """As a clause lists it, where the name of a pointer would stand for the pointer itself."""
    if private := sharing.private:
        return private.name if private.size is not None and private.size <= _SMALL_COPY else None
    reduction = sharing.reduction
    if reduction is None or reduction.in_helper:
        return None
    if not (section := reduction.section):
        return reduction.name if reduction.is_variable else None
    base, length = sharing.array.base if sharing.array else None, section.length.constant
    # clang 19 gives a thread no copy of a section of a global array.
    is_global = isinstance(base, Object) and base.storage == "static"
    if is_global or length is None or length * section.element_size > _SMALL_COPY:
        return None
    return f"{section.array}[{say_sum(section.first)}:{length}]"


def _conditions(sharings: Sequence[Sharing]) -> list[str]:
    conditions = []
    if reachable := [each.name for each in sharings if each.may_overlap]:
        conditions.append(f"the loop's other pointers do not point to {quoted(reachable)}")
    sections = (each for each in sharings if each.reduction and each.reduction.section)
    if any(each.variable is None for each in sections):
        conditions.append("the listed elements exist even when the loop does not run")
    reductions = (each.reduction for each in sharings if each.reduction)
    # clang starts each thread's maximum at the least finite value.
    if extremes := [e.name for e in reductions if e.reassociates and e.operator in ("min", "max")]:
        conditions.append(f"{quoted(extremes)} cannot end as an infinity")
    return conditions


def _starts_read(text: Text, directive: Directive, sharings: Sequence[Sharing]) -> bool:
    """Each thread evaluates the start of the directive's loops, and would do so with its copies."""
    assert directive.statement
    words = [token.text for token in text.code_in(text.range(directive.statement))]
    loops = [index for index, word in enumerate(words) if word == "for"][: directive.depth]
    starts = {word for at in loops for word in takewhile(";".__ne__, words[at:])}
    return any(each.name in starts for each in sharings)
