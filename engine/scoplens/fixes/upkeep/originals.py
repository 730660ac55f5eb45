"""Gives back the user's text from a block that a fix has written."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise

from scoplens.results.changes import Action, Edit
from scoplens.syntax.edits import apply_edits, edited, indent_unit, indented, replacement
from scoplens.syntax.extents import LOOP_WORDS, StatementExtent, statements, with_last_comment
from scoplens.syntax.generated import FixBlock, is_openmp, outermost, read_blocks
from scoplens.syntax.records import Rewrite
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind, encode, matching, tokenize, words
from scoplens.workspace import Workspace, query

_LINE_BREAK = re.compile(r"(\r\n|\r|\n)")
_MADE_FOR_COUNT = re.compile(r"(count|\w+_start|\w+_step)\d*")
_POSTFIX = ("[", "(", ".", "->", "++", "--")


@dataclass(frozen=True)
class StandaloneBlock:
    """A readable block, in a text of its own that keeps its indentation and its line ends."""

    text: Text
    block: FixBlock
    inner: tuple[FixBlock, ...]

    @staticmethod
    def of(text: Text, block: FixBlock) -> StandaloneBlock | None:
        return _written(text.workspace, isolated(text, block.range).data)

    @staticmethod
    def read(text: Text) -> StandaloneBlock | None:
        first, *inner = read_blocks(text) or [None]
        if first is None or first.loop is None:
            return None
        written = StandaloneBlock(text, first, tuple(filter(None, inner)))
        return written if written.own is not None else None

    @cached_property
    def flat(self) -> StandaloneBlock:
        """With the fixes inside it undone."""
        edits = [e for each in outermost(self.inner) for e in undoing(self.text, each, deep=True)]
        return (
            StandaloneBlock.read(Text(apply_edits(self.text.data, edits))) if edits else None
        ) or self

    @property
    def loop(self) -> StatementExtent:
        assert self.block.loop
        return self.block.loop

    @property
    def rewrite(self) -> Rewrite | None:
        return self.block.record.rewrite if self.block.record else None

    @property
    def is_hoisted(self) -> bool:
        """Whether the only copy of the loop uses the locals of `hoist`."""
        return self.block.action is Action.HOIST and not self.block.copy

    @cached_property
    def own(self) -> Range | None:
        """The user's part. None if statements that the record counts are gone."""
        if self.block.copy or self.rewrite is None:
            return self.block.copy or self.loop.range
        if not self.rewrite.keeps_body:
            return Range(self.block.start, self.block.start)
        return self.body_part(self.rewrite.dropped)

    def body_part(self, dropped: tuple[int, int] | None) -> Range | None:
        """The loop's body, or what is left of it without so many statements at either end."""
        if not self.loop.branches:
            return None
        body = self.loop.branches[0]
        if dropped is None:
            return body.range
        inside = list(statements(self.text, body.inside)) if body.word == "{" else []
        kept = inside[dropped[0] : max(0, len(inside) - dropped[1])]
        if not kept:
            return None
        before = self.text.token_before(kept[0].range.start)
        first = self.text.tokens_in(Range(before.end if before else 0, kept[0].range.end))[0]
        return Range(first.start, with_last_comment(self.text, kept[-1].range.end))

    @cached_property
    def digests(self) -> tuple[str, str]:
        """Of the user's part, and of the rest."""
        text, block, own = self.text, self.block, self.own or self.loop.range
        rest = (Range(block.start, own.start), Range(own.end, block.range.end))
        return digest(spelling(text, own)), digest([e for r in rest for e in spelling(text, r)])

    @property
    def is_derived_part_edited(self) -> bool:
        record = self.block.record
        return record is not None and record.digests.derived != self.flat.digests[1]

    @cached_property
    def indentation(self) -> str:
        starts_with_pragma = self.text.tokens[0].kind is TokenKind.DIRECTIVE
        return self.text.indentation(self.loop.range.start if starts_with_pragma else 0)

    @property
    def newline(self) -> str:
        return self.text.newline(0)

    @property
    def last_comment(self) -> str:
        end = self.loop.range.end
        return self.text[Range(end, with_last_comment(self.text, end))]

    def original(self) -> str:
        """The user's statements, as they would stand in the block's place."""
        block, own, rewrite = self.block, self.own or self.loop.range, self.rewrite
        if block.is_remainder:
            found = self._remainder(own)
        elif block.copy:
            found = self._dedented(self.text[own], own.start)
        elif rewrite:
            head, tail = self.unpacked(rewrite.head), self.unpacked(rewrite.tail)
            kept = self.kept(own)
            if rewrite.dropped and not is_single(kept) and not _opens_block(head):
                line = self.newline + self.indentation
                kept = f"{{{line}{indent_unit(self.text, own)}{kept}{line}}}"
            ends_in_comment = _ends_in_comment(kept) and tail[:1] not in "\r\n"
            found = head + kept + (self.newline if ends_in_comment else "") + tail
            found += self.last_comment
        else:
            found = "".join([*self._comments_above(), self.kept(own), self.last_comment])
        record = block.record
        if record and record.gaps and not self.inner and record.digests.own == self.digests[0]:
            return _with_gaps(found, [(at, self.unpacked(space)) for at, space in record.gaps])
        return found

    def kept(self, part: Range) -> str:
        """A part of the only copy of the loop, without what the fix has put into it."""
        edits = self._inlined(part) if self.is_hoisted else self._without_atomics(part)
        return self._dedented(edited(self.text, part, edits).lstrip(), self.loop.range.start)

    def packed(self, code: str) -> str:
        """For a record, which outlives a change of line ends or of the block's indentation."""
        line = re.compile(f"{self.newline}({re.escape(self.indentation)})?")
        return line.sub(lambda found: "\f" if found[1] is None else "\n", code)

    def unpacked(self, code: str) -> str:
        return code.replace("\n", self.newline + self.indentation).replace("\f", self.newline)

    def _comments_above(self) -> Iterator[str]:
        """The user's, such as a suppression between the record and a directive."""
        above = self.text.tokens_in(Range(self.block.start, self.loop.range.start))
        for token in above:
            is_scanning = any(token.start in e.range for e in self.block.beside if e.word == "scan")
            if token.kind is TokenKind.COMMENT and not is_scanning:
                yield self.text[Range(token.start, token.end)] + self.newline + self.indentation

    def _dedented(self, code: str, first: int) -> str:
        """For code whose first line is that of the offset."""
        return _dedented(code, self.text.indentation(first), self.indentation)

    def _without_atomics(self, part: Range) -> Iterator[Edit]:
        record, text = self.block.record, self.text
        tokens = text.tokens_in(part) if record is None or record.atomic else ()
        for at, token in enumerate(tokens):
            if is_openmp(token) and spelling(text, token)[3:] == ["atomic"]:
                around = [spelling(text, each)[1:] for each in tokens[max(at - 1, 0) : at + 2 : 2]]
                wrapped = around == [["ifdef", "_OPENMP"], ["endif"]]
                start = max(part.start, text.line_start(tokens[at - wrapped].start))
                end = text.line_end(tokens[at + wrapped].end)
                yield Edit(start, min(part.end, end + len(text.newline(end))), b"")

    def _inlined(self, part: Range) -> Iterator[Edit]:
        """Puts `v->len` back for each `len`, after `const int len = v->len;`."""
        values: dict[str, str] = {}
        for declaration in self.block.beside:
            tokens = self.text.code_in(declaration.range)
            equals = next((at for at, each in enumerate(tokens) if each.text == "="), 0)
            names = [each.text for each in tokens[:equals] if each.is_identifier]
            if names and len(tokens) > equals + 2:
                value = Range(tokens[equals + 1].start, tokens[-2].end)
                name = _declared_name(tokens[:equals]) or names[-1]
                values[name] = edited(self.text, value, self._uses(value, values))
        return self._uses(part, values)

    def _uses(self, part: Range, values: dict[str, str]) -> Iterator[Edit]:
        tokens = self.text.code_in(part)
        for at, token in enumerate(tokens):
            if token.text in values and not (at and tokens[at - 1].text in (".", "->")):
                value = values[token.text]
                is_operand = at + 1 < len(tokens) and tokens[at + 1].text in _POSTFIX
                if is_operand and value.startswith("*"):
                    value = f"({value})"
                elif value.startswith("*") and self.text.data[: token.start].endswith(b"/"):
                    value = f" {value}"
                yield replacement(Range(token.start, token.end), value)

    def _remainder(self, copy: Range) -> str:
        """The copy with its first clause, which stands among the declarations of the count."""
        text, tokens = self.text, self.text.code_in(copy)
        before = [each for each in self.block.beside if each.range.end <= self.loop.range.start]
        while any(each.word == "scan" for each in before):
            del before[0]
        index = next((t.text for t in text.code_in(self.loop.range) if t.is_identifier), "")
        own = [each.range for each in before if not _is_for_count(text.code_in(each.range), index)]
        edits = []
        if own and [token.text for token in tokens[:3]] == ["for", "(", ";"]:
            clause = text[Range(own[0].start, own[0].end - 1)]
            edits.append(replacement(Range(tokens[2].start, tokens[2].start), clause))
        return self._dedented(edited(text, copy, edits) + self.last_comment, copy.start)


