"""Finds the outermost loop around a scan in which it need only run once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from scoplens.fixes.arithmetic.helpers import is_part_of_scan
from scoplens.fixes.context import Context, Lift, Refusal
from scoplens.fixes.editing.declaring import needs_own_block
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.selections import Selection
from scoplens.fixes.editing.variables import is_stable
from scoplens.results.conditions import Scan
from scoplens.results.places import Position
from scoplens.syntax import outcomes
from scoplens.syntax.edits import insertion
from scoplens.syntax.extents import with_last_comment
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind, joined


@dataclass(frozen=True, slots=True)
class LiftedScan:
    variable: str
    lift: Lift
    repeats: tuple[str, ...]
    """The trip counts of those loops, as far as their headers give them."""


def lifted(context: Context, loop: LoopStatement, scan: Scan, namer: Namer) -> LiftedScan | None:
    pairs = zip(loop.enclosing, scan.disturbances, strict=False)
    loops = [each for each, _ in takewhile(lambda e: _is_steady(context, *e), pairs)]
    while loops and (at := _place_before(context, loops[-1])) is None:
        loops.pop()
    if not loops or at is None or loops[-1].node.range is None:
        return None
    text, name = context.text, namer.fresh(loop.function, "scanned")
    line = text.indentation(loops[-1].node.range.start) + outcomes.declaration(name)
    lift = Lift(insertion(at, text.newline(at) + line), len(loops))
    return LiftedScan(name, lift, tuple(count for e in loops for count in _trips(e, loop)))


def _is_steady(context: Context, loop: LoopStatement, disturbances: tuple[Position, ...]) -> bool:
    """Another scan changes no table. Another build, or a jump, might."""
    text, layout = context.text, loop.layout
    if layout is None or loop.labels or loop.outer_cases:
        return False
    if not all(is_part_of_scan(text, text.offset(each)) for each in disturbances):
        return False
    try:
        return not Selection(context, loop, layout.statement).of_all(set())
    except Refusal:
        return False


def _place_before(context: Context, loop: LoopStatement) -> int | None:
    """The end of the line before it and its comments, which may be promises or suppressions."""
    text, start = context.text, loop.node.range.start if loop.node.range else 0
    before = text.token_before(start)
    if before is None or before.text not in "{};" or needs_own_block(context, loop):
        return None
    at = with_last_comment(text, before.end)
    is_plain = all(each.kind is TokenKind.COMMENT for each in text.tokens_in(Range(at, start)))
    is_own = not any(start in each.range for each in blocks_of(text))
    fits = is_plain and is_own and text.ends_line(at) and not loop.is_braceless_body
    return text.line_end(at) if fits else None


def _trips(around: LoopStatement, loop: LoopStatement) -> Iterator[str]:
    """`steps` for `for (t = 0; t < steps; t++)`, if nothing else ends it."""
    text, layout, test = loop.function.text, around.layout, around.condition
    if not (layout and layout.init and layout.increment and test) or around.exits:
        return
    init, condition, step = (
        [each.text for each in text.code_in(part)]
        for part in (layout.init, layout.condition, layout.increment)
    )
    counter = condition[0]
    is_counted = init[-3:] in ([counter, "=", "0"], [counter, "=", "1"])
    if not is_counted or sorted(step) != ["++", counter] or test.name not in ("<", "<="):
        return
    bound, visible = test.children[1], loop.function.visible(loop.node)
    is_named = all(visible.get(each.name, each) is each for each in bound.variables())
    if condition[1] == test.name and is_named and is_stable(around, bound):
        written = joined(text.code_in(layout.condition)[2:])
        yield written if len(condition) == 3 else f"({written})"
