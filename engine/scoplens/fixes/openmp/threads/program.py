"""The functions and macros of a project, which mention which, and what may run before what.

It goes by the text as written, so it needs no other file's flags, and counts every branch of an
`#if`. Only the files that hold a name in question are read.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from scoplens.graphs import reachable
from scoplens.results.inputs import Source
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import CLOSERS, OPENERS, Token, decode, matching
from scoplens.syntax.written import Sort, Written, WrittenFile, is_called, is_member, read_written
from scoplens.workspace import Workspace, query

_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w$\x80-\xff]*")
_OWN_UNIT = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cu", ".m")
_RUNS_UNCALLED = ("constructor", "destructor")
_REPEATS = frozenset(("for", "while", "do"))


class Mentions:
    """The first of the files is the one that is being fixed."""

    def __init__(self, workspace: Workspace, files: Sequence[Source]) -> None:
        self._own = files[0]
        self._workspace = workspace
        self._files = files
        self._sources: dict[Written, Source] = {}
        self._read: dict[Source, WrittenFile] = {}
        self._defined: dict[str, list[Written]] = {}
        # The questions on each loop are much the same.
        self.meanings = cache(self._meanings)
        self.used = cache(self._used)
        self.users = cache(self._users)
        self.is_pointed_to = cache(self._is_pointed_to)
        self.indirect_calls = cache(self._indirect_calls)
        self.has_word = cache(self._has_word)
        self._has_main = cache(self._defines_main)

    def holding(self, offset: int) -> Written | None:
        """The function there in the first file."""
        found = self._written(self._own).definitions
        return next((e for e in found if e.sort is Sort.FUNCTION and offset in e.range), None)

    def place(self, routine: Written) -> str:
        source = self._sources[routine]
        where = "" if source is self._own else f" in {source.path.name}"
        return f"'{routine.name}'{where}"

    def is_own(self, routine: Written) -> bool:
        return self._sources[routine] is self._own

    def _has_word(self, pattern: re.Pattern[str]) -> list[str]:
        return sorted(filter(pattern.fullmatch, self._index))

    def mentioning(self, word: str) -> Iterator[Written]:
        """Those that have it anywhere in their body, even in a string or a directive."""
        for source in self._index.get(word, ()):
            for each in self._written(source).definitions:
                if each.body and word in each.text[Range(each.body[0].start, each.range.end)]:
                    yield each

    def _meanings(self, name: str, user: Written) -> list[Written]:
        """What the name may stand for in the user's body."""
        if name not in self._defined:
            found = (self._written(each).named(name) for each in self._index.get(name, ()))
            self._defined[name] = [e for own in found for e in own if e.sort is not Sort.TYPE]
        source = self._sources[user]
        visible = [each for each in self._defined[name] if self._is_visible(each, source)]
        own = [each for each in visible if self._sources[each] is source]
        if any(each.sort is Sort.FUNCTION for each in own):
            return [each for each in visible if each in own or each.sort is Sort.MACRO]
        return own if any(each.sort is Sort.MACRO for each in own) else visible

    def _used(self, user: Written) -> list[tuple[int, Written]]:
        """What each name in its body may stand for, by the token's index."""
        return [
            (at, each)
            for at, token in enumerate(user.body)
            if token.text in user.mentions and not is_member(user.body, at)
            for each in self.meanings(token.text, user)
        ]

    def _users(self, routine: Written) -> list[Written]:
        return [
            each
            for source in self._index.get(routine.name, ())
            for each in self._written(source).definitions
            if routine.name in each.mentions and routine in self.meanings(routine.name, each)
        ]

    def _indirect_calls(self, routine: Written) -> list[int]:
        body = routine.body
        plain = {t.text for at, t in enumerate(body) if not is_called(body, at)}
        plain.update(each.text for each in routine.head if each.text != routine.name)

        def is_pointer(at: int) -> bool:
            name = body[at].text
            if name in (")", "]"):
                return name == "]" or body[(matching(body, at) or 0) + 1].text == "*"
            if not body[at].is_identifier:
                return False
            meanings = self.meanings(name, routine)
            is_variable = any(each.sort is Sort.VARIABLE for each in meanings)
            return is_member(body, at) or is_variable or (name in plain and not meanings)

        return [at - 1 for at in range(1, len(body)) if body[at].text == "(" and is_pointer(at - 1)]

    def calls_library(self, user: Written, at: int) -> bool:
        """Whether the token there calls a function that the project does not define."""
        is_call = is_called(user.body, at) and not is_member(user.body, at)
        return is_call and not self.meanings(user.body[at].text, user)

    def above(self, routines: Iterable[Written]) -> list[Written]:
        """These, and all that mention them, directly or not."""
        return reachable(routines, self.users)

    def called_elsewhere(self, function: Written, part: Range) -> list[Written]:
        """The functions of other source files that a part of the function may lead to."""
        first = (each for at, each in self.used(function) if function.body[at].start in part)
        below = reachable(first, lambda user: (each for _, each in self.used(user)))
        return [
            each
            for each in below
            if each.sort is Sort.FUNCTION
            and not self.is_own(each)
            and self._sources[each].path.suffix in _OWN_UNIT
        ]

    def _is_pointed_to(self, routine: Written) -> bool:
        return routine.sort is Sort.FUNCTION and any(
            token.text == routine.name
            and not (is_called(user.body, at) or is_member(user.body, at))
            for user in self.users(routine)
            for at, token in enumerate(user.body)
        )

    def run_together(self, first: Written, second: Written) -> bool:
        """Whether one process may run both. Code that no `main` leads to is a library's."""
        ours, theirs = self.above([first]), self.above([second])
        if set(ours) & set(theirs) or self._sources[first] is self._sources[second]:
            return True
        if any(word.text.strip("_") in _RUNS_UNCALLED for each in theirs for word in each.head):
            return True
        return second.sort is Sort.FUNCTION and (
            all(each.name != "main" for each in theirs) and not self._has_main(self._own)
        )

    def _is_visible(self, routine: Written, user: Source) -> bool:
        home = self._sources[routine]
        if home is user or routine.is_exported:
            return True
        is_shared = home.path.suffix not in _OWN_UNIT or user.path.suffix not in _OWN_UNIT
        return is_shared or f'{home.path.name}"'.encode() in user.text

    def _written(self, source: Source) -> WrittenFile:
        if source not in self._read:
            self._read[source] = written = read_written(self._workspace, source.text)
            for each in written.definitions:
                self._sources.setdefault(each, source)
        return self._read[source]

    def _defines_main(self, source: Source) -> bool:
        """One under an `#if`, as a library's self-test is, does not count."""
        if "main" not in _words(self._workspace, source.text):
            return False
        written = self._written(source)
        for main in written.named("main"):
            before = written.text[Range(0, main.range.start)]
            if len(re.findall(r"(?m)^\s*#\s*if", before)) == len(re.findall(r"#\s*endif", before)):
                return True
        return False

    @cached_property
    def _index(self) -> dict[str, list[Source]]:
        """The files that have each word, without those of other programs."""
        is_program = self._has_main(self._own)
        found: dict[str, list[Source]] = {}
        for source in self._files:
            if source is self._own or not (is_program and self._has_main(source)):
                for word in _words(self._workspace, source.text):
                    found.setdefault(word, []).append(source)
        return found


@query(keep=4096)
def _words(_: Workspace, data: bytes) -> frozenset[str]:
    return frozenset(map(decode, set(_WORD.findall(data))))


@query(keep=2)
def read_program(workspace: Workspace, files: tuple[Source, ...]) -> Mentions:
    return Mentions(workspace, files)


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
