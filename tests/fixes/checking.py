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
    """The text after the fix.

    Each of `calls` is an expression, such as `f(3, ints)`, on the arrays `ints`, `more` and
    `floats`. Its value and those arrays must come out the same before and after.
    """
    change = change_for(action, text, flags=flags, **request)
    assert change.edits, change.notes
    if calls is not None:
        texts = (source_of(text).text, change.text)
        assert_same_behaviour(*(with_main(each, calls) for each in texts), flags=flags)
        if _mixes_declarations(change.text, flags) and not _mixes_declarations(texts[0], flags):
            strict = change_for(action, text, flags=(*flags, UNMIXED), **request)
            assert strict.edits, strict.notes
            assert not _mixes_declarations(strict.text, flags), strict.text
    return without_records(change.text.decode(errors="replace"))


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
