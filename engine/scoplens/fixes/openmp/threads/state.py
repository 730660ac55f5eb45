"""Refuses threads to a loop whose program depends on a thread's own state, or has threads there."""

from __future__ import annotations

import re
from collections.abc import Set
from functools import cached_property, lru_cache

from scoplens.checking.units import linked_unit
from scoplens.evolution.library import may_set_errno
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.openmp.threads.errors import Errno, is_in_use
from scoplens.fixes.openmp.threads.forks import FORKS, Forks
from scoplens.fixes.openmp.threads.program import Mentions, WaysIn, read_program
from scoplens.fixes.openmp.threads.teams import Teams
from scoplens.results.inputs import Source
from scoplens.syntax.conditionals import read_conditionals
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind
from scoplens.syntax.tree import read_functions
from scoplens.syntax.written import Sort, Written
from scoplens.toolchain.library import MATH

_ENVIRONMENT = re.compile(
    r"""fe(?: set(?:round|env|mode|exceptflag) | (?:en|dis)ableexcept | testexcept | holdexcept
            | updateenv | get(?:env|exceptflag) )
      | _mm_[gs]etcsr | _MM_SET_(?:\w+_MODE|EXCEPTION_MASK) | _MM_GET_EXCEPTION_STATE
      | __builtin_(?: ia32_(?:ld|st)mxcsr | set_flt_rounds | (?:aarch64|arm)_[gs]et_fp[cs]+r\d* )
      | _FPU_SETCW | _control(?:fp|87)(?:_s)? | _(?:status|clear)fp | fpset(?:round|mask)
      | fpgetsticky | v?(?:ld|st)mxcsr | fldcw | fldenv | fn?stsw | (?i:fpcr|fpsr|fpscr) | fsrm""",
    re.VERBOSE,
)
_FENV_ACCESS = re.compile(r"STDC\s+FENV_(?:ACCESS\s+ON|ROUND)|fenv_access\s*\(\s*on")
_KEEPS_ERRNO = re.compile(r"_.*|mem(?:cpy|move|set|cmp)|l*abs|str(?:len|n?cmp)|abort|exit|f?printf")


