"""Parses C declarations, statements and files."""

from tests.oracle.interpreter import operators, tree
from tests.oracle.interpreter.evaluator import Evaluator
from tests.oracle.interpreter.expression_parser import ExpressionParser
from tests.oracle.interpreter.types import LONG, VOID, Array, Pointer, Structure


def parse(text):
    return _Parser(text, tree.Unit(text), {}).file()


def _folded(length):
    """The number, unless the length reads a variable."""
    try:
        return Evaluator().value(length)
    except KeyError:
        return length


class _Parser(ExpressionParser):
    result = VOID

    def file(self):
        while self.next.kind != "end":
            if self.next.text == "struct" and self.tokens[self.at + 2].text == "{":
                self._structure()
            else:
                self._definition()
        return self.unit

    def _structure(self):
        self.expect("struct")
        name = self.take().text
        self.expect("{")
        members = []
        while not self.accept("}"):
            variable = self._declarator(self.base_type())
            members.append((variable.name, variable.type))
            self.expect(";")
        self.expect(";")
        self.unit.structures[name] = Structure(members)

    def _definition(self):
        first = self.next
        variable = self._declarator(self.base_type())
        if self.accept("("):
            self.unit.functions[variable.name] = self._placed(self._function(variable), first)
        else:
            initial = self._initial(variable.type) if self.accept("=") else None
            self.expect(";")
            declare = self._placed(tree.Declare([(self._bind(variable), initial)]), first)
            is_constant = first.text in ("static", "const")
            (self.unit.constants if is_constant else self.unit.globals).append(declare)

    def _function(self, head):
        outer = self.scope
        parameters = []
        if self.next.text == "void" and self.tokens[self.at + 1].text == ")":
            self.take()
        while not self.accept(")"):
            self.accept(",")
            parameter = self._declarator(self.base_type())
            if isinstance(parameter.type, Array):
                parameter.type = Pointer(parameter.type.element)
            parameters.append(self._bind(parameter))
        self.result = head.type
        function = tree.Function(head.name, head.type, parameters, self.scope, None)
        self.unit.functions[head.name] = function
        function.body = self._statement()
        self.scope = outer
        return function

    def _declarator(self, kind):
        if self.accept("("):
            return self._function_pointer(kind)
        restrict = False
        while self.accept("*"):
            kind = Pointer(kind)
            restrict = self._qualifiers()
        name = self.take().text
        lengths = []
        while self.accept("["):
            restrict |= self._qualifiers()
            length = operators.ZERO if self.next.text == "]" else operators.value(self.expression())
            lengths.append(_folded(length))
            self.expect("]")
        for length in reversed(lengths):
            kind = Array(kind, length)
        return tree.Variable(name, kind, restrict)

    def _function_pointer(self, result):
        self.expect("*")
        variable = tree.Variable(self.take().text, LONG, calls=[result])
        self.expect(")")
        self.expect("(")
        while not self.accept(")"):
            self.accept(",")
            variable.calls.append(self._declarator(self.base_type()).type)
        return variable

    def _qualifiers(self):
        restrict = False
        while self.next.text in ("const", "restrict", "__restrict"):
            restrict |= self.take().text != "const"
        return restrict

    def _bind(self, variable):
        self.scope = {**self.scope, variable.name: variable}
        return variable

    def _placed(self, statement, first):
        statement.line, statement.start, statement.end = first.line, first.start, self.last.end
        self.unit.statements.append(statement)
        return statement

    def _statement(self):
        first = self.next
        return self._placed(self._bare_statement(), first)

    def _bare_statement(self):
        if self.next.kind == "pragma":
            return tree.Pragma(self.take().text, self._statement())
        if self.at_type():
            return self._declaration()
        if self.accept(";"):
            return tree.Block([])
        if self.accept("{"):
            return tree.Block(self._statements({}))
        if self.accept("if"):
            test, then = operators.truth(self._parenthesized()), self._statement()
            return tree.If(test, then, self._statement() if self.accept("else") else None)
        if self.accept("switch"):
            value, labels = self._parenthesized(), {}
            self.expect("{")
            return tree.Switch(value, labels, self._statements(labels))
        if self.next.text in ("for", "while", "do"):
            return self._loop(self.take().text)
        if self.next.text in ("break", "continue", "return"):
            keyword, value = self.take().text, self._optional(";")
            return tree.Jump(keyword, value and operators.convert(value, self.result))
        return tree.Evaluate(self._optional(";"))

    def _statements(self, labels):
        outer = self.scope
        statements = []
        while not self.accept("}"):
            if self.next.text in ("case", "default"):
                label = int(self.take().text) if self.take().text == "case" else None
                labels[label] = len(statements)
                self.expect(":")
            else:
                statements.append(self._statement())
        self.scope = outer
        return statements

    def _declaration(self):
        base = self.base_type()
        variables = []
        while not variables or self.accept(","):
            variable = self._bind(self._declarator(base))
            variables.append((variable, self._initial(variable.type) if self.accept("=") else None))
        self.expect(";")
        return tree.Declare(variables)

    def _initial(self, kind):
        if not self.accept("{"):
            return operators.convert(self.assignment(), kind)
        values = []
        while not values or self.accept(","):
            values.append(self._initial(kind.element))
        self.expect("}")
        return values

    def _loop(self, keyword):
        outer = self.scope
        first = step = None
        if keyword == "do":
            body = self._statement()
            self.expect("while")
            test = self._parenthesized()
            self.expect(";")
        elif keyword == "while":
            test, body = self._parenthesized(), self._statement()
        else:
            self.expect("(")
            first, test, step = self._statement(), self._optional(";"), self._optional(")")
            body = self._statement()
        inner, self.scope = self.scope, outer
        return tree.Loop(keyword, first, test and operators.truth(test), step, body, outer, inner)

    def _parenthesized(self):
        self.expect("(")
        expression = operators.value(self.expression())
        self.expect(")")
        return expression

    def _optional(self, end):
        expression = None if self.next.text == end else operators.value(self.expression())
        self.expect(end)
        return expression
