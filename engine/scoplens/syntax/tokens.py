"""Splits C text into tokens, without running the preprocessor. Any bytes are accepted."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")

KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """auto break case char const continue default do double else enum extern float for goto
        if inline int long register restrict return short signed sizeof static struct switch
        typedef union unsigned void volatile while _Alignas _Alignof _Atomic _Bool _Complex
        _Generic _Noreturn _Static_assert _Thread_local _BitInt alignas alignof asm bool constexpr
        false nullptr static_assert thread_local true typeof typeof_unqual __asm __asm__
        __attribute __attribute__ __const __declspec __extension__ __inline __inline__ __int128
        __restrict __restrict__ __signed__ __thread __typeof __typeof__ __volatile__""",
    )
)


class TokenKind(Enum):
    NAME = "name"
    """An identifier or a keyword."""
    NUMBER = "number"
    LITERAL = "literal"
    """A string or a character constant."""
    PUNCTUATION = "punctuation"
    COMMENT = "comment"
    DIRECTIVE = "directive"
    """A preprocessor line, from its `#` to the end of its last token."""


class Token(NamedTuple):
    kind: TokenKind
    start: int
    end: int
    text: str
    """Without line splices; a digraph is given as the token that it stands for."""

    @property
    def is_identifier(self) -> bool:
        return self.kind is TokenKind.NAME and self.text not in KEYWORDS


_SPLICE = rb"(?:\\[ \t]*(?:\r\n|\r|\n))"
# clang takes a no-break space, which text from a web page often has, for white space.
_LETTER = rb"(?:[\w$\x80-\xc1\xc3-\xff]++|\xc2(?!\xa0)|\\[uU])"
_PATTERN = re.compile(
    rb"""(?:[ \t\f\v\0]++|SPLICE|\xc2\xa0)*+(?:
      (?P<newline>\r\n|\r|\n|\Z)
    | (?P<comment>/SPLICE*+(?:\*[^*]*+(?:\*[^*]*+)*?(?:\*SPLICE*+/|\Z)
                            |/(?:[^\\\r\n]++|SPLICE|\\)*+))
    | (?P<literal>(?:u8|[uUL])?(?:"(?:SPLICE|\\SPLICE*+[^\r\n]|[^"\r\n])*+"?
                                 |'(?:SPLICE|\\SPLICE*+[^\r\n]|[^'\r\n])*+'))
    | (?P<number>\.?[0-9](?:SPLICE*+(?:[eEpP][+-]|'\w|[\w.]))*+)
    | (?P<name>LETTER++(?:SPLICE++LETTER++)*+)
    | (?P<punctuation>\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||\#\#|[-+*/%&|^<>=!]=
                      |<:|:>|<%|%>|%:|.)
    )""".replace(b"SPLICE", _SPLICE).replace(b"LETTER", _LETTER),
    re.VERBOSE | re.DOTALL,
)
_SPLICES = re.compile(_SPLICE)
_KINDS = {_PATTERN.groupindex.get(kind.value): kind for kind in TokenKind}
_DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}", "%:": "#"}


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes, whatever their encoding."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def tokenize(data: bytes) -> Iterator[Token]:
    """All tokens and comments. A preprocessor line is one token."""
    start = len(BYTE_ORDER_MARK) if data.startswith(BYTE_ORDER_MARK) else 0
    line: list[Token] = []
    line_is_empty = True
    for token in _scan(data, start, len(data)):
        if token is None:
            if line:
                last = max(i for i, each in enumerate(line) if each.kind is not TokenKind.COMMENT)
                first, end = line[0].start, line[last].end
                yield Token(TokenKind.DIRECTIVE, first, end, _spelling(data[first:end]))
                yield from line[last + 1 :]
            line, line_is_empty = [], True
        elif line or (line_is_empty and token.text == "#"):
            line.append(token)
        else:
            line_is_empty = line_is_empty and token.kind is TokenKind.COMMENT
            yield token


def words(data: bytes, start: int = 0, end: int | None = None) -> list[Token]:
    """The tokens of a part of the text, without comments, taking `#` as plain punctuation."""
    scanned = _scan(data, start, len(data) if end is None else end)
    return [token for token in scanned if token and token.kind is not TokenKind.COMMENT]


def matching(tokens: Sequence[Token], index: int) -> int | None:
    """The index of the bracket that pairs with the one at `index`, in either direction."""
    step = 1 if tokens[index].text in OPENERS else -1
    depth = 0
    while 0 <= index < len(tokens):
        text = tokens[index].text
        depth += (text in OPENERS) - (text in CLOSERS)
        if depth == 0:
            return index
        index += step
    return None


def split(tokens: Sequence[Token], separator: str) -> list[list[Token]]:
    """The runs between the separators that lie outside all brackets."""
    runs: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
        if depth == 0 and token.text == separator:
            runs.append([])
        else:
            runs[-1].append(token)
    return runs


def joined(tokens: Sequence[Token]) -> str:
    """The tokens on one line, with one space wherever the text has a gap."""
    return "".join(
        " " + token.text if index and tokens[index - 1].end < token.start else token.text
        for index, token in enumerate(tokens)
    )


def _scan(data: bytes, start: int, end: int) -> list[Token | None]:
    """Tokens, with None for the end of each logical line. Headers make this a hot loop."""
    found: list[Token | None] = []
    spellings: dict[bytes, str] = {}
    for match in _PATTERN.finditer(data, start, end):
        group = match.lastindex or 0
        if kind := _KINDS.get(group):
            written = match[group]
            text = spellings.get(written) or spellings.setdefault(written, _spelling(written))
            found.append(tuple.__new__(Token, (kind, *match.span(group), text)))
        else:
            found.append(None)
    return found


def _spelling(written: bytes) -> str:
    text = decode(_SPLICES.sub(b"", written) if b"\\" in written else written)
    return _DIGRAPHS.get(text, text)
