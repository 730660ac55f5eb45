"""The worker process that runs the engine."""

from __future__ import annotations

import gc
import logging
import os
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

from scoplens.api import analyze, describe, draw, offers
from scoplens.limits import FileLimitError
from scoplens.other_builds import fix_in_project
from scoplens.project.index import has_read_index
from scoplens.remarks.suppression import suppressing_edit
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.results.reports import FileReport
from scoplens.results.terms import Terms
from scoplens.toolchain.diagnostics import limit_report
from scoplens.workspace import Workspace
from scoplens_lsp.worker.jobs import (
    Analysed,
    Analyze,
    Describe,
    Draw,
    Fix,
    Job,
    ListOffers,
    Suppress,
)
from scoplens_lsp.worker.serving import Send, serve

_NO_TERMS = Terms()


def _perform(job: Job[Any], workspace: Workspace, _: Send) -> object:
    match job:
        case Analyze(source, options):
            report = _for_display(source, options, workspace)
            return Analysed(report, has_read_index(job.unit(workspace)))
        case Describe(source, options, position):
            return describe(source, options, position, workspace=workspace)
        case Draw(source, options, position):
            return draw(source, options, position, workspace=workspace)
        case ListOffers(source, options, span, compiles=True):
            return offers(source, options, span, workspace=workspace)
        case ListOffers(source, options, span):
            with suppress(ScoplensError):
                return offers(source, options, span, workspace=workspace)
            return ()
        case Fix(_, _, request, given):
            return fix_in_project(job.unit(workspace), given, request)
        case Suppress(_, _, remark):
            return suppressing_edit(job.unit(workspace), remark)
    raise TypeError(f"unknown job {type(job).__name__}")


def _for_display(source: Source, options: Options, workspace: Workspace) -> FileReport:
    """Without what only a fix needs, which would take most of the time that sending it does."""
    try:
        report = analyze(source, options, workspace=workspace)
    except FileLimitError as error:
        return limit_report(source, error)
    loops = (replace(each, conditions=(), terms=_NO_TERMS) for each in report.loops)
    return replace(report, loops=tuple(loops))


if __name__ == "__main__":
    if os.environ.get("SCOPLENS_TRACEBACK"):
        logging.basicConfig()
        logging.getLogger("scoplens").setLevel(logging.DEBUG)
    gc.freeze()
    gc.set_threshold(50_000, 5, 5)  # A full collection takes as long as a whole edit.
    serve(_perform, float(sys.argv[1]), disk_cache=sys.argv[2] == "cache")
