"""A schedule tree as loops with bounds, and the rewrites that make those read as if handwritten.

Its expressions are of type `int`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from scoplens.schedule.expressions import AstExpression, AstSum
from scoplens.schedule.regions import MemoryUse, RegionStatement, Temporary
from scoplens.schedule.schedule_tree import Tunable

_MOST_COLLAPSED = 3


@dataclass(frozen=True, slots=True)
class NewVariable:
    symbol: str
    wish: str
    """A name that would suit it."""
    depth: int | None = None
    """Set where, for every statement in its scope, it is the counter of the loop at this depth."""


@dataclass(frozen=True, slots=True)
class Threads:
    work: tuple[AstSum, ...]
    """Factors whose product is about the number of iterations that the team would share."""
    operations: int
    """In each of those."""
    conditions: tuple[AstExpression, ...] = ()
    """What else makes a team worth starting."""
    is_repeated: bool = False
    is_uneven: bool = False
    is_coarse: bool = False
    """Whether each iteration is a whole cache tile."""
    is_wave: bool = False
    """Whether it is one of a wavefront's teams, which share the work between them."""
    collapse: int = 1


@dataclass(frozen=True, slots=True)
class For:
    variable: NewVariable
    start: AstExpression
    comparison: str
    bound: AstExpression
    step: AstSum
    body: tuple[AstNode, ...]
    is_parallel: bool = False
    threads: Threads | None = None
    lanes: bool = False

    def header(self, name: str, declarator: str, spell: Callable[[AstExpression], str]) -> str:
        """As C, with that name for its variable."""
        sign, stride = ("-", self.step * -1) if self.step.constant < 0 else ("+", self.step)
        step = sign * 2 if stride == AstSum.of(1) else f" {sign}= {spell(stride)}"
        test = f"{name} {self.comparison} {spell(self.bound)}"
        return f"for ({declarator} = {spell(self.start)}; {test}; {name}{step})"


@dataclass(frozen=True, slots=True)
class Let:
    variable: NewVariable
    value: AstExpression
    body: tuple[AstNode, ...]


@dataclass(frozen=True, slots=True)
class If:
    conditions: tuple[AstExpression, ...]
    body: tuple[AstNode, ...]
    otherwise: tuple[AstNode, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class LocalArray:
    """A new variable or array, for a temporary or for the copy of an operand."""

    holds: Temporary | MemoryUse
    statement: RegionStatement
    """One that uses it."""
    extents: tuple[AstSum, ...]


@dataclass(frozen=True, slots=True)
class Declare:
    storage: LocalArray
    body: tuple[AstNode, ...]


@dataclass(frozen=True, slots=True)
class LocalElement:
    storage: LocalArray
    indices: tuple[AstSum | None, ...]
    """None for one that needs a counter which no loop around it settles."""


@dataclass(frozen=True, slots=True)
class Copy:
    cell: LocalElement
    is_inward: bool


@dataclass(frozen=True, slots=True)
class Do:
    """Runs the statement, or else copies one of its operands."""

    statement: RegionStatement
    counters: tuple[AstSum | None, ...]
    """Their values. A copy has None for those that its operand does not need."""
    cells: tuple[LocalElement, ...]
    """What stands in for its temporaries and operands, the outermost first."""
    copy: Copy | None = None


AstNode = For | Let | If | Declare | Do
_Nodes = tuple[AstNode, ...]


@dataclass(frozen=True, slots=True)
class LoopAst:
    body: tuple[AstNode, ...]
    sizes: Mapping[str, Tunable]
    bits: int
    """No expression overflows while every parameter is from 0 up to, but without, 2 ** bits."""


def walk(body: tuple[AstNode, ...]) -> Iterator[AstNode]:
    for code in body:
        yield code
        if not isinstance(code, Do):
            yield from walk(code.body)
        if isinstance(code, If):
            yield from walk(code.otherwise)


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
