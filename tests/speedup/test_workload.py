"""The copy, the first build and the first runs."""

import json
import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from scoplens.measure import scratch
from scoplens.results.inputs import ScoplensError
from scoplens.speedup import copying
from scoplens.speedup.workload import PatchFailure, TooSlow
from tests.cli.command import write
from tests.faults import is_gone
from tests.speedup.programs import BUILD, HELLO, contents, request, workload

MAKEFILE = "CFLAGS = -O2 -g -fopenmp\nprogram: main.o\n\t$(CC) $(CFLAGS) $^ -o $@\n"
CMAKE = "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_executable(program main.c)\n"


def refusal(asked):
    before = contents(asked.root)
    with pytest.raises(ScoplensError) as caught, workload(asked):
        pass
    assert contents(asked.root) == before
    return str(caught.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"build": "gcc -g -include absent.h main.c"}, "absent.h: No such file"),
        ({"build": "gcc -O2 -g main.c"}, "Add -fopenmp to the compiler's flags"),
        ({"build": "gcc -O2 -g -g0 -fopenmp main.c"}, "Add -g to the compiler's flags."),
        ({"build": "true"}, "compiled no C file of the scratch copy"),
        ({"build": "sleep 600", "time_limit": 1}, "The build does not end within"),
        ({"run": "./absent"}, "The program exits with 127."),
        ({"run": "kill -SEGV $$"}, "The program is ended by SIGSEGV."),
        ({"run": "./program; echo pid $$"}, "line 2 of standard output is 'pid "),
        ({"run": "echo $$ >out", "compared": (Path("out"),)}, "differ: line 1 of 'out' is"),
        ({"compared": (Path("main.c"),)}, "does not write 'main.c'"),
    ],
)
def test_what_will_not_do(settings, message):
    write("main.c", HELLO)
    assert message in refusal(request(**settings))


def test_a_run_that_hangs_is_ended_with_all_that_it_started(tmp_path):
    write("main.c", HELLO)
    pids = tmp_path / "pids"
    pids.touch()
    noted = f"echo $! >>{pids}"
    escaped = f"(setsid sleep 600 & {noted}); " if shutil.which("setsid") else ""
    run = f"{escaped}timeout 600 sleep 600 >/dev/null & {noted}; echo $$ >>{pids}; sleep 600"
    with workload(request()) as built:
        built._request = request(run=run, time_limit=2)
        with pytest.raises(ScoplensError, match="does not end within"):
            built.run(built.original)
        deadline = time.monotonic() + 60
        while not all(map(is_gone, pids.read_text().split())):
            assert time.monotonic() < deadline


def test_a_run_that_prints_for_ever_is_ended(monkeypatch):
    write("main.c", HELLO)
    monkeypatch.setattr(scratch, "MOST_OUTPUT_BYTES", 1000)
    assert "prints more than" in refusal(request(run="while :; do echo again; done"))


def test_commands_that_lead_to_the_original_are_stopped(project, tmp_path, monkeypatch):
    write("main.c", HELLO)
    named = shlex.quote(str(project))
    (tmp_path / "alias").symlink_to(project)
    assert "--build names" in refusal(request(build=f"make -C {named}"))
    assert "--build names" in refusal(request(build=f"make -C{tmp_path}/alias"))
    assert "--run names" in refusal(request(run=f"cd {named} && ./program"))
    monkeypatch.setenv("TOP", str(project))
    for build in (f'cd "$TOP" && {BUILD}', 'gcc -c "$TOP/main.c"', 'gcc main.c -o "$TOP/program"'):
        assert "does not use the scratch copy" in refusal(request(build=build))
    assert "outside the scratch copy" in refusal(request(f"{BUILD} && gcc main.c -o {tmp_path}/p"))


