"""Prints isl's AST as C."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

import islpy as isl

_INDENT = "  "


def ast_as_c(node: isl.AstNode, notes: Mapping[str, tuple[str, str]]) -> str:
    """`notes` gives, by the name of a mark, the counter and the comment of the loop below it."""
    return "\n".join(_IslAstPrinter(notes).lines(node, None, {}))


class _IslAstPrinter:
    def __init__(self, notes: Mapping[str, tuple[str, str]]) -> None:
        self._notes = notes

    def lines(self, node: isl.AstNode, mark: str | None, names: dict[str, str]) -> Iterator[str]:
        kind = isl.ast_node_type(node.get_type()).name
        if kind == "mark":
            yield from self.lines(node.mark_get_node(), node.mark_get_id().get_name(), names)
        elif kind == "block":
            children = node.block_get_children()
            for n in range(children.n_ast_node()):
                yield from self.lines(children.get_ast_node(n), mark, names)
        elif kind == "for_":
            yield from self._loop(node, mark, names)
        elif kind == "if_":
            yield f"if ({_text(node.if_get_cond(), names)}) {{"
            yield from self._nested(node.if_get_then_node(), mark, names)
            if node.if_has_else_node():
                yield "} else {"
                yield from self._nested(node.if_get_else_node(), mark, names)
            yield "}"
        else:
            yield f"{_text(node.user_get_expr(), names)};"

    def _loop(self, node: isl.AstNode, mark: str | None, names: dict[str, str]) -> Iterator[str]:
        iterator = node.for_get_iterator().to_C_str()
        counter, comment = self._notes.get(mark or "", (iterator, ""))
        inner = names | {iterator: counter}
        start, step = _text(node.for_get_init(), names), _text(node.for_get_inc(), names)
        if comment:
            yield f"// {comment}"
        test = _text(node.for_get_cond(), inner)
        yield f"for (int {counter} = {start}; {test}; {counter} += {step}) {{"
        yield from self._nested(node.for_get_body(), None, inner)
        yield "}"

    def _nested(self, node: isl.AstNode, mark: str | None, names: dict[str, str]) -> Iterator[str]:
        return (_INDENT + line for line in self.lines(node, mark, names))


def _text(expression: isl.AstExpr, names: Mapping[str, str]) -> str:
    return renamed(expression.to_C_str(), names)


def renamed(text: str, names: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: names.get(word[0], word[0]), text)


_WORD = re.compile(r"[A-Za-z_]\w*")
