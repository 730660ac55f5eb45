"""The disk cache never changes an answer. A command that finds its report does not load isl."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from scoplens.toolchain.discovery import find_clang
from tests.cli.command import AXPY, PREFIX_SUM, SCOPLENS, scoplens, write

SHIFT = """\
#include <step.h>
#if __has_include("extra.h")
#include "extra.h"
#endif
#ifdef _OPENMP
#include "threads.h"
#endif
void shift(int n, int *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] = a[i + STEP];
}
"""
FLAGS = ("--", "-Ifirst", "-Isecond")
ONE = "#undef STEP\n#define STEP 1\n"


def check(*arguments, **options):
    """Its JSON, and whether that came from the cache."""
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    command = [SCOPLENS, "check", "--format", "json", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert result.returncode in (0, 1)
    assert all(line.startswith("import time:") for line in result.stderr.splitlines())
    return json.loads(result.stdout), "islpy" not in result.stderr


def database():
    return Path(os.environ["XDG_CACHE_HOME"], "scoplens", "results-1.sqlite")


@pytest.fixture
def shift():
    write("second/step.h", "#ifndef STEP\n#define STEP 0\n#endif\n")
    write("threads.h", "")
    write("a.c", SHIFT)
    return check("a.c", *FLAGS)[0]


def test_a_second_check_is_answered_from_the_cache_outside_the_project(shift):
    assert check("a.c", *FLAGS) == (shift, True)
    assert sorted(os.listdir()) == ["a.c", "second", "threads.h"]
    assert database().parent.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.c", SHIFT.replace("STEP", "1")),
        ("second/step.h", ONE),
        ("first/step.h", ONE),
        ("extra.h", ONE),
        ("threads.h", ONE),
        (".scoplens.yaml", "version: 1\nflags: [-DSTEP=1]\n"),
    ],
    ids=["text", "header", "earlier header", "has_include", "header for OpenMP", "flag"],
)
def test_a_change_of_anything_that_is_read_gives_the_new_answer(shift, name, text):
    write(name, text)
    after, _ = check("a.c", *FLAGS)
    assert after != shift
    assert after == check("--no-cache", "a.c", *FLAGS)[0]


def test_a_promise_is_part_of_the_key():
    write("a.c", AXPY)
    assert check("a.c")[0] != check("--assume-no-overlap", "a.c")[0]


def test_another_clang_behind_the_same_name_is_asked_again():
    write("a.c", PREFIX_SUM.replace("i - 1", "i - STEP"))
    answers = []
    for step in (0, 1):
        command = " ".join(find_clang(None).command)
        write("cc", f'#!/bin/sh\nexec {command} "$@" -DSTEP={step}\n').chmod(0o755)
        answers.append(check("--clang", "./cc", "a.c")[0])
    assert answers[0] != answers[1]


def test_a_change_of_our_own_code_empties_it(tmp_path, monkeypatch):
    import scoplens as package

    shutil.copytree(Path(package.__file__).parent, tmp_path / "copy" / "scoplens")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "copy"))
    write("a.c", AXPY)
    assert [check("a.c")[1], check("a.c")[1]] == [False, True]
    with open("copy/scoplens/limits.py", "a") as module:
        module.write("\n")
    assert not check("a.c")[1]


def analysed(*arguments, **options):
    """The command's output, and the functions that it has analysed."""
    spy = (
        "from scoplens.checking import units; real = units.check_function; units.check_function = "
        "lambda *given: print('@', given[1], file=sys.stderr) or real(*given)"
    )
    result = scoplens(*arguments, after=spy, **options)
    return result.stdout, [e[2:] for e in result.stderr.splitlines() if e.startswith("@ ")]


def test_after_an_edit_only_the_changed_function_is_analysed():
    write("a.c", AXPY + PREFIX_SUM)
    check("a.c")
    write("a.c", "\n" + AXPY.replace("+=", "-=") + PREFIX_SUM)
    output, functions = analysed("check", "--format", "json", "a.c")
    assert functions == ["axpy"]
    assert json.loads(output) == check("--no-cache", "a.c")[0]


def test_a_fix_takes_its_verdicts_from_a_check_and_still_checks_its_edit():
    write("a.c", AXPY + PREFIX_SUM)
    command = ("fix", "a.c", "--action", "parallelize", "--diff")
    fresh = scoplens(*command, "--no-cache").stdout
    check("a.c")
    assert "omp parallel for" in fresh
    assert analysed(*command) == (fresh, ["axpy"])


def test_a_fix_is_proven_again_only_if_what_it_rests_on_has_changed():
    loop = "void f(int n, int *a) {\n  for (int i = 0; i < n; i++)\n    a[i] = a[AT(i)] + 1;\n}\n"
    write("mode.h", "#define AT(i) (i)\n")
    write("a.c", '#include "mode.h"\n' + loop)
    scoplens("fix", "a.c", "--action", "parallelize")
    edited = Path("a.c").read_text().replace("] + 1;", "] + 2;")
    write("a.c", edited)
    output, functions = analysed("check", "a.c")
    assert "stale-fix" not in output and functions == ["f", "f"]
    write("a.c", f"\n{edited}{PREFIX_SUM}")
    assert "f" not in analysed("check", "a.c")[1]
    write("mode.h", "#define AT(i) (i + 1)\n")
    assert "stale-fix" in analysed("check", "a.c", status=1)[0]


def test_no_cache_neither_reads_nor_writes():
    write("a.c", AXPY)
    check("--no-cache", "a.c")
    assert not database().parent.exists()
    check("a.c")
    assert not check("--no-cache", "a.c")[1]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:-60] + bytes(byte ^ 1 for byte in data[-60:]),
        lambda data: data[:4096] + bytes(len(data) - 4096),
    ],
    ids=["garbage", "cut short", "flipped bits", "zeroed"],
)
def test_a_damaged_cache_is_a_miss_and_is_made_anew(shift, damage):
    database().write_bytes(damage(database().read_bytes()))
    assert check("a.c", *FLAGS)[0] == shift
    assert check("a.c", *FLAGS) == (shift, True)


def test_a_cache_that_cannot_be_written_is_a_miss(shift, monkeypatch):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    database().unlink()
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    assert check("a.c", *FLAGS, preexec_fn=full) == (shift, False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("file", "").absolute()))
    assert check("a.c", *FLAGS) == (shift, False)


def test_a_relative_cache_folder_is_ignored(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CACHE_HOME", "cache")
    write("a.c", AXPY)
    check("a.c")
    assert os.listdir() == ["a.c"]
    assert (home / ".cache" / "scoplens").is_dir()
