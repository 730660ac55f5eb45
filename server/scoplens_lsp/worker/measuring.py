"""The worker process of one measurement, so that analyses go on and cancelling can kill it."""

from __future__ import annotations

from scoplens.api import measure
from scoplens.other_builds import objection
from scoplens.remarks.formats.measurement import measurement_object, render_measurement, summary
from scoplens.workspace import Workspace
from scoplens_lsp.worker.jobs import Measure, Measured
from scoplens_lsp.worker.serving import Send, serve


def _perform(job: Measure, workspace: Workspace, send: Send) -> Measured:
    result = measure(job.source, job.options, job.request, send, workspace=workspace)
    renderings = summary(result), render_measurement(result), measurement_object(result)
    reason = objection(job.unit(workspace), job.given, result.request, result.change)
    return Measured(result, *renderings, reason)


if __name__ == "__main__":
    serve(_perform, time_limit=None)
