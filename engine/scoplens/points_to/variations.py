"""What the code of a file may do to pointers in a build with other macros, from its text.

    #ifdef IN_PLACE
      y = x;                  // may change y, and all that x leads to
    #endif
      step(n, x, OUTPUT);     // the same, if an #if selects what OUTPUT is

A statement *varies* if this build leaves it out, if an `#if` cuts through it, or if it has such a
macro. One that another build leaves out does not: fewer statements move fewer pointers.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from scoplens.graphs import reachable
from scoplens.syntax.conditionals import read_conditionals
from scoplens.syntax.nodes import NodeKind
from scoplens.syntax.outline import Outline, plain_names
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind, matching
from scoplens.syntax.tree import Function
from scoplens.syntax.written import Sort, Written, WrittenFile, is_called, is_member
from scoplens.toolchain.buffers import MAIN_FILE
from scoplens.toolchain.compiling import preprocess
from scoplens.toolchain.library import MATH
from scoplens.toolchain.line_markers import lines_with_code
from scoplens.workspace import TranslationUnit

HARMLESS = re.compile(r"f?printf|f?puts|fflush|free|assert|abort|exit|__builtin_expect")
_ASSEMBLY = frozenset(("asm", "__asm", "__asm__"))
_TELLING = frozenset(("=", "return", *_ASSEMBLY))
_AFTER_A_VALUE = ("[", "->", "+")


@dataclass(frozen=True, slots=True)
class Variation:
    named: frozenset[str] = frozenset()
    changed: frozenset[str] = frozenset()
    """Those of them that may be assigned, or have their address taken."""
    returns: bool = False
    only_calls: frozenset[str] = frozenset()
    """For a statement that can move pointers only by its calls, their callees."""


@dataclass(frozen=True, slots=True)
class _TokenBranch:
    """Where a token lies."""

    path: tuple[int, ...] = ()
    """The offsets of the `#if`, `#elif` and `#else` lines that it is under."""
    is_skipped: bool = False


@dataclass(frozen=True, slots=True)
class _Varying:
    text: Text
    range: Range
    owner: Written | None
    """The function that it is part of."""
    variation: Variation


class Variations:
    """Of one translation unit, with the project's headers."""

    def __init__(self, unit: TranslationUnit, outline: Outline) -> None:
        self._outline, self._conditionals = outline, read_conditionals(unit)
        lines = lines_with_code(preprocess(unit) or b"")
        folder = unit.source.path.parent
        by_path = {Path(os.path.abspath(folder / name)): each for name, each in lines.items()}
        by_text: dict[bytes, set[int]] = {unit.source.text: lines.get(MAIN_FILE, set())}
        for header in self._conditionals.headers:
            by_text.setdefault(header.text, by_path.get(header.path, set()))
        self._branches = {
            file: _branches(file.text, by_text[file.text.data]) for file in self._conditionals.files
        }
        self._macros = cache(self._find_macros)
        self._selects = cache(self._find_selects)
        self.in_function = cache(self._in_function)

    @cached_property
    def anywhere(self) -> list[Variation]:
        return [each.variation for each in self._varying]

    def is_replaced(self, function: str) -> bool:
        """Whether another build has another definition of it."""
        return any(map(self._is_skipped, self._definitions(function)))

    def _in_function(self, function: Function) -> list[Variation]:
        own, main = function.definition.range, self._conditionals.main
        written = [e for e in self._definitions(function.name) if not self._is_skipped(e)]

        def is_inside(each: _Varying) -> bool:
            if own:
                is_near = each.range.start < own.end and own.start < each.range.end
                return each.text is main.text and is_near
            if written:
                return each.owner in written
            # A macro in a header makes it, or its name.
            return not (each.owner and self._outline.find(each.owner.name))

        hiding = frozenset(self._hiding(function))
        found = [each.variation for each in self._varying if is_inside(each)]
        return [Variation(hiding, hiding), *found] if hiding else found

    def _hiding(self, function: Function) -> Iterator[str]:
        """The variables under an `#if`, without which their names would mean others."""
        branches = self._branches[self._conditionals.main]
        declared = list(function.definition.find(NodeKind.VARIABLE))
        start = function.body.range and branches.get(function.body.range.start)
        for node in declared if start else ():
            if node.name_range and branches.get(node.name_range.start) != start:
                others = (each for each in declared if each is not node and each.name == node.name)
                if node.name in self._outline.global_names or any(others):
                    yield node.name

    def _definitions(self, function: str) -> list[Written]:
        return [e for e in self._conditionals.definitions(function) if e.sort is Sort.FUNCTION]

    def _is_skipped(self, function: Written) -> bool:
        branches = next(e for file, e in self._branches.items() if file.text is function.text)
        return branches.get(function.body[0].start, _TokenBranch()).is_skipped

    @cached_property
    def _varying(self) -> list[_Varying]:
        found = []
        for file, branches in self._branches.items():
            functions = [each for each in file.definitions if each.sort is Sort.FUNCTION]
            for tokens in self._statements(file):
                if not (_is_selected(tokens, branches) or self._has_selected_word(tokens)):
                    continue
                owner = next((e for e in functions if tokens[-1].start in e.range), None)
                if owner and tokens[0].start <= owner.body[0].start:
                    # Its head counts only if the parameters may differ.
                    names = [each.text for each in tokens]
                    tokens = tokens[names.index(owner.name) if owner.name in names else 0 :]
                    if not _is_cut(tokens, branches):
                        continue
                if self._may_move_pointers(tokens, is_code=owner is not None):
                    variation = self._variation(tokens, _is_cut(tokens, branches))
                    place = Range(tokens[0].start, tokens[-1].end)
                    found.append(_Varying(file.text, place, owner, variation))
        return found

    def _statements(self, file: WrittenFile) -> Iterator[Sequence[Token]]:
        """The runs up to each `;` or brace, but for those in parentheses or in a value."""
        branches, run = self._branches[file], list[Token]()
        depth, has_value = 0, False
        for token in (each for each in file.text.code if each.start in branches):
            run.append(token)
            word = token.text
            has_value |= not depth and word in ("=", "return")
            is_brace = word in ("{", "}")
            if not depth and (word == ";" or (is_brace and not has_value)):
                yield run
                run, has_value = [], False
            elif word in ("(", "{"):
                depth += 1
            elif word in (")", "}"):
                depth = max(0, depth - 1)
        if run:
            yield run

    def _has_selected_word(self, tokens: Sequence[Token]) -> bool:
        return any(
            self._selects(each.text) or (each.text in self._merged and is_member(tokens, at))
            for at, each in enumerate(tokens)
            if each.kind is TokenKind.NAME
        )

    @cached_property
    def _merged(self) -> set[str]:
        """The members that are in a union only in another build."""
        found: set[str] = set()
        for file, branches in self._branches.items():
            code = file.text.code
            for at, token in enumerate(code):
                is_skipped = (
                    token.text == "union" and branches.get(token.start, _TokenBranch()).is_skipped
                )
                is_chosen = self._macros(token.text) and "union" in self._words(token.text)
                opening = (at + e for e, t in enumerate(code[at : at + 6]) if t.text == "{")
                if (is_skipped or is_chosen) and (start := next(opening, None)):
                    found |= plain_names(code[start : matching(code, start)])
        return {each for each in found if not self._outline.is_in_union(each)}

    def _find_macros(self, name: str) -> list[Written]:
        return [each for each in self._conditionals.definitions(name) if each.sort is Sort.MACRO]

    def _words(self, name: str) -> set[str]:
        return self._conditionals.expanded([name])

    def _find_selects(self, name: str) -> bool:
        """Whether it is, or leads to, a macro that may stand for other pointers."""
        macros = (e for word in self._words(name) for e in self._macros(word))
        return bool(self._macros(name)) and any(map(self._is_selected_macro, macros))

    def _is_selected_macro(self, macro: Written) -> bool:
        is_default = not macro.head and macro.name in self._tested
        if not (is_default or self._conditionals.branch(macro.text, macro.range.start)):
            return False
        return not all(map(self._is_number_or_type, self._words(macro.name)))

    def _is_number_or_type(self, word: str) -> bool:
        if macros := self._macros(word):
            return not any(each.head for each in macros) and not self._is_object(word)
        if not word.isidentifier() or not Token(TokenKind.NAME, 0, 0, word).is_identifier:
            return word not in _TELLING
        is_type = any(each.sort is Sort.TYPE for each in self._conditionals.definitions(word))
        return is_type or word in MATH or word.endswith("_t")

    def _is_object(self, macro: str) -> bool:
        """Whether its name means something where the macro is not defined."""
        return any(each.sort is Sort.VARIABLE for each in self._conditionals.definitions(macro))

    @cached_property
    def _tested(self) -> set[str]:
        """The macros that may have a default, which a flag replaces; or that may be undefined."""
        lines = (e.text.directive_words(t) for e in self._branches for t in e.text.directives)
        tests = (
            each for each in lines if each and each[0].text.startswith(("if", "elif", "undef"))
        )
        return {token.text for each in tests for token in each[1:]}

    def _parts(self, tokens: Sequence[Token]) -> list[Sequence[Token]]:
        """The statement, and the body of every macro that it may use."""

        def used(part: Sequence[Token]) -> Iterator[Written]:
            return (macro for token in part for macro in self._macros(token.text))

        return [tokens, *(each.body for each in reachable(used(tokens), lambda e: used(e.body)))]

    def _may_move_pointers(self, tokens: Sequence[Token], *, is_code: bool) -> bool:
        """Outside code, it takes an initialiser, or a macro that makes a function."""
        parts = self._parts(tokens)
        if any(token.text in _TELLING for part in parts for token in part):
            return True
        if not is_code:
            return any(token.text == "{" for part in parts[1:] for token in part)
        return bool(self._callees(parts))

    def _callees(self, parts: list[Sequence[Token]]) -> frozenset[str]:
        callees = (e for part in parts for at, e in enumerate(part) if is_called(part, at))
        return frozenset(each.text for each in callees if not self._is_harmless(each))

    def _is_harmless(self, callee: Token) -> bool:
        """A macro is judged by its bodies, unless a function may stand in for it."""
        if macros := self._macros(callee.text):
            first = macros[0]
            is_sure = len(macros) > 1 or not self._conditionals.branch(
                first.text, first.range.start
            )
            return is_sure and all(each.head for each in macros)
        if not callee.is_identifier:
            return callee.text not in (")", "]")
        return callee.text in MATH or bool(HARMLESS.fullmatch(callee.text))

    def _variation(self, tokens: Sequence[Token], is_cut: bool) -> Variation:
        parts = self._parts(tokens)
        words = {token.text for part in parts for token in part}
        is_plain = not is_cut and words.isdisjoint(_ASSEMBLY)
        for at, token in enumerate(tokens):
            if self._macros(token.text):
                is_plain &= all(map(self._is_number_or_type, self._words(token.text)))
            elif is_called(tokens, at) and token.text.isupper():
                is_plain = False
        named = frozenset().union(*map(plain_names, parts))
        changed = frozenset(
            token.text
            for part in parts
            for at, token in enumerate(part)
            if token.is_identifier and not is_member(part, at) and _may_change(part, at, is_plain)
        )
        only_calls = (
            self._callees(parts) if is_plain and words.isdisjoint(_TELLING) else frozenset()
        )
        return Variation(named, changed, "return" in words, only_calls)


