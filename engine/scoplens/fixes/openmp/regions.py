"""Where a directive may go, given the file's own directives and the calls between its functions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from scoplens.checking.units import linked_unit
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.layout import check_no_macro_before
from scoplens.fixes.openmp.threads.stacks import stack_tests
from scoplens.fixes.openmp.threads.state import ThreadState
from scoplens.graphs import reachable
from scoplens.results.places import Span
from scoplens.syntax.directives import Directive, pragmas_before
from scoplens.syntax.generated import is_openmp
from scoplens.syntax.loops import LoopLayout, LoopStatement
from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.outline import plain_names, read_outline
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind, decode
from scoplens.syntax.tree import read_function, read_functions
from scoplens.toolchain.compiling import preprocess
from scoplens.workspace import query

_LOOP_PRAGMA = re.compile(
    r"\b(omp|acc|loop|(no)?unroll\w*|ivdep|(no)?vector\w*|simd|(no)?parallel|loop_count)\b"
)
_THREAD_LOCAL = re.compile(r"\b(?:_Thread_local|__thread|thread_local)\b([^;]*)")
_NO_TEAM = (("simd",), ("atomic",), ("critical",), ("flush",), ("threadprivate",))


class Regions:
    """The parallel regions of one file. Those that a fix plans are added as it goes."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._state = ThreadState(context)
        outline = read_outline(context.unit)
        definitions = outline.definitions if outline else ()
        self._mentions = {each.name: each.mentions for each in definitions}
        self._functions = {each.name for each in definitions if each.is_function}
        if linked := linked_unit(context.unit):
            others = (each for each in linked.definers if each not in self._functions)
            self._mentions |= {each: frozenset(linked.mentions(each)) for each in others}
        self._holders: set[str] = set()
        self._callees: set[str] = set()
        self._orphans: set[str] = set()
        self._statements: list[tuple[str, Range]] = []
        teams = [each for each in context.directives if _is_threaded(each)]
        for directive in teams:
            function = self._function_with(directive)
            self._holders.add(function)
            if not any(_starts_team(each) and _governs(each, directive.span) for each in teams):
                self._orphans.update([function] * (not _starts_team(directive)))
            if directive.statement:
                place = context.text.range(directive.statement)
                self._callees |= self.reach(plain_names(context.text.code_in(place)))
                self._statements.append((function, place))

    def is_defined(self, function: str) -> bool:
        return function in self._functions

    def calls_library(self, function: str) -> bool:
        """Whether it, or a function that it calls, calls one that is not defined here."""
        found = read_functions(self._context.unit, self.reach([function]) & self._functions)
        calls = (call for each in found for call in each.body.find(NodeKind.CALL))
        return any(call.callee not in self._functions for call in calls)

    def reach(self, names: Iterable[str]) -> set[str]:
        """These names, and all that their definitions mention, directly or not."""
        return set(reachable(names, lambda name: self._mentions.get(name, ())))

    def called_by(self, node: Node) -> set[str]:
        """The functions that it may call, and every name that those mention."""
        named = (each.name for each in node.find(NodeKind.FUNCTION_NAME))
        return self.reach([*named, *self._targets(node)])

    def _targets(self, node: Node) -> tuple[str, ...]:
        """A loop's text does not name those that it calls through pointers."""
        context = self._context
        loop = context.loop_at(context.text.position(node.range.start)) if node.range else None
        return loop.terms.summarised if loop else ()

    def helpers(self, loop: LoopStatement) -> set[str]:
        """The functions with a definition that it may call."""
        return self.called_by(loop.node) & self._functions

    def add(self, loop: LoopStatement) -> None:
        self._holders.add(loop.function.name)
        self._callees |= self.called_by(loop.node)

    def is_under_directive(self, layout: LoopLayout) -> bool:
        span = self._context.text.span(layout.statement)
        return any(_governs(each, span) for each in self._context.directives)

    def check_free(self, loop: LoopStatement, layout: LoopLayout) -> None:
        """Raises `Refusal` if any directive has a claim on the loop."""
        function, text = loop.function, self._context.text
        if self.is_under_directive(layout):
            raise Refusal("the loop is already under an OpenMP directive")
        self._check_pragmas(loop, layout)
        outer = (each.range for each in function.ancestors(loop.node) if each.range)
        before = (text[p] for place in outer for p in pragmas_before(text, place.start))
        if any(re.search(r"\b(omp|acc)\b", pragma) for pragma in before):
            raise Refusal("in another configuration, the loop is under a directive")
        if any(words != "simd" for words in self.directives_in(layout)):
            raise Refusal("the loop holds an OpenMP directive")
        self._state.check_order(loop, self.helpers(loop))

    def check_threads(
        self, loop: LoopStatement, layout: LoopLayout, *, tests_stack: bool = False
    ) -> None:
        """Raises `Refusal` unless the loop can have a team of its own.

        The caller sees to the constant sizes of the loop's own arrays, and with `tests_stack` to
        all of `stack_tests`.
        """
        self.check_free(loop, layout)
        function = loop.function
        if self.runs_in_team(function.name):
            raise Refusal(f"'{function.name}' is called from a parallel region")
        called = self.called_by(loop.node)
        if called and function.definition.has_target:
            raise Refusal("under clang, its calls would lose the function's 'target' attribute")
        if holders := sorted(called & self._holders):
            raise Refusal(f"the loop calls '{holders[0]}', which has a parallel region")
        used = called | {each.name for each in loop.outer_variables}
        if own := sorted(used & self._thread_locals):
            raise Refusal(f"each thread has its own '{own[0]}'")
        self._state.check_threads(loop, self.helpers(loop))
        tests = stack_tests(self._context, loop, self.helpers(loop), with_own=False)
        if tests and not tests_stack:
            raise Refusal("it has an array that may grow too large for a thread's stack")

    def check_lanes(self, loop: LoopStatement, layout: LoopLayout) -> None:
        """Raises `Refusal` unless the loop can have a `simd` directive."""
        text = self._context.text
        span = text.span(layout.statement)
        starts = [span.start]
        starts += [text.position(o.node.range.start) for o in loop.enclosing if o.node.range]
        for directive in self._context.directives:
            if not directive.statement or not _governs(directive, span):
                continue
            if "simd" in directive.words or directive.statement.start in starts[: directive.depth]:
                raise Refusal("the loop is already under an OpenMP directive")
        self._check_pragmas(loop, layout)
        if any(self.directives_in(layout)):
            raise Refusal("the loop holds an OpenMP directive")
        if holders := sorted(self.called_by(loop.node) & self._holders):
            raise Refusal(f"the loop calls '{holders[0]}', which has a parallel region")
        self._state.check_order(loop, self.helpers(loop))

    def directives_in(self, layout: LoopLayout) -> Iterator[str]:
        """The first word of each directive in the loop, those that are not compiled too."""
        text = self._context.text
        span = text.span(layout.statement)
        for directive in self._context.directives:
            if directive.span.start in span:
                yield "".join(directive.words[:1]) or "omp"
        for token in filter(is_openmp, text.tokens_in(layout.statement)):
            yield "".join(word.text for word in text.directive_words(token)[2:3]) or "omp"

    def _check_pragmas(self, loop: LoopStatement, layout: LoopLayout) -> None:
        text, function = self._context.text, loop.function
        parent = function.parent(loop.node)
        before = [text[each] for each in pragmas_before(text, layout.statement.start)]
        if any(map(_LOOP_PRAGMA.search, before)) or (parent and parent.kind is NodeKind.ANNOTATED):
            raise Refusal("the loop already has a pragma, and can have only one")
        check_no_macro_before(loop)
        if loop.is_jumped_into:
            raise Refusal("a jump leads into the loop, which OpenMP forbids")

    @cached_property
    def _thread_locals(self) -> set[str]:
        context = self._context
        expanded = decode(preprocess(context.unit) or b"")
        declarations = (re.sub(r"=[^,]*", "", found) for found in _THREAD_LOCAL.findall(expanded))
        names = {name for found in declarations for name in re.findall(r"\w+", found)}
        for directive in context.directives:
            if directive.words == ("threadprivate",):
                names.update(directive.argument)
        return names

    @cached_property
    def _definitions(self) -> list[tuple[int, str]]:
        """Where each function that is written out in the file is named."""
        found, depth = [], 0
        for token in self._context.text.code:
            depth = max(0, depth + (token.text == "{") - (token.text == "}"))
            if depth == 0 and token.kind is TokenKind.NAME and token.text in self._functions:
                found.append((token.start, token.text))
        return found

    def _function_with(self, directive: Directive) -> str:
        position = directive.span.start
        offset = self._context.text.offset(position)
        later = [loop for loop in self._context.report.loops if loop.span.end > position]
        if later and _governs(directive, later[0].span):
            return later[0].function
        if later:
            function = read_function(self._context.unit, later[0].function)
            if function and function.body.range and offset in function.body.range:
                return function.name
        return next((name for at, name in reversed(self._definitions) if at < offset), "")

    def runs_in_team(self, function: str) -> bool:
        """A macro may hide a call, so the AST is read of each holder that could lead there."""
        return function in self._callees | self.reach(self._orphans) or any(
            function in self.reach(self._called_in(holder, place))
            for holder, place in self._statements
            if function in self.reach([holder])
        )

    def _called_in(self, function: str, place: Range) -> set[str]:
        found = read_function(self._context.unit, function)
        calls = found.body.find(NodeKind.FUNCTION_NAME) if found else ()
        return {node.name for node in calls if place.covers(node.range or Range(0, 0))}


@query(keep=1)
def own_regions(context: Context) -> Regions:
    """The file's own, to which nothing may be added."""
    return Regions(context)


def _is_threaded(directive: Directive) -> bool:
    return directive.words not in _NO_TEAM and directive.words[:1] != ("declare",)


def _starts_team(directive: Directive) -> bool:
    return bool({"parallel", "teams", "target"} & set(directive.words))


def _governs(directive: Directive, span: Span) -> bool:
    return directive.statement is not None and span.start in directive.statement
