"""Reads the OpenMP directives that are written as C23 attributes.

[[omp::directive(parallel for)]]
[[omp::sequence(directive(parallel), directive(for))]]
int own [[omp::decl(threadprivate)]];
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scoplens.syntax.clauses import Pragma, parse_pragma
from scoplens.syntax.tokens import Token, matching, split

_NAMESPACES = ("omp", "ompx")
_DECLARATION_ENDS = (";", "{", "}")


@dataclass(frozen=True, slots=True)
class Attribute:
    pragma: Pragma
    first: int
    last: int
    """The indices of the outer brackets of its `[[ ]]`."""


def openmp_attributes(tokens: Sequence[Token]) -> Iterator[Attribute]:
    for first in range(len(tokens) - 1):
        if tokens[first].text == tokens[first + 1].text == "[" and (
            last := matching(tokens, first)
        ):
            for pragma in _pragmas(tokens[first + 2 : last - 1], in_namespace=False):
                if pragma.words == ("threadprivate",) and not pragma.argument:
                    pragma = replace(pragma, argument=_declared(tokens, first, last))
                yield Attribute(pragma, first, last)


def _pragmas(tokens: Sequence[Token], in_namespace: bool) -> Iterator[Pragma]:
    for item in split(tokens, ","):
        names = [token.text.strip("_") for token in item]
        if names[1:3] == [":", ":"] and names[0] in _NAMESPACES:
            item, names = item[3:], names[3:]
        elif not in_namespace:
            continue
        if names[:1] == ["sequence"]:
            yield from _pragmas(item[2:-1], in_namespace=True)
        elif names[:1] in (["directive"], ["decl"]):
            yield parse_pragma(item[2:-1])
        else:
            yield parse_pragma(item)


def _declared(tokens: Sequence[Token], first: int, last: int) -> tuple[str, ...]:
    """At least the variables of the declaration that holds the attribute."""
    start, end = first, last
    while start and tokens[start - 1].text not in _DECLARATION_ENDS:
        start -= 1
    while end < len(tokens) and tokens[end].text != ";":
        end = (matching(tokens, end) or end) + 1 if tokens[end].text == "{" else end + 1
    around = (*tokens[start:first], *tokens[last:end])
    return tuple(token.text for token in around if token.is_identifier)
