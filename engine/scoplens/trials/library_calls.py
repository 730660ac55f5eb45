"""The functions of the C library, and LLVM's intrinsics, that a trial run can call."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from scoplens.evolution import library
from scoplens.ir.program import Call
from scoplens.ir.spelling import source_name
from scoplens.ir.types import TypeKind, blob
from scoplens.toolchain.c_functions import FUNCTIONS, Behaviour, stream_state
from scoplens.trials.memory import Bytes, Storage, reached, zeros
from scoplens.trials.values import PRIME, Datum, Location, Number, Stopped, real

if TYPE_CHECKING:
    from scoplens.trials.running import TrialRun

_LARGEST_BLOCK = 1 << 30
_IN_PYTHON = "acos asin atan atan2 ceil cos cosh erf exp fabs floor fmod hypot log log10 log2 pow"
_MATH: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in f"{_IN_PYTHON} sin sinh sqrt tan tanh trunc".split()},
    "fmin": min,
    "fmax": max,
    "fmuladd": lambda first, second, third: first * second + third,
}


def call_library(trial: TrialRun, call: Call, arguments: list[Datum]) -> Datum | None:
    """None if it is not known what the call does. A result that is not known is empty bytes."""
    name = source_name(call.callee or "")
    function = FUNCTIONS.get(name)
    plain = library.SAME_AS.get(name, name.removesuffix(function.suffix if function else ""))
    reals = [each for each in arguments if isinstance(each, float)]
    if plain in _MATH and len(reals) == len(arguments):
        return real(_MATH[plain], reals, call.type)
    behaviour = function.behaviour if function else None
    match arguments:
        case [Number(value=value, drift=drift), *_] if behaviour is Behaviour.ABSOLUTE:
            if abs(value) >> call.type.bits - 1 == 0:
                return Number(abs(value), drift if value >= 0 else -drift % PRIME)
        case [target, source, Number(value=size), *volatile] if behaviour is Behaviour.MOVES:
            if not any(map(_is_set, volatile)):
                return _move(trial, call, target, source, size)
        case _ if behaviour is Behaviour.ALLOCATES and name != "aligned_alloc":
            return _allocate(trial, arguments, is_zeroed=name == "calloc")
        case [Location(storage=storage, offset=0) as block] if behaviour is Behaviour.FREES:
            if storage:
                reached(block, 0)[0].has_ended = True
            return Bytes()
        case _ if behaviour in (Behaviour.DRAWS, Behaviour.PRINTS):
            return _change_state(trial, call, name, arguments)
        case [first, *_] if name == "expect" or (name == "assume" and _is_set(first)):
            return first
        case _ if name in library.WITHOUT_EFFECT:
            return Bytes()
        case _ if name != "assume":
            return None
    raise Stopped


def _is_set(flag: Datum) -> bool:
    return isinstance(flag, Number) and flag.value != 0


def _move(trial: TrialRun, call: Call, target: Datum, source: Datum, size: int) -> Datum:
    if not 0 <= size <= _LARGEST_BLOCK:
        raise Stopped
    if size == 0:
        return target
    if isinstance(source, Number):
        value = Bytes()
        value.fill(0, size, None if source.value else zeros)
        trial.store(target, size, value, call)
        return target
    (ours, start, _), (theirs, other, _) = reached(target, size), reached(source, size)
    if ours is theirs and 0 < abs(start - other) < size and "memcpy" in (call.callee or ""):
        raise Stopped
    trial.store(target, size, trial.load(source, blob(size), call), call)
    return target


def _allocate(trial: TrialRun, sizes: list[Datum], *, is_zeroed: bool) -> Location:
    factors = [each.value for each in sizes if isinstance(each, Number) and each.value >= 0]
    size = math.prod(factors)
    if len(factors) < len(sizes) or size > _LARGEST_BLOCK:
        raise Stopped
    storage = Storage(size)
    trial.blocks.append(storage)
    storage.contents.fill(0, size, zeros if is_zeroed else None)
    return Location(storage)


def _change_state(trial: TrialRun, call: Call, name: str, arguments: list[Datum]) -> Datum:
    function = FUNCTIONS[name]
    if function.state:
        trial.change(function.state, None, call)
    for operand, value, use in zip(
        call.operands[1:], arguments, function.prototype[1:], strict=False
    ):
        if use == "stream":
            trial.change(
                stream_state(trial.spelling.value(operand).text), Location(*reached(value, 0)), call
            )
    if function.behaviour is Behaviour.PRINTS or call.type.kind is TypeKind.OTHER:
        return Bytes()
    number = trial.inputs.number(call.type, is_data=True)
    return abs(number) % 1 if isinstance(number, float) else Number(abs(number.value), number.drift)
