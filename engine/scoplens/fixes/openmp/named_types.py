"""Tests that the types which have names of the user's are still what a proof took them for.

    for (index_t i = 1; i < n; i++) ...   // sizeof(index_t) >= 4 && (index_t)-1 < 0

A signed type may grow, since a program with defined behaviour computes the same in a wider one.
That is not so beside an `unsigned`: an `int` is converted to that, and a `long` converts it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from scoplens.evolution.polynomials import integer_range
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.variables import assigned
from scoplens.fixes.openmp.headers import Header
from scoplens.fixes.openmp.operands import range_of
from scoplens.results.conditions import Comparison, Name, Sum
from scoplens.results.reports import LoopReport
from scoplens.syntax.c_types import Type
from scoplens.syntax.constants import HAS_WIDTH, INTEGER_WORDS, LIBRARY_TYPE
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.macros import replaced_names, words_behind
from scoplens.syntax.nodes import LOOPS, Node, NodeKind, Variable
from scoplens.syntax.tokens import encode
from scoplens.syntax.tree import read_declarations
from scoplens.syntax.type_spelling import TypeSpeller

_OPERANDS = (NodeKind.REFERENCE, NodeKind.MEMBER, NodeKind.ARROW, NodeKind.CAST)
_INDIRECT = ("##", "typeof", "__typeof__", "__typeof", "__auto_type")
_PROBE = "__scoplens_size"
_OTHER_SIZES = {"char": 1, "float": 4, "double": 8}


def type_tests(
    context: Context, nests: Sequence[LoopStatement], *, may_grow: bool
) -> list[Comparison]:
    """For the values in the nests' headers, subscripts and conditions."""
    operands = (node for nest in nests for node in _operands(nest.node))
    conversions = (node for nest in nests for node in nest.node.find(NodeKind.CONVERSION))
    may_grow = may_grow and not any(_loses_its_sign(context, each) for each in conversions)
    return _tests(context, nests[0], operands, may_grow)


def _loses_its_sign(context: Context, conversion: Node) -> bool:
    operand = conversion.children[0]
    source, target = (range_of(context, each.type) for each in (operand, conversion))
    is_variable = any(operand.find(NodeKind.LOAD))
    return is_variable and source == integer_range(32, True) and target == integer_range(32, False)


def reduction_tests(context: Context, loop: LoopStatement, report: LoopReport) -> list[Comparison]:
    """That what is reduced in integers, and so in any order, is still of those integer types."""
    exact = (each for each in report.reductions if not each.reassociates)
    places = [context.text.offset(update) for each in exact for update in each.updates]
    updates = [
        node
        for node in loop.body.walk()
        if node.target and node.range and any(each in node.range for each in places)
    ]
    values = (each.children[0].bare for node in updates for each in node.find(NodeKind.LOAD))
    operands = [*(node.target for node in updates if node.target), *values]
    return _tests(context, loop, operands, may_grow=False, is_data=True)


def size_tests(
    context: Context, nests: Sequence[LoopStatement], used: Iterable[Name]
) -> list[Comparison]:
    """For the types whose sizes have gone into a number of bytes.

    That is so where the nests convert a pointer, or where `used` has an address, as in `end - p`.
    """
    if context.folds:
        return []
    first = nests[0]
    speller = TypeSpeller(context.unit, first.function, first.node)
    visible, sizes = first.function.visible(first.node), {}
    for name in used:
        variable = visible.get(name.text)
        is_fixed = (
            variable
            and _element_size(context, nests, variable.type)
            and not speller.is_named(variable)
        )
        if name.element_size and not is_fixed:
            sizes[f"sizeof *{name.text}"] = name.element_size
    for subject in (each for nest in nests for each in _converted_pointers(nest.node)):
        size = _element_size(context, nests, subject.type)
        if size is None:
            size = _structure_size(context, subject.type)
        elif not speller.is_named(subject):
            continue
        if size is None:
            continue
        if (spelled := speller.spell(subject)) is None:
            raise Refusal("the name of one of its types cannot be written before it")
        element = str(spelled).removesuffix("*").removeprefix("const ").strip()
        if not HAS_WIDTH.fullmatch(element):
            sizes[
                f"sizeof({element})" if str(spelled).endswith("*") else f"sizeof *({spelled})0"
            ] = size
    return [Comparison(_name(text), "==", Sum.of(size)) for text, size in sizes.items()]


def _converted_pointers(nest: Node) -> Iterator[Node | Variable]:
    """Both sides of each conversion between pointers to different types."""
    for node in nest.find(NodeKind.CAST, NodeKind.VARIABLE):
        value = node.children[-1].bare if node.children else None
        if not (value and value.type and node.type and node.type.is_pointer):
            continue
        if value.type.is_pointer and _pointee(value.type) != _pointee(node.type):
            yield from (node.variable or node, value)


def _structure_size(context: Context, pointer: Type | None) -> int | None:
    """Of whatever else it points to, which a member's type or length may change."""
    element = _pointee(pointer) if pointer and pointer.is_pointer else "void"
    if element == "void" or element.endswith("*") or _is_plain(element):
        return None
    probe = encode(f"\n\nchar {_PROBE}[sizeof *({pointer.spelling if pointer else ''})0];\n")
    probed = context.unit.with_text(context.unit.source.text + probe)
    for node in read_declarations(probed, _PROBE):
        if node.type and (found := re.search(r"\[(\d+)\]", node.type.spelling)):
            return int(found[1])
    raise Refusal(f"it converts a pointer to '{element}', whose size cannot be tested")


