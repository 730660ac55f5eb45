"""The memory of a trial run. What the caller could have put there is chosen when it is read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from scoplens.ir.storage import Slot
from scoplens.ir.types import IRType, TypeKind
from scoplens.trials.values import PRIME, Datum, Location, Number, Stopped

_LARGEST_SCALAR = 16
_SCATTER = 0x1E3779B97F4A7C15
"""Any large number. With it, the drift of an address goes into that of what is read there."""
_KINDS = {Number: TypeKind.INTEGER, Location: TypeKind.POINTER, float: TypeKind.FLOAT}

Filler = Callable[[int, IRType], Datum]
"""Gives the scalar of a type at an offset."""


class Filling(NamedTuple):
    """What a run of bytes holds where no scalar has been put."""

    start: int
    end: int
    filler: Filler | None
    """None if that is not known, or they have no value."""
    shift: int = 0
    """How far they have moved from the offsets that `filler` knows them by."""
    drift: int = 0


def zeros(_offset: int, type_: IRType) -> Datum:
    if type_.kind is TypeKind.FLOAT:
        return 0.0
    return Location(None) if type_.kind is TypeKind.POINTER else Number(0)


@dataclass(eq=False, slots=True)
class Bytes:
    """The contents of an object, or a structure as a value."""

    scalars: dict[int, tuple[int, Datum]] = field(default_factory=dict)
    """By offset, each with its size."""
    fillings: list[Filling] = field(default_factory=list)
    """A later one hides those before it."""

    def read(self, offset: int, type_: IRType, drift: int = 0) -> Datum:
        """Bytes that are not one scalar of that type can only be passed on."""
        size = type_.size
        found = self.scalars.get(offset)
        if found is None and type_.kind is not TypeKind.OTHER and not self.within(offset, size):
            found = self._filled(offset, type_)
        if found and found[0] == size and _KINDS[type(found[1])] is type_.kind:
            return _drifted(found[1], drift) if drift else found[1]
        part = Bytes()
        part._copy(self, offset, size, -offset, drift)
        return part

    def write(self, offset: int, size: int, value: Datum, drift: int = 0) -> None:
        if isinstance(value, Bytes):
            self.fill(offset, size, None)
            self._copy(value, 0, size, offset, -drift)
            return
        old = self.scalars.get(offset)
        if old is None or old[0] != size:
            self._clear(offset, size)
        self.scalars[offset] = size, _drifted(value, -drift) if drift else value

    def fill(self, offset: int, size: int, filler: Filler | None) -> None:
        self._clear(offset, size)
        kept = [e for e in self.fillings if e.start < offset or e.end > offset + size]
        self.fillings = [*kept, Filling(offset, offset + size, filler)]

    def within(self, offset: int, size: int) -> list[int]:
        """The offsets of the scalars that have one of those bytes."""
        scalars, end = self.scalars, offset + size
        near = scalars if len(scalars) < size else range(offset - _LARGEST_SCALAR + 1, end)
        return [e for e in near if e in scalars and e < end and e + scalars[e][0] > offset]

    def _clear(self, offset: int, size: int) -> None:
        for start in self.within(offset, size):
            end = start + self.scalars.pop(start)[0]
            if start < offset or end > offset + size:
                self.fillings.append(Filling(start, end, None))

    def _filled(self, offset: int, type_: IRType) -> tuple[int, Datum] | None:
        end = offset + type_.size
        last = next((e for e in reversed(self.fillings) if e.start < end and offset < e.end), None)
        if last is None or last.filler is None or offset < last.start or last.end < end:
            return None
        value = _drifted(last.filler(offset - last.shift, type_), last.drift)
        self.scalars[offset] = type_.size, value
        return type_.size, value

    def _copy(self, source: Bytes, offset: int, size: int, shift: int, drift: int) -> None:
        end = offset + size
        for each in source.fillings:
            if each.start < end and offset < each.end:
                ends = max(each.start, offset) + shift, min(each.end, end) + shift
                moved = Filling(*ends, each.filler, each.shift + shift, each.drift + drift)
                self.fillings.append(moved)
        for start in source.within(offset, size):
            length, value = source.scalars[start]
            if offset <= start and start + length <= end:
                self.scalars[start + shift] = length, _drifted(value, drift) if drift else value
            else:
                ends = max(start, offset) + shift, min(start + length, end) + shift
                self.fillings.append(Filling(*ends, None))


def _drifted(value: Datum, drift: int) -> Datum:
    if isinstance(value, Number | Location):
        return value._replace(drift=(value.drift + drift * _SCATTER) % PRIME)
    return value


@dataclass(eq=False, slots=True)
class Storage:
    """A variable, a block of the heap, or what one of the caller's pointers leads to."""

    size: int | None
    """None if it is the caller's, and so as large as the run needs."""
    contents: Bytes = field(default_factory=Bytes)
    slot: Slot | None = None
    """Set for a local of the analysed function."""
    is_noted: bool = True
    """False for a callee's local."""
    is_constant: bool = False
    has_ended: bool = False


def reached(pointer: Datum, size: int) -> tuple[Storage, int, int]:
    """The object, offset and drift for an access of so many bytes."""
    if not isinstance(pointer, Location):
        raise Stopped
    storage, offset, drift = pointer
    if storage is None or storage.has_ended:
        raise Stopped
    if storage.size is not None and not 0 <= offset <= storage.size - size:
        raise Stopped
    return storage, offset, drift
