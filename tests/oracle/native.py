"""Builds a batch with a real compiler, and runs its inputs."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.oracle.interpreter import library, memory
from tests.oracle.interpreter.types import Array, Pointer, leaves
from tests.oracle.program import definitions, group

SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
_ENVIRONMENT = {
    "ASAN_OPTIONS": "detect_leaks=0:symbolize=0",
    "OMP_NUM_THREADS": "3",
    "OMP_WAIT_POLICY": "passive",
    "KMP_BLOCKTIME": "0",
}

_MAIN = """
#include <stdio.h>
int main(void) {
  int number;
  while (fread(&number, sizeof number, 1, stdin)) {
    const struct part *part;
    for (part = inputs[number].parts; part->start; part++)
      if (!fread(part->start, part->size, 1, stdin))
        return 2;
    inputs[number].run();
    for (part = inputs[number].parts; part->start; part++)
      fwrite(part->start, part->size, 1, stdout);
    fflush(stdout);
  }
  return 0;
}
"""


@dataclass(frozen=True)
class Build:
    compiler: str
    flags: tuple[str, ...]

    @property
    def command(self):
        assume = ["-D__builtin_assume(c)=((void)0)"] if self.compiler == "gcc" else []
        return [self.compiler, *self.flags, *assume, "-w", "-ffp-contract=off"]

    def __str__(self):
        return " ".join(Path(word).name for word in (self.compiler, *self.flags))


REFERENCE = Build("gcc", ("-O0",))
SANITIZED = Build("gcc", ("-O0", *SANITIZE))


REVERSED = Build(
    "gcc", ("-O0", "-fopenmp", "-include", str(Path(__file__).with_name("reversed_threads.c")))
)


def builds(seed):
    """One for each compiler, of which one has OpenMP and one the sanitizers; at times a third."""
    turns = _rotation()
    return turns[group(seed) % len(turns)]


def one_build(seed, turn):
    """The same builds one at a time, for a group that has several versions to build."""
    every = [build for builds in _rotation() for build in builds]
    return every[(group(seed) + 2 * turn) % len(every)]


@cache
def _rotation():
    clang = shutil.which("clang-19") or "gcc"
    pairs = [
        [(compiler, ("-O0", *SANITIZE, *first)), (other, ("-O2", "-march=native", *second))]
        for first, second in ((("-fopenmp",), ()), ((), ("-fopenmp",)))
        for compiler, other in (("gcc", clang), (clang, "gcc"))
    ]
    found = [tuple(_build(*wanted) for wanted in pair) for pair in pairs]
    if race_detector():
        found[2] += (race_detector(),)
    return found


@cache
def race_detector():
    if clang := shutil.which("clang-19"):
        build = Build(clang, ("-O0", "-fopenmp", "-fsanitize=thread"))
        if _archer(build).exists() and works(build):
            return build
    return None


def _archer(build):
    """The library that tells ThreadSanitizer how OpenMP synchronises."""
    return Path(build.compiler).resolve().parents[1] / "lib/libarcher.so"


def _environment(build):
    if build != race_detector():
        return {}
    options = "ignore_noninstrumented_modules=1:halt_on_error=1:symbolize=0:atexit_sleep_ms=0"
    return {"OMP_TOOL_LIBRARIES": str(_archer(build)), "TSAN_OPTIONS": options}


@cache
def _build(compiler, flags):
    if compiler != "gcc" and works(Build(compiler, flags)):
        return Build(compiler, flags)
    # gcc 12's induction-variable pass miscompiles some strided loops.
    return Build("gcc", (*flags, *["-fno-ivopts"] * ("-O2" in flags)))


def works(build):
    probe = b"int main(void) {\n#pragma omp parallel\n;\n}"
    command = [*build.command, "-xc", "-", "-o", os.devnull]
    return subprocess.run(command, input=probe, capture_output=True).returncode == 0


class BuildFailed(Exception):
    pass


def compile_in(folder, command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise BuildFailed(_gist(done.stderr))


def link(folder, text, build):
    """Makes the folder's `program` of the text and its `driver.o`."""
    (folder / "kernels.c").write_text(interleaved(text))
    compile_in(folder, [*build.command, "kernels.c", "driver.o", "-lm", "-o", "program"])


def interleaved(text):
    """With each shared loop's iterations dealt to the threads in turn.

    A short loop is otherwise run in its own order, since one thread is done before the next wakes.
    """

    def dealt(match):
        clauses = re.sub(r"schedule\s*\([^()]*\)", "", match[2])
        return f"{match[1]} schedule(static, 1){clauses}"

    return re.sub(r"(#\s*pragma omp (?:parallel )?for(?: simd)?)\b((?:.*\\\n)*.*)", dealt, text)


