"""The quick-fix that adds a suppression comment for a diagnostic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lsprotocol import types

from scoplens.results.changes import Change
from scoplens.results.reports import Remark
from scoplens_lsp.analyses import Analysis
from scoplens_lsp.remarks import SOURCE
from scoplens_lsp.server import Server
from scoplens_lsp.worker.jobs import Suppress


@dataclass(frozen=True, slots=True)
class Suppression:
    title: str
    remark: Remark
    diagnostics: list[types.Diagnostic]


def suppressions(analysis: Analysis, diagnostics: Sequence[types.Diagnostic]) -> list[Suppression]:
    """One for each code and loop among the diagnostics that the client names."""
    ours = [each for each in diagnostics if each.source == SOURCE]
    chosen: dict[str, Suppression] = {}
    for remark in analysis.shown_remarks() if ours else ():
        key = remark.code, analysis.document.lines.range_of(remark.span)
        if remark.loop and (named := [each for each in ours if (each.code, each.range) == key]):
            title = f"Ignore '{remark.code}' in the loop on line {remark.loop.line}"
            chosen.setdefault(title, Suppression(title, remark, [])).diagnostics.extend(named)
    return list(chosen.values())


async def suppress(server: Server, analysis: Analysis, remark: Remark) -> Change | None:
    """None if the engine failed, or if the file has changed."""
    source = analysis.document.source
    job = Suppress(source, analysis.options, remark)
    if (edit := await server.ask_unless_edited(analysis.document, job)) is None:
        return None
    return Change(source.text[: edit.start] + edit.text + source.text[edit.end :], (edit,))
