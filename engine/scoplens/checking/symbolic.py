"""Analyses a loop once more for a fix, with what the user may later change kept symbolic.

    for (i = 0; i < N; i++) a[i] = a[i + GAP];   // parallel today; in general, if N <= GAP

Where that proves less than today's values do, as few of them as will do are pinned: the analysis
takes their present values, and the fix tests that they still have them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from scoplens.analysis.findings import Judgement, SharingKind
from scoplens.analysis.pins import Pin, pins_of
from scoplens.checking.functions import deep_recursion, judge_nests
from scoplens.checking.linking import Definer, relinked
from scoplens.checking.units import linked_unit
from scoplens.evolution.execution import execute
from scoplens.evolution.program import Program
from scoplens.evolution.symbols import Symbols
from scoplens.evolution.trace import Loop, Trace
from scoplens.ir.control_flow import ControlFlow
from scoplens.ir.linking import ObjectFile
from scoplens.ir.listing import Listing
from scoplens.ir.module import Module
from scoplens.ir.program import BasicBlock, Call
from scoplens.ir.types import TypeKind
from scoplens.limits import TooComplexError
from scoplens.points_to.whole_program import pointers_apart
from scoplens.results.conditions import Condition
from scoplens.results.inputs import Source
from scoplens.results.places import Span
from scoplens.syntax.conditionals import read_conditionals
from scoplens.syntax.marking import Marking
from scoplens.syntax.promises import read_promises
from scoplens.syntax.text import text_of
from scoplens.toolchain.compiling import emit_rewritten_ir
from scoplens.toolchain.flags import clang_flags
from scoplens.workspace import TranslationUnit, Workspace, query

Settled = dict[Hashable, tuple[Any, tuple[Condition, ...]] | str]
"""The answers of `settle`. A text is the reason for a `FrozenError`."""
_T = TypeVar("_T")
_MOST_COMPILATIONS = 4
_MOST_SINGLE_TRIALS = 12
_FEWEST_SPARED = 2


class FrozenError(Exception):
    """Why a fix could not outlast an edit: a clause in lower case, without a full stop."""


@dataclass(frozen=True, slots=True)
class FixedNests:
    """The adjacent nests that a fix is for."""

    function: str
    nests: tuple[Span, ...]
    enclosing: tuple[Span, ...]
    judges_inner_loops: bool = False
    callees: tuple[str, ...] = ()
    """The functions of other files that it may rest on."""


@dataclass(frozen=True, slots=True)
class _MarkedCode:
    """A function's marked IR, with that of its callees."""

    excerpt: str
    meanings: str
    """Those of the marks."""
    alike: tuple[frozenset[str], ...]


