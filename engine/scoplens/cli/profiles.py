"""The profile by which a command ranks loops: the one named, or each file's default."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from scoplens.cli.output import ExitStatus, tell
from scoplens.profiling.stored import default_profile, read_profile
from scoplens.project.disk import Disk
from scoplens.results.inputs import ScoplensError, Source
from scoplens.results.profiles import FileProfile, Profile
from scoplens.workspace import Workspace


class Profiles:
    def __init__(self, named: Path | None, *, takes_default: bool) -> None:
        self._disk = Disk(Workspace())
        self._takes_default = takes_default
        self._defaults: dict[Path, Profile | None] = {}
        self._named = None
        if named:
            from scoplens.profiling.recording import read_any

            self._named, notes = read_any(named, self._disk)
            for note in notes:
                tell(note)

    def of(self, file: Path) -> Profile | None:
        if self._named or not self._takes_default:
            return self._named
        if (path := default_profile(file.parent, self._disk)) is None:
            return None
        if path not in self._defaults:
            try:
                self._defaults[path] = read_profile(path, self._disk)
            except ScoplensError as error:
                # Nobody has asked for it, so it must not keep a race from being reported.
                tell(f"{error} Going on without it.")
                self._defaults[path] = None
        return self._defaults[path]

    def placed(self, source: Source) -> FileProfile | None:
        if (profile := self.of(source.path)) is None:
            return None
        from scoplens.profiling.placing import place

        return place(profile, source)


def takes_profile(command: Callable[..., ExitStatus]) -> Callable[..., ExitStatus]:
    """Adds `--profile` and `--no-profile`, which the command gets as `profiles`."""

    @click.option(
        "--profile",
        type=click.Path(readable=False, path_type=Path),
        metavar="FILE",
        help="Rank loops by this profile, perf.data or callgrind file. "
        "[default: the nearest .scoplens-profile.json]",
    )
    @click.option("--no-profile", is_flag=True, help="Use no profile.")
    @wraps(command)
    def run(profile: Path | None, no_profile: bool, **others: Any) -> ExitStatus:
        if profile and no_profile:
            raise click.UsageError("--profile and --no-profile cannot be used together.")
        return command(profiles=Profiles(profile, takes_default=not no_profile), **others)

    return run
