"""Nests whose outer loops carry dependences: stencils, factorizations, dynamic programming."""

from functools import partial
from itertools import product


def _average(k, element, at):
    """Of some neighbours. Each is read once, so that no dependence hides behind its mirror."""
    around = list(product((-1, 0, 1), repeat=len(at)))
    if k.chance(0.6):
        around = [offsets for offsets in around if sum(map(abs, offsets)) <= 1]
    chosen = sorted(k.shuffled(around)[: k.pick(2, 3, 4, 5)])
    reads = [element(*(i + d for i, d in zip(at, offsets, strict=True))) for offsets in chosen]
    return k.bounded(f"{k.weight()} * ({' + '.join(reads)})")


def _grid(k):
    return [k.size() for _ in range(k.pick(1, 1, 2, 2, 2, 2, 3))]


def in_place_stencil(k):
    shape = _grid(k)
    a = k.array(*shape)
    with k.loop(0, "steps"), k.box(*shape, margin=1) as at:
        k.do(f"{a(*at)} = {_average(k, a, at)};")


def ping_pong_stencil(k):
    shape = _grid(k)
    a, b = k.array(*shape), k.array(*shape)
    with k.loop(0, "steps") as t:
        if k.chance(0.2):
            with k.box(*shape[1:]) as at:
                k.do(f"{a(0, *at)} = {k.array('steps')(t)};")
        with k.box(*shape, margin=1) as at:
            k.do(f"{b(*at)} {k.pick('=', '=', '-=')} {_average(k, a, at)};")
        with k.box(*shape, margin=1) as at:
            k.do(f"{a(*at)} = {b(*at) if k.chance(0.35) else _average(k, b, at)};")


def single_stencil(k):
    """One sweep, which may read what the nest before it wrote."""
    shape = _grid(k)
    a, b = k.array(*shape), k.array(*shape)
    with k.box(*shape, margin=1, any_order=k.chance(0.4)) as at:
        k.do(f"{b(*at)} = {_average(k, a, at)};")


def edge_stencil(k):
    """One sweep over the whole grid, whose neighbours beyond an edge are clamped or periodic."""
    shape = _grid(k)
    a, b = k.array(*shape), k.array(*shape)
    neighbour = partial(a, edges=k.pick("clamped", "periodic"))
    with k.box(*shape, any_order=k.chance(0.6)) as at:
        k.do(f"{b(*at)} = {_average(k, neighbour, at)};")


def line_sweeps(k):
    """A recursive filter or a tridiagonal solve, along each row or each column."""
    n, m = k.size(), k.size()
    across = k.chance(0.6)
    first, second = (k.array(*((m, n) if across else (n, m))) for _ in range(2))
    a, b = (lambda i, j, x=x: x(j, i) if across else x(i, j) for x in (first, second))
    with k.loop(0, n) as i:
        if k.chance(0.5):
            older, old = k.scalar("0"), k.scalar("0")
            with k.loop(0, m, k.pick(1, -1)) as j:
                k.do(f"{b(i, j)} = {k.bounded(f'{a(i, j)} + {k.weight()} * ({old} - {older})')};")
                k.do(f"{older} = {old};")
                k.do(f"{old} = {b(i, j)};")
        else:
            with k.loop(1, m) as j:
                k.update(b(i, j), "-", f"{a(i, j)} * {b(i, j - 1)}")
            with k.loop(0, m - 1, -1) as j:
                k.update(a(i, j), "+", f"{b(i, j)} * {a(i, j + 1)}")


def elimination(k):
    n = k.size()
    a = k.array(n, n)
    with k.loop(0, n) as q, k.loop(q + 1, n) as i:
        if k.chance(0.5):
            factor = k.scalar(k.quotient(a(i, q), a(q, q)))
        else:
            k.do(f"{a(i, q)} = {k.quotient(a(i, q), a(q, q))};")
            factor = a(i, q)
        with k.loop(q + 1, k.pick(n, n, i + 1)) as j:
            k.update(a(i, j), "-", f"{factor} * {a(q, j)}")


def _reduce(k, target, span, term, finish):
    """Takes a sum from an element, in place or through a scalar."""
    total = k.scalar(target()) if k.chance(0.5) else None
    with k.loop(*span) as q:
        k.update(total or target(), "-", term(q))
    if total or finish:
        value = total or target()
        k.do(f"{target()} = {finish(value) if finish else value};")


def factorization(k):
    """LU or Cholesky, a row at a time."""
    n, is_symmetric = k.size(), k.chance(0.5)
    a = k.array(n, n)
    with k.loop(0, n) as i:
        with k.loop(0, i) as j:
            _reduce(
                k,
                lambda: a(i, j),
                (0, j),
                lambda q: f"{a(i, q)} * {a(j, q) if is_symmetric else a(q, j)}",
                lambda value: k.quotient(value, a(j, j)),
            )
        if is_symmetric:
            _reduce(k, lambda: a(i, i), (0, i), lambda q: f"{a(i, q)} * {a(i, q)}", k.root)
        else:
            with k.loop(i, n) as j:
                _reduce(k, lambda: a(i, j), (0, i), lambda q: f"{a(i, q)} * {a(q, j)}", None)


