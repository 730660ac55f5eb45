import json
import os
import shutil
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

from scoplens.profiling.stored import PROFILE
from scoplens.results.profiles import Profiler
from tests.cli.command import AXPY, SCOPLENS, scoplens, write
from tests.faults import is_gone
from tests.profiling.examples import FILES, KERNELS, store
from tests.profiling.programs import ENDLESS, build, build_one, needs


def shares(*arguments):
    (file,) = json.loads(scoplens("check", *arguments, "--format", "json").stdout)["files"]
    return {each["line"]: each.get("share") for each in file["loops"]}


def test_from_a_run_to_the_shares(tmp_path, monkeypatch):
    monkeypatch.setenv("SCOPLENS_PROFILER", needs(Profiler.CALLGRIND))
    build(tmp_path)
    run = scoplens("profile", "--", "./program", "1000")
    assert run.stdout == "1000.000000\n"
    assert "counts instructions" in run.stderr and f"Wrote '{PROFILE}'" in run.stderr
    assert shares("main.c") == pytest.approx({9: 0.5, 15: 0, 17: 1, 19: 0.3, 21: 0.2}, abs=0.1)
    doctor = scoplens("doctor").stdout
    assert "profiler       callgrind" in doctor and f"{tmp_path / PROFILE} (callgrind" in doctor


def test_check_opens_with_the_hot_loops_and_keeps_warnings(tmp_path):
    store(tmp_path)
    table, remarks = scoplens("check", ".", status=1).stdout.split("\n\n", 1)
    lines = table.splitlines()
    assert lines[:3] == [
        "Hot loops (callgrind, 1,000 instructions)",
        " share  at most  verdict      loop",
        " 60.0%     2.5x  parallel     kernels.c:8:3 in 'scale'",
    ]
    assert lines[3].endswith("[--action parallelize --line 8]")
    assert [line.split(":")[0].strip() for line in lines if line.startswith(" " * 8)] == [
        *("fix", "blocker", "fix", "dependence")
    ]
    assert lines[-1] == " 90.5%           unknown      steps.c:3:3 in 'steps'"
    assert "[data-race]" in remarks and "kernels.c:8:3" in remarks
    assert "kernels.c:2:3" not in remarks and "The profile hides" in remarks

    write("kernels.c", "\n" + KERNELS.replace("*= 2", "*= 3"))
    changed = scoplens("check", "kernels.c").stdout
    assert "kernels.c:9:3 in 'scale' (out of date)" in changed
    assert "out of date for 'scale', so" in changed
    assert "share: 30% of the time\n" in scoplens("show", "kernels.c:15").stdout


def test_the_table_has_one_blocker_for_a_cause_and_names_the_hot_loops_of_other_files(tmp_path):
    text = """\
void pack(int n, const int *restrict a, int *restrict x, int *restrict y, int *restrict z) {
  for (int i = 0; i < n; i++) {
    x[2 * a[i]] = 1;
    x[2 * a[i] + 1] = 2;
    y[a[i]] = 3;

    y[a[i] + n] = 4;
    z[i * i % n] = 5;
  }
}
"""
    costs = "events: Ir\nfl=a.c\nfn=pack\n3 70\nfl=kernels.c\nfn=prefix\n20 30\n"
    store(tmp_path, {"a.c": text, "kernels.c": KERNELS, "run.out": costs})
    table = scoplens("check", "a.c").stdout.split("\n\n")[0].splitlines()
    first, second = (each for each in table if "[non-affine-access]" in each)
    assert "line 3: " in first and "Likewise 3 more, on lines 4-5, 7." in first
    assert "line 8: " in second and "Likewise" not in second
    assert table[-2:] == [
        "Hot loops in other files",
        " 30.0%  kernels.c:19:3 in 'prefix': for (int p = 1; p < n; p++)",
    ]


def test_without_a_profile_a_project_ends_with_the_heaviest_places(tmp_path):
    store(tmp_path)
    output = scoplens("check", ".", "--no-profile", status=1).stdout
    *_, places, summary = output.split("\n\n")
    assert places.splitlines()[0] == "Most worth a look, by estimated work"
    assert {line.split("'")[1] for line in places.splitlines()[1:3]} == {"clear", "scale"}
    assert "'prefix'" not in places and summary.startswith("9 loops in 3 files")
    assert "worth" not in scoplens("check", ".", "--no-profile", "--level=warning", status=1).stdout
    assert shares("kernels.c", "--no-profile")[8] is None


def test_the_short_format_has_one_line_a_remark():
    printed = scoplens("check", write("a.c", AXPY), "--format", "short").stdout
    assert printed.startswith("a.c:2:3: information: 'y' may overlap")
    assert printed.endswith("[may-alias]\n") and printed.count("\n") == 1


def test_a_profile_elsewhere_and_a_profilers_own_file():
    for name, text in FILES.items():
        write(name, text)
    assert "--profile kept.json" in scoplens("profile", "--from=run.out", "-o", "kept.json").stderr
    assert not Path(PROFILE).exists()
    assert shares("kernels.c", "--profile", "run.out")[8] == 0.6
    fixed = scoplens("fix", "idle.c", "--action=simd", "--profile=kept.json", status=1)
    assert "cold in the profile" in fixed.stderr


def test_a_damaged_profile_is_an_error_only_if_it_is_named():
    write(PROFILE, '{"kind": "scoplens profile", "ver')
    write("a.c", FILES["idle.c"])
    checked = scoplens("check", "a.c", status=1)
    assert "is damaged" in checked.stderr and "[data-race]" in checked.stdout
    assert "is damaged" in scoplens("check", "a.c", "--profile", PROFILE, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either"),
        (["-o", "a.c", "--", "true"], "would overwrite 'a.c'"),
        (["-o", "no/such/folder", "--", "true"], "Cannot write"),
        (["--from", "a.c"], "is neither"),
        (["--", "./program input"], "as separate words"),
    ],
)
def test_refusals(arguments, message):
    write("a.c", AXPY)
    assert message in scoplens("profile", *arguments, status=2).stderr


@pytest.mark.parametrize("profiler", list(Profiler))
def test_ctrl_c_ends_the_program_and_leaves_no_file(tmp_path, monkeypatch, profiler):
    build_one(tmp_path, ENDLESS, "-g")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    command = [SCOPLENS, "profile", "--profiler", needs(profiler), "--", "./program"]
    # A shell has its background jobs ignore the signal, and their children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=heed) as process:
        child = int(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == b""
    assert process.returncode == 130 and is_gone(child)
    assert not Path(PROFILE).exists() and not any(temporary.iterdir())


def test_perf_needs_no_privileges(tmp_path):
    needs(Profiler.PERF)
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("this kernel keeps perf from ordinary users")
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("giving up root's privileges needs setpriv")
    ordinary = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    build(tmp_path)
    command = [*ordinary, SCOPLENS, "profile", "--profiler=perf", "--", "./program", "20000"]
    subprocess.run(command, check=True)
    assert shares("main.c")[19] == pytest.approx(0.3, abs=0.15)
