"""`scoplens show`: one loop's verdict and polyhedral model, or its picture."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from scoplens.cli.engine_command import EngineCommand
from scoplens.cli.output import ExitStatus, tell, write
from scoplens.cli.places import read_place
from scoplens.cli.profiles import Profiles, takes_profile
from scoplens.cli.reading import read_unit
from scoplens.project.resolution import Given
from scoplens.remarks.formats.description import render_description
from scoplens.results.inputs import Source
from scoplens.results.places import Position
from scoplens.workspace import Workspace

_WHOLE_LINE = 0


@click.command(cls=EngineCommand)
@click.argument("place", metavar="FILE:LINE[:COLUMN]")
@click.option(
    "--svg",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path),
    metavar="OUT",
    help="Draw the loop's iteration space into OUT (- for standard output) instead.",
)
@takes_profile
def show(
    place: str, svg: Path | None, profiles: Profiles, given: Given, workspace: Workspace
) -> ExitStatus:
    """Print a loop's verdict, its SCoP in isl notation, and its AST.

    LINE picks the first loop that starts there, else the innermost one around it. A COLUMN on an
    access also prints that access's relation. Exits with 1 if there is no loop, or no picture.
    """
    at = read_place(place)
    unit = read_unit(at.file, given, workspace)
    source = unit.source
    position = Position(at.line, at.column or _WHOLE_LINE)

    from scoplens.checking.pictures import draw
    from scoplens.checking.places import describe
    from scoplens.other_builds import is_settled_by_callers
    from scoplens.profiling.ranking import with_share

    description = describe(unit, position)
    if description is None:
        tell(f"There is no loop at {place.rstrip(':')}.")
        return ExitStatus.NEGATIVE
    if svg is None:
        if placed := profiles.placed(source):
            description = replace(description, loop=with_share(description.loop, placed))
        write(f"{render_description(description, str(source.path), source.text)}\n")
        if is_settled_by_callers(unit, given, description.loop):
            tell("If the project holds every caller, --whole-program makes this loop parallel.")
        return ExitStatus.SUCCESS
    picture = draw(unit, position)
    assert picture
    if picture.svg is None:
        tell(str(picture.obstacle))
        return ExitStatus.NEGATIVE
    _save(picture.svg.encode(), svg, source)
    return ExitStatus.SUCCESS


def _save(document: bytes, destination: Path, source: Source) -> None:
    if destination == Path("-"):
        write(document)
    elif destination.exists() and destination.samefile(source.path):
        raise click.UsageError(f"--svg would overwrite '{source.path}'.")
    else:
        destination.write_bytes(document)