def substitution(k):
    n, step = k.size(), k.pick(1, -1)
    sides = [k.size()] * k.chance(0.6)
    a, x = k.array(n, n), k.array(n, *sides)
    with k.loop(0, n, step) as i, k.box(*sides) as side:
        _reduce(
            k,
            lambda: x(i, *side),
            (0, i) if (step > 0) != k.chance(0.2) else (i + 1, n),
            lambda q: f"{a(i, q)} * {x(q, *side)}",
            k.pick(None, lambda value: k.quotient(value, a(i, i))),
        )


def orthogonalization(k):
    n, m = k.size(), k.size()
    a, basis, r = k.array(m, n), k.array(m, n), k.array(n, n)
    with k.loop(0, n) as q:
        norm = k.scalar("1")
        with k.loop(0, m) as i:
            k.update(norm, "+", f"{a(i, q)} * {a(i, q)}")
        with k.loop(0, m) as i:
            k.do(f"{basis(i, q)} = {k.quotient(a(i, q), norm)};")
        with k.loop(q + 1, n) as j:
            k.do(f"{r(q, j)} = 0;")
            with k.loop(0, m) as i:
                k.update(r(q, j), "+", f"{basis(i, q)} * {a(i, j)}")
            with k.loop(0, m) as i:
                k.update(a(i, j), "-", f"{basis(i, q)} * {r(q, j)}")


def _improve(k, target, value):
    """A maximum hides most changes of order, so some tables are summed instead."""
    value = k.bounded(value)
    match k.pick("branch", "choice", "macro", "sum", "sum"):
        case "branch":
            k.do(f"{target} = {value};", f"{value} > {target}")
        case "choice":
            k.do(f"{target} = {target} < {value} ? {target} : {value};")
        case "macro":
            k.do(f"{target} = MIN({target}, {value});")
        case "sum":
            k.do(f"{target} = {k.bounded(f'{k.weight()} * ({target} + {value})')};")


def shortest_paths(k):
    n = k.size()
    a = k.array(n, n)
    with k.box(n, n, n, any_order=k.chance(0.2)) as (q, i, j):
        _improve(k, a(i, j), f"{a(i, q)} + {a(q, j)}")


def alignment(k):
    n, m = k.size(), k.size()
    table, x, y = k.array(n + 1, m + 1), k.array(n), k.array(m)
    with k.loop(1, n + 1) as i, k.loop(1, m + 1) as j:
        diagonal = f"{table(i - 1, j - 1)} + ({x(i - 1)} < {y(j - 1)})"
        best = k.scalar(diagonal) if k.chance(0.5) else None
        if not best:
            k.do(f"{table(i, j)} = {diagonal};")
        _improve(k, best or table(i, j), f"{table(i - 1, j)} + 1")
        _improve(k, best or table(i, j), f"{table(i, j - 1)} + 1")
        if best:
            k.do(f"{table(i, j)} = {best};")


def intervals(k):
    n = k.size()
    table = k.array(n, n)

    def split(i, j):
        if k.chance(0.5):
            _improve(k, table(i, j), table(i + 1, j - 1))
        with k.loop(i, j) as q:
            _improve(k, table(i, j), f"{table(i, q)} + {table(q + 1, j)}")

    if k.chance(0.6):
        with k.loop(0, n - 1, -1) as i, k.loop(i + 1, n) as j:
            split(i, j)
    else:
        with k.loop(1, n) as length, k.loop(0, n - length) as i:
            split(i, i + length)


def arbitrary(k):
    """No algorithm at all: an imperfect nest of statements on a few square arrays."""
    n = k.size()
    arrays = [(k.array(*[n] * rank), rank) for rank in (2, 2, k.pick(1, 2))]

    def element(counters):
        array, rank = k.pick(*arrays)
        chosen = (k.shuffled(counters) * 2)[:rank]
        return array(*(i + k.pick(0, 0, 0, 0, 1, -1) for i in chosen))

    def statement(counters):
        k.update(element(counters), "+", f"{k.weight()} * {element(counters)}")

    def nest(counters, depth):
        spans = [(1, n - 1)] * 3 + [span for i in counters for span in ((1, i), (i, n - 1))]
        with k.loop(*k.pick(*spans)) as i:
            parts = ["nest" if depth > 1 else "statement", *["statement"] * k.pick(0, 0, 1)]
            for part in k.shuffled(parts + ["nest"] * (depth == 2 and k.chance(0.3))):
                if part == "nest":
                    nest([*counters, i], depth - 1)
                else:
                    statement([*counters, i])

    nest([], k.pick(2, 2, 3))