@query(keep=512)
def _written(_: Workspace, data: bytes) -> StandaloneBlock | None:
    """An edit leaves most blocks as they were."""
    return StandaloneBlock.read(Text(data))


def isolated(text: Text, part: Range, edits: Sequence[Edit] = ()) -> Text:
    code = text.indentation(part.start) + edited(text, part, edits) + text.newline(part.start)
    return Text(encode(code))


def without_fixes(text: Text) -> Text:
    blocks = outermost(read_blocks(text))
    edits = [edit for block in blocks for edit in undoing(text, block, deep=True)]
    return Text(apply_edits(text.data, edits)) if edits else text


def undoing(text: Text, block: FixBlock, *, deep: bool) -> tuple[Edit, ...]:
    """No edits if the block cannot be read. Unless `deep`, fixes in the user's part may stay."""
    written = StandaloneBlock.of(text, block) if block.loop else None
    if written is None:
        return ()
    original = (written.flat if deep or written.is_hoisted else written).original()
    place = block.range
    if written.indentation != text.indentation(place.start):
        place = Range(text.line_start(place.start), place.end)
        original = written.indentation + original
    before, after = text.token_before(place.start), text.token_after(place.end)
    if not text.ends_line(place.end) and _ends_in_comment(original):
        original += written.newline
    if before and after and _has_added_braces(text, block, original):
        following = text.token_after(after.end)
        if is_single(original, before_else=following is not None and following.text == "else"):
            opening = text.tokens_in(Range(0, before.start))[-1].end
            is_bare = block.record is None and _starts_statement(text, before.start)
            if is_bare:
                code = _dedented(original, written.indentation, text.indentation(before.start))
                return (replacement(Range(before.start, after.end), code),)
            closed = replacement(Range(place.start, after.end), original)
            return (Edit(opening, before.end, b""), closed)
    is_listed = _starts_statement(text, place.start)
    fits = is_single(original, before_else=after is not None and after.text == "else")
    if not fits and not (is_listed and not _declares(original)):
        line = written.newline + written.indentation
        original = indented("{" + line + original, indent_unit(text, place)) + line + "}"
    return (replacement(place, original),)


