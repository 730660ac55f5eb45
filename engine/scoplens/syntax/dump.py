"""Turns clang's JSON dump of a declaration into nodes. Nothing else knows that format."""

from __future__ import annotations

import json
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from scoplens.syntax.c_types import Type
from scoplens.syntax.nodes import Node, NodeKind, StorageClass, Variable
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import matching

_Json = dict[str, Any]

_KINDS = {
    "FunctionDecl": NodeKind.FUNCTION,
    "VarDecl": NodeKind.VARIABLE,
    "ParmVarDecl": NodeKind.VARIABLE,
    "DeclStmt": NodeKind.DECLARATION,
    "CompoundStmt": NodeKind.BLOCK,
    "IfStmt": NodeKind.IF,
    "ForStmt": NodeKind.FOR,
    "WhileStmt": NodeKind.WHILE,
    "DoStmt": NodeKind.DO,
    "SwitchStmt": NodeKind.SWITCH,
    "CaseStmt": NodeKind.CASE,
    "DefaultStmt": NodeKind.CASE,
    "LabelStmt": NodeKind.LABEL,
    "GotoStmt": NodeKind.GOTO,
    "IndirectGotoStmt": NodeKind.GOTO,
    "BreakStmt": NodeKind.BREAK,
    "ContinueStmt": NodeKind.CONTINUE,
    "ReturnStmt": NodeKind.RETURN,
    "NullStmt": NodeKind.EMPTY,
    "GCCAsmStmt": NodeKind.ASSEMBLY,
    "MSAsmStmt": NodeKind.ASSEMBLY,
    "AttributedStmt": NodeKind.ANNOTATED,
    "IntegerLiteral": NodeKind.CONSTANT,
    "FloatingLiteral": NodeKind.CONSTANT,
    "CharacterLiteral": NodeKind.CONSTANT,
    "CXXBoolLiteralExpr": NodeKind.CONSTANT,
    "CXXNullPtrLiteralExpr": NodeKind.CONSTANT,
    "ImplicitValueInitExpr": NodeKind.CONSTANT,
    "OffsetOfExpr": NodeKind.CONSTANT,
    "StringLiteral": NodeKind.STRING,
    "PredefinedExpr": NodeKind.STRING,
    "ParenExpr": NodeKind.PARENTHESES,
    "GenericSelectionExpr": NodeKind.PARENTHESES,
    "ConstantExpr": NodeKind.CONVERSION,
    "CStyleCastExpr": NodeKind.CAST,
    "CompoundAssignOperator": NodeKind.ASSIGNMENT,
    "ConditionalOperator": NodeKind.CONDITIONAL,
    "ArraySubscriptExpr": NodeKind.SUBSCRIPT,
    "CallExpr": NodeKind.CALL,
    "UnaryExprOrTypeTraitExpr": NodeKind.SIZEOF,
    "InitListExpr": NodeKind.INITIALIZERS,
    "CompoundLiteralExpr": NodeKind.COMPOUND_LITERAL,
    "StmtExpr": NodeKind.STATEMENT_EXPRESSION,
    "AddrLabelExpr": NodeKind.LABEL_ADDRESS,
}
_CASTS = {
    "LValueToRValue": NodeKind.LOAD,
    "ArrayToPointerDecay": NodeKind.DECAY,
    "FunctionToPointerDecay": NodeKind.DECAY,
}
_REFERENCES = {"FunctionDecl": NodeKind.FUNCTION_NAME, "EnumConstantDecl": NodeKind.CONSTANT}
_INFIX = (
    NodeKind.BINARY,
    NodeKind.ASSIGNMENT,
    NodeKind.CONDITIONAL,
    NodeKind.SUBSCRIPT,
    NodeKind.CALL,
)
_SPELL_A_TYPE = (NodeKind.VARIABLE, NodeKind.CAST, NodeKind.COMPOUND_LITERAL, NodeKind.OTHER)
_DOCUMENT = re.compile(r"^\{$", re.MULTILINE)
_TOP_LEVEL_NAME = re.compile(r'^  "name": (".*?"),?$', re.MULTILINE)
_DECLARATION = re.compile(r'"kind": "(Function|Var)Decl",\n( *)"loc"')
_FILE = re.compile(r'"file": (".*")')
_TOP_LEVEL_INDENT = 6
_BLOCK = 1 << 16
_NAME = re.compile(r'\s*"name": (".*")')
_LABEL = re.compile(r'"name": (".*"),\s*"declId": "(\w+)"')


