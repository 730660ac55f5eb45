"""Prints a program as C. Each piece of text is a "statement" in the sense of `layout.Place`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.declaring import may_mix_declarations
from scoplens.fixes.editing.layout import Place
from scoplens.fixes.transformed.bindings import Bindings
from scoplens.fixes.transformed.directives import Directives
from scoplens.fixes.transformed.statements import SIGNED, Leaf, Setting, Speller, stored
from scoplens.schedule.expressions import AstExpression, AstOperation, AstSum
from scoplens.schedule.loop_ast import (
    AstNode,
    Declare,
    Do,
    For,
    If,
    Let,
    LocalArray,
    LocalElement,
    NewVariable,
    walk,
)
from scoplens.schedule.regions import Temporary
from scoplens.syntax.edits import indented
from scoplens.syntax.nodes import Variable as UserVariable
from scoplens.syntax.written_types import WrittenType

_FUNCTIONS = {"min": Helper.MIN, "max": Helper.MAX, "floord": Helper.FLOOR}
_INT = WrittenType("int")

Scope = Mapping[str | LocalArray, str]
"""The names of the symbols and the storage that are in scope."""


@dataclass(slots=True)
class _Piece:
    statements: list[str] = field(default_factory=list)
    declares: bool = False
    """Whether it starts with a declaration, whose scope must end with it."""


def fresh(wish: str, scope: Scope, is_free: Callable[[str], bool]) -> str:
    names = (f"{wish}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if name not in scope.values() and is_free(name))


def identifier(expression: str) -> str:
    """`image_width` for `image->width`."""
    return "_".join(re.findall(r"[^\W\d]\w*", expression)[-2:]) or "value"


class Printer:
    def __init__(
        self,
        place: Place,
        bindings: Bindings,
        directives: Directives,
        is_free: Callable[[str], bool],
        context: Context,
    ) -> None:
        self._place = place
        self._bindings = bindings
        self._directives = directives
        self._is_free = is_free
        self._has_c99 = context.dialect.has_c99
        self._may_mix = may_mix_declarations(context)
        self._assigned: list[str] = []
        """The user's own variables, each time that one takes the place of a declaration."""
        self.used: set[str] = set()
        """The symbols that the text needs."""
        self.names: list[str] = []
        """The variables and constants that the text uses, each time that it does."""

    @property
    def helpers(self) -> set[Helper]:
        return {helper for symbol, helper in _FUNCTIONS.items() if symbol in self.used}

    def statements(self, body: Sequence[AstNode], scope: Scope) -> list[str]:
        """Any declarations come first, as C89 wants."""
        return self._body(body, scope).statements

    def _expression(self, scope: Scope, value: AstExpression | None) -> str:
        if value is None:
            raise Refusal("a copy of an operand would need another counter")
        self.used.update(value.symbols)
        names = {each: _FUNCTIONS.get(each) or scope[each] for each in value.symbols}
        self.names += names.values()
        return value.spelled(names)

    def _cell(self, scope: Scope, cell: LocalElement) -> str:
        indices = (f"[{self._expression(scope, each)}]" for each in cell.indices)
        return scope[cell.storage] + "".join(indices)

    def _body(self, body: Sequence[AstNode], scope: Scope) -> _Piece:
        pieces = list(self._pieces(body, scope))
        if len(pieces) == 1:
            return pieces[0]
        wrapped = (
            [self._place.block(*p.statements)] if p.declares else p.statements for p in pieces
        )
        return _Piece([statement for each in wrapped for statement in each])

    def _pieces(self, body: Sequence[AstNode], scope: Scope) -> Iterator[_Piece]:
        run: list[Leaf] = []
        previous: Do | None = None
        for code in body:
            if isinstance(code, Do):
                spelling = partial(self._expression, scope), partial(self._cell, scope)
                leaf = Speller(self._bindings, code, *spelling, self._place.indentation).leaf()
                self.names += leaf.names
                if previous and not self._can_join(run, previous, leaf, code):
                    yield self._joined(run)
                    run = []
                run, previous = [*run, leaf], code
                continue
            if run:
                yield self._joined(run)
            run, previous = [], None
            yield self._piece(code, scope)
        if run:
            yield self._joined(run)

    def _joined(self, run: Sequence[Leaf]) -> _Piece:
        settings = {name: each for leaf in run for name, each in leaf.settings.items()}
        self._assigned += (name for name, each in settings.items() if not each.declares)
        piece = _Piece([leaf.statement for leaf in run])
        for each in reversed(settings.values()):
            piece = self._preceded(each, piece)
        return piece

    def _preceded(self, setting: Setting, rest: _Piece) -> _Piece:
        if rest.declares and not setting.declares and not self._may_mix:
            return _Piece([setting.text, self._place.block(*rest.statements)])
        return _Piece([setting.text, *rest.statements], setting.declares or rest.declares)

    def _can_join(self, run: Sequence[Leaf], previous: Do, leaf: Leaf, do: Do) -> bool:
        """Whether one set of declarations serves them all, and hides nothing from any."""
        declarations = [item for each in (*run, leaf) for item in each.settings.items()]
        agree = len(set(declarations)) == len(dict(declarations))
        same = (previous.statement.loops, previous.counters) == (do.statement.loops, do.counters)
        hides = not self._bindings.kept.isdisjoint(dict(declarations))
        return not declarations or (agree and same and not hides)

    def _piece(self, code: For | Let | If | Declare, scope: Scope) -> _Piece:
        match code:
            case For():
                return self._loop(code, scope)
            case Let():
                name, type_ = self._name(code.variable, code.body, scope)
                self.used.discard(code.variable.symbol)
                body = self._body(code.body, {**scope, code.variable.symbol: name})
                if code.variable.symbol not in self.used:
                    return body
                value = self._expression(scope, code.value)
                if type_:
                    setting = Setting(f"{type_.declare(name, const=True)} = {value};", True)
                    return self._preceded(setting, body)
                self._assigned.append(name)
                return self._preceded(Setting(f"{name} = {value};", False), body)
            case If():
                tests = code.conditions
                match tests:
                    case [AstOperation("()", alone)]:
                        tests = alone
                conditions = [self._expression(scope, each) for each in tests]
                then, other = (self.statements(e, scope) for e in (code.body, code.otherwise))
                return _Piece([self._place.when(conditions or ["1"], *then, otherwise=other)])
            case Declare():
                return self._declare(code, scope)

    def _loop(self, loop: For, scope: Scope, collapsed: int = 1) -> _Piece:
        """It starts a perfect nest of `collapsed` loops, whose declarations C89 wants before it."""
        name, type_ = self._name(loop.variable, loop.body, scope)
        declarations = [f"{type_.declare(name)};"] if type_ and not self._has_c99 else []
        first = type_.declare(name) if type_ and self._has_c99 else name
        if not type_:
            self._assigned.append(name)
        outside, earlier = len(self._assigned), len(self.names)
        head = loop.header(name, first, partial(self._expression, scope))
        inner = {**scope, loop.variable.symbol: name}
        depth = loop.threads.collapse if loop.threads else collapsed
        if depth > 1:
            only = loop.body[0]
            assert isinstance(only, For)
            body = self._loop(only, inner, depth - 1)
            declarations += body.statements[:-1]
            body = _Piece(body.statements[-1:])
        else:
            body = self._body(loop.body, inner)
        if body.declares or len(body.statements) > 1:
            text = self._place.joined(head, self._place.block(*body.statements))
        else:
            text = indented(self._place.lines(head, *body.statements), self._place.unit)
        copies = self._copies(self.names[earlier:], scope) if loop.threads else []
        private = list(dict.fromkeys(self._assigned[outside:]))
        pragma = self._directives.of(loop, partial(self._expression, scope), private, copies)
        text = self._place.lines(pragma, text) if pragma else text
        return _Piece([*declarations, text], bool(declarations))

    def _copies(self, used: Sequence[str], scope: Scope) -> list[str]:
        """What threads are faster with copies of: see `worth_copying`."""
        words = {*used, *self._bindings.in_macros} - self._bindings.constants
        own = [name for key, name in scope.items() if isinstance(key, str) and key[0] != "s"]
        names = [*self._bindings.copied, *own * self._bindings.stores_ints]
        return [name for name in dict.fromkeys(names) if name in words]

    def _name(
        self, variable: NewVariable, body: tuple[AstNode, ...], scope: Scope
    ) -> tuple[str, WrittenType | None]:
        """The user's name and type, if the variable can take the place of their counter.

        There is no type to declare where it is the user's own variable.
        """
        bindings, wish = self._bindings, variable.wish
        if variable.depth is None:
            return fresh(wish, scope, self._is_free), _INT
        namesakes = [
            (value, counter)
            for do in walk(body)
            if isinstance(do, Do)
            for value, counter in zip(do.counters, bindings[do.statement].counters, strict=True)
            if counter.name == wish
        ]
        counters = [counter for _, counter in namesakes]
        is_same = {value for value, _ in namesakes} == {AstSum.of(variable.symbol)}
        is_taken = wish in scope.values() or wish in bindings.kept or wish in bindings.defined
        if is_same and not is_taken and all(each.type.unqualified in SIGNED for each in counters):
            if all(map(bindings.is_spare, counters)):
                return wish, None
            types = {bindings.type_of(each, wish) for each in counters}
            if len(types) == 1:
                return wish, types.pop()
        return fresh(f"{wish}_at", scope, self._is_free), _INT

    def _declare(self, code: Declare, scope: Scope) -> _Piece:
        bindings, storage = self._bindings, code.storage
        name, held = storage.holds.name, stored(bindings, storage)
        taken = (scope.values(), bindings.kept, bindings.defined, bindings.counted)
        if not isinstance(storage.holds, Temporary):
            role = "block" if storage.holds.writes else "packed"
            name = fresh(f"{identifier(name)}_{role}", scope, self._is_free)
        elif any(name in each for each in taken):
            name = fresh(f"{name}_own", scope, self._is_free)
        elif isinstance(held, UserVariable) and bindings.is_spare(held) and not storage.extents:
            self._assigned.append(name)
            return self._body(code.body, {**scope, storage: name})
        elif name in bindings.outer and name not in bindings.in_macros:
            name = fresh(f"{name}_own", scope, self._is_free)
        extents = "".join(f"[{self._expression(scope, each)}]" for each in storage.extents)
        declarator = bindings.type_of(held, storage.holds.name).declare(name + extents)
        body = self.statements(code.body, {**scope, storage: name})
        first = next((n for n, each in enumerate(body) if name in re.findall(r"\w+", each)), 0)
        is_set = body[first].startswith(f"{name} = ") and name not in bindings.in_macros
        if is_set and not bindings.has_commas and (self._may_mix or not first):
            body[first] = declarator + body[first].removeprefix(name)
            return _Piece(body, True)
        return _Piece([f"{declarator};", *body], True)
