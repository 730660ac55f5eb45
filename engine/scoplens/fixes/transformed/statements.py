"""The text of a statement in its new place, with the declarations that it needs before it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scoplens.fixes.context import Refusal
from scoplens.fixes.transformed.bindings import HIDDEN, Bindings
from scoplens.schedule.expressions import AstExpression
from scoplens.schedule.loop_ast import Do, LocalArray, LocalElement
from scoplens.schedule.regions import MemoryUse, Temporary
from scoplens.syntax.edits import edited, replacement
from scoplens.syntax.nodes import Node, NodeKind, Variable
from scoplens.syntax.text import Range

SIGNED = ("int", "long", "long long")
"""The types in which a new bound means what it does as an `int`."""


@dataclass(frozen=True, slots=True)
class Setting:
    """Gives a counter or a row pointer its value."""

    text: str
    declares: bool
    """If not, it assigns the user's own variable."""


@dataclass(frozen=True, slots=True)
class Leaf:
    settings: dict[str, Setting]
    """By the name that each sets."""
    statement: str
    names: list[str]
    """The user's variables, and the local copies, that these use."""


def stored(bindings: Bindings, storage: LocalArray) -> Variable | Node:
    """The variable or the element whose type it has."""
    held = storage.holds
    if isinstance(held, Temporary) or held.place is None:
        return bindings[storage.statement].variables[held.name]
    return bindings.element(held.place)


class Speller:
    """For one `Do`. `expression` and `cell` give the C for what the program says."""

    def __init__(
        self,
        bindings: Bindings,
        do: Do,
        expression: Callable[[AstExpression], str],
        cell: Callable[[LocalElement], str],
        indentation: str,
    ) -> None:
        self._bindings = bindings
        self._binding = bindings[do.statement]
        self._do = do
        self._expression = expression
        self._cell = cell
        self._indentation = indentation
        self._settings: dict[str, Setting] = {}
        self._names: list[str] = []
        self._defining: list[Variable] = []
        self._variables: dict[Variable, LocalElement] = {}
        self._elements: dict[Node, LocalElement] = {}
        for each in do.cells:
            for held in self._held(each.storage):
                if isinstance(held, MemoryUse) and held.place:
                    self._elements[self._element(held.place, each.storage)] = each
                else:
                    self._variables[self._binding.variables[held.name]] = each

    def leaf(self) -> Leaf:
        statement = self._copy() if self._do.copy else self._statement()
        return Leaf(self._settings, statement, self._names)

    def _held(self, storage: LocalArray) -> list[Temporary | MemoryUse]:
        held = storage.holds
        if isinstance(held, Temporary):
            return [held]
        return [use for use in self._do.statement.uses if use.key == held.key]

    def _element(self, place: Range, storage: LocalArray) -> Node:
        """Its copy is made outside the statement, and has one type for all its uses."""
        element, text = self._bindings.element(place), self._bindings.text[place]
        if not set(element.variables()).issubset(self._binding.variables.values()):
            raise Refusal(f"'{text}' means nothing outside its statement")
        held = stored(self._bindings, storage)
        if not element.type or not held.type or element.type.unqualified != held.type.unqualified:
            raise Refusal(f"'{text}' is also used as another type")
        self._bindings.type_tests.require_same(text, element, held)
        return element

    def _copy(self) -> str:
        copy = self._do.copy
        assert copy
        use = copy.cell.storage.holds
        assert isinstance(use, MemoryUse)
        if use.place:
            operand = self._text(self._bindings.element(use.place), use.place)
        else:
            operand = self._variable(self._binding.variables[use.name])
        sides = self._cell(copy.cell), operand
        return "{} = {};".format(*sides[:: 1 if copy.is_inward else -1])

    def _statement(self) -> str:
        node, place = self._binding.node, self._do.statement.place
        if node.kind is NodeKind.VARIABLE and node.variable:
            value = self._text(*self._bindings.value(node, place))
            return f"{self._variable(node.variable)} = {value};"
        text = self._text(node, place)
        last = self._bindings.text.code_in(place)[-1].text
        return text if last in (";", "}") and node.type is None else f"{text};"

    def _text(self, node: Node, place: Range) -> str:
        text = self._bindings.text
        edits = {replacement(part, new) for part, new in self._replacements(node)}
        if not all(place.covers(Range(each.start, each.end)) for each in edits):
            raise Refusal(HIDDEN)
        for string in node.find(NodeKind.STRING):
            if string.range and any(each.start in string.range for each in edits):
                raise Refusal("a macro may make a string of text that would change")
        # A line after a splice may be inside a token, so it stays as it is.
        margin = rf"(?<!\\)(?<!\\\r)(\r\n|\r|\n){re.escape(text.indentation(place.start))}"
        return re.sub(margin, rf"\g<1>{self._indentation}", edited(text, place, edits))

    def _replacements(self, node: Node) -> Iterator[tuple[Range, str]]:
        if node in self._elements and node.written:
            yield node.written, self._cell(self._elements[node])
            return
        if node.written and (copy := self._bindings.hoisted.get(node.written)):
            self._names.append(copy)
            yield node.written, copy
            return
        if any(self._variable(each) != each.name for each in node.sizes):
            raise Refusal(HIDDEN)
        if node.kind is NodeKind.REFERENCE and node.variable:
            new = self._variable(node.variable)
            if new != node.variable.name:
                if node.written is None or self._bindings.text[node.written] != node.variable.name:
                    raise Refusal(f"a macro hides a use of '{node.variable.name}'")
                yield node.written, new
        for child in node.children:
            yield from self._replacements(child)

    def _variable(self, variable: Variable) -> str:
        binding, name = self._binding, variable.name
        if variable in self._variables:
            return self._cell(self._variables[variable])
        if (host := binding.hosts.get(variable)) and host.written:
            return self._text(host, host.written)
        if variable in self._defining:
            # As in `row = base + i * sizeof *row`. Another's value would come before its name.
            if variable != self._defining[-1]:
                raise Refusal(f"'{name}' and '{self._defining[-1].name}' are defined by each other")
            return name
        if variable in binding.definitions:
            self._defining.append(variable)
            value = self._text(*binding.definitions[variable])
            self._defining.pop()
        elif variable in binding.counters:
            counter = self._do.counters[binding.counters.index(variable)]
            if counter is None:
                raise Refusal(f"a copy of an operand would need '{name}'")
            value = self._expression(counter)
        else:
            self._names.append(name)
            return name
        if value != name:
            self._settings[name] = self._setting(variable, value)
        return name

    def _setting(self, variable: Variable, value: str) -> Setting:
        name, bindings = variable.name, self._bindings
        if variable in self._binding.counters and variable.type.unqualified not in SIGNED:
            operand = value if value.isidentifier() or value.isdigit() else f"({value})"
            value = f"({bindings.type_of(variable, name)}){operand}"
        if bindings.is_spare(variable):
            return Setting(f"{name} = {value};", False)
        declared = bindings.type_of(variable, name).declare(name, const=True)
        return Setting(f"{declared} = {value};", True)
