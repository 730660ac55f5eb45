"""Follows pointers through a program to one function, its *subject*.

Every chain of calls gets its own frames, so `step(a, b); step(b, a);` does not mix the two. Only
functions that can matter are read: the callers, the callees, and those that move pointers about.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable
from dataclasses import replace

from scoplens.points_to.contexts import CallContext, owner_of, storage
from scoplens.points_to.inert import InertFunctions
from scoplens.points_to.pointees import (
    ANYWHERE,
    FunctionCode,
    Made,
    MemoryLocation,
    PointerValue,
    PointsToGraph,
    Root,
    VariableRoot,
)
from scoplens.points_to.sources import CannotFollow, GlobalName, ProgramSources, SourceFile
from scoplens.points_to.unseen import is_called_in_a_parameter, unseen_calls
from scoplens.points_to.variations import Variation
from scoplens.syntax.nodes import TRANSPARENT, Node, NodeKind, StorageClass, Variable
from scoplens.syntax.tree import Function

MOST_FUNCTIONS = 160
MOST_FRAMES = 1500
MOST_WORK = 200_000

NAMED_PLACES = (NodeKind.REFERENCE, NodeKind.SUBSCRIPT, NodeKind.MEMBER, NodeKind.ARROW)

_TESTS = ("<", ">", "<=", ">=", "==", "!=", "&&", "||", "!")


class PointerFlow(ABC):
    """A subclass says what code that is not followed may do."""

    def __init__(self, sources: ProgramSources, subject: str, memory: PointsToGraph) -> None:
        self._sources = sources
        self._subject = GlobalName(subject, sources.own, is_function=True)
        self._wanted: set[GlobalName] = set()
        self._traced: set[GlobalName] = set()
        self._wanted_names: set[str] = set()
        self._read: set[GlobalName] = set()
        self._frames: dict[tuple[CallContext | None, Node | None, GlobalName], CallContext] = {}
        self._initialisers: list[tuple[CallContext, Node]] = []
        self._results = 0
        self._files: set[SourceFile] = set()
        self._globals: set[Root] = set()
        self._loaded: set[Root] = set()
        self._inert = InertFunctions(sources)
        self.memory = memory

    def calls(self) -> list[CallContext]:
        """Each way in which the subject is reached, from outside the project too."""
        self._want(self._subject)
        self._want_users(self._subject)
        state = None
        while state != (state := self._state()):
            self._run()
        return [frame for frame in self._frames.values() if frame.subject is frame]

    @abstractmethod
    def _open(self, wanted: GlobalName) -> None:
        """Allows for its uses in code that is not followed."""

    @abstractmethod
    def _on_load(self, root: Root) -> None:
        """Notes that a pointer is read from there, and has those followed that may store one."""

    @abstractmethod
    def _call(self, frame: CallContext, call: Node) -> set[PointerValue]: ...

    @abstractmethod
    def _not_understood(self, frame: CallContext, node: Node) -> set[PointerValue]: ...

    @abstractmethod
    def _store(
        self, frame: CallContext, place: MemoryLocation, values: set[PointerValue]
    ) -> None: ...

    @abstractmethod
    def _initialise(self, frame: CallContext, place: MemoryLocation, node: Node) -> None: ...

    @abstractmethod
    def _touch(
        self, frame: CallContext, node: Node, pointers: Iterable[PointerValue], *, writes: bool
    ) -> None: ...

    @abstractmethod
    def _lose(self, values: Iterable[PointerValue]) -> None:
        """Any pointer in the memory that they lead to may now point anywhere."""

    def _run(self) -> None:
        for file_scope, declarator in list(self._initialisers):
            self._value(file_scope, declarator)
        for frame in list(self._frames.values()):
            if frame.function:
                self._value(frame, frame.function.body)
                self._run_other_builds(frame, frame.function)
        # Code that has not been read may reach, through a global, memory that matters here.
        for root in self.memory.holders():
            owner = owner_of(root)
            is_new = owner is not None and owner not in self._wanted
            if is_new and not self._loaded.isdisjoint(self.memory.reached_from([root])):
                self._on_load(root)
        for root in self._globals.union(self.memory.holders()):
            if isinstance(root, VariableRoot) and root.variable.storage is StorageClass.GLOBAL:
                for file in [root.file] if root.file else list(self._files):
                    self._vary(MemoryLocation(root), root.variable, file, file.variations.anywhere)

    def _run_other_builds(self, frame: CallContext, function: Function) -> None:
        variations = frame.file.variations
        own = variations.in_function(function)
        # A build with another definition of the subject has none of the code in question.
        is_replaced = frame.subject is not frame and variations.is_replaced(function.name)
        if is_replaced:
            self._lose(PointerValue(storage(frame, each)) for each in function.parameters)
        if is_replaced or any(each.returns for each in own):
            self._give_back(frame, {ANYWHERE, replace(ANYWHERE, is_copy=True)})
        for node in function.definition.find(NodeKind.VARIABLE) if own else ():
            if node.variable:
                self._vary(storage(frame, node.variable), node.variable, frame.file, own)

    def _vary(
        self, place: MemoryLocation, variable: Variable, file: SourceFile, code: list[Variation]
    ) -> None:
        if not code or variable.type.is_arithmetic:
            return
        variation = self._inert.moving(file, code, variable.name)
        if not variation.named:
            return
        if variable.type.is_pointer and variable.name not in variation.changed:
            self._lose(self.memory.load(place, is_pointer=False))
        else:
            self._lose([PointerValue(place)])

    def _give_back(self, frame: CallContext, values: set[PointerValue]) -> None:
        before = len(frame.results)
        frame.results |= unbased(values) if frame.subject is frame else values
        self._results += len(frame.results) - before

    def _state(self) -> tuple[int, ...]:
        return (
            self.memory.size,
            self._results,
            len(self._frames),
            len(self._wanted),
            len(self._loaded),
        )

    def _want(self, wanted: GlobalName) -> None:
        """Has a global followed with all that uses it, or a function wherever a call is met."""
        if wanted in self._wanted:
            return
        name, seeing = wanted.name, self._sources.seeing(wanted)
        self._wanted.add(wanted)
        self._wanted_names.add(name)
        self._files.update(seeing.files)
        for file in seeing.files:
            require_one_name(file, name)
            if wanted.is_function:
                _require_seen_calls(file, name)
            elif file.outline.find(name):
                self._initialisers += ((CallContext(file, None), e) for e in file.declarators(name))
        self._open(wanted)
        if not wanted.is_function:
            self._want_users(wanted)

    def _want_users(self, used: GlobalName) -> None:
        if used not in self._traced:
            self._traced.add(used)
            for user in self._sources.users(used):
                self._want(user)

    def _frame(
        self, caller: CallContext | None, call: Node | None, callee: GlobalName
    ) -> CallContext:
        if (caller, call, callee) in self._frames:
            return self._frames[caller, call, callee]
        file, name = callee.file, callee.name
        assert file
        for active in caller.chain() if caller else ():
            # A caller that the subject calls back needs a frame within the subject's.
            same_side = caller is not None and active.subject is caller.subject
            if same_side and active.file is file and active.function is file.function(name):
                return active
        if len(self._read | {callee}) > MOST_FUNCTIONS or len(self._frames) >= MOST_FRAMES:
            raise CannotFollow("too many functions take part in them")
        if (function := file.function(name)) is None:
            raise CannotFollow(f"'{name}' could not be read")
        if callee not in self._read:
            self._require_plain(file, function)
            self._read.add(callee)
            self._files.add(file)
        frame = CallContext(file, function, caller, call, caller.subject if caller else None)
        frame.subject = frame if callee == self._subject else frame.subject
        self._frames[caller, call, callee] = frame
        return frame

    def _require_plain(self, file: SourceFile, function: Function) -> None:
        _require_no_unseen_call(file, function, file.functions)

    def _value(self, frame: CallContext, node: Node) -> set[PointerValue]:
        """Runs a statement or an expression, and gives the pointers that it may yield."""
        children = node.children
        if node.target:
            return self._assign(frame, node)
        match node.kind:
            case NodeKind.LOAD:
                return self._load(frame, children[0])
            case NodeKind.DECAY:
                return self._places(frame, children[0])
            case NodeKind.UNARY if node.name == "&":
                lvalue, places = children[0].bare, self._places(frame, children[0])
                is_member = lvalue.kind in (NodeKind.MEMBER, NodeKind.ARROW)
                if is_member and lvalue.type and not lvalue.type.is_array:
                    return {replace(each, is_lone=True) for each in places}
                return places
            case NodeKind.FUNCTION_NAME:
                return self._places(frame, node)
            case NodeKind.MEMBER:  # of a structure that a call returns
                return self._load(frame, node)
            case NodeKind.VARIABLE if node.variable and children:
                self._initialise(frame, storage(frame, node.variable), children[0])
                return set()
            case NodeKind.CALL:
                return self._call(frame, node)
            case NodeKind.ASSEMBLY | NodeKind.OTHER:
                return self._not_understood(frame, node)
            case NodeKind.SIZEOF | NodeKind.FUNCTION:
                return set()
        operands = [self._value(frame, child) for child in children]
        values = set().union(*operands)
        if node.kind is NodeKind.RETURN:
            self._give_back(frame, values)
        elif node.kind in (NodeKind.UNARY, NodeKind.BINARY) and node.name in _TESTS:
            return set()
        elif node.kind is NodeKind.BINARY and node.name == ",":
            return operands[1]
        elif node.kind is NodeKind.BINARY and node.name == "-" and is_pointer(children[1]):
            return set()
        elif node.kind is NodeKind.BINARY and node.name in ("+", "-"):
            return {value.moved() for value in values}
        elif node.kind is NodeKind.CONDITIONAL:
            return operands[1] | operands[2]
        return {ANYWHERE} if not values and _hides_pointer(node) else values

    def _places(self, frame: CallContext, node: Node) -> set[PointerValue]:
        """Pointers to what an lvalue designates."""
        return {
            replace(pointer, place=pointer.place.member(*members), is_lone=False)
            if members
            else pointer
            for pointer, members in self._locate(frame, node)
        }

    def _locate(self, frame: CallContext, node: Node) -> list[tuple[PointerValue, tuple[str, ...]]]:
        """The pointers or variables that an lvalue starts from, and the members that it names."""
        children = node.children
        match node.kind:
            case NodeKind.REFERENCE if node.variable:
                if node.variable.storage is StorageClass.GLOBAL:
                    require_one_name(frame.file, node.name)
                    self._globals.add(storage(frame, node.variable).root)
                return [(PointerValue(storage(frame, node.variable)), ())]
            case NodeKind.FUNCTION_NAME:
                require_one_name(frame.file, node.name)
                return [(PointerValue(MemoryLocation(FunctionCode(node.name, frame.file))), ())]
            case NodeKind.STRING:
                return [(PointerValue(MemoryLocation(Made(node))), ())]
            case NodeKind.COMPOUND_LITERAL:
                place = MemoryLocation(Made((frame, node)))
                self._initialise(frame, place, children[0])
                return [(PointerValue(place), ())]
            case NodeKind.MEMBER:
                found = self._locate(frame, children[0])
                return [(pointer, (*members, node.name)) for pointer, members in found]
            case NodeKind.ARROW:
                return [(pointer, (node.name,)) for pointer in self._value(frame, children[0])]
            case NodeKind.SUBSCRIPT:
                base, index = children if is_pointer(children[0]) else children[::-1]
                self._value(frame, index)
                if base.kind is NodeKind.DECAY:
                    return self._locate(frame, base.children[0])
                stays = (index.bare.kind, index.bare.name) == (NodeKind.CONSTANT, "0")
                return [(each if stays else each.moved(), ()) for each in self._value(frame, base)]
            case NodeKind.UNARY if node.name == "*":
                return [(pointer, ()) for pointer in self._value(frame, children[0])]
            case NodeKind.PARENTHESES | NodeKind.UNARY | NodeKind.OTHER:
                return [found for child in children for found in self._locate(frame, child)]
        return [(replace(value, is_copy=False), ()) for value in self._value(frame, node)]

    def _access(self, frame: CallContext, lvalue: Node, *, writes: bool) -> set[MemoryLocation]:
        located = self._locate(frame, lvalue)
        self._touch(frame, lvalue, (pointer for pointer, _ in located), writes=writes)
        return {pointer.place.member(*members) for pointer, members in located}

    def _load(self, frame: CallContext, lvalue: Node) -> set[PointerValue]:
        places = self._access(frame, lvalue, writes=False)
        if lvalue.type is None or lvalue.type.is_arithmetic:
            return set()
        if not lvalue.type.is_pointer:
            return {PointerValue(place, is_copy=True) for place in places}
        return self._held(frame, places)

    def _held(self, frame: CallContext, places: Iterable[MemoryLocation]) -> set[PointerValue]:
        values: set[PointerValue] = set()
        for place in places:
            named = _parameter_at(place, frame.subject)
            held = self.memory.load(place)
            if self.memory.work > MOST_WORK:
                raise CannotFollow("their pointers take too many ways through the program")
            values |= {replace(v, based_on=v.based_on | named) for v in held} if named else held
        return values

    def _assign(self, frame: CallContext, node: Node) -> set[PointerValue]:
        values = self._value(frame, node.children[1]) if node.kind is NodeKind.ASSIGNMENT else set()
        places = self._access(frame, node.children[0], writes=True)
        if node.name != "=":
            values = {value.moved() for value in self._load(frame, node.children[0])}
        for place in places:
            self._store(frame, place, values)
            if any(map(frame.file.outline.is_in_union, place.members)):
                self._store_number(place, node)
        return values

    def _store_number(self, place: MemoryLocation, node: Node) -> None:
        """Another member of a union may read an integer as a pointer."""
        is_wide = node.type and node.type.is_integer and "long" in node.type.unqualified
        if is_wide and not _is_constant(node.children[-1] if node.target else node):
            self.memory.store(place, [ANYWHERE])

    def _bind(self, callee: CallContext, arguments: list[set[PointerValue]]) -> None:
        parameters = callee.function.parameters if callee.function else ()
        for parameter, values in zip(parameters, arguments, strict=False):
            passed = unbased(values) if callee.subject is callee else values
            self.memory.store(storage(callee, parameter), passed)


def require_one_name(file: SourceFile, name: str) -> None:
    if name in file.aliased:
        raise CannotFollow(f"an attribute gives '{name}' a second name")


def library_name(file: SourceFile, callee: str) -> str:
    """Empty for a user's function, whose `strdup` may well return what it is given."""
    name = callee.removeprefix("__builtin_")
    return name if name != callee or name in file.library.declared else ""


