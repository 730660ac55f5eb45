import os
from pathlib import Path

import pytest

from tests.cli.command import write
from tests.project.resolving import (
    as_on_windows,
    compile_errors,
    complaint,
    database,
    flags,
    resolved,
)


@pytest.mark.parametrize(
    "folder", [".", "src", "build", "builddir", "build/debug", "cmake-build-debug", "out/build/x64"]
)
def test_where_a_database_is_found(folder):
    database(folder, {"src/a.c": "cc -DFOUND -c a.c"})
    assert flags("src/a.c") == "-DFOUND"


def test_a_command_is_split_as_by_a_shell_that_expands_nothing():
    database(".", {"a.c": r"""cc -DA="\"x y\"" '-DB=$HOME' -DC=\`ls\` -c a.c"""})
    assert resolved("a.c").options.flags == ('-DA="x y"', "-DB=$HOME", "-DC=`ls`")


def test_arguments_are_taken_as_they_are():
    database(".", {"a.c": ["ccache", "gcc", '-DA="x y"', "-fPIC", "-o", "a.o", "a.c"]})
    assert resolved("a.c").options.flags == ("--compiler=gcc", '-DA="x y"')


def test_paths_start_at_the_entrys_directory():
    write("build/config.h", "")
    entry = '{"directory": ".", "file": "../a.c", "command": "cc -I inc -include config.h"}'
    write("build/compile_commands.json", f"[{entry}]")
    assert flags("a.c") == "-I./build/inc -include./build/config.h"


def test_links_lead_to_the_same_entry():
    database("elsewhere", {"src/a.c": "cc -DA", "src/b.c": "cc -DB"})
    write("src/b.c", "")
    os.symlink("src", "link")
    os.symlink("elsewhere/compile_commands.json", "compile_commands.json")
    assert flags("link/b.c") == "-DB"


def test_the_database_that_has_the_file_beats_a_nearer_one():
    database("lib", {"lib/other.c": "cc -DOTHER"})
    database("build", {"lib/a.c": "cc -DOWN"})
    assert flags("lib/a.c") == "-DOWN"


@pytest.mark.parametrize(
    ("file", "expected"),
    [("include/fft.h", "-DFFT"), ("app/new.c", "-DMAIN"), ("lib/x.h", "-DFFT")],
)
def test_a_file_without_a_command_borrows_a_c_files(file, expected):
    commands = {"lib/x.cpp": "c++ -DCXX", "app/main.c": "cc -DMAIN", "lib/fft.c": "cc -DFFT -Ofast"}
    database("build", commands)
    assert flags(file) == expected


def test_another_projects_database_is_not_borrowed_from():
    database("build", {"other/a.c": "cc -DOTHER"})
    Path("mine/.git").mkdir(parents=True)
    assert flags("mine/a.c") == ""


def test_a_named_build_folder_wins():
    database("build", {"a.c": "cc -DFOUND"})
    path = database("release", {"a.c": "cc -DNAMED"})
    assert flags("a.c", build=path.parent) == flags("a.c", build=path) == "-DNAMED"
    assert "no compile_commands.json or compile_flags.txt in 'x'" in complaint(build=Path("x"))


@pytest.mark.parametrize(
    ("compiler", "expected"),
    [
        ("/opt/bin/arm-none-eabi-gcc", "--target=arm-none-eabi"),
        ("ccache aarch64-linux-gnu-gcc-12", "--target=aarch64-linux-gnu"),
        ("musl-gcc", ""),
    ],
)
def test_a_cross_compilers_name_gives_the_target(compiler, expected):
    database(".", {"a.c": f"{compiler} -c a.c"})
    assert flags("a.c").partition(" ")[2] == expected


def test_response_files_nest():
    write("build/dir/outer.rsp", '-I"my include"\n@inner.rsp -fPIC')
    write("build/inner.rsp", "-DINNER\n")
    database("build", {"a.c": "cc @dir/outer.rsp -DLAST"})
    assert flags("a.c") == "-I./build/my include -DINNER -DLAST"


def test_compile_flags_hold_one_argument_a_line():
    write("compile_flags.txt", "-xc++\n-std=c++17\n-I\ninclude\n\n-I lib\n-DA=1 + 1\n")
    assert flags("src/a.c") == "-I./include -I./lib -DA=1 + 1"


def test_files_saved_on_windows():
    as_on_windows(write("flags.rsp", "-DA \\\n-DB\n"))
    as_on_windows(database("one", {"one/a.c": "cc @../flags.rsp"}))
    as_on_windows(write("two/compile_flags.txt", "-DA\n-DB\n"))
    assert flags("one/a.c") == flags("two/a.c") == "-DA -DB"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[\n{]", "compile_commands.json:2: This is not JSON"),
        ("{}", "must be a list of commands"),
        ('[{"directory": ".", "file": "a.c"}]', "Entry 1 needs"),
        ('[{"directory": ".", "file": "a.c", "arguments": [1]}]', "Entry 1 needs"),
        ('[{"directory": ".", "file": "a.c", "command": "cc \'-DA"}]', "quotes do not match"),
        ('[{"directory": ".", "file": "a.c", "command": "cc -I"}]', "json: The compiler flag '-I'"),
        ('[{"directory": ".", "file": "a.c", "command": "cc @no"}]', "'no': there is no such file"),
    ],
)
def test_a_bad_database(text, message):
    write("compile_commands.json", text)
    assert message in complaint()


def test_bad_response_files():
    write("loop", "@loop")
    write("wide", "-DA".encode("utf-16"))
    os.mkfifo("pipe")
    assert "'loop' seems to include itself" in complaint("a.c", "@loop")
    assert "UTF-16" in complaint("a.c", "@wide")
    assert "not a regular file" in complaint("a.c", "@pipe")


def test_a_server_outlives_the_folder_that_it_was_started_in(monkeypatch):
    file = write("a.c", "int n = N;").absolute()
    write("compile_flags.txt", "-DN=1\n-Iinclude")
    Path("build").mkdir()
    monkeypatch.chdir("build")
    Path("../build").rmdir()
    assert compile_errors(file) == []
