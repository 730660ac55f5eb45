"""What bears on a file's pointers, and is in no expression of clang's tree.

extern float copy[16] __asm__("table");       // a second name
float *p __attribute__((cleanup(finish)));    // a call at the end of the block
float rows[count(a, a)];                      // a call in a type
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.outline import Outline
from scoplens.syntax.tokens import decode, encode, split, words
from scoplens.syntax.tree import Function, read_declarations
from scoplens.toolchain.compiling import preprocess
from scoplens.workspace import TranslationUnit

_RENAMING = re.compile(rb"#\s*pragma\s+(?:weak\s+(\w+)\s*=|redefine_extname\s+(\w+))\s*(\w+)")
_LABEL = re.compile(rb'\b(?:asm|__asm|__asm__)\s*\(((?:\s*"[^"\n]*")+)\s*\)')
_ALLOCATES = ("Restrict", "AllocSize")
"""clang's names for the attributes `malloc` and `alloc_size`."""


def second_names(unit: TranslationUnit, outline: Outline) -> set[str]:
    """At least the globals that share their symbol by a `#pragma` or an `asm` label."""
    text = preprocess(unit) or b""
    found = {decode(name) for names in _RENAMING.findall(text) for name in names if name}
    declarators = defaultdict(list)
    for label in _LABEL.finditer(text):
        start = max(text.rfind(each, 0, label.start()) for each in (b";", b"{", b"}")) + 1
        symbol = "".join(re.findall(r'"([^"]*)"', decode(label[1])))
        declarators[symbol].append(split(words(text, start, label.start()), ",")[-1])
    for symbol, labelled in declarators.items():
        names = {token.text for each in labelled for token in each if token.is_identifier}
        names = (names | {symbol}) & outline.global_names
        # The C library renames many functions, and what they do is not followed anyway.
        is_followed = any(map(outline.find, names))
        is_followed |= any(each and each[-1].text != ")" for each in labelled)
        if is_followed and (len(labelled) > 1 or symbol in outline.global_names):
            found |= names
    return found


def unseen_calls(function: Function, outline: Outline, among: Container[str]) -> Iterator[str]:
    """Those that it may call by a `cleanup` attribute or in the size of an array."""
    own, nodes = outline.find(function.name), list(function.definition.walk())
    mentioned = sorted(own.mentions) if own else []
    defined = [name for name in mentioned if name in among]
    has_cleanup = any("Cleanup" in node.attributes for node in nodes)
    sizes = " ".join(node.type.spelling.partition("[")[2] for node in nodes if node.type)
    measured = (call for node in nodes if may_run_size(node) for call in node.find(NodeKind.CALL))
    in_sizes = {*re.findall(r"(\w+)\(", sizes), *(call.callee for call in measured)}
    seen = {node.name for node in nodes}
    return (name for name in defined if has_cleanup or name in in_sizes or name not in seen)


def may_run_size(node: Node) -> bool:
    """Whether it is a `sizeof`, other than the `sizeof(test ? 1 : 0)` of glibc's `assert`."""
    if node.kind is not NodeKind.SIZEOF:
        return False
    operands = [each.bare for each in node.children]
    is_choice = len(operands) == 1 and operands[0].kind is NodeKind.CONDITIONAL
    return not (is_choice and [each.name for each in operands[0].children[1:]] == ["1", "0"])


def is_called_in_a_parameter(unit: TranslationUnit, names: Sequence[str]) -> bool:
    """As in `void g(float rows[count(a, a)])`, which the outline takes for no function's call."""
    text = preprocess(unit) or b""
    callee = b"|".join(re.escape(encode(name)) for name in names)
    calls = re.finditer(rb"\[[^][;{}]*\b(?:%s)\s*\(" % callee, text)
    starts = {call.start() for call in calls}
    depth = 0
    for token in words(text) if starts else ():
        depth += (token.text == "{") - (token.text == "}")
        if depth == 0 and token.start in starts:
            return True
    return False


def allocates(unit: TranslationUnit, name: str) -> bool:
    """Whether a function outside the project is taken to return new memory each time."""
    if "alloc" in name.lower():
        return True
    declarations = read_declarations(unit, name)
    return any(not each.attributes.isdisjoint(_ALLOCATES) for each in declarations)
