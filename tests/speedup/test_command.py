"""`scoplens speedup` as a user runs it, with a real profiler and a real clock."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from scoplens.profiling.errors import NoProfilerError
from scoplens.profiling.profilers import find_profiler
from tests.cli.command import SCOPLENS, scoplens, write
from tests.faults import is_gone
from tests.speedup.programs import BUILD, HELLO, contents, write_columns


@pytest.fixture(autouse=True, scope="module")
def _profiler():
    try:
        find_profiler()
    except NoProfilerError as error:
        pytest.skip(str(error))


def test_a_program_is_sped_up_and_patched(project):
    write_columns()
    before = contents(project)
    commands = ("--build", "make", "--run", "./program", "--compare", "sum.bin")
    run = scoplens("speedup", *commands, "--ignore-lines", "^took", "--apply", "--format", "json")
    result = json.loads(run.stdout)
    assert result["version"] == 1 and result["identical"] and result["speedup"] > 1
    (kept,) = (e for e in result["loops"] if any(a["outcome"] == "kept" for a in e["attempts"]))
    assert (kept["path"], kept["line"]) == ("src/sums.c", 3) and kept["share"] > 0.5
    assert "Trying 'optimize' at sums.c:3" in run.stderr

    changed = {path for path, now in contents(project).items() if now != before.get(path)}
    assert changed == {project / "src", project / "src/sums.c"}
    scoplens("check", "src/sums.c", "--", "-Iinclude", "-DBYTE=unsigned char")
    subprocess.run(["git", "apply", "-p0", "--reverse"], input=result["patch"].encode(), check=True)
    assert Path("src/sums.c").read_bytes() == before[project / "src/sums.c"][1]


def test_a_run_of_the_projects_own_program_is_noticed(project, monkeypatch):
    write("main.c", "int main(void) { for (volatile int i = 0; i < 40000000; i++) {} }\n")
    subprocess.run(BUILD, shell=True, check=True)
    monkeypatch.setenv("TOP", str(project))
    errors = scoplens("speedup", "--build", BUILD, "--run", '"$TOP/program"', status=2).stderr
    assert "not from the scratch copy" in errors
    run = scoplens("speedup", "--build", BUILD, "--run", "./program", "--apply", status=1)
    assert "main.c:1" in run.stdout and "No fix proved faster." in run.stdout


@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_an_interrupted_search_leaves_nothing(project, tmp_path, ending, status):
    write("main.c", HELLO)
    before, note = contents(project), tmp_path / "pid"
    run = f"timeout 600 sleep 600 & echo $! >{note}.new; mv {note}.new {note}; wait"
    with subprocess.Popen(
        [SCOPLENS, "speedup", "--build", BUILD, "--run", run, "--apply"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not note.exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(ending)
        # The janitor holds this stream until it has done its work.
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status and contents(project) == before
    deadline = time.monotonic() + 60
    while not is_gone(int(note.read_text())):
        assert time.monotonic() < deadline


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--ignore-lines", "("), "is not a regular expression"),
        (("--tolerance", "0.1"), "--tolerance needs --reassociate"),
        (("--root", "../temporary"), "--root must be"),
    ],
)
def test_bad_usage(arguments, message):
    run = scoplens("speedup", "--build", "make", "--run", "./program", *arguments, status=2)
    assert message in run.stderr
