"""Small rewrites that make generated loops read as if someone had written them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from scoplens.schedule.expressions import AstExpression
from scoplens.schedule.loop_ast import AstNode, Declare, Do, For, If, Let, walk

_Nodes = tuple[AstNode, ...]
_MOST_COLLAPSED = 3


def _mentions(expressions: Iterable[AstExpression], symbols: set[str]) -> bool:
    return not all(symbols.isdisjoint(each.symbols) for each in expressions)


def hoisted(loop: For) -> _Nodes:
    """With the conditions on its whole body outside it, as far as it does not change them."""
    match loop.body:
        case ():
            return ()
        case (If(conditions, body, ()),):
            outer = tuple(e for e in conditions if not _mentions([e], {loop.variable.symbol}))
            inner = tuple(each for each in conditions if each not in outer)
            found = replace(loop, body=(If(inner, body),) if inner else body)
            return (If(outer, (found,)),) if outer else (found,)
    return (loop,)


def joined(parts: Sequence[AstNode]) -> _Nodes:
    """With one `if` for neighbours that have the same conditions."""
    found: list[AstNode] = []
    for part in parts:
        last = found[-1] if found else None
        match last, part:
            case If(first, earlier, ()), If(second, later, ()) if first == second:
                found[-1] = If(first, joined([*earlier, *later]))
            case _:
                found.append(part)
    return tuple(found)


def collapsed(loop: For) -> For:
    """Lets the threads share the parallel loops just inside, in case this one is short."""
    if loop.threads is None:
        return loop
    nest, body = [loop], loop.body
    lets: list[Let] = []
    while len(nest) < _MOST_COLLAPSED:
        more = []
        while len(body) == 1 and isinstance(let := body[0], Let):
            more.append(let)
            body = let.body
        inner = body[0] if len(body) == 1 else None
        outer = {each.variable.symbol for each in nest}
        outer |= {each.variable.symbol for each in (*lets, *more)}
        is_free = isinstance(inner, For) and inner.is_parallel and not _is_near_leaf(inner)
        if (
            not isinstance(inner, For)
            or not is_free
            or _mentions((inner.start, inner.bound), outer)
        ):
            body = _wrapped(more, body)
            break
        nest, lets, body = [*nest, inner], [*lets, *more], inner.body
    body = _wrapped(lets, body)
    for each in reversed(nest[1:]):
        body = (replace(each, body=body),)
    return replace(loop, body=body, threads=replace(loop.threads, collapse=len(nest)))


def _is_near_leaf(loop: For) -> bool:
    """Whether an iteration is too little work to be worth finding its counters."""
    inner = [each for each in walk(loop.body) if isinstance(each, For)]
    return not any(isinstance(each, For) for outer in inner for each in walk(outer.body))


def _wrapped(lets: Sequence[Let], body: _Nodes) -> _Nodes:
    for let in reversed(lets):
        body = (replace(let, body=body),)
    return body


def without_unused(body: _Nodes) -> _Nodes:
    found: list[AstNode] = []
    for code in body:
        if isinstance(code, Do):
            found.append(code)
            continue
        inner = without_unused(code.body)
        if isinstance(code, If):
            otherwise = without_unused(code.otherwise)
            found += [If(code.conditions, inner, otherwise)] * bool(inner or otherwise)
        elif isinstance(code, Let) and not _mentions(_expressions(inner), {code.variable.symbol}):
            found += inner
        elif inner:
            found.append(replace(code, body=inner))
    return tuple(found)


def _expressions(body: _Nodes) -> Iterator[AstExpression]:
    for code in walk(body):
        match code:
            case For():
                yield from (code.start, code.bound)
                yield from (*code.threads.work, *code.threads.conditions) if code.threads else ()
            case Let():
                yield code.value
            case If():
                yield from code.conditions
            case Do():
                yield from filter(None, code.counters)
                cells = (*code.cells, code.copy.cell) if code.copy else code.cells
                yield from (index for cell in cells for index in cell.indices if index)
            case Declare():
                pass
