"""Finds the `#if` tests that select the code on which a loop's analysis rests.

    #ifdef PROFILE
    #define COUNT(k) (flops += (k))
    #else
    #define COUNT(k)
    #endif

A loop that uses `COUNT` has been analysed only for builds without `PROFILE`. That code is the loop,
the macros, helpers and variables that it leads to, the statements that give it its values, and
those that could read what it leaves in a variable.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.alternatives import Alternatives, is_empty_statement
from scoplens.fixes.editing.variables import is_set_before_use
from scoplens.syntax.conditionals import IfGroup, IfTest, read_conditionals
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import NodeKind
from scoplens.syntax.outline import plain_names
from scoplens.syntax.structure import UnreadableError, read_part
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind
from scoplens.syntax.written import Sort, Written

_LARGEST_HELPER_OUTSIDE_LOOPS = 200
"""In tokens, with its own helpers. The analysis follows none there that is larger."""
_CHANGE = re.compile(r"\+\+|--|(?:[-+*/%&|^]|<<|>>)?=")
_TELLS_A_FACT = re.compile(r"(?i)if|switch|.*(?:assert|assume).*")


@dataclass(frozen=True, slots=True)
class IfClause:
    """That all the tests hold, or that not all of them do."""

    tests: IfGroup
    holds: bool


@dataclass(frozen=True, slots=True)
class _SelectedCode:
    branch: IfGroup
    names: frozenset[str] = frozenset()
    """What it leads to, if it is compiled."""
    is_inside: bool = True
    """Whether it runs in the loop."""
    may_appear: bool = True
    """Whether it matters if only another build has it."""


class Selection:
    """For the loops in `part`, the first of which is `loop`. Its methods raise `Refusal`."""

    def __init__(self, context: Context, loop: LoopStatement, part: Range) -> None:
        self._unit = read_conditionals(context.unit)
        self._alternatives = Alternatives(context, self._unit)
        self._text, self._loop, self._part = self._unit.main.text, loop, part
        self._around = set(self._unit.branch(self._text, part.start))

    def of_all(self, own: set[str], callees: Sequence[str] = ()) -> list[IfClause]:
        """`own` are the variables whose values after the loop may not be kept.

        `callees` has at least those that it calls through pointers.
        """
        inside = self._pieces(self._text, self._part, is_inside=True)
        unnamed = _SelectedCode((), frozenset(callees))
        return self._clauses([*inside, unnamed, *self._inputs(), *self._readers(own)])

    def of_uses(self, own: set[str]) -> list[IfClause]:
        """Only for the statements that use one of these variables."""
        statements = _statements(self._text.code_in(self._part))
        users = (each for each in statements if own & self._words(each))
        inside = (piece for each in users for piece in self._shallow(each))
        return self._clauses([*inside, *self._readers(own)])

    def _clauses(self, pieces: list[_SelectedCode]) -> list[IfClause]:
        clauses: dict[IfClause, None] = {}
        followed: set[tuple[str, bool]] = set()
        while pieces:
            counts = self._unit.passed({each.branch for each in pieces}, self._part.start)
            names: set[tuple[str, bool]] = set()
            for piece in pieces:
                count = counts[piece.branch]
                clauses |= dict.fromkeys(self._keeping(piece, count))
                if count == len(piece.branch):
                    names.update((name, piece.is_inside) for name in piece.names)
            pieces = [piece for each in sorted(names - followed) for piece in self._behind(*each)]
            followed |= names
        return _simplified(list(clauses))

    def _keeping(self, piece: _SelectedCode, count: int | None) -> list[IfClause]:
        """What keeps the piece compiled, or keeps it out."""
        tests = piece.branch if count is None else piece.branch[: count + 1]
        is_compiled = count == len(piece.branch)
        if count is not None and not is_compiled and not (piece.may_appear and tests[-1].names):
            return []
        tests = tuple(each for each in tests if each.names and each not in self._around)
        for number, test in enumerate(tests):
            # Without the `#if` around it, such a line may not even be well formed.
            is_nested_call = number and re.search(r"\b(?!defined\b)\w+ ?\(", test.expression)
            name = self._unit.changed_by(test, self._part.start)
            if name or is_nested_call or count is None:
                raise Refusal(
                    f"the code that the loop rests on depends on '{name or test.names[0]}',"
                    " in a way that cannot be tested at the loop"
                )
        if is_compiled:
            return [IfClause((each,), True) for each in tests]
        return [IfClause(tests, False)] if tests else []

    def _behind(self, name: str, is_inside: bool) -> Iterator[_SelectedCode]:
        definitions = self._unit.definitions(name)
        macros = [each for each in definitions if each.sort is Sort.MACRO]
        if macros:
            yield from self._of_macro(macros, is_inside)
        for each in definitions:
            if each.sort is Sort.VARIABLE or self._may_be_followed(each, is_inside):
                yield from self._of_definition(each, is_inside)

    def _may_be_followed(self, function: Written, is_inside: bool) -> bool:
        if function.sort is not Sort.FUNCTION:
            return False
        found, size = [function], 0
        for each in () if is_inside else found:
            size += len(each.body)
            if size > _LARGEST_HELPER_OUTSIDE_LOOPS:
                return False
            callees = (e for name in sorted(each.mentions) for e in self._unit.definitions(name))
            found += [e for e in callees if e.sort is Sort.FUNCTION and e not in found]
        return True

    def _without_setup(self, branch: IfGroup, written: Written) -> IfGroup:
        """As with `#define LIBRARY_IMPLEMENTATION`: without it there would be no definition."""
        around = self._unit.branch(written.text, written.range.start)
        sure = [e for e in around if e.holds and self._unit.is_surely_defined(e.macro, e.order)]
        return tuple(test for test in branch if test not in sure)

    def _of_macro(self, macros: Sequence[Written], is_inside: bool) -> Iterator[_SelectedCode]:
        branches = [self._unit.branch(each.text, each.range.start) for each in macros]
        is_chosen = any(set(branch) - self._around for branch in branches)
        if is_inside and not is_chosen and all(map(self._is_placeholder, macros)):
            raise Refusal(
                f"the macro '{macros[0].name}' is empty here, and no #if tells of a build in which"
                " it is not"
            )
        are_alike = self._alternatives.are_alike(macros)
        for macro, branch in zip(macros, branches, strict=True):
            yield _SelectedCode(
                () if are_alike else self._without_setup(branch, macro), macro.mentions, is_inside
            )

    def _is_placeholder(self, macro: Written) -> bool:
        if not is_empty_statement(macro):
            return False
        code = self._text.code_in(self._part)
        pairs = pairwise(code)
        return bool(macro.head) or any((a.text, b.text) == (macro.name, ";") for a, b in pairs)

    def _of_definition(self, written: Written, is_inside: bool) -> Iterator[_SelectedCode]:
        start = written.range.start
        if written.sort is Sort.FUNCTION:
            # What stands before its name is a type, or says how it is linked.
            start = next((e.start for e in written.head if e.text == written.name), start)
        for each in self._pieces(
            written.text, Range(start, written.range.end), is_inside=is_inside
        ):
            yield replace(each, branch=self._without_setup(each.branch, written))

    def _pieces(self, text: Text, part: Range, *, is_inside: bool) -> Iterator[_SelectedCode]:
        for file, tokens in self._unit.code(text, part):
            for branch, run in self._by_branch(file, tokens).items():
                yield _SelectedCode(branch, plain_names(run), is_inside)

    def _by_branch(self, text: Text, tokens: Iterable[Token]) -> dict[IfGroup, list[Token]]:
        runs: dict[IfGroup, list[Token]] = {}
        for token in tokens:
            runs.setdefault(self._unit.branch(text, token.start), []).append(token)
        return runs

    def _shallow(
        self, statement: Sequence[Token], *, may_appear: bool = True
    ) -> Iterator[_SelectedCode]:
        """A statement, and the macros that it uses."""
        for branch in self._by_branch(self._text, statement):
            yield _SelectedCode(branch, may_appear=may_appear)
        for name in sorted(self._words(statement)):
            if macros := [e for e in self._unit.definitions(name) if e.sort is Sort.MACRO]:
                for piece in self._of_macro(macros, is_inside=False):
                    yield _SelectedCode(piece.branch)

    def _words(self, tokens: Iterable[Token]) -> set[str]:
        return self._unit.expanded({each.text for each in tokens})

    def _statements_outside(self, part: Range) -> Iterator[Sequence[Token]]:
        """Without what other fixes have derived, which does what the user's copy does."""
        blocks = (each for each in blocks_of(self._text) if part.covers(each.range))
        derived = [each.derived for each in blocks if each.derived and not each.is_remainder]
        code = self._text.code_in(part)
        return _statements([t for t in code if not any(t.start in each for each in derived)])

    def _inputs(self) -> Iterator[_SelectedCode]:
        """What declares the loop's variables, gives them their values, or tests those."""
        loop, whole = self._loop, self._loop.function.definition.range or self._part
        nest = loop.enclosing[-1].node.range if loop.enclosing else None
        before = Range(whole.start, self._part.start)
        after = Range(self._part.end, nest.end if nest else self._part.end)
        statements = [e for part in (before, after) for e in self._statements_outside(part)]
        used = _identifiers(self._words(self._text.code_in(self._part)))
        used -= {each.name for each in loop.declared}
        for statement in statements:
            for at, token in enumerate(statement):
                if token.text in used and _is_declared(statement, at):
                    specifiers = (e.text for e in statement[:at] if e.text not in used)
                    names = frozenset(specifiers) & self._alternatives.macro_names
                    yield _SelectedCode(self._unit.branch(self._text, token.start), names, False)
        set_first = {e.name for e in loop.outer_variables if is_set_before_use(loop, e)}
        inputs = used - set_first - set(_restarted(self._text, self._part))
        while setters := [each for each in statements if inputs & self._changed_in(each)]:
            statements = [each for each in statements if each not in setters]
            for each in setters:
                inputs |= _identifiers(self._words(each))
                yield from self._pieces(self._text, _extent(each), is_inside=False)
        numbers = {e.name for e in loop.function.definition.variables() if e.type.is_integer}
        members = {each.name for each in loop.node.find(NodeKind.MEMBER, NodeKind.ARROW)}
        for each in statements:
            words = self._words(each)
            if words & inputs & (numbers | members) and any(map(_TELLS_A_FACT.fullmatch, words)):
                yield from self._shallow(each, may_appear=False)

    def _changed_in(self, statement: Sequence[Token]) -> set[str]:
        """The variables and members that it may assign, or let a pointer reach."""
        written = {each.text for each in statement}
        hidden = self._unit.expanded(written & self._alternatives.macro_names)
        if any(map(_CHANGE.fullmatch, hidden)):
            return written | hidden
        words = ["", *(each.text for each in statement), "", "", "", ""]
        found = set()
        for at, token in enumerate(statement, 1):
            is_first_element = words[at + 1] == "[" and words[at + 2].isdigit()
            following = words[at + 4] if is_first_element else words[at + 1]
            is_address = words[at - 1] == "&" and words[at - 2] in ("(", ",", "=", ")")
            is_stepped = words[at - 1] in ("++", "--")
            is_whole = following not in ("[", ".", "->")
            if _CHANGE.fullmatch(following) or ((is_address or is_stepped) and is_whole):
                found.add(token.text)
        return found

    def _readers(self, own: set[str]) -> Iterator[_SelectedCode]:
        """The statements that may run after the loop, and use one of these variables."""
        loop, function = self._loop, self._loop.function
        whole = function.body.range or self._part
        nest = loop.enclosing[-1].node.range if loop.enclosing else None
        first = whole if any(function.body.find(NodeKind.LABEL)) else nest or self._part
        for part in (Range(first.start, self._part.start), Range(self._part.end, whole.end)):
            restarted = _restarted(self._text, part)
            for statement in self._statements_outside(part):
                place = _extent(statement)
                for name in sorted(own & self._words(statement)):
                    if not any(each.covers(place) for each in restarted.get(name, ())):
                        yield from self._shallow(statement)


