"""Writes an address as a C lvalue, such as `p->rows[i].n`, by following the declared types.

Those alone do not tell what lies there, so it also heeds how the program's own load reads it:

    struct base *p;
    for (i = 0; i < ((struct derived *)p)->n; i++) ...   // not `p[1].tag`
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from scoplens.evolution.atoms import Object, Within
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.trace import Access
from scoplens.ir.metadata import UNKNOWN, SourceType, TypeCategory
from scoplens.ir.program import LoadOrStore
from scoplens.ir.types import IRType, TypeKind
from scoplens.scop.wording import INTEGER_TYPES

Spell = Callable[[Poly], str | None]
"""Writes an index as C, if it can be written."""

_KINDS = dict.fromkeys(
    (TypeCategory.SIGNED, TypeCategory.UNSIGNED, TypeCategory.BOOLEAN, TypeCategory.UNKNOWN),
    TypeKind.INTEGER,
) | {
    TypeCategory.POINTER: TypeKind.POINTER,
    TypeCategory.FLOAT: TypeKind.FLOAT,
}


@dataclass(frozen=True, slots=True)
class Reading:
    """What one of the program's loads shows of the memory that a guard reads again."""

    arrays: tuple[Within, ...] = ()
    """Those that the address is known to lie in."""
    structure: Within | None = None
    """The innermost one whose member was taken."""
    is_typed: bool = False
    """Whether the load names its type, which one that copies a structure does not."""
    is_boolean: bool | None = None
    cast: str | None = None
    """A type through which it may be read without any declaration."""

    def is_in(self, type_: SourceType, offset: Poly) -> bool:
        """Whether `structure` is one of that type, with the address `offset` bytes into it."""
        known = self.structure
        return (
            known is not None
            and (known.structure in (type_.name, "anon") or not type_.name)
            and (known.size, known.offset) == (type_.size, offset)
        )

    def may_overrun(self, array: SourceType) -> bool:
        """As `u->few[k]` may, where the program reads `u->many[k]`."""
        return bool(array.size and self.arrays) and all(
            each.size > (array.size or 0) for each in self.arrays
        )


_NOTHING_SHOWN = Reading()


def reading_of(
    load: Access, start: int, wanted: IRType, resolve: Callable[[Poly], Poly]
) -> Reading:
    """For the scalar that lies `start` bytes into what `load` reads."""
    within = [replace(each, offset=resolve(each.offset) + start) for each in load.within]
    arrays = tuple(each for each in within if each.structure is None)
    structure = next((each for each in within if each.structure), None)
    transfer = load.site.instruction
    if not isinstance(transfer, LoadOrStore):
        return Reading(arrays, structure)
    is_aligned = transfer.alignment % wanted.alignment == start % wanted.alignment == 0
    cast = _type_name(load, wanted) if is_aligned and not transfer.is_bit_field else None
    is_boolean = transfer.is_boolean if transfer.type == wanted else None
    return Reading(arrays, structure, load.tag is not None, is_boolean, cast)


def _any_type_name(wanted: IRType) -> str | None:
    if wanted.kind is TypeKind.POINTER:
        return "void *"
    return INTEGER_TYPES.get(wanted.bits) if wanted.kind is TypeKind.INTEGER else None


def _type_name(load: Access, wanted: IRType) -> str | None:
    """A `long` may not be read as another type of its size."""
    is_long = load.tag is not None and load.tag.lineage[0] == "long"
    return "long" if is_long and load.size.constant == wanted.size else _any_type_name(wanted)


@dataclass(frozen=True, slots=True)
class Lvalue:
    text: str
    type: SourceType
    is_cast: bool = False
    """Whether no declared type leads to it, so that it is written with a cast."""


@dataclass(frozen=True, slots=True)
class Pointer:
    """An address as `offset` bytes from the C expression `text`, which points to a `target`."""

    text: str
    target: SourceType
    offset: Poly
    of: Lvalue | None = None
    """The variable, if `text` is its address."""


def is_held_as(value: IRType, declared: SourceType) -> bool:
    """Whether they are scalars of one kind and size."""
    return _KINDS.get(declared.form) is value.kind and declared.size == value.stride


def whole_of(variable: Object) -> Lvalue:
    return Lvalue(variable.name, variable.variable.type if variable.variable else UNKNOWN)


