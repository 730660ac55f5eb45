"""Runs a function from its entry, one instruction at a time, with its callees.

A run stops at whatever it cannot do exactly, and at undefined behaviour that it sees. All that it
has noted until then is what the function does on some input.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from scoplens.evolution import library
from scoplens.evolution.program import Program
from scoplens.ir.control_flow import NaturalLoop
from scoplens.ir.program import (
    Alloca,
    BasicBlock,
    Call,
    DebugDeclare,
    GetElementPtr,
    Instruction,
    Integer,
    IRFunction,
    Literal,
    LoadOrStore,
    Operand,
    Operation,
    Parameter,
    Phi,
    Register,
    Symbol,
    Terminator,
    Unsupported,
)
from scoplens.ir.spelling import Spelling
from scoplens.ir.types import IRType, TypeKind, blob
from scoplens.limits import TRIAL_STEPS_AN_INSTRUCTION
from scoplens.toolchain.c_functions import HiddenState
from scoplens.trials.inputs import Recipe, TrialInputs
from scoplens.trials.library_calls import call_library
from scoplens.trials.memory import Bytes, Storage, reached
from scoplens.trials.values import (
    PRIME,
    Datum,
    Location,
    Number,
    Stopped,
    computed,
    real_literal,
    signed,
)

_DEEPEST_CALL = 32

_Registers = dict[str, Datum]


class TrialAccess(NamedTuple):
    storage: Storage
    offset: int
    drift: int
    size: int
    writes: bool
    value: Datum | None
    instruction: Instruction
    call: Call | None
    """The one in the analysed function that has led to it."""
    function: str


@dataclass(slots=True)
class Passage:
    """One run of a loop of the analysed function."""

    cycle: NaturalLoop
    heads: list[int] = field(default_factory=list)
    """How many touches had been made at each visit to its head."""


class TrialRun:
    def __init__(self, program: Program, name: str, recipe: Recipe, most_steps: int) -> None:
        self.program = program
        self.touches: list[TrialAccess] = []
        self.passages: list[Passage] = []
        self.blocks: list[Storage] = []
        """Those that it has allocated."""
        self.steps = 0
        self.states: dict[Storage, HiddenState] = {}
        """The objects that stand for the library's hidden state."""
        self._body = program.body(name)
        self._locals: list[Storage] = []
        self._globals: dict[str, Location] = {}
        self._hidden: dict[object, Storage] = {}
        self._open: dict[NaturalLoop, Passage] = {}
        self._calls: list[Call] = []
        self.inputs = TrialInputs(recipe, self.touches, self._calls)
        self._function = name
        self._is_in_loop = False
        self._forgotten = 0
        self._seen: set[BasicBlock] = set()
        self._earned, self._most_steps = 0, most_steps
        function = self._body.function
        with suppress(Stopped):
            self._run(function, [self._stand_in(each) for each in function.parameters])

    @property
    def spelling(self) -> Spelling:
        """That of the function which is running."""
        return self.program.body(self._function).spelling

    def load(self, pointer: Datum, type_: IRType, by: Instruction) -> Datum:
        storage, offset, drift = reached(pointer, type_.size)
        value = storage.contents.read(offset, type_, drift)
        if storage.is_noted:
            self._note(Location(storage, offset, drift), type_.size, False, value, by)
        return value

    def store(self, pointer: Datum, size: int, value: Datum, by: Instruction) -> None:
        storage, offset, drift = reached(pointer, size)
        if storage.is_constant:
            raise Stopped
        storage.contents.write(offset, size, value, drift)
        if storage.is_noted:
            self._note(Location(storage, offset, drift), size, True, value, by)

    def change(self, state: HiddenState, stream: Location | None, by: Call) -> None:
        storage = self._hidden.setdefault(stream.storage if stream else state, Storage(1))
        self.states.setdefault(storage, state)
        self._note(Location(storage, 0, stream.drift if stream else 0), 1, True, None, by)

    def _note(
        self, at: Location, size: int, writes: bool, value: Datum | None, by: Instruction
    ) -> None:
        assert at.storage
        call = self._calls[0] if self._calls else None
        self.touches.append(
            TrialAccess(
                at.storage, at.offset, at.drift, size, writes, value, by, call, self._function
            )
        )

    def _stand_in(self, parameter: Parameter) -> Datum:
        """Its variable gets the real input where it is declared."""
        if parameter.returned is not None:
            return Location(self._local(parameter.register.name, parameter.returned))
        return Number(0) if parameter.register.type.kind is TypeKind.INTEGER else Bytes()

    def _local(self, register: str, size: int) -> Storage:
        if self._calls:
            return Storage(size, is_noted=False)
        self._locals.append(Storage(size, slot=self._body.storage.slots[register]))
        return self._locals[-1]

    def _run(self, function: IRFunction, arguments: list[Datum]) -> Datum:
        registers: _Registers = {}
        own: list[Storage] = []
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            registers[parameter.register.name] = argument
            if parameter.copied is not None:
                own.append(self._local(parameter.register.name, parameter.copied))
                own[-1].contents.write(0, parameter.copied, argument)
                registers[parameter.register.name] = Location(own[-1])
        before = block = next(iter(function.blocks.values()))
        while True:
            self._arrive(before, block)
            for instruction in block.instructions:
                if isinstance(instruction, Phi) and before.name in instruction.sources:
                    chosen = instruction.operands[instruction.sources.index(before.name)]
                    value = self._value(chosen, registers)
                elif isinstance(instruction, Alloca):
                    own.append(self._allocate(instruction, registers))
                    value = Location(own[-1])
                else:
                    value = self._execute(instruction, registers)
                if instruction.result:
                    registers[instruction.result] = value
            values = [self._value(each, registers) for each in block.terminator.operands]
            if block.terminator.opcode == "ret":
                for storage in own:
                    storage.has_ended = True
                return values[0] if values else Bytes()
            before, block = block, function.blocks[_target(block.terminator, values)]

    def _arrive(self, before: BasicBlock, block: BasicBlock) -> None:
        """Each instruction earns steps when it is first reached, so a long loop ends the run."""
        steps = len(block.instructions) + 1
        if block not in self._seen:
            self._seen.add(block)
            self._earned += steps * TRIAL_STEPS_AN_INSTRUCTION
        self.steps += steps
        if self.steps > min(self._earned, self._most_steps):
            raise Stopped
        if self._calls:
            return
        cycle = self._body.flow.innermost.get(block)
        self._is_in_loop = cycle is not None
        if cycle is None or cycle.header is not block:
            return
        if before not in cycle.blocks:
            self._open[cycle] = Passage(cycle)
            self.passages.append(self._open[cycle])
        self._open[cycle].heads.append(len(self.touches))
        for storage in self._locals:
            if storage.slot and storage.slot.home is cycle:
                storage.contents = Bytes()

    def _allocate(self, alloca: Alloca, registers: _Registers) -> Storage:
        count = self._value(alloca.operands[0], registers) if alloca.operands else Number(1)
        if not isinstance(count, Number) or count.value <= 0:
            raise Stopped
        return self._local(alloca.result or "", count.value * alloca.allocated.stride)

    def _value(self, operand: Operand, registers: _Registers) -> Datum:
        match operand:
            case Register():
                return registers[operand.name]
            case Integer() if operand.type.kind is TypeKind.POINTER:
                return Location(None)
            case Integer():
                return Number(signed(operand.value, operand.type.bits))
            case Symbol():
                return self._global(operand.name)
            case Literal() if operand.type.kind is TypeKind.FLOAT:
                return real_literal(operand.text, operand.type)
            case Literal():
                return Bytes()
        return self._execute(operand, registers)

    def _global(self, name: str) -> Location:
        """What a constant holds is not known, and nothing can be read from a function."""
        if name not in self._globals:
            found = self.program.module.global_named(name)
            if found and (found.thread_local or found.is_alias):
                raise Stopped
            storage = Storage(found.type.stride or None if found else 0)
            storage.is_constant = found is None or found.constant
            if found and not found.constant:
                self.inputs.provide(storage, found.variable)
            self._globals[name] = Location(storage)
        return self._globals[name]

    def _execute(self, instruction: Instruction, registers: _Registers) -> Datum:
        if isinstance(instruction, Unsupported | Phi):
            raise Stopped
        operands = [self._value(each, registers) for each in instruction.operands]
        match instruction:
            case LoadOrStore(qualifier=None) if instruction.stores:
                self.store(operands[1], instruction.type.size, operands[0], instruction)
                return operands[0]
            case LoadOrStore(qualifier=None):
                return self.load(operands[0], instruction.type, instruction)
            case Operation(opcode="extractvalue"):
                whole, offset = operands
                if isinstance(whole, Bytes) and isinstance(offset, Number):
                    return whole.read(offset.value, instruction.type)
            case Operation():
                return computed(instruction, operands)
            case GetElementPtr():
                return _element(instruction, operands)
            case Call(callee=str(callee)):
                return self._call(instruction, callee, operands[1:])
            case DebugDeclare(variable=variable):
                if variable.is_parameter and not self._calls:
                    self.inputs.provide(reached(operands[0], 0)[0], variable)
                    self.touches.clear()
                return operands[0]
        raise Stopped

    def _call(self, call: Call, callee: str, arguments: list[Datum]) -> Datum:
        program = self.program
        if library.provides(callee, program.module.signatures.get(callee)):
            result = call_library(self, call, arguments)
            return self._pass_over() if result is None else result
        if not program.may_summarise(callee):
            return self._pass_over()
        function = program.module.function(callee)
        is_plain = not function.variadic and program.is_called_as_defined(callee, call)
        if not is_plain or len(self._calls) == _DEEPEST_CALL:
            raise Stopped
        for place, size in call.copied.items():
            arguments[place] = self.load(arguments[place], blob(size), call)
        caller, self._function = self._function, callee
        self._calls.append(call)
        result = self._run(function, arguments)
        self._calls.pop()
        self._function = caller
        return result

    def _pass_over(self) -> Bytes:
        """An opaque call before a loop may have changed all that the run has put into memory.

        What it has left in the rest is an input like any other, as it is to the loop's model.
        """
        if self._is_in_loop or self._calls:
            raise Stopped
        for storage in self.blocks:
            storage.contents = Bytes()
        for touch in self.touches[self._forgotten :]:
            slot = touch.storage.slot
            if touch.writes and not (slot and slot.tracked):
                touch.storage.contents.fill(touch.offset, touch.size, None)
        self._forgotten = len(self.touches)
        return Bytes()


def _target(terminator: Terminator, values: list[Datum]) -> str:
    numbers = [each.value for each in values if isinstance(each, Number)]
    if terminator.opcode not in ("br", "switch") or len(numbers) < len(values):
        raise Stopped
    if terminator.opcode == "br":
        return terminator.targets[numbers == [0]]
    return terminator.targets[numbers.index(numbers[0], 1) if numbers[0] in numbers[1:] else 0]


def _element(instruction: GetElementPtr, operands: list[Datum]) -> Location:
    base = operands[0]
    if not isinstance(base, Location) or base.storage is None:
        raise Stopped
    offset, drift, row = base.offset, base.drift, 0
    for step, index in zip(instruction.steps, operands[1:], strict=True):
        if not isinstance(index, Number) or (row and not 0 <= index.value * step.scale < row):
            raise Stopped
        offset += step.offset + index.value * step.scale
        drift += index.drift * step.scale
        row = step.target.size if step.target.element else 0
    return Location(base.storage, offset, drift % PRIME)
