"""A module of any supported clang, upgraded to one dialect and read on demand."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from scoplens.ir.metadata import LINKED, UNKNOWN, DebugVariable, Metadata, SourceType, TypeCategory
from scoplens.ir.parsing import FunctionReader
from scoplens.ir.pointer_calls import TARGETS
from scoplens.ir.program import Global, IRFunction
from scoplens.ir.tokens import Tokens, unquote
from scoplens.ir.types import DataLayout, IRType, TypeKind
from scoplens.ir.upgrading import upgraded
from scoplens.toolchain.externs import DESCRIPTION
from scoplens.toolchain.library import MARK

UNLINKED = "scoplens-unlinked"
"""The attribute in which `linking.py` says why a function has got no body."""
WITHOUT_OPENMP = "scoplens-without-openmp"
"""Its attribute on the functions of a file that has nothing to do with OpenMP."""

_NAME = r'("[^"]*"|[-\w.$]+)'
# A search for a line break is ten times as quick as one for `^`.
_NODE = re.compile(r"\n!(\d+) = (.*)")
_NAMED_TYPE = re.compile(rf"\n%{_NAME} = type (.*)")
_GLOBAL = re.compile(rf"\n@{_NAME} = (.*)")
_HEADING = re.compile(rf"\n(define|declare) ([^@\n]*)@{_NAME}(\(.*)")
_ATTRIBUTES = re.compile(r"\nattributes (#\d+) = (.*)")
_LAYOUT = re.compile(r'^target datalayout = "(.*)"', re.M)


class Effect(Enum):
    """What a function's attributes say that it does to memory."""

    NONE = auto()
    READS = auto()
    ANY = auto()


@dataclass(frozen=True, slots=True)
class Signature:
    effect: Effect
    allocates: bool
    """Whether it returns fresh memory, as `malloc` does."""
    body: str | None
    replaceable: bool
    """Whether the linker may choose another body."""
    in_library: bool
    """Whether it is the C library's function of that name, and not the user's."""
    returns_twice: bool
    targets: tuple[str, ...]
    """The functions that its calls through pointers are seen to be able to reach."""
    is_linked: bool = False
    """Whether its body is from another translation unit."""
    doubt: str | None = None
    """Why the project's definition of it is not used."""
    is_without_openmp: bool = False
    """Whether it is known, of a function in another file, that it has no directive."""


class Module:
    def __init__(self, ir: str, main_file: str) -> None:
        text = upgraded(ir)
        self.metadata = Metadata({int(n): body for n, body in _NODE.findall(text)}, main_file)
        # The upgrade changes alignments, but clang has laid the structures out by its own.
        described = _LAYOUT.search(ir)
        named = {f"%{name}": body for name, body in _NAMED_TYPE.findall(text)}
        self.layout = DataLayout(described[1] if described else "", named)
        self.signatures = _signatures(text)
        self._reader = FunctionReader(self.layout, self.metadata)
        self._global_lines = {unquote(name): line for name, line in _GLOBAL.findall(text)}
        self._globals: dict[str, Global] = {}
        self._functions: dict[str, IRFunction] = {}

    def function(self, name: str) -> IRFunction:
        if name not in self._functions:
            self._functions[name] = self._reader.read(self.signatures[name].body or "")
        return self._functions[name]

    def global_named(self, name: str) -> Global | None:
        if name not in self._globals and name in self._global_lines:
            self._globals[name] = self._read_global(name)
        return self._globals.get(name)

    def line_of(self, function: str) -> int:
        """Where it is defined in the analysed file; 0 if that is elsewhere."""
        found = re.match(r".*!dbg !(\d+)", self.signatures[function].body or "")
        return self.metadata.line(int(found[1])) if found else 0

    def has_static(self, function: str, name: str) -> bool:
        """Whether the function declares a `static` variable of that name."""
        return f"{function}.{name}" in self._global_lines

    def _read_global(self, name: str) -> Global:
        tokens = Tokens(self._global_lines[name])
        words = []
        while not self.layout.starts_type(tokens.peek()):
            words += tokens.group()
        type_ = self.layout.read(tokens)
        node = tokens.attachment("!dbg")
        if node is not None:
            variable = self.metadata.variable(node)
        else:
            is_identifier = name.isidentifier() and "private" not in words
            described = self.global_named(DESCRIPTION.format(name)) if is_identifier else None
            declared = described.variable.type.target() if described else _guessed(type_)
            variable = DebugVariable(name if is_identifier else "", declared, None)
        if self._global_lines[name].count(f'partition "{LINKED}"'):
            variable = replace(variable, is_linked=True)
        return Global(
            variable, type_, "constant" in words, "thread_local" in words, "alias" in words
        )


def _guessed(type_: IRType) -> SourceType:
    """What is known of an `extern` variable that `toolchain/externs.py` has missed."""
    if element := type_.element:
        return SourceType(
            TypeCategory.ARRAY, "", type_.stride or None, target=lambda: _guessed(element)
        )
    if type_.kind is TypeKind.OTHER:
        return UNKNOWN
    forms = {TypeKind.POINTER: TypeCategory.POINTER, TypeKind.FLOAT: TypeCategory.FLOAT}
    return SourceType(forms.get(type_.kind, TypeCategory.UNKNOWN), "", type_.stride)


def _signatures(text: str) -> dict[str, Signature]:
    groups = dict(_ATTRIBUTES.findall(text))
    signatures = {}
    for heading in _HEADING.finditer(text):
        keyword, before, name, after = heading.groups()
        group = re.search(r"\) [^()]*?(#\d+)", after)
        attributes = groups.get(group[1], "") if group else ""
        effect = Effect.ANY
        if "memory(none)" in attributes:
            effect = Effect.NONE
        elif re.search(r"memory\((argmem: )?read\)", attributes):
            effect = Effect.READS
        body = None
        if keyword == "define":
            body = text[heading.start() + 1 : text.index("\n}", heading.end())]
        words = before.split()
        doubt = re.search(rf'"{UNLINKED}"="(\w*)"', attributes)
        signatures[unquote(name)] = Signature(
            effect,
            "noalias" in words,
            body,
            "weak" in words,
            MARK in attributes,
            "returns_twice" in attributes,
            tuple("".join(re.findall(rf'"{TARGETS}"="([^"]*)"', attributes)).split()),
            LINKED in attributes,
            os.fsdecode(bytes.fromhex(doubt[1])) if doubt else None,
            WITHOUT_OPENMP in attributes,
        )
    return signatures
