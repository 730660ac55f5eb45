"""What its project says about each open file, and when that has changed on disk.

The files are polled. Editors differ in whether they watch files at all, and none watches the
headers and build folders outside its workspace.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from scoplens.profiling.stored import default_profile, read_profile
from scoplens.project.disk import Disk, Stamp, stamp_of
from scoplens.project.guessing import clues
from scoplens.project.includes import lookups
from scoplens.project.resolution import Given, merged, resolve
from scoplens.results.filters import Filter
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.results.profiles import Profile
from scoplens.toolchain.flags import read_flags
from scoplens.toolchain.ways import whole_unit
from scoplens.workspace import Workspace

_log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Setup:
    """All that decides a file's results, apart from its own text."""

    options: Options
    filter: Filter
    headers: dict[Path, Stamp | None] = field(default_factory=dict)
    fault: str | None = None
    """Why the project's files could not be used, so that the editor's settings stand alone."""
    profile: Profile | None = None
    profile_fault: str | None = None


@dataclass(frozen=True, slots=True)
class _Watched:
    source: Source
    given: Given
    setup: Setup
    disk: Disk

    def is_stale(self, now: Callable[[Path], Stamp | None]) -> bool:
        return any(now(path) != stamp for path, stamp in self.disk.stamps.items())

    def holds_for(self, source: Source, given: Given) -> bool:
        is_alike = given == self.given and clues(source) == clues(self.source)
        return is_alike and not self.is_stale(stamp_of)


class Projects:
    def __init__(self) -> None:
        self.on_change: Callable[[str], None] = lambda uri: None
        """Is given the URI of each file whose setup is out of date."""
        self._workspace = Workspace()
        self._watched: dict[str, _Watched] = {}
        self._timer: asyncio.TimerHandle | None = None

    def setup(self, uri: str, source: Source, given: Given) -> Setup:
        """The file's setup, which is watched from now on."""
        # This runs at every keystroke, and following a file's includes takes tens of milliseconds.
        if (old := self._watched.get(uri)) and old.holds_for(source, given):
            return old.setup
        disk = Disk(self._workspace)
        setup = _with_profile(_read_setup(source, given, disk), source, disk)
        self._watched[uri] = _Watched(source, given, setup, disk)
        self._schedule()
        return setup

    def forget(self, uri: str) -> None:
        self._watched.pop(uri, None)

    def stop(self) -> None:
        self._watched.clear()

    def _schedule(self) -> None:
        if self._watched and self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_POLL_SECONDS, self._poll)

    def _poll(self) -> None:
        self._timer = None
        self._schedule()
        now = cache(stamp_of)
        for uri, old in list(self._watched.items()):
            # A folder's stamp also changes with files that do not matter, such as build products.
            if old.is_stale(now) and self.setup(uri, old.source, old.given) != old.setup:
                self.on_change(uri)


def _with_profile(setup: Setup, source: Source, disk: Disk) -> Setup:
    try:
        path = default_profile(source.path.parent, disk)
        return replace(setup, profile=read_profile(path, disk)) if path else setup
    except ScoplensError as error:
        return replace(setup, profile_fault=str(error))


def _read_setup(source: Source, given: Given, disk: Disk) -> Setup:
    try:
        resolved = resolve(source, given, disk)
        found = [lookup.found for lookup in lookups(source, merged(resolved.layers), disk)]
        for unit in resolved.options.units:
            flags = list(read_flags(unit.flags, Path()))
            found += (unit.path, *(e.found for e in lookups(whole_unit(unit, source), flags, disk)))
        headers = {path: disk.stamp(path) for path in found if path}
        return Setup(resolved.options, resolved.filter, headers)
    except ScoplensError as error:
        fault = str(error)
    except Exception as error:
        # The file must stay open and be analysed, whatever its folder holds.
        _log.exception("Reading the project of %s", source.path)
        fault = f"The project's flags could not be read ({type(error).__name__}; see the log)."
    return Setup(given.options, given.choice.over(Filter()), fault=fault)
