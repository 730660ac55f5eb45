"""Says a dependence of a trial run in the user's names."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.analysis.witnesses import dependence_text, state_text
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Loop, Trace
from scoplens.ir.metadata import TypeCategory
from scoplens.ir.program import Call, LoadOrStore
from scoplens.ir.spelling import source_name
from scoplens.results.places import Position
from scoplens.results.reports import Witness
from scoplens.scop.lvalues import Lvalue
from scoplens.scop.wording import listed
from scoplens.trials.inputs import InputObject, InputScalar, part_of
from scoplens.trials.memory import Storage
from scoplens.trials.running import Passage, TrialAccess, TrialRun
from scoplens.trials.values import Number, unsigned

_MOST_VALUES = 32
_MOST_STATED = 3


@dataclass(frozen=True, slots=True)
class TrialMeeting:
    iterations: tuple[int, int]
    earlier: TrialAccess
    later: TrialAccess


def position_of(touch: TrialAccess) -> Position | None:
    return (touch.call or touch.instruction).position


def worded_witness(
    trace: Trace, loop: Loop, trial: TrialRun, passage: Passage, meeting: TrialMeeting
) -> Witness:
    both, (earlier, later) = (meeting.earlier, meeting.later), meeting.iterations
    labels = [_label(trace, loop, trial, passage, number) for number in meeting.iterations]
    names = _InputNames(trial, passage.heads[0])
    values = tuple(names.values(passage.heads[later + 1])[:_MOST_VALUES])
    settings = [f"{text} = {value}" for text, value in values if not text.endswith("]")]
    is_brief = 0 < len(settings) <= _MOST_STATED
    opening = f"With {listed([*settings, 'some data'])}" if is_brief else "For some input"
    kind = "output" if meeting.later.writes else "flow"
    if state := trial.states.get(meeting.later.storage):
        callees = dict.fromkeys(map(_callee, both))
        memory = state.name
        text = state_text(f"{opening}, iteration", labels, " or ".join(callees), state)
    else:
        memory = _memory(trial, names, meeting)
        text = dependence_text(f"{opening}, iteration", labels, kind, memory, later - earlier)
    first, second = (position_of(each) or loop.site.position for each in both)
    locations = (each.instruction.location for each in both)
    ours, theirs = (each.linked if each else None for each in locations)
    places, linked = (first, second), (ours, theirs)
    return Witness(
        kind, meeting.iterations, memory, values, places, text, linked, is_from_trial=True
    )


def _callee(touch: TrialAccess) -> str:
    assert isinstance(touch.instruction, Call)
    where = f" in '{source_name(touch.function)}'" if touch.call else ""
    return f"'{source_name(touch.instruction.callee or '')}'{where}"


def _label(trace: Trace, loop: Loop, trial: TrialRun, passage: Passage, number: int) -> str:
    """The counter's value in that iteration, or else its number."""
    counter = ScalarEvolution(trace.algebra.fork(), loop, ()).counter(loop).variable
    declared = counter.variable if counter else None
    for touch in trial.touches[passage.heads[number] : passage.heads[number + 1]]:
        slot, value = touch.storage.slot, touch.value
        if declared and slot and slot.variable is declared and isinstance(value, Number):
            is_signed = declared.type.form is TypeCategory.SIGNED
            shown = value.value if is_signed else unsigned(value.value, 8 * touch.size)
            return f"{declared.name} = {shown}"
    return str(number)


class _InputNames:
    """The names of the input, as far as they still mean it when a loop starts."""

    def __init__(self, trial: TrialRun, start: int) -> None:
        self._trial = trial
        self._stores: dict[Storage, list[TrialAccess]] = {}
        for touch in trial.touches[:start]:
            if touch.writes:
                self._stores.setdefault(touch.storage, []).append(touch)

    def values(self, end: int) -> list[tuple[str, int]]:
        """The integers that the run has read by then, with the elements of arrays last."""
        found = (
            (each.place.text, each.value.value)
            for each in self._trial.inputs.given
            if each.moment < end and isinstance(each.value, Number)
            if each.place and self._is_kept(each) and _is_global_or_parameter(each)
        )
        return sorted(found, key=lambda each: each[0].endswith("]"))

    def place(self, touch: TrialAccess) -> Lvalue | None:
        origin = self._trial.inputs.origins.get(touch.storage)
        if origin and self._is_reached(origin):
            return origin.place(touch.offset, touch.instruction.type)
        return None

    def _is_reached(self, origin: InputObject) -> bool:
        return not isinstance(origin.source, InputScalar) or self._is_kept(origin.source)

    def _is_kept(self, given: InputScalar) -> bool:
        return self._is_reached(given.origin) and not any(
            -given.type.size < given.offset - each.offset < each.size
            for each in self._stores.get(given.origin.storage, ())
        )


def _is_global_or_parameter(given: InputScalar) -> bool:
    """Whether its name starts with one, and not with a function's or another file's `static`."""
    source = given.origin.source
    if isinstance(source, InputScalar):
        return _is_global_or_parameter(source)
    return source.is_parameter or (source.scope is None and not source.is_linked)


def _memory(trial: TrialRun, names: _InputNames, meeting: TrialMeeting) -> str:
    """By its name at the start of the loop, or else as the access writes it."""
    touch = min(meeting.later, meeting.earlier, key=lambda each: each.size)
    storage, instruction = touch.storage, touch.instruction
    place = names.place(touch)
    if storage.slot and storage.slot.variable:
        place = part_of(storage.slot.variable, touch.offset, instruction.type)
    if place and isinstance(instruction, LoadOrStore):
        return place.text
    spelling = trial.program.body(touch.function).spelling
    if isinstance(instruction, LoadOrStore):
        return spelling.accessed(instruction.operands[-1], touch.size).text
    assert isinstance(instruction, Call)
    source = 1 + next(iter(instruction.copied), 1)
    return spelling.target(instruction.operands[1 if touch.writes else source]).text