class SymbolicBuild:
    """A file that compiles, with its constants marked."""

    def __init__(self, unit: TranslationUnit, first_mark: int | None = None) -> None:
        """`first_mark` is given for a file that only supplies another's callees."""
        self._unit, self._is_analysed = unit, first_mark is None
        flags = clang_flags(unit.options.flags)
        self._marking = Marking([each[2:] for each in flags if each.startswith("-D")])
        self._marking.first = first_mark or 0
        self._last: tuple[_MarkedCode, Program] | None = None
        self._codes: dict[tuple[str, tuple[str, ...]], _MarkedCode] = {}
        self._others: dict[Definer, tuple[SymbolicBuild, ObjectFile | None]] = {}

    def settle(
        self, subject: FixedNests, question: Hashable, use: Callable[[list[Judgement]], _T | None]
    ) -> tuple[_T, tuple[Condition, ...]]:
        """What `use` first accepts, with the tests of the constants that had to be pinned.

        It is given the judgements on the nests, and returns None if they prove too little.
        `question` stands for all else that it goes by. The answer also serves the file's other
        builds, where they have the same code.
        """
        unit = self._unit
        answers = settled(unit.workspace, unit.source)
        code = self._code(subject), read_promises(unit).made, pointers_apart(unit, subject.function)
        key = code, unit.options.assume_no_overlap, subject, question
        # Braces under an #if may have hidden the function, or a part of it, from the marking.
        if not all(
            any(e.start.line in body for body in self._marking.marked) for e in subject.nests
        ):
            raise FrozenError(_UNMARKED)
        if key not in answers:
            try:
                with deep_recursion():
                    answers[key] = self._settle(subject, use)
            except TooComplexError as error:
                answers[key] = f"with its constants as names, {error}"
            except FrozenError as error:
                answers[key] = str(error)
        if isinstance(answer := answers[key], str):
            raise FrozenError(answer)
        return answer

    def _settle(
        self, subject: FixedNests, use: Callable[[list[Judgement]], _T | None]
    ) -> tuple[_T, tuple[Condition, ...]]:
        trace, nests, symbols = self._follow(subject, frozenset())
        pins = pins_of(trace, nests, symbols.loose)
        for pin in pins:
            if pin.is_forced and not pin.tests:
                raise FrozenError(f"it rests on the value of {pin.subject}, which cannot be tested")
        pinned = [each for each in pins if each.is_forced]
        free = [each for each in pins if each.tests and not each.is_forced]

        def attempt(more: Sequence[Pin], is_whole: bool = False) -> _T | None:
            keys = frozenset(each.key for each in (*pinned, *more))
            own, loops, _ = (
                self._follow(subject, keys, is_whole)
                if keys or is_whole
                else (trace, nests, symbols)
            )
            judged = [e for loop in loops for e in loop.nest() if e.span]
            chosen = judged if subject.judges_inner_loops else loops
            judgements = judge_nests(own, chosen, self._unit.options.assume_no_overlap)
            if symbols.blocks and not is_whole and _rests_on_later_code(own, judgements):
                return attempt(more, is_whole=True)
            return use(judgements)

        needed: list[Pin] = []
        found = attempt(needed)
        if found is None:
            needed, found = free, attempt(free) if free else None
            if found is None:
                raise FrozenError(_untestable([each for each in pins if not each.tests]))
            for group in _groups(free):
                fewer = [each for each in needed if each not in group]
                if 0 < len(fewer) < len(needed) and (answer := attempt(fewer)) is not None:
                    needed, found = fewer, answer
        return found, tuple(test for each in (*pinned, *needed) for test in each.tests)

    def _follow(
        self, subject: FixedNests, pinned: frozenset[Hashable], is_whole: bool = False
    ) -> tuple[Trace, list[Loop], Symbols]:
        code, text = self._code(subject), text_of(self._unit)
        program = self._program(code)
        headers = [text.header_span(each.start) for each in subject.enclosing]
        flow = program.body(subject.function).flow
        if flow.irreducible_edge:
            raise FrozenError("for other values of its constants, its function jumps into a loop")
        blocks = () if is_whole else _leading_to(flow, subject.nests)
        symbols = Symbols(self._marking, subject.nests, headers, pinned, code.alike, blocks)
        trace = execute(program, subject.function, subject.nests[0].start, symbols)
        trace.apart = pointers_apart(self._unit, subject.function)
        loops = [each for outermost in trace.loops for each in outermost.nest() if each.span]
        starts = {each.span.start: each for each in reversed(loops) if each.span}
        if any(each.start not in starts for each in subject.nests):
            raise FrozenError("it could not be found again once its constants were names")
        return trace, [starts[each.start] for each in subject.nests], symbols

    def _code(self, subject: FixedNests) -> _MarkedCode:
        function, callees = key = subject.function, subject.callees
        if key not in self._codes:
            listing, marking = self._listing, self._marking
            if listing is None or not self._is_marked(function):
                raise FrozenError(_UNMARKED)
            files: dict[str, ObjectFile] = {}
            builds = [self]
            for name in callees:
                build, file = self._other(name)
                if file and build._is_marked(name):
                    files[name] = file
                    builds.append(build)
            if files:
                listing = relinked(self._unit, listing, [listing.functions[function]], files.get)
            alike = tuple(dict.fromkeys(each for build in builds for each in build._alike))
            meanings = repr((marking.marks, marking.changes, marking.ambiguous))
            self._codes[key] = _MarkedCode(listing.excerpt([function]), meanings, alike)
        return self._codes[key]

    def _is_marked(self, function: str) -> bool:
        listing = self._listing
        if listing is None or function not in listing.functions:
            return False
        lines = [part.line for part in listing.reach([function]).values()]
        return not any(line in each for line in lines for each in self._marking.unmarked)

    def _other(self, callee: str) -> tuple[SymbolicBuild, ObjectFile | None]:
        """The file that defines it. Its marks follow those that this build has so far."""
        linked, marking = linked_unit(self._unit), self._marking
        assert linked
        definer = linked.definers[callee]
        if definer not in self._others:
            build = SymbolicBuild(definer.unit, len(marking.marks))
            listing = build._listing
            file = ObjectFile(definer.file.path, listing) if listing else None
            self._others[definer] = build, file
            for mark in build._marking.marks:
                if not _mean_the_same(mark.names, self._unit, definer.unit):
                    # No guard can name it, and it is no namesake's equal.
                    text = f"{definer.file.path.name}::{mark.text}"
                    hidden = f"{definer.file.path}::"
                    marking.ambiguous.add(hidden)
                    mark = replace(mark, text=text, names=mark.names | {hidden}, file=hidden)
                marking.marks.append(mark)
        return self._others[definer]

    def _program(self, code: _MarkedCode) -> Program:
        if self._last is None or self._last[0] is not code:
            assert self._listing
            module = Module(code.excerpt, self._listing.main_file)
            self._last = code, Program(module, read_promises(self._unit).made)
        return self._last[1]

    @cached_property
    def _listing(self) -> Listing | None:
        """A function in which a mark is an error is left without any."""
        for _ in range(_MOST_COMPILATIONS):
            compiled = emit_rewritten_ir(self._unit, self._marking)
            if compiled.ir is not None:
                return Listing(compiled.ir, compiled.main_file, finds_targets=self._is_analysed)
            lines = [each.span.start.line for each in compiled.errors]
            failed = self._marking
            self._marking = Marking(failed.defined, [*failed.skipped, *lines], failed.first)
        return None

    @cached_property
    def _alike(self) -> list[frozenset[str]]:
        return self._marking.constants.alike_types()


