"""Keeps what a thread has on its stack small, for whatever sizes a later build gives the arrays.

for (int i = 0; i < n; i++) {
  double row[M];    // the directive tests M <= 32768
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from math import prod

from scoplens.fixes.arithmetic.integers import Expression, Precedence
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.variables import assigned, is_local
from scoplens.points_to.sources import CannotFollow, sources_of
from scoplens.results.conditions import Comparison, Name, Sum
from scoplens.syntax.conditionals import read_conditionals
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.macros import words_behind
from scoplens.syntax.nodes import Node, NodeKind, Variable
from scoplens.syntax.outline import plain_names, read_outline
from scoplens.syntax.tokens import Token, TokenKind, joined
from scoplens.syntax.tree import read_function, read_functions
from scoplens.syntax.written import Sort, is_member
from scoplens.syntax.written_types import lengths_at

MOST_PRIVATE_BYTES = 256 * 1024
"""Other threads' stacks are smaller than the first one's: half a megabyte on some systems."""

_ELEMENT_BYTES = (
    (r"\*", 8),
    ("long double|_Complex|128", 16),
    ("char|[bB]ool|int8_t", 1),
    ("short|int16_t", 2),
    ("long|double", 8),
    (r"float|\bint\b|unsigned|int32_t", 4),
)


@dataclass(frozen=True, slots=True)
class DeclaredSize:
    """That of an array or a structure, as its declaration gives it."""

    lengths: tuple[Sequence[Token], ...] | None
    """What stands in each pair of brackets; None if a macro makes the declarator."""
    count: int | None
    """Its elements today; None for a variable-length array."""
    element: int | str
    """In bytes, or the name of a type that holds an array."""

    @property
    def is_literal(self) -> bool:
        return (
            self.lengths is not None
            and isinstance(self.element, int)
            and not any(each.kind is TokenKind.NAME for part in self.lengths for each in part)
        )


def growth_tests(context: Context, variable: Variable, most: int) -> list[Comparison]:
    """For a copy of the variable. An automatic one of a literal size is on a stack already."""
    size = size_of(context, variable)
    if size is None or (size.is_literal and is_local(variable)):
        return []
    return [Comparison(Sum.of(Name(f"sizeof {variable.name}", 0, 2**64 - 1)), "<=", Sum.of(most))]


def size_of(context: Context, variable: Variable) -> DeclaredSize | None:
    """None for a number, a pointer, or a structure of those."""
    type_, outline = variable.type, read_outline(context.unit)
    holds_array = outline is not None and outline.holds_array(type_.base)
    is_indirect = "*" in type_.resolved.partition("[")[0]
    if not type_.is_array and (is_indirect or not holds_array):
        return None
    numbers = re.findall(r"\[([^][]*)\]", type_.resolved)
    count = prod(map(int, numbers)) if all(each.isdigit() for each in numbers) else None
    lengths = _lengths(context, variable) if "[" in type_.spelling else ()
    if lengths is not None and len(lengths) < type_.spelling.count("["):
        lengths = None
    if (holds_array and not is_indirect) or "[" not in type_.spelling:
        return DeclaredSize(lengths, count, type_.base)
    element = type_.resolved.partition("[")[0]
    return DeclaredSize(
        lengths, count, next((n for e, n in _ELEMENT_BYTES if re.search(e, element)), 8)
    )


def stack_tests(
    context: Context, loop: LoopStatement, helpers: Set[str], *, with_own: bool = True
) -> list[Expression]:
    """For what the loop and its helpers declare. Raises `Refusal` if no test will do."""
    roots = [loop.node, *(each.definition for each in read_functions(context.unit, helpers))]
    _check_no_alloca(roots)
    declared = (node.variable for root in roots for node in root.find(NodeKind.VARIABLE))
    tests, total = [], _bytes_elsewhere(context, roots)
    for variable in (each for each in declared if each and is_local(each)):
        size = size_of(context, variable)
        if size is None:
            continue
        total += (size.count or 0) * (size.element if isinstance(size.element, int) else 1)
        if total > MOST_PRIVATE_BYTES:
            raise Refusal(f"'{variable.name}' is too large for a thread's stack")
        is_left_out = not with_own and variable in loop.declared and size.count is not None
        if not size.is_literal and not is_left_out:
            tests.append(_test(context, loop, variable, size))
    return tests


def _check_no_alloca(roots: Sequence[Node]) -> None:
    names = (each.name for root in roots for each in root.find(NodeKind.FUNCTION_NAME))
    if any("alloca" in each.split("_") for each in names):
        raise Refusal("it calls 'alloca', and a thread's stack may be too small for that")


def _bytes_elsewhere(context: Context, roots: Sequence[Node]) -> int:
    """Those of the arrays in other files' functions. No guard can name their sizes."""
    if context.unit.options.project is None or context.folds:
        return 0
    try:
        callees = sources_of(context.unit).called_elsewhere(roots)
    except CannotFollow as error:
        raise Refusal(f"the stacks of its callees cannot be checked: {error}") from None
    total = 0
    for file, function in callees:
        _check_no_alloca([function.body])
        declared = (node.variable for node in function.body.find(NodeKind.VARIABLE))
        for variable in (each for each in declared if each and is_local(each)):
            size = size_of(replace(context, unit=file.unit), variable)
            if size and size.count is not None and isinstance(size.element, int):
                total += size.count * size.element
            elif size:
                total = MOST_PRIVATE_BYTES + 1
            if total > MOST_PRIVATE_BYTES:
                where = f"'{variable.name}' in '{function.name}'"
                raise Refusal(f"{where} may be too large for a thread's stack")
    return total


