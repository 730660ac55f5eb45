"""Finds a project's named integer constants, from the tokens of a file and its headers.

    #define N (1 << 10)      enum { ROWS = 8 };      static const int width = 640;
    #define COUNT(a) (sizeof(a) / sizeof((a)[0]))

A number that is taken for one by mistake costs nothing, as its value turns out to vary.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from scoplens.syntax.tokens import CLOSERS, OPENERS, Token, TokenKind, matching, split

INTEGER_WORDS = frozenset(("char", "short", "int", "long", "signed", "unsigned"))
FLOATING_WORDS = frozenset(("float", "double"))
LIBRARY_TYPE = re.compile(r"u?int(?:\d+|ptr|max|_fast\d+|_least\d+)_t|s?size_t|ptrdiff_t")
HAS_WIDTH = re.compile(r"\D*(?:8|16|32|64|128)\D*")
"""A type's name such as `u16` will keep its meaning."""
_LIBRARY_LIMIT = re.compile(r"[A-Z0-9_]+_(?:MAX|MIN|BIT|C)|BUFSIZ")
_INTEGER = re.compile(r"(?:0[xX][0-9a-fA-F']+|0[bB][01']+|[0-9']+)[uUlL]*")
_OPERATORS = frozenset("( ) + - * / % << >> & | ^ ~ ! < > <= >= == != && || ? : ,".split())  # noqa: SIM905
_FLOATING_TAGS = frozenset(("float", "double", "long double"))
_INTEGER_TAGS = frozenset(("short", "int", "long", "long long"))
_FORMULA = re.compile(r"\(+x\)*(?:[-+*]\(*x\)*)+")
_PREFIXES = ("*", "&", "-", "+", "~", "!")


@dataclass(frozen=True, slots=True)
class Macro:
    parameters: tuple[str, ...] | None
    body: tuple[Token, ...]

    @staticmethod
    def of(words: Sequence[Token]) -> Macro:
        """From the tokens of a `#define`, starting with the name."""
        takes_arguments = len(words) > 1 and (words[1].text, words[1].start) == ("(", words[0].end)
        if not takes_arguments:
            return Macro(None, tuple(words[1:]))
        closing = matching(words, 1) or len(words)
        names = (each.text for each in words[2:closing] if each.kind is TokenKind.NAME)
        return Macro((*names, "__VA_ARGS__"), tuple(words[closing + 1 :]))


