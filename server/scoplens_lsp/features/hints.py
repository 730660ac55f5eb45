"""Inlay hints: each loop's verdict, at the end of its first line."""

from __future__ import annotations

from lsprotocol import types

from scoplens.results.reports import LoopReport
from scoplens_lsp.server import Server


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(_hints)


async def _hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    if not server.settings.inlay_hints:
        return []
    analysis = await server.finished(params.text_document.uri)
    if analysis is None:
        return []
    lines = analysis.document.lines
    return [
        types.InlayHint(place, _label(loop), tooltip=loop.summary, padding_left=True)
        for loop in analysis.latest_report().loops
        if params.range.start <= (place := lines.end_of(loop.span.start.line)) <= params.range.end
    ]


def _label(loop: LoopReport) -> str:
    return "optimized" if loop.optimized else loop.verdict.value
