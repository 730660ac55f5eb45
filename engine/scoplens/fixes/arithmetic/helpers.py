"""The few definitions that new code uses. Each is put into a file once, below its includes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from enum import StrEnum

from scoplens.fixes.arithmetic.scan_helper import SCAN_HELPER
from scoplens.results.changes import Edit
from scoplens.syntax.edits import indent_unit, insertion
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import BYTE_ORDER_MARK, Token, TokenKind, encode, words
from scoplens.workspace import query


class Helper(StrEnum):
    SIZE_T = "size_t"
    DISJOINT = "BYTES_DISJOINT"
    SAME_OR_DISJOINT = "BYTES_SAME_OR_DISJOINT"
    MIN = "MIN_OF"
    MAX = "MAX_OF"
    FLOOR = "FLOOR_DIV"
    EXACT_MAX = "exact_max"
    EXACT_MIN = "exact_min"
    SCAN = "scan_ends"

    def is_used_in(self, code: str) -> bool:
        return re.search(rf"\b{self}\b", code) is not None


class NameTaken(Exception):
    """The file means something else by a helper's name."""


_INCLUDE_NOTE = "/* for the fixes of scoplens */"
"""Tells this `#include` from the user's own, which `revert` must leave."""
# Macros where they will do: they suit C89 and `inline` functions alike, and never go unused.
_DEFINITIONS = {
    Helper.SIZE_T: (f"#include <stddef.h> {_INCLUDE_NOTE}",),
    Helper.DISJOINT: (
        "/* Whether the a_size bytes at a and the b_size bytes at b do not overlap. */",
        "#define BYTES_DISJOINT(a, a_size, b, b_size) \\",
        "\t((size_t)(b) - (size_t)(a) >= (size_t)(a_size) && \\",
        "\t (size_t)(a) - (size_t)(b) >= (size_t)(b_size))",
    ),
    Helper.SAME_OR_DISJOINT: (
        "#define BYTES_SAME_OR_DISJOINT(a, a_size, b, b_size) \\",
        "\t((size_t)(a) == (size_t)(b) || BYTES_DISJOINT(a, a_size, b, b_size))",
    ),
    Helper.MIN: ("#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))",),
    Helper.MAX: ("#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))",),
    Helper.FLOOR: ("#define FLOOR_DIV(a, b) ((a) / (b) - ((a) % (b) < 0))",),
    Helper.EXACT_MAX: (
        "/* As max, which clang starts at the least finite value. */",
        "#pragma omp declare reduction(exact_max: float, double, long double: \\",
        "\tomp_out = omp_in > omp_out ? omp_in : omp_out) initializer(omp_priv = -__builtin_inf())",
    ),
    Helper.EXACT_MIN: (
        "/* As min, which clang starts at the greatest finite value. */",
        "#pragma omp declare reduction(exact_min: float, double, long double: \\",
        "\tomp_out = omp_in < omp_out ? omp_in : omp_out) initializer(omp_priv = __builtin_inf())",
    ),
    Helper.SCAN: tuple(SCAN_HELPER.split("\n")),
}
_NEEDS = {
    Helper.DISJOINT: (Helper.SIZE_T,),
    Helper.SAME_OR_DISJOINT: (Helper.SIZE_T, Helper.DISJOINT),
}
_USES_STDDEF = re.compile(r"\b(size_t|ptrdiff_t|wchar_t|max_align_t|NULL|offsetof)\b")
_DECLARES_SIZE_T = re.compile(r"#\s*include\s*<(stddef|stdio|stdlib|string|time|unistd)\.h>")


def definition(helper: Helper, indent: str) -> list[str]:
    return [line.replace("\t", indent) for line in _DEFINITIONS[helper]]


