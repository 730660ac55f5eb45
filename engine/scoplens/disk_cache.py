"""Results that outlive a process, in one SQLite database in the user's cache folder.

Nothing depends on it: whatever goes wrong, a value is simply not found, or not kept.
"""

from __future__ import annotations

import os
import pickle
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from glob import escape, glob
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

from scoplens.limits import LARGEST_CACHE
from scoplens.pickling import pickled

_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, used REAL, size INT, value BLOB);
    CREATE INDEX IF NOT EXISTS by_use ON entries (used, size);
"""
_EVICT = """
    DELETE FROM entries WHERE rowid IN (
        SELECT rowid FROM (SELECT rowid, sum(size) OVER (ORDER BY used DESC) AS total FROM entries)
        WHERE total > ?
    )
"""
_LOCK_SECONDS = 1
_UNAVAILABLE = tuple(f"SQLITE_{e}" for e in ("BUSY", "CANTOPEN", "FULL", "IOERR", "READONLY"))
"""Any other error means that the database is damaged."""


def user_cache() -> DiskCache:
    named = Path(os.environ.get("XDG_CACHE_HOME", ""))
    # A relative path would lie in the project, and the XDG specification says to ignore it.
    home = named if named.is_absolute() else Path(os.path.expanduser("~/.cache"))
    return DiskCache(home / "scoplens")


class DiskCache:
    """Keeps the most recently used values. No connection stays open, so a process may fork."""

    def __init__(self, folder: Path, most_bytes: int = LARGEST_CACHE) -> None:
        self.path = folder / "results-1.sqlite"
        self._most_bytes = most_bytes
        self._version = cache(_version)

    def get(self, key: object) -> object | None:
        """A key is known by its `repr`."""
        return self.get_all([key])[0]

    def get_all(self, keys: Sequence[object]) -> list[object | None]:
        digests = list(map(self._digest, keys))
        found: dict[bytes, object] = {}
        with self._tolerating_faults(), self._database() as database:
            for digest in digests:
                rows = database.execute("SELECT value FROM entries WHERE key = ?", [digest])
                # zlib has a checksum, which SQLite has not.
                for data in (zlib.decompress(row[0]) for row in rows.fetchall()):
                    if data.startswith(digest):
                        found[digest] = pickle.loads(data.removeprefix(digest))
            with suppress(sqlite3.OperationalError):
                now = time.time()
                used = [(now, each) for each in found]
                _write(database, "UPDATE entries SET used = ? WHERE key = ?", used)
            return list(map(found.get, digests))
        return [None] * len(digests)

    def put(self, key: object, value: object) -> None:
        self.put_all([(key, value)])

    def put_all(self, entries: Sequence[tuple[object, object]]) -> None:
        with self._tolerating_faults(), self._database() as database:
            values = ((self._digest(key), pickled(value)) for key, value in entries)
            packed = [(digest, zlib.compress(digest + data, 1)) for digest, data in values]
            rows = [(digest, time.time(), len(data), data) for digest, data in packed]
            _write(database, "REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            if database.execute("SELECT total(size) FROM entries").fetchone()[0] > self._most_bytes:
                database.execute(_EVICT, [self._most_bytes * 3 // 4])

    def _digest(self, key: object) -> bytes:
        return blake2b(self._version() + ascii(key).encode(), digest_size=32).digest()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(self._connect()) as database:
            database.executescript(_SCHEMA)
            yield database

    def _connect(self) -> sqlite3.Connection:
        folder = self.path.parent
        if folder.is_absolute():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            # Reading a pickle runs what its writer wants.
            if folder.stat().st_uid == os.getuid():
                return sqlite3.connect(self.path, _LOCK_SECONDS, isolation_level=None)
        raise PermissionError(folder)

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RecursionError):
            pass
        except Exception as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_UNAVAILABLE):
                with suppress(OSError):
                    self.path.unlink()


def _write(database: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]]) -> None:
    """In one transaction, which takes about as long as one row would."""
    if rows:
        with database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany(statement, rows)


def _version() -> bytes:
    """Of our own code, which changes between releases too, and of the libraries that it uses."""
    digest = blake2b(sys.version.encode())
    for module in sorted(glob(f"{escape(os.path.dirname(__file__))}/**/*.py", recursive=True)):
        with open(module, "rb", buffering=0) as file:
            digest.update(file.read())
    for library in filter(None, map(find_spec, ("islpy", "llvmlite"))):
        installed = Path(str(library.origin)).parents[1].glob(f"{library.name}-*.dist-info")
        digest.update(ascii(sorted(each.name for each in installed)).encode())
    return digest.digest()
