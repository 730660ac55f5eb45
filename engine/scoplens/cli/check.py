"""`scoplens check`: the verdicts and remarks of whole files."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scoplens.cli.codes import CodeList
from scoplens.cli.engine_command import EngineCommand
from scoplens.cli.inputs import Input, files_to_check
from scoplens.cli.output import ExitStatus, shortened, tell, tell_failure, write
from scoplens.cli.profiles import Profiles, takes_profile
from scoplens.project.configuration import FilterChoice
from scoplens.project.disk import Disk
from scoplens.project.resolution import Given, resolve
from scoplens.remarks.formats.json import render_json
from scoplens.remarks.formats.terminal import printable
from scoplens.remarks.formats.text import render_remarks, render_short, render_summary
from scoplens.results.filters import Level
from scoplens.results.inputs import Source
from scoplens.results.reports import Code
from scoplens.toolchain.discovery import find_clang
from scoplens.workspace import Workspace

if TYPE_CHECKING:
    from scoplens.cli.batch import Analysed


@click.command(cls=EngineCommand)
@click.argument(
    "paths", metavar="PATH...", nargs=-1, type=click.Path(readable=False, path_type=Path)
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "short", "json", "sarif", "yaml"]),
    default="text",
    show_default=True,
    help="Text for a reader; one line a remark; "
    "JSON with every loop and every remark; SARIF 2.1.0; LLVM's remarks.",
)
@click.option(
    "--level",
    type=click.Choice([level.value for level in Level]),
    help="The least severity to show. [default: hint]",
)
@click.option("--all", "with_quiet", is_flag=True, help="The same as --level all.")
@click.option(
    "--select", type=CodeList(), multiple=True, metavar="CODE,...", help="Show only these codes."
)
@click.option(
    "--ignore", type=CodeList(), multiple=True, metavar="CODE,...", help="Never show these codes."
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="How many files, or parts of one file, to analyse at once. [default: one for each core]",
)
@click.option(
    "--baseline",
    type=click.Path(readable=False, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Fail only on the warnings that this baseline lacks.",
)
@click.option(
    "--write-baseline",
    type=click.Path(readable=False, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Record the warnings in this baseline, and do not fail on them.",
)
@takes_profile
def check(
    paths: tuple[Path, ...],
    output_format: str,
    level: str | None,
    with_quiet: bool,
    select: tuple[frozenset[Code], ...],
    ignore: tuple[frozenset[Code], ...],
    jobs: int | None,
    baseline: Path | None,
    write_baseline: Path | None,
    profiles: Profiles,
    given: Given,
    workspace: Workspace,
) -> ExitStatus:
    """Report which loops are parallel, and what blocks the others.

    A folder stands for the .c files under it, and a compile_commands.json for those that it lists,
    as does -p without a PATH. The .c files that they include are reported too. With a profile,
    the hot loops come first, and cold loops are quiet.

    Exits with 1 on a warning, such as a data race or a stale fix, and
    with 2 if a file cannot be analysed.
    """
    if not paths and not given.build:
        raise click.UsageError("Missing argument 'PATH...', or the option -p.")
    if baseline and write_baseline:
        raise click.UsageError("--baseline and --write-baseline cannot be used together.")
    chosen = Level.ALL if with_quiet else Level(level) if level else None
    given = replace(given, choice=FilterChoice(chosen, _united(select), _united(ignore)))
    disk = Disk(workspace)
    files = files_to_check(paths, given, disk)
    gate = None
    if path := baseline or write_baseline:
        from scoplens.cli.baseline import BaselineRun

        gate = BaselineRun(path, disk, is_written=baseline is None)
    find_clang(given.options.clang)  # Without one, say so once instead of for each file.

    from scoplens.checking.processes import usable_cores
    from scoplens.cli.batch import Failed, PassedOver, analyse_all
    from scoplens.cli.ranking import hot_loops, places_to_look, profile_notes

    is_text, jobs = output_format == "text", jobs or usable_cores()
    # The table of hot loops comes first, and needs every file.
    is_ranked = is_text and any(profiles.of(each.path) for each in files)
    analysed: list[Analysed] = []
    failures: list[str] = []
    failed = 0
    outcomes = analyse_all(files, disk, jobs, asks_callers=output_format == "text")
    with closing(outcomes):
        for outcome in outcomes:
            failed += isinstance(outcome, Failed)
            if isinstance(outcome, PassedOver):
                if outcome.note:
                    tell(outcome.note)
            elif not isinstance(outcome, Failed):
                ranked = outcome.with_profile(profiles.placed(outcome.source))
                analysed.append(gate.compared(ranked) if gate else ranked)
                write("" if is_ranked else _remarks(output_format, analysed[-1]))
            elif outcome.message not in failures:
                failures.append(outcome.message)
                tell_failure(outcome.message)
    if is_ranked:
        write(hot_loops(analysed, workspace, jobs))
        write("".join(_remarks(output_format, each) for each in analysed))
        write("".join(f"{printable(note)}\n" for note in profile_notes(analysed)))
    elif is_text and (len(files) > 1 or not paths or any(map(disk.is_folder, paths))):
        write(places_to_look(analysed))
    write(_document(output_format, analysed, failures, has_baseline=gate is not None))

    shown = [each.shown for each in analysed]
    broken = [report.path for report in shown if not report.compiles]
    summary = render_summary(shown, failed, sum(each.known for each in analysed))
    if shown and is_text:
        write(f"{summary}\n")
    elif shown and len(files) > 1:
        tell(click.unstyle(summary))
    _tell_of_callers(analysed)
    if broken:
        tell(f"For the flags of '{broken[0]}', and advice, run 'scoplens doctor' on it.")
    if broken and any(map(disk.is_folder, paths)):
        _tell_of_unbuilt([each for each in files if str(each.path) in broken], disk)
    if failures or broken:
        if write_baseline:
            tell(f"The baseline '{write_baseline}' was not written, as a file was not analysed.")
        return ExitStatus.FAILURE
    if gate and write_baseline:
        gate.write()
        return ExitStatus.SUCCESS
    if gate:
        gate.tell_of_gone()
    return ExitStatus.NEGATIVE if any(report.warnings for report in shown) else ExitStatus.SUCCESS


def _tell_of_callers(analysed: Sequence[Analysed]) -> None:
    places = [
        f"{each.report.path}:{loop.span.start.line}"
        for each in analysed
        for loop in each.settled_by_callers
    ]
    if places:
        loops = f"the loop{'s' if len(places) > 1 else ''} at {', '.join(dict.fromkeys(places))}"
        tell(f"If the project holds every caller, --whole-program makes {loops} parallel.")


def _tell_of_unbuilt(broken: Sequence[Input], disk: Disk) -> None:
    """Most projects hold files for other targets and options, which are not expected to compile."""
    databases = (resolve(Source(e.path, b""), e.given, disk).unlisted_in for e in broken)
    for database, count in Counter(filter(None, databases)).most_common(1):
        command = shlex.join(["scoplens", "check", "-p", str(shortened(database.parent))])
        tell(
            f"The build leaves out {count} of the files that did not compile. "
            f"To check only its own, run: {command}"
        )


def _united(lists: Sequence[frozenset[Code]]) -> frozenset[Code] | None:
    return frozenset().union(*lists) if lists else None


def _remarks(output_format: str, file: Analysed) -> str:
    """For the formats that are printed a file at a time."""
    if output_format == "text":
        return render_remarks(file.shown, file.source.text, with_quiet=True)
    return render_short(file.shown) if output_format == "short" else ""


def _document(
    output_format: str, analysed: Sequence[Analysed], failures: Sequence[str], *, has_baseline: bool
) -> str:
    """All the output of a format for programs."""
    match output_format:
        case "json":
            return f"{render_json([each.report for each in analysed])}\n"
        case "sarif":
            from scoplens.remarks.formats.sarif import render_sarif

            files = [(each.report, each.source.text, each.filter) for each in analysed]
            return f"{render_sarif(files, failures, has_baseline=has_baseline)}\n"
        case "yaml":
            from scoplens.remarks.formats.llvm import render_llvm

            return render_llvm([each.shown for each in analysed])
    return ""
