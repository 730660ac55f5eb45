"""A transform in isl's notation and as an AST, for hover and `show`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from scoplens.results.descriptions import (
    NewStatementDescription,
    TileDescription,
    TransformDescription,
)
from scoplens.schedule import loop_ast, schedule_tree
from scoplens.schedule.expressions import AstExpression
from scoplens.schedule.loop_ast import Declare, Do, For, If, Let, NewVariable
from scoplens.schedule.regions import Affine, RegionStatement
from scoplens.schedule.transforms import Transform
from scoplens.scop.wording import say_sum
from scoplens.syntax.text import Text

_Spellings = Mapping[str, str]


def describe_transform(text: Text, transform: Transform) -> TransformDescription:
    region, program = transform.region, transform.program()
    names = {symbol: str(size.value) for symbol, size in program.sizes.items()}
    for symbol, value in region.parameters.items():
        spelled = say_sum(value)
        names[symbol] = f"({spelled})" if " " in spelled else spelled
    statements = tuple(_statement(text, each, transform.plan) for each in region.statements)
    ast = "\n".join(_lines(program.body, names))
    return TransformDescription(transform.in_words(), region.nests, statements, ast)


def _statement(
    text: Text, statement: RegionStatement, plan: schedule_tree.ScheduleTree
) -> NewStatementDescription:
    name, counters = f"T{statement.number}", tuple(axis.name for axis in statement.axes)
    instance = f"{name}[{', '.join(counters)}]"
    orders = (f"{instance} -> [{', '.join(path)}]" for path in _paths(plan, statement))
    tiles = (
        TileDescription(value.factors, value.constant, tile.size.value, tile.is_block)
        for node in schedule_tree.walk(plan)
        for tile in schedule_tree.tiles_of(node)
        if (value := tile.values.get(statement.number))
    )
    schedule = f"{{ {'; '.join(orders)} }}"
    position = text.position(statement.place.start)
    return NewStatementDescription(name, position, counters, schedule, tuple(dict.fromkeys(tiles)))


def _paths(plan: schedule_tree.ScheduleTree, statement: RegionStatement) -> Iterator[list[str]]:
    """One schedule for each part into which the plan divides the statement's instances."""
    number, own = statement.number, []
    if number not in schedule_tree.statements_in(plan):
        return
    if isinstance(plan, schedule_tree.LeafNode):
        yield []
    if isinstance(plan, schedule_tree.BandNode):
        own = [_affine(plan.values[number].scaled(-1 if plan.descends else 1), statement)]
    elif tiles := schedule_tree.tiles_of(plan):
        own = [f"floor({_operand(t.values[number], statement)}/{t.size.value})" for t in tiles]
        own = [" + ".join(own), own[0]] if len(own) > 1 else own
    children = (
        (plan.partial,) if isinstance(plan, schedule_tree.Full) else schedule_tree.children(plan)
    )
    for index, child in enumerate(children):
        position = [str(index)] * isinstance(plan, schedule_tree.SequenceNode)
        yield from ([*own, *position, *path] for path in _paths(child, statement))


def _affine(function: Affine, statement: RegionStatement) -> str:
    return function.of().spelled({f"i{n}": axis.name for n, axis in enumerate(statement.axes)})


def _operand(function: Affine, statement: RegionStatement) -> str:
    text = _affine(function, statement)
    return f"({text})" if " " in text or "-" in text else text


def _lines(body: Sequence[loop_ast.AstNode], names: _Spellings) -> Iterator[str]:
    def spelled(expression: AstExpression | None, unknown: str = "?") -> str:
        return expression.spelled(names) if expression else unknown

    for code in body:
        match code:
            case For():
                name, inner = _named(code.variable, names)
                head = code.header(name, f"int {name}", spelled)
                notes = ["parallel"] * (code.is_parallel or code.lanes)
                notes += ["threaded"] * bool(code.threads) + ["simd"] * code.lanes
                yield from _nested(head, code.body, inner, ", ".join(notes))
            case Let():
                name, inner = _named(code.variable, names)
                yield f"int {name} = {spelled(code.value)};"
                yield from _lines(code.body, inner)
            case If():
                yield from _nested(
                    f"if ({' && '.join(map(spelled, code.conditions))})", code.body, names
                )
                yield from _nested("else", code.otherwise, names) if code.otherwise else ()
            case Declare():
                yield from _lines(code.body, names)
            case Do(copy=None):
                counters = ", ".join(spelled(each, "") for each in code.counters)
                yield f"T{code.statement.number}({counters});"
            case Do(copy=copy) if copy:
                verb = "load" if copy.is_inward else "store"
                indices = ", ".join(map(spelled, copy.cell.indices))
                yield f"{verb}({copy.cell.storage.holds.name}, {indices});"


def _named(variable: NewVariable, names: _Spellings) -> tuple[str, _Spellings]:
    name = variable.wish
    while name in names.values():
        name += "_"
    return name, {**names, variable.symbol: name}


def _nested(
    head: str, body: Sequence[loop_ast.AstNode], names: _Spellings, note: str = ""
) -> Iterator[str]:
    is_single = len(body) == 1 and isinstance(body[0], For | Do)
    yield head + " {" * (not is_single) + f"  // {note}" * bool(note)
    yield from (f"  {line}" for line in _lines(body, names))
    yield from ["}"] * (not is_single)
