"""Copies, builds, runs and profiles a program, has fixes tried, and confirms their patch."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from scoplens.checking.functions import deep_recursion
from scoplens.checking.processes import usable_cores
from scoplens.measure.scratch import open_scratch
from scoplens.profiling.recording import record
from scoplens.results.inputs import ScoplensError, Source
from scoplens.results.profiles import HOT_SHARE, LoopShare
from scoplens.results.speedups import PatchedFile, Speedup, SpeedupRequest
from scoplens.speedup.budget import OutOfTime, TimeBudget
from scoplens.speedup.copying import ProjectCopy, check_commands, copy_project
from scoplens.speedup.patches import Patcher, ProjectPatch
from scoplens.speedup.racing import Heat, Racer
from scoplens.speedup.rows import rows
from scoplens.speedup.search import LEAST_GAIN, Contender, FixSearch
from scoplens.speedup.significance import Standing
from scoplens.speedup.sites import HotSite, judge, nested
from scoplens.speedup.workload import PatchFailure, ProgramWorkload

_PART_FOR_THE_PROFILE = 1 / 3
_BUSY = 1.5
"""The load on the cores that the program needs, from which the user is told."""


def speed_up(request: SpeedupRequest, on_progress: Callable[[str], None]) -> Speedup:
    """This runs the request's commands. It writes nothing to the project."""
    check_commands(request)
    budget, threads = TimeBudget(request.budget, on_progress), _threads()
    load = os.getloadavg()[0]
    with deep_recursion(), open_scratch(request.time_limit) as scratch:
        budget.tell(f"Copying '{request.root}'")
        copy = copy_project(request, scratch.folder)
        workload = ProgramWorkload(request, scratch, copy, budget)
        notes = workload.notes
        budget.tell(f"Profiling a run of {workload.original.usual_seconds:.2f} s")
        sites = nested(_hot_loops(request, workload, copy, budget))
        patcher, racer = Patcher(request, workload, sites, usable_cores()), Racer(workload, budget)
        search = FixSearch(workload, patcher, racer, budget, threads)
        is_complete = False
        try:
            _judge_all(sites, patcher, workload, copy, budget)
            search.run(sites)
            is_complete = True
        except OutOfTime:
            notes.append(f"The budget of {request.budget:g} s ran out. A larger one may find more.")
        except PatchFailure as failure:
            notes.append(_went_wrong(failure))
            search.winners.pop()
        budget.reserved = 0
        winner, heat = _confirmed(search.winners, racer, budget, notes)
        if threads == 1:
            notes.append("The program has one thread here, so 'parallelize' was not tried.")
        elif load > (os.cpu_count() or 1) - threads + _BUSY:
            notes.append(f"The machine was busy (load {load:.1f}), which hides what threads gain.")
        workload.write({})
        files = (
            PatchedFile(Source(copy.original(path), path.read_bytes()), text)
            for path, text in sorted(winner.patch.texts.items())
        )
        return Speedup(
            request,
            tuple(files),
            tuple(rows(sites, search.attempts, winner.patch, copy, is_complete)),
            tuple(heat.old or workload.original.seconds),
            tuple(heat.new),
            winner.program.is_identical or not winner.patch.steps,
            threads,
            tuple(map(workload.in_users_paths, (*notes, *winner.patch.notes))),
            tuple(copy.digests.items()),
        )


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(asked) if asked.isdecimal() and int(asked) else usable_cores()


def _hot_loops(
    request: SpeedupRequest, workload: ProgramWorkload, copy: ProjectCopy, budget: TimeBudget
) -> list[LoopShare]:
    workload.prepare(workload.original)
    # Where perf does not work, the program runs many times slower, and may have to be cut short.
    limit = min(request.time_limit, max(budget.left * _PART_FOR_THE_PROFILE, 1))
    environment, root = os.environ | workload.environment, copy.of(request.root)
    try:
        with open(os.devnull, "wb") as output:
            command = ("/bin/sh", "-c", request.run)
            recording = record(command, workload.folder, environment, limit, root, output)
    except ScoplensError as error:
        raise ScoplensError(
            workload.in_users_paths(" ".join([str(error), *workload.notes]))
        ) from error
    workload.notes += recording.notes
    if recording.status is None:
        workload.notes.append(f"The profile is only of the first {limit:.0f} s under the profiler.")
    hot = [each for each in recording.profile.loops if each.share >= HOT_SHARE]
    own = [each for each in hot if each.path.is_relative_to(copy.top)]
    if not own and any(each.path.is_relative_to(request.root) for each in hot):
        raise ScoplensError(
            "The program that --run starts was built from your project, and not from the scratch "
            "copy. Start the one that --build makes, by a relative path such as ./program."
        )
    if not own:
        workload.notes.append(f"No loop of the project takes {HOT_SHARE:.0%} of the time.")
    workload.prepare(workload.original)
    return own


def _judge_all(
    sites: Sequence[HotSite],
    patcher: Patcher,
    workload: ProgramWorkload,
    copy: ProjectCopy,
    budget: TimeBudget,
) -> None:
    for path in dict.fromkeys(each.loop.path for each in sites):
        own = [each for each in sites if each.loop.path == path]
        budget.demand()
        budget.tell(f"Analysing the hot loops of {path.name}")
        try:
            if not copy.is_users(path, path.read_bytes()):
                raise ScoplensError("Its file is made by the build.")
            unit = patcher.unit(ProjectPatch(), path)
            if path.suffix == ".c" and path not in workload.build.files and not unit.options.units:
                raise ScoplensError("No compiler on the PATH was seen to compile its file.")
            judge(own, unit)
        except ScoplensError as error:
            for site in own:
                site.obstacle = str(error)


def _confirmed(
    winners: Sequence[Contender], racer: Racer, budget: TimeBudget, notes: list[str]
) -> tuple[Contender, Heat]:
    """The last winner that holds against the original; else the original."""
    original = winners[0]
    for winner in reversed(winners[1:]):
        budget.tell("Timing the whole patch against the original")
        try:
            heat = racer.confirm(original.program, winner.program, LEAST_GAIN)
        except PatchFailure as failure:
            notes.append(_went_wrong(failure))
            continue
        if heat.standing is Standing.FASTER:
            return winner, heat
        notes.append(
            f"The whole patch did not prove faster than the original ({heat.gain:.2f} times in "
            f"{len(heat.new)} rounds). Other programs may be using the processors."
        )
        break
    return original, Heat()


def _went_wrong(failure: PatchFailure) -> str:
    return f"A fix that had been kept was dropped, since in a later run {failure}."
