"""Marks each use of a named constant, so that clang's IR has the name beside the value.

`N` becomes `(N + __builtin_constant_p(__scoplens_named(7, N, ...)))`. Where C wants a constant, as
in `case N:` or an array's size, the built-in is 0. Anywhere else clang cannot fold it, and emits
the call. Every other token keeps its line and its column.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import accumulate

from scoplens.results.changes import Edit
from scoplens.results.places import Position
from scoplens.syntax.constants import (
    FLOATING_WORDS,
    INTEGER_WORDS,
    LIBRARY_TYPE,
    Constants,
    Macro,
    constant_aggregates,
    declared_constants,
    initialised_scalars,
    operand_end,
)
from scoplens.syntax.edits import apply_edits, replacement
from scoplens.syntax.extents import function_ranges
from scoplens.syntax.outline import plain_names
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind, encode, joined, matching, split, words
from scoplens.toolchain.buffers import MAIN_FILE

_LINE_MARKER = re.compile(rb'^# (\d+) "(.*)"((?: \d)*)\r?\n', re.MULTILINE)
MARK = "__scoplens_named"
"""The function that is called, with the mark's number, its value, and whether that is signed."""

_PRELUDE = f"""int {MARK}(int, ...) __attribute__((__const__));
#define __scoplens_zero(n, value) __builtin_constant_p({MARK}(n, value, 0 * value - 1 < 0))
#define __scoplens_operand(n, value) (value + __scoplens_zero(n, value))
#define __scoplens_case(n, value) __scoplens_zero(n, value),
#define __scoplens_object(n, value) (&value)[__scoplens_zero(n, 0.0)]
#define __scoplens_loose(n, value) value * (1 + __scoplens_zero(n, (value)))
""".encode()
"""All that a macro makes has the place of its name, which is that of the constant."""
_STORES = frozenset("= += -= *= /= %= <<= >>= &= |= ^= ++ --".split())  # noqa: SIM905
_BEFORE_VALUES = ("return", "case", "else", "do")
_BEFORE_OTHER_NAMES = (".", "->", "#", "##", "goto", "struct", "union", "enum")
_FIXED_TYPE_WORDS = INTEGER_WORDS | FLOATING_WORDS | {"sizeof", "(", ")", "*", "void", "const"}


class Flattened:
    """Where each part comes from, of a file into which `-frewrite-includes` has put its headers."""

    def __init__(self, flattened: bytes) -> None:
        markers = list(_LINE_MARKER.finditer(flattened))
        visible = bytearray(flattened)
        for marker, end in zip(markers, [*(e.start() for e in markers[1:]), None], strict=False):
            if b"3" in marker[3]:
                part = slice(marker.end(), end)
                visible[part] = b" " * (len(flattened[part]) - 1) + b"\n" * bool(flattened[part])
        self.text = Text(bytes(visible))
        """With blanks for the system's headers."""
        self._markers = markers
        self._starts = [each.start() for each in markers]
        self._own = [each for each in markers if each[2] == MAIN_FILE.encode()]
        self._own_starts = [each.start() for each in self._own]

    def is_main(self, offset: int) -> bool:
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and self._markers[index][2] == MAIN_FILE.encode()

    def line(self, offset: int) -> int:
        """In the file itself; for a header, about that of its `#include`."""
        index = bisect_right(self._own_starts, offset) - 1
        if index < 0:
            return 0
        marker = self._own[index]
        if not self.is_main(offset):
            return int(marker[1])
        return (
            int(marker[1]) + self.text.position(offset).line - self.text.position(marker.end()).line
        )

    def position(self, offset: int) -> Position:
        column = self.text.position(offset).column if self.is_main(offset) else 0
        return Position(self.line(offset), column)

    def return_to(self, offset: int) -> str:
        """What puts the next byte back at its line and column."""
        if not self.is_main(offset):
            return ""
        return f"\n#line {self.line(offset)}\n" + " " * (self.text.position(offset).column - 1)


class MarkRole(Enum):
    OPERAND = auto()
    FORMULA = auto()
    """A macro that computes from variables."""
    LOOSE = auto()
    """A macro such as `8 * 8`, whose value is not that of what it stands in."""
    CASE = auto()
    """A label's value. It is marked before the value that its `switch` tests."""
    OBJECT = auto()
    """A `const` structure or array, which is then read from memory."""


