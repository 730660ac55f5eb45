"""A digest of the code that a fix was proven from: its function, and all that this leads to.

It is taken from the text as written, with every fix undone. It is blind to what a fix keeps
symbolic: integer macros, enumerators, initial values, array sizes and named types, but for the
integer types in helpers, which no guard tests. Any other change only means that the fix is proven
again, so the digest may see too much, but never too little.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, takewhile
from typing import Literal

from scoplens.checking.units import linked_unit
from scoplens.fixes.upkeep.originals import digest, spelling, without_fixes
from scoplens.graphs import reachable
from scoplens.syntax.constants import HAS_WIDTH
from scoplens.syntax.extents import function_ranges
from scoplens.syntax.outcomes import without_unused_outcomes
from scoplens.syntax.promises import Apart, as_written, read_promises
from scoplens.syntax.text import Range, Text, text_of
from scoplens.syntax.tokens import CLOSERS, OPENERS, Token, TokenKind, encode, split, words
from scoplens.syntax.written import read_written
from scoplens.toolchain.compiling import preprocess
from scoplens.toolchain.line_markers import entered_files
from scoplens.workspace import TranslationUnit, Workspace, query

_ARITHMETIC = re.compile(
    r"char|short|int|long|signed|unsigned|float|double|_Bool|u?int\d+_t|size_t"
)
_KINDS = {"float": "floating", "double": "floating", "_Bool": "boolean"}
"""A fix outlasts a change of a named type only to another of its kind."""
_DECLARING = re.compile(r"const|static|extern|register|typedef|enum|struct|union|void|inline")
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|[0-9]+)[uUlL]*")
_OPERATORS = frozenset(["(", ")", "+", "-", "*", "/", "%", "<<", ">>", "|", "&", "~", "sizeof"])
_MEANING_FLAG = re.compile(r"-Ofast|-f(no-)?(wrapv|strict-\w+|fast-math|associative-math)")
_MEANING_PRAGMA = re.compile(r"#\s*pragma\s+(pack|STDC|omp\s+threadprivate)\b")
_COMPARED = re.compile(r"==\s*\([\w\s]+\)\s*(\w+)")
_LIMIT = re.compile(r"[A-Z0-9_]+_(MAX|MIN|BIT)")
THREAD_STATE = re.compile(
    r"errno|perror|v?fork|fe[a-z]+(round|env|except|flag)|_(mm|MM)_\w*(csr|MODE)"
)


@dataclass(frozen=True, slots=True)
class _IndexedName:
    tokens: tuple[Token, ...]
    """Those of a macro follow its name."""
    kind: Literal["macro", "enumerator", "function", "declaration"]
    """A macro with parameters counts as a function."""
    conditions: tuple[str, ...] = ()
    """The lines of the `#if`s around it, up to its branch."""


_Index = Mapping[str, Sequence[_IndexedName]]


class Basis:
    def __init__(self, unit: TranslationUnit) -> None:
        self._unit = unit
        self._text = without_unused_outcomes(without_fixes(text_of(unit)))
        defined = (flag[2:].replace("=", " ", 1) for flag in unit.options.flags if flag[:2] == "-D")
        given = encode("".join(f"#define {each}\n" for each in defined))
        others = [given, *_headers(unit)]
        self._indices = [_index(self._text), *(_header_index(unit.workspace, e) for e in others)]
        state = {t.text for t in self._text.code if THREAD_STATE.fullmatch(t.text)}
        lines = (t for t in self._text.tokens if _MEANING_PRAGMA.match(t.text))
        self._shared = [*filter(_MEANING_FLAG.fullmatch, unit.options.flags), *sorted(state)]
        self._shared += (word for line in lines for word in spelling(self._text, line))
        self._constants = {
            name: n for each in read_promises(unit).made for name, n in each.constants
        }
        self._digests: dict[str, str] = {}
        self._definitions = cache(self._find_definitions)

    def of(self, function: str, lifted_over: int) -> str:
        """A scan that is lifted out of loops also rests on today's constants in those."""
        if lifted_over:
            return digest([str(lifted_over), *self.words(function, exact=True)])
        if function not in self._digests:
            self._digests[function] = digest(list(self.words(function, exact=False)))
        return self._digests[function]

    def of_targets(self, code: str) -> list[str]:
        """The words of the functions that a fix's guard compares a pointer with.

        The text that all else is taken from has no guards, and so need not name them.
        """
        names = (e for e in dict.fromkeys(_COMPARED.findall(code)) if self._is_function(e))
        return [word for name in names for word in self.words(name, exact=True)]

    def _is_function(self, name: str) -> bool:
        return any(
            e.kind == "function" and e.tokens and e.tokens[-1].text == "}"
            for e in self._definitions(name)
        )

    def with_callees(self, function: str, lifted_over: int) -> str:
        """The same, but also of the functions in other files that its loops have been followed to.

        The two are equal if there are none. So a fix that has the first rests on none.
        """
        own, linked = self.of(function, lifted_over), linked_unit(self._unit)
        if linked is None or not (names := sorted(linked.callees(function))):
            return own
        return digest([own, *(_of_callee(linked.definers[each].unit, each) for each in names)])

    def words(self, function: str, *, exact: bool) -> Iterator[str]:
        """If `exact`, with the constants and the named types."""
        yield from self._shared
        # A function that a macro defines has no name in the text.
        own = self._definitions(function) or [_IndexedName(self._text.code, "declaration")]
        yield from (word for each in own for word in self._promises(each.tokens))
        seen, waiting = {function}, [(each, True) for each in reversed(own)]
        while waiting:
            definition, is_own = waiting.pop()
            tokens = definition.tokens
            yield from definition.conditions
            if exact or not (is_own or definition.kind == "declaration"):
                yield from (token.text for token in tokens)
            else:
                yield from _masked(tokens)
            for name in dict.fromkeys(_names_in([definition])):
                if name not in seen and (exact or not self._is_constant(name)):
                    waiting += ((each, False) for each in self._definitions(name))
                elif name not in seen:
                    meant = (t.text for each in self._definitions(name) for t in each.tokens)
                    yield from sorted({_KINDS[each] for each in meant if each in _KINDS})
                seen.add(name)
        if not exact:
            yield from self._types_in_helpers(function, own)

    def _promises(self, function: Sequence[Token]) -> Iterator[str]:
        """Those in it and above it, each with its place and the values of its constants."""
        text = self._text
        if not function or text.token_after(function[0].start) != function[0]:
            return
        before = text.token_before(function[0].start)
        for comment in text.tokens_in(Range(before.end if before else 0, function[-1].end)):
            if promise := as_written(text, comment):
                yield str(text.index(comment.end) - text.index(function[0].start))
                for word in re.findall(r"\w+|[^\w\s/]", promise):
                    yield f"{word}{self._constants.get(word, '')}"

    def _types_in_helpers(self, function: str, own: Sequence[_IndexedName]) -> Iterator[str]:
        """What the names of integer types stand for, where another function leads to them."""
        helpers = [
            each
            for name in self._reach(own)
            for each in self._definitions(name)
            if each.kind == "function" and name != function and each.tokens[-1].text == "}"
        ]
        for each in (each for name in self._reach(helpers) for each in self._definitions(name)):
            if each.kind == "macro" or each.tokens[0].text == "typedef":
                texts = (token.text for token in each.tokens)
                yield from (e for e in texts if _ARITHMETIC.fullmatch(e) and e not in _KINDS)

    def _reach(self, start: Sequence[_IndexedName]) -> list[str]:
        return reachable(_names_in(start), lambda name: _names_in(self._definitions(name)))

    def _find_definitions(self, name: str) -> list[_IndexedName]:
        """One that is repeated counts once."""
        found = (each for index in self._indices for each in index.get(name, ()))
        return list({(e.conditions, *(t.text for t in e.tokens)): e for e in found}.values())

    def _is_constant(self, name: str, within: tuple[str, ...] = ()) -> bool:
        """Whether it is an enumerator, or a macro for an integer or for an arithmetic type."""
        found = self._definitions(name)
        if not found or name in within:
            return _LIMIT.fullmatch(name) is not None
        if all(each.kind == "enumerator" for each in found):
            return True
        if HAS_WIDTH.fullmatch(name) and any(t.kind is TokenKind.NAME for t in found[0].tokens):
            return False
        return all(
            each.kind == "macro"
            and each.tokens
            and all(
                _is_literal(token)
                or (token.is_identifier and self._is_constant(token.text, (*within, name)))
                for token in each.tokens
            )
            for each in found
        )


