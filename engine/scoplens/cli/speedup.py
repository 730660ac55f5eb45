"""`scoplens speedup`: finds the fixes that make a whole program faster, and prints their patch."""

from __future__ import annotations

import hashlib
import json
import math
import re
import time
from pathlib import Path

import click

from scoplens.cli.output import ExitStatus, exit_on_termination, shortened, tell, write
from scoplens.cli.writing import write_all
from scoplens.project.disk import Disk, absolute, real
from scoplens.project.tree import project_root
from scoplens.remarks.formats.speedup import render_patch, render_speedup, speedup_object
from scoplens.remarks.formats.terminal import printable
from scoplens.results.inputs import Options, ScoplensError
from scoplens.results.speedups import Speedup, SpeedupRequest
from scoplens.workspace import Workspace

_SECONDS = click.IntRange(1, 86_400)
_TOLERANCE = 1e-6


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise ValueError(f"'{text}' is not a regular expression: {error}.") from error


@click.command()
@click.option("--build", required=True, metavar="COMMAND", help="Builds the program.")
@click.option("--run", required=True, metavar="COMMAND", help="Runs it, best for a second or two.")
@click.option(
    "--compare",
    type=click.Path(readable=False, path_type=Path),
    multiple=True,
    metavar="FILE",
    help="Also compare this file, which the program writes. May be repeated.",
)
@click.option(
    "--ignore-lines",
    type=_pattern,
    multiple=True,
    metavar="REGEX",
    help="Compare no line in which this is found. May be repeated.",
)
@click.option("--reassociate", is_flag=True, help="Allow floating-point rounding to change.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    metavar="ERROR",
    help=f"With --reassociate: the relative error that a number may have. [default: {_TOLERANCE}]",
)
@click.option("--apply", is_flag=True, help="Write the patch to the project.")
@click.option(
    "--budget",
    type=_SECONDS,
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="End with the best patch so far after about this long.",
)
@click.option(
    "--time-limit",
    type=_SECONDS,
    metavar="SECONDS",
    help="Give up on a build or a run that takes longer. [default: the budget]",
)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="The folder to copy. [default: the project around the current folder]",
)
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Do not copy what matches, as in .gitignore. May be repeated.",
)
@click.option("--clang", metavar="EXE", help="As for fix.")
@click.option("--assume-no-overlap", is_flag=True, help="As for fix.")
@click.option("--whole-program", is_flag=True, help="As for fix.")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
def speedup(
    build: str,
    run: str,
    compare: tuple[Path, ...],
    ignore_lines: tuple[str, ...],
    reassociate: bool,
    tolerance: float | None,
    apply: bool,
    budget: int,
    time_limit: int | None,
    root: Path | None,
    exclude: tuple[str, ...],
    clang: str | None,
    assume_no_overlap: bool,
    whole_program: bool,
    format_: str,
) -> ExitStatus:
    """Try the fixes of a program's hot loops, and print those that make it faster.

    This runs both commands, with sh, in a scratch copy of the project. Exits with 1 if no fix
    proved faster, and with 2 if the program cannot be built, run, compared or profiled.
    """
    folder = Path.cwd()
    root = real(root) if root else project_root(folder / "main.c", Disk(Workspace()))
    if not folder.is_relative_to(root):
        raise click.UsageError("--root must be the current folder, or one around it.")
    if tolerance is not None and (not reassociate or math.isnan(tolerance)):
        raise click.UsageError("--tolerance needs --reassociate, and a number.")
    if any(each.is_absolute() and absolute(each).is_relative_to(root) for each in compare):
        raise click.UsageError("--compare must name a file of the project by a relative path.")
    if reassociate and tolerance is None:
        tolerance = _TOLERANCE
    options = Options(clang, assume_no_overlap=assume_no_overlap, whole_program=whole_program)
    request = SpeedupRequest(
        build=build,
        run=run,
        folder=folder,
        root=root,
        budget=budget,
        time_limit=time_limit or budget,
        compared=compare,
        ignored_lines=ignore_lines,
        excluded=exclude,
        tolerance=tolerance,
        options=options,
    )
    result = _speed_up(request)
    if format_ == "json":
        write(f"{json.dumps(speedup_object(result), indent=2)}\n")
    else:
        write(render_patch(result) + b"\n" if result.files else b"")
        write(f"{render_speedup(result)}\n")
    if apply and result.files:
        _apply(result)
    return ExitStatus.SUCCESS if result.files else ExitStatus.NEGATIVE


def _speed_up(request: SpeedupRequest) -> Speedup:
    from scoplens.profiling.profilers import find_profiler
    from scoplens.speedup.driver import speed_up
    from scoplens.toolchain.discovery import find_clang

    def show(step: str) -> None:
        click.echo(f"[{time.monotonic() - start:3.0f} s] {printable(step)}", err=True)

    # Before a build that may take minutes.
    find_clang(request.options.clang)
    find_profiler()
    start = time.monotonic()
    exit_on_termination()
    return speed_up(request, show)


def _apply(result: Speedup) -> None:
    """A fix may rest on a header, or on a callee in a file that it does not change."""
    for path, digest in result.digests:
        if not path.is_file() or hashlib.sha256(path.read_bytes()).digest() != digest:
            raise ScoplensError(
                f"'{shortened(path)}' has changed meanwhile, so the patch was not applied. "
                "Run the command again."
            )
    write_all([(each.source, each.text) for each in result.files])
    names = ", ".join(f"'{shortened(each.source.path)}'" for each in result.files)
    tell(f"The patch was applied to {names}.")
