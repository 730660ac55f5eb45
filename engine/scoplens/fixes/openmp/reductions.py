"""Carries out a reduction: with a clause on a variable or a section, or with atomic updates."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.arithmetic.integers import Precedence, TooWide
from scoplens.fixes.arithmetic.ranges import KnownRanges, names_in
from scoplens.fixes.arithmetic.sums import SumPrinter
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.layout import Place
from scoplens.fixes.editing.variables import (
    assigned,
    is_local,
    named,
    references,
    root,
    value_on_entry,
)
from scoplens.fixes.openmp.threads.stacks import growth_tests, size_of
from scoplens.results.changes import Edit
from scoplens.results.conditions import Comparison, Disjoint, Sum, Test
from scoplens.results.places import Position
from scoplens.results.reports import LoopReport
from scoplens.results.terms import Reduction, Section
from scoplens.syntax.c_types import Type
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import LOOPS, Node, NodeKind, StorageClass, Variable
from scoplens.syntax.outline import may_be_misaligned

MOST_SECTION_BYTES = 64 * 1024
"""Each thread keeps a copy on its stack, and adds it up at the end."""

_ATOMIC_OPERATORS = ("+", "-", "*", "&", "|", "^")
_NEEDS_LIBATOMIC = ("long double", "_Complex", "__int128", "__float128")
"""With threads, clang joins such values through a library that the build does not link."""
_DECLARED = {"max": Helper.EXACT_MAX, "min": Helper.EXACT_MIN}
_LARGEST_FLOAT = 3.4e38


@dataclass(slots=True)
class Reduced:
    item: str | None = None
    """For the list of a `reduction` clause; None for atomic updates, and for a winner."""
    edits: list[Edit] = field(default_factory=list)
    atomics: list[Position] = field(default_factory=list)
    requires: list[Test] = field(default_factory=list)
    needs_iteration: bool = False
    is_section: bool = False


def reduce(
    context: Context, report: LoopReport, place: Place, reduction: Reduction, *, threads: bool
) -> Reduced:
    """Without `threads`, it is for vector lanes, which can only reduce a variable."""
    name = reduction.name
    if reduction.short_circuits:
        raise Refusal(
            f"a reduction could read what the value of '{name}' skips, or turn a true value into 1"
        )
    if reduction.in_helper:
        raise Refusal(f"a called function updates '{name}', which no clause on the loop reaches")
    if reduction.winner and not threads:
        raise Refusal(f"no clause keeps '{reduction.winner.index}' with '{reduction.winner.value}'")
    if reduction.winner:
        return Reduced()
    updates = [update_at(context, place.loop, position) for position in reduction.updates]
    variable = named(place.loop, name)
    types = [variable and variable.type, *(each and each.type for each in updates)]
    if threads and any(needs_libatomic(each) for each in types if each):
        raise Refusal(f"with clang, a reduction in the type of '{name}' would need libatomic")
    if reduction.is_variable:
        if variable is None or not variable.type.is_arithmetic:
            raise Refusal(f"'{name}' cannot stand in a reduction clause")
        return Reduced(name)
    if not threads:
        raise Refusal(f"'{name}' is accumulated in memory; a local variable could be reduced")
    with suppress(TooWide):
        if section := _section(context, report, place.loop, reduction, updates):
            return section
    shared = [each for each in reduction.updates if each not in reduction.owned]
    updates = [update_at(context, place.loop, position) for position in shared]
    if not updates or not all(
        each and _can_be_atomic(context, place.loop, each) for each in updates
    ):
        raise Refusal(
            f"the elements of '{name}' are not known to fit a reduction clause,"
            " and their update cannot be atomic"
        )
    starts = sorted({update.written.start for update in updates if update and update.written})
    return Reduced(
        edits=[place.above(start, "#pragma omp atomic") for start in starts], atomics=shared
    )


def needs_libatomic(type_: Type) -> bool:
    return any(word in type_.resolved for word in _NEEDS_LIBATOMIC)


def _section(
    context: Context,
    report: LoopReport,
    loop: LoopStatement,
    reduction: Reduction,
    updates: list[Node | None],
) -> Reduced | None:
    section = reduction.section
    array = named(loop, section.array) if section and section.exists else None
    if section is None or array is None or reduction.operator in ("&&", "||"):
        return None
    if array in assigned(loop.init) or array in loop.declared:
        return None
    if not _is_only_updated(loop, array, updates):
        return None
    if whole := _whole(context, report, array, section):
        return whole
    if array.type.is_array and array.storage is StorageClass.GLOBAL:
        return None
    changed = {each.name for each in (*assigned(loop.node), *loop.declared)}
    for name in (*names_in(section.first), *names_in(section.length)):
        if not name.text.isidentifier() or name.text in changed:
            return None
    most = Sum.of(MOST_SECTION_BYTES // section.element_size)
    sized = [Comparison(section.length, ">", Sum()), Comparison(section.length, "<=", most)]
    sized.append(Comparison(section.first, ">=", Sum()))
    facts = KnownRanges()
    for test in sized:
        if facts.decide(test) is False:
            return None
        facts = facts.given(test)
    printer = SumPrinter(context.target, facts)
    first, length = (
        printer.exact(part).at(Precedence.SUM) for part in (section.first, section.length)
    )
    is_constant = section.first.constant is not None and section.length.constant is not None
    return Reduced(
        f"{array.name}[{first}:{length}]",
        requires=[] if is_constant else [*(each.test for each in report.terms.evaluable), *sized],
        needs_iteration=not (array.type.is_array and is_constant),
        is_section=True,
    )


def _whole(
    context: Context, report: LoopReport, array: Variable, section: Section
) -> Reduced | None:
    """A declared array by its name, which follows a change of its size.

    clang 19 also gives a thread no copy of a section of a global array.
    """
    size = size_of(context, array) if array.type.is_array else None
    if size is None or not size.count or size.count * section.element_size > MOST_SECTION_BYTES:
        return None
    if (section.first.constant, section.length.constant) != (0, size.count):
        # Joining the copies writes every element, and an overlap test covers only the section.
        tests = (each.test for each in report.conditions if isinstance(each.test, Disjoint))
        is_tested = any(array.name in (e.first.pointer, e.second.pointer) for e in tests)
        if is_tested or (is_local(array) and section.length.constant is None and size.is_literal):
            return None
    requires: list[Test] = [*growth_tests(context, array, MOST_SECTION_BYTES)]
    return Reduced(array.name, requires=requires, is_section=True)


def _is_only_updated(loop: LoopStatement, array: Variable, updates: list[Node | None]) -> bool:
    """In the loop, the name stands for the thread's copy, which has no other elements."""
    text, function = loop.function.text, loop.function
    covered: set[Node] = set()
    for update in updates:
        target = update.target if update else None
        if update is None or target is None or target.written is None:
            return False
        is_element = target.kind is NodeKind.SUBSCRIPT or target.is_unary("*")
        if not is_element or target.children[0].bare.variable != array:
            return False
        # As in `if (x > most[j]) most[j] = x;`.
        outer = (each for each in function.ancestors(update) if each.kind is not NodeKind.BLOCK)
        branch = next(outer)
        scope = [update, branch.children[0]] if branch.kind is NodeKind.IF else [update]
        spelling = [token.text for token in text.code_in(target.written)]
        for node in (each for part in scope for each in part.find(target.kind)):
            if node.written and [token.text for token in text.code_in(node.written)] == spelling:
                covered.add(node.children[0].bare)
    return covered >= set(references(loop.node, array))


