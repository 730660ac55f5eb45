"""Follows pointers through a program to one function, and lists what each call of it may touch.

Every chain of calls gets its own frames, so `step(a, b); step(b, a);` does not mix the two. Only
functions that can matter are read: the callers, the callees, and those that move pointers about.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, field, replace

from scoplens.points_to.pointees import (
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
from scoplens.points_to.sources import CannotFollow, GlobalName, ProgramSources, SourceFile
from scoplens.points_to.unseen import allocates, is_called_in_a_parameter, unseen_calls
from scoplens.syntax.nodes import TRANSPARENT, Node, NodeKind, StorageClass, Variable
from scoplens.syntax.tree import Function

MOST_FUNCTIONS = 160
MOST_FRAMES = 1500
MOST_WORK = 200_000

_ALLOCATORS = ("malloc", "calloc", "aligned_alloc", "alloca", "strdup", "strndup")
_STREAMS = ("stdin", "stdout", "stderr")
_COPIERS = ("memcpy", "memmove")
_TESTS = ("<", ">", "<=", ">=", "==", "!=", "&&", "||", "!")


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


class PointerFlow:
    def __init__(self, sources: ProgramSources, subject: str) -> None:
        self._sources = sources
        self._subject = GlobalName(subject, sources.own, is_function=True)
        self._wanted: set[GlobalName] = set()
        self._traced: set[GlobalName] = set()
        self._wanted_names: set[str] = set()
        self._read: set[GlobalName] = set()
        self._frames: dict[tuple[CallContext | None, Node | None, GlobalName], CallContext] = {}
        self._initialisers: list[tuple[CallContext, Node]] = []
        self._results = 0
        self.memory = PointsToGraph(self._are_apart, self._on_load)

    def calls(self) -> list[CallContext]:
        """Each way in which the subject is reached, from outside the project too."""
        self._want(self._subject)
        self._want_users(self._subject)
        state = None
        while state != (state := self._state()):
            self._run()
            for giver in self._givers():
                self._want_users(giver)
        return [frame for frame in self._frames.values() if frame.subject is frame]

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

    def _run(self) -> None:
        for file_scope, declarator in list(self._initialisers):
            self._value(file_scope, declarator)
        for frame in list(self._frames.values()):
            if frame.function:
                self._value(frame, frame.function.body)

    def _state(self) -> tuple[int, ...]:
        return self.memory.size, self._results, len(self._frames), len(self._wanted)

    def _are_apart(self, first: str, second: str) -> bool:
        outlines = (each.file.outline for each in self._read if each.file)
        having = [e for e in outlines if any({first, second} <= r.mentions for r in e.records)]
        return bool(having) and all(each.are_apart(first, second) for each in having)

    def _on_load(self, root: Root) -> None:
        if (variable := global_at(root)) and variable.name not in _STREAMS:
            self._want(variable)

    def _want(self, wanted: GlobalName) -> None:
        """Has a global followed with all that uses it, or a function wherever a call is met."""
        if wanted in self._wanted:
            return
        name, seeing = wanted.name, self._sources.seeing(wanted)
        self._wanted.add(wanted)
        self._wanted_names.add(name)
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

    def _open(self, wanted: GlobalName) -> None:
        """Allows for its uses in code that is not followed."""
        if wanted.is_function:
            self._enter_from_outside(None, None, wanted)

    def _enter_from_outside(
        self, caller: CallContext | None, call: Node | None, callee: GlobalName
    ) -> CallContext:
        frame = self._frame(caller, call, callee)
        for parameter in frame.function.parameters if frame.function else ():
            if parameter.type.is_pointer:
                place = storage(frame, parameter)
                self.memory.store(place, [PointerValue(place.beyond())])
        return frame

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
            case NodeKind.SIZEOF | NodeKind.FUNCTION:
                return set()
        operands = [self._value(frame, child) for child in children]
        values = set().union(*operands)
        if node.kind is NodeKind.RETURN:
            before = len(frame.results)
            frame.results |= _unbased(values) if frame.subject is frame else values
            self._results += len(frame.results) - before
        elif node.kind in (NodeKind.UNARY, NodeKind.BINARY) and node.name in _TESTS:
            return set()
        elif node.kind is NodeKind.BINARY and node.name == ",":
            return operands[1]
        elif node.kind is NodeKind.BINARY and node.name == "-" and _is_pointer(children[1]):
            return set()
        elif node.kind is NodeKind.BINARY and node.name in ("+", "-"):
            return {value.moved() for value in values}
        elif node.kind is NodeKind.CONDITIONAL:
            return operands[1] | operands[2]
        elif node.kind in (NodeKind.ASSEMBLY, NodeKind.OTHER):
            for child in children:
                if child.bare.kind in (
                    NodeKind.REFERENCE,
                    NodeKind.SUBSCRIPT,
                    NodeKind.MEMBER,
                    NodeKind.ARROW,
                ):
                    values |= self._load(frame, child.bare)
            self._touch_all(frame, node, values, writes=True)
            self._store_operands(frame, node, operands, values)
        if _hides_pointer(node) and (not values or node.name in ("VAArgExpr", "AtomicExpr")):
            return {PointerValue(MemoryLocation(Anywhere()))}
        return values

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
            if child.kind in (
                NodeKind.REFERENCE,
                NodeKind.SUBSCRIPT,
                NodeKind.MEMBER,
                NodeKind.ARROW,
            ):
                for output in self._places(frame, child):
                    self._store(frame, output.place, values)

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
                base, index = children if _is_pointer(children[0]) else children[::-1]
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
            self.memory.store(place, [PointerValue(MemoryLocation(Anywhere()))])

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
        self.memory.store(place, values if stays else _unbased(values))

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

    def _bind(self, callee: CallContext, arguments: list[set[PointerValue]]) -> None:
        parameters = callee.function.parameters if callee.function else ()
        for parameter, values in zip(parameters, arguments, strict=False):
            passed = _unbased(values) if callee.subject is callee else values
            self.memory.store(storage(callee, parameter), passed)

    def _call_outside(
        self, frame: CallContext, call: Node, arguments: list[set[PointerValue]]
    ) -> set[PointerValue]:
        """A function outside the project may use, call, return and hand out what it is given."""
        name = library_name(frame.file, call.callee or "")
        made = MemoryLocation(Made(self._maker(frame, call)))
        given = set().union(*arguments)
        results = {PointerValue(made, is_copy=not _is_pointer(call))}
        passed = list(zip(call.children[1:], arguments, strict=True))
        for argument, values in passed:
            is_constant = argument.type is not None and argument.type.points_to_const
            self._touch_all(frame, argument, values, writes=not is_constant)
            if name not in _ALLOCATORS and _may_return(call, argument):
                results |= values if name == "realloc" else values | self._stored_in(values)
            handed_out = self._handed_out(argument, passed) if name not in _COPIERS else set()
            for value in values:
                self._store(frame, value.place, handed_out)
                if not value.is_copy and not is_constant and _may_hold_pointers(argument):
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
        if not call.callee or not _is_pointer(call):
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


def storage(frame: CallContext, variable: Variable) -> MemoryLocation:
    if variable.storage not in (StorageClass.GLOBAL, StorageClass.STATIC):
        return MemoryLocation(VariableRoot(variable, frame))
    is_own = variable.storage is StorageClass.STATIC or variable.name in frame.file.outline.statics
    return MemoryLocation(VariableRoot(variable, None, frame.file if is_own else None))


def global_at(root: Root) -> GlobalName | None:
    if isinstance(root, VariableRoot) and root.variable.storage is StorageClass.GLOBAL:
        return GlobalName(root.variable.name, root.file, is_function=False)
    return None


def require_one_name(file: SourceFile, name: str) -> None:
    if name in file.aliased:
        raise CannotFollow(f"an attribute gives '{name}' a second name")


def library_name(file: SourceFile, callee: str) -> str:
    """Empty for a user's function, whose `strdup` may well return what it is given."""
    name = callee.removeprefix("__builtin_")
    return name if name != callee or name in file.library.declared else ""