@dataclass(slots=True)
class Constants:
    """Of all branches of the preprocessor's conditionals."""

    macros: dict[str, list[Macro]] = field(default_factory=dict)
    declared: set[str] = field(default_factory=set)
    """The enumerators and `const` variables at file scope."""
    aggregates: set[str] = field(default_factory=set)
    """The `const` structures and arrays that have an initialiser."""
    typedefs: dict[str, set[str]] = field(default_factory=dict)
    """The words that each stands for, if it has no more than words."""
    _verdicts: dict[str, bool] = field(default_factory=dict)

    def is_constant(self, name: str) -> bool:
        """Whether it is a macro without parameters whose every definition is an integer."""
        macros = self.macros.get(name, ())
        return all(each.parameters is None for each in macros) and self._is_integer_macro(name)

    def is_count(self, name: str) -> bool:
        """Whether it is a macro that only measures its arguments."""
        return self._is_integer_macro(name) and all(
            each.parameters is not None
            and any(token.text == "sizeof" for token in each.body)
            and not any(token.text in each.parameters for token in _evaluated(each.body))
            for each in self.macros[name]
        )

    def formula_names(self, name: str) -> frozenset[str] | None:
        """The names in a macro such as `(w * h - 1)`, which only adds and multiplies."""
        macros = self.macros.get(name, ())
        if len(macros) != 1 or macros[0].parameters is not None or not self.is_operand(name):
            return None
        body = macros[0].body
        shape = "".join(
            "x" if t.is_identifier or _INTEGER.fullmatch(t.text) else t.text for t in body
        )
        names = frozenset(each.text for each in body if each.is_identifier)
        is_plain = all(self.is_constant(each) for each in names if each in self.macros)
        return names if is_plain and _FORMULA.fullmatch(shape) else None

    def is_operand(self, name: str) -> bool:
        """Whether the macro needs no parentheses around it, as `8 * 8` would."""
        return all(self._is_operand(each.body, name) for each in self.macros.get(name, ()))

    def _textual_arguments(
        self, code: Sequence[Token], at: int, seen: frozenset[str] = frozenset()
    ) -> set[Token]:
        """The tokens that a macro, if one is called there, may paste or make a pragma of."""
        name = code[at].text
        is_call = at + 1 < len(code) and code[at + 1].text == "("
        if not is_call or name in seen or (name not in self.macros and name != "_Pragma"):
            return set()
        inside = code[at + 2 : matching(code, at + 1)]
        if name == "_Pragma":
            return set(inside)
        found: set[Token] = set()
        for macro in self.macros[name]:
            used = {each.text for each in self.textual_tokens(macro.body, seen | {name})}
            parameters = macro.parameters or ()
            for number, argument in enumerate(split(inside, ",") if parameters else ()):
                if parameters[min(number, len(parameters) - 1)] in used:
                    found.update(argument)
        return found

    def textual_tokens(
        self, code: Sequence[Token], seen: frozenset[str] = frozenset()
    ) -> set[Token]:
        """Those whose spelling may count, and not their value."""
        found: set[Token] = set()
        for at, token in enumerate(code):
            if token.text == "##":
                found.update(code[max(at - 1, 0) : at + 2])
            elif token.kind is TokenKind.NAME:
                found |= self._textual_arguments(code, at, seen)
        return found

    def underlying(self, name: str) -> set[str]:
        """The keywords that a type's name may stand for; none if it is no arithmetic type."""
        found, waiting, seen = set(), [name], set()
        for word in waiting:
            if word in INTEGER_WORDS or word in FLOATING_WORDS or LIBRARY_TYPE.fullmatch(word):
                found.add(word)
            elif word not in seen:
                seen.add(word)
                waiting += self.typedefs.get(word, ())
                bodies = (
                    each.body for each in self.macros.get(word, ()) if each.parameters is None
                )
                plain = (b for b in bodies if all(t.kind is TokenKind.NAME for t in b))
                waiting += (token.text for body in plain for token in body)
        return found

    def alike_types(self) -> list[frozenset[str]]:
        """Each kind of arithmetic type that has a name to be edited, as alias tags spell it."""
        names = (each for each in (*self.macros, *self.typedefs) if not HAS_WIDTH.fullmatch(each))
        meant = {word for name in names for word in self.underlying(name)}
        is_floating = not meant.isdisjoint(FLOATING_WORDS)
        kinds = [_FLOATING_TAGS] if is_floating else []
        return [*kinds, _INTEGER_TAGS] if meant - FLOATING_WORDS - {"char"} else kinds

    def _is_operand(self, body: Sequence[Token], name: str) -> bool:
        if len(body) == 1 and body[0].text != name:
            return self.is_operand(body[0].text)
        return operand_end(body, 0) == len(body)

    def _is_integer_macro(self, name: str) -> bool:
        if name not in self._verdicts:
            self._verdicts[name] = False
            macros = self.macros.get(name, ())
            self._verdicts[name] = bool(macros) and all(map(self._is_integer, macros))
        return self._verdicts[name]

    def _is_integer(self, macro: Macro) -> bool:
        tokens = list(_evaluated(macro.body))
        if any(token.text in ("(", "*") for token in tokens[-1:]) or len(split(tokens, ",")) > 1:
            return False
        values = [
            each for each in tokens if each.text not in _OPERATORS and not self._is_type(each)
        ]
        return bool(values) and all(
            each.text in (macro.parameters or ()) or self._is_value(each) for each in values
        )

    def _is_type(self, token: Token) -> bool:
        return token.kind is TokenKind.NAME and bool(self.underlying(token.text))

    def _is_value(self, token: Token) -> bool:
        text = token.text
        if token.kind is TokenKind.NAME:
            is_given = text == "sizeof" or text in self.declared or _LIBRARY_LIMIT.fullmatch(text)
            return bool(is_given) or self._is_integer_macro(text)
        return text.endswith("'") or _INTEGER.fullmatch(text) is not None