def with_targets(basis: str, targets: list[str]) -> str:
    return digest([basis, *targets]) if targets else basis


def of_callers(apart: Apart) -> list[str]:
    """Words for the pointers that a function's callers keep apart, even if there are none."""
    return ["whole-program", *(pointer for pair in apart for pointer in pair)]


@query(keep=4)
def basis_of(unit: TranslationUnit) -> Basis:
    return Basis(unit)


@query(keep=256)
def _of_callee(unit: TranslationUnit, function: str) -> str:
    return digest([unit.source.path.name, *basis_of(unit).words(function, exact=True)])


def _names_in(definitions: Sequence[_IndexedName]) -> Iterator[str]:
    return (token.text for each in definitions for token in each.tokens if token.is_identifier)


def _is_literal(token: Token) -> bool:
    text = token.text
    return text in _OPERATORS or bool(_INTEGER.fullmatch(text) or _ARITHMETIC.fullmatch(text))


def _headers(unit: TranslationUnit) -> list[bytes]:
    """Those that are not the system's."""
    if b"include" not in unit.source.text and all("include" not in e for e in unit.options.flags):
        return []
    paths = entered_files(unit.source.path, preprocess(unit) or b"")
    return [path.read_bytes() for path in paths if path.is_file()]


@query(keep=128)
def _header_index(workspace: Workspace, data: bytes) -> _Index:
    return _index(read_written(workspace, data).text)


