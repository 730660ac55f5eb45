"""Keeps a loop's own header where OpenMP can take it, with the least change.

    int i = 0;                       int i = 0;
    while (i != n) {                 #pragma omp ...
      a[i] = 0;              ->      for (i = 0; i < n; i++) {
      i++;                             a[i] = 0;
    }                                }

OpenMP converts the bound to the counter's type and computes the trip count there. With gcc,
`for (i = 1; i < n; i++)` runs two billion times if `n` is `INT_MIN`. So what the types and the
enclosing loops do not prove is tested.
"""

from __future__ import annotations

from contextlib import suppress

from scoplens.fixes.arithmetic.integers import (
    INT,
    TYPES,
    UNSIGNED_WIDE,
    WIDE,
    Expression,
    IntegerType,
    Precedence,
    TooWide,
)
from scoplens.fixes.arithmetic.ranges import (
    MIRRORED,
    Comparator,
    KnownRanges,
    Limits,
    names_in,
    within,
)
from scoplens.fixes.arithmetic.sums import SumPrinter
from scoplens.fixes.context import Context
from scoplens.fixes.editing.declaring import assignable, needs_own_block, speller
from scoplens.fixes.editing.layout import Place
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.variables import (
    addresses,
    assigned,
    constant_on_entry,
    is_sealed,
    is_stable,
    named,
    root,
    written_names,
)
from scoplens.fixes.openmp.forms import CanonicalLoop, Needs, statement_removal, stepping_tests
from scoplens.fixes.openmp.headers import Header, ends_on_element, read_header
from scoplens.fixes.openmp.named_types import may_narrow
from scoplens.fixes.openmp.operands import OperandReader, Unreadable, range_of
from scoplens.results.conditions import AllOf, Choice, Comparison, Division, Name, Sum
from scoplens.results.reports import LoopReport
from scoplens.results.terms import Counter
from scoplens.syntax.clauses import Clause
from scoplens.syntax.edits import replacement
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import Node, NodeKind, Variable
from scoplens.syntax.text import Range as TextRange

_ONE = Sum.of(1)


def canonical_form(
    context: Context, report: LoopReport, place: Place, needs: Needs, namer: Namer
) -> CanonicalLoop | None:
    """None if the header has to be replaced."""
    header = read_header(place.loop)
    if header is None or place.loop.exits:
        return None
    with suppress(Unreadable, TooWide):
        return _HeaderWriter(context, report, place, header, needs, namer).write()
    return None


def facts_around(context: Context, loop: LoopStatement) -> KnownRanges:
    """The ranges of the counters of the enclosing loops."""
    reader = OperandReader(context, KnownRanges())
    for outer in reversed(loop.enclosing):
        header = read_header(outer)
        if header is None or outer.labels or outer.outer_cases or header.relation == "!=":
            continue
        span = range_of(context, header.counter.type)
        if span != range_of(context, header.bound.type) or span is None:
            continue
        if not is_sealed(loop.function, header.counter):
            continue
        counter = Sum.of(Name(header.counter.name, *span))
        known: list[tuple[Comparator, Node]] = [(header.relation, header.bound)]
        never_wraps = span[0] <= -(2**31) and not context.dialect.wraps
        if header.start and never_wraps and header.step is None:
            known.append((">=" if header.sign > 0 else "<=", header.start))
        visible = loop.function.visible(loop.node)
        for relation, limit in known:
            used = (header.counter, *limit.variables())
            if is_stable(outer, limit) and all(visible.get(v.name, v) == v for v in used):
                with suppress(Unreadable):
                    test = Comparison(counter, relation, reader.sum(limit))
                    reader.facts = reader.facts.given(test)
    return reader.facts


