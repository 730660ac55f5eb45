"""The command that gives an editor's panel all that there is to show of one loop."""

from __future__ import annotations

import cattrs
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcInvalidParams

from scoplens.results.descriptions import Description, ScopDescription, TransformDescription
from scoplens.results.reports import FileReport
from scoplens_lsp.analyses import Analysis
from scoplens_lsp.documents import Document
from scoplens_lsp.protocol import request_failed
from scoplens_lsp.server import Server
from scoplens_lsp.worker.jobs import Describe, Draw

COMMAND = "scoplens.describeLoop"

_CONVERTER = converters.get_converter()

_Object = dict[str, object]


def register(server: Server) -> None:
    @server.command(COMMAND)
    async def describe_loop(params: types.ExecuteCommandParams) -> _Object | None:
        place = _place(params)
        while analysis := await server.finished(place.text_document.uri):
            loop = await _describe(server, analysis, place.position)
            if server.is_current(analysis.document):
                return loop
        return None


async def _describe(server: Server, analysis: Analysis, place: types.Position) -> _Object | None:
    report, document = analysis.usable_report(), analysis.document
    if report is None:
        raise request_failed("The file does not compile, or cannot be analysed.")
    subject = document.source, analysis.options, document.lines.position_of(place)
    description = await server.ask_unless_edited(document, Describe(*subject))
    if description is None:
        return None
    picture = await server.ask_unless_edited(document, Draw(*subject))
    return _loop(document, report, description) | {
        "svg": picture and picture.svg,
        "whyNoSvg": picture and picture.obstacle,
    }


def _place(params: types.ExecuteCommandParams) -> types.TextDocumentPositionParams:
    try:
        (given,) = params.arguments or ()
        return _CONVERTER.structure(given, types.TextDocumentPositionParams)
    except (TypeError, ValueError, cattrs.BaseValidationError):
        raise JsonRpcInvalidParams(
            f"'{COMMAND}' takes one object with a 'textDocument' and a 'position'."
        ) from None


def _loop(document: Document, report: FileReport, description: Description) -> _Object:
    loop = description.loop
    # The report's copy of the loop lacks its terms, and the loops of one macro share a span.
    others = (each for each in report.loops if (each.span, each.parent) != (loop.span, loop.parent))
    around = [each for each in others if loop.span.start in each.span]
    inside = [
        each for each in report.loops if each.parent == loop.span.start and each not in around
    ]
    return {
        "version": document.version,
        "function": loop.function,
        "range": document.lines.range_of(loop.span),
        "verdict": loop.verdict,
        "summary": loop.summary,
        "conditions": loop.stated_conditions,
        "witness": loop.witness and loop.witness.text,
        "nest": [
            {
                "range": document.lines.range_of(each.span),
                "verdict": each.verdict,
                "optimized": each.optimized,
            }
            for each in dict.fromkeys([*around, loop, *inside])
        ],
        "scop": description.scop and _scop(description.scop),
        "transform": description.transform and _transform(description.transform),
    }


def _scop(scop: ScopDescription) -> _Object:
    statements = [
        {
            "name": statement.name,
            "line": statement.position.line,
            "domain": statement.domain,
            "schedule": statement.schedule,
            "accesses": [
                {"text": e.text, "writes": e.writes, "exact": e.exact, "relation": e.relation}
                for e in statement.accesses
            ],
        }
        for statement in scop.statements
    ]
    return {
        "context": scop.context,
        "arrays": scop.arrays,
        "statements": statements,
        "ast": scop.ast,
    }


def _transform(transform: TransformDescription) -> _Object:
    statements = [
        {"name": each.name, "line": each.position.line, "schedule": each.schedule}
        for each in transform.statements
    ]
    return {"summary": transform.summary, "statements": statements, "ast": transform.ast}
