"""A loop statement: where its parts lie in the text, and what it holds."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.results.places import Position
from scoplens.syntax.nodes import LOOPS, Node, NodeKind, StorageClass, Variable
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import TokenKind, matching
from scoplens.syntax.tree import Function, read_function
from scoplens.workspace import TranslationUnit

_LABELS = (NodeKind.LABEL, NodeKind.CASE)


@dataclass(frozen=True, slots=True)
class LoopLayout:
    """The ranges of a loop that is written out. A clause that is left out has an empty range."""

    statement: Range
    """From the keyword to the closing `}` or `;`."""
    keyword: Range
    header: Range
    """`for (...)` or `while (...)`, which in a `do` loop follows the body."""
    init: Range | None
    """Without its `;`. None unless it is a `for` loop, as is `increment`."""
    condition: Range
    increment: Range | None
    body: Range
    """With its braces or its `;`."""


@dataclass(frozen=True, slots=True)
class LoopStatement:
    function: Function
    node: Node

    @property
    def keyword(self) -> str:
        return self.node.kind.name.lower()

    @property
    def init(self) -> Node | None:
        return self._child(0) if self.node.kind is NodeKind.FOR else None

    @property
    def condition(self) -> Node | None:
        return self._child(0 if self.node.kind is NodeKind.WHILE else 1)

    @property
    def increment(self) -> Node | None:
        return self._child(2) if self.node.kind is NodeKind.FOR else None

    @property
    def body(self) -> Node:
        return self.node.children[0 if self.node.kind is NodeKind.DO else -1]

    @property
    def layout(self) -> LoopLayout | None:
        """None if a macro makes the header or an end of the loop, or an `#if` cuts across it."""
        text = self.function.text
        statement = self.function.statement_range(self.node)
        body = self.function.statement_range(self.body)
        if not statement or not body or self.node.starts_in_macro or self._is_cut(statement):
            return None
        first = text.index(statement.start)
        at = text.index(body.end) if self.node.kind is NodeKind.DO else first
        if [token.text for token in text.code[at : at + 2]] not in (["for", "("], ["while", "("]):
            return None
        closing = matching(text.code, at + 1)
        if closing is None:
            return None
        header = Range(text.code[at].start, text.code[closing].end)
        if any(token.kind is TokenKind.DIRECTIVE for token in text.tokens_in(header)):
            return None
        keyword = Range(statement.start, text.code[first].end)
        clauses = self._clauses(at + 1, closing)
        if self.node.kind is not NodeKind.FOR:
            return LoopLayout(statement, keyword, header, None, clauses[0], None, body)
        if len(clauses) != 3:
            return None
        return LoopLayout(statement, keyword, header, clauses[0], clauses[1], clauses[2], body)

    @property
    def is_braceless_body(self) -> bool:
        """Whether several statements in its place would need braces around them."""
        outer = self.function.ancestors(self.node)
        parent = next(each for each in outer if each.kind not in (NodeKind.ANNOTATED, *_LABELS))
        return parent.kind is not NodeKind.BLOCK

    @property
    def is_labelled(self) -> bool:
        """Whether a label or a `case` precedes it, so that no declaration can take its place."""
        outer = self.function.ancestors(self.node)
        return next(each for each in outer if each.kind is not NodeKind.ANNOTATED).kind in _LABELS

    @property
    def silent_macro(self) -> str | None:
        """A macro straight before it that makes no code, but may be a pragma in another build."""
        code = self.function.text.code
        last = self.function.text.index(self.node.range.start) - 1 if self.node.range else -1
        first = (matching(code, last) or 0) - 1 if code[last].text == ")" else last
        if first < 0 or not code[first].is_identifier or code[first].text == "_Pragma":
            return None
        ranges = (node.range for node in self.function.body.walk() if node.in_macro)
        ends = {end for each in ranges if each for end in (each.start, each.end)}
        return None if ends & {code[first].start, code[last].end} else code[first].text

    @property
    def is_jumped_into(self) -> bool:
        """Whether a `goto` or a `switch` outside it leads into it."""
        labels, inside = {label.name for label in self.labels}, set(self.node.walk())
        jumps = self.function.body.find(NodeKind.GOTO, NodeKind.LABEL_ADDRESS)
        return bool(self.outer_cases) or any(e.name in labels and e not in inside for e in jumps)

    @property
    def labels(self) -> tuple[Node, ...]:
        return tuple(self.node.find(NodeKind.LABEL))

    @property
    def statics(self) -> tuple[Variable, ...]:
        return tuple(each for each in self.declared if each.storage is StorageClass.STATIC)

    @property
    def outer_cases(self) -> tuple[Node, ...]:
        """The `case` labels in it that belong to a `switch` around it."""
        return tuple(
            node for node in self.node.find(NodeKind.CASE) if not self._in(node, NodeKind.SWITCH)
        )

    @property
    def continues(self) -> tuple[Node, ...]:
        return tuple(
            node for node in self.node.find(NodeKind.CONTINUE) if not self._in(node, *LOOPS)
        )

    @property
    def exits(self) -> tuple[Node, ...]:
        """Each `break`, `goto` and `return` that leaves it."""
        labels = {label.name for label in self.labels}
        return tuple(
            node
            for node in self.node.walk()
            if node.kind is NodeKind.RETURN
            or (node.kind is NodeKind.GOTO and node.name not in labels)
            or (node.kind is NodeKind.BREAK and not self._in(node, NodeKind.SWITCH, *LOOPS))
        )

    @property
    def declared(self) -> tuple[Variable, ...]:
        """The variables that its first clause and its body declare."""
        found = (node.variable for node in self.node.find(NodeKind.VARIABLE))
        return tuple(each for each in found if each and each.storage is not StorageClass.GLOBAL)

    @property
    def outer_variables(self) -> tuple[Variable, ...]:
        """The variables that it uses and that are declared outside it."""
        declared = set(self.declared)
        return tuple(each for each in self.node.variables() if each not in declared)

    @property
    def calls(self) -> tuple[Node, ...]:
        return tuple(self.node.find(NodeKind.CALL))

    @property
    def enclosing(self) -> tuple[LoopStatement, ...]:
        """The loops around it, from the nearest outwards."""
        outer = self.function.ancestors(self.node)
        return tuple(LoopStatement(self.function, node) for node in outer if node.kind in LOOPS)

    @property
    def inner(self) -> tuple[LoopStatement, ...]:
        """The loops in its body, at any depth."""
        return tuple(LoopStatement(self.function, node) for node in self.body.find(*LOOPS))

    def may_redefine(self, expression: Node) -> bool:
        """Whether a macro, a type or an enumerator there may change its meaning within the loop."""
        text, nodes = self.function.text, list(expression.walk())
        if any(node.in_macro for node in nodes):
            tokens = text.tokens_in(self.node.range or Range(0, 0))
            names = (text.directive_name(t) for t in tokens if t.kind is TokenKind.DIRECTIVE)
            if any(name in ("define", "undef", "include") for name in names):
                return True
        declared = (each for node in self.body.find(NodeKind.DECLARATION) for each in node.children)
        return any(each.kind is NodeKind.OTHER for each in declared) and any(
            node.kind in (NodeKind.CAST, NodeKind.SIZEOF)
            or (node.kind is NodeKind.CONSTANT and node.name.isidentifier())
            for node in nodes
        )

    def _child(self, index: int) -> Node | None:
        child = self.node.children[index]
        return None if child.kind is NodeKind.ABSENT else child

    def _in(self, node: Node, *kinds: NodeKind) -> bool:
        """Whether a statement of one of these kinds lies between the loop and the node."""
        for parent in self.function.ancestors(node):
            if parent is self.node:
                return False
            if parent.kind in kinds:
                return True
        return False

    def _clauses(self, opening: int, closing: int) -> list[Range]:
        code = self.function.text.code
        clauses = []
        first = at = opening + 1
        while at <= closing:
            if code[at].text in ("(", "[", "{"):
                at = matching(code, at) or at
            elif code[at].text == ";" or at == closing:
                start = code[first].start
                clauses.append(Range(start, code[at - 1].end if at > first else start))
                first = at + 1
            at += 1
        return clauses

    def _is_cut(self, statement: Range) -> bool:
        text = self.function.text
        depth = 0
        for token in text.tokens_in(statement):
            if token.kind is TokenKind.DIRECTIVE:
                name = text.directive_name(token)
                if depth == 0 and name.startswith(("el", "endif")):
                    return True
                depth += name.startswith("if") - (name == "endif")
        return depth != 0


def find_loop(unit: TranslationUnit, function: str, position: Position) -> LoopStatement | None:
    """The loop whose keyword is at the position, or the first that a macro there makes."""
    found = read_function(unit, function)
    if found is None:
        return None
    offset = found.text.offset(position)
    for node in found.body.find(*LOOPS):
        if any(place and place.start == offset for place in (node.range, node.written)):
            return LoopStatement(found, node)
    return None
