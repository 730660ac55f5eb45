"""Takes the steps of a scan, and holds the entries that it reads against the loop's reads."""

from itertools import pairwise

from scoplens.results import conditions as said
from tests.oracle.findings import FalseClaim


class _Fails(Exception):
    pass


def passes(state, scan):
    """Written ranges are compared as late as a scan may do it, so that it reads the most."""
    written, has_read = [], False
    try:
        for is_written, (start, end) in _ranges(state, scan.steps):
            if is_written and has_read:
                raise FalseClaim("scan-order", "a written range follows one that is read")
            if is_written:
                written.append((start, end))
            elif _overlap([*written, (start, end)]):
                return False
            has_read = not is_written
    except _Fails:
        return False
    return not _overlap(written)


def _overlap(ranges):
    ordered = sorted((start, end) for start, end in ranges if start < end)
    return any(later[0] < earlier[1] for earlier, later in pairwise(ordered))


def _ranges(state, steps):
    for step in steps:
        match step:
            case said.ScanFailure():
                raise _Fails
            case said.ScanIf(test, inner):
                yield from _ranges(state, inner if state.holds(test) else ())
            case said.ScanRange(extent, work):
                if work is not None:
                    state.number(work)
                yield work is not None, state.bytes(extent)
            case said.ScanLoop(counter, first, end, inner):
                for value in range(state.number(first), state.number(end)):
                    if not counter.low <= value <= counter.high:
                        raise FalseClaim("name-range", f"the scan's '{counter.text}' is {value}")
                    yield from _ranges(state.counting(counter.text, value), inner)


def check_entries(machine, run, entries):
    """`entries` has the reads of a scan, each with its text."""
    accesses = machine.trace[run.starts[0] : run.end]
    read = {(access.object, access.offset) for access in accesses if not access.writes}
    for access, text in entries:
        if (access.object, access.offset) not in read:
            place = f"byte {access.offset} of '{access.object.name}'"
            raise FalseClaim("scan-reads-more", f"it never reads '{text}' at {place}")
