"""Which of a loop's callees in other files a fix may rest on.

A helper in the loop's own file may bring an `#if` or a test of an array's size into the fix.
Nothing that is written at the loop can see into another file, so there it must need neither. The
fix of a loop that calls any other function has to be proven with that call opaque.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from scoplens.checking.linking import Definer, LinkedUnit
from scoplens.checking.units import linked_unit
from scoplens.fixes.context import Context
from scoplens.fixes.editing.alternatives import Alternatives, is_empty_statement
from scoplens.fixes.editing.variables import is_local
from scoplens.fixes.linked import context_of
from scoplens.fixes.openmp.threads.stacks import MOST_PRIVATE_BYTES, size_of
from scoplens.graphs import reachable
from scoplens.results.places import Span
from scoplens.syntax.conditionals import Conditionals, IfGroup, read_conditionals
from scoplens.syntax.generated import is_openmp
from scoplens.syntax.nodes import NodeKind
from scoplens.syntax.outline import plain_names
from scoplens.syntax.tokens import decode
from scoplens.syntax.tree import read_function
from scoplens.syntax.written import Sort, Written
from scoplens.toolchain.compiling import preprocess
from scoplens.workspace import Workspace, query

_THREADPRIVATE = re.compile(rb"omp\s+threadprivate\s*\(([^)]*)")
_MOST_STACK_BYTES = MOST_PRIVATE_BYTES // 8
"""For each such callee, with its helpers."""


@dataclass(frozen=True, slots=True)
class UsableCallees:
    usable: tuple[str, ...] = ()
    obstacle: str | None = None
    """Why the first of the others is not, worded as a `Refusal` is."""


def callees_of(context: Context, function: str, nests: Sequence[Span]) -> UsableCallees:
    linked = linked_unit(context.unit)
    if linked is None:
        return UsableCallees()
    usable, obstacle = [], None
    for name in linked.callees(function, nests):
        definer = linked.definers[name]
        if flaw := _flaw_in_calls(linked, name) or _flaw(context.workspace, definer, name):
            obstacle = obstacle or f"it rests on '{name}' in {definer.file.path.name}, which {flaw}"
        else:
            usable.append(name)
    return UsableCallees(tuple(usable), obstacle)


def _flaw_in_calls(linked: LinkedUnit, name: str) -> str | None:
    listing = linked.listing
    functions = set(listing.functions.values())
    parts = listing.reach_of([linked.reference(name)])
    calls = {e: functions.intersection(part.uses) for e, part in parts.items() if e in functions}
    if any(parts[each].line for each in calls):
        return "calls back into this file"
    try:
        TopologicalSorter(calls).prepare()
    except CycleError:
        return "is recursive, and may need too much of a thread's stack"
    return None


@query(keep=256)
def _flaw(_: Workspace, definer: Definer, name: str) -> str | None:
    context, helpers = context_of(definer), definer.helpers(name)
    unit, listing = read_conditionals(context.unit), definer.file.listing
    own = (each for each in helpers if listing.line(listing.functions[each]))
    if not all(any(e.sort is Sort.FUNCTION for e in unit.definitions(each)) for each in own):
        return "is defined by a macro, or calls a function that is"
    names = reachable(helpers, lambda each: (e for d in unit.definitions(each) for e in d.mentions))
    flaws = (
        *_in_other_builds(context, unit, names),
        *_with_threads(context, unit, names),
        *_on_the_stack(context, helpers),
    )
    return next(iter(flaws), None)


def _in_other_builds(context: Context, unit: Conditionals, names: list[str]) -> Iterator[str]:
    alternatives = Alternatives(context, unit)
    for definitions in map(unit.definitions, names):
        macros = [each for each in definitions if each.sort is Sort.MACRO]
        branches = [e for each in definitions for e in _branches(unit, each)]
        if macros and alternatives.are_alike(macros):
            branches = [e for d in definitions if d not in macros for e in _branches(unit, d)]
        tests = (test for each in branches for test in each if test.names)
        chosen = (e for e in tests if not (e.holds and unit.is_surely_defined(e.macro, e.order)))
        yield from (f"depends on '{each.names[0]}'" for each in chosen)
        if macros and macros[0].head and all(map(is_empty_statement, macros)):
            yield f"uses the macro '{macros[0].name}', and that is empty in this build"


def _branches(unit: Conditionals, written: Written) -> set[IfGroup]:
    """Those of the `#if`s that select any of it."""
    if written.sort is Sort.TYPE:
        return set()
    if written.sort is Sort.MACRO:
        return {unit.branch(written.text, written.range.start)}
    code = unit.code(written.text, written.range)
    return {unit.branch(text, token.start) for text, tokens in code for token in tokens}


def _with_threads(context: Context, unit: Conditionals, names: list[str]) -> Iterator[str]:
    for each in (each for name in names for each in unit.definitions(name)):
        text = each.text
        lines = filter(is_openmp, text.tokens_in(each.range))
        kinds = {word.text for line in lines for word in text.directive_words(line)[2:3]}
        is_hidden = any("omp" in e.text for e in each.body) and "_Pragma" in names
        if kinds - {"simd", "declare"} or is_hidden or "omp" in plain_names(each.body):
            yield "has an OpenMP directive"
    texts = (preprocess(context.unit) or b"", *(each.text.data for each in unit.files))
    listed = " ".join(decode(each) for text in texts for each in _THREADPRIVATE.findall(text))
    for name in sorted(set(re.findall(r"\w+", listed)).intersection(names)):
        yield f"uses '{name}', of which each thread has its own"


def _on_the_stack(context: Context, helpers: Sequence[str]) -> Iterator[str]:
    total = 0
    for name in helpers:
        if (function := read_function(context.unit, name)) is None:
            yield "is too large to be read"
            continue
        root = function.definition
        if any("alloca" in each.name.split("_") for each in root.find(NodeKind.FUNCTION_NAME)):
            yield "calls 'alloca'"
        declared = (node.variable for node in root.find(NodeKind.VARIABLE))
        for variable in (each for each in declared if each and is_local(each)):
            if size := size_of(context, variable):
                total += (size.count or 0) * (size.element if isinstance(size.element, int) else 1)
                if not size.is_literal or total > _MOST_STACK_BYTES:
                    yield f"may need too much of a thread's stack for '{variable.name}'"
