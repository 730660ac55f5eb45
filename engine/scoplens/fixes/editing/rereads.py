"""Finds where a loop's text reads an invariant value, and what to call a local copy of it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.declaring import speller
from scoplens.fixes.editing.layout import is_original_copy
from scoplens.fixes.editing.variables import is_local
from scoplens.results.terms import InvariantLoad
from scoplens.syntax.c_types import Type
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.macros import words_behind
from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.outline import read_outline
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import Token, TokenKind, decode, encode, joined, words
from scoplens.syntax.written_types import WrittenType

_MEMBERS = (NodeKind.MEMBER, NodeKind.ARROW)


@dataclass(frozen=True, slots=True)
class Reread:
    load: InvariantLoad
    text: str
    """The expression, as the loop spells it."""
    node: Node
    """Its first use."""
    uses: tuple[Range, ...]
    is_local: bool
    """Whether it is a variable of the function, or a member of one."""


def find_reread(context: Context, loop: LoopStatement, load: InvariantLoad) -> Reread | None:
    """None if the loop's own text has no such read. Raises `Refusal` if it cannot be replaced."""
    text = context.text
    offsets = [text.offset(position) for position in load.positions]
    wanted = _shape(load.text)
    found = [
        node
        for node in _reads(loop)
        if node.range
        and any(offset in node.range for offset in offsets)
        and _shape("".join(_tokens(node))) == wanted
    ]
    if not found:
        return None
    uses = [node for node in found if _can_be_replaced(context, loop, node)]
    if not uses:
        raise Refusal(f"'{load.text}' is read inside a macro")
    first = uses[0]
    if first.type is None or not _can_be_declared(context, first, first.type):
        raise Refusal(f"a local variable cannot be given the type of '{load.text}'")
    if not _means_the_same_before(loop, first):
        raise Refusal(f"'{load.text}' does not mean the same before the loop")
    places = dict.fromkeys(_extent(loop, node) for node in uses)
    spelled = joined(text.code_in(_written(first)))
    return Reread(load, spelled, first, tuple(places), _is_local(first))


def declaration(context: Context, loop: LoopStatement, reread: Reread, name: str) -> str:
    """Of a local copy before the loop, without its value."""
    written = speller(context, loop).spell(reread.node) or WrittenType(f"__typeof__({reread.text})")
    is_pointer = reread.node.type is not None and reread.node.type.is_pointer
    return written.declare(name, const=not is_pointer)


def wishes(reread: Reread, neighbours: Sequence[Reread]) -> list[str]:
    """Names for a local copy, the best first: `len` and `v_len` for `v->len`."""
    parts = _parts(reread)
    last = words(encode(reread.text))[-1]
    full = "_".join(parts)
    if len(parts) == 1:
        return [f"local_{full}" if reread.text == full else f"{full}_value"]
    tails = [parts[-size:] for size in range(1 + (last.text == "]"), len(parts) + 1)]
    others = [_parts(other) for other in neighbours if other is not reread]
    distinct = [tail for tail in tails if all(other[-len(tail) :] != tail for other in others)]
    names = ("_".join(tail) for tail in distinct or [parts])
    usable = [name for name in names if not name[0].isdigit()] or [full]
    return [
        re.sub(r"_(\d+)$", r"\1", name.lower()) if last.text == "]" else name for name in usable
    ]


def with_names(expression: str, names: Mapping[str, str]) -> str:
    """The expression with local copies in place of the reads that they were made by."""
    for read in sorted(names, key=len, reverse=True):
        data = encode(expression)
        tokens, wanted = words(data), [token.text for token in words(encode(read))]
        spellings = [token.text for token in tokens]
        for at in reversed(range(len(tokens))):
            end = at + len(wanted)
            if spellings[at:end] == wanted and _stands_alone(tokens, at, end):
                data = data[: tokens[at].start] + encode(names[read]) + data[tokens[end - 1].end :]
        expression = decode(data)
    return expression


def _stands_alone(tokens: Sequence[Token], at: int, end: int) -> bool:
    """Whether the tokens are a whole operand whose value is wanted, rather than its address."""
    before = tokens[at - 1] if at else None
    after = tokens[end].text if end < len(tokens) else ""
    continues = after in ("[", "->")
    if tokens[at].text == "*":
        multiplies = before and (before.kind is not TokenKind.PUNCTUATION or before.text in ")]")
        if multiplies or continues or after == ".":
            return False
    opened = [token.text for token in tokens[:at] if token.text != "("][-1:]
    return not (before and before.text in (".", "->")) and (opened != ["&"] or continues)


