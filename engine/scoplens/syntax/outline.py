"""What a file defines and which names each definition mentions, once macros are expanded.

A dump of a whole file's AST can run to hundreds of megabytes. This says which few functions are
worth dumping.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scoplens.syntax.tokens import CLOSERS, OPENERS, Token, TokenKind, matching, split, tokenize
from scoplens.toolchain.buffers import MAIN_FILE
from scoplens.toolchain.compiling import preprocess
from scoplens.workspace import TranslationUnit, Workspace, query

_PACK = re.compile(rb"#\s*pragma\s+pack\b")
_ALIAS = ("alias", "weakref")
_AFTER_INCLUDE = re.compile(rb'\n# [0-9]+ "%s" 2' % MAIN_FILE.encode())


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    is_function: bool
    """If not, it is a variable with an initialiser."""
    mentions: frozenset[str]
    """The identifiers in its body or initialiser, other than members' names."""


@dataclass(frozen=True, slots=True)
class RecordType:
    """A structure or a union."""

    names: tuple[str, ...]
    """Such as `struct vec`, and the names that follow its `}`."""
    is_union: bool
    members: tuple[str, ...]
    """In order, with "" for one that has no name."""
    mentions: frozenset[str]
    """Every identifier between its braces, so the members of anonymous members too."""
    bit_fields: frozenset[str]
    is_packed: bool
    """Whether it, or a member, has that attribute."""
    has_array: bool


@dataclass(frozen=True, slots=True)
class Outline:
    definitions: tuple[Definition, ...]
    """Of the file and its headers, in order."""
    global_names: frozenset[str]
    """At least every name that is declared outside a function."""
    records: tuple[RecordType, ...]
    aliased: frozenset[str]
    """At least every global that an attribute, such as `alias`, gives the object of another."""
    statics: frozenset[str]
    """The functions and variables that are declared `static` outside a function."""

    def find(self, name: str) -> Definition | None:
        return next((each for each in self.definitions if each.name == name), None)

    def users(self, name: str) -> tuple[Definition, ...]:
        return tuple(each for each in self.definitions if name in each.mentions)

    def members_of(self, type_name: str) -> tuple[str, ...] | None:
        """Those of the one structure of that name, if there is just one."""
        found = [record for record in self.records if type_name in record.names]
        return found[0].members if len(found) == 1 and not found[0].is_union else None

    def is_union(self, type_name: str) -> bool:
        named = (record for record in self.records if type_name in record.names)
        return type_name.startswith("union ") or any(record.is_union for record in named)

    def holds_array(self, type_name: str) -> bool:
        """Whether a structure of that name has an array, or mentions a structure that may."""
        names, waiting = set(), re.findall(r"\w+", type_name)[-1:]
        for name in waiting:
            if name not in names:
                names.add(name)
                for record in self.records:
                    if any(each.split()[-1] == name for each in record.names):
                        if record.has_array:
                            return True
                        waiting += record.mentions
        return False

    def is_in_union(self, member: str) -> bool:
        return any(record.is_union and member in record.mentions for record in self.records)

    def are_apart(self, first: str, second: str) -> bool:
        """Whether two members share a structure, and no union."""
        both = [record for record in self.records if {first, second} <= record.mentions]
        return first != second and bool(both) and not any(record.is_union for record in both)


@query(keep=16)
def read_outline(unit: TranslationUnit) -> Outline | None:
    """None if the preprocessor fails."""
    output = preprocess(unit)
    if output is None:
        return None
    # The headers are most of the text, and are the same after an edit.
    cut = max((found.start() for found in _AFTER_INCLUDE.finditer(output)), default=0)
    head = _of_headers(unit.workspace, output[:cut])
    if head is None:
        return _outline(_tokens(output))
    rest = _outline(_tokens(output[cut:]))
    return Outline(
        head.definitions + rest.definitions,
        head.global_names | rest.global_names,
        head.records + rest.records,
        head.aliased | rest.aliased,
        head.statics | rest.statics,
    )


def may_be_misaligned(unit: TranslationUnit, member: str) -> bool:
    """Whether a packed structure has a member of that name. Under `#pragma pack`, any may."""
    outline = read_outline(unit)
    if outline is None or _PACK.search(preprocess(unit) or b""):
        return True
    return any(record.is_packed and member in record.mentions for record in outline.records)


@query(keep=16)
def _of_headers(_: Workspace, output: bytes) -> Outline | None:
    """None if they end inside a declaration."""
    tokens = _tokens(output)
    is_balanced = not sum((each.text in OPENERS) - (each.text in CLOSERS) for each in tokens)
    taken = sum(len(head) + len(body) + 1 for head, body in _declarations(tokens))
    return _outline(tokens) if is_balanced and taken == len(tokens) else None


def _tokens(output: bytes) -> list[Token]:
    return [token for token in tokenize(output) if token.kind is not TokenKind.DIRECTIVE]


def _outline(tokens: list[Token]) -> Outline:
    definitions: list[Definition] = []
    names: set[str] = set()
    aliased: set[str] = set()
    statics: set[str] = set()
    function = ""
    for head, body in _declarations(tokens):
        names.update(declared_names(head))
        aliased.update(_aliased(head))
        statics.update(_statics(head))
        # In a K&R definition, the declarations of the parameters follow the function's name.
        function = _function_name(head) or function
        if body:
            definitions.append(Definition(function, True, plain_names(body)))
        else:
            definitions += _initialised(head)
    return Outline(
        tuple(definitions),
        frozenset(names),
        tuple(_records(tokens)),
        frozenset(aliased),
        frozenset(statics),
    )


