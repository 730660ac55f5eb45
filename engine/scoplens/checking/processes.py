"""Works on many items at once, each in a process of its own, so that a crash loses only one."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TypeVar

from scoplens.pickling import pickled
from scoplens.results.inputs import ScoplensError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Crash:
    """The process ended without a result."""

    status: int | None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def as_finished(
    work: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int
) -> Generator[tuple[int, _Result | Crash], None, None]:
    """Each item's index and result. Closing the iterator ends what is still running."""
    if len(items) == 1:
        yield 0, work(items[0])
        return
    gc.freeze()  # Or each child would copy every page, to look for garbage.
    # A fork has the engine loaded already; a spawned Python would import from the current folder.
    context = multiprocessing.get_context("fork")
    waiting = deque(enumerate(items))
    running: dict[Connection, tuple[int, BaseProcess]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                index, item = waiting.popleft()
                reader, writer = context.Pipe(duplex=False)
                child = context.Process(
                    target=_answer, args=(work, item, writer, [reader, *running])
                )
                child.start()
                writer.close()
                running[reader] = index, child
            ready = wait(running)
            for reader in [each for each in running if each in ready]:
                index, process = running[reader]
                result: _Result | Crash = _collect(reader, process)
                del running[reader]
                yield index, result
    finally:
        for _, process in running.values():
            process.kill()
            process.join()


def _answer(
    work: Callable[[_Item], object], item: _Item, writer: Connection, readers: list[Connection]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # With these open, a result too large for the pipe would wait for ever on a killed parent.
    for reader in readers:
        reader.close()
    with suppress(BrokenPipeError):
        writer.send_bytes(pickled(work(item)))


def _collect(reader: Connection, process: BaseProcess) -> _Result | Crash:
    with reader:
        try:
            result: _Result = reader.recv()
        except (EOFError, OSError):
            process.join()
            return Crash(process.exitcode)
    process.join()
    return result


def crashed(path: Path, crash: Crash) -> ScoplensError:
    return ScoplensError(f"The analysis of '{path}' ended abruptly, with status {crash.status}.")
