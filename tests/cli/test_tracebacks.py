import os
import subprocess
import sys

import pytest

from tests.cli.command import AXPY, write


@pytest.mark.parametrize(
    "broken", ["checking.functions.judge", "checking.selective.function_report"]
)
@pytest.mark.parametrize("files", [["a.c"], ["a.c", "b.c"]])
def test_a_workers_internal_error_shows_its_traceback_on_request(broken, files):
    write("a.c", "".join(AXPY.replace("axpy", f"f{number}") for number in range(8)))
    write("b.c", AXPY)
    program = (
        "import scoplens.checking.files, scoplens.cli.main\n"
        "def faulty(*_): raise KeyError\n"
        f"scoplens.{broken} = faulty\n"
        "scoplens.cli.main.main()"
    )
    command = [sys.executable, "-P", "-c", program, "check", "-j2", *files]
    environment = {**os.environ, "SCOPLENS_TRACEBACK": "1"}
    assert b", in faulty" in subprocess.run(command, capture_output=True, env=environment).stderr
