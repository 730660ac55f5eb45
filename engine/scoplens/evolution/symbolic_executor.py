"""What each instruction but a call or a branch does to the symbolic state, and to the trace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TypedDict

from scoplens.evolution.algebra import Algebra, value_of
from scoplens.evolution.arithmetic import integer, operate
from scoplens.evolution.atoms import Argument, Load, Object, Unknown, Value, Within
from scoplens.evolution.frames import Frame, State
from scoplens.evolution.path_conditions import TRUE, PathCondition
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.program import Program
from scoplens.evolution.records import extract, insert, is_uninitialised
from scoplens.evolution.strides import MemoryChange
from scoplens.evolution.symbols import Symbols
from scoplens.evolution.trace import Access, Event, Leak, Loop, Obstacle, Site, Trace
from scoplens.ir.control_flow import NaturalLoop
from scoplens.ir.metadata import AliasTag, TypeCategory
from scoplens.ir.program import (
    Alloca,
    GetElementPtr,
    Instruction,
    Integer,
    Literal,
    LoadOrStore,
    Operand,
    Operation,
    Register,
    Symbol,
    Unsupported,
)
from scoplens.ir.restriction import is_restricted_local, is_restricted_parameter
from scoplens.ir.spelling import Spelled
from scoplens.ir.storage import Slot
from scoplens.ir.types import IRType, TypeKind, blob
from scoplens.results.places import Position
from scoplens.results.reports import Code


class EventFields(TypedDict):
    order: int
    loop: Loop | None
    guard: PathCondition
    site: Site


def is_signed(form: TypeCategory, type_: IRType) -> bool:
    """How an atom of this type is read. Either would be right; the declared one needs no wrap."""
    return (
        type_.kind is TypeKind.INTEGER
        and type_.bits > 1
        and form not in (TypeCategory.UNSIGNED, TypeCategory.BOOLEAN)
    )


class SymbolicExecutor:
    def __init__(
        self, program: Program, function: str, start: Position, symbols: Symbols | None
    ) -> None:
        self.program = program
        self.symbols = symbols
        self.algebra = Algebra()
        self.pointer = program.module.layout.pointer
        self.trace = Trace(
            function, self.algebra, self.pointer.bits, symbols is not None, program.promises
        )
        self.reads_errno = program.reads_errno(function)
        self.frame = Frame(program.body(function))
        self.state = State(TRUE, {}, {})
        self.loop: Loop | None = None
        self.position = start
        self.changes = 0
        """How often memory may have been written so far."""
        self.memory_changes: list[MemoryChange] = []
        self.has_floats = False
        self.summarises = False
        """Whether it runs a callee for its summary."""
        self.cycle: Sequence[str] = ()
        """The functions that lead back to that callee. Calls of them are only noted."""
        self.recursions: list[tuple[str, list[Value]]] = []
        self._instruction = Instruction()
        self._orders = count()
        self._globals: dict[str, Value] = {}
        self._unsupported: dict[Atom | None, str] = {}
        self._noted: set[tuple[Atom | None, Loop | None, PathCondition, int]] = set()
        self._tracked_types: dict[Object, IRType] = {}
        self._restricted: set[Object] = set()

    @property
    def depth(self) -> int:
        return self.loop.depth if self.loop else 0

    def locate(self, instruction: Instruction) -> None:
        self._instruction = instruction
        self.has_floats |= instruction.type.kind is TypeKind.FLOAT
        self.position = self.frame.call or instruction.position or self.position

    def site(self) -> Site:
        body = self.frame.body
        helper = body.function.name.partition(".")[0] if self.frame.call else None
        calls, is_plain = self.frame.calls, self.frame.is_without_openmp
        return Site(self.position, helper, self._instruction, body.spelling, calls, is_plain)

    def calls_so_far(self) -> tuple[Position | None, ...]:
        """Those that lead into the function that is being called."""
        calls = self.frame.calls
        return *calls, self._instruction.position if calls else self.position

    def here(self) -> EventFields:
        return EventFields(
            order=next(self._orders), loop=self.loop, guard=self.state.guard, site=self.site()
        )

    def record(self, event: Event) -> None:
        if self.loop:
            self.loop.body.append(event)

    def spend(self, operations: int) -> None:
        if self.loop:
            self.loop.weight += operations

    def leak(self, *values: Value) -> None:
        order = next(self._orders)
        self.trace.leaks += (Leak(each.poly, order, self.loop) for each in values)

    def forget_memory(self, store: Access | None = None) -> None:
        self.memory_changes.append(
            MemoryChange(store.order if store else next(self._orders), store)
        )
        self.state.loads = {}
        self.changes += 1

    def obstruct(
        self,
        code: Code,
        subject: str,
        given: list[Value],
        remedy: str | None = None,
        leaks: bool = True,
    ) -> Obstacle:
        obstacle = Obstacle(**self.here(), code=code, subject=subject, remedy=remedy)
        for value in given:
            obstacle.mask |= value.poly.mask
        if leaks:
            self.leak(*given)
        self.record(obstacle)
        self.forget_memory()
        return obstacle

    def unsupported(self, subject: str) -> None:
        """Records an operation that stands in the way, but changes no memory."""
        self.record(Obstacle(**self.here(), code=Code.UNSUPPORTED_OPERATION, subject=subject))

    def unknown(self, type_: IRType, uninitialised: bool = False) -> Value:
        signed = is_signed(TypeCategory.UNKNOWN, type_)
        atom = Unknown(type=type_, signed=signed, depth=self.depth, uninitialised=uninitialised)
        return value_of(self.algebra.primitive(atom))

    def lost(self, type_: IRType, *values: Value | None) -> Value:
        """Stands for one of these. A `restrict` pointer among them may come back through it."""
        self.leak(*filter(None, values))
        return self.unknown(type_)

    def arguments(self) -> list[Argument]:
        """Any that the current frame's function may be given."""
        body, found = self.frame.body, []
        for parameter in body.function.parameters:
            type_ = parameter.register.type if parameter.copied is None else blob(parameter.copied)
            declared = _declared(self.frame, parameter.register)
            restrict = is_restricted_parameter(body.function, body.storage, parameter)
            signed = is_signed(declared.type.form, type_)
            argument = Argument(name=declared.text, type=type_, signed=signed, restrict=restrict)
            found.append(self.algebra.primitive(argument))
        return found

    def enter(self, arguments: list[Value]) -> None:
        """Makes the current frame's variables, and binds its parameters."""
        body = self.frame.body
        definitions = body.function.definitions
        for slot in body.storage.slots.values():
            if slot.register not in definitions or not definitions[slot.register].operands:
                self._allocate(slot, self.depth + _depth_of(slot.home), slot.type.stride)
        for parameter, argument in zip(body.function.parameters, arguments, strict=True):
            if parameter.copied is not None:
                self.store(parameter.register, argument)
            elif parameter.returned is None or self.frame.call:
                self.frame.registers[parameter.register.name] = argument
            else:
                # The returned variable is built in the caller's memory, where the caller reads it.
                self.leak(self.value(parameter.register))

    def _allocate(self, slot: Slot, depth: int, size: int | None) -> None:
        local = Object(type=self.pointer, signed=False, storage="local", variable=slot.variable)
        local.depth, local.size, local.tracked = depth, size, slot.tracked
        local.declared = slot.declaration.position if slot.declaration else None
        self.frame.objects[slot.register] = self.algebra.primitive(local)
        self.frame.registers[slot.register] = value_of(local)
        if slot.is_undeclared and not self.frame.call:
            self._unsupported[local] = "a variable whose declaration is jumped over"
        if slot.tracked:
            self._tracked_types[local] = slot.type
        if not self.frame.call and is_restricted_local(self.frame.body.function, slot):
            self._restricted.add(local)

    def value(self, operand: Operand) -> Value:
        match operand:
            case Register(name=name):
                return self.frame.registers.get(name) or self.lost(
                    operand.type, self.frame.ended.get(name)
                )
            case Integer(value=number):
                return integer(Poly.of(number), operand.type)
            case Symbol(name=name):
                value = self.global_value(name, in_helper=bool(self.frame.call))
                self._note_use(value.poly.atom)
                return value
            case Literal(text="undef" | "poison"):
                return self.unknown(operand.type)
            case Literal(text=text):
                return value_of(self.algebra.applied(text, (), operand.type, signed=True))
        return self.run(operand) or self.unknown(operand.type)

    def global_value(self, name: str, *, in_helper: bool) -> Value:
        if name not in self._globals:
            self._globals[name] = self._global(name)
        self._note_name(self._globals[name].poly.atom, in_helper)
        return self._globals[name]

    def symbol_names(self) -> dict[Object, str]:
        """Of the globals that have been met."""
        atoms = ((value.poly.atom, name) for name, value in self._globals.items())
        return {atom: name for atom, name in atoms if isinstance(atom, Object)}

    def _note_use(self, atom: Atom | None) -> None:
        """Naming a thread's own variable is enough: `strlen(buffer)` reads it unseen."""
        if atom in self._unsupported:
            use = atom, self.loop, self.state.guard, self.position.line
            if use not in self._noted:
                self._noted.add(use)
                self.unsupported(self._unsupported[atom])

    def _note_name(self, atom: Atom | None, in_helper: bool) -> None:
        """A helper's global may be declared further down, or have the name of a variable here."""
        if isinstance(atom, Object) and (variable := atom.variable):
            is_declared = not in_helper or variable.line < self.position.line
            if variable.scope is None:
                is_hidden = self.program.module.has_static(self.trace.function, variable.name)
            else:
                slots = self.program.body(self.trace.function).storage.slots.values()
                is_hidden = any(
                    each.variable and each.variable.name == variable.name for each in slots
                )
            atom.is_named |= is_declared and not is_hidden and not variable.is_linked

    def _global(self, name: str) -> Value:
        found = self.program.module.global_named(name)
        if found is None or found.is_alias:
            return value_of(self.algebra.applied(f"@{name}", (), self.pointer, signed=False))
        static = Object(type=self.pointer, signed=False, storage="static", variable=found.variable)
        static.size, static.constant = found.type.stride or None, found.constant
        if found.thread_local:
            self._unsupported[static] = (
                f"the access to '{static.name}', of which each thread has its own"
            )
        return value_of(self.algebra.primitive(static))

    def run(self, instruction: Instruction) -> Value | None:
        match instruction:
            case LoadOrStore():
                return self._transfer(instruction)
            case Operation():
                return self._operation(instruction)
            case GetElementPtr():
                return self._element_address(instruction)
            case Alloca(result=str(result)):
                slot = self.frame.body.storage.slots[result]
                if slot.outlives_iteration:
                    self.unsupported("'alloca', whose memory lasts until the function returns")
                if instruction.operands:
                    self._allocate(slot, self.depth, None)
            case Unsupported():
                given = [self.value(operand) for operand in instruction.operands]
                self.obstruct(Code.UNSUPPORTED_OPERATION, instruction.description, given)
        return None

    def _operation(self, operation: Operation) -> Value:
        operands = [self.value(operand) for operand in operation.operands]
        opcode, type_ = operation.opcode, operation.type
        if opcode in ("extractvalue", "insertvalue"):
            offset = operands[-1].poly.offset
            if opcode == "insertvalue":
                return insert(self.algebra, operands[0], offset, operands[1])
            return extract(
                self.algebra, operands[0], offset, type_, is_signed(TypeCategory.UNKNOWN, type_)
            )
        if operation in self.frame.body.storage.array_sizes and operands[0].signed:
            # C requires a positive size, so reading a signed one as unsigned changes nothing.
            self.state.guard &= self.algebra.nonnegative(operands[0].poly)
            return Value(operands[0].poly, type_, True, True)
        if opcode == "ptrtoint":
            self.leak(operands[0])
        if opcode == "inttoptr" and operands[0].poly.depth:
            self.unsupported("a cast from an integer to a pointer")
        if type_.kind is TypeKind.FLOAT:
            self.spend(4 if opcode == "fdiv" else 1)
        return operate(self.algebra, opcode, operation.flags, operands, type_)

    def _element_address(self, instruction: GetElementPtr) -> Value:
        base, *indices = (self.value(operand) for operand in instruction.operands)
        address, rows = base.poly, base.rows
        is_tracked = isinstance(variable := address.base, Object) and variable.tracked
        entered = [(address - each.offset, each.size, each.structure) for each in base.within]
        for place, (step, index) in enumerate(zip(instruction.steps, indices, strict=True)):
            around = instruction.steps[place - 1].target
            if place and (step.scale or around.name):
                entered.insert(0, (address, around.size, None if step.scale else around.name))
            if not step.scale:
                address += step.offset
                continue
            scale: Poly | int = step.scale
            if self.symbols and step.target.element and index.poly and not is_tracked:
                scale = self.symbols.size(
                    self, variable, step.target, instruction.operands[0], place
                )
            if index.type.bits >= self.pointer.bits:
                address += self.algebra.modulo(index.poly, self.pointer.bits) * scale
            else:
                address += self.algebra.interpreted(index, signed=True) * scale
            if step.target.element and index.poly and scale in (step.scale, Poly.of(step.scale)):
                rows = (*rows, step.scale)
        within = tuple(Within(address - start, size, name) for start, size, name in entered)
        return Value(address, instruction.type, True, True, rows, base.via, within=within)

    def _transfer(self, transfer: LoadOrStore) -> Value | None:
        address = transfer.operands[-1]
        stored = self.value(transfer.operands[0]) if transfer.stores else None
        if transfer.qualifier:
            text = self.frame.body.spelling.accessed(address, transfer.type.size).text
            given = [self.value(address), *filter(None, [stored])]
            subject = f"the {transfer.qualifier} access to '{text}'"
            self.obstruct(Code.UNSUPPORTED_OPERATION, subject, given)
            return None if stored else self.unknown(transfer.type)
        if stored:
            self.store(address, stored, transfer.tag)
            return None
        return self.load(address, transfer.type, transfer.tag, transfer.is_boolean)

    def load(
        self, operand: Operand, type_: IRType, tag: AliasTag | None = None, is_boolean: bool = False
    ) -> Value:
        access = self.access(operand, Poly.of(type_.size), writes=False, tag=tag)
        variable = access.variable
        if variable and self._tracked_types[variable].kind is not TypeKind.OTHER:
            value = self._scalar(variable)
        elif variable:
            signed = is_signed(self._form(operand, type_), type_)
            value = extract(
                self.algebra, self._current(variable), access.address.offset, type_, signed
            )
        elif known := self.state.loads.get((access.address, type_)):
            value, access.repeated = known, True
        else:
            signed = not is_boolean and is_signed(self._form(operand, type_), type_)
            load = Load(address=access.address, access=access, type=type_, signed=signed)
            # However fixed its address, it may differ in each iteration until it is hoisted.
            load.depth, load.high = self.depth, int(is_boolean)
            value = value_of(self.algebra.primitive(load, access.address))
            self.state.loads[access.address, type_] = value
        access.value = value
        return value

    def _form(self, operand: Operand, type_: IRType) -> TypeCategory:
        if type_.kind is not TypeKind.INTEGER:
            return TypeCategory.UNKNOWN
        declared = self.frame.body.spelling.accessed(operand, type_.size).type
        return declared.form if declared.size == type_.size else TypeCategory.UNKNOWN

    def _scalar(self, variable: Object) -> Value:
        value = self._current(variable)
        if is_uninitialised(value) and variable.name:
            self.unsupported(f"the read of '{variable.name}', which is uninitialised")
        return replace(value, via=variable) if variable in self._restricted else value

    def _current(self, variable: Object) -> Value:
        if variable not in self.state.variables:
            type_ = self._tracked_types[variable]
            type_ = blob(type_.size) if type_.kind is TypeKind.OTHER else type_
            return self.unknown(type_, uninitialised=True)
        return self.state.variables[variable]

    def store(self, operand: Operand, value: Value, tag: AliasTag | None = None) -> None:
        access = self.access(operand, Poly.of(value.type.size), writes=True, tag=tag)
        access.value = value
        variable = access.variable
        if variable and not self.frame.call and isinstance(block := value.poly.base, Object):
            block.holders.append(variable)
        if variable and self.symbols:
            form = self._form(operand, value.type)
            value = self.symbols.assigned(self, self._instruction, variable, value, form)
        if variable is None:
            self.leak(value)
        elif self._tracked_types[variable].kind is TypeKind.OTHER:
            whole = self._current(variable)
            self.state.variables[variable] = insert(
                self.algebra, whole, access.address.offset, value
            )
        else:
            self.state.variables[variable] = value

    def access(
        self, operand: Operand, size: Poly, writes: bool, tag: AliasTag | None = None
    ) -> Access:
        pointer = self.value(operand)
        access = Access(
            **self.here(), writes=writes, address=pointer.poly, size=size, operand=operand
        )
        base = pointer.poly.base
        if isinstance(base, Object) and base.tracked:
            access.variable = base
        else:
            access.tag = self.symbols.tag(tag) if self.symbols else tag
            access.rows, access.via, access.within = pointer.rows, pointer.via, pointer.within
            self.spend(1)
            self.note_memory(access)
        self._note_use(base)
        self.record(access)
        return access

    def note_memory(self, access: Access) -> None:
        if access.writes:
            self.forget_memory(access)
        (self.trace.writes if access.writes else self.trace.reads).append(access)


def _declared(frame: Frame, parameter: Register) -> Spelled:
    for instruction in frame.body.flow.order[0].instructions:
        if isinstance(instruction, LoadOrStore) and instruction.operands[0] == parameter:
            return frame.body.spelling.target(instruction.operands[-1])
    return Spelled("")


def _depth_of(cycle: NaturalLoop | None) -> int:
    return 1 + _depth_of(cycle.parent) if cycle else 0
