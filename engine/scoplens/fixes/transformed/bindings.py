"""Finds a region's statements in clang's AST, and what each name in them will stand for.

The scheduler knows statements by their tokens. Macros and scopes can make those deceive, so all
that the new text relies on is checked here.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.declaring import type_at
from scoplens.fixes.editing.variables import is_local
from scoplens.fixes.openmp.outlining import stored_types, worth_copying
from scoplens.fixes.transformed.type_tests import TypeTests
from scoplens.schedule.reading import HIDE_USES
from scoplens.schedule.regions import Region, RegionStatement
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.macros import words_behind
from scoplens.syntax.nodes import LOOPS, Node, NodeKind, Variable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import Token
from scoplens.syntax.type_spelling import TypedSyntax
from scoplens.syntax.written_types import WrittenType

HIDDEN = "macros hide the structure of its statements"
_ATTRIBUTES = frozenset(("_Alignas", "alignas", "__attribute__", "__attribute", "__declspec"))
_MEASURES = frozenset(("sizeof", "_Alignof", "alignof", "__alignof", "__alignof__"))


@dataclass(frozen=True, slots=True)
class Binding:
    node: Node
    """A declarator, an expression or a compound statement."""
    counters: tuple[Variable, ...]
    definitions: Mapping[Variable, tuple[Node, Range]]
    """The value of each, with its text."""
    hosts: Mapping[Variable, Node]
    variables: Mapping[str, Variable]
    """Those that it and its definitions use, but for any that only live inside it."""


class Bindings:
    def __init__(self, context: Context, nests: Sequence[LoopStatement], region: Region) -> None:
        if any(_would_be_lost(node) for nest in nests for node in nest.node.walk()):
            raise Refusal(HIDDEN)
        self._context, self._nests = context, nests
        self._function = nests[0].function
        self.text = self._function.text
        self._local = {variable for nest in nests for variable in nest.declared}
        self.type_tests = TypeTests(context, nests[0])
        self.outer = self._function.visible(nests[0].node)
        """The function's variables that are in scope before the region."""
        temporaries = [each for s in region.statements for each in s.temporaries]
        self.arrays = {each.name for each in temporaries if not each.is_scalar}
        """The temporaries that live in memory, where a pointer may lead to them."""
        self._moved = {each.name for each in self._local} | {each.name for each in temporaries}
        self._moved.update(name for each in region.statements for name in each.hosts)
        self.kept: set[str] = set()
        """The names that the statements use for what the new code does not declare."""
        self.constants: set[str] = set()
        """The names in the new bounds that are not those of variables."""
        self.hoisted: dict[Range, str] = {}
        """For each read that a local copy stands in for, that copy's name."""
        self._bindings = {each.number: self._bind(each) for each in region.statements}
        bound = self._bindings.values()
        self.has_commas = any(_is_comma(each.node) for each in bound)
        """Whether a macro joins expressions, which a declaration would take for declarators."""
        self.defined = {variable.name for each in bound for variable in each.definitions}
        self.counted = {variable.name for each in bound for variable in each.counters}
        references = (each for nest in nests for each in nest.node.find(NodeKind.REFERENCE))
        self.in_macros = {
            each.variable.name for each in references if each.variable and each.in_macro
        }
        local = {variable.name for variable in self._local}
        self.stores_ints = not stored_types(nests).isdisjoint(("int", "char"))
        self.copied = [each.name for each in worth_copying(nests) if each.name not in local]
        for nest in nests:
            assert nest.init
            if _value_node(_setter(nest.init)).has_side_effects():
                raise Refusal("its first clause may have a side effect")

    def __getitem__(self, statement: RegionStatement) -> Binding:
        return self._bindings[statement.number]

    def is_spare(self, variable: Variable) -> bool:
        """Whether the new code can assign the user's own variable, and need not shadow it.

        It is asked of counters and temporaries, whose values nothing reads after the region.
        """
        is_outer = self.outer.get(variable.name) == variable and is_local(variable)
        return is_outer and variable.name not in self.kept

    def type_of(self, subject: TypedSyntax, name: str) -> WrittenType:
        return type_at(self._context, self._nests[0], subject, name)

    def element(self, place: Range) -> Node:
        subscripts = (each for nest in self._nests for each in nest.node.find(NodeKind.SUBSCRIPT))
        found = [each for each in subscripts if each.written == place]
        if len(found) != 1 or found[0].has_side_effects():
            raise Refusal(HIDDEN)
        element, user = found[0], self._function.user(found[0])
        is_whole = user is not None and (user.kind is NodeKind.LOAD or user.target is element)
        if not is_whole or element.type is None or element.type.is_pointer:
            raise Refusal(f"'{self.text[place]}' is used for more than its value")
        return element

    def value(self, setter: Node, place: Range) -> tuple[Node, Range]:
        """What follows the `=` of a declarator or an assignment."""
        value = _value_node(setter)
        before = self.text.token_before(value.range.start) if value.range else None
        if value.range is None or before is None or before.text != "=":
            raise Refusal(HIDDEN)
        if value.kind is NodeKind.INITIALIZERS:
            raise Refusal(f"'{setter.name}' has an initialiser in braces")
        return value, Range(value.range.start, place.end)

    def _bind(self, statement: RegionStatement) -> Binding:
        node = self._node(statement.place)
        counters = tuple(self._counter(self.text.offset(each)) for each in statement.loops)
        setters = {self._node(place): place for place in statement.definitions}
        definitions = {_target(each): self.value(each, place) for each, place in setters.items()}
        elements = {name: self.element(place) for name, place in statement.hosts.items()}
        parts = [node, *setters, *elements.values()]
        variables = self._variables(parts)
        changed = {use.name for use in statement.uses if use.is_variable}
        changed |= {each.name for each in statement.temporaries}
        # After `u = i; t = 2 * u; u = j;` a statement that reads `t` and `u` has both setters.
        names = [each.name for each in (*counters, *map(_target, setters))]
        if len(set(names)) < len(names) or changed.intersection(names):
            raise Refusal("one name stands for several values in one of its statements")
        if not changed <= variables.keys():
            raise Refusal(HIDDEN)
        hosts = {variables[name]: element for name, element in elements.items()}
        for variable, element in hosts.items():
            if element.type is None or element.type.unqualified != variable.type.unqualified:
                raise Refusal(f"'{variable.name}' and the element that receives it differ in type")
            self.type_tests.require_same(variable.name, variable, element)
        temporaries = (variables[each.name] for each in statement.temporaries)
        self._account(variables, {*counters, *definitions, *hosts, *temporaries})
        places = statement.place, *setters.values(), *statement.hosts.values()
        self._check_uses(zip(parts, places, strict=True), names)
        constants = (
            each for part in parts for each in part.find(NodeKind.FUNCTION_NAME, NodeKind.CONSTANT)
        )
        self.kept.update(each.name for each in constants)
        return Binding(node, counters, definitions, hosts, variables)

    def _variables(self, parts: Sequence[Node]) -> dict[str, Variable]:
        inner = {
            each.variable
            for part in parts
            for child in part.children
            for each in child.find(NodeKind.VARIABLE)
            if each.variable
        }
        self.kept.update(each.name for each in inner)
        used = [variable for part in parts for variable in part.variables()]
        used += (part.variable for part in parts if part.variable)
        found: dict[str, Variable] = {}
        for variable in (each for each in used if each not in inner):
            is_hidden = any(each.name == variable.name for each in inner)
            if found.setdefault(variable.name, variable) != variable or is_hidden:
                raise Refusal(f"one of its statements has two variables named '{variable.name}'")
        return found

    def _account(self, variables: Mapping[str, Variable], declared: set[Variable]) -> None:
        """`declared` has those that the new code declares again, or does without."""
        for name, variable in variables.items():
            if variable in declared:
                self._check_declaration(variable)
            elif variable in self._local:
                raise Refusal(f"'{name}' would be out of scope in the new order")
            elif name in self.arrays:
                raise Refusal(f"a pointer to '{name}' would not lead to its copy")
            else:
                self.kept.add(name)

    def _check_declaration(self, variable: Variable) -> None:
        """That its type and its name are all that it takes to declare it again.

        _Alignas(32) float lanes[8];   // the variable's type says nothing of this
        """
        name, declarator = variable.name, self._function.declaration(variable)
        if declarator and declarator.sizes:
            raise Refusal(f"the type of '{name}' cannot be written again")
        tokens = list(self._specifiers(declarator)) if declarator else []
        has_brackets = any(a.text == b.text == "[" for a, b in pairwise(tokens))
        if has_brackets or self._behind(tokens) & _ATTRIBUTES:
            raise Refusal(f"a copy of '{name}' would lose its attributes")

    def _check_uses(self, parts: Iterable[tuple[Node, Range]], kept: Collection[str]) -> None:
        """That a statement's text has no use of the moved names but those in its tree.

            out[i] = sum * sizeof(TYPE_OF(sum));   // only one use of `sum` is in the tree

        It has declarations of its own for those in `kept`, which its macros are thus free to use.
        """
        for node, place in parts:
            tokens = self.text.code_in(place)
            if not self._behind(tokens) & (HIDE_USES | _MEASURES):
                continue
            seen = {each.name_range or each.written for each in node.walk() if each.variable}
            hidden = {
                token.text
                for before, token in pairwise(tokens)
                if before.text not in (".", "->") and Range(token.start, token.end) not in seen
            }
            for token in tokens:
                words = self._behind([token]) - {token.text}
                if words & HIDE_USES:
                    hidden |= words.difference(kept)
            if found := sorted(hidden.intersection(self._moved)):
                raise Refusal(f"a macro or a type hides a use of '{found[0]}'")

    def _specifiers(self, declarator: Node) -> Iterator[Token]:
        """The tokens of its whole declaration, but for the initialisers."""
        parent = self._function.parent(declarator)
        whole = parent if parent and parent.kind is NodeKind.DECLARATION else declarator
        values = [
            value.range
            for each in whole.find(NodeKind.VARIABLE)
            for value in each.children
            if value.range and each.name_range
        ]
        for token in self.text.code_in(whole.range) if whole.range else ():
            if not any(token.start in each for each in values):
                yield token

    def _behind(self, tokens: Iterable[Token]) -> set[str]:
        return words_behind(self._context.unit, (each.text for each in tokens))

    def _counter(self, offset: int) -> Variable:
        loops = (each for nest in self._nests for each in nest.node.find(NodeKind.FOR))
        found = [each for each in loops if each.range and each.range.start == offset]
        if len(found) != 1 or found[0].starts_in_macro:
            raise Refusal(HIDDEN)
        return _target(_setter(found[0].children[0]))

    def _node(self, place: Range) -> Node:
        found = [each for nest in self._nests for each in _covered(nest.node, place)]
        if len(found) != 1 or not self._stands_alone(found[0]) or _jumps_out(found[0]):
            raise Refusal(HIDDEN)
        return found[0]

    def _stands_alone(self, node: Node) -> bool:
        """Whether nothing but the statements that the scheduler has read lies around it."""
        for outer in self._function.ancestors(node):
            is_structure = outer.kind in (NodeKind.BLOCK, NodeKind.FOR, NodeKind.IF)
            if not (_is_comma(outer) or outer.kind is NodeKind.DECLARATION or is_structure):
                return False
            if is_structure and outer.starts_in_macro:
                return False
            if any(outer is nest.node for nest in self._nests):
                return True
        return False


