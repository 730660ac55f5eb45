"""One report on a file that is compiled in several ways, with each loop's weakest verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from scoplens.results.inputs import Options
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, FileReport, LoopReport, Related, Remark, Verdict

_WEAKEST_FIRST = (Verdict.SEQUENTIAL, Verdict.UNKNOWN, Verdict.CONDITIONAL, Verdict.PARALLEL)
_STATE_TERMS = (Code.PARALLEL_LOOP, Code.MAY_ALIAS, Code.ASSUMPTION, Code.SCOP)
"""These would mislead if they came from a way in which the loop has a stronger verdict."""

Reports = Mapping[Options, FileReport]


def united(reports: Reports) -> FileReport:
    """A way that fails in the includer's own text is left out, as that file's report says so."""
    usable = {way: report for way, report in reports.items() if report.compiles}
    for way, report in reports.items():
        if not report.compiles and (not usable or any(map(_is_own_error, report.remarks))):
            return replace(report, remarks=tuple(_placed(each, way) for each in report.remarks))
    if len(usable) == 1:
        return next(iter(usable.values()))
    loops = [_weakest(versions) for versions in _versions(list(usable.values()))]
    repairs = {e.directive: e for report in reversed(usable.values()) for e in report.repairs}
    return replace(
        next(iter(usable.values())),
        loops=tuple(sorted(loops, key=lambda loop: loop.span.start)),
        remarks=tuple(sorted(_remarks(usable, loops), key=lambda e: (e.span.start, e.code))),
        repairs=tuple(repairs[directive] for directive in sorted(repairs)),
    )


def _is_own_error(error: Remark) -> bool:
    return not (error.related and error.related[0].path and error.span.start == Position(1, 1))


def _versions(reports: Sequence[FileReport]) -> list[list[LoopReport]]:
    """Each loop, as each way has it. All the loops of one macro have the same span."""
    versions: dict[tuple[Span, int], list[LoopReport]] = {}
    for report in reports:
        seen = Counter[Span]()
        for loop in report.loops:
            seen[loop.span] += 1
            versions.setdefault((loop.span, seen[loop.span]), []).append(loop)
    return list(versions.values())


def _weakest(versions: Sequence[LoopReport]) -> LoopReport:
    loop = min(versions, key=lambda each: _WEAKEST_FIRST.index(each.verdict))
    if loop.verdict not in (Verdict.PARALLEL, Verdict.CONDITIONAL):
        return loop
    ordered = (loop, *versions)
    conditions = {each.text: each for version in ordered for each in version.conditions}
    private = {each.name: each for version in ordered for each in version.private}
    reductions = {
        (each.name, each.operator): each
        for each in sorted((r for e in ordered for r in e.reductions), key=lambda r: r.reassociates)
    }
    whole = replace(
        loop,
        conditions=tuple(conditions.values()),
        private=tuple(private.values()),
        reductions=tuple(reductions.values()),
    )
    needs = [each for each in whole.stated_conditions if each not in loop.stated_conditions]
    needs += (f"'{each.name}' is private" for each in whole.private[len(loop.private) :])
    known = {(each.name, each.operator, each.reassociates) for each in loop.reductions}
    needs += (
        f"'{each.name}' is a{' floating-point' if each.reassociates else ''} reduction"
        for each in whole.reductions
        if (each.name, each.operator, each.reassociates) not in known
    )
    if not needs:
        return whole
    others = f"Other inclusions of the file need that {', and that '.join(needs)}."
    return replace(whole, summary=f"{loop.summary} {others}")


def _remarks(reports: Reports, loops: Sequence[LoopReport]) -> Iterator[Remark]:
    """At each place, those of a code come from one way, which they name unless all ways agree."""
    weakest = {loop.span.start: loop for loop in loops}
    found: dict[tuple[Position, Code], dict[Options, list[Remark]]] = {}
    for way, report in reports.items():
        verdicts = {loop.span.start: loop.verdict for loop in report.loops}
        for remark in report.remarks:
            at = remark.loop
            is_stronger = at in verdicts and verdicts[at] is not weakest[at].verdict
            if not (is_stronger and remark.code in _STATE_TERMS):
                by_way = found.setdefault((remark.span.start, remark.code), {})
                by_way.setdefault(way, []).append(remark)
    for (start, code), by_way in found.items():
        way, remarks = next(iter(by_way.items()))
        at = remarks[0].loop
        having = [e for e in reports.values() if any(loop.span.start == at for loop in e.loops)]
        is_shared = len(by_way) >= len(having)
        if code is Code.TRANSFORM_AVAILABLE and not is_shared:
            continue
        if code is Code.UNVERIFIED_DIRECTIVE and (start, Code.DATA_RACE) in found:
            continue
        for remark in remarks:
            if code is Code.PARALLEL_LOOP and at in weakest:
                yield replace(remark, message=weakest[at].summary)
            else:
                yield remark if is_shared else _placed(remark, way)


def _placed(remark: Remark, way: Options) -> Remark:
    places = (
        Related(Span.at(Position(each.line, 1)), "as it is included here", str(each.path))
        for each in reversed(way.inclusions)
    )
    return replace(remark, related=(*remark.related, *places))
