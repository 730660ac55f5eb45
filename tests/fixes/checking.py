"""Applies a fix to a text, and holds the result against the original by running both."""

import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from textwrap import dedent

from scoplens.fixes.driver import fix
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options, Source
from tests.engine import unit_of
from tests.fixes.drivers import driver_for

WARNINGS = ("-Wall", "-Wextra", "-Wshadow", "-Wno-unknown-pragmas")
UNMIXED = "-Wdeclaration-after-statement"
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")

PRELUDE = """\
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int ints[4096], more[4096];
float floats[4096];

void show(long value) {
  unsigned long hash = 0;
  size_t at;
  for (at = 0; at < sizeof ints; at++)
    hash = (hash * 31 + ((unsigned char *)ints)[at]) * 31 + ((unsigned char *)floats)[at];
  for (at = 0; at < sizeof more; at++)
    hash = hash * 31 + ((unsigned char *)more)[at];
  printf("%ld %lx\\n", value, hash);
}

void fill(void) {
  int at;
  for (at = 0; at < 4096; at++) {
    ints[at] = rand() % 100;
    more[at] = rand() % 100;
    floats[at] = (float)(rand() % 64);
  }
}
"""


def source_of(text):
    data = text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()
    return Source(Path("case.c"), data)


def change_for(action, text, *, flags=(), assume_no_overlap=False, min_work=0, **request):
    """The engine's answer. Without a line, a second application must change nothing."""
    options = Options(flags=tuple(flags), assume_no_overlap=assume_no_overlap)
    wanted = FixRequest(Action(action), min_work=min_work, **request)
    change = fix(unit_of(source_of(text), options), wanted)
    if change.edits and wanted.line is None:
        again = fix(unit_of(source_of(change.text), options), wanted)
        assert again.text.decode(errors="replace") == change.text.decode(errors="replace")
    return change


def fixed(action, text, *, calls=None, flags=(), **request):
    """The text after the fix, once both versions have been built and have given the same results.

    Each of `calls` is an expression, such as `f(3, ints)`, on the arrays `ints`, `more` and
    `floats`. Its value and those arrays must come out the same before and after. Without `calls`,
    `drivers.py` makes some from the signatures, and only one build of the result is tried.
    """
    result = _changed(action, text, flags=flags, **request)
    original = source_of(text)
    if calls is None:
        unit = unit_of(original, Options(flags=tuple(flags)))
        may_round = request.get("reassociate", False) or "-ffast-math" in flags
        driver = driver_for(unit, result, is_exact=may_round)
        _assert_same_output(original.text + driver, result + driver, flags)
    else:
        assert calls, "there is nothing to compare"
        programs = (with_main(each, calls) for each in (original.text, result))
        assert_same_behaviour(*programs, flags=flags)
        if _mixes_declarations(result, flags) and not _mixes_declarations(original.text, flags):
            strict = _changed(action, text, flags=(*flags, UNMIXED), **request)
            assert not _mixes_declarations(strict, flags), strict
    return without_records(result.decode(errors="replace"))


def fixed_but_not_run(action, text, *, because, **request):
    """The text after the fix, for a case that cannot be built or run here."""
    assert because
    return without_records(_changed(action, text, **request).decode(errors="replace"))


def _changed(action, text, **request):
    change = change_for(action, text, **request)
    assert change.edits, change.notes
    return change.text


def _assert_same_output(original, result, flags):
    """Warnings are off, so those flags go too, with those that only scoplens reads."""
    flags = [each for each in flags if not each.startswith(("-W", "-O", "--"))]
    flags += ("-w", "-Dmain=own_main", "-D__builtin_assume(condition)=((void)0)")
    with tempfile.TemporaryDirectory() as name:
        (before := Path(name, "before.c")).write_bytes(original)
        (after := Path(name, "after.c")).write_bytes(result)
        expected = _run(("gcc", "-O0", *flags), before)[0]
        assert expected, "there is nothing to compare: give `calls`"
        output = _run(("gcc", "-O0", "-fopenmp", *SANITIZERS, *flags), after)[0]
        assert output == expected, result.decode(errors="replace")


def _mixes_declarations(text, flags):
    """A fix may put a declaration after a statement only if the build does not warn of it."""
    command = ("gcc", *flags, UNMIXED, "-fsyntax-only", "-x", "c", "-")
    return UNMIXED.encode() in subprocess.run(command, input=text, capture_output=True).stderr


def without_records(text):
    """Without the comment above each fix, which tests/fixes/test_upkeep.py is about."""
    record = r"[ \t]*/\* scoplens-fix .*?\*/"
    return re.sub(rf"(?ms)^{record}(\r\n|\r|\n)|{record}", "", text)


def refusal(action, text, **request):
    """The notes on a request that must change nothing."""
    change = change_for(action, text, **request)
    assert not change.edits, change.text.decode(errors="replace")
    return " ".join(change.notes)


def with_main(text, calls):
    body = "".join(f"  fill();\n  show((long)({call}));\n" for call in calls)
    return text + f"\n{PRELUDE}\nint main(void) {{\n{body}  return 0;\n}}\n".encode()


def assert_same_behaviour(original, result, *, flags=()):
    """Two whole programs print the same, however the second is built, and it warns no more."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (before := folder / "before.c").write_bytes(original)
        (after := folder / "after.c").write_bytes(result)
        expected = _run(("gcc", "-O0", *flags), before)[0]
        # gcc 12's induction-variable pass miscompiles some strided loops.
        builds = [("gcc", "-O1", *SANITIZERS), ("gcc", "-O2", "-fno-ivopts", "-fopenmp")]
        if clang := _clang_with_openmp():
            # Only clang reports `NULL + 0`. A trap needs no run-time library.
            traps = ("-fsanitize=pointer-overflow", "-fsanitize-trap=pointer-overflow")
            builds.append((clang, "-O1", "-fopenmp", "-Wno-pass-failed", *traps))
        for build in builds:
            output, warnings = _run((*build, *flags), after)
            assert output == expected, (build, result.decode(errors="replace"))
            if warnings:
                earlier = _run((*build, *flags), before)[1]
                assert warnings.count("warning:") <= earlier.count("warning:"), warnings


def _run(compiler, source):
    program = source.with_suffix("")
    command = (*compiler, *WARNINGS, "-ffp-contract=off", source, "-o", program, "-lm")
    built = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert built.returncode == 0, built.stderr
    environment = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
    environment["ASAN_OPTIONS"] = "detect_leaks=0"
    ran = subprocess.run([program], capture_output=True, text=True, env=environment, timeout=60)
    assert ran.returncode == 0, (compiler, ran.stderr, source.read_text(errors="replace"))
    return ran.stdout, built.stderr


@cache
def _clang_with_openmp():
    for name in filter(shutil.which, ("clang", "clang-19")):
        with tempfile.TemporaryDirectory() as folder:
            command = (name, "-fopenmp", "-x", "c", "-", "-o", Path(folder, "probe"))
            probe = b"int main(void) {\n#pragma omp parallel\n;\n}\n"
            if subprocess.run(command, input=probe, capture_output=True).returncode == 0:
                return name
    return None
