"""Holds the engine against any number of generated programs, and shrinks what fails."""

import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import click

from tests.oracle import native
from tests.oracle.callers import check_callers
from tests.oracle.findings import HANGS, ORACLE_FAILS, Fault, Findings
from tests.oracle.fixes import FIXES, check_fixes
from tests.oracle.generator.callees import ALL_CALLEES
from tests.oracle.generator.programs import generate
from tests.oracle.generator.tables.programs import ALL_TABLES
from tests.oracle.later import Depth, depth_of
from tests.oracle.nests import checks as nest_checks
from tests.oracle.nests import failures as nest_failures
from tests.oracle.nests import programs as nest_programs
from tests.oracle.program import Batch, group
from tests.oracle.shrink import reproducer, shrink
from tests.oracle.splitting import ALL_SPLIT, is_split
from tests.oracle.summary import nests_summary, summary
from tests.oracle.verdicts import check_verdicts
from tests.oracle.watchdog import watched


def check_seeds(seeds, fixes=False, depth=Depth.SAMPLED, callers=True):
    findings = Findings()
    with findings.timed("in verdicts"):
        programs = [generate(seed) for seed in seeds]
        findings.merge(_attributed(check_verdicts, programs))
    if fixes:
        findings.merge(_attributed(partial(check_fixes, depth=depth), programs))
    if callers and is_split(programs[0].text):
        with findings.timed("with callers"):
            findings.merge(_attributed(partial(check_callers, fixes=fixes), programs))
    return findings


def check_nests(seeds, once=False, depth=Depth.SAMPLED):
    """The seeds must be of one group."""
    programs = [nest_programs.generate(seed) for seed in seeds]
    return _attributed(partial(nest_checks.check_optimize, once=once, depth=depth), programs)


def survived(check, seeds, seconds=(40, 10)):
    """A batch has some seconds, and more for each program. If it fails, each is tried alone."""
    kind, detail = HANGS, "the engine does not end, or its process dies"
    try:
        if findings := watched(partial(check, seeds), seconds[0] + seconds[1] * len(seeds)):
            return findings
    except Exception as error:
        kind, detail = ORACLE_FAILS, f"{error!r}{error.__cause__ or ''}"
    if len(seeds) == 1:
        return Findings([Fault(kind, seeds[0], detail)])
    findings = Findings()
    for seed in seeds:
        findings.merge(survived(check, [seed], seconds))
    return findings


def _attributed(check, programs):
    """Halves a batch until each fault belongs to one program."""
    findings = check(Batch(programs))
    if all(fault.seed is not None for fault in findings.faults):
        return findings
    if len(programs) == 1:
        faults = [replace(fault, seed=programs[0].seed) for fault in findings.faults]
        return Findings(faults, findings.counts)
    halves = _attributed(check, programs[: len(programs) // 2])
    halves.merge(_attributed(check, programs[len(programs) // 2 :]))
    for fault in findings.faults:
        if all(other.kind != fault.kind for other in halves.faults):
            halves.add(replace(fault, seed=programs[0].seed if fault.seed is None else fault.seed))
    return halves


def write_reproducer(fault, folder, seconds):
    actions = [action for action in FIXES if fault.kind.startswith(f"{action}-")]

    def find(program):
        if fault.kind.startswith("callers-"):
            return check_callers(Batch([program]), fixes=True).faults
        if not actions and fault.kind != "interpreter":
            return check_verdicts(Batch([program])).faults
        try:
            return check_fixes(Batch([program]), actions, depth=depth_of(fault)).faults
        except native.BuildFailed:
            return []

    program, fault = shrink(generate(fault.seed), fault, find, seconds)
    path = folder / f"{fault.kind}-{program.seed}.c"
    path.write_text(reproducer(program, fault))
    return path


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--count", type=click.IntRange(1), default=1000, help="How many programs.")
@click.option("--seed", type=click.IntRange(0), default=0, help="That of the first program.")
@click.option("--fixes", is_flag=True, help="Also apply every action, build and compare.")
@click.option("--nests", is_flag=True, help="Instead, optimize programs of affine nests.")
@click.option("--tables", is_flag=True, help="Only programs with tables, slices or promises.")
@click.option("--callees", is_flag=True, help="Only programs with summarised callees.")
@click.option("--split", is_flag=True, help="Only programs that are split over several files.")
@click.option("--once", is_flag=True, help="With --nests: leave out the second optimize.")
@click.option("--no-changes", is_flag=True, help="Do not change the programs after their fixes.")
@click.option("--no-callers", is_flag=True, help="Do not show split programs their callers.")
@click.option("--thorough", is_flag=True, help="Edit, analyse and revert every fix, not a sample.")
@click.option("--jobs", type=click.IntRange(1), default=os.cpu_count(), help="Worker processes.")
@click.option("--shrink", "most", default=2, help="How many failures of each kind to shrink.")
@click.option("--first", is_flag=True, help="Stop after the first batch with a fault.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="For failures.")
def main(
    count, seed, fixes, nests, tables, callees, split,
    once, no_changes, no_callers, thorough, jobs, most, first, out,
):  # fmt: skip
    if fixes and nests:
        raise click.UsageError("--fixes and --nests cannot be used together.")
    seed += ALL_TABLES.start if tables and seed not in ALL_TABLES else 0
    seed += ALL_CALLEES.start if callees and seed < ALL_TABLES.start else 0
    seed += ALL_SPLIT.start if split and seed < ALL_TABLES.start else 0
    started, findings = time.monotonic(), Findings()
    depth = None if no_changes else Depth.THOROUGH if thorough else Depth.SAMPLED
    if nests:
        check, summarize = partial(check_nests, once=once, depth=depth), nests_summary
        save = nest_failures.write_reproducer
    else:
        check = partial(check_seeds, fixes=fixes, depth=depth, callers=not no_callers)
        summarize, save = summary, write_reproducer
    batches = [list(own) for _, own in groupby(range(seed, seed + count), group)]
    native.builds(seed)  # Tries the compilers once, for all the workers.
    with ProcessPoolExecutor(jobs) as pool:
        pending = [pool.submit(survived, check, batch) for batch in batches]
        for future in as_completed(pending):
            findings.merge(found := future.result())
            for fault in found.faults:
                if fault.kind == ORACLE_FAILS:
                    click.echo(f"seed {fault.seed}, {fault.kind}: {fault.detail}")
                    continue
                out = out or Path(tempfile.mkdtemp(prefix="scoplens-soak-"))
                out.mkdir(parents=True, exist_ok=True)
                click.echo(f"seed {fault.seed}, {fault.kind}: {fault.detail.splitlines()[0]}")
                click.echo(f"wrote {save(fault, out, seconds=0)}")
            if first and findings.faults:
                break
        for future in pending:
            future.cancel()
        click.echo(summarize(findings, time.monotonic() - started))
        seen, shrinking = Counter(), []
        for fault in findings.faults:
            seen[fault.kind] += 1
            if seen[fault.kind] <= most and fault.kind not in (HANGS, ORACLE_FAILS):
                shrinking.append(pool.submit(watched, partial(save, fault, out, seconds=40), 100))
        for future in as_completed(shrinking):
            if path := future.result():
                click.echo(f"shrank {path}")
    sys.exit(1 if findings.faults else 0)


if __name__ == "__main__":
    main()
