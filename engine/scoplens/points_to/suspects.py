"""The calls that are worth a closer look for `broken-restrict`, by the text alone.

Such a call has two arguments that start from one pointer, and leads to a `restrict` parameter.
Most files have none, and so need no run of clang.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise

from scoplens.project.index import index_of
from scoplens.results.inputs import ScoplensError
from scoplens.syntax.conditionals import read_conditionals
from scoplens.syntax.text import text_of
from scoplens.syntax.tokens import Token, matching, split
from scoplens.syntax.written import Sort, Written, is_called, is_member, read_written
from scoplens.toolchain.library import MATH
from scoplens.toolchain.surrounding import saved_text
from scoplens.workspace import TranslationUnit

DEEPEST_WRAPPER = 4

_LONGEST_STEM = 18
_NUMBERS = frozenset(("char", "short", "int", "long", "unsigned", "size_t", "float", "double"))
_RESTRICT = re.compile(r"(?i)restrict")
_OF_THE_LIBRARY = re.compile(r"\w*(?:printf|scanf)|(?:mem|str)[a-z]+|assert|f(?:read|write)|_\w*")


def suspect_calls(unit: TranslationUnit) -> list[tuple[str, int]]:
    """The function that holds each, and the offset of the callee's name."""
    code = text_of(unit).code
    stems = _Stems(code)
    calls = [
        token
        for at, token in enumerate(code[:-1])
        if code[at + 1].text == "(" and token.is_identifier and not is_member(code, at)
        if not (token.text in MATH or token.text.isupper() or _OF_THE_LIBRARY.fullmatch(token.text))
        if stems.repeat(split(code[at + 2 : matching(code, at + 1)], ","))
    ]
    leads_to_restrict = _Callees(unit).leads_to_restrict
    calls = [each for each in calls if leads_to_restrict(each.text, DEEPEST_WRAPPER)]
    written = read_written(unit.workspace, unit.source.text).definitions if calls else ()
    return [
        (function.name, call.start)
        for call in calls
        for function in written
        if function.sort is Sort.FUNCTION and function.body[0].start < call.start in function.range
    ]


class _Stems:
    """`s->rows` is the stem of `s->rows + 1`, and of `(char *)&s->rows[i]`."""

    def __init__(self, code: Sequence[Token]) -> None:
        self._copies: dict[str, set[str]] = {}
        self._numbers: set[str] = set()
        pointers = set()
        for at, (before, token) in enumerate(pairwise(code[:-1]), 1):
            after = code[at + 1].text
            if after == "[" or (before.text == "*" and code[at - 2].text in _NUMBERS):
                pointers.add(token.text)
            elif before.text in _NUMBERS:
                self._numbers.add(token.text)
            is_set = after == "=" and before.text in ("*", "const")
            if is_set and (stem := _stem(code[at + 2 : at + _LONGEST_STEM])):
                self._copies.setdefault(token.text, set()).add(stem)
        self._numbers -= pointers

    def repeat(self, arguments: Sequence[Sequence[Token]]) -> bool:
        seen: set[str] = set()
        for argument in arguments if len(arguments) > 1 else ():
            stem = _stem(argument)
            is_number = stem.rpartition(" ")[2] in self._numbers or stem.isupper()
            if stem and (not is_number or argument[0].text == "&"):
                own = {stem, *self._copies.get(stem, ())}
                if own & seen:
                    return True
                seen |= own
        return False


def _stem(tokens: Sequence[Token]) -> str:
    at = 0
    while at < len(tokens) and tokens[at].text in ("(", "&"):
        closing = matching(tokens, at) if tokens[at].text == "(" else None
        at = closing + 1 if closing and tokens[closing - 1].text == "*" else at + 1
    parts: list[str] = []
    while at < len(tokens) and tokens[at].is_identifier and not is_called(tokens, at):
        parts.append(tokens[at].text)
        at += 1
        while at < len(tokens) and tokens[at].text == "[":
            at = (matching(tokens, at) or at) + 1
        if at >= len(tokens) or tokens[at].text not in (".", "->"):
            break
        at += 1
    return " ".join(parts)


class _Callees:
    def __init__(self, unit: TranslationUnit) -> None:
        self._unit = unit
        self.leads_to_restrict = cache(self._leads_to_restrict)

    def _leads_to_restrict(self, name: str, depth: int) -> bool:
        for function in self._definitions(name) if self._has_restrict else ():
            if any(_RESTRICT.search(each.text) for each in function.head):
                return True
            body = function.body if depth else ()
            called = {
                e.text for at, e in enumerate(body) if e.is_identifier and is_called(body, at)
            }
            callees = (e for e in sorted(called - MATH) if not _OF_THE_LIBRARY.fullmatch(e))
            if any(self.leads_to_restrict(each, depth - 1) for each in callees):
                return True
        return False

    def _definitions(self, name: str) -> Iterator[Written]:
        unit = self._unit
        found = read_written(unit.workspace, unit.source.text).named(name)
        if not found and unit.options.project:
            for path in dict.fromkeys(each.path for each in index_of(unit).definitions(name)):
                with suppress(ScoplensError):
                    found = [*found, *read_written(unit.workspace, saved_text(path)).named(name)]
        elif not found and b'include "' in unit.source.text:
            found = read_conditionals(unit).definitions(name)
        yield from (each for each in found if each.sort is Sort.FUNCTION)

    @cached_property
    def _has_restrict(self) -> bool:
        """Whether the word is anywhere in the project."""
        unit = self._unit
        texts = [unit.source.text, *(each.words for each in index_of(unit).files.values())]
        if not unit.options.project and b'include "' in unit.source.text:
            texts += (each.text for each in read_conditionals(unit).headers)
        return any(b"restrict" in each.lower() for each in texts)
