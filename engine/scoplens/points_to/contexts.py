"""One call of a function, by one chain of calls, and where its variables lie."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.points_to.pointees import (
    MemoryLocation,
    PointerValue,
    Root,
    VariableRoot,
)
from scoplens.points_to.sources import GlobalName, SourceFile
from scoplens.syntax.nodes import Node, StorageClass, Variable
from scoplens.syntax.tree import Function


@dataclass(frozen=True, slots=True)
class PointerAccess:
    """A read or a write, somewhere in what `pointer` points to."""

    pointer: PointerValue
    writes: bool


@dataclass(eq=False, slots=True)
class CallContext:
    file: SourceFile
    function: Function | None
    """None for the initialisers of globals."""
    caller: CallContext | None = None
    call: Node | None = None
    subject: CallContext | None = None
    """The call of the function under study that this one is, or runs within."""
    results: set[PointerValue] = field(default_factory=set)
    touches: dict[PointerAccess, tuple[CallContext, Node]] = field(default_factory=dict)
    """For a subject: all that it and its callees touch, with an expression that does so."""

    def chain(self) -> list[CallContext]:
        """This frame, its caller, and so on."""
        return [self, *self.caller.chain()] if self.caller else [self]


def storage(frame: CallContext, variable: Variable) -> MemoryLocation:
    if variable.storage not in (StorageClass.GLOBAL, StorageClass.STATIC):
        return MemoryLocation(VariableRoot(variable, frame))
    is_own = variable.storage is StorageClass.STATIC or variable.name in frame.file.outline.statics
    return MemoryLocation(VariableRoot(variable, None, frame.file if is_own else None))


def global_at(root: Root) -> GlobalName | None:
    if isinstance(root, VariableRoot) and root.variable.storage is StorageClass.GLOBAL:
        return GlobalName(root.variable.name, root.file, is_function=False)
    return None


def owner_of(root: Root) -> GlobalName | None:
    """A global itself, or the function that has a `static` variable."""
    if isinstance(root, VariableRoot) and root.variable.storage is StorageClass.STATIC:
        return GlobalName(root.variable.function, root.file, is_function=True)
    return global_at(root)
