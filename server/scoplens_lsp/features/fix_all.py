"""Fix-all: every fix in a file that keeps its results, needs no promise and copies no loop."""

from __future__ import annotations

import asyncio
from dataclasses import replace

from scoplens.profiling.placing import moved_spans, place
from scoplens.results.changes import Action, Change, FixRequest, edits_between
from scoplens_lsp.analyses import Analysis
from scoplens_lsp.server import Server
from scoplens_lsp.worker.jobs import Fix

KIND = "source.fixAll.scoplens"
TITLE = "Repair, parallelize and vectorize all loops where results stay the same"

_ACTIONS = (Action.REPAIR, Action.PARALLELIZE, Action.SIMD)


async def fix_all(server: Server, analysis: Analysis) -> Change | None:
    """None if the engine failed, or if the file has changed."""
    original = source = analysis.document.source
    options = replace(analysis.options, assume_no_overlap=False)
    given = replace(server.settings, assume_no_overlap=False).given
    notes: list[str] = []
    profile = analysis.setup.profile
    cold = (await asyncio.to_thread(place, profile, source)).cold if profile else ()
    for action in _ACTIONS:
        request = FixRequest(action, unattended=True, cold=cold)
        change = await server.ask_unless_edited(
            analysis.document, Fix(source, options, request, given)
        )
        if change is None:
            return None
        if change.edits:
            cold = moved_spans(cold, source.text, change)
            source = replace(source, text=change.text)
            notes += change.notes
    edits = await asyncio.to_thread(edits_between, original.text, source.text)
    return Change(source.text, edits, tuple(notes))
