"""Finds the call in a project that may break the promise of a `restrict` parameter.

The promise covers the whole call, callees included: memory that is reached through the parameter,
and that anything writes, is reached in no other way.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scoplens.points_to.contexts import CallContext, PointerAccess
from scoplens.points_to.open_flow import OpenFlow
from scoplens.points_to.pointees import Anywhere, PointsToGraph, VariableRoot
from scoplens.points_to.sources import (
    CannotFollow,
    GlobalName,
    ProgramSources,
    SourceFile,
    sources_of,
)
from scoplens.syntax.nodes import Node, NodeKind, StorageClass
from scoplens.syntax.tokens import joined
from scoplens.syntax.tree import Function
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
        sources = sources_of(unit)
        _require_direct_calls(sources, function.name)
        flow = OpenFlow(sources, function.name)
        calls = sorted(flow.calls(), key=_order)
    except (CannotFollow, RecursionError) as error:
        why = error if isinstance(error, CannotFollow) else "they are nested too deeply"
        reason = f"the calls of '{function.name}' cannot be checked: {why}"
        return Promises(dict.fromkeys(names, reason))
    reasons: dict[str, str] = {}
    builds = ", in this build or in one that an '#if' selects" if flow.has_lost else ""
    for name in names:
        for call in calls:
            if other := min(_rivals(flow.memory, call, name), default=None):
                reasons[name] = f"{_culprit(call)} may make '{name}' overlap {other[1]}{builds}"
                break
    writes = (touch for call in calls for touch in call.touches if touch.writes)
    return Promises(reasons, frozenset(name for each in writes for name in each.pointer.based_on))


def _require_direct_calls(sources: ProgramSources, name: str) -> None:
    subject = GlobalName(name, sources.own, is_function=True)
    for path in sources.seeing(subject).unread:
        problem = "does not compile" if path.suffix == ".c" else "is not C"
        raise CannotFollow(f"{path.name} may call it, and {problem}")
    if file := sources.varies_in(subject):
        raise CannotFollow(
            f"an '#if' gives {file.unit.source.path.name} other calls in other builds"
        )
    for user in sources.users(subject):
        function = user.file.function(user.name) if user.file and user.is_function else None
        if function is None or user.file is None:
            raise CannotFollow(f"'{user.name}' may hold its address")
        called = {call.children[0].bare for call in function.body.find(NodeKind.CALL)}
        for node in function.body.find(NodeKind.FUNCTION_NAME):
            if node.name == name and node not in called:
                where = _where(CallContext(user.file, function), node, sources.own)
                raise CannotFollow(f"its address is taken {where}")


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
    calls = ((e.caller, e.call) for e in call.chain() if e.call and e.caller and e.caller.function)
    parts = (("the call", _quote(at.function, e), _where(at, e, call.file)) for at, e in calls)
    steps = [" ".join(filter(None, each)) for each in parts]
    if not steps:
        return "the function itself"
    return steps[0] if len(steps) == 1 else f"{steps[-1]}, by way of {steps[0]},"


def _quote(function: Function | None, node: Node) -> str:
    part = node.written or node.range
    if function is None or part is None:
        return ""
    text = joined(function.text.code_in(part))
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[: _LONGEST_QUOTE - 3]}...'"


def _where(frame: CallContext, node: Node, own: SourceFile) -> str:
    assert frame.function
    if node.range is None:
        return f"in '{frame.function.name}'"
    file = "" if frame.file is own else f" of {frame.file.unit.source.path.name}"
    return f"on line {frame.function.text.position(node.range.start).line}{file}"
