"""What the module's metadata says: locations, source variables, their types, and alias tags."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from scoplens.ir.tokens import MalformedIRError, unquote
from scoplens.results.places import LinkedPlace, Position, Span

LINKED = "scoplens-linked"
"""Marks the functions, variables and files that `linking.py` has brought in from elsewhere."""

_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
_LOCATION = re.compile(r"line: (\d+)(?:, column: (\d+))?, scope: !(\d+)")
_ITEM = re.compile(r'!"[^"]*"|!\d+|i\d+ -?\d+|null')


class TypeCategory(Enum):
    SIGNED = auto()
    UNSIGNED = auto()
    BOOLEAN = auto()
    FLOAT = auto()
    POINTER = auto()
    ARRAY = auto()
    STRUCTURE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    """Empty for an anonymous structure or union."""
    offset: int
    type: SourceType
    is_bit_field: bool
    """If so, `offset` is that of the unit which it shares with its neighbours."""


@dataclass(frozen=True, slots=True, eq=False)
class SourceType:
    """A C type. Its parts are read on demand, since a structure may point to itself."""

    form: TypeCategory
    name: str = ""
    size: int | None = None
    """None for a variable-length array or an incomplete type."""
    restrict: bool = False
    target: Callable[[], SourceType] = lambda: UNKNOWN
    """What it points to, or its element."""
    members: Callable[[], tuple[Member, ...]] = tuple
    is_union: bool = False


UNKNOWN: SourceType = SourceType(TypeCategory.UNKNOWN)


@dataclass(frozen=True, slots=True, eq=False)
class DebugVariable:
    name: str
    type: SourceType
    scope: int | None
    """The block or function that declares it; None at file scope."""
    is_parameter: bool = False
    line: int = 0
    """Where it is defined in the analysed file; 0 if that is elsewhere."""
    is_linked: bool = False
    """Whether only another translation unit is known to declare it."""


@dataclass(frozen=True, slots=True)
class DebugLocation:
    position: Position | None
    """None where it is outside the analysed file, or clang gave no line."""
    scope: int
    linked: LinkedPlace | None = None
    """Where it is, if in another translation unit."""


@dataclass(frozen=True, slots=True)
class AliasTag:
    """The accessed type and the types that may alias it, up to `char`."""

    lineage: tuple[str, ...]

    def may_alias(self, other: AliasTag) -> bool:
        return self.lineage[0] in other.lineage or other.lineage[0] in self.lineage


class _Fields(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise MalformedIRError(f"a metadata node of the IR has no '{name}'")


@dataclass(slots=True)
class Metadata:
    nodes: dict[int, str]
    main_file: str
    _fields: dict[int, dict[str, str]] = field(default_factory=dict)
    _locations: dict[int, DebugLocation] = field(default_factory=dict)
    _types: dict[int, SourceType] = field(default_factory=dict)
    _members: dict[int, tuple[Member, ...]] = field(default_factory=dict)
    _variables: dict[int, DebugVariable] = field(default_factory=dict)
    _tags: dict[int, AliasTag] = field(default_factory=dict)
    _in_main: dict[int, bool] = field(default_factory=dict)

    def location(self, node: int) -> DebugLocation:
        if node not in self._locations:
            if not (found := _LOCATION.search(self._text(node))):
                raise MalformedIRError(f"the metadata node !{node} of the IR is no location")
            line, column, scope = map(int, found.groups("1"))
            known = line > 0 and self.in_main_file(scope)
            path = self._linked_file(scope) if line and not known else None
            self._locations[node] = DebugLocation(
                Position(line, column) if known else None,
                scope,
                LinkedPlace(path, line, column) if path else None,
            )
        return self._locations[node]

    def _linked_file(self, scope: int) -> str | None:
        file = self._read(_reference(self._read(scope)["file"]))
        if unquote(file.get("directory", "")) != LINKED:
            return None
        return os.fsdecode(bytes.fromhex(unquote(file["filename"])))

    def in_main_file(self, scope: int) -> bool:
        if scope not in self._in_main:
            file = self._read(_reference(self._read(scope)["file"]))
            self._in_main[scope] = unquote(file["filename"]) == self.main_file
        return self._in_main[scope]

    def line(self, node: int) -> int:
        """Where a function or a variable starts in the analysed file; 0 if that is elsewhere."""
        fields = self._read(node)
        if "var" in fields:
            return self.line(_reference(fields["var"]))
        return int(fields.get("line", 0)) if "file" in fields and self.in_main_file(node) else 0

    def scopes(self, scope: int) -> tuple[int, ...]:
        """`scope` and those around it, out to the function."""
        chain = [scope]
        while "DILexicalBlock" in self._text(chain[-1]):
            chain.append(_reference(self._read(chain[-1])["scope"]))
        return tuple(chain)

    def loop_extent(self, node: int) -> tuple[Span, int] | None:
        """A loop's span and scope, if it is in the analysed file."""
        items = [_reference(item) for item in self._items(node) if item[1:].isdecimal()]
        ends = [self.location(item) for item in items if "DILocation(" in self._text(item)]
        if not ends or (start := ends[0].position) is None:
            return None
        last = max(start, ends[-1].position or start)
        return Span(start, Position(last.line, last.column + 1)), ends[0].scope

    def variable(self, node: int) -> DebugVariable:
        if node not in self._variables:
            fields = self._read(node)
            if "var" in fields:
                return self.variable(_reference(fields["var"]))
            scope = fields.get("scope", "null")
            is_local = scope != "null" and "DICompileUnit" not in self._text(_reference(scope))
            artificial = "DIFlagArtificial" in fields.get("flags", "")
            self._variables[node] = DebugVariable(
                "" if artificial else unquote(fields.get("name", "")),
                self._type(fields.get("type")),
                _reference(scope) if is_local else None,
                "arg" in fields,
                self.line(node),
            )
        return self._variables[node]

    def alias_tag(self, node: int) -> AliasTag:
        if node not in self._tags:
            lineage = []
            if len(items := self._items(node)) < 2:
                raise MalformedIRError(f"the metadata node !{node} of the IR is no alias tag")
            items = self._items(_reference(items[1]))
            while len(items) > 1:
                lineage.append(unquote(items[0][1:]))
                items = self._items(_reference(items[1]))
            # Only newer clangs tell pointer types apart, and the verdicts should not differ.
            if "any pointer" in lineage:
                lineage = lineage[lineage.index("any pointer") :]
            self._tags[node] = AliasTag(tuple(lineage))
        return self._tags[node]

    def _type(self, reference: str | None) -> SourceType:
        if reference is None or reference == "null":
            return UNKNOWN
        node = _reference(reference)
        if node not in self._types:
            self._types[node] = self._read_type(node)
        return self._types[node]

    def _read_type(self, node: int) -> SourceType:
        fields = self._read(node)
        name = unquote(fields.get("name", ""))
        size = int(fields["size"]) // 8 if fields.get("size", "").isdecimal() else None
        base = fields.get("baseType")
        match fields.get("tag"):
            case None | "DW_TAG_base_type":
                return SourceType(
                    _ENCODINGS.get(fields.get("encoding"), TypeCategory.UNKNOWN), name, size
                )
            case "DW_TAG_pointer_type":
                return SourceType(TypeCategory.POINTER, "", size, target=lambda: self._type(base))
            case "DW_TAG_structure_type" | "DW_TAG_union_type" as tag:
                return SourceType(
                    TypeCategory.STRUCTURE,
                    name,
                    size,
                    members=lambda: self._fields_of(node),
                    is_union=tag == "DW_TAG_union_type",
                )
            case "DW_TAG_array_type":
                return self._array(self._type(base), fields["elements"])
            case tag:
                inner = self._type(base)
                return SourceType(
                    inner.form,
                    inner.name or name,
                    inner.size,
                    inner.restrict or tag == "DW_TAG_restrict_type",
                    inner.target,
                    inner.members,
                    inner.is_union,
                )

    def _array(self, element: SourceType, ranges: str) -> SourceType:
        for item in reversed(self._items(_reference(ranges))):
            element = _array_of(element, self._read(_reference(item)).get("count", ""))
        return element

    def _fields_of(self, node: int) -> tuple[Member, ...]:
        if node not in self._members:
            elements = self._read(node).get("elements")
            items = self._items(_reference(elements)) if elements else []
            described = (self._read(_reference(item)) for item in items)
            members = (each for each in described if each.get("tag") == "DW_TAG_member")
            self._members[node] = tuple(map(self._member, members))
        return self._members[node]

    def _member(self, fields: dict[str, str]) -> Member:
        is_bit_field = "DIFlagBitField" in fields.get("flags", "")
        bits = fields.get("extraData" if is_bit_field else "offset", "0").split()[-1]
        name, type_ = unquote(fields.get("name", "")), self._type(fields.get("baseType"))
        return Member(name, int(bits) // 8, type_, is_bit_field)

    def _text(self, node: int) -> str:
        if node not in self.nodes:
            raise MalformedIRError(f"the IR has no metadata node !{node}")
        return self.nodes[node]

    def _read(self, node: int) -> dict[str, str]:
        if node not in self._fields:
            self._fields[node] = _Fields(_FIELD.findall(self._text(node)))
        return self._fields[node]

    def _items(self, node: int) -> list[str]:
        return _ITEM.findall(self._text(node))


_ENCODINGS: dict[str | None, TypeCategory] = {
    "DW_ATE_signed": TypeCategory.SIGNED,
    "DW_ATE_signed_char": TypeCategory.SIGNED,
    "DW_ATE_unsigned": TypeCategory.UNSIGNED,
    "DW_ATE_unsigned_char": TypeCategory.UNSIGNED,
    "DW_ATE_boolean": TypeCategory.BOOLEAN,
    "DW_ATE_float": TypeCategory.FLOAT,
}


def _array_of(element: SourceType, count: str) -> SourceType:
    size = int(count) * element.size if count.isdecimal() and element.size else None
    return SourceType(TypeCategory.ARRAY, element.name, size, target=lambda: element)


def _reference(text: str) -> int:
    if not text[1:].isdecimal():
        raise MalformedIRError(f"the IR has '{text}' where a metadata node is due")
    return int(text[1:])