@query(keep=2)
def symbolic_build(unit: TranslationUnit) -> SymbolicBuild:
    return SymbolicBuild(unit)


@query(keep=1)
def settled(_: Workspace, source: Source) -> Settled:
    return {}


_UNMARKED = "its function uses a constant in a way that a fix could not keep by name"


def _mean_the_same(names: frozenset[str], caller: TranslationUnit, callee: TranslationUnit) -> bool:
    """Whether both files have the names from the same headers, or from the same `-D` flags."""
    meanings = []
    for unit in (caller, callee):
        files = read_conditionals(unit)
        words = files.expanded(names)
        written = [each for word in sorted(words) for each in files.definitions(word)]
        if any(each.text is files.main.text for each in written):
            return False
        flags = (each for each in clang_flags(unit.options.flags) if each.startswith(("-D", "-U")))
        given = [each for each in flags if re.split(r"\W", each[2:])[0] in words]
        headers = {each.text: each.path for each in files.headers}
        meanings.append((given, [(headers[each.text.data], each.range) for each in written]))
    return meanings[0] == meanings[1] and any(meanings[0])


def _leading_to(flow: ControlFlow, nests: Sequence[Span]) -> list[BasicBlock]:
    """The blocks that lead to those loops or to an earlier leak; none if that spares little."""
    starts = {each.start for each in nests}
    needed = {each.header for each in flow.cycles if each.span and each.span.start in starts}
    is_earlier = False
    for block in reversed(flow.order):
        calls = (each for each in block.instructions if is_earlier and isinstance(each, Call))
        leaks = any(e.type.kind is TypeKind.POINTER for call in calls for e in call.operands[1:])
        if leaks or not needed.isdisjoint(flow.successors[block]):
            needed.add(block)
        is_earlier |= block in needed
    spared = sum(each.header not in needed for each in flow.cycles if each.parent is None)
    return [each for each in flow.order if each in needed] if spared >= _FEWEST_SPARED else []


def _rests_on_later_code(trace: Trace, judgements: Sequence[Judgement]) -> bool:
    """That may read a local array which the iterations share, or jump back with `longjmp`."""
    return trace.is_reentered or any(
        each.array and each.array.variable and each.array.variable.storage == "local"
        for judgement in judgements
        for each in judgement.sharings
        if each.use is not SharingKind.INDEPENDENT
    )


def _untestable(pins: Sequence[Pin]) -> str:
    if not pins:
        return "it would not stay right if a type or a value that is set before it changed"
    return f"it rests on the value of {pins[0].subject}, which cannot be tested before the loop"


def _groups(pins: Sequence[Pin]) -> Iterator[Sequence[Pin]]:
    """Those to try to do without: each kind as a whole, and then one at a time."""
    for kind in dict.fromkeys(each.kind for each in pins):
        if len(group := [each for each in pins if each.kind == kind]) > 1:
            yield group
    yield from ([each] for each in pins[:_MOST_SINGLE_TRIALS])