def test_links_and_absolute_paths_lead_into_the_copy(project, tmp_path):
    write("main.c", HELLO)
    write(tmp_path / "data" / "input", "outside\n")
    Path("out").mkdir()
    for name, target in {"bin": project / "out", "up": "..", "data": "../data"}.items():
        Path(name).symlink_to(target)
    write("make.sh", f"{BUILD} && touch bin/a 'up/{project.name}/b' '{project}/c' ../beside")
    before = contents(tmp_path / "data") | contents(project)
    with workload(request("sh make.sh", "cat out/a b c data/input")) as built:
        assert built.notes == []
    assert contents(tmp_path / "data") | contents(project) == before
    assert not (tmp_path / "beside").exists()


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_a_configured_cmake_folder_is_not_used():
    write("main.c", HELLO)
    write("CMakeLists.txt", CMAKE)
    quick = "-DCMAKE_C_COMPILER_WORKS=1 -DCMAKE_C_ABI_COMPILED=1"
    configure = f"cmake -B build {quick} -DCMAKE_C_FLAGS='-g -fopenmp'"
    subprocess.run(configure, shell=True, check=True, capture_output=True)
    assert "Configure in the build command" in refusal(request("cmake --build build"))
    with workload(request(f"{configure} && cmake --build build", "build/program")) as built:
        assert [each.name for each in built.build.files] == ["main.c"]
        assert built.notes == ["The build compiles 'main.c' without optimization. Add -O2 there."]


def test_a_tool_of_the_build_gets_one_note():
    write("main.c", HELLO)
    write("tool.c", "int main(void) {}")
    with workload(request("gcc -c tool.c && gcc -O1 -g -fopenmp main.c -o program")) as built:
        assert built.notes == [
            "The build compiles 'tool.c' without -g or -fopenmp or optimization. "
            "Add -g -fopenmp -O2 there, if that is part of the program."
        ]


def test_stale_objects_are_built_again_and_show_their_flags():
    write("main.c", HELLO)
    write("Makefile", MAKEFILE)
    tomorrow = time.time() + 86_400
    for name in ("main.o", "program"):
        os.utime(write(name, "stale"), (tomorrow, tomorrow))
    with workload(request("make CPPFLAGS='-DNAME=\"a b\"'")) as built:
        (entry,) = json.loads(built.build.database.read_text())
        assert "-DNAME=a b" in entry["arguments"] and entry["file"] == str(built.folder / "main.c")


def test_builds_take_turns_and_each_run_starts_from_the_same_files():
    write("main.c", '#include "text.h"\n' + HELLO.replace('"hello"', "TEXT"))
    write("text.h", '#define TEXT "hello"\n')
    write("Makefile", MAKEFILE)
    write("log", "first\n")
    run = "./program && mkdir new && echo more >>log && cat log && rm Makefile"
    with workload(request("make", run)) as built:
        header = built.folder / "text.h"
        other = built.built({header: b'#define TEXT "bye"\n'}, built.original)
        for _ in range(2):
            with pytest.raises(PatchFailure, match="is 'hello', and then 'bye'"):
                built.run(other)
            built.run(built.original)
        with pytest.raises(PatchFailure, match=r"the build exits with 2 \(error: #error no"):
            built.built({header: b"#error no\n"}, other)
        assert built.notes == []


def test_what_is_not_copied(monkeypatch):
    write("main.c", HELLO)
    for name in (".git/objects/a", "env/pyvenv.cfg", "node_modules/a", "weights/a.bin"):
        write(name, bytes(100_000))
    monkeypatch.setattr(copying, "MOST_BYTES", 90_000)
    assert "Much of it is in 'weights'" in refusal(request())
    with workload(request(excluded=("*.bin",))) as built:
        files = {each.name for each in built.folder.rglob("*") if each.is_file()}
        assert files == {"main.c", "program"}


def test_a_build_that_can_no_longer_win_is_stopped():
    write("main.c", HELLO)
    with workload(request()) as built:
        endless = {built.folder / "main.c": b"int main(void) { for (;;) {} }\n"}
        with pytest.raises(TooSlow):
            built.run(built.built(endless, built.original), built.original)
