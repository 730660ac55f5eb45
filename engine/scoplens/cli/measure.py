"""`scoplens measure`: times a function with and without a fix."""

from __future__ import annotations

import json
import math

import click

from scoplens.cli.engine_command import EngineCommand
from scoplens.cli.output import ExitStatus, exit_on_termination, tell, write
from scoplens.cli.places import read_place
from scoplens.cli.progress import measuring_bar
from scoplens.cli.reading import read_unit
from scoplens.cli.writing import write_fixed
from scoplens.project.resolution import Given
from scoplens.remarks.formats.measurement import measurement_object, render_measurement
from scoplens.results.changes import Action, Tuning
from scoplens.results.measurements import (
    MEASURED_ACTIONS,
    Measurement,
    MeasureRequest,
    NothingToMeasure,
)
from scoplens.workspace import TranslationUnit, Workspace

_SECONDS = click.IntRange(1, 86_400)
_BUDGET = 30


def _assignment(text: str) -> tuple[str, int | float]:
    name, _, number = text.partition("=")
    for parse in (int, float):
        try:
            if math.isfinite(value := parse(number)):
                return name.strip(), value
        except (ValueError, OverflowError):
            continue
    raise ValueError(f"'{text}' is not NAME=NUMBER.")


@click.command(cls=EngineCommand)
@click.argument("place", metavar="FILE:LINE[:COLUMN]")
@click.option(
    "--action",
    type=click.Choice([action.value for action in MEASURED_ACTIONS]),
    help="The fix to time. [default: the first of optimize, parallelize and simd that applies]",
)
@click.option(
    "--set",
    "parameters",
    type=_assignment,
    multiple=True,
    metavar="NAME=NUMBER",
    help="Give a parameter, member or global this value. May be repeated.",
)
@click.option("--tune", is_flag=True, help="Try variants of optimize, and report the fastest.")
@click.option(
    "--budget",
    type=_SECONDS,
    metavar="SECONDS",
    help=f"How long to try variants; implies --tune. [default: {_BUDGET}]",
)
@click.option("--apply", is_flag=True, help="Make the fix in FILE, if it proves faster.")
@click.option("--reassociate", is_flag=True, help="Allow floating-point rounding to change.")
@click.option("--min-work", type=click.IntRange(min=0), metavar="N", help="As for fix.")
@click.option("--tile-size", type=click.IntRange(2, 1024), metavar="N", help="As for fix.")
@click.option(
    "--compiler",
    metavar="EXE",
    help="The compiler to build with. [default: the build's kind, if it links OpenMP]",
)
@click.option(
    "--time-limit",
    type=_SECONDS,
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="Give up on a build or a run that takes longer.",
)
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
def measure(
    place: str,
    action: str | None,
    parameters: tuple[tuple[str, int | float], ...],
    tune: bool,
    budget: int | None,
    apply: bool,
    reassociate: bool,
    min_work: int | None,
    tile_size: int | None,
    compiler: str | None,
    time_limit: int,
    format_: str,
    given: Given,
    workspace: Workspace,
) -> ExitStatus:
    """Time a loop's function with and without a fix, on generated inputs.

    This builds and runs the file's code. Exits with 1 if there is no fix to measure, or if --apply
    did not apply it, and with 2 if the function cannot be run.
    """
    at = read_place(place)
    unit = read_unit(at.file, given, workspace)
    request = MeasureRequest(
        line=at.line,
        column=at.column,
        action=Action(action) if action else None,
        reassociate=reassociate,
        min_work=min_work,
        tuning=Tuning(tile_size),
        parameters=parameters,
        tune_seconds=budget or (_BUDGET if tune else None),
        compiler=compiler,
        time_limit=time_limit,
    )

    from scoplens.measure import driver

    exit_on_termination()
    try:
        with measuring_bar() as show:
            measured = driver.measure(unit, request, show)
    except NothingToMeasure as nothing:
        for line in str(nothing).split("\n"):
            tell(line)
        return ExitStatus.NEGATIVE
    if format_ == "json":
        write(f"{json.dumps(measurement_object(measured), indent=2)}\n")
    else:
        write(f"{render_measurement(measured)}\n")
    return _apply(unit, given, measured) if apply else ExitStatus.SUCCESS


def _apply(unit: TranslationUnit, given: Given, measured: Measurement) -> ExitStatus:
    from scoplens.other_builds import objection

    if not measured.is_worth_applying:
        reason = "it changes the outputs" if measured.is_faster else "it did not prove faster"
        tell(f"The fix was not applied: {reason}.")
        return ExitStatus.NEGATIVE
    if refusal := objection(unit, given, measured.request, measured.change):
        tell(refusal)
        return ExitStatus.NEGATIVE
    source = unit.source
    write_fixed(source, measured.change.text, source.path)
    for note in (f"The fix was applied to '{source.path}'.", *measured.change.notes):
        tell(note)
    return ExitStatus.SUCCESS
