"""Finds the numbers and pointers inside a C type."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.ir.metadata import UNKNOWN, SourceType, TypeCategory

_MOST_LEAVES = 64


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
