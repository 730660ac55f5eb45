"""Sums up each analysis for a status bar, if the client asks for that."""

from __future__ import annotations

from collections import Counter

from scoplens.remarks.formats.terminal import printable
from scoplens.results.reports import Verdict
from scoplens_lsp.analyses import Analysis
from scoplens_lsp.capabilities import shows_status
from scoplens_lsp.server import Server

NOTIFICATION = "scoplens/status"


def send(server: Server, analysis: Analysis) -> None:
    if not shows_status(server.client_capabilities):
        return
    history, report = analysis.history, analysis.latest_report()
    verdicts = Counter(loop.verdict for loop in report.loops if not loop.optimized)
    status: dict[str, object] = {
        "uri": analysis.document.uri,
        "state": "broken" if history.errors else "ready" if history.compiled else "failed",
        "verdicts": {verdict.value: verdicts[verdict] for verdict in Verdict},
        "races": sum(map(analysis.filter.keeps, report.races)),
        "staleFixes": sum(map(analysis.filter.keeps, report.stale_fixes)),
    }
    if history.errors:
        error = history.errors[0]
        status["error"] = {"line": error.span.start.line, "message": printable(error.message)}
    server.protocol.notify(NOTIFICATION, status)
