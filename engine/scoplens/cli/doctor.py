"""`scoplens doctor`: which clang and flags a file gets, from where, and why it does not compile."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from scoplens.cli.engine_command import EngineCommand
from scoplens.cli.output import ExitStatus, shortened, write
from scoplens.cli.reading import read_source
from scoplens.profiling.stored import default_profile, read_profile
from scoplens.project.advice import advice
from scoplens.project.disk import Disk, absolute
from scoplens.project.resolution import Given, Resolved, resolve
from scoplens.remarks.formats.ranking import origin_of
from scoplens.remarks.formats.terminal import printable
from scoplens.remarks.formats.text import location
from scoplens.results.inputs import ScoplensError, Source
from scoplens.results.profiles import Profiler
from scoplens.toolchain.adapting import refused_flags
from scoplens.toolchain.discovery import Clang, bundled_clang, find_clang
from scoplens.workspace import Workspace

_PROBE = b"#include <math.h>\n#include <omp.h>\n#include <stdio.h>\n"
_MOST_ERRORS = 5


@click.command(cls=EngineCommand)
@click.argument("file", default=".", type=click.Path(readable=False, path_type=Path))
def doctor(file: Path, given: Given, workspace: Workspace) -> ExitStatus:
    """Say which clang and flags a file gets, and what to do if it does not compile.

    For a folder, by default the current one, it tries the C library's headers with the flags that a
    new file there would get. Exits with 2 if something is wrong.
    """
    clang = find_clang(given.options.clang)
    _row("clang", [f"{clang.command[0]} (version {clang.version}; {_why(clang, given)})"])
    disk = Disk(workspace)
    is_probe = disk.is_folder(file)
    source = Source(file / "new.c", _PROBE) if is_probe else read_source(file)
    resolved = resolve(source, given, disk)
    _row("project", [str(resolved.project.root)])
    _row("configuration", [str(resolved.configuration or "none")])
    _row("cache", [str(workspace.disk_cache.path) if workspace.disk_cache else "off"])
    _row("profiler", list(_profiler()))
    _row("profile", [_profile(source.path.parent, disk)])
    _row("remarks", [_filter(resolved)])
    _row("flags", list(_flags(workspace, resolved, clang)) or ["none"])

    from scoplens.toolchain.compiling import emit_ir
    from scoplens.toolchain.ways import ways_of

    unit = workspace.unit(source, resolved.options)
    ways = ways_of(unit).options
    places = ([f"{shortened(e.path)}:{e.line}" for e in way.inclusions] for way in ways)
    _row("included at", [", then ".join(each) for each in places if each])
    errors = next(filter(None, (emit_ir(unit.with_options(way)).errors for way in ways)), ())
    subject = "A file that includes the C library's headers" if is_probe else f"'{file}'"
    lines = [f"{subject} {'does not compile' if errors else 'compiles'}."]
    for error in errors[:_MOST_ERRORS]:
        lines.append(f"{location(str(source.path), error.span.start)}: {error.message}")
        elsewhere = (each for each in error.related if each.path)
        lines += (f"  at {location(str(each.path), each.span.start)}" for each in elsewhere)
    _row("result", lines)
    messages = [error.message for error in errors]
    _row("advice", advice(messages, absolute(source.path), resolved, disk, shortened))
    return ExitStatus.FAILURE if errors else ExitStatus.SUCCESS


def _row(label: str, lines: Sequence[str]) -> None:
    for number, line in enumerate(lines):
        write(f"{click.style(f'{label * (number == 0):15}', bold=True)}{printable(line)}\n")


def _why(clang: Clang, given: Given) -> str:
    if given.options.clang:
        return "named by --clang"
    if os.environ.get("SCOPLENS_CLANG"):
        return "named by SCOPLENS_CLANG"
    return "of the 'clang' extra" if clang == bundled_clang() else "the newest on the PATH"


def _profiler() -> Iterator[str]:
    """Verdicts and fixes need none, so its lack is no failure."""
    from scoplens.profiling.binaries import symbolizer
    from scoplens.profiling.profilers import find_profiler, obstacle_to

    try:
        profiler = find_profiler()
    except ScoplensError as error:
        yield f"none. {error}"
        return
    yield f"{profiler}, with {symbolizer()}"
    if profiler is Profiler.CALLGRIND:
        yield "It counts instructions, not time, and is slow."
        yield from filter(None, [obstacle_to(Profiler.PERF)])


def _profile(folder: Path, disk: Disk) -> str:
    if (path := default_profile(folder, disk)) is None:
        return "none"
    try:
        return f"{path} ({origin_of(read_profile(path, disk))})"
    except ScoplensError as error:
        return str(error)


def _filter(resolved: Resolved) -> str:
    lists = (("select", resolved.filter.select), ("ignore", resolved.filter.ignore))
    parts = (f"{name} {', '.join(sorted(codes))}" for name, codes in lists if codes)
    return "; ".join([f"level {resolved.filter.level}", *parts])


def _flags(workspace: Workspace, resolved: Resolved, clang: Clang) -> Iterator[str]:
    refused = refused_flags(workspace, clang, resolved.options.flags)
    for layer in resolved.layers:
        yield f"from {layer.origin}"
        kept = [flag.word for flag in layer.flags if flag.is_kept]
        # The inputs and outputs of a command are no flags that anyone would miss.
        dropped = [f for f in layer.flags if not f.is_kept and f.option not in ("-c", "-o")]
        for label, words in (
            ("used", [shlex.quote(word) for word in kept if word not in refused]),
            ("dropped", [flag.word for flag in dropped if flag.option.startswith("-")]),
            ("unknown to this clang", [word for word in kept if word in refused]),
        ):
            if words:
                yield f"  {label}: {' '.join(words)}"
