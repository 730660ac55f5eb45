"""Holds one run of a loop against what its report promised."""

from itertools import pairwise
from math import inf

from scoplens.results.reports import Verdict
from tests.oracle.checks.footprint import exposed_read, footprint, is_read_later, nearest_conflict
from tests.oracle.checks.scans import check_entries
from tests.oracle.findings import FalseClaim
from tests.oracle.interpreter.types import Floating, Integer, Pointer


def least_distance(report):
    """How close two conflicting iterations may be; None if the report sets no limit."""
    if report.verdict in (Verdict.PARALLEL, Verdict.CONDITIONAL):
        return inf
    distance = report.terms.distance
    return distance if distance and distance > 1 else None


def check_run(machine, run, report, promise):
    """Returns the operator of each cell that only a reduction excuses."""
    if promise.broken:
        raise promise.broken
    check_entries(machine, run, promise.entries)
    _check_loads(machine, run, promise)
    if not promise.holds:
        return {}
    if run.exit and promise.iterations not in (None, len(run.starts) - 1):
        found = len(run.starts) - 1
        raise FalseClaim("iterations", f"it repeats {found} times, not {promise.iterations}")
    if least_distance(report) is None:
        return {}
    _check_no_error_block(machine, run)
    uses = footprint(machine.trace, run.iterations)
    counters = {_object(run, counter.name): counter for counter in report.terms.counters}
    privates = {
        promise.buffers[each.name][0] if each.buffer else _object(run, each.name): each
        for each in report.private
    }
    for counter in counters.values():
        _check_step(machine, run, counter, promise)
    reduced = {}
    winners = {_object(run, each.name) for each in report.reductions if each.winner}
    for cell, found in uses.items():
        if cell.object in winners:
            continue
        if counter := counters.get(cell.object):
            _check_read_after(machine, run, cell, found, counter)
        elif private := privates.get(cell.object):
            _check_private(machine, run, cell, found, private)
            if private.buffer:
                _check_copy(cell, found, private, promise.buffers[private.name][1])
        elif (conflict := nearest_conflict(cell, found)) and (
            conflict.distance < least_distance(report)
        ):
            reduced[cell] = _reduction_of(conflict, found, report, promise)
    if promise.iterations is None:
        _check_exit_is_known(machine, run)
    return reduced


def _object(run, name):
    if name not in run.loop.inner_scope:
        raise FalseClaim("unreadable-name", f"no variable '{name}' is visible at the loop")
    return run.places[run.loop.inner_scope[name]].object


def _check_loads(machine, run, promise):
    """A store to a load's address does no harm in a run that never makes the load."""
    for load, addresses in promise.unchanged.items():
        touching = [
            access
            for access in machine.trace[run.starts[0] : run.end]
            if addresses.start - access.size
            < access.object.address + access.offset
            < addresses.stop
        ]
        lines = {position.line for position in load.positions}
        is_made = any(not access.writes and access.lines[-1] in lines for access in touching)
        if is_made and any(access.writes for access in touching):
            raise FalseClaim("invariant-load", f"it writes '{load.text}' although the guard holds")


def _check_no_error_block(machine, run):
    if run.exit is None:
        raise FalseClaim("error-block", "the program aborts inside it")
    if any(access.object is machine.world for access in machine.trace[run.starts[0] : run.end]):
        raise FalseClaim("error-block", "an opaque call runs inside it")


def _check_step(machine, run, counter, promise):
    kind = run.loop.inner_scope[counter.name].type
    values = promise.counts[counter.name]
    if None in values:
        return
    unit, modulus = 1, 1 << 8 * kind.size
    if isinstance(kind, Pointer):
        unit, values = machine.size(kind.target), [value.address for value in values]
    elif not isinstance(kind, Integer):
        raise FalseClaim("counter", f"'{counter.name}' is neither an integer nor a pointer")
    steps = {(after - before) % modulus for before, after in pairwise(values)}
    if counter.name in promise.steps:
        steps.add(promise.steps[counter.name] * unit % modulus)
    if len(steps) > 1:
        said = promise.steps.get(counter.name, "constant")
        raise FalseClaim("counter", f"'{counter.name}' takes {values}, but its step is {said}")


