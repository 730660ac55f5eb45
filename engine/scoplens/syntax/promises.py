"""The user's promises: comments that state what cannot be proven at a loop or in a function.

    // scoplens: assume distinct(rows), count[b] <= 64 -- and why that is so

docs/promises.md describes the format.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import pairwise, product
from typing import Literal

from scoplens.results.places import Span
from scoplens.syntax.extents import first_loop, function_ranges, statement_at
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.macros import is_macro, words_behind
from scoplens.syntax.outline import read_outline
from scoplens.syntax.text import Range, Text, text_of
from scoplens.syntax.tokens import Token, TokenKind, decode, encode, joined, matching, split, words
from scoplens.toolchain.compiling import emit_ir, expansion
from scoplens.workspace import TranslationUnit, query

PromiseKind = Literal["distinct", "disjoint", "pure", "no-errors", "comparison"]
Bound = tuple[tuple[int, tuple[str, ...]], ...]
"""A sum that is at least 0. Each term is a number times some operands."""
Apart = tuple[tuple[str, str], ...]
"""Pairs of pointers that a function's callers keep apart: sorted, as `pointer_path` has them."""

WHOLE_PROGRAM = "--whole-program"
"""The text of the promise that those rest on."""

_ADDRESSED = re.compile(
    r"(?://[/!]?\s*|/\*!?[\s*]*)(scoplens\w?)\s*(:?)\s*(\w+)(.*?)(?:\*/)?", re.DOTALL
)
"""Not one that has itself been commented out."""
_UNFINISHED = re.compile(r"(?:^|[-+*<>=,&]|\band)\s*$")
_COMPARES = re.compile(r"[<=]|(?<!-)>")
_GOES_ON = re.compile(r"(?:[-+*]|[<>=]=?)\s")
_OPENING = ("scoplens", ":", "assume")
_REASON = re.compile(r"\s--\s|[;:]|\s{3}")
_LISTS: dict[str, tuple[PromiseKind, int]] = {
    "distinct": ("distinct", 1),
    "disjoint": ("disjoint", 2),
    "pure": ("pure", 1),
}
_FORMS = "'distinct(TABLE)', 'disjoint(A, B)', 'pure(FUNCTION)', 'no-errors' or a comparison"
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|[1-9][0-9]*|0)[uUlL]*")
_VALUE = re.compile(r"^@scoplens_constant_(\w+) = [^\n]*? i64 (-?\d+)", re.MULTILINE)
_MOST_TOKENS = 200


@dataclass(frozen=True, slots=True)
class Promise:
    kind: PromiseKind
    text: str
    scope: Span
    operands: tuple[str, ...] = ()
    """Each as `spelt` gives it."""
    bounds: tuple[Bound, ...] = ()
    constants: tuple[tuple[str, int], ...] = ()
    """The values of the macros and enumerators among the operands."""


@dataclass(frozen=True, slots=True)
class PromiseComments:
    made: tuple[Promise, ...] = ()
    faults: tuple[tuple[Span, str], ...] = ()
    """Each comment that is no promise although it looks like one, with a sentence on why."""

    def within(self, span: Span) -> list[Promise]:
        return [e for e in self.made if e.scope.start <= span.end and span.start <= e.scope.end]


class _Malformed(Exception):
    """Its argument is a sentence."""


def spelt(expression: str) -> str:
    return "".join(expression.split())


def pointer_path(expression: str) -> str:
    """`s[].rows[]` for `s->rows[i + 1]`, and likewise for any other row."""
    kept, depth = [], 0
    for sign in spelt(expression).replace("->", "[]."):
        depth -= sign == "]"
        kept.append("" if depth else sign)
        depth += sign == "["
    return re.sub(r"^\*(.*)|^\(\*([^()]*)\)", r"\1\2[]", "".join(kept))


@query(keep=8)
def read_promises(unit: TranslationUnit) -> PromiseComments:
    text = text_of(unit)
    made: list[Promise] = []
    faults = []
    for comment in text.tokens if b"scoplens" in text.data else ():
        found = _addressed(comment)
        if not found or not get_close_matches(found[3].lower(), ["assume", *_LISTS], cutoff=0.75):
            continue
        try:
            if found.group(1, 2, 3) != _OPENING:
                raise _Malformed("A promise starts with 'scoplens: assume'.")
            made += _promises(unit, comment, found[4])
        except _Malformed as fault:
            faults.append((text.span(comment), str(fault)))
    return PromiseComments(tuple(_with_constants(unit, made)), tuple(faults))


def as_written(text: Text, comment: Token) -> str | None:
    """The comment and the lines that continue it, if it may make a promise."""
    found = _addressed(comment)
    if not found or found.group(1, 2, 3) != _OPENING or _is_in_own_branch(text, comment):
        return None
    return " ".join([comment.text, *_continuation(text, comment, found[4])])


def _addressed(comment: Token) -> re.Match[str] | None:
    return _ADDRESSED.fullmatch(comment.text) if comment.kind is TokenKind.COMMENT else None


