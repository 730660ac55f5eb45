"""Puts a transform in the place of its nests, with the original under `else`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import ParamSpec

from scoplens.fixes.context import Context, Proposal, Refusal, promise_notes
from scoplens.fixes.editing.declaring import needs_own_block, speller
from scoplens.fixes.editing.layout import Place, check_can_be_copied, filled, is_original_copy
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.new_warnings import fails_to_vectorize
from scoplens.fixes.editing.rereads import Reread, declaration, find_reread
from scoplens.fixes.editing.scanning import ScanCode
from scoplens.fixes.openmp.lanes import check_lane_storage
from scoplens.fixes.openmp.regions import Regions
from scoplens.fixes.transformed.bindings import HIDDEN, Bindings
from scoplens.fixes.transformed.directives import Directives
from scoplens.fixes.transformed.guarding import guard_of, work_limits
from scoplens.fixes.transformed.printing import Printer, fresh, identifier
from scoplens.fixes.transformed.statements import stored
from scoplens.results.changes import Edit
from scoplens.schedule.loop_ast import LocalArray
from scoplens.schedule.regions import Region, UnsuitableError
from scoplens.schedule.transforms import Transform
from scoplens.syntax.generated import MARK
from scoplens.syntax.loops import LoopLayout, LoopStatement
from scoplens.syntax.nodes import NodeKind
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import decode, encode

_P = ParamSpec("_P")


def proposal(
    context: Context,
    transform: Transform,
    place: Place,
    regions: Regions,
    namer: Namer,
    min_work: int | None,
    allows_lanes: bool = True,
) -> Proposal:
    """Raises `Refusal` or `UnsuitableError` if the transform cannot be written."""
    region, found = transform.region, _nests(context, transform)
    nests = [loop for loop, _ in found]
    bindings, program = Bindings(context, nests, region), transform.program()
    directives = Directives(
        all(_passes(regions.check_threads, *each) for each in found),
        allows_lanes
        and all(
            _passes(check_lane_storage, context, nest, regions, bindings.arrays) for nest in nests
        ),
        min_work,
        work_limits(region),
    )
    guard, variables, values = guard_of(context, nests, region, program, min_work)
    is_free = partial(namer.is_free, place.loop.function)
    scope: dict[str | LocalArray, str] = {}
    scope.update(variables.items())
    bindings.constants.update(
        set(variables.values()) - set(nests[0].function.visible(nests[0].node))
    )
    for symbol, value in values.items():
        wish = identifier(value.removeprefix("(int)"))
        scope[symbol] = fresh(wish if is_free(wish) else f"{wish}_int", scope, is_free)
    for symbol, size in program.sizes.items():
        scope[symbol] = fresh(size.name, scope, is_free)
    declarations = {p: f"const int {scope[p]} = {value};" for p, value in values.items()}
    for number, reread in enumerate(_rereads(context, nests[0], region)):
        symbol = next((p for p, value in values.items() if value == reread.text), "")
        is_int = reread.node.type is not None and reread.node.type.unqualified == "int"
        if not symbol or not is_int or speller(context, nests[0]).is_named(reread.node):
            symbol = f"h{number}"
            scope[symbol] = fresh(identifier(reread.text), scope, is_free)
            declared = declaration(context, nests[0], reread, scope[symbol])
            declarations[symbol] = f"{declared} = {reread.text};"
        bindings.hoisted.update(dict.fromkeys(reread.uses, scope[symbol]))
    printer = Printer(place, bindings, directives, is_free, context)
    body = printer.statements(program.body, scope)
    if not body:
        raise Refusal("it computes nothing")
    sizes = [
        f"{scope[s]} = {size.value}," for s, size in program.sizes.items() if s in printer.used
    ]
    sentence = transform.in_words(threads=directives.has_threads)
    head = [_filled(place, f"{MARK} ", [*f"{sentence}.".split(), "*/"], "   ")]
    if sizes:
        head.append(_filled(place, "enum { ", [*sizes[:-1], f"{sizes[-1][:-1]} }};"], "       "))
    head += (text for symbol, text in declarations.items() if scope[symbol] in printer.names)
    bindings.type_tests.limit_stack(program, partial(stored, bindings))
    clauses = [*bindings.type_tests.clauses, *guard.clauses]
    scan = ScanCode.of(context, place, namer, region.conditions, guard, min_work)
    versioned = place.versioned([scan.flag] if scan else clauses or ["1"], *head, *body)
    declares = scan is not None and needs_own_block(context, place.loop)
    edits = place.replace(*(scan.statements(clauses) if scan else ()), versioned, declares=declares)

    def finished(edit: Edit) -> Edit:
        lines = decode(edit.text).split(newline := place.newline)
        return replace(
            edit, text=encode(newline.join(directives.continued(e, newline) for e in lines))
        )

    made = Proposal(
        region.nests[0].start,
        tuple(map(finished, edits)),
        check=None,
        helpers=frozenset(guard.helpers | printer.helpers),
        adds_pragma=bool(directives.given),
        relies_on_verdict=region.takes_promise,
        notes=promise_notes(region.promises),
        lift=scan.lift if scan else None,
    )
    if allows_lanes and fails_to_vectorize(context, made):
        return proposal(context, transform, place, regions, namer, min_work, allows_lanes=False)
    for nest in nests if directives.has_threads else ():
        regions.add(nest)
    return made


def _nests(context: Context, transform: Transform) -> list[tuple[LoopStatement, LoopLayout]]:
    reports = (context.loop_at(span.start) for span in transform.region.nests)
    return [context.syntax(each) for each in reports if each]


def place_of(context: Context, transform: Transform, regions: Regions) -> Place:
    """Raises `Refusal` or `UnsuitableError` if its nests cannot be replaced."""
    nests = _nests(context, transform)
    (first, layout), function = nests[0], nests[0][0].function
    for loop, own in nests:
        regions.check_free(loop, own)
        check_can_be_copied(loop)
        if is_original_copy(loop):
            raise UnsuitableError("it is the copy that runs where an earlier fix's guard fails")
    block = function.parent(first.node)
    if len(nests) > 1:
        siblings = block.children if block and block.kind is NodeKind.BLOCK else (first.node,)
        if siblings[siblings.index(first.node) :][: len(nests)] != tuple(n.node for n, _ in nests):
            raise Refusal(HIDDEN)
    whole = Range(layout.statement.start, nests[-1][1].statement.end)
    return Place(first, replace(layout, statement=whole))


def _rereads(context: Context, first: LoopStatement, region: Region) -> Iterator[Reread]:
    """The loads that get a local copy. One that cannot be replaced stays, which costs only time.

        for (x = 0; x < image->width; x++) image->pixels[x] = 0;

    Compilers fear that such a store changes `image->pixels`. The guard has shown that it does not.
    """
    for load in region.rereads:
        # A later nest's names might not mean the same before the first.
        with suppress(Refusal):
            if reread := find_reread(context, first, load):
                yield reread


def _passes(check: Callable[_P, object], *arguments: _P.args, **named: _P.kwargs) -> bool:
    try:
        check(*arguments, **named)
    except Refusal:
        return False
    return True


def _filled(place: Place, first: str, pieces: Sequence[str], hanging: str) -> str:
    return place.lines(*filled(first, pieces, hanging, place.inner_margin))
