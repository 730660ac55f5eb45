"""How statements nest, from the tokens alone. It costs no run of clang, and sees no macro."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import OPENERS, Token, matching, split

StatementShape = Literal["simple", "block", "if", "for", "loop", "switch"]


class UnreadableError(Exception):
    """The tokens do not form a statement."""


@dataclass(frozen=True, slots=True, eq=False)
class StatementPart:
    shape: StatementShape
    """`loop` stands for `while` and `do`."""
    range: Range
    """With its closing `;` or `}`."""
    head: Range
    """What is in the parentheses after its keyword; all but the `;` of a simple statement."""
    children: tuple[StatementPart, ...] = ()

    def walk(self) -> Iterator[StatementPart]:
        yield self
        for child in self.children:
            yield from child.walk()


def read_part(text: Text, offset: int) -> StatementPart:
    """The statement that starts at the offset."""
    return _StatementParser(text.code).statement(text.index(offset))[0]


def operands(text: Text, simple: StatementPart) -> list[Range]:
    """The declarators of a declaration, or the operands of a comma expression."""
    runs = split(text.code_in(simple.head), ",")
    return [Range(run[0].start, run[-1].end) for run in runs if run]


def leaves_early(text: Text, part: StatementPart, exits: frozenset[str] = frozenset()) -> bool:
    """Whether a jump leaves the statement. `exits` are the jumps that stay inside."""
    if part.shape == "simple":
        words = {token.text for token in text.code_in(part.range)}
        return bool(words & {"break", "continue", "goto", "return"} - exits)
    own = {"for": ("break", "continue"), "loop": ("break", "continue"), "switch": ("break",)}
    inside = exits.union(own.get(part.shape, ()))
    return any(leaves_early(text, child, inside) for child in part.children)


class _StatementParser:
    def __init__(self, code: tuple[Token, ...]) -> None:
        self._code = code

    def statement(self, first: int) -> tuple[StatementPart, int]:
        """The statement, and the index of the token after it."""
        word = self._word(first)
        if word == "{":
            children, at = [], first + 1
            while self._word(at) != "}":
                child, at = self.statement(at)
                children.append(child)
            return self._part("block", first, at, (first, first), children)
        if word == "do":
            body, at = self.statement(first + 1)
            closing = self._closing(at + 1)
            return self._part("loop", first, closing + 1, (at + 2, closing), [body])
        if word in ("if", "for", "while", "switch"):
            closing = self._closing(first + 1)
            body, at = self.statement(closing + 1)
            children = [body]
            if word == "if" and self._word(at) == "else":
                other, at = self.statement(at + 1)
                children.append(other)
            shapes: dict[str, StatementShape] = {"if": "if", "for": "for", "switch": "switch"}
            return self._part(
                shapes.get(word, "loop"), first, at - 1, (first + 2, closing), children
            )
        at = first
        while (word := self._word(at)) != ";":
            if word == "}":
                raise UnreadableError
            if word == ":" and self._word(first) in ("case", "default"):
                break
            at = (self._closing(at) if word in OPENERS else at) + 1
        return self._part("simple", first, at, (first, at), [])

    def _part(
        self,
        shape: StatementShape,
        first: int,
        last: int,
        head: tuple[int, int],
        children: list[StatementPart],
    ) -> tuple[StatementPart, int]:
        code = self._code
        self._word(last)
        start = code[head[0]].start
        inside = Range(start, max(start, code[head[1] - 1].end))
        return StatementPart(
            shape, Range(code[first].start, code[last].end), inside, tuple(children)
        ), last + 1

    def _word(self, index: int) -> str:
        if index >= len(self._code):
            raise UnreadableError
        return self._code[index].text

    def _closing(self, index: int) -> int:
        closing = matching(self._code, index) if self._word(index) in OPENERS else None
        if closing is None:
            raise UnreadableError
        return closing
