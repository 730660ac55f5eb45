"""A code lens above each nest, with its verdicts and its share. Choosing it shows the reason."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from scoplens.remarks.formats.ranking import share_in_words
from scoplens.results.places import Position, Span
from scoplens.results.profiles import HOT_SHARE
from scoplens.results.reports import LoopReport, Verdict
from scoplens_lsp.documents import Document
from scoplens_lsp.server import Server

COMMAND = "scoplens.showVerdict"

_PARALLEL = (Verdict.PARALLEL, Verdict.CONDITIONAL)
_NEARLY_ALL = 0.9
_WORDS = {
    Verdict.PARALLEL: "parallel",
    Verdict.CONDITIONAL: "conditionally parallel",
    Verdict.SEQUENTIAL: "sequential",
    Verdict.UNKNOWN: "unknown",
}


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_lenses)

    @server.command(COMMAND)
    async def show_verdict(params: types.ExecuteCommandParams) -> None:
        match params.arguments:
            case [{"uri": str(uri), "line": int(line), "column": int(column)}]:
                analysis = await server.finished(uri)
            case _:
                raise JsonRpcInvalidParams(
                    f"'{COMMAND}' takes one object with a 'uri', a 'line' and a 'column'."
                )
        loops = analysis.latest_report().loops if analysis else ()
        summaries = (each.summary for each in loops if each.span.start == Position(line, column))
        server.say(next(summaries, "No loop starts there any more."), types.MessageType.Info)


async def _lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    if not server.settings.code_lens:
        return []
    analysis = await server.finished(params.text_document.uri)
    if analysis is None:
        return []
    document, report = analysis.document, analysis.latest_report()
    racing = {race.loop for race in report.races if analysis.filter.keeps(race)}
    stale = {each.loop for each in report.stale_fixes if analysis.filter.keeps(each)}
    lenses = []
    for nest in _nests(report.loops):
        starts = {loop.span.start for loop in nest}
        warnings = [
            word for word, at in (("data race", racing), ("stale fix", stale)) if at & starts
        ]
        lenses.append(_lens(document, nest, warnings))
        for loop in _hot_parts(nest):
            lenses.append(_lens(document, [e for e in nest if e.span.start in loop.span], []))
    return lenses


def _lens(document: Document, nest: Sequence[LoopReport], warnings: list[str]) -> types.CodeLens:
    start = nest[0].span.start
    title = " · ".join(filter(None, [*warnings, share_in_words(nest[0]), *_verdicts(nest)]))
    place = {"uri": document.uri, "line": start.line, "column": start.column}
    command = types.Command(title, COMMAND, arguments=[place])
    return types.CodeLens(document.lines.range_of(Span.at(start)), command)


def _hot_parts(nest: Sequence[LoopReport]) -> Iterator[LoopReport]:
    """The inner loops among which the time of a loop is divided."""
    shares: dict[Position | None, float] = {each.span.start: each.share or 0 for each in nest}
    for loop in nest[1:]:
        if HOT_SHARE <= (loop.share or 0) < _NEARLY_ALL * shares.get(loop.parent, 0):
            yield loop


def _nests(loops: Sequence[LoopReport]) -> list[list[LoopReport]]:
    """By their spans, since a loop that was not modelled names no parent."""
    nests: list[list[LoopReport]] = []
    for loop in sorted(loops, key=lambda loop: loop.span.start):
        if not nests or loop.span.start > nests[-1][0].span.end:
            nests.append([])
        nests[-1].append(loop)
    return nests


def _verdicts(nest: Sequence[LoopReport]) -> list[str]:
    outermost, *inner = nest
    if outermost.optimized:
        return ["optimized"]
    cause = f" ({outermost.cause})" if outermost.cause else ""
    parts = [_WORDS[outermost.verdict] + cause]
    if any(loop.optimized for loop in inner):
        return [*parts, "holds an optimized nest"]
    parallel = [loop for loop in inner if loop.verdict in _PARALLEL]
    if parallel and outermost.verdict not in _PARALLEL:
        share = f"{len(parallel)} of {len(inner)} " if len(parallel) < len(inner) else ""
        count = f"{share}inner loop{'s' * (len(inner) > 1)}"
        is_sure = all(loop.verdict is Verdict.PARALLEL for loop in parallel)
        parts.append(f"{count} {_WORDS[Verdict.PARALLEL if is_sure else Verdict.CONDITIONAL]}")
    return parts
