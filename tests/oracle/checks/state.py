"""Evaluates a report's conditions and sums on the state of a machine."""

from copy import copy
from functools import lru_cache
from itertools import dropwhile
from math import prod

from scoplens.results import conditions as said
from tests.oracle.checks import scans
from tests.oracle.findings import FalseClaim
from tests.oracle.interpreter import arithmetic, memory, operators, tree
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.expression_parser import parse_expression
from tests.oracle.interpreter.memory import Reference
from tests.oracle.interpreter.tokens import Unreadable
from tests.oracle.interpreter.types import LONG, Integer


class State:
    """What is visible at `where`, a loop or a function, at this moment."""

    def __init__(self, machine, where, is_inside=False):
        self.machine = machine
        self.where = where
        self.entries = []
        """What scans have read from tables, each with its text."""
        self._is_inside = is_inside
        self._counters = {}

    def expression(self, text):
        scope = self.where.inner_scope if self._is_inside else self.where.scope
        if self._counters:
            return parse_expression(text, scope | self._counters, self.machine.unit)
        return _parse(text, self.where, self._is_inside, self.machine.unit)

    def type(self, text):
        return operators.value(self.expression(text)).type

    def counting(self, name, value):
        """The same with one more variable: the counter of a scan."""
        inner, variable = copy(self), tree.Variable(name, LONG)
        inner._counters = self._counters | {name: variable}
        place = memory.whole(memory.Object(name, 0, bytearray(LONG.format.pack(value)), True))
        self.machine.places[variable] = place
        return inner

    def value(self, text):
        try:
            return self.machine.aside(self._noting_entries, text)
        except Unreadable as error:
            raise FalseClaim("unreadable-name", f"'{text}' means nothing here: {error}") from error
        except Undefined as error:
            raise FalseClaim("unsafe-condition", f"evaluating '{text}' is {error}") from error

    def _noting_entries(self, text):
        """An entry is what is read from an array once a scan's counter has been."""
        machine, start = self.machine, len(self.machine.trace)
        value = machine.value(operators.value(self.expression(text)))
        counters = {machine.places[each].object for each in self._counters.values()}
        for access in dropwhile(lambda each: each.object not in counters, machine.trace[start:]):
            if not isinstance(getattr(access.site, "place", None), tree.Name):
                self.entries.append((access, text))
        return value

    def place(self, text):
        """The address and type of an lvalue. Raises `Unreadable` or `Undefined`."""
        address = operators.unary("&", self.expression(text))
        return self.machine.aside(self.machine.value, address), address.type.target

    def guard(self, conditions):
        return all(self.holds(condition.test) for condition in conditions)

    def holds(self, test):
        match test:
            case said.Comparison(left, operator, right):
                return arithmetic.COMPARE[operator](self.number(left), self.number(right))
            case said.AnyOf(tests):
                return any(map(self.holds, tests))
            case said.AllOf(tests):
                return all(map(self.holds, tests))
            case said.Scan():
                return scans.passes(self, test)
        (start, end), (other_start, other_end) = map(self.bytes, (test.first, test.second))
        if test.or_identical and start == other_start:
            return True
        return min(end, other_end) <= max(start, other_start)

    def number(self, total):
        return sum(term.coefficient * prod(map(self._factor, term.factors)) for term in total.terms)

    def bytes(self, extent):
        start = (self.value(extent.pointer).address + self.number(extent.offset)) % 2**64
        return start, start + self.number(extent.length)

    def _factor(self, factor):
        match factor:
            case said.Floor(dividend, divisor):
                return self.number(dividend) // divisor
            case said.Division(operator, dividend, divisor):
                if self.number(divisor) <= 0:
                    raise FalseClaim("unsafe-condition", f"a divisor is {self.number(divisor)}")
                return arithmetic.EXACT[operator](self.number(dividend), self.number(divisor))
            case said.Converted(operand, bits, signed):
                low = -(1 << (bits - 1)) if signed else 0
                return (self.number(operand) - low) % (1 << bits) + low
            case said.Choice(test, if_true, if_false):
                return self.number(if_true if self.holds(test) else if_false)
        value = self.value(factor.text)
        if isinstance(value, Reference) and factor.is_pointer:
            return value.address
        kind, expression = self.type(factor.text), self.expression(factor.text)
        if factor.is_function or (isinstance(expression, tree.Name) and expression.variable.calls):
            return value
        if factor.is_pointer or not isinstance(kind, Integer):
            raise FalseClaim("name-range", f"'{factor.text}' has another type than it is given")
        if not factor.low <= value <= factor.high:
            limits = f"{factor.low}..{factor.high}"
            raise FalseClaim("name-range", f"'{factor.text}' is {value}, outside {limits}")
        return value


@lru_cache(maxsize=4096)
def _parse(text, where, is_inside, unit):
    return parse_expression(text, where.inner_scope if is_inside else where.scope, unit)
