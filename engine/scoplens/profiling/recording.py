"""Makes a profile: of a new run, or from a profiler's own file."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from scoplens.measure.janitor import end_group
from scoplens.measure.scratch import Scratch, open_scratch
from scoplens.profiling.assembly import profile_of
from scoplens.profiling.callgrind import CALLGRIND_SIGN, read_callgrind
from scoplens.profiling.errors import NoDebugInfoError, NoSamplesError
from scoplens.profiling.perf import PERF_SIGNS, check_binaries, read_perf
from scoplens.profiling.profilers import find_profiler, launcher
from scoplens.profiling.samples import CodeAddress, Samples
from scoplens.profiling.stored import read_profile
from scoplens.project.disk import Disk
from scoplens.results.inputs import ScoplensError
from scoplens.results.profiles import FREQUENCY, Profile, Profiler, Recording

_SECONDS_TO_FINISH = 10
_OLD_VALGRIND = " If valgrind could not read clang's debug information, build with -gdwarf-4."
_UNDER_CALLGRIND = {"OMP_WAIT_POLICY": "passive", "LD_BIND_NOW": "1"}
"""It runs one thread at a time, and would mix up the callers of the dynamic linker."""


def record(
    argv: Sequence[str],
    folder: Path,
    environment: Mapping[str, str] | None = None,
    time_limit: float | None = None,
    root: Path | None = None,
    output: IO[bytes] | None = None,
    *,
    profiler: Profiler | None = None,
    frequency: int = FREQUENCY,
) -> Recording:
    """Runs the command in the folder. Without `output`, it has our standard streams.

    At the time limit it is stopped, and what has been sampled counts. No process outlives the call.
    """
    environment = dict(os.environ if environment is None else environment)
    _check_program(argv[0], folder, environment)
    profiler = profiler or find_profiler()
    if profiler is Profiler.CALLGRIND:
        environment |= _UNDER_CALLGRIND
    with open_scratch(0) as scratch:
        command = [*launcher(profiler, scratch.folder, frequency), *argv]
        status = _run(scratch, command, folder, environment, time_limit, output)
        if profiler is Profiler.CALLGRIND and status == -signal.SIGILL:
            raise NoSamplesError(
                "The program has an instruction that callgrind cannot run, such as one of AVX-512. "
                "Build it without -march=native, or use perf."
            )
        try:
            profile, notes = profile_of(_samples(profiler, scratch.folder), folder, root)
        except (NoDebugInfoError, NoSamplesError) as error:
            if status:
                raise type(error)(f"{ending(status)} {error}") from None
            raise
    return Recording(profile, status, tuple(notes))


def convert(data: Path, folder: Path, root: Path | None = None) -> Recording:
    """Reads a `perf.data` or a callgrind file. The program must still be as it was built."""
    writer = _writer_of(data)
    if writer is Profiler.PERF:
        check_binaries(data)
        samples = read_perf(data, is_ours=False)
    elif writer is Profiler.CALLGRIND:
        samples = read_callgrind([data])
    else:
        raise ScoplensError(f"'{data}' is neither a perf.data nor a callgrind file.")
    frames = (frame for stack in samples.stacks for frame in stack)
    binaries = sorted({Path(each.binary) for each in frames if isinstance(each, CodeAddress)})
    if binaries and not any(each.exists() for each in binaries):
        raise ScoplensError(f"'{data}' is a recording of '{binaries[0]}', which is not there.")
    for binary in filter(Path.exists, binaries if samples.profiler is Profiler.CALLGRIND else ()):
        if binary.stat().st_mtime > data.stat().st_mtime:
            samples.notes.append(
                f"'{binary}' is newer than '{data}'. If it has changed, the shares are wrong."
            )
    profile, notes = profile_of(samples, folder, root)
    return Recording(profile, 0, tuple(notes))


def read_any(path: Path, disk: Disk) -> tuple[Profile, tuple[str, ...]]:
    """A stored profile, or a profiler's own file with the notes on it."""
    if _writer_of(path) is None:
        return read_profile(path, disk), ()
    run = convert(path, Path.cwd())
    return run.profile, run.notes


def _writer_of(data: Path) -> Profiler | None:
    try:
        if not data.is_file():
            reason = "it is not a regular file" if data.exists() else "there is no such file"
            raise ScoplensError(f"Cannot read '{data}': {reason}.")
        with data.open("rb") as file:
            head = file.read(1 << 16)
    except OSError as error:
        raise ScoplensError(f"Cannot read '{data}': {error.strerror}.") from error
    if head.startswith(PERF_SIGNS):
        return Profiler.PERF
    return Profiler.CALLGRIND if CALLGRIND_SIGN.search(head) else None


def ending(status: int) -> str:
    if status > 0:
        return f"The program exited with status {status}."
    return f"The program was ended by signal {-status} ({signal.strsignal(-status)})."


def _check_program(name: str, folder: Path, environment: Mapping[str, str]) -> None:
    """The profiler's own complaint would look like the program's failure."""
    search = os.pathsep.join(str(folder / each) for each in os.get_exec_path(environment))
    if not shutil.which(str(folder.absolute() / name) if os.sep in name else name, path=search):
        is_here = os.sep not in name and (folder / name).is_file()
        hint = f" For the one in this folder, write './{name}'." if is_here else ""
        if not hint and name.split()[1:]:
            hint = " Give the program and its arguments as separate words, without quotes."
        raise ScoplensError(f"Could not run '{name}': there is no such program.{hint}")


def _samples(profiler: Profiler, folder: Path) -> Samples:
    name = "perf.data" if profiler is Profiler.PERF else "callgrind.out.*"
    if not (files := [each for each in sorted(folder.glob(name)) if each.stat().st_size]):
        advice = "" if profiler is Profiler.PERF else _OLD_VALGRIND
        raise NoSamplesError(f"{profiler} has recorded nothing.{advice}")
    return read_perf(files[0], is_ours=True) if profiler is Profiler.PERF else read_callgrind(files)


def _run(
    scratch: Scratch,
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    time_limit: float | None,
    output: IO[bytes] | None,
) -> int | None:
    def tell_janitor(group: int) -> None:
        os.write(scratch.janitor_pipe, b"%d\n" % group)

    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL if output else None,
        stdout=output,
        stderr=output,
        cwd=folder,
        env=environment,
        start_new_session=True,
        preexec_fn=lambda: tell_janitor(os.getpid()),
    )
    try:
        return process.wait(time_limit)
    except subprocess.TimeoutExpired:
        # Both profilers write their data when the program is told to end.
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_FINISH)
        return None
    finally:
        end_group(process.pid)
        tell_janitor(0)
        process.wait()