def definitions(text: Text, helpers: Set[Helper], before: int) -> list[Edit]:
    """The edit that defines those of the helpers that are not yet defined before the offset."""
    needed = [h for h in Helper if any(h in (each, *_NEEDS.get(each, ())) for each in helpers)]
    directives = [token for token in _unconditional(text) if token.end <= before]
    found = {helper: _find(text, helper, directives) for helper in needed}
    missing = [helper for helper, token in found.items() if token is None]
    directives = [each for each in directives if not _is(text, each, Helper.SCAN)]
    if not missing:
        return []
    first_code = text.code[0].start
    anchors = [token for token in directives if token.end <= first_code]
    includes = [token for token in anchors if text.directive_name(token) in ("include", "endif")]
    # size_t need only be declared where the macros are used, not where they are defined.
    anchor = found.get(Helper.DISJOINT) or next(reversed(includes or anchors), None)
    indent = indent_unit(text, Range(0, len(text.data)))
    lines: list[str] = []
    bounds = [each for each in missing if each in (Helper.MIN, Helper.MAX, Helper.FLOOR)]
    for helper in missing:
        starts_group = _DEFINITIONS[helper][0].startswith("/*") or helper in bounds[:1]
        lines += [""] * starts_group + definition(helper, indent)
    newline = text.newline(first_code)
    if anchor is None:
        return [insertion(_top(text), newline.join([*lines, "", ""]).lstrip())]
    end = max(t.end for t in text.tokens_in(Range(anchor.start, text.line_end(anchor.end))))
    if text.ends_line(end):
        end = text.line_end(end)
    after = [] if text.ends_line(end) else [""]
    return [insertion(end, newline.join(["", *lines, *after]))]


def is_part_of_scan(text: Text, offset: int) -> bool:
    """Whether it lies in the statement in which a fix scans, or in the helper of those."""
    return any(offset in each for each in _scan_code(text))


@query(keep=2)
def _scan_code(text: Text) -> list[Range]:
    heads = (each for each in text.directives if _is(text, each, Helper.SCAN))
    helpers = [Range(each.start, _last(text, each, Helper.SCAN).end) for each in heads]
    return helpers + [
        e.range for block in blocks_of(text) for e in block.beside if e.word == "scan"
    ]


def redefined(text: Text, part: Range) -> Helper | None:
    """A helper that the range uses, and whose definition in the file has been edited."""
    used = [each for each in Helper if each.is_used_in(text[part])]
    used += [needed for each in used for needed in _NEEDS.get(each, ())]
    if Helper.SCAN in used and not any(_is(text, e, Helper.SCAN) for e in _unconditional(text)):
        return Helper.SCAN
    return next((each for each in used if each in _edited(text)), None)


@query(keep=1)
def _edited(text: Text) -> frozenset[Helper]:
    lines = (token for token in text.tokens if token.kind is TokenKind.DIRECTIVE)
    heads = ((line, [word.text for word in text.directive_words(line)[:2]]) for line in lines)
    return frozenset(
        helper
        for line, head in heads
        for helper in Helper
        if head == ["define", helper] and not _is(text, line, helper)
    )


def without_unused(data: bytes, *, include: bool, guess: bool) -> bytes:
    """The inverse of `definitions`. With `include`, the `#include` for `size_t` goes too.

    With `guess`, so does one that has no note, if it stands above a helper and seems unused.
    """
    is_ours = False
    for helper in reversed(Helper):
        text = Text(data)
        token = next((each for each in _unconditional(text) if _is(text, each, helper)), None)
        if token is None:
            continue
        own = Range(token.start, _last(text, token, helper).end)
        others = [t for t in text.tokens if t.start not in own and t.kind is not TokenKind.COMMENT]
        if helper is Helper.SIZE_T:
            is_noted = _INCLUDE_NOTE in text[Range(token.end, text.line_end(token.end))]
            is_needed = any(_USES_STDDEF.search(each.text) for each in others)
            is_guarded = b"scoplens-fix" in data or b"The original" in data
            is_kept = (is_needed and is_guarded) if is_noted else (is_needed or not is_ours)
            if is_kept or not include:
                continue
        elif any(helper.is_used_in(each.text) for each in others):
            continue
        lines = _lines_of(text, token, helper)
        if helper is Helper.DISJOINT and guess:
            is_ours = text.data[: lines.start].rstrip().endswith(b"<stddef.h>")
        kept = token.text + text.newline(token.end) if helper is Helper.SCAN and not include else ""
        data = data[: lines.start] + encode(kept) + data[lines.end :]
    return data