class _HeaderWriter:
    """Raises `Unreadable` or `TooWide` where the header cannot be kept."""

    def __init__(
        self,
        context: Context,
        report: LoopReport,
        place: Place,
        header: Header,
        needs: Needs,
        namer: Namer,
    ) -> None:
        self._context, self._report, self._place = context, report, place
        self._loop, self._header, self._needs, self._namer = place.loop, header, needs, namer
        self._reader = OperandReader(context, facts_around(context, place.loop))
        self._form = CanonicalLoop(header.counter.name)
        self._start = header.start or constant_on_entry(context, place.loop, header.counter)
        self._relation: Comparator = header.relation
        if header.relation == "!=":
            self._relation = "<" if header.sign > 0 else ">"

    def write(self) -> CanonicalLoop:
        header, form = self._header, self._form
        self._check_operands()
        counters = {counter.name: counter for counter in self._report.terms.counters}
        own = counters.pop(form.counter, None)
        if own is None:
            raise Unreadable
        is_lent = not set(addresses(self._loop.function, header.counter)).isdisjoint(
            self._loop.node.walk()
        )
        if is_lent and own.step != self._step() * header.sign:
            raise Unreadable
        form.linear = [self._linear(counter) for counter in counters.values()]
        form.holds_either_way &= is_stable(self._loop, header.bound)
        span = range_of(self._context, header.counter.type)
        may_miscount = self._require_countable(span) if span else False
        may_miscount |= span is not None and may_narrow(self._context, self._loop, header)
        if may_miscount or self._needs.an_iteration:
            form.runs = self._runs(self._start_operand())
        start = self._hoisted_start()
        if own.read_after and header.counter not in self._loop.declared:
            self._set_final_value(start, span)
        self._edit_header(start)
        return form

    def _check_operands(self) -> None:
        header, loop = self._header, self._loop
        type_ = header.counter.type
        if type_.is_pointer:
            odd = "[" in type_.resolved or type_.unqualified.startswith("void")
            if odd or not (header.bound.type and header.bound.type.is_pointer):
                raise Unreadable
            if not ends_on_element(loop.function, header):
                raise Unreadable
            self._step()
        elif range_of(self._context, type_) is None:
            raise Unreadable
        if header.start and header.start.has_side_effects():
            raise Unreadable
        parts = filter(None, (header.start, header.bound, header.advance))
        if any(map(loop.may_redefine, parts)):
            raise Unreadable
        # The analysis has shown that what the bound reads from memory does not change.
        changed = assigned(loop.node) | {named(loop, name) for name in written_names(self._report)}
        bound = header.bound
        if changed & set(bound.variables()) or any(node.target for node in bound.walk()):
            raise Unreadable
        if any(bound.find(NodeKind.CALL)) and not is_sealed(loop.function, header.counter):
            raise Unreadable
        if any(bound.find(NodeKind.STATEMENT_EXPRESSION, NodeKind.OTHER)):
            raise Unreadable
        # OpenMP evaluates the step even if the loop is empty.
        if header.step and not is_stable(loop, header.step):
            raise Unreadable
        if header.step and any(node.name in ("/", "%", "<<") for node in header.step.walk()):
            raise Unreadable

    def _step(self) -> Sum:
        header = self._header
        step = self._reader.sum(header.step) if header.step else _ONE
        if step.constant is None and (header.relation == "!=" or header.counter.type.is_pointer):
            raise Unreadable
        if step.constant is not None and step.constant <= 0:
            raise Unreadable
        return step

    def _start_sum(self, span: Limits) -> Sum:
        if self._start:
            return self._reader.sum(self._start)
        return Sum.of(Name(self._header.counter.name, *span))

    def _start_operand(self) -> str:
        return self._reader.operand(self._start) if self._start else self._header.counter.name

    def _require_countable(self, span: Limits) -> bool:
        """Adds what OpenMP needs of the bounds. True if an empty loop may still be miscounted."""
        header, reader, sign = self._header, self._reader, self._header.sign
        step = self._step()
        start, bound = self._start_sum(span), reader.sum(header.bound)
        compared = range_of(self._context, header.bound.type) or span
        low, high = max(span[0], compared[0]), span[1]
        if step != _ONE and span[0] == 0 and 2**31 <= high < compared[1]:
            # clang takes the step from the start in the counter's type, and widens what wrapped.
            raise Unreadable
        # From here on the loop runs upwards from `first` to just before `end`, within `limit`.
        first, limit = start * sign, high if sign > 0 else -low
        end = bound * sign + self._relation.endswith("=")
        slack = step - _ONE
        is_exact = span[0] <= -(2**31) and not self._context.dialect.wraps

        def require(left: Sum, right: Sum) -> None:
            test = Comparison(left, "<=", right)
            if reader.facts.decide(test) is False:
                raise Unreadable
            if not reader.facts.decide(test):
                self._form.requires.append(test)
                reader.facts = reader.facts.given(test)

        require(_ONE, step)
        require(Sum.of(low), start)
        counts, may_wrap = self._needs.counts_trips or step.constant is None, True
        if header.relation == "!=" and not (is_exact and compared[0] < 0):
            require(first, end)
            if step != _ONE:
                raise Unreadable
        elif (is_exact or step == _ONE) and (sign > 0 or low == span[0]):
            # The loop would otherwise overflow, or never end.
            reachable = limit
            if first.constant is not None and step.constant:
                reachable -= (limit - first.constant) % step.constant
            reader.facts = reader.facts.given(Comparison(end, "<=", Sum.of(reachable)))
            may_wrap = False
        if counts or may_wrap:
            require(end + slack, Sum.of(limit))
        distance = end - first
        # For `simd` with a constant step, gcc needs no count, and clang's is unsigned.
        most = high if counts or high < 2**31 - 1 else high - span[0]
        require(distance + slack, Sum.of(most))
        converts = [Comparison(bound, ">=", Sum.of(span[0])), Comparison(bound, "<=", Sum.of(high))]
        least = span[0] + (step != _ONE)
        if counts and span[0] < 0:
            converts.append(Comparison(distance, ">=", Sum.of(least)))
        if all(map(reader.facts.decide, converts)):
            return False
        if self._form.requires or low != span[0]:
            known = len(self._form.requires)
            require(first + _ONE, end)
            self._form.requires[:] = [*self._form.requires[known:], *self._form.requires[:known]]
            return False
        return True

    def _runs(self, start: str) -> str:
        header = self._header
        if not self._compares_plainly():
            raise Unreadable
        bound = self._reader.operand(header.bound)
        if start.isdigit():
            return f"{bound} {MIRRORED[self._relation]} {start}"
        return f"{start} {self._relation} {bound}"

    def _compares_plainly(self) -> bool:
        """Whether the start and the bound can stand in one expression with no change of sign."""
        own, bound = (
            range_of(self._context, t) for t in (self._header.counter.type, self._header.bound.type)
        )
        literal = self._start is not None and self._start.bare.name.isdigit()
        return literal or not own or not bound or (own[0] < 0 or own[1] < 2**31) == (bound[0] < 0)

    def _hoisted_start(self) -> str | None:
        """Each thread evaluates the start, perhaps after another has begun to change memory."""
        header = self._header
        if self._start and is_stable(self._loop, self._start):
            return None
        written = speller(self._context, self._loop).spell(header.counter)
        if written is None:
            raise Unreadable
        value = self._reader.source(self._start) if self._start else header.counter.name
        name = self._namer.fresh(self._loop.function, f"{header.counter.name}_start")
        self._form.before.append(f"{written.declare(name, const=True)} = {value};")
        self._form.needs_block = needs_own_block(self._context, self._loop)
        return name

    def _set_final_value(self, hoisted: str | None, span: Limits | None) -> None:
        header, form = self._header, self._form
        start = hoisted or self._start_operand()
        if self._step() == _ONE and self._compares_plainly():
            value = self._reader.operand(header.bound)
            if header.counter.type.is_pointer and not _same_pointee(header):
                raise Unreadable
            if self._relation.endswith("="):
                value += " + 1" if header.sign > 0 else " - 1"
            if not form.runs and not self._surely_runs(span):
                value = f"{self._runs(start)} ? {value} : {start}"
            if span and (compared := _promoted(self._context, header.bound)):
                printed = Expression(
                    value, Precedence.CHOICE if " " in value else Precedence.UNARY, compared
                )
                value = assignable(self._context, self._loop, header.counter, printed)
        elif span:
            value = self._final_value(Sum.of(Name(hoisted, *span)) if hoisted else None, span)
        else:
            raise Unreadable
        form.after.append(f"{form.counter} = {value};")
        if form.runs and header.start:
            form.otherwise.append(f"{form.counter} = {self._reader.source(header.start)};")

    def _surely_runs(self, span: Limits | None) -> bool:
        """Also true where the loop is empty just when it starts at its bound."""
        if span is None:
            return self._header.relation == "!="
        sign, bound = self._header.sign, self._reader.sum(self._header.bound)
        end = bound * sign + self._relation.endswith("=")
        test = Comparison(self._start_sum(span) * sign, "<=", end)
        return self._header.relation == "!=" or bool(self._reader.facts.decide(test))

    def _final_value(self, hoisted: Sum | None, span: Limits) -> str:
        sign, step = self._header.sign, self._step()
        start, bound = hoisted or self._start_sum(span), self._reader.sum(self._header.bound)
        distance = (bound - start) * sign + self._relation.endswith("=")
        trips = Sum.of(Division("/", distance + step - 1, step))
        last = start + trips * step * sign
        value = Sum.of(Choice(Comparison(distance, ">", Sum()), last, start))
        facts = KnownRanges().given(AllOf(tuple(self._form.requires)))
        printed = SumPrinter(self._context.target, facts).exact(value)
        return assignable(self._context, self._loop, self._header.counter, printed)

    def _linear(self, counter: Counter) -> Clause:
        variable = named(self._loop, counter.name)
        if variable is None or counter.step is None or not counter.step.terms:
            raise Unreadable
        span = range_of(self._context, variable.type)
        if not (span[1] >= 2**31 - 1 if span else variable.type.is_pointer):
            raise Unreadable
        if "[" in variable.type.resolved or variable.type.unqualified.startswith("void"):
            raise Unreadable
        own = range_of(self._context, self._header.counter.type)
        if not span and own and own[0] == 0 and (counter.step.constant or 0) <= 0:
            # clang would make a step back unsigned, and the pointer would wrap.
            raise Unreadable
        if counter.step.constant is None:
            visible = self._loop.function.visible(self._loop.node)
            changed = assigned(self._loop.node)
            for name in names_in(counter.step):
                used = visible.get(name.text)
                if not used or used in changed or not is_sealed(self._loop.function, used):
                    raise Unreadable
            self._form.requires += [each.test for each in self._report.terms.evaluable]
            self._form.requires += stepping_tests(self._loop, variable, counter.step)
        self._form.holds_either_way &= all(c.kind == "overlap" for c in self._report.conditions)
        step = None if counter.step == _ONE else self._linear_step(variable, counter.step)
        return Clause("linear", None, (counter.name,), step)

    def _linear_step(self, variable: Variable, step: Sum) -> str:
        """clang multiplies it by the iteration's number, which may be an `int` or an `unsigned`.

        for (int i = lo; i < hi; i++) *p-- = 0;   // `linear(p: -1)` adds 4294967295
        """
        printer = SumPrinter(self._context.target, KnownRanges())
        printed, span = printer.exact(step), range_of(self._context, variable.type)
        start = constant_on_entry(self._context, self._loop, variable)
        if start and span and INT.holds(span) and 0 < (step.constant or 0) <= span[1]:
            return printed.text
        may_wrap = span and not WIDE.holds(span) and not INT.holds(KnownRanges().range(step))
        type_ = UNSIGNED_WIDE if may_wrap else WIDE
        if printed.is_literal and printed.type == INT and self._context.dialect.has_c99:
            return f"{printed.text}LL"
        return printer.cast(printed, type_).at(Precedence.SUM)

    def _edit_header(self, hoisted: str | None) -> None:
        header, layout, loop = self._header, self._place.layout, self._loop
        text, edits = self._context.text, self._form.edits
        if header.relation == "!=":
            edits.append(replacement(self._operator(), self._written_relation()))
        value = hoisted or self._converted_start()
        if header.start is None:
            value = value or (self._reader.source(self._start) if self._start else "")
            init = f"{header.counter.name} = {value}"
            if layout.init:
                edits.append(replacement(layout.init, init))
            else:
                edits.append(replacement(layout.keyword, "for"))
                opening = layout.condition.start
                edits.append(replacement(TextRange(opening, opening), f"{init}; "))
        elif value:
            if header.start.written is None:
                raise Unreadable
            edits.append(replacement(header.start.written, value))
        if loop.increment is None:
            statement = loop.function.statement_range(header.advance)
            if statement is None:
                raise Unreadable
            at = layout.increment.start if layout.increment else layout.condition.end
            gap = "" if text.data[at - 1 : at] == b" " else " " if layout.increment else "; "
            edits.append(replacement(TextRange(at, at), gap + self._reader.source(header.advance)))
            edits.append(statement_removal(text, statement))

    def _converted_start(self) -> str | None:
        """clang holds a constant start against the bound before it converts it.

        for (uint8_t i = -1; i > n; i--)   // would not run
        """
        start, context = self._start, self._context
        if start is None or start.kind is not NodeKind.CONVERSION:
            return None
        span, given = (range_of(context, node.type) for node in (start, start.children[0]))
        loads = (root(load.children[0]) for load in start.find(NodeKind.LOAD))
        if not span or not given or not all(e and "const" in e.type.qualifiers for e in loads):
            return None
        # The comparison would make the same conversion.
        if span == range_of(context, self._header.bound.type) and span[1] >= given[1]:
            return None
        if within(self._reader.facts.range(self._reader.sum(start.children[0])), span):
            return None
        return self._reader.operand(start)

    def _operator(self) -> TextRange:
        left = self._condition().children[0].written
        token = self._context.text.token_after(left.end) if left else None
        if token is None or token.text != "!=":
            raise Unreadable
        return TextRange(token.start, token.end)

    def _written_relation(self) -> str:
        mirrored = self._condition().children[0] is self._header.bound
        return MIRRORED[self._relation] if mirrored else self._relation

    def _condition(self) -> Node:
        assert self._loop.condition
        return self._loop.condition


def _promoted(context: Context, node: Node) -> IntegerType | None:
    span = range_of(context, node.type)
    return next((each for each in TYPES if span and each.holds(span)), None)


def _same_pointee(header: Header) -> bool:
    """Whether the bound can be assigned to the counter without dropping a `const`."""
    bound = header.bound.bare.type
    if bound is None or not bound.is_pointer:
        return False
    own = header.counter.type
    return bound.unqualified == own.unqualified and own.points_to_const >= bound.points_to_const