def limit_test(size: DeclaredSize, most: int, variables: Set[str] = frozenset()) -> str:
    """The variables are made floating, so that no value of theirs overflows."""
    assert size.lengths is not None
    factors = list(_factors(size.lengths, variables))
    if isinstance(size.element, str):
        return f"{' * '.join([*factors, f'sizeof({size.element})'])} <= {most}"
    return f"{' * '.join(factors)} <= {most // size.element}"


def _factors(lengths: Sequence[Sequence[Token]], variables: Set[str]) -> Iterator[str]:
    is_computed = sum(map(len, lengths)) > 1
    for part in lengths:
        text = joined(
            [
                each._replace(text=f"(double){each.text}")
                if is_computed and each.text in variables
                else each
                for each in part
            ]
        )
        yield text if len(part) == 1 else f"({text})"


def _test(
    context: Context, loop: LoopStatement, variable: Variable, size: DeclaredSize
) -> Expression:
    """The declaration's own words must mean the same before the loop."""
    function, written = loop.function, [each for part in size.lengths or () for each in part]
    names = plain_names(written)
    words = words_behind(context.unit, names)
    visible = {each.name: each for each in function.body.variables() if not each.function}
    visible |= function.visible(loop.node)
    used = {name: visible[name] for name in words & visible.keys()}
    inside = {each.name for each in loop.declared}
    is_valid = size.lengths is not None and not words & inside
    if size.count is None:
        changed = assigned(loop.node)
        is_valid &= variable in loop.declared and bool(used) and used.keys() <= names
        # Each iteration reads these, so a parallel loop can only change them by their names.
        is_valid &= all(
            e not in changed and "volatile" not in e.type.qualifiers for e in used.values()
        )
        is_valid &= all(e.kind is not TokenKind.PUNCTUATION or e.text in "+-*()" for e in written)
        is_valid &= all(each.type.is_integer for each in used.values())
        declaration = function.declaration(variable)
        is_valid &= declaration is not None and set(declaration.sizes) <= set(used.values())
    elif variable not in loop.declared:
        is_valid &= not used
    if not is_valid:
        raise Refusal(
            f"'{variable.name}' may be too large for a thread's stack, and its size cannot be"
            " tested before the loop"
        )
    floating = used.keys() if size.count is None else frozenset[str]()
    return Expression(limit_test(size, MOST_PRIVATE_BYTES, floating), Precedence.RELATION)


def _lengths(context: Context, variable: Variable) -> tuple[Sequence[Token], ...] | None:
    unit, is_global = context.unit, not variable.function
    function = None if is_global else read_function(unit, variable.function)
    declaration = function.declaration(variable) if function else None
    if declaration and declaration.name_range:
        return tuple(lengths_at(context.text.code, context.text.index(declaration.name_range.end)))
    # In a header, the first `name[` of the definition is its declarator.
    found = []
    for each in read_conditionals(unit).definitions(variable.function or variable.name):
        if each.sort is (Sort.VARIABLE if is_global else Sort.FUNCTION):
            code = each.head if is_global else each.body
            places = (n for n, e in enumerate(code) if e.text == variable.name)
            first = next((n for n in places if not is_member(code, n)), len(code))
            found.append(tuple(lengths_at(code, first + 1)))
    found = [each for each in found if each]
    return found[0] if len({tuple(map(joined, each)) for each in found}) == 1 else None
