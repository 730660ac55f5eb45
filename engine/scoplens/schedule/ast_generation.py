"""Finds the loops, bounds and conditions that carry a plan out.

Each loop's variable becomes a parameter for what lies inside it. A loop may run over more values
than it needs, since each statement tests for whatever the loops around it do not imply.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import islpy as isl

from scoplens.schedule import schedule_tree
from scoplens.schedule.bounds import Arithmetic, Interval, inequalities
from scoplens.schedule.expressions import AstExpression, AstOperation, AstSum, compare
from scoplens.schedule.loop_ast import (
    AstNode,
    Copy,
    Declare,
    Do,
    For,
    If,
    Let,
    LocalArray,
    LocalElement,
    LoopAst,
    NewVariable,
    Threads,
    collapsed,
    hoisted,
    joined,
    without_unused,
)
from scoplens.schedule.regions import Affine, Region, RegionStatement, UnsuitableError
from scoplens.schedule.relations import multiples, points, values
from scoplens.schedule.schedule_tree import (
    PartialSchedule,
    ScheduleTree,
    Tile,
    Tunable,
    statements_in,
)
from scoplens.schedule.storage import Home
from scoplens.scop.affinator import union

_Generated = tuple[AstNode, ...]
_ONE = AstSum.of(1)


@dataclass(frozen=True, slots=True)
class _LoopScope:
    pieces: Mapping[int, isl.Set]
    """The instances of each statement that are left."""
    context: isl.Set
    loops: tuple[tuple[PartialSchedule, AstSum], ...] = ()
    stored: tuple[tuple[LocalArray, tuple[Tile, ...]], ...] = ()
    ends: Mapping[str, AstSum] = field(default_factory=dict)
    """The ends of the blocks that are known to be full."""
    copy: tuple[LocalArray, bool] | None = None

    def knowing(self, known: isl.Set) -> _LoopScope:
        return replace(self, context=self.context.intersect(known))

    def where(self, tests: Callable[[int], Sequence[AstOperation]]) -> _LoopScope:
        pieces = {n: s.intersect(points(s.n_dim(), *tests(n))) for n, s in self.pieces.items()}
        return replace(self, pieces=pieces)

    def at(self, functions: PartialSchedule, symbol: str) -> _LoopScope:
        return self.where(lambda number: [compare(functions[number].of(), "==", symbol)])


def generate(
    region: Region, plan: ScheduleTree, homes: Mapping[ScheduleTree, list[Home]]
) -> LoopAst:
    generator = _Generator(region, homes)
    pieces = {each.number: each.domain for each in region.statements}
    body = without_unused(generator.code(plan, _LoopScope(pieces, values(*region.context))))
    sizes = {symbol: size for size, symbol in generator.sizes.items()}
    return LoopAst(body, sizes, generator.arithmetic.bits)


def _for(variable: NewVariable, start: AstExpression, end: AstExpression, body: _Generated) -> For:
    return For(variable, start, "<", end, _ONE, body)


def _not_negative(sums: Iterable[AstSum]) -> isl.Set:
    return values(*(compare(each, ">=", 0) for each in sums))


def _offset_name(counter: str) -> str:
    return f"d{counter}" if len(counter) == 1 else f"{counter}_offset"


class _Generator:
    def __init__(self, region: Region, homes: Mapping[ScheduleTree, list[Home]]) -> None:
        self.arithmetic = Arithmetic()
        self.sizes: dict[Tunable, str] = {}
        self._statements = {each.number: each for each in region.statements}
        self._is_repeated = region.is_repeated
        self._homes = homes
        self._symbols = (f"v{number}" for number in count())

    def code(self, plan: ScheduleTree, scope: _LoopScope) -> _Generated:
        scope = replace(scope, pieces={n: scope.pieces[n] for n in statements_in(plan)})
        if all(each.intersect_params(scope.context).is_empty() for each in scope.pieces.values()):
            return ()
        declared = []
        for home in () if scope.copy else self._homes.get(plan, ()):
            users = (self._statements[number] for number in scope.pieces)
            user = next(each for each in users if home.temporary in each.temporaries)
            declared.append(
                (LocalArray(home.temporary, user, self._extents(home.tiles)), home.tiles)
            )
        body = self._node(plan, replace(scope, stored=(*scope.stored, *declared)))
        for storage, _ in reversed(declared):
            body = (Declare(storage, body),)
        return body

    def _node(self, plan: ScheduleTree, scope: _LoopScope) -> _Generated:
        match plan:
            case schedule_tree.LeafNode():
                return self._run(self._statements[plan.statement], scope)
            case schedule_tree.SequenceNode():
                return joined([each for part in plan.parts for each in self.code(part, scope)])
            case schedule_tree.FilterNode():
                pieces = {n: each.intersect(plan.where[n]) for n, each in scope.pieces.items()}
                return self.code(plan.body, replace(scope, pieces=pieces))
            case schedule_tree.BandNode():
                return self._loop(plan, scope)
            case schedule_tree.Tiles():
                return self._tiles(plan, scope)
            case schedule_tree.Wavefront():
                return self._wavefront(plan, scope)
            case schedule_tree.Full():
                return self._full(plan, scope)
            case schedule_tree.Local():
                return self._local(plan, scope)

    def _size(self, tile: Tile) -> AstSum:
        symbol = self.sizes.setdefault(tile.size, f"s{len(self.sizes)}")
        return self.arithmetic.bind(symbol, AstSum({}, tile.size.value))

    def _extents(self, tiles: Sequence[Tile]) -> tuple[AstSum, ...]:
        return tuple(map(self._size, tiles))

    def _used(self, value: AstSum, scope: _LoopScope) -> AstSum:
        for end, full in scope.ends.items():
            value += (full - AstSum.of(end)) * value.terms.get(end, 0)
        return self.arithmetic.used(value)

    def _shadow(self, functions: PartialSchedule, symbol: str, scope: _LoopScope) -> isl.Set:
        """The values that the functions take, as those of a new parameter."""
        pieces = scope.at(functions, symbol).pieces
        live = (e for e in pieces.values() if not e.intersect_params(scope.context).is_empty())
        return union([each.params() for each in live])

    def _interval(self, functions: PartialSchedule, symbol: str, scope: _LoopScope) -> Interval:
        return self.arithmetic.interval(
            self._shadow(functions, symbol, scope), symbol, scope.context
        )

    def _loop(self, plan: schedule_tree.BandNode, scope: _LoopScope) -> _Generated:
        symbol, axis = next(self._symbols), plan.axis
        interval = self._interval(plan.values, symbol, scope)
        stride = abs(axis.step) if axis else 1
        start, end = interval.start, interval.end
        self.arithmetic.bind(symbol, start - stride, end + stride)
        inner = scope.at(plan.values, symbol)
        inner = inner.knowing(_not_negative((*interval.lower, *interval.upper)))
        length = self._length_from_zero(plan, interval, scope) if stride == 1 else None
        offset = NewVariable(next(self._symbols), _offset_name(axis.name if axis else "row"))
        value = (
            start + self.arithmetic.bind(offset.symbol, end - start)
            if length
            else AstSum.of(symbol)
        )
        inner = replace(inner, loops=(*scope.loops, (plan.values, value)))
        first = end - 1 if plan.descends else start
        if stride > 1:
            inner = self._strided(inner, symbol, first, stride)
        variable = (
            NewVariable(symbol, axis.name, axis.depth) if axis else NewVariable(symbol, "diagonal")
        )
        body = self.code(plan.body, inner)
        if length:
            body = (Let(variable, self.arithmetic.used(value), body),)
            found = _for(offset, AstSum(), length, body)
            return hoisted(replace(found, is_parallel=plan.is_parallel, lanes=plan.lanes))
        if end - start == _ONE:
            return (Let(variable, self._used(start, scope), body),)
        step = AstSum.of(-stride if plan.descends else stride)
        comparison, bound = (">=", start) if plan.descends else ("<", end)
        if comparison == "<" and end.constant == 1 and end.terms:
            comparison, bound = "<=", end - 1
        ends = self._used(first, scope), comparison, self._used(bound, scope)
        threads = self._threads(plan.values, scope, False) if plan.threads else None
        found = For(variable, *ends, step, body, plan.is_parallel, threads, plan.lanes)
        return hoisted(collapsed(found))

    def _length_from_zero(
        self, plan: schedule_tree.BandNode, interval: Interval, scope: _LoopScope
    ) -> AstSum | None:
        """For a loop that is best counted from zero.

        Only then do compilers keep a block in registers. And clang counts a `simd` loop with any
        other start in an unsigned type, which turns its loads into gathers.
        """
        length = self._used(interval.end - interval.start, scope)
        is_size = length in map(AstSum.of, self.sizes.values())
        is_wanted = is_size or (plan.lanes and interval.start.terms)
        return (
            length if is_wanted and length != _ONE and not (plan.descends or plan.threads) else None
        )

    def _strided(self, scope: _LoopScope, symbol: str, first: AstSum, stride: int) -> _LoopScope:
        if all(isinstance(each, str) for each in first.terms):
            aligned = multiples(AstSum.of(symbol), first, stride)
            found = (each.params().intersect(scope.context) for each in scope.pieces.values())
            if all(each.is_subset(aligned) for each in found):
                return scope.knowing(aligned)
        raise UnsuitableError("a loop with a stride would start at a different place")

    def _threads(self, functions: PartialSchedule, scope: _LoopScope, is_coarse: bool) -> Threads:
        live = [
            n for n, s in scope.pieces.items() if not s.intersect_params(scope.context).is_empty()
        ]
        hottest = max(map(self._statements.__getitem__, live), key=lambda each: len(each.axes))
        own = replace(scope, pieces={hottest.number: scope.pieces[hottest.number]})
        known = self._counters(hottest, scope)
        lengths, symbol = [], next(self._symbols)
        for axis in (each for each in hottest.axes if known[each.depth] is None):
            interval = self._interval({hottest.number: hottest.counter(axis)}, symbol, own)
            length = interval.end - interval.start
            lengths.append(
                self.arithmetic.used(length - length.constant if length.terms else length)
            )
        domain = own.pieces[hottest.number]
        moving = functions[hottest.number].dimensions
        is_uneven = any(
            sum(each.involves_dims(isl.dim_type.set, n, 1) for n in range(len(hottest.axes))) > 1
            and any(each.involves_dims(isl.dim_type.set, n, 1) for n in moving)
            for convex in domain.remove_divs().get_basic_sets()
            for each in convex.get_constraints()
        )
        alike = (self._statements[n] for n in live if self._statements[n].axes == hottest.axes)
        is_repeated = self._is_repeated or bool(scope.loops)
        operations = sum(each.operations + len(each.uses) for each in alike)
        return Threads(tuple(lengths), operations, (), is_repeated, is_uneven, is_coarse)

    def _tile(
        self, tile: Tile, interval: Interval, scope: _LoopScope
    ) -> tuple[_LoopScope, NewVariable, AstSum]:
        """What is known inside the tile, and the declaration of its end."""
        size, origin = self._size(tile), AstSum.of(tile.origin)
        self.arithmetic.bind(tile.origin, interval.start, interval.end + size)
        end = self.arithmetic.extreme("min", [origin + size, interval.end])
        last = self.arithmetic.bind(tile.end, end) - 1
        bounds = (e + (last - origin) * e.terms[tile.origin] for e in interval.upper)
        inner = scope.where(tile.holds)
        inner = inner.knowing(_not_negative((*interval.lower, *bounds, last - origin)))
        wish = f"{self._origin(tile).wish if tile.is_block else tile.counter}_end"
        return inner, NewVariable(tile.end, wish), end

    def _origin(self, tile: Tile) -> NewVariable:
        name = tile.counter
        short, long = (f"{name}b", "block") if tile.is_block else (name * 2, "tile")
        return NewVariable(tile.origin, short if len(name) == 1 else f"{name}_{long}")

    def _tiles(self, plan: schedule_tree.Tiles, scope: _LoopScope) -> _Generated:
        tile = plan.tile
        interval = self._interval(tile.values, tile.origin, scope)
        inner, end, value = self._tile(tile, interval, scope)
        body = (Let(end, value, self.code(plan.body, inner)),)
        start, stop = self._used(interval.start, scope), self._used(interval.end, scope)
        found = For(self._origin(tile), start, "<", stop, self._size(tile), body)
        threads = self._threads(tile.values, scope, not tile.is_block) if plan.threads else None
        if threads and len(threads.work) <= 2 and not threads.is_uneven:
            # Such tiles are too light to be handed out one by one.
            threads = replace(threads, is_coarse=False)
        return hoisted(collapsed(replace(found, is_parallel=plan.is_parallel, threads=threads)))

    def _wavefront(self, plan: schedule_tree.Wavefront, scope: _LoopScope) -> _Generated:
        arithmetic, tiles = self.arithmetic, (plan.first, plan.second)
        threads = self._threads(plan.first.values, scope, is_coarse=True)
        wave, index = (NewVariable(next(self._symbols), wish) for wish in ("wave", "tile"))
        counts = [NewVariable(next(self._symbols), f"{each.counter}_tiles") for each in tiles]
        intervals = [self._interval(each.values, each.origin, scope) for each in tiles]
        offsets = (
            AstSum.of(index.symbol),
            AstOperation.of("()", AstSum.of(wave.symbol) - index.symbol),
        )
        outer: list[tuple[NewVariable, AstExpression]] = []
        inner: list[tuple[NewVariable, AstExpression]] = []
        lengths = []
        for tile, interval, total, offset in zip(tiles, intervals, counts, offsets, strict=True):
            size = self._size(tile)
            lengths.append(interval.end - interval.start + size - 1)
            rounded_up = AstOperation.of("()", arithmetic.used(lengths[-1]))
            outer.append((total, AstOperation.of("/", rounded_up, size)))
            scope, end, stop = self._tile(tile, interval, scope)
            origin = AstOperation.of("*", offset, size)
            if arithmetic.used(interval.start) != AstSum():
                origin = AstOperation.of("+", interval.start, origin)
            inner += [(self._origin(tile), origin), (end, stop)]
        if plan.corner:
            least = arithmetic.extreme("min", [AstSum.of(each.origin) for each in tiles])
            arithmetic.bind(plan.corner, least)
            inner.append((NewVariable(plan.corner, "corner"), least))
            scope = scope.knowing(values(*plan.known))
        arithmetic.bind(wave.symbol, AstSum(dict.fromkeys(lengths, 2)))
        for each in lengths:
            arithmetic.size(each * 4)
        body = self.code(plan.body, scope)
        for variable, value in reversed(inner):
            body = (Let(variable, value, body),)
        rows, columns = (each.symbol for each in counts)
        after = AstSum.of(wave.symbol) + 1
        ends = AstOperation.of("max", 0, after - columns), AstOperation.of("min", rows, after)
        several = compare(rows, ">", 1), compare(columns, ">", 1)
        threads = replace(threads, conditions=several, is_wave=True)
        body = (replace(_for(index, *ends, body), is_parallel=True, threads=threads),)
        body = (_for(wave, AstSum(), AstSum.of(rows) + columns - 1, body),)
        for variable, value in reversed(outer):
            body = (Let(variable, value, body),)
        return body

    def _full(self, plan: schedule_tree.Full, scope: _LoopScope) -> _Generated:
        ends = {each.end: AstSum.of(each.origin) + self._size(each) for each in plan.blocks}
        corners = list(self._corners((*plan.blocks, *plan.others), scope))
        whole = scope.knowing(_not_negative(corners))
        are_full = (compare(end, "==", self.arithmetic.used(full)) for end, full in ends.items())
        conditions = (*are_full, *self.arithmetic.conditions(whole.context, scope.context))
        partial = self.code(plan.partial, scope)
        body = self.code(plan.whole, replace(whole, ends={**scope.ends, **ends}))
        return (If(conditions, body, partial),) if body else partial

    def _corners(self, tiles: Sequence[Tile], scope: _LoopScope) -> Iterator[AstSum]:
        """Sums that are not negative where the statements fill these tiles."""
        symbols = [next(self._symbols) for _ in tiles]
        for number, piece in scope.pieces.items():
            placed = (
                compare(t.values[number].of(), "==", s) for t, s in zip(tiles, symbols, strict=True)
            )
            shadow = piece.intersect(points(piece.n_dim(), *placed)).params()
            for each in inequalities(shadow.gist(scope.context).remove_divs().simple_hull()):
                for tile, symbol in zip(tiles, symbols, strict=True):
                    factor = each.terms.get(symbol, 0)
                    worst = AstSum.of(tile.origin) if factor > 0 else AstSum.of(tile.end) - 1
                    each += (worst - AstSum.of(symbol)) * factor
                yield each

    def _local(self, plan: schedule_tree.Local, scope: _LoopScope) -> _Generated:
        statement = self._statements[plan.statement]
        storage = LocalArray(plan.use, statement, self._extents(plan.tiles))
        inner = replace(scope, stored=(*scope.stored, (storage, plan.tiles)))
        sweep: ScheduleTree = schedule_tree.LeafNode(plan.statement)
        for tile in reversed(plan.tiles):
            axis = statement.axes[tile.values[plan.statement].dimensions[0]]
            sweep = schedule_tree.BandNode({plan.statement: statement.counter(axis)}, axis, sweep)
        before = self.code(sweep, replace(inner, copy=(storage, True)))
        body = self.code(plan.body, inner)
        after = self.code(sweep, replace(inner, copy=(storage, False))) if plan.use.writes else ()
        return (Declare(storage, joined([*before, *body, *after])),)

    def _counters(self, statement: RegionStatement, scope: _LoopScope) -> list[AstSum | None]:
        known: list[AstSum | None] = [None] * len(statement.axes)
        for _ in scope.loops:
            for functions, value in scope.loops:
                function = functions[statement.number]
                open_ = [n for n in function.dimensions if known[n] is None]
                if len(open_) == 1 and abs(factor := function.factors[open_[0]]) == 1:
                    known[open_[0]] = (value - _evaluated(function, known)) * factor
        return known

    def _run(self, statement: RegionStatement, scope: _LoopScope) -> _Generated:
        known = self._counters(statement, scope)
        if None in known and not scope.copy:
            raise UnsuitableError("its new loops do not settle one of its counters")
        cells = {
            storage: LocalElement(
                storage, tuple(self._index(tile, statement, known) for tile in tiles)
            )
            for storage, tiles in scope.stored
            if storage.holds in statement.temporaries or storage.statement is statement
        }
        copy = Copy(cells.pop(scope.copy[0]), scope.copy[1]) if scope.copy else None
        if copy:
            cells = {
                each: cell for each, cell in cells.items() if each.holds in statement.temporaries
            }
        counters = tuple(None if each is None else self.arithmetic.used(each) for each in known)
        body = (Do(statement, counters, tuple(cells.values()), copy),)
        conditions = self.arithmetic.conditions(
            scope.pieces[statement.number].params(), scope.context
        )
        return (If(tuple(conditions), body),) if conditions else body

    def _index(
        self, tile: Tile, statement: RegionStatement, known: list[AstSum | None]
    ) -> AstSum | None:
        function = tile.values[statement.number]
        if any(known[dimension] is None for dimension in function.dimensions):
            return None
        return self.arithmetic.used(_evaluated(function, known) - AstSum.of(tile.origin))


def _evaluated(function: Affine, counters: Sequence[AstSum | None]) -> AstSum:
    """Without the counters that are not known."""
    total = AstSum({}, function.constant)
    for factor, counter in zip(function.factors, counters, strict=True):
        total += (counter or AstSum()) * factor
    return total
