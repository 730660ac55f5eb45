"""The worker process that runs clang's optimizer, so that analyses need not wait for it."""

from __future__ import annotations

import os
import sys

from scoplens.remarks.clang import clang_remarks
from scoplens_lsp.worker.serving import serve

_NICENESS = 5

if __name__ == "__main__":
    os.nice(_NICENESS)
    serve(
        lambda job, workspace, _: clang_remarks(job.unit(workspace), job.loops), float(sys.argv[1])
    )
