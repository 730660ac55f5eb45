"""Finds the blocks that fixes have written, and the user's loop in each.

A block starts with its [record](records.py). Those of scoplens 0.1 have none, and are known by
their notes and their helper macros.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scoplens.results.changes import Action, FixRequest
from scoplens.results.places import Position, Span
from scoplens.syntax.extents import (
    LOOP_WORDS,
    StatementExtent,
    statement_at,
    statements,
    tested_by,
    up_to_loops,
    with_last_comment,
)
from scoplens.syntax.records import Record, read_record
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind, matching
from scoplens.workspace import query

MARK = "/* scoplens:"
"""Opens the comment in which `optimize` says what it has done."""
ORIGINAL_NOTE = "/* The original loop. */"
"""Opens the copy that runs where a guard fails. No action touches the loops after it."""
REMAINDER_NOTE = "/* The original loop makes the last, partial iteration. */"

_SIGN = re.compile(rb"scoplens-fix|The original|BYTES_(?:SAME_OR_)?DISJOINT")
_OPENMP = re.compile(r"#\s*pragma\s+omp\b")
_HEADER = re.compile(r"(\w+) = (?P<start>[^;]*) ; \1 (?P<relation>[<>]=?) (?P<bound>[^;]*) ;")
_GUARDED = re.compile(r"parallel\s+for\b.*\bif\s*\(.*\bBYTES_(SAME_OR_)?DISJOINT\b", re.DOTALL)


@dataclass(frozen=True, slots=True)
class FixBlock:
    range: Range
    start: int
    """Of its code, after the record."""
    action: Action
    record: Record | None
    loop: StatementExtent | None = None
    """The first loop of the new code. None if an edit has left the block unreadable."""
    beside: tuple[StatementExtent, ...] = ()
    """The plain statements around that loop."""
    copy: Range | None = None
    """The user's copy, where the loop stands twice."""
    is_remainder: bool = False
    """Whether that copy follows the new loop, without its first clause."""

    @property
    def derived(self) -> Range | None:
        """What was made from the user's copy."""
        return self.copy and Range(self.start, self.copy.start)


@query(keep=16)
def blocks_of(text: Text) -> tuple[FixBlock, ...]:
    return read_blocks(text)


def read_blocks(text: Text) -> tuple[FixBlock, ...]:
    """In source order, so each comes before those within it."""
    if not _SIGN.search(text.data):
        return ()
    found: list[FixBlock] = []
    for token in reversed(text.tokens):
        if token.kind is TokenKind.COMMENT and (record := read_record(token.text)):
            found.insert(0, _recorded(text, token, record, found))
    copies = {each.copy.start for each in found if each.copy}
    loops = {each.loop.range.start for each in found if each.loop}
    for block in _unrecorded(text):
        if block.loop and not (
            block.copy.start in copies if block.copy else block.loop.range.start in loops
        ):
            found.append(block)
            loops.add(block.loop.range.start)
    return tuple(sorted(found, key=lambda each: (each.range.start, -each.range.end)))


def outermost(blocks: Sequence[FixBlock]) -> list[FixBlock]:
    found: list[FixBlock] = []
    for block in blocks:
        if not found or block.range.start >= found[-1].range.end:
            found.append(block)
    return found


def is_optimized(text: Text, position: Position) -> bool:
    """Whether it is in code that `optimize` has written."""
    blocks = (each for each in blocks_of(text) if each.action is Action.OPTIMIZE)
    return any(each.derived and text.offset(position) in each.derived for each in blocks)


def keeper_of(text: Text, position: Position) -> Action | None:
    """The fix in whose copy of the original loop it lies, which runs where the guard fails."""
    blocks = (each for each in blocks_of(text) if not each.is_remainder)
    return next((e.action for e in blocks if e.copy and text.offset(position) in e.copy), None)


def meets_optimized(text: Text, span: Span) -> bool:
    """Whether it holds, or lies in, either copy of a nest that `optimize` has rewritten."""
    ranges = (text.span(e.range) for e in blocks_of(text) if e.action is Action.OPTIMIZE)
    return any(each.start < span.end and span.start < each.end for each in ranges)


def is_openmp(token: Token) -> bool:
    return token.kind is TokenKind.DIRECTIVE and _OPENMP.match(token.text) is not None


def is_note(token: Token, note: str) -> bool:
    """However a formatter has broken its lines."""
    is_comment = token.kind is TokenKind.COMMENT and "original" in token.text
    return is_comment and re.findall(r"\w+", token.text) == re.findall(r"\w+", note)


def follows_note(text: Text, offset: int, note: str) -> bool:
    return any(is_note(token, note) for token in _before(text, offset))


def draft_for(new: Text) -> Record:
    """What it takes to find these statements again. The action is a stand-in."""
    own = list(statements(new, Range(0, len(new.data))))
    found = [list(up_to_loops(new, each)) for each in own]
    looping = (at for at, each in enumerate(found) if any(e.word in LOOP_WORDS for e in each))
    after = len(own) - 1 - next(looping, len(own) - 1)
    plain = sum(e.word not in ("{", "if", *LOOP_WORDS) for each in found for e in each)
    ahead = [t for each in found for e in each for t in _before(new, e.range.start)]
    if any(is_note(token, ORIGINAL_NOTE) for token in ahead):
        return Record(FixRequest(Action.HOIST), twice=True, added=(0, after))
    twice = any(is_note(token, REMAINDER_NOTE) for token in ahead)
    return Record(FixRequest(Action.HOIST), twice=twice, added=(plain, after))


