"""Spells a type for new code so that it follows later changes of macros and typedefs.

    struct grid { REAL *cells; row_t first; };
    REAL *cells = g->cells;                     // as the user spelled it
    __typeof__(g->first[0]) x = g->first[i];    // from the expression, where no text does

A type is *named* if it goes through a macro, an enumerator or a typedef that is not the C
library's, or if an `#if` chooses it. Another build may then give it another meaning.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from scoplens.syntax.c_types import Type
from scoplens.syntax.macros import words_behind
from scoplens.syntax.nodes import Node, NodeKind, StorageClass, Variable
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import TokenKind, joined
from scoplens.syntax.tree import Function
from scoplens.syntax.written_types import DeclaratorSite, WrittenType, read_sites, written_type
from scoplens.workspace import TranslationUnit

_TESTS = ("<", ">", "<=", ">=", "==", "!=", "&&", "||", "!")
_MEMBERS = (NodeKind.MEMBER, NodeKind.ARROW)
_OPERATORS = (
    NodeKind.UNARY,
    NodeKind.POSTFIX,
    NodeKind.BINARY,
    NodeKind.ASSIGNMENT,
    NodeKind.CONDITIONAL,
)
_NARROW = frozenset(("char", "short", "_Bool", "bool"))

TypedSyntax = Node | Variable
"""An expression, taken without its implicit conversions, or a variable."""


@dataclass(frozen=True)
class TypeSpeller:
    """For code that will stand in the place of `statement`."""

    unit: TranslationUnit
    function: Function
    statement: Node

    def is_named(self, subject: TypedSyntax) -> bool:
        """Also true where the declaration cannot be read."""
        subject = _bare(subject)
        if isinstance(subject, Node) and subject.kind in (NodeKind.CONSTANT, NodeKind.SIZEOF):
            return False
        if isinstance(subject, Node) and (operands := _deciding_operands(subject)) is not None:
            return any(map(self.is_named, operands))
        written = self._written(subject)
        return written is None or bool(written.names)

    def spell(self, subject: TypedSyntax) -> WrittenType | None:
        """Without the object's own qualifiers. None if nothing that is in scope has the type."""
        subject = _bare(subject)
        type_ = subject.type
        if type_ is None:
            return None
        written = self._usable(subject)
        if written and not type_.hides_qualifiers:
            return written
        example = self._example(subject)
        if example is None:
            return None
        if not type_.qualifiers:
            return WrittenType(f"__typeof__({example})")
        if type_.is_pointer:
            return WrittenType(f"__typeof__(*{example})").pointer()
        if not type_.is_arithmetic:
            return None
        if _NARROW.isdisjoint(type_.unqualified.split()):
            return WrittenType(f"__typeof__(+{example})")
        return WrittenType(f"__typeof__((__typeof__({example}))0)")

    def _usable(self, subject: TypedSyntax) -> WrittenType | None:
        """The type as it is written, if those words mean the same at the statement."""
        written = self._written(subject)
        if written is None:
            return None
        sites = self._sites(subject)
        own = self.function.definition.range or Range(0, 0)
        is_local = all(
            each.text.data == self.function.text.data and each.start in own for each in sites
        )
        since = min(each.start for each in sites) if sites and is_local else 0
        words = words_behind(self.unit, written.names) if written.names else set()
        if not words.isdisjoint(self.function.visible(self.statement)):
            return None
        if not self._declared_since(since).isdisjoint({*words, *written.tags}):
            return None
        return None if words and self._may_redefine(words, sites, is_local) else written

    def _may_redefine(
        self, words: set[str], sites: Sequence[DeclaratorSite], is_local: bool
    ) -> bool:
        """Whether one of the macros may mean another thing at the statement, or at the file's end.

        The end is where `written_type` has held them against clang's type.
        """
        own, start = self.function.text, (self.function.definition.range or Range(0, 0)).start
        return any(
            (name == "undef" and not words.isdisjoint(rest))
            or (name == "pragma" and "pop_macro" in rest)
            or (name == "include" and text.data == own.data and offset > start and not is_local)
            for text in {own, *(each.text for each in sites)}
            for offset, name, rest in _directives(text, self.function if is_local else None)
        )

    def _written(self, subject: TypedSyntax) -> WrittenType | None:
        type_ = subject.type
        if type_ is None:
            return None
        if isinstance(subject, Node) and not self._sites(subject):
            is_plain = type_.is_arithmetic and _is_computed(subject) and not self.is_named(subject)
            return WrittenType(type_.unqualified) if is_plain else None
        place = self.statement.range.start if self.statement.range else None
        found = set()
        for site in self._sites(subject):
            if site.has_alternative(place if site.text.data == self.function.text.data else None):
                return None
            found.add(written_type(self.unit, site, type_))
        return found.pop() if len(found) == 1 else None

    def _sites(self, subject: TypedSyntax) -> tuple[DeclaratorSite, ...]:
        """The declarations that may be the one from which it has its type."""
        text = self.function.text
        origin = _origin(subject)
        if isinstance(origin, Variable) and origin.storage is not StorageClass.GLOBAL:
            node = self.function.declaration(origin)
            if node is None or node.range is None:
                return ()
            return (DeclaratorSite(text, node.range.start, node.name_range, origin.type),)
        if isinstance(origin, Variable):
            return read_sites(self.unit, origin.name, is_member=False)
        if origin.kind is NodeKind.CALL and origin.callee:
            return read_sites(self.unit, origin.callee, is_member=False)
        if origin.kind in _MEMBERS and origin.type:
            sites = read_sites(self.unit, origin.name, is_member=True)
            return tuple(each for each in sites if each.type.is_spelled_like(origin.type))
        if origin.kind is NodeKind.CAST and origin.type and (place := origin.written):
            is_written = text[place].startswith("(")
            return (DeclaratorSite(text, place.start + 1, None, origin.type),) if is_written else ()
        return ()

    def _example(self, subject: TypedSyntax) -> str | None:
        """An expression of the same type that is valid at the statement, and is never evaluated."""
        subject = _bare(subject)
        variable = subject if isinstance(subject, Variable) else subject.variable
        if variable and self._is_visible(variable):
            return variable.name
        if isinstance(subject, Node):
            inner = _pointer_operand(subject)
            if subject.kind in _MEMBERS and (whole := self._example(subject.children[0])):
                operator = "->" if subject.kind is NodeKind.ARROW else "."
                if not subject.name:
                    return f"{whole}[0]" if subject.kind is NodeKind.ARROW else whole
                return f"{whole}{operator}{subject.name}"
            if inner and subject.name != "&" and (pointer := self._example(inner)):
                is_element = subject.kind is NodeKind.SUBSCRIPT or subject.name == "*"
                return f"{pointer}[0]" if is_element else f"({pointer} + 0)"
            if (
                subject.written
                and not subject.in_argument
                and subject.kind is not NodeKind.REFERENCE
            ):
                nested = subject.find(NodeKind.STATEMENT_EXPRESSION)
                if all(map(self._is_visible, subject.variables())) and not any(nested):
                    return f"({joined(self.function.text.code_in(subject.written))})"
        written = self._usable(subject)
        return f"(*({written.pointer()})0)" if written else None

    def _is_visible(self, variable: Variable) -> bool:
        visible = self.function.visible(self.statement)
        if variable.storage is StorageClass.GLOBAL:
            is_hidden = variable.name in self._declared_since(0)
            return visible.get(variable.name, variable) == variable and not is_hidden
        return visible.get(variable.name) == variable

    def _declared_since(self, offset: int) -> set[str]:
        """At least the typedef names, tags and enumerators that the function declares there."""
        function, statement = self.function, self.statement
        names = [
            token.text
            for inner, outer in pairwise((statement, *function.ancestors(statement)))
            for each in outer.children[: outer.children.index(inner)]
            if each.defines_type and each.range and each.range.start > offset
            for token in function.text.code_in(each.range)
        ]
        return words_behind(self.unit, names) if names else set()