def _reads(loop: LoopStatement) -> Iterator[Node]:
    """The lvalues that are read on every trip, outside any copy that an earlier fix kept."""
    skipped = [inner.node for inner in loop.inner if is_original_copy(inner)]
    ignored = {node for root in (loop.init, *skipped) if root for node in root.walk()}
    return (node.bare for node in loop.node.find(NodeKind.LOAD) if node not in ignored)


def _tokens(node: Node) -> list[str]:
    """The tokens of an lvalue, with macros expanded and without casts."""
    inner = [token for child in node.children[:1] for token in _tokens(child)]
    match node.kind:
        case NodeKind.REFERENCE | NodeKind.CONSTANT:
            return [node.name]
        case NodeKind.MEMBER | NodeKind.ARROW if not node.name:
            return [*inner, "[", "0", "]"] if node.kind is NodeKind.ARROW else inner
        case NodeKind.MEMBER:
            return [*inner, ".", node.name]
        case NodeKind.ARROW:
            return [*inner, "->", node.name]
        case NodeKind.SUBSCRIPT:
            return [*inner, "[", *_tokens(node.children[1]), "]"]
        case NodeKind.UNARY if node.name == "*":
            return [*inner, "[", "0", "]"]
        case NodeKind.UNARY:
            return [node.name, *inner]
        case NodeKind.BINARY:
            return [*inner, node.name, *_tokens(node.children[1])]
    return inner or ["?"]


def _shape(expression: str) -> str:
    """One spelling for `*p` and `p[0]`, and for `p->x`, `(*p).x` and `p[0].x`."""
    plain = expression.replace("(long long)", "").replace(" ", "")
    spelled = re.sub(r"\(\*(\w+)\)", r"\1[0]", plain)
    spelled = re.sub(r"[()]", "", spelled).replace("->", "[0].")
    return spelled[1:] + "[0]" if spelled.startswith("*") else spelled


def _extent(loop: LoopStatement, node: Node) -> Range:
    """The read's text, with the parentheses that a plain name no longer needs."""
    parent = loop.function.parent(node)
    if parent and parent.kind is NodeKind.PARENTHESES and parent.written and not parent.in_macro:
        # As in `else(*p)[i] = 0`, they may be all that parts it from a word.
        start = parent.written.start
        if not loop.function.text.data[start - 1 : start].isalnum():
            return parent.written
    return _written(node)


def _written(node: Node) -> Range:
    assert node.written
    return node.written


def _can_be_replaced(context: Context, loop: LoopStatement, node: Node) -> bool:
    if node.written is None:
        return False
    if not node.in_macro:
        return True
    if node.in_argument and node.range:
        # What these do with an argument leaves no trace in the tree.
        names = (token.text for token in context.text.code_in(node.range))
        if words_behind(context.unit, names) & {"##", "_Generic"}:
            return False
    # A macro may also take its argument's address, make a string of it, or name a member by it.
    spelled = joined(loop.function.text.code_in(node.written))
    for other in loop.node.walk():
        if other.kind is NodeKind.STRING and other.range == node.range and spelled in other.name:
            return False
        if other.kind in _MEMBERS and other.name == spelled and other.ends_in_macro:
            return False
        if other.written == node.written and other.kind is node.kind:
            user = loop.function.user(other)
            if user is None or user.kind not in (NodeKind.LOAD, NodeKind.SIZEOF):
                return False
    return True


def _can_be_declared(context: Context, node: Node, type_: Type) -> bool:
    has_variable_size = re.search(r"\[[^\]]*[^\d\]]", type_.resolved)
    if has_variable_size or "volatile" in type_.qualifiers:
        return False
    # A bit-field is promoted by its width, and a copy would be by its type.
    outline = read_outline(context.unit) if node.kind in _MEMBERS else None
    if outline and any(node.name in record.bit_fields for record in outline.records):
        return False
    return "_Atomic" not in type_.resolved


def _means_the_same_before(loop: LoopStatement, node: Node) -> bool:
    """Whether neither the loop nor its first clause declares or sets anything that it uses."""
    used = set(node.variables())
    changed = {each.target.variable for each in loop.node.walk() if each.target}
    if node.has_side_effects() or used & {*loop.declared, *changed}:
        return False
    if loop.may_redefine(node):
        return False
    for step in loop.init.walk() if loop.init else ():
        variable = step.target.variable if step.target else None
        if step.target and not (variable and is_local(variable)):
            return False
        if step.kind is NodeKind.CALL or (variable and loop.function.address_is_taken(variable)):
            return False
    return True


def _is_local(node: Node) -> bool:
    while node.kind is NodeKind.MEMBER:
        node = node.children[0].bare
    return node.variable is not None and is_local(node.variable)


def _parts(reread: Reread) -> list[str]:
    tokens = words(encode(reread.text))
    return [token.text for token in tokens if token.is_identifier or token.text.isdigit()]