def lanes_as_threads(text):
    """A compiler need not vectorize a `simd` loop, but threads show a wrong order all the same.

    gcc 12 loses a variable step of `linear` under `parallel for simd`, which no fix writes.
    """

    def threads(directive):
        if "safelen" in directive[1]:
            return directive[0]
        return (
            f"#pragma omp parallel for{'' if 'linear' in directive[1] else ' simd'}{directive[1]}"
        )

    return re.sub(r"#pragma omp simd((?:.*\\\n)*.*)", threads, text)


def execute(folder, requests, build, seconds=5):
    """What the folder's `program` writes, and the words for why it may have stopped early."""
    try:
        done = subprocess.run(
            [folder / "program"],
            input=requests,
            capture_output=True,
            timeout=seconds,
            env=os.environ | _ENVIRONMENT | _environment(build),
        )
    except subprocess.TimeoutExpired as expired:
        return expired.stdout or b"", "it does not end"
    gist = _gist(done.stderr.decode(errors="replace"))
    return done.stdout, f"it exits with {done.returncode}: {gist}"


class Driver:
    """The harnesses of a batch, compiled once and linked with each version of its text.

    It reads an input's number and the first bytes of its globals, and writes their last bytes.
    """

    def __init__(self, batch, units, folder):
        self.folder = folder
        self.inputs = {}
        text, table = batch.prelude + library.DEFINITIONS, ""
        text += "struct part { void *start; unsigned long size; };\n"
        for program in batch.programs:
            unit = units[program.seed]
            text += definitions(program.text)
            text += _declarations(unit, batch.lines[program.seed]) + program.harness
            # A version of the text may leave some kernels out.
            text += f"#pragma weak kernel_{program.seed}\n"
            names = [*(variable.name for variable in unit.variables), "noted"]
            parts = "".join(f"{{&{name}, sizeof {name}}}, " for name in names)
            text += f"static const struct part parts_{program.seed}[] = {{{parts}{{0}}}};\n"
            for entry in program.entries:
                self.inputs[entry] = (len(self.inputs), unit.variables)
                table += f"{{{entry}, parts_{program.seed}}},\n"
        text += f"struct {{ void (*run)(void); const struct part *parts; }} inputs[] = {{{table}}};"
        (folder / "driver.c").write_text(text + _MAIN)
        compile_in(self.folder, [*REFERENCE.command, "-c", "driver.c"])

    def run(self, text, build, entries):
        """For each entry, the bytes of its globals, or the words with which it crashed."""
        link(self.folder, text, build)
        outcomes = {}
        while pending := [entry for entry in entries if entry not in outcomes]:
            output, complaint = execute(self.folder, b"".join(map(self._request, pending)), build)
            output = memoryview(output)
            for entry in pending:
                outcome, output = self._outcome(entry, output)
                outcomes[entry] = outcome or complaint
                if not outcome:
                    break
        return outcomes

    def _request(self, entry):
        number, variables = self.inputs[entry]
        return b"".join(
            [number.to_bytes(4, "little"), *map(memory.first_bytes, variables), bytes(4)]
        )

    def _outcome(self, entry, output):
        variables = self.inputs[entry][1]
        if len(output) < sum(variable.type.size for variable in variables) + 4:
            return None, output
        outcome = {}
        for variable in variables:
            size = variable.type.size
            outcome[variable.name] = _without_pointers(output[:size], variable.type)
            output = output[size:]
        return outcome | {"noted": bytes(output[:4])}, output[4:]


def difference(expected, found):
    """In words, how two outcomes differ; None if they do not."""
    if isinstance(found, str):
        return found
    if isinstance(expected, str):
        return expected
    names = [name for name in expected if expected[name] != found[name]]
    return f"it leaves other bytes in {', '.join(names)}" if names else None


def _declarations(unit, lines):
    text = ""
    for declare in unit.globals:
        if declare.line in lines:
            text += f"extern {unit.text[declare.start : declare.end]}\n"
    for function in unit.functions.values():
        if function.name.startswith("kernel"):
            text += f"{unit.text[function.start : function.body.start]};\n"
    return text


def _without_pointers(data, kind):
    data = bytearray(data)
    while isinstance(kind, Array):
        kind = kind.element
    for leaf, offset in leaves(kind):
        for at in range(offset, len(data), kind.size) if isinstance(leaf, Pointer) else ():
            data[at : at + 8] = bytes(8)
    return bytes(data)


def _gist(complaints):
    lines = complaints.strip().splitlines() or [""]
    telling = (line for line in lines if "error" in line.lower() or "ThreadSanitizer" in line)
    return next(telling, lines[-1])[:300]
