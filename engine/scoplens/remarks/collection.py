"""A nest's remarks: each once, with an exact range, and at most one of them prominent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from scoplens.analysis.findings import Judgement, Note, Reason, Weight
from scoplens.evolution import library
from scoplens.evolution.trace import Obstacle
from scoplens.remarks.loops import blockers, outlook, summary
from scoplens.results.places import LinkedPlace, Position, Span
from scoplens.results.reports import Code, Related, Remark, Severity, Verdict, Witness
from scoplens.schedule.transforms import Transform
from scoplens.syntax.directives import Directive
from scoplens.syntax.text import Text

_PARALLEL = (Verdict.PARALLEL, Verdict.CONDITIONAL)
_AT_LOOP = (
    Code.PARALLEL_LOOP,
    Code.LOOP_CARRIED_DEPENDENCE,
    Code.MAY_ALIAS,
    Code.NON_AFFINE_BOUND,
    Code.SCOP,
    Code.TOO_COMPLEX,
)
_UNMODELLED = (
    Code.OPAQUE_CALL,
    Code.UNSUPPORTED_OPERATION,
    Code.IRREGULAR_CONTROL_FLOW,
    Code.NON_AFFINE_BOUND,
    Code.TOO_COMPLEX,
)
_TINY_WORK = 64


def nest_remarks(text: Text, nest: list[Judgement]) -> list[Remark]:
    """`nest` has an outermost loop and then those inside it, in order."""
    found: dict[tuple[Code, Position], Remark] = {}
    leading: tuple[int, tuple[Code, Position], Judgement] | None = None
    for judgement in nest:
        around = [each for each in nest if each.loop in judgement.loop.enclosing()]
        is_hushed = any(each.verdict in _PARALLEL for each in around) or _is_dull(judgement)
        for reason in _reasons(judgement, around):
            remark = located(text, reason, judgement.loop.site.position)
            remark = replace(remark, quiet=remark.quiet or is_hushed)
            key = reason.code, reason.position
            if key not in found or (found[key].quiet and not remark.quiet):
                found[key] = remark
            rank = _rank(judgement, reason)
            if rank and not remark.quiet and (leading is None or rank > leading[0]):
                leading = rank, key, judgement
    if leading:
        found[leading[1]] = _prominent(text, found[leading[1]], leading[2])
    return list(found.values())


def _prominent(text: Text, remark: Remark, judgement: Judgement) -> Remark:
    """A root cause leads to all else that stands in the way."""
    if judgement.verdict is Verdict.UNKNOWN:
        others = (
            Related(text.postfix_span(e.position), e.message) for e in blockers(judgement)[1:]
        )
        related = (*remark.related, *others)
        remark = replace(remark, message=remark.message + outlook(judgement), related=related)
    return replace(remark, severity=Severity.INFORMATION)


def located(text: Text, reason: Reason, loop: Position) -> Remark:
    span = (text.header_span if reason.code in _AT_LOOP else text.postfix_span)(reason.position)
    related = tuple(related_place(text, *each) for each in reason.related)
    quiet = reason.weight is Weight.DETAIL
    return Remark(
        reason.code,
        span,
        reason.message,
        Severity.HINT,
        related,
        loop,
        quiet,
        is_fault=reason.is_fault,
    )


def related_place(text: Text, place: Position | LinkedPlace, message: str) -> Related:
    if isinstance(place, Position):
        return Related(text.postfix_span(place), message)
    return Related(Span.at(Position(place.line, place.column)), message, place.path)


def witness_places(witness: Witness) -> tuple[Note, ...]:
    verbs = {"flow": ("written", "read"), "anti": ("read", "written")}
    did = verbs.get(witness.kind, ("written", "written again"))
    places = [*zip(witness.accesses, did, strict=True), *zip(witness.linked, did, strict=True)]
    return tuple((place, f"'{witness.memory}' is {verb} here") for place, verb in places if place)


def _reasons(judgement: Judgement, around: list[Judgement]) -> Iterator[Reason]:
    position = judgement.loop.site.position
    if judgement.verdict in _PARALLEL:
        is_said = any(each.code is Code.MAY_ALIAS for each in judgement.reasons)
        is_said &= judgement.plain is None
        weight = Weight.DETAIL if is_said else Weight.MATTERS
        yield Reason(Code.PARALLEL_LOOP, position, summary(judgement), weight)
    if witness := judgement.witness:
        places = witness_places(witness)
        yield Reason(Code.LOOP_CARRIED_DEPENDENCE, position, witness.text, Weight.MATTERS, places)
    yield from judgement.reasons
    if _is_modelled(judgement) and not any(map(_is_modelled, around)):
        assert judgement.loop.span
        count = sum(each.span is not None for each in judgement.loop.nest())
        loops = "this loop" if count == 1 else f"these {count} loops"
        lines = judgement.loop.span.end.line - judgement.loop.span.start.line + 1
        message = f"A SCoP covers {loops}, on {lines} line{'s' * (lines > 1)}."
        yield Reason(Code.SCOP, position, message, Weight.DETAIL)


def _is_modelled(judgement: Judgement) -> bool:
    return not any(r.code in _UNMODELLED and r.weight is Weight.BLOCKS for r in judgement.reasons)


def _is_dull(judgement: Judgement) -> bool:
    """A loop that nobody hopes to speed up: a tiny one, one that does I/O, or a search."""
    work = judgement.terms.work
    if work and work.constant is not None and work.constant < _TINY_WORK:
        return True
    calls = (
        each.subject
        for each in judgement.loop.events()
        if isinstance(each, Obstacle) and each.returns
    )
    if judgement.verdict not in _PARALLEL and any(map(library.does_input_or_output, calls)):
        return True
    exits = (Code.IRREGULAR_CONTROL_FLOW, Code.NON_AFFINE_BOUND)
    return judgement.cause is not None and judgement.cause.code in exits


def _rank(judgement: Judgement, reason: Reason) -> int:
    """What there is to do comes before what stands in the way."""
    if judgement.verdict in _PARALLEL:
        return {Code.MAY_ALIAS: 2, Code.PARALLEL_LOOP: 2}.get(reason.code, 0)
    return int(judgement.verdict is Verdict.UNKNOWN and reason is judgement.cause)


def with_transforms(
    text: Text,
    remarks: Sequence[Remark],
    transforms: Sequence[Transform],
    directives: Sequence[Directive],
) -> list[Remark]:
    """A better order is the most that there is to say about a nest. Of several, the first leads."""
    claimed = [each.statement for each in directives if each.statement]
    added: list[Remark] = []
    nests: list[Span] = []
    for transform in transforms:
        spans = transform.region.nests
        is_claimed = any(a.start in b or b.start in a for a in claimed for b in spans)
        if not (is_claimed or transform.region.is_small or transform.is_short):
            start, message = spans[0].start, f"A faster order {transform.in_words()}."
            code, span = Code.TRANSFORM_AVAILABLE, text.header_span(start)
            around = transform.region.surrounding
            severity = Severity.HINT if around in nests else Severity.INFORMATION
            added.append(Remark(code, span, message, severity, loop=start))
            nests += [around] if around else spans

    def yields(remark: Remark) -> bool:
        return any(remark.loop and remark.loop in span for span in nests)

    return [*(replace(e, severity=Severity.HINT) if yields(e) else e for e in remarks), *added]
