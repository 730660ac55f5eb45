"""A cursor over the tokens of one printed line of IR."""

from __future__ import annotations

import re

_TOKEN = re.compile(r'[%@!c]?"[^"]*"|[%@!#]?[-\w.$+]+|\S')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class MalformedIRError(Exception):
    """The printed IR has a form that this reader does not know."""


def unquote(text: str) -> str:
    """The name or string that LLVM prints as `text`, which has no sigil."""
    if not text.startswith('"'):
        return text
    raw = _ESCAPE.sub(
        lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]),
        text[1:-1].encode(),
    )
    return raw.decode(errors="replace")


class Tokens:
    __slots__ = ("_at", "_line", "_tokens")

    def __init__(self, line: str) -> None:
        self._line = line
        self._tokens: list[str] = [*_TOKEN.findall(line), ""]
        self._at = 0

    def peek(self) -> str:
        """The next token, or an empty string at the end."""
        return self._tokens[self._at]

    def take(self) -> str:
        if not (token := self._tokens[self._at]):
            raise self.error()
        self._at += 1
        return token

    def accept(self, token: str) -> bool:
        found = self._tokens[self._at] == token
        self._at += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.error()

    def number(self) -> int:
        try:
            return int(self.take())
        except ValueError:
            raise self.error() from None

    def group(self) -> list[str]:
        """Takes one token, or a whole bracketed group."""
        taken = [self.take()]
        if closer := _CLOSERS.get(taken[0]):
            while self.peek() != closer:
                taken += self.group()
            taken.append(self.take())
        return taken

    def rest(self) -> list[str]:
        return self._tokens[self._at : -1]

    def attachment(self, name: str) -> int | None:
        """The number of the metadata node that the line attaches under `name`, such as `!dbg`."""
        if name not in self._tokens:
            return None
        number = self._tokens[self._tokens.index(name) + 1][1:]
        if not number.isdecimal():
            raise self.error()
        return int(number)

    def error(self) -> MalformedIRError:
        return MalformedIRError(f"cannot read this line of IR: {self._line.strip()[:200]}")
