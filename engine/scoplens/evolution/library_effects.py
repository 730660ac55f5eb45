"""Puts into the trace what the table of the C library's functions says of a call.

m = frexp(x, &e);              // a store to `e`
if (memcmp(key, probe, 8))     // two reads, each of up to 8 bytes
fprintf(log, "%d", i);         // changes the stream `log`
"""

from __future__ import annotations

from collections.abc import Sequence

from scoplens.evolution import library
from scoplens.evolution.algebra import MOST_ITERATIONS, value_of
from scoplens.evolution.arithmetic import opaque, truth
from scoplens.evolution.atoms import Load, Object, Unknown, Value
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import ZERO, Poly
from scoplens.evolution.symbolic_executor import SymbolicExecutor
from scoplens.evolution.trace import Obstacle
from scoplens.ir.program import Call
from scoplens.ir.spelling import source_name
from scoplens.ir.types import BOOLEAN, IRType, TypeKind
from scoplens.toolchain.c_functions import FUNCTIONS, stream_state

_KINDS = {"F": TypeKind.FLOAT, "I": TypeKind.INTEGER, "S": TypeKind.INTEGER, "V": TypeKind.OTHER}
_STANDARD_STREAMS = ("stdin", "stdout", "stderr")
_OPERATIONS_A_SEARCH = 16


def accesses(machine: SymbolicExecutor, call: Call, arguments: list[Value]) -> Value | None:
    """For a function that touches only what its prototype names. None if it is not called so."""
    name = source_name(call.callee or "")
    prototype = FUNCTIONS[name].prototype
    kinds = [_KINDS.get(each, TypeKind.POINTER) for each in prototype]
    types = [call.type, *(each.type for each in arguments)]
    if kinds != [each.kind for each in types] or call.returned_into is not None:
        return None
    if "F" in prototype:
        return _with_outputs(machine, call, name, arguments)
    return _over_bytes(machine, call, name, arguments)


def _with_outputs(
    machine: SymbolicExecutor, call: Call, name: str, arguments: list[Value]
) -> Value:
    numbers = [each for each in arguments if each.type.kind is TypeKind.FLOAT]
    types = {"&F": numbers[0].type, "&I": IRType(TypeKind.INTEGER, min(32, machine.pointer.bits))}
    machine.spend(library.cost(name))
    for place, use in enumerate(FUNCTIONS[name].prototype):
        if use in types:
            output = opaque(machine.algebra, f"{name}.output{place}", numbers, types[use])
            machine.store(call.operands[place], output)
    if call.type.kind is TypeKind.OTHER:
        return Value(ZERO, call.type)
    return opaque(machine.algebra, name, numbers, call.type)


def _over_bytes(machine: SymbolicExecutor, call: Call, name: str, arguments: list[Value]) -> Value:
    result, *uses = FUNCTIONS[name].prototype
    given = [each.poly for each in arguments]
    size = IRType(TypeKind.INTEGER, machine.pointer.bits)

    def found(type_: IRType, is_size: bool) -> Unknown:
        high = min(MOST_ITERATIONS, (1 << type_.bits - 1) - 1) if is_size else 0
        return depending_on_data(machine, type_, given, not is_size and type_.bits > 1, high=high)

    length = machine.algebra.modulo(given[uses.index("S")], size.bits) if "S" in uses else None
    if length is None or not ("bytes" in uses or _is_modest(length, size.bits)):
        length = Poly.of(found(size, is_size=True))
    goes_that_far = on_data(machine, given)
    machine.spend(_OPERATIONS_A_SEARCH)
    for writes, wanted in ((False, ("bytes", "text")), (True, ("copy",))):
        for operand, pointer, use in zip(call.operands[1:], given, uses, strict=True):
            is_literal = isinstance(pointer.base, Object) and pointer.base.constant
            if use in wanted and length and not is_literal:
                access = machine.access(operand, length, writes)
                access.callee, access.guard = name, access.guard & goes_that_far
    if "copy" in uses:
        return arguments[0]
    if result == "P":
        machine.leak(arguments[0])
    return value_of(found(call.type, is_size=result == "S"))


def depending_on_data(
    machine: SymbolicExecutor,
    type_: IRType,
    given: Sequence[Poly],
    signed: bool,
    *,
    low: int = 0,
    high: int = 0,
) -> Unknown:
    """A value that a callee works out from its arguments and from memory."""
    atom = Unknown(type=type_, signed=signed, depth=machine.depth, low=low, high=high)
    return machine.algebra.primitive(atom, *given)


def on_data(machine: SymbolicExecutor, given: Sequence[Poly]) -> PathCondition:
    """Under such a test, an access proves neither a dependence nor that its bytes exist."""
    return truth(machine.algebra, value_of(depending_on_data(machine, BOOLEAN, given, False)))


def _is_modest(limit: Poly, bits: int) -> bool:
    """`strncmp(a, b, n - 1)` has no limit at all if `n` is 0, and that is no fault.

    A `size_t` by itself is tested against a huge value wherever an extent rests on it.
    """
    is_size = bits == 64 and limit.atom is not None and limit.atom.low >= 0
    return is_size or limit.within(0, 1 << bits - 8)


def note_state(
    machine: SymbolicExecutor, call: Call, arguments: list[Value], obstacle: Obstacle
) -> None:
    function = FUNCTIONS.get(obstacle.subject)
    if function is None:
        return
    obstacle.state = function.state
    for operand, value, use in zip(
        call.operands[1:], arguments, function.prototype[1:], strict=False
    ):
        if use == "stream":
            obstacle.state = stream_state(machine.frame.body.spelling.value(operand).text)
            obstacle.state_depth = 0 if _is_standard(value) else value.poly.depth


def _is_standard(stream: Value) -> bool:
    holder = stream.poly.atom.address.atom if isinstance(stream.poly.atom, Load) else None
    is_global = isinstance(holder, Object) and holder.storage == "static"
    return isinstance(holder, Object) and is_global and holder.name in _STANDARD_STREAMS
