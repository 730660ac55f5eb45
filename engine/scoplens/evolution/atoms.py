"""The kinds of atom: what a polynomial's variables stand for."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import ZERO, Atom, Poly
from scoplens.evolution.steps import take_steps
from scoplens.ir.metadata import DebugVariable
from scoplens.ir.types import IRType, TypeKind
from scoplens.results.places import Position

if TYPE_CHECKING:
    from scoplens.evolution.trace import Access, Loop

POINTS_TO = "is @"
"""With a function's name, the opcode of an `Applied` that is 1 if its operand points to that."""


@dataclass(frozen=True, slots=True)
class Within:
    """An address lies `offset` bytes into a declared array or structure of `size` bytes."""

    offset: Poly
    size: int
    structure: str | None = None
    """A structure's name."""


@dataclass(frozen=True, slots=True)
class Value:
    """What a register holds. An integer equals `poly` modulo its width.

    It equals it exactly when read as signed if `signed` is set, and likewise for `unsigned`.
    Anything but an integer or a pointer is a single atom.
    """

    poly: Poly
    type: IRType
    signed: bool = False
    unsigned: bool = False
    rows: tuple[int, ...] = ()
    """For an address: the sizes of the fixed-length rows that were subscripted."""
    via: Object | None = None
    """For an address: the local `restrict` pointer that it was read from."""
    dubious: bool = False
    """Whether the variable may not really hold it: it may be unset, or is never read again."""
    within: tuple[Within, ...] = ()
    """For an address: the arrays and structures that were entered on the way, innermost first."""

    @property
    def is_integral(self) -> bool:
        return self.type.kind in (TypeKind.INTEGER, TypeKind.POINTER)


@dataclass(eq=False, slots=True, kw_only=True)
class Typed(Atom):
    """An atom with all the bits of one IR value."""

    type: IRType
    signed: bool


@dataclass(eq=False, slots=True, kw_only=True)
class Argument(Typed):
    name: str
    restrict: bool


@dataclass(eq=False, slots=True, kw_only=True)
class Object(Typed):
    """The address of a variable, a temporary, or the result of `malloc`."""

    storage: Literal["static", "local", "heap"]
    variable: DebugVariable | None = None
    declared: Position | None = None
    size: int | None = None
    tracked: bool = False
    """Whether its value is followed, so that reading it gives no `Load`."""
    constant: bool = False
    allocator: str | None = None
    """For a block of the heap: the library's function that it comes from."""
    holders: list[Object] = field(default_factory=list)
    """For such a block: the analysed function's variables that are given a pointer into it."""
    is_freed: bool = False
    """For a block of the heap: whether the iteration that allocates it frees it."""
    is_named: bool = False
    """For a global: whether its name is known to mean it in the analysed function."""

    @property
    def name(self) -> str:
        return self.variable.name if self.variable else ""


@dataclass(eq=False, slots=True, kw_only=True)
class Load(Typed):
    address: Poly
    access: Access | None = None
    """None for the value that the address holds when the analysed loop starts."""


@dataclass(eq=False, slots=True, kw_only=True)
class TableEntry(Load):
    """What memory that the analysed loop does not write holds at an address that varies in it."""


@dataclass(eq=False, slots=True, kw_only=True)
class Unknown(Typed):
    """A call's result, an uninitialised variable, or the way in which a loop was left."""

    uninitialised: bool = False


@dataclass(eq=False, slots=True, kw_only=True)
class Named(Typed):
    """What the user may change after a fix: a constant, a row's length or a local's value."""

    key: Hashable
    """The same in every execution of the function."""
    present: Poly
    name: str = ""
    texts: list[str] = field(default_factory=list)
    """The ways to write it before the loop. A local is found by its value instead."""
    is_local: bool = False
    is_size: bool = False
    is_row: bool = False


@dataclass(eq=False, slots=True, kw_only=True)
class Carried(Typed):
    """A variable's value at the head of a loop that writes it."""

    loop: Loop
    variable: Object
    start: Value
    next: Value
    """Its value at the following visit to the head."""


@dataclass(eq=False, slots=True, kw_only=True)
class After(Typed):
    """What `value` was in the last iteration of a loop that has ended."""

    loop: Loop
    variable: Object
    value: Value


@dataclass(eq=False, slots=True, kw_only=True)
class InductionVariable(Atom):
    """Names a loop's iterations: `start`, `start + step` and so on. It never wraps."""

    loop: Loop
    start: Poly = ZERO
    step: Poly
    variable: Object | None = None
    """None where it simply counts from 0."""


@dataclass(eq=False, slots=True, kw_only=True)
class Drift(Atom):
    """How far a pointer with no closed form has moved inside its array."""

    of: Atom


@dataclass(eq=False, slots=True, kw_only=True)
class Applied(Typed):
    """The result of an operation or pure function that is not looked into."""

    opcode: str
    operands: tuple[Poly, ...]


@dataclass(eq=False, slots=True, kw_only=True)
class Part(Typed):
    """Some of the bytes of a structure."""

    whole: Typed
    offset: int


@dataclass(eq=False, slots=True, kw_only=True)
class Aggregate(Typed):
    pieces: tuple[tuple[int, Value], ...]
    """Each with its offset. They cover it and do not overlap."""


@dataclass(eq=False, slots=True, kw_only=True)
class Address(Atom):
    """A pointer as an integer."""

    pointer: Atom
    bits: int | None = None
    """Set for a cast, whose pointer may have any value: `(void *)-1`, or a tag in its top byte."""


@dataclass(eq=False, slots=True, kw_only=True)
class Divided(Atom):
    """The quotient or remainder of a division by a positive constant."""

    dividend: Poly
    divisor: int
    is_remainder: bool
    truncates: bool
    """Whether it rounds towards zero, as in C, and not down."""


@dataclass(eq=False, slots=True, kw_only=True)
class Wrap(Atom):
    """The value in an integer type's range that equals `operand` modulo its width."""

    operand: Poly
    bits: int
    signed: bool


@dataclass(eq=False, slots=True, kw_only=True)
class Select(Atom):
    condition: PathCondition
    if_true: Poly
    if_false: Poly


_COMPOUND = frozenset((Applied, Divided, Wrap, Address, Part, Aggregate, Select))


def operands_of(atom: Atom) -> list[Poly]:
    """What `atom` is a function of. Loads and the values that loops carry are primitive."""
    if type(atom) not in _COMPOUND:
        return []
    match atom:
        case Applied(operands=operands):
            return list(operands)
        case Divided(dividend=operand) | Wrap(operand=operand):
            return [operand]
        case Address(pointer=inner) | Part(whole=inner):
            return [Poly.of(inner)]
        case Aggregate(pieces=pieces):
            return [value.poly for _, value in pieces]
        case Select():
            tested = [predicate.poly for predicate in atom.condition.predicates()]
            return [*tested, atom.if_true, atom.if_false]
    return []


def atoms_under(*polys: Poly) -> list[Atom]:
    """Every atom in `polys` and in their operands, each once, outer ones first."""
    found = {atom: None for poly in polys for atom in poly.atoms()}
    waiting = list(found)
    for atom in waiting:
        for operand in operands_of(atom):
            new = [inner for inner in operand.atoms() if inner not in found]
            found.update(dict.fromkeys(new))
            waiting += new
    take_steps(len(waiting))
    return waiting