def _check_read_after(machine, run, cell, uses, variable):
    """Returns whether a value that the loop leaves in the cell is read."""
    is_read = any(use.access.writes for use in uses) and is_read_later(machine.trace, run.end, cell)
    if is_read and not variable.read_after:
        raise FalseClaim("read-after", f"'{variable.name}' is read after the loop")
    return is_read


def _check_private(machine, run, cell, uses, private):
    writers = {use.iteration for use in uses if use.access.writes}
    for iteration in {use.iteration for use in uses}:
        is_exposed = exposed_read([use for use in uses if use.iteration == iteration])
        if is_exposed and writers - {iteration}:
            detail = (
                f"iteration {iteration} reads a value of '{private.name}' that it did not write"
            )
            raise FalseClaim("private", detail)
    is_read = _check_read_after(machine, run, cell, uses, private)
    if is_read and max(writers) < run.whole_iterations - 1:
        detail = f"'{private.name}' keeps the value of iteration {max(writers)}, not of the last"
        raise FalseClaim("last-private", detail)
    if private.size not in (None, len(cell.object.data)):
        raise FalseClaim("private", f"'{private.name}' does not have {private.size} bytes")


def _check_copy(cell, uses, private, size):
    """A thread's block starts with no values."""
    if size is not None and cell.offset + cell.size > size:
        raise FalseClaim("private", f"'{private.name}' needs more than {size} bytes")
    if exposed_read(uses):
        raise FalseClaim("private", f"a value of '{private.name}' is read that its iteration lacks")


def _reduction_of(conflict, uses, report, promise):
    """The operator and type of the listed reduction that excuses a conflict."""
    cell = conflict.cell
    for operator in dict.fromkeys(reduction.operator for reduction in report.reductions):
        alike = [reduction for reduction in report.reductions if reduction.operator == operator]
        lines = {update.line for reduction in alike for update in reduction.updates}
        if not _only_updates(uses, lines):
            continue
        kind = next(use.access.type for use in uses if use.access.writes)
        if not isinstance(kind, Integer | Floating):
            continue
        rounds = isinstance(kind, Floating) and operator in "+*"
        if rounds and not any(reduction.reassociates for reduction in alike):
            raise FalseClaim("reduction", "a floating-point reduction is said not to reassociate")
        if all(reduction in promise.sections for reduction in alike):
            _check_sections(cell, alike, promise)
        return operator, kind
    kind = f"false-{report.verdict}" if least_distance(report) == inf else "distance"
    raise FalseClaim(kind, str(conflict))


def _only_updates(uses, lines):
    """A read may come a statement early, as in `t = s + x; s = t;`. The replay judges that one."""
    last_uses = {use.iteration: use for use in uses}.values()
    writes = [use for use in uses if use.access.writes]
    return all(lines.intersection(use.access.lines) for use in (*writes, *last_uses))


def _check_sections(cell, reductions, promise):
    address = cell.object.address + cell.offset
    for reduction in reductions:
        target, addresses = promise.sections[reduction]
        if address in addresses:
            end = target.address + len(target.data)
            if (
                reduction.section.exists
                and not target.address <= addresses[0] <= addresses[-1] < end
            ):
                raise FalseClaim("section", f"the section of '{reduction.name}' leaves its object")
            return
    raise FalseClaim("section", f"byte {cell.offset} of '{cell.object.name}' is in no section")


def _check_exit_is_known(machine, run):
    """The test that ends the loop may not walk through data, even if no iterations conflict.

    for (i = 0; i < n; i++) { if (a[i] < 0) break; a[i] *= 2; }
    """
    offsets = {}
    for access in machine.trace[run.starts[0] : run.end]:
        if access.lines[-1] == run.exit_line and not access.writes:
            offsets.setdefault((access.site, access.object), set()).add(access.offset)
    for (_, target), seen in offsets.items():
        if len(seen) > 1 and run.exit != "test":
            raise FalseClaim("early-exit", f"the elements of '{target.name}' decide when it ends")
