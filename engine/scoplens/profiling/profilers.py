"""Which profiler works on this machine, and the command that runs a program under it."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from scoplens.profiling.binaries import symbolizer
from scoplens.profiling.errors import NoProfilerError
from scoplens.profiling.programs import installed, output_of
from scoplens.results.inputs import ScoplensError
from scoplens.results.profiles import FREQUENCY, Profiler

_STACK_BYTES = 16384
"""Copied with each sample, so that callers are found without frame pointers."""
_PARANOIA = Path("/proc/sys/kernel/perf_event_paranoid")


def find_profiler(named: str | None = None) -> Profiler:
    named = named or os.environ.get("SCOPLENS_PROFILER")
    if named and named not in list(Profiler):
        raise NoProfilerError(f"SCOPLENS_PROFILER is '{named}', and must be perf or callgrind.")
    if not symbolizer():
        raise NoProfilerError(
            "Profiling needs addr2line or llvm-symbolizer. Install the package binutils or llvm."
        )
    obstacles = []
    for profiler in [Profiler(named)] if named else Profiler:
        if (obstacle := obstacle_to(profiler)) is None:
            return profiler
        obstacles.append(obstacle)
    raise NoProfilerError(f"No profiler works here. {' '.join(obstacles)}")


def obstacle_to(profiler: Profiler) -> str | None:
    """Why it does not work, and what to do; None if it works."""
    if profiler is Profiler.CALLGRIND:
        return None if installed("valgrind") else "For callgrind, install the package valgrind."
    if not installed("perf"):
        return "For perf, install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf."
    try:
        with tempfile.TemporaryDirectory(prefix="scoplens-") as folder:
            trial = [*launcher(profiler, Path(folder), FREQUENCY), "/bin/sh", "-c", ":"]
            output_of(trial, "try perf")
    except ScoplensError:
        if _PARANOIA.exists() and int(_PARANOIA.read_text()) > 2:
            return "perf is not permitted: run 'sudo sysctl kernel.perf_event_paranoid=2'."
        return (
            "perf is installed, but 'perf record --call-graph dwarf --user-callchains true' fails. "
            "A container may need '--cap-add PERFMON'."
        )
    return None


def launcher(profiler: Profiler, folder: Path, frequency: int) -> list[str]:
    """What goes before the program's own command. The data is written into the folder."""
    if profiler is Profiler.PERF:
        return [
            *(installed("perf") or "perf", "record", "--quiet", "--event=cpu-clock"),
            *("--no-buildid", "--no-buildid-cache", "--no-bpf-event", f"--freq={frequency}"),
            # Newer kernels refuse to give their own frames to a user without privileges.
            *(f"--call-graph=dwarf,{_STACK_BYTES}", "--user-callchains"),
            *(f"--output={folder / 'perf.data'}", "--"),
        ]
    pattern = str(folder).replace("%", "%%")
    return [
        *(installed("valgrind") or "valgrind", "--quiet", "--tool=callgrind", "--vgdb=no"),
        *("--dump-instr=yes", "--trace-children=yes"),
        *(f"--callgrind-out-file={pattern}/callgrind.out.%p", "--"),
    ]
