"""`scoplens profile`: runs a program, and stores each loop's share of its time."""

from __future__ import annotations

import os
import shlex
import signal
import sys
from dataclasses import replace
from pathlib import Path

import click

from scoplens.cli.output import ExitStatus, shortened, tell
from scoplens.cli.writing import write_whole
from scoplens.results.inputs import ScoplensError
from scoplens.results.profiles import FREQUENCY, Profile, Profiler, Recording

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_MOST_SHOWN = 5


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", metavar="-- COMMAND...", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=_FILE,
    metavar="FILE",
    help="Where to store the profile. [default: .scoplens-profile.json at the project's root]",
)
@click.option(
    "--from",
    "data",
    type=_FILE,
    metavar="FILE",
    help="Read this perf.data or callgrind file, and run nothing.",
)
@click.option(
    "--profiler",
    type=click.Choice([each.value for each in Profiler]),
    help="[default: $SCOPLENS_PROFILER, else perf where it works, else callgrind]",
)
@click.option(
    "--time-limit",
    type=click.IntRange(1, 86_400),
    metavar="SECONDS",
    help="Stop the program then, and keep what has been sampled.",
)
@click.option(
    "--frequency",
    type=click.IntRange(1, 10_000),
    default=FREQUENCY,
    show_default=True,
    metavar="N",
    help="For perf: samples a second.",
)
def profile(
    command: tuple[str, ...],
    output: Path | None,
    data: Path | None,
    profiler: str | None,
    time_limit: int | None,
    frequency: int,
) -> ExitStatus:
    """Run a program, and store each loop's share of its time.

    Build it with -g and its usual -O. check, show, fix and the editor then rank loops by the
    profile. Exits with 1 if the program fails, and with 2 if there is no profile.
    """
    if bool(command) == bool(data):
        raise click.UsageError("Give either '-- COMMAND...' or --from FILE.")
    if output:
        _check_destination(output, data)

    from scoplens.profiling.profilers import find_profiler
    from scoplens.profiling.recording import convert, ending, record
    from scoplens.profiling.stored import PROFILE, rendered_profile

    if data:
        run = convert(data, Path.cwd())
    else:
        chosen = find_profiler(profiler)
        if chosen is Profiler.CALLGRIND:
            tell(
                "Using callgrind, which counts instructions, not time, and slows the program a lot."
            )
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        run = record(command, Path.cwd(), None, time_limit, profiler=chosen, frequency=frequency)
    destination = output or shortened(run.profile.root / PROFILE)
    write_whole(rendered_profile(run.profile, destination).encode(), destination)
    _show_hottest(run.profile)
    _tell_outcome(run, destination, is_default=output is None)
    if run.status:
        tell(f"{ending(run.status)} The profile may be of an incomplete run.")
    return ExitStatus.NEGATIVE if run.status else ExitStatus.SUCCESS


def _check_destination(output: Path, data: Path | None) -> None:
    """Before the run, which may be long."""
    if output.exists() and (output.suffix in (".c", ".h") or (data and _is_same(output, data))):
        raise click.UsageError(f"-o would overwrite '{output}'.")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ScoplensError(f"Cannot write '{output}': its folder is missing, or it is read-only.")


def _is_same(first: Path, second: Path) -> bool:
    return second.exists() and first.samefile(second)


def _show_hottest(profile: Profile) -> None:
    """Standard output is the program's."""
    from scoplens.profiling.ranking import hottest_nests
    from scoplens.remarks.formats.ranking import render_shares

    nests = [replace(e, path=shortened(e.path)) for e in hottest_nests(profile)[:_MOST_SHOWN]]
    click.echo(render_shares(nests), nl=False, err=True)


def _tell_outcome(run: Recording, destination: Path, *, is_default: bool) -> None:
    from scoplens.remarks.formats.ranking import origin_of

    for note in run.notes:
        tell(note)
    if run.status is None:
        tell("The program was stopped at the time limit.")
    following = ["scoplens", "check", str(shortened(run.profile.root))]
    following += () if is_default else ("--profile", str(destination))
    tell(
        f"Wrote '{destination}' ({origin_of(run.profile)}). "
        f"For verdicts and fixes, run: {shlex.join(following)}"
    )
