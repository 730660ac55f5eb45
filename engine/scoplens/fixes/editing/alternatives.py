"""Tells whether the definitions that builds choose for a macro all leave a fix right.

They do if they differ only in a constant, a type, a math function or a specifier such as `inline`,
or in how they state an assumption, which is as true in a build that ignores it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from scoplens.fixes.context import Context
from scoplens.syntax.conditionals import Conditionals
from scoplens.syntax.macros import is_macro
from scoplens.syntax.tokens import Token, TokenKind, matching
from scoplens.syntax.written import Sort, Written, is_called
from scoplens.toolchain.library import MATH

_MEANS_MORE = re.compile(
    r"""_*(?: volatile | static | extern | Atomic | [Tt]hread(?:_local)? | Pragma | asm | errno
            | if | else | for | while | do | switch | break | continue | goto | return
            | (?:builtin|sync|atomic)_\w+ )_*""",
    re.VERBOSE,
)
_ATTRIBUTES = ("__attribute__", "__attribute", "__declspec", "_Alignas", "alignas")
_EXPECTATION = re.compile(r"__builtin_expect (?:! ! )?(.*) , [01]")
_CONSTANT = re.compile(r"(?:[-~]? ?(?:0|\w*\d\w*)(?: |$)|(?:[-+*/%&|^?:<>]|<<|>>|[<>=!]=) )*\*?")
_NO_OPERATION = re.compile(r"(?:[(){};]|\(void\)\(?0|do|while\(0\))*")
_ASSUMPTION = re.compile(
    r"(?:__builtin_assume|__assume|__attribute__ assume|assert) \$|if ! \$ __builtin_unreachable"
)


def _is_assumption(macro: Written) -> bool:
    parameters = [each.text for each in macro.head if each.is_identifier]
    texts = (each.text for each in macro.body if each.text not in "(){};")
    body = " ".join("$" if [text] == parameters else text for text in texts)
    return bool(_ASSUMPTION.fullmatch(body.removeprefix("do ").removesuffix(" while 0")))


def is_empty_statement(macro: Written) -> bool:
    """As `((void)0)` and `do {} while (0)` are."""
    return bool(_NO_OPERATION.fullmatch("".join(token.text for token in macro.body)))


class Alternatives:
    def __init__(self, context: Context, unit: Conditionals) -> None:
        self._context, self._unit = context, unit

    @cached_property
    def macro_names(self) -> frozenset[str]:
        every = (each for file in self._unit.files for each in file.definitions)
        return frozenset(each.name for each in every if each.sort is Sort.MACRO)

    def are_alike(self, macros: Sequence[Written], seen: frozenset[str] = frozenset()) -> bool:
        """A lone definition may stand in for a function or a variable of another build."""
        stated = [each for each in macros if not is_empty_statement(each)]
        if len(macros) > 1 and stated and all(map(_is_assumption, stated)):
            return True
        seen |= {macros[0].name}
        outlines = {(bool(each.head), self._outline(each, seen)) for each in macros}
        if all(not each.head for each in macros):
            return all(_CONSTANT.fullmatch(outline) for _, outline in outlines)
        return len(macros) > 1 and len(outlines) == 1

    def _outline(self, macro: Written, seen: frozenset[str]) -> str:
        """The body without what may differ, and with its parameters numbered."""
        parameters = [each.text for each in macro.head if each.is_identifier]
        body, words = macro.body, []
        is_inline = any("inline" in each.text.lower() for each in body)
        at = 0
        while at < len(body):
            token = body[at]
            if token.text in _ATTRIBUTES and is_called(body, at):
                at = matching(body, at + 1) or at
            elif token.text == "##" and re.fullmatch(r"[fFlLuU]+", _text(body, at + 1)):
                at += 1
            elif token.text in parameters:
                words.append(f"${parameters.index(token.text)}")
            elif token.kind is TokenKind.NUMBER:
                is_integer = not re.search(r"\.|^\d+[eE]", token.text)
                words.append(token.text.rstrip("uUlL") if is_integer and parameters else "0")
            elif token.kind is TokenKind.LITERAL:
                words.append("0")
            elif token.kind is TokenKind.NAME:
                if not (is_inline and token.text == "static") and not self._is_plain(token, seen):
                    words.append(f"'{token.text}'")
            elif token.text not in "()":
                words.append(token.text)
            at += 1
        outline = " ".join(words).replace("'__builtin_expect'", "__builtin_expect")
        return _EXPECTATION.sub(r"\1", outline) if parameters else f"{outline} ".lstrip()

    def _is_plain(self, token: Token, seen: frozenset[str]) -> bool:
        """Whether it names a constant, a type, a specifier or a math function."""
        name, context = token.text, self._context
        if definitions := self._unit.definitions(name):
            macros = [each for each in definitions if each.sort is Sort.MACRO and not each.head]
            types = [each for each in definitions if each.sort is Sort.TYPE]
            if len(macros) + len(types) < len(definitions):
                return False
            return not macros or name in seen or self.are_alike(macros, seen)
        if name.removeprefix("__builtin_") in (*MATH, "abs", "labs"):
            return True
        if _MEANS_MORE.fullmatch(name):
            return False
        is_reserved = not token.is_identifier or name.startswith("_") or name.endswith("_t")
        return is_reserved or (name.isupper() and is_macro(context.unit, name))


def _text(tokens: Sequence[Token], at: int) -> str:
    return tokens[at].text if at < len(tokens) else ""
