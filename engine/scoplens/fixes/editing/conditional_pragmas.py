"""Hides new OpenMP directives from a build that would warn of them.

#ifdef _OPENMP
#pragma omp parallel for
#endif
for (int i = 0; i < n; i++)
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from scoplens.fixes.context import Context, Proposal
from scoplens.results.changes import Edit
from scoplens.syntax.edits import apply_edits, edited, in_order, insertion, vicinity
from scoplens.syntax.generated import is_openmp
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, encode
from scoplens.workspace import query

_KNOWN_WITH_SIMD = re.compile(r"#\s*pragma\s+omp\s+(?:parallel\s+for|for|simd|declare)\b")
"""To gcc under `-fopenmp-simd`, which leaves `_OPENMP` undefined."""


def with_conditional_pragmas(context: Context, proposal: Proposal) -> Proposal:
    """A file that has a bare directive already gets no `#ifdef`."""
    dialect, text = context.dialect, context.text
    warns = any(map(dialect.warnings.is_on, ("unknown-pragmas", "source-uses-openmp")))
    if not warns or dialect.openmp or not proposal.edits or _has_bare_directive(text):
        return proposal
    edits = in_order(proposal.edits)
    part = vicinity(text, edits)
    after = Text(encode(edited(text, part, edits)))
    result, shift = [], -part.start
    for edit in edits:
        new = Range(edit.start + shift, edit.start + shift + len(edit.text))
        shift += len(edit.text) - (edit.end - edit.start)
        lines = [
            line
            for pragma in _new_pragmas(text, edit, after, new)
            if not (dialect.openmp_simd and _KNOWN_WITH_SIMD.match(pragma.text))
            for line in _lines_around(after, pragma, new.start)
        ]
        result.append(replace(edit, text=apply_edits(edit.text, lines)))
    return replace(proposal, edits=tuple(result))


@query(keep=2)
def _has_bare_directive(text: Text) -> bool:
    """Whether an OpenMP directive lies outside every `#if`."""
    depth = 0
    for token in text.directives:
        name = text.directive_name(token)
        depth += name.startswith("if") - (name == "endif")
        if is_openmp(token) and not depth:
            return True
    return False


def _new_pragmas(before: Text, edit: Edit, after: Text, new: Range) -> Iterator[Token]:
    """Not the user's own, which the edit copies or rewrites."""
    replaced = before.tokens_in(Range(edit.start, edit.end))
    own = [token for token in replaced if is_openmp(token)]
    if own and own[0].start == edit.start:
        return
    known = [token.text.split() for token in own]
    for token in after.tokens_in(new):
        if is_openmp(token) and token.end <= new.end and token.text.split() not in known:
            yield token


def _lines_around(text: Text, pragma: Token, origin: int) -> tuple[Edit, Edit]:
    line = text.newline(pragma.start) + text.indentation(pragma.start)
    return (
        insertion(pragma.start - origin, f"#ifdef _OPENMP{line}"),
        insertion(pragma.end - origin, f"{line}#endif"),
    )
