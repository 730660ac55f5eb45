"""The remarks on the user's own OpenMP loops, and what would repair a race."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scoplens.analysis.constructs import Construct, is_loop_directive
from scoplens.analysis.findings import Judgement
from scoplens.analysis.races import Audit, Race, audit
from scoplens.remarks.collection import witness_places
from scoplens.remarks.race_advice import advice
from scoplens.results.places import Position
from scoplens.results.reports import Code, LoopReport, Related, Remark, Repair, Severity
from scoplens.scop.wording import listed, quoted
from scoplens.syntax.directives import Directive
from scoplens.syntax.text import Text


def directive_remarks(
    text: Text,
    directives: Sequence[Directive],
    loops: Sequence[LoopReport],
    judgements: Sequence[Judgement],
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
            found = audit(
                Construct(directive, directives), [j for j in judgements if j.loop in inside]
            )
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
    if remedy := advice(text, directive, races):
        message += f" {remedy}"
    related = tuple(Related(text.postfix_span(at), said) for at, said in witness_places(witness))
    return Remark(Code.DATA_RACE, directive.span, message, Severity.WARNING, related, loop)


def _repair(directive: Directive, races: list[Race]) -> Repair:
    sharings = [race.sharing for race in races]
    return Repair(
        directive.span.start,
        tuple(each.private for each in sharings if each.private),
        tuple(each.reduction for each in sharings if each.reduction),
        next((race.obstacle for race in races if race.obstacle), None),
        tuple(each.name for each in sharings if each.may_overlap),
    )
