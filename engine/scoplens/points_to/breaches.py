"""Runs one call for as long as its way is sure, to find two accesses that break a `restrict`.

    add(100, a + 1, a, b);   // sum[0] is written, and then read as x[1]
    add(100, a, a + 100, b); // the loop ends first

What the caller's variables hold is not known, but it is the same in each argument. A loop whose
bound is such a value is taken to run once, and no more.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from scoplens.points_to.exact_values import (
    ExactPointer,
    ExactSum,
    ExactValue,
    Placeholder,
    computed,
    difference,
    fitted,
    is_size,
)
from scoplens.points_to.pointer_flow import library_name
from scoplens.points_to.sources import CannotFollow, ProgramSources, SourceFile
from scoplens.syntax.c_types import Type
from scoplens.syntax.nodes import LOOPS, Node, NodeKind, StorageClass, Variable
from scoplens.syntax.tree import Function
from scoplens.toolchain.library import MATH

MOST_NODES = 40_000
_DEEPEST_CALL = 8
_RETURNS = re.compile(r"mem(?:cpy|move|set)|v?f?printf|(?:m|c)alloc|free|l*abs|prefetch|strlen")
_JUMPS = (NodeKind.RETURN, NodeKind.GOTO, NodeKind.BREAK, NodeKind.CONTINUE)
_UNSURE = (NodeKind.ASSEMBLY, NodeKind.LABEL, NodeKind.OTHER)
_ONE = ExactSum(1)


@dataclass(eq=False, slots=True)
class Activation:
    file: SourceFile
    function: Function
    start: int
    values: dict[Variable, ExactValue] = field(default_factory=dict)
    """Those of its numbers and pointers whose address is not taken."""


@dataclass(frozen=True, slots=True)
class SureAccess:
    pointer: ExactPointer
    writes: bool
    activation: Activation
    node: Node
    time: int
    sizes: frozenset[ExactSum]
    """What is taken to be at least 0, so that the loops around it run."""


@dataclass(frozen=True, slots=True)
class Breach:
    function: str
    parameter: str
    through: SureAccess
    """The access that is based on the parameter."""
    other: SureAccess


class _Ended(Exception):
    """With a breach, or where the way is no longer sure."""

    def __init__(self, breach: Breach | None = None) -> None:
        self.breach = breach


class _Jumped(Exception):
    def __init__(self, kind: NodeKind, value: ExactValue = None) -> None:
        self.kind, self.value = kind, value


def find_breach(sources: ProgramSources, caller: Function, call: Node) -> Breach | None:
    """Only one between two of the call's own arguments. Any other belongs to a call below."""
    try:
        if not any(each.has_side_effects() for each in call.children[1:]):
            _SureRun(sources, caller, call).run()
    except _Ended as ended:
        return ended.breach
    except (CannotFollow, RecursionError):
        return None
    return None


