"""`scoplens fix`: applies one action to a file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from scoplens.cli.engine_command import EngineCommand
from scoplens.cli.output import ExitStatus, shortened, tell, write
from scoplens.cli.profiles import Profiles, takes_profile
from scoplens.cli.reading import read_unit
from scoplens.cli.writing import write_fixed
from scoplens.project.resolution import Given
from scoplens.remarks.formats.diff import render_diff
from scoplens.results.changes import Action, ChangeElsewhere, FixRequest, Tuning
from scoplens.results.inputs import ScoplensError
from scoplens.workspace import Workspace


@click.command(cls=EngineCommand)
@click.argument("file", type=click.Path(readable=False, path_type=Path))
@click.option(
    "--action",
    required=True,
    type=click.Choice([action.value for action in Action]),
    help="The fix to apply.",
)
@click.option(
    "--line",
    type=click.IntRange(min=1),
    metavar="N",
    help="Fix the loop that starts on this line. [default: wherever it is legal and pays]",
)
@click.option("--reassociate", is_flag=True, help="Allow floating-point rounding to change.")
@click.option(
    "--min-work",
    type=click.IntRange(min=0),
    metavar="N",
    help="The least work for which a fix pays; 0 turns every size threshold off.",
)
@click.option(
    "--tile-size",
    type=click.IntRange(2, 1024),
    metavar="N",
    help="For optimize: the iterations in every cache tile. [default: chosen for each loop]",
)
@click.option("--diff", is_flag=True, help="Print a unified diff and change no file.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path),
    metavar="OUT",
    help="Write the result to OUT (- for standard output) and leave FILE as it is.",
)
@takes_profile
def fix(
    file: Path,
    action: str,
    line: int | None,
    reassociate: bool,
    min_work: int | None,
    tile_size: int | None,
    diff: bool,
    output: Path | None,
    profiles: Profiles,
    given: Given,
    workspace: Workspace,
) -> ExitStatus:
    """Apply a fix to a file, in place unless given --diff or -o.

    Exits with 1 if there is nothing to apply, and with 2 if the file cannot be analysed.
    """
    if diff and output:
        raise click.UsageError("--diff and -o cannot be used together.")
    unit = read_unit(file, given, workspace)
    source = unit.source
    request = FixRequest(Action(action), line, None, reassociate, min_work, Tuning(tile_size))
    if line is None and (placed := profiles.placed(source)):
        request = replace(request, cold=placed.cold)

    from scoplens.checking.processes import usable_cores
    from scoplens.other_builds import fix_in_project

    workspace.cores = usable_cores()
    change = fix_in_project(unit, given, request)
    if not change.edits:
        for note in change.notes or (f"'{action}' applies to no loop in '{file}'.",):
            tell(note)
        return ExitStatus.NEGATIVE
    if diff:
        write(render_diff(str(file), source.text, change.text))
        for other in change.elsewhere:
            write(render_diff(str(shortened(other.source.path)), other.source.text, other.text))
    elif output == Path("-"):
        write(change.text)
    else:
        write_fixed(source, change.text, output or file)
    for other in () if diff else change.elsewhere:
        _change_other(other, is_wanted=output is None)
    for note in (*change.notes, *change.skipped):
        tell(note)
    return ExitStatus.SUCCESS


def _change_other(other: ChangeElsewhere, *, is_wanted: bool) -> None:
    """FILE is fixed by now, and is right without this. So a failure is no more than a note."""
    path = shortened(other.source.path)
    if not is_wanted:
        tell(f"The prototype in '{path}' still matches, and is left as it is because of -o.")
        return
    try:
        write_fixed(other.source, other.text, path)
    except ScoplensError as error:
        tell(f"The prototype in '{path}' still matches, and is left as it is. {error}")
    else:
        tell(f"The prototype in '{path}' is changed too.")
