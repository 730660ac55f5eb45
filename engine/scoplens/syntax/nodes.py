"""A function's statements and expressions, with their types, bindings and places in the file."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from scoplens.syntax.c_types import Type
from scoplens.syntax.text import Range


class NodeKind(Enum):
    """Each comment gives the children, and what `Node.name` holds."""

    FUNCTION = auto()  # parameters, then the body if it is a definition; its name
    VARIABLE = auto()  # a declarator or a parameter: the initialiser, if any; its name
    DECLARATION = auto()  # a statement: its declarators
    BLOCK = auto()
    IF = auto()  # condition, then, and perhaps else
    FOR = auto()  # init, condition, increment, body; ABSENT for a clause that is left out
    WHILE = auto()  # condition, body
    DO = auto()  # body, condition
    SWITCH = auto()  # value, body
    CASE = auto()  # also `default`: any values, then the statement
    LABEL = auto()  # the statement; the label
    GOTO = auto()  # the label, or "" and the address for a computed one
    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()
    EMPTY = auto()  # a lone `;`
    ASSEMBLY = auto()
    ANNOTATED = auto()  # the statement that a pragma or an attribute applies to
    ABSENT = auto()
    REFERENCE = auto()  # to `Node.variable`
    FUNCTION_NAME = auto()
    CONSTANT = auto()  # a number or a character (its value), or an enumerator (its name)
    STRING = auto()
    PARENTHESES = auto()  # also `_Generic`, with the expression that it selects
    LOAD = auto()  # the implicit reading of its child, an lvalue
    DECAY = auto()  # the implicit address of an array or a function
    CONVERSION = auto()  # any other implicit conversion
    CAST = auto()
    UNARY = auto()  # the operator, which stands before its operand
    POSTFIX = auto()  # ++ or --
    BINARY = auto()  # the operator; also `,`
    ASSIGNMENT = auto()  # = or a compound operator
    CONDITIONAL = auto()
    SUBSCRIPT = auto()
    MEMBER = auto()  # `s.name`
    ARROW = auto()  # `p->name`
    CALL = auto()  # the callee, then the arguments
    SIZEOF = auto()  # also `_Alignof`
    INITIALIZERS = auto()  # one for each member or element, in order
    COMPOUND_LITERAL = auto()
    STATEMENT_EXPRESSION = auto()
    LABEL_ADDRESS = auto()
    OTHER = auto()  # clang's name for it


LOOPS = (NodeKind.FOR, NodeKind.WHILE, NodeKind.DO)
TRANSPARENT = (NodeKind.PARENTHESES, NodeKind.CONVERSION, NodeKind.CAST)
"""Those that pass a pointer on as it is."""
_IMPLICIT = (NodeKind.LOAD, NodeKind.DECAY, NodeKind.CONVERSION)


class StorageClass(Enum):
    PARAMETER = auto()
    AUTOMATIC = auto()
    STATIC = auto()
    """A `static` inside a function."""
    GLOBAL = auto()


@dataclass(frozen=True, slots=True)
class Variable:
    """What a name is bound to. Equal variables are one object, even across functions."""

    name: str
    storage: StorageClass
    function: str
    """Where it is declared; "" for a global."""
    number: int
    """Tells apart a function's variables of one name."""
    type: Type = field(compare=False)
    """For a parameter that is declared as an array, the pointer that it really is."""


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    kind: NodeKind
    range: Range | None
    """Its text, widened to whole macro invocations; None if it has none in this file.

    As in clang, that of most statements ends before their `;`.
    """
    children: tuple[Node, ...] = ()
    name: str = ""
    type: Type | None = None
    variable: Variable | None = None
    """What a REFERENCE names, or a VARIABLE declares."""
    starts_in_macro: bool = False
    ends_in_macro: bool = False
    written: Range | None = None
    """The text that spells this node and nothing else, if there is any.

    That is `range`, unless a macro there makes more than this node, or the node's own text in a
    macro's argument.
    """
    in_argument: bool = False
    """Whether `written` lies in a macro's argument, where it may be used in other ways too."""
    name_range: Range | None = None
    """The name of a VARIABLE or a FUNCTION, unless a macro has a part in it."""
    specifier: str = ""
    """The storage class of a VARIABLE or a FUNCTION, such as `static`."""
    sizes: tuple[Variable, ...] = ()
    """The variables in the array sizes of a type that it spells, as a cast or a typedef does."""
    attributes: frozenset[str] = frozenset()
    """Those of a FUNCTION or a VARIABLE, by clang's names, such as `Cleanup`."""

    @property
    def has_target(self) -> bool:
        """Whether a FUNCTION is compiled for its own processor, as by `target("avx2")`."""
        return "Target" in self.attributes

    @property
    def in_macro(self) -> bool:
        return self.starts_in_macro or self.ends_in_macro

    @property
    def defines_type(self) -> bool:
        """Also true of any other declaration of something that is not a variable."""
        kinds = {each.kind for each in self.children}
        return self.kind is NodeKind.DECLARATION and kinds != {NodeKind.VARIABLE}

    @property
    def bare(self) -> Node:
        """The expression without the parentheses and implicit conversions around it."""
        node = self
        while node.kind in _IMPLICIT or node.kind is NodeKind.PARENTHESES:
            node = node.children[0]
        return node

    @property
    def callee(self) -> str | None:
        """The function that a CALL names; None for a call through a pointer."""
        target = self.children[0].bare if self.kind is NodeKind.CALL else None
        return target.name if target and target.kind is NodeKind.FUNCTION_NAME else None

    @property
    def target(self) -> Node | None:
        """What an assignment, `++` or `--` changes."""
        steps = self.kind in (NodeKind.UNARY, NodeKind.POSTFIX) and self.name in ("++", "--")
        return self.children[0].bare if steps or self.kind is NodeKind.ASSIGNMENT else None

    def is_unary(self, operator: str) -> bool:
        return self.kind is NodeKind.UNARY and self.name == operator

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in source order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def find(self, *kinds: NodeKind) -> Iterator[Node]:
        return (node for node in self.walk() if node.kind in kinds)

    def variables(self) -> tuple[Variable, ...]:
        """The variables that it uses, in order of first use."""
        used: dict[Variable, None] = {}
        for node in self.walk():
            if node.kind is NodeKind.REFERENCE and node.variable:
                used[node.variable] = None
            used |= dict.fromkeys(node.sizes)
        return tuple(used)

    def has_side_effects(self) -> bool:
        """Whether it assigns, calls, reads a volatile object, or holds something not understood."""
        unsure = (NodeKind.CALL, NodeKind.STATEMENT_EXPRESSION, NodeKind.ASSEMBLY, NodeKind.OTHER)
        return any(
            node.target or node.kind in unsure or (node.type and "volatile" in node.type.qualifiers)
            for node in self.walk()
        )
