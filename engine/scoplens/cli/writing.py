"""Writes a fixed file, so that it is always either wholly old or wholly new."""

from __future__ import annotations

import os
import signal
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from scoplens.results.inputs import ScoplensError, Source

_ENDING = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}


def write_fixed(source: Source, text: bytes, destination: Path) -> None:
    """Writes the fixed `text` of `source`, in place or elsewhere, following symbolic links."""
    try:
        if destination.exists() and not destination.is_file():
            destination.write_bytes(text)  # A pipe or /dev/null must not be replaced by a file.
        else:
            target = Path(os.path.realpath(destination))
            with _uninterrupted(), _draft(source, text, target) as draft:
                os.replace(draft, target)
    except OSError as error:
        raise ScoplensError(f"Cannot write '{destination}': {error.strerror}.") from error


def write_all(files: Sequence[tuple[Source, bytes]]) -> None:
    """Fixes all these files in place, or none. Each has its draft before the first is replaced."""
    with _uninterrupted(), ExitStack() as drafts, ExitStack() as undoing:
        try:
            moves = []
            for source, text in files:
                target = Path(os.path.realpath(source.path))
                new, old = (_draft(source, each, target) for each in (text, source.text))
                moves.append((drafts.enter_context(new), drafts.enter_context(old), target))
            for draft, backup, target in moves:
                os.replace(draft, target)
                undoing.callback(os.replace, backup, target)
        except OSError as error:
            raise ScoplensError(
                f"Cannot write '{target}': {error.strerror}. No file was changed."
            ) from error
        undoing.pop_all()


def write_whole(text: bytes, destination: Path) -> None:
    """For a file that scoplens makes, and that others may be reading."""
    target = Path(os.path.realpath(destination))
    draft = target.with_name(f".scoplens-{uuid4().hex[:8]}")
    try:
        if destination.exists() and not destination.is_file():
            destination.write_bytes(text)
            return
        with _uninterrupted():
            try:
                with draft.open("wb") as file:
                    file.write(text)
                    file.flush()
                    os.fsync(file.fileno())
                os.replace(draft, target)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise ScoplensError(f"Cannot write '{destination}': {error.strerror}.") from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds back the signals that would end the process with a draft left in the user's folder."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _draft(source: Source, text: bytes, target: Path) -> Iterator[str]:
    """A file beside the target that is ready to take its place."""
    existing = target.stat() if target.exists() else None
    if existing and not os.access(target, os.W_OK):
        raise ScoplensError(f"Cannot write '{target}': it is read-only.")
    in_place = target == Path(os.path.realpath(source.path))
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".scoplens-")
    try:
        with open(descriptor, "wb") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        if existing:
            with suppress(PermissionError):
                os.chown(draft, existing.st_uid, existing.st_gid)
        # As with cp, a new file gets the original's mode; but the user must be able to edit it.
        mode = existing.st_mode if existing else source.path.stat().st_mode | stat.S_IWUSR
        os.chmod(draft, stat.S_IMODE(mode))
        if in_place and target.read_bytes() != source.text:
            raise ScoplensError(
                f"'{source.path}' changed while it was being analysed, so it was left as it is. "
                "Run the command again."
            )
        yield draft
    finally:
        Path(draft).unlink(missing_ok=True)
