"""The functions that a program may call without defining them."""

import math

from tests.oracle.interpreter import memory
from tests.oracle.interpreter.arithmetic import Undefined, fitted
from tests.oracle.interpreter.types import DOUBLE, FLOAT, INT, UINT, ULONG, VOID, Pointer

_BYTES = Pointer(VOID)

SIGNATURES = {
    "abort": (VOID,),
    "abs": (INT, INT),
    "assert": (VOID, INT),
    "__builtin_assume": (VOID, INT),
    "fabs": (DOUBLE, DOUBLE),
    "fabsf": (FLOAT, FLOAT),
    "fmax": (DOUBLE, DOUBLE, DOUBLE),
    "fmaxf": (FLOAT, FLOAT, FLOAT),
    "fmin": (DOUBLE, DOUBLE, DOUBLE),
    "fminf": (FLOAT, FLOAT, FLOAT),
    "sqrt": (DOUBLE, DOUBLE),
    "memcpy": (VOID, _BYTES, _BYTES, ULONG),
    "memmove": (VOID, _BYTES, _BYTES, ULONG),
    "memset": (VOID, _BYTES, INT, ULONG),
    "memcmp": (INT, _BYTES, _BYTES, ULONG),
    "memchr": (_BYTES, _BYTES, INT, ULONG),
    "strlen": (ULONG, _BYTES),
    "frexp": (DOUBLE, DOUBLE, Pointer(INT)),
    "modf": (DOUBLE, DOUBLE, Pointer(DOUBLE)),
    "malloc": (_BYTES, ULONG),
    "calloc": (_BYTES, ULONG, ULONG),
    "free": (VOID, _BYTES),
    "rand": (INT,),
    "note": (INT, INT),
    "maxnum": (INT, INT),
    "weigh": (INT, INT),
    "lookup": (INT, INT),
}
"""The result's type, then the parameters'."""

DEFINITIONS = """\
unsigned noted;
int note(int x) { noted = noted * 31 + x; return x & 3; }
int maxnum(int x) { return note(x); }
int rand(void) { note(7); return noted % 5; }
int lookup(int x) { return x & 3; }
int weigh(int x) { return (x & 7) ^ 5; }
"""
"""The C text of those that libc lacks. `note` has an effect whose order shows; `weigh` has none.

Nor has `lookup`, but its declaration does not say so.
`maxnum` is `note` under the name of a pure function of LLVM's. `rand` replaces libc's, so that
its state starts afresh with each input.
"""


class Aborted(Exception):
    """The program stopped itself, which is defined behaviour."""


def call(machine, site, arguments):
    match site.function, *arguments:
        case ("abort",) | ("assert", 0):
            raise Aborted
        case "__builtin_assume", 0:
            raise Undefined("a false assumption")
        case "abs", number:
            return fitted(abs(number), INT)
        case "fabs" | "fabsf", number:
            return abs(number)
        case "fmax" | "fmaxf" | "fmin" | "fminf" as name, first, second:
            if first == second and math.copysign(1, first) != math.copysign(1, second):
                raise Undefined("a choice between two zeros")
            return max(first, second) if "max" in name else min(first, second)
        case "sqrt", number:
            if number < 0:
                raise Undefined("the root of a negative number")
            return machine.real(math.sqrt(number))
        case "memset", target, byte, size:
            _touch(machine, site, target, size, writes=True)
            _fill(target, bytes([byte & 255]) * size)
        case "memcpy" | "memmove", target, source, size:
            _copy(machine, site, target, source, size)
        case "memcmp", first, second, size:
            ours, theirs = (_read(machine, site, each, size) for each in (first, second))
            return (ours > theirs) - (ours < theirs)
        case "memchr", start, byte, size:
            return _search(machine, site, start, byte & 255, size)
        case "strlen", start:
            return _search(machine, site, start, 0, math.inf).offset - start.offset
        case "frexp" | "modf" as name, number, output:
            result, rest = getattr(math, name)(number)
            machine.store(output, SIGNATURES[name][2].target, rest, site)
            return result
        case "malloc", size:
            return machine.allocate(size, initialised=False)
        case "calloc", count, size:
            return machine.allocate(count * size, initialised=True)
        case "free", block:
            machine.free(block)
        case ("rand",):
            return _note(machine, site, 7) % 5
        case "note" | "maxnum", number:
            _note(machine, site, number)
            return number & 3
        case "lookup", number:
            return number & 3
        case "weigh", number:
            return (number & 7) ^ 5 ^ machine.salt % 8
    return None


def _note(machine, site, number):
    noted = memory.whole(machine.world)
    value = UINT.wrap(memory.read(noted, UINT) * 31 + number)
    machine.store(noted, UINT, value, site)
    return value


def _search(machine, site, start, byte, most):
    """It reads no further than the first match."""
    end = min(start.high, start.offset + most)
    at = start.object.data.find(byte, start.offset, end)
    _read(machine, site, start, most if at < 0 else at + 1 - start.offset)
    return memory.NULL if at < 0 else start._replace(offset=at)


def _read(machine, site, source, size):
    _touch(machine, site, source, size, writes=False)
    part = slice(source.offset, source.offset + size)
    if source.object.unset is not None and any(source.object.unset[part]):
        raise Undefined(f"a read of '{source.object.name}' before it is set")
    return source.object.data[part]


def _copy(machine, site, target, source, size):
    data = _read(machine, site, source, size)
    _touch(machine, site, target, size, writes=True)
    if site.function == "memcpy" and abs(target.address - source.address) < size:
        raise Undefined("memcpy between overlapping ranges")
    _fill(target, data)


def _touch(machine, site, reference, size, writes):
    if reference.object is memory.NULL.object:
        raise Undefined(f"a null pointer passed to {site.function}")
    memory.require_inside(reference, size)
    if size:
        machine.record(reference, size, writes, None, site)


def _fill(target, data):
    part = slice(target.offset, target.offset + len(data))
    target.object.data[part] = data
    if target.object.unset is not None:
        target.object.unset[part] = bytes(len(data))
