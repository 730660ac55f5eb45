"""Turns clang's JSON dump of a declaration into nodes. Nothing else knows that format."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from scoplens.syntax.c_types import Type
from scoplens.syntax.nodes import Kind, Node, Storage, Variable
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import matching

_Json = dict[str, Any]

_KINDS = {
    "FunctionDecl": Kind.FUNCTION,
    "VarDecl": Kind.VARIABLE,
    "ParmVarDecl": Kind.VARIABLE,
    "DeclStmt": Kind.DECLARATION,
    "CompoundStmt": Kind.BLOCK,
    "IfStmt": Kind.IF,
    "ForStmt": Kind.FOR,
    "WhileStmt": Kind.WHILE,
    "DoStmt": Kind.DO,
    "SwitchStmt": Kind.SWITCH,
    "CaseStmt": Kind.CASE,
    "DefaultStmt": Kind.CASE,
    "LabelStmt": Kind.LABEL,
    "GotoStmt": Kind.GOTO,
    "IndirectGotoStmt": Kind.GOTO,
    "BreakStmt": Kind.BREAK,
    "ContinueStmt": Kind.CONTINUE,
    "ReturnStmt": Kind.RETURN,
    "NullStmt": Kind.EMPTY,
    "GCCAsmStmt": Kind.ASSEMBLY,
    "MSAsmStmt": Kind.ASSEMBLY,
    "AttributedStmt": Kind.ANNOTATED,
    "IntegerLiteral": Kind.CONSTANT,
    "FloatingLiteral": Kind.CONSTANT,
    "CharacterLiteral": Kind.CONSTANT,
    "CXXBoolLiteralExpr": Kind.CONSTANT,
    "CXXNullPtrLiteralExpr": Kind.CONSTANT,
    "ImplicitValueInitExpr": Kind.CONSTANT,
    "OffsetOfExpr": Kind.CONSTANT,
    "StringLiteral": Kind.STRING,
    "PredefinedExpr": Kind.STRING,
    "ParenExpr": Kind.PARENTHESES,
    "GenericSelectionExpr": Kind.PARENTHESES,
    "ConstantExpr": Kind.CONVERSION,
    "CStyleCastExpr": Kind.CAST,
    "CompoundAssignOperator": Kind.ASSIGNMENT,
    "ConditionalOperator": Kind.CONDITIONAL,
    "ArraySubscriptExpr": Kind.SUBSCRIPT,
    "CallExpr": Kind.CALL,
    "UnaryExprOrTypeTraitExpr": Kind.SIZEOF,
    "InitListExpr": Kind.INITIALIZERS,
    "CompoundLiteralExpr": Kind.COMPOUND_LITERAL,
    "StmtExpr": Kind.STATEMENT_EXPRESSION,
    "AddrLabelExpr": Kind.LABEL_ADDRESS,
}
_CASTS = {
    "LValueToRValue": Kind.LOAD,
    "ArrayToPointerDecay": Kind.DECAY,
    "FunctionToPointerDecay": Kind.DECAY,
}
_REFERENCES = {"FunctionDecl": Kind.FUNCTION_NAME, "EnumConstantDecl": Kind.CONSTANT}
_INFIX = (Kind.BINARY, Kind.ASSIGNMENT, Kind.CONDITIONAL, Kind.SUBSCRIPT, Kind.CALL)
_SPELL_A_TYPE = (Kind.VARIABLE, Kind.CAST, Kind.COMPOUND_LITERAL, Kind.OTHER)
_DOCUMENT = re.compile(r"^\{$", re.MULTILINE)
_TOP_LEVEL_NAME = re.compile(r'^  "name": (".*?"),?$', re.MULTILINE)
_LABEL = re.compile(r'"name": (".*"),\s*"declId": "(\w+)"')


def parse_declarations(dump: str, name: str, text: Text) -> tuple[Node, ...]:
    """The functions and variables of that name in a dump, which holds one document for each."""
    documents = (each for each in _documents(dump) if _top_level_name(each) == name)
    return tuple(filter(None, (_Reader(text, name, each).read() for each in documents)))


@dataclass(frozen=True, slots=True)
class Location:
    """Of a declaration, in whichever file."""

    file: str
    start: int
    name: Range | None
    """None if a macro has a part in it."""
    type: Type


def parse_locations(dump: str, name: str, *, is_member: bool) -> Iterator[Location]:
    """Those of the members of that name in a dump, or else of the globals."""
    wanted = ("FieldDecl",) if is_member else ("VarDecl", "FunctionDecl")
    for document in _documents(dump):
        is_wanted = json.dumps(name, ensure_ascii=False) in document
        if not (is_wanted if is_member else _top_level_name(document) == name):
            continue
        waiting = [_decoded(document)]
        while waiting:
            raw = waiting.pop()
            waiting += raw.get("inner", []) if raw.get("kind") == "RecordDecl" else []
            type_, named = _type(raw), raw.get("loc", {})
            if raw.get("kind") not in wanted or raw.get("name") != name or raw.get("isImplicit"):
                continue
            first = raw["range"]["begin"].get("expansionLoc", raw["range"]["begin"])
            if type_ and "offset" in first:
                at = named.get("offset")
                place = None if at is None else Range(at, at + named["tokLen"])
                yield Location(first["file"], first["offset"], place, type_)


def _documents(dump: str) -> Iterator[str]:
    starts = [match.start() for match in _DOCUMENT.finditer(dump)]
    return (dump[start:end] for start, end in pairwise([*starts, len(dump)]))


def _top_level_name(document: str) -> str | None:
    named = _TOP_LEVEL_NAME.search(document)
    return str(json.loads(named[1])) if named else None


def _decoded(document: str) -> _Json:
    file = ""

    def note_file(raw: _Json) -> _Json:
        # A location names its file only if that differs from the one printed before.
        nonlocal file
        if "offset" in raw:
            file = raw.setdefault("file", file)
        return raw

    raw: _Json = json.JSONDecoder(object_hook=note_file).raw_decode(document)[0]
    return raw


@dataclass(frozen=True, slots=True)
class _End:
    """The first or the last token of a node."""

    outer: Range
    """The token, or the whole macro invocation that makes it."""
    spelling: tuple[str, int] | None = None
    """For a token from a macro, the file and offset at which it is spelled."""
    argument: Range | None = None
    """The token, if it is written in an argument of that invocation."""


@dataclass(frozen=True, slots=True)
class _Ends:
    first: _End
    last: _End


class _Reader:
    def __init__(self, text: Text, function: str, document: str) -> None:
        self._text = text
        self._function = function
        self._document = document
        self._variables: dict[str, Variable] = {}
        self._visible: dict[str, Variable] = {}
        self._labels = {key: json.loads(name) for name, key in _LABEL.findall(document)}

    def read(self) -> Node | None:
        raw = _decoded(self._document)
        if raw["kind"] not in ("FunctionDecl", "VarDecl") or raw.get("isImplicit"):
            return None
        if raw["kind"] == "VarDecl":
            self._function = ""
        return self._node(raw, self._ends(raw), (True, True))

    def _node(self, raw: _Json, ends: _Ends | None, clean: tuple[bool, bool]) -> Node:
        """`clean` says for each end that no macro there also makes text beyond the node."""
        kind = _kind(raw)
        if kind is Kind.ABSENT:
            return Node(kind, None)
        type_ = _type(raw)
        sizes = self._sizes(type_) if type_ and kind in _SPELL_A_TYPE else ()
        named = self._end(raw.get("loc", {}))
        variable = None
        if kind is Kind.VARIABLE:
            variable = self._declare(raw)
        elif kind is Kind.REFERENCE:
            declared = raw["referencedDecl"]
            variable = self._variables.get(declared["id"]) or _global(declared)

        outside = dict(self._visible) if kind in (Kind.BLOCK, Kind.FOR) else self._visible
        inner = _children(raw)
        places = [self._ends(child) for child in inner]
        children = []
        for index, child in enumerate(inner):
            cleanliness = self._clean(kind, ends, clean, places, index)
            children.append(self._node(child, places[index], cleanliness))
        self._visible = outside

        whole = Range(ends.first.outer.start, ends.last.outer.end) if ends else None
        argument = self._argument(ends) if ends else None
        return Node(
            kind,
            whole,
            tuple(children),
            self._name(raw, kind),
            type_,
            variable,
            starts_in_macro=bool(ends and ends.first.spelling),
            ends_in_macro=bool(ends and ends.last.spelling),
            written=argument or (whole if all(clean) else None),
            in_argument=argument is not None,
            name_range=named.outer if named and not named.spelling else None,
            specifier=raw.get("storageClass", ""),
            sizes=sizes,
            attributes=_attributes(raw),
        )

    def _name(self, raw: _Json, kind: Kind) -> str:
        if kind is Kind.OTHER:
            return str(raw["kind"])
        if kind is Kind.GOTO:
            return str(self._labels.get(raw.get("targetLabelDeclId", ""), ""))
        named = raw.get("referencedDecl", raw)
        return str(named.get("name", raw.get("opcode", raw.get("value", ""))))

    def _declare(self, raw: _Json) -> Variable:
        specifier = raw.get("storageClass")
        variable = _global(raw)
        if self._function and specifier != "extern":
            storage = Storage.STATIC if specifier == "static" else Storage.AUTOMATIC
            variable = Variable(
                variable.name,
                Storage.PARAMETER if raw["kind"] == "ParmVarDecl" else storage,
                self._function,
                len(self._variables),
                variable.type,
            )
        self._variables[raw["id"]] = self._visible[variable.name] = variable
        return variable

    def _sizes(self, type_: Type) -> tuple[Variable, ...]:
        """The dump leaves out the expressions in a type, so their names are looked up."""
        names = re.findall(r"(?<![\w.])(?<!->)[^\W\d]\w*", type_.spelling.partition("[")[2])
        return tuple(self._visible[name] for name in names if name in self._visible)

    def _ends(self, raw: _Json) -> _Ends | None:
        extent = raw.get("range", {})
        first, last = self._end(extent.get("begin", {})), self._end(extent.get("end", {}))
        return _Ends(first, last) if first and last else None

    def _end(self, location: _Json) -> _End | None:
        place = location.get("expansionLoc", location)
        if "offset" not in place or "includedFrom" in place:
            return None
        start, end = place["offset"], place["offset"] + place["tokLen"]
        if end > len(self._text.data):
            return None
        if place is location:
            return _End(Range(start, end))
        code = self._text.code
        after = self._text.index(end)
        if after < len(code) and code[after].text == "(" and (closing := matching(code, after)):
            end = code[closing].end
        spelled = location["spellingLoc"]
        file, offset = spelled.get("file", ""), spelled.get("offset", -1)
        in_argument = file == place["file"] and start < offset < end
        argument = Range(offset, offset + spelled["tokLen"]) if in_argument else None
        return _End(Range(start, end), (file, offset), argument)

    def _argument(self, ends: _Ends) -> Range | None:
        first, last = ends.first.argument, ends.last.argument
        if not first or not last or ends.first.outer != ends.last.outer or last < first:
            return None
        whole = Range(first.start, last.end)
        depth = 0
        for token in self._text.code_in(whole):
            depth += (token.text == "(") - (token.text == ")")
            if depth < 0 or (depth == 0 and token.text == ","):
                return None
        return whole if depth == 0 else None

    def _clean(
        self,
        kind: Kind,
        parent: _Ends | None,
        clean: tuple[bool, bool],
        places: list[_Ends | None],
        index: int,
    ) -> tuple[bool, bool]:
        own = places[index]
        if not own or not parent:
            return False, False
        first = last = True
        if own.first.spelling:
            before = next(filter(None, reversed(places[:index])), None)
            if before and kind is not Kind.DECLARATION:
                first = self._apart(kind, before.last, own.first)
            elif own.first.outer == parent.first.outer:
                first = clean[0] and own.first == parent.first
        if own.last.spelling:
            if after := next(filter(None, places[index + 1 :]), None):
                last = self._apart(kind, own.last, after.first)
            elif own.last.outer == parent.last.outer:
                last = clean[1] and own.last == parent.last
        return first, last

    def _apart(self, parent: Kind, left: _End, right: _End) -> bool:
        """Whether two neighbours, and any operator between them, come from separate text."""
        if left.outer.end > right.outer.start:
            return False
        between = self._text.code_in(Range(left.outer.end, right.outer.start))
        return bool(between) or parent not in _INFIX


def _kind(raw: _Json) -> Kind:
    match raw.get("kind"):
        case None:
            return Kind.ABSENT
        case "ImplicitCastExpr":
            return _CASTS.get(raw["castKind"], Kind.CONVERSION)
        case "DeclRefExpr":
            return _REFERENCES.get(raw["referencedDecl"]["kind"], Kind.REFERENCE)
        case "MemberExpr":
            return Kind.ARROW if raw["isArrow"] else Kind.MEMBER
        case "UnaryOperator":
            return Kind.POSTFIX if raw["isPostfix"] else Kind.UNARY
        case "BinaryOperator":
            return Kind.ASSIGNMENT if raw["opcode"] == "=" else Kind.BINARY
        case name:
            return _KINDS.get(name, Kind.OTHER)


def _children(raw: _Json) -> list[_Json]:
    inner: list[_Json] = raw.get("inner", [])
    if raw["kind"] == "ForStmt":
        return [inner[0], *inner[2:]]  # the second is C++'s condition variable
    if raw["kind"] == "GenericSelectionExpr":
        inner = [child for each in inner if each.get("selected") for child in each["inner"]]
    if "array_filler" in raw:
        inner = raw["array_filler"][1:] + inner
    noise = ("Attr", "Comment", "Type", "FieldDecl")
    return [child for child in inner if child and not child.get("kind", "Attr").endswith(noise)]


def _attributes(raw: _Json) -> frozenset[str]:
    kinds = (each.get("kind", "") for each in raw.get("inner", ()))
    return frozenset(kind.removesuffix("Attr") for kind in kinds if kind.endswith("Attr"))


def _type(raw: _Json) -> Type | None:
    if "type" not in raw:
        return None
    spelling = raw["type"]["qualType"]
    return Type(spelling, raw["type"].get("desugaredQualType", spelling))


def _global(raw: _Json) -> Variable:
    return Variable(raw.get("name", ""), Storage.GLOBAL, "", 0, _type(raw) or Type("int", "int"))
