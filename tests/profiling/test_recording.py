import os
import subprocess

import pytest

from scoplens.profiling.binaries import may_lose_inlined_calls, symbolizer
from scoplens.profiling.errors import NoDebugInfoError, NoProfilerError, NoSamplesError
from scoplens.profiling.profilers import find_profiler
from scoplens.profiling.recording import convert, record
from scoplens.results.inputs import ScoplensError
from scoplens.results.profiles import Profiler
from tests import compilers
from tests.faults import is_gone
from tests.profiling.programs import (
    ENDLESS,
    SHARES,
    SIZES,
    build,
    build_one,
    by_counter,
    needs,
    shares,
)

ROUGHLY = pytest.approx(SHARES, abs=0.12)
RECURSION_AND_LIBRARY = """\
#include <math.h>
#include <stdlib.h>
double sum;
__attribute__((noinline)) void descend(int depth, long n) {
  for (int r = 0; r < 2 + (n < 0); r++) {
    if (depth)
      descend(depth - 1, n);
    else
      for (long m = 0; m < n; m++)
        sum += pow(m, 0.37);
  }
}
int main(int argc, char **argv) { descend(argc + 1, 10 * atol(argv[1])); }
"""


@pytest.fixture(params=list(Profiler))
def profiler(request):
    return needs(request.param)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_shares_hold_inlined_code_libraries_and_threads(tmp_path, profiler, compiler):
    if compiler == "gcc":
        build(tmp_path, "gcc", "-fopenmp", "-no-pie")
    else:
        version = "-gdwarf-4" if symbolizer() == "addr2line" else "-gdwarf-5"
        build(tmp_path, compilers.race_detector(), "-fopenmp", "-O3", version)
    # The second thread spins for as long as the first one works alone.
    threads = os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "active"}
    run = record(["./program", SIZES[profiler]], tmp_path, threads, profiler=profiler)
    assert (run.status, run.profile.root, run.profile.profiler) == (0, tmp_path, profiler)
    assert shares(run.profile.loops) == ROUGHLY
    loops = by_counter(run.profile.loops)
    assert (loops["t"].path, loops["t"].function) == (tmp_path / "main.c", "threaded")
    assert (loops["t"].position.line, loops["t"].position.column) == (9, 3)
    assert (loops["t"].parent, loops["f"].parent) == (None, loops["step"].number)
    assert dict(loops["t"].callers) == {loops["step"].number: pytest.approx(0.5, abs=0.12)}