def _may_change(tokens: Sequence[Token], at: int, is_plain: bool) -> bool:
    if at + 1 < len(tokens) and tokens[at + 1].text in _AFTER_A_VALUE:
        return False
    before = next((each.text for each in reversed(tokens[:at]) if each.text != "("), "")
    after = next((each.text for each in tokens[at + 1 :] if each.text != ")"), "")
    return not is_plain or before == "&" or after == "="


def joined(variations: Iterable[Variation]) -> Variation:
    found = list(variations)
    return Variation(
        frozenset().union(*(each.named for each in found)),
        frozenset().union(*(each.changed for each in found)),
        any(each.returns for each in found),
    )


def _is_cut(tokens: Sequence[Token], branches: dict[int, _TokenBranch]) -> bool:
    return len({branches[each.start].path for each in tokens}) > 1


def _is_selected(tokens: Sequence[Token], branches: dict[int, _TokenBranch]) -> bool:
    return branches[tokens[0].start].is_skipped or _is_cut(tokens, branches)


def _branches(text: Text, compiled: set[int]) -> dict[int, _TokenBranch]:
    """For the offset of each token that is not under an `#if 0`."""
    runs: list[tuple[tuple[int, ...], list[Token]]] = [((), [])]
    never = set()
    for token in text.tokens:
        path = runs[-1][0]
        if token.kind is TokenKind.DIRECTIVE:
            name = text.directive_name(token)
            if name.startswith(("if", "el")):
                runs.append(((*(path if name[0] == "i" else path[:-1]), token.start), []))
                if [each.text for each in text.directive_words(token)[1:]] == ["0"]:
                    never.add(token.start)
            elif name == "endif":
                runs.append((path[:-1], []))
        elif token.kind is not TokenKind.COMMENT:
            runs[-1][1].append(token)
    found: dict[int, _TokenBranch] = {}
    for path, tokens in runs:
        if tokens and never.isdisjoint(path):
            first, last = (text.position(each.start).line for each in (tokens[0], tokens[-1]))
            is_skipped = compiled.isdisjoint(range(first, last + 1)) and bool(path or not compiled)
            found |= dict.fromkeys((each.start for each in tokens), _TokenBranch(path, is_skipped))
    return found
