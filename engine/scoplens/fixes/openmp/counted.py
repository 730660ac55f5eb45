"""Rewrites any loop whose trip count is known as a `for` over its iterations.

    while (n-- > 0)                  const int count = n > 0 ? n : 0;
      *p++ = 0;                      float *const p_start = p;
    return p;                ->      #pragma omp ... private(p)
                                     for (int i = 0; i < count; i++) {
                                       p = p_start + i;
                                       *p++ = 0;
                                     }
                                     p = count > 0 ? p_start + count : p_start;
                                     return p;

After its complete iterations a loop runs once more, up to the exit that it takes. Where that last
run does more than test, a copy of the original loop follows to make it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from scoplens.evolution.polynomials import integer_range
from scoplens.fixes.arithmetic.guards import Guard
from scoplens.fixes.arithmetic.integers import (
    INT,
    UNSIGNED,
    UNSIGNED_WIDE,
    WIDE,
    Precedence,
    TooWide,
    type_of,
)
from scoplens.fixes.arithmetic.ranges import KnownRanges
from scoplens.fixes.arithmetic.sums import SumPrinter
from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.declaring import (
    assignable,
    may_mix_declarations,
    needs_own_block,
    type_at,
)
from scoplens.fixes.editing.layout import Place, check_can_be_copied
from scoplens.fixes.editing.naming import Namer
from scoplens.fixes.editing.variables import (
    assigned,
    constant_on_entry,
    is_sealed,
    named,
    references,
)
from scoplens.fixes.openmp.forms import CanonicalLoop, Needs, statement_removal, stepping_tests
from scoplens.fixes.openmp.operands import range_of
from scoplens.results.changes import Edit
from scoplens.results.conditions import Comparison, Converted, Name, Sum
from scoplens.results.reports import LoopReport
from scoplens.syntax.edits import edited, indented, insertion, replacement
from scoplens.syntax.generated import REMAINDER_NOTE
from scoplens.syntax.nodes import LOOPS, Node, NodeKind, StorageClass, Variable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind, joined

_BRANCHING = ("&&", "||")


@dataclass(frozen=True, slots=True)
class _SteppedVariable:
    variable: Variable
    start: Sum | str
    """The name of its copy, or its value if that is a constant."""
    step: Sum


class CountedWriter:
    """What the count needs goes into `guard`."""

    def __init__(
        self,
        context: Context,
        report: LoopReport,
        place: Place,
        namer: Namer,
        guard: Guard,
    ) -> None:
        self._context, self._report, self._place = context, report, place
        self._loop, self._layout, self._text = place.loop, place.layout, context.text
        self._namer, self._guard = namer, guard
        self._declarations: list[str] = []
        self._statements: list[str] = []
        self._variables: dict[str, Variable] = {}
        for counter in report.terms.counters:
            variable = named(self._loop, counter.name)
            if variable is None or counter.step is None:
                raise Refusal(f"the step of '{counter.name}' cannot be written before the loop")
            self._variables[counter.name] = variable
        self._leading = self._leading_breaks()
        test, is_do = self._loop.condition, self._loop.node.kind is NodeKind.DO
        self._shifts = None if is_do else self._steps_in(test)
        self._has_remainder = len(self._leading) < len(self._loop.exits) or bool(
            is_do and test and any(_is_conditional_effect(node) for node in test.walk())
        )

    def write(self, needs: Needs, body_edits: Sequence[Edit]) -> CanonicalLoop:
        """The form includes `body_edits`."""
        loop, terms = self._loop, self._report.terms
        if terms.iterations is None:
            raise Refusal("the number of iterations cannot be written before the loop")
        is_do = loop.node.kind is NodeKind.DO
        trips = terms.iterations + int(is_do and not self._has_remainder)
        self._guard.require_all(terms.evaluable)
        if needs.an_iteration:
            self._guard.require(Comparison(trips, ">", Sum()))
        count = self._constant("count", trips, never_negative=True)
        steps = {
            each.name: self._step(each.name, each.step) for each in terms.counters if each.step
        }

        first = [] if is_do or self._shifts is not None else self._kept(loop.condition)
        last = self._kept(loop.condition if is_do else loop.increment, unless_only_steps=True)
        self._check_can_append(last)
        used = {v for node in (loop.body, *first, *last) for v in node.variables()}
        reused = self._natural_index(count, steps, assigned(loop.body, *first, *last))
        form = CanonicalLoop(reused or self._namer.index(loop.function))
        init = self._text[self._layout.init] if self._layout.init else ""
        keeps_init = reused is not None and self._sets_only(self._variables[reused])
        form.needs_block = needs_own_block(self._context, self._loop)
        if loop.init and not keeps_init:
            form.needs_block |= loop.init.kind is NodeKind.DECLARATION
            self._statements.append(f"{init};")
        index = Sum.of(Name(form.counter, count.low, count.high))
        opening = []
        for each in terms.counters:
            variable = self._variables[each.name]
            is_bound = variable in used and each.name != reused
            is_kept = self._has_remainder or (each.read_after and variable not in loop.declared)
            is_kept |= self._shifts is None and not is_do and variable in used
            if not is_bound and not is_kept:
                continue
            counter = _SteppedVariable(variable, self._start(variable), steps[each.name])
            form.requires += stepping_tests(loop, variable, each.step or Sum())
            shift = (self._shifts or {}).get(variable, 0)
            if is_bound:
                form.private.append(each.name)
                opening.append(self._assignment(counter, index, shift))
            if is_kept:
                shift *= not self._has_remainder
                may_stay = not shift and not self._guard.facts.decide(Comparison(trips, ">", Sum()))
                moved = f"{count.text} > 0" if may_stay else None
                form.after.append(self._assignment(counter, Sum.of(count), shift, moved))
        opening += map(self._statement, first)
        form.after += self._last_run(first)

        index_type = self._context.target.spell(type_of(count) or INT)
        declared = f"{index_type} " if self._context.dialect.has_c99 and not reused else ""
        if not declared and not reused:
            self._declarations.append(f"{index_type} {form.counter};")
        name = form.counter
        init = init if keeps_init else f"{declared}{name} = 0"
        header = f"for ({init}; {name} < {count.text}; {name}++)"
        closing = list(map(self._statement, last))
        form.edits = [self._rewritten(header, opening, closing, body_edits)]
        form.before = [*self._declarations, *self._statements]
        form.before += self._silenced(form)
        form.holds_either_way = not self._report.conditions
        in_init = loop.init.find(NodeKind.VARIABLE) if loop.init else ()
        form.changes_names = {each.name for each in (*assigned(loop.init), *in_init)}
        form.changes_memory = loop.init is not None and not self._only_changes(loop.init, None)
        return form

    def _leading_breaks(self) -> list[Node]:
        """Each `if (...) break;` that comes before anything else, and so is part of the test."""
        body, found = self._loop.body, list[Node]()
        if body.kind is not NodeKind.BLOCK or self._loop.node.kind is NodeKind.DO:
            return found
        for statement in body.children:
            if statement.kind is not NodeKind.IF or len(statement.children) != 2:
                break
            test, branch = statement.children
            if branch.kind is NodeKind.BLOCK and len(branch.children) == 1:
                branch = branch.children[0]
            place = self._loop.function.statement_range(statement)
            if branch.kind is not NodeKind.BREAK or test.has_side_effects() or place is None:
                break
            if any(t.kind is TokenKind.DIRECTIVE for t in self._text.tokens_in(place)):
                break
            found.append(statement)
        return found

    def _steps_in(self, test: Node | None) -> dict[Variable, int] | None:
        """What the test adds to counters, as `n-- > 0` does; None if it does anything else."""
        if test is None or not test.has_side_effects():
            return {}
        if not self._only_changes(test, set(self._variables.values())):
            return None
        shifts: dict[Variable, int] = {}
        for node in test.walk():
            if _is_conditional_effect(node) or node.kind is NodeKind.ASSIGNMENT:
                return None
            if node.target and node.target.variable:
                variable = node.target.variable
                shifts[variable] = shifts.get(variable, 0) + (1 if node.name == "++" else -1)
        return shifts

    def _only_changes(self, node: Node, variables: set[Variable] | None) -> bool:
        """Whether all it does is to assign these variables, or any if they are None."""
        if any(node.find(NodeKind.CALL, NodeKind.STATEMENT_EXPRESSION, NodeKind.OTHER)):
            return False
        targets = [each.target.variable for each in node.walk() if each.target]
        return all(each and (variables is None or each in variables) for each in targets)

    def _kept(self, clause: Node | None, *, unless_only_steps: bool = False) -> list[Node]:
        counters = set(self._variables.values())
        if clause is None or (unless_only_steps and self._only_changes(clause, counters)):
            return []
        return [clause]

    def _statement(self, clause: Node) -> str:
        if clause is self._loop.increment and self._layout.increment:
            return joined(self._text.code_in(self._layout.increment)) + ";"
        return f"(void)({joined(self._text.code_in(self._layout.condition))});"

    def _check_can_append(self, clauses: list[Node]) -> None:
        hidden = {node.name for node in self._loop.body.find(NodeKind.VARIABLE)}
        names = {variable.name for clause in clauses for variable in clause.variables()}
        changes = any(map(self._loop.may_redefine, clauses))
        if clauses and (self._loop.continues or hidden & names or changes):
            raise Refusal("the loop's header does work that cannot move to the end of its body")

    def _constant(self, wish: str, value: Sum, *, never_negative: bool = False) -> Name:
        """Declares a value before the loop's first clause can change what it is made of."""
        printed = self._guard.value(value)
        low, high = self._guard.facts.range(value)
        low = 0 if never_negative else low
        type_ = next((t for t in (INT, WIDE, UNSIGNED_WIDE) if t.holds((low, high))), None)
        if type_ is None:
            raise TooWide
        name = self._namer.fresh(self._loop.function, wish)
        target = self._context.target
        if target.casts_always and not printed.is_literal:
            printed = SumPrinter(target, self._guard.facts).cast(printed, type_)
        self._declarations.append(f"const {target.spell(type_)} {name} = {printed.text};")
        whole = integer_range(type_.bits, type_.signed)
        return Name(name, *whole)

    def _step(self, name: str, step: Sum) -> Sum:
        return step if step.constant is not None else Sum.of(self._constant(f"{name}_step", step))

    def _natural_index(self, count: Name, steps: dict[str, Sum], busy: set[Variable]) -> str | None:
        """A counter that already runs 0, 1, 2 and so on."""
        for name, variable in self._variables.items():
            fits = range_of(self._context, variable.type) == (count.low, count.high)
            free = variable not in busy and variable not in (self._shifts or {})
            free &= is_sealed(self._loop.function, variable)
            if fits and free and steps[name].constant == 1 and self._initial(variable) == 0:
                return name
        return None

    def _sets_only(self, variable: Variable) -> bool:
        """Whether the first clause can stay in the header, as that counter's."""
        init = self._loop.init
        if init is None or self._has_remainder or self._shifts is None:
            return False
        if init.kind is NodeKind.DECLARATION:
            return [each.variable for each in init.children] == [variable]
        return init.kind is NodeKind.ASSIGNMENT and init.children[0].variable == variable

    def _initial(self, variable: Variable) -> int | None:
        """The counter's value after the first clause, if that is a small literal."""
        init, values = self._loop.init, list[Node]()
        for node in init.walk() if init else ():
            if node.kind is NodeKind.VARIABLE and node.variable == variable:
                values += node.children or [node]
            elif node.target and node.target.variable == variable:
                values.append(node.children[-1] if node.name == "=" else node)
            elif node.kind in (NodeKind.CONDITIONAL, NodeKind.CALL) or node.name in _BRANCHING:
                return None
        if not values and (literal := constant_on_entry(self._context, self._loop, variable)):
            values = [literal]
        if len(values) != 1 or values[0].in_macro or values[0].bare.kind is not NodeKind.CONSTANT:
            return None
        digits = values[0].bare.name
        is_small = digits.isdigit() and int(digits) < 128 and not variable.type.is_pointer
        return int(digits) if is_small else None

    def _start(self, variable: Variable) -> Sum | str:
        initial = self._initial(variable)
        if initial is not None:
            return Sum.of(initial)
        written = type_at(self._context, self._loop, variable, variable.name)
        name = self._namer.fresh(self._loop.function, f"{variable.name}_start")
        copy = f"{written.declare(name, const=True)} = {variable.name};"
        if not self._statements:
            self._declarations.append(copy)
        elif may_mix_declarations(self._context):
            self._statements.append(copy)
        else:
            self._declarations.append(f"{written.declare(name)};")
            self._statements.append(f"{name} = {variable.name};")
        return name

    def _assignment(
        self, counter: _SteppedVariable, trips: Sum, shift: int, moved: str | None = None
    ) -> str:
        """Gives a counter the value that it has after so many iterations.

        A pointer may be null where the test `moved` fails, and nothing is added to it there.
        """
        variable, start, target = counter.variable, counter.start, self._context.target
        facts = KnownRanges().given(Comparison(trips, ">=", Sum()))
        offset = counter.step * trips + shift
        if variable.type.is_pointer:
            sign = -1 if (counter.step.constant or 0) < 0 else 1
            printer, size = SumPrinter(target, facts), offset * sign
            if facts.range(size)[0] < 0 or counter.step.constant is None:
                distance = printer.exact(Sum.of(Converted(size, 64, True)))
            else:
                distance = printer.modular(size, UNSIGNED_WIDE)
            operator = "+" if sign > 0 else "-"
            advanced = f"{start} {operator} {distance.at(Precedence.PRODUCT)}"
            return f"{variable.name} = {f'{moved} ? {advanced} : {start}' if moved else advanced};"
        span = range_of(self._context, variable.type)
        if span is None and variable.type.unqualified != "char":
            raise Refusal(f"'{variable.name}' is neither a plain integer nor a pointer")
        low, high = span or (-128, 255)
        value = (start if isinstance(start, Sum) else Sum.of(Name(start, low, high))) + offset
        if low <= -(2**31) and not self._context.dialect.wraps:
            facts = facts.between(value, low, high)
        ring = UNSIGNED_WIDE if low < 0 or high >> 32 else UNSIGNED
        printer = SumPrinter(target, facts)
        try:
            printed = printer.exact(value) if low < 0 else printer.modular(value, ring)
        except TooWide:
            printed = printer.modular(value, ring)
        return f"{variable.name} = {assignable(self._context, self._loop, variable, printed)};"

    def _last_run(self, test: list[Node]) -> list[str]:
        if not self._has_remainder:
            return list(map(self._statement, test))
        check_can_be_copied(self._loop)
        init = [replacement(self._layout.init, "")] if self._layout.init else []
        return [REMAINDER_NOTE, edited(self._text, self._layout.statement, init)]

    def _exit_edits(self) -> list[Edit]:
        """OpenMP forbids a jump out of the loop, even one that is never taken."""
        function = self._loop.function
        places = map(function.statement_range, self._leading)
        edits = [statement_removal(self._text, place) for place in places if place]
        for jump in self._loop.exits:
            if any(outer in self._leading for outer in function.ancestors(jump)):
                continue
            place = function.statement_range(jump)
            if place is None or jump.starts_in_macro:
                raise Refusal("a macro in the loop jumps out of it, which OpenMP forbids")
            edits.append(replacement(place, "continue; /* not reached */"))
        return edits

    def _rewritten(
        self, header: str, opening: list[str], closing: list[str], body_edits: Sequence[Edit]
    ) -> Edit:
        place, layout, text, body = self._place, self._layout, self._text, self._loop.body
        edits = [*body_edits, *self._exit_edits()]
        head = layout.keyword if self._loop.node.kind is NodeKind.DO else layout.header
        rest = Range(head.end, layout.body.end)
        if not opening and not closing:
            return replacement(layout.statement, header + edited(text, rest, edits))
        declares = any(child.kind is NodeKind.DECLARATION for child in body.children)
        is_block = body.kind is NodeKind.BLOCK and not body.in_macro
        inside = text.token_after(layout.body.start + 1)
        if is_block and inside and (may_mix_declarations(self._context) or not declares):
            at, line = layout.body.start + 1, " "
            if text.starts_line(inside.start):
                line = place.newline + text.indentation(inside.start)
                line += place.unit * (inside.text == "}")
                at = max([at, *(t.end for t in text.tokens_in(Range(at, text.line_end(at))))])
            end = max(at, len(text.data[: layout.body.end - 1].rstrip()))
            if text.starts_line(layout.body.end - 1) and line == " ":
                closing = [place.newline + place.indentation + place.unit + c for c in closing]
            edits.insert(0, insertion(at, "".join(line + each for each in opening)))
            edits.append(insertion(end, "".join(line + each for each in closing)))
            return replacement(layout.statement, header + edited(text, rest, edits))
        trailing = text.tokens_in(Range(head.end, min(text.line_end(head.end), layout.body.start)))
        kept = trailing[-1].end if trailing and text.ends_line(trailing[-1].end) else head.end
        old = edited(text, Range(kept, rest.end), edits).lstrip()
        if not text.starts_line(layout.body.start):
            old = indented(old, place.unit)
        line = place.newline + place.indentation + place.unit
        braced = (
            "{"
            + text[Range(head.end, kept)]
            + "".join(line + each for each in (*opening, old, *closing))
        )
        return replacement(layout.statement, place.lines(place.joined(header, braced), "}"))

    def _silenced(self, form: CanonicalLoop) -> list[str]:
        """A variable that only the old header read would now draw a warning."""
        function = self._loop.function
        new = " ".join([*form.before, *form.after, form.edits[0].text.decode(errors="replace")])
        declared = new.replace(self._text[self._layout.init or Range(0, 0)] + ";", ";", 1)
        # The same fix may replace the headers of the function's other loops too.
        headers = (
            part
            for other in function.body.find(*LOOPS)
            for part in (other.children[1:] if other.kind is NodeKind.DO else other.children[:-1])
        )
        doomed = {node for root in (self._loop.node, *headers) for node in root.walk()}
        in_body = set(self._loop.body.variables()) - {
            variable for statement in self._leading for variable in statement.variables()
        }
        return [
            f"(void){variable.name};"
            for variable in self._loop.node.variables()
            if variable.storage is not StorageClass.GLOBAL
            and variable not in in_body
            and named(self._loop, variable.name) == variable
            and not re.search(rf"\b{re.escape(variable.name)}\b", declared)
            and not any(
                node not in doomed and (user := function.user(node)) and user.kind is NodeKind.LOAD
                for node in references(function.body, variable)
            )
        ]


def _is_conditional_effect(node: Node) -> bool:
    branches = node.kind is NodeKind.CONDITIONAL or node.name in _BRANCHING
    return branches and any(part.has_side_effects() for part in node.children[1:])
