"""Reads an invariant bound, base or offset into a local before the loop.

Before:

    struct vec { int len; };
    void halve(const struct vec *v, float *a) {
      for (int i = 0; i < v->len; i++)
        a[i] *= 0.5f;
    }

After:

    struct vec { int len; };
    void halve(const struct vec *v, float *a) {
      const int len = v->len;
      for (int i = 0; i < len; i++)
        a[i] *= 0.5f;
    }
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, count

from scoplens.fixes.arithmetic.guards import Guard
from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.arithmetic.integers import TooWide
from scoplens.fixes.context import (
    PARALLEL,
    Context,
    FixedFile,
    Proposal,
    Refusal,
    Refused,
    must_pay,
)
from scoplens.fixes.editing.declaring import needs_own_block
from scoplens.fixes.editing.empty_loops import is_idle_unless
from scoplens.fixes.editing.layout import (
    Place,
    check_can_be_copied,
    check_no_macro_before,
    is_original_copy,
)
from scoplens.fixes.editing.naming import FreshNames
from scoplens.fixes.editing.rereads import Reread, declaration, find_reread, wishes, with_names
from scoplens.fixes.lasting import lasting_loads
from scoplens.fixes.openmp.named_types import type_tests
from scoplens.results.changes import Action, Edit, FixRequest, Offer
from scoplens.results.conditions import Comparison, Condition
from scoplens.results.reports import Code, LoopReport
from scoplens.syntax.directives import pragmas_before
from scoplens.syntax.edits import edited, replacement
from scoplens.syntax.generated import ORIGINAL_NOTE
from scoplens.syntax.text import Range

_MOST_COPIED_LINES = 12
_MOST_CLAUSES = 6


@dataclass(frozen=True, slots=True)
class _HoistPlan:
    loop: LoopReport
    place: Place
    rereads: tuple[Reread, ...]
    guard: Guard
    keeps_original: bool
    """Whether the loop may have anything to do where the guard fails."""


def offer(context: Context, loop: LoopReport) -> Iterator[Offer]:
    start = loop.span.start
    request = FixRequest(Action.HOIST, start.line, start.column)
    settles = (Code.UNHOISTABLE_LOAD,)
    try:
        plan = _plan(context, loop, must_pay=False)
    except Refusal as refusal:
        title = "Read invariant values once before the loop"
        yield Offer(request, title, start, settles, False, str(refusal))
        return
    if plan:
        *others, last = (f"'{each.text}'" for each in plan.rereads)
        title = f"Read {', '.join(others)}{' and ' * bool(others)}{last} once before the loop"
        if any(each.load.unchanged for each in plan.rereads):
            title += f" if the loop does not change {'them' if others else 'it'}"
        yield Offer(request, title, start, settles, context.unit.options.assume_no_overlap)


def propose(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> Iterator[Proposal | Refused]:
    everywhere = request.line is None
    writer = _HoistWriter(context, loops, must_pay=must_pay(request))
    done: set[LoopReport] = set()
    for loop in loops:
        if done.intersection(context.enclosing(loop)):
            continue
        try:
            plan = _plan(context, loop, must_pay=writer.must_pay)
        except Refusal as refusal:
            yield Refused(loop.span.start, str(refusal))
            continue
        if plan:
            done.add(loop)
            edits = writer.write(plan, {}, [])
            check, helpers = partial(_check, loop), frozenset(writer.helpers)
            is_parallel = loop.verdict in PARALLEL
            yield Proposal(loop.span.start, edits, check, helpers, checks_verdict=is_parallel)
            writer.helpers.clear()
        elif not everywhere:
            yield Refused(loop.span.start, "the loop reads no bound, base or offset from memory")


def _plan(
    context: Context, loop: LoopReport, *, must_pay: bool, replaced: Sequence[Range] = ()
) -> _HoistPlan | None:
    """None if the loop has no such load. Those at `replaced` are hoisted further out."""
    if not any(load.positions for load in loop.terms.loads):
        for remark in context.report.remarks:
            if remark.code is Code.UNHOISTABLE_LOAD and remark.loop == loop.span.start:
                read = context.text[context.text.range(remark.span)]
                raise Refusal(f"'{read}' may change while the loop runs")
        return None
    place = Place(*context.syntax(loop))
    if is_original_copy(place.loop):
        return None
    refusals = []
    written: dict[int, Reread] = {}
    for number, load in enumerate(loop.terms.loads):
        try:
            reread = find_reread(context, place.loop, load)
        except Refusal as refusal:
            refusals.append(refusal)
            continue
        if reread and not all(_is_within(use, replaced) for use in reread.uses):
            written[number] = reread
    # The second analysis is slow. Most inner loops have nothing left to hoist, and a long one
    # that needs a copy for today's values needs it for all.
    if written and must_pay and _is_long(place):
        _fullest(context.folded, loop, place, written, [*refusals], must_pay)
    return _fullest(context, loop, place, written, refusals, must_pay)


def _fullest(
    context: Context,
    loop: LoopReport,
    place: Place,
    written: Mapping[int, Reread],
    refusals: list[Refusal],
    must_pay: bool,
) -> _HoistPlan | None:
    """With as many of those loads as can be hoisted. If none can, it raises the first refusal."""
    plan: _HoistPlan | None = None
    lasting = lasting_loads(context, loop) if written else ()
    found = [replace(each, load=lasting[number]) for number, each in written.items()]
    # A compiler keeps a local in a register anyway, unless the loop may write it.
    found = [e for e in found if not (must_pay and e.is_local and not e.load.unchanged)]
    # By the end of the first use, so that `p->a` comes before `p->a->n`.
    found.sort(key=lambda reread: min((use.end, -use.start) for use in reread.uses))
    if found:
        _check_directives(context, place)
    types = cache(partial(type_tests, context, [place.loop], may_grow=True))
    for reread in found:
        rereads = (*(plan.rereads if plan else ()), reread)
        try:
            plan = _guarded(context, loop, place, rereads, types, must_pay)
        except Refusal as refusal:
            refusals.append(refusal)
    if plan is None and refusals:
        raise refusals[0]
    return plan


def _guarded(
    context: Context,
    loop: LoopReport,
    place: Place,
    rereads: tuple[Reread, ...],
    named_types: Callable[[], list[Comparison]],
    must_pay: bool,
) -> _HoistPlan:
    """The plan for these reads. If there is none, the last of them is to blame."""
    name = rereads[-1].text
    conditions: list[Condition] = []
    for load in (reread.load for reread in rereads):
        if load.unchanged is None:
            raise Refusal(f"the loop may change '{name}', and no test can rule that out")
        if load.evaluable is None:
            raise Refusal(f"the loop may never read '{name}', so it cannot safely be read before")
        conditions += [*load.evaluable, *load.unchanged]
    guard = Guard(context.target)
    try:
        guard.require_all(conditions)
    except TooWide:
        raise Refusal(f"the test that guards '{name}' cannot be written in C") from None
    if guard.never:
        raise Refusal(f"the loop may change '{name}'")
    # `n > 0` shows that `for (i = lo; i < lo + n; i++)` runs only while `n` stays signed.
    is_read_anyway = all(each.is_local for each in rereads) or any(
        place.layout.condition.covers(use) for each in rereads for use in each.uses
    )
    types = named_types() if conditions or not is_read_anyway else []
    guard.prefix(types)
    keeps_original = bool(types) or (
        bool(guard.clauses) and not is_idle_unless(loop, place.loop, conditions)
    )
    if keeps_original:
        check_can_be_copied(place.loop)
        settles = any(reread.load.unchanged for reread in rereads)
        if must_pay and (_is_long(place) or len(guard.clauses) > _MOST_CLAUSES or not settles):
            raise Refusal(f"reading '{name}' once is not worth a guard and a copy of the loop")
    return _HoistPlan(loop, place, rereads, guard, keeps_original)


def _is_long(place: Place) -> bool:
    return len(place.original.splitlines()) > _MOST_COPIED_LINES


def _check_directives(context: Context, place: Place) -> None:
    text, loop = context.text, place.loop
    if pragmas_before(text, place.range.start):
        raise Refusal("a #pragma applies to the loop")
    check_no_macro_before(loop)
    if loop.is_jumped_into:
        raise Refusal("a jump into the loop would pass the new variable by")
    around = [outer.node.range.start for outer in loop.enclosing if outer.node.range]
    for directive in context.directives:
        if text.offset(directive.span.start) in place.range:
            raise Refusal("the loop holds an OpenMP directive")
        governed = text.offset(directive.statement.start) if directive.statement else None
        if governed in around and around.index(governed) + 1 < directive.depth:
            raise Refusal("the loop belongs to a 'collapse' or an 'ordered' clause")


def _check(loop: LoopReport, outcome: FixedFile) -> str | None:
    after = outcome.loops_from(loop)
    if not after or (loop.verdict in PARALLEL and after[0].verdict not in PARALLEL):
        return "the loop would no longer be known to be parallel"
    return None


def _is_within(part: Range, others: Sequence[Range]) -> bool:
    return any(other.covers(part) for other in others)


@dataclass(slots=True)
class _HoistWriter:
    """Turns plans into edits. A nest is rewritten as one, so that nothing is left for next time."""

    context: Context
    loops: Sequence[LoopReport]
    must_pay: bool
    helpers: set[Helper] = field(default_factory=set)
    _scopes: list[tuple[str, Range]] = field(default_factory=list)

    def write(
        self, plan: _HoistPlan, outer: Mapping[str, str], outer_uses: list[tuple[Range, str]]
    ) -> tuple[Edit, ...]:
        """`outer` names the reads that are hoisted further out, and `outer_uses` places them."""
        place, names = plan.place, dict(outer)
        uses = [use for use in outer_uses if place.range.covers(use[0])]
        declares = not plan.guard.clauses and needs_own_block(self.context, place.loop)
        leaks = not (declares or plan.guard.clauses or place.loop.is_braceless_body)
        block = next(place.loop.function.ancestors(place.loop.node)).range if leaks else None
        declarations = []
        for reread in _needed(plan.rereads):
            name = self._name(plan, reread, Range(place.range.start, (block or place.range).end))
            declared = declaration(self.context, place.loop, reread, name)
            declarations.append(f"{declared} = {with_names(reread.text, names)};")
            names[reread.text] = name
            uses += [(use, name) for use in reread.uses]
        uses = [use for use in uses if not _is_within(use[0], [u for u, _ in uses if u != use[0]])]
        uses = list(dict(reversed(uses)).items())

        inner = list(self._inner(plan.loop, names, uses))
        rewritten = [Range(edit.start, edit.end) for edit in inner]
        renames = [replacement(use, name) for use, name in uses if not _is_within(use, rewritten)]
        statements = (*declarations, edited(place.text, place.range, [*inner, *renames]))
        clauses = [with_names(clause, outer) for clause in plan.guard.clauses]
        self.helpers |= plan.guard.helpers
        if not clauses:
            return place.replace(*statements, declares=declares)
        # Undoing this fix alone must leave the loop as the fixes around it have written it.
        kept = (replacement(*use) for use in outer_uses if place.range.covers(use[0]))
        original = [ORIGINAL_NOTE, edited(place.text, place.range, kept)]
        otherwise = original if plan.keeps_original else []
        return place.replace(place.when(clauses, *statements, otherwise=otherwise))

    def _inner(
        self, loop: LoopReport, names: Mapping[str, str], uses: list[tuple[Range, str]]
    ) -> Iterator[Edit]:
        replaced = [use for use, _ in uses]
        for child in self.context.children(loop):
            try:
                plan = child in self.loops and _plan(
                    self.context, child, must_pay=self.must_pay, replaced=replaced
                )
            except Refusal:
                plan = None
            yield from self.write(plan, names, uses) if plan else self._inner(child, names, uses)

    def _name(self, plan: _HoistPlan, reread: Reread, scope: Range) -> str:
        names = FreshNames(self.context.unit, plan.place.loop.function)
        taken = {name for name, other in self._scopes if scope.start in other}
        wished = wishes(reread, plan.rereads)
        candidates = chain(wished, (f"{wished[-1]}_{number}" for number in count(2)))
        name = next(each for each in candidates if each not in taken and names.is_free(each))
        self._scopes.append((name, scope))
        return name


def _needed(rereads: Sequence[Reread]) -> Iterator[Reread]:
    """Without `p->a` where the loop only uses it to read `p->a->n`."""
    for reread in rereads:
        others = [use for other in rereads if other is not reread for use in other.uses]
        if not all(_is_within(use, others) for use in reread.uses):
            yield reread
