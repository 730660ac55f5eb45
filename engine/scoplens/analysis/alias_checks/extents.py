"""The range of bytes that some accesses to one array may touch."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

from scoplens.evolution.atoms import Object, Within
from scoplens.evolution.polynomials import ONE, ZERO, Atom, Poly
from scoplens.evolution.present import with_present_rows
from scoplens.ir.metadata import SourceType, TypeCategory
from scoplens.results.conditions import Extent, Sum
from scoplens.scop.addresses import assume_forward, assume_modest
from scoplens.scop.affinator import union
from scoplens.scop.arrays import Array, Reference, Shape, distinct, when_made
from scoplens.scop.constraints import (
    variable,
)
from scoplens.scop.delinearization import finer
from scoplens.scop.divisors import assume_positive_in
from scoplens.scop.lvalues import Pointer
from scoplens.scop.scop import Scop

_LARGEST_STAND_IN = 16
"""In bytes."""


@dataclass(frozen=True, slots=True)
class Reach:
    start: Poly
    """An address."""
    length: Poly
    unit: int
    intervals: tuple[tuple[Poly, Poly], ...] = ()
    """The least and greatest subscript in each dimension, where they are those of the source."""
    is_whole: bool = False
    """Whether it is all of a variable."""


@dataclass(frozen=True, slots=True)
class NamedReach:
    extent: Extent
    needs: tuple[Atom, ...]
    atoms: tuple[Atom, ...]


def assume_reach(scop: Scop, array: Array, references: list[Reference]) -> Reach | None:
    """Also adds the assumptions that it rests on, such as that no stride is negative."""
    if not array.is_fixed or array.base is None:
        return None
    if array.is_keyed:
        return _whole_array(array, references)
    base = Poly.of(array.base)
    if scop.trace.is_symbolic and not _is_one_scalar(references):
        is_table = any(each.hoist for each in references)
        is_table |= not all(
            scop.affinator.is_structured(a) for e in references for a in e.offset.atoms()
        )
        if is_table and (declared_size := _whole_array(array, references)):
            return declared_size
        references = [whole_element(scop, array, each) for each in references]
    if all(each.offset.constant is not None and each.size.constant for each in references):
        first = min(each.offset.offset for each in references)
        end = max(each.offset.offset + each.size.offset for each in references)
        return Reach(base + first, Poly.of(end - first), references[0].size.offset)
    shape = scop.candidate_shapes(references)[0]
    shape = next(iter(finer(shape, references)), shape)
    values = [
        scop.relations.subscript_values(references, shape, n) for n in range(len(shape.strides))
    ]
    scop.wrapping.settle()
    intervals: list[tuple[Poly, Poly]] = []

    def assume() -> bool:
        if assume_positive_in(scop, references, [each.offset for each in references]):
            intervals.extend(filter(None, map(scop.bounds.interval, values)))
        return (
            len(intervals) == len(values)
            and assume_modest(scop, references, shape)
            and assume_forward(scop, references, shape)
        )

    if scop.assumptions.attempt(assume):
        start, length = base + shape.origin, Poly.of(shape.unit)
        for (low, high), stride in zip(intervals, shape.strides, strict=True):
            start, length = start + low * stride, length + (high - low) * stride
        return Reach(start, length, shape.unit, () if shape.origin else tuple(intervals))
    return _whole_array(array, references)


def _whole_array(array: Array, references: list[Reference]) -> Reach | None:
    declared = array.base.variable if isinstance(array.base, Object) else None
    is_flexible = declared is not None and declared.type.form is TypeCategory.STRUCTURE
    return None if is_flexible else whole(array, references)


def _is_one_scalar(references: list[Reference]) -> bool:
    places = {(each.offset, each.size) for each in references}
    return len(places) == 1 and any(each.hoist for each in references)


def whole_element(scop: Scop, array: Array, reference: Reference) -> Reference:
    """All of the row or the structure that it lies in, whose size a guard has a name for.

    The offsets inside it change with its declaration.
    """
    size = array.variable.size if array.variable else None
    around = [each for each in reference.access.within if each.structure or each.size != size]
    if not around or reference.size.constant is None or _may_run_past(around):
        return reference
    evolution, outermost = scop.evolution, around[-1]
    start = evolution.resolve(reference.access.address - outermost.offset)
    if array.base is None or start.base is not array.base:
        return reference
    converted = evolution.algebra.modulo(start - Poly.of(array.base), scop.trace.pointer_bits)
    if not (outermost.structure or converted):
        return reference  # Programs do walk all of an array from its first row.
    converted = with_present_rows(converted)
    offset = scop.affinator.unwrapped(converted)
    return replace(reference, offset=offset, converted=converted, size=Poly.of(outermost.size))


def _may_run_past(around: list[Within]) -> bool:
    """As a flexible array does, or the array of one element that stands in for one."""
    return any(
        outer.structure
        and not inner.structure
        and inner.size <= _LARGEST_STAND_IN
        and (start := (outer.offset - inner.offset).constant) is not None
        and start + inner.size > outer.size - _LARGEST_STAND_IN
        for inner, outer in pairwise(around)
    )


def whole(array: Array, references: list[Reference]) -> Reach | None:
    """All of a variable, if its size is fixed."""
    base = array.base
    if not (isinstance(base, Object) and base.size and base.variable):
        return None
    return Reach(Poly.of(base), Poly.of(base.size), references[0].size.constant or 1, (), True)


def is_all_written(scop: Scop, array: Array) -> bool:
    """Whether a run of the loop that writes to a variable surely writes every byte of it."""
    size = array.variable.size if array.variable else None
    if size is None:
        return False
    in_bytes = Shape(ZERO, (ONE,))
    sure = union([scop.relations.of(e, in_bytes).must.range() for e in distinct(array.writes)])
    left = scop.affinator.formula().to_set(["x"], variable("x").between(0, size - 1)).subtract(sure)
    return not scop.assumptions.possible(left.params(), when_made(scop.domains, array.writes))


def named(scop: Scop, found: Reach, references: list[Reference]) -> NamedReach | None:
    names = scop.names
    pointer = names.pointer(found.start)
    if pointer is None:
        return None
    offset, length = names.sum(pointer.offset), names.sum(found.length)
    if offset is None or length is None:
        return None
    needs = (*names.pointer_needs(pointer, found.start), *names.needs(found.length))
    atoms = (*pointer.offset.atoms(), *found.length.atoms())
    if scalar := _scalar(scop, found, references):
        text, loaded = scalar
        extent = Extent(f"&{text}", Sum(), length, found.unit, text, text)
        return NamedReach(extent, (*needs, loaded), atoms)
    if pointer.of and scop.trace.is_symbolic and found.is_whole:
        text = pointer.of.text
        return NamedReach(Extent(pointer.text, Sum(), length, found.unit, text, text), needs, atoms)
    size = pointer.target.size or 0
    is_inside = found.length.constant is not None and pointer.offset.within(
        0, size - found.length.offset
    )
    if is_inside and pointer.target.form is not TypeCategory.ARRAY:
        # All of the structure: a guard can then do without the offsets of its members.
        text = pointer.of.text if pointer.of else f"*{pointer.text}"
        return NamedReach(Extent(pointer.text, Sum(), Sum.of(size), size, text, text), needs, atoms)
    label, sizes = _label(scop, found, pointer), _sizes(pointer.target)
    extent = Extent(pointer.text, offset, length, found.unit, label, sizes=sizes)
    return NamedReach(extent, needs, atoms)


def _scalar(scop: Scop, found: Reach, references: list[Reference]) -> tuple[str, Atom] | None:
    """The one invariant load that is reached. `&p->n` is defined wherever it is safe to load."""
    for each in references:
        if each.hoist and found.length == each.size and scop.domains.of(each.access).exact:
            place = scop.names.lvalue(found.start, each.hoist.value.type)
            if place and not place.is_cast:
                return place.text, each.hoist.value
    return None


def _label(scop: Scop, found: Reach, pointer: Pointer) -> str:
    def between(low: Poly, end: Poly) -> str:
        return f"[{scop.names.text(low)}..{scop.names.text(end)})"

    if len(found.intervals) == _rank(pointer.target) > 1:
        return pointer.text + "".join(between(low, high + ONE) for low, high in found.intervals)
    size, text = pointer.target.size or 0, pointer.text
    end = pointer.offset + found.length
    if not size or pointer.offset.content % size or end.content % size or _rank(pointer.target) > 1:
        element = element_of(pointer.target)
        size = found.unit if element.size == found.unit and element.name else 1
        text = f"(({element.name if size > 1 else 'char'} *){text})"
    low = pointer.offset.exactly_divided(size) if pointer.offset != ZERO else ZERO
    return text + between(low, end.exactly_divided(size))


def _sizes(target: SourceType) -> tuple[int | None, ...]:
    return (target.size, *(_sizes(target.target()) if target.form is TypeCategory.ARRAY else ()))


def _rank(target: SourceType) -> int:
    return 1 + _rank(target.target()) if target.form is TypeCategory.ARRAY else 1


def element_of(target: SourceType) -> SourceType:
    return element_of(target.target()) if target.form is TypeCategory.ARRAY else target
