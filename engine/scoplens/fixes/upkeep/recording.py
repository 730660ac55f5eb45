"""Completes the draft records in a proposal, and makes sure that they give the user's text back."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from scoplens.fixes.context import Context, Proposal, Refusal
from scoplens.fixes.editing.layout import LINE_WIDTH
from scoplens.fixes.upkeep.basis import basis_of, of_callers, with_targets
from scoplens.fixes.upkeep.originals import StandaloneBlock, isolated, without_fixes
from scoplens.points_to.whole_program import pointers_apart
from scoplens.results.changes import Action, Edit, FixRequest, Tuning
from scoplens.syntax.generated import MARK, FixBlock
from scoplens.syntax.records import TAG, Digests, Record, Rewrite, read_record
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, TokenKind, decode, encode, tokenize

_MOST_DROPPED = 16
_ATOMIC = b"omp atomic"
_REORDERING = re.compile(rb"\breduction\(|omp atomic")


def recorded(context: Context, request: FixRequest, proposal: Proposal) -> Proposal:
    """Raises `Refusal` if the new code could not be read back."""
    edits = proposal.edits
    loop = context.loop_at(proposal.loop)
    drafts = list(_drafts(edits))
    if not drafts or loop is None:
        return proposal
    lifted = proposal.lift.loops if proposal.lift else 0
    basis = basis_of(context.unit).with_callees(loop.function, lifted)
    code = "".join(decode(each.text) for each in edits)
    apart, targets = (
        pointers_apart(context.unit, loop.function),
        basis_of(context.unit).of_targets(code),
    )
    basis = with_targets(basis, [*targets, *of_callers(apart)] if apart else targets)
    written = drafted(context, request, proposal)
    inner = [each for each in written.inner if each.record and each.record.replaces]
    comments = {}
    for block in (written.block, *inner):
        own = written if block is written.block else StandaloneBlock.of(written.text, block)
        if own is None or block.record is None or block.record.replaces is None:
            raise Refusal("macros hide where its statements end")
        record = _with_undoing(own.flat, context.text) if own is written else block.record
        digests = Digests(*_as(own.flat, record).digests, basis)
        promised = context.unit.options.assume_no_overlap and proposal.relies_on_verdict
        final = replace(record, digests=digests, no_overlap=promised, replaces=None)
        final = replace(final, whole_program=bool(apart))
        width = LINE_WIDTH - len(own.indentation.expandtabs(4))
        # Code that follows a wrapped comment on its last line would seem to be indented.
        wraps = context.text.starts_line(block.record.replaces[0])
        line = own.newline + own.indentation
        comments[block.record.replaces] = final.comment(line, width) if wraps else final.comment()
    for draft, record in drafts:
        if record.replaces in comments:
            edits = _swapped(edits, draft, comments[record.replaces])
    return replace(proposal, edits=edits)


def drafted(context: Context, request: FixRequest, proposal: Proposal) -> StandaloneBlock:
    """The block that a proposal would write."""
    edits, drafts = proposal.edits, list(_drafts(proposal.edits))
    is_scheduled = any(encode(MARK) in each.text for each in edits)
    # A nest without a better order gets what `parallelize` would give it.
    if request.action is Action.OPTIMIZE and not is_scheduled:
        request = replace(request, action=Action.PARALLELIZE)
    tuning = request.tuning if request.action is Action.OPTIMIZE else Tuning()
    reorders = is_scheduled or any(_REORDERING.search(each.text) for each in edits)
    reorders |= context.dialect.contracts
    kept = FixRequest(
        request.action, None, None, request.reassociate and reorders, request.min_work, tuning
    )
    for draft, record in drafts:
        edits = _swapped(edits, draft, replace(record, request=kept).comment())
    start, end = drafts[0][1].replaces or (0, 0)
    first = next(at for at, each in enumerate(edits) if encode(TAG) in each.text)
    part = Range(edits[first].start, max(end, *(each.end for each in edits)))
    text = isolated(context.text, part, edits[first:])
    code = text.data[text.data.index(encode(TAG)) :]
    written = StandaloneBlock.read(Text(encode(context.text.indentation(start)) + code))
    if written is None:
        raise Refusal("macros hide where its statements end")
    return written


def writes_twice(proposal: Proposal) -> bool:
    return any(record.twice for _, record in _records(proposal.edits))


def _drafts(edits: tuple[Edit, ...]) -> Iterator[tuple[str, Record]]:
    return ((comment, record) for comment, record in _records(edits) if record.replaces)


def _records(edits: tuple[Edit, ...]) -> Iterator[tuple[str, Record]]:
    for edit in edits:
        for token in tokenize(edit.text) if encode(TAG) in edit.text else ():
            record = read_record(token.text) if token.kind is TokenKind.COMMENT else None
            if record:
                yield token.text, record


def _swapped(edits: tuple[Edit, ...], old: str, new: str) -> tuple[Edit, ...]:
    return tuple(replace(e, text=e.text.replace(encode(old), encode(new))) for e in edits)


def _as(written: StandaloneBlock, record: Record) -> StandaloneBlock:
    block: FixBlock = replace(written.block, record=record)
    return StandaloneBlock(written.text, block, written.inner)


def _with_undoing(written: StandaloneBlock, before: Text) -> Record:
    """The record, with what it takes to get from the block to the text that it replaces."""
    record = written.block.record
    assert record and record.replaces
    wanted = without_fixes(isolated(before, Range(*record.replaces)))
    if not record.twice:
        atomic = written.text.data.count(_ATOMIC) > wanted.data.count(_ATOMIC)
        record = replace(record, atomic=atomic)
        if _texts(_as(written, record).original()) != [each.text for each in wanted.tokens]:
            record = replace(record, rewrite=_rewrite(_as(written, record), wanted))
    found = Text(encode(_as(written, record).original()))
    if [each.text for each in found.tokens] != [each.text for each in wanted.tokens]:
        return record
    pairs = enumerate(zip(_gaps(found), _gaps(wanted), strict=True), 1)
    return replace(record, gaps=tuple((at, written.packed(b)) for at, (a, b) in pairs if a != b))


def _rewrite(written: StandaloneBlock, wanted: Text) -> Rewrite:
    """With as much of the new loop's body as the user's loop has too."""
    tokens = wanted.tokens
    last = _texts(written.last_comment)
    if last and [each.text for each in tokens[-len(last) :]] == last:
        tokens = tokens[: -len(last)]
    counts = ((k, total - k) for total in range(_MOST_DROPPED) for k in range(total, -1, -1))
    for dropped in (None, *counts):
        part = written.body_part(dropped)
        if run := _last_run(tokens, _texts(written.kept(part))) if part else None:
            head, tail = Range(tokens[0].start, run.start), Range(run.end, tokens[-1].end)
            return Rewrite(written.packed(wanted[head]), written.packed(wanted[tail]), dropped)
    whole = wanted[Range(tokens[0].start, tokens[-1].end)]
    return Rewrite(written.packed(whole), "", None, keeps_body=False)


def _last_run(tokens: tuple[Token, ...], run: list[str]) -> Range | None:
    texts = [each.text for each in tokens]
    for at in range(len(texts) - len(run), -1, -1):
        if run and texts[at] == run[0] and texts[at : at + len(run)] == run:
            return Range(tokens[at].start, tokens[at + len(run) - 1].end)
    return None


def _texts(code: str) -> list[str]:
    return [token.text for token in tokenize(encode(code))]


def _gaps(text: Text) -> list[str]:
    return [text[Range(first.end, second.start)] for first, second in pairwise(text.tokens)]