def _parts(text: Text, start: int, inner: Sequence[FixBlock] = ()) -> Iterator[StatementExtent]:
    """The statements from the offset on. Each of the `inner` blocks counts as one loop."""
    while statement := statement_at(text, start):
        ahead = (e for e in inner if start <= e.range.start < statement.range.start and e.loop)
        if block := next(ahead, None):
            statement = StatementExtent("for", block.range)
        yield statement
        start = statement.range.end


def _recorded(text: Text, comment: Token, record: Record, later: Sequence[FixBlock]) -> FixBlock:
    block = FixBlock(Range(comment.start, comment.end), comment.end, record.request.action, record)
    own: list[StatementExtent] = []
    left: int | None = None
    for statement in _parts(text, comment.end, later):
        own.append(statement)
        if left is not None:
            left -= 1
        elif any(each.word in LOOP_WORDS for each in up_to_loops(text, statement)):
            left = record.added[1]
        if left == 0:
            break
    else:
        return block
    whole = Range(comment.start, own[-1].range.end)
    inner = [each.range for each in later if each.range.start in whole]
    found = [e for statement in own for e in up_to_loops(text, statement)]
    found = [e for e in found if not any(e.range.start in r and e.range != r for r in inner)]
    loops = [each for each in found if each.word in LOOP_WORDS]
    # Only `hoist` can have another fix on its own loop.
    first = loops[0] if loops else StatementExtent("for", inner[0])
    read = _with_loop(text, replace(block, range=whole), first, found)
    if record.twice:
        read = _with_copy(text, read, found)
    is_whole = read.copy and not read.is_remainder
    if bool(read.copy) != record.twice or not (is_whole or len(read.beside) == record.added[0]):
        return block
    return replace(read, range=Range(comment.start, _past_conditionals(text, read.range)))


def _with_loop(
    text: Text, block: FixBlock, loop: StatementExtent, found: Sequence[StatementExtent]
) -> FixBlock:
    end = max(block.range.end, with_last_comment(text, loop.range.end))
    beside = tuple(each for each in found if each.word not in ("{", "if", *LOOP_WORDS))
    return replace(block, range=Range(block.range.start, end), loop=loop, beside=beside)


def _with_copy(text: Text, block: FixBlock, found: Sequence[StatementExtent]) -> FixBlock:
    """The copy is what follows a note, or else the branch under `else` that has a loop."""
    for each in found:
        other = each.branches[1] if each.word == "if" and len(each.branches) == 2 else None
        inside = statements(text, other.inside) if other and other.word == "{" else ()
        if other and any(e.word in LOOP_WORDS for s in inside for e in up_to_loops(text, s)):
            tokens = text.tokens_in(other.inside)
            first = next(t for t in tokens if not is_note(t, ORIGINAL_NOTE))
            return replace(block, copy=Range(first.start, tokens[-1].end))
    for each in reversed(found):
        if each.word in LOOP_WORDS and each != block.loop:
            is_whole = follows_note(text, each.range.start, ORIGINAL_NOTE)
            end = with_last_comment(text, each.range.end) if is_whole else each.range.end
            whole = Range(block.range.start, max(block.range.end, end))
            copy = Range(each.range.start, end)
            return replace(block, range=whole, copy=copy, is_remainder=not is_whole)
    return block


def _past_conditionals(text: Text, part: Range) -> int:
    """The end of the range, with the `#endif` of each `#if` in it, where no code lies between."""
    following = text.token_after(part.end)
    depth, end = 0, part.end
    for token in text.tokens_in(
        Range(part.start, following.start if following else len(text.data))
    ):
        if token.kind is TokenKind.DIRECTIVE and (depth or token.start < part.end):
            name = text.directive_name(token)
            depth = max(0, depth + name.startswith("if") - (name == "endif"))
            end = max(end, token.end)
    return end


def _before(text: Text, offset: int) -> tuple[Token, ...]:
    """The comments and preprocessor lines straight before the offset."""
    previous = text.token_before(offset)
    return text.tokens_in(Range(previous.end if previous else 0, offset))


def _unrecorded(text: Text) -> Iterator[FixBlock]:
    """Those with a copy come first, since they may hold a guarded directive as their own."""
    found = [_versioned(text, t) for t in text.tokens if is_note(t, ORIGINAL_NOTE)]
    found += [_counted(text, t) for t in text.tokens if is_note(t, REMAINDER_NOTE)]
    blocks = [each for each in found if each]
    # A guarded loop with a remainder is one fix.
    guarded = [e.loop for e in blocks if not e.is_remainder and e.action is not Action.HOIST]
    yield from (each for each in blocks if not (each.is_remainder and each.loop in guarded))
    for token in filter(is_openmp, text.tokens):
        loop = statement_at(text, token.end) if _GUARDED.search(token.text) else None
        if loop and loop.word == "for":
            whole = _with_entry_test(text, token, loop) or Range(token.start, loop.range.end)
            yield _with_loop(text, FixBlock(whole, whole.start, Action.PARALLELIZE, None), loop, ())