@dataclass(frozen=True, slots=True)
class Mark:
    text: str
    """An operand that needs no parentheses."""
    names: frozenset[str]
    role: MarkRole = MarkRole.OPERAND
    is_size: bool = False
    """Whether it is a number of bytes, which the sizes of the IR's types may equal."""
    is_in_range: bool = False
    """Whether it is one end of a `case A ... B`."""
    number_at: Position | None = None
    """Where its own function sets it to a plain number, if it does."""
    file: str = ""
    """Set for a constant that only another translation unit has."""


@dataclass(slots=True, eq=False)
class Marking:
    """Marks one text, and then tells what was found in it."""

    defined: Sequence[str]
    """The macros of the command line, as `NAME=VALUE` or `NAME`."""
    skipped: Sequence[int] = ()
    """The functions on these lines are left as they are."""
    first: int = 0
    """The number of the first mark, for a file that is linked with others."""
    marks: list[Mark] = field(default_factory=list)
    changes: dict[str, list[Position]] = field(default_factory=dict)
    """The places in the file at which a constant's name gets a meaning, or loses it."""
    ambiguous: set[str] = field(default_factory=set)
    """The names that may mean one thing in a function and another in its caller."""
    unmarked: list[range] = field(default_factory=list)
    """The lines of the functions that were skipped."""
    marked: list[range] = field(default_factory=list)
    """The lines of the marked bodies in the file itself."""
    constants: Constants = field(default_factory=Constants)

    def __call__(self, flattened: bytes) -> bytes:
        """`flattened` has the file's headers in it, and line markers."""
        self.marks, self.changes, self.unmarked, self.marked = [], {}, [], []
        lines = Flattened(flattened)
        text = lines.text
        bodies = [each for each in function_ranges(text) if _is_function(text, each)]
        macros = self._read_macros(lines)
        self._read_declarations(lines, bodies)
        edits = [edit for name, macro in macros for edit in self._in_macro(name, macro)]
        for body in bodies:
            rows = range(lines.line(body.start), lines.line(body.end - 1) + 1)
            if lines.is_main(body.start) and any(each in rows for each in self.skipped):
                self.unmarked.append(rows)
            else:
                edits += self._in_function(lines, body)
        return _PRELUDE + apply_edits(flattened, edits)

    def _read_macros(self, lines: Flattened) -> list[tuple[str, Macro]]:
        self.constants, found = Constants(), []
        for each in self.defined:
            name, _, value = each.partition("=")
            tokens = words(encode(f"{name} {value or 1}"))
            self.constants.macros.setdefault(tokens[0].text, []).append(Macro.of(tokens))
        for token in lines.text.directives:
            keyword, *rest = lines.text.directive_words(token) or [token]
            if keyword.text not in ("define", "undef") or not rest:
                continue
            name = rest[0].text
            self.changes.setdefault(name, []).append(lines.position(token.start))
            if keyword.text == "undef":
                self.ambiguous.add(name)
            else:
                found.append((name, Macro.of(rest)))
                self.constants.macros.setdefault(name, []).append(found[-1][1])
        return found

    def _read_declarations(self, lines: Flattened, bodies: Sequence[Range]) -> None:
        code, starts = lines.text.code, [each.start for each in bodies]
        self.constants.aggregates.update(constant_aggregates(code))
        for token in declared_constants(code):
            self.changes.setdefault(token.text, []).append(lines.position(token.start))
            index = bisect_right(starts, token.start) - 1
            if index >= 0 and token.start in bodies[index]:
                self.ambiguous.add(token.text)
            else:
                self.constants.declared.add(token.text)
        for at in (n for n, token in enumerate(code) if token.text == "typedef"):
            end = at + 1
            while end < len(code) and code[end].kind is TokenKind.NAME:
                end += 1
            if end < len(code) and code[end].text == ";":
                meaning = self.constants.typedefs.setdefault(code[end - 1].text, set())
                meaning.update(each.text for each in code[at + 1 : end - 1])

    def _in_macro(self, name: str, macro: Macro) -> Iterator[Edit]:
        constants = self.constants
        if constants.is_constant(name) or constants.is_count(name):
            return
        parameters = set(macro.parameters or ())
        declared = constants.declared - _variables(macro.body)
        for place, mark in self._uses(macro.body, declared):
            if mark.names.isdisjoint({name, *parameters}):
                yield replacement(place, self._marked(mark))

    def _in_function(self, lines: Flattened, function: Range) -> Iterator[Edit]:
        text = lines.text
        whole = text.code_in(function)
        code = whole[matching(whole, len(whole) - 1) or 0 :]
        if lines.is_main(code[0].start):
            self.marked.append(range(lines.line(code[0].start), lines.line(function.end - 1) + 1))
        # The executor names any local that is set before a loop, but clang folds a `const` one.
        automatic = [at for at in range(len(code)) if _is_automatic_constant(code, at)]
        yield from (Edit(code[at].start, code[at].end, b" " * len("const")) for at in automatic)
        own = set(declared_constants(code)).difference(
            *(initialised_scalars(code, at) for at in automatic)
        )
        declared = (self.constants.declared | {each.text for each in own}) - _variables(whole, own)
        for place, mark in self._uses(code, declared, own):
            if any(each.kind is TokenKind.DIRECTIVE for each in text.tokens_in(place)):
                continue
            namesakes = (
                each for each in own if each.text == mark.text and each.start < place.start
            )
            last = max(namesakes, key=lambda each: each.start, default=None)
            if last and _is_set_to_number(text, last, place):
                mark = replace(mark, number_at=lines.position(last.start))
            yield replacement(place, self._marked(mark) + lines.return_to(place.end))

    def _uses(
        self, code: Sequence[Token], declared: set[str], skipped: Iterable[Token] = ()
    ) -> Iterator[tuple[Range, Mark]]:
        constants, at = self.constants, 0
        kept = {*skipped, *constants.textual_tokens(code)}
        while at < len(code):
            token, end, mark = code[at], at + 1, None
            name, before, after = token.text, _text(code, at - 1), _text(code, at + 1)
            if token.kind is not TokenKind.NAME or token in kept or before in _BEFORE_OTHER_NAMES:
                pass
            elif name == "switch" and after == "(":
                inside = Range(code[at + 1].end, code[at + 1].end)
                yield from ((inside, each) for each in _labels(code, at))
            elif name == "sizeof":
                end, mark = _size(code, at)
            elif after == "(" and constants.is_count(name):
                end = (matching(code, at + 1) or at) + 1
                mark = self._macro_mark(code[at:end])
            elif constants.is_constant(name):
                mark = self._macro_mark([token])
            elif names := constants.formula_names(name):
                mark = Mark(name, names | {name}, MarkRole.FORMULA)
            elif name in declared and not _is_address(code, at):
                mark = Mark(name, frozenset([name]))
            elif (
                name in constants.aggregates and after in (".", "[") and not _is_declared(code, at)
            ):
                mark = Mark(name, frozenset([name]), MarkRole.OBJECT)
            if mark:
                yield Range(token.start, code[end - 1].end), mark
            at = end

    def _macro_mark(self, tokens: Sequence[Token]) -> Mark:
        name, text = tokens[0].text, joined(tokens)
        body = [token.text for each in self.constants.macros[name] for token in each.body]
        is_size = "sizeof" in body and "/" not in body
        if self.constants.is_operand(name):
            return Mark(text, plain_names(tokens), MarkRole.OPERAND, is_size)
        return Mark(f"({text})", plain_names(tokens), MarkRole.LOOSE, is_size)

    def _marked(self, mark: Mark) -> str:
        self.marks.append(mark)
        macro = "operand" if mark.role is MarkRole.FORMULA else mark.role.name.lower()
        value = mark.text[1:-1] if mark.role is MarkRole.LOOSE else mark.text
        return f"__scoplens_{macro}({self.first + len(self.marks) - 1}, {value})"


