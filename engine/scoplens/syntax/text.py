"""A file's bytes, with its lines and tokens: offsets, positions and ranges for diagnostics."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from scoplens.results.places import Position, Span
from scoplens.syntax.tokens import (
    BYTE_ORDER_MARK,
    Token,
    TokenKind,
    decode,
    matching,
    tokenize,
    words,
)
from scoplens.workspace import TranslationUnit, Workspace, query

_LINE_END = re.compile(rb"\r\n|\r|\n")
_BLANKS = re.compile(rb"[ \t]*")
_DIRECTIVE_NAME = re.compile(r"#[ \t]*([a-z]+)(?:[ \t]|\Z)")
_MEMBER = (".", "->")


@dataclass(frozen=True, slots=True, order=True)
class Range:
    """The bytes from offset `start` up to, but without, `end`."""

    start: int
    end: int

    def __contains__(self, offset: int) -> bool:
        return self.start <= offset < self.end

    def covers(self, other: Range) -> bool:
        return self.start <= other.start and other.end <= self.end


class Text:
    """Lines end at LF, CRLF or CR. Columns count bytes, a byte-order mark's too, as in clang."""

    def __init__(self, data: bytes, workspace: Workspace | None = None) -> None:
        self.data = data
        self.workspace = workspace or Workspace()
        self._line_starts = [0, *(match.end() for match in _LINE_END.finditer(data))]

    def __getitem__(self, part: Range) -> str:
        """The text of a range; `tokens.encode` gives its bytes back."""
        return decode(self.data[part.start : part.end])

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(line, offset - self._line_starts[line - 1] + 1)

    def offset(self, position: Position) -> int:
        """A position outside its line, or outside the file, gives the nearest offset."""
        if position.line < 1:
            return 0
        if position.line > len(self._line_starts):
            return len(self.data)
        start = self._line_starts[position.line - 1]
        return min(start + max(position.column, 1) - 1, self.line_end(start))

    def span(self, part: Range | Token) -> Span:
        return Span(self.position(part.start), self.position(part.end))

    def range(self, span: Span) -> Range:
        return Range(self.offset(span.start), self.offset(span.end))

    def line_start(self, offset: int) -> int:
        """Where the text of the line begins: on the first line, after a byte-order mark."""
        start = self._line_starts[bisect_right(self._line_starts, offset) - 1]
        if start == 0 and self.data.startswith(BYTE_ORDER_MARK):
            return min(offset, len(BYTE_ORDER_MARK))
        return start

    def line_end(self, offset: int) -> int:
        """The offset of the line's terminator, or the end of the file."""
        match = _LINE_END.search(self.data, self.line_start(offset))
        return match.start() if match else len(self.data)

    def newline(self, offset: int) -> str:
        """The terminator of the line; for a last line without one, that of the line before."""
        start = self.line_start(offset)
        match = _LINE_END.search(self.data, start) or _LINE_END.search(self.data, max(start - 2, 0))
        return match[0].decode() if match else "\n"

    def indentation(self, offset: int) -> str:
        match = _BLANKS.match(self.data, self.line_start(offset))
        return match[0].decode() if match else ""

    def starts_line(self, offset: int) -> bool:
        """Whether only white space precedes the offset on its line."""
        return not self.data[self.line_start(offset) : offset].strip()

    def ends_line(self, offset: int) -> bool:
        """Whether only white space follows the offset on its line."""
        return not self.data[offset : self.line_end(offset)].strip()

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        """Everything but white space, whether it is compiled or not."""
        return tuple(tokenize(self.data))

    @cached_property
    def code(self) -> tuple[Token, ...]:
        """The tokens without comments and preprocessor lines."""
        skipped = (TokenKind.COMMENT, TokenKind.DIRECTIVE)
        return tuple(token for token in self.tokens if token.kind not in skipped)

    @cached_property
    def directives(self) -> tuple[Token, ...]:
        """The preprocessor lines."""
        return tuple(token for token in self.tokens if token.kind is TokenKind.DIRECTIVE)

    def index(self, offset: int) -> int:
        """The index in `code` of the token at the offset, or else of the next one."""
        return bisect_right(self.code, offset, key=lambda token: token.end)

    def token_after(self, offset: int) -> Token | None:
        """The token of `code` at the offset, or else the next one."""
        index = self.index(offset)
        return self.code[index] if index < len(self.code) else None

    def token_before(self, offset: int) -> Token | None:
        """The last token of `code` that ends at or before the offset."""
        index = self.index(offset)
        return self.code[index - 1] if index else None

    def code_in(self, part: Range) -> tuple[Token, ...]:
        return self.code[self.index(part.start) : self.index(part.end)]

    def tokens_in(self, part: Range) -> tuple[Token, ...]:
        """The tokens, comments and preprocessor lines that start in the range."""
        first = bisect_left(self.tokens, part.start, key=lambda token: token.start)
        last = bisect_left(self.tokens, part.end, key=lambda token: token.start)
        return self.tokens[first:last]

    def directive_words(self, directive: Token) -> list[Token]:
        """The tokens of a preprocessor line, after its `#`."""
        return words(self.data, directive.start, directive.end)[1:]

    def directive_name(self, directive: Token) -> str:
        """Such as `pragma` or `endif`."""
        if plain := _DIRECTIVE_NAME.match(directive.text):
            return plain[1]
        return next((word.text for word in self.directive_words(directive)), "")

    def token_span(self, position: Position) -> Span:
        """The token at the position; an empty span where there is none."""
        offset = self.offset(position)
        index = bisect_right(self.tokens, offset, key=lambda token: token.end)
        found = list(self.tokens[index : index + 1])
        if found and found[0].kind is TokenKind.DIRECTIVE:
            found = words(self.data, found[0].start, found[0].end)
        token = next((token for token in found if token.start <= offset < token.end), None)
        return self.span(token) if token else Span.at(position)

    def header_span(self, position: Position) -> Span:
        """`for (...)`, `while (...)` or `do`, given its start; likewise a macro's invocation."""
        first = self._index_at(position)
        if first is None:
            return self.token_span(position)
        last = first
        if self._spelling(first) != "do" and self._spelling(first + 1) == "(":
            last = matching(self.code, first + 1) or first
        return self._span_of(first, last)

    def postfix_span(self, position: Position) -> Span:
        """The whole of `p->a[i + 1].x`, `*q` or `f(x)`, given one of its outermost tokens."""
        at = self._index_at(position)
        if at is None:
            return self.token_span(position)
        first = at
        while self._spelling(first) == "*" and self._is_prefix(first):
            first += 1
        if first > at and self._spelling(first) in ("++", "--"):
            first += 1
        start = self._postfix_start(first)
        if start is None:
            return self.token_span(position)
        last = self._postfix_end(start)
        if first > at:
            start = at
            last += self._spelling(last + 1) in ("++", "--")
        return self._span_of(start, last)

    def _index_at(self, position: Position) -> int | None:
        offset = self.offset(position)
        index = self.index(offset)
        return index if index < len(self.code) and self.code[index].start <= offset else None

    def _spelling(self, index: int) -> str:
        return self.code[index].text if 0 <= index < len(self.code) else ""

    def _span_of(self, first: int, last: int) -> Span:
        return self.span(Range(self.code[first].start, self.code[last].end))

    def _is_atom(self, index: int) -> bool:
        if not 0 <= index < len(self.code):
            return False
        token = self.code[index]
        return token.is_identifier or token.kind in (TokenKind.NUMBER, TokenKind.LITERAL)

    def _is_prefix(self, index: int) -> bool:
        return not self._ends_operand(index - 1)

    def _ends_operand(self, index: int) -> bool:
        if self._spelling(index) != ")":
            return self._is_atom(index) or self._spelling(index) == "]"
        opening = matching(self.code, index)
        if opening is None or self._spelling(opening - 1) in ("if", "for", "while", "switch"):
            return False
        is_cast = self._spelling(index - 1) == "*" or (
            self.code[opening + 1].kind is TokenKind.NAME
            and not self.code[opening + 1].is_identifier
        )
        return not is_cast or self._is_atom(opening - 1) or self._spelling(opening - 1) == "sizeof"

    def _postfix_start(self, index: int) -> int | None:
        while True:
            text = self._spelling(index)
            if text in (")", "]"):
                opening = matching(self.code, index)
                if opening is None:
                    return None
                index = opening
            elif text in ("(", "[", *_MEMBER) and self._ends_operand(index - 1):
                index -= 1
            elif self._is_atom(index) and self._spelling(index - 1) in _MEMBER:
                if not self._ends_operand(index - 2):
                    return index
                index -= 1
            else:
                return index if text == "(" or self._is_atom(index) else None

    def _postfix_end(self, start: int) -> int:
        last = start
        if self._spelling(start) == "(":
            last = matching(self.code, start) or start
            last += self._is_atom(last + 1)  # the operand of a cast
        while True:
            following = self._spelling(last + 1)
            if following in _MEMBER and self._is_atom(last + 2):
                last += 2
            elif following in ("(", "[") and (closing := matching(self.code, last + 1)):
                last = closing
            else:
                return last


def text_of(unit: TranslationUnit) -> Text:
    return shared_text(unit.workspace, unit.source.text)


@query(keep=16)
def shared_text(workspace: Workspace, data: bytes) -> Text:
    """So that a file is split into tokens once."""
    return Text(data, workspace)