def _up_to_code(text: Text, comment: Token) -> tuple[Token, ...]:
    """The comments and directives after it. There are none after one that ends a line of code."""
    after = text.token_after(comment.end)
    if not text.starts_line(comment.start) or after is None:
        return ()
    return text.tokens_in(Range(comment.end, after.start))


def _continuation(text: Text, comment: Token, body: str) -> Iterator[str]:
    """A formatter wraps a long `//` comment at any space, as in `n <= MOST` and `+ 2`."""
    for each in _up_to_code(text, comment) if comment.text.startswith("//") else ():
        if not each.text.startswith("//") or _addressed(each) or _REASON.search(f"{body.strip()} "):
            return
        line = each.text.lstrip("/!").strip()
        is_open = body.count("(") + body.count("[") > body.count(")") + body.count("]")
        goes_on = line.startswith("&&") or (_COMPARES.search(body) and _GOES_ON.match(f"{line} "))
        if not (is_open or goes_on or _UNFINISHED.search(body)):
            return
        body = f"{body.rstrip()} {line}"
        yield line


def _is_in_own_branch(text: Text, comment: Token) -> bool:
    """Whether a branch of an `#if` ends between it and the code that follows."""
    depth = 0
    for each in _up_to_code(text, comment):
        name = text.directive_name(each) if each.kind is TokenKind.DIRECTIVE else ""
        if not depth and name.startswith(("el", "endif")):
            return True
        depth += name.startswith("if") - (name == "endif")
    return False


def _promises(unit: TranslationUnit, comment: Token, body: str) -> list[Promise]:
    """All that one comment makes, or none of them."""
    text = text_of(unit)
    if _is_in_own_branch(text, comment):
        raise _Malformed("A promise may stand under an '#if' only together with its loop.")
    body = " ".join([body.strip(), *_continuation(text, comment, body)])
    body = _REASON.split(re.sub(r"\s*[\r\n][\s*]*", " ", body.strip()), 1)[0]
    tokens = [t._replace(text=",") if t.text in ("&&", "and") else t for t in words(encode(body))]
    if len(tokens) > _MOST_TOKENS:
        raise _Malformed(f"A promise may have {_MOST_TOKENS} words and signs at most.")
    scope = _scope(text, comment)
    if scope is None:
        raise _Malformed("A promise must stand just before a loop or a function.")
    found = [_claim(each, text.span(scope)) for each in split(tokens, ",") or [[]]]
    around = next((e for e in function_ranges(text) if scope.start in e), scope)
    known = {each.text for each in text.code_in(around) if each.is_identifier}
    known |= words_behind(unit, known)
    for operand in (operand for each in found for operand in each.operands):
        for name in (each.text for each in words(encode(operand)) if each.is_identifier):
            if not (
                name in known or _may_be_constant(unit, name) or _is_member(unit, operand, name)
            ):
                raise _Malformed(f"The function has no '{name}'.{_guess(name, sorted(known))}")
    return found


def _guess(word: str, choices: Sequence[str]) -> str:
    return "".join(f" Did you mean '{each}'?" for each in get_close_matches(word, choices, n=1))


def _scope(text: Text, comment: Token) -> Range | None:
    """The loop on the comment's line of code, or else the loop, fix or function that follows."""
    own_line = Range(text.line_start(comment.start), comment.start)
    after = text.token_after(comment.end)
    start = first_loop(text, own_line) if text.code_in(own_line) else None
    if start is None and after and text.code_in(own_line):
        is_beside = text.line_start(after.start) == own_line.start
        start = after.start if is_beside else text.code_in(own_line)[0].start
    elif start is None and after:
        start = after.start
    if start is None:
        return None
    blocks = (e for e in blocks_of(text) if text.index(e.start) == text.index(start))
    functions = (each for each in function_ranges(text) if each.start == start)
    statement = statement_at(text, start)
    fix = next(blocks, None)
    found = fix.range if fix else next(functions, None) or _old_style(text, start)
    found = found or (statement.range if statement else None)
    return found if found and first_loop(text, found) is not None else None


def _old_style(text: Text, start: int) -> Range | None:
    """A function whose parameters are declared between its head and its body."""
    body = next((each for each in function_ranges(text) if each.end > start), None)
    if body is None or body.start < start or text.code_in(body)[0].text != "{":
        return None
    return Range(start, body.end)


def _claim(tokens: Sequence[Token], scope: Span) -> Promise:
    text = joined(tokens)
    if spelt(text) == "no-errors":
        return Promise("no-errors", "no-errors", scope)
    is_call = len(tokens) > 2 and tokens[1].text == "(" and matching(tokens, 1) == len(tokens) - 1
    if is_call and tokens[0].text in _LISTS:
        kind, least = _LISTS[tokens[0].text]
        listed = split(tokens[2:-1], ",")
        if len(listed) < least or any(_operand_end(each, 0) != len(each) for each in listed):
            needs = "two or more pointers" if least > 1 else "a name"
            raise _Malformed(f"'{kind}' takes {needs}, such as 'a' or 's->a'.")
        return Promise(kind, text, scope, tuple(spelt(joined(each)) for each in listed))
    operands, bounds = _comparison(tokens)
    if not bounds:
        guess = _guess(tokens[0].text if is_call else text, [*_LISTS, "no-errors"])
        raise _Malformed(f"A promise is {_FORMS}, and a reason goes after ' -- '.{guess}")
    return Promise("comparison", text, scope, operands, bounds)