class _SureRun:
    def __init__(self, sources: ProgramSources, caller: Function, call: Node) -> None:
        self._sources, self._call = sources, call
        self._stack = [Activation(sources.own, caller, 0)]
        self._memory: dict[Hashable, ExactValue] = {}
        self._accesses: dict[Hashable, dict[Hashable, SureAccess]] = {}
        self._sizes: frozenset[ExactSum] = frozenset()
        self._time = 0
        self._constant = cache(self._find_constant)

    def run(self) -> None:
        values = [self._value(each) for each in self._call.children[1:]]
        self._enter(self._call, [_from_argument(each, at) for at, each in enumerate(values)])

    def _enter(self, call: Node, arguments: list[ExactValue]) -> ExactValue:
        definitions, is_sure = self._sources.definitions(self._stack[-1].file, call.callee or "")
        if len(definitions) != 1 or not is_sure or len(self._stack) > _DEEPEST_CALL:
            raise _Ended
        file = definitions[0].file
        function = file.function(definitions[0].name) if file else None
        if not (file and function and len(function.parameters) == len(arguments)):
            raise _Ended
        self._stack.append(Activation(file, function, self._time))
        for parameter, value in zip(function.parameters, arguments, strict=True):
            self._declare(parameter, fitted(value, parameter.type))
        result = None
        try:
            self._statement(function.body)
        except _Jumped as jump:
            result = jump.value
        self._stack.pop()
        return result

    def _statement(self, node: Node) -> None:
        children = node.children
        match node.kind:
            case NodeKind.BLOCK | NodeKind.DECLARATION | NodeKind.ANNOTATED:
                for child in children:
                    self._statement(child)
            case NodeKind.VARIABLE if node.variable and not node.attributes & {"Cleanup"}:
                if node.variable.storage is StorageClass.AUTOMATIC:
                    self._declare(node.variable, self._value(children[0]) if children else None)
            case NodeKind.IF:
                if (holds := self._truth(children[0])) is None:
                    self._pass_over(*children[1:])
                elif holds or len(children) > 2:
                    self._statement(children[1 if holds else 2])
            case NodeKind.FOR:
                self._statement(children[0])
                self._loop(children[1], children[3], children[2])
            case NodeKind.WHILE:
                self._loop(*children)
            case NodeKind.DO:
                if self._iterate(children[0]):
                    self._loop(children[1], children[0])
            case NodeKind.RETURN | NodeKind.BREAK | NodeKind.CONTINUE:
                raise _Jumped(node.kind, self._value(children[0]) if children else None)
            case NodeKind.EMPTY | NodeKind.ABSENT:
                pass
            case _:
                self._value(node)

    def _loop(self, test: Node, body: Node, *steps: Node) -> None:
        outside, is_first = self._sizes, True
        try:
            while True:
                holds, margin = self._loop_test(test)
                if holds is None and not (is_first and margin and is_size(margin)):
                    self._pass_over(test, body, *steps)
                    return
                if holds is False:
                    return
                self._sizes |= {margin} if holds is None and margin else set()
                if not self._iterate(body):
                    break
                for step in steps:
                    self._statement(step)
                is_first = False
        except _Jumped:
            if self._sizes != outside:
                raise _Ended from None
            raise
        finally:
            is_assumed, self._sizes = self._sizes != outside, outside
        if is_assumed:
            raise _Ended

    def _loop_test(self, test: Node) -> tuple[bool | None, ExactSum | None]:
        """Whether it holds; and a sum that is at least 0 if it does."""
        self._step()
        if test.kind is NodeKind.ABSENT:
            return True, None
        bare = test.bare
        if bare.kind is NodeKind.BINARY and bare.name in ("<", "<=", ">", ">="):
            left, right = map(self._value, bare.children)
            margin = difference(right, left) if "<" in bare.name else difference(left, right)
            margin = margin and margin.plus(_ONE, -1 if len(bare.name) == 1 else 0)
            return (margin.offset >= 0 if margin and not margin.terms else None), margin
        value = self._value(test)
        is_count = isinstance(value, ExactSum) and bare.kind is NodeKind.POSTFIX
        return _truth(value), difference(value, _ONE) if is_count else None

    def _iterate(self, body: Node) -> bool:
        """False after a `break`."""
        try:
            self._statement(body)
        except _Jumped as jump:
            if jump.kind is NodeKind.RETURN:
                raise
            return jump.kind is NodeKind.CONTINUE
        return True

    def _pass_over(self, *parts: Node) -> None:
        """Code that may or may not run. It must surely lead on to what follows."""
        activation = self._stack[-1]
        for node in (each for part in parts for each in part.walk()):
            self._step()
            if node.kind in _JUMPS or node.kind in _UNSURE:
                raise _Ended
            if node.kind is NodeKind.CALL and node.callee != "__assert_fail":
                self._call_library(node)
            elif (target := node.target) and target.variable in activation.values:
                activation.values[target.variable] = _fresh(target.type)
            elif target and not (target.type and target.type.is_floating):
                self._memory.clear()

    def _step(self) -> None:
        self._time += 1
        if self._time > MOST_NODES:
            raise _Ended

    def _truth(self, node: Node) -> bool | None:
        return _truth(self._value(node))

    def _value(self, node: Node) -> ExactValue:
        self._step()
        children = node.children
        if node.target:
            return self._assign(node)
        match node.kind:
            case NodeKind.LOAD:
                return self._load(children[0])
            case NodeKind.PARENTHESES:
                return self._value(children[0])
            case NodeKind.CONVERSION | NodeKind.CAST:
                return _converted(self._value(children[0]), children[0].type, node.type)
            case NodeKind.DECAY:
                return (array := self._address(children[0])) and array.entered("[]")
            case NodeKind.CONSTANT:
                is_number = node.name.isdecimal()
                return fitted(ExactSum(int(node.name)), node.type) if is_number else None
            case NodeKind.SIZEOF:
                return ExactSum.unknown()
            case NodeKind.UNARY:
                return self._unary(node)
            case NodeKind.BINARY if node.name in ("&&", "||"):
                return self._choice(node)
            case NodeKind.CONDITIONAL:
                return self._choice(node)
            case NodeKind.BINARY:
                left, right = map(self._value, children)
                return (
                    right
                    if node.name == ","
                    else fitted(computed(node.name, left, right), node.type)
                )
            case NodeKind.CALL if node.callee:
                arguments = list(map(self._value, children[1:]))
                if node.callee in ("__builtin_expect", "__builtin_assume_aligned"):
                    return arguments[0]
                if not library_name(self._stack[-1].file, node.callee):
                    return self._enter(node, arguments)
                self._call_library(node)
                return None
            case NodeKind.STATEMENT_EXPRESSION:
                self._statement(children[0])
                return None
            case NodeKind.INITIALIZERS:
                self._pass_over(node)
                return None
        raise _Ended

    def _call_library(self, call: Node) -> None:
        name = library_name(self._stack[-1].file, call.callee or "")
        if name not in MATH and not _RETURNS.fullmatch(name):
            raise _Ended
        self._memory.clear()

    def _unary(self, node: Node) -> ExactValue:
        if node.name == "&":
            return self._address(node.children[0])
        value = self._value(node.children[0])
        if node.name == "!":
            return None if (holds := _truth(value)) is None else ExactSum(not holds)
        if node.name == "-":
            return fitted(computed("-", ExactSum(), value), node.type)
        return value if node.name in ("+", "__extension__") else None

    def _choice(self, node: Node) -> ExactValue:
        holds = self._truth(node.children[0])
        if holds is None:
            self._pass_over(*node.children[1:])
            return None
        if node.kind is NodeKind.CONDITIONAL:
            return self._value(node.children[1 if holds else 2])
        if holds == (node.name == "&&"):
            holds = self._truth(node.children[1])
        return None if holds is None else ExactSum(holds)

    def _assign(self, node: Node) -> ExactValue:
        target = node.target
        assert target
        value = self._value(node.children[1]) if node.kind is NodeKind.ASSIGNMENT else _ONE
        variable = self._tracked(target)
        pointer = None if variable else self._address(target)
        old = self._load(target) if variable and node.name != "=" else None
        if node.name != "=":
            sign = node.name[:-1] if node.kind is NodeKind.ASSIGNMENT else node.name[0]
            value = fitted(computed(sign, old, value), target.type)
        if variable:
            self._declare(variable, value)
        else:
            self._touch(pointer, target, writes=True)
            if not (target.type and target.type.is_floating):
                self._memory = {pointer.place: value} if pointer and value else {}
        return old if node.kind is NodeKind.POSTFIX else value

    def _declare(self, variable: Variable, value: ExactValue) -> None:
        if _is_tracked(self._stack[-1].function, variable):
            self._stack[-1].values[variable] = value or _fresh(variable.type)
        else:
            self._memory.clear()

    def _tracked(self, lvalue: Node) -> Variable | None:
        variable = lvalue.bare.variable
        return variable if variable and _is_tracked(self._stack[-1].function, variable) else None

    def _load(self, lvalue: Node) -> ExactValue:
        activation, type_ = self._stack[-1], lvalue.type
        if type_ is None or "volatile" in type_.qualifiers:
            raise _Ended
        if variable := self._tracked(lvalue):
            if variable not in activation.values:
                activation.values[variable] = None  # for `int n = n`
                activation.values[variable] = self._before_call(variable)
            value = activation.values[variable]
            is_promised = variable.storage is StorageClass.PARAMETER and len(self._stack) > 1
            if isinstance(value, ExactPointer) and is_promised and "restrict" in type_.qualifiers:
                return replace(value, based_on=value.based_on | {(activation, variable.name)})
            return value
        if (named := lvalue.bare.variable) and "const" in type_.qualifiers and type_.is_integer:
            return self._constant(activation.file, named)
        pointer = self._address(lvalue)
        self._touch(pointer, lvalue, writes=False)
        if pointer is None or type_.is_floating:
            return None
        if pointer.place not in self._memory:
            # An element is data. A member behind a pointer from outside may be a size.
            is_input = isinstance(root := pointer.array[0], Placeholder) and root.is_input
            is_input &= lvalue.bare.kind is NodeKind.ARROW
            self._memory[pointer.place] = _fresh(type_, is_input=is_input)
        return _from_argument(self._memory[pointer.place], pointer.argument)

    def _find_constant(self, file: SourceFile, variable: Variable) -> ExactValue:
        declarators = file.declarators(variable.name) if not variable.function else ()
        return next((self._value(each.children[0]) for each in declarators if each.children), None)

    def _before_call(self, variable: Variable) -> ExactValue:
        """What one of the caller's variables holds."""
        caller = self._stack[0].function
        if len(self._stack) > 1:
            return None
        declarator = caller.declaration(variable)
        values = [*(declarator.children if declarator else ()), *_assignments(caller, variable)]
        if declarator and values and values == list(declarator.children):
            read = [each.children[0].bare.variable for each in values[0].find(NodeKind.LOAD)]
            is_lasting = all(
                each and _is_tracked(caller, each) and not any(_assignments(caller, each))
                for each in read
            )
            if is_lasting and not values[0].has_side_effects():
                with suppress(_Ended):
                    return self._value(values[0]) or _fresh(variable.type)
        around = (e for e in caller.ancestors(self._call) if e.kind not in (NodeKind.BLOCK, *LOOPS))
        tests = (e.children[0] for e in around if e.kind is not NodeKind.FUNCTION)
        is_tested = any(variable in e.variables() for e in tests if self._call not in e.walk())
        is_input = not is_tested and all(each.bare.kind is NodeKind.CALL for each in values)
        return _fresh(
            variable.type, is_input=is_input and not (values and variable.type.is_pointer)
        )

    def _address(self, lvalue: Node) -> ExactPointer | None:
        children, found = lvalue.children, None
        match lvalue.kind:
            case NodeKind.PARENTHESES:
                return self._address(children[0])
            case NodeKind.REFERENCE if variable := lvalue.variable:
                activation = self._stack[-1]
                is_shared = variable.storage in (StorageClass.GLOBAL, StorageClass.STATIC)
                return ExactPointer((variable, activation.file if is_shared else activation))
            case NodeKind.MEMBER:
                return (whole := self._address(children[0])) and whole.entered(lvalue.name)
            case NodeKind.ARROW:
                found = self._value(children[0])
                return found.entered(lvalue.name) if isinstance(found, ExactPointer) else None
            case NodeKind.SUBSCRIPT:
                found = computed("+", *map(self._value, children))
            case NodeKind.UNARY if lvalue.name == "*":
                found = self._value(children[0])
            case NodeKind.STRING:
                pass
            case _:
                raise _Ended
        return found if isinstance(found, ExactPointer) else None

    def _touch(self, pointer: ExactPointer | None, node: Node, *, writes: bool) -> None:
        if pointer is None or pointer.argument is None:
            return
        access = SureAccess(pointer, writes, self._stack[-1], node, self._time, self._sizes)
        earlier = self._accesses.setdefault(pointer.place, {})
        for other in earlier.values():
            is_rival = (writes or other.writes) and other.pointer.argument != pointer.argument
            if is_rival and other.sizes <= self._sizes:
                self._compare(other, access)
        earlier[pointer.based_on, pointer.argument, writes, self._sizes] = access

    def _compare(self, first: SureAccess, second: SureAccess) -> None:
        """A promise binds the accesses within one call of its function."""
        for activation in (each for each in self._stack[1:] if each.start < first.time):
            for parameter in activation.function.parameters:
                promise = activation, parameter.name
                for through, other in ((first, second), (second, first)):
                    if promise in through.pointer.based_on - other.pointer.based_on:
                        raise _Ended(Breach(activation.function.name, promise[1], through, other))


