"""Shares out a loop that keeps a maximum or a minimum with its index. No clause does that.

int best_found = best;
int at_found = at;
#pragma omp parallel firstprivate(best, at)
{
  #pragma omp for schedule(static)
  for (int i = 0; i < n; i++)
    if (a[i] > best) { best = a[i]; at = i; }
  #pragma omp critical(best_found)
  if (at < at_found ? best >= best_found : best > best_found) {
    best_found = best;
    at_found = at;
  }
}
best = best_found;
at = at_found;

Each thread runs its iterations in their order, from the values before the loop.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scoplens.fixes.arithmetic.ranges import KnownRanges, within
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.declaring import may_mix_declarations, needs_own_block, type_at
from scoplens.fixes.editing.layout import Place
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.variables import named
from scoplens.fixes.openmp.directives import NewDirective
from scoplens.fixes.openmp.headers import read_header
from scoplens.fixes.openmp.operands import OperandReader, Unreadable, range_of
from scoplens.results.terms import Reduction, Winner
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Variable


class WinnerRegion:
    """For the reductions that have a `winner`. Raises `Refusal` if it cannot be written."""

    def __init__(
        self, context: Context, place: Place, namer: Namer, reductions: Sequence[Reduction]
    ) -> None:
        self._context, self._place, self._namer = context, place, namer
        self._found = {
            e.name: namer.fresh(place.loop.function, f"{e.name}_found") for e in reductions
        }
        self._declarations = [
            f"{type_.declare(found)} = {name};"
            for name, found in self._found.items()
            for type_ in [type_at(context, place.loop, _variable(place.loop, name), name)]
        ]
        self._starts: list[str] = []
        self._merges: list[str] = []
        for winner in dict.fromkeys(each.winner for each in reductions if each.winner):
            self._add(winner, [each for each in reductions if each.winner == winner])

    def _add(self, winner: Winner, reductions: Sequence[Reduction]) -> None:
        best, at, found = winner.value, winner.index, self._found
        if not winner.is_set:
            raise Refusal(f"each thread starts from '{best}' and '{at}', and one may have no value")
        beats = ">" if reductions[0].operator.endswith("max") else "<"
        precedes = "<" if winner.counts_up == winner.keeps_first else ">"
        wins = f"{best} {beats}= {found[best]} : {best} {beats} {found[best]}"
        tests = [f"{at} {precedes} {found[at]} ? {wins}"]
        stores = [f"{found[each.name]} = {each.name};" for each in reductions]
        if not winner.keeps_first:
            # A thread that has found nothing still holds the first value, which must not win a tie.
            unused = _unused_index(self._context, self._place.loop, at)
            any_found = self._namer.fresh(self._place.loop.function, "any_found")
            self._declarations.append(f"int {any_found} = 0;")
            self._starts.append(f"{at} = {unused};")
            tests = [f"{at} != {unused}", f"(!{any_found} || ({tests[0]}))"]
            stores.append(f"{any_found} = 1;")
        self._merges += (f"#pragma omp critical({found[best]})", self._place.when(tests, *stores))

    def around(self, directive: NewDirective, loop: str) -> list[str]:
        """The statements that stand for the loop under that directive."""
        place, context = self._place, self._context
        team = NewDirective("parallel", firstprivate=[*self._found], tests=directive.tests)
        schedule = directive.schedule or "static"
        shared = replace(directive, construct="for", schedule=schedule, tests=[])
        statements = [
            *self._declarations,
            team.at(place),
            place.block(*self._starts, shared.at(place), loop, *self._merges),
            *(f"{name} = {found};" for name, found in self._found.items()),
        ]
        is_bare = may_mix_declarations(context) and not needs_own_block(context, place.loop)
        return statements if is_bare else [place.block(*statements)]


def _variable(loop: LoopStatement, name: str) -> Variable:
    variable = named(loop, name)
    if variable is None or variable in loop.declared:
        raise Refusal(f"'{name}' is not declared before the loop")
    return variable


def _unused_index(context: Context, loop: LoopStatement, index: str) -> str:
    """A value that the counter has in no iteration."""
    header, own = read_header(loop), range_of(context, _variable(loop, index).type)
    span = range_of(context, header.bound.type) if header else None
    if not (header and span and own and within(span, own)) or header.bound.has_side_effects():
        raise Refusal(
            f"the last of equal values wins, so '{index}' must have the type of the bound"
        )
    try:
        bound = OperandReader(context, KnownRanges()).operand(header.bound)
    except Unreadable:
        raise Refusal("the loop's bound cannot be written again") from None
    if header.relation not in ("<=", ">="):
        return bound
    return (
        "-1"
        if (bound, header.sign) == ("0", -1)
        else f"{bound} {'+' if header.sign > 0 else '-'} 1"
    )