def _operand_end(tokens: Sequence[Token], at: int) -> int | None:
    """The index after a name with its members and subscripts."""
    if at >= len(tokens) or not tokens[at].is_identifier:
        return None
    at += 1
    while at < len(tokens):
        if tokens[at].text == "[" and (closing := matching(tokens, at)):
            at = closing + 1
        elif tokens[at].text in (".", "->") and at + 1 < len(tokens):
            at += 2
        else:
            break
    return at


def _comparison(tokens: Sequence[Token]) -> tuple[tuple[str, ...], tuple[Bound, ...]]:
    """Sums and products are written in Python as in C, so Python's parser can read them."""
    operands: list[str] = []
    pieces, at = [], 0
    while at < len(tokens):
        end, number = _operand_end(tokens, at), _INTEGER.fullmatch(tokens[at].text)
        if end:
            operands.append(spelt(joined(tokens[at:end])))
        pieces.append(f"x{len(operands) - 1}" if end else number[1] if number else tokens[at].text)
        at = end or at + 1

    def terms(node: ast.expr) -> Bound:
        match node:
            case ast.Constant(value=int(value)):
                return ((value, ()),)
            case ast.Name(id=name):
                return ((1, (operands[int(name[1:])],)),)
            case ast.UnaryOp(ast.USub(), operand):
                return tuple((-number, factors) for number, factors in terms(operand))
            case ast.BinOp(left, ast.Add(), right):
                return terms(left) + terms(right)
            case ast.BinOp(left, ast.Sub(), right):
                return terms(left) + terms(ast.UnaryOp(ast.USub(), right))
            case ast.BinOp(left, ast.Mult(), right) if len(terms(left)) * len(terms(right)) < 32:
                return tuple(
                    (a * b, x + y) for (a, x), (b, y) in product(terms(left), terms(right))
                )
        raise ValueError

    def bounds(node: ast.Compare) -> Iterator[Bound]:
        sides = pairwise([node.left, *node.comparators])
        for relation, (left, right) in zip(node.ops, sides, strict=True):
            strict = ((-1, ()),) if isinstance(relation, ast.Lt | ast.Gt) else ()
            if not isinstance(relation, ast.Lt | ast.LtE | ast.Eq | ast.GtE | ast.Gt):
                raise ValueError
            if not isinstance(relation, ast.Gt | ast.GtE):
                yield terms(ast.BinOp(right, ast.Sub(), left)) + strict
            if not isinstance(relation, ast.Lt | ast.LtE):
                yield terms(ast.BinOp(left, ast.Sub(), right)) + strict

    try:
        parsed = ast.parse(" ".join(pieces), mode="eval").body
        found = tuple(bounds(parsed)) if isinstance(parsed, ast.Compare) else ()
    except (SyntaxError, ValueError):
        found = ()
    return tuple(dict.fromkeys(operands)), found


def _is_member(unit: TranslationUnit, operand: str, name: str) -> bool:
    """Only a callee may use it, so any of the file's structures will do."""
    word = re.escape(name)
    if not re.search(rf"(?:\.|->)\s*{word}\b", operand):
        return False
    declared = rf"\b(?:struct|union)\b[\w\s]*\{{(?:[^{{}}]|\{{[^{{}}]*\}})*?\b{word}\b"
    return re.search(declared, decode(expansion(unit) or b"")) is not None


def _may_be_constant(unit: TranslationUnit, name: str) -> bool:
    outline = read_outline(unit)
    return is_macro(unit, name) or (outline is not None and name in outline.global_names)


def _with_constants(unit: TranslationUnit, made: list[Promise]) -> Iterator[Promise]:
    """clang gives their values, at the end of the file. So none may be undefined on the way."""
    text = text_of(unit)
    lines = map(text.directive_words, text.directives if made else ())
    changing = {line[1].text for line in lines if len(line) > 1 and line[0].text == "undef"}
    named = (name for each in made if each.bounds for name in each.operands if name.isidentifier())
    names = [
        name
        for name in dict.fromkeys(named)
        if _may_be_constant(unit, name) and changing.isdisjoint(words_behind(unit, [name]))
    ]
    values = _values(unit, names)
    for each in made:
        known = tuple((name, values[name]) for name in each.operands if name in values)
        yield replace(each, constants=known)


def _values(unit: TranslationUnit, names: Sequence[str]) -> dict[str, int]:
    """One that is no constant is an error, and the others are then asked for one by one."""
    asked = "".join(f"\nlong long scoplens_constant_{each} = ({each}) | 0;" for each in names)
    ir = emit_ir(unit.with_text(unit.source.text + b"\n" + encode(asked))).ir if names else ""
    if ir is None and len(names) > 1:
        return {name: value for each in names for name, value in _values(unit, [each]).items()}
    return {name: int(value) for name, value in _VALUE.findall(ir or "")}
