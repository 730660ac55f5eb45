"""A temporary folder in which programs run under a time limit. None of them outlives it."""

from __future__ import annotations

import errno
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from scoplens.measure import janitor
from scoplens.results.inputs import ScoplensError

_MOST_ERROR_BYTES = 1 << 16
MOST_OUTPUT_BYTES = 1 << 28
_WATCH_SECONDS = 0.25
_ROOM_BYTES = 1 << 20
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ADVICE = "Make room there, or name another folder in TMPDIR."


@dataclass(frozen=True, slots=True)
class Finished:
    status: int | None
    """Negative for a signal, and None if the time was up or it printed too much."""
    output: bytes
    errors: str
    seconds: float
    has_flooded: bool
    """Whether it printed too much."""


@dataclass(frozen=True, slots=True)
class Scratch:
    folder: Path
    time_limit: float
    janitor_pipe: int

    def run(
        self,
        command: Sequence[str | Path],
        given: bytes = b"",
        cwd: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Finished:
        """`environment` adds to ours. Without it, messages are in English."""
        added = {"LC_ALL": "C"} if environment is None else environment
        streams = [self.folder / name for name in ("stdin", "stdout", "stderr")]
        streams[0].write_bytes(given)
        with (
            streams[0].open("rb") as stdin,
            streams[1].open("wb") as stdout,
            streams[2].open("wb") as stderr,
        ):
            try:
                process = subprocess.Popen(
                    command,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=cwd or self.folder,
                    env={**os.environ, "TMPDIR": str(self.folder), **added},
                    start_new_session=True,
                    # In the child, so that there is no moment at which it runs unknown.
                    preexec_fn=lambda: self._tell_janitor(os.getpid()),
                )
            except OSError as error:
                self._tell_janitor(0)
                raise ScoplensError(f"Could not run '{command[0]}': {error.strerror}.") from error
        status, seconds = self._wait(process)
        if self._is_flooded():
            return Finished(None, b"", "", seconds, has_flooded=True)
        if status != 0:
            self._demand_room()
        errors = streams[2].read_bytes()[:_MOST_ERROR_BYTES].decode(errors="replace")
        return Finished(status, streams[1].read_bytes(), errors, seconds, has_flooded=False)

    def _wait(self, process: subprocess.Popen[bytes]) -> tuple[int | None, float]:
        """`Popen.wait` with a timeout polls, which would add up to 50 ms to the time."""
        start, is_over, is_cut = time.monotonic(), threading.Event(), threading.Event()

        def watch() -> None:
            while not is_over.wait(min(_WATCH_SECONDS, self.time_limit)):
                if time.monotonic() - start >= self.time_limit or self._is_flooded():
                    is_cut.set()
                    janitor.end_group(process.pid, str(self.folder))
                    return

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            status = process.wait()
            return None if is_cut.is_set() else status, time.monotonic() - start
        finally:
            is_over.set()
            watcher.join()
            janitor.end_group(process.pid, str(self.folder))
            self._tell_janitor(0)
            process.wait()

    def _is_flooded(self) -> bool:
        sizes = ((self.folder / name).stat().st_size for name in ("stdout", "stderr"))
        return sum(sizes) > MOST_OUTPUT_BYTES

    def _tell_janitor(self, group: int) -> None:
        os.write(self.janitor_pipe, b"%d\n" % group)

    def _demand_room(self) -> None:
        """On a full disk a compiler cannot even write its complaint, and would seem broken."""
        (self.folder / "stdin").write_bytes(bytes(_ROOM_BYTES))


@contextmanager
def open_scratch(time_limit: float) -> Iterator[Scratch]:
    try:
        folder = Path(tempfile.gettempdir(), f"scoplens-{uuid4().hex}").resolve()
    except FileNotFoundError as error:
        raise ScoplensError(f"{error.strerror}. {_ADVICE}") from error
    with subprocess.Popen(
        (sys.executable, "-I", "-S", janitor.__file__, folder),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdin is not None
        try:
            folder.mkdir(0o700)
            yield Scratch(folder, time_limit, process.stdin.fileno())
        except OSError as error:
            if error.errno not in _FULL:
                raise
            raise ScoplensError(
                f"Cannot write to the temporary folder '{folder.parent}': {error.strerror}. "
                + _ADVICE
            ) from error
        finally:
            # After Ctrl-C, leaving the `with` would wait for only a moment.
            process.communicate()
