"""A loop brought into the form that OpenMP demands, with what must stand around it."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.results.changes import Edit
from scoplens.results.conditions import Choice, Comparison, Sum, Term, Test
from scoplens.syntax.clauses import Clause
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import NodeKind, Variable
from scoplens.syntax.text import Range, Text


@dataclass(frozen=True, slots=True)
class Needs:
    """What the directive asks of the loop's form."""

    counts_trips: bool
    """Whether a trip count is computed from the bounds, as it is to share out iterations."""
    an_iteration: bool
    """Whether some clause is wrong for an empty loop."""


@dataclass(slots=True)
class CanonicalLoop:
    counter: str
    """The variable of the new `for`, which OpenMP makes private."""
    edits: list[Edit] = field(default_factory=list)
    """Within the loop's text."""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    needs_block: bool = False
    """Whether what `before` declares cannot simply stand in the loop's place."""
    private: list[str] = field(default_factory=list)
    linear: list[Clause] = field(default_factory=list)
    requires: list[Test] = field(default_factory=list)
    """Without these the new loop is wrong even on one thread."""
    runs: str | None = None
    """If given, the new loop is entered only where this holds, as it is otherwise empty."""
    otherwise: list[str] = field(default_factory=list)
    """What is left to do where `runs` is false."""
    holds_either_way: bool = True
    """Whether its bounds and steps are right where the loop's conditions fail."""
    changes_names: set[str] = field(default_factory=set)
    """The variables that `before` assigns or hides."""
    changes_memory: bool = False
    """Whether `before` may change anything else."""


def stepping_tests(loop: LoopStatement, counter: Variable, step: Sum) -> list[Test]:
    """A pointer that stands still may be null, and C does not define even `NULL + 0`.

    for (i = 0; i < n; i++) for (j = 0; j < m; j++) *p++ = 0;   // needs m > 0
    """
    if not counter.type.is_pointer or step.constant:
        return []
    statements = loop.body.children if loop.body.kind is NodeKind.BLOCK else (loop.body,)
    sure = [*([] if loop.continues else statements), *filter(None, [loop.increment])]
    for node in sure:
        parts = node.children if (node.kind, node.name) == (NodeKind.BINARY, ",") else (node,)
        if any(e.name in ("+=", "-=") and e.target and e.target.variable == counter for e in parts):
            return []
    match step.terms:
        case (Term(_, (Choice(Comparison(trips, ">=" | ">", zero), if_true, if_false),)),):
            if if_true == trips and zero == if_false == Sum():
                return [Comparison(trips, ">", zero)]
    return [Comparison(step, "!=", Sum())]


def statement_removal(text: Text, statement: Range) -> Edit:
    """Takes a statement out, with its line if it has that to itself."""
    start, end = statement.start, statement.end
    if text.starts_line(start) and text.ends_line(end):
        line = text.line_start(start)
        return Edit(line - len(text.newline(line - 1)), text.line_end(end), b"")
    rest = text.data[end : text.line_end(end)]
    return Edit(start, end + len(rest) - len(rest.lstrip(b" \t")), b"")
