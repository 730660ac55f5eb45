"""A process that removes a scratch folder, and ends the program that runs in it, however the
measurement ends: even SIGKILL closes its input.

Each line of that input is the process group that runs from then on, or 0. It is started as a
script, so it imports nothing of scoplens.
"""

from __future__ import annotations

import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

_ATTEMPTS = 50
_PAUSE_SECONDS = 0.1


def end_group(group: int, folder: str | None = None) -> None:
    """Ends the group, and on Linux what has left it, as the jobs of ninja and mpirun do."""
    ended: set[int] = set()
    found = {group, *_offspring(group, folder)}
    # macOS denies permission for a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    while found:
        for process in found - {group}:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(process, signal.SIGKILL)
        ended |= found
        found = set() if ended == {group} else set(_offspring(group, folder)) - ended
    for process in ended:
        # LLVM's OpenMP runtime removes this only when a program exits normally.
        with suppress(OSError):
            os.unlink(f"/dev/shm/__KMP_REGISTERED_LIB_{process}_{os.getuid()}")


def _offspring(leader: int, folder: str | None) -> Iterator[int]:
    """The processes of its session, those that print to the folder, and their descendants."""
    output = folder and f"{folder}/stdout"
    children: dict[int, list[int]] = {}
    waiting = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as status:
            _, parent, _, session, *_ = status.read().rpartition(b")")[2].split()
            children.setdefault(int(parent), []).append(int(name))
            if int(session) == leader or os.readlink(f"/proc/{name}/fd/1") == output:
                waiting.append(int(name))
    while waiting:
        yield (process := waiting.pop())
        waiting += children.pop(process, ())


def _main(folder: str) -> None:
    *_, group = [0, *map(int, sys.stdin)]
    if group:
        end_group(group, folder)
    # A process that has just been killed may still complete a call that makes a file.
    for _attempt in range(_ATTEMPTS):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return
        time.sleep(_PAUSE_SECONDS)


if __name__ == "__main__":
    _main(sys.argv[1])
