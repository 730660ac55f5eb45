"""Finds the call in a file that may break the promise of a `restrict` parameter.

The promise covers the whole call, callees included: memory that is reached through the parameter,
and that anything writes, is reached in no other way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from scoplens.fixes.points_to.pointees import Anywhere, PointsToGraph, VariableRoot
from scoplens.fixes.points_to.pointer_flow import (
    MOST_FUNCTIONS,
    CallContext,
    CannotFollow,
    PointerAccess,
    PointerFlow,
)
from scoplens.fixes.points_to.unseen import is_called_in_a_parameter, second_names, unseen_calls
from scoplens.syntax.nodes import Node, NodeKind, StorageClass
from scoplens.syntax.outline import Outline, read_outline
from scoplens.syntax.tokens import joined
from scoplens.syntax.tree import Function, read_function
from scoplens.workspace import TranslationUnit, query

_LONGEST_QUOTE = 60


@dataclass(frozen=True, slots=True)
class Promises:
    broken: Mapping[str, str]
    """For each parameter that must not be `restrict`, the reason."""
    written: frozenset[str] = frozenset()
    """The parameters through which the function or a callee may write."""


@query(keep=128)
def check_promises(unit: TranslationUnit, function: Function) -> Promises:
    names = [each.name for each in function.parameters if each.type.is_pointer]
    try:
        outline = read_outline(unit)
        if outline is None:
            raise CannotFollow("the file could not be preprocessed")
        _require_direct_calls(unit, outline, function.name)
        _require_seen_calls(unit, outline, function.name)
        outline = replace(outline, aliased=outline.aliased | second_names(unit, outline))
        flow = PointerFlow(unit, outline, function.name)
        calls = sorted(flow.calls(), key=_order)
    except (CannotFollow, RecursionError) as error:
        why = error if isinstance(error, CannotFollow) else "they are nested too deeply"
        reason = f"the calls of '{function.name}' cannot be checked: {why}"
        return Promises(dict.fromkeys(names, reason))
    reasons: dict[str, str] = {}
    for name in names:
        for call in calls:
            if other := min(_rivals(flow.memory, call, name), default=None):
                reasons[name] = f"{_culprit(call)} may make '{name}' overlap {other[1]}"
                break
    writes = (touch for call in calls for touch in call.touches if touch.writes)
    return Promises(reasons, frozenset(name for each in writes for name in each.pointer.based_on))


def _require_direct_calls(unit: TranslationUnit, outline: Outline, name: str) -> None:
    for user in outline.users(name):
        function = read_function(unit, user.name) if user.is_function else None
        if function is None:
            raise CannotFollow(f"'{user.name}' may hold its address")
        called = {call.children[0].bare for call in function.body.find(NodeKind.CALL)}
        for node in function.body.find(NodeKind.FUNCTION_NAME):
            if node.name == name and node not in called:
                raise CannotFollow(f"its address is taken {_where(function, node)}")


def _require_seen_calls(unit: TranslationUnit, outline: Outline, name: str) -> None:
    """In all that leads to the function, and in all that it leads to."""
    mentions = {each.name: each.mentions for each in outline.definitions if each.is_function}
    callers = _closure(name, lambda each: (user.name for user in outline.users(each)))
    callees = _closure(name, lambda each: sorted(mentions.get(each, frozenset()) & mentions.keys()))
    if is_called_in_a_parameter(unit, callers):
        raise CannotFollow("the size of an array parameter may call it")
    involved = [each for each in dict.fromkeys([*callers, *callees]) if each in mentions]
    # With more, `PointerFlow` gives up.
    for each in involved[: MOST_FUNCTIONS + 1]:
        function = read_function(unit, each)
        if function and (callee := next(unseen_calls(function, outline), None)):
            raise CannotFollow(f"an attribute or an array's size in '{each}' may call '{callee}'")


def _closure(start: str, neighbours: Callable[[str], Iterable[str]]) -> list[str]:
    found = [start]
    for name in found:
        found += [each for each in dict.fromkeys(neighbours(name)) if each not in found]
    return found


def _order(call: CallContext) -> tuple[int, list[int]]:
    """The shortest explanation first, and then the first in the file."""
    chain = call.chain()
    return len(chain), [each.call.range.start for each in chain if each.call and each.call.range]


def _rivals(memory: PointsToGraph, call: CallContext, name: str) -> Iterator[tuple[int, str]]:
    """What else reaches the memory that a parameter does, in words, each with a rank."""
    through = {(t.pointer.place, t.writes) for t in call.touches if name in t.pointer.based_on}
    for other, (frame, node) in call.touches.items():
        if name not in other.pointer.based_on and any(
            (writes or other.writes) and memory.overlap(place, other.pointer.place)
            for place, writes in through
        ):
            yield _describe(other, frame, node)


def _describe(touch: PointerAccess, frame: CallContext, node: Node) -> tuple[int, str]:
    root = touch.pointer.place.root
    user = frame.function.name if frame.function else ""
    if touch.pointer.based_on:
        return 0, f"'{min(touch.pointer.based_on)}'"
    if isinstance(root, VariableRoot) and root.variable.storage in (
        StorageClass.GLOBAL,
        StorageClass.STATIC,
    ):
        return 1, f"'{root.variable.name}', which '{user}' also uses"
    quoted = _quote(frame.function, node) or "other memory"
    untraced = " through a pointer that cannot be followed" if isinstance(root, Anywhere) else ""
    return 2, f"{quoted}, which '{user}' uses{untraced}"


def _culprit(call: CallContext) -> str:
    steps = [
        " ".join(filter(None, ("the call", _quote(caller, frame.call), _where(caller, frame.call))))
        for frame in call.chain()
        if frame.call and frame.caller and (caller := frame.caller.function)
    ]
    if not steps:
        return "the function itself"
    return steps[0] if len(steps) == 1 else f"{steps[-1]}, by way of {steps[0]},"


def _quote(function: Function | None, node: Node) -> str:
    part = node.written or node.range
    if function is None or part is None:
        return ""
    text = joined(function.text.code_in(part))
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[: _LONGEST_QUOTE - 3]}...'"


def _where(function: Function, node: Node) -> str:
    if node.range is None:
        return f"in '{function.name}'"
    return f"on line {function.text.position(node.range.start).line}"
