"""Objects, pointers that know what they may reach, and the record of one access."""

import zlib
from functools import cache
from typing import NamedTuple

from tests.oracle.interpreter.arithmetic import Undefined, is_in_range
from tests.oracle.interpreter.types import Array, Floating, Integer, Pointer, Structure, leaves


class Object:
    """One lifetime of a variable."""

    __slots__ = ("address", "data", "is_global", "name", "pointers", "type", "unset")

    def __init__(self, name, number, data, initialised):
        self.name = name
        self.address = number << 40
        self.data = data
        self.is_global = False
        self.pointers = {}
        self.type = None
        self.unset = None if initialised else bytearray(b"\1" * len(data))


class Reference(NamedTuple):
    """A pointer's value. It may move between `low` and `high`, the ends of its array."""

    object: Object
    offset: int
    low: int
    high: int
    based_on: tuple = ()
    """The `restrict` parameters that it comes from."""
    route: tuple = ()
    """The addresses of the pointers and arrays that have led to it."""

    @property
    def address(self):
        return self.object.address + self.offset


NULL = Reference(Object("null", 0, bytearray(), True), 0, 0, 0)


class Access(NamedTuple):
    object: Object
    offset: int
    size: int
    writes: bool
    type: object
    lines: tuple
    """Of the statement that makes it, after those of the calls that led there."""
    lock: str | None
    """`atomic` or `critical`, under such a directive."""
    based_on: tuple
    route: tuple
    site: object
    """The node of the tree that makes it."""


def whole(target):
    return Reference(target, 0, 0, len(target.data))


def require_inside(reference, size):
    if not reference.low <= reference.offset <= reference.high - size:
        raise Undefined(f"an access outside '{reference.object.name}'")


def read(reference, kind):
    target, offset, low, high, _, _ = reference
    end = offset + kind.size
    if offset < low or end > high:
        raise Undefined(f"a read outside '{target.name}'")
    if target.unset is not None and target.unset.find(1, offset, end) >= 0:
        raise Undefined(f"a read of '{target.name}' before it is set")
    family = type(kind)
    if family is Integer:
        return kind.format.unpack_from(target.data, offset)[0]
    if family is Pointer:
        return target.pointers.get(offset, NULL)
    if family is Structure:
        pointers = {at - offset: to for at, to in target.pointers.items() if offset <= at < end}
        return bytes(target.data[offset:end]), pointers
    value = kind.format.unpack_from(target.data, offset)[0]
    if not is_in_range(value):
        raise Undefined("a floating-point value out of range")
    return value


def write(reference, kind, value):
    target, offset, low, high, _, _ = reference
    end = offset + kind.size
    if offset < low or end > high:
        raise Undefined(f"a write outside '{target.name}'")
    family = type(kind)
    if family is Pointer:
        target.pointers[offset] = value
    elif family is Structure:
        target.data[offset:end] = value[0]
        for at in [at for at in target.pointers if offset <= at < end]:
            del target.pointers[at]
        target.pointers.update({offset + at: to for at, to in value[1].items()})
    else:
        kind.format.pack_into(target.data, offset, value)
    if target.unset is not None:
        if kind.size == len(target.data):
            target.unset = None
        else:
            target.unset[offset:end] = bytes(kind.size)


def breaks_type_rules(trace):
    """Whether an object is read or written as another type, as it may be after a type's change."""
    uses = {(access.object.type, access.type, access.offset) for access in trace}
    return any(_is_punned(*use) for use in uses)


def _is_punned(own, kind, offset):
    while isinstance(own, Array):
        own = own.element
    if own in (kind, None) or not isinstance(kind, Integer | Floating):
        return False
    if kind.size == 1:  # The bytes of a pointer are not those that it has in a real run.
        pointers = (start for leaf, start in leaves(own) if isinstance(leaf, Pointer))
        return any(0 <= offset % own.size - start < 8 for start in pointers)
    return not any(
        (type(leaf), leaf.size, start) == (type(kind), kind.size, offset % own.size)
        for leaf, start in leaves(own)
    )


def first_bytes(variable, salt=0):
    """What a global holds when a run starts: small numbers that depend on its name and the salt."""
    kind, count = variable.type, 1
    while hasattr(kind, "element"):
        kind, count = kind.element, count * kind.length
    state = zlib.crc32(variable.name.encode()) % 8 + 8 * salt
    return _noise(tuple(leaves(kind)), kind.size, count, state, 23 if salt % 2 else 13)


@cache
def _noise(scalars, size, count, state, spread):
    data = bytearray(size * count)
    for start in range(0, len(data), size):
        for kind, offset in scalars:
            state = (state * 1103515245 + 12345) % (1 << 31)
            draw = state >> 12
            if isinstance(kind, Floating):
                kind.format.pack_into(data, start + offset, (draw % 17 - 8) / 2)
            elif isinstance(kind, Integer):
                number = draw % spread - 4 if kind.signed else draw % (256 if draw % 3 == 0 else 7)
                kind.format.pack_into(data, start + offset, number)
    return bytes(data)
