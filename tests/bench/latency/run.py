"""Times the command and the server on FILES, or on a mixed file, against `clang -O3 -g -c`."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from scoplens.project.disk import Disk
from scoplens.project.resolution import Given, resolve
from scoplens.results.changes import Action
from scoplens.results.inputs import Options, Source
from scoplens.toolchain.discovery import find_clang
from scoplens.toolchain.flags import clang_flags
from scoplens.workspace import Workspace
from tests.bench.latency.mixed import mixed_file
from tests.bench.latency.session import Session

_SCOPLENS = Path(sys.executable).with_name("scoplens")
_UNIT = "`clang -O3 -g -c`"


def _seconds(*command, environment=None):
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    # With status 1, scoplens has found a race, or nothing to fix.
    if done.returncode not in ((0, 1) if command[0] == _SCOPLENS else (0,)):
        message = f"{command[0]} failed with status {done.returncode}.\n{done.stderr}"
        raise click.ClickException(message)
    return time.perf_counter() - start


@contextmanager
def _empty_cache():
    """An environment that keeps scoplens from the user's own cache."""
    with TemporaryDirectory(prefix="scoplens-latency-cache-") as folder:
        yield os.environ | {"XDG_CACHE_HOME": folder}


def _cold(*arguments):
    with _empty_cache() as environment:
        return _seconds(_SCOPLENS, *arguments, environment=environment)


class _Table:
    """The times for one file, by the name of their row."""

    def __init__(self, path, build):
        self.path = path
        self._target = (path, "-p", build) if build else (path,)
        self._times = defaultdict(list)
        source, given = Source(path, path.read_bytes()), Given("", Options(), build)
        flags = clang_flags(resolve(source, given, Disk(Workspace())).options.flags)
        self._clang = (*find_clang(None).command, *flags, "-w", "-O3", "-g", "-c", path)

    def add(self, name, *times):
        self._times[name] += times

    def loops(self):
        with _empty_cache() as environment:
            command = (_SCOPLENS, "check", "--format=json", *self._target)
            checked = subprocess.run(command, env=environment, capture_output=True)
        return json.loads(checked.stdout)["files"][0]["loops"]

    def time_clang(self):
        self.add(_UNIT, _seconds(*self._clang, "-o", os.devnull))

    def time_checks(self):
        with _empty_cache() as environment:
            for name in ("cold `check`, with an empty cache", "second `check`"):
                self.add(name, _seconds(_SCOPLENS, "check", *self._target, environment=environment))
        self.add("cold `check --jobs 1`", _cold("check", "--jobs=1", *self._target))

    def time_fix(self, action):
        arguments = ("fix", "--diff", f"--action={action}", *self._target)
        self.add(f"`fix --action {action}` of the whole file", _cold(*arguments))

    def show(self):
        unit = statistics.median(self._times[_UNIT])
        click.echo(f"\n| {self.path.name} | runs | median, ms | median ratio | worst ratio |")
        click.echo("|---|--:|--:|--:|--:|")
        for name, times in self._times.items():
            median, worst = statistics.median(times), max(times)
            ratios = f"{median / unit:.3f} | {worst / unit:.3f}"
            click.echo(f"| {name} | {len(times)} | {1000 * median:.0f} | {ratios} |")


def _time_command(table, repeats):
    for _ in range(repeats):
        table.time_clang()
        table.time_checks()


async def _time_command_and_server(table, repeats):
    loops = table.loops()
    async with _empty_session(table.path) as session:
        await session.settle()
        # In turn, so that a change in the machine's pace touches them alike.
        for number in range(repeats):
            _time_command(table, 1)
            table.add("edit to diagnostics", await session.add_function(number))
            if loops:
                first = await session.at(loops[number % len(loops)], session.actions)
                table.add("code actions, the first after an edit", first)
        if loops:
            table.add("hover", *await session.at_each(loops, session.hover))
            await session.add_function(repeats)
            table.add("code actions", *await session.at_each(loops, session.actions))
        await session.open_small_file()
        for number in range(repeats):
            table.time_clang()
            await session.add_function(repeats + 1 + number)
            seconds, overlapped = await session.edit_small_file_during_fix_all(number)
            when = "during a fix-all" if overlapped else "outlasting a fix-all"
            table.add(f"edit of a small file, {when} of this one", seconds)


@asynccontextmanager
async def _empty_session(path):
    with _empty_cache() as environment:
        async with Session(path, environment) as session:
            yield session


async def _grow(path, large, edits):
    small, ten_times = (_cold("check", each) for each in (path, large))
    click.echo(f"\nTen times the functions take {ten_times / small:.1f} times as long.")
    async with _empty_session(path) as session:
        for number in range(edits + 1):
            await session.add_function(number)
            if number % max(edits // 5, 1) == 0:
                click.echo(f"After {number} edits: {session.megabytes():.0f} MB")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("files", nargs=-1, type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--repeats", type=click.IntRange(1), default=7, help="Runs; the median counts.")
@click.option("--copies", type=click.IntRange(1), default=5, help="Of the 30 mixed functions.")
@click.option("--edits", type=click.IntRange(0), default=0, help="Also measure scale and memory.")
@click.option("--server/--no-server", default=True, help="Time the server as well as the command.")
@click.option(
    "--fix",
    "actions",
    type=click.Choice(["all", *(each.value for each in Action)]),
    multiple=True,
    help="Also time this fix of the whole file, once.",
)
@click.option(
    "-p",
    "build",
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    help="The build folder of FILES. The server always finds its own.",
)
def main(files, repeats, copies, edits, server, actions, build):
    with TemporaryDirectory(prefix="scoplens-latency-") as folder:
        mixed, large = Path(folder, "mixed.c"), Path(folder, "large.c")
        mixed.write_text(mixed_file(copies))
        large.write_text(mixed_file(10 * copies))
        for path in files or [mixed]:
            table = _Table(path, build)
            if server:
                asyncio.run(_time_command_and_server(table, repeats))
            else:
                _time_command(table, repeats)
            for action in Action if "all" in actions else actions:
                table.time_fix(action)
            table.show()
        if edits:
            asyncio.run(_grow(mixed, large, edits))


if __name__ == "__main__":
    main()
