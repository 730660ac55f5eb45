"""The worker process that indexes one project into the disk cache, so that no analysis waits."""

from __future__ import annotations

import os
import sys

from scoplens.project.index import read_index
from scoplens.results.measurements import Progress
from scoplens.workspace import Workspace
from scoplens_lsp.worker.jobs import IndexProject
from scoplens_lsp.worker.serving import Send, serve

_NICENESS = 10


def _perform(job: IndexProject, workspace: Workspace, send: Send) -> None:
    def report(done: int, files: int) -> None:
        send(Progress(f"{done:,} of {files:,} files", done / files))

    assert job.options.project
    read_index(workspace, job.options.project, report)


if __name__ == "__main__":
    os.nice(_NICENESS)
    serve(_perform, time_limit=None, disk_cache=sys.argv[1] == "cache")
