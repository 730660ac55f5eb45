"""Holds a block of scoplens 0.1, which has no record, against what its fix would write now.

Today's fixes spell some things otherwise, and `optimize` may choose another order. Neither makes
an old block wrong, so less is compared than in `covering.py`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from scoplens.fixes.upkeep.covering import (
    GuardShape,
    VariableUses,
    clause_shortfall,
    guard_shortfall,
    shape_of,
)
from scoplens.fixes.upkeep.originals import StandaloneBlock
from scoplens.results.changes import Action
from scoplens.syntax.generated import MARK
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import Token, TokenKind, matching, split

_DIFFERS = "its two copies differ, or a constant in it has another value now"
_FLOATING = ("float", "double")
_BASIC = ("char", "short", "int", "long", *_FLOATING)
_CAST = re.compile(r"\( (?:(?:unsigned|long|int|size_t|ptrdiff_t) )+\) (\( [^();]* \) ;)?")
_DECLARATION = re.compile(
    r"(^|[;{}] |for \( )(?!else |do )(?:[A-Za-z_]\w* (?:\* )*)+(\w+ (?=[=;\[]))"
)


def unrecorded_shortfall(
    written: StandaloneBlock, remade: StandaloneBlock | str, uses: VariableUses
) -> str | None:
    """`remade` is the new block, or why there would be none."""
    have, block = shape_of(written), written.block
    if block.action is Action.OPTIMIZE:
        return _schedule_shortfall(written, have, remade, uses)
    if isinstance(remade, str):
        return remade
    need = shape_of(remade)
    if not block.copy:
        need.entry.clear()
    elif _plain(have.code) != _plain(need.code) or _retypes(written):
        return _DIFFERS
    reason = _frozen_type(written, uses) if block.copy else None
    if reason := reason or guard_shortfall(have, _without_new_tests(need)):
        return reason
    # A directive on a hoisted loop is a later fix, or the user's own.
    return None if remade.block.action is Action.HOIST else clause_shortfall(have, need, uses)


def _schedule_shortfall(
    written: StandaloneBlock, have: GuardShape, remade: StandaloneBlock | str, uses: VariableUses
) -> str | None:
    if reason := _frozen_type(written, uses):
        return reason
    if isinstance(remade, str):
        is_only_slow = "faster" in remade or "too little" in remade or "too few" in remade
        return _copies_shortfall(written) if is_only_slow else remade
    need = shape_of(remade)
    if _description(remade) != _description(written):
        return _copies_shortfall(written) or _overlap_shortfall(have, need)
    if _plain(have.code) != _plain(need.code) or _retypes(written):
        return _DIFFERS
    need.guard = {test: text for test, text in need.guard.items() if "DISJOINT" in test}
    return guard_shortfall(have, need)


def _without_new_tests(need: GuardShape) -> GuardShape:
    """Those of constants and types, which the code itself shows to be the same."""
    for tests in (need.guard, need.teams):
        for test in [e for e in tests if "DISJOINT" not in e and re.search("sizeof|__builtin", e)]:
            del tests[test]
    return need


def _overlap_shortfall(have: GuardShape, need: GuardShape) -> str | None:
    """Another order may need other extents, but not of other pointers."""
    tested = {word for test in have.guard if "DISJOINT" in test for word in test.split()}
    for test, text in (need.guard | need.teams).items():
        if "DISJOINT" in test and not set(re.findall(r"sizeof \* (\w+)", test)) <= tested:
            return f"the fix would now have to test '{text}'"
    return None


def _description(written: StandaloneBlock) -> list[str]:
    comments = (t.text for t in written.text.tokens if t.text.startswith(MARK))
    return re.findall(r"\w+", next(comments, ""))


def _frozen_type(written: StandaloneBlock, uses: VariableUses) -> str | None:
    """0.1 declared its copies with the type that a macro or a typedef stood for."""
    tokens = written.text.code_in(written.block.derived or Range(0, 0))
    for token, name in pairwise(tokens):
        if token.text in _FLOATING and name.text != ")" and token.text not in uses.types:
            return f"it declares a '{token.text}', and the loop no longer uses that type"
    return None


def _retypes(written: StandaloneBlock) -> bool:
    """Whether the copies declare a variable with different basic types."""
    parts = (written.block.copy, written.block.derived)
    own, derived = (
        {
            (e.text, name.text)
            for e, name in pairwise(written.text.code_in(part))
            if e.text in _BASIC
        }
        for part in filter(None, parts)
    )
    both = {name for _, name in own} & {name for _, name in derived}
    return any(
        name.isidentifier() and name in both for _, name in own - derived if name not in _BASIC
    )


def _plain(code: Sequence[str]) -> str:
    """Without directives, casts of counters, and the types in declarations."""
    text = " ".join(word for word in code if not word.startswith("#"))
    text = _CAST.sub(lambda cast: f"{cast[1][2:-4]} ;" if cast[1] else "", text)
    return _DECLARATION.sub(r"\1\2", text)


def _copies_shortfall(written: StandaloneBlock) -> str | None:
    """Whatever the order, both copies have the same operations, subscripts, bounds and names."""
    block = written.block
    assert block.copy and block.derived
    own = written.text.code_in(block.copy)
    opening = next(t for t in written.text.code_in(block.derived) if t.text == "{")
    derived = written.text.code_in(Range(opening.end, block.derived.end))
    operations = [set(_operations(each)) for each in (own, derived)]
    if not operations[0] <= operations[1] or any(map(_is_floating, operations[1] - operations[0])):
        return _DIFFERS
    names = {t.text for t in own if t.is_identifier}
    if not names - {t.text for t in derived} <= set(_declared(own)):
        return _DIFFERS
    flat = _flattened(derived)
    parts = (*_subscripts(own), *_bounds(own))
    return None if all(re.search(each, flat) for each in parts) else _DIFFERS


def _is_floating(operation: str) -> bool:
    """No bound or subscript has such a literal."""
    return re.search(r"\d\.|\.\d", operation) is not None


def _flattened(tokens: Sequence[Token]) -> str:
    """`in->width` may have been read once into `in_width`."""
    return re.sub(r" (->|\.) ", "_", " ".join(token.text for token in tokens))


def _declared(tokens: Sequence[Token]) -> Iterator[str]:
    """Temporaries, which the new order may do without, and the names of their types."""
    for first, second in pairwise(tokens):
        if first.kind is TokenKind.NAME and second.is_identifier:
            yield from (first.text, second.text)


def _subscripts(tokens: Sequence[Token]) -> Iterator[str]:
    for at, token in enumerate(tokens):
        if token.text == "[" and (closing := matching(tokens, at)):
            inside = tokens[at + 1 : closing]
            if len(inside) > 1 and all(each.text != "[" for each in inside):
                yield re.escape(f"[ {_flattened(inside)} ]")


def _bounds(tokens: Sequence[Token]) -> Iterator[str]:
    """The start and the end of each `for`, which stand whole in a header, a `MIN_OF` or a local."""
    counters = {e.text for e, after in pairwise(tokens) if e.is_identifier and after.text == "="}
    for at, token in enumerate(tokens[:-1]):
        closing = matching(tokens, at + 1) if token.text == "for" else None
        for clause in split(tokens[at + 2 : closing], ";")[:2] if closing else ():
            found = re.search(r" (=|<=?|>=?) (.*)", _flattened(clause))
            if found and found[2].isdecimal():
                yield rf" {found[2]} "
            elif found and counters.isdisjoint(found[2].split()):
                step = "( [-+] 1)?" if len(found[1]) == 2 else ""
                yield rf"[=<>(,)] {re.escape(found[2])}{step} [;,)]"


def _operations(tokens: Sequence[Token]) -> Iterator[str]:
    """Each statement's operators, literals and calls, outside its subscripts."""
    found: list[str] = []
    at = 0
    while at < len(tokens):
        token, following = tokens[at], [each.text for each in tokens[at + 1 : at + 2]]
        if token.text == "[" or (token.text == "for" and following == ["("]):
            at = matching(tokens, at + (token.text == "for")) or at
        elif token.text in (";", "{", "}"):
            yield " ".join(found).removeprefix("* ")
            found = []
        elif token.text not in ("->", ".") and (
            token.kind is not TokenKind.NAME or following == ["("]
        ):
            found.append(token.text)
        at += 1