def _labels(code: Sequence[Token], at: int) -> Iterator[Mark]:
    """Of the `switch` there, if they have names. Those of a range cannot be kept symbolic."""

    def end_of(switch: int) -> int:
        body = (matching(code, switch + 1) or len(code)) + 1
        return (matching(code, body) if _text(code, body) == "{" else None) or body

    index, end = at + 1, min(end_of(at), len(code))
    while index < end:
        if code[index].text == "switch" and _text(code, index + 1) == "(":
            index = end_of(index)
        elif code[index].text == "case":
            values = split(split(code[index + 1 : end], ":")[0], "...")
            for value in filter(plain_names, values):
                text = value[0].text if len(value) == 1 else f"({joined(value)})"
                yield Mark(text, plain_names(value), MarkRole.CASE, is_in_range=len(values) > 1)
        index += 1


def _is_declared(code: Sequence[Token], at: int) -> bool:
    """Whether a type seems to stand before the name."""
    start = at
    while _text(code, start - 1) == "*":
        start -= 1
    if not start or code[start - 1].kind is not TokenKind.NAME:
        return False
    if start < at and code[start - 1].is_identifier:
        return _text(code, start - 2) in ("", ";", "{", "}", "const", "static", "struct")
    return code[start - 1].text not in _BEFORE_VALUES