def _is_tracked(function: Function, variable: Variable) -> bool:
    is_own = variable.storage in (StorageClass.AUTOMATIC, StorageClass.PARAMETER)
    is_scalar = variable.type.is_arithmetic or variable.type.is_pointer
    return is_own and is_scalar and not function.address_is_taken(variable)


def _assignments(function: Function, variable: Variable) -> Iterator[Node]:
    """The values that it is given after its declaration."""
    nodes = (each for each in function.body.walk() if each.target)
    return (each.children[-1] for each in nodes if each.children[0].bare.variable == variable)


def _fresh(type_: Type | None, *, is_input: bool = False) -> ExactValue:
    if type_ and type_.is_pointer:
        return ExactPointer((Placeholder(is_input),))
    return ExactSum.unknown(is_input=is_input) if type_ and type_.is_integer else None


def _from_argument(value: ExactValue, argument: int | None) -> ExactValue:
    return replace(value, argument=argument) if isinstance(value, ExactPointer) else value


def _converted(value: ExactValue, old: Type | None, new: Type | None) -> ExactValue:
    if isinstance(value, ExactPointer) and old and new and new.is_pointer:
        return value if old.unqualified == new.unqualified else value.entered(new.unqualified)
    return fitted(value, new)


def _truth(value: ExactValue) -> bool | None:
    if isinstance(value, ExactPointer):
        return None if isinstance(value.array[0], Placeholder) else True
    return None if value is None or value.terms else value.offset != 0
