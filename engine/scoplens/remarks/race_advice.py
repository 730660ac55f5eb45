"""The clauses that a `data-race` remark advises. They must be safe to copy, or it names none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from scoplens.analysis.findings import Sharing
from scoplens.analysis.races import Race
from scoplens.evolution.atoms import Object
from scoplens.scop.wording import listed, quoted, say_sum
from scoplens.syntax.clauses import Clause
from scoplens.syntax.directives import Directive
from scoplens.syntax.text import Text

_SMALL_COPY = 16 * 1024
"""In bytes. Every thread's stack has room for that."""


def advice(text: Text, directive: Directive, races: Sequence[Race]) -> str | None:
    sharings = [race.sharing for race in races]
    if any(race.obstacle for race in races) or _starts_read(text, directive, sharings):
        return None
    found = [(_clauses(directive, each), _item(each)) for each in sharings]
    if not all(clauses and item for clauses, item in found):
        return None
    lists: dict[Clause, list[str]] = {}
    for clauses, item in found:
        for clause in clauses:
            lists.setdefault(clause, []).append(item or "")
    written = quoted([replace(e, items=tuple(items)).spelled() for e, items in lists.items()])
    conditions = _conditions(sharings)
    provided = f", if {listed(conditions, 3)}" if conditions else ""
    return f"Adding {written} would end it{provided}."


def _clauses(directive: Directive, sharing: Sharing) -> tuple[Clause, ...]:
    """Each without its list."""
    if sharing.array and "simd" in directive.words:
        return ()  # clang lets the lanes share one copy.
    if sharing.reduction:
        return (Clause("reduction", sharing.reduction.operator),)
    if sharing.private is None:
        return ()
    if not sharing.private.read_after:
        return (Clause("private"),)
    # Without `firstprivate`, which `simd` lacks, a loop that does not run leaves it undefined.
    return () if directive.words == ("simd",) else (Clause("lastprivate"), Clause("firstprivate"))


def _item(sharing: Sharing) -> str | None:
    """As a clause lists it, where the name of a pointer would stand for the pointer itself."""
    if private := sharing.private:
        return private.name if private.size is not None and private.size <= _SMALL_COPY else None
    reduction = sharing.reduction
    if reduction is None or reduction.in_helper:
        return None
    if not (section := reduction.section):
        return reduction.name if reduction.is_variable else None
    base, length = sharing.array.base if sharing.array else None, section.length.constant
    # clang 19 gives a thread no copy of a section of a global array.
    is_global = isinstance(base, Object) and base.storage == "static"
    if is_global or length is None or length * section.element_size > _SMALL_COPY:
        return None
    return f"{section.array}[{say_sum(section.first)}:{length}]"


def _conditions(sharings: Sequence[Sharing]) -> list[str]:
    conditions = []
    if reachable := [each.name for each in sharings if each.may_overlap]:
        conditions.append(f"the loop's other pointers do not point to {quoted(reachable)}")
    sections = (each for each in sharings if each.reduction and each.reduction.section)
    if any(each.variable is None for each in sections):
        conditions.append("the listed elements exist even when the loop does not run")
    reductions = (each.reduction for each in sharings if each.reduction)
    # clang starts each thread's maximum at the least finite value.
    if extremes := [e.name for e in reductions if e.reassociates and e.operator in ("min", "max")]:
        conditions.append(f"{quoted(extremes)} cannot end as an infinity")
    return conditions


def _starts_read(text: Text, directive: Directive, sharings: Sequence[Sharing]) -> bool:
    """Each thread evaluates the start of the directive's loops, and would do so with its copies."""
    assert directive.statement
    words = [token.text for token in text.code_in(text.range(directive.statement))]
    loops = [index for index, word in enumerate(words) if word == "for"][: directive.depth]
    starts = {word for at in loops for word in takewhile(";".__ne__, words[at:])}
    return any(each.name in starts for each in sharings)