def parse_declarations(dump: str, name: str, text: Text, file: str = "") -> tuple[Node, ...]:
    """The functions and variables of that name in a dump, which holds one document for each.

    Their ranges are in the main file, unless `file` gives clang's name for another.
    """
    documents = (each for each in _documents(dump) if _top_level_name(each) == name)
    return tuple(filter(None, (_DumpReader(text, name, e, file).read() for e in documents)))


class FileDump:
    """The dump of a whole translation unit. Only the declarations that are asked for are decoded.

    It is mostly indentation, and is kept compressed.
    """

    def __init__(self, dump: str) -> None:
        starts = range(0, len(dump), _BLOCK)
        self._blocks = [zlib.compress(dump[at : at + _BLOCK].encode(), 1) for at in starts]
        # That of a location, and not the one that includes it.
        files = [e for e in _FILE.finditer(dump) if dump[dump.rfind("\n", 0, e.start()) - 1] != "{"]
        self._documents: dict[str, list[tuple[int, int, str]]] = {}
        for found in _DECLARATION.finditer(dump):
            if found[1] == "Var" and len(found[2]) != _TOP_LEVEL_INDENT:
                continue
            at = dump.find(f'\n{found[2]}"name": ', found.end())
            if named := _NAME.match(dump, at):
                start, closer = dump.rfind("{", 0, found.start()), f"\n{found[2][2:]}}}"
                before = bisect_left(files, start, key=lambda each: each.start())
                file = files[before - 1][1] if before else '""'
                document = start, dump.find(closer, start) + len(closer), file
                self._documents.setdefault(json.loads(named[1]), []).append(document)

    def declarations(self, name: str, text: Text) -> tuple[Node, ...]:
        """Every one of that function or global variable, in order."""
        nodes = []
        for start, end, file in self._documents.get(name, ()):
            blocks = self._blocks[start // _BLOCK : end // _BLOCK + 1]
            around = b"".join(map(zlib.decompress, blocks)).decode()
            document = around[start % _BLOCK :][: end - start]
            nodes.append(_DumpReader(text, name, document).read(json.loads(file)))
        return tuple(filter(None, nodes))


@dataclass(frozen=True, slots=True)
class DeclarationSite:
    """Of a declaration, in whichever file."""

    file: str
    start: int
    name: Range | None
    """None if a macro has a part in it."""
    type: Type


def parse_locations(dump: str, name: str, *, is_member: bool) -> Iterator[DeclarationSite]:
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
                yield DeclarationSite(first["file"], first["offset"], place, type_)


def _documents(dump: str) -> Iterator[str]:
    starts = [match.start() for match in _DOCUMENT.finditer(dump)]
    return (dump[start:end] for start, end in pairwise([*starts, len(dump)]))


def _top_level_name(document: str) -> str | None:
    named = _TOP_LEVEL_NAME.search(document)
    return str(json.loads(named[1])) if named else None


def _decoded(document: str, file: str = "") -> _Json:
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


class _DumpReader:
    def __init__(self, text: Text, function: str, document: str, file: str = "") -> None:
        self._text, self._file = text, file
        self._function = function
        self._document = document
        self._variables: dict[str, Variable] = {}
        self._visible: dict[str, Variable] = {}
        self._labels = {key: json.loads(name) for name, key in _LABEL.findall(document)}

    def read(self, file: str = "") -> Node | None:
        """`file` is that of the last location before the document."""
        raw = _decoded(self._document, file)
        if raw["kind"] not in ("FunctionDecl", "VarDecl") or raw.get("isImplicit"):
            return None
        if raw["kind"] == "VarDecl":
            self._function = ""
        return self._node(raw, self._ends(raw), (True, True))

    def _node(self, raw: _Json, ends: _Ends | None, clean: tuple[bool, bool]) -> Node:
        """`clean` says for each end that no macro there also makes text beyond the node."""
        kind = _kind(raw)
        if kind is NodeKind.ABSENT:
            return Node(kind, None)
        type_ = _type(raw)
        sizes = self._sizes(type_) if type_ and kind in _SPELL_A_TYPE else ()
        named = self._end(raw.get("loc", {}))
        variable = None
        if kind is NodeKind.VARIABLE:
            variable = self._declare(raw)
        elif kind is NodeKind.REFERENCE:
            declared = raw["referencedDecl"]
            variable = self._variables.get(declared["id"]) or _global(declared)

        outside = dict(self._visible) if kind in (NodeKind.BLOCK, NodeKind.FOR) else self._visible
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

    def _name(self, raw: _Json, kind: NodeKind) -> str:
        if kind is NodeKind.OTHER:
            return str(raw["kind"])
        if kind is NodeKind.GOTO:
            return str(self._labels.get(raw.get("targetLabelDeclId", ""), ""))
        named = raw.get("referencedDecl", raw)
        return str(named.get("name", raw.get("opcode", raw.get("value", ""))))

    def _declare(self, raw: _Json) -> Variable:
        specifier = raw.get("storageClass")
        variable = _global(raw)
        if self._function and specifier != "extern":
            storage = StorageClass.STATIC if specifier == "static" else StorageClass.AUTOMATIC
            variable = Variable(
                variable.name,
                StorageClass.PARAMETER if raw["kind"] == "ParmVarDecl" else storage,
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
        is_elsewhere = place.get("file") != self._file if self._file else "includedFrom" in place
        if "offset" not in place or is_elsewhere:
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
        kind: NodeKind,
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
            if before and kind is not NodeKind.DECLARATION:
                first = self._apart(kind, before.last, own.first)
            elif own.first.outer == parent.first.outer:
                first = clean[0] and own.first == parent.first
        if own.last.spelling:
            if after := next(filter(None, places[index + 1 :]), None):
                last = self._apart(kind, own.last, after.first)
            elif own.last.outer == parent.last.outer:
                last = clean[1] and own.last == parent.last
        return first, last

    def _apart(self, parent: NodeKind, left: _End, right: _End) -> bool:
        """Whether two neighbours, and any operator between them, come from separate text."""
        if left.outer.end > right.outer.start:
            return False
        between = self._text.code_in(Range(left.outer.end, right.outer.start))
        return bool(between) or parent not in _INFIX


def _kind(raw: _Json) -> NodeKind:
    match raw.get("kind"):
        case None:
            return NodeKind.ABSENT
        case "ImplicitCastExpr":
            return _CASTS.get(raw["castKind"], NodeKind.CONVERSION)
        case "DeclRefExpr":
            return _REFERENCES.get(raw["referencedDecl"]["kind"], NodeKind.REFERENCE)
        case "MemberExpr":
            return NodeKind.ARROW if raw["isArrow"] else NodeKind.MEMBER
        case "UnaryOperator":
            return NodeKind.POSTFIX if raw["isPostfix"] else NodeKind.UNARY
        case "BinaryOperator":
            return NodeKind.ASSIGNMENT if raw["opcode"] == "=" else NodeKind.BINARY
        case name:
            return _KINDS.get(name, NodeKind.OTHER)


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
    return Variable(
        raw.get("name", ""), StorageClass.GLOBAL, "", 0, _type(raw) or Type("int", "int")
    )
