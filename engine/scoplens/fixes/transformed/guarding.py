"""The test before the new code: its bounds fit an `int`, it pays, and its model holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from scoplens.fixes.arithmetic.guards import Guard
from scoplens.fixes.arithmetic.integers import (
    INT,
    UNSIGNED,
    UNSIGNED_WIDE,
    Expression,
    Precedence,
    TooWide,
    type_of,
)
from scoplens.fixes.arithmetic.ranges import Limits, names_in
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.variables import assigned, check_no_leftovers, is_sealed
from scoplens.fixes.openmp.cost import WorkTest, limits_under, work_test
from scoplens.fixes.openmp.named_types import size_tests, type_tests
from scoplens.results.conditions import AllOf, Comparison, Name, Sum, Test
from scoplens.schedule.expressions import AstExpression, AstSum
from scoplens.schedule.loop_ast import For, If, Let, LoopAst, walk
from scoplens.schedule.regions import LEAST_WORK, Region
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.macros import is_macro
from scoplens.syntax.nodes import Node, NodeKind


def guard_of(
    context: Context,
    nests: Sequence[LoopStatement],
    region: Region,
    program: LoopAst,
    min_work: int | None,
) -> tuple[Guard, dict[str, str], dict[str, str]]:
    """Also the parameters that have names, and the values of those that need a variable."""
    guard, bits = Guard(context.target), program.bits
    plain = {p: name for p, value in region.parameters.items() if (name := _plain(nests, value))}
    others = {p: value for p, value in region.parameters.items() if p not in plain}
    macros = (each for nest in nests for each in _macros(nest)) if context.folds else ()
    for macro, number in dict.fromkeys(macros):
        guard.add(Expression(f"{macro} == {number}", Precedence.RELATION))
    types = type_tests(context, nests, may_grow=True)
    used = (name for each in region.conditions for name in names_in(each.test))
    guard.prefix([*size_tests(context, nests, used), *types])
    guard.require_all(each for each in region.conditions if each.kind == "constant")
    if plain:
        names = " | ".join(each.text for each in plain.values())
        operand = f"({names})" if len(plain) > 1 else names
        may_widen = types or any(_is_macro(context, each.text) for each in plain.values())
        cast = context.target.spell(UNSIGNED_WIDE if may_widen else UNSIGNED)
        guard.add(Expression(f"({cast}){operand} < 1u << {bits}", Precedence.RELATION))
    for name in plain.values():
        guard.facts = guard.facts.given(_range(Sum.of(name), bits))
    try:
        _add_conditions(context, guard, region, min_work)
        for value in others.values():
            guard.require(_range(value, bits))
        values = {p: _as_int(guard.value(value)) for p, value in others.items()}
    except TooWide:
        raise Refusal("its conditions need wider integers than C has") from None
    if guard.never or any(_fails_today(each.test) for each in region.conditions):
        raise Refusal("its conditions could never hold")
    check_no_leftovers(nests[0], [guard.text, *values.values()])
    # An edit may make a macro unsigned, which matters only beside a negative value.
    cast = "(int)" if _may_go_below_zero(program, region.parameters.keys()) else ""
    named = {p: name.text for p, name in plain.items()}
    return guard, {p: cast + e if _is_macro(context, e) else e for p, e in named.items()}, values


def _fails_today(test: Test) -> bool:
    return isinstance(test, Comparison) and test.present is False


def _is_macro(context: Context, name: str) -> bool:
    return not context.folds and is_macro(context.unit, name)


def _may_go_below_zero(program: LoopAst, parameters: Set[str]) -> bool:
    values: list[AstExpression] = []
    for code in walk(program.body):
        match code:
            case For() if parameters.isdisjoint(code.bound.symbols):
                values.append(code.start)
            case For():
                values += code.start, code.bound
            case Let():
                values.append(code.value)
            case If():
                values += code.conditions
    sums = (part for each in values for part in each.walk() if isinstance(part, AstSum))
    return any(number < 0 for each in sums for number in (each.constant, *each.terms.values()))


def _add_conditions(context: Context, guard: Guard, region: Region, min_work: int | None) -> None:
    """The test of the work comes first where it can, since small inputs then pay the least."""
    test: WorkTest | bool = True
    if region.work and min_work != 0:
        test = work_test(context.target, region.work, min_work or LEAST_WORK, work_limits(region))
    if test is False:
        raise Refusal("it has too little work to gain from another order")
    is_safe = all(name.text.isidentifier() for name in names_in(region.work or Sum()))
    is_safe &= all(each.kind != "evaluable" for each in region.conditions)
    if isinstance(test, WorkTest) and is_safe:
        guard.add(test.expression)
    guard.require_all(region.conditions)
    if isinstance(test, WorkTest):
        guard.add(test.expression)


def work_limits(region: Region) -> Limits | None:
    """Where its conditions hold."""
    return limits_under(region.conditions, region.work, region.work_limits)


def _range(value: Sum, bits: int) -> AllOf:
    return AllOf((Comparison(value, ">=", Sum()), Comparison(value, "<", Sum.of(1 << bits))))


def _as_int(value: Expression) -> str:
    return value.text if value.type == INT else f"(int){value.at(Precedence.UNARY)}"


def _plain(nests: Sequence[LoopStatement], value: Sum) -> Name | None:
    """An `int` constant, or a variable that nothing in the region can change."""
    name = next(iter(names_in(value)), None)
    if name is None or value != Sum.of(name) or name.is_pointer or type_of(name) != INT:
        return None
    function = nests[0].function
    variable = function.visible(nests[0].node).get(name.text)
    changed = assigned(*(each.node for each in nests))
    changed |= {variable for each in nests for variable in each.declared}
    if any(each.name == name.text for each in changed):
        return None
    if variable is None or "const" in variable.type.qualifiers:
        return name if name.present is not None and name.text.isidentifier() else None
    return name if is_sealed(function, variable) else None


def _macros(nest: LoopStatement) -> Iterator[tuple[str, str]]:
    """The macros for numbers whose values have gone into the model, with those values."""
    text = nest.function.text
    for part in _modelled(nest.node):
        for node in part.find(NodeKind.CONSTANT):
            name = text[node.range] if node.range and node.in_macro else ""
            whole = [node, *(e for e in nest.function.ancestors(node) if e.range == node.range)]
            # In `LAST * 2`, with `#define LAST n - 1`, no node spans the macro.
            is_all = all(each.bare is node for each in whole) and whole[-1].written == node.range
            if name.isidentifier() and is_all and node.name.isdigit() and node.type:
                yield from [(name, node.name)] * (node.type.is_integer and len(node.name) < 10)


def _modelled(nest: Node) -> Iterator[Node]:
    for node in nest.walk():
        match node.kind:
            case NodeKind.FOR:
                yield from node.children[:3]
            case NodeKind.IF:
                yield node.children[0]
            case NodeKind.SUBSCRIPT:
                yield node.children[1]
            case NodeKind.VARIABLE if node.type and not node.type.is_floating:
                yield node
