"""The memory that the harness must provide, and the part of it that an address points into.

    float at(struct image *p, int y, int x) { return p->rows[y][x]; }

This has four regions: the argument `p`, the structure, the table of rows, and the rows.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from scoplens.evolution.atoms import After, Carried, Load, Object, Part, Select
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.ir.metadata import UNKNOWN, SourceType, TypeCategory
from scoplens.measure.errors import CHAIN, NoInputs
from scoplens.measure.tracing import RESULT, Traced

_MOST_LEAVES = 64
_INDEX = re.compile(r"\[-?\d+]")


@dataclass(frozen=True, slots=True)
class ScalarField:
    path: str
    """What follows the name of the whole, such as `.size[1]`."""
    type: SourceType


def element_of(type_: SourceType) -> SourceType:
    while type_.form is TypeCategory.ARRAY:
        type_ = type_.target()
    return type_


def cell_at(type_: SourceType, offset: int) -> ScalarField:
    """The innermost part that holds the byte at `offset`."""
    if type_.form is TypeCategory.ARRAY:
        element = type_.target()
        index, offset = divmod(offset, element.size) if element.size else (0, offset)
        inner = cell_at(element, offset)
        return ScalarField(f"[{index}]{inner.path}", inner.type)
    if type_.form is TypeCategory.STRUCTURE:
        before = [member for member in type_.members() if member.offset <= offset]
        if member := max(before, key=lambda each: each.offset, default=None):
            inner = cell_at(member.type, offset - member.offset)
            return ScalarField(
                f".{member.name}{inner.path}" if member.name else inner.path, inner.type
            )
    if type_.form is TypeCategory.UNKNOWN and offset:
        return ScalarField(f"+{offset}", UNKNOWN)
    return ScalarField("", type_)


def leaves(type_: SourceType) -> list[tuple[int, SourceType]]:
    """Its numbers and pointers, with their offsets. Long arrays and bit-fields are left out."""
    if type_.form is TypeCategory.STRUCTURE:
        return [
            (member.offset + offset, leaf)
            for member in type_.members()
            if not member.is_bit_field
            for offset, leaf in leaves(member.type)
        ]
    if type_.form is TypeCategory.ARRAY:
        step = element_of(type_).size
        if not step or not type_.size or type_.size > _MOST_LEAVES * step:
            return []
        inner = leaves(element_of(type_))
        return [(start + at, leaf) for start in range(0, type_.size, step) for at, leaf in inner]
    return [] if type_.form is TypeCategory.UNKNOWN else [(0, type_)]


@dataclass(eq=False, slots=True)
class InputRegion:
    """A variable, or else whatever the pointers at some places of `parent` point to."""

    name: str
    type: SourceType
    """For what a pointer points to, an array of unknown length."""
    symbol: str | None = None
    size: int | None = None
    """Of a variable."""
    is_argument: bool = False
    parent: InputRegion | None = None
    slots: list[Poly] = field(default_factory=list)
    """The offsets of those pointers."""

    def cell(self, offset: int) -> ScalarField:
        """With the whole name as its path."""
        cell = cell_at(self.type, offset)
        if self.parent and cell.path.startswith("[0]."):
            return ScalarField(f"{self.name}->{cell.path.removeprefix('[0].')}", cell.type)
        return ScalarField(self.name + cell.path, cell.type)


@dataclass(frozen=True, slots=True)
class InputAddress:
    region: InputRegion
    offset: Poly


class InputMemory:
    def __init__(self, traced: Traced) -> None:
        self.regions: list[InputRegion] = []
        """Each comes after its parent."""
        self._traced = traced
        self._resolve = traced.evolution.resolve
        self._variables: dict[Object, InputRegion] = {}
        self._pointees: dict[tuple[InputRegion, str], InputRegion] = {}

    def places(self, address: Poly) -> list[InputAddress]:
        """Where a resolved address may point. The function's own memory is left out."""
        return self._places(address, (), 0)

    def pointee(self, slot: InputAddress) -> InputRegion:
        parent = slot.region
        cell = cell_at(parent.type, slot.offset.offset)
        key = parent, _INDEX.sub("", cell.path)
        if key not in self._pointees:
            name = _INDEX.sub("[]", parent.cell(slot.offset.offset).path)
            array = SourceType(TypeCategory.ARRAY, target=cell.type.target)
            self._pointees[key] = InputRegion(name, array, parent=parent)
            self.regions.append(self._pointees[key])
        region = self._pointees[key]
        if slot.offset not in region.slots:
            region.slots.append(slot.offset)
        return region

    def _places(
        self, address: Poly, seen: tuple[Atom, ...], loaded_from: int
    ) -> list[InputAddress]:
        """The first `loaded_from` atoms of `seen` are reached from here through a load."""
        base = address.base
        if base is None:
            return []
        if base in seen[:loaded_from]:
            raise NoInputs(CHAIN)
        if base in seen:
            return []
        seen, offset = (*seen, base), address - Poly.of(base)
        match base:
            case Object():
                return [InputAddress(self._variable(base), offset)] if _is_ours(base) else []
            case Load() | Part(whole=Load()):
                holder = self._resolve(_address_of(base))
                _require_settable(holder.base)
                slots = self._places(holder, seen, len(seen))
                return [InputAddress(self.pointee(slot), offset) for slot in slots]
            case Select():
                sources = [base.if_true, base.if_false]
            case Carried():
                sources = [base.start.poly, base.next.poly]
            case After():
                sources = [base.value.poly]
            case _:
                return []
        return [
            InputAddress(place.region, place.offset + offset)
            for source in sources
            for place in self._places(self._resolve(source), seen, loaded_from)
        ]

    def _variable(self, variable: Object) -> InputRegion:
        if variable not in self._variables:
            assert variable.variable is not None
            symbol, type_ = variable.name, variable.variable.type
            if variable.size is None:
                raise NoInputs(f"the size of '{symbol}' is given in another file")
            name = "the returned value" if symbol == RESULT else symbol
            if is_argument := symbol in self._traced.caller.arguments:
                name = self._traced.caller.arguments[symbol]
                type_ = self._traced.parameter_types.get(name, type_)
            self._variables[variable] = InputRegion(name, type_, symbol, variable.size, is_argument)
            self.regions.append(self._variables[variable])
        return self._variables[variable]


def _is_ours(variable: Object) -> bool:
    """Whether it can be named, and changed, at the end of the file."""
    source = variable.variable
    is_global = source is not None and source.scope is None and not source.is_linked
    return (
        variable.storage == "static" and is_global and bool(variable.name) and not variable.constant
    )


def _require_settable(holder: Atom | None) -> None:
    source = holder.variable if isinstance(holder, Object) and not holder.constant else None
    if source and source.is_linked:
        raise NoInputs(f"a callee uses the pointer '{source.name}', which this file cannot name")


def _address_of(loaded: Atom) -> Poly:
    if isinstance(loaded, Part):
        return _address_of(loaded.whole) + loaded.offset
    assert isinstance(loaded, Load)
    return loaded.address
