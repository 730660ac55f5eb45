"""Finds what clang's tree does not show, and new declarations would change.

_Alignas(32) float lanes[8];          // the variable's type says nothing of this
out[i] = sum * sizeof(TYPE_OF(sum));  // only one use of `sum` is in the tree
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.declaring import speller, type_at
from scoplens.schedule.reading import HIDE_USES
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.macros import words_behind
from scoplens.syntax.nodes import Node, NodeKind, Variable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import Token
from scoplens.syntax.type_spelling import TypedSyntax
from scoplens.syntax.written_types import WrittenType

_ATTRIBUTES = frozenset(("_Alignas", "alignas", "__attribute__", "__attribute", "__declspec"))
_MEASURES = frozenset(("sizeof", "_Alignof", "alignof", "__alignof", "__alignof__"))


class Meanings:
    """For the region that starts with the nest `first`. Each check raises `Refusal`."""

    def __init__(self, context: Context, first: LoopStatement) -> None:
        self._context = context
        self._function = first.function
        self._first = first

    def type_of(self, subject: TypedSyntax, name: str) -> WrittenType:
        return type_at(self._context, self._first, subject, name)

    def is_named(self, subject: TypedSyntax) -> bool:
        return speller(self._context, self._first).is_named(subject)

    def check_declaration(self, variable: Variable) -> None:
        """That its type and its name are all that it takes to declare it again."""
        name, declarator = variable.name, self._function.declaration(variable)
        if declarator and declarator.sizes:
            raise Refusal(f"the type of '{name}' cannot be written again")
        tokens = list(self._specifiers(declarator)) if declarator else []
        has_brackets = any(a.text == b.text == "[" for a, b in pairwise(tokens))
        if has_brackets or self._behind(tokens) & _ATTRIBUTES:
            raise Refusal(f"a copy of '{name}' would lose its attributes")

    def check_uses(
        self, parts: Sequence[tuple[Node, Range]], moved: Collection[str], kept: Collection[str]
    ) -> None:
        """That a statement's text has no use of the `moved` names but those in its tree.

        It has declarations of its own for those in `kept`, which its macros are thus free to use.
        """
        for node, place in parts:
            tokens = self._tokens(place)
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
            if found := sorted(hidden.intersection(moved)):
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
        for token in self._tokens(whole.range) if whole.range else ():
            if not any(token.start in each for each in values):
                yield token

    def _tokens(self, place: Range) -> Sequence[Token]:
        return self._function.text.code_in(place)

    def _behind(self, tokens: Iterable[Token]) -> set[str]:
        context = self._context
        return words_behind(context.unit, (each.text for each in tokens))
