"""Parses C expressions and type names."""

import math

from tests.oracle.interpreter import operators, tree
from tests.oracle.interpreter.arithmetic import rounded
from tests.oracle.interpreter.library import SIGNATURES
from tests.oracle.interpreter.tokens import Unreadable, tokenize
from tests.oracle.interpreter.types import BY_NAME, DOUBLE, FLOAT, INT, LONG, UINT, ULONG, Pointer

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {mark: rank for rank, level in enumerate(_LEVELS) for mark in level.split()}
_COMPOUND = {"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}
_PREFIXES = {"-", "+", "!", "~", "*", "&", "++", "--"}
_QUALIFIERS = {"const", "static", "inline"}
_TYPE_WORDS = {word for name in BY_NAME for word in name.split()} | _QUALIFIERS | {"struct"}


def parse_expression(text, scope, unit):
    """One expression in the given scope. It stays a place if it is an lvalue."""
    known = tree.Unit(text, unit.structures, unit.macros, functions=unit.functions)
    parser = ExpressionParser(text, known, scope)
    expression = parser.expression()
    parser.expect("")
    return expression


class ExpressionParser:
    def __init__(self, text, unit, scope):
        self.tokens = tokenize(text, unit.macros)
        self.at = 0
        self.next = self.tokens[0]
        self.last = self.next
        self.unit = unit
        self.scope = scope

    def take(self):
        self.last = self.next
        self.at += 1
        if self.at > len(self.tokens):
            raise Unreadable("the text ends too soon")
        self.next = self.tokens[min(self.at, len(self.tokens) - 1)]
        return self.last

    def accept(self, text):
        return self.next.text == text and self.take()

    def expect(self, text):
        if not self.accept(text):
            raise Unreadable(f"line {self.next.line}: '{self.next.text}' where '{text}' belongs")

    def at_type(self, ahead=0):
        return self.tokens[self.at + ahead].text in _TYPE_WORDS

    def base_type(self):
        words = []
        while self.at_type():
            word = self.take().text
            if word == "struct":
                return self._known(self.unit.structures, self.take().text)
            if word not in _QUALIFIERS:
                words.append(word)
        return self._known(BY_NAME, " ".join(words))

    def expression(self):
        expression = self.assignment()
        while self.accept(","):
            second = operators.value(self.assignment())
            expression = tree.Comma(second.type, operators.value(expression), second)
        return expression

    def assignment(self):
        left = self._conditional()
        if self.accept("="):
            return operators.assign(left, self.assignment())
        if self.next.text in _COMPOUND:
            return operators.update(self.take().text[:-1], left, self.assignment())
        return left

    def _conditional(self):
        start = self.next.start
        test = self._binary(0)
        if not self.accept("?"):
            return test
        if_true, first = self._spanned(self.expression)
        self.expect(":")
        if_false, second = self._spanned(self._conditional)
        self._note_operands(start, first, second)
        return operators.choice(test, if_true, if_false)

    def _binary(self, lowest):
        start = self.next.start
        left = self._unary()
        while (rank := _PRECEDENCE.get(self.next.text, -1)) >= lowest:
            first = (start, self.last.end)
            operator = self.take().text
            right, second = self._spanned(self._binary, rank + 1)
            self._note_operands(start, first, second)
            left = operators.binary(operator, left, right)
        return left

    def _unary(self):
        if self.next.text in _PREFIXES:
            return operators.unary(self.take().text, self._unary())
        if self.accept("sizeof"):
            kind = self._type_name() if self.at_type(1) else self._unary().type
            return tree.Number(ULONG, kind.size)
        if self.next.text == "(" and self.at_type(1):
            kind = self._type_name()
            return operators.convert(self._unary(), kind)
        return self._postfix(self._primary())

    def _type_name(self):
        self.expect("(")
        kind = self.base_type()
        while self.accept("*"):
            kind = Pointer(kind)
        self.expect(")")
        return kind

    def _postfix(self, expression):
        while True:
            if self.accept("["):
                element = operators.binary("+", expression, self.expression())
                expression = operators.unary("*", element)
                self.expect("]")
            elif self.accept("."):
                expression = operators.member(expression, self.take().text)
            elif self.accept("->"):
                expression = operators.member(operators.unary("*", expression), self.take().text)
            elif self.next.text in ("++", "--"):
                expression = operators.update(self.take().text[0], expression, operators.ONE, True)
            else:
                return expression

    def _primary(self):
        token = self.take()
        if token.kind == "integer":
            return _integer(token.text.lower())
        if token.kind == "real":
            kind = FLOAT if token.text.endswith("f") else DOUBLE
            return tree.Number(kind, rounded(float(token.text.rstrip("f")), kind))
        if token.text == "INFINITY":
            return tree.Number(FLOAT, math.inf)
        if token.text == "(":
            expression = self.expression()
            self.expect(")")
            return expression
        if self.accept("("):
            return self._call(token)
        if token.text in self.unit.functions and token.text not in self.scope:
            return tree.Number(LONG, list(self.unit.functions).index(token.text))
        variable = self._known(self.scope, token.text)
        return tree.Name(variable.type, variable)

    def _call(self, name):
        if (pointer := self.scope.get(name.text)) and pointer.calls:
            function, (result, *kinds) = operators.value(tree.Name(LONG, pointer)), pointer.calls
        elif function := self.unit.functions.get(name.text):
            result, kinds = function.result, [parameter.type for parameter in function.parameters]
        else:
            function = name.text
            result, *kinds = self._known(SIGNATURES, name.text)
        arguments, spans = [], []
        for kind in kinds:
            if arguments:
                self.expect(",")
            argument, span = self._spanned(self.assignment)
            arguments.append(operators.convert(argument, kind))
            spans.append(span)
        self.expect(")")
        self._note_operands(name.start, *spans)
        return tree.Call(result, function, arguments)

    def _spanned(self, parse, *arguments):
        start = self.next.start
        return parse(*arguments), (start, self.last.end)

    def _note_operands(self, start, *spans):
        self.unit.operands += [((start, self.last.end), span) for span in spans]

    def _known(self, table, name):
        if name not in table:
            raise Unreadable(f"line {self.last.line}: '{name}' is not declared")
        return table[name]


def _integer(text):
    number = int(text.rstrip("ul"), 0)
    if "u" in text:
        kinds = (UINT, ULONG)
    else:
        kinds = (INT, UINT, LONG, ULONG) if text.startswith("0x") else (INT, LONG)
    for kind in kinds:
        if number <= kind.high and (kind.size == 8 or "l" not in text):
            return tree.Number(kind, number)
    raise Unreadable(f"{text} fits no type")
