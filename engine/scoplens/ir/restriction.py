"""Whether a `restrict` pointer stays with one array, and so keeps that apart from all others.

C qualifies the variable and not its value:

    old = p; p = q;   // both are based on p, and may overlap
"""

from __future__ import annotations

from scoplens.ir.program import (
    GetElementPtr,
    Integer,
    IRFunction,
    LoadOrStore,
    Operand,
    Operation,
    Parameter,
    Phi,
    Register,
)
from scoplens.ir.storage import LocalStorage, Slot


def is_restricted_local(function: IRFunction, slot: Slot) -> bool:
    variable = slot.variable
    if variable is None or variable.is_parameter or not variable.type.restrict:
        return False
    return _has_one_array(function, slot)


def is_restricted_parameter(
    function: IRFunction, storage: LocalStorage, parameter: Parameter
) -> bool:
    if not parameter.restrict or parameter.copied is not None:
        return False
    receivers = (slot for slot in storage.slots.values() if parameter.register in slot.assigned[:1])
    return all(_has_one_array(function, slot) for slot in receivers)


def _has_one_array(function: IRFunction, slot: Slot) -> bool:
    values = (each for each in slot.assigned if not isinstance(each, Integer))
    return sum(not _comes_from(function, each, slot) for each in values) <= 1


def _comes_from(function: IRFunction, value: Operand, slot: Slot) -> bool:
    """Whether it is the variable's old value, moved along. `c ? p : q` and `next(p)` are not."""
    waiting, seen = [value], set()
    while waiting:
        operand = waiting.pop()
        if isinstance(operand, Integer) or operand in seen:
            continue
        seen.add(operand)
        match function.definitions.get(operand.name) if isinstance(operand, Register) else None:
            case LoadOrStore(operands=(Register(name=slot.register),)):
                pass
            case GetElementPtr(operands=(base, *_)):
                waiting.append(base)
            case Phi(operands=operands) | Operation(opcode="bitcast", operands=operands):
                waiting += operands
            case _:
                return False
    return True
