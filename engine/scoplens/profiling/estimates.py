"""Ranks loops without a profile, by the work that their text suggests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from scoplens.results.conditions import Name, Sum, evaluate
from scoplens.results.places import Position
from scoplens.results.reports import Code, FileReport, LoopReport, Remark, Verdict

_SIZE = 100
"""Stands for every size and trip count that is known only at run time."""
_WORK_A_LINE = 4


def heaviest(reports: Sequence[FileReport]) -> list[tuple[str, LoopReport, Remark]]:
    """Of each nest the heaviest loop with a remark to act on, and that remark. Most work first."""
    found = [(report.path, nest) for report in reports for nest in _nests(report)]
    found.sort(key=lambda each: -each[1][0])
    return [(path, loop, remark) for path, (_, loop, remark) in found]


def _nests(report: FileReport) -> Iterator[tuple[int, LoopReport, Remark]]:
    inner: dict[Position | None, list[LoopReport]] = defaultdict(list)
    for loop in report.loops:
        if loop.parent != loop.span.start and not loop.optimized:
            inner[loop.parent].append(loop)
    leading: dict[Position | None, Remark] = {}
    for remark in sorted(report.remarks, key=lambda each: each.severity == "hint"):
        if not remark.quiet:
            leading.setdefault(remark.loop, remark)

    def work(loop: LoopReport) -> int:
        if known := _value(loop.terms.work):
            return min(known, loop.terms.work_limits[1]) if loop.terms.work_limits else known
        lines = loop.span.end.line - loop.span.start.line + 1
        return _trips(loop) * (_WORK_A_LINE * lines + sum(map(work, inner[loop.span.start])))

    def places(loop: LoopReport, runs: int) -> Iterator[tuple[int, LoopReport, Remark]]:
        remark = leading.get(loop.span.start)
        is_open = loop.verdict is not Verdict.SEQUENTIAL
        if remark and (is_open or remark.code in (Code.TRANSFORM_AVAILABLE, Code.DATA_RACE)):
            yield runs * work(loop), loop, remark
        else:
            for each in inner[loop.span.start]:
                yield from places(each, runs * _trips(loop))

    for loop in inner[None]:
        yield from sorted(places(loop, 1), key=lambda each: -each[0])[:1]


def _trips(loop: LoopReport) -> int:
    return _value(loop.terms.iterations) or _SIZE


def _value(size: Sum | None) -> int | None:
    """None where the names cancel, as in `end - start`."""

    def typical(name: Name) -> int:
        return name.present if name.present is not None else max(name.low, min(_SIZE, name.high))

    value = evaluate(size, typical) if size else None
    return value if value and value > 0 else None
