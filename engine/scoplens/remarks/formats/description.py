"""One loop for a reader: its verdict, its remarks, and its polyhedral model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from click import style

from scoplens.remarks.formats.ranking import share_in_words
from scoplens.remarks.formats.terminal import printable
from scoplens.remarks.formats.text import VERDICT_COLOURS, location, render_remark
from scoplens.results.descriptions import AccessDescription, Description, ScopDescription
from scoplens.results.reports import Code, LoopReport


def render_description(description: Description, path: str, text: bytes) -> str:
    lines = text.splitlines()
    blocks = [_verdict(description.loop, path)]
    if description.access:
        blocks.append(_section("Access", _access(description.access)))
    blocks += [
        render_remark(remark, path, lines)
        for remark in description.remarks
        if remark.related or remark.code is not Code.PARALLEL_LOOP  # That one is the verdict.
    ]
    if description.scop:
        blocks += _model(description.scop)
    if transform := description.transform:
        schedules = (f"line {each.position.line}: {each.schedule}" for each in transform.statements)
        blocks.append(_section("New schedule", [f"'optimize' {transform.summary}.", *schedules]))
        blocks.append(_section("New AST", transform.ast.split("\n")))
    return "\n\n".join(blocks)


def _verdict(loop: LoopReport, path: str) -> str:
    heading = (
        f"{style(location(path, loop.span.start), bold=True)}: "
        f"loop in '{printable(loop.function)}': "
        f"{style(loop.verdict, fg=VERDICT_COLOURS[loop.verdict], bold=True)}"
    )
    return "\n".join([heading, *_indented(_terms(loop))])


def _terms(loop: LoopReport) -> Iterator[str]:
    yield loop.summary
    if share := share_in_words(loop):
        yield f"share: {share}"
    for condition in loop.stated_conditions:
        yield f"condition: {condition}"
    if loop.private:
        yield f"private: {', '.join(private.name for private in loop.private)}"
    for reduction in loop.reductions:
        caveat = ", changes floating-point rounding" if reduction.reassociates else ""
        yield f"reduction: {reduction.name} ({reduction.operator}{caveat})"
    if loop.witness and loop.witness.text not in loop.summary:
        yield f"witness: {loop.witness.text}"


def _model(scop: ScopDescription) -> Iterator[str]:
    yield _section("Context", [scop.context])
    if scop.arrays:
        yield _section("Arrays", scop.arrays)
    for statement in scop.statements:
        yield _section(
            f"Statement {statement.name}, line {statement.position.line}",
            [
                f"domain    {statement.domain}",
                f"schedule  {statement.schedule}",
                *(line for access in statement.accesses for line in _access(access)),
            ],
        )
    yield _section("AST", scop.ast.rstrip().split("\n"))


def _access(access: AccessDescription) -> list[str]:
    return [f"{access.verb:<9} {access.text}", f"{'':<9} {access.relation}"]


def _section(title: str, lines: Iterable[str]) -> str:
    return "\n".join([style(printable(title), bold=True), *_indented(lines)])


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {printable(line)}" for line in lines)
