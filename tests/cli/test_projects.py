"""The commands on whole projects."""

import json
import os
import pty
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli.command import AXPY, PREFIX_SUM, RACE, SCOPLENS, scoplens, write
from tests.cli.test_check import files
from tests.project.resolving import database
from tests.toolchain.programs import script

SHIFT = PREFIX_SUM.replace("i - 1", "i - LAG")


def verdicts(*arguments):
    return {file["path"]: [loop["verdict"] for loop in file["loops"]] for file in files(*arguments)}


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_a_cmake_project_needs_only_its_database():
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nconfigure_file(lag.h.in gen/lag.h)\n"
        "add_library(p src/a.c)\ntarget_compile_definitions(p PRIVATE HALF=0)\n"
        "target_include_directories(p PRIVATE ${CMAKE_BINARY_DIR}/gen)\n",
    )
    write("lag.h.in", "#define LAG (2 * HALF)\n")
    write("src/a.c", f'#include "lag.h"\n{SHIFT}')
    write("src/a.h", f'#pragma once\n#include "lag.h"\nstatic inline {SHIFT}')
    assert "makes 'lag.h' from 'lag.h.in'" in scoplens("doctor", "src/a.c", status=2).stdout
    options = ("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_C_USE_RESPONSE_FILE_FOR_INCLUDES=ON")
    subprocess.run(["cmake", "-B", "build", *options], check=True, capture_output=True)
    assert verdicts(".", "src/a.h") == {"src/a.c": ["parallel"], "src/a.h": ["parallel"]}


def test_a_database_stands_for_its_c_files_less_the_excluded():
    commands = {"a.c": "cc -DLAG=0", "b.c": "cc -DLAG=1", "vendor/c.c": "cc", "d.cpp": "c++"}
    for name in (*commands, "unbuilt.c"):
        write(name, SHIFT)
    path = database("release", commands)
    write(".scoplens.yaml", "version: 1\nexclude: [vendor/]\n")
    assert (
        verdicts("-p", "release") == verdicts(path) == {"a.c": ["parallel"], "b.c": ["sequential"]}
    )


def test_every_command_takes_the_projects_flags():
    write("a.c", SHIFT)
    write("compile_flags.txt", "-DLAG=0\n")
    assert ": parallel" in scoplens("show", "a.c:2").stdout
    diff = scoplens("fix", "a.c", "--action", "simd", "--line=2", "--diff").stdout
    assert "LAG >= 0" in diff and "#pragma omp simd" in diff


def test_a_faulty_configuration_is_said_once():
    write(".scoplens.yaml", "version: 1\nflag: []\n")
    result = scoplens("check", write("a.c", AXPY), write("b.c", AXPY), status=2)
    assert result.stderr.count(".scoplens.yaml:2: There is no key 'flag'") == 1
    assert "Did you mean 'flags'?" in result.stderr


def test_filters_decide_what_is_printed_and_whether_a_race_counts():
    paths = write("race.c", RACE), write("axpy.c", AXPY)
    output = scoplens("check", *paths, "--level", "warning", status=1).stdout
    assert ("[data-race]" in output, "[may-alias]" in output) == (True, False)
    write(".scoplens.yaml", "version: 1\nignore: [data-race]\n")
    output = scoplens("check", *paths, "--ignore", "scop,may-alias").stdout
    assert ("race" in output.splitlines()[-1], "[may-alias]" in output) == (False, False)
    assert "[data-race]" in scoplens("check", "race.c", "--select=data-race", status=1).stdout
    assert "data-race" in [remark["code"] for remark in files("race.c")[0]["remarks"]]


def test_the_order_does_not_depend_on_the_number_of_jobs():
    write("a.c", "".join(AXPY.replace("axpy", f"f{number}") for number in range(20)))
    write("b.c", PREFIX_SUM)
    assert scoplens("check", ".", "-j1").stdout == scoplens("check", ".", "-j2").stdout


def test_a_process_that_dies_loses_only_its_own_file(tmp_path):
    # It stands for a crash inside isl, which also takes the process that analyses the file.
    body = 'text=$(cat); case "$text" in *fatal*) kill -9 $PPID; exit;; esac; echo error: no >&2'
    clang = script(tmp_path / "clang-19", f"{body}; exit 1")
    paths = write("a.c", "int fatal;"), write("b.c", "int b;")
    result = scoplens("check", *paths, "--clang", clang, status=2)
    assert "The analysis of 'a.c' ended abruptly, with status -9." in result.stderr
    assert result.stdout.endswith("1 file did not compile. 1 more file could not be analysed.\n")


def test_a_terminal_gets_a_progress_bar_and_the_output_stays_clean():
    write("a.c", AXPY), write("b.c", AXPY)
    screen, terminal = pty.openpty()
    command = [SCOPLENS, "check", ".", "--format", "json"]
    environment = {**os.environ, "TERM": "xterm"}
    with Path("out.json").open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert process.wait() == 0
    assert b"1/2" in shown
    assert shown.endswith(b"2 loops in 2 files: 2 conditional.\r\n")
    assert len(json.loads(Path("out.json").read_text())["files"]) == 2


@pytest.mark.parametrize("way", ["entry", "inclusion"])
def test_a_fix_must_hold_however_the_build_compiles_the_file(way):
    write("a.c", f"#ifndef LAG\n#define LAG 0\n#endif\n{SHIFT}{AXPY}")
    write("wrap/lagged.c", '#define LAG 1 /* one behind */\n#include "../a.c"\n')
    commands = {"entry": [("a.c", "cc"), ("a.c", "cc -DLAG=1")]}
    entries = [
        {"directory": os.getcwd(), "file": file, "command": command}
        for file, command in commands.get(way, [("a.c", "cc"), ("wrap/lagged.c", "cc")])
    ]
    write("compile_commands.json", json.dumps(entries))
    fix = ("fix", "a.c", "--action", "simd", "--diff")
    how = "built by the command for" if way == "entry" else "included at"
    assert f"is also {how}" in scoplens(*fix, status=1).stderr
    assert "#pragma omp simd" in scoplens(*fix, "--line", "9").stdout
