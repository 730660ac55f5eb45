"""What the program's own load shows of the memory that a guard reads again.

An address and a pointer's declared type do not tell what lies there:

    struct base *p;
    for (i = 0; i < ((struct derived *)p)->n; i++) ...   // not `p[1].tag`
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from scoplens.evolution.atoms import Within
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.trace import Access
from scoplens.ir.metadata import SourceType
from scoplens.ir.program import LoadOrStore
from scoplens.ir.types import IRType, TypeKind
from scoplens.scop.wording import INTEGER_TYPES


@dataclass(frozen=True, slots=True)
class Reading:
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


def any_type_name(wanted: IRType) -> str | None:
    if wanted.kind is TypeKind.POINTER:
        return "void *"
    return INTEGER_TYPES.get(wanted.bits) if wanted.kind is TypeKind.INTEGER else None


def _type_name(load: Access, wanted: IRType) -> str | None:
    """A `long` may not be read as another type of its size."""
    is_long = load.tag is not None and load.tag.lineage[0] == "long"
    return "long" if is_long and load.size.constant == wanted.size else any_type_name(wanted)