def _with_entry_test(text: Text, directive: Token, loop: StatementExtent) -> Range | None:
    """`if (n > 1) { ... }` around `for (i = 1; i < n; i++)` alone. A start of 0 needed none."""
    whole = _if_with_brace(text, max(0, text.index(directive.start) - 1))
    if not whole or len(whole.branches) != 1 or not loop.branches:
        return None
    inside = text.tokens_in(whole.branches[0].inside)
    if (
        not inside
        or inside[0] != directive
        or text.token_before(inside[-1].end) != text.token_before(loop.range.end)
    ):
        return None
    header = text.code_in(Range(loop.range.start, loop.branches[0].range.start))
    found = _HEADER.search(" ".join(each.text for each in header))
    if found is None or found["start"] == "0":
        return None
    start, relation, bound = found["start"], found["relation"], found["bound"]
    mirrored = relation.translate(str.maketrans("<>", "><"))
    written = " ".join(each.text for each in tested_by(text, whole))
    return (
        whole.range
        if written in (f"{bound} {mirrored} {start}", f"{start} {relation} {bound}")
        else None
    )


def _if_with_brace(text: Text, brace: int | None) -> StatementExtent | None:
    """The `if` whose first branch starts at that index."""
    code = text.code
    test = matching(code, brace - 1) if brace and code[brace - 1].text == ")" else None
    whole = statement_at(text, code[test - 1].start) if test else None
    return whole if whole and whole.word == "if" else None


def if_around(text: Text, note: Token) -> StatementExtent | None:
    """The `if (...) {...} else {` that the comment follows."""
    at = text.index(note.start)
    if at < 3 or [each.text for each in text.code[at - 3 : at]] != ["}", "else", "{"]:
        return None
    return _if_with_brace(text, matching(text.code, at - 3))


def _versioned(text: Text, note: Token) -> FixBlock | None:
    if (whole := if_around(text, note)) is None:
        return None
    found = list(up_to_loops(text, whole))
    loop = next((each for each in found if each.word in LOOP_WORDS), None)
    if loop is None:
        return None
    first = text.tokens_in(whole.branches[0].inside)[:1]
    is_described = (
        bool(first) and first[0].text.endswith(". */") and first[0].text != REMAINDER_NOTE
    )
    if is_described or any(t.text.startswith(MARK) and "ignore" not in t.text for t in first):
        action = Action.OPTIMIZE
    else:
        action = _directive_action(text, loop, whole.branches[0].inside)
    block = FixBlock(whole.range, whole.range.start, action, None)
    block = _with_copy(text, _with_loop(text, block, loop, found), found)
    return block if block.copy else None


def _directive_action(text: Text, loop: StatementExtent, derived: Range) -> Action:
    """A fix that a later one has put on the loop of `hoist` does not count."""
    pragmas = [t for t in _before(text, loop.range.start) if is_openmp(t)]
    tokens = text.tokens_in(Range(derived.start, loop.range.start))
    is_later = any(read_record(t.text) for t in tokens if t.kind is TokenKind.COMMENT)
    first = statement_at(text, derived.start)
    around = [each for each in statements(text, derived) if each.word in ("if", "{")]
    is_nested = bool(around) and first != around[0] and "The original" in text[around[0].range]
    if not pragmas or is_later or is_nested:
        return Action.HOIST
    return Action.PARALLELIZE if "parallel" in pragmas[0].text else Action.SIMD


def _counted(text: Text, note: Token) -> FixBlock | None:
    """`const int count = ...;`, the loop to `count`, its counters' values and the remainder."""
    depth, opening = 0, text.index(note.start) - 1
    while opening >= 0 and (depth or text.code[opening].text != "{"):
        depth += (text.code[opening].text == "}") - (text.code[opening].text == "{")
        opening -= 1
    start = text.code[opening].end if opening >= 0 else 0
    remainder = statement_at(text, note.end)
    earlier = list(statements(text, Range(start, note.start)))
    loops = [each for each in earlier if each.word == "for" and each.branches]
    if not loops or remainder is None or remainder.word not in LOOP_WORDS:
        return None
    header = text[Range(loops[-1].range.start, loops[-1].branches[0].range.start)]
    bound = re.search(r"<\s*(count\d*)\s*;", header)
    declares = re.compile(rf"const\b[\w\s]*\s{bound[1] if bound else ''}\s*=")
    first = next((each for each in reversed(earlier) if declares.match(text[each.range])), None)
    if bound is None or first is None:
        return None
    own = [*earlier[earlier.index(first) :], remainder]
    action = _directive_action(text, loops[-1], loops[-1].range)
    block = FixBlock(Range(first.range.start, remainder.range.end), first.range.start, action, None)
    return _with_copy(text, _with_loop(text, block, loops[-1], own), own)
