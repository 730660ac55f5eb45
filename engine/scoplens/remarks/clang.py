"""What clang's optimizer did with each source loop, as one remark for each outcome."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from scoplens.remarks.suppression import with_suppressions
from scoplens.results.places import Position
from scoplens.results.reports import Code, FileReport, LoopReport, Related, Remark
from scoplens.syntax.directives import Directive, read_directives
from scoplens.syntax.text import Text, text_of
from scoplens.toolchain.compiling import optimization_record
from scoplens.toolchain.record import RecordedRemark, read_record
from scoplens.toolchain.ways import first_way
from scoplens.workspace import TranslationUnit

_PASSES = ("loop-vectorize", "loop-unroll", "loop-idiom")
_LEVELS = ("-O2", "-O3", "-Os")
_FIRST_SENTENCE = re.compile(r"(?:loop not vectorized: )?(.*?)(?:\.?$|\. |\n)")


@dataclass(frozen=True, slots=True)
class _CopyOutcome:
    """For one copy of a loop. Inlining and loop versioning make several."""

    code: Code
    position: Position | None
    function: str
    deed: str
    reasons: tuple[RecordedRemark, ...] = ()


def clang_remarks(unit: TranslationUnit, loops: Sequence[LoopReport]) -> tuple[Remark, ...]:
    """Runs the optimizer, which takes as long as a build. All the remarks are quiet."""
    unit = first_way(unit)
    asked = [flag for flag in unit.options.flags if flag.startswith("-O")]
    level = asked[-1] if asked and asked[-1] in _LEVELS else "-O3"
    entries = read_record(optimization_record(unit, level, _PASSES))
    text, directives = text_of(unit), read_directives(unit)
    outcomes: dict[Position, list[_CopyOutcome]] = {loop.span.start: [] for loop in loops}
    for outcome in _outcomes(entries):
        if outcome.position and (loop := _loop_at(outcome.position, loops, directives)):
            outcomes[loop.span.start].append(outcome)
    remarks = tuple(
        remark
        for loop in loops
        for remark in _merged(text, loop, outcomes.pop(loop.span.start, []), f"clang {level}")
    )
    report = with_suppressions(text, FileReport(str(unit.source.path), tuple(loops), remarks))
    return tuple(each for each in report.remarks if each.code is not Code.INVALID_SUPPRESSION)


def _outcomes(entries: Iterable[RecordedRemark]) -> Iterator[_CopyOutcome]:
    """The vectorizer gives its reasons first, at any place, and then its decision at the loop."""
    reasons: list[RecordedRemark] = []
    for entry in entries:
        deed = None
        match entry.pass_name, entry.name:
            case "loop-vectorize", "Vectorized":
                width, count = map(entry.argument, ("VectorizationFactor", "InterleaveCount"))
                deed = f"vectorized the loop (width {width}, interleave count {count})"
                reasons = []
            case "loop-vectorize", "VectorizationNotBeneficial":
                # This is the decision itself, unless interleaving pays.
                deed, reasons = _not_vectorized([entry]), [entry]
            case "loop-vectorize", "MissedDetails":
                deed = _not_vectorized(reasons)
            case "loop-vectorize", _ if entry.kind.startswith("Analysis"):
                if not entry.name.startswith("Interleav"):
                    reasons.append(entry)
                continue
            case "loop-unroll", "FullyUnrolled":
                deed = "unrolled the loop completely"
            case "loop-idiom", _ if callee := entry.argument("NewFunction"):
                deed = f"replaced a store in the loop with '{callee.split('.')[1]}'"
        if deed:
            code = Code(f"clang-{entry.pass_name}")
            yield _CopyOutcome(code, entry.position, entry.function, deed, tuple(reasons))
        reasons = []


def _not_vectorized(reasons: Sequence[RecordedRemark]) -> str:
    # The vague reason mostly repeats the one before it.
    telling = [each for each in reasons if each.name != "CantVectorizeInstruction"]
    said = "; ".join(dict.fromkeys(map(_reason, telling or reasons)))
    return f"did not vectorize the loop: {said}" if said else "did not vectorize the loop"


def _reason(entry: RecordedRemark) -> str:
    """Without the advice on LLVM's own options that often follows."""
    found = _FIRST_SENTENCE.match(entry.message)
    assert found
    return found[1]


def _loop_at(
    position: Position, loops: Sequence[LoopReport], directives: Sequence[Directive]
) -> LoopReport | None:
    """clang locates an OpenMP loop at its directive."""
    for directive in directives:
        if position in directive.span and (statement := directive.statement):
            return next((loop for loop in loops if loop.span.start in statement), None)
    return next((loop for loop in reversed(loops) if position in loop.span), None)


def _merged(
    text: Text, loop: LoopReport, outcomes: Sequence[_CopyOutcome], compiler: str
) -> Iterator[Remark]:
    # The vectorizer's own loops, for the body and for the remainder, are often unrolled later.
    reached = {each.function for each in outcomes if each.code is Code.CLANG_LOOP_VECTORIZE}
    alike: dict[str, list[_CopyOutcome]] = {}
    for each in outcomes:
        if each.code is not Code.CLANG_LOOP_UNROLL or each.function not in reached:
            alike.setdefault(each.deed, []).append(each)
    hosts = {deed: {_host(each, loop) for each in copies} for deed, copies in alike.items()}
    differs = len(set(map(frozenset, hosts.values()))) > 1
    for deed, (first, *_) in alike.items():
        where = ""
        if differs and loop.function not in hosts[deed]:
            where = f"Inlined into {', '.join(map(repr, sorted(hosts[deed])))}, "
        elif any(
            other != deed and copies[0].code is first.code and hosts[other] & hosts[deed]
            for other, copies in alike.items()
        ):
            where = "In one of its copies, "
        related = dict.fromkeys(
            Related(text.postfix_span(reason.position), _reason(reason))
            for reason in first.reasons
            if reason.position and reason.position != first.position
        )
        yield Remark(
            first.code,
            text.header_span(loop.span.start),
            f"{where}{compiler} {deed}.",
            related=tuple(related),
            loop=loop.span.start,
            quiet=True,
        )


def _host(outcome: _CopyOutcome, loop: LoopReport) -> str:
    """An OpenMP region is a function `f.omp_outlined`, or in older versions `.omp_outlined.`."""
    return outcome.function.partition(".")[0] or loop.function
