"""Notes, as each run of a loop begins, what the loop's report promises for that run."""

from dataclasses import dataclass, field

from scoplens.results.reports import Verdict
from tests.oracle.checks.state import State
from tests.oracle.findings import FalseClaim
from tests.oracle.interpreter import memory
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Observer


@dataclass
class Promise:
    holds: bool = False
    """Whether the loop's conditions do."""
    iterations: int | None = None
    steps: dict = field(default_factory=dict)
    sections: dict = field(default_factory=dict)
    """For each reduction with a section, its addresses."""
    unchanged: dict = field(default_factory=dict)
    """For each load that the loop may not write, its addresses."""
    buffers: dict = field(default_factory=dict)
    """For each private buffer's name, its block and the size of a copy, if that is stated."""
    counts: dict = field(default_factory=dict)
    """For each counter, its value at the head of each iteration; None while it is unset."""
    entries: list = field(default_factory=list)
    """What a scan has read from tables."""
    broken: FalseClaim | None = None
    """What went wrong in evaluating all this."""


class Promises(Observer):
    def __init__(self, reports):
        self.reports = reports
        self.of_run = {}

    def arrive(self, machine, run):
        if report := self.reports.get(run.loop.line):
            promise = self.of_run[run] = Promise()
            try:
                _evaluate(State(machine, run.loop), report, promise)
            except FalseClaim as claim:
                promise.broken = claim

    def iterate(self, machine, run):
        if run not in self.of_run:
            return
        for counter in self.reports[run.loop.line].terms.counters:
            if variable := run.loop.inner_scope.get(counter.name):
                try:
                    value = memory.read(machine.places[variable], variable.type)
                except Undefined:
                    value = None
                self.of_run[run].counts.setdefault(counter.name, []).append(value)


def _evaluate(state, report, promise):
    terms, promise.entries = report.terms, state.entries
    promise.holds = state.guard(report.conditions) or report.verdict is Verdict.PARALLEL
    for load in terms.loads:
        if load.evaluable is not None and state.guard(load.evaluable):
            state.value(load.text)
        if load.unchanged is not None and state.guard(load.unchanged):
            promise.unchanged[load] = _addresses(state, load.text)
    for private in report.private:
        if buffer := private.buffer:
            is_sized = promise.holds and buffer.extent and state.guard(buffer.evaluable)
            size = state.number(buffer.extent.length) if is_sized else None
            promise.buffers[private.name] = state.value(buffer.pointer).object, size
    if not state.guard(terms.evaluable):
        return
    if terms.work is not None:
        state.number(terms.work)
    if terms.iterations is not None:
        promise.iterations = state.number(terms.iterations)
    for counter in terms.counters:
        if counter.step is not None:
            promise.steps[counter.name] = state.number(counter.step)
    for reduction in report.reductions:
        if section := reduction.section:
            array = state.value(section.array)
            if not isinstance(array, memory.Reference):
                raise FalseClaim("section", f"'{section.array}' is no array")
            start = array.address + state.number(section.first) * section.element_size
            length = state.number(section.length) * section.element_size
            promise.sections[reduction] = (array.object, range(start, start + length))


def _addresses(state, text):
    try:
        place, kind = state.place(text)
    except Undefined:
        return range(0)
    return range(place.address, place.address + kind.size)
