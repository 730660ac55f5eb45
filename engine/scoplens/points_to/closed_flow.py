"""Follows pointers so that none is missed, for a project that holds every caller.

Wherever a pointer is lost from sight, what it points to has *escaped*: any pointer that is read
from there may point anywhere. So any call may be left unfollowed, at the price of its arguments.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache

from scoplens.points_to.contexts import CallContext, global_at, owner_of, storage
from scoplens.points_to.pointees import (
    ANYWHERE,
    Anywhere,
    Made,
    MemoryLocation,
    PointerValue,
    PointsToGraph,
    Root,
)
from scoplens.points_to.pointer_flow import (
    NAMED_PLACES,
    PointerFlow,
    library_name,
    may_move_pointers,
    require_one_name,
)
from scoplens.points_to.sources import CannotFollow, GlobalName, ProgramSources, SourceFile
from scoplens.points_to.unseen import may_run_size
from scoplens.project.index import index_of
from scoplens.syntax.c_types import Type
from scoplens.syntax.nodes import TRANSPARENT, Node, NodeKind
from scoplens.syntax.outline import RecordType
from scoplens.syntax.tokens import decode
from scoplens.syntax.tree import Function
from scoplens.syntax.written import Sort, is_member, read_written
from scoplens.toolchain.compiling import preprocess

_ALLOCATORS = ("malloc", "calloc", "aligned_alloc", "memalign", "valloc", "alloca")
_RETURN_THE_FIRST = ("memset", "assume_aligned")
_RUNS_UNCALLED = frozenset(("Constructor", "Destructor", "Used", "Section", "Weak"))
_TYPEDEF = re.compile(r"\btypedef\s+(struct\s+\w+)\s+(\w+)\s*;")
_CODE_IN_SIZE = re.compile(r"\[.*(?:(?<!sizeof)(?<=\w)\(|(?<![<>=!])=(?!=)|\+\+|--)")


class _ClosedGraph(PointsToGraph):
    def __init__(self, on_load: Callable[[Root], None]) -> None:
        """Members with different names are apart, since `view` holds each place to one type."""
        super().__init__(lambda _first, _second: True, on_load)
        self._escaped: set[Root] = {Anywhere()}
        self._views: dict[MemoryLocation, object] = {}

    def store(self, place: MemoryLocation, values: Iterable[PointerValue]) -> None:
        if place.root in self._escaped:
            self.escape(values)
        else:
            super().store(place, values)

    def escape(self, values: Iterable[PointerValue]) -> None:
        if new := [each.place.root for each in values if each.place.root not in self._escaped]:
            before = len(self._escaped)
            self._escaped.update(self.reached_from(new))
            self.size += len(self._escaped) - before

    def view(self, place: MemoryLocation, layout: object) -> None:
        """Memory that is used as two types escapes, as after `(struct derived *)&d->base`."""
        if self._views.setdefault(place, layout) != layout:
            self.escape([PointerValue(place)])

    def _stored_unseen(self, place: MemoryLocation) -> list[PointerValue]:
        return [ANYWHERE] if place.root in self._escaped else []


class ClosedFlow(PointerFlow):
    """Unless `is_thorough`, it follows only the callers and the callees that return a pointer."""

    memory: _ClosedGraph

    def __init__(self, sources: ProgramSources, subject: str, *, is_thorough: bool) -> None:
        super().__init__(sources, subject, _ClosedGraph(self._on_load))
        self.values: dict[Node, dict[CallContext, set[PointerValue]]] = {}
        """Those of some of the subject's expressions, in each of its calls."""
        self.has_skipped = False
        """Whether a thorough one would follow more."""
        self._is_thorough = is_thorough
        self._exposed: set[GlobalName] = set()
        self._outer: set[CallContext] = set()
        self._unused: set[CallContext] = set()
        self._layout = cache(self._find_layout)
        self._typedefs = cache(_typedefs)

    def is_one_object(self, root: Root) -> bool:
        """Whether no other root is the same memory, as a symbol of the linker's may be."""
        if (variable := global_at(root)) is None:
            return not isinstance(root, Anywhere)
        seeing = self._sources.seeing(variable)
        for file in seeing.files:
            require_one_name(file, variable.name)
        declared = (each for file in seeing.files for each in file.declarators(variable.name))
        return not seeing.unread and any(e.specifier != "extern" or e.children for e in declared)

    def is_made(self, call: CallContext) -> bool:
        """Whether the program may make it: whether it does not start in an unused function."""
        start = call.chain()[-1]
        return start in self._outer or start not in self._unused

    def _state(self) -> tuple[int, ...]:
        return *super()._state(), len(self._exposed)

    def _run(self) -> None:
        super()._run()
        for function in sorted(self._exposed & self._wanted, key=lambda each: each.name):
            self._enter_from_outside(None, None, function)
        for frame in self._outer:
            self.memory.escape(frame.results)

    def _on_load(self, root: Root) -> None:
        if not isinstance(root, Anywhere):
            self._loaded.add(root)
        if owner := owner_of(root):
            if owner.is_function or (self._sources.is_closed(owner) and self.is_one_object(root)):
                self._want(owner)
            else:
                self.memory.escape([PointerValue(MemoryLocation(root))])

    def _want(self, wanted: GlobalName) -> None:
        """A function is not entered from outside, so its callers must lead to it."""
        super()._want(wanted)
        self._want_users(wanted)

    def _open(self, wanted: GlobalName) -> None:
        seeing, name = self._sources.seeing(wanted), wanted.name
        is_open = bool(seeing.unread) or not self._sources.is_closed(wanted)
        if not wanted.is_function:
            if is_open:
                raise CannotFollow(f"not every use of '{name}' can be read")
            return
        function = wanted.file.function(name) if wanted.file else None
        declarations = (function.definition, *function.prototypes) if function else ()
        is_unused = all(each == wanted for each in self._sources.users(wanted))
        if (
            is_open
            or name == "main"
            or any(each.attributes & _RUNS_UNCALLED for each in declarations)
            or (is_unused and not index_of(self._sources.own.unit).programs)
            or any(_has_uncompiled_use(file, name) for file in seeing.files)
            or self._sources.varies_in(wanted)
        ):
            self._enter_from_outside(None, None, wanted)
        elif is_unused:
            # It never runs, so it is given no pointers. Its own still count.
            self._unused.add(self._frame(None, None, wanted))

    def _enter_from_outside(
        self, caller: CallContext | None, call: Node | None, callee: GlobalName
    ) -> CallContext:
        frame = self._frame(caller, call, callee)
        self._outer.add(frame)
        for parameter in frame.function.parameters if frame.function else ():
            self.memory.store(storage(frame, parameter), [ANYWHERE])
        return frame

    def _lose(self, values: Iterable[PointerValue]) -> None:
        self.memory.escape(values)

    def _require_plain(self, file: SourceFile, function: Function) -> None:
        super()._require_plain(file, function)
        for node in function.definition.walk():
            is_measured = may_run_size(node) and node.has_side_effects()
            is_sized = node.type is not None and _CODE_IN_SIZE.search(node.type.spelling)
            if is_measured or is_sized or "Cleanup" in node.attributes:
                raise CannotFollow(f"'{function.name}' has code outside its expressions")

    def _value(self, frame: CallContext, node: Node) -> set[PointerValue]:
        values, type_ = super()._value(frame, node), node.type
        if type_ is None or node.kind in (NodeKind.ASSEMBLY, NodeKind.OTHER):
            return values
        if type_.is_pointer:
            operand = node.children[0] if node.kind in TRANSPARENT else node
            if not (operand.type and operand.type.is_pointer):
                values = set() if _is_null(operand) else {ANYWHERE}
            if frame.subject is frame and node in self.values:
                self.values[node].setdefault(frame, set()).update(values)
        elif values and not type_.is_function and self._layout(frame.file, type_) is None:
            # A pointer becomes a number.
            self.memory.escape(values if type_.resolved != "void" else ())
            return set()
        return values

    def _not_understood(self, frame: CallContext, node: Node) -> set[PointerValue]:
        for child in node.children:
            is_lvalue = child.kind is not NodeKind.LOAD and _is_lvalue(child)
            self.memory.escape((self._places if is_lvalue else self._value)(frame, child))
        return self._unknown_result(frame, node)

    def _unknown_result(self, frame: CallContext, node: Node) -> set[PointerValue]:
        if node.type is None or node.type.is_arithmetic:
            return set()
        return {PointerValue(ANYWHERE.place, is_copy=not node.type.is_pointer)}

    def _locate(self, frame: CallContext, node: Node) -> list[tuple[PointerValue, tuple[str, ...]]]:
        if node.kind is NodeKind.OTHER:
            self._not_understood(frame, node)
            return [(ANYWHERE, ())]
        found = super()._locate(frame, node)
        if node.kind is NodeKind.FUNCTION_NAME:
            self._exposed.update(self._sources.definitions(frame.file, node.name)[0])
        elif node.kind in (NodeKind.MEMBER, NodeKind.ARROW):
            whole, part = (self._layout(frame.file, e.type, True) for e in (node.children[0], node))
            part = None if node.type and "*" in node.type.resolved else part
            for pointer, members in found:
                self.memory.view(pointer.place.member(*members[:-1]), whole)
                self.memory.view(pointer.place.member(*members), part)
            if whole is None:
                self.memory.escape(pointer for pointer, _ in found)
                found.append((ANYWHERE, ()))
        return found

    def _load(self, frame: CallContext, lvalue: Node) -> set[PointerValue]:
        type_ = lvalue.type
        if type_ and type_.is_pointer:
            return super()._load(frame, lvalue)
        places, layout = self._access(frame, lvalue, writes=False), self._layout(frame.file, type_)
        for place in places:
            if layout:
                self.memory.view(place, layout)
            else:
                # It may be the bytes of a pointer.
                self.memory.escape(self.memory.load(place, is_pointer=False))
        return {PointerValue(place, is_copy=True) for place in places if layout}

    def _assign(self, frame: CallContext, node: Node) -> set[PointerValue]:
        values, target = super()._assign(frame, node), node.children[0]
        if not (target.type and target.type.is_pointer):
            layout = self._layout(frame.file, target.type)
            for place in self._access(frame, target, writes=True):
                if layout:
                    self.memory.view(place, layout)
                else:
                    self.memory.store(place, [ANYWHERE])
        return values

    def _store(self, frame: CallContext, place: MemoryLocation, values: set[PointerValue]) -> None:
        self.memory.store(place, [each.unbased() for each in values])

    def _initialise(self, frame: CallContext, place: MemoryLocation, node: Node) -> None:
        type_, layout = node.type, self._layout(frame.file, node.type)
        if layout:
            self.memory.view(place, layout)
        if node.kind is not NodeKind.INITIALIZERS:
            is_number = not (layout or (type_ and type_.is_pointer) or _is_null(node))
            self._store(
                frame, place, self._value(frame, node) | ({ANYWHERE} if is_number else set())
            )
        elif layout and len(layout.members) == len(node.children) and all(layout.members):
            for member, child in zip(layout.members, node.children, strict=True):
                self._initialise(frame, place.member(member), child)
        else:
            if not (type_ and (type_.is_array or type_.is_pointer)):
                self.memory.escape([PointerValue(place)])
            for child in node.children:
                self._initialise(frame, place, child)

    def _call(self, frame: CallContext, call: Node) -> set[PointerValue]:
        name, passed = call.callee, call.children[1:]
        if name is None:
            self._value(frame, call.children[0])
        else:
            require_one_name(frame.file, name)
        arguments = [self._value(frame, each) for each in passed]
        is_in_structure = any(value.place.members for each in arguments for value in each)
        is_telling = may_move_pointers(call) or is_in_structure
        is_needed = is_telling and (self._is_thorough or bool(call.type and call.type.is_pointer))
        is_library = name is not None and bool(library_name(frame.file, name))
        definitions, is_complete = list[GlobalName](), False
        if name and (is_needed or is_library or name in self._wanted_names):
            definitions, is_complete = self._sources.definitions(frame.file, name)
            is_complete = is_complete or self._is_in_program(frame, definitions)
        if (
            name
            and not definitions
            and (known := self._modelled(frame, call, arguments)) is not None
        ):
            return known
        results: set[PointerValue] = set()
        for definition in definitions:
            if is_needed or definition in self._wanted:
                results |= self._follow(self._frame(frame, call, definition), passed, arguments)
            else:
                is_complete = False
        if not is_complete:
            self.has_skipped |= is_telling and not is_needed and not is_library
            self.memory.escape(value for each in arguments for value in each)
            results |= self._unknown_result(frame, call)
        return results

    def _is_in_program(self, frame: CallContext, definitions: list[GlobalName]) -> bool:
        """Whether the only definition is linked, since the calls start from its file's `main`."""
        start = frame.chain()[-1]
        if len(definitions) != 1 or not start.function or start.function.name != "main":
            return False
        name = definitions[0].name
        is_only = len(index_of(self._sources.own.unit).definitions(name)) == 1
        return is_only and definitions[0].file is start.file and start.file.keeps(name)

    def _follow(
        self, callee: CallContext, passed: tuple[Node, ...], arguments: list[set[PointerValue]]
    ) -> set[PointerValue]:
        """Without a prototype, the arguments need not fit the parameters."""
        assert callee.function
        parameters = callee.function.parameters
        self._bind(callee, arguments)
        self.memory.escape(value for each in arguments[len(parameters) :] for value in each)
        for at, parameter in enumerate(parameters):
            given = passed[at].type if at < len(passed) else None
            if parameter.type.is_pointer and not (given and given.is_pointer):
                self.memory.store(storage(callee, parameter), [ANYWHERE])
        return callee.results

    def _modelled(
        self, frame: CallContext, call: Node, arguments: list[set[PointerValue]]
    ) -> set[PointerValue] | None:
        """The results of a function of the library, if all that it does to pointers is known."""
        name = library_name(frame.file, call.callee or "")
        new = {PointerValue(MemoryLocation(Made((frame, call))))}
        if name in _ALLOCATORS:
            return new
        if name == "free":
            return set()
        if name == "realloc" and arguments:
            return new | arguments[0]
        if name in _RETURN_THE_FIRST and arguments:
            return arguments[0]
        if name == "posix_memalign" and arguments:
            for each in arguments[0]:
                self.memory.store(each.place, new)
            return set()
        if call.type and call.type.is_pointer and frame.file.allocates(call.callee or ""):
            self.memory.escape([*new, *(value for each in arguments for value in each)])
            return new
        return None

    def _touch(
        self, frame: CallContext, node: Node, pointers: Iterable[PointerValue], *, writes: bool
    ) -> None:
        """What a loop touches is known better from its SCoP."""

    def _find_layout(
        self, file: SourceFile, type_: Type | None, is_base: bool = False
    ) -> RecordType | None:
        """The one structure of that name. With `is_base`, the type may be derived from it."""
        if type_ is None or type_.is_arithmetic:
            return None
        name = re.split(r"[*\[(]", type_.unqualified)[0].strip() if is_base else type_.unqualified
        names = {name, self._typedefs(file).get(name, name)}
        found = [each for each in file.outline.records if names.intersection(each.names)]
        return found[0] if len(found) == 1 and not found[0].is_union else None


