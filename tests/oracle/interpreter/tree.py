"""The syntax tree: typed, with names resolved and every conversion and load made explicit."""

from dataclasses import dataclass, field

node = dataclass(eq=False, slots=True)


@node
class Variable:
    name: str
    type: object
    restrict: bool = False
    calls: list | None = None
    """For a pointer to a function, which is held as a number: its result and parameter types."""


@node
class Expression:
    type: object


@node
class Number(Expression):
    value: object


@node
class Name(Expression):
    variable: Variable


@node
class Dereference(Expression):
    pointer: Expression


@node
class Member(Expression):
    structure: Expression
    offset: int


PLACES = (Name, Dereference, Member)


@node
class Load(Expression):
    place: Expression


@node
class Address(Expression):
    place: Expression


@node
class Decay(Expression):
    """An array as a pointer to its first element."""

    place: Expression


@node
class Convert(Expression):
    operand: Expression


@node
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


@node
class Compare(Binary):
    pass


@node
class Offset(Binary):
    """A pointer plus or minus an integer."""


@node
class Negate(Expression):
    operand: Expression


@node
class Choice(Expression):
    """`?:`, and also `&&` and `||`."""

    test: Expression
    if_true: Expression
    if_false: Expression


@node
class Comma(Expression):
    first: Expression
    second: Expression


@node
class Previous(Expression):
    """The value that the target of the enclosing `Update` had."""


@node
class Assign(Expression):
    place: Expression
    value: Expression


@node
class Update(Assign):
    """A compound assignment, `++` or `--`."""

    yields_previous: bool


@node
class Call(Expression):
    function: object
    """A `Function`, or the name of a library function."""
    arguments: list


@node
class Statement:
    line: int = field(default=0, kw_only=True)
    start: int = field(default=0, kw_only=True)
    end: int = field(default=0, kw_only=True)


@node
class Evaluate(Statement):
    expression: Expression


@node
class Declare(Statement):
    variables: list
    """Each with its initial value: None, an expression, or a list of them for an array."""


@node
class Block(Statement):
    statements: list


@node
class If(Statement):
    test: Expression
    then: Statement
    otherwise: Statement | None


@node
class Switch(Statement):
    value: Expression
    labels: dict
    """The index of the statement at each value; None stands for `default`."""
    statements: list


@node
class Jump(Statement):
    keyword: str
    value: Expression | None


@node
class Loop(Statement):
    keyword: str
    first: Statement | None
    test: Expression | None
    step: Expression | None
    body: Statement
    scope: dict
    """The names that are visible just before the loop."""
    inner_scope: dict
    """The same after its first clause."""


@node
class Pragma(Statement):
    text: str
    body: Statement


@node
class Function(Statement):
    name: str
    result: object
    parameters: list
    scope: dict
    body: Block | None


@dataclass(eq=False)
class Unit:
    text: str
    structures: dict = field(default_factory=dict)
    macros: dict = field(default_factory=dict)
    globals: list = field(default_factory=list)
    constants: list = field(default_factory=list)
    """The declarations of globals that no input fills and no program writes."""
    functions: dict = field(default_factory=dict)
    statements: list = field(default_factory=list)
    """All of them, at any depth."""
    operands: list = field(default_factory=list)
    """Pairs of text ranges: an operation, and one of its operands."""

    @property
    def variables(self):
        return [variable for declare in self.globals for variable, _ in declare.variables]

    def every(self, kind):
        return [statement for statement in self.statements if isinstance(statement, kind)]
