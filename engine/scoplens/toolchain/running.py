"""Runs clang within limits on its time, its memory and its output."""

from __future__ import annotations

import os
import re
import resource
import selectors
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from scoplens import limits
from scoplens.limits import MEGABYTE, FileLimitError, OutputLimitError

_CHUNK = 1 << 16
_OUT_OF_MEMORY = re.compile(
    rb"^(?:LLVM ERROR: out of memory|.{0,40} std::bad_alloc$)", re.MULTILINE
)


def run_limited(
    command: Sequence[str], text: bytes, folder: Path, most_output: int, files: Sequence[int] = ()
) -> subprocess.CompletedProcess[bytes]:
    pipe = subprocess.PIPE
    deadline = time.monotonic() + limits.CLANG_SECONDS
    with subprocess.Popen(
        command, 0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, pass_fds=files
    ) as process:
        try:
            _limit_memory(process)
            output, errors = _exchange(process, text, deadline, most_output)
            status = process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            reason = f"clang did not finish within {limits.CLANG_SECONDS:g} seconds"
            raise past_limit(reason) from None
        finally:
            process.kill()
    if status and _OUT_OF_MEMORY.search(errors):
        raise past_limit(f"clang needs more than {limits.CLANG_MEMORY // MEGABYTE:,} MB of memory")
    return subprocess.CompletedProcess(command, status, output, errors)


def past_limit(reason: str, kind: type[FileLimitError] = FileLimitError) -> FileLimitError:
    return kind(f"The file was not analysed, because {reason}.")


def _limit_memory(process: subprocess.Popen[bytes]) -> None:
    """From outside, as clang waits for its input: `preexec_fn` is slow, and unsafe with threads."""
    if sys.platform == "linux":
        # It is refused if the process has ended, or has inherited a lower limit.
        with suppress(OSError, ValueError):
            most = limits.CLANG_MEMORY
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (most, most))


def _exchange(
    process: subprocess.Popen[bytes], text: bytes, deadline: float, most_output: int
) -> tuple[bytes, bytes]:
    """As `communicate`, which would take any amount of output."""
    assert process.stdin and process.stdout and process.stderr
    output, errors, unsent = bytearray(), bytearray(), memoryview(text)
    os.set_blocking(process.stdin.fileno(), False)
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, output)
        selector.register(process.stderr, selectors.EVENT_READ, errors)
        while selector.get_map():
            if (seconds := deadline - time.monotonic()) < 0:
                raise subprocess.TimeoutExpired(process.args, limits.CLANG_SECONDS)
            for key, _ in selector.select(seconds):
                if key.data is None:
                    unsent = _send(key.fd, unsent)
                    if not unsent:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif chunk := os.read(key.fd, _CHUNK):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fd)
            if len(output) + len(errors) > most_output:
                reason = f"clang's output is larger than {most_output // MEGABYTE:,} MB"
                raise past_limit(reason, OutputLimitError)
    return bytes(output), bytes(errors)


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    """What is still to be sent afterwards."""
    try:
        return unsent[os.write(descriptor, unsent) :]
    except BrokenPipeError:
        return unsent[:0]