def _statements(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """The runs between braces and semicolons; a header goes with the statement that follows it."""
    start = depth = 0
    for at, token in enumerate(tokens):
        depth = max(0, depth + (token.text == "(") - (token.text == ")"))
        if token.text in ("{", "}") or (token.text == ";" and not depth) or token is tokens[-1]:
            yield tokens[start : at + 1]
            start, depth = at + 1, 0


def _extent(tokens: Sequence[Token]) -> Range:
    return Range(tokens[0].start, tokens[-1].end)


def _identifiers(words: Iterable[str]) -> set[str]:
    return {w for w in words if w.isidentifier() and Token(TokenKind.NAME, 0, 0, w).is_identifier}


def _is_declared(statement: Sequence[Token], at: int) -> bool:
    before = [each for each in statement[:at] if each.text != "*"]
    if not before or statement[0].kind is not TokenKind.NAME:
        return False
    is_listed = before[-1].text == "," and statement[1].kind is TokenKind.NAME
    if is_listed and not any(each.text == "(" for each in before):
        return True
    is_product = len(before) > 1 and len(before) < at and before[-2].text in "=+-/[<>"
    follows_type = before[-1].kind is TokenKind.NAME and not is_product
    return follows_type and before[-1].text not in ("return", "else", "do", "case", "sizeof")


def _restarted(text: Text, part: Range) -> dict[str, list[Range]]:
    """For each `i`, the loops that start with `for (i = 0;` or the like."""
    found: dict[str, list[Range]] = {}
    code = text.code_in(part)
    for at, token in enumerate(code[:-4]):
        if token.text == "for" and code[at + 3].text == "=":
            end = next((n for n in range(at, len(code)) if code[n].text == ";"), at)
            name = code[at + 2].text
            with suppress(UnreadableError, RecursionError):
                if name not in plain_names(code[at + 3 : end]):
                    found.setdefault(name, []).append(read_part(text, token.start).range)
    return found


def _simplified(clauses: Sequence[IfClause]) -> list[IfClause]:
    """Single tests first, and no test twice."""
    known: dict[IfTest, None] = {}
    for clause in clauses:
        if len(clause.tests) == 1:
            known[clause.tests[0] if clause.holds else clause.tests[0].opposite] = None
    rest: dict[IfClause, None] = {}
    for clause in (each for each in clauses if len(each.tests) > 1):
        if not any(test.opposite in known for test in clause.tests):
            rest[IfClause(tuple(test for test in clause.tests if test not in known), False)] = None
    single = [IfClause((e.tests[0].opposite,), True) if len(e.tests) == 1 else e for e in rest]
    return list(dict.fromkeys([*(IfClause((test,), True) for test in known), *single]))
