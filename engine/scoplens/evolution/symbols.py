"""Keeps symbolic what the user may change outside a loop's own text, for the sake of a fix.

    #define N 1024                 // a named constant
    double a[N][N];                // the length of a row
    int half = n / 2;              // a local that is set before the loop

Each becomes a `Named` atom, which knows its present value. One that is *pinned* has that value
instead, and the fix must then test it.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from scoplens.evolution.algebra import MOST_ITERATIONS, value_of
from scoplens.evolution.arithmetic import integer
from scoplens.evolution.atoms import Argument, Named, Object, Value
from scoplens.evolution.polynomials import ZERO, Atom, Poly
from scoplens.evolution.records import is_uninitialised
from scoplens.evolution.summary import KnownSummaries
from scoplens.ir.metadata import AliasTag, TypeCategory
from scoplens.ir.program import BasicBlock, Call, Instruction, LoadOrStore, Operand
from scoplens.ir.types import IRType, TypeKind
from scoplens.results.places import Position, Span
from scoplens.syntax.marking import MARK, Mark, Marking, MarkRole

if TYPE_CHECKING:
    from scoplens.evolution.symbolic_executor import SymbolicExecutor

_SUBSCRIPT = re.compile(r"\[[^\[\]]*\]")
_PATH = re.compile(r"\**(\w+)(?:(?:\.|->)\w+|\[0\])*")
_LONGEST_ROW = (1 << 31) - 1


@dataclass(frozen=True, slots=True)
class _RowKey:
    array: str
    is_parameter: bool
    length: int
    element_size: int


def _row_key(base: Atom | None, length: int, element_size: int) -> _RowKey:
    name = base.name if isinstance(base, Argument | Object) else ""
    return _RowKey(name, isinstance(base, Argument), length, element_size)


@dataclass(slots=True)
class Symbols:
    """For one execution of one function."""

    marking: Marking
    nests: Sequence[Span]
    """The loops that the fix is for."""
    headers: Sequence[Span]
    """Those of the loops around them, whose counters keep their closed forms."""
    pinned: frozenset[Hashable]
    alike: Sequence[frozenset[str]] = ()
    """Sets of types, as alias tags name them, that an edit of a type's name may make one."""
    blocks: Sequence[BasicBlock] = ()
    """In order, those of the function that are to be followed; none for all."""
    loose: list[Named] = field(default_factory=list)
    """The constants in the loops that could not be kept symbolic."""
    summaries: KnownSummaries = field(default_factory=dict)
    _atoms: dict[Hashable, Named] = field(default_factory=dict)
    _labels: dict[str, list[Named]] = field(default_factory=dict)
    _marked: set[Poly] = field(default_factory=set)

    @property
    def start(self) -> Position:
        return self.nests[0].start

    def for_callee(self) -> Symbols:
        """For the machine that summarises one. Rows are pinned when the caller adopts them."""
        pinned = frozenset(each for each in self.pinned if not isinstance(each, _RowKey))
        own = Symbols(self.marking, self.nests, self.headers, pinned, self.alike)
        own.summaries = self.summaries
        return own

    def adopted(
        self, machine: SymbolicExecutor, atom: Named, bases: Mapping[str, Atom | None]
    ) -> Poly:
        """Its own for one in a summary. `bases` has the array that each parameter is given."""
        key = atom.key
        if isinstance(key, _RowKey) and key.is_parameter:
            key = _row_key(bases.get(key.array), key.length, key.element_size)
        if key in self.pinned:
            return atom.present
        if key not in self._atoms:
            own = replace(atom, key=key, texts=[*atom.texts], mask=0)
            self._atoms[key] = machine.algebra.primitive(own)
        return Poly.of(self._atoms[key])

    def adopt_loose(self, machine: SymbolicExecutor, atom: Named) -> None:
        own = self.adopted(machine, atom, {}).atom
        if isinstance(own, Named) and self._is_within(machine, (*self.nests, *self.headers)):
            self.loose.append(own)

    def call(self, machine: SymbolicExecutor, call: Call) -> Value | None:
        """For a call that a mark has made: what is added to the present value."""
        if call.callee == MARK:
            number, value, signed = map(machine.value, call.operands[1:])
            mark = self.marking.marks[number.poly.offset]
            added = self._constant(machine, mark, value, bool(signed.poly))
            self._marked.add(added)
            return Value(added, call.type, True, True)
        if (call.callee or "").startswith("llvm.is.constant"):
            value = machine.value(call.operands[1])
            return replace(value, type=call.type) if value.poly in self._marked else None
        return None

    def _constant(self, machine: SymbolicExecutor, mark: Mark, value: Value, signed: bool) -> Poly:
        is_fixed = (
            self._is_fixed(machine, mark)
            if mark.role is MarkRole.FORMULA
            else value.poly.degree == 0
        )
        if value.type.kind is not TypeKind.INTEGER or not is_fixed:
            return ZERO
        is_inner = any(self._is_inner_variable(machine, each) for each in mark.names)
        set_at = mark.number_at
        is_own = set_at and (machine.frame.call or any(set_at in each for each in self.nests))
        if is_own or (is_inner and "sizeof" in mark.text):
            return ZERO  # It is part of the text of the loop, or of a helper.
        present = machine.algebra.interpreted(value, signed)
        is_visible = not is_inner and all(self._means_the_same(machine, e) for e in mark.names)
        key = mark.text, mark.file, present.constant, is_visible
        if key in self.pinned:
            return ZERO
        if key not in self._atoms:
            named = Named(type=value.type, signed=signed, key=key, present=present, name=mark.text)
            named.texts, named.is_size = [mark.text] if is_visible else [], mark.is_size
            named.depth = present.depth
            if "sizeof" in mark.text and not signed and value.type.bits == 64:
                named.high = MOST_ITERATIONS
            self._atoms[key] = machine.algebra.primitive(named)
        if mark.role is MarkRole.LOOSE or mark.is_in_range:
            if self._is_within(machine, (*self.nests, *self.headers)):
                self.loose.append(self._atoms[key])
        elif mark.role is MarkRole.CASE:
            self._labels.setdefault(machine.frame.body.function.name, []).append(self._atoms[key])
        else:
            return Poly.of(self._atoms[key]) - value.poly
        return ZERO

    def labels(self, machine: SymbolicExecutor, values: Sequence[Value]) -> list[Value]:
        """Those of the `switch` that is being run, with names where they have them."""
        marked = self._labels.pop(machine.frame.body.function.name, [])

        def named(value: Value) -> Value:
            modulus = 1 << value.type.bits
            same = (e for e in marked if (e.present - value.poly).offset % modulus == 0)
            atom = next(same, None)
            return integer(Poly.of(atom), value.type) if atom else value

        return list(map(named, values))

    def _is_fixed(self, machine: SymbolicExecutor, mark: Mark) -> bool:
        """Whether a macro is used in the loops, and is made of locals that they do not set."""
        if machine.frame.call or not self._is_within(machine, self.nests):
            return False
        names = set(mark.names - self.marking.changes.keys())
        for slot in machine.frame.body.storage.slots.values():
            if slot.variable and slot.variable.name in mark.names:
                stores = (e.position for e in slot.uses if isinstance(e, LoadOrStore) and e.stores)
                is_set = any(place and place in nest for place in stores for nest in self.nests)
                if (
                    is_set
                    or not slot.tracked
                    or self._is_inner_variable(machine, slot.variable.name)
                ):
                    return False
                names.discard(slot.variable.name)
        return not names

    def _means_the_same(self, machine: SymbolicExecutor, name: str) -> bool:
        """Whether a name means just before the loops what it does where it is being used."""
        start, changes = self.nests[0].start, self.marking.changes.get(name, ())
        if machine.frame.call:
            slots = machine.program.body(machine.trace.function).storage.slots.values()
            is_hidden = any(each.variable and each.variable.name == name for each in slots)
            is_declared = not changes or min(changes) < start
            return is_declared and not is_hidden and name not in self.marking.ambiguous
        first, last = sorted((start, machine.position))
        return not any(first < each <= last for each in changes)

    def _is_inner_variable(self, machine: SymbolicExecutor, name: str) -> bool:
        """Whether it is a variable of the loops' own, or of the helper that is being followed."""
        for slot in machine.frame.body.storage.slots.values():
            if slot.variable and slot.variable.name == name:
                place = slot.declaration.position if slot.declaration else None
                if machine.frame.call or (place and any(place in each for each in self.nests)):
                    return True
        return False

    def assigned(
        self,
        machine: SymbolicExecutor,
        store: Instruction,
        variable: Object,
        value: Value,
        form: TypeCategory,
    ) -> Value:
        """What a tracked variable holds after the store."""
        is_outside = not self._is_within(machine, (*self.nests, *self.headers))
        is_written = store.position is not None and bool(variable.name) and not machine.frame.call
        if not (is_outside and is_written) or store in self.pinned or is_uninitialised(value):
            return value
        if not value.is_integral:
            return machine.lost(value.type, value) if value.type.kind is TypeKind.OTHER else value
        signed = value.type.kind is TypeKind.INTEGER and form not in (
            TypeCategory.UNSIGNED,
            TypeCategory.BOOLEAN,
        )
        present = machine.algebra.interpreted(value, signed)
        named = Named(type=value.type, signed=signed, key=store, present=present, is_local=True)
        named.depth, named.high = machine.depth, int(form is TypeCategory.BOOLEAN)
        return replace(value_of(machine.algebra.primitive(named)), dubious=value.dubious)

    def size(
        self,
        machine: SymbolicExecutor,
        base: Atom | None,
        type_: IRType,
        operand: Operand,
        level: int,
    ) -> Poly:
        """Of a type that lies `level` subscripts inside what `operand` points to, from `base`."""
        element = type_.element
        if element is None or not element.stride or not type_.stride:
            return Poly.of(type_.stride)
        length = type_.stride // element.stride
        inner = self.size(machine, base, element, operand, level + 1)
        key = _row_key(base, length, element.stride)
        if key in self.pinned or length > _LONGEST_ROW:
            return inner * length
        if key not in self._atoms:
            named = Named(
                type=IRType(TypeKind.INTEGER, 32), signed=True, key=key, present=Poly.of(length)
            )
            named.low, named.high, named.is_row = 1, _LONGEST_ROW, True
            self._atoms[key] = machine.algebra.primitive(named)
        named = self._atoms[key]
        row = self._row(machine, operand, level)
        if row and (text := f"(int)(sizeof {row} / sizeof {row}[0])") not in named.texts:
            named.texts.append(text)
        return inner * Poly.of(named)

    def _row(self, machine: SymbolicExecutor, operand: Operand, level: int) -> str | None:
        """Such as `a[0]` or `s->grid[0]`, if that can be written before the loops."""
        function = machine.program.module.signatures[machine.frame.body.function.name]
        if function.is_linked or not self._is_within(machine, self.nests):
            return None
        text = machine.frame.body.spelling.target(operand).text
        while (zeroed := _SUBSCRIPT.sub("\0", text)) != text:
            text = zeroed
        found = _PATH.fullmatch(text.replace("\0", "[0]"))
        if not found or self._is_inner_variable(machine, found[1]):
            return None
        if not self._means_the_same(machine, found[1]):
            return None
        path = found[0].lstrip("*")
        return path + "[0]" * (len(found[0]) - len(path) + level)

    def tag(self, tag: AliasTag | None) -> AliasTag | None:
        for types in self.alike if tag else ():
            if tag and tag.lineage[0] in types:
                return AliasTag((min(types), *tag.lineage[1:]))
        return tag

    @staticmethod
    def _is_within(machine: SymbolicExecutor, spans: Sequence[Span]) -> bool:
        return any(machine.position in each for each in spans)
