"""Hover: a loop's verdict and model on its first line, and an access's relation on the access."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lsprotocol import types

from scoplens.results.descriptions import AccessDescription, Description, ScopDescription
from scoplens.results.places import Position, Span
from scoplens.results.reports import LoopReport, Remark, Verdict
from scoplens_lsp.analyses import Analysis
from scoplens_lsp.capabilities import reads_markdown
from scoplens_lsp.markup import Markdown, PlainText
from scoplens_lsp.server import Server
from scoplens_lsp.worker.jobs import Describe

_VERDICTS = {
    Verdict.PARALLEL: "Parallel.",
    Verdict.CONDITIONAL: "Conditional.",
    Verdict.SEQUENTIAL: "Sequential.",
    Verdict.UNKNOWN: "Unknown.",
}


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)


async def _hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    analysis = await server.finished_unless_edited(params.text_document.uri)
    if analysis is None:
        return None
    document = analysis.document
    position = document.lines.position_of(params.position)
    if analysis.usable_report() is not None:
        job = Describe(document.source, analysis.options, position)
        description = await server.ask_unless_edited(document, job)
    else:
        description = _remembered(analysis, position)
    if description is None:
        return None
    details = tuple(each for each in description.remarks if _is_detail(analysis, each))
    description = replace(description, remarks=details)
    page = Markdown() if reads_markdown(server.client_capabilities) else PlainText()
    if description.access is not None:
        _write_access(page, description, description.access)
    elif _is_on_header(position, description):
        _write_loop(page, description, analysis)
    else:
        return None
    span = description.span
    return types.Hover(page.content(), document.lines.range_of(span) if position in span else None)


def _remembered(analysis: Analysis, position: Position) -> Description | None:
    """What is still known while the file does not compile."""
    report = analysis.latest_report()
    for loop in reversed(report.loops):
        start = loop.span.start
        remarks = tuple(each for each in report.remarks if each.loop == start)
        description = Description(Span.at(start), loop, remarks, None, None)
        if _is_on_header(position, description):
            return description
    return None


def _is_detail(analysis: Analysis, remark: Remark) -> bool:
    """The editor itself adds the diagnostics to a hover."""
    wanted = analysis.filter
    is_hidden = remark.quiet or not wanted.shows(remark)
    return is_hidden and wanted.keeps(remark)


def _is_on_header(position: Position, description: Description) -> bool:
    keyword = description.span.start
    return position.line == keyword.line and position >= keyword


def _write_access(page: PlainText, description: Description, access: AccessDescription) -> None:
    page.paragraph(f"'{access.text}'", label=access.verb.capitalize())
    page.code(access.relation, "text")
    page.bullets(
        remark.message for remark in description.remarks if remark.span.start in access.span
    )


def _write_loop(page: PlainText, description: Description, analysis: Analysis) -> None:
    loop = description.loop
    page.paragraph(loop.summary, label=_VERDICTS[loop.verdict])
    conditions = loop.stated_conditions
    if not all(condition in loop.summary for condition in conditions):
        page.paragraph("", label="Conditions")
        page.bullets(conditions)
    if description.is_settled_by_callers:
        page.paragraph(
            "If the project holds every caller, 'whole-program: true' in .scoplens.yaml makes "
            "this loop parallel."
        )
    if analysis.history.errors:
        error = analysis.history.errors[0]
        page.paragraph(
            "This is the last result, since the file does not compile: "
            f"line {error.span.start.line}: {error.message}"
        )
    if deeds := list(_clangs_deeds(analysis, loop)):
        page.paragraph("", label="clang")
        page.bullets(deeds)
    if details := [each.message for each in description.remarks if each.message != loop.summary]:
        page.paragraph("", label="Details")
        page.bullets(details)
    if description.scop is not None:
        page.paragraph("", label="SCoP")
        page.code("\n".join(_model(description.scop)), "text")
        page.paragraph("", label="AST")
        page.code(description.scop.ast.rstrip(), "c")
    if (transform := description.transform) is not None:
        page.paragraph(f"'optimize' {transform.summary}.", label="New schedule")
        schedules = (f"line {each.position.line}: {each.schedule}" for each in transform.statements)
        page.code("\n".join(schedules), "text")
        page.paragraph("", label="New AST")
        page.code(transform.ast, "c")


def _clangs_deeds(analysis: Analysis, loop: LoopReport) -> Iterator[str]:
    """clang vectorizes innermost loops, so an outer loop shows what became of those."""
    for remark in filter(analysis.filter.keeps, analysis.clang_remarks()):
        start = remark.span.start
        if start in loop.span:
            yield ("" if start == loop.span.start else f"Line {start.line}: ") + remark.message


def _model(scop: ScopDescription) -> Iterator[str]:
    yield f"context     {scop.context}"
    for array in scop.arrays:
        yield f"array       {array}"
    for statement in scop.statements:
        yield f"\n{statement.name}, line {statement.position.line}"
        yield f"  domain    {statement.domain}"
        yield f"  schedule  {statement.schedule}"
        for access in statement.accesses:
            yield f"  {access.verb:<9} {access.relation}"