def _is_comma(node: Node) -> bool:
    return node.kind is NodeKind.BINARY and node.name == ","


def _would_be_lost(node: Node) -> bool:
    """A jump out of the region, or the definition of a type: no statement of the model."""
    return node.defines_type or node.kind in (NodeKind.RETURN, NodeKind.GOTO)


def _covered(node: Node, place: Range) -> Iterator[Node]:
    """The outermost nodes in a range. A declarator counts by its name."""
    own = node.name_range if node.kind is NodeKind.VARIABLE else node.range
    if own and place.covers(own):
        if node.kind is NodeKind.DECLARATION:
            raise Refusal(HIDDEN)
        yield node
    elif node.range and node.range.start < place.end and place.start < node.range.end:
        for child in node.children:
            yield from _covered(child, place)


def _jumps_out(node: Node, inside: tuple[NodeKind, ...] = ()) -> bool:
    if node.kind in (NodeKind.BREAK, NodeKind.CONTINUE):
        return node.kind not in inside
    inside += (NodeKind.BREAK, NodeKind.CONTINUE) * (node.kind in LOOPS)
    inside += (NodeKind.BREAK,) * (node.kind is NodeKind.SWITCH)
    return any(_jumps_out(child, inside) for child in node.children)


def _setter(first_clause: Node) -> Node:
    is_single = first_clause.kind is NodeKind.DECLARATION and len(first_clause.children) == 1
    return first_clause.children[0] if is_single else first_clause.bare


def _target(setter: Node) -> Variable:
    is_assignment = setter.kind is NodeKind.ASSIGNMENT and setter.name == "="
    variable = setter.children[0].bare.variable if is_assignment else setter.variable
    if variable is None or setter.kind is NodeKind.REFERENCE:
        raise Refusal(HIDDEN)
    return variable


def _value_node(setter: Node) -> Node:
    if setter.kind not in (NodeKind.VARIABLE, NodeKind.ASSIGNMENT) or not setter.children:
        raise Refusal(HIDDEN)
    return setter.children[-1]
