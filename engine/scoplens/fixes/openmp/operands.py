"""The user's integer expressions as sums, so that their ranges can be reasoned about."""

from __future__ import annotations

import re
from dataclasses import dataclass

from scoplens.evolution.polynomials import integer_range
from scoplens.fixes.arithmetic.ranges import KnownRanges, Limits, within
from scoplens.fixes.context import Context
from scoplens.results.conditions import Name, Sum
from scoplens.syntax.c_types import Type
from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.tokens import joined, matching

_POSTFIX = (
    NodeKind.REFERENCE,
    NodeKind.MEMBER,
    NodeKind.ARROW,
    NodeKind.SUBSCRIPT,
    NodeKind.CALL,
    NodeKind.CONSTANT,
)
_TIGHT = (*_POSTFIX, NodeKind.PARENTHESES, NodeKind.UNARY, NodeKind.CAST, NodeKind.SIZEOF)
_ARITHMETIC = {"+": Sum.__add__, "-": Sum.__sub__, "*": Sum.__mul__}
_MODEST = 1 << 30


class Unreadable(Exception):
    """The expression has no text of its own, or a type whose range is not known."""


def range_of(context: Context, type_: Type | None) -> Limits | None:
    """None unless it is a plain integer type with the same range under gcc and clang."""
    words = type_.unqualified.split() if type_ and type_.is_integer else []
    if not words or not set(words) <= {"signed", "unsigned", "char", "short", "int", "long"}:
        return None
    if words == ["char"]:
        return None
    bits = 32
    if "long" in words:
        bits = 64 if words.count("long") == 2 else context.target.long_bits
    elif "char" in words or "short" in words:
        bits = 8 if "char" in words else 16
    return integer_range(bits, "unsigned" not in words)


def _as_written(node: Node) -> Node:
    while node.kind in (NodeKind.CONVERSION, NodeKind.LOAD, NodeKind.DECAY):
        node = node.children[0]
    return node


@dataclass(slots=True)
class OperandReader:
    context: Context
    facts: KnownRanges
    """Grows with what is read: signed arithmetic that the program does has not overflowed."""

    def source(self, node: Node) -> str:
        """As the user wrote it, on one line."""
        if node.written is None or node.in_argument:
            raise Unreadable
        return joined(self.context.text.code_in(node.written))

    def operand(self, node: Node) -> str:
        """Its text with its implicit conversion, fit to stand beside `<` or before `+ 1`."""
        inner, text = _as_written(node), self.source(node)
        before, after = range_of(self.context, inner.type), range_of(self.context, node.type)
        is_literal = (
            inner.kind is NodeKind.CONSTANT and after and within(self._range(node), (0, 127))
        )
        keeps = before and after and within(before, after) and (before[0] < 0) == (after[0] < 0)
        if after and node.type and not keeps and not is_literal:
            return f"({node.type.unqualified}){text if inner.kind in _TIGHT else f'({text})'}"
        if inner.kind in _TIGHT or (inner.kind is NodeKind.BINARY and inner.name in "+-*/%"):
            return text
        return f"({text})"

    def sum(self, node: Node) -> Sum:
        span = range_of(self.context, node.type)
        if span is None:
            raise Unreadable
        if self._is_named_constant(node):
            return self._named_constant(node, span)
        exact = span[0] < 0 and not self.context.dialect.wraps
        try:
            value = self._unwrapped(node)
        except Unreadable:
            value = None
        if value is not None and within(self.facts.range(value), span):
            return value
        if value is not None and exact and node.kind in (NodeKind.BINARY, NodeKind.UNARY):
            self.facts = self.facts.between(value, *span)
            return value
        if node.kind is NodeKind.REFERENCE:
            return Sum.of(Name(node.name, *span))
        text = self.operand(node)
        # One word may be a macro without parentheses, as after `#define LAST n - 1`.
        is_word = re.fullmatch(r"\w+", text) and _as_written(node).kind in _TIGHT
        is_tight = node.kind in _POSTFIX or is_word
        name = Name(text if is_tight else f"({text})", *span)
        self._bound_quotient(node, Sum.of(name))
        return Sum.of(name)

    def _is_named_constant(self, node: Node) -> bool:
        """A macro, an enumerator or a `sizeof`, with the parentheses that it brings."""
        if self.context.folds or node.kind in (
            NodeKind.CONVERSION,
            NodeKind.LOAD,
            NodeKind.REFERENCE,
        ):
            return False
        if node.kind is NodeKind.SIZEOF or (
            node.kind is NodeKind.CONSTANT and node.name.isidentifier()
        ):
            return True
        if not node.in_macro or node.has_side_effects():
            return False
        if node.written is None or node.in_argument:
            raise Unreadable
        tokens = self.context.text.code_in(node.written)
        is_call = (
            len(tokens) > 2 and tokens[1].text == "(" and matching(tokens, 1) == len(tokens) - 1
        )
        return tokens[0].is_identifier and (len(tokens) == 1 or is_call)

    def _named_constant(self, node: Node, span: Limits) -> Sum:
        """One that is far from the ends of its type is taken to stay so."""
        text = self.source(node)
        is_tight = node.kind in _TIGHT and (node.kind is not NodeKind.SIZEOF or text.endswith(")"))
        value = Sum.of(Name(text if is_tight else f"({text})", *span))
        digits = (each.name for each in node.find(NodeKind.CONSTANT) if each.name.isdigit())
        if not any(node.find(NodeKind.LOAD)) and all(int(each) < _MODEST for each in digits):
            self.facts = self.facts.between(value, 1 - _MODEST, _MODEST - 1)
        return value

    def _range(self, node: Node) -> Limits:
        digits = node.bare.name if self.context.folds or not node.bare.in_macro else ""
        return (int(digits), int(digits)) if digits.isdigit() else (-1, -1)

    def _unwrapped(self, node: Node) -> Sum | None:
        """The value before it is fitted into the node's type."""
        match node.kind, node.name:
            case NodeKind.CONSTANT, digits if digits.isdigit():
                return Sum.of(int(digits))
            case NodeKind.PARENTHESES | NodeKind.LOAD | NodeKind.CONVERSION | NodeKind.CAST, _:
                return self.sum(node.children[-1])
            case NodeKind.UNARY, "-":
                return self.sum(node.children[0]) * -1
            case NodeKind.BINARY, symbol if symbol in _ARITHMETIC:
                return _ARITHMETIC[symbol](*map(self.sum, node.children))
        return None

    def _bound_quotient(self, node: Node, value: Sum) -> None:
        """`n / 2` is far from the ends of its type, and so is `n / 2 - 1`."""
        if node.kind is not NodeKind.BINARY or node.name != "/":
            return
        divisor = self._range(node.children[1])[0]
        if divisor > 0:
            low, high = self.facts.range(value)
            self.facts = self.facts.between(value, low // divisor, high // divisor)
