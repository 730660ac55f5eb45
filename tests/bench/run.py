"""Times the KERNELS, or all of them, under each compiler with and without `optimize`."""

import shutil
import sys
import traceback
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.bench import building
from tests.bench.table import Table
from tests.bench.timing import Result, run_in_turn
from tests.bench.variants import COLUMNS, REFERENCE, VARIANTS


def _write_texts(kernel, variants, folder, against, result):
    """The file that each kind of variant builds."""
    texts = {"original": kernel}
    for kind in sorted({variant.text for variant in variants} - set(texts)):
        target = texts[kind] = folder / f"{kernel.stem}{'.other' if kind == 'other' else ''}.c"
        try:
            if kind == "other":
                building.optimize_with(against, kernel, target)
            else:
                target.write_bytes(building.optimize(kernel).text)
                result.changed = target.read_bytes() != kernel.read_bytes()
        except Exception:
            problem = traceback.format_exc(limit=-3)
            result.problems |= {variant: problem for variant in variants if variant.text == kind}
    return texts


def bench(kernel, variants, folder, against, repeats, threads, compile_limit):
    name, programs = kernel.stem, {}
    result = Result(name)
    texts = _write_texts(kernel, variants, folder, against, result)
    driver = building.compile_driver(name, folder)
    for variant in variants:
        if variant in result.problems:
            continue
        source, program = texts[variant.text], folder / f"{name}.{variant.name}"
        try:
            programs[variant] = building.build(variant, source, driver, program, compile_limit)
        except building.Failed as failure:
            result.problems[variant] = str(failure)
    run_in_turn(programs, repeats, threads, result)
    return result


def _columns(context, parameter, value):
    chosen = {REFERENCE.column, *value.split(",")}
    if unknown := chosen - set(COLUMNS):
        raise click.BadParameter(f"{', '.join(sorted(unknown))} is not among {', '.join(COLUMNS)}.")
    return chosen | {"gcc"} if "ours-gcc" in chosen else chosen


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument(
    "kernels", nargs=-1, type=click.Choice(list(building.SOURCES)), metavar="[KERNELS]..."
)
@click.option(
    "--columns",
    default=",".join(COLUMNS),
    callback=_columns,
    help="What to time. The plain compilers that these are held to are added.",
)
@click.option("--repeats", type=click.IntRange(1), default=5, help="Runs; the best one counts.")
@click.option("--threads", type=click.IntRange(1), default=2, help="With 1, processor time counts.")
@click.option(
    "--against",
    metavar="COMMAND",
    help="Another scoplens, such as an earlier release, whose output is timed beside ours.",
)
@click.option("--compile-limit", default=60.0, help="The seconds that one build may take.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder in which to leave the optimized C and the programs.",
)
def main(kernels, columns, repeats, threads, against, compile_limit, keep):
    if against:
        columns |= {each.replace("ours", "other") for each in columns}
    variants = [variant for variant in VARIANTS if variant.column in columns]
    for compiler in sorted({"gcc", *(variant.compiler for variant in variants)}):
        if not shutil.which(compiler):
            raise click.UsageError(f"{compiler} is not installed.")
    if keep and keep.resolve() in map(Path.resolve, building.GROUPS):
        raise click.UsageError("--keep would overwrite the kernels.")
    table, results = Table(columns), []
    chosen = [path for name, path in building.SOURCES.items() if not kernels or name in kernels]
    with nullcontext(keep) if keep else TemporaryDirectory(prefix="scoplens-bench-") as place:
        folder = Path(place).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for home, group in groupby(chosen, key=lambda path: path.parent):
            first = len(results)
            title = building.GROUPS[home]
            click.echo(f"\n{table.head(title)}" if first else table.head(title))
            for kernel in group:
                results.append(
                    bench(kernel, variants, folder, against, repeats, threads, compile_limit)
                )
                click.echo(table.row(results[-1]))
            click.echo(table.summary(results[first:]))
    click.echo(table.foot(results))
    sys.exit(1 if any(result.failed for result in results) else 0)


if __name__ == "__main__":
    main()