def is_single(code: str, *, before_else: bool = False) -> bool:
    """Whether it is one statement, which would not take an `else` that follows for its own."""
    text = Text(encode(code + ("\nelse;" if before_else else "")))
    first = next(statements(text, Range(0, len(text.data))), None)
    rest = [token.text for token in text.code if first and token.start >= first.range.end]
    return rest == (["else", ";"] if before_else else [])


def spelling(text: Text, part: Range | Token) -> list[str]:
    """The tokens, with the words of preprocessor lines. Formatting does not change them."""
    return [token.text for token in words(text.data, part.start, part.end)]


def digest(tokens: Sequence[str]) -> str:
    return blake2b(encode("\0".join(tokens)), digest_size=3).hexdigest()


def _dedented(code: str, inner: str, outer: str) -> str:
    """The inverse of `indented`: moves a statement from one indentation out to the other."""
    tabs, spaces = (max(0, inner.count(each) - outer.count(each)) for each in "\t ")
    extra = re.compile(rf"\t{{0,{tabs}}}(\t*) {{0,{spaces}}}")
    lines = _LINE_BREAK.split(code)
    for at in range(2, len(lines), 2):
        if lines[at].strip() and not lines[at - 2].rstrip(" \t").endswith("\\"):
            lines[at] = extra.sub(r"\1", lines[at], count=1)
    return "".join(lines)


