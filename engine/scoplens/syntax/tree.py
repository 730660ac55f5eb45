"""Reads one function, or one global variable, from clang's AST."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from scoplens.limits import OutputLimitError
from scoplens.syntax.dump import FileDump, parse_declarations
from scoplens.syntax.nodes import Node, NodeKind, Variable
from scoplens.syntax.text import Range, Text, text_of
from scoplens.toolchain.compiling import dump_ast
from scoplens.workspace import TranslationUnit, query

_MOST_SINGLE_DUMPS = 3
_END_IN_A_STATEMENT = (
    *(NodeKind.IF, NodeKind.FOR, NodeKind.WHILE, NodeKind.SWITCH),
    *(NodeKind.CASE, NodeKind.LABEL, NodeKind.ANNOTATED),
)


@dataclass(frozen=True, eq=False)
class Function:
    text: Text
    definition: Node
    prototypes: tuple[Node, ...]
    """Its other declarations, those in headers too (their `range` is None)."""

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def body(self) -> Node:
        return self.definition.children[-1]

    @property
    def parameters(self) -> tuple[Variable, ...]:
        return tuple(node.variable for node in self.definition.children[:-1] if node.variable)

    def parent(self, node: Node) -> Node | None:
        return self._parents.get(node)

    def ancestors(self, node: Node) -> Iterator[Node]:
        """From the node's parent outwards."""
        while parent := self.parent(node):
            yield parent
            node = parent

    def user(self, node: Node) -> Node | None:
        """The nearest ancestor that is not a pair of parentheses."""
        outer = self.ancestors(node)
        return next((each for each in outer if each.kind is not NodeKind.PARENTHESES), None)

    def declaration(self, variable: Variable) -> Node | None:
        """The declarator of a parameter or a local variable."""
        return self._declarators.get(variable)

    def visible(self, node: Node) -> dict[str, Variable]:
        """The parameters and local variables that are in scope just before the node."""
        found: dict[str, Variable] = {}
        for parent in self.ancestors(node):
            for earlier in reversed(parent.children[: parent.children.index(node)]):
                declared = earlier.children if earlier.kind is NodeKind.DECLARATION else (earlier,)
                for each in declared:
                    if each.kind is NodeKind.VARIABLE and each.variable:
                        found.setdefault(each.name, each.variable)
            node = parent
        return found

    def address_is_taken(self, variable: Variable) -> bool:
        return variable in self._addressed

    def statement_range(self, statement: Node) -> Range | None:
        """A statement's text with its closing `;`. None if a macro makes it with something else."""
        if statement.written is None or statement.in_argument:
            return None
        last = statement
        while last.kind in _END_IN_A_STATEMENT and last.children:
            last = last.children[-1]
        closed = last.kind in (NodeKind.BLOCK, NodeKind.EMPTY, NodeKind.DECLARATION)
        following = self.text.token_after(statement.written.end)
        if closed or following is None:
            return statement.written
        if following.text == ";":
            return Range(statement.written.start, following.end)
        # Either the macro at its end holds the `;`, or one that follows does.
        return statement.written if statement.ends_in_macro else None

    @cached_property
    def _declarators(self) -> dict[Variable | None, Node]:
        return {e.variable: e for e in reversed(list(self.definition.find(NodeKind.VARIABLE)))}

    @cached_property
    def _addressed(self) -> set[Variable | None]:
        operators = self.body.find(NodeKind.UNARY)
        return {each.children[0].bare.variable for each in operators if each.name == "&"}

    @cached_property
    def _parents(self) -> dict[Node, Node]:
        return {child: node for node in self.definition.walk() for child in node.children}


class _Dumps:
    """A dump of the whole file takes as long as a few of one function each."""

    def __init__(self, unit: TranslationUnit) -> None:
        self._unit = unit
        self._asked = 0

    def declarations(self, name: str) -> tuple[Node, ...]:
        self._asked += 1
        text = text_of(self._unit)
        try:
            if self._asked <= _MOST_SINGLE_DUMPS or self._whole is None:
                return parse_declarations(dump_ast(self._unit, name), name, text)
            return self._whole.declarations(name, text)
        except (RecursionError, OutputLimitError):
            return ()

    @cached_property
    def _whole(self) -> FileDump | None:
        try:
            return FileDump(dump_ast(self._unit, None))
        except OutputLimitError:
            return None


@query(keep=32)
def _dumps(unit: TranslationUnit) -> _Dumps:
    return _Dumps(unit)


@query(keep=256)
def read_declarations(unit: TranslationUnit, name: str) -> tuple[Node, ...]:
    """Every declaration of the function or global variable of that name, in order."""
    return _dumps(unit).declarations(name)


def read_functions(unit: TranslationUnit, names: Iterable[str]) -> list[Function]:
    """Those of them that can be read, by name."""
    return [each for name in sorted(names) if (each := read_function(unit, name))]


@query(keep=256)
def read_function(unit: TranslationUnit, name: str) -> Function | None:
    """None if the file and its headers do not define it, or if it is too large or deep to read."""
    declarations = read_declarations(unit, name)
    functions = [node for node in declarations if node.kind is NodeKind.FUNCTION]
    for node in functions:
        if node.children and node.children[-1].kind is NodeKind.BLOCK:
            others = tuple(other for other in functions if other is not node)
            return Function(text_of(unit), node, others)
    return None
