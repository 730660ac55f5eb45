"""Moves a variable into the element that is to receive it, which then needs no copies.

    for (i ...) for (j ...) { sum = 0; for (k ...) sum += ...; c[i][j] = sum; }

becomes `c[i][j] = 0; for (k ...) c[i][j] += ...;`.
"""

from __future__ import annotations

from dataclasses import replace

import islpy as isl

from scoplens.ir.metadata import TypeCategory
from scoplens.schedule.regions import MemoryUse, Region, RegionStatement, Temporary
from scoplens.schedule.relations import prefixes, same_prefix
from scoplens.syntax.text import Text


def hosted(text: Text, region: Region) -> tuple[Region, list[str]]:
    """The region with all such variables moved, and their names."""
    statements, names = region.statements, []
    for temporary in dict.fromkeys(each for s in statements for each in s.temporaries):
        users = [each for each in statements if temporary in each.temporaries]
        for host in users if temporary.is_scalar else ():
            if element := _element(text, statements, temporary, users, host):
                kept = [s for s in statements if s is not host or not _copies(text, s, temporary)]
                statements = [
                    _moved(s, temporary, host, element) if s in users else s for s in kept
                ]
                names.append(temporary.name)
                break
    return replace(region, statements=statements), names


def _words(text: Text, statement: RegionStatement) -> list[str]:
    return [token.text for token in text.code_in(statement.place)]


def _copies(text: Text, host: RegionStatement, temporary: Temporary) -> bool:
    """Whether it is just `element = variable`."""
    place = next(use.place for use in host.uses if use.writes)
    element = [token.text for token in text.code_in(place)] if place else []
    return _words(text, host) == [*element, "=", temporary.name]


def _element(
    text: Text,
    statements: list[RegionStatement],
    temporary: Temporary,
    users: list[RegionStatement],
    host: RegionStatement,
) -> MemoryUse | None:
    depth, first = temporary.depth, users[0]
    written = [use for use in host.uses if use.writes]
    if len(written) != 1 or host is first or not len(host.axes) == len(first.axes) == depth:
        return None
    element = written[0]
    variable = next(use for use in host.uses if use.temporary is temporary)
    if element.place is None or element.relation is None or not element.relation.is_single_valued():
        return None
    is_number = element.form in (TypeCategory.FLOAT, TypeCategory.SIGNED, TypeCategory.UNSIGNED)
    if not is_number or (element.form, element.size) != (variable.form, variable.size):
        return None
    variables = {use.name for each in statements for use in each.uses if use.is_variable}
    if not variables.isdisjoint(token.text for token in text.code_in(element.place)):
        return None
    # The element is touched early, so the original must be sure to touch it at all.
    if not all(prefixes(each.domain, depth).is_subset(element.relation.domain()) for each in users):
        return None
    later = [each for each in users if each.number > host.number]
    is_rewritten = any(u.writes for each in later for u in each.uses if u.temporary is temporary)
    if is_rewritten or (later and not _copies(text, host, temporary)):
        return None
    for statement in statements:
        if first.number <= statement.number <= users[-1].number:
            # Its old value may still be read as the variable is first set, its new one afterwards.
            may_read = statement.number > host.number or (
                statement is first and _is_plain(text, first)
            )
            uses = (u for u in statement.uses if u is not element and (u.writes or not may_read))
            if any(_meets(statement, use, element, depth) for use in uses):
                return None
    return element


def _is_plain(text: Text, statement: RegionStatement) -> bool:
    """Whether it makes one assignment, after all its reads."""
    words = _words(text, statement)
    is_single = words.count("=") == 1 and "," not in words[: words.index("=")] and ";" not in words
    return is_single and len([use for use in statement.uses if use.writes]) == 1


def _at(statement: RegionStatement, element: MemoryUse, depth: int) -> isl.Map:
    """From the statement's instances to the element of their iteration."""
    assert element.relation is not None
    own = same_prefix(len(statement.axes), depth, depth).intersect_domain(statement.domain)
    return own.apply_range(element.relation)


def _meets(statement: RegionStatement, use: MemoryUse, element: MemoryUse, depth: int) -> bool:
    if use.memory is not element.memory or use.relation is None:
        return False
    return not use.relation.intersect(_at(statement, element, depth)).is_empty()


def _moved(
    statement: RegionStatement, temporary: Temporary, host: RegionStatement, element: MemoryUse
) -> RegionStatement:
    assert element.place
    count = len(statement.axes)
    stand_in = replace(
        element,
        name=temporary.name,
        relation=_at(statement, element, temporary.depth),
        strides=(*element.strides, *[0] * (count - temporary.depth)),
        distances=(*element.distances, *[0] * (count - temporary.depth)),
        place=None,
        subscripts=element.subscripts and tuple(s.resized(count) for s in element.subscripts),
        is_variable=True,
    )
    uses = [
        replace(stand_in, writes=use.writes) if use.temporary is temporary else use
        for use in statement.uses
    ]
    return replace(
        statement,
        uses=uses,
        definitions=tuple(sorted({*host.definitions, *statement.definitions})),
        hosts={**statement.hosts, temporary.name: element.place},
    )