def _text(code: Sequence[Token], at: int) -> str:
    return code[at].text if 0 <= at < len(code) else ""


def _is_function(text: Text, part: Range) -> bool:
    code = text.code_in(part)
    opening = matching(code, len(code) - 1)
    return opening is not None and _text(code, opening - 1) in (")", "")


def _is_automatic_constant(code: Sequence[Token], at: int) -> bool:
    if code[at].text != "const" or not initialised_scalars(code, at):
        return False
    first, last = at, at
    while first and code[first - 1].kind is TokenKind.NAME:
        first -= 1
    while code[last].kind is TokenKind.NAME:
        last += 1
    return not any(each.text in ("static", "extern", "constexpr") for each in code[first:last])


def _is_set_to_number(text: Text, declarator: Token, use: Range) -> bool:
    """Only if no block has ended since, which might have been that of the declaration."""
    code = text.code_in(Range(declarator.start, use.end))
    after = [each.text for each in code[3:]]
    if ";" not in after or after[0] not in (",", ";", "}"):
        return False
    depths = accumulate((each == "{") - (each == "}") for each in after[after.index(";") :])
    return code[1].text == "=" and code[2].kind is TokenKind.NUMBER and min(depths) >= 0


def _variables(code: Sequence[Token], constants: Iterable[Token] = ()) -> set[str]:
    """The names that are declared or assigned here, other than as those constants."""
    found, known = set(), set(constants)
    for at, token in enumerate(code):
        if token.is_identifier and token not in known and _text(code, at - 1) not in (".", "->"):
            before = code[at - 1] if at else token
            is_declared = at and before.kind is TokenKind.NAME and before.text not in _BEFORE_VALUES
            is_used = _text(code, at + 1) in (*_STORES, "[", "(", ".", "->")
            if (is_declared and before.text != "sizeof") or is_used or before.text in ("++", "--"):
                found.add(token.text)
    return found


def _is_address(code: Sequence[Token], at: int) -> bool:
    before = code[at - 2] if at > 1 else None
    is_binary = before and (before.kind is not TokenKind.PUNCTUATION or before.text in ")]")
    return _text(code, at - 1) == "&" and not is_binary


def _size(code: Sequence[Token], at: int) -> tuple[int, Mark | None]:
    """For a `sizeof`, or for the quotient of two, and where that ends."""
    end = operand_end(code, at) or at + 1
    is_first_factor = _text(code, at - 1) not in ("*", "/", "%", ")", "~", "!", "-")
    is_count = is_first_factor and (_text(code, end), _text(code, end + 1)) == ("/", "sizeof")
    if is_count:
        end = operand_end(code, end + 1) or end
    tokens = code[at:end]
    if all(each.text in _FIXED_TYPE_WORDS or LIBRARY_TYPE.fullmatch(each.text) for each in tokens):
        return end, None
    text = f"({joined(tokens)})" if is_count else joined(tokens)
    return end, Mark(text, plain_names(tokens), is_size=not is_count)
