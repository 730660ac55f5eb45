"""Where in a project's functions some code may run, and what may come before or after it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scoplens.fixes.openmp.threads.program import Mentions
from scoplens.graphs import reachable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import CLOSERS, OPENERS, Token, matching
from scoplens.syntax.written import Written

_REPEATS = frozenset(("for", "while", "do"))


class WaysIn:
    """The ways into a part of a function."""

    def __init__(self, program: Mentions, function: Written, part: Range) -> None:
        self._program, self._function, self._part = program, function, part
        self.routines = program.above([function])
        """Each that may lead there."""
        self._is_indirect = any(map(program.is_pointed_to, self.routines))
        if self._is_indirect:
            below = reachable(self.routines, lambda user: (e for _, e in program.used(user)))
            dispatchers = filter(program.indirect_calls, below)
            self.routines = program.above([*self.routines, *dispatchers])
        self._members = set(self.routines)
        self._sites: dict[Written, list[int]] = {}

    def __contains__(self, routine: Written) -> bool:
        return routine in self._members

    def sites(self, routine: Written) -> list[int]:
        """The indices of the tokens in its body that may lead there."""
        if routine not in self._sites:
            found = {at for at, each in self._program.used(routine) if each in self}
            if routine is self._function:
                found.update(at for at, each in enumerate(routine.body) if each.start in self._part)
            if self._is_indirect:
                found.update(self._program.indirect_calls(routine))
            self._sites[routine] = sorted(found)
        return self._sites[routine]


def statement_start(body: Sequence[Token], at: int) -> int:
    """With any headers before it, such as `if (...)`."""
    while at and body[at - 1].text not in (";", "{", "}"):
        at = (matching(body, at - 1) or 0) if body[at - 1].text == ")" else at - 1
    return at


def statement_end(body: Sequence[Token], at: int) -> int:
    """The index of the `;` or the brace after the token."""
    while at < len(body) - 1 and body[at].text not in (";", "{", "}"):
        at = (matching(body, at) or at) + 1 if body[at].text == "(" else at + 1
    return min(at, len(body) - 1)


def brackets_around(body: Sequence[Token], at: int) -> Iterator[int]:
    """The indices of those that are open at the token, from the nearest outwards."""
    depth = 0
    for index in range(at - 1, -1, -1):
        depth += (body[index].text in CLOSERS) - (body[index].text in OPENERS)
        if depth < 0:
            depth = 0
            yield index


def repeated(body: Sequence[Token], at: int, since: int = -1) -> range | None:
    """The outermost loop around the token that starts after the index `since`."""
    if any(each.text == "goto" and _leads_back(body, n) for n, each in enumerate(body)):
        return range(len(body))
    found = None
    for inside in (at, *brackets_around(body, at)):
        start, end = statement_start(body, inside), statement_end(body, inside)
        end = (matching(body, end) or end) if body[end].text == "{" else end
        runs_once = [each.text for each in body[end + 1 : end + 5]] == ["while", "(", "0", ")"]
        if start > since and not runs_once and _REPEATS & {e.text for e in body[start:inside]}:
            found = range(start, end + 1)
    return found


def _leads_back(body: Sequence[Token], goto: int) -> bool:
    label = [each.text for each in body[goto + 1 : goto + 2]]
    return any([body[at].text, body[at + 1].text] == [*label, ":"] for at in range(goto))
