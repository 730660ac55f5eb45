"""Puts new lines and blocks in the place of a loop, in the manner of the file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from scoplens.fixes.context import Refusal
from scoplens.results.changes import Edit
from scoplens.syntax.edits import indent_unit, indented, insertion, replacement
from scoplens.syntax.extents import with_last_comment
from scoplens.syntax.generated import (
    ORIGINAL_NOTE,
    REMAINDER_NOTE,
    blocks_of,
    draft_for,
    follows_note,
    is_openmp,
)
from scoplens.syntax.loops import LoopLayout, LoopStatement
from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import TokenKind, encode

LINE_WIDTH = 100
_FIRST_EXTENT = re.compile(r"(.*?DISJOINT\()[^,]*,[^,]*,(?= )")


def is_original_copy(loop: LoopStatement) -> bool:
    """Whether the loop is, or lies in, the copy that an earlier fix kept."""
    start = loop.node.range.start if loop.node.range else -1
    if any(each.copy and start in each.copy for each in blocks_of(loop.function.text)):
        return True
    return any(
        _is_remainder(each) or _repeats_other_branch(each) for each in (loop, *loop.enclosing)
    )


def check_can_be_copied(loop: LoopStatement) -> None:
    if loop.labels or loop.outer_cases:
        raise Refusal("the loop would have to be copied, and it holds a label")
    if loop.statics:
        name = loop.statics[0].name
        raise Refusal(f"the loop would have to be copied, and it declares the static '{name}'")
    text = loop.function.text
    for token in text.tokens_in(loop.node.range or Range(0, 0)):
        name = text.directive_name(token) if token.kind is TokenKind.DIRECTIVE else token.text
        if token.kind is TokenKind.DIRECTIVE and name in ("define", "undef", "include"):
            raise Refusal(f"the loop would have to be copied, and it holds an #{name}")
        if name == "static" and token.kind is TokenKind.NAME:
            raise Refusal("the loop would have to be copied, and it declares a static variable")
        if name == "__COUNTER__":
            raise Refusal("the loop would have to be copied, and it uses __COUNTER__")


def check_no_macro_before(loop: LoopStatement) -> None:
    """Nothing may come between a loop and a macro that is `_Pragma("GCC ivdep")` for gcc."""
    if name := loop.silent_macro:
        raise Refusal(f"the macro '{name}' before the loop may be a pragma in another build")


def filled(first: str, pieces: Sequence[str], hanging: str, margin: int) -> list[str]:
    """`first` and then the pieces, on as few lines as fit; later lines start with `hanging`."""
    room = LINE_WIDTH - margin - len(" \\")
    lines = [first + pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < room:
            lines[-1] += f" {piece}"
        else:
            lines.append(hanging + piece)
    halves = (part for line in lines for part in _split_between_extents(line, room))
    return [part for line in halves for part in _split_at_operators(line, room)]


def _split_between_extents(line: str, room: int) -> list[str]:
    match = _FIRST_EXTENT.match(line) if len(line) > room else None
    return [match[0], " " * len(match[1]) + line[match.end() + 1 :]] if match else [line]


def _split_at_operators(line: str, room: int) -> list[str]:
    indentation = " " * (len(line) - len(line.lstrip()) + 4)
    parts = []
    while len(line) > room:
        signs = re.finditer(r" [-+?:*](?= )", line[: room + 1])
        breaks = [each.end() for each in signs if each.end() > len(indentation)]
        if not breaks:
            break
        at = min(breaks, key=partial(_awkwardness, line))
        parts.append(line[:at])
        line = indentation + line[at + 1 :]
    return [*parts, line]


def _awkwardness(line: str, at: int) -> tuple[int, bool, int]:
    """A break in a subscript is worst, then one in a product, then an early one."""
    return line.count("[", 0, at) - line.count("]", 0, at), line[at - 1] == "*", -at


def conjunction(clauses: Sequence[str], before: str = "", after: str = "") -> list[str]:
    """The pieces of `a && b && c`, for `filled`."""
    pieces = [f"{clause} &&" for clause in clauses[:-1]] + [clauses[-1] + after]
    return [before + pieces[0], *pieces[1:]]


@dataclass(frozen=True)
class Place:
    """Where a loop stands.

    A "statement" here is text that starts without indentation, and whose later lines are indented
    as they would be if it stood in the loop's place.
    """

    loop: LoopStatement
    layout: LoopLayout

    @property
    def text(self) -> Text:
        return self.loop.function.text

    @cached_property
    def range(self) -> Range:
        """The loop, with a comment that ends its last line."""
        whole = self.layout.statement
        return Range(whole.start, with_last_comment(self.text, whole.end))

    @property
    def original(self) -> str:
        return self.text[self.range]

    @cached_property
    def unit(self) -> str:
        return indent_unit(self.text, self.loop.function.body.range or self.range)

    @property
    def indentation(self) -> str:
        return self.text.indentation(self.range.start)

    @property
    def newline(self) -> str:
        return self.text.newline(self.range.start)

    @property
    def margin(self) -> int:
        return len(self.indentation.expandtabs(4))

    @property
    def inner_margin(self) -> int:
        """That of a statement one level further in."""
        return self.margin + len(self.unit.expandtabs(4))

    @property
    def shares_line(self) -> bool:
        """Whether other statements stand both before and after it on its lines."""
        following = self.text.token_after(self.range.end)
        is_last = self.text.ends_line(self.range.end) or not following or following.text == "}"
        return not is_last and not self.text.starts_line(self.range.start)

    def lines(self, *statements: str) -> str:
        """One below the other."""
        return (self.newline + self.indentation).join(statements)

    def block(self, *statements: str) -> str:
        inside = indented(self.lines("{", *statements), self.unit)
        return self.lines(inside, "}")

    def when(self, clauses: Sequence[str], *statements: str, otherwise: Sequence[str] = ()) -> str:
        """An `if`, with an `else` if there is anything to do `otherwise`."""
        head = self.lines(*filled("if (", conjunction(clauses, after=")"), "    ", self.margin))
        text = self.joined(head, self.block(*statements))
        return self.joined(self.joined(text, "else"), self.block(*otherwise)) if otherwise else text

    def flag(self, name: str, clauses: Sequence[str]) -> str:
        """Declares a variable for whether the clauses hold."""
        pieces = conjunction(clauses or ["1"], after=";")
        return self.lines(*filled(f"int {name} = ", pieces, "    ", self.margin))

    def versioned(self, clauses: Sequence[str], *statements: str) -> str:
        """The statements where the clauses hold, and otherwise the original loop."""
        check_can_be_copied(self.loop)
        return self.when(clauses, *statements, otherwise=(ORIGINAL_NOTE, self.original))

    def above(self, offset: int, pragma: str) -> Edit:
        """Puts a directive on a line of its own before the statement at the offset."""
        text, start = self.text, self.text.line_start(offset)
        indentation = text.indentation(offset)
        record = self._draft("") if offset == self.range.start else ""
        if text.starts_line(offset) and not text.data[:start].rstrip().endswith(b"\\"):
            lines = [indentation + record] if record else []
            lines.append(indentation + pragma if self._indents_pragmas else pragma)
            return insertion(start, "".join(each + self.newline for each in lines))
        gap = Range(max(start, len(text.data[:offset].rstrip(b" \t"))), offset)
        line = self.newline + indentation + self.unit
        return replacement(gap, (record and text[gap] + record) + line + pragma + line)

    def replace(self, *statements: str, declares: bool = False) -> tuple[Edit, ...]:
        """Puts the statements in the loop's place, in braces if they need them.

        `declares` says that they declare a name, which then gets a block of its own.
        """
        text, loop = self.text, self.loop
        new = self.lines(*statements)
        own_line = text.starts_line(self.range.start)
        is_spliced = text.data[: self.range.start].rstrip().endswith(b"\\")
        if not text.ends_line(self.range.end) and not new.endswith("}"):
            declares = True
        if loop.is_braceless_body and own_line and (braces := self._parent_braces()):
            recorded = self.lines(self._draft(new, braces=True), new)
            return (braces[0], replacement(self.range, recorded + braces[1]))
        if declares or loop.is_braceless_body or not own_line or is_spliced:
            new = self.block(*statements)
        return (replacement(self.range, self.lines(self._draft(new), new)),)

    def _draft(self, new: str, *, braces: bool = False) -> str:
        """The record of the fix, as far as its layout goes. `upkeep/recording.py` completes it."""
        replaced = (self.range.start, self.range.end)
        return replace(draft_for(Text(encode(new))), braces=braces, replaces=replaced).comment()

    def _parent_braces(self) -> tuple[Edit, str] | None:
        """Braces for the statement whose body the loop is: the opening edit, and the end."""
        text, parent = self.text, self.loop.function.parent(self.loop.node)
        before = text.token_before(self.range.start)
        if not parent or not parent.range or not before or self.loop.is_labelled:
            return None
        between = text.tokens_in(Range(before.end, self.range.start))
        if any(token.kind is TokenKind.DIRECTIVE for token in between):
            return None
        line = self.newline + text.indentation(parent.range.start)
        opening = line + "{" if self._opens_on_own_line else " {"
        at = between[-1].end if between and self._opens_on_own_line else before.end
        return insertion(at, opening), line + "}"

    @property
    def _indents_pragmas(self) -> bool:
        """True unless the file keeps its OpenMP directives at the margin."""
        text = self.text
        found = [each.start for each in text.directives if is_openmp(each)]
        return not found or any(text.indentation(start) for start in found)

    @cached_property
    def _opens_on_own_line(self) -> bool:
        blocks = [node.range for node in self.loop.function.body.find(NodeKind.BLOCK)][1:]
        starts = [
            self.text.starts_line(block.start)
            for block in blocks
            if block and (before := self.text.token_before(block.start)) and before.text == ")"
        ]
        return 2 * sum(starts) > len(starts)

    def joined(self, first: str, second: str) -> str:
        """Two parts with a brace between them, on one line or two as the function has it."""
        return self.lines(first, second) if self._opens_on_own_line else f"{first} {second}"


def _is_remainder(loop: LoopStatement) -> bool:
    place = loop.node.range
    return place is not None and follows_note(loop.function.text, place.start, REMAINDER_NOTE)


def _repeats_other_branch(loop: LoopStatement) -> bool:
    """As in `if (c) { #pragma omp ... loop } else { loop }`, without the note."""
    function, branch = loop.function, loop.node
    parent = function.parent(branch)
    if parent and parent.kind is NodeKind.BLOCK and len(parent.children) == 1:
        branch, parent = parent, function.parent(parent)
    if not parent or parent.kind is not NodeKind.IF or parent.children[2:] != (branch,):
        return False
    other = parent.children[1]
    tokens = function.text.tokens_in(other.range or Range(0, 0))
    if not any(map(is_openmp, tokens)):
        return False
    return any(_shape(node) == _shape(loop.node) for node in other.find(loop.node.kind))


def _shape(statement: Node) -> list[tuple[NodeKind, str]]:
    return [(node.kind, node.name) for node in statement.walk()]
