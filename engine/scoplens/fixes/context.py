"""What an action's module is given, and what it gives back.

A module implements `ActionModule` with two plain functions, and is listed in `driver.py`. The
driver picks the loops, adds the helpers that guards use, and checks every proposal on a copy of
the file before any edit is returned.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from scoplens.checking.selective import LoopChoice
from scoplens.checking.symbolic import SymbolicBuild, symbolic_build
from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.arithmetic.integers import Target, machine
from scoplens.results.changes import Edit, FixRequest, Offer
from scoplens.results.inputs import Source
from scoplens.results.places import Position
from scoplens.results.reports import FileReport, LoopReport, Verdict
from scoplens.scop.wording import promised
from scoplens.syntax.directives import Directive, read_directives
from scoplens.syntax.edits import moved_offset, moved_range
from scoplens.syntax.loops import LoopLayout, LoopStatement, find_loop
from scoplens.syntax.text import Text, text_of
from scoplens.syntax.tree import read_function
from scoplens.toolchain.flags import Dialect, dialect
from scoplens.workspace import TranslationUnit, Workspace

PARALLEL = (Verdict.PARALLEL, Verdict.CONDITIONAL)
_CONVERSION_WARNINGS = ("conversion", "sign-conversion", "shorten-64-to-32")


def must_pay(request: FixRequest) -> bool:
    """Whether a fix is made only where it is expected to gain: in a whole file, with thresholds."""
    return request.line is None and request.min_work != 0


def promise_notes(promises: Sequence[str]) -> tuple[str, ...]:
    return (f"This fix relies on your {promised(promises)}.",) if promises else ()


class Refusal(Exception):
    """Why an action cannot apply to a loop: a clause in lower case, without a full stop."""


@dataclass(frozen=True, slots=True)
class Refused:
    loop: Position
    reason: str
    """Worded as a `Refusal` is."""


@dataclass(frozen=True, slots=True)
class FixedFile:
    """The file as it is with a set of proposals applied. It compiles, and has no new race."""

    before: Context
    after: Context
    edits: tuple[Edit, ...]
    judged: LoopChoice
    """The loops of `after` with verdicts: those that a check reads, and those under directives."""

    def moved(self, position: Position) -> Position:
        """Where a place is now; the start of the new text, if an edit replaced it."""
        offset = moved_offset(self.before.text.offset(position), self.edits)
        return self.after.text.position(offset)

    def loops_from(self, loop: LoopReport) -> list[LoopReport]:
        """The loops that now stand in the text of that one, in source order."""
        span = self.after.text.span(moved_range(self.before.text.range(loop.span), self.edits))
        return [each for each in self.after.report.loops if each.span.start in span]


@dataclass(frozen=True, slots=True)
class Lift:
    """Takes a scan out of the loops around it."""

    declaration: Edit
    """Of the variable for its outcome."""
    loops: int


@dataclass(frozen=True, slots=True)
class Proposal:
    """Edits that stand or fall together.

    An edit that two proposals share is made once. Of two that otherwise overlap, the first wins.
    """

    loop: Position
    edits: tuple[Edit, ...]
    check: Callable[[FixedFile], str | None] | None
    """Says what is wrong if the promised verdict does not hold afterwards.

    None for a schedule, which has been checked against its dependences and need only compile.
    """
    helpers: frozenset[Helper] = frozenset()
    """From `Guard.helpers`."""
    checks_verdict: bool = True
    """Whether `check` reads more than where the loops are."""
    adds_pragma: bool = False
    relies_on_verdict: bool = True
    """Whether a promise that pointers never overlap has a part in it."""
    notes: tuple[str, ...] = ()
    """Whole sentences for the user; repeats are dropped."""
    lift: Lift | None = None
    elsewhere: tuple[tuple[Source, Edit], ...] = ()
    """Edits of other files."""


class ActionModule(Protocol):
    def offer(self, context: Context, loop: LoopReport) -> Iterable[Offer]:
        """The entries for an editor's menu at one loop; none where the action is irrelevant."""

    def propose(
        self, context: Context, request: FixRequest, loops: Sequence[LoopReport]
    ) -> Iterable[Proposal | Refused]:
        """What to do about these loops, and why nothing is done where that needs saying.

        They are the one that the request names, or else all of the file in source order. When a
        proposal fails its check, the module is asked again without that loop.
        """


@dataclass(frozen=True, eq=False)
class Context:
    """A file that compiles, with its analysis."""

    unit: TranslationUnit
    report: FileReport
    project: tuple[Source, ...] = ()
    """The program's other files."""
    folds: bool = False
    """Whether constants are taken for today's numbers. That is quick, and will do for a title."""

    @property
    def workspace(self) -> Workspace:
        return self.unit.workspace

    @cached_property
    def folded(self) -> Context:
        return replace(self, folds=True)

    @property
    def symbolic(self) -> SymbolicBuild:
        return symbolic_build(self.unit)

    @property
    def text(self) -> Text:
        return text_of(self.unit)

    @property
    def directives(self) -> tuple[Directive, ...]:
        return read_directives(self.unit)

    @cached_property
    def dialect(self) -> Dialect:
        return dialect(self.unit.options.flags)

    @cached_property
    def target(self) -> Target:
        casts = any(map(self.dialect.warnings.is_on, _CONVERSION_WARNINGS))
        return replace(machine(self.unit), has_c99=self.dialect.has_c99, casts_always=casts)

    def loop_at(self, position: Position | None) -> LoopReport | None:
        return self._starting.get(position)

    def children(self, loop: LoopReport) -> list[LoopReport]:
        return self._children.get(loop.span.start, [])

    def enclosing(self, loop: LoopReport) -> list[LoopReport]:
        """From the nearest outwards. The loops that one macro makes count as one."""
        parent = self.loop_at(loop.parent) if loop.parent != loop.span.start else None
        return [parent, *self.enclosing(parent)] if parent else []

    def syntax(self, loop: LoopReport) -> tuple[LoopStatement, LoopLayout]:
        """The loop's statement. Raises `Refusal` unless it is written out and can be edited."""
        if self.target.int_bits != 32:
            raise Refusal("new bounds and guards are written only for an 'int' of 32 bits")
        if read_function(self.unit, loop.function) is None:
            raise Refusal("its function is too large, or nested too deeply, to be read")
        found = find_loop(self.unit, loop.function, loop.span.start)
        if found is None:
            raise Refusal("the loop is not a 'for', 'while' or 'do' statement")
        if layout := found.layout:
            return found, layout
        if found.node.in_macro:
            raise Refusal("the loop lies inside a macro")
        raise Refusal("a macro or an #if cuts across the loop")

    @cached_property
    def _starting(self) -> dict[Position | None, LoopReport]:
        return {loop.span.start: loop for loop in reversed(self.report.loops)}

    @cached_property
    def _children(self) -> dict[Position | None, list[LoopReport]]:
        children: dict[Position | None, list[LoopReport]] = {}
        for loop in self.report.loops:
            if loop.parent != loop.span.start:
                children.setdefault(loop.parent, []).append(loop)
        return children