class ThreadState:
    """Its checks raise `Refusal`. `helpers` are the file's functions that the loop may call."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._reach = lru_cache(maxsize=2)(lambda *place: WaysIn(self._program, *place))

    def check_threads(self, loop: LoopStatement, helpers: Set[str]) -> None:
        program, part = self._program, loop.node.range or Range(0, 0)
        function = program.holding(part.start)
        if function is None:
            return
        elsewhere = program.called_elsewhere(function, part)
        if self._teams.may_exist:
            self._check_teams(function, part, elsewhere)
        if self._environment_users or self._accesses_environment:
            nodes = self._nodes(loop, helpers)
            if elsewhere or any(node.type and _has_floats(node) for node in nodes):
                self._check_environment(function)
        if program.has_word(FORKS):
            self._check_forks(function, part)
        self._check_errno(loop, is_set=self._may_set_errno(loop, helpers))

    def check_order(self, loop: LoopStatement, helpers: Set[str]) -> None:
        """The last call that fails decides `errno`, and a vector's call sets none."""
        if self._may_set_errno(loop, helpers):
            self._check_errno(loop, is_set=True)

    def _check_errno(self, loop: LoopStatement, *, is_set: bool) -> None:
        program, part = self._program, loop.node.range or Range(0, 0)
        function = program.holding(part.start)
        if function is None or not is_in_use(program):
            return
        if reader := self._errno.reader(self._reach(function, part), is_set=is_set):
            cause = "the loop may set" if is_set else "starting threads may change"
            raise Refusal(f"{cause} 'errno', which {program.place(reader)} may read afterwards")

    def _check_teams(self, function: Written, part: Range, elsewhere: list[Written]) -> None:
        place = self._program.place
        if caller := self._teams.around(function, self._reach(function, part)):
            raise Refusal(f"'{function.name}' is called from a parallel region of {place(caller)}")
        if holder := self._teams.holder(elsewhere):
            raise Refusal(f"the loop calls {place(holder)}, which has a parallel region")
        if variable := self._teams.per_thread(elsewhere):
            raise Refusal(f"each thread has its own '{variable}'")

    def _check_environment(self, function: Written) -> None:
        own = "and each thread has its own floating-point mode and flags"
        if self._accesses_environment:
            raise Refusal(f"the file turns on FENV_ACCESS, {own}")
        for word, user in self._environment_users:
            if self._is_live(user) and self._program.run_together(function, user):
                raise Refusal(f"{self._program.place(user)} uses '{word}', {own}")

    def _check_forks(self, function: Written, part: Range) -> None:
        program = self._program
        if maker := self._forks.before(self._reach(function, part)):
            raise Refusal(
                f"the loop may run after the fork in {program.place(maker)}, where gcc's OpenMP"
                " would hang"
            )
        for holder in self._forks.teams_after:
            if program.run_together(function, holder):
                raise Refusal(
                    f"{program.place(holder)} may start threads after a fork, and with gcc's"
                    " OpenMP would hang once this loop has had any"
                )

    def _may_set_errno(self, loop: LoopStatement, helpers: Set[str]) -> bool:
        """A `const` function of another file may call a math function too."""
        called = {e.name for e in self._nodes(loop, helpers) if e.kind is NodeKind.FUNCTION_NAME}
        linked = linked_unit(self._context.unit)
        return any(
            may_set_errno(name.removeprefix("__builtin_"))
            or (linked is not None and name in linked.definers)
            or not (name in MATH or _KEEPS_ERRNO.fullmatch(name))
            for name in called - helpers
        )

    def _nodes(self, loop: LoopStatement, helpers: Set[str]) -> list[Node]:
        roots = [loop.node, *(e.definition for e in read_functions(self._context.unit, helpers))]
        return [node for root in roots for node in root.walk()]

    def _is_live(self, routine: Written) -> bool:
        """A header's macro or `static` function does nothing unless it is used."""
        program = self._program
        return any(
            each.sort is Sort.FUNCTION
            and (each.is_exported or program.is_own(each) or "constructor" in each.text[each.range])
            for each in program.above([routine])
        )

    @cached_property
    def _environment_users(self) -> list[tuple[str, Written]]:
        return [
            (word, user)
            for word in self._program.has_word(_ENVIRONMENT)
            for user in self._program.mentioning(word)
            if word in user.mentions or _is_in_assembly(word, user)
        ]

    @cached_property
    def _accesses_environment(self) -> bool:
        files = read_conditionals(self._context.unit).files
        texts = (each.text for each in files if b"FENV_" in each.text.data.upper())
        tokens = (t for text in texts for t in text.tokens if t.kind is not TokenKind.COMMENT)
        return any(_FENV_ACCESS.search(token.text) for token in tokens)

    @cached_property
    def _program(self) -> Mentions:
        context = self._context
        headers = read_conditionals(context.unit).headers
        files = (context.unit.source, *headers, *context.project)
        distinct: dict[bytes, Source] = {}
        for each in files:
            distinct.setdefault(each.text, each)
        return read_program(context.workspace, tuple(distinct.values()))

    @cached_property
    def _errno(self) -> Errno:
        return Errno(self._program)

    @cached_property
    def _teams(self) -> Teams:
        return Teams(self._program)

    @cached_property
    def _forks(self) -> Forks:
        return Forks(self._program)


def _has_floats(node: Node) -> bool:
    assert node.type
    return node.type.is_floating or bool(
        node.kind is not NodeKind.FUNCTION
        and re.search(r"vector_size|__m\d+d?\b", node.type.resolved)
    )


def _is_in_assembly(word: str, user: Written) -> bool:
    strings = (each.text for each in user.body if each.kind is TokenKind.LITERAL)
    return any(each.text.strip("_") == "asm" for each in user.body) and any(
        word in each for each in strings
    )
