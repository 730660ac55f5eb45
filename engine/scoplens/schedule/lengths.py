"""The tests that a new order's loops are long enough for it to pay.

    for (j = 0; j < n; j++) for (i = 0; i < m; i++) a[i * n + j] *= 2;

With `j` innermost this is many times as fast for most `n`, and three times as slow for 1.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from scoplens.results.conditions import Comparison, Condition, Sum
from scoplens.schedule.bounds import inequalities
from scoplens.schedule.decisions import Length
from scoplens.schedule.dependences import Group
from scoplens.schedule.expressions import AstSum, compare
from scoplens.schedule.regions import Region, RegionStatement
from scoplens.schedule.relations import points, values
from scoplens.schedule.strides import spans

_HEAVY_SHARE = 4
"""A statement with less than this fraction of the heaviest one's work may run a little slower."""


def that_matter(region: Region, lengths: Iterable[Length]) -> tuple[Length, ...]:
    weights = {each.number: Group((each,), ()).weight for each in region.statements}
    most = max(weights.values())
    return tuple(each for each in lengths if weights[each.statement] * _HEAVY_SHARE >= most)


def length_tests(region: Region, lengths: Iterable[Length]) -> list[Condition]:
    """They may be evaluated once the region's own conditions hold."""
    statements = {each.number: each for each in region.statements}
    least: dict[Sum, int] = {}
    for each in lengths:
        for excess in _excesses(region, statements[each.statement], each):
            side = _sum(excess, region.parameters)
            least[side] = max(least.get(side, -excess.constant), -excess.constant)
    tests = (Comparison(side, ">=", Sum.of(number)) for side, number in least.items())
    return [Condition("distance", each, "its loops are long enough") for each in tests]


def _excesses(region: Region, statement: RegionStatement, length: Length) -> Iterator[AstSum]:
    """Sums that are not negative where the loop gets that long."""
    depth, step = length.axis.depth, abs(length.axis.step)
    reached = points(len(statement.axes), compare(f"i{depth}", ">=", (length.trips - 1) * step))
    context = values(*region.context).intersect(statement.domain.params())
    wanted = spans(statement.domain, depth).intersect(reached).params().intersect(context)
    if wanted.is_empty():
        yield AstSum({}, -1)
    else:
        simplified = wanted.remove_divs().gist(context).remove_divs()
        yield from inequalities(simplified.simple_hull())


def _sum(value: AstSum, parameters: Mapping[str, Sum]) -> Sum:
    """Without its constant."""
    return Sum(
        tuple(
            replace(term, coefficient=term.coefficient * value.terms[name])
            for name in value.symbols
            for term in parameters[name].terms
        )
    )