def _index(text: Text) -> _Index:
    """The definitions of each name, in every branch of each `#if`."""
    found: dict[str, list[_IndexedName]] = {}
    branches: list[str] = []
    changes: list[tuple[int, tuple[str, ...]]] = [(0, ())]
    for token in text.directives:
        line = text.directive_words(token)
        word = line[0].text if line else ""
        if word.startswith(("if", "el", "endif")):
            earlier = "" if word.startswith("if") or not branches else branches.pop()
            if word != "endif":
                branches.append(" ".join([earlier, *(each.text for each in line)]))
            changes.append((token.end, tuple(branches)))
        elif word == "define" and len(line) > 1:
            is_call = len(line) > 2 and line[2].text == "(" and line[2].start == line[1].end
            macro = _IndexedName(
                tuple(line[2:]), "function" if is_call else "macro", tuple(branches)
            )
            found.setdefault(line[1].text, []).append(macro)
    for part, is_function in _declarations(text):
        tokens = text.code_in(part)
        if any(each.kind is TokenKind.DIRECTIVE for each in text.tokens_in(part)):
            tokens = tuple(words(text.data, part.start, part.end))
        conditions = changes[bisect_right(changes, part.start, key=lambda each: each[0]) - 1][1]
        definition = _IndexedName(tokens, "function" if is_function else "declaration", conditions)
        if not is_function and any(each.text == "enum" for each in tokens[:2]):
            listed = (e for before, e in pairwise(tokens) if before.text in ("{", ","))
            for each in listed:
                found.setdefault(each.text, []).append(_IndexedName(tokens, "enumerator"))
        for name in dict.fromkeys(_declared(text.code_in(part))):
            found.setdefault(name, []).append(definition)
    return found