def _with_gaps(code: str, gaps: Sequence[tuple[int, str]]) -> str:
    """Unchanged if a comment or a line break has been added since, so that the gaps do not fit."""
    data = encode(code)
    tokens = list(tokenize(data))
    if not all(0 < at < len(tokens) and not space.strip(" \t\r\n\\") for at, space in gaps):
        return code
    edits = [replacement(Range(tokens[at - 1].end, tokens[at].start), space) for at, space in gaps]
    spaced = Text(apply_edits(data, edits))
    is_same = [each.text for each in spaced.tokens] == [each.text for each in tokens]
    return spaced[Range(0, len(spaced.data))] if is_same else code


def _has_added_braces(text: Text, block: FixBlock, original: str) -> bool:
    """Without a record, braces count as added where the user's own loops do without them."""
    before, after = text.token_before(block.range.start), text.token_after(block.range.end)
    if not before or not after or (before.text, after.text) != ("{", "}"):
        return False
    if text.tokens_in(Range(block.range.end, after.start)):
        return False
    if block.record or text.data.startswith(b"#", block.range.start):
        return block.record is not None and block.record.braces
    at = text.index(before.start) - 1
    if at >= 0 and text.code[at].text == ")":
        at = (matching(text.code, at) or 0) - 1
    elif _starts_statement(text, before.start):
        depth = sum((t.text == "{") - (t.text == "}") for t in text.code[: at + 1])
        return depth > 0 and not text.tokens_in(Range(before.end, block.range.start))
    is_body = at >= 0 and text.code[at].text in ("if", "else", *LOOP_WORDS)
    return is_body and _omits_braces(Text(encode(original)))


def _omits_braces(text: Text) -> bool:
    """Whether no body of a single statement has braces, and one at least has none."""
    starts = (t.start for t in text.code if t.text in ("if", "for", "while"))
    found = (next(statements(text, Range(start, start + 1)), None) for start in starts)
    bodies = [body for each in found if each for body in each.branches]
    sizes = [len(list(statements(text, each.inside))) for each in bodies if each.word == "{"]
    return len(sizes) < len(bodies) and 1 not in sizes


def _starts_statement(text: Text, offset: int) -> bool:
    """Whether the offset is in a list of statements, rather than at the body of one."""
    before = text.token_before(offset)
    return before is None or before.text in ("{", "}", ";", ":")


def _declares(code: str) -> bool:
    text = Text(encode(code))
    starts = (text.code_in(each.range)[:2] for each in statements(text, Range(0, len(text.data))))
    return any(
        len(pair) == 2
        and pair[0].kind is TokenKind.NAME
        and pair[0].text not in ("do", "return", "goto")
        and (pair[1].kind is TokenKind.NAME or pair[1].text == "*")
        for pair in starts
    )


def _opens_block(head: str) -> bool:
    texts = [token.text for token in words(encode(head))]
    return texts.count("{") > texts.count("}")


def _ends_in_comment(code: str) -> bool:
    return any(token.text.startswith("//") for token in [*tokenize(encode(code))][-1:])


def _declared_name(declarator: Sequence[Token]) -> str | None:
    """`rows` in `float (*rows)[N]`, and `len` in `const __typeof__(v->len) len`."""
    if declarator[-1].is_identifier:
        return declarator[-1].text
    pairs = pairwise(declarator)
    return next((name.text for name, end in pairs if name.is_identifier and end.text == ")"), None)


def _is_for_count(statement: Sequence[Token], index: str) -> bool:
    texts = [token.text for token in statement]
    if "=" in texts and texts[0] != "=":
        name = _declared_name(statement[: texts.index("=")]) or ""
        return _MADE_FOR_COUNT.fullmatch(name) is not None and ("const" in texts or len(texts) == 4)
    is_declaration = len(texts) > 2 and (statement[1].kind is TokenKind.NAME or texts[1] == "*")
    is_made = texts[-2:] == [index, ";"] or any(map(_MADE_FOR_COUNT.fullmatch, texts))
    return texts[:2] == ["(", "void"] or (is_declaration and is_made)
