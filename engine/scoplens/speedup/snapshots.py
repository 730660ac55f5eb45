"""Saves and restores the files of the copy, so that builds can take turns in the same place.

A restored file has its old time, so `make` goes on from there, and no run sees what another wrote.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from scoplens.results.inputs import ScoplensError
from scoplens.speedup.copying import ProjectCopy

TreeSnapshot = Mapping[str, Path | None]
"""Where each file's contents are kept; None for a folder. A folder comes before its files."""

_FileState = tuple[int, ...]


class Snapshots:
    def __init__(self, copy: ProjectCopy, store: Path) -> None:
        self._copy, self._store, self._numbers = copy, store, count()
        self._present: dict[str, tuple[_FileState, Path]] = {}
        self._borrowed: dict[Path, _FileState] = {}
        store.mkdir()

    def save(self) -> TreeSnapshot:
        """Stores only the files that have changed."""
        saved: dict[str, Path | None] = {}
        for name, state in self._scan().items():
            if state and (name not in self._present or self._present[name][0] != state):
                self._present[name] = state, self._keep(Path(name), state)
            saved[name] = self._present[name][1] if state else None
        return saved

    def restore(self, snapshot: TreeSnapshot) -> None:
        now = self._scan()
        for name, state in reversed(list(now.items())):
            if state is None and snapshot.get(name, name) is not None:
                os.rmdir(name)
            elif state is not None and self._present.get(name) != (state, snapshot.get(name)):
                os.unlink(name)
            else:
                continue
            del now[name]
        for name in (each for each in snapshot if each not in now):
            if (kept := snapshot[name]) is None:
                os.mkdir(name)
                continue
            if kept in self._borrowed and self._borrowed[kept] != _state(kept):
                raise ScoplensError(f"'{kept}' has changed meanwhile. Run the command again.")
            shutil.copy2(kept, name, follow_symlinks=False)
            self._present[name] = _state(Path(name)), kept

    def _keep(self, path: Path, state: _FileState) -> Path:
        """A file that is still as in the project, such as a large input, needs no second copy."""
        original = self._copy.original(path)
        is_plain = original not in self._copy.digests and original.is_relative_to(self._copy.root)
        if is_plain and (theirs := _state(original))[:3] == state[:3]:
            self._borrowed[original] = theirs
            return original
        kept = self._store / str(next(self._numbers))
        shutil.copy2(path, kept, follow_symlinks=False)
        return kept

    def _scan(self) -> dict[str, _FileState | None]:
        found: dict[str, _FileState | None] = {}
        waiting = [str(self._copy.top)]
        while waiting:
            for entry in list(os.scandir(waiting.pop())):
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    found[entry.path] = None
                    waiting.append(entry.path)
                elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                    found[entry.path] = _state_from(status)
                else:
                    os.unlink(entry.path)  # A pipe or a socket, whose users have ended.
        return found


def _state(path: Path) -> _FileState:
    with suppress(OSError):
        return _state_from(path.lstat())
    return ()


def _state_from(status: os.stat_result) -> _FileState:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