@dataclass(frozen=True, slots=True)
class Search:
    """For the scalar of the `wanted` size and kind at one address."""

    wanted: IRType
    spell: Spell
    reading: Reading | None = _NOTHING_SHOWN
    """How the program reads it. None allows a guess, as for a reader.

    The address alone does not tell `t[i][k - 1]` from `t[i - 1][k + 9]`, which is undefined.
    """

    def reached(self, pointers: list[Pointer]) -> tuple[Lvalue, Pointer] | None:
        """From the first of `pointers` that leads there, which is also given."""
        for pointer in pointers:
            for place, rest in self._pointed_to(pointer):
                if found := self.inside(place, rest):
                    return found, pointer
        if not self.reading and any(
            each.target.form is TypeCategory.STRUCTURE for each in pointers
        ):
            return None  # It is a bit-field, or the like.
        wanted = self.wanted
        is_pointer = wanted.kind is TypeKind.POINTER
        name = self.reading.cast if self.reading else _any_type_name(wanted)
        for pointer in pointers if name else ():
            if offset := self.spell(pointer.offset):
                type_ = SourceType(
                    TypeCategory.POINTER if is_pointer else TypeCategory.UNKNOWN, "", wanted.size
                )
                text = f"(*({name} *)((char *){pointer.text} + {offset}))"
                return Lvalue(text, type_, True), pointer
        return None

    def inside(self, place: Lvalue, offset: Poly, is_met: bool = False) -> Lvalue | None:
        """The scalar that lies `offset` bytes into `place`.

        The way to it must lead through the structure that the program reads it from. `is_met` says
        that it has.
        """
        type_, shown = place.type, self.reading or _NOTHING_SHOWN
        if type_.form is TypeCategory.ARRAY and (size := type_.target().size):
            split = self._split(offset, size)
            if split is None or (text := self.spell(split[0])) is None:
                return None
            if split[0].degree and shown.may_overrun(type_):
                return None
            return self.inside(Lvalue(f"{place.text}[{text}]", type_.target()), split[1], is_met)
        if type_.form is TypeCategory.STRUCTURE:
            members = self._in_members(place, offset, is_met or shown.is_in(type_, offset))
            return min(
                members,
                key=lambda each: (each.type.form is TypeCategory.BOOLEAN) != bool(shown.is_boolean),
                default=None,
            )
        if type_.form is TypeCategory.BOOLEAN and shown.is_boolean is False:
            return None  # A compiler may take only the lowest bit of it.
        is_there = not offset and (is_met or not shown.structure)
        return place if is_there and is_held_as(self.wanted, type_) else None

    def _in_members(self, place: Lvalue, offset: Poly, is_met: bool) -> Iterator[Lvalue]:
        type_ = place.type
        fixed = [each for each in self._starts(offset, type_.size or 0) if not each.degree]
        start = fixed[0].offset if fixed else offset.offset if self.reading is None else None
        for member in (each for each in type_.members() if not each.is_bit_field):
            if start is not None and 0 <= start - member.offset < (member.type.size or 1 << 62):
                dot = "" if place.text.endswith("->") or not member.name else "."
                inner = Lvalue(f"{place.text}{dot}{member.name}", member.type)
                if found := self.inside(inner, offset - member.offset, is_met):
                    yield found

    def _pointed_to(self, pointer: Pointer) -> Iterator[tuple[Lvalue, Poly]]:
        target = pointer.target
        if pointer.of:
            yield pointer.of, pointer.offset
        elif _is_open_ended(target):
            yield Lvalue(f"{pointer.text}->", target), pointer.offset
        elif target.size and (split := self._split(pointer.offset, target.size)):
            index, rest = split
            if not index and target.form is TypeCategory.STRUCTURE:
                yield Lvalue(f"{pointer.text}->", target), rest
            elif not self._is_beyond(target) and (text := self.spell(index)):
                yield Lvalue(f"{pointer.text}[{text}]", target), rest

    def _is_beyond(self, target: SourceType) -> bool:
        """Whether it is in no structure, though some are pointed to, as `*(int *)(header + 1)`."""
        shown = self.reading or _NOTHING_SHOWN
        is_structure = target.form is TypeCategory.STRUCTURE and not target.is_union
        return is_structure and shown.is_typed and not shown.structure

    def _split(self, offset: Poly, size: int) -> tuple[Poly, Poly] | None:
        """An index into elements of that size, and the offset that is left."""
        for start in self._starts(offset, size):
            whole = Poly({m: c for m, c in start.terms.items() if m and c % size == 0})
            if self.reading is None or (start - whole).constant is not None:
                index = whole.exactly_divided(size) + start.offset // size
                return index, offset - index * size
        return None

    def _starts(self, offset: Poly, size: int) -> list[Poly]:
        """Offsets that are surely in the same piece of `size` bytes as this one."""
        arrays = self.reading.arrays if self.reading else ()
        return [offset, *(offset - each.offset for each in arrays if each.size <= size)]


def _is_open_ended(type_: SourceType) -> bool:
    """Whether it is a structure that ends in a flexible array, and so is no array's element."""
    return type_.form is TypeCategory.STRUCTURE and any(
        each.type.form is TypeCategory.ARRAY and not each.type.size
        for each in list(type_.members())[-1:]
    )