def _declarations(text: Text) -> Iterator[tuple[Range, bool]]:
    """What stands outside functions, up to each `;`; and the functions."""
    braced = {each.start: each for each in function_ranges(text)}
    at, start, with_parameters = 0, None, 0
    while at < len(text.code):
        token = text.code[at]
        start = token.start if start is None else start
        if whole := braced.get(token.start):
            head = [t.text for t in takewhile(lambda t: t.text != "{", text.code_in(whole))]
            is_old_style = not head
            is_packed = bool({"struct", "union"} & set(head)) and head[-2:] == [")", ")"]
            if is_old_style or (head[-1] == ")" and "=" not in head and not is_packed):
                yield Range(with_parameters if is_old_style else start, whole.end), True
                start = None
            at = text.index(whole.end)
            continue
        if token.text == "(":
            with_parameters = start
        if token.text in (";", "{", "}"):
            yield Range(start, token.end), False
            start = None
        at += 1


def _declared(tokens: Sequence[Token]) -> Iterator[str]:
    """At least the names that a declaration introduces, but for enumerators."""
    depth, has_type = 0, False
    for at, token in enumerate(tokens[:-1]):
        before, after = tokens[at - 1].text if at else "", tokens[at + 1]
        is_tag = before in ("struct", "union", "enum")
        is_type = not has_type and (after.kind is TokenKind.NAME or after.text == "*")
        is_grouped = depth == 1 and after.text == ")" and "(" in (before, tokens[at - 2].text)
        if token.is_identifier and (is_grouped or not depth):
            if after.text == "{" or not (is_tag or is_type):
                yield token.text
            has_type = True
        has_type |= _ARITHMETIC.fullmatch(token.text) is not None or token.text == "void"
        depth += (token.text in OPENERS) - (token.text in CLOSERS)


def _masked(tokens: Sequence[Token]) -> Iterator[str]:
    """Without the sizes, the constant initial values and the typedefs' types in declarations."""
    texts = [token.text for token in tokens]
    hidden: set[int] = set()
    start = depth = 0
    for at, word in enumerate(texts):
        depth += (word == "(") - (word == ")")
        if word in (";", "{", "}") and not depth:
            if start and texts[start - 1] == "{" and "enum" in texts[max(start - 3, 0) : start]:
                hidden.update(range(start, at))
            elif _is_declaration(tokens[start:at]):
                hidden.update(_values(tokens, start, at))
            start = at + 1
    kept = (word if at not in hidden else _KINDS.get(word) for at, word in enumerate(texts))
    return filter(None, kept)


def _is_declaration(tokens: Sequence[Token]) -> bool:
    if len(tokens) < 2:
        return False
    first = tokens[0].text
    is_named_type = tokens[0].is_identifier and tokens[1].is_identifier
    return is_named_type or bool(_ARITHMETIC.fullmatch(first) or _DECLARING.fullmatch(first))


def _values(tokens: Sequence[Token], start: int, end: int) -> Iterator[int]:
    is_typedef = tokens[start].text == "typedef" and not HAS_WIDTH.fullmatch(tokens[end - 1].text)
    for declarator in split(tokens[start:end], ","):
        declared, *value = split(declarator, "=")
        depth = 0
        for at, token in enumerate(declared, start):
            depth += (token.text == "[") - (token.text == "]")
            is_type = is_typedef and _ARITHMETIC.fullmatch(token.text)
            if is_type or (depth and token.kind is TokenKind.NUMBER):
                yield at
        is_constant = all(t.kind is TokenKind.NUMBER or _is_literal(t) for v in value for t in v)
        if declared and is_constant:
            yield from range(start + len(declared) + 1, start + len(declarator))
        start += len(declarator) + 1