def test_the_c_library_counts_for_its_caller_and_recursion_counts_once(tmp_path, profiler):
    build_one(tmp_path, RECURSION_AND_LIBRARY, "-g", "-lm")
    size = str(int(SIZES[profiler]) // (1 if profiler is Profiler.PERF else 4))
    run = record(["sh", "-c", f"./program {size}; exit 3"], tmp_path, profiler=profiler)
    assert run.status == 3
    assert shares(run.profile.loops) == pytest.approx({"r": 1, "m": 1}, abs=0.15)


@pytest.mark.parametrize("start", ["./program 9000; true", "exec ./program 9000"])
def test_perf_finds_the_c_librarys_callers_in_a_program_that_a_shell_has_started(tmp_path, start):
    """perf by itself loses them where the shell's C library was at the lower address."""
    needs(Profiler.PERF)
    build_one(tmp_path, RECURSION_AND_LIBRARY.replace("pow(m, 0.37)", "rand()"), "-g")
    again = ["sh", "-c", 'for n in 1 2 3 4 5 6 7 8 9; do sh -c "$0"; done', start]
    run = record(again, tmp_path, profiler=Profiler.PERF)
    assert shares(run.profile.loops)["m"] > 0.8


def test_callers_that_no_stack_shows_are_taken_from_the_text(tmp_path):
    """perf's copy of the stack does not reach past the array."""
    (tmp_path / "large.c").write_text(
        "double large(int n) {\n  volatile double t[40000];\n"
        "  for (int i = 0; i < 40000; i++) t[i] = n;\n  return t[n];\n}\n"
    )
    main = "double large(int);\nint main(void) {\n  for (int r = 0; r < 9000; r++) large(r);\n}\n"
    build_one(tmp_path, main, "-g", "large.c")
    run = record(["./program"], tmp_path, profiler=needs(Profiler.PERF))
    assert shares(run.profile.loops) == pytest.approx({"r": 1, "i": 1}, abs=0.15)


def test_without_debug_information_it_says_to_add_g(tmp_path, profiler):
    build_one(tmp_path, RECURSION_AND_LIBRARY, "-lm")
    size = "10000" if profiler is Profiler.PERF else "10"
    with pytest.raises(NoDebugInfoError, match=r"program' has no debug information\. Add -g"):
        record(["./program", size], tmp_path, profiler=profiler)


def test_a_run_that_hangs_is_stopped_and_counts(tmp_path, profiler):
    build_one(tmp_path, ENDLESS, "-g")
    with open(tmp_path / "output", "wb") as output:
        for limit in (1, 4, 16):  # A busy machine may not have started it by then.
            try:
                run = record(["./program"], tmp_path, None, limit, None, output, profiler=profiler)
                break
            except NoSamplesError:
                continue
    assert run.status is None
    assert run.profile.loops[0].header == "for (volatile int w = 0;; w = !w)"
    assert all(is_gone(int(each)) for each in (tmp_path / "output").read_text().split())


def test_a_program_that_fails_at_once_or_is_missing(tmp_path, profiler):
    with pytest.raises(NoSamplesError, match="exited with status 1"):
        record(["false"], tmp_path, profiler=profiler)
    (tmp_path / "mine").touch()
    with pytest.raises(ScoplensError, match=r"write '\./mine'"):
        record(["mine"], tmp_path, profiler=profiler)


def test_callgrind_stands_in_for_a_perf_that_fails(tmp_path, monkeypatch):
    needs(Profiler.CALLGRIND)
    (tmp_path / "perf").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("SCOPLENS_PROFILER", raising=False)
    assert find_profiler() is Profiler.CALLGRIND
    (tmp_path / "addr2line").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NoProfilerError, match="install the package valgrind"):
        find_profiler()


def test_addr2line_will_do_but_for_clangs_newest_debug_information(tmp_path, monkeypatch):
    needs(Profiler.CALLGRIND)
    monkeypatch.setattr("scoplens.profiling.binaries.symbolizer", lambda: "addr2line")
    build(tmp_path)
    run = record(["./program", "2000"], tmp_path, profiler=Profiler.CALLGRIND)
    assert (shares(run.profile.loops), run.notes) == (ROUGHLY, ())
    build(tmp_path, compilers.race_detector(), "-gdwarf-5")
    assert may_lose_inlined_calls(str(tmp_path / "program"))


def test_the_users_own_perf_data(tmp_path):
    needs(Profiler.PERF)
    build(tmp_path)
    plain = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "./program", "4000"]
    subprocess.run(plain, cwd=tmp_path, check=True)
    run = convert(tmp_path / "perf.data", tmp_path)
    assert "no call stacks" in run.notes[0]
    assert shares(run.profile.loops) == pytest.approx(SHARES, abs=0.15)
    build(tmp_path, "gcc", "-O1")
    with pytest.raises(ScoplensError, match="has been built again"):
        convert(tmp_path / "perf.data", tmp_path)


def test_the_users_own_callgrind_file(tmp_path):
    needs(Profiler.CALLGRIND)
    build(tmp_path, "gcc", "-O0")
    plain = ["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=out", "./program", "500"]
    subprocess.run(plain, cwd=tmp_path, check=True)
    run = convert(tmp_path / "out", tmp_path)
    assert "--dump-instr=yes" in run.notes[0]
    found = shares(run.profile.loops)
    assert found["step"] > 0.95 and found["t"] == pytest.approx(2.5 * found["i"], rel=0.05)
    assert found["t"] + found["f"] + found["i"] == pytest.approx(found["step"], abs=0.01)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\0\1\2", "is neither a perf.data nor a callgrind file"),
        (b"PERFILE2 and no more", "Could not read"),
        (b"events: Ir\nfn=(1)\n3 4\n", "is not a whole callgrind file"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "data").write_bytes(content)
    with pytest.raises(ScoplensError, match=message):
        convert(tmp_path / "data", tmp_path)
