"""A function's local storage: which variables are plain values, and where each is live."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.ir.control_flow import ControlFlow, NaturalLoop
from scoplens.ir.metadata import DebugVariable, Metadata
from scoplens.ir.program import (
    Alloca,
    BasicBlock,
    Call,
    DebugDeclare,
    GetElementPtr,
    Instruction,
    Integer,
    LoadOrStore,
    Operand,
    Operation,
    Register,
)
from scoplens.ir.temporaries import Temporaries
from scoplens.ir.types import IRType, TypeKind, blob

BLOCK_MOVES = ("llvm.memcpy.", "llvm.memmove.", "llvm.memset.")


@dataclass(eq=False, slots=True)
class Slot:
    """A local variable, a temporary, or a structure that is received or returned by value."""

    register: str
    type: IRType
    tracked: bool
    """Whether every use names it directly, so that its value can be followed."""
    variable: DebugVariable | None = None
    declaration: DebugDeclare | None = None
    home: NaturalLoop | None = None
    """The innermost loop of which each iteration has its own."""
    written_in: list[BasicBlock] = field(default_factory=list)
    used_in: list[BasicBlock] = field(default_factory=list)
    uses: list[Instruction] = field(default_factory=list)
    """The instructions that name it or a part of it, in the order of the flow."""
    assigned: list[Operand] = field(default_factory=list)
    made_in_loop: bool = False
    is_undeclared: bool = False
    """Whether clang does not describe the variable, as a jump skips its declaration."""

    @property
    def outlives_iteration(self) -> bool:
        """Whether it is from `alloca` in a loop. A variable-length array ends with its block."""
        return self.made_in_loop and self.variable is None


class LocalStorage:
    def __init__(self, flow: ControlFlow, metadata: Metadata) -> None:
        self._flow = flow
        self._temporaries = Temporaries(flow.function, metadata)
        self.slots: dict[str, Slot] = {
            each.register.name: Slot(each.register.name, blob(size), each.returned is None)
            for each in flow.function.parameters
            if (size := each.returned if each.copied is None else each.copied) is not None
        }
        self.array_sizes: set[Instruction] = set()
        """The extensions of variable-length arrays' sizes to the width of a pointer."""
        self._received = set(self.slots)
        self._pointers = dict(self.slots)
        self._reads: dict[BasicBlock, set[Slot]] = {}
        self._overwrites: dict[BasicBlock, set[Slot]] = {}
        for block in flow.order:
            self._reads[block], self._overwrites[block] = set(), set()
            for instruction in (*block.instructions, block.terminator):
                self._visit(block, instruction)
        for slot in self.slots.values():
            self._settle(slot)
        self._live = self._liveness()

    def carried_by(self, cycle: NaturalLoop) -> list[Slot]:
        """The tracked variables that outlive an iteration of `cycle` and that it writes."""
        return [
            slot
            for slot in self.slots.values()
            if slot.tracked
            and not cycle.holds(slot.home)
            and any(block in cycle.blocks for block in slot.written_in)
        ]

    def live_after(self, cycle: NaturalLoop) -> set[Slot]:
        return {
            slot
            for block in cycle.blocks
            for successor in self._flow.successors[block]
            if successor not in cycle.blocks
            for slot in self._live[successor]
        }

    def _visit(self, block: BasicBlock, instruction: Instruction) -> None:
        if isinstance(instruction, Alloca) and instruction.result:
            type_ = instruction.allocated
            tracked = not (instruction.operands or type_.element or type_.unmodelled)
            slot = Slot(instruction.result, type_, tracked)
            slot.made_in_loop = block in self._flow.innermost
            if instruction.operands:
                slot.used_in.append(block)
            self.slots[slot.register] = self._pointers[slot.register] = slot
        self._note_array_size(block, instruction)
        for index, operand in enumerate(instruction.operands):
            if isinstance(operand, Register) and operand.name in self._pointers:
                self._use(block, instruction, index, self._pointers[operand.name])

    def _note_array_size(self, block: BasicBlock, instruction: Instruction) -> None:
        """Clang gives a parameter's size no location, and keeps a local's in a hidden variable."""
        size: Instruction | None = None
        match instruction:
            case Operation(location=None, result=str(result)) if block is self._flow.order[0]:
                # Nothing in a `nodebug` function has a location, but its conversions have names.
                size = instruction if result[1:].isdecimal() else None
            case LoadOrStore(operands=(Register(name=value), Register(name=address))):
                is_hidden = address.startswith("%__vla_expr")
                size = self._flow.function.definitions.get(value) if is_hidden else None
        if (
            isinstance(size, Operation)
            and size.opcode == "zext"
            and size.operands[0].type.bits >= 32
        ):
            self.array_sizes.add(size)

    def _use(self, block: BasicBlock, instruction: Instruction, index: int, slot: Slot) -> None:
        is_scalar = slot.type.kind is not TypeKind.OTHER
        slot.used_in.append(block)
        slot.uses.append(instruction)
        writes = False
        match instruction:
            case DebugDeclare(variable=variable):
                slot.variable, slot.declaration = variable, instruction
                return
            case LoadOrStore(qualifier=None) if index == len(instruction.operands) - 1:
                writes = instruction.stores
                slot.assigned += instruction.operands[:-1]
                slot.tracked &= not is_scalar or instruction.type == slot.type
            case GetElementPtr(result=str(result)):
                self._pointers[result] = slot
                constant = all(isinstance(each, Integer) for each in instruction.operands[1:])
                slot.tracked &= constant and not is_scalar
                return
            case Operation(result=str(result), opcode="bitcast"):
                self._pointers[result] = slot
                return
            case Call(callee=str(callee)) if callee.startswith(BLOCK_MOVES):
                writes = index == 1
                length, volatile = instruction.operands[3:5]
                is_plain = isinstance(volatile, Integer) and not volatile.value
                slot.tracked &= isinstance(length, Integer) and is_plain and not is_scalar
            case Call(copied=copied) if index - 1 in copied:
                slot.tracked &= not is_scalar
            case _:
                slot.tracked = False
        if writes:
            slot.written_in.append(block)
            if is_scalar:
                self._overwrites[block].add(slot)
        elif slot not in self._overwrites[block]:
            self._reads[block].add(slot)

    def _settle(self, slot: Slot) -> None:
        innermost = self._flow.innermost
        home = innermost.get(slot.used_in[0]) if slot.used_in else None
        while home and not all(block in home.blocks for block in slot.used_in):
            home = home.parent
        if slot.variable is None:
            is_clangs = self._temporaries.includes(slot.register, slot.type, slot.uses, home)
            slot.is_undeclared = not is_clangs
        # A variable that is declared in a loop's first clause outlives the iterations.
        scope = slot.variable.scope if slot.variable else None
        while home and scope in home.scopes:
            home = home.parent
        slot.home = None if slot.register in self._received or slot.is_undeclared else home
        if slot.type.kind is TypeKind.OTHER:
            slot.tracked &= all(innermost.get(block) is slot.home for block in slot.written_in)

    def _liveness(self) -> dict[BasicBlock, set[Slot]]:
        live = {block: set(reads) for block, reads in self._reads.items()}
        changed = True
        while changed:
            changed = False
            for block in reversed(self._flow.order):
                before = len(live[block])
                for successor in self._flow.successors[block]:
                    live[block] |= live[successor] - self._overwrites[block]
                changed |= len(live[block]) > before
        return live