def _pointee(pointer: Type) -> str:
    return " ".join(re.sub(r"\bconst\b|\*$", "", pointer.unqualified).split())


def _element_size(
    context: Context, nests: Sequence[LoopStatement], pointer: Type | None
) -> int | None:
    """If it points to numbers."""
    element = _pointee(pointer) if pointer and pointer.is_pointer else ""
    # clang resolves a typedef only in the type of a value, and not behind a pointer.
    types = (node.type for nest in nests for node in nest.node.walk() if node.type)
    values = (each for each in types if each.spelling.removeprefix("const ") == element)
    element = next((each.unqualified for each in values), element)
    span = range_of(context, Type(element, element)) if element else None
    return (span[1] - span[0]).bit_length() // 8 if span else _OTHER_SIZES.get(element)


def may_narrow(context: Context, loop: LoopStatement, header: Header) -> bool:
    """Whether an edit may leave the counter too narrow for the bound of a loop that is empty."""
    if context.folds or not any(header.bound.find(NodeKind.LOAD)):
        return False
    speller = TypeSpeller(context.unit, loop.function, loop.node)
    if not (speller.is_named(header.counter) or speller.is_named(header.bound)):
        return False
    subjects: list[Node | Variable] = [header.counter, header.bound]
    names = {str(speller.spell(each)) for each in subjects}
    return len(names) > 1 and not all(HAS_WIDTH.fullmatch(e) or _is_plain(e) for e in names)


def computes_subscripts(context: Context, loop: LoopStatement) -> bool:
    """Whether more than the counters of `for` loops has such a type, and a part in an address."""
    headers = (each.children[2] for each in loop.node.find(NodeKind.FOR))
    own = (assigned(loop.node) | set(loop.declared)) - assigned(*headers)
    operands = (e for e in _operands(loop.node) if e.kind is NodeKind.CAST or e.variable in own)
    return bool(_tests(context, loop, operands, may_grow=True))


def _tests(
    context: Context,
    loop: LoopStatement,
    operands: Iterable[Node],
    may_grow: bool,
    is_data: bool = False,
) -> list[Comparison]:
    if context.folds:
        return []
    speller = TypeSpeller(context.unit, loop.function, loop.node)
    tests: dict[Comparison, None] = {}
    for node in operands:
        span = range_of(context, node.type)
        if span is None or _is_spelled_out(context, loop, node) or not speller.is_named(node):
            continue
        if (spelled := speller.spell(node)) is None:
            raise Refusal("the name of one of its integer types cannot be written before it")
        if HAS_WIDTH.fullmatch(str(spelled)):
            continue
        size, is_signed = (span[1] - span[0]).bit_length() // 8, span[0] < 0
        grows = may_grow and is_signed and size >= 4
        width, minus_one = (_name(f"sizeof({spelled})"), _name(f"({spelled})-1"))
        tests[Comparison(width, ">=" if grows else "==", Sum.of(size))] = None
        tests[Comparison(minus_one, "<" if is_signed else ">", Sum())] = None
        if is_data:
            tests[Comparison(_name(f"({spelled})0.5"), "==", Sum())] = None
    return list(tests)


def _is_spelled_out(context: Context, loop: LoopStatement, node: Node) -> bool:
    """Whether a macro makes a cast to a built-in type, or declares a counter with such words."""
    if node.kind is NodeKind.CAST:
        return node.in_macro and _is_built_in(node)
    declaration = loop.function.declaration(node.variable) if node.variable else None
    if not (declaration and declaration.range and declaration.in_macro and _is_built_in(node)):
        return False
    written = [each.text for each in context.text.code_in(declaration.range)]
    words = words_behind(context.unit, written)
    meant = (
        word
        for each in words & replaced_names(context.unit)
        for word in words_behind(context.unit, [each])
    )
    return words.isdisjoint(_INDIRECT) and not any(map(_is_plain, meant))


def _is_built_in(node: Node) -> bool:
    return node.type is not None and _is_plain(node.type.spelling)


def _is_plain(spelling: str) -> bool:
    return INTEGER_WORDS.issuperset(spelling.split()) or bool(LIBRARY_TYPE.fullmatch(spelling))


def _name(text: str) -> Sum:
    return Sum.of(Name(text, *integer_range(32, signed=True)))


def _operands(nest: Node) -> Iterator[Node]:
    """Those that decide which iterations run and what they touch, directly or through a local."""
    parts: list[Node] = []
    for node in nest.walk():
        if node.kind is NodeKind.FOR:
            parts += node.children[:3]
        elif node.kind in (*LOOPS, NodeKind.IF):
            parts.append(node.children[1 if node.kind is NodeKind.DO else 0])
        elif node.kind is NodeKind.SUBSCRIPT:
            parts.append(node.children[1])
            yield from node.children[1].find(NodeKind.SUBSCRIPT)
        elif (
            node.kind in (NodeKind.BINARY, NodeKind.ASSIGNMENT)
            and node.type
            and node.type.is_pointer
        ):
            parts.append(node)
    setters = [
        (node.variable or (node.target.variable if node.target else None), node.children[-1])
        for node in nest.find(NodeKind.VARIABLE, NodeKind.ASSIGNMENT)
        if node.children
    ]
    for part in parts:
        used = {each for each in part.variables() if each.type.is_integer}
        parts += (value for variable, value in setters if variable in used)
        setters = [(variable, value) for variable, value in setters if variable not in used]
        yield from part.find(*_OPERANDS)
