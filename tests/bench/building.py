"""Optimizes a kernel, and links each variant of it with its driver."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

from scoplens import api
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options, Source
from tests.bench.variants import FLAGS

KERNELS = Path(__file__).with_name("kernels")
DRIVERS = Path(__file__).with_name("drivers")
GROUPS = {
    KERNELS: "kernel",
    KERNELS.with_name("ordered"): "in a good order",
    KERNELS.with_name("tables"): "through tables",
}
"""Each has its own table and mean. Nests that are in a good order already can only lose."""
SOURCES = {path.stem: path for folder in GROUPS for path in sorted(folder.glob("*.c"))}
_ANALYSED = (f"-I{KERNELS}", "-ffp-contract=off")


class Failed(Exception):
    pass


def optimize(kernel):
    source = Source(kernel, kernel.read_bytes())
    return api.fix(source, Options(flags=_ANALYSED), FixRequest(Action.OPTIMIZE))


def optimize_with(command, kernel, target):
    """As another `scoplens` would, such as an earlier release. It exits with 1 for no change."""
    target.write_bytes(kernel.read_bytes())
    fix = [*shlex.split(command), "fix", target, "--action", "optimize", "--", *_ANALYSED]
    # The other command must not import this tree's engine.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    execute(fix, 120, environment, statuses=(0, 1))


def compile_driver(name, folder):
    """The objects that every variant links. They are apart, so no size is known to the kernel."""
    objects = {
        DRIVERS / "harness.c": folder / "harness.o",
        DRIVERS / f"{name}.c": folder / f"{name}.driver.o",
    }
    for source, target in objects.items():
        execute(["gcc", "-O2", f"-I{KERNELS}", "-c", source, "-o", target], seconds=60)
    return list(objects.values())


def build(variant, kernel, driver, program, seconds=120):
    flags = [*FLAGS, *variant.flags, f"-I{KERNELS}"]
    libraries = ["-lm", *variant.libraries]
    execute([variant.compiler, *flags, kernel, *driver, *libraries, "-o", program], seconds)
    return program


def execute(command, seconds, environment=None, statuses=(0,)):
    """The command's output. At the time limit its children end too: a compiler has some."""
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        process_group=0,
    ) as process:
        try:
            output, complaints = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise Failed(f"{Path(command[0]).name} took over {seconds:g} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode not in statuses:
        gist = next((line for line in complaints.splitlines() if "error" in line), complaints)
        raise Failed(f"{Path(command[0]).name} exits with {process.returncode} {gist}".strip())
    return output
