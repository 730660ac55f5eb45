"""Times the command and the server on FILES, or on a mixed file, against `clang -O3 -g -c`."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from scoplens.project.disk import Disk
from scoplens.project.resolution import Given, resolve
from scoplens.results.inputs import Options, Source
from scoplens.toolchain.discovery import find_clang
from scoplens.toolchain.flags import clang_flags
from scoplens.workspace import Workspace
from tests.bench.latency.mixed import mixed_file
from tests.bench.latency.session import Session

_SCOPLENS = Path(sys.executable).with_name("scoplens")


def _seconds(*command, cwd=None):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE)
    if done.returncode > 1 or (done.returncode and command[0] != _SCOPLENS):
        raise click.ClickException(f"{command[0]} failed with status {done.returncode}.")
    return time.perf_counter() - start


def _clang(path):
    flags = resolve(
        Source(path, path.read_bytes()), Given("", Options()), Disk(Workspace())
    ).options.flags
    command = (*find_clang(None).command, *clang_flags(flags), "-w", "-O3", "-g", "-c")
    return _seconds(*command, path, "-o", os.devnull)


def _row(name, times, unit):
    median, worst = statistics.median(times), max(times)
    click.echo(f"| {name} | {1000 * median:.0f} | {median / unit:.3f} | {worst / unit:.3f} |")


async def _time(path, repeats):
    checked = subprocess.run([_SCOPLENS, "check", "--format=json", path], capture_output=True)
    loops = json.loads(checked.stdout)["files"][0]["loops"]
    clang, cold, alone, edits, first = [], [], [], [], []
    async with Session(path) as session:
        _clang(path), _clang(path)  # Meanwhile, the server reads clang's own remarks.
        # In turn, so that a change in the machine's pace touches them alike.
        for number in range(repeats):
            clang.append(_clang(path))
            cold.append(_seconds(_SCOPLENS, "check", path))
            alone.append(_seconds(_SCOPLENS, "check", "--jobs=1", path))
            edits.append(await session.add_function(number))
            first.append(await session.at(loops[number % len(loops)], session.actions))
        hovers = await session.at_each(loops, session.hover)
        clang.append(_clang(path))
        await session.add_function(repeats)
        actions = await session.at_each(loops, session.actions)
    unit = statistics.median(clang)
    click.echo(f"\n| {path.name}, {len(loops)} loops | median, ms | median ratio | worst ratio |")
    click.echo("|---|--:|--:|--:|")
    _row("`clang -O3 -g -c`", clang, unit)
    _row("cold `check`", cold, unit)
    _row("cold `check --jobs 1`", alone, unit)
    _row("edit to diagnostics", edits, unit)
    _row("hover", hovers, unit)
    _row("code actions", actions, unit)
    _row("code actions, the first after an edit", first, unit)


async def _grow(path, large, edits):
    small, ten_times = (_seconds(_SCOPLENS, "check", each) for each in (path, large))
    click.echo(f"\nTen times the functions take {ten_times / small:.1f} times as long.")
    async with Session(path) as session:
        for number in range(edits + 1):
            await session.add_function(number)
            if number % max(edits // 5, 1) == 0:
                click.echo(f"After {number} edits: {session.megabytes():.0f} MB")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("files", nargs=-1, type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--repeats", type=click.IntRange(1), default=7, help="Runs; the median counts.")
@click.option("--copies", type=click.IntRange(1), default=5, help="Of the 30 mixed functions.")
@click.option("--edits", type=click.IntRange(0), default=0, help="Also measure scale and memory.")
def main(files, repeats, copies, edits):
    with TemporaryDirectory(prefix="scoplens-latency-") as folder:
        mixed, large = Path(folder, "mixed.c"), Path(folder, "large.c")
        mixed.write_text(mixed_file(copies))
        large.write_text(mixed_file(10 * copies))
        for path in files or [mixed]:
            asyncio.run(_time(path, repeats))
        if edits:
            asyncio.run(_grow(mixed, large, edits))


if __name__ == "__main__":
    main()