def unbased(values: set[PointerValue]) -> set[PointerValue]:
    return {value.unbased() for value in values}


def _parameter_at(place: MemoryLocation, subject: CallContext | None) -> set[str]:
    match place.root:
        case VariableRoot(variable, frame) if (
            frame is subject and variable.storage is StorageClass.PARAMETER
        ):
            return {variable.name}
    return set()


def is_pointer(node: Node) -> bool:
    return node.type is not None and node.type.is_pointer


def _hides_pointer(node: Node) -> bool:
    """Whether it makes a pointer out of an integer."""
    if not is_pointer(node) or node.kind not in TRANSPARENT:
        return False
    operand = node.children[0] if node.children else node
    return not (is_pointer(operand) or _is_constant(operand))


def _is_constant(node: Node) -> bool:
    return not any(node.find(NodeKind.REFERENCE, NodeKind.CALL))


def may_hold_pointers(node: Node) -> bool:
    while node.kind in TRANSPARENT:
        node = node.children[0]
    return node.type is None or not node.type.leads_only_to_numbers


def may_move_pointers(call: Node) -> bool:
    """If not, a callee can only keep a pointer in a global, and is followed once that is read."""
    yields_number = call.type is not None and (
        call.type.is_arithmetic or call.type.resolved == "void"
    )
    return not yields_number or any(map(may_hold_pointers, call.children[1:]))


def _require_seen_calls(file: SourceFile, name: str) -> None:
    if is_called_in_a_parameter(file.unit, [name]):
        raise CannotFollow("the size of an array parameter may call it")
    for user in file.outline.users(name)[:MOST_FUNCTIONS]:
        if user.is_function and (function := file.function(user.name)):
            _require_no_unseen_call(file, function, {name})


def _require_no_unseen_call(file: SourceFile, function: Function, among: Container[str]) -> None:
    if callee := next(unseen_calls(function, file.outline, among), None):
        where = f"an attribute or an array's size in '{function.name}'"
        raise CannotFollow(f"{where} may call '{callee}'")