def _typedefs(file: SourceFile) -> dict[str, str]:
    """As in `typedef struct layer layer;`. A name that has two meanings has none."""
    found: dict[str, str] = {}
    for tag, name in _TYPEDEF.findall(decode(preprocess(file.unit) or b"")):
        meaning = " ".join(tag.split())
        found[name] = meaning if found.get(name, meaning) == meaning else ""
    return found


def _has_uncompiled_use(file: SourceFile, name: str) -> bool:
    """As in an `assert` under `NDEBUG`."""
    source = file.unit.source
    for written in read_written(file.unit.workspace, source.text).definitions:
        if written.sort is Sort.FUNCTION and name in written.mentions:
            body = written.body
            uses = sum(e.text == name and not is_member(body, at) for at, e in enumerate(body))
            function = file.function(written.name) if written.name in file.functions else None
            named = function.body.find(NodeKind.FUNCTION_NAME) if function else ()
            if uses > sum(each.name == name for each in named):
                return True
    return False


def _is_null(node: Node) -> bool:
    while node.kind in TRANSPARENT:
        node = node.children[0]
    return node.kind is NodeKind.CONSTANT and node.name in ("0", "")


def _is_lvalue(node: Node) -> bool:
    while node.kind is NodeKind.PARENTHESES:
        node = node.children[0]
    return node.kind in (*NAMED_PLACES, NodeKind.COMPOUND_LITERAL) or node.is_unary("*")