def _lines_of(text: Text, token: Token, helper: Helper) -> Range:
    """With its comment, and with the empty line that sets the last of a group apart."""
    at, opening = text.tokens.index(token), "".join(_DEFINITIONS[helper]).partition("*/")[0]
    if _is_hidden(text, at):
        at, token = at - 1, text.tokens[at + 1]
    token = _last(text, token, helper)
    if at and opening.startswith("/*") and _letters(text.tokens[at - 1].text) == _letters(opening):
        at -= 1
    start, end = text.line_start(text.tokens[at].start), text.line_end(token.end)
    end = min(end + len(text.newline(end)), len(text.data))
    following = text.tokens_in(Range(end, text.line_end(end)))
    if following and any(_is(text, following[0], each) for each in Helper):
        return Range(start, end)
    if all(each.kind is not TokenKind.DIRECTIVE for each in text.tokens[:at]):
        empty = re.compile(rb"\r\n|\r|\n").match(text.data, end)
        return Range(start, empty.end() if empty else end)
    newline = text.newline(start).encode()
    is_apart = helper is not Helper.SIZE_T and text.data[:start].endswith(2 * newline)
    return Range(start - len(newline) if is_apart else start, end)


def _letters(comment: str) -> list[str]:
    return re.findall(r"\w+", comment)


def _is(text: Text, token: Token, helper: Helper) -> bool:
    if token.kind is not TokenKind.DIRECTIVE:
        return False
    found = [word.text for word in text.directive_words(token)]
    if helper is Helper.SCAN and "".join(found) != "include<stdlib.h>":
        return False
    if helper is Helper.SCAN:
        code = text.tokens_in(Range(token.end, _last(text, token, helper).end))
        found += (each.text for each in code if each.kind is not TokenKind.COMMENT)
    return tuple(found) == _words_of(helper)


def _last(text: Text, directive: Token, helper: Helper) -> Token:
    """Of its definition, which for a scan is code after an `#include`."""
    if helper is not Helper.SCAN:
        return directive
    length = len(_words_of(helper)) - len(text.directive_words(directive))
    return (directive, *text.code[text.index(directive.end) :][:length])[-1]


def _words_of(helper: Helper) -> tuple[str, ...]:
    return tuple(word.text for word in words(encode("\n".join(_DEFINITIONS[helper]))))[1:]


def _unconditional(text: Text) -> Iterator[Token]:
    """The preprocessor lines after which no `#if` is open."""
    depth = 0
    for at, token in enumerate(text.tokens):
        if token.kind is TokenKind.DIRECTIVE:
            name = text.directive_name(token)
            depth += name.startswith("if") - (name == "endif")
            if depth == 0 or (depth == 1 and _is_hidden(text, at)):
                yield token


def _is_hidden(text: Text, at: int) -> bool:
    """Whether that token is a pragma that stands alone under `#ifdef _OPENMP`."""
    lines = [each.text.split()[:2] for each in text.tokens[max(at - 1, 0) : at + 2]]
    return lines == [["#ifdef", "_OPENMP"], ["#pragma", "omp"], ["#endif"]]


def _find(text: Text, helper: Helper, directives: list[Token]) -> Token | None:
    if helper is Helper.SIZE_T:
        own = (each for each in directives if not _is(text, each, Helper.SCAN))
        return next((token for token in own if _DECLARES_SIZE_T.match(token.text)), None)
    for token in directives:
        if _is(text, token, helper):
            return token
    if any(helper.is_used_in(t.text) for t in text.tokens if t.kind is not TokenKind.COMMENT):
        raise NameTaken(helper)
    return None


def _top(text: Text) -> int:
    """Below the comments that head the file, unless they belong to its first declaration."""
    top = len(BYTE_ORDER_MARK) if text.data.startswith(BYTE_ORDER_MARK) else 0
    for comment, following in zip(text.tokens, text.tokens[1:], strict=False):
        if comment.kind is not TokenKind.COMMENT:
            break
        if text.position(following.start).line > text.position(comment.end).line + 1:
            return text.line_start(following.start)
    return top
