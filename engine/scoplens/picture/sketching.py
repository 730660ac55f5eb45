"""Puts together the part of a loop's iteration space that is drawn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import islpy as isl

from scoplens.analysis.findings import Judgement
from scoplens.evolution.trace import Access, Event, Loop, Obstacle
from scoplens.picture.arrows import arrows, evidence_of
from scoplens.picture.cells import INNER, LANE, OUTER, SIDE, Cells, memories
from scoplens.picture.samples import Sample, sample
from scoplens.picture.spaces import Activity, Arrow, Dot, Lane, Placement, Space, Ticks
from scoplens.picture.tiles import Tiling
from scoplens.picture.windows import among, chosen, in_order, listed_points, ticks, values_of
from scoplens.results.reports import Verdict
from scoplens.schedule.transforms import Transform
from scoplens.scop.affinator import union
from scoplens.scop.constraints import (
    any_of,
    variable,
)
from scoplens.scop.quota import quota
from scoplens.scop.wording import listed, quoted

_OPERATIONS = 4_000_000
_ROWS = (10, 8, 4, 3, 3)
"""The iterations of the loop that are drawn, by the number of lanes."""
_COLUMNS = 10
_FEW = 3
_MOST_ARROWS = 200


class UndrawableError(Exception):
    """Why there is no picture: a clause in lower case, without a full stop."""


def sketch(nest: Sequence[Judgement], transform: Transform | None) -> Space:
    """`nest` has the loop and then those inside it. May raise `TooComplexError`."""
    if not nest or nest[0].scop is None:
        raise UndrawableError("the loop could not be modelled")
    with quota(_OPERATIONS):
        return _Sketcher(Cells(nest[0].scop.fork(), nest), nest[0]).space(transform)


class _Sketcher:
    def __init__(self, cells: Cells, judgement: Judgement) -> None:
        self._cells = cells
        self._scop = cells.scop
        self._judgement = judgement
        self._shared = memories(cells)
        self._rows = _ROWS[len(cells.lanes)]
        self._work = {
            e: self._scop.domains.of(e) for e in self._scop.loop.events() if self._is_work(e)
        }

    def space(self, transform: Transform | None) -> Space:
        cells, witness = self._cells, self._judgement.witness
        evidence = evidence_of(cells, self._shared, witness) if witness else None
        rows = self._rows - (len(cells.lanes) == 1)  # A triangle needs one row more than it has.
        values = sample(
            cells,
            (rows, _COLUMNS - 3),
            [evidence.pairs.params()] if evidence else [],
            (domain.may.params() for domain in dict.fromkeys(self._work.values())),
        )
        if values is None:
            raise UndrawableError("no values of its parameters were found")
        proof = evidence.arrow(cells, values) if evidence else None
        possible, sure = self._busy_cells(values)
        everything = self._iterations(values, possible)
        if everything.is_empty():
            raise UndrawableError("the loop completes no iteration")
        outer, inner, window = self._window(everything, [proof.source, proof.sink] if proof else [])
        dots = {
            Dot(*point): work
            for work, points in (
                (Activity.NONE, window),
                (Activity.POSSIBLE, possible),
                (Activity.SURE, sure),
            )
            for point in listed_points(points.intersect(window))
        }
        found = arrows(cells, values, self._shared, window)
        drawn = _with_witness(found[:_MOST_ARROWS], proof, dots)
        tiling = Tiling(cells, transform, dots) if transform else None
        patches = tiling.patches() if tiling else ()
        notes = (*self._notes(values, len(found)), *(tiling.notes() if tiling else ()))
        lanes = tuple(Lane(cells.counter(each), each.site.position.line) for each in cells.lanes)
        counter = cells.counter(self._scop.loop)
        return Space(counter, lanes, outer, inner, dots, drawn, patches, notes)

    def _is_work(self, event: Event) -> bool:
        """Stepping a counter, or setting a variable that is private to the iteration, is not."""
        if not isinstance(event, Access):
            return isinstance(event, Obstacle)
        is_shared = any(event in memory.relations for memory in self._shared)
        return event.writes and (is_shared or not event.variable)

    def _busy_cells(self, values: Sample) -> tuple[isl.Set, isl.Set]:
        """Those in which there may be work, and those in which there surely is."""
        nothing = self._scop.affinator.formula().to_set(["a", "b", "c", "d"], any_of())
        may, must = [nothing], [nothing]
        for event, domain in self._work.items():
            assert event.loop
            placing = self._cells.placing(event.loop, self._cells.order[event])
            may.append(values.points(domain.may).apply(placing))
            must.append(values.points(domain.must).apply(placing))
        return union(may).coalesce(), union(must).coalesce()

    def _iterations(self, values: Sample, busy: isl.Set) -> isl.Set:
        """The cells that get a dot."""
        cells, scop = self._cells, self._scop
        found = busy
        for loop in cells.lanes or [scop.loop]:
            placing = cells.placing(loop, cells.order.get(loop, 0))
            found = found.union(values.points(scop.domains.complete(loop).may).apply(placing))
        return found.subtract(union([self._skipped(values, e) for e in (scop.loop, *cells.lanes)]))

    def _skipped(self, values: Sample, loop: Loop) -> isl.Set:
        """With `i += step`, the model also has the values between those of the counter."""
        scop, formula = self._scop, self._scop.affinator.formula()
        stepping, dimensions = scop.domains.stepping(loop), scop.domains.dimensions(loop)
        skips = any_of()
        if stepping.stride is None and scop.domains.has_known_start(loop):
            step, start = abs(values.value(stepping.step)), formula.expression(stepping.start)
            rest = variable(dimensions[-1]) - start - formula.unknown() * step
            skips = rest.between(1, step - 1)
        skipped = values.points(formula.to_set(dimensions, skips))
        if loop is scop.loop:
            return skipped.add_dims(isl.dim_type.set, 3)
        return skipped.apply(self._cells.placing(loop, self._cells.order[loop]))

    def _window(self, everything: isl.Set, kept: Sequence[Dot]) -> tuple[Ticks, Ticks, isl.Set]:
        line, sign = values_of(everything, OUTER), self._cells.sign(self._scop.loop)
        # With `for (i = first; i < first + 32; i++)` inside, each row needs columns of its own.
        for count in range(self._rows, _FEW - 1, -1):
            starts = (None, *(each.outer for each in kept))
            rows, _ = chosen((in_order(line, sign, start) for start in starts), count)
            in_rows = among(everything, OUTER, rows)
            inside = among(in_rows, SIDE, [Placement.INSIDE])
            columns, length = chosen(self._runs(inside, rows, kept), _COLUMNS)
            if length >= _FEW:
                break
        window = in_rows.subtract(inside).union(among(inside, INNER, columns or [0]))
        return ticks(line, rows)[::sign], ticks(values_of(inside, INNER), columns), window

    def _runs(
        self, inside: isl.Set, rows: set[int], kept: Sequence[Dot]
    ) -> Iterator[Iterator[int]]:
        """The inner counter's values in each row: from its start, and from each kept cell."""
        for row, (n, lane) in product(rows, enumerate(self._cells.lanes)):
            line = values_of(among(among(inside, OUTER, [row]), LANE, [n]), INNER)
            starts = (each.inner for each in kept if each[:INNER] == (row, n, Placement.INSIDE))
            yield from (in_order(line, self._cells.sign(lane), start) for start in (None, *starts))

    def _notes(self, values: Sample, arrow_count: int) -> Iterator[str]:
        cells, judgement = self._cells, self._judgement
        if equations := values.equations():
            yield f"Drawn for {listed(equations, most=8)}."
        if judgement.verdict is Verdict.CONDITIONAL:
            yield "The loop's conditions are taken to hold."
        axes = (self._scop.loop, *cells.lanes)
        if hidden := [cells.counter(each) for each in cells.judgements if each not in axes]:
            yield f"A dot holds all iterations over {quoted(hidden)}."
        drawn = (cells.judgements[each] for each in axes)
        if any(each.verdict is Verdict.UNKNOWN or each.trial_witness for each in drawn):
            yield "Not every dependence is known, so arrows may be missing."
        if arrow_count > _MOST_ARROWS:
            yield f"Only the {_MOST_ARROWS} shortest of {arrow_count} arrows are drawn."


def _with_witness(
    found: list[Arrow], proof: Arrow | None, dots: dict[Dot, Activity]
) -> tuple[Arrow, ...]:
    """The witness comes last, to be drawn on top, and takes the place of the arrow under it."""
    if proof is None or proof.source not in dots or proof.sink not in dots:
        return tuple(found)
    under = [each for each in found if (each.source, each.sink) == (proof.source, proof.sink)]
    dependences = dict.fromkeys(d for arrow in (proof, *under) for d in arrow.dependences)
    others = (each for each in found if each not in under)
    return (*others, replace(proof, dependences=tuple(dependences)))
