"""Evaluates expressions, and records each access that they make."""

from tests.oracle.interpreter import arithmetic, memory, tree
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.memory import NULL, Access, Reference
from tests.oracle.interpreter.types import VOID, Array, Floating, Integer, Pointer

_new = tuple.__new__  # Several times faster than a named tuple's own constructor.


class Evaluator:
    def __init__(self):
        self.places = {}
        """Where each variable lives now. A recursive call puts back what it has replaced."""
        self.lengths = {}
        self.trace = []
        self.lines = ()
        self.lock = None
        self.rounds = False
        """Whether a floating-point operation may have rounded."""
        self._previous = None

    def value(self, expression):
        return _RULES[type(expression)](self, expression)

    def place(self, expression):
        family = type(expression)
        if family is tree.Name:
            return self.places[expression.variable]
        if family is tree.Dereference:
            return self.value(expression.pointer)
        outer = self.place(expression.structure)
        return _part(outer, expression.offset, expression.type.size)

    def aside(self, evaluate, expression):
        """Calls `value` or `place` without leaving a mark in the trace."""
        length = len(self.trace)
        try:
            return evaluate(expression)
        finally:
            del self.trace[length:]

    def size(self, kind):
        if kind.size is not None:
            return kind.size
        length = kind.length if isinstance(kind.length, int) else self.lengths[kind]
        return length * self.size(kind.element)

    def fix_lengths(self, kind):
        """Evaluates the lengths in a variable-length type, as its declaration does."""
        while isinstance(kind, Array | Pointer):
            if isinstance(kind, Array) and not isinstance(kind.length, int):
                self.lengths[kind] = self.value(kind.length)
                if not 0 < self.lengths[kind] < 4096:
                    raise Undefined("an array length out of range")
            kind = kind.element if isinstance(kind, Array) else kind.target

    def record(self, reference, size, writes, kind, site):
        target, offset, _, _, based_on, route = reference
        access = (target, offset, size, writes, kind, self.lines, self.lock, based_on, route, site)
        self.trace.append(_new(Access, access))

    def load(self, reference, kind, site):
        self.record(reference, kind.size, False, kind, site)
        return memory.read(reference, kind)

    def store(self, reference, kind, value, site):
        self.record(reference, kind.size, True, kind, site)
        memory.write(reference, kind, value)

    def real(self, value):
        self.rounds = self.rounds or not arithmetic.is_short(value)
        return value

    def call(self, site, arguments):
        raise NotImplementedError

    def _load(self, node):
        place = self.place(node.place)
        value = self.load(place, node.type, node)
        if type(value) is not Reference:
            return value
        is_copy = value.route and type(node.place) is tree.Name and not place.object.is_global
        return value if is_copy else _new(Reference, (*value[:5], (*place.route, place.address)))

    def _decay(self, node):
        array = _part(self.place(node.place), 0, self.size(node.place.type))
        return _new(Reference, (*array[:5], (*array.route, array.address)))

    def _convert(self, node):
        value, family = self.value(node.operand), type(node.type)
        if family is Pointer:
            return value or NULL
        if node.type is VOID:
            return None
        value = arithmetic.converted(value, node.type)
        return self.real(value) if family is Floating else value

    def _binary(self, node):
        left, right, family = self.value(node.left), self.value(node.right), type(node.left.type)
        if family is Integer:
            return arithmetic.integer(node.operator, left, right, node.type)
        if family is Floating:
            return self.real(arithmetic.floating(node.operator, left, right, node.type))
        _require_one_object(left, right)
        return (left.offset - right.offset) // self.size(node.left.type.target)

    def _compare(self, node):
        left, right = self.value(node.left), self.value(node.right)
        if type(left) is Reference:
            if node.operator not in ("==", "!="):
                _require_one_object(left, right)
            left, right = left.address, right.address
        return int(arithmetic.COMPARE[node.operator](left, right))

    def _offset(self, node):
        target, offset, low, high, based_on, route = self.value(node.left)
        distance = self.value(node.right) * self.size(node.type.target)
        offset += distance if node.operator == "+" else -distance
        if not low <= offset <= high or target is NULL.object:
            raise Undefined(f"a pointer leaves '{target.name}'")
        return _new(Reference, (target, offset, low, high, based_on, route))

    def _negate(self, node):
        value = -self.value(node.operand)
        return arithmetic.fitted(value, node.type) if isinstance(node.type, Integer) else value

    def _choice(self, node):
        return self.value(node.if_true if self.value(node.test) else node.if_false)

    def _comma(self, node):
        self.value(node.first)
        return self.value(node.second)

    def _assign(self, node):
        value = self.value(node.value)
        self.store(self.place(node.place), node.type, value, node)
        return value

    def _update(self, node):
        place = self.place(node.place)
        self._previous = previous = self.load(place, node.type, node)
        value = self.value(node.value)
        self.store(place, node.type, value, node)
        return previous if node.yields_previous else value

    def _call(self, node):
        return self.call(node, [self.value(argument) for argument in node.arguments])


_RULES = {
    tree.Number: lambda _, node: node.value,
    tree.Previous: lambda evaluator, _: evaluator._previous,
    tree.Address: lambda evaluator, node: evaluator.place(node.place),
    tree.Load: Evaluator._load,
    tree.Decay: Evaluator._decay,
    tree.Convert: Evaluator._convert,
    tree.Binary: Evaluator._binary,
    tree.Compare: Evaluator._compare,
    tree.Offset: Evaluator._offset,
    tree.Negate: Evaluator._negate,
    tree.Choice: Evaluator._choice,
    tree.Comma: Evaluator._comma,
    tree.Assign: Evaluator._assign,
    tree.Update: Evaluator._update,
    tree.Call: Evaluator._call,
}


def _part(outer, offset, size):
    """A member or a row. A pointer into it may not leave it."""
    start = outer.offset + offset
    low, high = max(start, outer.low), min(start + size, outer.high)
    return Reference(outer.object, start, low, high, outer.based_on, outer.route)


def _require_one_object(left, right):
    if left.object is not right.object or left.object is NULL.object:
        raise Undefined("pointers into different objects are compared")