def _unbased(values: set[PointerValue]) -> set[PointerValue]:
    return {value.unbased() for value in values}


def _parameter_at(place: MemoryLocation, subject: CallContext | None) -> set[str]:
    match place.root:
        case VariableRoot(variable, frame) if (
            frame is subject and variable.storage is StorageClass.PARAMETER
        ):
            return {variable.name}
    return set()


def _is_pointer(node: Node) -> bool:
    return node.type is not None and node.type.is_pointer


def _hides_pointer(node: Node) -> bool:
    """Whether it makes a pointer out of an integer, or in some way that is not understood."""
    if not _is_pointer(node) or node.kind not in (*TRANSPARENT, NodeKind.OTHER):
        return False
    operand = node.children[0] if node.children else node
    return node.kind is NodeKind.OTHER or not (_is_pointer(operand) or _is_constant(operand))


def _is_constant(node: Node) -> bool:
    return not any(node.find(NodeKind.REFERENCE, NodeKind.CALL))


def _may_hold_pointers(node: Node) -> bool:
    while node.kind in TRANSPARENT:
        node = node.children[0]
    return node.type is None or not node.type.leads_only_to_numbers


def may_move_pointers(call: Node) -> bool:
    """If not, a callee can only keep a pointer in a global, and is followed once that is read."""
    yields_number = call.type is not None and (
        call.type.is_arithmetic or call.type.resolved == "void"
    )
    return not yields_number or any(map(_may_hold_pointers, call.children[1:]))


def _may_return(call: Node, argument: Node) -> bool:
    """A string that is passed in, such as a path, only comes back as a string."""
    types = [node.type.unqualified if node.type else "" for node in (call, argument)]
    return types[1] != "char *" or types[0] == "char *"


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
