"""Finds a read of `errno` whose value may come from a loop, or from before it.

    errno = 0;
    roots(n, a);
    if (errno == EDOM) ...

A math function sets its own thread's `errno`, and clang's run-time library sets the first thread's
as it starts. A read has nothing to do with the loop if it follows `errno = 0`, or is the answer to
a library call that has just failed. Nor has a call of a function such as `die(text)`, which prints
`errno` whatever has gone wrong, where a function that knows nothing of the loop has found a fault.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from scoplens.fixes.openmp.threads.program import (
    Mentions,
    WaysIn,
    brackets_around,
    repeated,
    statement_end,
    statement_start,
)
from scoplens.syntax.tokens import Token, TokenKind, matching
from scoplens.syntax.written import Sort, Written, is_called, is_member
from scoplens.toolchain.library import MATH

_ERRNO = re.compile(r"errno|__errno_location|__error|_get_errno")
_PRINTS = re.compile(r"_?w?perror|v?err|v?warn")
_FORMAT = re.compile(r"(?<!%)(?:%%)*%m(?![s\[c/-])")
_SIGNS = re.compile(rf"{_ERRNO.pattern}|{_PRINTS.pattern}|m")
_TESTS = frozenset(("if", "while", "switch", "?", "&&", "||"))
_OF_MATH = re.compile(r"_*(?:is_?(?:nan|inf|finite)|f(?:inite|pclassify))\w*|HUGE_VAL.?|INFINITY")
_MOST_TOKENS = 80
"""From the test of a call's result to a read that answers it."""
_OUTPUT = re.compile(r"v?[fd]?printf|f?puts|f?putc|putchar|fflush|fwrite")
_FAILURE = re.compile(r"(?:\) )?(?:== NULL|== - 1|< 0)\b")
_FAILS = re.compile(
    r"""_?(?: f?(?:re|d)?open(?:at|dir|_s)? | popen | [fp]?close(?:dir)? | creat | tmpfile
      | mk\w*temp | [fp]?readv? | read(?:dir|link) | p?writev? | f?getc | fgets | f?scanf
      | get(?:line|delim|cwd) | [fl]seeko? | ftello? | ferror | [fl]?stat(?:at|vfs)? | f?sync
      | f?truncate | access | realpath | (?:mk|rm|ch)dir | mkfifo | (?:un|sym)?link | remove
      | rename | f?ch(?:mod|own) | utimes? | (?:m|c|re|aligned_|v)alloc | reallocarray | memalign
      | strn?dup | m(?:un)?map | mprotect | madvise | mlock | shm\w+ | sem_\w+ | pipe2? | dup[23]?
      | fcntl | ioctl | flock | setvbuf | v?fork | daemon | exec[lv]\w* | system | wait(?:pid|id)?
      | kill | sig(?:action|nal) | setsid | socket(?:pair)? | bind | listen | accept4? | connect
      | (?:send|recv)(?:to|from|msg)? | [gs]etsockopt | select | e?poll\w* | [gs]etrlimit
      | clock_gettime | gettimeofday | nanosleep | sched_\w+ | setenv | sysconf | tc[gs]etattr
      | pthread_(?:create|join) )(?:64)?""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class _Read:
    at: int
    origin: int
    """The index of what has surely given `errno` the value that is read; -1 if none has."""
    reader: Written
    """The one that names `errno` or prints it."""
    is_remote_message: bool
    """Whether a function such as `die(text)` prints it, whatever has gone wrong."""


class Errno:
    def __init__(self, program: Mentions) -> None:
        self._program = program
        self._open: dict[Written, list[_Read]] = {}
        self._failing: dict[Written, bool] = {}
        self._reads = cache(self._find_reads)

    def reader(self, reach: WaysIn, *, is_set: bool) -> Written | None:
        """One that could tell threads from none. `is_set` says that the loop may set `errno`."""
        for routine in reach.routines:
            for read in self._reads(routine):
                if (is_set or _has_purpose(routine, read)) and self._follows(routine, read, reach):
                    return read.reader
            # Nothing shows when a handler runs, as that of `atexit` does.
            for at, used in self._program.used(routine) if is_set else ():
                if used.sort is Sort.FUNCTION and not is_called(routine.body, at):
                    for read in self._open_reads(used):
                        return read.reader
        return None

    def _follows(self, routine: Written, read: _Read, reach: WaysIn) -> bool:
        sites = [at for at in reach.sites(routine) if at >= read.origin]
        if not sites:
            return False
        around = repeated(routine.body, read.at, read.origin)
        end = around.stop if around else statement_end(routine.body, read.at)
        # One call may both read and lead to the loop. Their order is looked at in the callee.
        return any(at < end and (around or at != read.at) for at in sites)

    def _find_reads(self, routine: Written) -> list[_Read]:
        body = routine.body
        found = [(at, routine, False) for at in range(len(body)) if self._is_read(routine, at)]
        for at, used in self._program.used(routine):
            if used.sort is Sort.MACRO or is_called(body, at):
                for read in self._open_reads(used):
                    is_message = used.sort is Sort.FUNCTION and _is_message(used, read)
                    found.append((at, read.reader, read.is_remote_message or is_message))
        return [
            _Read(at, self._origin(routine, at), reader, is_remote)
            for at, reader, is_remote in found
            if not (
                is_remote
                and (self._tests_pointer(routine, at) or self._failed_call(routine, at) > 0)
            )
        ]

    def _is_read(self, routine: Written, at: int) -> bool:
        body, token = routine.body, routine.body[at]
        if token.kind is TokenKind.LITERAL:
            return _prints_errno(body, at)
        if token.kind is not TokenKind.NAME or not _SIGNS.fullmatch(token.text):
            return False
        if _ERRNO.fullmatch(token.text):
            return not is_member(body, at) and not _is_assigned(body, at)
        return bool(_PRINTS.fullmatch(token.text)) and self._program.calls_library(routine, at)

    def _open_reads(self, routine: Written) -> list[_Read]:
        """Those that may see the value which `errno` has when it is called: one of each kind."""
        if routine not in self._open:
            self._open[routine] = []
            found: dict[tuple[bool, bool], _Read] = {}
            for read in self._reads(routine):
                if read.is_remote_message and _reports_own_fault(routine, read.at):
                    continue
                # A macro's argument may be the loop's function.
                between = {each.text for each in routine.body[read.origin + 1 : read.at]}
                is_reset = _ERRNO.fullmatch(routine.body[read.origin].text)
                if read.origin < 0 or (is_reset and between & routine.parameters):
                    found.setdefault((read.is_remote_message, _is_message(routine, read)), read)
            self._open[routine] = list(found.values())
        return self._open[routine]

    def _origin(self, routine: Written, at: int) -> int:
        body, failed = routine.body, self._failed_call(routine, at)
        for index in range(at - 1, failed, -1):
            is_reset = body[index].text == "errno" and _is_assigned(body, index)
            if is_reset and statement_start(body, index) == index:
                block = next(brackets_around(body, index), None)
                if block is None or block in brackets_around(body, at):
                    return index
        return failed

    def _failed_call(self, routine: Written, at: int) -> int:
        body = routine.body
        statement = body[statement_start(body, at) : statement_end(body, at)]
        if {"EDOM", "ERANGE"} & {each.text for each in statement}:
            return -1
        tested = _tests_before(body, at)
        if is_called(body, at) and not _PRINTS.fullmatch(body[at].text):
            # As in `CHECK(f = fopen(...))`.
            is_macro = any(
                each.sort is Sort.MACRO and _TESTS & {token.text for token in each.body}
                for each in self._program.meanings(body[at].text, routine)
            )
            tested += range(at + 2, matching(body, at + 1) or at) if is_macro else ()
        for index in tested:
            if self._may_fail(routine, index):
                return index
        names = (e for e in tested if body[e].is_identifier and not _is_tested_for_success(body, e))
        return next(filter(None, (self._source_of(routine, each) for each in names)), -1)

    def _tests_pointer(self, routine: Written, at: int) -> bool:
        """Whether it runs under `if (!p)` or `if (p == NULL)`."""
        body = routine.body
        test = " ".join(body[index].text for index in _tests_before(body, at))
        found = re.search(r"if \( (?:! (\w+)|.* == (NULL)) \)", test)
        if found is None or found[2]:
            return found is not None
        heads = (each.head for each in (*self._program.meanings(found[1], routine), routine))
        words = [each.text for part in (*heads, body) for each in part]
        return ("*", found[1]) in pairwise(words)

    def _source_of(self, routine: Written, at: int) -> int | None:
        """The call whose result the variable was last given."""
        value = _last_value(routine.body, at)
        return next((each for each in value if self._may_fail(routine, each)), None)

    def _may_fail(self, routine: Written, at: int, *, is_tested: bool = True) -> bool:
        """Whether it calls what tells of a failure through `errno`."""
        body, name = routine.body, routine.body[at].text
        if not (body[at].is_identifier and is_called(body, at)) or is_member(body, at):
            return False
        meanings = self._program.meanings(name, routine)
        if not meanings:
            after = (matching(body, at + 1) or at) + 1
            test = " ".join(each.text for each in body[after : after + 4])
            is_failure = _OUTPUT.fullmatch(name) or (_FAILURE.match(test) and name not in MATH)
            return bool(_FAILS.fullmatch(name) or (is_tested and is_failure))
        for each in meanings:
            if each not in self._failing:
                self._failing[each] = False
                calls = range(len(each.body))
                self._failing[each] = any(self._may_fail(each, n, is_tested=False) for n in calls)
        return any(self._failing[each] for each in meanings)


def is_in_use(program: Mentions) -> bool:
    """A quick test, which spares most programs the rest."""
    return bool(program.has_word(_SIGNS))


def _is_assigned(body: Sequence[Token], at: int) -> bool:
    return [each.text for each in body[at + 1 : at + 2]] == ["="]


def _has_purpose(routine: Written, read: _Read) -> bool:
    """Whether it is after some value, and does not just print whichever happens to be there."""
    if read.reader is not routine:
        return read.origin >= 0 and routine.body[read.origin].text == "errno"
    return read.origin >= 0 or not _is_message(routine, read)


def _last_value(body: Sequence[Token], at: int) -> range:
    """What the variable was last given, if that is near."""
    for index in range(at - 1, max(at - 2 * _MOST_TOKENS, -1), -1):
        if body[index].text == body[at].text and _is_assigned(body, index):
            return range(index + 2, statement_end(body, index))
    return range(0)


def _reports_own_fault(routine: Written, at: int) -> bool:
    """Whether it runs under a test, in a function that looks for no result of a math error."""
    body = routine.body
    if routine.sort is Sort.MACRO or any(_OF_MATH.fullmatch(name) for name in routine.mentions):
        return False
    return statement_start(body, at) < at or len(list(brackets_around(body, at))) > 1


def _is_message(routine: Written, read: _Read) -> bool:
    body = routine.body
    if not _ERRNO.fullmatch(body[read.at].text):
        return read.reader is routine
    return any("strerror" in each.text for each in body[max(read.at - 2, 0) : read.at])


def _prints_errno(body: Sequence[Token], at: int) -> bool:
    """`%m` is a month for `strftime`."""
    if not _FORMAT.search(body[at].text) or re.search("%[Yy]", body[at].text):
        return False
    callee = next((body[each - 1].text for each in brackets_around(body, at)), "")
    return "time" not in callee and "scanf" not in callee


def _is_tested_for_success(body: Sequence[Token], at: int) -> bool:
    words = [each.text for each in body[max(at - 2, 0) : at + 3]]
    is_positive = words[:2] == ["if", "("] and (words[3:4] == [")"] or words[3:] == ["!=", "NULL"])
    if not is_positive:
        return False
    return all(each.text != "else" for each in body[at : at + _MOST_TOKENS])


def _tests_before(body: Sequence[Token], at: int) -> list[int]:
    """The tokens of the conditions under which the token runs, as far as they are near it."""
    found: list[int] = []
    for end in (at, *brackets_around(body, at)):
        if at - end > _MOST_TOKENS:
            break
        start = statement_start(body, end)
        if body[start].text == "else" and start:
            last = start - 1
            end = (matching(body, last) or last) if body[last].text == "}" else last
            found += range(start, at) if body[start + 1].text == "if" and at - start < 40 else ()
            start = statement_start(body, end)
        if _TESTS & {each.text for each in body[start:end]}:
            found += range(start, end)
    return found