def _statics(head: list[Token]) -> Iterator[str]:
    """`static` may also stand in the brackets of a parameter."""
    if any(head[at].text == "static" for at in _outside(head)):
        for declarator in split(head, ","):
            declared = split(declarator, "=")[0]
            yield _function_name(declared) or _last_name(declared)


def _aliased(head: list[Token]) -> Iterator[str]:
    """Both `b` and `a`, for `extern int b __attribute__((alias("a")))`."""
    for at, token in enumerate(head[:-2]):
        if token.text.strip("_") in _ALIAS and head[at + 2].text.startswith('"'):
            target = head[at + 2 : matching(head, at + 1)]
            yield "".join(each.text.strip('"') for each in target)
            for declarator in split(head, ","):
                outside = (declarator[index] for index in _outside(declarator))
                yield from (each.text for each in outside if each.is_identifier)


def plain_names(tokens: Sequence[Token]) -> frozenset[str]:
    """The identifiers that do not follow `.` or `->`."""
    return frozenset(
        token.text
        for index, token in enumerate(tokens)
        if token.is_identifier and not (index and tokens[index - 1].text in (".", "->"))
    )


def _declarations(tokens: list[Token]) -> Iterator[tuple[list[Token], list[Token]]]:
    """Each run up to a `;` or to a function's body, with that body."""
    start = at = 0
    while at < len(tokens):
        text = tokens[at].text
        last = (matching(tokens, at) or at) if text in OPENERS else at
        if text == ";" or (text == "{" and _opens_function(tokens[start:at])):
            yield tokens[start:at], tokens[at:last]
            start = last + 1
        at = last + 1


def _opens_function(head: list[Token]) -> bool:
    if not head:
        return True
    return head[-1].text in (")", "]") and len(split(head, "=")) == 1 and bool(_function_name(head))


def _outside(tokens: Sequence[Token]) -> Iterator[int]:
    """The indices of the tokens outside members, sizes, attributes and parameter lists."""
    at = 0
    while at < len(tokens):
        groups = tokens[at].text == "(" and at + 1 < len(tokens) and tokens[at + 1].text == "*"
        if tokens[at].text in OPENERS and not groups and not _is_wrapped_name(tokens, at):
            at = matching(tokens, at) or at
        else:
            yield at
        at += 1


def _is_wrapped_name(tokens: Sequence[Token], at: int) -> bool:
    """As in `int (isdigit)(int c)`."""
    return [token.text for token in tokens[at + 2 : at + 4]] == [")", "("]


def _function_name(head: list[Token]) -> str | None:
    return next(called_names(head), None)


def called_names(head: Sequence[Token]) -> Iterator[str]:
    """The names in a declaration that a list of parameters, or a macro's arguments, follow."""
    for at in _outside(head):
        following = [token.text for token in head[at + 1 : at + 3]]
        if not head[at].is_identifier:
            continue
        if following == [")", "("] and head[at - 1].text == "(":
            yield head[at].text
        opens = following[:1] == ["("] and following[1:] != ["*"]
        if opens and not _is_wrapped_name(head, at + 1):
            yield head[at].text


def declared_names(head: Sequence[Token]) -> Iterator[str]:
    with_enumerators = any(token.text == "enum" for token in head)
    for at in range(len(head)) if with_enumerators else _outside(head):
        if head[at].is_identifier:
            yield head[at].text


def _initialised(head: list[Token]) -> Iterator[Definition]:
    for declarator in split(head, ","):
        declared, *initialiser = split(declarator, "=")
        if initialiser and (name := _last_name(declared)):
            yield Definition(name, False, plain_names(initialiser[0]))


def _last_name(declarator: Sequence[Token]) -> str:
    names = [declarator[at].text for at in _outside(declarator) if declarator[at].is_identifier]
    return names[-1] if names else ""


def _records(tokens: list[Token]) -> Iterator[RecordType]:
    for start, keyword in enumerate(tokens[:-3]):
        if keyword.text not in ("struct", "union"):
            continue
        at = start + 1
        while at + 3 < len(tokens) and tokens[at].text.startswith("__attribute"):
            at = (matching(tokens, at + 1) or at) + 1
        tag = [f"{keyword.text} {token.text}" for token in tokens[at : at + 1] if token.text != "{"]
        at += len(tag)
        if at >= len(tokens) or tokens[at].text != "{" or not (closing := matching(tokens, at)):
            continue
        body = tokens[at + 1 : closing]
        declarators = [
            split(declarator, ":")
            for declaration in split(body, ";")
            if declaration
            for declarator in split(declaration, ",")
        ]
        aliases = [token.text for token in tokens[closing + 1 : closing + 2] if token.is_identifier]
        end = closing + 1
        while end + 1 < len(tokens) and tokens[end].text.startswith("__attribute"):
            end = (matching(tokens, end + 1) or end) + 1
        yield RecordType(
            (*tag, *aliases),
            keyword.text == "union",
            tuple(_last_name(declarator) for declarator, *_ in declarators),
            plain_names(body),
            frozenset(_last_name(declarator) for declarator, *width in declarators if width),
            any(token.text.strip("_") == "packed" for token in tokens[start:end]),
            any(token.text == "[" for token in body),
        )