def _bare(subject: TypedSyntax) -> TypedSyntax:
    return subject.bare if isinstance(subject, Node) else subject


def _origin(subject: TypedSyntax) -> TypedSyntax:
    """`a` for `*(a + 1)` or `&a[i][j]`: what is left without the operators on pointers."""
    subject = _bare(subject)
    if isinstance(subject, Variable):
        return subject
    inner = _pointer_operand(subject)
    return _origin(inner) if inner else subject.variable or subject


def _pointer_operand(node: Node) -> Node | None:
    if node.kind is NodeKind.UNARY and node.name in ("*", "&"):
        return node.children[0]
    moves = node.kind in _OPERATORS and node.name in ("+", "-", "++", "--", "+=", "-=")
    if node.kind is NodeKind.SUBSCRIPT or (moves and _is_pointer(node.type)):
        return next((each for each in node.children if _is_pointer(each.type)), None)
    return None


def _is_pointer(type_: Type | None) -> bool:
    return type_ is not None and type_.is_pointer


def _is_computed(node: Node) -> bool:
    return node.kind in (NodeKind.CONSTANT, NodeKind.SIZEOF) or _deciding_operands(node) is not None


def _deciding_operands(node: Node) -> tuple[Node, ...] | None:
    """Those whose types decide that of an operator's result; None for any other expression."""
    if node.kind not in _OPERATORS or _pointer_operand(node):
        return None
    if node.name in _TESTS or (node.name == "-" and _is_pointer(node.children[0].type)):
        return ()
    if node.kind is NodeKind.ASSIGNMENT or node.name in ("<<", ">>"):
        return node.children[:1]
    return (
        node.children[1:]
        if node.kind is NodeKind.CONDITIONAL or node.name == ","
        else node.children
    )


def _directives(text: Text, within: Function | None) -> Iterator[tuple[int, str, list[str]]]:
    part = within.definition.range if within else None
    for token in text.tokens_in(part) if part else text.tokens:
        if token.kind is TokenKind.DIRECTIVE:
            words = [each.text for each in text.directive_words(token)[1:]]
            yield token.start, text.directive_name(token), words
