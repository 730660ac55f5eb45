"""Qualifies the fewest pointer parameters that settle a loop's doubts about overlap.

Before:

    void axpy(int n, float k, const float *x, float *y) {
      for (int i = 0; i < n; i++)
        y[i] += k * x[i];
    }

After:

    void axpy(int n, float k, const float *x, float *restrict y) {
      for (int i = 0; i < n; i++)
        y[i] += k * x[i];
    }
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations, groupby

from scoplens.fixes.context import Context, FixedFile, Proposal, Refusal, Refused
from scoplens.fixes.editing.declaring import may_be_cxx
from scoplens.fixes.editing.prototypes import Prototype, prototypes_elsewhere
from scoplens.points_to.promises import Promises, check_promises
from scoplens.results.changes import Action, Edit, FixRequest, Offer
from scoplens.results.inputs import Source
from scoplens.results.reports import Code, LoopReport
from scoplens.syntax.declarators import CannotQualify, qualify
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.macros import is_macro
from scoplens.syntax.nodes import Node
from scoplens.syntax.text import Text
from scoplens.syntax.tree import Function, read_function
from scoplens.toolchain.flags import dialect
from scoplens.workspace import TranslationUnit

_SETTLES = (Code.MAY_ALIAS, Code.UNHOISTABLE_LOAD)
_MOST_SEARCHED = 14

_ParameterSets = frozenset[frozenset[str]]
"""For each pair that may overlap, the parameters of which any one would settle it."""


def offer(context: Context, loop: LoopReport) -> Iterator[Offer]:
    if not (codes := _doubts(context, loop)):
        return
    start = loop.span.start
    request = FixRequest(Action.RESTRICT, start.line, start.column)
    try:
        parameters = _Parameters.of(context, loop.function)
        names = parameters.fewest(parameters.choices(loop))
    except Refusal as refusal:
        yield Offer(request, "Declare pointers restrict", start, codes, True, str(refusal))
    else:
        title = f"Declare {_listed(names)} restrict (your promise that {_promise(loop, names)})"
        yield Offer(request, title, start, codes, needs_promise=True)


def propose(
    context: Context, request: FixRequest, loops: Sequence[LoopReport]
) -> Iterator[Proposal | Refused]:
    doubtful = [loop for loop in loops if _doubts(context, loop)]
    if request.line is not None and not doubtful:
        reason = "the loop has no pointers that may overlap"
        yield from (Refused(loop.span.start, reason) for loop in loops)
    if request.line is None:
        # A promise buys nothing for a loop that something else keeps undecided.
        doubtful = [loop for loop in doubtful if loop.cause in (None, *_SETTLES)]
        doubtful = [e for e in doubtful if not (e.witness and e.witness.is_from_trial)]
    for function, group in groupby(doubtful, key=lambda loop: loop.function):
        yield from _for_function(context, function, list(group))


def _for_function(
    context: Context, function: str, loops: list[LoopReport]
) -> Iterator[Proposal | Refused]:
    try:
        parameters = _Parameters.of(context, function)
    except Refusal as refusal:
        yield Refused(loops[0].span.start, str(refusal))
        return
    settled: list[tuple[LoopReport, _ParameterSets]] = []
    reasons: set[str] = set()
    for loop in loops:
        try:
            settled.append((loop, parameters.choices(loop)))
        except Refusal as refusal:
            if str(refusal) not in reasons:
                yield Refused(loop.span.start, str(refusal))
            reasons.add(str(refusal))
    chosen = parameters.fewest(frozenset(pair for _, choices in settled for pair in choices))
    promise = (
        f"'restrict' on {_listed(chosen)} is your promise that no caller of '{function}' passes"
        " memory there that the function also reaches in another way."
    )
    for loop, choices in settled:
        names = [name for name in chosen if any(name in pair for pair in choices)]
        yield Proposal(
            loop.span.start,
            tuple(dict.fromkeys(edit for name in names for edit in parameters.edits(name))),
            partial(_check, loop),
            relies_on_verdict=False,
            notes=(promise, *parameters.notes(chosen)),
            elsewhere=tuple(edit for name in names for edit in parameters.edits_elsewhere(name)),
        )


def _doubts(context: Context, loop: LoopReport) -> tuple[Code, ...]:
    """The codes of the remarks that `restrict` could answer at this loop."""
    if not loop.terms.overlaps:
        return ()
    nest = {each.span.start for each in (loop, *context.enclosing(loop))}
    found = {
        remark.code
        for remark in context.report.remarks
        if remark.loop in nest or remark.span.start in loop.span
    }
    return tuple(code for code in _SETTLES if code in found)


def _check(loop: LoopReport, outcome: FixedFile) -> str | None:
    after = outcome.after.loop_at(outcome.moved(loop.span.start))
    if after is None or after.terms.overlaps:
        return "the loop's pointers could still overlap"
    return None


@dataclass(frozen=True)
class _Parameters:
    context: Context
    function: Function

    @staticmethod
    def of(context: Context, name: str) -> _Parameters:
        function = read_function(context.unit, name)
        if function is None:
            raise Refusal(f"the definition of '{name}' could not be read")
        return _Parameters(context, function)

    def choices(self, loop: LoopReport) -> _ParameterSets:
        """Raises `Refusal` unless every pair of the loop can be settled."""
        pairs = [
            [name for name in (pair.first, pair.second) if name in self._names]
            for pair in loop.terms.overlaps
        ]
        if not all(pairs):
            raise Refusal("some of the pointers that may overlap are not parameters")
        usable = [frozenset(name for name in pair if not self._obstacle(name)) for pair in pairs]
        for pair, left in zip(pairs, usable, strict=True):
            if not left:
                raise Refusal(self._obstacle(min(pair, key=self._rank)))
        return frozenset(usable)

    def fewest(self, choices: _ParameterSets) -> list[str]:
        """A smallest set that settles every pair, with as many written pointers as can be."""
        names = sorted({name for pair in choices for name in pair}, key=self._rank)
        if len(names) > _MOST_SEARCHED:
            chosen = set(names)
            for name in reversed(names):
                if all(pair & (chosen - {name}) for pair in choices):
                    chosen.remove(name)
        else:
            subsets = (set(s) for size in range(len(names) + 1) for s in combinations(names, size))
            chosen = next(subset for subset in subsets if all(pair & subset for pair in choices))
        return sorted(chosen, key=self._names.index)

    def edits(self, name: str) -> list[Edit]:
        edits = self._qualify(self.function.definition, name)
        for prototype in self._prototypes:
            edits += self._try_qualify(prototype, name) or []
        return edits

    def edits_elsewhere(self, name: str) -> Iterator[tuple[Source, Edit]]:
        for prototype in self._elsewhere:
            yield from (
                (prototype.source, e) for e in self._qualify_elsewhere(prototype, name) or ()
            )

    def notes(self, names: Sequence[str]) -> tuple[str, ...]:
        own = (self._try_qualify(e, name) for e in self._prototypes if e.range for name in names)
        others = (self._qualify_elsewhere(e, name) for e in self._elsewhere for name in names)
        included = sum(each.unit == self.context.unit for each in self._elsewhere)
        if None not in (*own, *others) and included >= sum(not e.range for e in self._prototypes):
            return ()
        return (
            f"A prototype of '{self.function.name}' in a header or a macro is left as it is. It"
            " still matches, but does not show callers the promise.",
        )

    @cached_property
    def _names(self) -> list[str]:
        return [parameter.name for parameter in self.function.parameters]

    @property
    def _prototypes(self) -> list[Node]:
        return [each for each in self.function.prototypes if len(each.children) == len(self._names)]

    @cached_property
    def _elsewhere(self) -> list[Prototype]:
        found = prototypes_elsewhere(self._unit, self.function.name)
        return [each for each in found if len(each.node.children) == len(self._names)]

    @cached_property
    def _unit(self) -> TranslationUnit:
        """An editor's menu must be quick, so it goes by this file alone."""
        unit = self.context.unit
        return (
            unit.with_options(replace(unit.options, project=None)) if self.context.folds else unit
        )

    @cached_property
    def _is_c99_only(self) -> bool:
        """C++ has neither `restrict` nor a qualifier in brackets."""
        context = self.context
        has_restrict = any(token.text == "restrict" for token in context.text.code)
        is_keyword = has_restrict and not is_macro(context.unit, "restrict")
        is_c = not may_be_cxx(context) or (is_keyword and not context.dialect.is_also_cxx)
        return context.dialect.has_c99 and is_c

    @cached_property
    def _qualifier(self) -> str:
        """As the file spells it already, if it does."""
        spelled = {token.text for token in self.context.text.code}
        standard = ("restrict",) if self._is_c99_only else ()
        spellings = (*standard, "__restrict", "__restrict__")
        return next((each for each in spellings if each in spelled), spellings[0])

    @cached_property
    def _promises(self) -> Promises:
        return check_promises(self._unit, self.function)

    def _rank(self, name: str) -> tuple[bool, bool, int]:
        index = self._names.index(name)
        is_input = self.function.parameters[index].type.points_to_const
        return is_input, name not in self._promises.written, index

    def _qualify(self, declaration: Node, name: str) -> list[Edit]:
        return qualify(
            self.context.text,
            declaration,
            self._names.index(name),
            self._qualifier,
            in_brackets=self._is_c99_only or any(each.sizes for each in declaration.children),
            is_macro=partial(is_macro, self.context.unit),
        )

    def _try_qualify(self, prototype: Node, name: str) -> list[Edit] | None:
        declared = prototype.children[self._names.index(name)].type
        if declared and "restrict" in declared.qualifiers:
            return []
        try:
            return self._qualify(prototype, name)
        except CannotQualify:
            return None

    def _qualify_elsewhere(self, prototype: Prototype, name: str) -> list[Edit] | None:
        """Any header may be read as C++, unless it has `restrict` already."""
        text, node, index = prototype.text, prototype.node, self._names.index(name)
        declared = node.children[index].type
        if declared and "restrict" in declared.qualifiers:
            return []
        spelled, language = {each.text for each in text.code}, dialect(prototype.unit.options.flags)
        is_c = "restrict" in spelled or not (prototype.is_in_header or language.is_also_cxx)
        is_c99 = is_c and language.has_c99 and b"__cplusplus" not in text.data
        spellings = (*(["restrict"] if is_c99 else []), "__restrict", "__restrict__")
        try:
            edits = qualify(
                text,
                node,
                index,
                next((each for each in spellings if each in spelled), spellings[0]),
                in_brackets=is_c99 or any(each.sizes for each in node.children),
                is_macro=partial(is_macro, prototype.unit),
            )
        except CannotQualify:
            return None
        # gcc warns unless all declarations give an array the same size.
        own = self._try_qualify(self.function.definition, name) or []
        is_alike = _loses_size(text, edits) == _loses_size(self.context.text, own)
        return edits if is_alike and prototype.compiles_as(apply_edits(text.data, edits)) else None

    def _obstacle(self, name: str) -> str | None:
        try:
            edits = self._qualify(self.function.definition, name)
        except CannotQualify as error:
            return f"'{name}' {error}"
        is_error = self.context.dialect.warnings.is_error("array-parameter")
        if is_error and _loses_size(self.context.text, edits) and self.notes([name]):
            return f"'{name}' would lose a size that a prototype keeps (-Warray-parameter)"
        return self._promises.broken.get(name)


def _loses_size(text: Text, edits: Sequence[Edit]) -> bool:
    return any(re.search(rb"\[\s*[^\s\]]", text.data[each.start : each.end]) for each in edits)


def _promise(loop: LoopReport, names: Sequence[str]) -> str:
    sides = [side for pair in loop.terms.overlaps for side in (pair.first, pair.second)]
    others = list(dict.fromkeys(side for side in sides if side and side not in names))
    if len(names) > 1:
        return "each overlaps nothing else that the function uses"
    if None in sides or not others:
        return "it overlaps nothing else that the function uses"
    return f"it never overlaps {_listed(others, 'or')}"


def _listed(names: Sequence[str], joint: str = "and") -> str:
    quoted = [f"'{name}'" for name in names]
    return f" {joint} ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))