def update_at(context: Context, loop: LoopStatement, position: Position) -> Node | None:
    offset = context.text.offset(position)
    around = [node for node in loop.body.walk() if node.target and offset in (node.range or ())]
    return around[-1] if around and around[-1].written and not around[-1].in_argument else None


def _can_be_atomic(context: Context, loop: LoopStatement, update: Node) -> bool:
    """OpenMP takes `x++`, `x += e`, `x = x + e` and `x = e + x`, as whole statements."""
    parent, target = loop.function.parent(update), update.target
    if parent is None or target is None or target.type is None or update.starts_in_macro:
        return False
    is_statement = parent.kind in (NodeKind.BLOCK, NodeKind.CASE, NodeKind.LABEL) or (
        update is parent.children[0 if parent.kind is NodeKind.DO else -1]
        if parent.kind in LOOPS
        else parent.kind is NodeKind.IF and update is not parent.children[0]
    )
    outer = loop.function.parent(parent)
    if not is_statement or (outer and outer.kind is NodeKind.STATEMENT_EXPRESSION):
        return False
    if not target.type.is_arithmetic or target.type.unqualified in ("_Bool", "bool"):
        return False
    whole = root(target)
    declaration = loop.function.declaration(whole) if whole else None
    if declaration and declaration.specifier == "register":
        return False
    # clang would call libatomic, which the build does not link.
    members = target.find(NodeKind.MEMBER, NodeKind.ARROW)
    if any(may_be_misaligned(context.unit, each.name) for each in members):
        return False
    if update.name != "=":
        return update.name in ("++", "--") or update.name[:-1] in _ATOMIC_OPERATORS
    value = update.children[1].bare
    if value.kind is not NodeKind.BINARY or value.name not in _ATOMIC_OPERATORS:
        return False
    sides = (_form(context, each.bare) for each in value.children)
    return not target.has_side_effects() and _form(context, target) in sides


def _form(context: Context, lvalue: Node) -> tuple[object, ...]:
    """With its words, since `a[i & MASK]` and `a[i & 3]` are the same only today."""
    words = context.text.code_in(lvalue.written) if lvalue.written else ()
    return [(node.kind, node.name) for node in lvalue.walk()], [each.text for each in words]


def declared_operator(loop: LoopStatement, reduction: Reduction) -> Helper | None:
    """For a `max` or `min` reduction. None where OpenMP's own operator is right.

    clang starts each thread's `max` at the least finite value, and so never gives minus infinity. A
    floating-point variable that may start there gets a reduction that the file declares.
    """
    if reduction.operator not in _DECLARED or not reduction.reassociates:
        return None
    variable = named(loop, reduction.name) if reduction.is_variable else None
    start = value_on_entry(loop, variable) if variable else None
    return None if start and _is_finite(start) else _DECLARED[reduction.operator]


def _is_finite(value: Node) -> bool:
    value = value.bare
    if value.is_unary("-"):
        return _is_finite(value.children[0])
    is_number = value.kind is NodeKind.CONSTANT and value.name[:1].isdigit() and not value.in_macro
    return is_number and float(value.name) <= _LARGEST_FLOAT
