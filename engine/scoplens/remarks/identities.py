"""What tells a remark from the others of its file, through edits elsewhere and reformatting.

Users store these digests in baselines, so a change to how they are made needs a new version of
that format. They hold no message, since its words and its witness may change with any release.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from scoplens.results.reports import Remark
from scoplens.syntax.clauses import parse_pragma
from scoplens.syntax.extents import named_functions, statement_at
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import encode, words


@dataclass(frozen=True, slots=True)
class RemarkIdentity:
    function: str
    """Empty outside any function."""
    fingerprint: str
    """Of the code, the function's name, the marked tokens, and the header of the loop there."""
    statement: str
    """A digest of that whole loop, to choose between remarks with the same fingerprint."""


def identities(data: bytes, remarks: Iterable[Remark]) -> list[RemarkIdentity]:
    text = Text(data)
    functions = named_functions(text)

    def identity(remark: Remark) -> RemarkIdentity:
        start = text.offset(remark.span.start)
        function = next((name for name, part in functions if start in part), "")
        header: list[str] = []
        whole: list[str] = []
        if first := text.token_after(text.offset(remark.loop or remark.span.start)):
            header = _spelled(text, text.range(text.header_span(text.position(first.start))))
            if statement := statement_at(text, first.start):
                whole = _spelled(text, statement.range)
        fingerprint = _digest([remark.code, function, *_marked(text, remark), "", *header])
        return RemarkIdentity(function, fingerprint, _digest(whole))

    return list(map(identity, remarks))


def _marked(text: Text, remark: Remark) -> list[str]:
    """A race that names its variables is the same race after an edit of the directive's clauses."""
    part = text.range(remark.span)
    tokens = words(text.data, part.start, part.end)
    spelled = [each.text for each in tokens]
    if remark.variables and spelled[:3] == ["#", "pragma", "omp"]:
        return list(parse_pragma(tokens[3:]).words)
    return spelled


def _spelled(text: Text, part: Range) -> list[str]:
    return [each.text for each in text.code_in(part)]


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256(encode("\n".join(parts))).hexdigest()[:16]
