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
    "note": (INT, INT),
    "maxnum": (INT, INT),
    "weigh": (INT, INT),
}
"""The result's type, then the parameters'."""

DEFINITIONS = """\
unsigned noted;
int note(int x) { noted = noted * 31 + x; return x & 3; }
int maxnum(int x) { return note(x); }
int weigh(int x) { return (x & 7) ^ 5; }
"""
"""The C text of those that libc lacks. `note` has an effect whose order shows; `weigh` has none.

`maxnum` is `note` under the name of a pure function of LLVM's.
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
        case "note" | "maxnum", number:
            noted = memory.whole(machine.world)
            machine.store(noted, UINT, UINT.wrap(memory.read(noted, UINT) * 31 + number), site)
            return number & 3
        case "weigh", number:
            return (number & 7) ^ 5 ^ machine.salt % 8
    return None


def _copy(machine, site, target, source, size):
    _touch(machine, site, source, size, writes=False)
    _touch(machine, site, target, size, writes=True)
    if site.function == "memcpy" and abs(target.address - source.address) < size:
        raise Undefined("memcpy between overlapping ranges")
    part = slice(source.offset, source.offset + size)
    if source.object.unset is not None and any(source.object.unset[part]):
        raise Undefined(f"a read of '{source.object.name}' before it is set")
    _fill(target, source.object.data[part])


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
