"""Instructions, blocks, functions and globals."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.ir.metadata import AliasTag, DebugLocation, DebugVariable
from scoplens.ir.types import VOID, IRType
from scoplens.results.places import Position

POINTER_DIFFERENCE = "pointer-difference"
"""A flag of our own, on the two casts and the subtraction that clang makes of `p - q`."""


@dataclass(frozen=True, slots=True)
class Register:
    name: str
    type: IRType


@dataclass(frozen=True, slots=True)
class Integer:
    """An integer constant, or the null pointer."""

    value: int
    type: IRType


@dataclass(frozen=True, slots=True)
class Symbol:
    """The address of a global or function."""

    name: str
    type: IRType


@dataclass(frozen=True, slots=True)
class Literal:
    """Any other constant."""

    text: str
    type: IRType


@dataclass(eq=False, slots=True, kw_only=True)
class Instruction:
    """Without a result, an instruction is a constant expression or is run for its effect."""

    operands: tuple[Operand, ...] = ()
    type: IRType = VOID
    result: str | None = None
    location: DebugLocation | None = None

    @property
    def position(self) -> Position | None:
        return self.location.position if self.location else None


Operand = Register | Integer | Symbol | Literal | Instruction


@dataclass(eq=False, slots=True, kw_only=True)
class Alloca(Instruction):
    """Its operand, if it has one, counts the elements."""

    allocated: IRType


@dataclass(eq=False, slots=True, kw_only=True)
class DebugDeclare(Instruction):
    """Says that its operand is the address of `variable`."""

    variable: DebugVariable


@dataclass(eq=False, slots=True, kw_only=True)
class LoadOrStore(Instruction):
    """A load or store of a `type`. Its last operand is the address; a store's first, the value."""

    stores: bool
    qualifier: str | None
    """volatile or atomic."""
    tag: AliasTag | None
    is_boolean: bool
    """Whether it loads a `_Bool`, and so 0 or 1."""
    alignment: int
    """What the address is known to be a multiple of; 1 for a packed member."""

    @property
    def is_bit_field(self) -> bool:
        """Whether it loads the unit that a bit-field shares with its neighbours."""
        return (self.result or "").startswith("%bf.load")


@dataclass(frozen=True, slots=True)
class GepIndex:
    """One index of an address computation."""

    scale: int
    """What one more adds, in bytes; 0 for a structure's field."""
    offset: int
    target: IRType


@dataclass(eq=False, slots=True, kw_only=True)
class GetElementPtr(Instruction):
    """The first operand is the base, and each of the others the index of one step."""

    steps: tuple[GepIndex, ...]


@dataclass(eq=False, slots=True, kw_only=True)
class Operation(Instruction):
    """Arithmetic, a comparison (`icmp slt`), a cast or a `select`: it has no effect."""

    opcode: str
    flags: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True, kw_only=True)
class Phi(Instruction):
    sources: tuple[str, ...]


@dataclass(eq=False, slots=True, kw_only=True)
class Call(Instruction):
    """The first operand is the callee, and the others are the arguments."""

    copied: dict[int, int]
    """The size of each argument, by index, that is a structure passed by value."""
    returned_into: int | None
    """The index of the argument that receives a returned structure."""

    @property
    def callee(self) -> str | None:
        target = self.operands[0]
        return target.name if isinstance(target, Symbol) else None


@dataclass(eq=False, slots=True, kw_only=True)
class Unsupported(Instruction):
    description: str


@dataclass(eq=False, slots=True, kw_only=True)
class Terminator(Instruction):
    """A branch, switch, return or `unreachable`.

    A branch has its condition as operand, and goes to its first target if that holds. A switch has
    its value and then the cases as operands, and its default as first target.
    """

    opcode: str
    targets: tuple[str, ...] = ()
    loop: int | None = None
    """The metadata of the source loop whose back edge this is."""


@dataclass(eq=False, slots=True)
class BasicBlock:
    name: str
    index: int
    """Clang lays blocks out in source order."""
    instructions: list[Instruction]
    terminator: Terminator


@dataclass(frozen=True, slots=True)
class Parameter:
    register: Register
    restrict: bool
    copied: int | None
    """The size of the structure, if one is passed by value."""
    returned: int | None
    """The size of the structure, if one is returned through it."""


@dataclass(eq=False, slots=True)
class IRFunction:
    name: str
    parameters: tuple[Parameter, ...]
    blocks: dict[str, BasicBlock]
    variadic: bool
    definitions: dict[str, Instruction] = field(init=False)

    def __post_init__(self) -> None:
        self.definitions = {
            instruction.result: instruction
            for block in self.blocks.values()
            for instruction in block.instructions
            if instruction.result
        }


@dataclass(frozen=True, slots=True)
class Global:
    variable: DebugVariable
    type: IRType
    constant: bool
    thread_local: bool
    is_alias: bool
    """Whether it may be another name for some other global."""
