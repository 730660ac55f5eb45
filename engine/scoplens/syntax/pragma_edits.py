"""Changes the lists in the clauses of an OpenMP directive, in the manner of the directive."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from scoplens.results.changes import Edit
from scoplens.syntax.clauses import Clause, Pragma, WrittenClause, parse_pragma
from scoplens.syntax.directives import Directive
from scoplens.syntax.edits import insertion, replacement
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind, words


@dataclass(frozen=True, slots=True)
class WrittenDirective:
    text: Text
    tokens: tuple[Token, ...]
    """From `omp` on."""
    pragma: Pragma

    @staticmethod
    def of(text: Text, directive: Directive) -> WrittenDirective | None:
        """None unless it is a `#pragma` line or a `_Pragma` with a plain string."""
        whole = text.range(directive.span)
        tokens = words(text.data, whole.start, whole.end)
        match tokens:
            case [Token(text="#"), Token(text="pragma"), *rest]:
                tokens = rest
            case [Token(text="_Pragma"), _, Token(kind=TokenKind.LITERAL) as string, _]:
                tokens = words(text.data, string.start + 1, string.end - 1)
        if not tokens or tokens[0].text != "omp":
            return None
        pragma = parse_pragma(tokens[1:])
        return WrittenDirective(text, tuple(tokens), pragma) if pragma.well_formed else None

    def listed(self, name: str) -> set[str]:
        """The items that are written out in the clauses of that name."""
        clauses = (written.clause for written in self.pragma.clauses)
        return {item for clause in clauses if clause.name == name for item in clause.items}

    def add(self, clauses: Sequence[Clause]) -> list[Edit]:
        """Each joins a clause of its kind, or else goes at the end."""
        edits, appended = [], ""
        for clause in clauses:
            items = self._comma.join(clause.items)
            kind = (clause.name, clause.modifier)
            same = [c for c in self.pragma.clauses if (c.clause.name, c.clause.modifier) == kind]
            if same and same[-1].items:
                edits.append(insertion(same[-1].items[-1].end, self._comma + items))
            else:
                appended += f" {clause.spelled(self._comma, self._colon)}"
        return edits + ([insertion(self.tokens[-1].end, appended)] if appended else [])

    def remove(self, name: str, items: Collection[str]) -> list[Edit]:
        """Takes the items out of the clauses of that name; a clause that is left empty goes too."""
        return [
            replacement(part, "")
            for written in self.pragma.clauses
            if written.clause.name == name
            for part in self._without(written, items)
        ]

    def _without(self, written: WrittenClause, items: Collection[str]) -> list[Range]:
        kept = [index for index, item in enumerate(written.clause.items) if item not in items]
        if not kept:
            before = [t for t in self.tokens if t.end <= written.range.start and t.text != ","]
            return [Range(before[-1].end, written.range.end)]
        places = written.items
        leading = [Range(places[0].start, places[kept[0]].start)] if kept[0] else []
        later = (index for index in range(kept[0], len(places)) if index not in kept)
        return leading + [Range(places[index - 1].end, places[index].end) for index in later]

    @property
    def _comma(self) -> str:
        for written in self.pragma.clauses:
            if len(written.items) > 1:
                return self._between(written.items[0].end, written.items[1].start, ",", ", ")
        return ", "

    @property
    def _colon(self) -> str:
        for written in self.pragma.clauses:
            if written.clause.name == "reduction" and written.items:
                before = [token for token in self.tokens if token.end <= written.items[0].start]
                return self._between(before[-2].end, written.items[0].start, ":", ": ")
        return ": "

    def _between(self, start: int, end: int, mark: str, otherwise: str) -> str:
        spelled = self.text[Range(start, end)]
        return spelled if spelled.strip(" ") == mark else otherwise
