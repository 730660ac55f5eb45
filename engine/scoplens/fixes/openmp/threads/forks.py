"""Finds a `fork` whose child may run some code.

With gcc's run-time library, a child hangs in a parallel region if its parent has run one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from scoplens.fixes.openmp.threads.program import (
    Mentions,
    WaysIn,
    brackets_around,
    repeated,
    statement_end,
    statement_start,
)
from scoplens.syntax.tokens import Token, matching
from scoplens.syntax.written import Sort, Written, is_called

FORKS = re.compile(r"fork|_Fork|forkpty|daemon|SYS_fork")
_ENDS_PROCESS = re.compile(r"f?exec[lv]\w*|_?[eE]xit|quick_exit|abort")
_PARALLEL = re.compile(r"\bomp\s+parallel\b")
_IS_CHILD = re.compile(r"if \( (?:! [^|&]+|[^|&]+ == 0|0 == [^|&]+) \)")


class Forks:
    def __init__(self, program: Mentions) -> None:
        self._program = program
        self._returning: dict[Written, Written | None] = {}
        self._ending: dict[Written, bool] = {}
        self._forks = cache(lambda routine: list(self._find_forks(routine)))

    def before(self, reach: WaysIn) -> Written | None:
        """The function that makes a child which may get there."""
        for routine in reach.routines:
            for at, maker in self._forks(routine):
                child, _ = self._child(routine, at)
                if any(site in child and site != at for site in reach.sites(routine)):
                    return maker
        return None

    @cached_property
    def teams_after(self) -> list[Written]:
        """The functions with a parallel region that a child may run."""
        program = self._program
        holders = (e for e in program.mentioning("omp") if _PARALLEL.search(e.text[e.range]))
        return [each for each in holders if self.before(WaysIn(program, each, each.range))]

    def _find_forks(self, routine: Written) -> Iterator[tuple[int, Written]]:
        body = routine.body
        for at, token in enumerate(body if any(map(FORKS.fullmatch, routine.mentions)) else ()):
            if token.text == "SYS_fork" or (
                FORKS.fullmatch(token.text) and self._program.calls_library(routine, at)
            ):
                yield at, routine
        for at, used in self._program.used(routine):
            if maker := self._returns_twice(used):
                yield at, maker

    def _returns_twice(self, routine: Written) -> Written | None:
        if routine not in self._returning:
            self._returning[routine] = None
            for at, maker in self._forks(routine):
                child, returns = self._child(routine, at)
                # A macro's argument may be any code.
                if returns or any(routine.body[n].text in routine.parameters for n in child):
                    self._returning[routine] = maker
        return self._returning[routine]

    def _child(self, routine: Written, at: int) -> tuple[range, bool]:
        """The tokens that the child may run, and whether it may get to the routine's end."""
        body = routine.body
        branch = _child_branch(body, at)
        if branch and self._ends_process(routine, branch):
            return range(at, branch.stop), False
        around = repeated(body, at)
        return range(around.start if around else at, len(body)), True

    def _ends_process(self, routine: Written, part: range) -> bool:
        body = routine.body
        level = next(brackets_around(body, part.start), None)
        for at in part:
            if body[at].text in ("return", "goto", "break", "continue"):
                return False
            if not is_called(body, at) or not body[at].is_identifier:
                continue
            start = max(statement_start(body, at), part.start)
            is_sure = [each.text for each in body[start:at]] in ([], ["if", "("])
            is_sure = is_sure and next(brackets_around(body, start), None) == level
            if is_sure and self._never_returns(body[at].text, routine):
                return True
        return False

    def _never_returns(self, name: str, user: Written) -> bool:
        meanings = self._program.meanings(name, user)
        for each in meanings:
            if each not in self._ending:
                self._ending[each] = False
                whole = range(int(each.sort is Sort.FUNCTION), len(each.body))
                self._ending[each] = self._ends_process(each, whole)
        if not meanings:
            return bool(_ENDS_PROCESS.fullmatch(name))
        return all(self._ending[each] for each in meanings)


def _child_branch(body: Sequence[Token], fork: int) -> range | None:
    """The statements under `if (pid == 0)` or `case 0:`, where only tests lie before them."""
    names = {body[fork].text}
    if fork > 1 and body[fork - 1].text == "=":
        names.add(body[fork - 2].text)
    at = statement_start(body, fork)
    around = {-1, *brackets_around(body, fork)}
    while at < len(body) - 2:
        word = body[at].text
        leaves = word in ("return", "goto") and statement_start(body, at) == at
        if leaves and next(brackets_around(body, at), -1) in around:
            return None
        if word in ("if", "switch") and (closing := matching(body, at + 1)):
            test = [each.text for each in body[at : closing + 1]]
            if names & set(test) and word == "switch":
                return _case_zero(body, closing + 1)
            if names & set(test) and _IS_CHILD.fullmatch(" ".join(test)):
                if body[closing + 1].text == "{":
                    return range(closing + 2, matching(body, closing + 1) or closing)
                return range(closing + 1, statement_end(body, closing + 1))
        at += 1
    return None


def _case_zero(body: Sequence[Token], opening: int) -> range | None:
    closing = matching(body, opening) or opening
    for at in range(opening, closing):
        if [each.text for each in body[at : at + 3]] == ["case", "0", ":"]:
            start = at + 3 + (body[at + 3].text == "{")
            later = (n for n in range(start, closing) if body[n].text in ("case", "default"))
            return range(start, next(later, closing))
    return None
