"""What a file defines as it is written: without a preprocessor, so in every branch of an `#if`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

from scoplens.syntax.extents import function_ranges
from scoplens.syntax.outline import called_names, declared_names, plain_names
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind, matching, split
from scoplens.workspace import Workspace, query

_NUMBERS = ("char", "short", "int", "long", "unsigned", "float", "double")


class Sort(Enum):
    FUNCTION = auto()
    MACRO = auto()
    VARIABLE = auto()
    TYPE = auto()
    """A typedef or an enumerator."""


@dataclass(frozen=True, eq=False)
class Written:
    name: str
    sort: Sort
    text: Text
    range: Range
    head: tuple[Token, ...]
    """All before a function's body or a variable's initialiser; a macro's `(parameters)`."""
    body: tuple[Token, ...]

    @cached_property
    def mentions(self) -> frozenset[str]:
        return plain_names(self.body) - self.parameters - self._variables

    @property
    def _variables(self) -> set[str]:
        """A function's names that plainly follow a type, as `error` does in `float *error`."""
        tokens = (*self.head, *self.body) if self.sort is Sort.FUNCTION else ()
        found, follows_type = set(), False
        for at, token in enumerate(tokens):
            if follows_type and token.is_identifier and not is_called(tokens, at):
                found.add(token.text)
            follows_type = token.text in _NUMBERS or (follows_type and token.text == "*")
        return found

    @cached_property
    def parameters(self) -> frozenset[str]:
        """Those of a macro."""
        if self.sort is not Sort.MACRO or not self.head:
            return frozenset()
        return plain_names(self.head) | {"__VA_ARGS__"}

    @property
    def is_exported(self) -> bool:
        return self.sort is not Sort.MACRO and all(each.text != "static" for each in self.head)


@dataclass(frozen=True, eq=False)
class WrittenFile:
    text: Text
    definitions: tuple[Written, ...]

    def named(self, name: str) -> list[Written]:
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Written]]:
        found: dict[str, list[Written]] = {}
        for each in self.definitions:
            found.setdefault(each.name, []).append(each)
        return found


@query(keep=256)
def read_written(workspace: Workspace, data: bytes) -> WrittenFile:
    text = Text(data, workspace)
    return WrittenFile(text, (*_macros(text), *_declarations(text)))


def is_called(tokens: Sequence[Token], at: int) -> bool:
    return at + 1 < len(tokens) and tokens[at + 1].text == "("


def is_member(tokens: Sequence[Token], at: int) -> bool:
    return at > 0 and tokens[at - 1].text in (".", "->")


def _macros(text: Text) -> Iterator[Written]:
    for token in text.directives:
        if "define" not in token.text:
            continue
        match text.directive_words(token):
            case [Token(text="define"), name, *rest]:
                has_parameters = bool(rest) and (rest[0].text, rest[0].start) == ("(", name.end)
                cut = (matching(rest, 0) or 0) + 1 if has_parameters else 0
                place = Range(token.start, token.end)
                yield Written(name.text, Sort.MACRO, text, place, (*rest[:cut],), (*rest[cut:],))


def _declarations(text: Text) -> Iterator[Written]:
    code, ends = text.code, iter(each.end for each in function_ranges(text))
    start = at = 0
    name = ""
    while at < len(code):
        word, head = code[at].text, code[start:at] if code[at].text in "{;" else ()
        if word == "{" and not (head and head[-1].kind is TokenKind.LITERAL):
            end = next((each for each in ends if each > code[at].start), code[-1].end)
            last = text.index(end) - 1
            if not head or (head[-1].text == ")" and len(split(head, "=")) == 1):
                # The last, for `GLOBAL(void) f(int n)`. In K&R's style it came before a `;`.
                name = [name, *called_names(head)][-1]
                place = Range(code[start].start, end)
                yield Written(name, Sort.FUNCTION, text, place, head, code[at : last + 1])
                start = last + 1
            at = last
        elif word in ("{", "}", ";"):
            name = [name, *called_names(head)][-1]
            yield from _declared(text, head)
            start = at + 1
        at += 1


def _declared(text: Text, tokens: Sequence[Token]) -> Iterator[Written]:
    if not tokens:
        return
    place, words = Range(tokens[0].start, tokens[-1].end), {each.text for each in tokens}
    declarators = [split(each, "=") for each in split(tokens, ",")]
    specifiers = declarators[0][0]
    is_bare = len(specifiers) < 3 or specifiers[-1].text == "}"
    tags = [b.text for a, b in pairwise(specifiers) if is_bare and a.text in ("struct", "union")]
    for number, (declarator, *value) in enumerate(declarators):
        names = list(declared_names(declarator))
        if "typedef" in words or ("enum" in words and "{" in words):
            yield from (Written(each, Sort.TYPE, text, place, (), ()) for each in names)
        elif names and names[-1] not in (*called_names(declarator), *tags):
            head = (*specifiers, *declarator) if number else tuple(declarator)
            body = tuple(value[0]) if value else ()
            yield Written(names[-1], Sort.VARIABLE, text, place, head, body)
