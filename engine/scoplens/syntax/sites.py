"""Where a variable, a member or a function is declared, in the file or in a header."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from scoplens.limits import OutputLimitError
from scoplens.syntax.c_types import Type
from scoplens.syntax.dump import parse_locations
from scoplens.syntax.text import Range, Text, shared_text
from scoplens.syntax.tokens import TokenKind
from scoplens.toolchain.buffers import MAIN_FILE
from scoplens.toolchain.compiling import dump_ast
from scoplens.workspace import TranslationUnit, query

_ANY_MEMBER = "::"
"""clang filters by qualified names, which in C only members have."""


@dataclass(frozen=True, slots=True)
class DeclaratorSite:
    text: Text
    start: int
    """Of its first specifier."""
    name: Range | None
    """None if a macro has a part in it, and for a cast."""
    type: Type

    def has_alternative(self, use: int | None) -> bool:
        """Whether an `#if` may choose another declaration for a use at that offset of its text."""
        text = self.text
        before = text.token_before(self.start)
        head = text.tokens_in(Range(self.start, self.name.start if self.name else self.start))
        if any(token.kind is TokenKind.DIRECTIVE for token in head):
            return True
        branches = list(_branches(text))
        if before and before.kind is TokenKind.NAME and any(before.start in e for e in branches):
            return True
        own = next((each for each in branches if self.start in each), None)
        if own is None or (use is not None and use in own):
            return False
        if self.name is None:
            return True
        others = (e for e in branches if self.start not in e and not own.covers(e))
        name = text[self.name]
        return any(token.text == name for each in others for token in text.code_in(each))


@query(keep=64)
def read_sites(unit: TranslationUnit, name: str, *, is_member: bool) -> tuple[DeclaratorSite, ...]:
    """Those of every member of that name, or else of the global. Empty if one cannot be read."""
    sites = []
    try:
        dump = _members(unit) if is_member else dump_ast(unit, name)
        for each in parse_locations(dump, name, is_member=is_member):
            is_own = each.file == MAIN_FILE
            data = (
                unit.source.text if is_own else (unit.source.path.parent / each.file).read_bytes()
            )
            sites.append(
                DeclaratorSite(shared_text(unit.workspace, data), each.start, each.name, each.type)
            )
    except (OSError, RecursionError, OutputLimitError):
        return ()
    return tuple(sites)


@query(keep=1)
def _members(unit: TranslationUnit) -> str:
    return dump_ast(unit, _ANY_MEMBER)


def _branches(text: Text) -> Iterator[Range]:
    """The branches of each `#if`, the inner before the outer."""
    starts: list[int] = []
    for token in text.directives:
        name = text.directive_name(token)
        if name.startswith(("el", "endif")) and starts:
            yield Range(starts.pop(), token.start)
        if name.startswith(("if", "el")):
            starts.append(token.end)