def operand_end(tokens: Sequence[Token], at: int) -> int | None:
    """The index after the unary expression, or the cast, that starts at `at`."""
    while at < len(tokens) and (tokens[at].text in _PREFIXES or tokens[at].text == "sizeof"):
        at += 1
    if at == len(tokens):
        return None
    if tokens[at].text != "(":
        if tokens[at].kind is TokenKind.PUNCTUATION:
            return None
        at += 1
    while at < len(tokens):
        if tokens[at].text in ("(", "["):
            if (closing := matching(tokens, at)) is None:
                return None
            at = closing + 1
        elif tokens[at].text in (".", "->"):
            at += 2
        elif tokens[at - 1].text == ")" and (
            tokens[at].is_identifier or tokens[at].kind is TokenKind.NUMBER
        ):
            at += 1
        else:
            break
    return min(at, len(tokens))


def _evaluated(tokens: Sequence[Token]) -> Iterator[Token]:
    """Without the operands of `sizeof`."""
    at = 0
    while at < len(tokens):
        yield tokens[at]
        at = (operand_end(tokens, at) if tokens[at].text == "sizeof" else None) or at + 1


def declared_constants(code: Sequence[Token]) -> Iterator[Token]:
    """The names of the enumerators, and of the `const` variables that have an initialiser."""
    for at, token in enumerate(code):
        if token.text == "enum":
            yield from _enumerators(code, at)
        elif token.text in ("const", "constexpr"):
            yield from (e for e in initialised_scalars(code, at) if _may_be_number(code, e))


def constant_aggregates(code: Sequence[Token]) -> Iterator[str]:
    """`c` for `static const struct { int lag; } c = {0};`, whose members clang folds."""
    for at, token in enumerate(code):
        end = at if token.text in ("const", "constexpr") else len(code)
        while end < len(code) - 1 and code[end].text not in ("=", ";", ",", "(", ")"):
            name = code[end] if code[end].is_identifier else token
            while code[end + 1].text in ("[", "{") and (closing := matching(code, end + 1)):
                end = min(closing, len(code) - 2)
                if end < closing:
                    break
            end += 1
            if name is not token and [each.text for each in code[end : end + 2]] == ["=", "{"]:
                yield name.text


def _may_be_number(code: Sequence[Token], declarator: Token) -> bool:
    """A typedef may hide a structure or a pointer."""
    at = bisect_right(code, declarator.start, key=lambda each: each.start) + 1
    value = code[at : at + 1]
    return all(e.text not in ("{", "&", "NULL") and not e.text.endswith('"') for e in value)


def _enumerators(code: Sequence[Token], at: int) -> Iterable[Token]:
    for opening in range(at + 1, min(at + 12, len(code))):
        if code[opening].text in (";", "=", ",", "*"):
            break
        if code[opening].text == "{" and (closing := matching(code, opening)):
            items = split(code[opening + 1 : closing], ",")
            return [each[0] for each in items if each and each[0].is_identifier]
    return ()


def initialised_scalars(code: Sequence[Token], at: int) -> list[Token]:
    """`a` and `b`, from any word before them in `int a = 1, *p = 0, b = 2;`."""
    found: list[Token] = []
    depth, is_plain = 0, True
    for index in range(at + 1, len(code)):
        text = code[index].text
        if not found and text != "=" and code[index].kind is not TokenKind.NAME:
            break
        depth += (text in OPENERS) - (text in CLOSERS)
        if depth < 0 or (depth == 0 and text == ";"):
            break
        if depth == 0 and text == "=" and is_plain and code[index - 1].is_identifier:
            found.append(code[index - 1])
        if depth == 0 and code[index].kind is not TokenKind.NAME:
            is_plain = text == ","
    return found
