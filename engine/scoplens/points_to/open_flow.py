"""Lists what each call of a function may touch, in a project that other code may call into.

Pointers from outside are taken to be apart, and a library to do only what libraries usually do.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from scoplens.points_to.contexts import CallContext, PointerAccess, global_at, storage
from scoplens.points_to.pointees import (
    ANYWHERE,
    Anywhere,
    Beyond,
    FunctionCode,
    Made,
    MemoryLocation,
    PointerValue,
    PointsToGraph,
    Root,
    VariableRoot,
)
from scoplens.points_to.pointer_flow import (
    NAMED_PLACES,
    PointerFlow,
    is_pointer,
    library_name,
    may_hold_pointers,
    may_move_pointers,
    unbased,
)
from scoplens.points_to.sources import GlobalName, ProgramSources
from scoplens.points_to.unseen import allocates
from scoplens.points_to.variations import joined
from scoplens.syntax.nodes import Node, NodeKind, StorageClass
from scoplens.syntax.tree import Function

_ALLOCATORS = ("malloc", "calloc", "aligned_alloc", "alloca", "strdup", "strndup")
_STREAMS = ("stdin", "stdout", "stderr")
_COPIERS = ("memcpy", "memmove")


class OpenFlow(PointerFlow):
    def __init__(self, sources: ProgramSources, subject: str) -> None:
        super().__init__(sources, subject, PointsToGraph(self._are_apart, self._on_load))
        self.has_lost = False
        """Whether the code of another build may move any of the pointers."""

    def _run(self) -> None:
        super()._run()
        for giver in self._givers():
            self._want_users(giver)

    def _givers(self) -> list[GlobalName]:
        """The functions whose own arguments may lead to memory that the subject touches."""
        found = []
        touches = (each for frame in self._frames.values() for each in frame.touches)
        for root in dict.fromkeys(each.pointer.place.root for each in touches):
            while isinstance(root, Beyond):
                root = root.pointer.root
            if isinstance(root, VariableRoot) and root.variable.storage is StorageClass.PARAMETER:
                assert isinstance(root.frame, CallContext)
                found.append(GlobalName(root.variable.function, root.frame.file, is_function=True))
        return sorted((each for each in found if each in self._wanted), key=lambda e: e.name)

    def _are_apart(self, first: str, second: str) -> bool:
        outlines = (each.file.outline for each in self._read if each.file)
        having = [e for e in outlines if any({first, second} <= r.mentions for r in e.records)]
        return bool(having) and all(each.are_apart(first, second) for each in having)

    def _on_load(self, root: Root) -> None:
        if not isinstance(root, Anywhere):
            self._loaded.add(root)
        if (variable := global_at(root)) and variable.name not in _STREAMS:
            self._want(variable)

    def _open(self, wanted: GlobalName) -> None:
        if wanted.is_function:
            frame = self._enter_from_outside(None, None, wanted)
            if frame.function and self._sources.varies_in(wanted):
                self._lose(PointerValue(storage(frame, e)) for e in frame.function.parameters)

    def _lose(self, values: Iterable[PointerValue]) -> None:
        roots = self.memory.reached_from(each.place.root for each in values)
        for root in (each for each in roots if not isinstance(each, Anywhere)):
            self.has_lost = True
            self.memory.store(MemoryLocation(root), [ANYWHERE])

    def _run_other_builds(self, frame: CallContext, function: Function) -> None:
        """Within the subject, such code may also touch all that it names."""
        super()._run_other_builds(frame, function)
        named = joined(frame.file.variations.in_function(function)).named
        if not (frame.subject and named):
            return
        own = (each.variable for each in function.definition.find(NodeKind.VARIABLE))
        for root in [*(storage(frame, each).root for each in own if each), *self._globals]:
            if isinstance(root, VariableRoot) and root.variable.name in named:
                values = {PointerValue(MemoryLocation(root))}
                if root.variable.type.is_pointer:
                    values |= self._held(frame, [MemoryLocation(root)])
                self._touch_all(frame, function.body, values, writes=True)
        for name in sorted(named):
            for callee in self._sources.definitions(frame.file, name)[0]:
                self._enter_from_outside(frame, function.body, callee)

    def _enter_from_outside(
        self, caller: CallContext | None, call: Node | None, callee: GlobalName
    ) -> CallContext:
        frame = self._frame(caller, call, callee)
        for parameter in frame.function.parameters if frame.function else ():
            if parameter.type.is_pointer:
                place = storage(frame, parameter)
                self.memory.store(place, [PointerValue(place.beyond())])
        return frame

    def _not_understood(self, frame: CallContext, node: Node) -> set[PointerValue]:
        operands = [self._value(frame, child) for child in node.children]
        values = set().union(*operands)
        for child in node.children:
            if child.bare.kind in NAMED_PLACES:
                values |= self._load(frame, child.bare)
        self._touch_all(frame, node, values, writes=True)
        self._store_operands(frame, node, operands, values)
        is_hidden = not values or node.name in ("VAArgExpr", "AtomicExpr")
        return {ANYWHERE} if is_hidden and is_pointer(node) else values

    def _store_operands(
        self,
        frame: CallContext,
        node: Node,
        operands: list[set[PointerValue]],
        values: set[PointerValue],
    ) -> None:
        """An atomic operation, or assembly, may put what it is given into what it writes."""
        if node.name == "AtomicExpr" and operands:
            for pointer in operands[0]:
                self._store(frame, pointer.place, set().union(*operands[1:]))
        for child in node.children if node.kind is NodeKind.ASSEMBLY else ():
            if child.kind in NAMED_PLACES:
                for output in self._places(frame, child):
                    self._store(frame, output.place, values)

    def _store(self, frame: CallContext, place: MemoryLocation, values: set[PointerValue]) -> None:
        if not values:
            return
        holder = global_at(place.root)
        if holder and not self._wanted.isdisjoint(self._functions(values)):
            # Whatever uses the global may call the function.
            self._want(holder)
        # A pointer that outlives the subject's call is not based on the next call's parameters.
        owner = place.root.frame if isinstance(place.root, VariableRoot) else None
        stays = isinstance(owner, CallContext) and owner.subject is frame.subject
        self.memory.store(place, values if stays else unbased(values))

    def _initialise(
        self, frame: CallContext, place: MemoryLocation, node: Node, in_union: bool = False
    ) -> None:
        if node.kind is not NodeKind.INITIALIZERS:
            self._store(frame, place, self._value(frame, node))
            if in_union:
                self._store_number(place, node)
            return
        outline = frame.file.outline
        in_union |= node.type is not None and outline.is_union(node.type.unqualified)
        members = outline.members_of(node.type.unqualified) if node.type else None
        if members is None or len(members) != len(node.children):
            members = ("",) * len(node.children)
        for member, child in zip(members, node.children, strict=True):
            self._initialise(frame, place.member(member), child, in_union)

    def _call(self, frame: CallContext, call: Node) -> set[PointerValue]:
        targets = self._value(frame, call.children[0])
        arguments = [self._value(frame, argument) for argument in call.children[1:]]
        results: set[PointerValue] = set()
        is_needed = frame.subject is not None or may_move_pointers(call)
        for target in targets:
            code = target.place.root
            is_wanted = isinstance(code, FunctionCode) and code.name in self._wanted_names
            if isinstance(code, FunctionCode) and not (is_needed or is_wanted):
                # Its file need not be read, since it can do nothing to the pointers.
                if code.name not in frame.file.functions:
                    results |= self._call_outside(frame, call, arguments)
                continue
            definitions = self._functions({target})
            for definition in definitions:
                if is_needed or definition in self._wanted:
                    callee = self._frame(frame, call, definition)
                    self._bind(callee, arguments)
                    results |= callee.results
            if not definitions:
                results |= self._call_outside(frame, call, arguments)
        return results

    def _functions(self, values: set[PointerValue]) -> list[GlobalName]:
        """The definitions of those that they point to."""
        codes = [e for value in values if isinstance(e := value.place.root, FunctionCode)]
        return [
            each
            for code in sorted(codes, key=lambda code: code.name)
            for each in self._sources.definitions(code.file, code.name)[0]
        ]

    def _call_outside(
        self, frame: CallContext, call: Node, arguments: list[set[PointerValue]]
    ) -> set[PointerValue]:
        """A function outside the project may use, call, return and hand out what it is given."""
        name = library_name(frame.file, call.callee or "")
        made = MemoryLocation(Made(self._maker(frame, call)))
        given = set().union(*arguments)
        results = {PointerValue(made, is_copy=not is_pointer(call))}
        passed = list(zip(call.children[1:], arguments, strict=True))
        for argument, values in passed:
            is_constant = argument.type is not None and argument.type.points_to_const
            self._touch_all(frame, argument, values, writes=not is_constant)
            if name not in _ALLOCATORS and _may_return(call, argument):
                results |= values if name == "realloc" else values | self._stored_in(values)
            handed_out = self._handed_out(argument, passed) if name not in _COPIERS else set()
            for value in values:
                self._store(frame, value.place, handed_out)
                if not value.is_copy and not is_constant and may_hold_pointers(argument):
                    self.memory.store(value.place, [PointerValue(value.place.beyond())])
        if (name or call.callee) in _COPIERS and len(arguments) > 1:
            copies = {PointerValue(value.place, is_copy=True) for value in arguments[1]}
            for destination in arguments[0]:
                self.memory.store(destination.place, copies)
        for callback in self._functions(given):
            callee = self._enter_from_outside(frame, call, callback)
            self._bind(callee, [given] * len(arguments))
        return set() if call.type and call.type.is_arithmetic else results

    def _maker(self, frame: CallContext, call: Node) -> Hashable:
        """The results of one function may be one object, as in `f(get(), get())`."""
        if not call.callee or not is_pointer(call):
            return frame, call
        is_new = library_name(frame.file, call.callee) in (*_ALLOCATORS, "memalign", "mmap")
        is_new = is_new or allocates(frame.file.unit, call.callee)
        return (frame, call) if is_new else call.callee

    def _handed_out(
        self, output: Node, passed: list[tuple[Node, set[PointerValue]]]
    ) -> set[PointerValue]:
        """What a library may leave in a pointer that it is lent, as in `strtol(s, &end, 10)`."""
        lent = output.type.unqualified if output.type else ""
        found: set[PointerValue] = set()
        for argument, values in passed if lent.endswith("**") else ():
            spelled = argument.type.unqualified if argument.type else ""
            if spelled == lent[:-1]:
                found |= values
            elif not spelled.endswith("**"):
                found |= self._stored_in(values)
        return found

    def _stored_in(self, values: set[PointerValue]) -> set[PointerValue]:
        """The pointers that the program itself has put where these point."""
        return {
            held
            for value in values
            for held in self.memory.held_in(value.place)
            if not held.is_copy and held.place != value.place.beyond()
        }

    def _touch(
        self, frame: CallContext, node: Node, pointers: Iterable[PointerValue], *, writes: bool
    ) -> None:
        if frame.subject:
            for pointer in pointers:
                frame.subject.touches.setdefault(PointerAccess(pointer, writes), (frame, node))

    def _touch_all(
        self, frame: CallContext, node: Node, values: set[PointerValue], *, writes: bool
    ) -> None:
        """Notes a use of what the values point to, and of all that can be reached from there."""
        if not frame.subject:
            return
        self._touch(frame, node, (e.moved() for e in values if not e.is_copy), writes=writes)
        seen, waiting = set(values), list(values)
        while waiting:
            held = self.memory.held_in(waiting.pop().place) - seen
            self._touch(frame, node, (value for value in held if not value.is_copy), writes=True)
            seen |= held
            waiting += held


def _may_return(call: Node, argument: Node) -> bool:
    """A string that is passed in, such as a path, only comes back as a string."""
    types = [node.type.unqualified if node.type else "" for node in (call, argument)]
    return types[1] != "char *" or types[0] == "char *"
